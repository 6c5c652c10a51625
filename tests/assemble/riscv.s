// target: riscv64
	.attribute arch, "rv64i2p1_m2p0_c2p0"
start:	mul a0, a0, a1
	addi a0, a0, 1
	.option push
	.option norvc
	addi a0, a0, 1
	.option pop
	lui a0, %hi(0x12345fff)
	lw a0, %lo(0x12345fff)(a0)
	beqz a0, near
	.zero 300
near:	bnez a0, far
	.zero 5000
far:	j start
	c.addi a0, -3
	c.lw a1, 8(a2)
	c.sdsp ra, 16(sp)
	c.beqz a0, far
	.insn r 0x33, 0, 1, a0, a1, a2
	.insn i 0x03, 2, a0, 12(a1)
	.insn s 0x23, 3, a0, -8(sp)
	.insn u 0x37, a0, 0x12345

// The same words mean another instruction once a symbol or the features have changed.
	.text
	.irp number, 1, 2
	.set step, \number
	addi a0, a0, step
	.endr
	.option push
	.option rvc
	add a0, a0, a1
	.option norvc
	add a0, a0, a1
	.option pop
