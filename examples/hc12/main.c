// A self-test for the 68HC12, which exits with the number of the first check that fails. From the project's root:
//
//     examples/hc12/cc examples/hc12/main.c > main.ll
//     kerf -mtriple=m68hc12 -O2 -filetype=obj main.ll -o main.o
//     kerf as -mtriple=m68hc12 tests/boards/hc12.s -o start.o
//     m68hc11-ld -m m68hc12elf -T tests/boards/hc12.ld start.o main.o -o main.elf
//     m68hc11-run main.elf

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Keeps the optimizer from computing the answers itself.
#define OPAQUE __attribute__((noinline, weak))

// Formatted text

struct text {
    char bytes[80];
    size_t length;
};

static void put(struct text *text, char letter) {
    text->bytes[text->length++] = letter;
    text->bytes[text->length] = 0;
}

static void put_number(struct text *text, uint32_t number, unsigned base, int width) {
    if (number >= base || width > 1)
        put_number(text, number / base, base, width - 1);
    put(text, "0123456789abcdef"[number % base]);
}

OPAQUE void print(struct text *text, const char *format, ...) {
    va_list list;
    va_start(list, format);
    for (; *format; format++) {
        if (*format != '%') {
            put(text, *format);
            continue;
        }
        switch (*++format) {
        case 'c': put(text, va_arg(list, int)); break;
        case 'u': put_number(text, va_arg(list, unsigned), 10, 1); break;
        case 'X': put_number(text, va_arg(list, uint32_t), 16, 8); break;
        case 's': print(text, va_arg(list, const char *)); break;
        case 'f': {
            double number = va_arg(list, double);
            put_number(text, number, 10, 1);
            put(text, '.');
            put_number(text, (number - (uint32_t)number) * 1e9, 10, 9);
        }
        }
    }
    va_end(list);
}

OPAQUE bool is_text(struct text *text, const char *expected) {
    const char *found = text->bytes;
    while (*found && *found == *expected)
        found++, expected++;
    text->length = 0;
    return *found == *expected;
}

// SHA-256 of one block. Its constants are the fractions of the primes' roots.

static bool is_prime(unsigned number) {
    for (unsigned divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return true;
}

static uint32_t root_fraction(unsigned prime, int degree) {
    double root = 4;
    for (int step = 0; step < 8; step++)
        root = ((degree - 1) * root + prime / (degree == 3 ? root * root : root)) / degree;
    return (root - (unsigned)root) * 0x1p32;
}

static uint32_t rotate(uint32_t word, int bits) { return word >> bits | word << (32 - bits); }

OPAQUE void hash(const char *message, uint32_t digest[8]) {
    union { uint8_t bytes[64]; uint32_t words[64]; } block = {.words = {0}};
    uint32_t rounds[64], state[8], *w = block.words;
    for (unsigned count = 0, number = 2; count < 64; number++) {
        if (!is_prime(number))
            continue;
        if (count < 8)
            digest[count] = state[count] = root_fraction(number, 2);
        rounds[count++] = root_fraction(number, 3);
    }
    size_t length = 0;
    for (; message[length]; length++)
        block.bytes[length] = message[length];
    block.bytes[length] = 0x80;
    w[15] = 8 * length;
    for (int i = 16; i < 64; i++)
        w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
               (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);
    for (int i = 0; i < 64; i++) {
        uint32_t a = state[0], e = state[4];
        uint32_t first = state[7] + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + (e & state[5] | ~e & state[6]) +
                         rounds[i] + w[i];
        uint32_t second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + (a & state[1] | (a | state[1]) & state[2]);
        for (int j = 7; j > 0; j--)
            state[j] = state[j - 1];
        state[4] += first;
        state[0] = first + second;
    }
    for (int i = 0; i < 8; i++)
        digest[i] += state[i];
}

// A merge sort through a function pointer, in a frame that grows

OPAQUE void sort(int32_t *items, size_t count, bool (*is_before)(int32_t, int32_t)) {
    if (count < 2)
        return;
    size_t half = count / 2, left = 0, right = half;
    int32_t merged[count];
    sort(items, half, is_before);
    sort(items + half, count - half, is_before);
    for (size_t i = 0; i < count; i++) {
        bool takes_right = left == half || right < count && is_before(items[right], items[left]);
        merged[i] = takes_right ? items[right++] : items[left++];
    }
    __builtin_memcpy(items, merged, sizeof merged);
}

static bool is_greater(int32_t first, int32_t second) { return first > second; }

// A calculator in postfix notation

OPAQUE int calculate(const char *program) {
    int stack[8], *top = stack;
    for (; *program; program++) {
        switch (*program) {
        case '%': top--, top[-1] %= *top; break;
        case '&': top--, top[-1] &= *top; break;
        case '*': top--, top[-1] *= *top; break;
        case '+': top--, top[-1] += *top; break;
        case '-': top--, top[-1] -= *top; break;
        case '/': top--, top[-1] /= *top; break;
        default: *top++ = *program - '0';
        }
    }
    return top[-1];
}

OPAQUE double inverse_tangent(double x) {
    double sum = 0, power = x;
    for (int odd = 1; odd < 24; odd += 2, power *= -x * x)
        sum += power / odd;
    return sum;
}

static volatile uint32_t interrupts = 0xffff;

__attribute__((interrupt)) void on_swi(void) { interrupts += calculate("12+"); }

int main(void) {
    struct text text = {0};

    uint32_t digest[8];
    hash("abc", digest);
    for (int i = 0; i < 8; i++)
        print(&text, "%X", digest[i]);
    if (!is_text(&text, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"))
        return 1;

    int32_t numbers[] = {7, -70000, 65536, -1, 65535};
    sort(numbers, 5, is_greater);
    print(&text, "%X %X %X %X %X", numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]);
    if (!is_text(&text, "00010000 0000ffff 00000007 ffffffff fffeee90"))
        return 2;

    print(&text, "%s %c %u", "sum", '=', -calculate("299*9*-7/85%+"));
    if (!is_text(&text, "sum = 100"))
        return 3;

    print(&text, "%f", 16 * inverse_tangent(1 / 5.0) - 4 * inverse_tangent(1 / 239.0));
    if (!is_text(&text, "3.141592653"))
        return 4;

    int kept = calculate("67*");
    __asm__ volatile("swi" : "+x"(kept) : : "memory");
    return interrupts == 0x10002 && kept == 42 ? 0 : 5;
}
