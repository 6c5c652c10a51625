; A flag without a name is one that nothing reads.
@own = dso_local global [4096 x i8] zeroinitializer
define ptr @f() { ret ptr @own }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"«PIE Level»", i32 2}

@own = dso_local global [4096 x i8] zeroinitializer
define ptr @f() { ret ptr @own }
!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"«Code Model»", i32 3}
!1 = !{i32 1, !"«Large Data Threshold»", i64 16}

define double @f(double %x) { %y = frem double %x, 3.0 ret double %y }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"«RtLibUseGOT»", i32 1}

define void @f() { call void @g() ret void }
declare void @g()
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"«override-stack-alignment»", i32 32}

define void @f() sspreq { ret void }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"«stack-protector-guard»", !"global"}

define void @f() sspreq { ret void }
!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"«stack-protector-guard-reg»", !"gs"}
!1 = !{i32 1, !"«stack-protector-guard-offset»", i32 8}

define void @f() sspreq { ret void }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"«stack-protector-guard-symbol»", !"canary"}

define void @f() «nocf_check» { ret void }
define void @g() { ret void }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"«cf-protection-branch»", i32 1}

define void @f() { call void @g() ret void }
declare void @g()
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"«cf-protection-return»", i32 1}

target triple = "aarch64-linux-gnu"
define void @f() { call void @g() ret void }
declare void @g()
define void @leaf() { ret void }
!llvm.module.flags = !{!0, !1, !2}
!0 = !{i32 1, !"«sign-return-address»", i32 1}
!1 = !{i32 1, !"«sign-return-address-all»", i32 1}
!2 = !{i32 1, !"«sign-return-address-with-bkey»", i32 1}

target triple = "aarch64-linux-gnu"
define void @f() { call void @g() ret void }
declare void @g()
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"«branch-target-enforcement»", i32 1}

target triple = "aarch64-linux-gnu"
define void @f() { call void @g() ret void }
declare void @g()
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"«guarded-control-stack»", i32 1}

target triple = "riscv64-linux-gnu"
define double @f(double %x) "target-features"="+d" { %y = fadd double %x, %x ret double %y }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"«target-abi»", !"lp64f"}

target triple = "riscv64-linux-gnu"
define void @f() { call void @g() ret void }
declare void @g()
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"«riscv-isa»", !{!"rv64i2p1_m2p0"}}
