; Aggregates as values and in memory, initializers, and constant expressions.
; The initializers need 64-bit pointers, and LLVM turns the atomics into AArch64's intrinsics.
; except: rv32i rv32imafdc avr hc12 sparc spe mir

%outer = type { i8, %inner, [2 x i16] }
%inner = type <{ i8, i32 }>

@record = global %outer { i8 1, %inner <{ i8 2, i32 3 }>, [2 x i16] [i16 4, i16 5] }
@last = global ptr getelementptr (%outer, ptr @record, i64 0, i32 2, i64 1)
@field = alias i32, getelementptr (i8, ptr @record, i64 2)
@0 = private constant [4 x i8] c"a\5C\22\00"
@distances = private constant [1 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr @0 to i64), i64 ptrtoint (ptr @distances to i64)) to i32)]

define i32 @through_pointers() {
  %address = load ptr, ptr @last
  %short = load i16, ptr %address
  %wide = zext i16 %short to i32
  %packed = load i32, ptr @field, align 1
  %product = mul i32 %wide, %packed
  ret i32 %product
}
; run: i32 @through_pointers() == 15

define i8 @relative(i64 %index) {
  %text = call ptr @llvm.load.relative.i64(ptr @distances, i64 0)
  %address = getelementptr i8, ptr %text, i64 %index
  %byte = load i8, ptr %address
  ret i8 %byte
}
; run: i8 @relative(i64 1) == 92
; run: i8 @relative(i64 2) == 34

define %outer @patched(i1 %keep, i32 %number) {
  %whole = load %outer, ptr @record
  %changed = insertvalue %outer %whole, i32 %number, 1, 1
  %chosen = select i1 %keep, %outer %whole, %outer %changed
  ret %outer %chosen
}

define i32 @by_value(ptr byval(%outer) %copy) {
  %address = getelementptr %outer, ptr %copy, i32 0, i32 1, i32 1
  %number = load i32, ptr %address, align 1
  store i32 0, ptr %address, align 1
  ret i32 %number
}

define i32 @round_trip(i1 %keep) {
  %slot = alloca %outer
  %whole = call %outer @patched(i1 %keep, i32 21)
  store %outer %whole, ptr %slot
  %first = call i32 @by_value(ptr byval(%outer) %slot)
  %second = call i32 @by_value(ptr byval(%outer) %slot)
  %sum = add i32 %first, %second
  ret i32 %sum
}
; run: i32 @round_trip(i1 true) == 6
; run: i32 @round_trip(i1 false) == 42

define i32 @narrow_store(i32 %count) {
  %bytes = alloca i8, i32 %count, align 64
  call void @llvm.memset.p0.i32(ptr %bytes, i8 -1, i32 %count, i1 false)
  store i24 0, ptr %bytes
  %word = load i32, ptr %bytes, align 64
  ret i32 %word
}
; run: i32 @narrow_store(i32 5) == -16777216

; The cell is a word, since a machine may change a half by way of its word.
define i16 @atomics(i16 %expected) {
  %cell = alloca i32
  store atomic i16 12, ptr %cell release, align 2
  %old = atomicrmw nand ptr %cell, i16 10 seq_cst
  %pair = cmpxchg ptr %cell, i16 %expected, i16 %old acq_rel acquire
  fence seq_cst
  %final = load atomic i16, ptr %cell monotonic, align 2
  ret i16 %final
}
; run: i16 @atomics(i16 -9) == 12
; run: i16 @atomics(i16 0) == -9
