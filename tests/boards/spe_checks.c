// What is particular to PowerPC with the SPE. `main` gives the line of the first check that fails, divided by two.
#include <stdarg.h>

#define CHECK(condition) do { if (!(condition)) return __LINE__ / 2; } while (0)
#define OPAQUE __attribute__((noinline, weak))

typedef int Words __attribute__((vector_size(8)));
typedef unsigned Unsigned __attribute__((vector_size(8)));
typedef float Floats __attribute__((vector_size(8)));
typedef struct { char tag; double value; } Record;

volatile double quiet_nan = __builtin_nan(""), infinity = __builtin_inf(), tiny = 0x1p-1074, one = 1;
// Only its lower word tells it from an infinity.
volatile union { unsigned long long bits; double value; } low_nan = {0x7ff0000000000001};
volatile float short_nan = -__builtin_nanf(""), short_one = 1;
_Thread_local int per_thread;
__attribute__((tls_model("initial-exec"))) _Thread_local int per_thread_early;

// A bit for each of <, <=, ==, >=, > and "unordered".
#define RELATIONS(a, b) (a < b | (a <= b) << 1 | (a == b) << 2 | (a >= b) << 3 | (a > b) << 4 | __builtin_isunordered(a, b) << 5)
OPAQUE int relations(double a, double b) { return RELATIONS(a, b); }
OPAQUE int short_relations(float a, float b) { return RELATIONS(a, b); }
OPAQUE int relations_to_one(double a) { return RELATIONS(a, 1.0); }

static int comparisons(void) {
    CHECK(relations(one, infinity) == 3 && relations(tiny, 0) == 24 && relations(-0.0, 0) == 14);
    CHECK(relations(infinity, infinity) == 14 && relations(-infinity, -one) == 3);
    CHECK(relations(quiet_nan, one) == 32 && relations(one, quiet_nan) == 32 && relations(quiet_nan, quiet_nan) == 32);
    CHECK(relations(low_nan.value, infinity) == 32 && relations_to_one(low_nan.value) == 32);
    CHECK(relations_to_one(one) == 14 && relations_to_one(infinity) == 24);
    CHECK(short_relations(short_nan, short_one) == 32 && short_relations(short_one, short_nan) == 32);
    CHECK(short_relations(short_one, 2) == 3);
    return 0;
}

// A pair starts in an odd register, so this skips r4, and r10 too.
OPAQUE double spread(int a, double b, long long c, int d, double e, int f, Record g) {
    g.value += a + b + c + d + e + f;
    return g.value;
}

OPAQUE double sum(const char *kinds, ...) {
    va_list first, list;
    va_start(first, kinds);
    va_copy(list, first);
    double total = 0;
    for (; *kinds; kinds++) {
        total = 2 * total + (*kinds == 'i' ? va_arg(list, int) : *kinds == 'l' ? va_arg(list, long long) : va_arg(list, double));
    }
    return total;
}

OPAQUE Words mix(int shift, Words a, Words b) { return __builtin_elementwise_max(a + b, a ^ b) << shift; }
OPAQUE void scale(Floats *a, const Floats *b) { *a = *a * *b + __builtin_shufflevector(*a, *b, 1, 2); }
OPAQUE Unsigned whole(Floats a) { return __builtin_convertvector(a, Unsigned); }
OPAQUE Floats real(Unsigned a) { return __builtin_convertvector(a, Floats); }

static int calls(void) {
    Record record = {1, 0.5};
    CHECK(spread(1, 2, 4, 8, 16, 32, record) == 63.5 && record.value == 0.5);
    CHECK(sum("didlidi", 1.0, 0, 1.0, 1LL, 0, 1.0, 1) == 91);
    Words words = mix(1, (Words){5, -7}, (Words){3, -2});
    CHECK(words[0] == 16 && words[1] == 14);
    Floats floats = {2, 3}, factors = {5, 7};
    scale(&floats, &factors);
    CHECK(floats[0] == 13 && floats[1] == 26);
    CHECK(whole(floats * 1e8f)[1] == 2600000000 && real((Unsigned){1u << 31, 3})[0] == 0x1p31f);
    return 0;
}

OPAQUE void overwrite_saved(void) {
    __asm__ volatile("li 29, 0; li 30, 0; crclr 9" : : : "r29", "r30", "cr2", "lr", "ctr", "xer");
#ifdef __SPE__
    __asm__ volatile("evsplati 29, -1; evsplati 30, -1" : : : "r29", "r30");
#endif
    __asm__ volatile("cmpw 0, 0" : : : "cc");
}

OPAQUE int compare_twice(int a, int b) {
    int first = a < b ? a : 5;
    overwrite_saved();
    return a < b ? first : 7;
}

static int operands(void) {
    long long wide = 0x100000002;
    unsigned swapped, word = 0x01020304;
    __asm__("addi %0, %0, 16; addi %L0, %L0, 32" : "+b"(wide));
    __asm__("lwbrx %0, %y1" : "=r"(swapped) : "Z"(word));
    CHECK(wide == 0x1100000022 && swapped == 0x04030201);
    return 0;
}

static int saves(void) {
    double first = one / 3, second = one / 7;
    unsigned fields;
    __asm__ volatile("crset 9" : : : "cr2");
    overwrite_saved();
    __asm__ volatile("mfcr %0" : "=r"(fields));
    CHECK(first == 1.0 / 3 && second == 1.0 / 7 && fields >> 22 & 1);
    CHECK(compare_twice(1, 2) == 1);
    return 0;
}

// The return address of the function that is `depth` calls above a frame, by way of the back chain.
OPAQUE void *walk(void **frame, int depth) {
    while (depth-- >= 0) frame = *frame;
    return frame[1];
}

OPAQUE void fill(volatile char *bytes, int size) { while (size > 0) bytes[--size] = -1; }

#define CHAINED(name, declaration) \
    OPAQUE int name(int size) { \
        declaration; \
        fill(bytes, sizeof bytes); \
        void **stack; \
        __asm__ volatile("mr %0, 1" : "=r"(stack)); \
        return walk(stack, 0) == __builtin_return_address(0) && walk(stack, 1) == __builtin_return_address(1) && bytes[0]; \
    }
CHAINED(grown, volatile char bytes[size])
CHAINED(large, volatile char bytes[100000])
CHAINED(aligned, _Alignas(256) volatile char bytes[32])

static int frames(void) {
    CHECK(grown(40) && large(0) && aligned(0));
    return 0;
}

OPAQUE int pick(int index) {
    switch (index) {
    case 0: return per_thread++;
    case 1: return per_thread_early += 3;
    case 2: return __builtin_floor(one * 2.5);
    case 3: return __builtin_fmax(quiet_nan, one);
    case 4: return __builtin_bswap32(per_thread);
    default: return -1;
    }
}

static int state(void) {
    CHECK(pick(0) == 0 && pick(0) == 1 && pick(1) == 3 && pick(2) == 2 && pick(3) == 1 && pick(4) == 2 << 24);
    static int word = 5;
    static char bytes[4] = {1, 2, 3, 4};
    int expected = 7;
    CHECK(__atomic_fetch_add(&word, 2, __ATOMIC_SEQ_CST) == 5 && __atomic_fetch_max(&word, 3, __ATOMIC_RELAXED) == 7);
    CHECK(__atomic_compare_exchange_n(&word, &expected, 9, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) && word == 9);
    __atomic_store_n(&bytes[2], 8, __ATOMIC_RELEASE);
    CHECK(__atomic_exchange_n(&bytes[1], 6, __ATOMIC_SEQ_CST) == 2 && __atomic_load_n(&bytes[2], __ATOMIC_ACQUIRE) == 8);
    CHECK(bytes[0] == 1 && bytes[1] == 6 && bytes[3] == 4);
    return 0;
}

int main(void) { return comparisons() ?: calls() ?: operands() ?: saves() ?: frames() ?: state(); }
