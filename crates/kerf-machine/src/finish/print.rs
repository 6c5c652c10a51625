//! Writes a listing as assembly text.

use kerf_emit::{Speller, write_decimal};
use kerf_ir::{Error, Register};

use super::{Line, Listing};
use crate::code::Opcode;
use crate::isa::{InstructionSet, Routine, Writing};
use crate::{evaluate, reference};

/// What printers write through.
pub struct Printer<'a> {
    pub(super) isa: &'static InstructionSet,
    pub(super) speller: Speller<'a>,
    text: Vec<u8>,
}

impl<'a> Printer<'a> {
    /// A printer that has written nothing.
    pub fn new(isa: &'static InstructionSet, speller: Speller<'a>) -> Self {
        Self { isa, speller, text: Vec::new() }
    }

    /// All that it has written.
    pub fn finish(self) -> Vec<u8> {
        self.text
    }

    pub(crate) fn listing(&mut self, listing: &Listing) -> Result<(), Error> {
        for line in &listing.lines {
            match line.opcode {
                Opcode::LABEL => self.label(line.fields[0], line.fields[1]),
                Opcode::FRAME_STEP => self.speller.frame_step(&mut self.text, listing.steps[line.fields[0] as usize]),
                Opcode::ASSEMBLY => listing.statements[line.fields[0] as usize].print(self, line.fields[0])?,
                _ => self.line(line),
            }
        }
        Ok(())
    }

    fn label(&mut self, label: i64, align_log2: i64) {
        if align_log2 != 0 {
            self.text("\t.p2align ");
            self.number(align_log2);
            self.text("\n");
        }
        self.speller.define_label(&mut self.text, reference::index(label));
    }

    /// Writes a line that does not expand. A tab follows its mnemonic.
    pub fn line(&mut self, line: &Line) {
        let Writing::Encoded(_, print) = &self.isa.form(line.opcode).writing else {
            unreachable!("a listing holds no instruction that expands")
        };
        self.text.push(b'\t');
        let start = self.text.len();
        match print {
            Routine::Generated(print) => (print.run)(self, line, print.constants),
            Routine::Evaluated(wordings) => evaluate::print(self, &evaluate::Scope::new(self.isa, line), wordings),
        }
        if let Some(space) = self.text[start..].iter_mut().find(|byte| **byte == b' ') {
            *space = b'\t';
        }
        self.text.push(b'\n');
    }

    /// Writes text as it is.
    #[inline]
    pub fn text(&mut self, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
    }

    /// Writes a register in the view with this index.
    #[inline]
    pub fn register(&mut self, register: Register, view: u8) {
        self.text(self.isa.views[usize::from(view)][usize::from(register.0)]);
    }

    /// Writes the word of a list that a number picks, or the number if the list has no such word.
    #[inline]
    pub fn word(&mut self, list: u16, index: i64) {
        match self.isa.words[usize::from(list)].get(index as usize) {
            Some(word) => self.text(word),
            None => self.number(index),
        }
    }

    /// Writes a number.
    #[inline]
    pub fn number(&mut self, number: i64) {
        write_decimal(&mut self.text, number);
    }

    /// Writes a fraction, given in units of [`DECIMAL_UNIT`](kerf_target::grammar::DECIMAL_UNIT).
    pub fn decimal(&mut self, units: i64) {
        self.text(&kerf_target::grammar::decimal(units));
    }

    /// Writes a reference.
    pub fn reference(&mut self, own: i64) {
        let Some(referent) = reference::referent(own) else { return self.number(own) };
        let syntax = usize::from(reference::specifier(own)).checked_sub(1).map(|index| self.isa.specifiers[index]);
        let (before, after) = syntax.and_then(|syntax| syntax.split_once("{}")).unwrap_or_default();
        self.text(before);
        let start = self.text.len();
        self.speller.referent(&mut self.text, referent);
        let mut reserved = self.isa.description.dialect.reserved_names.iter();
        if reserved.any(|name| name.as_bytes().eq_ignore_ascii_case(&self.text[start..])) {
            self.text.insert(start, b'(');
            self.text(")");
        }
        if reference::offset(own) != 0 {
            self.text(if reference::offset(own) > 0 { "+" } else { "" });
            self.number(reference::offset(own));
        }
        self.text(after);
    }
}
