// Division of 64-bit integers, by divisors that differ between lanes, by a uniform one and by a constant.

#include "device.h"

kernel void long_division(global const ulong *dividends, global const ulong *divisors, global ulong *results,
                          ulong shared) {
    ulong a = dividends[global_id(0)], b = divisors[global_id(0)];
    global ulong *result = results + 8 * global_id(0);
    result[0] = a / b;
    result[1] = a % b;
    result[2] = (long)a / (long)b;
    result[3] = (long)a % (long)b;
    result[4] = a / shared;
    result[5] = (long)a / 1000003;
    result[6] = dividends[group_id(0)] % shared;
    result[7] = (uint)a / ((uint)b | 1);
}
