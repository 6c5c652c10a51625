//! All that the back end knows of a target: its description, and any syntax that only Rust can read.

use kerf_target::program::Program;
use kerf_target::{Description, Features, FrameRules, Opcode};

use crate::isa::InstructionSet;

/// A target.
#[derive(Clone, Copy)]
pub struct Target {
    /// Its registers, conventions, legal cells and object format.
    pub description: &'static Description,
    /// Its instructions and rules.
    pub instructions: &'static InstructionSet,
    /// The part of its assembly language that no description can say.
    pub irregular_syntax: Option<IrregularSyntax>,
    /// Whether its description was loaded, and names functions in Rust that are not there.
    lacks_externs: bool,
}

/// The functions that read a target's irregular assembly text.
#[derive(Clone, Copy)]
pub struct IrregularSyntax {
    /// Whether the instruction with this mnemonic takes its immediates both as signed and as unsigned.
    pub wraps: fn(&[u8]) -> bool,
    /// Puts a statement into the words of the description. The flag says that it is in Intel's syntax.
    pub respell: fn(&str, bool) -> Option<Respelling>,
}

/// A statement in other words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Respelling {
    /// The bytes that come before the instruction.
    pub prefix: Vec<u8>,
    /// What it may mean. If there are none, the prefix stands alone.
    pub texts: Vec<String>,
    /// Whether the first text that is an instruction counts. If not, all that are must agree.
    pub is_ordered: bool,
}

impl Target {
    /// The target of a generated description.
    pub const fn new(instructions: &'static InstructionSet, irregular_syntax: Option<IrregularSyntax>) -> Self {
        Self { description: instructions.description, instructions, irregular_syntax, lacks_externs: false }
    }

    /// The target that evaluates a program. It stays in memory until the process ends.
    pub fn evaluated(program: &'static Program) -> Self {
        let instructions = Box::leak(Box::new(InstructionSet::evaluated(program)));
        Self { lacks_externs: program.has_externs, ..Self::new(instructions, None) }
    }

    /// Whether it can select instructions.
    pub fn can_select(&self) -> bool {
        !self.lacks_externs
    }

    /// What its description would have to add before code can be written for these features.
    pub fn lacks(&self, features: Features) -> Vec<String> {
        let (description, isa, object) = (self.description, self.instructions, &self.description.object);
        let pointer_bytes = description.addressing.pointer.bytes() as u8;
        let has = |relocations: &[(u8, u32)], bytes| relocations.iter().any(|&(size, _)| size == bytes);
        let needs = [
            (self.lacks_externs, "to be built in, since it names `extern` functions".to_owned()),
            (object.machine == 0, "an `object`".to_owned()),
            (
                FrameRules::new(description.frame, features).register(kerf_target::FrameRole::Stack).is_none(),
                "a `frame`".to_owned(),
            ),
            (isa.jump == Opcode::JUMP, "an instruction with only a label that `has jump`".to_owned()),
            (
                !has(object.absolute_relocations, pointer_bytes),
                format!("an `absolute` relocation that `fills value:{}`, for pointers in data", 8 * pointer_bytes),
            ),
            (
                object.unwinding.is_some() && !has(object.relative_relocations, 4),
                "a `relative` relocation that `fills value:32`, for unwind tables".to_owned(),
            ),
        ];
        let unfilled = object.relocations.iter().filter(|form| object.has_implicit_addends && form.field.is_none());
        let types = description.types.iter().filter(|entry| entry.requires.holds(features));
        let uncopied = types.filter_map(|entry| {
            let (info, file) = ((isa.type_info)(isa, entry.ty)?, &description.registers);
            let is_copied = |&register: &_| {
                let usable =
                    isa.copies.iter().filter(|copies| copies.requires.holds(features) && copies.bytes >= info.bytes);
                usable.into_iter().any(|copies| file.class(copies.class).members.contains(register))
            };
            let class = file.class(info.class);
            (!class.order.iter().all(is_copied))
                .then(|| format!("`copies {} bytes {}`, for `{}`", class.name, info.bytes, entry.ty))
        });
        (needs.into_iter().filter_map(|(is_lacking, what)| is_lacking.then_some(what)))
            .chain(unfilled.map(|form| format!("`fills` on `{}`, since its addend goes there", form.name)))
            .chain(uncopied)
            .collect()
    }
}

/// Makes a module of the Rust that a build script has generated from a description, with `kerf_desc::build`. It has the
/// `INSTRUCTION_SET` for [`Target::new`], and calls any `extern` functions in the module that is named last.
#[macro_export]
macro_rules! described {
    ($module:ident, $file:literal $(, $external:path)?) => {
        #[allow(unused, unused_comparisons, unreachable_code, irrefutable_let_patterns, missing_docs, clippy::all)]
        mod $module {
            use $crate::generated::*;
            $(use $external as external;)?

            include!(concat!(env!("OUT_DIR"), "/", $file));
        }
    };
}
