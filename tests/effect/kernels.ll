; What a GPU's kernels say of their launch.
target triple = "amdgcn-amd-amdhsa"
define «amdgpu_kernel» void @f(i32 %n) { ret void }

target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @f(ptr addrspace(4) «byref([4 x i64])» %p) { ret void }

target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @f() «"amdgpu-flat-work-group-size"="1,64"» «"uniform-work-group-size"="true"» { ret void }

target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @f() «"amdgpu-no-hostcall-ptr"» «!reqd_work_group_size !0» { ret void }
!0 = !{i32 8, i32 4, i32 1}

target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @f() { ret void }
«!llvm.module.flags = !{!0} !0 = !{i32 1, !"amdhsa_code_object_version", i32 500}»
