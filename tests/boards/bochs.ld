/* Real mode reaches the start, and the rest lies above the PC's ROMs. */
SECTIONS {
  .boot 0x8000 : { *(.boot) }
  .text 0x100000 : { *(.text .text.*) }
  .data : { *(.rodata .rodata.* .data .data.* .got .got.plt .bss .bss.*) }
  .results 0x800000 (NOLOAD) : { *(.results) }
  /DISCARD/ : { *(.eh_frame .note.* .comment) }
}
