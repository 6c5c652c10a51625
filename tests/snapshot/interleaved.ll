; Strided loads and stores become one instruction on a tuple of registers.
; machine: aarch64
; show: asm

define void @rotate2(ptr %from, ptr %to) nounwind {
  %w = load <8 x i32>, ptr %from
  %p0 = shufflevector <8 x i32> %w, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %p1 = shufflevector <8 x i32> %w, <8 x i32> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %sum = add <4 x i32> %p0, %p1
  %r = shufflevector <4 x i32> %sum, <4 x i32> %p1, <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  store <8 x i32> %r, ptr %to
  ret void
}

define void @rotate3(ptr %from, ptr %to) nounwind {
  %w = load <12 x i32>, ptr %from
  %p0 = shufflevector <12 x i32> %w, <12 x i32> poison, <4 x i32> <i32 0, i32 3, i32 6, i32 9>
  %p1 = shufflevector <12 x i32> %w, <12 x i32> poison, <4 x i32> <i32 1, i32 4, i32 7, i32 10>
  %p2 = shufflevector <12 x i32> %w, <12 x i32> poison, <4 x i32> <i32 2, i32 5, i32 8, i32 11>
  %sum = add <4 x i32> %p0, %p2
  %low = shufflevector <4 x i32> %sum, <4 x i32> %p1, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %high = shufflevector <4 x i32> %p2, <4 x i32> poison, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %r = shufflevector <8 x i32> %low, <8 x i32> %high, <12 x i32> <i32 0, i32 4, i32 8, i32 1, i32 5, i32 9, i32 2, i32 6, i32 10, i32 3, i32 7, i32 11>
  store <12 x i32> %r, ptr %to
  ret void
}

define void @rotate4(ptr %from, ptr %to) nounwind {
  %w = load <16 x i32>, ptr %from
  %p0 = shufflevector <16 x i32> %w, <16 x i32> poison, <4 x i32> <i32 0, i32 4, i32 8, i32 12>
  %p1 = shufflevector <16 x i32> %w, <16 x i32> poison, <4 x i32> <i32 1, i32 5, i32 9, i32 13>
  %p2 = shufflevector <16 x i32> %w, <16 x i32> poison, <4 x i32> <i32 2, i32 6, i32 10, i32 14>
  %p3 = shufflevector <16 x i32> %w, <16 x i32> poison, <4 x i32> <i32 3, i32 7, i32 11, i32 15>
  %sum = add <4 x i32> %p0, %p3
  %low = shufflevector <4 x i32> %sum, <4 x i32> %p1, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %high = shufflevector <4 x i32> %p2, <4 x i32> %p3, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %r = shufflevector <8 x i32> %low, <8 x i32> %high, <16 x i32> <i32 0, i32 4, i32 8, i32 12, i32 1, i32 5, i32 9, i32 13, i32 2, i32 6, i32 10, i32 14, i32 3, i32 7, i32 11, i32 15>
  store <16 x i32> %r, ptr %to
  ret void
}
