// Gigabytes of variables, which the code reaches wherever they are.
// machine: x86_64
// flags: -mcmodel=medium -fno-plt
#include <assert.h>

char first[3ul << 30], second[3ul << 30];
static const long table[20000] = {[19999] = 7};
static char *const ends[10000] = {first + sizeof first - 1, second + sizeof second - 1};
static char hidden[1ul << 31];
static int small = 5;

__attribute__((noinline, weak)) double pick(int index) {
    switch (index) {
    case 0: return table[19999 - index] * 0.25;
    case 1: return ++*ends[index - 1];
    case 2: return ++*ends[index - 1] + 1.5;
    case 3: return ++hidden[sizeof hidden - index];
    case 4: return small++;
    default: return -1;
    }
}

int main(void) {
    assert(pick(0) == 1.75 && pick(1) == 1 && pick(2) == 2.5 && pick(3) == 1 && pick(4) == 5 && pick(5) == -1);
    assert(first[sizeof first - 1] == 1 && second[sizeof second - 1] == 1 && hidden[sizeof hidden - 3] == 1);
    return 0;
}
