; Phis, switches, computed jumps, and values that are used before the text defines them.
; AVR passes too little in registers for the `musttail` call, and MIR with block addresses is refused.
; except: avr mir

define i32 @swap_rounds(i32 %rounds) {
entry:
  br label %loop
exit:
  %tens = mul i32 %a, 10
  %both = add i32 %tens, %b
  ret i32 %both
loop:
  %a = phi i32 [ 1, %entry ], [ %b, %loop ]
  %b = phi i32 [ 2, %entry ], [ %a, %loop ]
  %left = phi i32 [ %rounds, %entry ], [ %fewer, %loop ]
  %fewer = sub i32 %left, 1
  %is_done = icmp eq i32 %left, 0
  br i1 %is_done, label %exit, label %loop
}
; run: i32 @swap_rounds(i32 4) == 12
; run: i32 @swap_rounds(i32 5) == 21

define i8 @classify(i96 %0) {
  switch i96 %0, label %3 [
    i96 0, label %4
    i96 1, label %2
    i96 2, label %4
    i96 3, label %2
    i96 18446744073709551617, label %4
  ]
2:
  br label %4
3:
  br label %4
4:
  %5 = phi i8 [ 10, %1 ], [ 20, %2 ], [ 10, %1 ], [ 30, %3 ], [ 10, %1 ]
  ret i8 %5
}
; run: i8 @classify(i96 2) == 10
; run: i8 @classify(i96 1) == 20
; run: i8 @classify(i96 18446744073709551617) == 10
; run: i8 @classify(i96 18446744073709551616) == 30

@targets = constant [2 x ptr] [ptr blockaddress(@dispatch, %first), ptr blockaddress(@dispatch, %"the second")]

define i32 @dispatch(i64 %index) {
  %entry = getelementptr [2 x ptr], ptr @targets, i64 0, i64 %index
  %target = load ptr, ptr %entry
  indirectbr ptr %target, [label %first, label %"the second"]
first:
  br label %"the second"
"the second":
  %result = phi i32 [ 7, %0 ], [ 8, %first ]
  ret i32 %result
}
; run: i32 @dispatch(i64 0) == 8
; run: i32 @dispatch(i64 1) == 7

define i64 @triangle(i64 %n, i64 %sum) {
  %is_done = icmp eq i64 %n, 0
  br i1 %is_done, label %done, label %again
again:
  %fewer = sub i64 %n, 1
  %larger = add i64 %sum, %n
  %result = musttail call i64 @triangle(i64 %fewer, i64 %larger)
  ret i64 %result
done:
  ret i64 %sum
dead:
  %itself = add i64 %itself, 1
  br label %dead
}
; run: i64 @triangle(i64 100, i64 0) == 5050

; An undefined value still has its type's range, whatever its register held before.
define i1 @undefined_is_in_range(i64 %noise) {
entry:
  %is_zero = icmp eq i64 %noise, 0
  br i1 %is_zero, label %join, label %other
other:
  %wide = call i64 @triangle(i64 0, i64 %noise)
  br label %join
join:
  %narrow = phi i32 [ undef, %other ], [ 1, %entry ]
  %frozen = freeze i32 %narrow
  %extended = sext i32 %frozen to i64
  %top = ashr i64 %extended, 40
  %next = add i64 %top, 1
  %result = icmp ult i64 %next, 2
  ret i1 %result
}
; run: i1 @undefined_is_in_range(i64 6148914691236517205) == true
