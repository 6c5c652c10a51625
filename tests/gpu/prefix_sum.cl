// Blelloch's exclusive scan of each block of 256 numbers, by 128 work-items.

#include "device.h"

#define BLOCK 256

kernel void prefix_sum(global const uint *input, global uint *output) {
    local uint tree[BLOCK];
    uint id = local_id(0), first = group_id(0) * BLOCK + 2 * id, stride = 1;
    tree[2 * id] = input[first];
    tree[2 * id + 1] = input[first + 1];
    for (uint active = BLOCK / 2; active > 0; active /= 2, stride *= 2) {
        group_barrier();
        if (id < active)
            tree[stride * (2 * id + 2) - 1] += tree[stride * (2 * id + 1) - 1];
    }
    if (id == 0)
        tree[BLOCK - 1] = 0;
    for (uint active = 1; active < BLOCK; active *= 2) {
        stride /= 2;
        group_barrier();
        if (id < active) {
            uint left = stride * (2 * id + 1) - 1, right = left + stride, carried = tree[left];
            tree[left] = tree[right];
            tree[right] += carried;
        }
    }
    group_barrier();
    output[first] = tree[2 * id];
    output[first + 1] = tree[2 * id + 1];
}
