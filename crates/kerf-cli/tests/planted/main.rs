//! Plants mistakes in the tutorial's description, one at a time, and expects each to be reported.

mod mistakes;

use mistakes::{Finder, MISTAKES, Mistake};
use xshell::{Shell, cmd};

const KERF: &str = env!("CARGO_BIN_EXE_kerf");
const TUTORIAL: &str = include_str!("../../../../docs/tutorial.md");

fn blocks(language: &str) -> String {
    TUTORIAL.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

fn description() -> String {
    blocks("kerf")
}

fn planted(mistake: &Mistake) -> String {
    let text = description();
    assert_eq!(text.matches(mistake.old).count(), 1, "the tutorial must have `{}` once", mistake.old);
    text.replace(mistake.old, mistake.new)
}

/// The exit status of a command on a description, and all that it writes.
fn kerf(arguments: &[&str], description: &str) -> (Option<i32>, String) {
    let (shell, directory) = (Shell::new().unwrap(), tempfile::tempdir().unwrap());
    shell.change_dir(directory.path());
    shell.write_file("mips.kerf", description).unwrap();
    let output = cmd!(shell, "{KERF} {arguments...} --target-file mips.kerf").ignore_status().output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Fails with all the mistakes for which `judge` gives a complaint.
fn expect_all(judge: impl Fn(&Mistake) -> Option<String>) {
    let complain = |mistake: &Mistake| Some(format!("`{}` → `{}`:\n{}", mistake.old, mistake.new, judge(mistake)?));
    let missed: Vec<_> = MISTAKES.iter().filter_map(complain).collect();
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

#[test]
fn the_description_itself_is_clean() {
    let (status, text) = kerf(&["check", "-q"], &description());
    assert!(status == Some(0) && text.starts_with("mips is total") && text.lines().count() == 1, "{text}");
    for kind in ["rules", "arms", "branches", "expands"] {
        let (status, text) = kerf(&["prove", "--timeout", "120", "--only", kind], &description());
        assert!(status == Some(0) && text.ends_with(" 0 refuted, 0 unknown\n"), "{text}");
    }
}

#[test]
fn check_reports_its_mistakes_where_they_stand() {
    expect_all(|mistake| {
        let Finder::Check(words) = mistake.finder else { return None };
        let (status, text) = kerf(&["check", "-q"], &planted(mistake));
        let has_place = text.contains("--> mips.kerf:") && text.contains('^');
        let is_lack = text.split_once("It would be total with:").is_some_and(|(_, lacks)| lacks.contains(words));
        let is_reported = text.contains(words) && (has_place || is_lack);
        (!is_reported || status != Some(1) && !text.starts_with("warning")).then_some(text)
    });
}

#[test]
fn prove_refutes_its_mistakes() {
    expect_all(|mistake| {
        let Finder::Prove { kind, words } = mistake.finder else { return None };
        let (status, text) = kerf(&["prove", "--timeout", "120", "--only", kind], &planted(mistake));
        (status != Some(1) || !text.contains("refuted: mips.kerf:") || !text.contains(words)).then_some(text)
    });
}

#[test]
fn an_operation_is_not_proved_while_what_selects_it_is_wrong() {
    let plants = [
        ("icmp eq i32", "Compute<xor>(a, b), 1)", "Compute<xor>(a, b), 2)"),
        ("icmp eq i64", "Compute<xor>(a, b), 1)", "Compute<or>(a, b), 1)"),
        ("load i32", "=> Address(b, 0)", "=> Address(b, 4)"),
    ];
    for (operation, old, new) in plants {
        assert_eq!(kerf(&["prove", "--timeout", "120", operation], &description()).0, Some(0));
        let (status, text) = kerf(&["prove", "--timeout", "120", operation], &description().replace(old, new));
        assert!(status == Some(1) && text.contains(", by mips.kerf:") && !text.contains("proved"), "{text}");
    }
}

#[test]
fn test_reports_what_the_file_cannot_show() {
    let (shell, directory) = (Shell::new().unwrap(), tempfile::tempdir().unwrap());
    shell.change_dir(directory.path());
    shell.write_file("mips.kerf", description()).unwrap();
    shell.write_file("start.ll", blocks("llvm")).unwrap();
    cmd!(shell, "{KERF} --target-file mips.kerf -filetype=obj start.ll").run().unwrap();
    let link = format!("ld.lld-22 '{}' {{object}} -o {{program}}", directory.path().join("start.o").display());
    expect_all(|mistake| {
        let Finder::Test = mistake.finder else { return None };
        let arguments = ["test", "--only", "rules", "--link", &link, "--run", "qemu-mips {program}"];
        let (status, text) = kerf(&arguments, &planted(mistake));
        (status != Some(1) || !text.contains("failed: ")).then_some(text)
    });
}
