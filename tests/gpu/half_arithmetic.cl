// Arithmetic on `half`, with correctly rounded division and square root.

#include "device.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF

kernel void half_arithmetic(global const half *left, global const half *right, global half *results) {
    half a = left[global_id(0)], b = right[global_id(0)];
    global half *result = results + 8 * global_id(0);
    result[0] = a / b;
    result[1] = __builtin_sqrtf16(__builtin_fabsf16(a));
    result[2] = a * b;
    result[3] = a - b;
    result[4] = __builtin_floorf16(a);
    result[5] = __builtin_rintf16(b);
    result[6] = a < b ? -a : b;
    result[7] = __builtin_fabsf16(a) < 1000 ? (half)((int)a / 3) : 0;
}
