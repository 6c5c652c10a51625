; A `double` travels as a pair and is computed in one register: one `evmergelo` joins each argument. A function that
; keeps one across a call saves that register whole. Two aligned lanes stay together.
; triple: powerpcspe
; show: asm

define double @sum(double %a, double %b) nounwind {
  %sum = fadd double %a, %b
  ret double %sum
}

declare void @pause()

define i32 @kept(double %a) {
  %square = fmul double %a, %a
  call void @pause()
  %whole = fptosi double %square to i32
  ret i32 %whole
}

; The processor orders NaNs as numbers, so they are looked for first, unless there are none.
define i1 @below(float %a, float %b) nounwind {
  %below = fcmp olt float %a, %b
  ret i1 %below
}

define i1 @below_without_nans(float %a, float %b) nounwind {
  %below = fcmp nnan olt float %a, %b
  ret i1 %below
}

define void @lanes(ptr %words, ptr %floats) nounwind {
  %a = load <2 x i32>, ptr %words
  %b = load <2 x float>, ptr %floats
  %least = call <2 x i32> @llvm.smin.v2i32(<2 x i32> %a, <2 x i32> splat (i32 9))
  %factors = sitofp <2 x i32> %least to <2 x float>
  %product = fmul <2 x float> %factors, %b
  store <2 x float> %product, ptr %floats
  ret void
}
