//! `--target-file` in the place of a triple, on the tutorial's big-endian machine with delay slots and `REL` addends.

use tempfile::TempDir;
use xshell::{Shell, cmd};

const KERF: &str = env!("CARGO_BIN_EXE_kerf");
const CC: [&str; 7] =
    ["cc", "--target-file", "mips.kerf", "--target=mips-linux-gnu", "-msoft-float", "-mno-abicalls", "-fno-pic"];
const LLVM_MC: [&str; 4] = ["-triple=mips-linux-gnu", "-mcpu=mips32r2", "-mattr=+noabicalls", "-filetype=obj"];

/// It ends with the status 42.
const PROGRAM: &str = r#"
int table[80000];
static int counts[100];
struct { int *far; const char *text; } pointers = {&table[70000], "text"};

__attribute__((noinline)) int sum(int count, int scale) {
    int total = 0;
    for (int index = 0; index < count; index++) total += (table[index + 20000] + counts[40]++) * scale;
    return total;
}

__attribute__((noinline)) int large_frame(int index) {
    volatile char bytes[70000];
    bytes[index] = 3;
    return bytes[69000] + sum(1, 0);
}

__attribute__((noinline)) int far_branch(int flag) {
    if (__builtin_expect(flag == 3, 1)) __asm__ volatile(".fill 40000, 4, 0");
    return large_frame(69000) + flag;
}

// The assembler fills the slot of the first branch, and the template that of the second.
__attribute__((noinline)) int slots(int number) {
    __asm__("beq %0, %0, 1f; addiu %0, %0, 100; 1: .set push; .set noreorder\n"
            "beq %0, %0, 2f; addiu %0, %0, 1; .set pop; addiu %0, %0, 100; 2:" : "+r"(number));
    return number;
}

void __start(void) {
    table[70000] = 'u';
    int status = sum(4, 5) + far_branch(3) + far_branch(0) + slots(1) + *pointers.far - pointers.text[3];
    register long number __asm__("$2") = 4001, first __asm__("$4") = status;
    __asm__ volatile("syscall" : : "r"(number), "r"(first));
}
"#;

fn shell() -> (Shell, TempDir) {
    let (shell, directory) = (Shell::new().unwrap(), tempfile::tempdir().unwrap());
    shell.change_dir(directory.path());
    let tutorial = shell.read_file(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/tutorial.md")).unwrap();
    let description: String = tutorial.split("```").filter_map(|block| block.strip_prefix("kerf\n")).collect();
    shell.write_file("mips.kerf", description).unwrap();
    shell.write_file("program.c", PROGRAM).unwrap();
    (shell, directory)
}

/// Links an object as `program`, and gives its code, data and unwind rules. Assemblers differ in the symbols that their
/// relocations name, and so in the addends that an object holds.
fn link(shell: &Shell, object: &str) -> String {
    let places = ["-Ttext=0x400000", "--section-start=.rodata=0x500000", "-Tdata=0x600000", "-Tbss=0x700000"];
    cmd!(shell, "ld.lld-22 {places...} {object} -o program").run().unwrap();
    let contents = cmd!(shell, "llvm-objdump-22 -s -j .text -j .rodata -j .data program").read().unwrap();
    let frames = cmd!(shell, "llvm-dwarfdump-22 --eh-frame program").read().unwrap();
    let rules: Vec<_> = frames.lines().filter(|line| line.contains(": CFA=")).collect();
    assert!(rules.iter().any(|rule| rule.contains("RA_64=[CFA-4]") || rule.contains("RA=[CFA-4]")), "{frames}");
    contents + &rules.join("\n")
}

fn status(shell: &Shell) -> Option<i32> {
    cmd!(shell, "qemu-mips program").ignore_status().output().unwrap().status.code()
}

#[test]
fn text_assembles_to_the_bytes_of_the_object() {
    let (shell, _directory) = shell();
    for level in ["-O0", "-O2"] {
        cmd!(shell, "{KERF} {CC...} {level} -funwind-tables -c program.c").run().unwrap();
        cmd!(shell, "{KERF} {CC...} {level} -funwind-tables -S program.c").run().unwrap();
        cmd!(shell, "{KERF} as --target-file mips.kerf -mtriple=mips -mcpu=mips32r2 program.s -o kerf.o")
            .run()
            .unwrap();
        cmd!(shell, "llvm-mc-22 {LLVM_MC...} program.s -o llvm.o").run().unwrap();
        let direct = link(&shell, "program.o");
        assert_eq!(status(&shell), Some(42));
        assert!(link(&shell, "kerf.o") == direct, "`kerf as` differs at {level}");
        assert!(link(&shell, "llvm.o") == direct, "`llvm-mc` differs at {level}");
    }
}

#[test]
fn debug_information_verifies() {
    let (shell, _directory) = shell();
    shell.write_file("module.h", r#"__asm__(".globl answer; .set answer, 42");"#).unwrap();
    for flags in [&["-O0"][..], &["-O2"], &["-O2", "-gdwarf-4", "-include", "module.h"]] {
        cmd!(shell, "{KERF} {CC...} -g {flags...} -c program.c").run().unwrap();
        cmd!(shell, "llvm-dwarfdump-22 --verify --quiet program.o").run().unwrap();
        link(&shell, "program.o");
        cmd!(shell, "llvm-dwarfdump-22 --verify --quiet program").run().unwrap();
        assert!(cmd!(shell, "llvm-readelf-22 --sections program").read().unwrap().contains(".debug_frame"));
        let place = cmd!(shell, "llvm-symbolizer-22 --obj=program large_frame").read().unwrap();
        assert!(place.contains("program.c:12"), "{place}");
        assert_eq!(status(&shell), Some(42));
    }
}

#[test]
fn a_written_file_has_its_slots_filled_and_its_jumps_relocated() {
    let (shell, _directory) = shell();
    let text = "j elsewhere\n.reloc ., R_MIPS_32, elsewhere + 8\n.word 0\n.set noreorder\njr $31\naddiu $2, $0, 1\n";
    cmd!(shell, "{KERF} as --target-file=mips.kerf -o out.o").stdin(text).run().unwrap();
    let dump = cmd!(shell, "llvm-objdump-22 -s -r out.o").read().unwrap();
    for phrase in ["08000000 00000000 00000008 03e00008", " 24020001", "R_MIPS_26", "R_MIPS_32"] {
        assert!(dump.contains(phrase), "{dump}");
    }
}

#[test]
fn what_does_not_fit_the_description_is_refused() {
    let (shell, _directory) = shell();
    shell.write_file("empty.c", "").unwrap();
    shell.write_file("bare.kerf", include_str!("released/tiny.kerf")).unwrap();
    let unsafe_slots = shell.read_file("mips.kerf").unwrap().replace(r#"preamble ".set noreorder""#, "preamble");
    shell.write_file("slots.kerf", unsafe_slots).unwrap();
    let refusals = [
        (cmd!(shell, "{KERF} as --target-file slots.kerf empty.c"), "needs a `leave_slots` switch"),
        (cmd!(shell, "{KERF} cc --target-file mips.kerf --target=aarch64 -c empty.c"), "is not for `mips`"),
        (cmd!(shell, "{KERF} cc -c empty.c --target-file"), "needs a file"),
        (cmd!(shell, "{KERF} as --target-file bare.kerf empty.c"), "needs an `object`"),
        (cmd!(shell, "{KERF} as --target-file mips.kerf").stdin(".reloc ., R_MIPS_32, x"), "must follow"),
        (cmd!(shell, "{KERF} as --target-file mips.kerf").stdin(".set pop"), "pushed"),
    ];
    for (command, phrase) in refusals {
        let output = command.ignore_status().output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(phrase), "{message}");
    }
}

/// Enough of a float unit to pass values through.
const FLOAT_UNIT: &str = r#"
for n in [0, 2, 4, 6, 8, 10, 12, 14] {
    register "f{n}" encoding n dwarf 32 + n
}
class Float bytes 8 { f0..f14 }
type f32 f64 in Float
table FloatAccesses(T, suffix, load_opcode, store_opcode) {
    f32, wc1, 0x31, 0x39
    f64, dc1, 0x35, 0x3d
}
for FloatAccesses {
    instruction LoadFloat<T>(out d: T, p: Address)
        does d = load(p) syntax "l{suffix} {d}, {p}" encode i_type(load_opcode, p.base, d, p.offset)
    instruction StoreFloat<T>(a: T, p: Address)
        does store(a, p) syntax "s{suffix} {a}, {p}" encode i_type(store_opcode, p.base, a, p.offset)
}
instruction MoveFloat(out d: f64, a: f64) syntax "mov.d {d}, {a}" encode 010001 10001 00000 a:5 d:5 000110
copies Float bytes 8 { MoveFloat, LoadFloat<f64>, StoreFloat<f64> }
"#;

#[test]
fn only_leading_floats_travel_in_float_registers() {
    let (shell, _directory) = shell();
    let keys = "home_area 16\nfloat_arguments f12 f14\nfloat_results f0\nleading_floats";
    let description = shell.read_file("mips.kerf").unwrap().replace("home_area 16", keys) + FLOAT_UNIT;
    shell.write_file("hard.kerf", description).unwrap();
    // Each function returns its last parameter, which o32 puts in the place that is given.
    let places = [
        ("double", "double", "$f14"),
        ("float", "float", "$f14"),
        ("float", "i32", "$5"),
        ("double", "i32", "$6"),
        ("float, float", "i32", "$6"),
        ("double, float", "i32", "$7"),
        ("float, double", "i32", "16($29)"),
        ("i32", "float", "$5"),
        ("float, float", "float", "$6"),
        // Its frame has 8 bytes, through which the double's words are joined.
        ("i32, double", "i32", "24($29)"),
    ];
    for (others, last, place) in places {
        let module = format!("define {last} @last({others}, {last} %last) {{ ret {last} %last }}");
        let text = cmd!(shell, "{KERF} --target-file hard.kerf -o -").stdin(&module).read().unwrap();
        assert!(text.contains(place), "{module}\n{text}");
    }
}
