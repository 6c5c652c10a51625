; with: powerpcspe-linux-gnu
; has: efdmul | efsmul | Machine: PowerPC
; with: powerpcspe-linux-gnu +efpu2
; has: __kerf.fmul.f64 | efsmul
; lacks: efdmul | evmerge
; with: powerpcspe-linux-gnu -hard-float
; has: __kerf.fmul.f64 | __kerf.fmul.f32
; lacks: efs | evmerge
; with: powerpcspe-linux-gnu -spe
; refused: cannot be passed
; with: powerpcspe-linux-gnu +altivec
; refused: no float or vector registers
; with: powerpc-linux-gnu
; refused: only `powerpcspe`
define float @square(double %a) {
  %wide = fmul double %a, %a
  %narrow = fptrunc double %wide to float
  %square = fmul float %narrow, %narrow
  ret float %square
}

; with: powerpcspe-linux-gnu
; has: -28680 | R_PPC_REL24 | bl __kerf.floor.f64 | bl sin
; with: powerpcspe-linux-gnu pic
; has: bl sin@plt | R_PPC_REL16_HA
; with: powerpcspe-none +longcall
; has: __stack_chk_guard | bctrl
; lacks: bl sin
define double @calls(double %a) sspreq {
  %whole = call double @llvm.floor.f64(double %a)
  %sine = call double @llvm.sin.f64(double %whole)
  ret double %sine
}

; Other compilers take two registers from the named one on.
; with: powerpcspe
; refused: cannot take this i64
define void @named_pair(i64 %a) {
  call void asm sideeffect "", "{r3}"(i64 %a)
  ret void
}
