// In the large model, code finds its constants, its variables and its callees by whole addresses.
// image: fixed
// flags: -mcmodel=large
// except: sparc
#include <assert.h>
#include <string.h>

static int counts[8];
static _Thread_local int own = 3;
extern int absent __attribute__((weak));

__attribute__((noinline, weak)) double step(int index, char *to, const char *from, unsigned long size) {
    switch (index) {
    case 0: return ++counts[5] * 0.1;
    case 1: return memcpy(to, from, size) == to;
    case 2: return own++ + 0x123456789abcdef % size;
    case 3: return &absent == 0;
    case 4: return strlen(from);
    case 5: return step(0, to, from, size);
    default: return -1;
    }
}

int main(void) {
    char text[8];
    assert(step(0, 0, 0, 0) == 0.1 && step(1, text, "far", 4) == 1 && step(2, 0, 0, 16) == 18);
    assert(step(3, 0, 0, 0) == 1 && step(4, 0, text, 0) == 3 && step(5, 0, 0, 0) == 0.2 && counts[5] == 2);
    return 0;
}
