target triple = "riscv64"
define win64cc void @f() { ret void }

declare x86_intrcc void @handler(ptr byval(i64))
define void @f(ptr %frame) { call x86_intrcc void @handler(ptr byval(i64) %frame) ret void }

define x86_intrcc i32 @f() { ret i32 0 }

declare void @use(ptr)
define void @f() naked { %slot = alloca i32 call void @use(ptr %slot) unreachable }

target triple = "riscv64"
define void @f() "sign-return-address"="all" { ret void }

declare preserve_mostcc void @g(i64)
define preserve_mostcc void @f(i64) { musttail call preserve_mostcc void @g(i64 1) ret void }

declare void @use(ptr)
define void @f(i64 %size) { %slot = alloca i8, i64 %size call void @use(ptr %slot) call void asm "nop", "~{rbp}"() ret void }
