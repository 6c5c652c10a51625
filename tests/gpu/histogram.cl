// Counts bytes with atomics, first in local memory and then in global memory.

#include "device.h"

kernel void histogram(global const uchar *input, global uint *counts, uint length) {
    local uint bins[256];
    for (uint bin = local_id(0); bin < 256; bin += local_size(0))
        bins[bin] = 0;
    group_barrier();
    for (uint i = global_id(0); i < length; i += global_size(0))
        add_in_group(&bins[input[i]], 1);
    group_barrier();
    for (uint bin = local_id(0); bin < 256; bin += local_size(0))
        if (bins[bin] != 0)
            add_in_device(&counts[bin], bins[bin]);
}
