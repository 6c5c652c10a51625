; Blocks out of order or never reached, split conditions, shared labels and landing pads, and an aligned `alloca`.

declare i32 @personality(...)

define i65 @wide(i32 %x) {
  %y = sext i32 %x to i65
  ret i65 %y
}

define i32 @main(i32 %x) personality ptr @personality {
entry:
  br i1 false, label %dead, label %start
join:
  %picked = phi i32 [10, %start], [%x, %other]
  %odd = trunc i32 %x to i1
  %label = select i1 %odd, ptr blockaddress(@main, %one), ptr blockaddress(@main, %two)
  %small = icmp ult i32 %x, 3
  br i1 %small, label %first, label %second
dead:
  ret i32 -1
start:
  %a = icmp sgt i32 %x, 0
  %b = icmp slt i32 %x, 6
  %c = icmp eq i32 %x, 2
  %ab = select i1 %a, i1 %b, i1 false
  %not = xor i1 %ab, true
  %any = or i1 %not, %c
  br i1 %any, label %join, label %other
other:
  br label %join
first:
  indirectbr ptr %label, [label %one, label %two]
second:
  indirectbr ptr %label, [label %two, label %one]
one:
  %from = phi i32 [100, %first], [200, %second]
  %u = invoke i65 @wide(i32 %from) to label %done unwind label %pad
two:
  %v = invoke i65 @wide(i32 7) to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
done:
  %w = phi i65 [%u, %one], [%v, %two]
  %narrow = trunc i65 %w to i32
  %buffer = alloca i8, i32 %narrow, align 64
  store i32 %picked, ptr %buffer, align 64
  %back = load i32, ptr %buffer, align 64
  %r = add i32 %back, %narrow
  ret i32 %r
}
