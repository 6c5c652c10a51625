; The vector operations that take lists or addresses, and a mask that is carried round a loop.

define <12 x i16> @main(i32 %x) {
entry:
  %table = alloca [4 x i16], align 8
  store <4 x i16> <i16 5, i16 6, i16 7, i16 8>, ptr %table, align 8
  %one = insertelement <4 x i32> <i32 3, i32 0, i32 2, i32 1>, i32 %x, i32 1
  %indices = and <4 x i32> %one, splat (i32 3)
  %pointers = getelementptr i16, ptr %table, <4 x i32> %indices
  %start = icmp ugt <4 x i32> %one, splat (i32 1)
  br label %loop
loop:
  %mask = phi <4 x i1> [%start, %entry], [%next, %loop]
  %again = phi i1 [true, %entry], [false, %loop]
  %got = call <4 x i16> @llvm.masked.gather.v4i16.v4p0(<4 x ptr> align 2 %pointers, <4 x i1> %mask, <4 x i16> splat (i16 1))
  %doubled = add <4 x i16> %got, %got
  call void @llvm.masked.scatter.v4i16.v4p0(<4 x i16> %doubled, <4 x ptr> align 2 %pointers, <4 x i1> %mask)
  %low = icmp ult <4 x i16> %got, splat (i16 8)
  %next = xor <4 x i1> %low, %mask
  br i1 %again, label %loop, label %done
done:
  %all = load <4 x i16>, ptr %table, align 8
  %halves = call { <2 x i16>, <2 x i16> } @llvm.vector.deinterleave2.v4i16(<4 x i16> %all)
  %even = extractvalue { <2 x i16>, <2 x i16> } %halves, 0
  %odd = extractvalue { <2 x i16>, <2 x i16> } %halves, 1
  %swapped = call <4 x i16> @llvm.vector.interleave2.v4i16(<2 x i16> %odd, <2 x i16> %even)
  %r = call <12 x i16> @llvm.vector.interleave3.v12i16(<4 x i16> %swapped, <4 x i16> %got, <4 x i16> %doubled)
  ret <12 x i16> %r
}
