// Constructors, and variables that threads share or each have.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static int order;
__attribute__((constructor(200))) static void second(void) { *(volatile int *)&order = order * 10 + 2; }
__attribute__((constructor(101))) static void first(void) { *(volatile int *)&order = order * 10 + 1; }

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

    pthread_t thread;
    long theirs, ours;
    exported = 1;
    pthread_create(&thread, 0, count, &theirs);
    count(&ours);
    pthread_join(thread, 0);
    assert(theirs == 500000 && ours == 100000 && shared == 200000);
    return 0;
}
