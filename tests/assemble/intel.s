// target: x86_64
	.intel_syntax noprefix
	.set SIZE, 24
start:
	push rbx
	mov eax, SIZE
	sub rsp, 2 * SIZE
	mov qword ptr [rsp + 8], -1
	mov rax, QWORD PTR fs:[40]
	lea rcx, [rbx + 4*rdx - 12]
	lea rdi, [rip + start]
	mov edx, dword ptr 16[rax + rsp]
	movzx eax, byte ptr [rsi]
	movsx rax, cx
	movsxd rax, dword ptr [rdi]
	imul eax, ecx, 100
	shl qword ptr [rdi], cl
	cmovb eax, dword ptr [rsi]
	lock xadd dword ptr [rdi], eax
	xchg rbx, rsi
	rep movsd
	cvtsi2sd xmm0, dword ptr [rax]
	movsd xmm1, qword ptr [rax]
	vpaddd ymm0, ymm1, ymmword ptr [rdi]
	fld tbyte ptr [rsp]
	fild qword ptr [rsp]
	fsubp st(1), st
	fdiv st, st(2)
	jne start
	call qword ptr [rax]
	jmp rax
	vaddps zmm17 {k1} {z}, zmm2, dword ptr [rdi + 8]{1to16}
	vmovdqu8 zmmword ptr [rsi + 64] {k7}, zmm31
	.att_syntax
	retq
