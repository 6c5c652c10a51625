; A handler keeps every register that it or its callees write, and returns as its privilege level does.
; triple: riscv64
; show: asm

@ticks = global i64 0

declare void @work()

define void @tick() nounwind "interrupt"="machine" {
  %old = load i64, ptr @ticks
  %new = add i64 %old, 1
  store i64 %new, ptr @ticks
  ret void
}

define void @calls() nounwind "interrupt"="supervisor" {
  tail call void @work()
  ret void
}
