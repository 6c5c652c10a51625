//! Directives that define symbols or describe them.

use kerf_emit::elf::{Section, SymbolId, VARIANT_CONVENTION};
use kerf_ir::Align;
use object::elf;

use super::section::keyword;
use crate::cursor::{Cursor, is_in_name};
use crate::expression::Expression;
use crate::fragment::Tail;
use crate::symbol::Definition;
use crate::{Assembler, Result};

const MAX_COMMON_BYTES: u64 = 1 << 46;
/// The most alignment that a common symbol gets from its size alone.
const NATURAL_ALIGN: u64 = 16;

const TYPES: [(&str, &str, elf::SymbolType); 5] = [
    ("function", "STT_FUNC", elf::STT_FUNC),
    ("object", "STT_OBJECT", elf::STT_OBJECT),
    ("tls_object", "STT_TLS", elf::STT_TLS),
    ("notype", "STT_NOTYPE", elf::STT_NOTYPE),
    ("gnu_indirect_function", "STT_GNU_IFUNC", elf::STT_GNU_IFUNC),
];

impl Assembler<'_> {
    pub fn symbol(&mut self, cursor: &mut Cursor) -> Result<SymbolId> {
        let position = cursor.skip_spaces().position();
        self.symbols.named(&cursor.expect_name()?, position)
    }

    /// A weak symbol stays weak when it is made global too.
    pub(super) fn bind(&mut self, binding: elf::SymbolBind, cursor: &mut Cursor) -> Result {
        self.list(cursor, |this, cursor| {
            let id = this.symbol(cursor)?;
            let own = &mut this.symbols[id].binding;
            *own = own.filter(|&own| own == elf::STB_WEAK && binding == elf::STB_GLOBAL).or(Some(binding));
            Ok(())
        })
    }

    pub(super) fn hide(&mut self, visibility: elf::SymbolVisibility, cursor: &mut Cursor) -> Result {
        self.list(cursor, |this, cursor| {
            this.symbol(cursor).map(|id| this.symbols[id].other = this.symbols[id].other.with_visibility(visibility))
        })
    }

    pub(super) fn mark_convention(&mut self, cursor: &mut Cursor) -> Result {
        self.symbol(cursor).map(|id| self.symbols[id].other.0 |= VARIANT_CONVENTION)
    }

    pub(super) fn symbol_type(&mut self, cursor: &mut Cursor) -> Result {
        let id = self.symbol(cursor)?;
        cursor.eat(",");
        let (mut start, word) = (*cursor, keyword(cursor)?);
        // GCC's unique objects are told apart from weak ones only by the dynamic linker.
        if word == b"gnu_unique_object" {
            (self.symbols[id].ty, self.symbols[id].binding) = (elf::STT_OBJECT, Some(elf::STB_WEAK));
            return Ok(());
        }
        match TYPES.iter().find(|(name, constant, _)| [name, constant].iter().any(|own| own.as_bytes() == word)) {
            Some(&(.., ty)) => self.symbols[id].ty = ty,
            None => return start.expected(&format!("one of {}", TYPES.map(|own| format!("@{}", own.0)).join(", "))),
        }
        Ok(())
    }

    pub(super) fn symbol_size(&mut self, cursor: &mut Cursor) -> Result {
        let id = self.symbol(cursor)?;
        cursor.expect(",")?;
        self.expression(cursor).map(|size| self.symbols[id].size = Some(size))
    }

    pub(super) fn set(&mut self, cursor: &mut Cursor) -> Result {
        let name = cursor.expect_name()?;
        cursor.expect(",")?;
        self.assign(&name, cursor)
    }

    /// `.equiv name, value`
    pub(super) fn set_once(&mut self, cursor: &mut Cursor) -> Result {
        let id = self.symbol(cursor)?;
        cursor.expect(",")?;
        let value = self.assigned_value(cursor)?;
        self.symbols.define(id, Definition::Equal(value.clone()), value.position)
    }

    /// An expression, or its number if that is known, which later assignments then leave alone.
    fn assigned_value(&mut self, cursor: &mut Cursor) -> Result<Expression> {
        let value = self.expression(cursor)?;
        Ok(self.known(&value).map(|number| Expression::number(number, value.position)).unwrap_or(value))
    }

    /// A symbol that was assigned before may be assigned again.
    pub fn assign(&mut self, name: &[u8], cursor: &mut Cursor) -> Result {
        if name == b"." {
            return self.advance_to(cursor);
        }
        let value = self.assigned_value(cursor)?;
        let (position, mut id) = (value.position, self.symbols.named(name, value.position)?);
        if let Definition::Equal(_) = self.symbols[id].definition {
            id = self.symbols.succeed(id)?;
        }
        self.symbols.define(id, Definition::Equal(value), position)
    }

    /// `.comm name, size, alignment`. A local one is allocated here.
    pub(super) fn common(&mut self, is_local: bool, cursor: &mut Cursor) -> Result {
        let (position, id) = (cursor.skip_spaces().position(), self.symbol(cursor)?);
        cursor.expect(",")?;
        let size = self.count(cursor, MAX_COMMON_BYTES)?;
        let natural = Align::of(size.next_power_of_two().min(NATURAL_ALIGN));
        let align = if cursor.eat(",") { self.alignment(cursor)? } else { natural };
        let count = Expression::number(size as i64, position);
        (self.symbols[id].ty, self.symbols[id].size) = (elf::STT_OBJECT, Some(count.clone()));
        if !is_local && self.symbols[id].binding != Some(elf::STB_LOCAL) {
            self.symbols[id].binding.get_or_insert(elf::STB_GLOBAL);
            return self.symbols.define(id, Definition::Common(align.bytes()), position);
        }
        let current = self.sections.current;
        self.sections.switch(Section::called(b".bss"), None, position);
        self.sections.align(align, None, u64::MAX, position);
        self.symbols.define(id, Definition::At(self.sections.here()), position)?;
        self.sections.end_fragment(Tail::Fill { count, pattern: vec![0] }, position);
        self.sections.current = current;
        Ok(())
    }

    /// `.symver name, other@VERSION`
    pub(super) fn version(&mut self, cursor: &mut Cursor) -> Result {
        let id = self.symbol(cursor)?;
        cursor.expect(",")?;
        let mut start = *cursor.skip_spaces();
        let name = cursor.take_while(|byte| is_in_name(byte) || byte == b'@');
        if !matches!(name.iter().filter(|&&byte| byte == b'@').count(), 1 | 2) {
            return start.expected("`name@VERSION` or `name@@VERSION`");
        }
        let versioned = self.symbols.named(name, start.position())?;
        self.symbols.versions.push((id, versioned));
        Ok(())
    }
}
