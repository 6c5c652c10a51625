; with: x86_64
; has: 4(%rdi,%rsi,4)
define i32 @next(ptr %p, i64 %i) {
  %j = add i64 %i, 1
  %q = getelementptr i32, ptr %p, i64 %j
  %x = load i32, ptr %q
  ret i32 %x
}

; with: x86_64
; has: adcq
; lacks: setb
define i64 @count(i64 %n, i32 %x, i32 %y) {
  %less = icmp ult i32 %x, %y
  %one = zext i1 %less to i64
  %r = add i64 %n, %one
  ret i64 %r
}

; with: x86_64
; has: xorl
; lacks: movzbl
define i32 @less(i32 %x, i32 %y) {
  %less = icmp slt i32 %x, %y
  %r = zext i1 %less to i32
  ret i32 %r
}

; with: x86_64 +avx
; lacks: vzeroupper
define void @clean_call(i1 %c, ptr %p) {
  br i1 %c, label %wide, label %call
wide:
  %x = load volatile <8 x float>, ptr %p
  unreachable
call:
  call void @g()
  ret void
}
declare void @g()

; with: aarch64
; has: :lo12:word]
@word = internal global i32 0
define i32 @variable() {
  %x = load i32, ptr @word
  ret i32 %x
}

; with: riscv64
; has: 1568(
define i32 @far_field(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 30240
  %x = load i32, ptr %q
  ret i32 %x
}

; with: x86_64
; has: 4(%rdi,%rdx,4) | 4(%rsi,%rdx,4)
define void @shared_index(ptr %from, ptr %to, i64 %i) {
  %j = add i64 %i, 1
  %p = getelementptr i32, ptr %from, i64 %j
  %x = load i32, ptr %p
  %q = getelementptr i32, ptr %to, i64 %j
  store i32 %x, ptr %q
  ret void
}

; with: x86_64
; lacks: pmuludq | imulq
define <2 x ptr> @constant_indices(ptr %p) {
  %q = getelementptr [3 x i32], ptr %p, <2 x i64> <i64 5, i64 -7>
  ret <2 x ptr> %q
}

; The instructions read only the lower halves, so nothing needs to extend those.
; with: x86_64 +sse4.1
; has: pmuludq | pmuldq
; lacks: pand | psllq
define void @half_products(<2 x i64> %a, <2 x i64> %b, ptr %unsigned, ptr %signed) {
  %low = and <2 x i64> %a, splat (i64 4294967295)
  %high = lshr <2 x i64> %b, splat (i64 32)
  %u = mul <2 x i64> %low, %high
  store <2 x i64> %u, ptr %unsigned
  %raised = shl <2 x i64> %a, splat (i64 32)
  %extended = ashr <2 x i64> %raised, splat (i64 32)
  %s = mul <2 x i64> %extended, splat (i64 -3)
  store <2 x i64> %s, ptr %signed
  ret void
}
