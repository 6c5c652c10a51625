; Atomics of 16 bytes, and updates that give a condition.
; machine: x86_64-cx16 x86_64-v3
; except: interpreter
; needs: the machine's own instructions

define i128 @update(i128 %old, i128 %x) "target-features"="+cx16" {
  %cell = alloca i128, align 16
  store atomic i128 %old, ptr %cell release, align 16
  %before = atomicrmw add ptr %cell, i128 %x seq_cst, align 16
  %after = load atomic i128, ptr %cell acquire, align 16
  %both = xor i128 %before, %after
  ret i128 %both
}
; run: i128 @update(i128 18446744073709551615, i128 1) == 36893488147419103231
; run: i128 @update(i128 0, i128 0) == 0

define i128 @exchange(i128 %old, i128 %expected) "target-features"="+cx16" {
  %cell = alloca i128, align 16
  store i128 %old, ptr %cell
  %pair = cmpxchg ptr %cell, i128 %expected, i128 -2 seq_cst seq_cst, align 16
  %succeeded = extractvalue { i128, i1 } %pair, 1
  %now = load i128, ptr %cell
  %mark = zext i1 %succeeded to i128
  %result = add i128 %now, %mark
  ret i128 %result
}
; run: i128 @exchange(i128 18446744073709551621, i128 18446744073709551621) == -1
; run: i128 @exchange(i128 18446744073709551621, i128 5) == 18446744073709551621

declare i8 @llvm.x86.atomic.sub.cc.i32(ptr, i32, i32)
declare i8 @llvm.x86.atomic.or.cc.i16(ptr, i16, i32)

define i8 @reaches_zero(i32 %count) {
  %cell = alloca i32
  store i32 %count, ptr %cell
  %is_zero = call i8 @llvm.x86.atomic.sub.cc.i32(ptr %cell, i32 1, i32 4)
  ret i8 %is_zero
}
; run: i8 @reaches_zero(i32 1) == 1
; run: i8 @reaches_zero(i32 2) == 0

define i16 @set_bits(i16 %bits) {
  %cell = alloca i16
  store i16 4, ptr %cell
  %is_negative = call i8 @llvm.x86.atomic.or.cc.i16(ptr %cell, i16 %bits, i32 8)
  %now = load i16, ptr %cell
  %mark = zext i8 %is_negative to i16
  %result = add i16 %now, %mark
  ret i16 %result
}
; run: i16 @set_bits(i16 -32768) == -32763
; run: i16 @set_bits(i16 2) == 6
