; with: x86_64 +soft-float
; has: __adddf3
; lacks: xmm
; with: x86_64 -sse,-x87
; has: __adddf3
; lacks: xmm
; with: x86_64 -sse
; refused: f64 cannot be passed or returned
; with: aarch64 -fp-armv8 abi=aapcs-soft
; has: __adddf3
; lacks: d0,
; with: aarch64 abi=aapcs-soft
; refused: no ABI `aapcs-soft`
; with: aarch64 -neon
; has: fadd d0, d0, d1
define double @sum(double %a, double %b) { %sum = fadd double %a, %b ret double %sum }

; with: x86_64 +soft-float
; has: __adddf3
; lacks: xmm
; with: aarch64 -fp-armv8
; has: __adddf3
; lacks: d0, | d8, | q8
declare preserve_allcc double @other(double)
define preserve_allcc double @sum(double %a) {
  %b = call preserve_allcc double @other(double %a)
  %sum = fadd double %a, %b
  ret double %sum
}

; with: x86_64 -sse
; has: __kerf.fmul
; lacks: xmm | __muldf3
define i32 @scale(i32 %a) {
  %real = sitofp i32 %a to double
  %product = fmul double %real, 1.5
  %result = fptosi double %product to i32
  ret i32 %result
}

; with: x86_64 -x87
; refused: f80 cannot be passed or returned
define x86_fp80 @same(x86_fp80 %a) { ret x86_fp80 %a }

; with: x86_64 -x87
; has: stmxcsr | ldmxcsr
; lacks: fnstcw | fldcw
define i32 @swap_mode(i32 %mode) {
  %old = call i32 @llvm.get.rounding()
  call void @llvm.set.rounding(i32 %mode)
  ret i32 %old
}

; with: x86_64 -sse
; refused: needs a processor feature
declare i32 @llvm.x86.sse2.pmovmskb.128(<16 x i8>)
define i32 @signs(<16 x i8> %a) { %signs = call i32 @llvm.x86.sse2.pmovmskb.128(<16 x i8> %a) ret i32 %signs }

; with: x86_64
; lacks: xmm
; with: aarch64
; lacks: q0 | v0 | q7
define i64 @explicit(ptr %to, ptr %from, i64 %bits, ...) noimplicitfloat {
  call void @llvm.memcpy(ptr %to, ptr %from, i64 48, i1 false)
  call void @llvm.va_start(ptr %from)
  %ones = call i64 @llvm.ctpop(i64 %bits)
  ret i64 %ones
}

; with: x86_64
; has: iretq
; lacks: xmm
declare void @work()
define x86_intrcc void @handler(ptr byval(i64) %frame) "target-features"="-sse,-x87" { call void @work() ret void }

; with: aarch64
; has: ldr q | ldr x | ld2
; with: aarch64 +strict-align
; has: ldrb | strh | ldp w
; lacks: ldr q | ldr x0 | ldur | ld2 | str q0, [x1
define i64 @packed(ptr %a, ptr %b, ptr %c, ptr %d) {
  call void @llvm.memcpy(ptr align 2 %b, ptr align 4 %a, i64 14, i1 false)
  %lanes = load <4 x i32>, ptr %a, align 4
  store <4 x i32> %lanes, ptr %b, align 2
  %both = load <4 x i32>, ptr %c, align 2
  %even = shufflevector <4 x i32> %both, <4 x i32> poison, <2 x i32> <i32 0, i32 2>
  store <2 x i32> %even, ptr %d, align 8
  %word = load i64, ptr %c, align 1
  ret i64 %word
}

; with: aarch64 +sve,+strict-align
; has: ldrb
; lacks: p0/z, [x0]
define <vscale x 4 x i32> @packed(ptr %a) { %lanes = load <vscale x 4 x i32>, ptr %a, align 1 ret <vscale x 4 x i32> %lanes }

; with: aarch64 +reserve-x3
; refused: must pass a value in `x3`, which is reserved
; with: riscv64 +reserve-x13
; refused: must pass a value in `a3`, which is reserved
; with: aarch64 +reserve-x1
; refused: `+reserve-x1` is not supported
define i64 @fourth(i64 %a, i64 %b, i64 %c, i64 %d) { ret i64 %d }

; with: aarch64-linux-gnu
; has: x18
; with: aarch64-linux-android
; lacks: x18
; with: aarch64-fuchsia
; lacks: x18
; with: riscv64 +reserve-x18
; has: s3
; lacks: s2
define void @crowd(ptr %p) { %all = load volatile i1536, ptr %p store volatile i1536 %all, ptr %p ret void }

; with: x86_64
; has: andq $-16, %rsp
declare void @use(ptr)
define void @aligned() { %slot = alloca i8, align 16 call void @use(ptr %slot) ret void }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"override-stack-alignment", i32 8}

; with: x86_64-linux-gnu -sse
; refused: a constrained `fadd` needs float instructions
define void @strict(ptr %place) strictfp {
  %x = load float, ptr %place
  %sum = call float @llvm.experimental.constrained.fadd.f32(float %x, float %x, metadata !"round.dynamic", metadata !"fpexcept.strict")
  store float %sum, ptr %place
  ret void
}
