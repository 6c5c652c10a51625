; machine: avx512
; show: asm
; Masks stay in their registers, and vector code uses what only EVEX has.

define <16 x i32> @both(<16 x i32> %a, <16 x i32> %b, <16 x float> %x, i16 %bits) nounwind {
  %below = icmp ult <16 x i32> %a, %b
  %ordered = fcmp ord <16 x float> %x, %x
  %given = bitcast i16 %bits to <16 x i1>
  %two = and <16 x i1> %below, %ordered
  %three = or <16 x i1> %two, %given
  %sum = add <16 x i32> %a, %b
  %result = select <16 x i1> %three, <16 x i32> %sum, <16 x i32> %a
  ret <16 x i32> %result
}

define i64 @equal_bytes(<64 x i8> %a, ptr %p) nounwind {
  %b = load <64 x i8>, ptr %p
  %equal = icmp eq <64 x i8> %a, %b
  %bits = bitcast <64 x i1> %equal to i64
  ret i64 %bits
}

define <4 x i32> @first_lanes(ptr %p, i8 %bits) nounwind {
  %all = bitcast i8 %bits to <8 x i1>
  %mask = shufflevector <8 x i1> %all, <8 x i1> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %loaded = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %p, <4 x i1> %mask, <4 x i32> zeroinitializer)
  ret <4 x i32> %loaded
}

define <8 x i64> @parity_of_gathered(ptr %p, <8 x i64> %a, <8 x i64> %b) nounwind {
  %mask = icmp ne <8 x i64> %a, zeroinitializer
  %addresses = getelementptr i64, ptr %p, <8 x i64> %a
  %c = call <8 x i64> @llvm.masked.gather.v8i64.v8p0(<8 x ptr> align 8 %addresses, <8 x i1> %mask, <8 x i64> %b)
  %two = xor <8 x i64> %a, %b
  %three = xor <8 x i64> %two, %c
  ret <8 x i64> %three
}

declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr, <4 x i1>, <4 x i32>)
declare <8 x i64> @llvm.masked.gather.v8i64.v8p0(<8 x ptr>, <8 x i1>, <8 x i64>)
