// Aliases, weak symbols, sections of their own and a huge variable.
#include <assert.h>

__attribute__((visibility("hidden"))) int original(int x) { return x + 1; }
int another_name(int) __attribute__((alias("original")));
extern int absent __attribute__((weak));

static void *choose(void) { return original; }
int chosen(int) __attribute__((ifunc("choose")));

__attribute__((section("table"), used, retain)) static const int one = 1;
__attribute__((section("table"), used, retain)) static const int two = 2;
extern const int __start_table[], __stop_table[];

char huge[1 << 28];

int main(void) {
    assert(another_name(1) == 2 && chosen(2) == 3 && !&absent);
    assert(__stop_table - __start_table == 2 && __start_table[0] + __start_table[1] == 3);
    assert(huge[sizeof huge - 1] == 0);
    return 0;
}
