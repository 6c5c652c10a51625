// Each work-group sums its share of the input by a tree, in local memory that the host sizes.

#include "device.h"

kernel void reduction(global const uint *input, global ulong *sums, local ulong *partial, uint length) {
    uint id = local_id(0);
    ulong sum = 0;
    for (uint i = global_id(0); i < length; i += global_size(0))
        sum += input[i];
    partial[id] = sum;
    for (uint stride = local_size(0) / 2; stride > 0; stride /= 2) {
        group_barrier();
        if (id < stride)
            partial[id] += partial[id + stride];
    }
    if (id == 0)
        sums[group_id(0)] = partial[0];
}
