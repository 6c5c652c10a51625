// Ballots, lane reads and shuffles, in whole waves and under divergent control.

#include "device.h"

kernel void lanes(global const uint *input, global uint *results) {
    uint value = input[global_id(0)];
    global uint *result = results + 5 * global_id(0);
    uint odd = __builtin_amdgcn_ballot_w32(value & 1);
    result[0] = odd;
    result[1] = __builtin_amdgcn_mbcnt_lo(odd, 0);
    result[2] = __builtin_amdgcn_readlane(value, group_id(0) + 5);
    uint sum = value;
    for (uint distance = 1; distance < 32; distance *= 2)
        sum += __builtin_amdgcn_ds_bpermute(4 * (lane_id() ^ distance), sum);
    result[3] = sum;
    if (value & 2)
        result[4] = __builtin_amdgcn_readfirstlane(value) + __builtin_popcount(__builtin_amdgcn_ballot_w32(value & 4));
}
