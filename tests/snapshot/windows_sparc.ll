; An aligned `i64` is copied with one `ldd` and one `std`. A leaf stays in its caller's window, and delay slots are filled.
; triple: sparc
; show: asm

define void @copy(ptr %to, ptr %from) nounwind {
  %value = load i64, ptr %from, align 8
  store i64 %value, ptr %to, align 8
  ret void
}

define void @copy_by_words(ptr %to, ptr %from) nounwind {
  %value = load i64, ptr %from, align 4
  store i64 %value, ptr %to, align 4
  ret void
}

define i32 @leaf_with_frame(float %x) nounwind {
  %whole = fptosi float %x to i32
  ret i32 %whole
}

declare void @fill(ptr sret([3 x i32]), i32)

define i32 @with_window(ptr %object, i32 %kept) {
  call void @fill(ptr sret([3 x i32]) %object, i32 7)
  ret i32 %kept
}

; The callee returns past the word after the call, so this is no tail call.
define void @drop_result(ptr %object) nounwind {
  tail call void @fill(ptr sret([3 x i32]) %object, i32 7)
  ret void
}

define fp128 @quad(fp128 %x) nounwind {
  %square = fmul fp128 %x, %x
  ret fp128 %square
}
