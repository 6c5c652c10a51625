//! The `.cfi_` directives. The tables that they describe are encoded by the writer that compiled code goes through.

use gimli::constants as dwarf;
use kerf_emit::elf::SymbolId;
use kerf_emit::frames::{self, AddressField, Common, FrameTable, Pointer, Reader, Rule};
use kerf_emit::{FrameStep, Unwinding};
use kerf_ir::{Align, Error, Position};

use crate::cursor::Cursor;
use crate::expression::{Expression, Step};
use crate::fragment::Place;
use crate::symbol::Definition;
use crate::{Assembler, Result};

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
    /// The tables that `.cfi_sections` asks for.
    readers: Option<Vec<Reader>>,
}

impl Assembler<'_> {
    /// `name` follows `.cfi_`. A platform that does not unwind drops these directives, and so does a lone template.
    pub fn frame_directive(&mut self, name: &[u8], statement: Cursor, cursor: &mut Cursor) -> Result {
        let Some(unwinding) = self.settings.platform.unwinding.filter(|_| !self.is_template) else {
            cursor.take_while(|_| true);
            return Ok(());
        };
        if name == b"sections" {
            return self.choose_tables(cursor);
        }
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
                    Some(step) => Rule::of(step, &unwinding).map(|rule| rule.as_ref().to_vec()).ok_or_else(|| {
                        statement
                            .error(format!("this offset is no multiple of {}", unwinding.data_factor.unsigned_abs()))
                    })?,
                    None => self.frame_rule(name, &mut frame, statement, cursor)?,
                };
                frame.steps.push((here, bytes));
                self.frames.open = Some(frame);
            }
        }
        Ok(())
    }

    /// Adds a step of an encoded function to the frame that is open.
    pub fn compiled_step(&mut self, place: Place, step: FrameStep, position: Position) -> Result {
        let rule = self.settings.platform.unwinding.and_then(|unwinding| Rule::of(step, &unwinding));
        let (rule, frame) = (rule.expect("frame steps fit the platform's factors"), self.frames.open.as_mut());
        let frame = frame.ok_or_else(|| Error::new(position, "this is outside `.cfi_startproc` and `.cfi_endproc`"))?;
        frame.steps.push((self.symbols.add(Definition::At(place), position)?, rule.as_ref().to_vec()));
        Ok(())
    }

    fn choose_tables(&mut self, cursor: &mut Cursor) -> Result {
        let mut readers = Vec::new();
        self.list(cursor, |_, cursor| {
            let mut start = *cursor;
            readers.push(match cursor.word() {
                b".eh_frame" => Reader::Unwinder,
                b".debug_frame" => Reader::Debugger,
                _ => return start.expected("`.eh_frame` or `.debug_frame`"),
            });
            Ok(())
        })?;
        self.frames.readers = Some(readers);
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
            b"window_save" => FrameStep::WindowEntered,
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
            registers.map(|registers| Rule::new(code, &registers).as_ref().to_vec())
        };
        match name {
            b"def_cfa_register" => bytes = on_registers(dwarf::DW_CFA_def_cfa_register, 1)?,
            b"undefined" => bytes = on_registers(dwarf::DW_CFA_undefined, 1)?,
            b"same_value" => bytes = on_registers(dwarf::DW_CFA_same_value, 1)?,
            b"register" => bytes = on_registers(dwarf::DW_CFA_register, 2)?,
            b"escape" => {
                self.list(cursor, |this, cursor| this.count(cursor, 255).map(|byte| bytes.push(byte as u8)))?
            }
            b"personality" => frame.common.personality = self.pointer(cursor)?,
            b"lsda" => frame.table = self.pointer(cursor)?,
            b"signal_frame" => frame.common.is_signal_frame = true,
            b"b_key_frame" => frame.common.has_b_key = true,
            b"return_column" => frame.common.return_address = Some(self.count(cursor, 255)? as u8),
            _ => return Err(statement.error(format!("unknown directive `.cfi_{}`", name.escape_ascii()))),
        }
        Ok(bytes)
    }

    /// A register by its name or number, and any comma after it.
    fn dwarf_register(&mut self, cursor: &mut Cursor) -> Result<u16> {
        let mut after = *cursor;
        after.eat(self.settings.target.instructions.grammar.sigil);
        // A bare number is DWARF's, even where a view spells some register so.
        let is_number = cursor.skip_spaces().peek().is_some_and(|first| first.is_ascii_digit());
        let number = match self.index.registers(after.word()) {
            [(_, register), ..] if !is_number => {
                *cursor = after;
                self.settings.target.description.registers.register(*register).dwarf
            }
            _ => self.count(cursor, u16::MAX.into())? as u16,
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
        match frames::pointer_size(encoding, self.settings.platform.pointer_size) {
            _ if encoding == dwarf::DW_EH_PE_omit.0 => Ok(None),
            Some(_) => {
                cursor.expect(",")?;
                Ok(Some(Pointer { encoding, symbol: self.symbol(cursor)?, addend: 0 }))
            }
            None => start.expected("the encoding of an absolute or relative pointer of fixed size"),
        }
    }

    /// Adds the tables, once the code is laid out.
    pub fn write_frames(&mut self) -> Result {
        let Frames { open, closed, readers } = std::mem::take(&mut self.frames);
        if let Some(frame) = open {
            return Err(Error::new(frame.position, "this frame has no `.cfi_endproc`"));
        }
        let Some((unwinding, (first, _))) = self.settings.platform.unwinding.zip(closed.first()) else { return Ok(()) };
        let is_wanted = |reader: &Reader| readers.as_deref().unwrap_or(&[Reader::Unwinder]).contains(reader);
        for reader in [Reader::Unwinder, Reader::Debugger].into_iter().filter(is_wanted) {
            let mut table =
                FrameTable::new(reader, unwinding, self.settings.platform.pointer_size, self.is_big_endian());
            for &(Frame { common, table: handlers, start, ref steps, .. }, end) in &closed {
                let steps = steps.iter().filter(|(_, bytes)| !bytes.is_empty());
                let rules = steps.map(|(place, bytes)| Ok((self.span(start, *place)? as u32, bytes)));
                let rules: Vec<_> = rules.collect::<Result<_>>()?;
                let length = self.span(start, end)? as u32;
                table.add(&frames::Frame { common, start: (start, 0), length, table: handlers }, rules.into_iter());
            }
            self.append_table(table, first.position)?;
        }
        Ok(())
    }

    fn append_table(&mut self, table: FrameTable, position: Position) -> Result {
        self.sections.switch(table.section(), None, position);
        self.sections.align(Align::of(self.settings.platform.pointer_size.into()), None, 0, position);
        let (start, mut written) = (self.mark(position)?, 0);
        for AddressField { offset, size, is_relative, symbol, addend } in table.addresses {
            self.sections.append(&table.bytes[written..offset]);
            let target = Expression::symbol(symbol.unwrap_or(start), position);
            let mut value = target.combined(Step::Add, Expression::number(addend, position));
            if is_relative {
                value = value.combined(Step::Subtract, Expression::symbol(self.mark(position)?, position));
            }
            self.append_later(value, size, None);
            written = offset + usize::from(size);
        }
        self.sections.append(&table.bytes[written..]);
        Ok(())
    }

    /// The bytes from one mark to a later one.
    pub fn span(&self, from: SymbolId, to: SymbolId) -> Result<i64> {
        let position = self.symbols[to].position;
        let span = Expression::symbol(to, position).combined(Step::Subtract, Expression::symbol(from, position));
        self.evaluate(&span)?.number().ok_or_else(|| Error::new(position, "this is in another section than its frame"))
    }
}

impl Frame {
    fn new(start: SymbolId, unwinding: &Unwinding, is_simple: bool, statement: Cursor) -> Self {
        let (table, steps, remembered) = Default::default();
        let common = Common { is_simple, ..Common::default() };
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
