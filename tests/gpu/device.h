// The few functions of OpenCL's device library that the kernels use, over clang's builtins.

#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))

INLINE uint local_id(int axis) {
    return axis == 0   ? __builtin_amdgcn_workitem_id_x()
           : axis == 1 ? __builtin_amdgcn_workitem_id_y()
                       : __builtin_amdgcn_workitem_id_z();
}

INLINE uint group_id(int axis) {
    return axis == 0   ? __builtin_amdgcn_workgroup_id_x()
           : axis == 1 ? __builtin_amdgcn_workgroup_id_y()
                       : __builtin_amdgcn_workgroup_id_z();
}

INLINE uint local_size(int axis) {
    return axis == 0   ? __builtin_amdgcn_workgroup_size_x()
           : axis == 1 ? __builtin_amdgcn_workgroup_size_y()
                       : __builtin_amdgcn_workgroup_size_z();
}

INLINE uint global_size(int axis) {
    return axis == 0   ? __builtin_amdgcn_grid_size_x()
           : axis == 1 ? __builtin_amdgcn_grid_size_y()
                       : __builtin_amdgcn_grid_size_z();
}

INLINE uint global_id(int axis) { return group_id(axis) * local_size(axis) + local_id(axis); }

INLINE uint lane_id(void) { return __builtin_amdgcn_mbcnt_lo(~0u, 0); }

INLINE void group_barrier(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

#define add_in_group(pointer, value) __scoped_atomic_fetch_add(pointer, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP)
#define add_in_device(pointer, value) __scoped_atomic_fetch_add(pointer, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
