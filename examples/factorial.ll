; Prints 50!, computed in a 217-bit integer that no machine has.

@format = private constant [10 x i8] c"50! = %s\0A\00"

declare i32 @printf(ptr, ...)

define i217 @factorial(i32 %n) {
entry:
  br label %multiply

multiply:
  %factor = phi i32 [ 1, %entry ], [ %next, %multiply ]
  %product = phi i217 [ 1, %entry ], [ %larger, %multiply ]
  %wide = zext i32 %factor to i217
  %larger = mul i217 %product, %wide
  %next = add i32 %factor, 1
  %is_done = icmp uge i32 %factor, %n
  br i1 %is_done, label %done, label %multiply

done:
  ret i217 %larger
}

define i32 @main() {
entry:
  %buffer = alloca [80 x i8]
  %end = getelementptr i8, ptr %buffer, i64 79
  store i8 0, ptr %end
  %number = call i217 @factorial(i32 50)
  br label %digit

digit:
  %rest = phi i217 [ %number, %entry ], [ %quotient, %digit ]
  %after = phi ptr [ %end, %entry ], [ %place, %digit ]
  %quotient = udiv i217 %rest, 10
  %remainder = urem i217 %rest, 10
  %value = trunc i217 %remainder to i8
  %character = add i8 %value, 48
  %place = getelementptr i8, ptr %after, i64 -1
  store i8 %character, ptr %place
  %is_last = icmp eq i217 %quotient, 0
  br i1 %is_last, label %print, label %digit

print:
  call i32 (ptr, ...) @printf(ptr @format, ptr %place)
  ret i32 0
}
