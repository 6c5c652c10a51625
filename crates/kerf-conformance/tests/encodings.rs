//! Every described instruction of every target is encoded as `llvm-mc` encodes its text.

use kerf_conformance::{Llvm, disagreements};
use kerf_machine::Target;

fn check(target: &Target, features: &str, llvm: &Llvm) {
    let faults = disagreements(target, features, llvm);
    assert!(
        faults.is_empty(),
        "{} samples differ, among them:\n{}",
        faults.len(),
        faults[..faults.len().min(40)].join("\n")
    );
}

#[test]
fn x86_64() {
    let llvm = Llvm { triple: "x86_64", features: "", preamble: "", separator: (&[0xf4], "hlt") };
    for features in ["+sse4.2,+pclmul", "+avx2,+pclmul,+fma,+f16c,+popcnt,+lzcnt,+bmi,+bmi2"] {
        check(&kerf_x86::TARGET, features, &llvm);
    }
}

#[test]
fn aarch64() {
    let llvm = Llvm {
        triple: "aarch64",
        features: "+v8.2a,+sve",
        preamble: "",
        separator: (&[0x5f, 0x20, 0x03, 0xd5], "wfe"),
    };
    check(&kerf_aarch64::TARGET, "+v8.2a,+sve", &llvm);
}

#[test]
fn riscv() {
    // `%pcrel_lo` names the label of an `auipc`.
    let preamble = ".globl far_away\nfar_away: auipc a0, %pcrel_hi(elsewhere)\n";
    for (target, triple) in [(&kerf_riscv::RV32, "riscv32"), (&kerf_riscv::RV64, "riscv64")] {
        for features in ["+m,+a,+d,+zba,+zbb,+zicond", "+m,+a,+d,+c"] {
            check(
                target,
                features,
                &Llvm { triple, features, preamble, separator: (&[0x73, 0x00, 0x50, 0x10], "wfi") },
            );
        }
    }
}
