; with: x86_64 cpu=arrowlake
; has: %ymm1
; with: x86_64 +avx512vl
; has: %ymm1
; with: x86_64 cpu=haswell -sse4.1
; lacks: ymm
; with: x86_64 cpu=pentium9
; refused: no processor `pentium9`
; with: x86_64 +avx3
; refused: no feature `avx3`
; with: x86_64 +retpoline
; refused: `+retpoline` is not supported
; with: riscv32 +64bit
; refused: the triple has the other width
; with: riscv32 +e
; refused: all 32 registers
; with: riscv64 +v
; refused: cannot be passed to or from another module
; with: avr -sram
; refused: is not supported
define <8 x float> @second(<8 x float> %a, <8 x float> %b) { ret <8 x float> %b }

; with: x86_64 cpu=x86-64-v3
; has: %ymm3
; with: x86_64 cpu=x86-64-v4
; has: %zmm1
define <16 x float> @second(<16 x float> %a, <16 x float> %b) { ret <16 x float> %b }

; with: x86_64 cpu=x86-64-v4
; has: %ymm3
; with: x86_64 cpu=znver4
; has: %zmm1
define <16 x float> @second(<16 x float> %a, <16 x float> %b) "min-legal-vector-width"="256" { ret <16 x float> %b }

; with: x86_64
; refused: `+lvi-cfi` is not supported: Kerf does not harden code against speculative execution, in `hardened`
declare void @elsewhere() "target-features"="+seses"
define void @hardened() "target-features"="+lvi-cfi" { ret void }

; Kerf's own routines are compiled as their callers are, each way under its own name.
; with: x86_64
; has: __kerf.udiv.i256.i256: | __kerf.udiv.i256.i256.no_x87.no_sse2.soft:
define i256 @usual(i256 %a, i256 %b) { %q = udiv i256 %a, %b ret i256 %q }
define i256 @soft(i256 %a, i256 %b) "target-features"="+soft-float" { %q = udiv i256 %a, %b ret i256 %q }

; with: x86_64
; has: __kerf.udiv
; lacks: xmm
define i256 @soft(i256 %a, i256 %b) "target-features"="-sse" { %q = udiv i256 %a, %b ret i256 %q }

; with: avr +avr25
; has: __kerf. | EF_AVR_ARCH_AVR25
; lacks: mul r
define i128 @small(i128 %a, i128 %b) "target-cpu"="attiny85" { %q = udiv i128 %a, %b ret i128 %q }

; with: riscv32 +forced-atomics
; has: __sync_val_compare_and_swap_4 | fence r, rw
; lacks: __atomic
; with: riscv32 +zalrsc
; has: lr.w
; lacks: amoadd | call
define i32 @count(ptr %p) {
  %old = atomicrmw add ptr %p, i32 1 seq_cst, align 4
  %new = load atomic i32, ptr %p acquire, align 4
  ret i32 %new
}

; with: riscv64
; has: .attribute 5, "rv64i2p1_m2p0_c2p0" | Value: rv64i2p1_m2p0_c2p0 | RVC | .option arch, +zbb | .option norvc
; with: riscv64 +ztso
; has: TSO
define i64 @plain(i64 %a) "target-features"="+m,+c" { ret i64 %a }
define i64 @chosen(i64 %a) "target-features"="+m,+zbb" { %n = call i64 @llvm.ctpop(i64 %a) ret i64 %n }
!llvm.module.flags = !{!0}
!0 = !{i32 6, !"riscv-isa", !1}
!1 = !{!"rv64i2p1_m2p0_c2p0_zmmul1p0_zca1p0"}

; with: avr cpu=atmega2560 -mul
; has: EF_AVR_ARCH_AVR6
; lacks: mul r
define i8 @product(i8 %a, i8 %b) { %product = mul i8 %a, %b ret i8 %product }
