; with: sparc cpu=v7
; has: call .umul | call .div
; lacks: smul | sdiv
; with: sparc cpu=leon3
; has: smul | sdiv
; with: sparc cpu=ut699
; refused: Kerf does not work around this erratum
; with: sparcv9
; refused: Kerf has only big-endian SPARC with 32 bits
define i32 @scale(i32 %a, i32 %b, i32 %c) {
  %product = mul i32 %a, %b
  %quotient = sdiv i32 %product, %c
  ret i32 %quotient
}

; with: sparc
; has: __atomic_compare_exchange_4
; with: sparc cpu=gr740
; has: ] 10,
; with: sparc cpu=v9
; has: ] 128,
define { i32, i1 } @exchange(ptr %p, i32 %expected, i32 %new) {
  %outcome = cmpxchg ptr %p, i32 %expected, i32 %new seq_cst seq_cst
  ret { i32, i1 } %outcome
}

; with: sparc
; has: fmuls
; with: sparc +no-fmuls
; has: fmuld
; lacks: fmuls
; with: sparc +soft-float
; has: __mulsf3
; lacks: %f0
define float @square(float %x) {
  %square = fmul float %x, %x
  ret float %square
}

; with: sparc +reserve-g2,+reserve-g3
; lacks: %g2 | %g3
; with: sparc +reserve-o1
; refused: frames or calls need this register
define void @copy(ptr %to, ptr %from) {
  %value = load i64, ptr %from
  store i64 %value, ptr %to
  ret void
}

; with: sparc-linux
; has: %g7 | +20]
; lacks: __stack_chk_guard
; with: sparc-rtems
; has: __stack_chk_guard
define void @guarded() sspreq {
  ret void
}
