define void @f() «align 64» «alignstack(64)» «nounwind» { call void @g() ret void }
declare void @g() «nonlazybind»

define void @f(ptr %p, i8 %x) {
  call void @g(ptr «byval([4 x i64])» %p, ptr «nest» %p, i8 «signext» %x, i8 «zeroext» %x)
  ret void
}
define void @h(ptr «sret(i64)» %p) { ret void }
declare void @g(ptr, ptr, i8, i8)

define void @f(i1 %c) optsize {
  br i1 %c, label %a, label %b
a:
  call void @h(i32 1)
  call void @g() «nomerge»
  br label %end
b:
  call void @h(i32 2)
  call void @g()
  br label %end
end:
  call void @h(i32 3)
  ret void
}
declare void @g()
declare void @h(i32)

define void @f(i1 %c) optsize {
  br i1 %c, label %a, label %b
a:
  call void @h(i32 1)
  call void @g() «noduplicate»
  br label %end
b:
  call void @h(i32 2)
  call void @g()
  br label %end
end:
  call void @h(i32 3)
  ret void
}
declare void @g()
declare void @h(i32)

define void @f(i1 %c) optsize {
  br i1 %c, label %a, label %b
a:
  call void @h(i32 1)
  call void @g() «convergent»
  br label %end
b:
  call void @h(i32 2)
  call void @g()
  br label %end
end:
  call void @h(i32 3)
  ret void
}
declare void @g()
declare void @h(i32)

define i32 @f(i1 %c) {
  br i1 %c, label %a, label %b
a:
  call void @g() «cold»
  br label %b
b:
  call void @h()
  ret i32 0
}
declare void @g()
declare void @h()

define i32 @f(i1 %c) {
  br i1 %c, label %a, label %b
a:
  call void @g() «noreturn»
  br label %b
b:
  call void @h()
  ret i32 0
}
declare void @g()
declare void @h()

define void @f() { ret void }
define void @g() «optsize» { ret void }
define void @h() «minsize» { ret void }

define i32 @f(i32 %x) noinline «optnone» { %y = udiv i32 %x, 7 ret i32 %y }

define void @f() «naked» "frame-pointer"="all" { call void asm sideeffect "ret", ""() unreachable }

define i32 @f(ptr %p, ptr %q) { %y = call i32 @bcmp(ptr %p, ptr %q, i64 8) «nobuiltin» ret i32 %y }
define i32 @g(ptr %p, ptr %q) «"no-builtins"» { %y = call i32 @bcmp(ptr %p, ptr %q, i64 8) ret i32 %y }
declare i32 @bcmp(ptr, ptr, i64)

define void @f(ptr %p, ptr %q) «noimplicitfloat» {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 32, i1 false)
  ret void
}

define void @f() «noredzone» { %p = alloca i64 store volatile i64 0, ptr %p ret void }

define void @f() { tail call void @g() ret void }
declare void @g() «returns_twice»

define void @f() «ssp» { %p = alloca [16 x i8] call void @use(ptr %p) ret void }
define void @g() «sspstrong» { %p = alloca i8 call void @use(ptr %p) ret void }
define void @h() «sspreq» { ret void }
declare void @use(ptr)

define void @f() nounwind «uwtable» { ret void }

define i32 @f(i32 %x) «"target-cpu"="haswell"» { %y = call i32 @llvm.ctpop.i32(i32 %x) ret i32 %y }
define i32 @g(i32 %x) «"target-features"="+popcnt"» { %y = call i32 @llvm.ctpop.i32(i32 %x) ret i32 %y }
define float @h(float %x) «"use-soft-float"="true"» { %y = fadd float %x, %x ret float %y }

define <8 x i64> @tuned(<8 x i64> %a, <8 x i64> %b) #0 «"tune-cpu"="znver4"» "min-legal-vector-width"="0" { ret <8 x i64> %b }
define <8 x i64> @long(<8 x i64> %a, <8 x i64> %b) #0 «"prefer-vector-width"="512"» "min-legal-vector-width"="0" { ret <8 x i64> %b }
define <8 x i64> @short(<8 x i64> %a, <8 x i64> %b) #0 «"min-legal-vector-width"="256"» { ret <8 x i64> %b }
attributes #0 = { "target-cpu"="skx" }

define void @f() «"frame-pointer"="all"» { ret void }
define void @g() «"stackrealign"» { call void @f() ret void }
define void @h() «"disable-tail-calls"="true"» { tail call void @f() ret void }
define void @i() «"no_caller_saved_registers"» { call void asm sideeffect "", "~{rcx}"() ret void }

define void @f(ptr %p) «"frame-pointer"="reserved"» {
  br label %again
again:
  call void asm sideeffect "", "~{rax},~{rbx},~{rcx},~{rdx},~{rsi},~{rdi},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15}"()
  store volatile i8 0, ptr %p
  br label %again
}

define void @f() «"probe-stack"="inline-asm"» «"stack-probe-size"="1024"» {
  %p = alloca [9000 x i8]
  store volatile i8 0, ptr %p
  ret void
}

define void @f(i32 %x, ptr %p) «"no-jump-tables"="true"» {
  switch i32 %x, label %e [i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 4, label %f]
a: store i8 1, ptr %p  ret void
b: store i8 2, ptr %p  ret void
c: store i8 3, ptr %p  ret void
d: store i8 4, ptr %p  ret void
f: store i8 5, ptr %p  ret void
e: ret void
}

define void @f() «"patchable-function-entry"="2"» «"patchable-function-prefix"="2"» { ret void }
define void @g() «"fentry-call"="true"» «"implicit-section-name"="fast"» { ret void }

define void @f() «"instrument-function-entry"="__cyg_profile_func_enter"» «"instrument-function-entry-inlined"="mcount"»
    «"instrument-function-exit"="__cyg_profile_func_exit"» «"instrument-function-exit-inlined"="__cyg_profile_func_exit"» {
  ret void
}

define void @f() { call void @g() ret void }
declare void @g() «"dontcall-warn"="slow"»

define void @f() «"warn-stack-size"="4"» { call void @f() ret void }

; fails
define void @f() { call void @g() ret void }
declare void @g() «"dontcall-error"="wrong"»

@zero = global i32 0 «"bss-section"="a"»
@one = global i32 1 «"data-section"="b"»
@two = constant i32 2 «"rodata-section"="c"»
@address = constant ptr @two «"relro-section"="d"»

define void @f() «prefix { i32, i32 } { i32 1, i32 2 }» «prologue i8 144» { ret void }

target triple = "aarch64-linux-gnu"
define void @f() «"branch-target-enforcement"» { ret void }
define void @g() «"sign-return-address"="all"» «"sign-return-address-key"="b_key"» { ret void }

target triple = "riscv64-linux-gnu"
define void @f() «"interrupt"="machine"» { ret void }

target triple = "avr"
define void @f() addrspace(1) «"signal"» { ret void }
