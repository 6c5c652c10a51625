; Intrinsics whose instructions not every machine that runs the tests has.
; triple: x86_64-unknown-linux-gnu
; show: asm

define void @in_halves(ptr %p, ptr %q) #0 {
  %a = load <8 x i64>, ptr %p
  %b = load <8 x i64>, ptr %q
  %product = call <8 x i64> @llvm.x86.pclmulqdq.512(<8 x i64> %a, <8 x i64> %b, i8 16)
  %round = call <8 x i64> @llvm.x86.aesni.aesenc.512(<8 x i64> %product, <8 x i64> %b)
  store <8 x i64> %round, ptr %p
  ret void
}

define <4 x i32> @hash(<4 x i32> %a, <4 x i32> %b, <4 x i32> %k) #1 {
  %two = call <4 x i32> @llvm.x86.sha256rnds2(<4 x i32> %a, <4 x i32> %b, <4 x i32> %k)
  %four = call <4 x i32> @llvm.x86.sha1rnds4(<4 x i32> %two, <4 x i32> %b, i8 2)
  ret <4 x i32> %four
}

define i32 @random(ptr %p) #1 {
  %both = call { i64, i32 } @llvm.x86.rdrand.64()
  %number = extractvalue { i64, i32 } %both, 0
  store i64 %number, ptr %p
  %is_valid = extractvalue { i64, i32 } %both, 1
  ret i32 %is_valid
}

declare <8 x i64> @llvm.x86.pclmulqdq.512(<8 x i64>, <8 x i64>, i8)
declare <8 x i64> @llvm.x86.aesni.aesenc.512(<8 x i64>, <8 x i64>)
declare <4 x i32> @llvm.x86.sha256rnds2(<4 x i32>, <4 x i32>, <4 x i32>)
declare <4 x i32> @llvm.x86.sha1rnds4(<4 x i32>, <4 x i32>, i8)
declare { i64, i32 } @llvm.x86.rdrand.64()

attributes #0 = { nounwind "target-features"="+avx2,+avx512f,+vaes,+vpclmulqdq" }
attributes #1 = { nounwind "target-features"="+sha,+rdrnd" }
