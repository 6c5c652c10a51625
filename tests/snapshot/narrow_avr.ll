; `add i24` is three instructions, and a shift by 9 is moves of bytes and one step, without a loop.
; triple: avr
; show: asm

define i24 @add(i24 %a, i24 %b) {
  %sum = add i24 %a, %b
  ret i24 %sum
}

define i32 @shift(i32 %a) {
  %shifted = shl i32 %a, 9
  ret i32 %shifted
}
