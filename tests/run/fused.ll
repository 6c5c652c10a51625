; A fused multiply-add rounds once, also where the C library's does not.
; needs: libm

define i32 @single(float %a, float %b, float %c) {
  %fused = call float @llvm.fma.f32(float %a, float %b, float %c)
  %bits = bitcast float %fused to i32
  ret i32 %bits
}
; 24929 × 673 is 2^24 + 1, a tie that the smallest addend decides.
; run: i32 @single(float 24929.0, float 673.0, float 0x36A0000000000000) == u0x4b800001
; run: i32 @single(float 24929.0, float 673.0, float 0.0) == u0x4b800000
; run: i32 @single(float 24929.0, float 673.0, float -16777216.0) == u0x3f800000
; run: i32 @single(float 2.0, float -3.0, float 6.0) == 0
; run: i32 @single(float 0.0, float -3.0, float -0.0) == u0x80000000
; run: i32 @single(float 0x47E0000000000000, float 4.0, float 0xFFF0000000000000) == u0xff800000

define i64 @double(double %a, double %b, double %c) {
  %fused = call double @llvm.fma.f64(double %a, double %b, double %c)
  %bits = bitcast double %fused to i64
  ret i64 %bits
}
; run: i64 @double(double 134217729.0, double 134217727.0, double -18014398509481984.0) == u0xbff0000000000000
; run: i64 @double(double 3.0, double 3002399751580331.0, double 0x0000000000000001) == u0x4340000000000001
