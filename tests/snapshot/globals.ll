; Every kind of global, with its properties.
; show: read

source_filename = "globals.c"

$group = comdat any

@"odd \22name\22\0A" = internal unnamed_addr constant [3 x i8] c"hi\00", section "my section", align 2
@sparse = dso_local global { i8, [1000000 x i8], i16 } { i8 1, [1000000 x i8] zeroinitializer, i16 -2 }
@bits = global <3 x i3> <i3 1, i3 2, i3 -1>
@pointer = linkonce_odr hidden global ptr getelementptr (i8, ptr @sparse, i64 -4), comdat($group)
@counter = thread_local(initialexec) global i32 0
@tentative = common global i64 0
@optional = extern_weak global i8
@"\01renamed" = protected alias i8, ptr @sparse
@chosen = ifunc void (), ptr @resolver
@llvm.used = appending global [1 x ptr] [ptr @bits], section "llvm.metadata"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @group, ptr @pointer }]

define weak_odr void @group() #0 comdat align 32 {
  ret void
}

define internal ptr @resolver() {
  ret ptr @group
}

attributes #0 = { nounwind uwtable memory(none) "frame-pointer"="all" "target-cpu"="x86-64" "target-features"="+sse4.1" }

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"PIE Level", i32 2}
