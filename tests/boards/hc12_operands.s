; Symbols in each addressing mode, and numbers where the random samples of the encodings have only symbols.
	.text
	.globl	main
main:	ldd	table+2
	ldd	table+2,x
	jmp	[table,y]
	ldab	table
	cmpa	5
	ldaa	*port
	bset	*port,#1
	brclr	table,#128,main
	brset	table,x,#3,main
	ldx	#table-1
	ldab	#%lo(table+3)
	ldaa	#%hi(main)
	ldd	(x)
	std	(a)+1,y
	ldd	#-1
	addd	#65535
	cmpb	#-128
	eora	#255
	movb	#200,1,x+
	movw	#-2,table
	movw	2,sp,4,-y
	movw	table,15,x
	movb	d,x,table
	movb	-16,y,b,x
	emacs	4660
	bsr	elsewhere
	beq	far
	bra	far
	bra	elsewhere
	.zero	200
far:	dbne	b,main+200
	rts

	.section .text.other,"ax"
	.globl	elsewhere
elsewhere:
	rts

	.data
table:	.word	main, far+1
	.long	table
x:
a:	.byte	1
	.globl	port
port = 0x4e

	.section .note.GNU-stack,""
