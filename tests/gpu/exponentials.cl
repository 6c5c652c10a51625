// Each function gives 1 where it is within four units in the last place of the number that it is handed.

#include "device.h"

static uint is_near(float found, float exact) {
    uint distance = __builtin_astype(found, uint) - __builtin_astype(exact, uint);
    return found != found ? exact != exact : distance + 4 <= 8;
}

kernel void exponentials(global const float *arguments, global const float *exact, global uint *verdicts) {
    uint id = global_id(0);
    float x = arguments[id];
    float found[] = {__builtin_exp2f(x), __builtin_expf(x), __builtin_exp10f(x),
                     __builtin_log2f(x), __builtin_logf(x), __builtin_log10f(x)};
    for (uint index = 0; index < 6; index++)
        verdicts[6 * id + index] = is_near(found[index], exact[6 * id + index]);
}
