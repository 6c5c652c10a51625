define void @f(i131073 %x) { ret void }

define void @f(<65537 x i8> %x) { ret void }

define void @f(<65536 x i128> %x) { ret void }

define void @f([65537 x i8] %x) { ret void }

define void @f() { alloca [1099511627777 x i8] ret void }

@x = global [1099511627777 x i8] zeroinitializer

@x = global [4294967296 x [4294967296 x i8]] zeroinitializer

@x = global [99999999999999999999 x i8] zeroinitializer
