// Arithmetic on `float`, with correctly rounded division and square root.

#include "device.h"

#pragma OPENCL FP_CONTRACT OFF

kernel void float_arithmetic(global const float *left, global const float *right, global float *results) {
    float a = left[global_id(0)], b = right[global_id(0)];
    global float *result = results + 8 * global_id(0);
    result[0] = a / b;
    result[1] = __builtin_sqrtf(__builtin_fabsf(a));
    result[2] = a * b;
    result[3] = a - b;
    result[4] = __builtin_floorf(a);
    result[5] = __builtin_rintf(b);
    result[6] = a < b ? -a : b;
    result[7] = __builtin_fabsf(a) < 1000 ? (float)((int)a / 3) : 0;
}
