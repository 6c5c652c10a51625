define «tailcc» void @a(i64, i64, i64, i64, i64, i64, i64, i64) { ret void }
define «preserve_mostcc» void @b() { call void @other() ret void }
define «preserve_allcc» void @c() { call void @other() ret void }
define «preserve_nonecc» i64 @d(i64 %x) { ret i64 %x }
define «win64cc» i64 @e(i64 %x) { ret i64 %x }
define «x86_intrcc» void @f(ptr byval(i64) %frame) { ret void }
declare void @other()

target triple = "aarch64-linux-gnu"
define «aarch64_vector_pcs» void @a() { call void @other() ret void }
define «aarch64_sve_vector_pcs» void @b() "target-features"="+sve" { call void @other() ret void }
declare void @other()

target triple = "avr"
define «avr_intrcc» void @a() addrspace(1) { ret void }
define «avr_signalcc» void @b() addrspace(1) { ret void }
