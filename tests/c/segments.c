// Addresses in x86's segment spaces count from the segment's base, in accesses of every kind.
// machine: x86_64
#include <asm/prctl.h>
#include <assert.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef int Lanes __attribute__((vector_size(16)));
struct Block {
    char byte;
    short half;
    int word;
    long quad;
    double real;
    Lanes lanes;
    struct Text { char letters[100]; } text;
};

static struct Block blocks[2];

__attribute__((noinline)) static void fill(__seg_gs struct Block *block, int seed) {
    block->byte = seed;
    block->half = block->byte - 10;
    block->word = block->half * 3;
    block->quad = block->word + (1L << 40);
    block->real = block->word / 2.0;
    block->lanes += seed;
    block->text = (struct Text){"per processor"};
}

int main(void) {
    assert(*(void *__seg_fs *)0 == __builtin_thread_pointer());
    assert(syscall(SYS_arch_prctl, ARCH_SET_GS, blocks) == 0);
    __seg_gs struct Block *second = (__seg_gs struct Block *)sizeof(struct Block);
    fill(second, 3);
    struct Block *seen = &blocks[1];
    assert(seen->byte == 3 && seen->half == -7 && seen->word == -21 && seen->quad == (1L << 40) - 21);
    assert(seen->real == -10.5 && seen->lanes[3] == 3 && strcmp(seen->text.letters, "per processor") == 0);
    struct Text copy = second->text;
    assert(strcmp(copy.letters, "per processor") == 0);

    assert(__atomic_fetch_add(&second->word, 22, __ATOMIC_SEQ_CST) == -21 && seen->word == 1);
    assert(__atomic_exchange_n(&second->half, 5, __ATOMIC_SEQ_CST) == -7 && seen->half == 5);
    assert(!__sync_bool_compare_and_swap(&second->byte, 4, 9) && __sync_bool_compare_and_swap(&second->byte, 3, 9));
    __atomic_store_n(&second->quad, 8, __ATOMIC_SEQ_CST);
    assert(seen->byte == 9 && seen->quad == 8 && __atomic_load_n(&second->quad, __ATOMIC_ACQUIRE) == 8);
    return 0;
}
