; with: aarch64-linux-gnu +reserve-x20
; has: , x20 | mov x20, 
; with: aarch64-linux-gnu
; refused: `x20`, which is not reserved
; with: x86_64-linux-gnu
; refused: has no register `x20`
define i64 @swap(i64 %next) {
  %previous = call i64 @llvm.read_register.i64(metadata !0)
  call void @llvm.write_register.i64(metadata !0, i64 %next)
  ret i64 %previous
}
!0 = !{!"x20"}

; Frames overwrite this one, though nothing allocates it.
; with: riscv64-linux-gnu
; refused: `t6`, which is not reserved
define i64 @scratch() {
  %held = call i64 @llvm.read_volatile_register.i64(metadata !{!"t6"})
  ret i64 %held
}
