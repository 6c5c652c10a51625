// OpenCL's vector types, of floats and of narrow integers.

#include "device.h"

#pragma OPENCL FP_CONTRACT OFF

kernel void vectors(global float4 *points, global uchar4 *pixels, global short8 *samples) {
    uint id = global_id(0);
    float4 point = points[id];
    uchar4 pixel = pixels[id];
    short8 sample = samples[id];
    points[id] = point.wzyx * __builtin_convertvector(pixel, float4) + point;
    pixels[id] = __builtin_elementwise_add_sat(pixel, pixel.yzwx) ^ (pixel >> (uchar)3);
    samples[id] = __builtin_elementwise_max(sample * sample.s76543210, sample >> (short)2) - (short)7;
}
