; What attributes and metadata ask of sections and symbols.
; show: read asm
; machine: aarch64

@about = global i32 2, section "about", !associated !0
@data = global i32 1, !section_prefix !2
@remark = constant i8 3, section "remarks", !exclude !1
@zero = global i32 0 #0
@two = constant i32 2 #0

@other_name = alias void (), ptr @chosen
@chosen = ifunc void (), ptr @choose

define ptr @choose() nounwind !section_prefix !2 !func_sanitize !3 {
  ret ptr @keeps
}

define preserve_mostcc void @keeps() nounwind
    prefix i32 trunc (i64 sub (i64 ptrtoint (ptr @two to i64), i64 ptrtoint (ptr @keeps to i64)) to i32)
    prologue <{ i32 }> <{ i32 3573751839 }> {
  ret void
}

define i32 @cannot_unwind(i32 %x) nounwind personality ptr @choose {
start:
  invoke void asm sideeffect "nop", ""() to label %next unwind label %pad
next:
  invoke void @llvm.donothing() to label %done unwind label %pad
done:
  ret i32 %x
pad:
  %where = phi i32 [ 1, %start ], [ 2, %next ]
  %exception = landingpad { ptr, i32 } cleanup
  ret i32 %where
}

declare void @llvm.donothing()

attributes #0 = { "bss-section"="fast_zeros" "rodata-section"="fast_constants" }

!llvm.module.flags = !{!4}
!llvm.dependent-libraries = !{!5}
!llvm.linker.options = !{!6}
!llvm.commandline = !{!7}
!0 = !{ptr @data}
!1 = !{}
!2 = !{!"section_prefix", !"hot"}
!3 = !{i32 -1056584962, i32 7}
!4 = !{i32 8, !"branch-target-enforcement", i32 1}
!5 = !{!"m"}
!6 = !{!"key", !"value"}
!7 = !{!"cc -c"}
