; Immediates fold into SVE instructions with the right signedness, and loops keep their predicate and addressing.
; machine: sve
; show: asm

define <vscale x 8 x i16> @sums(<vscale x 8 x i16> %a, <vscale x 8 x i1> %m) nounwind {
  %v0 = add <vscale x 8 x i16> %a, splat (i16 255)
  %v1 = add <vscale x 8 x i16> %v0, splat (i16 -256)
  %v2 = sub <vscale x 8 x i16> %v1, splat (i16 3)
  %v3 = add <vscale x 8 x i16> %v2, splat (i16 257)
  %v4 = call <vscale x 8 x i16> @llvm.uadd.sat.nxv8i16(<vscale x 8 x i16> %v3, <vscale x 8 x i16> splat (i16 -256))
  %v5 = call <vscale x 8 x i16> @llvm.sadd.sat.nxv8i16(<vscale x 8 x i16> %v4, <vscale x 8 x i16> splat (i16 32512))
  %r = call <vscale x 8 x i16> @llvm.sadd.sat.nxv8i16(<vscale x 8 x i16> %v5, <vscale x 8 x i16> splat (i16 -256))
  ret <vscale x 8 x i16> %r
}

define <vscale x 8 x i16> @products_and_extremes(<vscale x 8 x i16> %a, <vscale x 8 x i1> %m) nounwind {
  %v0 = mul <vscale x 8 x i16> %a, splat (i16 -128)
  %v1 = call <vscale x 8 x i16> @llvm.smin.nxv8i16(<vscale x 8 x i16> %v0, <vscale x 8 x i16> splat (i16 -128))
  %v2 = call <vscale x 8 x i16> @llvm.smax.nxv8i16(<vscale x 8 x i16> %v1, <vscale x 8 x i16> splat (i16 127))
  %v3 = call <vscale x 8 x i16> @llvm.umin.nxv8i16(<vscale x 8 x i16> %v2, <vscale x 8 x i16> splat (i16 255))
  %v4 = call <vscale x 8 x i16> @llvm.umax.nxv8i16(<vscale x 8 x i16> %v3, <vscale x 8 x i16> splat (i16 -2))
  %r = call <vscale x 8 x i16> @llvm.smin.nxv8i16(<vscale x 8 x i16> %v4, <vscale x 8 x i16> splat (i16 128))
  ret <vscale x 8 x i16> %r
}

define <vscale x 8 x i16> @logic_and_shifts(<vscale x 8 x i16> %a, <vscale x 8 x i1> %m) nounwind {
  %v0 = and <vscale x 8 x i16> %a, splat (i16 4080)
  %v1 = or <vscale x 8 x i16> %v0, splat (i16 -2)
  %v2 = xor <vscale x 8 x i16> %v1, splat (i16 3855)
  %v3 = shl <vscale x 8 x i16> %v2, splat (i16 15)
  %v4 = lshr <vscale x 8 x i16> %v3, splat (i16 1)
  %r = ashr <vscale x 8 x i16> %v4, splat (i16 15)
  ret <vscale x 8 x i16> %r
}

define <vscale x 8 x i1> @comparisons(<vscale x 8 x i16> %a, <vscale x 8 x i1> %m) nounwind {
  %x = icmp slt <vscale x 8 x i16> %a, splat (i16 -16)
  %y = icmp ugt <vscale x 8 x i16> %a, splat (i16 127)
  %z = icmp sgt <vscale x 8 x i16> %a, splat (i16 16)
  %e = xor <vscale x 8 x i1> %x, %y
  %r = or <vscale x 8 x i1> %e, %z
  ret <vscale x 8 x i1> %r
}

define <vscale x 8 x i16> @copies(<vscale x 8 x i16> %a, <vscale x 8 x i1> %m) nounwind {
  %z = select <vscale x 8 x i1> %m, <vscale x 8 x i16> splat (i16 -32768), <vscale x 8 x i16> zeroinitializer
  %k = select <vscale x 8 x i1> %m, <vscale x 8 x i16> splat (i16 -5), <vscale x 8 x i16> %a
  %r = add <vscale x 8 x i16> %z, %k
  ret <vscale x 8 x i16> %r
}

define void @scale(ptr %p, i64 %n, <vscale x 4 x i32> %factor) nounwind {
entry:
  %vscale = call i64 @llvm.vscale.i64()
  %step = shl i64 %vscale, 2
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %active = call <vscale x 4 x i1> @llvm.get.active.lane.mask.nxv4i1.i64(i64 %i, i64 %n)
  %at = getelementptr i16, ptr %p, i64 %i
  %short = call <vscale x 4 x i16> @llvm.masked.load.nxv4i16.p0(ptr align 2 %at, <vscale x 4 x i1> %active, <vscale x 4 x i16> poison)
  %long = sext <vscale x 4 x i16> %short to <vscale x 4 x i32>
  %scaled = sdiv <vscale x 4 x i32> %long, %factor
  %result = trunc <vscale x 4 x i32> %scaled to <vscale x 4 x i16>
  call void @llvm.masked.store.nxv4i16.p0(<vscale x 4 x i16> %result, ptr align 2 %at, <vscale x 4 x i1> %active)
  %next = add i64 %i, %step
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

declare void @ordinary()

; It keeps z8 to z23 and p4 to p15 for its caller, and spills its own value, under rules that need no vector length.
define <vscale x 4 x i32> @across_a_call(<vscale x 4 x i32> %a) {
  call void @ordinary()
  ret <vscale x 4 x i32> %a
}
