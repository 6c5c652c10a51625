// Global register variables name the stack pointer, and a register that the system keeps.
#include <assert.h>
#include <stdint.h>

#if defined(__x86_64__)
register uintptr_t stack __asm__("rsp");
#else
register uintptr_t stack __asm__("sp");
#endif

__attribute__((noinline)) uintptr_t deeper(void) { return stack; }

#if defined(__riscv)
register uintptr_t thread __asm__("tp");

__attribute__((noinline)) uintptr_t swap_thread(uintptr_t next) {
    uintptr_t previous = thread;
    thread = next;
    return previous;
}
#endif

int main(void) {
    char local;
    uintptr_t here = stack;
    assert((uintptr_t)&local - here < 256 && here - deeper() < 256);
    stack = here;
    assert(stack == here);
#if defined(__riscv)
    assert(thread == (uintptr_t)__builtin_thread_pointer());
    assert(swap_thread(swap_thread(48)) == 48);
#endif
}
