// The escape times of a grid of points: a loop that each lane leaves in its own time.

#include "device.h"

// The CPU rounds each product.
#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(global uint *times, uint width, float left, float top, float step, uint limit) {
    float real = left + (float)global_id(0) * step, imaginary = top + (float)global_id(1) * step;
    float x = 0, y = 0;
    uint time = 0;
    while (time < limit && x * x + y * y <= 4.0f) {
        float next = x * x - y * y + real;
        y = 2.0f * x * y + imaginary;
        x = next;
        time++;
    }
    times[global_id(1) * width + global_id(0)] = time;
}
