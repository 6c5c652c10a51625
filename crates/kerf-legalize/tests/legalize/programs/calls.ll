; Arguments on the stack, by value and variadic; results in memory; tail calls.

define i64 @sum(i32 %count, ...) {
entry:
  %list = alloca [4 x i64], align 16
  %copy = alloca [4 x i64], align 16
  call void @llvm.va_start.p0(ptr %list)
  call void @llvm.va_copy.p0(ptr %copy, ptr %list)
  br label %loop
loop:
  %left = phi i32 [%count, %entry], [%fewer, %loop]
  %total = phi i64 [0, %entry], [%more, %loop]
  %wide = va_arg ptr %copy, i128
  %real = va_arg ptr %copy, double
  %upper = lshr i128 %wide, 60
  %integer = trunc i128 %upper to i64
  %bits = bitcast double %real to i64
  %both = xor i64 %integer, %bits
  %more = add i64 %total, %both
  %fewer = sub i32 %left, 1
  %again = icmp ne i32 %fewer, 0
  br i1 %again, label %loop, label %done
done:
  ret i64 %more
}

define { i64, i8, i96, i32, i32 } @overwrite(i8 signext %small, ptr byval([5 x i32]) align 4 %object) {
  %last = getelementptr i32, ptr %object, i32 4
  %old = load i32, ptr %last
  store i32 0, ptr %last
  %wide = sext i8 %small to i96
  %a = insertvalue { i64, i8, i96, i32, i32 } zeroinitializer, i96 %wide, 2
  %b = insertvalue { i64, i8, i96, i32, i32 } %a, i32 %old, 4
  ret { i64, i8, i96, i32, i32 } %b
}

define i64 @rotate(i64 %n, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g) {
  %stop = icmp eq i64 %n, 0
  br i1 %stop, label %done, label %on
on:
  %m = sub i64 %n, 1
  %r = musttail call i64 @rotate(i64 %m, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %a)
  ret i64 %r
done:
  ret i64 %a
}

define i8 @halve(i8 %x) {
  %y = lshr i8 %x, 1
  ret i8 %y
}

define i8 @odd_part(i8 %x) {
entry:
  %odd = trunc i8 %x to i1
  br i1 %odd, label %done, label %even
even:
  %y = tail call i8 @halve(i8 %x)
  br label %done
done:
  %r = phi i8 [%x, %entry], [%y, %even]
  ret i8 %r
}

define { i64, i96, i32, i32, i64, i8 } @main(i32 %x) {
  %object = alloca [5 x i32], align 4
  %last = getelementptr i32, ptr %object, i32 4
  store i32 %x, ptr %last
  %w = sext i32 %x to i128
  %sum = call i64 (i32, ...) @sum(i32 4, i128 %w, double 1.5, i128 -7, double 2.5, i128 %w, double 0.25, i128 18446744073709551616, double 8.0)
  %small = trunc i32 %x to i8
  %record = call { i64, i8, i96, i32, i32 } @overwrite(i8 signext %small, ptr byval([5 x i32]) align 4 %object)
  %wide = extractvalue { i64, i8, i96, i32, i32 } %record, 2
  %seen = extractvalue { i64, i8, i96, i32, i32 } %record, 4
  %kept = load i32, ptr %last
  %turns = zext i8 %small to i64
  %few = and i64 %turns, 15
  %rotated = call i64 @rotate(i64 %few, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7)
  %part = call i8 @odd_part(i8 %small)
  %r0 = insertvalue { i64, i96, i32, i32, i64, i8 } poison, i64 %sum, 0
  %r1 = insertvalue { i64, i96, i32, i32, i64, i8 } %r0, i96 %wide, 1
  %r2 = insertvalue { i64, i96, i32, i32, i64, i8 } %r1, i32 %seen, 2
  %r3 = insertvalue { i64, i96, i32, i32, i64, i8 } %r2, i32 %kept, 3
  %r4 = insertvalue { i64, i96, i32, i32, i64, i8 } %r3, i64 %rotated, 4
  %r5 = insertvalue { i64, i96, i32, i32, i64, i8 } %r4, i8 %part, 5
  ret { i64, i96, i32, i32, i64, i8 } %r5
}
