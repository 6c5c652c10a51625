; On a big-endian machine the first byte and the first lane are the most significant.
; machine: sparc
; except: interpreter

@record = constant { i8, i24, <4 x i3>, <8 x i1>, half, i40 }
  { i8 1, i24 u0x020304, <4 x i3> <i3 1, i3 2, i3 3, i3 0>, <8 x i1> <i1 1, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0>,
    half 1.0, i40 u0x0506070809 }
@quad = constant fp128 0xL00000000000000013FFF000000000000
@wide = constant i100 u0x30000000000000000000000FF
@word = global i32 u0x11223344

define i8 @byte(ptr %object, i32 %offset) {
  %address = getelementptr i8, ptr %object, i32 %offset
  %byte = load i8, ptr %address
  ret i8 %byte
}
; run: i8 @byte(ptr @record, i32 4) == 2
; run: i8 @byte(ptr @record, i32 6) == 4
; run: i8 @byte(ptr @record, i32 8) == 2
; run: i8 @byte(ptr @record, i32 9) == u0x98
; run: i8 @byte(ptr @record, i32 10) == u0xC0
; run: i8 @byte(ptr @record, i32 12) == u0x3C
; run: i8 @byte(ptr @record, i32 16) == 5
; run: i8 @byte(ptr @quad, i32 0) == u0x3F
; run: i8 @byte(ptr @quad, i32 15) == 1
; run: i8 @byte(ptr @wide, i32 0) == 3
; run: i8 @byte(ptr @wide, i32 12) == -1

define i3 @lane_in_memory(i32 %lane) {
  %vector = load <4 x i3>, ptr getelementptr (i8, ptr @record, i32 8)
  %element = extractelement <4 x i3> %vector, i32 %lane
  ret i3 %element
}
; run: i3 @lane_in_memory(i32 0) == 1
; run: i3 @lane_in_memory(i32 2) == 3

define i12 @pack(<4 x i3> %a, i32 %lane) {
  %changed = insertelement <4 x i3> %a, i3 7, i32 %lane
  %bits = bitcast <4 x i3> %changed to i12
  ret i12 %bits
}
; run: i12 @pack(<4 x i3> <i3 1, i3 2, i3 3, i3 0>, i32 1) == 984

@numbers = constant [3 x i32] [i32 10, i32 20, i32 30]

define <4 x i32> @load_some(i4 %bits) {
  %mask = bitcast i4 %bits to <4 x i1>
  %loaded = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 @numbers, <4 x i1> %mask, <4 x i32> splat (i32 -1))
  ret <4 x i32> %loaded
}
; run: <4 x i32> @load_some(i4 10) == <i32 10, i32 -1, i32 30, i32 -1>

define i32 @unaligned(i32 %offset) {
  %address = getelementptr i8, ptr @record, i32 %offset
  %value = load i32, ptr %address, align 1
  ret i32 %value
}
; run: i32 @unaligned(i32 17) == u0x06070809

define i32 @update_within_word(i8 %byte, i16 %half) "target-cpu"="v9" {
  %old_byte = atomicrmw add ptr getelementptr (i8, ptr @word, i32 1), i8 %byte seq_cst
  %old_half = atomicrmw xchg ptr getelementptr (i8, ptr @word, i32 2), i16 %half seq_cst
  %word = load i32, ptr @word
  ret i32 %word
}
; run: i32 @update_within_word(i8 -1, i16 u0x5566) == u0x11215566
