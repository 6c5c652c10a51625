// Atomic operations whose final results do not depend on the order of the work-items.

#include "device.h"

#define SCOPED(operation, pointer, value) \
    __scoped_atomic_##operation(pointer, value, __ATOMIC_ACQ_REL, __MEMORY_SCOPE_DEVICE)

kernel void atomics(global const uint *input, global uint *words, global ulong *total, global uint *seen) {
    local int least;
    uint value = input[global_id(0)];
    if (local_id(0) == 0)
        least = 0x7fffffff;
    group_barrier();
    __scoped_atomic_fetch_min(&least, (int)value, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
    SCOPED(fetch_max, &words[0], value);
    SCOPED(fetch_xor, &words[1], value);
    SCOPED(fetch_add, total, (ulong)value << 8);
    seen[SCOPED(fetch_add, &words[2], 1)] = 1;
    uint old = __scoped_atomic_load_n(&words[3], __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
    while (!__scoped_atomic_compare_exchange_n(&words[3], &old, old * (value | 1), false, __ATOMIC_SEQ_CST,
                                               __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)) {
    }
    group_barrier();
    if (local_id(0) == 0)
        words[4 + group_id(0)] = least;
}
