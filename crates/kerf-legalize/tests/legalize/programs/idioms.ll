; Vector idioms, and near misses of them.

define i32 @differences_abs_sum_v2i32(<2 x i8> %a, <2 x i8> %b, <2 x i32> %start) nounwind {
  %x = zext <2 x i8> %a to <2 x i32>
  %y = zext <2 x i8> %b to <2 x i32>
  %d = sub <2 x i32> %x, %y
  %abs = call <2 x i32> @llvm.abs.v2i32(<2 x i32> %d, i1 true)
  %all = add <2 x i32> %abs, %start
  %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %all)
  ret i32 %r
}

define i32 @differences_abs_sum_v4i32(<4 x i8> %a, <4 x i8> %b, <4 x i32> %start) nounwind {
  %x = zext <4 x i8> %a to <4 x i32>
  %y = zext <4 x i8> %b to <4 x i32>
  %d = sub <4 x i32> %x, %y
  %abs = call <4 x i32> @llvm.abs.v4i32(<4 x i32> %d, i1 true)
  %all = add <4 x i32> %abs, %start
  %r = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %all)
  ret i32 %r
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

define i32 @differences_abs_sum_v32i32(<32 x i8> %a, <32 x i8> %b, <32 x i32> %start) nounwind {
  %x = zext <32 x i8> %a to <32 x i32>
  %y = zext <32 x i8> %b to <32 x i32>
  %d = sub <32 x i32> %x, %y
  %abs = call <32 x i32> @llvm.abs.v32i32(<32 x i32> %d, i1 true)
  %all = add <32 x i32> %abs, %start
  %r = call i32 @llvm.vector.reduce.add.v32i32(<32 x i32> %all)
  ret i32 %r
}

define i64 @differences_abs_sum_v4i64(<4 x i8> %a, <4 x i8> %b, <4 x i64> %start) nounwind {
  %x = zext <4 x i8> %a to <4 x i64>
  %y = zext <4 x i8> %b to <4 x i64>
  %d = sub <4 x i64> %x, %y
  %abs = call <4 x i64> @llvm.abs.v4i64(<4 x i64> %d, i1 true)
  %all = add <4 x i64> %abs, %start
  %r = call i64 @llvm.vector.reduce.add.v4i64(<4 x i64> %all)
  ret i64 %r
}

define i32 @differences_abs_sum_v6i32(<6 x i8> %a, <6 x i8> %b, <6 x i32> %start) nounwind {
  %x = zext <6 x i8> %a to <6 x i32>
  %y = zext <6 x i8> %b to <6 x i32>
  %d = sub <6 x i32> %x, %y
  %abs = call <6 x i32> @llvm.abs.v6i32(<6 x i32> %d, i1 true)
  %all = add <6 x i32> %abs, %start
  %r = call i32 @llvm.vector.reduce.add.v6i32(<6 x i32> %all)
  ret i32 %r
}

define <8 x i32> @differences_abs_lanes_v8i32(<8 x i8> %a, <8 x i8> %b, <8 x i32> %start) nounwind {
  %x = zext <8 x i8> %a to <8 x i32>
  %y = zext <8 x i8> %b to <8 x i32>
  %d = sub <8 x i32> %x, %y
  %abs = call <8 x i32> @llvm.abs.v8i32(<8 x i32> %d, i1 true)
  %r = add <8 x i32> %abs, %start
  ret <8 x i32> %r
}

; The lanes of %total reach a result through an edge, so they must stay where they are.
define <4 x i32> @lanes_seen_after_a_loop(<4 x i8> %a, <4 x i8> %b) nounwind {
entry:
  br label %loop
loop:
  %total = phi <4 x i32> [zeroinitializer, %entry], [%more, %loop]
  %again = phi i1 [true, %entry], [false, %loop]
  %x = zext <4 x i8> %a to <4 x i32>
  %y = zext <4 x i8> %b to <4 x i32>
  %d = sub <4 x i32> %x, %y
  %abs = call <4 x i32> @llvm.abs.v4i32(<4 x i32> %d, i1 true)
  %more = add <4 x i32> %total, %abs
  br i1 %again, label %loop, label %done
done:
  ret <4 x i32> %total
}

define i32 @product_sext_sum_v2i16(<2 x i16> %a, <2 x i16> %b) nounwind {
  %x = sext <2 x i16> %a to <2 x i32>
  %y = sext <2 x i16> %b to <2 x i32>
  %p = mul <2 x i32> %x, %y
  %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %p)
  ret i32 %r
}

define i32 @product_sext_sum_v4i16(<4 x i16> %a, <4 x i16> %b) nounwind {
  %x = sext <4 x i16> %a to <4 x i32>
  %y = sext <4 x i16> %b to <4 x i32>
  %p = mul <4 x i32> %x, %y
  %r = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %p)
  ret i32 %r
}

define i32 @product_sext_sum_v16i16(<16 x i16> %a, <16 x i16> %b) nounwind {
  %x = sext <16 x i16> %a to <16 x i32>
  %y = sext <16 x i16> %b to <16 x i32>
  %p = mul <16 x i32> %x, %y
  %r = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %p)
  ret i32 %r
}

define i32 @product_zext_sum_v8i16(<8 x i16> %a, <8 x i16> %b) nounwind {
  %x = zext <8 x i16> %a to <8 x i32>
  %y = zext <8 x i16> %b to <8 x i32>
  %p = mul <8 x i32> %x, %y
  %r = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %p)
  ret i32 %r
}

define <5 x i32> @product_sext_lanes_v5i16(<5 x i16> %a, <5 x i16> %b) nounwind {
  %x = sext <5 x i16> %a to <5 x i32>
  %y = sext <5 x i16> %b to <5 x i32>
  %p = mul <5 x i32> %x, %y
  ret <5 x i32> %p
}

define <8 x i32> @product_zext_lanes_v8i8(<8 x i8> %a, <8 x i8> %b) nounwind {
  %x = zext <8 x i8> %a to <8 x i32>
  %y = zext <8 x i8> %b to <8 x i32>
  %p = mul <8 x i32> %x, %y
  ret <8 x i32> %p
}

define i16 @product_sext_sum_v16i8(<16 x i8> %a, <16 x i8> %b) nounwind {
  %x = sext <16 x i8> %a to <16 x i16>
  %y = sext <16 x i8> %b to <16 x i16>
  %p = mul <16 x i16> %x, %y
  %r = call i16 @llvm.vector.reduce.add.v16i16(<16 x i16> %p)
  ret i16 %r
}

define <4 x i64> @product_zext_lanes_v4i32(<4 x i32> %a, <4 x i32> %b) nounwind {
  %x = zext <4 x i32> %a to <4 x i64>
  %y = zext <4 x i32> %b to <4 x i64>
  %p = mul <4 x i64> %x, %y
  ret <4 x i64> %p
}

define <2 x i64> @product_sext_lanes_v2i32(<2 x i32> %a, <2 x i32> %b) nounwind {
  %x = sext <2 x i32> %a to <2 x i64>
  %y = sext <2 x i32> %b to <2 x i64>
  %p = mul <2 x i64> %x, %y
  ret <2 x i64> %p
}

define <8 x i16> @product_sext_upper_v8i16(<8 x i16> %a, <8 x i16> %b) nounwind {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %p = mul <8 x i32> %x, %y
  %h = lshr <8 x i32> %p, splat (i32 16)
  %r = trunc <8 x i32> %h to <8 x i16>
  ret <8 x i16> %r
}

define <4 x i32> @product_zext_upper_v4i32(<4 x i32> %a, <4 x i32> %b) nounwind {
  %x = zext <4 x i32> %a to <4 x i64>
  %y = zext <4 x i32> %b to <4 x i64>
  %p = mul <4 x i64> %x, %y
  %h = lshr <4 x i64> %p, splat (i64 32)
  %r = trunc <4 x i64> %h to <4 x i32>
  ret <4 x i32> %r
}

define <8 x i16> @clamp_to_32767_v8i32(<8 x i32> %a) nounwind {
  %x = call <8 x i32> @llvm.smax.v8i32(<8 x i32> %a, <8 x i32> splat (i32 -32768))
  %y = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %x, <8 x i32> splat (i32 32767))
  %r = trunc <8 x i32> %y to <8 x i16>
  ret <8 x i16> %r
}

define <16 x i8> @clamp_to_255_v16i32(<16 x i32> %a) nounwind {
  %x = call <16 x i32> @llvm.smax.v16i32(<16 x i32> %a, <16 x i32> splat (i32 0))
  %y = call <16 x i32> @llvm.smin.v16i32(<16 x i32> %x, <16 x i32> splat (i32 255))
  %r = trunc <16 x i32> %y to <16 x i8>
  ret <16 x i8> %r
}

define <6 x i16> @clamp_to_65535_v6i32(<6 x i32> %a) nounwind {
  %x = call <6 x i32> @llvm.smax.v6i32(<6 x i32> %a, <6 x i32> splat (i32 0))
  %y = call <6 x i32> @llvm.smin.v6i32(<6 x i32> %x, <6 x i32> splat (i32 65535))
  %r = trunc <6 x i32> %y to <6 x i16>
  ret <6 x i16> %r
}

define <4 x i8> @clamp_to_126_v4i16(<4 x i16> %a) nounwind {
  %x = call <4 x i16> @llvm.smax.v4i16(<4 x i16> %a, <4 x i16> splat (i16 -128))
  %y = call <4 x i16> @llvm.smin.v4i16(<4 x i16> %x, <4 x i16> splat (i16 126))
  %r = trunc <4 x i16> %y to <4 x i8>
  ret <4 x i8> %r
}

define <8 x i16> @clamp_with_a_promise(<8 x i32> %a) nounwind {
  %x = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %a, <8 x i32> splat (i32 32767))
  %r = trunc nsw <8 x i32> %x to <8 x i16>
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

define <3 x i16> @average_v3i16(<3 x i16> %a, <3 x i16> %b) nounwind {
  %x = zext <3 x i16> %a to <3 x i32>
  %y = zext <3 x i16> %b to <3 x i32>
  %more = add <3 x i32> %x, splat (i32 1)
  %sum = add <3 x i32> %more, %y
  %half = lshr <3 x i32> %sum, splat (i32 1)
  %r = trunc <3 x i32> %half to <3 x i16>
  ret <3 x i16> %r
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

define i32 @lanes_seen_inside_a_tree(<8 x i8> %a, <8 x i8> %b) nounwind {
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
  %seen = extractelement <8 x i32> %s4, i32 1
  %both = xor i32 %r, %seen
  ret i32 %both
}

define <12 x i16> @strided_accesses(<12 x i16> %a) {
  %m = alloca <12 x i16>
  store <12 x i16> %a, ptr %m
  %w = load <12 x i16>, ptr %m
  store <12 x i16> zeroinitializer, ptr %m
  %x = shufflevector <12 x i16> %w, <12 x i16> poison, <4 x i32> <i32 0, i32 3, i32 6, i32 9>
  %y = shufflevector <12 x i16> %w, <12 x i16> poison, <4 x i32> <i32 2, i32 5, i32 8, i32 11>
  %xy = shufflevector <4 x i16> %x, <4 x i16> %y, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %z = shufflevector <12 x i16> %w, <12 x i16> poison, <8 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8>
  %all = shufflevector <8 x i16> %xy, <8 x i16> %z, <12 x i32> <i32 4, i32 9, i32 0, i32 5, i32 10, i32 1, i32 6, i32 11, i32 2, i32 7, i32 12, i32 3>
  store <12 x i16> %all, ptr %m
  %r = load <12 x i16>, ptr %m
  ret <12 x i16> %r
}
