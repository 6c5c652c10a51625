//! `snapshot/*.ll`: what each stage named by `; show: read legalize asm` makes of a module, kept in a `.out` file. A
//! `; machine:` line names other machines than x86-64, and a `; triple:` line any other target. With
//! `; image: fixed` the code is not position-independent.

use kerf_codegen::Format;
use kerf_codegen::ir::{Program, Stage};

use crate::machine::MACHINES;
use crate::{File, Outcome};

pub fn check(file: &File) -> Outcome {
    let mut shown = Vec::new();
    let (machines, stages) =
        (file.machines(&MACHINES[..1]), || file.directives("show").flat_map(|(_, stages)| stages.split(' ')));
    for (machine, stage) in machines.iter().flat_map(|machine| stages().map(move |stage| (machine, stage))) {
        let format = match stage {
            "read" => Format::Ir(Stage::Input),
            "legalize" => Format::Ir(Stage::Legal),
            "asm" => Format::Assembly,
            _ => return Err(format!("there is no stage `{stage}`").into()),
        };
        let mut options = file.options(machine, format);
        options.features.extend(file.directives("features").map(|(_, features)| features));
        let text = String::from_utf8(crate::compile(file.text.as_bytes(), &options)?)?;
        if format != Format::Assembly {
            assert_eq!(Program::parse(text.as_bytes())?.to_string(), text);
        }
        let place = if machines.len() > 1 { format!(" for {}", machine.name) } else { String::new() };
        shown.push(format!("==== {stage}{place} ====\n{text}"));
    }
    assert!(!shown.is_empty(), "a snapshot needs a `; show:` line");
    file.expect(&shown.join("\n"));
    Ok(())
}
