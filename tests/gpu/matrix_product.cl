// The product of two square matrices, in tiles that are staged in local memory.

#include "device.h"

#define TILE 8

kernel void matrix_product(global const float *left, global const float *right, global float *product, uint size) {
    local float left_tile[TILE][TILE], right_tile[TILE][TILE];
    uint x = local_id(0), y = local_id(1), column = global_id(0), row = global_id(1);
    float sum = 0;
    for (uint start = 0; start < size; start += TILE) {
        left_tile[y][x] = row < size && start + x < size ? left[row * size + start + x] : 0;
        right_tile[y][x] = column < size && start + y < size ? right[(start + y) * size + column] : 0;
        group_barrier();
        for (uint k = 0; k < TILE; k++)
            sum = __builtin_fmaf(left_tile[y][k], right_tile[k][x], sum);
        group_barrier();
    }
    if (row < size && column < size)
        product[row * size + column] = sum;
}
