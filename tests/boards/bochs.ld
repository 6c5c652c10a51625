SECTIONS {
  .boot 0xf0000 : { *(.boot) }
  .text 0x100000 : { *(.text .text.*) }
  .data : { *(.rodata .rodata.* .data .data.* .got .got.plt .bss .bss.*) }
  .results 0x800000 : { *(.results) }
  /DISCARD/ : { *(.eh_frame .note.* .comment) }
}
