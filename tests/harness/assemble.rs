//! `assemble/*.s`: text for the target that its `// target:` line names. Kerf and `llvm-mc` must fill the sections alike,
//! however the file was saved, and no damage to it may cause a panic.

use kerf_codegen::Options;
use libtest_mimic::{Failed, Trial};
use xshell::{Shell, cmd};

use crate::damage::damage;
use crate::{File, Outcome};

const ROUNDS: u64 = 400;

pub fn trials(file: &File) -> Vec<Trial> {
    vec![file.trial("", like_llvm), file.trial("respelled", respelled), file.trial("damaged", damaged)]
}

fn triple(text: &str) -> &str {
    text.lines().find_map(|line| line.strip_prefix("// target: ")).expect("a test names its target")
}

/// The object for `source`, or the message that the command would give. `text` names the target.
pub fn assemble(source: &[u8], text: &str) -> Result<Vec<u8>, String> {
    let options = Options { triple: Some(triple(text).into()), ..Options::default() };
    let object = kerf_codegen::assemble(source, &options).and_then(|mut assembled| assembled.to_bytes());
    object.map_err(|error| error.describe("test", source))
}

/// The bytes of each section that is loaded.
fn dump(shell: &Shell, object: &[u8]) -> Result<Vec<String>, Failed> {
    let sections = ["-j", ".text", "-j", ".text.code", "-j", ".data", "-j", ".rodata"];
    let dump = cmd!(shell, "llvm-objdump-22 -s {sections...} -").stdin(object).ignore_stderr().read()?;
    Ok(dump.lines().filter(|line| line.starts_with([' ', 'C'])).map(str::to_owned).collect())
}

fn like_llvm(file: &File) -> Outcome {
    let (shell, triple) = (Shell::new()?, triple(&file.text));
    let theirs = cmd!(shell, "llvm-mc-22 -triple={triple} -filetype=obj").stdin(&file.text).output()?.stdout;
    let [ours, theirs] = [assemble(file.text.as_bytes(), &file.text)?, theirs].map(|object| dump(&shell, &object));
    let (ours, theirs) = (ours?, theirs?);
    assert!(ours.len() > 1, "the file has no contents");
    assert!(ours == theirs, "Kerf:\n{}\nLLVM:\n{}", ours.join("\n"), theirs.join("\n"));
    Ok(())
}

fn respelled(file: &File) -> Outcome {
    let text = &file.text;
    let clean = assemble(text.as_bytes(), text)?;
    let spellings = [
        ("CRLF", text.replace('\n', "\r\n").into_bytes()),
        ("a byte-order mark", format!("\u{feff}{text}").into_bytes()),
        ("spaces", text.replace('\t', "    ").into_bytes()),
        ("no last line break", text.trim_end().into()),
        ("odd comments", [b"/* \xff \" */ // \xfe '\n", text.as_bytes()].concat()),
    ];
    for (name, spelling) in spellings {
        assert!(assemble(&spelling, text)? == clean, "with {name} the object differs");
    }
    Ok(())
}

fn damaged(file: &File) -> Outcome {
    let is_refused = |&seed: &u64| {
        let damaged = damage(file.text.as_bytes(), &mut fastrand::Rng::with_seed(seed));
        let options = || Options { triple: Some(triple(&file.text).into()), ..Options::default() };
        let outcome = std::panic::catch_unwind(|| kerf_codegen::assemble(&damaged, &options()).is_err());
        outcome.unwrap_or_else(|_| panic!("this panics:\n{}", String::from_utf8_lossy(&damaged)))
    };
    assert!((0..ROUNDS).filter(is_refused).count() > 0, "no damage is noticed");
    Ok(())
}
