; Vectors with padding lanes, sub-byte lanes and masks. `big_endian.ll` has the other order of lanes in bits.
; except: hc12 sparc spe

define <3 x i32> @divide(<3 x i32> %a, <3 x i32> %b) {
  %quotient = sdiv <3 x i32> %a, %b
  ret <3 x i32> %quotient
}
; run: <3 x i32> @divide(<3 x i32> <i32 9, i32 -9, i32 1>, <3 x i32> splat (i32 2)) == <i32 4, i32 -4, i32 0>

define <5 x i16> @mix(<3 x i16> %a, <3 x i16> %b) {
  %mixed = shufflevector <3 x i16> %a, <3 x i16> %b, <5 x i32> <i32 5, i32 0, i32 3, i32 2, i32 2>
  ret <5 x i16> %mixed
}
; run: <5 x i16> @mix(<3 x i16> <i16 1, i16 2, i16 3>, <3 x i16> <i16 4, i16 5, i16 6>) == <i16 6, i16 1, i16 4, i16 3, i16 3>

define i12 @pack(<4 x i3> %a, i32 %lane) {
  %changed = insertelement <4 x i3> %a, i3 7, i32 %lane
  %bits = bitcast <4 x i3> %changed to i12
  ret i12 %bits
}
; run: i12 @pack(<4 x i3> <i3 1, i3 2, i3 3, i3 0>, i32 1) == 249

define i8 @smallest_positive(<7 x i8> %a) {
  %is_positive = icmp sgt <7 x i8> %a, zeroinitializer
  %kept = select <7 x i1> %is_positive, <7 x i8> %a, <7 x i8> splat (i8 127)
  %smallest = call i8 @llvm.vector.reduce.smin.v7i8(<7 x i8> %kept)
  ret i8 %smallest
}
; run: i8 @smallest_positive(<7 x i8> <i8 9, i8 -4, i8 0, i8 80, i8 6, i8 -128, i8 7>) == 6

@numbers = constant [3 x i32] [i32 10, i32 20, i32 30]

define <4 x i32> @load_some(i4 %bits) {
  %mask = bitcast i4 %bits to <4 x i1>
  %loaded = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 @numbers, <4 x i1> %mask, <4 x i32> splat (i32 -1))
  ret <4 x i32> %loaded
}
; run: <4 x i32> @load_some(i4 5) == <i32 10, i32 -1, i32 30, i32 -1>

define <2 x i32> @gather(<2 x i64> %indices) {
  %addresses = getelementptr i32, ptr @numbers, <2 x i64> %indices
  %loaded = call <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr> align 4 %addresses, <2 x i1> splat (i1 true), <2 x i32> poison)
  ret <2 x i32> %loaded
}
; run: <2 x i32> @gather(<2 x i64> <i64 2, i64 0>) == <i32 30, i32 10>

define float @sum_in_order(<3 x float> %a) {
  %sum = call float @llvm.vector.reduce.fadd.v3f32(float 1.0, <3 x float> %a)
  ret float %sum
}
; run: float @sum_in_order(<3 x float> <float 16777216.0, float -16777216.0, float 2.0>) == 2.0

define i64 @constant_indices(i32 %lane) {
  %addresses = getelementptr [3 x i32], ptr null, <2 x i64> <i64 5, i64 7>
  %address = extractelement <2 x ptr> %addresses, i32 %lane
  %number = ptrtoint ptr %address to i64
  ret i64 %number
}
; run: i64 @constant_indices(i32 0) == 60
; run: i64 @constant_indices(i32 1) == 84

; run: i64 @products_of_halves(i64 1311768467463790321, i64 -81985529216486896) == 7095136031388729344
define i64 @products_of_halves(i64 %x, i64 %y) {
  %a = insertelement <2 x i64> zeroinitializer, i64 %x, i32 1
  %b = insertelement <2 x i64> zeroinitializer, i64 %y, i32 1
  %low = and <2 x i64> %a, splat (i64 4294967295)
  %high = lshr <2 x i64> %b, splat (i64 32)
  %unsigned = mul <2 x i64> %low, %high
  %raised = shl <2 x i64> %a, splat (i64 32)
  %signed_low = ashr <2 x i64> %raised, splat (i64 32)
  %signed_high = ashr <2 x i64> %b, splat (i64 32)
  %signed = mul <2 x i64> %signed_low, %signed_high
  %shifted = mul <2 x i64> %high, splat (i64 30064771072)
  %both = xor <2 x i64> %unsigned, %signed
  %all = xor <2 x i64> %both, %shifted
  %lane = extractelement <2 x i64> %all, i32 1
  ret i64 %lane
}
