//! `snapshot/*.ll`: what each stage named by `; show: read legalize asm` makes of a module, kept in a `.out` file.

use kerf_codegen::ir::{Program, Stage};
use kerf_codegen::{Format, Options};

use crate::machine::MACHINES;
use crate::{File, Outcome};

pub fn check(file: &File) -> Outcome {
    let mut shown = Vec::new();
    for stage in file.directives("show").flat_map(|(_, stages)| stages.split(' ')) {
        let format = match stage {
            "read" => Format::Ir(Stage::Input),
            "legalize" => Format::Ir(Stage::Legal),
            "asm" => Format::Assembly,
            _ => return Err(format!("there is no stage `{stage}`").into()),
        };
        let features = file.directives("features").map(|(_, features)| features).collect();
        let options = Options { features, ..MACHINES[0].options(format) };
        let text = String::from_utf8(crate::compile(file.text.as_bytes(), &options)?)?;
        if format != Format::Assembly {
            assert_eq!(Program::parse(text.as_bytes())?.to_string(), text);
        }
        shown.push(format!("==== {stage} ====\n{text}"));
    }
    assert!(!shown.is_empty(), "a snapshot needs a `; show:` line");
    file.expect(&shown.join("\n"));
    Ok(())
}
