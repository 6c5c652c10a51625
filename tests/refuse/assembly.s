// target: x86_64
frobnicate %eax

// target: x86_64
addl %rax, %ebx

// target: x86_64
inc (%rax)

// target: x86_64
addq $0xffffffff, %rax

// target: x86_64
movl (%rax,%rsp), %eax

// target: x86_64
movl x@GOTPCREL(%rax), %eax

// target: x86_64
.intel_syntax
mov eax, variable

// target: aarch64
dup z0.h, #300

// target: aarch64
mov z0.h, #300

// target: aarch64
ldr x0, [x1, #257]

// target: aarch64
and x0, x0, #5

// target: aarch64
mul x0, sp, x1

// target: aarch64
tbz x0, #1, . + 2

// target: riscv64
addi a0, a0, 2048

// target: riscv64
mul a0, a0, a0

// target: riscv64
lw a0, variable(a1)

// target: avr
ldi r2, 1

// target: avr
twice:
twice:

// target: x86_64
jmp 1f

// target: x86_64
.byte 256

// target: x86_64
.long 1 / 0

// target: x86_64
.set a, b
.set b, a
.long a

// target: x86_64
.ascii "open

// target: x86_64
.macro m

// target: x86_64
.fill 1 << 40, 1, 1

// target: x86_64
.cfi_startproc

// target: x86_64
.macro twice operand
  addl \operand, %eax
.endm
twice %rax

// target: x86_64
.macro forever
forever
.endm
forever

// target: x86_64
.rept 1 << 40
nop
.endr

// target: x86_64
.macro grow text
grow \text\text\text\text
.endm
grow x

// target: x86_64
.macro one value:req
.endm
one

// target: x86_64
.if 1
nop

// target: x86_64
.include "no such file"

// target: x86_64
.ifndef WIDTH
.error "define WIDTH"
.endif

// target: aarch64
add x0, x0, #later
.set later, 5000
