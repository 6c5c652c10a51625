//! `choice/*.ll`: what a triple, a processor, features and a code model do to a module.
//!
//! A `; with:` line gives a triple, and then any of `cpu=NAME`, `abi=NAME`, `model=NAME`, `pic` and a list of features.
//! The lines after it judge the assembly text and what `llvm-readelf` says of the object: `; has:` and `; lacks:` list
//! pieces of text between bars. Or `; refused:` gives a part of the message. Paragraphs are separate modules.

use kerf_codegen::ir::{CodeModel, RelocationModel};
use kerf_codegen::{Format, Options};
use libtest_mimic::Failed;
use xshell::{Shell, cmd};

use crate::{File, Outcome};

pub fn check(file: &File) -> Outcome {
    let mut faults = Vec::new();
    for module in file.text.split("\n\n") {
        for case in module.split("; with: ").skip(1) {
            let (words, demands) = case.split_once('\n').ok_or("a `with` line ends the file")?;
            faults.extend(
                judge(module, words, demands).err().map(|fault| format!("{words}: {}", fault.message().unwrap_or(""))),
            );
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n\n").into()) }
}

fn options(words: &str) -> Options {
    let mut words = words.split(' ');
    let mut options = Options { triple: words.next().map(str::to_owned), verify: true, ..Options::default() };
    for word in words {
        match word.split_once('=') {
            Some(("cpu", name)) => options.processor = Some(name.into()),
            Some(("abi", name)) => options.abi = Some(name.into()),
            Some(("model", name)) => {
                options.code_model = CodeModel::from_name(name).expect("a test names a code model")
            }
            _ if word == "pic" => options.relocation_model = RelocationModel::Pic,
            _ => options.features = word.into(),
        }
    }
    options
}

fn judge(module: &str, words: &str, demands: &str) -> Outcome {
    let demands: Vec<_> = demands.lines().map_while(|line| line.strip_prefix("; ")?.split_once(": ")).collect();
    let output = match (output(module, &options(words)), &demands[..]) {
        (_, []) => return Err("nothing is demanded".into()),
        (Err(error), [("refused", part)]) if error.message().is_some_and(|message| message.contains(part)) => {
            return Ok(());
        }
        (output, _) => output?,
    };
    for (key, pieces) in demands {
        let is_met = |piece: &&str| key == if output.contains(piece) { "has" } else { "lacks" };
        if let Some(piece) = pieces.split(" | ").find(|piece| !is_met(piece)) {
            return Err(format!("`{key}: {piece}` fails in\n{output}").into());
        }
    }
    Ok(())
}

/// The text and the account of the object, with single spaces. Both assemblers must take the text.
fn output(module: &str, options: &Options) -> Result<String, Failed> {
    let (shell, triple) = (Shell::new()?, options.triple.as_deref().unwrap_or_default());
    let text = crate::compile(module.as_bytes(), options)?;
    let object = crate::compile(module.as_bytes(), &Options { format: Format::Object, ..options.clone() })?;
    kerf_codegen::assemble(&text, options).map_err(|error| error.describe("test.s", &text))?;
    let processor = options.processor.iter().map(|name| format!("-mcpu={name}"));
    let features = &options.features;
    cmd!(shell, "llvm-mc-22 -triple={triple} {processor...} -mattr={features} -filetype=null").stdin(&text).output()?;
    let account = cmd!(shell, "llvm-readelf-22 -h -S -r -A -W -").stdin(object).read()?;
    let all = String::from_utf8(text)? + &account;
    Ok(all.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect())
}

/// Every processor that clang knows is known, and passes vectors in the registers that clang's features give it.
pub fn processors(triple: &str, flag: &str) -> Outcome {
    const MODULE: &[u8] = b"define internal <8 x float> @f(<8 x float> %a, <8 x float> %b, ptr %p) {
        atomicrmw add ptr %p, i32 1 seq_cst
        ret <8 x float> %b }";
    let shell = Shell::new()?;
    let list = cmd!(shell, "clang-22 --target={triple} --print-supported-cpus").read_stderr()?;
    let mut count = 0;
    for name in list.lines().filter_map(|line| line.strip_prefix('\t')).filter(|name| !name.contains(' ')) {
        let clang = cmd!(shell, "clang-22 --target={triple} {flag}={name} -x c -S -emit-llvm - -o -");
        let Ok(ir) = clang.stdin("void f(void) {}").ignore_stderr().read() else { continue };
        let features = ir.split("\"target-features\"=\"").nth(1).and_then(|rest| rest.split('"').next());
        let features = features.ok_or("clang gives no features")?.replace("+outline-atomics", "");
        let plain = Options { triple: Some(triple.into()), ..Options::default() };
        let by_name = crate::compile(MODULE, &Options { processor: Some(name.into()), ..plain.clone() })?;
        assert!(by_name == crate::compile(MODULE, &Options { features, ..plain })?, "`{name}` has other features");
        count += 1;
    }
    assert!(count > 50, "clang knows only {count} processors");
    Ok(())
}
