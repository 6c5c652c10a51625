@data = global i32 1«, !section_prefix !2»
@about = global i32 2, section "about"«, !associated !0»
@remark = constant i8 3, section "remarks"«, !exclude !1»
@limit = external hidden global i8«, !absolute_symbol !3»
define ptr @f() «!section_prefix !2» «!func_sanitize !4» { ret ptr @limit }
!0 = !{ptr @data}
!1 = !{}
!2 = !{!"section_prefix", !"hot"}
!3 = !{i64 0, i64 256}
!4 = !{i32 -1056584962, i32 7}

define i32 @f(i1 %c) {
  br i1 %c, label %a, label %b«, !prof !0»
a:
  call void @g()
  br label %b
b:
  call void @g()
  ret i32 0
}
declare void @g()
!0 = !{!"branch_weights", i32 1, i32 2000}

define i64 @f(i64 %x, i64 %y) {
  %low = icmp ult i64 %x, 5
  %high = icmp ugt i64 %y, 9
  %both = and i1 %low, %high
  br i1 %both, label %a, label %b«, !unpredictable !0»
a:
  ret i64 %x
b:
  ret i64 %y
}
!0 = !{}

«!llvm.ident = !{!0}»
«!llvm.commandline = !{!0}»
«!llvm.dependent-libraries = !{!0}»
«!llvm.linker.options = !{!1}»
!0 = !{!"m"}
!1 = !{!"key", !"value"}
