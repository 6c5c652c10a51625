; Four words are loaded, computed on and stored in their quads with no copy. Neighbouring accesses share their address.
; triple: amdgcn
; show: asm

define void @scale(ptr addrspace(1) %to, ptr addrspace(1) %from) nounwind {
  %old = load <4 x float>, ptr addrspace(1) %to
  %factors = load <4 x float>, ptr addrspace(1) %from
  %new = fmul <4 x float> %old, %factors
  store <4 x float> %new, ptr addrspace(1) %to
  ret void
}

define void @copy(ptr addrspace(1) %to, ptr addrspace(1) %from) nounwind {
  %words = load <4 x i32>, ptr addrspace(1) %from
  store <4 x i32> %words, ptr addrspace(1) %to
  ret void
}

define i32 @neighbours(ptr addrspace(1) %rows, i32 %index) nounwind {
  %first = getelementptr [4 x i32], ptr addrspace(1) %rows, i32 %index, i32 0
  %third = getelementptr [4 x i32], ptr addrspace(1) %rows, i32 %index, i32 2
  %a = load i32, ptr addrspace(1) %first
  %b = load i32, ptr addrspace(1) %third
  %sum = add i32 %a, %b
  ret i32 %sum
}
