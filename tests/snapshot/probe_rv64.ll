; A large frame touches each of its pages, so that it cannot step over a guard page.
; triple: riscv64
; show: asm

declare void @fill(ptr)

define void @large() "probe-stack"="inline-asm" {
  %buffer = alloca [20000 x i8]
  call void @fill(ptr %buffer)
  ret void
}
