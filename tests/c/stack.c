// Frames that are dynamic or over-aligned, and jumps that are not branches.
#include <assert.h>
#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#define OPAQUE __attribute__((noinline, weak))

OPAQUE uintptr_t address(void *pointer) { return (uintptr_t)pointer; }

OPAQUE int aligned_and_dynamic(int count, int a, int b, int c, int d, int e, int on_stack) {
    _Alignas(256) char fixed[10] = {1};
    uintptr_t first = 0;
    for (int round = 0; round < 3; round++) {
        char varying[count];
        memset(varying, 2, count);
        if (round == 0) first = address(varying);
        assert(address(varying) == first && varying[count - 1] == 2);
    }
    assert(address(fixed) % 256 == 0 && address(__builtin_alloca_with_align(count, 1024)) % 128 == 0);
    return fixed[0] + on_stack;
}

static jmp_buf resume;

OPAQUE void leave(int depth) {
    if (depth == 0) longjmp(resume, 7);
    leave(depth - 1);
    assert(0);
}

OPAQUE int survives(int kept) {
    volatile int changed = 1;
    int doubled = address(0) + 2 * kept;
    if (setjmp(resume) == 7) return doubled + changed;
    changed = 100;
    leave(3);
    return 0;
}

OPAQUE int evaluate(const char *code) {
    static const void *const operations[] = {&&stop, &&increment, &&twice};
    int value = 0;
    goto *operations[*code++];
increment:
    value += 1;
    goto *operations[*code++];
twice:
    value *= 2;
    goto *operations[*code++];
stop:
    return value;
}

OPAQUE int through_assembly(int value) {
    int in_memory = 3, copy;
    __asm__ volatile("" : "=r"(copy), "+m"(in_memory) : "0"(value), "i"(5) : "memory");
    return copy + in_memory;
}

int main(void) {
    assert(aligned_and_dynamic(1000, 0, 0, 0, 0, 0, 41) == 42);
    assert(survives(4) == 108);
    assert(evaluate("\1\2\2\1\2") == 10);
    assert(through_assembly(4) == 7);
    return 0;
}
