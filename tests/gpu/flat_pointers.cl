// One generic pointer, which leads to global, local or private memory depending on the lane.

#include "device.h"

static NOINLINE uint exchange(generic uint *pointer, uint value) {
    uint old = pointer[1];
    pointer[1] = value;
    return old + pointer[0];
}

kernel void flat_pointers(global uint *pairs, global uint *results) {
    local uint shared[2 * 64];
    global uint *in_global = pairs + 2 * global_id(0);
    local uint *in_local = shared + 2 * local_id(0);
    uint in_private[2] = {in_global[0] + 1, in_global[1] + 2};
    in_local[0] = in_global[0] + 3;
    in_local[1] = in_global[1] + 4;
    uint choice = in_global[0] % 3;
    generic uint *pointer = choice == 0   ? (generic uint *)in_global
                            : choice == 1 ? (generic uint *)in_local
                                          : (generic uint *)in_private;
    results[2 * global_id(0)] = exchange(pointer, global_id(0));
    results[2 * global_id(0) + 1] = in_global[1] ^ 3 * in_local[1] ^ 5 * in_private[1];
}
