; One function at every stage: a value of two parts, a folded load and a carry chain.
; show: read legalize asm

define i96 @accumulate(i96 %sum, ptr %address) nounwind {
  %word = load i64, ptr %address
  %wide = zext i64 %word to i96
  %larger = add i96 %sum, %wide
  ret i96 %larger
}
