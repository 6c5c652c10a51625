// Starts a program under qemu-riscv32, and exits with the status that `main` returns.
__asm__(".globl _start\n"
        "_start:\n"
        ".option norelax\n"
        "    la gp, __global_pointer$\n"
        "    call main\n"
        "    li a7, 93\n"
        "    ecall\n");
