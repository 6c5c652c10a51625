; Switches on widths that a machine with pairs of bytes keeps in two registers, though the next width is a pair.

define i8 @twelve(i16 %wide) {
  %x = trunc i16 %wide to i12
  switch i12 %x, label %other [ i12 5, label %low  i12 261, label %high  i12 -251, label %negative  i12 2047, label %high ]
low:
  ret i8 1
high:
  ret i8 2
negative:
  ret i8 3
other:
  ret i8 0
}
; run: i8 @twelve(i16 u0xf005) == 1
; run: i8 @twelve(i16 u0x0105) == 2
; run: i8 @twelve(i16 u0x0f05) == 3
; run: i8 @twelve(i16 u0x87ff) == 2
; run: i8 @twelve(i16 u0x0205) == 0
