//! Directives that add bytes to a section.

use kerf_ir::Align;

use crate::cursor::{Cursor, is_in_name};
use crate::evaluate::Term;
use crate::expression::{Expression, Step};
use crate::fragment::{Fixup, Tail};
use crate::layout::leb128;
use crate::symbol::Definition;
use crate::{Assembler, Result};

const MAX_ALIGN_LOG2: u64 = 32;
/// A fill of at most this many items is written out at once.
const SHORT_FILL: i64 = 64;

impl Assembler<'_> {
    pub(super) fn integers(&mut self, size: u8, cursor: &mut Cursor) -> Result {
        self.list(cursor, |this, cursor| this.integer(size, cursor))
    }

    fn integer(&mut self, size: u8, cursor: &mut Cursor) -> Result {
        let forms = self.settings.target.description.object.relocations.iter();
        let specifiers = forms.filter(|form| form.field.is_some_and(|field| field.bytes == size)).flat_map(|form| {
            let spellings = form.spelling.unwrap_or_default().split('|');
            spellings.filter_map(|spelling| Some((spelling.split_once("{}")?, form.number)))
        });
        let opened = specifiers.clone().find(|((before, _), _)| !before.is_empty() && cursor.eat(before));
        let mut value = self.expression(cursor)?;
        let relocation = match opened {
            Some(((_, after), kind)) => cursor.expect(after).map(|()| Some(kind))?,
            None => { specifiers }.find(|((before, after), _)| before.is_empty() && cursor.eat(after)).map(|own| own.1),
        };
        if relocation.is_some() && matches!(cursor.peek(), Some(b'+' | b'-')) {
            value = value.combined(Step::Add, self.expression(cursor)?);
        }
        match self.known(&value).filter(|_| relocation.is_none()) {
            Some(number) => self.append_integer(number, size, value.position)?,
            None => self.append_later(value, size, relocation),
        }
        Ok(())
    }

    /// Numbers of 128 bits. Only one in hexadecimal digits can have more than 64.
    pub(super) fn wide_integers(&mut self, cursor: &mut Cursor) -> Result {
        self.list(cursor, |this, cursor| {
            let mut after = *cursor;
            let digits = after.eat("0x").then(|| String::from_utf8_lossy(after.take_while(is_in_name)));
            let is_alone = after.is_at_end() || after.peek() == Some(b',');
            let number = match digits.filter(|_| is_alone) {
                Some(digits) => u128::from_str_radix(&digits, 16)
                    .or_else(|_| cursor.expected("a number of 128 bits"))
                    .inspect(|_| *cursor = after)?,
                None => this.constant(cursor)? as u128,
            };
            this.sections.append(&if this.is_big_endian() { number.to_be_bytes() } else { number.to_le_bytes() });
            Ok(())
        })
    }

    /// `.incbin "file", skip, count`
    pub(super) fn include_bytes(&mut self, cursor: &mut Cursor) -> Result {
        let (position, (_, bytes)) = (cursor.position(), self.file_contents(cursor)?);
        let rest = &bytes[self.optional_count(cursor, bytes.len() as u64)?.unwrap_or(0) as usize..];
        let taken = &rest[..self.optional_count(cursor, rest.len() as u64)?.map_or(rest.len(), |count| count as usize)];
        self.preprocessor.texts.charge_data(bytes.len(), position)?;
        self.sections.append(taken);
        Ok(())
    }

    /// `.reloc ., type, symbol + addend` asks for a relocation of the bytes that come next.
    pub(super) fn relocation(&mut self, cursor: &mut Cursor) -> Result {
        let position = cursor.skip_spaces().position();
        cursor.expect(".").and_then(|()| cursor.expect(","))?;
        let (start, forms) = (*cursor.skip_spaces(), self.settings.target.description.object.relocations);
        let word = String::from_utf8_lossy(cursor.word());
        let named = || forms.iter().find(|form| form.name == word).map(|form| form.number);
        let relocation = word.parse().ok().or_else(named);
        let relocation = relocation.ok_or_else(|| start.error("this target has no such relocation"))?;
        cursor.expect(",")?;
        let (mut start, target) = (*cursor, self.expression(cursor)?);
        let value = self.evaluate(&target)?;
        let Some(Term { symbol, .. }) = value.address() else { return start.expected("a symbol plus a number") };
        let fragment = self.sections.fragment();
        fragment
            .fixups
            .push((fragment.bytes.len(), Fixup::Field { relocation, symbol, addend: value.addend, position }));
        Ok(())
    }

    /// The number that an expression is, if that is known before layout.
    pub fn known(&self, expression: &Expression) -> Option<i64> {
        self.evaluate(expression).ok()?.number()
    }

    pub(super) fn floats(&mut self, size: u8, cursor: &mut Cursor) -> Result {
        self.list(cursor, |this, cursor| {
            let mut start = *cursor.skip_spaces();
            let text = String::from_utf8_lossy(cursor.take_while(|byte| is_in_name(byte) || b"+-".contains(&byte)));
            let bits = match size {
                4 => text.parse::<f32>().map(|number| number.to_bits().into()),
                _ => text.parse::<f64>().map(|number| number.to_bits() as i64),
            };
            this.append_integer(bits.or_else(|_| start.expected("a decimal number"))?, size, start.position())
        })
    }

    pub(super) fn variable_integers(&mut self, is_signed: bool, cursor: &mut Cursor) -> Result {
        self.list(cursor, |this, cursor| {
            let value = this.expression(cursor)?;
            match (this.known(&value), value.position) {
                (Some(number), _) => this.sections.append(leb128(number, is_signed).bytes()),
                (None, position) => this.sections.end_fragment(Tail::Variable { value, is_signed }, position),
            }
            Ok(())
        })
    }

    pub(super) fn strings(&mut self, end: &[u8], cursor: &mut Cursor) -> Result {
        self.list(cursor, |this, cursor| cursor.string().map(|bytes| this.sections.append(&[&bytes, end].concat())))
    }

    /// The bytes of a further argument, which is zero if it is left out.
    fn pattern(&mut self, size: u8, cursor: &mut Cursor) -> Result<Vec<u8>> {
        let (is_given, position) = (cursor.eat(","), cursor.skip_spaces().position());
        let number = if is_given { self.constant(cursor)? } else { 0 };
        Ok(self.integer_bytes(number, size, position)?.collect())
    }

    fn repeat(&mut self, count: Expression, pattern: Vec<u8>) {
        match (self.known(&count), count.position) {
            (Some(count @ 0..=SHORT_FILL), _) => self.sections.append(&pattern.repeat(count as usize)),
            (_, position) => self.sections.end_fragment(Tail::Fill { count, pattern }, position),
        }
    }

    /// `.skip count, byte`
    pub(super) fn skip(&mut self, cursor: &mut Cursor) -> Result {
        let count = self.expression(cursor)?;
        self.pattern(1, cursor).map(|pattern| self.repeat(count, pattern))
    }

    /// `.fill count, size, value`
    pub(super) fn fill(&mut self, cursor: &mut Cursor) -> Result {
        let (count, size) = (self.expression(cursor)?, self.optional_count(cursor, 8)?.unwrap_or(1));
        self.pattern(size as u8, cursor).map(|pattern| self.repeat(count, pattern))
    }

    /// `.org place, byte`. A number counts from the start of the section.
    pub(super) fn advance_to(&mut self, cursor: &mut Cursor) -> Result {
        let mut target = self.expression(cursor)?;
        let position = target.position;
        if self.known(&target).is_some() {
            self.modes.concerns_file = true;
            let start = self.symbols.add(Definition::At(self.sections.start()), position)?;
            target = target.combined(Step::Add, Expression::symbol(start, position));
        }
        let count = target.combined(Step::Subtract, Expression::symbol(self.mark(position)?, position));
        self.pattern(1, cursor).map(|pattern| self.repeat(count, pattern))
    }

    /// `.p2align boundary, byte, limit`
    pub(super) fn align(&mut self, is_logarithm: bool, cursor: &mut Cursor) -> Result {
        let position = cursor.skip_spaces().position();
        let align = match is_logarithm {
            true => Align { log2: self.count(cursor, MAX_ALIGN_LOG2)? as u8 },
            false => self.alignment(cursor)?,
        };
        let filler = self.optional_count(cursor, u8::MAX.into())?.map(|byte| byte as u8);
        let limit = self.optional_count(cursor, u32::MAX.into())?.unwrap_or(u64::MAX);
        self.sections.align(align, filler, limit, position);
        Ok(())
    }

    /// An alignment in bytes.
    pub(super) fn alignment(&mut self, cursor: &mut Cursor) -> Result<Align> {
        let mut start = *cursor;
        let bytes = self.count(cursor, 1 << MAX_ALIGN_LOG2)?.max(1);
        if bytes.is_power_of_two() { Ok(Align::of(bytes)) } else { start.expected("a power of two") }
    }
}
