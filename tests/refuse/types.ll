define i64 @f(i32 %x) { ret i64 %x }

define i64 @f(i32 %x) { ret i32 %x }

define void @f(float %x) { add float %x, %x ret void }

define void @f(ptr %x) { add ptr %x, %x ret void }

define void @f(i32 %x) { zext i32 %x to i8 ret void }

define void @f(i32 %x) { bitcast i32 %x to double ret void }

define void @f(i64 %x) { load i8, i64 %x ret void }

define void @f({ i8 } %x) { extractvalue { i8 } %x, 1 ret void }

define void @f(<2 x i8> %x) { shufflevector <2 x i8> %x, <2 x i8> %x, <1 x i32> <i32 4> ret void }

define void @f(i8 %x) { call i8 @llvm.umax.i8(i8 %x) ret void }

define void @f(i8 %x) { call i8 @llvm.bswap.i8(i8 %x) ret void }

define void @f(i8 %x) { switch i8 %x, label %a [ i8 1, label %a i8 1, label %a ] a: ret void }

@x = global [2 x i8] [i8 1]

@x = global float 0.1

@x = global i64 mul (i64 ptrtoint (ptr @x to i64), i64 2)

%hidden = type opaque
@x = global %hidden zeroinitializer

target triple = "aarch64-unknown-linux-gnu"
declare <8 x i8> @llvm.aarch64.neon.sqshrn.v8i8(<8 x i16>, i32)
define <8 x i8> @f(<8 x i16> %x) { %y = call <8 x i8> @llvm.aarch64.neon.sqshrn.v8i8(<8 x i16> %x, i32 9) ret <8 x i8> %y }
