; Entries and the targets of indirect jumps are marked, and a patchable entry's no-ops come after its mark.
; machine: x86_64 aarch64
; show: asm

declare void @work()

define void @patched() nounwind "branch-target-enforcement" "patchable-function-entry"="2" "patchable-function-prefix"="1" {
  ret void
}

define i32 @jumps(ptr %label) nounwind "branch-target-enforcement" {
  indirectbr ptr %label, [label %one, label %two]
one:
  ret i32 1
two:
  ret i32 2
}

@labels = constant [2 x ptr] [ptr blockaddress(@jumps, %one), ptr blockaddress(@jumps, %two)]
