// Under FENV_ACCESS each operation raises exactly its exceptions, and rounds as the mode says.
// flags: -fno-math-errno
// except: sparc
#include <assert.h>
#include <fenv.h>
#include <math.h>
#include <stdint.h>

#pragma STDC FENV_ACCESS ON

#define RAISES(flags, expression)                                                                                      \
    do {                                                                                                               \
        feclearexcept(FE_ALL_EXCEPT);                                                                                  \
        (void)(expression);                                                                                            \
        assert(fetestexcept(FE_ALL_EXCEPT) == (flags));                                                                \
    } while (0)
#define GIVES(flags, condition) RAISES(flags, assert(condition))
#define AS(type, constant) (*(volatile type *)&(type){constant})
#define D(constant) ({ static volatile double held = constant; held; })
#define F(constant) ({ static volatile float held = constant; held; })
#define L(constant) ({ static volatile long double held = constant; held; })
#define H(constant) ({ static volatile _Float16 held = constant; held; })
#define HALF_BITS(number) ((union { _Float16 half; uint16_t bits; }){number}.bits)

typedef float Three __attribute__((ext_vector_type(3)));
typedef double Four __attribute__((ext_vector_type(4)));

static void comparisons(void) {
    GIVES(0, D(NAN) != D(1));
    GIVES(0, !isless(D(NAN), D(1)) && isless(F(0), F(1)) && !islessgreater(L(NAN), L(1)));
    GIVES(0, isunordered(F(NAN), F(1)) && isgreaterequal(L(2), L(2)));
    GIVES(FE_INVALID, !(D(NAN) < D(1)));
    GIVES(FE_INVALID, !(F(1) >= F(NAN)));
    GIVES(FE_INVALID, !(L(NAN) > L(1)));
    GIVES(FE_INVALID, !(H(NAN) <= H(1)));
    GIVES(0, D(1) < D(2) && F(2) >= F(2) && L(3) > L(2) && !(D(3) <= D(2)));
    GIVES(FE_INVALID, D(__builtin_nans("")) != D(1));
    RAISES(FE_INVALID, D(NAN) < D(1));
    GIVES(0, __builtin_fminimum_num(D(NAN), D(1)) == 1);
    GIVES(0, fmax(D(NAN), D(1)) == 1 && fminf(F(2), F(NAN)) == 2);
}

static void to_integers(void) {
    GIVES(0, (uint64_t)D(3) == 3 && (uint64_t)D(0x1.8p63) == 3ull << 62 && (uint64_t)L(3) == 3);
    GIVES(0, (int32_t)L(-0x1p31) == INT32_MIN && (uint32_t)F(0x1p31) == 1u << 31);
    GIVES(0, (__int128)D(-0x1p127) == (__int128)1 << 127 && (unsigned __int128)F(5) == 5);
    GIVES(FE_INEXACT, (uint32_t)D(-0.5) == 0);
    GIVES(FE_INEXACT, (int8_t)D(-128.5) == -128);
    RAISES(FE_INVALID, (uint32_t)D(0x1p32));
    RAISES(FE_INVALID, (uint64_t)D(-1));
    RAISES(FE_INVALID, (int32_t)L(0x1p31));
    RAISES(FE_INVALID, (int8_t)F(128.5));
    RAISES(FE_INVALID, (__int128)H(INFINITY));
}

static void narrowing(void) {
    GIVES(0, HALF_BITS(D(0x1p-24)) == 1 && HALF_BITS(F(-INFINITY)) == 0xfc00 && HALF_BITS(L(65504)) == 0x7bff);
    GIVES(FE_INEXACT, HALF_BITS(D(65519)) == 0x7bff);
    GIVES(FE_INEXACT | FE_OVERFLOW, HALF_BITS(D(65520)) == 0x7c00);
    GIVES(FE_INEXACT | FE_UNDERFLOW, HALF_BITS(F(0x1.8p-24)) == 2);
    GIVES(FE_INVALID, HALF_BITS(F(__builtin_nansf(""))) >> 9 == 0x3f);
    GIVES(0, (float)AS(uint64_t, 1) == 1 && (long double)AS(uint64_t, 1) == 1);
}

static void rounding(int mode) {
    const int up = mode == FE_UPWARD, down = mode == FE_DOWNWARD, nearest = mode == FE_TONEAREST;
    fesetround(mode);
    GIVES(FE_INEXACT, D(1) + D(0x1p-60) == (up ? 0x1.0000000000001p0 : 1));
    GIVES(FE_INEXACT, HALF_BITS(D(1.0001)) == 0x3c00 + up && HALF_BITS(F(-1.0001)) == 0xbc00 + down);
    GIVES(FE_INEXACT | FE_OVERFLOW, HALF_BITS(D(1e9)) == 0x7bff + (up || nearest));
    GIVES(FE_INEXACT | FE_UNDERFLOW, HALF_BITS(D(-1e-30)) == 0x8000 + down);
    GIVES(FE_INEXACT, (double)AS(uint64_t, UINT64_MAX) == (up || nearest ? 0x1p64 : 0x1.fffffffffffffp63));
    GIVES(FE_INEXACT, (float)AS(__int128, -((__int128)1 << 100) - 1) == (down ? -0x1.000002p100f : -0x1p100f));
    GIVES(0, !signbit((double)AS(uint64_t, 0)));
    GIVES(FE_INEXACT, lrint(D(2.25)) == 2 + up && rintl(L(-2.25)) == -2 - down);
    GIVES(0, nearbyint(D(2.25)) == 2 + up && floor(D(2.5)) == 2 && ceilf(F(2.5)) == 3);
    GIVES(FE_INEXACT, fmal(L(1), L(1), L(0x1p-200)) > 1 == up);
    GIVES(0, !!signbit(fmal(L(2), L(3), L(-6))) == down);
    fesetround(FE_TONEAREST);
}

// An operation is not dropped, merged, or moved out of its branch or past a change of mode.
__attribute__((noinline)) void stays_in_place(double a, double b, int count) {
    RAISES(FE_DIVBYZERO, a / b);
    RAISES(FE_DIVBYZERO, a / b);
    feclearexcept(FE_ALL_EXCEPT);
    for (int round = 0; round < count; round++) {
        if (round == 100) (void)(b / b);
    }
    assert(!fetestexcept(FE_ALL_EXCEPT));
    fesetround(FE_UPWARD);
    double above = a / 3;
    fesetround(FE_TONEAREST);
    assert(above > a / 3);
}

int main(void) {
    comparisons();
    to_integers();
    narrowing();
    rounding(FE_TONEAREST);
    rounding(FE_UPWARD);
    rounding(FE_DOWNWARD);
    rounding(FE_TOWARDZERO);
    stays_in_place(D(1), D(0), AS(int, 3));
    static volatile Three three = {1, 2, 4};
    static volatile Four four = {1, 2, 4, 0};
    GIVES(0, (three / three).z == 1);
    GIVES(FE_INVALID, (four / four).x == 1);
}
