// What differs between AVR's families. It fits 2 KiB of flash and 128 bytes of RAM, and gives the line of a failed check.
#include <avr/io.h>
#include <stdint.h>

#define CHECK(condition) if (!(condition)) return __LINE__
#define OPAQUE __attribute__((noinline, weak))

OPAQUE uint16_t product(uint16_t a, uint8_t b) { return a * b + (uint8_t)(b * b); }

// The last arguments are on the stack, above a return address of two or three bytes.
OPAQUE uint8_t on_stack(uint64_t a, uint64_t b, uint16_t c, uint8_t d, uint8_t e) { return d - e; }

OPAQUE void fill(uint8_t *bytes, uint8_t count) { while (count--) bytes[count] = count; }
OPAQUE uint8_t with_frame(uint8_t count) {
    uint8_t fixed[9], growing[count];
    fill(fixed, 9);
    fill(growing, count);
    return fixed[8] + growing[count - 1];
}

uint16_t (*volatile indirect)(uint16_t, uint8_t) = product;

__attribute__((weak)) const __flash uint16_t words[] = {0x1122, 0x3344};
OPAQUE uint16_t word_at(const volatile __flash uint16_t *place) { return *place; }

#ifdef RAMPZ
// The alignment puts the words in their bank. All code comes after them, so with EIND it is beyond a pointer's reach.
#ifdef EIND
#define BANK 2
#else
#define BANK 1
#endif
#define FAR __attribute__((address_space(BANK + 1)))
__attribute__((aligned(BANK * 0x10000))) const FAR uint16_t far_words[] = {0x5566, 0x7788};
OPAQUE uint16_t far_word_at(const volatile FAR uint16_t *place) { return *place; }

volatile uint16_t seen;
__attribute__((signal)) void handler(void) { seen = far_word_at(far_words); }
#else
volatile uint16_t seen;
__attribute__((signal)) void handler(void) { seen = product(0x5566, 1) - 1; }
#endif

int main(void) {
    CHECK(product(300, 7) == 2149);
    CHECK(on_stack(0, 0, 0, 9, 4) == 5);
    CHECK(with_frame(5) == 12);
    CHECK(indirect(2, 3) == 15);
    CHECK(word_at(words + 1) == 0x3344);

    DDRB = 0xff;
    PORTB = 0x41;
    PORTB |= 8;
    PORTB &= ~1;
    CHECK(PORTB == 0x48 && PORTB & 8);

    // A handler keeps every register, whatever r1 holds.
    register uint8_t kept __asm__("r24") = 0x5a;
#ifdef RAMPZ
    CHECK(far_word_at(far_words + 1) == 0x7788);
    RAMPZ = 0;
#endif
    __asm__ volatile("com r1\nrcall handler\ncli\ncom r1\nadd %0, r1" : "+r"(kept) : : "memory");
    CHECK(kept == 0x5a && seen == 0x5566);
#ifdef RAMPZ
    CHECK(RAMPZ == 0);
#endif
    return 0;
}
