; with: x86_64
; has: .ldata,"awl"
; lacks: .lbss | .lrodata | movabsq $big
; with: x86_64 model=kernel
; has: leaq big(%rip)
; with: x86_64 model=medium
; has: .lbss,"awl" | .lrodata,"al" | movabsq $big | movabsq $unsized | movabsq $asked | leaq little(%rip) | callq use
; lacks: movabsq $exempt
; with: x86_64 model=medium pic
; has: movabsq $big@GOTOFF | R_X86_64_GOTOFF64
; with: x86_64 model=large
; has: movabsq $little | movabsq $use
; lacks: PLT32 | .rodata.cst
; with: aarch64 model=large
; has: #:abs_g3:big | R_AARCH64_MOVW_UABS_G0_NC | bl use
; lacks: .lbss | .rodata.cst
; with: aarch64 model=large pic
; refused: is not position-independent
; with: avr pic
; refused: is not position-independent
; with: aarch64 model=tiny
; has: R_AARCH64_ADR_PREL_LO21
; with: aarch64 model=kernel
; refused: no `kernel` code model
; with: riscv64
; has: %hi(big)
; with: riscv64 model=medium
; has: %pcrel_hi(big)
; lacks: %hi(
; with: riscv64 model=large
; has: R_RISCV_64 | jalr
; lacks: R_RISCV_CALL | hi(big)
; with: riscv32 model=large
; refused: no `large` code model
@big = internal global [100000 x i8] zeroinitializer
@table = internal constant [100000 x i8] zeroinitializer
@exempt = internal global [100000 x i8] zeroinitializer, code_model "small"
@asked = internal global i8 1, code_model "large"
@little = internal global i8 1
@unsized = external dso_local global [0 x i8]
declare void @use(ptr, ptr, ptr, ptr, ptr, ptr, double)
define void @all() {
  call void @use(ptr @big, ptr @table, ptr @exempt, ptr @asked, ptr @little, ptr @unsized, double 0.1)
  ret void
}

; with: x86_64
; has: movabsq $medium | leaq little(%rip)
@medium = dso_local global [11 x i8] zeroinitializer
@little = dso_local global [10 x i8] zeroinitializer
define { ptr, ptr } @both() { ret { ptr, ptr } { ptr @medium, ptr @little } }
!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"Code Model", i32 3}
!1 = !{i32 1, !"Large Data Threshold", i64 10}

; with: x86_64 pic
; has: callq *eager@GOTPCREL(%rip) | jmpq *eager@GOTPCREL(%rip) | *memcpy@GOTPCREL | lazy@PLT | R_X86_64_GOTPCRELX
; with: aarch64 pic
; has: :got:eager | :got:memcpy | bl lazy
; with: riscv64 pic
; has: %got_pcrel_hi(eager) | call lazy
declare void @eager() nonlazybind
declare void @lazy()
define void @calls(ptr %to, ptr %from, i64 %size) {
  call void @llvm.memcpy(ptr %to, ptr %from, i64 %size, i1 false)
  call void @lazy()
  call void @eager()
  tail call void @eager()
  ret void
}
!llvm.module.flags = !{!0}
!0 = !{i32 7, !"RtLibUseGOT", i32 1}
