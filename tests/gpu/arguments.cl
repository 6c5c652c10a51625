// Arguments of many sizes and a structure by value, on a grid of three dimensions with partial waves.

#include "device.h"

typedef struct {
    char tag;
    long offset;
    short weights[3];
    float scale;
} Settings;

kernel void arguments(char small, Settings settings, ushort medium, global long *results, int2 pair, double wide) {
    uint x = global_id(0), y = global_id(1), z = global_id(2);
    long weighted = (int)x * settings.weights[0] + (int)y * settings.weights[1] + (int)z * settings.weights[2];
    long scaled = (int)(settings.scale * (float)x) + (long)(wide * (double)y);
    results[(z * global_size(1) + y) * global_size(0) + x] =
        weighted * small + scaled + settings.offset + settings.tag * medium + pair.x - pair.y + settings.weights[x % 3];
}
