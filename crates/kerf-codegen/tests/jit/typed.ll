; LLVM 13's IR, with what clang seldom writes. `main` gives 0 if all is well.

%node = type { i32, %node*, %holder*, [2 x %node]*, i32 (%node)*, %node addrspace(0)* }
%holder = type { i8, %node }
%"odd.name" = type opaque

@one = global i32 1
@other = global i32 2
@held = global %holder { i8 7, %node { i32 5, %node* null, %holder* @held, [2 x %node]* null, i32 (%node)* null, %node* null } }
@table = constant [2 x i8*] [i8* null, i8* bitcast (i32 (i32*)* @read to i8*)]
@start = alias i32, i32* getelementptr (%holder, %holder* @held, i32 0, i32 1, i32 0)
@same = alias i32 (i8*), bitcast (i32 (i32*)* @read to i32 (i8*)*)

define i32 @read(i32* %place) {
  %value = load i32, i32* %place
  ret i32 %value
}

define void (i8)* @none() {
  ret void (i8)* null
}

define i32 @jumps(i32 %x) {
  callbr void asm sideeffect "testl $0, $0; jnz ${1:l}", "r,X,~{flags}"(i32 %x, i8* blockaddress(@jumps, %taken)) to label %next [label %taken]
next:
  ret i32 0
taken:
  ret i32 1
}

declare void @llvm.memcpy.p0s_odd.names.p0i8.i64(%"odd.name"*, i8*, i64, i1)

define i32 @main() {
  %copy = alloca i32
  %odd = bitcast i32* %copy to %"odd.name"*
  call void @llvm.memcpy.p0s_odd.names.p0i8.i64(%"odd.name"* %odd, i8* bitcast (i32* @start to i8*), i64 4, i1 false)
  %five = call i32 bitcast (i32 (i8*)* @same to i32 (%"odd.name"*)*)(%"odd.name"* %odd)
  %entry = load i32 (i32*)*, i32 (i32*)** bitcast (i8** getelementptr ([2 x i8*], [2 x i8*]* @table, i32 0, inrange i32 1) to i32 (i32*)**)
  %two = call i32 %entry(i32* select (i1 icmp ugt (i64 ptrtoint (i32* @one to i64), i64 9), i32* @other, i32* @one))
  %seven = add i32 %five, %two
  %eight = add i32 %seven, zext (i1 fcmp ogt (double fneg (double sitofp (i64 ptrtoint (i32* @one to i64) to double)), double -1.0e30) to i32)
  %nine = add i32 %eight, trunc (i64 or (i64 lshr (i64 ptrtoint (i32* @one to i64), i64 63), i64 1) to i32)
  %taken = call i32 @jumps(i32 %nine)
  %not_taken = call i32 @jumps(i32 0)
  %ten = add i32 %nine, %taken
  %same = add i32 %ten, %not_taken
  %result = sub i32 %same, 10
  ret i32 %result
}
