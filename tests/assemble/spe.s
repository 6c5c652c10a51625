// target: powerpcspe
start:	li 3, -5
	lis %r4, 0xffff
	lis 4, 0x12348765@ha
	lwz 4, 0x12348765@l(4)
	lis 5, 0x12345678@h
	addi 5, 5, 0x12345678@l
	subi 6, 5, 12
	la 6, 8(%r1)
	stwu 1, -32(1)
	mflr 0
again:	lwarx 7, 0, 3
	cmpw cr7, 7, 4
	bne- cr7, done
	stwcx. 5, 0, 3
	bne again
	beq+ 1, done
	bdnz again
	evmergelo 3, 3, 4
	evstdd 3, 248(1)
	efdcmplt 1, 3, 5
	bgt 1, start
	mfspr 3, 512
	rlwinm. 3, 3, 0, 30, 31
	beqlr
done:	mtlr 0
	blr

	.data
	.word 0x1234
	.long done - start
