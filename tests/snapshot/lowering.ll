; What the reader takes out of LLVM's IR: pointers, aggregates, phis and hints.
; show: read

%pair = type { i32, [4 x i64] }

define ptr @element(ptr %base, i32 %index) {
  %address = getelementptr inbounds %pair, ptr %base, i64 1, i32 1, i32 %index
  ret ptr %address
}

define { i32, i1 } @aggregates(i32 %a, i1 %is_first) {
entry:
  %sum = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 7, i32 %a)
  br i1 %is_first, label %join, label %other, !prof !0
other:
  %patched = insertvalue { i32, i1 } %sum, i1 false, 1
  br label %join
join:
  %result = phi { i32, i1 } [ %sum, %entry ], [ %patched, %other ]
  ret { i32, i1 } %result
}

define <4 x i32> @idioms(i32 %a) {
  %slot = alloca [3 x i32]
  call void @llvm.lifetime.start.p0(ptr %slot)
  %rotated = call i32 @llvm.fshl.i32(i32 %a, i32 %a, i32 3)
  %last = getelementptr i32, ptr %slot, i64 2
  store volatile i32 %rotated, ptr %last
  %is_small = icmp ugt i32 9, %a
  call void @llvm.assume(i1 %is_small)
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %slot) ]
  %one = insertelement <4 x i32> poison, i32 %a, i64 0
  %all = shufflevector <4 x i32> %one, <4 x i32> poison, <4 x i32> zeroinitializer
  ret <4 x i32> %all
}

@type = external constant ptr

declare i32 @personality(...)
declare fastcc signext i8 @callee(i16 zeroext, ptr nest, [2 x float]) cold

define i32 @exceptions() personality ptr @personality {
  %result = invoke fastcc signext i8 @callee(i16 zeroext 1, ptr nest null, [2 x float] [float 1.5, float undef]) to label %fine unwind label %pad
fine:
  %same = call i32 asm sideeffect "", "=r,0"(i32 5)
  ret i32 %same
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr @type filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
}

!0 = !{!"branch_weights", !"expected", i32 2000, i32 1}
