//! Lowers the terms of a machine's object format and dialect.

use kerf_target::{Dialect, Mention, ObjectFormat, RelocationForm, RelocationKind};

use super::term::Context;
use super::{each, write};
use crate::model::{Machine, Relocation, Stage};

pub fn object(machine: &'static Machine) -> ObjectFormat {
    let context = Context::new(machine, Stage::Inspect);
    let form = |relocation: &'static Relocation| {
        let is_datum = relocation.datum_bytes().is_some() || relocation.spelling.is_some();
        let is_big_endian = if is_datum { machine.addressing.big_endian } else { machine.has_big_endian_code };
        RelocationForm {
            name: &relocation.name,
            number: relocation.number,
            kind: relocation.kind,
            field: relocation.field.as_ref().map(|pieces| write::word(&context, pieces, is_big_endian)),
            condition: context.condition(&relocation.condition),
            spelling: relocation.spelling.as_deref(),
        }
    };
    let for_data = |kind| {
        let of_kind =
            machine.relocations.iter().filter(|relocation| relocation.kind == kind && relocation.spelling.is_none());
        each(of_kind.filter_map(|relocation| Some((relocation.datum_bytes()?, relocation.number))), |entry| entry)
    };
    ObjectFormat {
        relocations: each(&machine.relocations, form),
        absolute_relocations: for_data(RelocationKind::Absolute),
        relative_relocations: for_data(RelocationKind::Relative),
        ..machine.object
    }
}

pub fn dialect(machine: &'static Machine) -> Dialect {
    let context = Context::new(machine, Stage::Inspect);
    Dialect {
        functions: each(&machine.functions, |(name, value)| (name.as_str(), context.term(value))),
        mentions: each(&machine.mentions, |mention| Mention {
            kind: mention.kind,
            unit: mention.unit,
            modifiers: &mention.modifiers,
            wording: write::wordings(&context, std::slice::from_ref(&mention.syntax))[0],
        }),
        ..machine.dialect
    }
}
