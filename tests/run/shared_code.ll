; Code that is computed once or shared: repeated addresses, common tails, restated constants and delayed steps.

@words = internal global [8 x i32] [i32 1, i32 2, i32 4, i32 8, i32 16, i32 32, i32 64, i32 128]
@cell = internal global i32 0

define internal void @note(i32 %x) noinline {
  %old = load i32, ptr @cell
  %scaled = mul i32 %old, 10
  %new = add i32 %scaled, %x
  store i32 %new, ptr @cell
  ret void
}

; Three arms end alike for different lengths, and two with a select whose comparisons differ.
define i32 @tails(i32 %arm, i32 %x) {
entry:
  store i32 0, ptr @cell
  switch i32 %arm, label %end [i32 0, label %a i32 1, label %b i32 2, label %c i32 3, label %d i32 4, label %e]
a:
  call void @note(i32 1)
  call void @note(i32 8)
  call void @note(i32 9)
  br label %end
b:
  call void @note(i32 2)
  call void @note(i32 8)
  call void @note(i32 9)
  br label %end
c:
  call void @note(i32 3)
  call void @note(i32 9)
  br label %end
d:
  %low = icmp ult i32 %x, 5
  %first = select i1 %low, i32 %x, i32 %arm
  call void @note(i32 %first)
  br label %end
e:
  %lower = icmp ult i32 %x, 2
  %second = select i1 %lower, i32 %x, i32 %arm
  call void @note(i32 %second)
  br label %end
end:
  %all = load i32, ptr @cell
  ret i32 %all
}
; run: i32 @tails(i32 0, i32 0) == 189
; run: i32 @tails(i32 1, i32 0) == 289
; run: i32 @tails(i32 2, i32 0) == 39
; run: i32 @tails(i32 3, i32 2) == 2
; run: i32 @tails(i32 4, i32 2) == 4
; run: i32 @tails(i32 5, i32 0) == 0

define i32 @early_exits(i32 %x) {
entry:
  %is_one = icmp eq i32 %x, 1
  br i1 %is_one, label %end, label %second
second:
  %is_two = icmp eq i32 %x, 2
  br i1 %is_two, label %end, label %third
third:
  %is_three = icmp eq i32 %x, 3
  br i1 %is_three, label %end, label %fourth
fourth:
  %is_four = icmp eq i32 %x, 4
  br i1 %is_four, label %end, label %other
other:
  br label %end
end:
  %r = phi i32 [-2, %entry], [-2, %second], [7, %third], [-2, %fourth], [%x, %other]
  ret i32 %r
}
; run: i32 @early_exits(i32 2) == -2
; run: i32 @early_exits(i32 3) == 7
; run: i32 @early_exits(i32 4) == -2
; run: i32 @early_exits(i32 5) == 5

define i32 @unrolled() {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%both, %loop]
  %next = add i64 %i, 2
  %odd = or disjoint i64 %i, 1
  %even = add i64 %next, -2
  %p = getelementptr i32, ptr @words, i64 %even
  %q = getelementptr i32, ptr @words, i64 %odd
  %r = getelementptr i32, ptr @words, i64 %i
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %c = load i32, ptr %r
  %product = mul i32 %a, %b
  %less = sub i32 %product, %c
  %both = add i32 %sum, %less
  %more = icmp ult i64 %next, 8
  br i1 %more, label %loop, label %end
end:
  ret i32 %both
}
; run: i32 @unrolled() == 8653

; The second sum is the first again, but its carry is read.
define i32 @carry_of_a_repeat(i32 %x, i32 %y) {
  %plain = add i32 %x, %y
  store volatile i32 %plain, ptr @cell
  %other = add i32 %y, 1
  store volatile i32 %other, ptr @cell
  %pair = call {i32, i1} @llvm.uadd.with.overflow.i32(i32 %x, i32 %y)
  %carry = extractvalue {i32, i1} %pair, 1
  %sum = extractvalue {i32, i1} %pair, 0
  %r = select i1 %carry, i32 %sum, i32 77
  ret i32 %r
}
; run: i32 @carry_of_a_repeat(i32 -1, i32 5) == 4
; run: i32 @carry_of_a_repeat(i32 1, i32 -2) == 77

; An increment leaves the carry flag alone on some machines.
define i64 @count_up(i32 %x) {
  %pair = call {i32, i1} @llvm.uadd.with.overflow.i32(i32 %x, i32 1)
  %carry = extractvalue {i32, i1} %pair, 1
  %r = zext i1 %carry to i64
  ret i64 %r
}
; run: i64 @count_up(i32 -1) == 1
; run: i64 @count_up(i32 -2) == 0

define i32 @count_orders(i32 %x, i32 %y) {
  %below = icmp ult i32 %x, %y
  %above = icmp ugt i32 %x, %y
  %at_least = icmp uge i32 %x, %y
  %at_most = icmp ule i32 %x, %y
  %a = zext i1 %below to i32
  %b = zext i1 %above to i32
  %c = zext i1 %at_least to i32
  %d = zext i1 %at_most to i32
  %first = add i32 %x, %a
  %twice = shl i32 %first, 4
  %second = sub i32 %twice, %b
  %again = shl i32 %second, 4
  %third = add i32 %again, %c
  %last = shl i32 %third, 4
  %r = sub i32 %last, %d
  ret i32 %r
}
; run: i32 @count_orders(i32 1, i32 2) == 8191
; run: i32 @count_orders(i32 1, i32 1) == 4111
; run: i32 @count_orders(i32 1, i32 0) == 3856

define i8 @loaded_switch(i8 %x) {
entry:
  store volatile i8 %x, ptr @cell
  %y = load volatile i8, ptr @cell
  switch i8 %y, label %end [i8 -1, label %a i8 -2, label %b i8 -128, label %a i8 127, label %b i8 126, label %a i8 0, label %b]
a:
  br label %end
b:
  br label %end
end:
  %r = phi i8 [0, %entry], [1, %a], [2, %b]
  ret i8 %r
}
; run: i8 @loaded_switch(i8 -1) == 1
; run: i8 @loaded_switch(i8 -2) == 2
; run: i8 @loaded_switch(i8 -3) == 0
; run: i8 @loaded_switch(i8 -128) == 1
; run: i8 @loaded_switch(i8 127) == 2
; run: i8 @loaded_switch(i8 1) == 0
