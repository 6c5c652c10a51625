// target: x86_64
// Macros, conditionals, repeats and subsections.
	.data
.macro record tag, size=4, value:req
	.byte \tag, \size, \value
.endm
	record 1, 2, 3
	record 4, , 6
	record value=9, tag=8
	record 1 + 1 (2 * 3) 4

.macro bytes first, others:vararg
	.byte \first
.ifnb \others
	bytes \others
.endif
.endm
	bytes 10, 20, 30

.macro countdown from
.if \from == 0
	.exitm
.endif
	.byte \from
	countdown (\from-1)
.endm
	countdown 3

.macro outer name
.macro \name\()_inner text
label\@: .ascii "\text"
.endm
.endm
	outer made
	made_inner "two words"
.purgem made_inner

	.set width, 8
.if width == 4
	.error "not this one"
.elseif width < 16
	.byte 2
.if 0
	not even an instruction
.else
	.byte 3
.endif
.else
	.byte 4
.endif
.ifdef width
	.byte 5
.endif
.ifndef height
	.byte 6
.endif
.ifc a b,a b
	.byte 7
.endif
.ifnes "a", "b"
	.byte 8
.endif
.iflt -1
	.byte 9
.endif

	.set step, 0
.rept 3
.rept 2
	.byte step * step
.endr
	.set step, step + 1
.endr
.irpc digit, 314
	.byte \digit
.endr

.subsection 2
	.byte 0xf2
.pushsection .rodata, 1
	.byte 0xe1
.popsection
	.byte 0xf3
.data 1
	.byte 0xf1
.previous
	.byte 0xf4
.data
	.octa 0x000102030405060708090a0b0c0d0e0f, 7

.altmacro
.macro spelled value
	.ascii "\value"
.endm
	spelled %(width*3)
	spelled <a, b>
.noaltmacro

	.text
.irp register, rax, rbx, r12
	push %\register
.endr
.macro clear first second
	xorl \first, \first; xorl \second, \second
.endm
	clear %eax %r9d

// Numbers that are known only later.
	movl $message_end - message, %ecx
	subq $frame, %rsp
	movl $frame, %edx
	leaq 2f - 1f + 4096(%rdi), %rsi
1:	jmp 2f
2:	.set frame, 4096
	.section .rodata
message: .ascii "text"
message_end:
