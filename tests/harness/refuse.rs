//! `refuse/*`: each paragraph is a module, or assembly text, that must be refused. The messages are kept in a `.out` file.

use kerf_codegen::{Format, Options};

use crate::machine::MACHINES;
use crate::{File, Outcome};

pub fn check(file: &File) -> Outcome {
    let mut messages = Vec::new();
    for module in file.text.split("\n\n") {
        let own_triple = module.contains("target triple");
        let options = MACHINES[0].options(Format::Object);
        let options = Options { triple: options.triple.filter(|_| !own_triple), ..options };
        let (source, is_assembly) = (module.trim_end().as_bytes(), module.starts_with("// target:"));
        match if is_assembly { crate::assemble::assemble(source, module) } else { crate::compile(source, &options) } {
            Ok(_) => return Err(format!("this is accepted:\n{module}").into()),
            Err(message) => messages.push(message + "\n"),
        }
    }
    file.expect(&messages.join("\n"));
    Ok(())
}
