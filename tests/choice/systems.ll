; with: x86_64-linux-gnu
; has: %fs:40
; with: x86_64-linux-gnu model=kernel
; has: %gs:40
; with: x86_64-fuchsia
; has: %fs:16
; with: x86_64-unknown-freebsd14 pic
; has: __stack_chk_guard@GOTPCREL
; with: x86_64-none-elf
; has: __stack_chk_guard(%rip)
; with: aarch64-linux-android
; has: TPIDR_EL0
; with: aarch64-linux-gnu
; has: __stack_chk_guard
; with: x86_64-unknown-openbsd
; refused: OpenBSD's stack protector
; with: x86_64-linux-gnux32
; refused: 32-bit pointers
; with: aarch64_be-linux-gnu
; refused: little-endian
; with: x86_64-unknown-plan9
; refused: does not know the system `plan9`
; with: arm64-apple-macosx14
; refused: only ELF
define void @guarded() sspreq { ret void }

; with: x86_64-linux-gnu
; has: __stack_chk_guard
define void @guarded() sspreq { ret void }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"stack-protector-guard", !"global"}

; with: x86_64-linux-gnu
; has: canary(%rip) | %gs:
define void @guarded() sspreq { ret void }
!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"stack-protector-guard-reg", !"gs"}
!1 = !{i32 1, !"stack-protector-guard-symbol", !"canary"}

; with: aarch64-linux-gnu
; has: mrs | 1224
; lacks: __stack_chk_guard
; with: riscv64-linux-gnu
; refused: `-mstack-protector-guard=sysreg`
define void @guarded() sspreq { ret void }
!llvm.module.flags = !{!0, !1, !2}
!0 = !{i32 1, !"stack-protector-guard", !"sysreg"}
!1 = !{i32 1, !"stack-protector-guard-reg", !"sp_el0"}
!2 = !{i32 1, !"stack-protector-guard-offset", i32 1224}

; with: riscv64-linux-gnu
; has: tp | 64
; lacks: __stack_chk_guard
define void @guarded() sspreq { ret void }
!llvm.module.flags = !{!0, !1, !2}
!0 = !{i32 1, !"stack-protector-guard", !"tls"}
!1 = !{i32 1, !"stack-protector-guard-reg", !"tp"}
!2 = !{i32 1, !"stack-protector-guard-offset", i32 64}

; with: aarch64-linux-android29
; has: tprel
; with: aarch64-linux-android24
; refused: `own` is thread-local
@own = dso_local thread_local global i32 0
define i32 @read() { %value = load i32, ptr @own ret i32 %value }

; with: riscv64-linux-gnu
; has: call __riscv_flush_icache
; with: riscv32-none-elf +zifencei
; has: fence.i
; lacks: call
; with: riscv64-unknown-freebsd
; has: __clear_cache
; with: aarch64-linux-gnu
; has: __clear_cache
define void @publish(ptr %start, ptr %end) { call void @llvm.clear_cache(ptr %start, ptr %end) ret void }

; with: riscv32
; has: rdcycle a | rdcycleh | rdtime a | rdtimeh
; with: riscv64
; has: rdcycle a | rdtime a
; lacks: rdcycleh
define i64 @elapsed() {
  %cycles = call i64 @llvm.readcyclecounter()
  %ticks = call i64 @llvm.readsteadycounter()
  %sum = add i64 %cycles, %ticks
  ret i64 %sum
}

; with: x86_64
; refused: `__ptr32` (address space 270) is not supported
@narrow = global ptr addrspace(270) null

; with: x86_64
; refused: memory operand in address space 256
define void @bump(ptr addrspace(256) %p) { call void asm "incl $0", "=*m"(ptr addrspace(256) elementtype(i32) %p) ret void }
