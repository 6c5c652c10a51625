; Scalable frames and calls. Every result is the same at any vector length.
; machine: sve

; The mean of the lanes.
define i32 @mean(<vscale x 4 x i32> %v) noinline {
  %sum = call i32 @llvm.vector.reduce.add.nxv4i32(<vscale x 4 x i32> %v)
  %vscale = call i32 @llvm.vscale.i32()
  %lanes = shl i32 %vscale, 2
  %r = sdiv i32 %sum, %lanes
  ret i32 %r
}

define <vscale x 4 x i32> @copies(i32 %x) noinline {
  %one = insertelement <vscale x 4 x i32> poison, i32 %x, i32 0
  %r = shufflevector <vscale x 4 x i32> %one, <vscale x 4 x i32> poison, <vscale x 4 x i32> zeroinitializer
  ret <vscale x 4 x i32> %r
}

; Many vectors and masks live across a call, beside a block of any size, an over-aligned slot and a large array.
; run: i32 @crowded(i32 5, i64 100) == 846
define i32 @crowded(i32 %x, i64 %size) {
  %aligned = alloca <vscale x 4 x i32>, align 64
  %large = alloca [40000 x i8]
  %block = alloca i8, i64 %size
  %v0 = call <vscale x 4 x i32> @copies(i32 %x)
  store volatile <vscale x 4 x i32> %v0, ptr %aligned, align 64
  store volatile i32 %x, ptr %large
  store volatile i32 %x, ptr %block
  %v1 = add <vscale x 4 x i32> %v0, %v0
  %m1 = icmp sgt <vscale x 4 x i32> %v1, splat (i32 27)
  %v2 = add <vscale x 4 x i32> %v1, %v0
  %m2 = icmp sgt <vscale x 4 x i32> %v2, splat (i32 34)
  %v3 = add <vscale x 4 x i32> %v2, %v0
  %m3 = icmp sgt <vscale x 4 x i32> %v3, splat (i32 41)
  %v4 = add <vscale x 4 x i32> %v3, %v0
  %m4 = icmp sgt <vscale x 4 x i32> %v4, splat (i32 48)
  %v5 = add <vscale x 4 x i32> %v4, %v0
  %m5 = icmp sgt <vscale x 4 x i32> %v5, splat (i32 55)
  %v6 = add <vscale x 4 x i32> %v5, %v0
  %m6 = icmp sgt <vscale x 4 x i32> %v6, splat (i32 22)
  %v7 = add <vscale x 4 x i32> %v6, %v0
  %m7 = icmp sgt <vscale x 4 x i32> %v7, splat (i32 29)
  %v8 = add <vscale x 4 x i32> %v7, %v0
  %m8 = icmp sgt <vscale x 4 x i32> %v8, splat (i32 36)
  %v9 = add <vscale x 4 x i32> %v8, %v0
  %m9 = icmp sgt <vscale x 4 x i32> %v9, splat (i32 43)
  %v10 = add <vscale x 4 x i32> %v9, %v0
  %m10 = icmp sgt <vscale x 4 x i32> %v10, splat (i32 50)
  %v11 = add <vscale x 4 x i32> %v10, %v0
  %m11 = icmp sgt <vscale x 4 x i32> %v11, splat (i32 57)
  %v12 = add <vscale x 4 x i32> %v11, %v0
  %m12 = icmp sgt <vscale x 4 x i32> %v12, splat (i32 24)
  %v13 = add <vscale x 4 x i32> %v12, %v0
  %m13 = icmp sgt <vscale x 4 x i32> %v13, splat (i32 31)
  %v14 = add <vscale x 4 x i32> %v13, %v0
  %m14 = icmp sgt <vscale x 4 x i32> %v14, splat (i32 38)
  %v15 = add <vscale x 4 x i32> %v14, %v0
  %m15 = icmp sgt <vscale x 4 x i32> %v15, splat (i32 45)
  %v16 = add <vscale x 4 x i32> %v15, %v0
  %m16 = icmp sgt <vscale x 4 x i32> %v16, splat (i32 52)
  %v17 = add <vscale x 4 x i32> %v16, %v0
  %m17 = icmp sgt <vscale x 4 x i32> %v17, splat (i32 59)
  %v18 = add <vscale x 4 x i32> %v17, %v0
  %m18 = icmp sgt <vscale x 4 x i32> %v18, splat (i32 26)
  %s0 = call <vscale x 4 x i32> @copies(i32 1)
  %k1 = select <vscale x 4 x i1> %m1, <vscale x 4 x i32> %v1, <vscale x 4 x i32> splat (i32 -1)
  %s1 = add <vscale x 4 x i32> %s0, %k1
  %k2 = select <vscale x 4 x i1> %m2, <vscale x 4 x i32> %v2, <vscale x 4 x i32> splat (i32 -1)
  %s2 = add <vscale x 4 x i32> %s1, %k2
  %k3 = select <vscale x 4 x i1> %m3, <vscale x 4 x i32> %v3, <vscale x 4 x i32> splat (i32 -1)
  %s3 = add <vscale x 4 x i32> %s2, %k3
  %k4 = select <vscale x 4 x i1> %m4, <vscale x 4 x i32> %v4, <vscale x 4 x i32> splat (i32 -1)
  %s4 = add <vscale x 4 x i32> %s3, %k4
  %k5 = select <vscale x 4 x i1> %m5, <vscale x 4 x i32> %v5, <vscale x 4 x i32> splat (i32 -1)
  %s5 = add <vscale x 4 x i32> %s4, %k5
  %k6 = select <vscale x 4 x i1> %m6, <vscale x 4 x i32> %v6, <vscale x 4 x i32> splat (i32 -1)
  %s6 = add <vscale x 4 x i32> %s5, %k6
  %k7 = select <vscale x 4 x i1> %m7, <vscale x 4 x i32> %v7, <vscale x 4 x i32> splat (i32 -1)
  %s7 = add <vscale x 4 x i32> %s6, %k7
  %k8 = select <vscale x 4 x i1> %m8, <vscale x 4 x i32> %v8, <vscale x 4 x i32> splat (i32 -1)
  %s8 = add <vscale x 4 x i32> %s7, %k8
  %k9 = select <vscale x 4 x i1> %m9, <vscale x 4 x i32> %v9, <vscale x 4 x i32> splat (i32 -1)
  %s9 = add <vscale x 4 x i32> %s8, %k9
  %k10 = select <vscale x 4 x i1> %m10, <vscale x 4 x i32> %v10, <vscale x 4 x i32> splat (i32 -1)
  %s10 = add <vscale x 4 x i32> %s9, %k10
  %k11 = select <vscale x 4 x i1> %m11, <vscale x 4 x i32> %v11, <vscale x 4 x i32> splat (i32 -1)
  %s11 = add <vscale x 4 x i32> %s10, %k11
  %k12 = select <vscale x 4 x i1> %m12, <vscale x 4 x i32> %v12, <vscale x 4 x i32> splat (i32 -1)
  %s12 = add <vscale x 4 x i32> %s11, %k12
  %k13 = select <vscale x 4 x i1> %m13, <vscale x 4 x i32> %v13, <vscale x 4 x i32> splat (i32 -1)
  %s13 = add <vscale x 4 x i32> %s12, %k13
  %k14 = select <vscale x 4 x i1> %m14, <vscale x 4 x i32> %v14, <vscale x 4 x i32> splat (i32 -1)
  %s14 = add <vscale x 4 x i32> %s13, %k14
  %k15 = select <vscale x 4 x i1> %m15, <vscale x 4 x i32> %v15, <vscale x 4 x i32> splat (i32 -1)
  %s15 = add <vscale x 4 x i32> %s14, %k15
  %k16 = select <vscale x 4 x i1> %m16, <vscale x 4 x i32> %v16, <vscale x 4 x i32> splat (i32 -1)
  %s16 = add <vscale x 4 x i32> %s15, %k16
  %k17 = select <vscale x 4 x i1> %m17, <vscale x 4 x i32> %v17, <vscale x 4 x i32> splat (i32 -1)
  %s17 = add <vscale x 4 x i32> %s16, %k17
  %k18 = select <vscale x 4 x i1> %m18, <vscale x 4 x i32> %v18, <vscale x 4 x i32> splat (i32 -1)
  %s18 = add <vscale x 4 x i32> %s17, %k18
  %kept = load volatile <vscale x 4 x i32>, ptr %aligned, align 64
  %all = add <vscale x 4 x i32> %s18, %kept
  %mean = call i32 @mean(<vscale x 4 x i32> %all)
  %address = ptrtoint ptr %aligned to i32
  %excess = and i32 %address, 63
  %first = load volatile i32, ptr %large
  %second = load volatile i32, ptr %block
  %same = sub i32 %first, %second
  %zero = or i32 %same, %excess
  %r = add i32 %mean, %zero
  ret i32 %r
}

; Too long for the registers, as an argument and as a result, and a fifth mask.
define <vscale x 40 x i32> @doubled(<vscale x 40 x i32> %v, <vscale x 4 x i1> %a, <vscale x 4 x i1> %b, <vscale x 4 x i1> %c, <vscale x 4 x i1> %d, <vscale x 40 x i1> %e, <vscale x 4 x i1> %f) noinline {
  %any = call i1 @llvm.vector.reduce.or.nxv4i1(<vscale x 4 x i1> %f)
  %sum = add <vscale x 40 x i32> %v, %v
  %picked = select <vscale x 40 x i1> %e, <vscale x 40 x i32> %sum, <vscale x 40 x i32> zeroinitializer
  %r = select i1 %any, <vscale x 40 x i32> %picked, <vscale x 40 x i32> %v
  ret <vscale x 40 x i32> %r
}

; run: i32 @in_memory(i32 21) == 42
define i32 @in_memory(i32 %x) {
  %one = insertelement <vscale x 40 x i32> poison, i32 %x, i32 0
  %v = shufflevector <vscale x 40 x i32> %one, <vscale x 40 x i32> poison, <vscale x 40 x i32> zeroinitializer
  %w = call <vscale x 40 x i32> @doubled(<vscale x 40 x i32> %v, <vscale x 4 x i1> zeroinitializer, <vscale x 4 x i1> zeroinitializer, <vscale x 4 x i1> zeroinitializer, <vscale x 4 x i1> zeroinitializer, <vscale x 40 x i1> splat (i1 true), <vscale x 4 x i1> splat (i1 true))
  %last = call <vscale x 4 x i32> @llvm.vector.extract.nxv4i32.nxv40i32(<vscale x 40 x i32> %w, i64 36)
  %r = call i32 @mean(<vscale x 4 x i32> %last)
  ret i32 %r
}

; Lanes 0 to 3 of a table, scattered in reverse and gathered again.
; run: <4 x i16> @indexed() == <i16 40, i16 30, i16 7, i16 10>
define <4 x i16> @indexed() {
  %table = alloca <4 x i16>
  store <4 x i16> splat (i16 7), ptr %table
  %steps = call <vscale x 4 x i64> @llvm.stepvector.nxv4i64()
  %first = call <vscale x 4 x i1> @llvm.get.active.lane.mask.nxv4i1.i64(i64 3, i64 7)
  %other = icmp ne <vscale x 4 x i64> %steps, splat (i64 1)
  %active = and <vscale x 4 x i1> %first, %other
  %back = sub <vscale x 4 x i64> splat (i64 3), %steps
  %values = call <vscale x 4 x i16> @llvm.vector.insert.nxv4i16.v4i16(<vscale x 4 x i16> zeroinitializer, <4 x i16> <i16 10, i16 20, i16 30, i16 40>, i64 0)
  %to = getelementptr i16, ptr %table, <vscale x 4 x i64> %back
  call void @llvm.masked.scatter.nxv4i16.nxv4p0(<vscale x 4 x i16> %values, <vscale x 4 x ptr> align 2 %to, <vscale x 4 x i1> %active)
  %from = getelementptr i16, ptr %table, <vscale x 4 x i64> %steps
  %got = call <vscale x 4 x i16> @llvm.masked.gather.nxv4i16.nxv4p0(<vscale x 4 x ptr> align 2 %from, <vscale x 4 x i1> %first, <vscale x 4 x i16> zeroinitializer)
  %r = call <4 x i16> @llvm.vector.extract.v4i16.nxv4i16(<vscale x 4 x i16> %got, i64 0)
  ret <4 x i16> %r
}

; The second of three interleaved vectors, through memory.
; run: i32 @middle() == 8
define i32 @middle() {
  %buffer = alloca <vscale x 12 x i32>
  %whole = call <vscale x 12 x i32> @llvm.vector.interleave3.nxv12i32(<vscale x 4 x i32> splat (i32 1), <vscale x 4 x i32> splat (i32 8), <vscale x 4 x i32> splat (i32 64))
  store <vscale x 12 x i32> %whole, ptr %buffer
  %again = load <vscale x 12 x i32>, ptr %buffer
  %pieces = call { <vscale x 4 x i32>, <vscale x 4 x i32>, <vscale x 4 x i32> } @llvm.vector.deinterleave3.nxv12i32(<vscale x 12 x i32> %again)
  %second = extractvalue { <vscale x 4 x i32>, <vscale x 4 x i32>, <vscale x 4 x i32> } %pieces, 1
  %r = call i32 @mean(<vscale x 4 x i32> %second)
  ret i32 %r
}
