// Symbols, sections, constructors, and variables that threads share or each have.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static int order;
__attribute__((constructor(200))) static void second(void) { *(volatile int *)&order = order * 10 + 2; }
__attribute__((constructor(101))) static void first(void) { *(volatile int *)&order = order * 10 + 1; }

__attribute__((visibility("hidden"))) int original(int x) { return x + 1; }
int another_name(int) __attribute__((alias("original")));
extern int absent __attribute__((weak));

static void *choose(void) { return original; }
int chosen(int) __attribute__((ifunc("choose")));

__attribute__((section("table"), used, retain)) static const int one = 1;
__attribute__((section("table"), used, retain)) static const int two = 2;
extern const int __start_table[], __stop_table[];

char huge[1 << 28];

_Thread_local int exported = 5;
static _Thread_local long own[2];
static atomic_long shared;

static void *count(void *result) {
    for (int i = 0; i < 100000; i++) {
        own[1] += exported;
        atomic_fetch_add(&shared, 1);
    }
    *(long *)result = own[1];
    return 0;
}

int main(void) {
    assert(order == 12);
    assert(another_name(1) == 2 && chosen(2) == 3 && !&absent);
    assert(__stop_table - __start_table == 2 && __start_table[0] + __start_table[1] == 3);
    assert(huge[sizeof huge - order] == 0);

    pthread_t thread;
    long theirs, ours;
    exported = 1;
    pthread_create(&thread, 0, count, &theirs);
    count(&ours);
    pthread_join(thread, 0);
    assert(theirs == 500000 && ours == 100000 && shared == 200000);
    return 0;
}
