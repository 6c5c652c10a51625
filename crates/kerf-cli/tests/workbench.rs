//! `kerf check`, `explain`, `prove` and `interpret` as their users meet them, and the tutorial word for word.

use std::path::Path;

use tempfile::TempDir;
use xshell::{Shell, cmd};

const KERF: &str = env!("CARGO_BIN_EXE_kerf");
const EXAMPLES: [(&str, &str); 4] = [
    ("amdgpu", "crates/kerf-targets/description/amdgpu"),
    ("hc12", "crates/kerf-targets/description/hc12"),
    ("sparc", "crates/kerf-targets/description/sparc"),
    ("spe", "crates/kerf-targets/description/spe"),
];

fn in_project(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)).unwrap()
}

/// A description with what it includes, as one file.
fn in_one_piece(directory: &str, file: &str) -> String {
    let expand = |line: &str| match line.strip_prefix("include ") {
        Some(name) => in_one_piece(directory, name.trim_matches('"')),
        None => format!("{line}\n"),
    };
    in_project(&format!("{directory}/{file}")).lines().map(expand).collect()
}

/// A directory with some machines to edit.
struct Desk {
    shell: Shell,
    directory: TempDir,
}

impl Desk {
    fn new() -> Self {
        let (shell, directory) = (Shell::new().unwrap(), tempfile::tempdir().unwrap());
        shell.change_dir(directory.path());
        for (name, home) in EXAMPLES {
            let file = format!("{name}.kerf");
            shell.write_file(&file, in_one_piece(home, &file)).unwrap();
        }
        Self { shell, directory }
    }

    /// The exit status of a command line, and all that it writes.
    fn run(&self, line: &str) -> (i32, String) {
        let script = format!("kerf() {{ \"$0\" \"$@\"; }}; exec 2>&1; {line}");
        let result = cmd!(self.shell, "sh -c {script} {KERF}").ignore_status().output().unwrap();
        (result.status.code().unwrap(), String::from_utf8(result.stdout).unwrap())
    }

    #[track_caller]
    fn expect(&self, line: &str, status: i32, phrases: &[&str]) -> String {
        let (actual, text) = self.run(line);
        assert!(
            actual == status && phrases.iter().all(|phrase| text.contains(phrase)),
            "`{line}` gave {actual}:\n{text}"
        );
        text
    }

    /// Writes `edited.kerf`.
    fn edit(&self, example: &str, old: &str, new: &str) {
        let text = self.shell.read_file(format!("{example}.kerf")).unwrap();
        assert!(text.contains(old), "{example} has no `{old}`");
        self.shell.write_file("edited.kerf", text.replace(old, new)).unwrap();
    }
}

#[test]
fn every_machine_is_total() {
    let built_in =
        ["x86_64", "x86_64 -mcpu=x86-64-v3", "aarch64", "riscv32", "riscv64 -mattr=+m,+a,+d,+c,+zbb", "avr", "m68hc12"];
    let machines = built_in.map(|flags| format!("-mtriple={flags}")).into_iter();
    for machine in machines.chain(EXAMPLES.map(|(name, _)| format!("--target-file {name}.kerf"))) {
        let text =
            Desk::new().expect(&format!("kerf check {machine}"), 0, &["is total", "legal", "saturate::by_overflow"]);
        assert!(!text.contains("warning"), "{text}");
    }
}

#[test]
fn check_names_what_is_missing_and_no_more() {
    let desk = Desk::new();
    let deletions = [
        ("sparc", "rule mul<i32>(a, b) => Compute<smul>(a, b)\n", "", None),
        ("spe", "    does d = sub(a, b)\n", "", Some("a rule for `sub<i32>`")),
        ("spe", "    does branch(c)\n", "", Some("a rule for `branch`")),
        ("sparc", "rule const<i32>(i) => ", "rule const<i32>(i: u22) => ", Some("a rule for every `const<i32>`")),
    ];
    for (example, old, new, lack) in deletions {
        desk.edit(example, old, new);
        let text = desk.expect("kerf check -q --target-file edited.kerf", lack.is_some().into(), &[]);
        assert_eq!(text.split_once("It would be total with:\n").map(|(_, list)| list.trim()), lack, "{text}");
    }
}

#[test]
fn check_reports_dead_rules_and_overlaps() {
    let desk = Desk::new();
    desk.edit("sparc", "rule sext<i32, i1>", "rule add<i32>(a, b) => Compute<or>(a, b)\nrule sext<i32, i1>");
    desk.expect("kerf check --target-file edited.kerf", 1, &["this can never fire", "edited.kerf:"]);
    desk.edit("sparc", "    xor, 0x03", "    xor, 0x02");
    desk.expect(
        "kerf check -q --target-file edited.kerf",
        1,
        &["the encodings of `Compute<or>` and `Compute<xor>` overlap", "--> edited.kerf:", "^^^"],
    );
}

#[test]
fn check_reports_mistakes_with_flags() {
    let desk = Desk::new();
    let plants = [
        ("b: i32)\n    has writes_flags\n    syntax \"cmp", "b: i32)\n    syntax \"cmp", "`Compare` gives a `Carry`"),
        ("signed_first(a, i)\n        has writes_flags", "signed_first(a, i)", "gives a flag"),
        ("7 != 0\n    has reads_flags", "7 != 0", "needs `has reads_flags`"),
        ("condition.code ^ 8", "condition.code ^ 1", "by their codes, the `inverse` of"),
        ("sgt 10, sge 11", "sgt 11, sge 10", "by their codes, the `inverse` of"),
        ("sgt 10, sge 11", "sgt 11, sge 11", "`sge` and `sgt` get the same code"),
    ];
    for (old, new, message) in plants {
        desk.edit("sparc", old, new);
        desk.expect("kerf check -q --target-file edited.kerf", 1, &[message, "--> edited.kerf:", "is not total"]);
    }
}

#[test]
fn a_description_reads_the_same_however_it_was_saved() {
    let desk = Desk::new();
    let text = desk.shell.read_file("hc12.kerf").unwrap();
    desk.shell.write_file("saved.kerf", format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    assert_eq!(desk.run("kerf check --target-file saved.kerf"), desk.run("kerf check --target-file hc12.kerf"));
}

#[test]
fn explain_shows_parts_and_carries() {
    let phrases =
        ["i96: 3 parts of i32", "split, since no register holds i96", "expanded by carry::with_carry", "sltu"];
    Desk::new().expect("kerf explain -mtriple=riscv32 'add i96'", 0, &phrases);
}

#[test]
fn explain_shows_the_bank_of_each_value() {
    let desk = Desk::new();
    let kernel = "define amdgpu_kernel void @f(ptr addrspace(1) %out, i32 %n) {
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          %square = mul i32 %n, %n
          %sum = add i32 %lane, %square
          store i32 %sum, ptr addrspace(1) %out
          ret void
        }";
    desk.shell.write_file("f.ll", kernel).unwrap();
    let phrases = ["Banks and masks", "u_i32 = mul", ": i32 = add", "s_mul_i32", "v_add_nc_u32"];
    desk.expect("kerf explain -mtriple=amdgcn-amd-amdhsa f.ll", 0, &phrases);
}

#[test]
fn the_examples_show_what_they_are_for() {
    let desk = Desk::new();
    // The last section has the allocated code, or on a whole back end its assembly.
    let allocated = |arguments: &str| {
        desk.expect(&format!("kerf explain --target-file {arguments}"), 0, &[])
            .rsplit_once("\n\n")
            .unwrap()
            .1
            .to_owned()
    };
    let tuple = allocated("amdgpu.kerf 'load <4 x i32>'");
    assert!(tuple.contains("flat_load_b128 v[0:3]") && !tuple.contains("v_mov"), "{tuple}");
    assert_eq!(allocated("hc12.kerf 'shl i16 by 3'").matches("asld").count(), 3);
    assert!(allocated("sparc.kerf 'load i64'").contains("ldd") && allocated("sparc.kerf 'add i64'").contains("addxcc"));
    desk.expect(
        "kerf explain --target-file spe.kerf 'fadd double'",
        0,
        &["b0(v0: i32, v1: i32, v2: i32, v3: i32)", "efdadd"],
    );
}

#[test]
fn mistakes_are_named() {
    let desk = Desk::new();
    desk.shell.write_file("two.ll", "define void @f() { ret void }\ndefine void @g() { ret void }").unwrap();
    desk.shell.write_file("tiny.kerf", in_project("crates/kerf-cli/tests/released/tiny.kerf")).unwrap();
    desk.shell.write_file("x86.mir", "---\nname: f\nbody: |\n  bb.0:\n    %0:_(s32) = COPY $edi\n").unwrap();
    let mistakes = [
        ("explain -mtriple=avr 'plus i8'", "`plus` is not an operation"),
        ("explain -mtriple=avr 'add i0'", "`i0` is not a type"),
        ("explain -mtriple=avr 'zext i8 to i4'", "makes no sense"),
        ("explain -mtriple=avr two.ll", "name one of the 2 functions that two.ll defines: f, g"),
        ("explain -mtriple=avr missing.ll", "cannot read missing.ll"),
        ("interpret -mtriple=avr 'add i8' 1", "expected 2 arguments"),
        ("interpret -mtriple=avr 'add i8' 1 256", "`256` is not a value of type i8"),
        ("interpret -mtriple=avr 'udiv i8' 1 0", "division by zero"),
        ("check --target-file two.ll", "two.ll:1"),
        ("--target-file tiny.kerf two.ll", "to make code, `tiny` needs an `object`"),
        (
            "-mtriple=x86_64 -start-after=irtranslator x86.mir",
            "x86.mir:5:22: error: MIR for `x86_64` may hold only generic",
        ),
        ("-mtriple=x86_64 -start-after=irtranslator two.ll", "needs generic MIR"),
    ];
    mistakes.into_iter().for_each(|(arguments, message)| _ = desk.expect(&format!("kerf {arguments}"), 1, &[message]));
    desk.expect("PATH=/nowhere kerf prove -mtriple=avr 'add i24'", 1, &["cannot run `z3`", "apt install z3"]);
}

#[test]
fn interpret_agrees_before_and_after() {
    let desk = Desk::new();
    desk.shell
        .write_file("f.ll", "define <2 x float> @f(<2 x float> %x) { %y = fmul <2 x float> %x, %x ret <2 x float> %y }")
        .unwrap();
    for flags in ["-mtriple=x86_64", "--legalized -mtriple=x86_64", "--legalized --target-file hc12.kerf"] {
        assert_eq!(
            desk.run(&format!("kerf interpret {flags} 'sadd.with.overflow i37' -5 0x7")),
            (0, "i37 2\ni1 0\n".into())
        );
        assert_eq!(desk.run(&format!("kerf interpret {flags} f.ll f '[-1.5,3]'")), (0, "v2f32 [2.25,9.0]\n".into()));
    }
}

#[test]
fn prove_follows_parts_loops_and_memory() {
    let desk = Desk::new();
    for (name, _) in EXAMPLES {
        desk.expect(
            &format!("kerf prove --timeout 120 --target-file {name}.kerf 'sadd.sat i37'"),
            0,
            &["proved: sadd_sat i37"],
        );
    }
    desk.expect(
        "kerf prove --timeout 120 -mtriple=avr 'shl i13' 'udiv i7 by 3' 'store i13' 'extractelement <3 x i7>'",
        0,
        &[],
    );
    desk.expect("kerf prove -mtriple=avr 'fadd float'", 2, &["unknown: fadd"]);
    desk.expect("kerf prove --timeout 1 -mtriple=riscv32 -mattr=+m 'umul.with.overflow i96'", 2, &["no answer in 1 s"]);
}

/// A rule that relies on more than its instructions' `does` needs a `means` on them.
#[test]
fn no_built_in_rule_is_refuted() {
    for triple in ["x86_64", "aarch64", "riscv32", "riscv64", "avr", "m68hc12", "amdgcn"] {
        Desk::new().expect(&format!("kerf prove -mtriple={triple} --only rules --timeout 1"), 0, &[" 0 refuted"]);
    }
    for kind in ["arms", "branches", "expands"] {
        Desk::new().expect(&format!("kerf prove -mtriple=riscv64 --only {kind} --timeout 1"), 0, &[" 0 refuted"]);
    }
}

#[test]
fn prove_refutes_wrong_rules() {
    let desk = Desk::new();
    let plants = [
        ("(0, a) => Compute<sub>(g0, a)", "(0, a) => Compute<sub>(a, g0)", " 1 refuted"),
        ("=> Immediate<srl>(a, 31)", "=> Immediate<srl>(a, 30)", " 1 refuted"),
        ("=> Immediate<and>(a, 1)", "=> Immediate<and>(a, 3)", " 1 refuted"),
        ("keeps i1 zext to i32", "", " 2 refuted"),
    ];
    for (old, new, count) in plants {
        desk.edit("sparc", old, new);
        desk.expect(
            "kerf prove --timeout 120 --target-file edited.kerf --only rules",
            1,
            &["refuted: edited.kerf:", "the interpreter gets", count],
        );
    }
}

/// Clicks the sum, and writes what lights up in each stage into the title.
const CLICK: &str = r##"<script>
document.querySelector("#Input div[data-of] var").click();
const lit = (selector) => [...document.querySelectorAll(selector)].map((element) => element.textContent.trim());
const [input, legal] = ["Input", "Legalized"].map((id) => document.getElementById(id).getBoundingClientRect());
document.title = [
  `heading ${document.querySelector("h1").textContent.length} letters, ${document.images.length} images`,
  `parts ${[...new Set(lit("#Legalized var.lit"))]}`,
  `code ${lit("#Allocated div.lit").map((line) => line.split(" ")[0])}`,
  `side by side ${input.top === legal.top && input.right <= legal.left}`,
  `fits ${[...document.querySelectorAll("main, pre")].every((box) => box.scrollWidth <= box.clientWidth)}`,
  `rows ${new Set([...document.querySelectorAll("details")].map((stage) => stage.offsetTop)).size}`,
  `colours ${new Set(["legal", "plan"].map((name) => getComputedStyle(document.querySelector("td." + name)).backgroundColor)).size}`,
].join("; ");
</script>"##;

#[test]
fn the_page_works_in_a_browser() {
    let (desk, name) = (Desk::new(), "</title><img src=x><script>");
    let module = format!(
        "define i64 @\"{name}\"(i64 %a, i64 %b) {{ %s = add i64 %a, %b  %t = call i64 @\"{name}\"(i64 %s, i64 %s) ret i64 %t }}"
    );
    desk.shell.write_file("f.ll", module).unwrap();
    desk.expect("kerf explain -mtriple=riscv32 --html f.ll -o page.html", 0, &[]);
    desk.shell.write_file("page.html", desk.shell.read_file("page.html").unwrap() + CLICK).unwrap();
    let page = format!("file://{}", desk.directory.path().join("page.html").display());
    let shown =
        cmd!(desk.shell, "chromium-headless-shell --no-sandbox --disable-gpu --window-size=1600,900 --dump-dom {page}")
            .ignore_stderr()
            .read()
            .unwrap();
    let title = shown.split_once("<title>").unwrap().1.split_once("</title>").unwrap().0;
    assert_eq!(
        title,
        "heading 38 letters, 0 images; parts v4,v9; code add,sltu,add,add; side by side true; fits true; rows 2; colours 2"
    );
}

/// Each `kerf` block is added to the description, a `c` block is the program, and each command of a `console` block must
/// print what follows it. `...` stands for anything.
#[test]
fn the_tutorial_works_word_for_word() {
    let (desk, tutorial) = (Desk::new(), in_project("docs/tutorial.md"));
    let (mut description, mut commands) = (String::new(), 0);
    for (language, block) in tutorial.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        match language {
            "kerf" => description += block,
            "llvm" => desk.shell.write_file("start.ll", block).unwrap(),
            "c" => desk.shell.write_file("hello.c", block).unwrap(),
            _ => desk.shell.write_file("mips.kerf", &description).unwrap(),
        }
        let steps = format!("\n{block}");
        for step in steps.split("\n$ ").skip(1).filter(|_| language == "console") {
            let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
            let ((status, text), mut position) = (desk.run(line), 0);
            assert!(status == 0 || text.contains("It would be total with"), "`{line}` gave {status}:\n{text}");
            for piece in expected.split("...").map(str::trim) {
                position +=
                    text[position..].find(piece).unwrap_or_else(|| panic!("`{line}` gave:\n{text}")) + piece.len();
            }
            commands += 1;
        }
    }
    assert!(commands >= 9);
}

/// The tutorial's command, on `edited.kerf`.
const TEST: &str =
    "kerf test --target-file edited.kerf --link 'ld.lld-22 start.o {object} -o {program}' --run 'qemu-mips {program}'";

/// A desk with the tutorial's machine, also as `edited.kerf`, and its start-up code.
fn desk_with_mips() -> Desk {
    let (desk, tutorial) = (Desk::new(), in_project("docs/tutorial.md"));
    let blocks = |language| tutorial.split("```").filter_map(|block| block.strip_prefix(language)).collect::<String>();
    for (name, language) in [("mips.kerf", "kerf\n"), ("edited.kerf", "kerf\n"), ("start.ll", "llvm\n")] {
        desk.shell.write_file(name, blocks(language)).unwrap();
    }
    desk.expect("kerf --target-file mips.kerf -filetype=obj start.ll", 0, &[]);
    desk
}

#[test]
fn test_names_the_smallest_operation_and_its_lines() {
    let desk = desk_with_mips();
    desk.edit("mips", "xori, 0x0e", "xori, 0x0f");
    let phrases = ["failed: xor<i32>(a, 65535)", "Given: a = i32", "Expected: i32"];
    let text = desk.expect(&format!("{TEST} --keep kept"), 1, &phrases);
    let suspect = text.split_once("It is the first to use:\n").unwrap().1.lines().next().unwrap();
    assert!(suspect.trim().starts_with("edited.kerf:") && suspect.ends_with("Compute<xori>"), "{text}");
    desk.expect("grep xori kept/test.s && qemu-mips kept/test", 3, &["xori"]);
}

#[test]
fn test_takes_the_fields_of_an_operand_to_their_limits() {
    let desk = desk_with_mips();
    desk.edit("mips", "p.base, a, p.offset)", "p.base, a, p.offset ^ (p.offset >> 1 & 0x2000))");
    desk.expect(&format!("{TEST} --only rules"), 1, &["failed: ", "store", "pointer + 327"]);
}

#[test]
fn test_is_not_fooled_by_its_own_instructions() {
    let desk = desk_with_mips();
    // A branch that is always or never taken, a load that loads a byte, and a store that stores half.
    let plants = [
        ("c.a:5 c.b:5 (distance", "c.a:5 (c.b ^ 16):5 (distance", "failed: branch"),
        ("lw, load, 0x23", "lw, load, 0x20", "failed: load a variable"),
        ("sw, store, 0x2b", "sw, store, 0x2e", "failed: store a variable"),
    ];
    for (old, new, phrase) in plants {
        desk.edit("mips", old, new);
        desk.expect(TEST, 1, &[phrase]);
    }
    desk.expect(&format!("{TEST} --run 'true {{program}}'"), 1, &["Its status is 0, not 42", "start-up code"]);
}

#[test]
fn test_takes_printed_results_and_survives_its_commands() {
    let desk = desk_with_mips();
    let runs = [
        ("--printed --run 'qemu-mips {program}; echo $?; echo bye' --only memmove", 0, "mips passes 1 checks"),
        ("--timeout 1 --run 'sleep 100 | cat - {program}'", 1, "has not ended after 1.0 s"),
        ("--run 'echo broken {program}; kill -s ILL $$'", 1, "it gets signal 4\n    broken"),
        ("--link 'ld.lld-22 {object} absent.o -o {program}'", 1, "cannot open absent.o"),
        ("--run qemu-mips", 1, "must say where {program} goes"),
        ("--only nothing", 1, "no check is left"),
    ];
    runs.into_iter().for_each(|(flags, status, phrase)| _ = desk.expect(&format!("{TEST} {flags}"), status, &[phrase]));
}

/// The link has nothing but the start-up code, so any undefined symbol fails it.
#[test]
fn a_machine_without_a_runtime_library_needs_none() {
    let desk = desk_with_mips();
    let only = ["data", "div i64", "floor f", "sqrt f", "frem f", "fma f", "lround f64", "ldexp f32", "minnum f"];
    let only: String = only.iter().map(|text| format!(" --only '{text}'")).collect();
    let text = desk.expect(&format!("{TEST} --libraries{only}"), 0, &["mips passes"]);
    assert!(!text.contains("left out"), "{text}");

    let compile = |body: &str| {
        let head = "declare double @llvm.sin.f64(double) declare void @llvm.trap() define void @f(ptr %p, double %x)";
        desk.shell.write_file("f.ll", format!("{head} {{ {body} ret void }}")).unwrap();
        "kerf --target-file mips.kerf -filetype=obj f.ll && ld.lld-22 -e f f.o"
    };
    desk.expect(compile("call void @llvm.trap()"), 0, &[]);
    let refused = [
        ("%y = call double @llvm.sin.f64(double %x) store double %y, ptr %p", "`sin`"),
        ("%y = atomicrmw add ptr %p, i32 1 seq_cst", "`__atomic_compare_exchange_4`"),
        ("fence seq_cst", "`__sync_synchronize`"),
    ];
    refused.into_iter().for_each(|(body, name)| _ = desk.expect(compile(body), 1, &[name, "no runtime library"]));

    desk.edit("spe", "    unaligned_words\n", "    no_runtime\n");
    desk.expect("kerf check -q --target-file edited.kerf", 1, &["can name neither `libm` nor libgcc"]);
}

#[test]
fn test_runs_on_a_built_in_target() {
    let desk = Desk::new();
    desk.shell.write_file("start.s", ".globl _start\n_start: call main; li a7, 93; ecall").unwrap();
    let commands = "--link 'ld.lld-22 start.o {object} -o {program}' --run 'qemu-riscv32 {program}'";
    let line = format!("kerf as -mtriple=riscv32 start.s && kerf test -mtriple=riscv32 {commands} --only rules");
    desk.expect(&line, 0, &["riscv32 passes"]);
}

#[test]
fn sparc_passes_its_tests_and_no_rule_is_refuted() {
    let desk = Desk::new();
    let link = "--libraries --link 'sparc64-linux-gnu-gcc -m32 -static {object} -lm -latomic -o {program}'";
    for processor in ["v7", "v9"] {
        let line =
            format!("kerf test -mtriple=sparc-linux -mcpu={processor} {link} --run 'qemu-sparc32plus {{program}}'");
        desk.expect(&line, 0, &["sparc passes"]);
    }
    desk.expect("kerf prove -mtriple=sparc --only rules", 0, &["0 refuted"]);
}

#[test]
fn registers_work_up_to_the_last_number() {
    let desk = Desk::new();
    let before_the_96 = |count: u32| {
        let spares = format!("for n in 0..{count} {{ register \"spare{{n}}\" encoding 0 dwarf 1000 + n }}");
        desk.edit("sparc", "define in7 { r31 }", &format!("define in7 {{ r31 }}\n{spares}"));
    };
    before_the_96(159);
    let link = "--libraries --link 'sparc64-linux-gnu-gcc -m32 -static {object} -lm -latomic -o {program}'";
    let line = format!("kerf test --target-file edited.kerf {link} --run 'qemu-sparc32plus {{program}}'");
    desk.expect(&line, 0, &["sparc passes"]);
    before_the_96(160);
    desk.expect("kerf check --target-file edited.kerf", 1, &["a machine has at most 255 registers"]);
}

#[test]
fn spe_runs_c_passes_its_tests_and_no_rule_is_refuted() {
    let desk = Desk::new();
    desk.shell.write_file("start.c", include_str!("../../../tests/boards/spe.c")).unwrap();
    desk.shell.write_file("checks.c", include_str!("../../../tests/boards/spe_checks.c")).unwrap();
    let compile = "kerf cc --target=powerpcspe-linux-gnu -O2 -w -fno-math-errno -c";
    let (link, run) = ("ld.lld-22 start.o", "qemu-ppc -cpu e500v2");
    let build = format!("{compile} -ffreestanding start.c && {compile} checks.c && {link} checks.o -o checks");
    desk.expect(&format!("{build} && {run} checks"), 0, &[]);
    let line =
        format!("kerf test -mtriple=powerpcspe --link '{link} {{object}} -o {{program}}' --run '{run} {{program}}'");
    desk.expect(&line, 0, &["powerpcspe passes"]);
    let checked = desk.expect("kerf check -q -mtriple=powerpcspe", 0, &["is total"]);
    assert!(!checked.contains("warning"), "{checked}");
    desk.expect("kerf prove -mtriple=powerpcspe --only rules --timeout 1", 0, &[" 0 refuted"]);
}

#[test]
fn a_released_description_still_checks_explains_and_proves() {
    let desk = Desk::new();
    desk.shell.write_file("tiny.kerf", include_str!("released/tiny.kerf")).unwrap();
    desk.expect(
        "kerf check -q --target-file tiny.kerf",
        0,
        &["tiny is total", "To make objects, it would need:", "a `frame`"],
    );
    desk.expect("kerf explain --target-file tiny.kerf 'add i64'", 0, &["Allocated", "sltu"]);
    desk.expect("kerf prove --target-file tiny.kerf --only rules", 0, &["0 refuted, 0 unknown"]);
}
