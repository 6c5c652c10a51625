define i32 @f() { ret i32 %missing }

define void @f() { br label %missing }

define void @f() { call void @missing() ret void }

define void @f(%missing %x) { ret void }

define void @f(i8 %x) { %x = add i8 1, 2 ret void }

define void @f() { a: br label %b b: br label %b b: ret void }

declare void @f()
@f = global i8 0

%a = type { %b }
%b = type [2 x %a]

@a = alias i8, ptr @b
@b = alias i8, ptr @a

@x = global i8 0, comdat

@"a\00b" = global i8 0

declare void @llvm.frobnicate()
define void @f() { call void @llvm.frobnicate() ret void }
