define void @unknown_instruction() {
  call void asm sideeffect "nop; frobnicate", ""()
  ret void
}

define void @wrong_modifier(i32 %x) {
  call void asm sideeffect "incl ${0:t}", "r"(i32 %x)
  ret void
}

define void @missing_operand() {
  call void asm sideeffect "incl $3", ""()
  ret void
}

module asm ".byte 1000"
