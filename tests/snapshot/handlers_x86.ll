; A handler keeps every register that it or its callees write, pops an error code, and returns with `iretq`.
; show: asm

@ticks = global i64 0

define x86_intrcc void @tick(ptr byval([5 x i64]) %frame) {
  %old = load i64, ptr @ticks
  %address = load i64, ptr %frame
  %new = xor i64 %old, %address
  store i64 %new, ptr @ticks
  ret void
}

define x86_intrcc void @fault(ptr byval([5 x i64]) %frame, i64 %code) {
  store i64 %code, ptr @ticks
  ret void
}
