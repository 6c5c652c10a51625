//! What only the 68HC12 needs: its convention against assembly text, and C by way of another front end.

use std::path::Path;

use kerf_codegen::{Format, Options};
use libtest_mimic::{Failed, Trial};
use xshell::{Shell, cmd};

use crate::Outcome;
use crate::board::HC12;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub fn trials() -> Vec<Trial> {
    vec![
        Trial::test("hc12 convention", convention),
        Trial::test("hc12 operands", operands),
        Trial::test("hc12 program", program),
        Trial::test("hc12 debug information", debug_information),
        Trial::test("hc12 bit-fields", bit_fields),
    ]
}

fn convention() -> Outcome {
    let module = include_str!("../boards/hc12.ll");
    assert_eq!([HC12.execute(module, true)?, HC12.execute(module, false)?], [0, 0]);
    Ok(())
}

fn operands() -> Outcome {
    let text = include_bytes!("../boards/hc12_operands.s");
    assert_eq!(image(&by_kerf(text)?)?, image(&by_gnu(text)?)?);
    Ok(())
}

/// Runs the example. Its assembly text must become the same code, through GNU's assembler and through Kerf's.
fn program() -> Outcome {
    let (shell, examples) = (Shell::new()?, Path::new(ROOT).join("../examples/hc12"));
    let module = cmd!(shell, "{examples}/cc {examples}/main.c").read()?;
    for optimize in [true, false] {
        let options = |format| Options { format, ..HC12.options(optimize) };
        let object = crate::compile(module.as_bytes(), &options(Format::Object))?;
        assert_eq!(HC12.run(&object)?, 0);
        let text = crate::compile(module.as_bytes(), &options(Format::Assembly))?;
        let expected = image(&object)?;
        assert!(image(&by_gnu(&text)?)? == expected, "GNU's assembler makes other code of the text");
        assert!(image(&by_kerf(&text)?)? == expected, "Kerf's assembler makes other code of the text");
    }
    Ok(())
}

fn by_kerf(text: &[u8]) -> Result<Vec<u8>, Failed> {
    Ok(kerf_codegen::assemble(text, &HC12.options(false))?.to_bytes()?)
}

fn by_gnu(text: &[u8]) -> Result<Vec<u8>, Failed> {
    let (shell, file) = (Shell::new()?, tempfile::NamedTempFile::new()?);
    let path = file.path();
    cmd!(shell, "m68hc11-as -m68hc12 -mshort --fatal-warnings -o {path}").stdin(text).quiet().run()?;
    Ok(shell.read_binary_file(path)?)
}

/// The code and data of a program, once it is linked.
fn image(object: &[u8]) -> Result<Vec<u8>, Failed> {
    let (shell, _directory) = HC12.link(object)?;
    cmd!(shell, "m68hc11-objcopy -O binary -j .image a.out image").quiet().run()?;
    Ok(shell.read_binary_file("image")?)
}

fn debug_information() -> Outcome {
    let (shell, examples) = (Shell::new()?, Path::new(ROOT).join("../examples/hc12"));
    let module = cmd!(shell, "{examples}/cc -g {examples}/main.c").read()?;
    let (shell, _directory) = HC12.link(&crate::compile(module.as_bytes(), &HC12.options(true))?)?;
    cmd!(shell, "llvm-dwarfdump-22 --verify --quiet a.out").quiet().run()?;
    let found = cmd!(shell, "llvm-dwarfdump-22 --name=calculate a.out").read()?;
    assert!(found.contains("hc12/main.c"), "{found}");
    Ok(())
}

/// The front end would lay out the initial value of these in the wrong byte order.
fn bit_fields() -> Outcome {
    let (shell, directory) = (Shell::new()?, tempfile::tempdir()?);
    let (script, source) = (Path::new(ROOT).join("../examples/hc12/cc"), directory.path().join("bits.c"));
    for (width, is_taken) in [(5, true), (9, false)] {
        shell.write_file(&source, format!("struct {{ unsigned low : 3, high : {width}; }} bits = {{1, 2}};"))?;
        let output = cmd!(shell, "{script} {source}").ignore_status().output()?;
        assert_eq!(output.status.success(), is_taken);
        assert_eq!(String::from_utf8(output.stderr)?.contains("bit-fields take more than a byte"), !is_taken);
    }
    Ok(())
}
