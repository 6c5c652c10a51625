//! Every described instruction of every target is assembled and encoded as `llvm-mc` does it, or GNU `as`.

use kerf_conformance::{Assembled, Gnu, Llvm, Peer, disagreements};
use kerf_machine::Target;

/// How many instructions a failure lists.
const MAX_LISTED: usize = 60;

fn check(target: &'static Target, features: &str, peer: &impl Peer) {
    let mut faults = disagreements(target, features, peer);
    let count = faults.len();
    faults.dedup_by_key(|fault| fault.split(':').next().map(str::to_owned));
    faults.truncate(MAX_LISTED);
    assert!(count == 0, "{count} samples differ with {features}, among them:\n{}", faults.join("\n"));
}

fn llvm(triple: &'static str, features: &'static str, separator: (&'static [u8], &'static str)) -> Llvm {
    Llvm { triple, processor: "", features, preamble: "", separator, exempt: &[], link: |_| {} }
}

#[test]
fn x86_64() {
    for features in [
        "+x87,+sse4.2,+cx16",
        "+x87,+evex512,+avx512vl,+avx512bw,+avx512dq,+avxvnni,+avxifma,+popcnt,+lzcnt,+bmi,+bmi2",
    ] {
        check(&kerf_x86::TARGET, features, &llvm("x86_64", "", (&[0x0f, 0x08], "invd")));
    }
}

#[test]
fn aarch64() {
    let llvm = llvm(
        "aarch64",
        "+v8.6a,+sve2,+sve2-bitperm,+aes,+sha3,+sm4,+fp16fml,+mte",
        (&[0xe0, 0x03, 0xbf, 0xd6], "drps"),
    );
    check(&kerf_aarch64::TARGET, "+lse,+sve", &llvm);
}

#[test]
fn amdgpu() {
    let llvm = llvm("amdgcn-amd-amdhsa", "", (&[0x00, 0x00, 0xbc, 0xbf], "s_icache_inv"));
    // Kerf's assembler does not read the distances of a far jump. The file tests run one, also as `llvm-mc` encodes it.
    let exempt = &["AddDistance", "AddUpperDistance"];
    check(&kerf_targets::AMDGPU, "", &Llvm { processor: "gfx1100", exempt, ..llvm });
}

#[test]
fn hc12() {
    const R_M68HC11_RL_JUMP: u32 = 20;
    let gnu = Gnu { program: "m68hc11-as", flags: &["-m68hc12", "-mshort"], hints: &[R_M68HC11_RL_JUMP] };
    check(&kerf_targets::HC12, "", &gnu);
}

#[test]
fn riscv() {
    // `%pcrel_lo` names the label of an `auipc`.
    let preamble = ".option pic\n.globl far_away\nfar_away: auipc a0, %pcrel_hi(elsewhere)\n";
    for (target, triple) in [(&kerf_targets::RV32, "riscv32"), (&kerf_targets::RV64, "riscv64")] {
        for features in ["+m,+a,+d,+zba,+zbb,+zicond,+zihintpause", "+m,+a,+d,+c,+zihintpause"] {
            let llvm = llvm(triple, features, (&[0x73, 0x00, 0x20, 0x7b], "dret"));
            check(target, features, &Llvm { preamble, exempt: &["WrittenLongConstant"], ..llvm });
        }
    }
}

#[test]
fn sparc() {
    let llvm = llvm("sparc", "+leon,+hasleoncasa", (&[0x81, 0x43, 0xc0, 0x00], "stbar"));
    check(&kerf_targets::SPARC, "+hasleoncasa", &llvm);
}

#[test]
fn avr() {
    let llvm = llvm("avr", "+avr6,+des", (&[0xfb, 0x94], "des"));
    check(
        &kerf_targets::AVR,
        "+mul,+movw,+lpmx,+jmpcall,+elpmx,+eijmpcall,+break",
        &Llvm { link: link_avr_branch, ..llvm },
    );
}

/// `llvm-mc` leaves every distance to the linker. This applies `R_AVR_7_PCREL` and `R_AVR_13_PCREL`.
fn link_avr_branch(own: &mut Assembled) {
    let ([low, high], &[(0, kind @ (2 | 3), target)]) = (&mut own.bytes[..], &own.relocations[..]) else { return };
    let (mask, shift) = if kind == 2 { (0x3f8, 3) } else { (0xfff, 0) };
    [*low, *high] =
        (u16::from_le_bytes([*low, *high]) & !mask | (((target - 2) >> 1 << shift) as u16) & mask).to_le_bytes();
    own.relocations.clear();
}

#[test]
fn spe() {
    // `llvm-mc` has a wrong syntax for `evsel` and a wrong opcode for `evfscfui`, lacks `evfsctuiz`, and takes `@tlsgd`
    // only in a call of `__tls_get_addr`. The file tests run all four, as Kerf and as GNU `as` encode them.
    let llvm = llvm("powerpcspe", "+spe,+e500,+booke,+isel", (&[0x4c, 0x00, 0x00, 0x24], "rfid"));
    let exempt = &["SelectLanes", "Convert<uitofp, v2f32>", "Convert<fptoui, v2f32>", "CallFinder"];
    check(&kerf_targets::SPE, "+spe", &Llvm { exempt, ..llvm });
}
