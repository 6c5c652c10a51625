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
