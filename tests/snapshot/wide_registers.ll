; A function's own features give it wider registers.
; show: asm

define void @wide_registers(ptr %p) nounwind "target-features"="+avx2" {
  %a = load <8 x i32>, ptr %p
  %r = mul <8 x i32> %a, %a
  store <8 x i32> %r, ptr %p
  ret void
}
