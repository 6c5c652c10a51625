// Counters count, and code that is written and flushed can be run.
// except: sparc
#include <assert.h>
#include <string.h>
#include <sys/mman.h>

#if __x86_64__
static const unsigned char answer[] = {0xb8, 42, 0, 0, 0, 0xc3};
#elif __aarch64__
static const unsigned answer[] = {0x52800540, 0xd65f03c0};
#else
static const unsigned answer[] = {0x02a00513, 0x00008067};
#endif

#define ADVANCES(read) ({ unsigned long start = read(), tries = 1e8; while (read() == start && --tries) {} tries; })

int main(void) {
    assert(ADVANCES(__builtin_readcyclecounter));
#if !__x86_64__
    assert(ADVANCES(__builtin_readsteadycounter));
#endif
    char *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, answer, sizeof answer);
    __builtin___clear_cache(code, code + sizeof answer);
    assert(((int (*)(void))code)() == 42);
    return 0;
}
