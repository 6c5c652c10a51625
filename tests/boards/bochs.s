# A ROM that takes Bochs from reset to `main`, in 64-bit mode with AVX-512 on, and then stops in its debugger.
	.section .boot, "ax"
	.code16
reset:
	lgdtl %cs:descriptor_pointer - reset
	movl $0x40620, %eax		# CR4: PAE, OSFXSR, OSXMMEXCPT and OSXSAVE
	movl %eax, %cr4
	movl $top_table, %eax
	movl %eax, %cr3
	movl $0xc0000080, %ecx		# EFER: long mode
	rdmsr
	orl $0x100, %eax
	wrmsr
	movl $0x80000033, %eax		# CR0: paging, protection and the float unit
	movl %eax, %cr0
	ljmpl $8, $long_mode

	.code64
long_mode:
	# Bochs loads an image into its own memory in one piece, but maps that in blocks, in the order of their first use.
	movl $0x100000, %esp
1:	movb (%rsp), %al
	addl $0x20000, %esp
	cmpl $0x7000000, %esp
	jb 1b
	xorl %ecx, %ecx
	xorl %edx, %edx
	movl $0xe7, %eax		# XCR0: x87, SSE, AVX, masks and both parts of ZMM
	xsetbv
	fninit
	call main
	movl %eax, status
	xchgw %bx, %bx

descriptors:
	.quad 0, 0x00209b0000000000
descriptor_pointer:
	.short 15
	.long descriptors

# One page of 1 GiB maps all memory to itself. Its entries are marked as used already, since they cannot change.
	.balign 4096
top_table:
	.quad page_table + 0x23
	.balign 4096
page_table:
	.quad 0xe3

	.code16
	.org 0xfff0
	ljmp $0xf000, $0
	.org 0x10000

	.section .results, "aw"
status:
	.long -1
	.balign 64
	.globl results
results:
	.incbin "results"

	.section .note.GNU-stack
