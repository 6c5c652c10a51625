// Sends the status that `main` returns to the UART, and stops the simulator.
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <stdlib.h>

static void send(const char *text) {
    for (; *text; text++) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = *text;
    }
}

void __wrap_exit(int status) {
    char digits[8];
    UCSR0B = _BV(TXEN0);
    send("status ");
    send(itoa(status, digits, 10));
    send(" \n");
    cli();
    sleep_mode();
}
