// Arithmetic on `double`, with correctly rounded division and square root.

#include "device.h"

#pragma OPENCL FP_CONTRACT OFF

kernel void double_arithmetic(global const double *left, global const double *right, global double *results) {
    double a = left[global_id(0)], b = right[global_id(0)];
    global double *result = results + 8 * global_id(0);
    result[0] = a / b;
    result[1] = __builtin_sqrt(__builtin_fabs(a));
    result[2] = a * b;
    result[3] = a - b;
    result[4] = __builtin_floor(a);
    result[5] = __builtin_rint(b);
    result[6] = a < b ? -a : b;
    result[7] = __builtin_fabs(a) < 1000 ? (double)((int)a / 3) : 0;
}
