// Arguments in registers and on the stack, variadic functions, and calls to and from the C library.
#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPAQUE __attribute__((noinline, weak))

#ifndef __SIZEOF_INT128__
#define __int128 _BitInt(128)
#endif

struct mixed { double real; long whole; };
struct large { char tag; long items[5]; };

OPAQUE struct mixed swap(struct mixed m) { return (struct mixed){m.whole, m.real}; }

OPAQUE struct large shifted(int a, int b, int c, int d, struct large l, __int128 wide, signed char small) {
    for (int i = 0; i < 5; i++) l.items[i] += a + b + c + d + (long)(wide >> 64) + small;
    return l;
}

OPAQUE long double total(const char *kinds, ...) {
    va_list list, again;
    va_start(list, kinds);
    va_copy(again, list);
    long double sum = va_arg(again, int);
    for (; *kinds; kinds++) {
        if (*kinds == 'i') sum += va_arg(list, int);
        if (*kinds == 'd') sum += va_arg(list, double);
        if (*kinds == 'l') sum += va_arg(list, long double);
        if (*kinds == 'm') sum += va_arg(list, struct mixed).real;
    }
    va_end(again);
    va_end(list);
    return sum;
}

OPAQUE long odd(long n, long a, long b, long c, long d, long e, long f);
OPAQUE long even(long n, long a, long b, long c, long d, long e, long f) {
    if (n == 0) return a + 10 * f;
    __attribute__((musttail)) return odd(n - 1, f, b, c, d, e, a);
}
OPAQUE long odd(long n, long a, long b, long c, long d, long e, long f) {
    __attribute__((musttail)) return even(n - 1, a, b, c, d, e, f);
}

// Clang marks the last call as a tail call, though the list points into this function's frame.
OPAQUE void format_into(char *text, va_list *list, const char *format, ...) {
    va_start(*list, format);
    vsnprintf(text, 40, format, *list);
}

static int descending(const void *a, const void *b) { return *(const int *)b - *(const int *)a; }

int main(void) {
    struct mixed m = swap((struct mixed){2.5, 7});
    assert(m.real == 7 && m.whole == 2);

    struct large before = {'x', {1, 2, 3, 4, 5}}, after = shifted(1, 2, 3, 4, before, (__int128)100 << 64, -20);
    assert(after.tag == 'x' && after.items[4] == 95 && before.items[4] == 5);

    assert(total("iiiiiiiddddddddddlm", 1, 2, 3, 4, 5, 6, 7, .5, .5, .5, .5, .5, .5, .5, .5, .5, .5, 100.L, m) == 141);
    assert(even(10000002, 1, 0, 0, 0, 0, 2) == 12);

    int numbers[] = {2, 3, 1};
    qsort(numbers, 3, sizeof(int), descending);
    char text[40];
    snprintf(text, sizeof text, "%d%d%d %.1f %.2Lf", numbers[0], numbers[1], numbers[2], m.real, total("i", 1) / 8);
    assert(strcmp(text, "321 7.0 0.25") == 0);

    va_list list;
    format_into(text, &list, "%d %s %d", 1, "and", 2);
    assert(strcmp(text, "1 and 2") == 0);
    return 0;
}
