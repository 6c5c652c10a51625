/* All of a program is in the simulator's RAM, above its I/O registers and its EEPROM. The stack has what is left. */
ENTRY(_start)
SECTIONS {
    .image 0x1000 : { *(.text*) *(.rodata*) *(.data*) *(.bss*) *(COMMON) }
    ASSERT(. <= 0xe800, "the program leaves no room for the stack")
    .vector 0xfff6 : { *(.vector) }
}
