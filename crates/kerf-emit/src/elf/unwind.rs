//! The `.eh_frame` section of an object.

use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, EhFrame, EndianVec, FrameDescriptionEntry, FrameTable,
    RelocateWriter, RelocationTarget,
};
use gimli::{Encoding, Format, Register, RunTimeEndian};
use kerf_ir::Align;
use object::elf;

use super::{Definition, Object, Place, Relocation, SymbolId, relocation_of_size};
use crate::exceptions::{INDIRECT, RELATIVE};
use crate::section::{Section, SectionId};
use crate::sink::Sink;
use crate::{FrameStep, MachineCode, Unwinding};

/// A function that can be unwound through.
pub(super) struct Frame<'a> {
    pub start: Place,
    pub code: &'a MachineCode,
    pub handling: Option<Handling>,
}

/// How a function handles exceptions.
#[derive(Clone, Copy)]
pub(super) struct Handling {
    /// The pointer to its personality routine.
    pub personality: SymbolId,
    /// Its exception table.
    pub table: SymbolId,
}

struct Writer {
    bytes: EndianVec<RunTimeEndian>,
    relocations: Vec<gimli::write::Relocation>,
}

impl RelocateWriter for Writer {
    type Writer = EndianVec<RunTimeEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: gimli::write::Relocation) {
        self.relocations.push(relocation);
    }
}

impl Object<'_> {
    /// Adds the section after all others, and returns it, unless no function needs it.
    pub(super) fn add_unwind_section(&mut self) -> Option<Section> {
        let platform = self.output.platform;
        let unwinding = platform.unwinding.filter(|_| !self.frames.is_empty())?;
        let endian = if self.output.module.addressing.big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little };
        let mut writer = EhFrame(Writer { bytes: EndianVec::new(endian), relocations: Vec::new() });
        self.frame_table(&unwinding).write_eh_frame(&mut writer).expect("frame steps fit the platform's factors");

        let section = Section {
            name: b".eh_frame".into(),
            ty: elf::SectionType(unwinding.section_type),
            flags: elf::SHF_ALLOC,
            entry_size: 0,
            comdat: None,
            is_unique: false,
        };
        self.switch(SectionId::new(self.contents.len()), &section);
        self.align(Align::of(platform.pointer_size.into()));
        self.bytes(writer.0.bytes.slice());
        let kind = relocation_of_size(platform.relative_relocations, 4).ok();
        let kind = kind.expect("a platform that unwinds has a relative relocation of four bytes");
        for relocation in writer.0.relocations {
            let RelocationTarget::Symbol(symbol) = relocation.target else { unreachable!("frames name only symbols") };
            let (offset, addend) = (relocation.offset as u64, relocation.addend);
            self.relocate(Relocation { offset, kind, symbol: SymbolId::new(symbol), addend });
        }
        Some(section)
    }

    fn frame_table(&self, unwinding: &Unwinding) -> FrameTable {
        let mut table = FrameTable::default();
        let mut plain = None;
        for frame in &self.frames {
            let common = match frame.handling {
                Some(handling) => table.add_cie(self.common_entry(unwinding, Some(handling.personality))),
                None => *plain.get_or_insert_with(|| table.add_cie(self.common_entry(unwinding, None))),
            };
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

    fn common_entry(&self, unwinding: &Unwinding, personality: Option<SymbolId>) -> CommonInformationEntry {
        let encoding =
            Encoding { format: Format::Dwarf32, version: 1, address_size: self.output.platform.pointer_size };
        let return_address = Register(unwinding.return_address);
        let mut entry =
            CommonInformationEntry::new(encoding, unwinding.code_factor, unwinding.data_factor, return_address);
        entry.fde_address_encoding = RELATIVE;
        entry.personality = personality.map(|symbol| (INDIRECT, Address::Symbol { symbol: symbol.index(), addend: 0 }));
        entry.lsda_encoding = personality.map(|_| RELATIVE);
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
    }
}
