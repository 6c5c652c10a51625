// Recursion to a depth that differs between lanes. It is in C, because clang marks every OpenCL function `norecurse`.

static __attribute__((noinline)) unsigned fibonacci(unsigned index) {
    return index < 2 ? index : fibonacci(index - 1) + fibonacci(index - 2);
}

__attribute__((amdgpu_kernel, visibility("protected")))
void recursion(__attribute__((address_space(1))) unsigned *numbers) {
    unsigned id = __builtin_amdgcn_workitem_id_x();
    numbers[id] = fibonacci(numbers[id]);
}
