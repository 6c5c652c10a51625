; Vector idioms become their instructions, and shuffles of any lengths stay in registers.
; machine: x86_64 aarch64
; show: asm

define i16 @differences_abs_sum_v16i16(<16 x i8> %a, <16 x i8> %b, <16 x i16> %start) nounwind {
  %x = zext <16 x i8> %a to <16 x i16>
  %y = zext <16 x i8> %b to <16 x i16>
  %d = sub <16 x i16> %x, %y
  %abs = call <16 x i16> @llvm.abs.v16i16(<16 x i16> %d, i1 true)
  %all = add <16 x i16> %abs, %start
  %r = call i16 @llvm.vector.reduce.add.v16i16(<16 x i16> %all)
  ret i16 %r
}

define i16 @differences_select_sum_v8i16(<8 x i8> %a, <8 x i8> %b, <8 x i16> %start) nounwind {
  %x = zext <8 x i8> %a to <8 x i16>
  %y = zext <8 x i8> %b to <8 x i16>
  %d = sub <8 x i16> %x, %y
  %below = icmp slt <8 x i16> %d, zeroinitializer
  %negated = sub <8 x i16> zeroinitializer, %d
  %abs = select <8 x i1> %below, <8 x i16> %negated, <8 x i16> %d
  %all = add <8 x i16> %abs, %start
  %r = call i16 @llvm.vector.reduce.add.v8i16(<8 x i16> %all)
  ret i16 %r
}

define i32 @product_sext_sum_v8i16(<8 x i16> %a, <8 x i16> %b) nounwind {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %p = mul <8 x i32> %x, %y
  %r = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %p)
  ret i32 %r
}

define <8 x i16> @clamp_to_32767_v8i32(<8 x i32> %a) nounwind {
  %x = call <8 x i32> @llvm.smax.v8i32(<8 x i32> %a, <8 x i32> splat (i32 -32768))
  %y = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %x, <8 x i32> splat (i32 32767))
  %r = trunc <8 x i32> %y to <8 x i16>
  ret <8 x i16> %r
}

define <16 x i8> @average_v16i8(<16 x i8> %a, <16 x i8> %b) nounwind {
  %x = zext <16 x i8> %a to <16 x i16>
  %y = zext <16 x i8> %b to <16 x i16>
  %more = add <16 x i16> %x, splat (i16 1)
  %sum = add <16 x i16> %more, %y
  %half = lshr <16 x i16> %sum, splat (i16 1)
  %r = trunc <16 x i16> %half to <16 x i8>
  ret <16 x i8> %r
}

define void @shuffle_to_six(<2 x i64> %a, <2 x i64> %b, ptr %out) nounwind {
  %r = shufflevector <2 x i64> %a, <2 x i64> %b, <6 x i32> <i32 3, i32 0, i32 1, i32 1, i32 2, i32 0>
  store <6 x i64> %r, ptr %out
  ret void
}

define void @shuffle_to_seven(<3 x i32> %a, <3 x i32> %b, ptr %out) nounwind {
  %r = shufflevector <3 x i32> %a, <3 x i32> %b, <7 x i32> <i32 5, i32 0, i32 1, i32 3, i32 2, i32 2, i32 4>
  store <7 x i32> %r, ptr %out
  ret void
}

define i16 @equal_bytes(<16 x i8> %a, <16 x i8> %b) nounwind {
  %same = icmp eq <16 x i8> %a, %b
  %r = bitcast <16 x i1> %same to i16
  ret i16 %r
}

define i32 @differences_in_a_tree(<8 x i8> %a, <8 x i8> %b) nounwind {
  %x = zext <8 x i8> %a to <8 x i32>
  %y = zext <8 x i8> %b to <8 x i32>
  %d = sub <8 x i32> %x, %y
  %s8 = call <8 x i32> @llvm.abs.v8i32(<8 x i32> %d, i1 true)
  %u4 = shufflevector <8 x i32> %s8, <8 x i32> poison, <8 x i32> <i32 4, i32 5, i32 6, i32 7, i32 poison, i32 poison, i32 poison, i32 poison>
  %s4 = add <8 x i32> %s8, %u4
  %u2 = shufflevector <8 x i32> %s4, <8 x i32> poison, <8 x i32> <i32 2, i32 3, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison>
  %s2 = add <8 x i32> %s4, %u2
  %u1 = shufflevector <8 x i32> %s2, <8 x i32> poison, <8 x i32> <i32 1, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison>
  %s1 = add <8 x i32> %s2, %u1
  %r = extractelement <8 x i32> %s1, i32 0
  ret i32 %r
}
