// Conventions that single functions ask for, as hand-written assembly sees them, and marks that must not change results.
// except: sparc
#include <assert.h>
#include <stdint.h>

#define OPAQUE __attribute__((noinline, weak))

#if defined(__x86_64__)
#define SPOIL() __asm__ volatile("movq $-1, %%rsi; movq $-1, %%r8" ::: "rsi", "r8")

__attribute__((naked)) long twice(long x) { __asm__("leaq (%rdi,%rdi), %rax; ret"); }

// Calls a function, and gives what a register that the standard convention does not keep then holds.
__attribute__((naked)) long kept_across(void *function) {
    __asm__("pushq %rax; movl $42, %esi; call *%rdi; movq %rsi, %rax; popq %rdx; ret");
}

OPAQUE __attribute__((ms_abi)) long windows(long a, double b, long c, long d, long e) { return a + b + c + d + e; }
OPAQUE __attribute__((ms_abi)) void windows_keeps(void) { SPOIL(); }
OPAQUE __attribute__((no_caller_saved_registers)) void keeps_all(void) { SPOIL(); }

__attribute__((naked)) long call_as_windows(void *function) {
    __asm__("pushq $50000; subq $32, %rsp; movl $20, %eax; cvtsi2sd %eax, %xmm1;"
            "movl $1, %ecx; movl $300, %r8d; movl $4000, %r9d; call *%rdi; addq $40, %rsp; ret");
}
#elif defined(__aarch64__)
#define SPOIL() __asm__ volatile("mov x9, -1" ::: "x9")

__attribute__((naked)) long twice(long x) { __asm__("add x0, x0, x0; ret"); }

__attribute__((naked)) long kept_across(void *function) {
    __asm__("str x30, [sp, -16]!; mov x9, 42; blr x0; mov x0, x9; ldr x30, [sp], 16; ret");
}

#define SIGNED __attribute__((target("branch-protection=standard")))
OPAQUE SIGNED void *outer_return_address(void) { return __builtin_return_address(1); }
OPAQUE SIGNED int sees_plain_addresses(void) { return outer_return_address() == __builtin_return_address(0); }
#else
#define SPOIL() __asm__ volatile("li a5, -1" ::: "a5")

__attribute__((naked)) long twice(long x) { __asm__("add a0, a0, a0; ret"); }

__attribute__((naked)) long kept_across(void *function) {
    __asm__("addi sp, sp, -16; sd ra, 0(sp); li a5, 42; jalr a0; mv a0, a5; ld ra, 0(sp); addi sp, sp, 16; ret");
}
#endif

OPAQUE void spoil(void) { SPOIL(); }

#ifndef __riscv
OPAQUE __attribute__((preserve_most)) void keeps_most(void) { spoil(); }
#endif

// Without true tail calls, this would take gigabytes of stack.
OPAQUE long odd(long count, long, long, long, long, long, long, long, long x, long y);
OPAQUE long even(long count, long a, long b, long c, long d, long e, long f, long g, long x, long y) {
    if (count == 0) return x - y;
    __attribute__((musttail)) return odd(count - 1, a, b, c, d, e, f, g, y, x);
}
long odd(long count, long a, long b, long c, long d, long e, long f, long g, long x, long y) {
    __attribute__((musttail)) return even(count - 1, a, b, c, d, e, f, g, y + 1, x);
}

int main(void) {
    assert(twice(21) == 42);
    assert(kept_across(spoil) == -1);
    assert(even(2000000, 0, 0, 0, 0, 0, 0, 0, 5, 3) == 1000002);
#ifndef __riscv
    assert(kept_across(keeps_most) == 42);
#endif
#if defined(__x86_64__)
    assert(call_as_windows(windows) == 54321 && kept_across(windows_keeps) == 42 && kept_across(keeps_all) == 42);
#elif defined(__aarch64__)
    assert(sees_plain_addresses());
#endif
}
