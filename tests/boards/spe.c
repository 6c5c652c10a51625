// Starts a program under qemu-ppc, and exits with the status that `main` returns. There is no C library for the SPE's
// convention, so this has the little that programs call.
#include <stddef.h>

int main(void);

// The thread pointer is 0x7000 past the thread's variables, which start as zeros here. The stack guard is before them.
static _Alignas(16) char thread[16 + 256];

void exit(int status) {
    register int number __asm__("r0") = 1, first __asm__("r3") = status;
    for (;;) __asm__ volatile("sc" : : "r"(number), "r"(first));
}

void _start(void) {
    __asm__ volatile("addi 2, %0, 0x7000" : : "b"(thread + 16));
    exit(main());
}

void abort(void) { exit(126); }
void __stack_chk_fail(void) { abort(); }

// The linker removes each call of this from a static program.
void __tls_get_addr(void) { abort(); }

void *memmove(void *target, const void *source, size_t size) {
    for (size_t done = 0; done < size; done++) {
        size_t index = target < source ? done : size - 1 - done;
        ((volatile char *)target)[index] = ((const char *)source)[index];
    }
    return target;
}

void *memcpy(void *target, const void *source, size_t size) { return memmove(target, source, size); }

void *memset(void *target, int byte, size_t size) {
    while (size > 0) ((volatile char *)target)[--size] = byte;
    return target;
}
