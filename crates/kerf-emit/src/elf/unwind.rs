//! The `.eh_frame` section of an object, or its `.debug_frame` if only a debugger needs it.

use kerf_ir::Align;

use super::{Definition, Object, Place, Relocation, SymbolId, relocation_of_size};
use crate::MachineCode;
use crate::exceptions::{INDIRECT, RELATIVE};
use crate::frames::{self, AddressField, Common, FrameTable, Pointer, Reader, Rule};
use crate::section::{Section, SectionId};
use crate::sink::Sink;

/// A function that can be unwound through.
pub(super) struct Frame<'a> {
    pub start: Place,
    pub code: &'a MachineCode,
    pub handling: Option<Handling>,
    pub has_b_key: bool,
}

/// How a function handles exceptions.
#[derive(Clone, Copy)]
pub(super) struct Handling {
    /// The pointer to its personality routine.
    pub personality: SymbolId,
    /// Its exception table.
    pub table: SymbolId,
}

impl Object<'_> {
    /// Adds the section after all others, and returns it, unless no function needs it.
    pub(super) fn add_unwind_section(&mut self) -> Option<Section> {
        let platform = self.output.platform;
        let unwinding = platform.unwinding.filter(|_| !self.frames.is_empty())?;
        let reader = if self.globals.never_unwinds { Reader::Debugger } else { Reader::Unwinder };
        let mut table =
            FrameTable::new(reader, unwinding, platform.pointer_size, self.output.module.addressing.big_endian);
        for frame in &self.frames {
            let rule = |step| Rule::of(step, &unwinding).expect("frame steps fit the platform's factors");
            table.add(&self.describe(frame), frame.code.frame_steps.iter().map(|&(offset, step)| (offset, rule(step))));
        }
        let section = table.section();
        self.switch(SectionId::new(self.contents.len()), &section);
        self.align(Align::of(platform.pointer_size.into()));
        self.bytes(&table.bytes);
        for AddressField { offset, size, is_relative, symbol, addend } in table.addresses {
            let kinds = if is_relative { platform.relative_relocations } else { platform.absolute_relocations };
            let kind =
                relocation_of_size(kinds, size).ok().expect("a platform that unwinds has the relocations for it");
            let symbol = symbol.unwrap_or(self.sections[self.current.index()].0);
            self.relocate(Relocation { offset: offset as u64, kind, symbol, addend });
        }
        Some(section)
    }

    fn describe(&self, frame: &Frame) -> frames::Frame {
        let personality =
            |handling: Handling| Pointer { encoding: INDIRECT.0, symbol: handling.personality, addend: 0 };
        let table = |handling: Handling| {
            let Definition::At(place) = self.symbols[handling.table.index()].definition else {
                unreachable!("a function with a personality has an exception table")
            };
            let (symbol, addend) = self.in_section(place);
            Pointer { encoding: RELATIVE.0, symbol, addend }
        };
        frames::Frame {
            common: Common {
                personality: frame.handling.map(personality),
                has_b_key: frame.has_b_key,
                ..Common::default()
            },
            start: self.in_section(frame.start),
            length: frame.code.bytes.len() as u32,
            table: frame.handling.map(table),
        }
    }
}
