//! Directives. Each file here reads one kind.

mod data;
mod machine;
mod section;
mod symbol;

use kerf_ir::Error;
use object::elf;

pub use self::machine::Modes;
use crate::cursor::Cursor;
use crate::{Assembler, Result};

/// What `.error` or `.warning` has to say.
fn message(statement: Cursor, cursor: &mut Cursor) -> Result<Error> {
    if cursor.is_at_end() {
        return Ok(statement.error("the source has asked for this message"));
    }
    Ok(statement.error(String::from_utf8_lossy(&cursor.string()?).replace(char::is_control, " ")))
}

impl Assembler<'_> {
    pub fn directive(&mut self, statement: Cursor) -> Result {
        if self.switch(statement)? {
            return Ok(());
        }
        let cursor = &mut { statement };
        let (name, dialect) = (cursor.word().to_ascii_lowercase(), &self.settings.target.description.dialect);
        match &name[1..] {
            b"byte" => self.integers(1, cursor),
            b"short" | b"hword" | b"half" | b"value" | b"2byte" => self.integers(2, cursor),
            b"long" | b"int" | b"inst" | b"4byte" => self.integers(4, cursor),
            b"quad" | b"xword" | b"dword" | b"8byte" => self.integers(8, cursor),
            b"octa" => self.wide_integers(cursor),
            b"word" => self.integers(dialect.word_bytes, cursor),
            b"float" | b"single" => self.floats(4, cursor),
            b"double" => self.floats(8, cursor),
            b"uleb128" => self.variable_integers(false, cursor),
            b"sleb128" => self.variable_integers(true, cursor),
            b"ascii" => self.strings(b"", cursor),
            b"asciz" | b"string" => self.strings(b"\0", cursor),
            b"zero" | b"skip" | b"space" => self.skip(cursor),
            b"fill" => self.fill(cursor),
            b"incbin" => self.include_bytes(cursor),
            b"org" => self.advance_to(cursor),
            b"p2align" => self.align(true, cursor),
            b"balign" => self.align(false, cursor),
            b"align" => self.align(dialect.aligns_by_power, cursor),

            b"intel_syntax" | b"att_syntax" => self.choose_syntax(name == b".intel_syntax", cursor),
            b"ltorg" | b"pool" => self.place_literals(),
            b"unreq" => self.forget_register_name(cursor),
            b"err" | b"error" | b"abort" => Err(message(statement, cursor)?),
            // These permit the linker something, or allow what is allowed anyway.
            b"addrsig" | b"addrsig_sym" | b"extern" | b"arch" | b"arch_extension" | b"cpu" | b"code64" => {
                return Ok(());
            }
            _ => return self.file_directive(&name, statement, cursor),
        }?;
        cursor.expect_end()
    }

    /// The directives that bear on more than the code where they stand.
    fn file_directive(&mut self, name: &[u8], statement: Cursor, cursor: &mut Cursor) -> Result {
        match &name[1..] {
            b"text" | b"data" | b"bss" => self.plain_section(name, cursor),
            b"subsection" => self.subsection(cursor),
            b"section" => self.section(cursor),
            b"pushsection" => self.push_section(cursor),
            b"popsection" => self.pop_section(statement),
            b"previous" => self.previous_section(statement),

            b"globl" | b"global" => self.bind(elf::STB_GLOBAL, cursor),
            b"weak" => self.bind(elf::STB_WEAK, cursor),
            b"local" => self.bind(elf::STB_LOCAL, cursor),
            b"hidden" => self.hide(elf::STV_HIDDEN, cursor),
            b"protected" => self.hide(elf::STV_PROTECTED, cursor),
            b"internal" => self.hide(elf::STV_INTERNAL, cursor),
            b"variant_pcs" | b"variant_cc" => self.mark_convention(cursor),
            b"type" => self.symbol_type(cursor),
            b"size" => self.symbol_size(cursor),
            b"set" | b"equ" => self.set(cursor),
            b"equiv" => self.set_once(cursor),
            b"comm" => self.common(false, cursor),
            b"lcomm" => self.common(true, cursor),
            b"symver" => self.version(cursor),

            b"warning" => message(statement, cursor).map(|warning| self.warnings.push(warning)),
            b"ident" => self.identify(cursor),
            b"file" => self.file(cursor),
            b"loc" => self.location(cursor),
            [b'c', b'f', b'i', b'_', rest @ ..] => self.frame_directive(rest, statement, cursor),
            b"attribute" => self.attribute(cursor),
            b"reloc" => self.relocation(cursor),
            _ if let Some(compiled) = self.compiled.filter(|_| name == kerf_emit::ENCODED_FUNCTION.as_bytes()) => {
                self.encoded_function(compiled, cursor)
            }
            _ if let Some(list) = self.switches_of(name) => cursor.expected(&format!("one of {list}")),
            _ => return self.instruction_or_defer(statement),
        }?;
        self.modes.concerns_file = true;
        cursor.expect_end()
    }

    /// Any number of items, with commas between.
    pub fn list(&mut self, cursor: &mut Cursor, mut item: impl FnMut(&mut Self, &mut Cursor) -> Result) -> Result {
        let mut goes_on = !cursor.is_at_end();
        while goes_on {
            item(self, cursor)?;
            goes_on = cursor.eat(",");
        }
        Ok(())
    }

    /// A further argument from 0 to `most`, which may be left out or empty.
    fn optional_count(&mut self, cursor: &mut Cursor, most: u64) -> Result<Option<u64>> {
        let is_there = cursor.eat(",") && !cursor.is_at_end() && cursor.peek() != Some(b',');
        is_there.then(|| self.count(cursor, most)).transpose()
    }
}
