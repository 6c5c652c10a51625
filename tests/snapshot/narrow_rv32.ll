; A machine without flags finds a carry by comparing: `add i64` is four instructions.
; triple: riscv32
; show: asm

define i64 @add(i64 %a, i64 %b) nounwind {
  %sum = add i64 %a, %b
  ret i64 %sum
}
