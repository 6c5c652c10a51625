//! Encodes call frame information, for compiled functions and for the assembler's `.cfi_` directives alike. `gimli` is not
//! used, since it can take neither the raw bytes of `.cfi_escape` nor every augmentation.

use gimli::constants::{self as dwarf, DwCfa};
use gimli::leb128::write::Leb128;
use object::elf;
use rustc_hash::FxHashMap;

use crate::elf::{Section, SymbolId};
use crate::exceptions::RELATIVE;
use crate::{FrameStep, Unwinding, debug};

/// The registers whose numbers fit in the opcode of a rule.
const IN_OPCODE: u16 = 64;
/// The bit of a pointer's encoding that makes it signed.
const SIGNED: u8 = 0x08;

/// Room for a common entry and a frame or two.
const USUAL_BYTES: usize = 256;

/// Who reads a table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// `.eh_frame`, which is loaded.
    Unwinder,
    /// `.debug_frame`, which knows nothing of exceptions.
    Debugger,
}

/// An address, and how a table holds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pointer {
    /// One of `DW_EH_PE_`, which has a [size](pointer_size).
    pub encoding: u8,
    /// What it points to.
    pub symbol: SymbolId,
    /// How far past that.
    pub addend: i64,
}

/// How many bytes a pointer takes, if it is absolute or relative and of fixed size.
pub fn pointer_size(encoding: u8, address_size: u8) -> Option<u8> {
    match encoding & !(dwarf::DW_EH_PE_indirect.0 | dwarf::DW_EH_PE_pcrel.0 | SIGNED) {
        0 => Some(address_size),
        format @ 2..=4 => Some(1 << (format - 1)),
        _ => None,
    }
}

/// What frames can share.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Common {
    /// The routine that handles exceptions.
    pub personality: Option<Pointer>,
    /// The register that holds the return address, if not the usual one.
    pub return_address: Option<u8>,
    /// Whether it is that of a signal handler.
    pub is_signal_frame: bool,
    /// Whether the return address is signed with a second key.
    pub has_b_key: bool,
    /// Whether it starts without the target's rules.
    pub is_simple: bool,
}

/// The code that some rules are for.
pub struct Frame {
    /// What it may share with others.
    pub common: Common,
    /// Where it starts: a symbol and an offset.
    pub start: (SymbolId, i64),
    /// How many bytes it has.
    pub length: u32,
    /// Its exception table.
    pub table: Option<Pointer>,
}

/// One call frame instruction.
#[derive(Clone, Copy)]
pub struct Rule {
    bytes: [u8; 24],
    length: usize,
}

impl Rule {
    /// An opcode with at most two operands.
    pub fn new(code: DwCfa, operands: &[u64]) -> Self {
        let mut rule = Self { bytes: [code.0; _], length: 1 };
        for &operand in operands {
            match u8::try_from(operand) {
                // Such a number is its own encoding.
                Ok(byte @ ..0x80) => (rule.bytes[rule.length], rule.length) = (byte, rule.length + 1),
                _ => rule = rule.with(Leb128::unsigned(operand)),
            }
        }
        rule
    }

    fn with(mut self, operand: Leb128) -> Self {
        self.bytes[self.length..][..operand.len()].copy_from_slice(operand.bytes());
        self.length += operand.len();
        self
    }

    /// Nothing if an offset is no multiple of the platform's factor.
    pub fn of(step: FrameStep, unwinding: &Unwinding) -> Option<Self> {
        let factor = i64::from(unwinding.data_factor);
        let factored = |offset: i64| (offset.checked_rem(factor)? == 0).then(|| offset / factor);
        let on_register = |code: DwCfa, register: u16| DwCfa(code.0 | register as u8);
        Some(match step {
            FrameStep::Cfa(register, offset @ 0..) => {
                Self::new(dwarf::DW_CFA_def_cfa, &[register.into(), offset as u64])
            }
            FrameStep::Cfa(register, offset) => {
                Self::new(dwarf::DW_CFA_def_cfa_sf, &[register.into()]).with(Leb128::signed(factored(offset.into())?))
            }
            FrameStep::CfaOffset(offset @ 0..) => Self::new(dwarf::DW_CFA_def_cfa_offset, &[offset as u64]),
            FrameStep::CfaOffset(offset) => {
                Self::new(dwarf::DW_CFA_def_cfa_offset_sf, &[]).with(Leb128::signed(factored(offset)?))
            }
            FrameStep::Saved(register, offset) => match factored(offset.into())? {
                units @ 0.. if register < IN_OPCODE => {
                    Self::new(on_register(dwarf::DW_CFA_offset, register), &[units as u64])
                }
                units @ 0.. => Self::new(dwarf::DW_CFA_offset_extended, &[register.into(), units as u64]),
                units => Self::new(dwarf::DW_CFA_offset_extended_sf, &[register.into()]).with(Leb128::signed(units)),
            },
            FrameStep::Restored(register @ ..IN_OPCODE) => Self::new(on_register(dwarf::DW_CFA_restore, register), &[]),
            FrameStep::Restored(register) => Self::new(dwarf::DW_CFA_restore_extended, &[register.into()]),
            FrameStep::Remember => Self::new(dwarf::DW_CFA_remember_state, &[]),
            FrameStep::Recall => Self::new(dwarf::DW_CFA_restore_state, &[]),
            FrameStep::Moved(from, to) => Self::new(dwarf::DW_CFA_register, &[from.into(), to.into()]),
            FrameStep::WindowEntered => Self::new(dwarf::DW_CFA_GNU_window_save, &[]),
            FrameStep::ToggleSigned => Self::new(dwarf::DW_CFA_AARCH64_negate_ra_state, &[]),
        })
    }
}

impl AsRef<[u8]> for Rule {
    fn as_ref(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

/// Bytes of a table that hold an address.
pub struct AddressField {
    /// Where they are.
    pub offset: usize,
    /// How many they are.
    pub size: u8,
    /// Whether the address counts from them.
    pub is_relative: bool,
    /// What they point to, if not the start of the table.
    pub symbol: Option<SymbolId>,
    /// How far past that.
    pub addend: i64,
}

/// The contents of `.eh_frame` or `.debug_frame`, which are aligned as an address is.
pub struct FrameTable {
    /// Its bytes, with zeros for addresses.
    pub bytes: Vec<u8>,
    /// Those addresses.
    pub addresses: Vec<AddressField>,
    reader: Reader,
    unwinding: Unwinding,
    address_size: u8,
    big_endian: bool,
    /// Where each common entry is, by what it says and the encoding of its frames' exception tables.
    commons: FxHashMap<(Common, Option<u8>), usize>,
}

impl FrameTable {
    /// A table without frames.
    pub fn new(reader: Reader, unwinding: Unwinding, address_size: u8, big_endian: bool) -> Self {
        let (bytes, (addresses, commons)) = (Vec::with_capacity(USUAL_BYTES), Default::default());
        Self { bytes, addresses, reader, unwinding, address_size, big_endian, commons }
    }

    /// The section that it goes in.
    pub fn section(&self) -> Section {
        match self.reader {
            Reader::Unwinder => {
                let ty = elf::SectionType(self.unwinding.section_type);
                Section { ty, flags: elf::SHF_ALLOC, ..debug::section(gimli::SectionId::EhFrame) }
            }
            Reader::Debugger => debug::section(gimli::SectionId::DebugFrame),
        }
    }

    /// Adds a frame with its encoded rules, each after the offset from which it holds, in ascending order.
    pub fn add(&mut self, frame: &Frame, rules: impl Iterator<Item = (u32, impl AsRef<[u8]>)>) {
        let key = (frame.common, frame.table.map(|table| table.encoding));
        let next = self.bytes.len();
        let common = *self.commons.entry(key).or_insert(next);
        if common == next {
            self.record(|this| this.common_entry(key.0, key.1));
        }
        self.record(|this| {
            this.frame_header(frame, common);
            let mut reached = 0;
            for (offset, rule) in rules {
                let units = offset / u32::from(this.unwinding.code_factor);
                this.advance(units - std::mem::replace(&mut reached, units));
                this.bytes.extend_from_slice(rule.as_ref());
            }
        });
    }

    /// Appends what `body` does, after its length and padded with rules that do nothing.
    fn record(&mut self, body: impl FnOnce(&mut Self)) {
        let start = self.bytes.len();
        self.integer(0, 4);
        body(self);
        self.bytes.resize(self.bytes.len().next_multiple_of(self.address_size.into()), dwarf::DW_CFA_nop.0);
        let length = (self.bytes.len() - start - 4) as u32;
        let field = if self.big_endian { length.to_be_bytes() } else { length.to_le_bytes() };
        self.bytes[start..start + 4].copy_from_slice(&field);
    }

    fn common_entry(&mut self, common: Common, table_encoding: Option<u8>) {
        let Self { unwinding, reader, .. } = *self;
        self.integer(if reader == Reader::Unwinder { 0 } else { u32::MAX }, 4);
        let letters = [
            (b'z', true),
            (b'P', common.personality.is_some()),
            (b'L', table_encoding.is_some()),
            (b'R', true),
            (b'S', common.is_signal_frame),
            (b'B', common.has_b_key),
        ];
        let version = 1;
        self.bytes.push(version);
        let letters = letters.into_iter().filter(|&(_, is_there)| is_there && reader == Reader::Unwinder);
        self.bytes.extend(letters.map(|(letter, _)| letter).chain([0]));
        self.bytes.extend_from_slice(Leb128::unsigned(unwinding.code_factor.into()).bytes());
        self.bytes.extend_from_slice(Leb128::signed(unwinding.data_factor.into()).bytes());
        self.bytes.push(common.return_address.unwrap_or(unwinding.return_address as u8));
        if reader == Reader::Unwinder {
            let personality_bytes = common.personality.map_or(0, |pointer| 1 + self.size_of(pointer));
            self.bytes.push(personality_bytes + u8::from(table_encoding.is_some()) + 1);
            if let Some(personality) = common.personality {
                self.bytes.push(personality.encoding);
                self.pointer(personality);
            }
            self.bytes.extend(table_encoding.into_iter().chain([RELATIVE.0]));
        }
        for rule in
            unwinding.on_entry.iter().filter(|_| !common.is_simple).filter_map(|&step| Rule::of(step, &unwinding))
        {
            self.bytes.extend_from_slice(rule.as_ref());
        }
    }

    /// `common` is where the frame's common entry is.
    fn frame_header(&mut self, frame: &Frame, common: usize) {
        let (symbol, addend) = frame.start;
        match self.reader {
            Reader::Unwinder => {
                self.integer((self.bytes.len() - common) as u32, 4);
                self.pointer(Pointer { encoding: RELATIVE.0, symbol, addend });
                self.integer(frame.length, 4);
                self.bytes.push(frame.table.map_or(0, |table| self.size_of(table)));
                frame.table.into_iter().for_each(|table| self.pointer(table));
            }
            Reader::Debugger => {
                self.address(4, false, None, common as i64);
                self.address(self.address_size, false, Some(symbol), addend);
                self.integer(frame.length, self.address_size);
            }
        }
    }

    fn advance(&mut self, units: u32) {
        let (code, size) = match units {
            0 => return,
            1..0x40 => (dwarf::DW_CFA_advance_loc.0 | units as u8, 0),
            0x40..=0xff => (dwarf::DW_CFA_advance_loc1.0, 1),
            0x100..=0xffff => (dwarf::DW_CFA_advance_loc2.0, 2),
            _ => (dwarf::DW_CFA_advance_loc4.0, 4),
        };
        self.bytes.push(code);
        self.integer(units, size);
    }

    fn size_of(&self, pointer: Pointer) -> u8 {
        pointer_size(pointer.encoding, self.address_size).expect("a pointer's encoding has a size")
    }

    fn pointer(&mut self, pointer: Pointer) {
        let is_relative = pointer.encoding & dwarf::DW_EH_PE_pcrel.0 != 0;
        self.address(self.size_of(pointer), is_relative, Some(pointer.symbol), pointer.addend);
    }

    fn address(&mut self, size: u8, is_relative: bool, symbol: Option<SymbolId>, addend: i64) {
        self.addresses.push(AddressField { offset: self.bytes.len(), size, is_relative, symbol, addend });
        self.integer(0, size);
    }

    fn integer(&mut self, number: u32, size: u8) {
        let (number, size) = (u64::from(number), usize::from(size));
        match self.big_endian {
            true => self.bytes.extend_from_slice(&number.to_be_bytes()[size_of::<u64>() - size..]),
            false => self.bytes.extend_from_slice(&number.to_le_bytes()[..size]),
        }
    }
}
