// target: x86_64
// What the description does not spell: prefixes, missing sizes, and immediates of either sign.
	mov %rsp, %rbp
	mov $0xffffffff, %eax
	MOVB $255, (%RAX)
	and $0xfffffff0, %esp
	add 8(%rsp,%rcx), %dx
	lock incl (%rdi)
	lock; cmpxchg %rcx, (%rdi)
	rep stosq
	movq %fs:0x28, %rax
	sal $3, %r9
	movzx %al, %ecx
	cdqe
	pshufd $-1, %xmm0, %xmm1
	push %rbx
	call *8(%rax)
	ret

# x87's implied operands, and the forms that wait.
	.text
	faddp; fsubp; fsubrp; fmulp %st(2); fdivp %st(0), %st(3); fadd; fdivr
	fadd %st(0), %st(0); fmul %st, %st; fld %st; fstp %st; fxch; fcom; fucomp %st(2); fcompp; fucompp
	fucomi; fcomip %st(1); fucomip %st(2), %st(0); fcmovnbe %st(1), %st
	fiaddl (%rax); fidivrs 2(%rax); fisttps (%rdi)
	fstcw (%rsp); fstsw %ax; fnstsw; finit; fclex
