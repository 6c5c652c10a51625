// Constant tables, one of them of pointers, and a switch: a small interpreter.

#include "device.h"

constant ushort PRIMES[8] = {2, 3, 5, 7, 11, 13, 17, 65521};
constant char DELTAS[4] = {-128, -1, 1, 127};
constant char FIRST[] = "kerf", SECOND[] = "wave", THIRD[] = "lane";
constant char *constant WORDS[3] = {FIRST, SECOND, THIRD};

kernel void tables(constant uchar *programs, global uint *results, uint length) {
    uint state = PRIMES[group_id(0) % 8];
    for (uint i = 0; i < length; i++) {
        uint code = programs[global_id(0) * length + i], operand = code >> 3;
        switch (code & 7) {
        case 0: state *= PRIMES[operand % 8]; break;
        case 1: state += DELTAS[operand % 4]; break;
        case 2: state ^= WORDS[operand % 3][state % 4]; break;
        case 3: state = state << 5 | state >> 27; break;
        case 4: state += __builtin_clz(state | 1);
        case 5: state -= operand; break;
        case 6:
            if (operand == 0) {
                results[global_id(0)] = ~state;
                return;
            }
        }
    }
    results[global_id(0)] = state;
}
