// target: aarch64
# A line that starts so is a comment here too.
start:	stp fp, lr, [sp, -16]!
	MOV X0, #(1 << 20) // a comment
	ldr x1, [ x0 , #8 ]
	adr x2, 1f
	bne start
	.inst 0xd503201f
1:	ldr w3, word
	.align 4
word:	.word 1b - start
	ldr x4, =0x123456789abcdef
	ldr w5, =0x12345678
	ldr x6, =0x123456789abcdef
	.ltorg
	ldr x7, =0xfedcba9876543210

// The same words mean another instruction once a name stands for another register.
	.text
	.irp register, x1, x2
	alias .req \register
	mov x0, alias
	.unreq alias
	.endr
