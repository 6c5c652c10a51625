// An overrun of a buffer is noticed before the function returns, and no frame steps over a guard page.
// flags: -fstack-protector-strong -fstack-clash-protection
#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline, weak))
#define MEBIBYTE (1 << 20)

static sigjmp_buf escape;
static volatile int size;

void __stack_chk_fail(void) { siglongjmp(escape, 1); }
static void on_fault(int signal) { siglongjmp(escape, 1); }

OPAQUE void fill(volatile char *bytes, int count) {
    while (count--) *bytes++ = 'x';
}

OPAQUE void with_buffer(void) {
    char buffer[32];
    fill(buffer, size);
}

OPAQUE void with_large_frame(void) {
    char buffer[MEBIBYTE];
    fill(buffer, 0);
}

OPAQUE void with_varying_frame(void) {
    char buffer[size];
    fill(buffer, 0);
}

static int is_stopped(void (*function)(void), int amount) {
    size = amount;
    if (sigsetjmp(escape, 1)) return 1;
    function();
    return 0;
}

static void *on_small_stack(void *spare) {
    sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = MEBIBYTE}, 0);
    assert(!is_stopped(with_varying_frame, 0) && !is_stopped(with_varying_frame, 50000));
    // Clang asks for no probes on SPARC.
#ifndef __sparc__
    assert(is_stopped(with_varying_frame, MEBIBYTE) && is_stopped(with_large_frame, 0));
#endif
    return 0;
}

int main(void) {
    assert(!is_stopped(with_buffer, 32) && is_stopped(with_buffer, 40) && !is_stopped(with_large_frame, 0));

    // Below the thread's guard page there is memory that it could write unnoticed.
    char *memory = mmap(0, 4 * MEBIBYTE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *stack = memory + 7 * MEBIBYTE / 2;
    assert(mprotect(stack - getpagesize(), getpagesize(), PROT_NONE) == 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, 0);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, MEBIBYTE / 2);
    assert(pthread_create(&thread, &attributes, on_small_stack, memory) == 0 && pthread_join(thread, 0) == 0);
    return 0;
}
