; with: avr cpu=attiny85
; has: rcall __mulhi3
; lacks: mul r
; with: avr cpu=atmega328p
; has: mul r
define i16 @product(i16 %a, i16 %b) {
  %product = mul i16 %a, %b
  ret i16 %product
}

; The chip of the functions counts for Kerf's own routines and for the object.
; with: avr cpu=atmega328p
; has: __kerf.udiv.i128 | EF_AVR_ARCH_AVR2
; lacks: mul r | movw r
define i128 @quotient(i128 %a, i128 %b) "target-cpu"="at90s8515" {
  %quotient = udiv i128 %a, %b
  ret i128 %quotient
}

; with: avr cpu=attiny85
; refused: `mul`
define void @written() {
  call void asm sideeffect "mul r2, r3", ""()
  ret void
}

; with: avr cpu=attiny2313
; has: sbi 5, 3 | cbi 5, 0
; lacks: ori | andi
define void @bits() {
  %old = load volatile i8, ptr inttoptr (i16 37 to ptr)
  %set = or i8 %old, 8
  store volatile i8 %set, ptr inttoptr (i16 37 to ptr)
  %again = load volatile i8, ptr inttoptr (i16 37 to ptr)
  %cleared = and i8 %again, -2
  store volatile i8 %cleared, ptr inttoptr (i16 37 to ptr)
  ret void
}

; with: avr cpu=attiny2313
; has: out 61,
; lacks: out 62, | , 62
declare void @use(ptr)
define void @frame() {
  %slot = alloca [20 x i8]
  call void @use(ptr %slot)
  ret void
}

; with: avr cpu=atmega1284p
; has: elpm
; with: avr cpu=atmega328p
; refused: no `load` in address space 2
define i8 @far(ptr addrspace(2) %place) {
  %byte = load i8, ptr addrspace(2) %place
  ret i8 %byte
}

; with: avr
; refused: cannot write to flash
define void @write(ptr addrspace(1) %place) {
  store i8 0, ptr addrspace(1) %place
  ret void
}

; with: avr
; refused: a `byval` argument cannot be in address space 1
define void @copied(ptr addrspace(1) byval(i32) %place) {
  ret void
}
