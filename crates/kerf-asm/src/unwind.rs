//! The `.cfi_` directives, and the `.eh_frame` section that they describe. It is written here rather than by `gimli`,
//! which cannot take the raw bytes of `.cfi_escape`.

use gimli::constants as dwarf;
use kerf_emit::elf::{Section, SymbolId};
use kerf_emit::{FrameStep, Unwinding};
use kerf_ir::{Align, Error, Position};
use object::elf;
use rustc_hash::FxHashMap;

use crate::cursor::Cursor;
use crate::expression::{Expression, Step};
use crate::layout::leb128;
use crate::{Assembler, Result};

/// The encoding of a pointer as a distance in four bytes.
const RELATIVE: u8 = dwarf::DW_EH_PE_pcrel.0 | dwarf::DW_EH_PE_sdata4.0;

/// A symbol, and how its address is encoded.
type Pointer = (u8, SymbolId);

/// What frames can share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Common {
    personality: Option<Pointer>,
    table_encoding: Option<u8>,
    return_address: u16,
    is_signal_frame: bool,
    /// Whether the return address is signed with a second key.
    has_b_key: bool,
    /// Whether it starts without the target's rules.
    is_simple: bool,
}

struct Frame {
    common: Common,
    table: Option<Pointer>,
    start: SymbolId,
    /// Encoded instructions, each with the place from which it holds.
    steps: Vec<(SymbolId, Vec<u8>)>,
    /// How far the frame address is above its register, now and where the rules were remembered.
    offset: i64,
    remembered: Vec<i64>,
    position: Position,
}

#[derive(Default)]
pub struct Frames {
    open: Option<Frame>,
    /// Each with its end.
    closed: Vec<(Frame, SymbolId)>,
}

fn encoded(code: dwarf::DwCfa, unsigned: &[u64], signed: Option<i64>) -> Vec<u8> {
    let numbers = unsigned.iter().map(|&own| leb128(own as i64, false)).chain(signed.map(|own| leb128(own, true)));
    numbers.fold(vec![code.0], |bytes, number| [&bytes, number.bytes()].concat())
}

/// Nothing if an offset is no multiple of the platform's factor.
fn encoded_step(step: FrameStep, unwinding: &Unwinding) -> Option<Vec<u8>> {
    let factor = i64::from(unwinding.data_factor);
    let factored = |offset: i64| (offset % factor == 0).then(|| offset / factor);
    Some(match step {
        FrameStep::Cfa(register, offset @ 0..) => {
            encoded(dwarf::DW_CFA_def_cfa, &[register.into(), offset as u64], None)
        }
        FrameStep::Cfa(register, offset) => {
            encoded(dwarf::DW_CFA_def_cfa_sf, &[register.into()], Some(factored(offset.into())?))
        }
        FrameStep::CfaOffset(offset @ 0..) => encoded(dwarf::DW_CFA_def_cfa_offset, &[offset as u64], None),
        FrameStep::CfaOffset(offset) => encoded(dwarf::DW_CFA_def_cfa_offset_sf, &[], Some(factored(offset)?)),
        FrameStep::Saved(register, offset) => match factored(offset.into())? {
            steps @ 0.. if register < 64 => {
                encoded(dwarf::DwCfa(dwarf::DW_CFA_offset.0 | register as u8), &[steps as u64], None)
            }
            steps => encoded(dwarf::DW_CFA_offset_extended_sf, &[register.into()], Some(steps)),
        },
        FrameStep::Restored(register @ ..64) => vec![dwarf::DW_CFA_restore.0 | register as u8],
        FrameStep::Restored(register) => encoded(dwarf::DW_CFA_restore_extended, &[register.into()], None),
        FrameStep::Remember => vec![dwarf::DW_CFA_remember_state.0],
        FrameStep::Recall => vec![dwarf::DW_CFA_restore_state.0],
        FrameStep::ToggleSigned => vec![dwarf::DW_CFA_AARCH64_negate_ra_state.0],
    })
}

impl Assembler<'_> {
    /// `name` follows `.cfi_`. A platform that does not unwind drops these directives, and so does a lone template.
    pub fn frame_directive(&mut self, name: &[u8], statement: Cursor, cursor: &mut Cursor) -> Result {
        let Some(unwinding) = self.settings.platform.unwinding.filter(|_| name != b"sections" && !self.is_template)
        else {
            cursor.take_while(|_| true);
            return Ok(());
        };
        let here = self.mark(statement.position())?;
        match (name, self.frames.open.take()) {
            (b"startproc", None) => {
                self.frames.open = Some(Frame::new(here, &unwinding, cursor.eat("simple"), statement))
            }
            (b"startproc", Some(_)) => return Err(statement.error("the frame before this one has no `.cfi_endproc`")),
            (_, None) => return Err(statement.error("this is outside `.cfi_startproc` and `.cfi_endproc`")),
            (b"endproc", Some(frame)) => self.frames.closed.push((frame, here)),
            (_, Some(mut frame)) => {
                let bytes = match self.frame_step(name, &mut frame, cursor)? {
                    Some(step) => encoded_step(step, &unwinding).ok_or_else(|| {
                        statement.error(format!("this offset is no multiple of {}", unwinding.data_factor.abs()))
                    })?,
                    None => self.frame_rule(name, &mut frame, statement, cursor)?,
                };
                frame.steps.push((here, bytes));
                self.frames.open = Some(frame);
            }
        }
        Ok(())
    }

    /// The directives that compiled code has too.
    fn frame_step(&mut self, name: &[u8], frame: &mut Frame, cursor: &mut Cursor) -> Result<Option<FrameStep>> {
        let step = match name {
            b"def_cfa" => FrameStep::Cfa(self.dwarf_register(cursor)?, self.frame_offset(0, cursor)?),
            b"def_cfa_offset" => FrameStep::CfaOffset(self.constant(cursor)?),
            b"adjust_cfa_offset" => FrameStep::CfaOffset(frame.offset.wrapping_add(self.constant(cursor)?)),
            b"offset" => FrameStep::Saved(self.dwarf_register(cursor)?, self.frame_offset(0, cursor)?),
            b"rel_offset" => FrameStep::Saved(self.dwarf_register(cursor)?, self.frame_offset(frame.offset, cursor)?),
            b"restore" => FrameStep::Restored(self.dwarf_register(cursor)?),
            b"remember_state" => FrameStep::Remember,
            b"restore_state" => FrameStep::Recall,
            b"negate_ra_state" => FrameStep::ToggleSigned,
            _ => return Ok(None),
        };
        frame.follow(step);
        Ok(Some(step))
    }

    /// Reads any other directive, and gives its instructions.
    fn frame_rule(
        &mut self,
        name: &[u8],
        frame: &mut Frame,
        statement: Cursor,
        cursor: &mut Cursor,
    ) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut on_registers = |code, count| {
            let registers = (0..count).map(|_| self.dwarf_register(cursor).map(u64::from)).collect::<Result<Vec<_>>>();
            registers.map(|registers| encoded(code, &registers, None))
        };
        match name {
            b"def_cfa_register" => bytes = on_registers(dwarf::DW_CFA_def_cfa_register, 1)?,
            b"undefined" => bytes = on_registers(dwarf::DW_CFA_undefined, 1)?,
            b"same_value" => bytes = on_registers(dwarf::DW_CFA_same_value, 1)?,
            b"register" => bytes = on_registers(dwarf::DW_CFA_register, 2)?,
            b"window_save" => bytes.push(dwarf::DW_CFA_GNU_window_save.0),
            b"escape" => {
                self.list(cursor, |this, cursor| this.count(cursor, 255).map(|byte| bytes.push(byte as u8)))?
            }
            b"personality" => frame.common.personality = self.pointer(cursor)?,
            b"lsda" => {
                frame.table = self.pointer(cursor)?;
                frame.common.table_encoding = frame.table.map(|(encoding, _)| encoding);
            }
            b"signal_frame" => frame.common.is_signal_frame = true,
            b"b_key_frame" => frame.common.has_b_key = true,
            b"return_column" => frame.common.return_address = self.count(cursor, 255)? as u16,
            _ => return Err(statement.error(format!("unknown directive `.cfi_{}`", name.escape_ascii()))),
        }
        Ok(bytes)
    }

    /// A register by its name or number, and any comma after it.
    fn dwarf_register(&mut self, cursor: &mut Cursor) -> Result<u16> {
        let mut after = *cursor;
        after.eat(self.settings.target.instructions.grammar.sigil);
        let number = match self.index.registers(after.word()) {
            [] => self.count(cursor, u16::MAX.into())? as u16,
            [(_, register), ..] => {
                *cursor = after;
                self.settings.target.description.registers.register(*register).dwarf
            }
        };
        cursor.eat(",");
        Ok(number)
    }

    fn frame_offset(&mut self, base: i64, cursor: &mut Cursor) -> Result<i32> {
        let mut start = *cursor;
        self.constant(cursor)?.saturating_sub(base).try_into().or_else(|_| start.expected("an offset of 32 bits"))
    }

    fn pointer(&mut self, cursor: &mut Cursor) -> Result<Option<Pointer>> {
        let (mut start, encoding) = (*cursor, self.count(cursor, 255)? as u8);
        match self.pointer_size(encoding) {
            _ if encoding == dwarf::DW_EH_PE_omit.0 => Ok(None),
            Some(_) => cursor.expect(",").and_then(|()| self.symbol(cursor)).map(|symbol| Some((encoding, symbol))),
            None => start.expected("the encoding of an absolute or relative pointer of fixed size"),
        }
    }

    fn pointer_size(&self, encoding: u8) -> Option<u8> {
        match encoding & 0x67 {
            0 => Some(self.settings.platform.pointer_size),
            format @ 2..=4 => Some(1 << (format - 1)),
            _ => None,
        }
    }

    fn append_pointer(&mut self, (encoding, symbol): Pointer, position: Position) -> Result {
        let mut value = Expression::symbol(symbol, position);
        if encoding & dwarf::DW_EH_PE_pcrel.0 != 0 {
            value = value.combined(Step::Subtract, Expression::symbol(self.mark(position)?, position));
        }
        self.append_later(value, self.pointer_size(encoding).unwrap_or_default(), None);
        Ok(())
    }

    /// Adds `.eh_frame`, once the code is laid out.
    pub fn write_frames(&mut self) -> Result {
        if let Some(frame) = &self.frames.open {
            return Err(Error::new(frame.position, "this frame has no `.cfi_endproc`"));
        }
        let frames = std::mem::take(&mut self.frames.closed);
        let Some((unwinding, (first, _))) = self.settings.platform.unwinding.zip(frames.first()) else { return Ok(()) };
        let (ty, flags) = (elf::SectionType(unwinding.section_type), elf::SHF_ALLOC);
        self.sections.switch(Section { ty, flags, ..Section::called(b".eh_frame") }, None, first.position);
        self.sections.align(Align::of(self.settings.platform.pointer_size.into()), None, 0, first.position);
        let mut written = FxHashMap::default();
        for (frame, end) in &frames {
            let start = self.sections.fragment().bytes.len();
            let common = *written.entry(frame.common).or_insert(start);
            if common == start {
                self.record(4, frame.position, |this| this.common_entry(frame.common, &unwinding, frame.position))?;
            }
            self.record(4, frame.position, |this| this.frame_entry(frame, *end, common, &unwinding))?;
        }
        Ok(())
    }

    /// Appends what `body` does within one fragment, after its length and padded to a multiple of `unit`.
    pub fn record(&mut self, unit: usize, position: Position, body: impl FnOnce(&mut Self) -> Result) -> Result {
        self.sections.append(&[0; 4]);
        let start = self.sections.fragment().bytes.len();
        body(self)?;
        let length = (self.sections.fragment().bytes.len() - start).next_multiple_of(unit);
        let (field, bytes) = (self.integer_bytes(length as i64, 4, position)?, &mut self.sections.fragment().bytes);
        bytes.resize(start + length, 0);
        bytes.splice(start - 4..start, field);
        Ok(())
    }

    fn common_entry(&mut self, common: Common, unwinding: &Unwinding, position: Position) -> Result {
        let Common { personality, table_encoding, return_address, is_signal_frame, has_b_key, is_simple } = common;
        let letters = [
            (b'P', personality.is_some()),
            (b'L', table_encoding.is_some()),
            (b'R', true),
            (b'S', is_signal_frame),
            (b'B', has_b_key),
        ];
        self.sections.append(b"\0\0\0\0\x01z");
        self.sections.fragment().bytes.extend(letters.iter().filter(|own| own.1).map(|own| own.0));
        let pointer_bytes = personality.and_then(|own| self.pointer_size(own.0)).map_or(0, |size| size + 1);
        let length = pointer_bytes + u8::from(table_encoding.is_some()) + 1;
        self.sections.append(&[
            0,
            unwinding.code_factor,
            unwinding.data_factor as u8 & 0x7f,
            return_address as u8,
            length,
        ]);
        if let Some(personality) = personality {
            self.sections.append(&[personality.0]);
            self.append_pointer(personality, position)?;
        }
        let rules = unwinding.on_entry.iter().filter(|_| !is_simple).filter_map(|&step| encoded_step(step, unwinding));
        self.sections.fragment().bytes.extend(table_encoding.into_iter().chain([RELATIVE]).chain(rules.flatten()));
        Ok(())
    }

    /// The bytes from one mark to a later one.
    pub fn span(&self, from: SymbolId, to: SymbolId) -> Result<i64> {
        let position = self.symbols[to].position;
        let span = Expression::symbol(to, position).combined(Step::Subtract, Expression::symbol(from, position));
        self.evaluate(&span)?.number().ok_or_else(|| Error::new(position, "this is in another section than its frame"))
    }

    fn frame_entry(&mut self, frame: &Frame, end: SymbolId, common: usize, unwinding: &Unwinding) -> Result {
        let (position, back) = (frame.position, self.sections.fragment().bytes.len() - common);
        self.append_integer(back as i64, 4, position)?;
        self.append_pointer((RELATIVE, frame.start), position)?;
        self.append_integer(self.span(frame.start, end)?, 4, position)?;
        self.sections.append(&[frame.table.and_then(|own| self.pointer_size(own.0)).unwrap_or(0)]);
        frame.table.map_or(Ok(()), |table| self.append_pointer(table, position))?;
        let mut reached = 0;
        for (place, bytes) in frame.steps.iter().filter(|(_, bytes)| !bytes.is_empty()) {
            let units = self.span(frame.start, *place)? / i64::from(unwinding.code_factor);
            match units - std::mem::replace(&mut reached, units) {
                0 => {}
                delta @ ..64 => self.sections.append(&[dwarf::DW_CFA_advance_loc.0 | delta as u8]),
                delta @ ..256 => self.sections.append(&[dwarf::DW_CFA_advance_loc1.0, delta as u8]),
                delta => {
                    self.sections.append(&[dwarf::DW_CFA_advance_loc4.0]);
                    self.append_integer(delta, 4, position)?;
                }
            }
            self.sections.append(bytes);
        }
        Ok(())
    }
}

impl Frame {
    fn new(start: SymbolId, unwinding: &Unwinding, is_simple: bool, statement: Cursor) -> Self {
        let (personality, table_encoding, table, steps, remembered) = Default::default();
        let return_address = unwinding.return_address;
        let common =
            Common { personality, table_encoding, return_address, is_signal_frame: false, has_b_key: false, is_simple };
        let mut frame = Self { common, table, start, steps, offset: 0, remembered, position: statement.position() };
        unwinding.on_entry.iter().filter(|_| !is_simple).for_each(|&step| frame.follow(step));
        frame
    }

    fn follow(&mut self, step: FrameStep) {
        match step {
            FrameStep::Cfa(_, offset) => self.offset = offset.into(),
            FrameStep::CfaOffset(offset) => self.offset = offset,
            FrameStep::Remember => self.remembered.push(self.offset),
            FrameStep::Recall => self.offset = self.remembered.pop().unwrap_or(self.offset),
            _ => {}
        }
    }
}
