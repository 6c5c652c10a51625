// What only SPARC has: register windows, delay slots, the word after a call, `long double` by reference, and two sets of
// flags. Hand-written assembly and the C library stand on the other side of the convention.
// machine: sparc
// flags: -fno-math-errno -Wno-frame-address
#include <assert.h>
#include <complex.h>
#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#define QUADS(real, imaginary) __builtin_complex((long double)(real), (long double)(imaginary))
#define OPAQUE __attribute__((noinline, weak))
#define HIDDEN(x) ({ __typeof__(x) copy = (x); __asm__("" : "+r"(copy)); copy; })

// Deeper than any processor has windows, so the system saves them all in their frames.
OPAQUE int descend(int depth, int kept) {
    volatile char local[HIDDEN(5)];
    local[4] = depth;
    return depth ? descend(depth - 1, kept + 1) * 3 % 1009 + kept + local[4] : 0;
}

static jmp_buf back;
OPAQUE void leave(int a, int b, int c, int d) { longjmp(back, a + b + c + d); }

// The registers that hold `x` and `y` at the `setjmp` are free for other values by the time of the jump.
OPAQUE int come_back(int x, int y) {
    if (setjmp(back)) return x - y;
    int a = rand(), b = rand(), c = rand(), d = rand();
    rand();
    leave(a & 1, b & 1, c & 1, d | 1);
    return a + b + c + d;
}

OPAQUE void *grandparent(void) { return __builtin_return_address(1); }
OPAQUE int parent(void) { return grandparent() == __builtin_return_address(0); }

struct triple { int first, second, third; };

// Gives the word after its call's delay slot in each member.
__attribute__((naked)) struct triple read_mark(void) {
    __asm__("ld [%sp+64], %o0; ld [%o7+8], %o1; st %o1, [%o0]; st %o1, [%o0+4]; jmp %o7+12; st %o1, [%o0+8]");
}
OPAQUE struct triple forward(void) { return read_mark(); }

// Its callee returns past a word that its own caller does not have, so this must be no tail call.
static struct triple dropped;
OPAQUE void drop_result(void) { dropped = read_mark(); }

OPAQUE long double complex turn(long double complex z) { return QUADS(-cimagl(z), creall(z)); }

OPAQUE double sum(int count, ...) {
    va_list list;
    va_start(list, count);
    double total = 0;
    while (count--) total += va_arg(list, int), total += va_arg(list, double), total += va_arg(list, long double);
    va_end(list);
    return total;
}

OPAQUE long long carry_and_compare(long long a, long long b, double x, double y) { return x < y ? a + b : a - b; }

static void quads(void) {
    volatile long double third = 1.0L / 3, two = 2, nan = NAN;
    assert(third * 3 == 1 && third != (double)third && (int)(two / third) == 6 && sqrtl(two * two) == two);
    assert(third < two && two >= two && !(nan <= two) && isunordered(nan, two) && islessgreater(third, two));
    assert((unsigned long long)(two * 0x1p62L) == 1ull << 63 && (long double)HIDDEN(-1u) == 0x1p32L - 1);
    assert(csqrtl(QUADS(-two * two, 0)) == QUADS(0, 2) && turn(QUADS(1, 2)) == QUADS(-2, 1));
    assert(sum(3, 1, 2.0, 3.0L, 4, 5.0, 6.0L, 7, 8.0, 9.0L) == 45);
}

static void assembly(void) {
    unsigned long long pair = HIDDEN(0x100000002ull), stored;
    unsigned high, low, total;
    __asm__("mov %H2, %0; mov %L2, %1" : "=&r"(high), "=r"(low) : "r"(pair));
    __asm__("std %1, %0" : "=m"(stored) : "r"(pair));
    assert(high == 1 && low == 2 && stored == pair);

    __asm__("clr %0\n1: add %0, %1, %0; deccc %1; bne,a 1b; inc %2, %0" : "=&r"(total), "+r"(low) : "I"(100) : "cc");
    assert(total == 103);

    double root = HIDDEN(81);
    __asm__("fsqrtd %0, %0" : "+e"(root));
    register int call __asm__("g1") = 20, process __asm__("o0");
    __asm__ volatile("ta 0x10" : "=r"(process) : "r"(call) : "o1", "cc", "memory");
    assert(process > 0 && root == 9);
}

int main(void) {
    int expected = 0;
    for (int depth = 1; depth <= 40; depth++) expected = expected * 3 % 1009 + 40;
    assert(descend(40, 0) == expected && come_back(HIDDEN(50), HIDDEN(8)) == 42 && parent());

    drop_result();
    assert(forward().third == sizeof(struct triple) && dropped.first == sizeof(struct triple));
    assert(carry_and_compare(-1u, 1, 1, 2) == 1ll << 32 && carry_and_compare(1ll << 32, 1, NAN, 2) == -1u);

    fesetround(FE_TOWARDZERO);
    assert(__builtin_flt_rounds() == 0);
    fesetround(FE_DOWNWARD);
    assert(__builtin_flt_rounds() == 3);
    fesetround(FE_TONEAREST);
    quads();
    assembly();
}
