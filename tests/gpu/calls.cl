// Device functions that stay calls: nested, under divergent control, and with structures in and out.

#include "device.h"

typedef struct {
    ulong peak;
    uint steps;
} Orbit;

static NOINLINE ulong successor(ulong value) { return value % 2 ? 3 * value + 1 : value / 2; }

static NOINLINE Orbit collatz(ulong value, Orbit orbit) {
    for (; value > 1; orbit.steps++) {
        value = successor(value);
        orbit.peak = value > orbit.peak ? value : orbit.peak;
    }
    return orbit;
}

kernel void calls(global const uint *input, global ulong *results) {
    uint value = input[global_id(0)];
    Orbit orbit = {value, 0};
    if (value % 3 != 0)
        orbit = collatz(value, orbit);
    results[2 * global_id(0)] = orbit.peak + value;
    results[2 * global_id(0) + 1] = successor(4 * orbit.steps);
}
