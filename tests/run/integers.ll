; Integer operations at the edges of odd and wide types.

define i7 @average(i7 %a, i7 %b) {
  %sum = add i7 %a, %b
  %half = ashr i7 %sum, 1
  ret i7 %half
}
; run: i7 @average(i7 63, i7 1) == -32
; run: i7 @average(i7 -3, i7 0) == -2

define i96 @multiply_add(i96 %a, i96 %b) {
  %product = mul i96 %a, %b
  %sum = add i96 %product, 1
  ret i96 %sum
}
; run: i96 @multiply_add(i96 4294967297, i96 4294967295) == 18446744073709551616
; run: i96 @multiply_add(i96 -1, i96 1) == 0

define i200 @divide(i200 %a, i200 %b) {
  %quotient = sdiv i200 %a, %b
  %remainder = srem i200 %a, %b
  %high = shl i200 %remainder, 8
  %both = add i200 %high, %quotient
  ret i200 %both
}
; run: i200 @divide(i200 -7, i200 2) == -259
; run: i200 @divide(i200 u0x500000000000000000000000000000000000001, i200 u0x100000000000000000000000000000000000000) == 261

define i37 @funnel(i37 %a, i37 %b, i37 %amount) {
  %result = call i37 @llvm.fshl.i37(i37 %a, i37 %b, i37 %amount)
  ret i37 %result
}
; run: i37 @funnel(i37 1, i37 -1, i37 3) == 15
; run: i37 @funnel(i37 5, i37 -1, i37 37) == 5

define i11 @count(i11 %a) {
  %leading = call i11 @llvm.ctlz.i11(i11 %a, i1 false)
  %trailing = call i11 @llvm.cttz.i11(i11 %a, i1 false)
  %set = call i11 @llvm.ctpop.i11(i11 %a)
  %hundreds = mul i11 %set, 100
  %tens = mul i11 %leading, 10
  %sum = add i11 %hundreds, %tens
  %all = add i11 %sum, %trailing
  ret i11 %all
}
; run: i11 @count(i11 0) == 121
; run: i11 @count(i11 40) == 253

define i13 @saturate(i13 %a, i13 %b) {
  %sum = call i13 @llvm.sadd.sat.i13(i13 %a, i13 %b)
  ret i13 %sum
}
; run: i13 @saturate(i13 4000, i13 100) == 4095
; run: i13 @saturate(i13 -4000, i13 -100) == -4096

define i1 @overflows(i65 %a, i65 %b) {
  %pair = call { i65, i1 } @llvm.smul.with.overflow.i65(i65 %a, i65 %b)
  %flag = extractvalue { i65, i1 } %pair, 1
  ret i1 %flag
}
; run: i1 @overflows(i65 4294967296, i65 4294967296) == true
; run: i1 @overflows(i65 4294967296, i65 -4294967296) == false

define i48 @reverse(i48 %a) {
  %bytes = call i48 @llvm.bswap.i48(i48 %a)
  %bits = call i48 @llvm.bitreverse.i48(i48 %bytes)
  ret i48 %bits
}
; run: i48 @reverse(i48 u0x010203040506) == u0x8040C020A060

define i2 @order(i70 %a, i70 %b) {
  %order = call i2 @llvm.scmp.i2.i70(i70 %a, i70 %b)
  ret i2 %order
}
; run: i2 @order(i70 -1, i70 1) == -1
; run: i2 @order(i70 18446744073709551616, i70 1) == 1
