define i32 @f() {
  ret i32 0

define i32 @f() { ret i32 }

define void @f() { %x = frobnicate i32 1 ret void }

define void @f() { %x = add i32 1, 2 }

define void @f() { %x = add i32 1, 2, ret void }

define void @f() { %x = store i8 0, ptr null ret void }

define x86_vectorcallcc void @f() { ret void }

define void @f() #0 { ret void }
attributes #0 = { from_the_future(1) }

define void @f() "frame-pointer"="sometimes" { ret void }

define cc 1000 void @f() { ret void }

define void @f() { call void @f() [ "deopt"() ] ret void }

define void @f(ptr %p) { store atomic i8 0, ptr %p acquire, align 1 ret void }

define void @f(ptr %p) { load i8, ptr %p, align 3 ret void }

@text = constant [2 x i8] c"ab

@x = global i32 1 2

int main(void) { return 0; }

target triple = "m68k-unknown-linux"

target triple = "x86_64-apple-darwin"
