; GCC's convention for the 68HC12, against assembly text on the other side of each call. `main` gives the number of the
; first check that fails.

; Each overwrites Y, as any callee may.
module asm "words: subd 2,sp"
module asm "       subd 4,sp"
module asm "       ldy #0"
module asm "       rts"
module asm "long_first: subd 2,sp"
module asm "       exg d,x"
module asm "       ldy #0"
module asm "       rts"
module asm "long_second: ldx 4,sp"
module asm "       addd 2,sp"
module asm "       rts"
module asm "bytes: subb 3,sp"
module asm "       ldaa #0x55"
module asm "       rts"
module asm "wide:  tfr d,x"
module asm "       movw 2,sp,6,x"
module asm "       movw 4,sp,4,x"
module asm "       movw 6,sp,2,x"
module asm "       movw 8,sp,0,x"
module asm "       rts"
module asm "caller: movw #0x5678,2,-sp"
module asm "       movw #0x1234,2,-sp"
module asm "       movw #0x7703,2,-sp"
module asm "       ldd #0x6602"
module asm "       jsr callee"
module asm "       leas 6,sp"
module asm "       rts"

declare i16 @words(i16, i16, i16)
declare i32 @long_first(i32, i16)
declare i32 @long_second(i16, i32)
declare zeroext i8 @bytes(i8 zeroext, i8 zeroext)
declare i64 @wide(i64)
declare i32 @caller()

; Named like registers.
@x = global ptr @long_first
@d = global i16 6

define i32 @callee(i8 zeroext %first, i8 zeroext %second, i32 %third) {
  %a = zext i8 %first to i32
  %b = zext i8 %second to i32
  %product = mul i32 %a, %b
  %sum = add i32 %product, %third
  ret i32 %sum
}

; The argument takes D and X, and the frame pointer Y, which the callee does not keep.
define i32 @growing(i16 %count) noinline {
  %kept = alloca i16
  store volatile i16 3, ptr %kept
  %room = alloca i16, i16 %count
  store volatile i16 %count, ptr %room
  %target = load volatile ptr, ptr @x
  %swapped = call i32 %target(i32 u0x12345678, i16 8)
  %first = load volatile i16, ptr %kept
  %second = load volatile i16, ptr %room
  %product = mul i16 %first, %second
  %extended = zext i16 %product to i32
  %sum = add i32 %swapped, %extended
  ret i32 %sum
}

define i32 @no_room_for_a_tail_call(i32 %a) noinline "frame-pointer"="all" {
  %target = load volatile ptr, ptr @negation
  %result = tail call i32 %target(i32 %a)
  ret i32 %result
}

@negation = global ptr @negate

define i32 @negate(i32 %a) {
  %negated = sub i32 0, %a
  ret i32 %negated
}

define i32 @main() {
  %count = load volatile i16, ptr @d
  %1 = call i16 @words(i16 1000, i16 100, i16 1)
  %2 = call i32 @long_first(i32 u0x12345678, i16 8)
  %3 = call i32 @long_second(i16 1, i32 u0x12345678)
  %4 = call zeroext i8 @bytes(i8 zeroext 9, i8 zeroext 2)
  %5 = call i64 @wide(i64 u0x1111222233334444)
  %6 = call i32 @caller()
  %7 = call i32 @growing(i16 %count)
  %8 = call i32 @no_room_for_a_tail_call(i32 u0x10000)
  %9 = call i16 (i16, ...) @words(i16 1000, i16 100, i16 1)
  %byte = zext i8 %4 to i16
  %is1 = icmp eq i16 %1, 899
  %is2 = icmp eq i32 %2, u0x56701234
  %is3 = icmp eq i32 %3, u0x56781235
  %is4 = icmp eq i16 %byte, 7
  %is5 = icmp eq i64 %5, u0x4444333322221111
  %is6 = icmp eq i32 %6, u0x1234567e
  %is7 = icmp eq i32 %7, u0x56701246
  %is8 = icmp eq i32 %8, -65536
  %is9 = icmp eq i16 %9, 899
  %is10 = call i1 @two_words()
  %after9 = select i1 %is10, i32 0, i32 10
  %after8 = select i1 %is9, i32 %after9, i32 9
  %after7 = select i1 %is8, i32 %after8, i32 8
  %after6 = select i1 %is7, i32 %after7, i32 7
  %after5 = select i1 %is6, i32 %after6, i32 6
  %after4 = select i1 %is5, i32 %after5, i32 5
  %after3 = select i1 %is4, i32 %after4, i32 4
  %after2 = select i1 %is3, i32 %after3, i32 3
  %after1 = select i1 %is2, i32 %after2, i32 2
  %status = select i1 %is1, i32 %after1, i32 1
  ret i32 %status
}

; X is free for a second word, but does not get it.
module asm "difference: subd 2,sp"
module asm "       rts"
declare i16 @difference(i16, i16)

define i1 @two_words() noinline {
  %result = call i16 @difference(i16 500, i16 77)
  %is_right = icmp eq i16 %result, 423
  ret i1 %is_right
}
