//! `.file` and `.loc`, and the `.debug_line` section that they describe. It is written here rather than by `gimli`,
//! which would give the files other numbers than the rest of the debug information has.

use std::collections::BTreeMap;

use gimli::constants as dwarf;
use kerf_emit::elf::{Section, SectionId, SymbolId};
use kerf_ir::Position;

use crate::cursor::Cursor;
use crate::expression::Expression;
use crate::layout::leb128;
use crate::{Assembler, Result};

const MAX_FILE_NUMBER: u64 = 1 << 20;
const LINE_BASE: i64 = -5;
const LINE_RANGE: i64 = 14;
/// How many operands each standard opcode has.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const FIRST_SPECIAL: i64 = OPERAND_COUNTS.len() as i64 + 1;

#[derive(Clone, Copy)]
struct Row {
    place: SymbolId,
    file: u64,
    line: u64,
    column: u64,
    is_statement: bool,
    ends_prologue: bool,
    begins_epilogue: bool,
}

#[derive(Default)]
pub struct Lines {
    /// The path of each file. A file 0 makes the table one of DWARF 5.
    files: BTreeMap<u64, Vec<u8>>,
    directory: Vec<u8>,
    rows: BTreeMap<SectionId, Vec<Row>>,
    /// Whether rows are no longer statements. This lasts from one `.loc` to the next.
    is_within_statement: bool,
}

impl Assembler<'_> {
    /// `.file "name"`, or `.file number "directory" "name" md5 digest`
    pub fn file(&mut self, cursor: &mut Cursor) -> Result {
        let number = (!cursor.is_at_string()).then(|| self.count(cursor, MAX_FILE_NUMBER)).transpose()?;
        let (start, first) = (*cursor.skip_spaces(), cursor.string()?);
        let (directory, name) = if cursor.is_at_string() { (first, cursor.string()?) } else { (Vec::new(), first) };
        if directory.contains(&0) || name.contains(&0) {
            return Err(start.error("the name of a file cannot hold a zero"));
        }
        cursor.take_while(|_| number.is_some());
        let is_whole = directory.is_empty() || name.starts_with(b"/") || number == Some(0);
        let path = if is_whole { name } else { [&directory[..], b"/", &name].concat() };
        match number {
            None => self.source_name = path,
            Some(number) => drop(self.lines.files.insert(number, path)),
        }
        if number == Some(0) {
            self.lines.directory = directory;
        }
        Ok(())
    }

    /// `.loc file line column options`
    pub fn location(&mut self, cursor: &mut Cursor) -> Result {
        let (start, file) = (*cursor.skip_spaces(), self.count(cursor, MAX_FILE_NUMBER)?);
        if !self.lines.files.contains_key(&file) {
            return Err(start.error("no `.file` has this number"));
        }
        let line = self.count(cursor, u32::MAX.into())?;
        let has_column = cursor.skip_spaces().peek().is_some_and(|byte| byte.is_ascii_digit());
        let column = if has_column { self.count(cursor, u32::MAX.into())? } else { 0 };
        let (mut ends_prologue, mut begins_epilogue) = (false, false);
        while !cursor.is_at_end() {
            let mut option = *cursor;
            match cursor.word() {
                b"prologue_end" => ends_prologue = true,
                b"epilogue_begin" => begins_epilogue = true,
                b"is_stmt" => self.lines.is_within_statement = self.count(cursor, 1)? == 0,
                b"basic_block" => {}
                b"discriminator" | b"isa" => drop(self.constant(cursor)?),
                _ => {
                    return option.expected("prologue_end, epilogue_begin, is_stmt, basic_block, discriminator or isa");
                }
            }
        }
        let (place, is_statement) = (self.mark(start.position())?, !self.lines.is_within_statement);
        let row = Row { place, file, line, column, is_statement, ends_prologue, begins_epilogue };
        self.lines.rows.entry(self.sections.current).or_default().push(row);
        Ok(())
    }

    /// Adds the table to `.debug_line`, once the code is laid out.
    pub fn write_lines(&mut self) -> Result {
        let (mut lines, position) = (std::mem::take(&mut self.lines), Position::default());
        for rows in lines.rows.values_mut() {
            // Subsections put code in another order than the text has.
            let first = rows[0].place;
            rows.sort_by_cached_key(|row| self.span(first, row.place).ok());
        }
        let mut sequences = Vec::new();
        for (&section, rows) in &lines.rows {
            self.sections.current = section;
            sequences.push((rows, self.mark(position)?));
        }
        if lines.files.is_empty() {
            return Ok(());
        }
        self.sections.switch(Section::called(b".debug_line"), None, position);
        let is_written_out = self.sections.section().order.len() > 1 || !self.sections.fragment().bytes.is_empty();
        if is_written_out && sequences.is_empty() {
            return Ok(());
        }
        self.record(position, |this| {
            this.table_header(&lines)?;
            sequences.into_iter().try_for_each(|(rows, end)| this.sequence(rows, end))
        })
    }

    fn table_header(&mut self, lines: &Lines) -> Result {
        let (is_five, position) = (lines.files.contains_key(&0), Position::default());
        self.append_integer(if is_five { 5 } else { 4 }, 2, position)?;
        self.sections.append(&[self.settings.platform.pointer_size, 0][..if is_five { 2 } else { 0 }]);
        let mut bytes =
            [&[1, 1, 1, LINE_BASE as u8, LINE_RANGE as u8, FIRST_SPECIAL as u8][..], &OPERAND_COUNTS].concat();
        let last = lines.files.keys().next_back().copied().unwrap_or(0);
        let path = |number| lines.files.get(&number).filter(|path| !path.is_empty()).map_or(&b"?"[..], Vec::as_slice);
        if is_five {
            let (name, string) = (dwarf::DW_LNCT_path.0 as u8, dwarf::DW_FORM_string.0 as u8);
            bytes.extend([&[1, name, string, 1], &lines.directory[..], &[0, 1, name, string]].concat());
            bytes.extend(leb128(last as i64 + 1, false).bytes());
            bytes.extend((0..=last).flat_map(|number| [path(number), &[0]].concat()));
        } else {
            bytes.push(0);
            bytes.extend((1..=last).flat_map(|number| [path(number), &[0; 4]].concat()).chain([0]));
        }
        self.append_integer(bytes.len() as i64, 4, position)?;
        self.sections.append(&bytes);
        Ok(())
    }

    fn line_operation(&mut self, opcode: dwarf::DwLns, operand: i64) {
        self.sections.append(&[opcode.0]);
        self.sections.append(leb128(operand, opcode == dwarf::DW_LNS_advance_line).bytes());
    }

    fn sequence(&mut self, rows: &[Row], end: SymbolId) -> Result {
        let (first, size) = (rows[0].place, self.settings.platform.pointer_size);
        self.sections.append(&[0, 1 + size, dwarf::DW_LNE_set_address.0]);
        self.append_later(Expression::symbol(first, self.symbols[first].position), size, None);
        let mut last = Row { file: 1, line: 1, column: 0, is_statement: true, ..rows[0] };
        for &row in rows {
            if row.file != last.file {
                self.line_operation(dwarf::DW_LNS_set_file, row.file as i64);
            }
            if row.column != last.column {
                self.line_operation(dwarf::DW_LNS_set_column, row.column as i64);
            }
            let marks = [
                (row.is_statement != last.is_statement, dwarf::DW_LNS_negate_stmt),
                (row.ends_prologue, dwarf::DW_LNS_set_prologue_end),
                (row.begins_epilogue, dwarf::DW_LNS_set_epilogue_begin),
            ];
            self.sections.fragment().bytes.extend(marks.iter().filter(|mark| mark.0).map(|mark| mark.1.0));
            self.advance_row(self.span(last.place, row.place)?, row.line as i64 - last.line as i64);
            last = row;
        }
        self.line_operation(dwarf::DW_LNS_advance_pc, self.span(last.place, end)?);
        self.sections.append(&[0, 1, dwarf::DW_LNE_end_sequence.0]);
        Ok(())
    }

    /// Moves on and adds a row. One special opcode does both, for short steps.
    fn advance_row(&mut self, mut bytes: i64, mut lines: i64) {
        if !(LINE_BASE..LINE_BASE + LINE_RANGE).contains(&lines) {
            self.line_operation(dwarf::DW_LNS_advance_line, std::mem::take(&mut lines));
        }
        if FIRST_SPECIAL + (bytes + 1) * LINE_RANGE > 256 {
            self.line_operation(dwarf::DW_LNS_advance_pc, std::mem::take(&mut bytes));
        }
        self.sections.append(&[(FIRST_SPECIAL + bytes * LINE_RANGE + lines - LINE_BASE) as u8]);
    }

    /// Appends what `body` does within one fragment, after its length.
    fn record(&mut self, position: Position, body: impl FnOnce(&mut Self) -> Result) -> Result {
        self.sections.append(&[0; 4]);
        let start = self.sections.fragment().bytes.len();
        body(self)?;
        let length = self.sections.fragment().bytes.len() - start;
        let field = self.integer_bytes(length as i64, 4, position)?;
        self.sections.fragment().bytes.splice(start - 4..start, field);
        Ok(())
    }
}
