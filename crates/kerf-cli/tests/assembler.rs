//! What `kerf as` does with other files, and what it prints.

use xshell::{Shell, cmd};

const KERF: &str = env!("CARGO_BIN_EXE_kerf");

/// Assembles `main.s` among some files, and gives the exit status, the messages and the bytes of `.data`.
fn assemble(files: &[(&str, &str)]) -> (bool, String, Vec<u8>) {
    let (shell, directory) = (Shell::new().unwrap(), tempfile::tempdir().unwrap());
    shell.change_dir(directory.path());
    files.iter().for_each(|(name, text)| shell.write_file(name, text).unwrap());
    let result = cmd!(shell, "{KERF} as -mtriple=x86_64 -I lib main.s -o main.o").ignore_status().output().unwrap();
    let data = cmd!(shell, "llvm-objcopy-22 -O binary -j .data main.o -").ignore_status().output().unwrap().stdout;
    (result.status.success(), String::from_utf8(result.stderr).unwrap(), data)
}

#[test]
fn includes_are_found_on_the_search_path() {
    let (succeeded, messages, data) = assemble(&[
        ("main.s", ".include \"twice.s\"\n.data\ntwice 7\n.incbin \"word.bin\", 1, 2\n"),
        ("lib/twice.s", ".macro twice n\n.byte \\n, \\n\n.endm\n"),
        ("word.bin", "kerf"),
    ]);
    assert_eq!((succeeded, &*messages, &*data), (true, "", &b"\x07\x07er"[..]));
}

#[test]
fn a_bad_include_is_named() {
    for (text, phrase) in [(".include \"absent.s\"\n", "absent.s"), (".include \"main.s\"\n", "200")] {
        let (succeeded, messages, _) = assemble(&[("main.s", text)]);
        assert!(!succeeded && messages.contains(phrase), "{messages}");
    }
}

#[test]
fn a_warning_is_printed_and_the_object_is_made() {
    let (succeeded, messages, data) = assemble(&[("main.s", ".data\n.warning \"mind the gap\"\n.byte 1\n")]);
    assert!(succeeded && messages.contains("warning: mind the gap") && data == [1], "{messages}");
}
