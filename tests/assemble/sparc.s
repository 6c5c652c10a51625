// target: sparc
	.text
	.align	4
start:	save	%sp, -96, %sp		! a comment
	set	0x12345678, %o0
	set	-5, %l1
	sethi	%hi(0x40001234), %g1
	or	%g1, %lo(0x40001234), %g1
	ld	[%fp - 8], %i0
	ld	[%fp + -8], %r24
	ldd	[%o0 + %o1], %f2
	st	%g0, [%g1]
	lda	[%o0] 1, %o1
1:	deccc	%l1
	bnz,a	1b
	 btst	4, %o0
	fcmpes	%f0, %f1
	nop
	fbule	2f
	 rd	%psr, %l0
	call	start
	 wr	%l0, 0x20, %psr
	ba,a	start
2:	ta	0x10
	ret
	 restore %o0, 1, %o0

	.data
	.word	1, 2b - 1b
	.half	0x1234
	.align	8
	.quad	-2
	.double	1.5
