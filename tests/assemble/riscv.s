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
