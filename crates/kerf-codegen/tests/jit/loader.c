// Without arguments, prints the addresses that an image may use. With START, SIZE and MAIN, runs the image that is on
// standard input.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

extern void *imports[];

int main(int count, char **words) {
    if (count == 1) {
        for (void **import = imports; *import; import++) printf("%lu\n", (unsigned long)*import);
        return 0;
    }
    char *start = (char *)atol(words[1]);
    size_t size = atol(words[2]);
    int protection = PROT_READ | PROT_WRITE | PROT_EXEC;
    if (mmap(start, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != start) return 100;
    if (fread(start, 1, size, stdin) != size) return 101;
    __builtin___clear_cache(start, start + size);
    return ((int (*)(int, char **))atol(words[3]))(1, words);
}
