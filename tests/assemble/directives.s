// target: x86_64
	.data
numbers:
	.byte 1, -1, 'a', '\n', 0b101, 017, 0xff; .short 1 << 4 | 1, -2
	.long 2 + 3 * 4, (2 + 3) * 4, 1 < 2, ~0, !0, 7 / 2, 7 % 4, 1 + 2 & 3
	.quad 0xfedcba9876543210, end - numbers, (end - numbers) >> 1
	.float 1.5, -0.1
	.double 1e100
	.ascii "a;b#c/*", "\101\x42\t\"\\" /* a comment
	of two lines */
	.asciz "x" # another
	.uleb128 300, far - near
	.sleb128 -65, near - far
	.set count, 2
	.zero count
	.set count, count + 1
	.fill count, 2, 0x1234
	.skip later, 7
	.balign 8, 0xaa
	.p2align 6, 0, 3
	.org . + 3, 0x55
end:
	later = 4

	.section .text.code, "ax", @progbits
near:
1:	jmp 1f
	je 1b
	.skip 125, 0x90
1:	jne 1b
	jg near
	jmp far
	.pushsection .rodata
	.long 1b - near
	.popsection
	.zero 200
	call near
	leaq far(%rip), %rax
	.section .rodata
	.byte 9
	.previous
far:	ret
	.ident "one"
	.ident "two"
