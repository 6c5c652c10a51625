//! The `.eh_frame` section of an object, or its `.debug_frame` if only a debugger needs it.

use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, DebugFrame, EhFrame, FrameDescriptionEntry, FrameTable,
    RelocationTarget,
};
use gimli::{Encoding, Format, Register};
use kerf_ir::Align;
use object::elf;

use super::{Definition, Object, Place, Relocation, SymbolId, relocation_of_size};
use crate::debug::{self, Writer};
use crate::exceptions::{INDIRECT, RELATIVE};
use crate::section::{Section, SectionId};
use crate::sink::Sink;
use crate::{FrameStep, MachineCode, Unwinding};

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
        let (table, writer) = (self.frame_table(&unwinding), Writer::new(self.output.module.addressing));
        let (section, writer, kinds) = if self.globals.never_unwinds {
            let mut writer = DebugFrame(writer);
            table.write_debug_frame(&mut writer).expect("frame steps fit the platform's factors");
            (debug::section(gimli::SectionId::DebugFrame), writer.0, platform.absolute_relocations)
        } else {
            let mut writer = EhFrame(writer);
            table.write_eh_frame(&mut writer).expect("frame steps fit the platform's factors");
            let (ty, plain) = (elf::SectionType(unwinding.section_type), debug::section(gimli::SectionId::EhFrame));
            (Section { ty, flags: elf::SHF_ALLOC, ..plain }, writer.0, platform.relative_relocations)
        };
        self.switch(SectionId::new(self.contents.len()), &section);
        self.align(Align::of(platform.pointer_size.into()));
        let mut bytes = writer.bytes.into_vec();
        if !self.globals.never_unwinds && self.frames.iter().any(|frame| frame.has_b_key) {
            mark_b_keys(&mut bytes, self.output.module.addressing.big_endian);
        }
        self.bytes(&bytes);
        for gimli::write::Relocation { offset, size, target, addend, .. } in writer.relocations {
            let kind =
                relocation_of_size(kinds, size).ok().expect("a platform that unwinds has the relocations for it");
            let symbol = match target {
                RelocationTarget::Symbol(symbol) => SymbolId::new(symbol),
                RelocationTarget::Section(_) => self.sections[self.current.index()].0,
            };
            self.relocate(Relocation { offset: offset as u64, kind, symbol, addend });
        }
        Some(section)
    }

    fn frame_table(&self, unwinding: &Unwinding) -> FrameTable {
        let mut table = FrameTable::default();
        let mut plain = None;
        for frame in &self.frames {
            let mut add_common = || table.add_cie(self.common_entry(unwinding, frame));
            let is_plain = frame.handling.is_none() && !frame.has_b_key;
            let common = if is_plain { *plain.get_or_insert_with(add_common) } else { add_common() };
            let mut entry = FrameDescriptionEntry::new(self.address(frame.start), frame.code.bytes.len() as u32);
            entry.lsda = frame.handling.map(|handling| match self.symbols[handling.table.index()].definition {
                Definition::At(place) => self.address(place),
                _ => unreachable!("a function with a personality has an exception table"),
            });
            for &(offset, step) in &frame.code.frame_steps {
                entry.add_instruction(offset, instruction(step));
            }
            table.add_fde(common, entry);
        }
        table
    }

    fn common_entry(&self, unwinding: &Unwinding, frame: &Frame) -> CommonInformationEntry {
        let personality = frame.handling.map(|handling| handling.personality);
        let encoding =
            Encoding { format: Format::Dwarf32, version: 1, address_size: self.output.platform.pointer_size };
        let return_address = Register(unwinding.return_address);
        let mut entry =
            CommonInformationEntry::new(encoding, unwinding.code_factor, unwinding.data_factor, return_address);
        if !self.globals.never_unwinds {
            entry.fde_address_encoding = RELATIVE;
        }
        entry.personality = personality.map(|symbol| (INDIRECT, Address::Symbol { symbol: symbol.index(), addend: 0 }));
        entry.lsda_encoding = personality.map(|_| RELATIVE);
        entry.signal_trampoline = frame.has_b_key && !self.globals.never_unwinds;
        for &step in unwinding.on_entry {
            entry.add_instruction(instruction(step));
        }
        entry
    }

    fn address(&self, place: Place) -> Address {
        let (symbol, addend) = self.in_section(place);
        Address::Symbol { symbol: symbol.index(), addend }
    }
}

/// `gimli` cannot write the augmentation `B`. It is asked for `S`, which has no data either and which compiled code
/// never needs, and the letter is changed here.
fn mark_b_keys(mut records: &mut [u8], big_endian: bool) {
    while let Some(&length) = records.first_chunk() {
        let length = if big_endian { u32::from_be_bytes(length) } else { u32::from_le_bytes(length) };
        let (record, rest) = records[4..].split_at_mut(length as usize);
        if let [0, 0, 0, 0, _version, augmentation @ ..] = record
            && let Some(letter @ b'S') = augmentation.iter_mut().take_while(|letter| **letter != 0).last()
        {
            *letter = b'B';
        }
        records = rest;
    }
}

fn instruction(step: FrameStep) -> CallFrameInstruction {
    match step {
        FrameStep::Cfa(register, offset) => CallFrameInstruction::Cfa(Register(register), offset),
        FrameStep::CfaOffset(offset) => match i32::try_from(offset) {
            Ok(offset) => CallFrameInstruction::CfaOffset(offset),
            Err(_) => panic!("a frame of 2 GiB or more is described from its frame pointer"),
        },
        FrameStep::Saved(register, offset) => CallFrameInstruction::Offset(Register(register), offset),
        FrameStep::Restored(register) => CallFrameInstruction::Restore(Register(register)),
        FrameStep::Remember => CallFrameInstruction::RememberState,
        FrameStep::Recall => CallFrameInstruction::RestoreState,
        FrameStep::ToggleSigned => CallFrameInstruction::NegateRaState,
    }
}
