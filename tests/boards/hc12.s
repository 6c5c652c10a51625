; Starts a program in GDB's simulator, which stops at `wai` and exits with what D holds.
	.text
	.globl	_start
_start:	lds	#0xffc0
	jsr	main
	wai

; A program may handle the software interrupt.
	.weak	on_swi
	.section .vector,"a"
	.word	on_swi

	.section .note.GNU-stack,""
