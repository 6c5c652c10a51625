; A wide sum is a carry chain, whose second operands stay in memory. A handler saves nothing.
; triple: m68hc12
; image: fixed
; show: asm

@total = external global i64
@step = external global i64

define i32 @add(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  ret i32 %sum
}

define void @advance() "interrupt" {
  %total = load i64, ptr @total
  %step = load i64, ptr @step
  %sum = add i64 %total, %step
  store i64 %sum, ptr @total
  ret void
}
