; Rounding, conversions and the spellings of float constants.
; needs: libgcc, libm
; avr-libc has no `double`.
; except: avr

define half @narrow(double %a) {
  %narrow = fptrunc double %a to half
  ret half %narrow
}
; Just above a tie, which rounding by way of `float` would lose.
; run: half @narrow(double 0x3FF0020000000001) == 0xH3C01
; run: half @narrow(double 65520.0) == 0xH7C00

define double @root(double %a) {
  %root = call double @llvm.sqrt.f64(double %a)
  ret double %root
}
; run: double @root(double 2.0) == 0x3FF6A09E667F3BCD
; run: double @root(double 0x0000000000000001) == 0x1E60000000000000

define float @fused(float %a, float %b, float %c) {
  %result = call float @llvm.fma.f32(float %a, float %b, float %c)
  ret float %result
}
; run: float @fused(float 4097.0, float 4097.0, float -16785408.0) == 1.0

define float @from_wide(i150 %a) {
  %result = uitofp i150 %a to float
  ret float %result
}
; run: float @from_wide(i150 u0x1000001000000000000000000000001) == 0x4770000020000000
; run: float @from_wide(i150 -1) == 0x7FF0000000000000

define i100 @to_wide(double %a) {
  %result = call i100 @llvm.fptosi.sat.i100.f64(double %a)
  ret i100 %result
}
; run: i100 @to_wide(double -1.0e+20) == -100000000000000000000
; run: i100 @to_wide(double 0x7FF8000000000000) == 0
; run: i100 @to_wide(double 1.0e+300) == 633825300114114700748351602687

define fp128 @third(fp128 %a) {
  %result = fdiv fp128 %a, 0xL00000000000000004000800000000000
  ret fp128 %result
}
; run: fp128 @third(fp128 0xL00000000000000003FFF000000000000) == 0xL55555555555555553FFD555555555555

define x86_fp80 @extended(i64 %a) {
  %exact = uitofp i64 %a to x86_fp80
  %negated = fneg x86_fp80 %exact
  ret x86_fp80 %negated
}
; run: x86_fp80 @extended(i64 -1) == 0xKC03EFFFFFFFFFFFFFFFF

define i32 @least(float %a, float %b) {
  %least = call float @llvm.minimum.f32(float %a, float %b)
  %bits = bitcast float %least to i32
  ret i32 %bits
}
; run: i32 @least(float 0.0, float -0.0) == -2147483648

define double @roundings(double %a) {
  %away = call double @llvm.round.f64(double %a)
  %down = call double @llvm.floor.f64(double %a)
  %rest = frem double %a, 2.0
  %tens = fmul double %away, 10.0
  %sum = fadd double %tens, %down
  %all = fadd double %sum, %rest
  ret double %all
}
; run: double @roundings(double 2.5) == 32.5
; run: double @roundings(double -2.5) == -33.5

define i1 @is_subnormal(float %a) {
  %answer = call i1 @llvm.is.fpclass.f32(float %a, i32 144)
  ret i1 %answer
}
; run: i1 @is_subnormal(float 0x36A0000000000000) == true
; run: i1 @is_subnormal(float 0x3810000000000000) == false
