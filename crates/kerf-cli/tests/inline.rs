//! Inline assembly: what is assembled in place, what goes through the assembler with its module, and that both agree.

use tempfile::TempDir;
use xshell::{Shell, cmd};

const KERF: &str = env!("CARGO_BIN_EXE_kerf");
const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/c");
const TRIPLES: [&str; 3] = ["x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu"];

fn shell() -> (Shell, TempDir) {
    let (shell, directory) = (Shell::new().unwrap(), tempfile::tempdir().unwrap());
    shell.change_dir(directory.path());
    (shell, directory)
}

/// The bytes of a section, as a hexadecimal dump.
fn dump(shell: &Shell, object: &str, section: &str) -> String {
    cmd!(shell, "llvm-readelf-22 --hex-dump={section} {object}").read().unwrap()
}

/// Compiles and links a C program, and runs it.
fn run(shell: &Shell, triple: &str, source: &str) {
    let emulator = format!("qemu-{}", triple.split('-').next().unwrap());
    cmd!(shell, "{KERF} cc --target={triple} -O2 -static -fuse-ld=lld {source} -o program").run().unwrap();
    cmd!(shell, "{emulator} program").run().unwrap();
}

#[test]
fn a_branch_knows_the_size_of_a_template_that_it_passes() {
    let (shell, _directory) = shell();
    // The first is self-contained, and the second needs the assembler.
    for extra in ["", ".pushsection .data; .byte 1; .popsection"] {
        let program = format!(
            r#"volatile int flags = 8, reached;
            int main(void) {{
                if (__builtin_expect(flags & 4, 1)) __asm__ volatile(".fill 300000, 4, 0; {extra}");
                reached = 1;
                return 0;
            }}"#
        );
        shell.write_file("far.c", program).unwrap();
        TRIPLES.iter().for_each(|triple| run(&shell, triple, "far.c"));
    }
}

#[test]
fn a_template_in_place_has_the_bytes_of_its_text() {
    let (shell, _directory) = shell();
    let jumps = ["jmp", "b", "j"];
    for (triple, jump) in TRIPLES.into_iter().zip(jumps) {
        let module = format!(
            r#"define i32 @f() {{
                call void asm "1: {jump} 2f; .p2align 6; .Lown${{:uid}}: .long 3f - 1f; 1: .long g - .; 3: .skip 200; 2: {jump} 1b; {jump} .Lown${{:uid}}; {jump} . + 4", ""()
                callbr void asm "{jump} ${{0:l}}; .balign 16, 0, 12", "!i"() to label %stays [label %leaves]
                stays: call void asm ".skip 300", ""()  ret i32 1
                leaves: ret i32 2
            }}
            declare void @g()"#
        );
        shell.write_file("in.ll", module).unwrap();
        cmd!(shell, "{KERF} -mtriple={triple} -filetype=obj in.ll -o direct.o").run().unwrap();
        cmd!(shell, "{KERF} -mtriple={triple} in.ll -o in.s").run().unwrap();
        cmd!(shell, "{KERF} as -mtriple={triple} in.s -o text.o").run().unwrap();
        for section in [".text", ".eh_frame"] {
            assert_eq!(dump(&shell, "direct.o", section), dump(&shell, "text.o", section), "{triple}");
        }

        let header = cmd!(shell, "llvm-readelf-22 --sections --relocations direct.o").read().unwrap();
        assert!(header.lines().any(|line| line.contains(" .text ") && line.ends_with(" 64")), "{header}");
        assert!(header.contains(" g + 0"), "{header}");
    }
}

/// An object that the assembler has made starts with `.text`, even if no function is there.
#[test]
fn only_what_reaches_beyond_its_function_needs_the_assembler() {
    let (shell, _directory) = shell();
    let templates = [
        (0, "1: dec %eax; jnz 1b; call g; jmp g; lea 1b(%rip), %rax; mov v@GOTPCREL(%rip), %rax; .quad ${0:c}", true),
        (1, "1: cbz x0, 1b; bl g; b g; adrp x0, v; add x0, x0, :lo12:v; .p2align 4; .quad ${0:c}", true),
        (2, ".option push; .option norvc; 1: beqz a0, 1b; call g; tail g; la a0, v; .option pop; .quad ${0:c}", true),
        (2, ".option push", false),
        (0, "named: nop", false),
        (0, "call unknown", false),
        (0, ".pushsection .data; .popsection", false),
        (1, ".byte 1", false),
    ];
    for (triple, template, is_in_place) in templates.map(|(index, text, verdict)| (TRIPLES[index], text, verdict)) {
        let module = format!(
            r#"@v = external global i32  @p = private constant i32 1  declare void @g()
            define void @f() {{ call void asm "{template}", "i"(ptr @p)  unreachable }}"#
        );
        cmd!(shell, "{KERF} -mtriple={triple} -function-sections -filetype=obj -o out.o").stdin(module).run().unwrap();
        let sections = cmd!(shell, "llvm-readelf-22 --sections out.o").read().unwrap();
        assert_eq!(!sections.contains(" .text "), is_in_place, "{template}");
    }
}

#[test]
fn templates_share_symbols_sections_and_frames_with_their_module() {
    let (shell, _directory) = shell();
    let program = r#"
        #include <assert.h>
        __asm__(".set SEVEN, 7");
        extern const char inside[];
        extern const long __start_sites[], __stop_sites[];
        __attribute__((noinline)) static void probed(void) {
            __asm__ volatile("990: nop; .pushsection sites, \"aw\"; .balign 8; .quad 990b, SEVEN; .popsection");
            __asm__ volatile(".globl inside; inside: .cfi_remember_state; nop; .cfi_restore_state");
        }
        __attribute__((noinline)) static int choose(int which) {
            switch (which) { case 0: probed(); case 1: return 5; case 2: probed(); case 3: probed(); case 4: return which; }
            return 9;
        }
        int main(int count, char **words) {
            assert(choose(count + 1) == 2 && __stop_sites - __start_sites == 2 && __start_sites[1] == 7);
            assert((unsigned long)inside - __start_sites[0] - 1 < 4);
        }"#;
    shell.write_file("shared.c", program).unwrap();
    TRIPLES.iter().for_each(|triple| run(&shell, triple, "shared.c"));
}

#[test]
fn encoded_functions_pass_through_the_assembler_with_their_tables() {
    let (shell, _directory) = shell();
    shell.write_file("module.h", r#"__asm__(".globl answer; .set answer, 42");"#).unwrap();
    cmd!(shell, "{KERF} c++ -O2 -g -include module.h -c {PROGRAMS}/exceptions.cpp -o test.o").run().unwrap();
    cmd!(shell, "llvm-dwarfdump-22 --verify --quiet test.o").run().unwrap();
    cmd!(shell, "{KERF} c++ test.o -o program").run().unwrap();
    cmd!(shell, "./program").run().unwrap();
}
