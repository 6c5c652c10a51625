// Sends the status that `main` returns to simavr's console, and stops the simulator. Not every chip has a UART.
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <stdlib.h>

// simavr reads this record from the ELF file, and prints what is written to the register that it names.
static const struct {
    unsigned char tag, length;
    volatile void *port;
} console __attribute__((section(".mmcu"), used)) = {11, sizeof(void *), &EEDR};

void __wrap_exit(int status) {
    char digits[8];
    for (const char *digit = itoa(status, digits, 10); *digit; digit++) {
        EEDR = *digit;
    }
    EEDR = '\r';
    cli();
    sleep_mode();
}
