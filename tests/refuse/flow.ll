define i8 @f(i1 %c) {
  br i1 %c, label %a, label %b
a:
  %x = add i8 1, 2
  br label %b
b:
  ret i8 %x
}

define i8 @f() {
  %x = add i8 %x, 1
  ret i8 %x
}

define i8 @f(i1 %c) {
  br i1 %c, label %a, label %b
a:
  br label %b
b:
  %x = phi i8 [ 1, %a ]
  ret i8 %x
}

define i8 @f() {
  br label %a
a:
  %x = phi i8 [ 1, %0 ], [ 2, %a ]
  ret i8 %x
}

define void @f() {
entry:
  br label %entry
}

define i8 @f() personality ptr @f {
  %x = invoke i8 @f() to label %a unwind label %b
a:
  ret i8 %x
b:
  landingpad { ptr, i32 } cleanup
  ret i8 %x
}

define void @f() personality ptr @f {
  invoke void @f() to label %a unwind label %a
a:
  ret void
}
