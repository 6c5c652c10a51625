// No variable ever shows a wrong value: not when it is spilled, dead, passed, or copied around a loop.
//
// gdb: watch-values work
// shows: wrong: 0,
// unoptimized: unknown: 0,
// shows: most are known

#ifdef __OPTIMIZE__
const _Bool is_optimized = 1;
#else
const _Bool is_optimized = 0;
#endif

const char *volatile expected_name;
volatile long expected_value, sink, rounds = 3;
_Alignas(64) long table[32];

__attribute__((noinline)) void stop(void) { sink = 0; }

#define REMEMBER(variable) (expected_name = #variable, expected_value = variable)
// The variable need not be live at the call.
#define EXPECT(variable) (REMEMBER(variable), stop())

__attribute__((noinline)) long next(long x) { return x + 64 * sink + 64; }

static inline __attribute__((always_inline)) long inlined(long v20) {
    long v21 = next(v20 + 1);
    EXPECT(v20);
    sink = v21;
    sink = 0;
    return v21 - 1;
}

__attribute__((noinline)) long work(long v1, int v2, unsigned char v3) {
    long v4 = table[4], v5 = table[5], v6 = table[6], v7 = table[7], v8 = table[8], v9 = table[9];
    long v10 = table[10], v11 = table[11], v12 = table[12], v13 = table[13], v14 = table[14], v15 = table[15];
    long v16 = 16, v23 = 23, first = 1, second = 2;
    __int128 v17 = ((__int128)v4 << 64) + table[17];
    short v18 = table[18] - 640;
    EXPECT(v1);
    for (int round = 0; round < rounds; round++) {
        long v19 = next(v4 + v15), held = first;
        first = second, second = held;
        EXPECT(first);
        EXPECT(held);
        if (round & 1) {
            v5 = next(v5), v16 = 80;
            EXPECT(v16);
        } else {
            v6 = inlined(v6 + 14) - 14;
        }
        v4 = next(v4), v23 = v19 + 4, v7 += v8 * 64, v8 += v9 * 64, v9 += v10 * 64, v10 += v11 * 64, v11 += v12 * 64;
        v12 += v13 * 64, v13 += v14 * 64, v14 += v15 * 64, v15 += v7 * 64, v17 += (__int128)v5 * 64 * v6;
        EXPECT(round);
        EXPECT(v12);
    }
    EXPECT(v2);
    EXPECT(v18);
    // This one is folded into an address.
    volatile char *v26 = (char *)table + (sink & 64) + 26;
    sink = *v26;
    for (long *cursor = table; cursor < table + rounds; cursor++) {
        long v22 = *cursor * 64 + 22, v24 = cursor[1] * 64 + 24;
        sink = v22 ^ v24;
    }
    sink = 0;
    return v3 + v4 + v5 + v6 + v7 + v8 + v9 + v10 + v11 + v12 + v13 + v14 + v15 + v16 + v23 + (long)(v17 >> 70) + first;
}

int main(void) {
    for (int index = 0; index < 32; index++) table[index] = index + 640;
    sink = work(table[1], table[2], table[3]);
    return 0;
}

// Under QEMU, gdb cannot read the register windows of callers.
// except: sparc
