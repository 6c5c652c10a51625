//! Directives that choose the section.

use kerf_emit::elf::Section;
use object::elf;

use crate::cursor::Cursor;
use crate::fragment::Destination;
use crate::{Assembler, Result};

const FLAGS: [(u8, elf::SectionFlags); 10] = [
    (b'a', elf::SHF_ALLOC),
    (b'w', elf::SHF_WRITE),
    (b'x', elf::SHF_EXECINSTR),
    (b'M', elf::SHF_MERGE),
    (b'S', elf::SHF_STRINGS),
    (b'T', elf::SHF_TLS),
    (b'R', elf::SHF_GNU_RETAIN),
    (b'e', elf::SHF_EXCLUDE),
    (b'l', kerf_emit::elf::LARGE),
    (b'o', elf::SHF_LINK_ORDER),
];

const TYPES: [(&str, elf::SectionType); 8] = [
    ("progbits", elf::SHT_PROGBITS),
    ("nobits", elf::SHT_NOBITS),
    ("note", elf::SHT_NOTE),
    ("init_array", elf::SHT_INIT_ARRAY),
    ("fini_array", elf::SHT_FINI_ARRAY),
    ("preinit_array", elf::SHT_PREINIT_ARRAY),
    ("llvm_dependent_libraries", elf::SHT_LLVM_DEPENDENT_LIBRARIES),
    ("llvm_linker_options", kerf_emit::elf::SHT_LLVM_LINKER_OPTIONS),
];

/// The name of a section or a group, which may hold any marks.
fn title(cursor: &mut Cursor) -> Result<Vec<u8>> {
    if cursor.is_at_string() {
        return cursor.expect_name().map(Vec::from);
    }
    let title = cursor.take_while(|byte| byte > b' ' && byte != b',');
    if title.is_empty() { cursor.expected("a name") } else { Ok(title.to_vec()) }
}

/// A word after `@` or `%`, or in quotes.
pub(super) fn keyword(cursor: &mut Cursor) -> Result<Vec<u8>> {
    cursor.skip_spaces().take_while(|byte| b"@%".contains(&byte));
    if cursor.is_at_string() { cursor.string() } else { Ok(cursor.word().to_vec()) }
}

impl Assembler<'_> {
    fn enter(&mut self, section: Section, unique: Option<u64>, subsection: u32, start: Cursor) {
        self.modes.previous_section = Some(self.sections.destination());
        self.sections.switch(section, unique, start.position());
        self.sections.go_to(Destination { section: self.sections.current, subsection });
    }

    /// `.text subsection`
    pub(super) fn plain_section(&mut self, name: &[u8], cursor: &mut Cursor) -> Result {
        let (start, subsection) = (*cursor, self.subsection_number(cursor)?);
        self.enter(Section::called(name), None, subsection, start);
        Ok(())
    }

    fn subsection_number(&mut self, cursor: &mut Cursor) -> Result<u32> {
        if cursor.is_at_end() { Ok(0) } else { self.count(cursor, i32::MAX as u64).map(|number| number as u32) }
    }

    pub(super) fn subsection(&mut self, cursor: &mut Cursor) -> Result {
        let subsection = self.subsection_number(cursor)?;
        self.modes.previous_section = Some(self.sections.destination());
        self.sections.go_to(Destination { section: self.sections.current, subsection });
        Ok(())
    }

    /// `.section name, subsection, "flags", @type, entry size, linked symbol, group, comdat, unique, number`
    pub(super) fn section(&mut self, cursor: &mut Cursor) -> Result {
        let start = *cursor.skip_spaces();
        let mut section = Section::called(&title(cursor)?);
        let mut after = *cursor;
        let mut subsection = 0;
        if after.eat(",") && after.skip_spaces().peek().is_some_and(|byte| byte.is_ascii_digit()) {
            (subsection, *cursor) = (self.subsection_number(&mut after)?, after);
        }
        let letters = if cursor.eat(",") { self.section_flags(&mut section, cursor)? } else { Vec::new() };
        if cursor.eat(",") {
            section.ty = self.section_type(cursor)?;
        }
        if letters.contains(&b'M') {
            cursor.expect(",")?;
            section.entry_size = self.count(cursor, u8::MAX.into())? as u8;
        }
        if letters.contains(&b'o') {
            cursor.expect(",")?;
            section.linked_to = if cursor.eat("0") { None } else { Some(self.symbol(cursor)?) };
        }
        if letters.contains(&b'G') {
            cursor.expect(",")?;
            let (name, mut after) = (title(cursor)?, *cursor);
            let deduplicate = after.eat(",") && after.word() == b"comdat";
            *cursor = if deduplicate { after } else { *cursor };
            section.comdat = Some(self.sections.group(&name, deduplicate));
        }
        let unique = cursor.eat(",").then(|| cursor.expect("unique")).transpose()?;
        let unique = unique.map(|()| self.optional_count(cursor, u32::MAX.into())).transpose()?.flatten();
        self.enter(section, unique, subsection, start);
        Ok(())
    }

    fn section_flags(&mut self, section: &mut Section, cursor: &mut Cursor) -> Result<Vec<u8>> {
        let (start, letters) = (*cursor.skip_spaces(), cursor.string()?);
        for &letter in &letters {
            match (letter, FLAGS.iter().find(|(own, _)| *own == letter)) {
                (_, Some(&(_, flag))) => section.flags |= flag,
                (b'?', _) => section.comdat = self.sections.section().section.comdat,
                (b'G', _) => {}
                _ => return Err(start.error(format!("the section flag `{}` is not supported", letter.escape_ascii()))),
            }
        }
        Ok(letters)
    }

    fn section_type(&self, cursor: &mut Cursor) -> Result<elf::SectionType> {
        let (mut start, word) = (*cursor, keyword(cursor)?);
        let unwind = self.settings.platform.unwinding.map(|own| ("unwind", elf::SectionType(own.section_type)));
        match TYPES.into_iter().chain(unwind).find(|(name, _)| name.as_bytes() == word) {
            Some((_, ty)) => Ok(ty),
            None => start.expected(&format!("one of {}", TYPES.map(|(name, _)| format!("@{name}")).join(", "))),
        }
    }

    /// `.ident "text"` adds to `.comment`, which starts with an empty string.
    pub(super) fn identify(&mut self, cursor: &mut Cursor) -> Result {
        let (current, position, text) = (self.sections.current, cursor.position(), cursor.string()?);
        let start: &[u8] = if std::mem::replace(&mut self.modes.has_comment, true) { b"" } else { b"\0" };
        self.sections.switch(Section::of_strings(b".comment"), None, position);
        self.sections.append(&[start, &text, b"\0"].concat());
        self.sections.current = current;
        Ok(())
    }

    pub(super) fn push_section(&mut self, cursor: &mut Cursor) -> Result {
        self.modes.pushed_sections.push((self.sections.destination(), self.modes.previous_section));
        self.section(cursor)
    }

    pub(super) fn pop_section(&mut self, statement: Cursor) -> Result {
        let (destination, previous) =
            self.modes.pushed_sections.pop().ok_or_else(|| statement.error("no section has been pushed"))?;
        self.sections.go_to(destination);
        self.modes.previous_section = previous;
        Ok(())
    }

    pub(super) fn previous_section(&mut self, statement: Cursor) -> Result {
        let previous = self.modes.previous_section.replace(self.sections.destination());
        self.sections.go_to(previous.ok_or_else(|| statement.error("no section came before this one"))?);
        Ok(())
    }
}
