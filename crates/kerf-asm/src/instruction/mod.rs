//! Instructions: finds those that a statement can mean, and encodes the shortest.

mod index;
mod mismatch;
mod reading;
mod solve;

use kerf_emit::Referent;
use kerf_emit::elf::SymbolId;
use kerf_ir::{Position, Symbol};
use kerf_machine::Respelling;
use kerf_machine::code::{Opcode, Properties};
use kerf_machine::isa::Writing;
use kerf_machine::{Branch, Encoder, Line, Listing, reference};
use kerf_target::Features;
use rustc_hash::FxHashMap;

pub use self::index::Index;
use self::mismatch::Mismatch;
use self::reading::{Meanings, Reader};
use crate::cursor::Cursor;
use crate::fragment::{Fixup, Tail};
use crate::symbol::Definition;
use crate::{Assembler, Result};

/// What each statement without a symbol has meant, with the features of that time. Most statements come many times.
pub type KnownStatements = FxHashMap<Box<[u8]>, (Features, Line)>;

/// The assembler's symbols take the place of runtime routines in references.
fn reference_to(symbol: SymbolId, offset: i32) -> i64 {
    reference::to(Referent::Symbol(Symbol::Runtime(symbol.0)), offset)
}

pub fn symbol_of(own: i64) -> SymbolId {
    SymbolId(reference::index(own))
}

/// The relocations of an encoder whose bytes start at `start`.
pub fn fixups(encoder: &Encoder, start: usize, position: Position) -> impl Iterator<Item = (usize, Fixup)> {
    encoder.relocations().iter().map(move |own| {
        let symbol = symbol_of(reference::to(own.referent, 0));
        (start + own.offset as usize, Fixup::Field { relocation: own.kind, symbol, addend: own.addend, position })
    })
}

impl Assembler<'_> {
    /// Assembles a statement, and says so, if it is an instruction.
    pub fn try_instruction(&mut self, cursor: Cursor) -> Result<bool> {
        let is_intel = self.is_intel(cursor);
        if !is_intel && self.try_as_written(cursor)? {
            return Ok(true);
        }
        let Some(respelling) = self.respell(cursor) else { return Ok(false) };
        let texts = respelling.texts.iter().map(|text| cursor.respelled(text, !is_intel));
        let mut meanings: Vec<_> = texts.map(|text| Reader::read(self, text, None).lines).collect();
        meanings.retain(|lines| !lines.is_empty());
        if meanings.len() > 1 && !respelling.is_ordered {
            return Err(cursor.error("the operands do not tell the size of this operation"));
        }
        if meanings.is_empty() && !respelling.texts.is_empty() {
            return Ok(false);
        }
        self.sections.append(&respelling.prefix);
        let Some(lines) = meanings.first_mut() else { return Ok(true) };
        self.rank(lines);
        self.emit_best(lines, cursor.position()).map(|()| true)
    }

    fn try_as_written(&mut self, cursor: Cursor) -> Result<bool> {
        let (has_own_names, features) = (!self.modes.renames_registers(), self.modes.features);
        let known = self.known_statements.get(cursor.rest()).filter(|known| has_own_names && known.0 == features);
        if let Some(&(_, line)) = known {
            return self.emit_best(&[line], cursor.position()).map(|()| true);
        }
        let Meanings { mut lines, names_symbol } = Reader::read(self, cursor, None);
        self.rank(&mut lines);
        let Some(&best) = lines.first() else { return Ok(false) };
        if has_own_names && !names_symbol && !self.has_label(&best) {
            self.known_statements.insert(cursor.rest().into(), (features, best));
        }
        self.emit_best(&lines, cursor.position()).map(|()| true)
    }

    fn is_intel(&self, statement: Cursor) -> bool {
        self.modes.is_intel && statement.peek() != Some(b'.')
    }

    /// Whether some instruction is called by this word.
    pub fn is_mnemonic(&mut self, word: Cursor) -> bool {
        let mut mismatch = Mismatch::default();
        !Reader::read(self, word, Some(&mut mismatch)).lines.is_empty() || mismatch.knows_mnemonic()
    }

    /// A statement that is no instruction as it stands, in other words.
    fn respell(&self, cursor: Cursor) -> Option<Respelling> {
        let (target, statement) = (self.settings.target, std::str::from_utf8(cursor.rest()).ok()?);
        match target.description.dialect.constants.iter().find(|(name, _)| statement.contains(name)) {
            Some((name, number)) => {
                Some(Respelling { texts: vec![statement.replace(name, &number.to_string())], ..Respelling::default() })
            }
            None => (target.irregular_syntax?.respell)(statement, self.is_intel(cursor)),
        }
    }

    /// Reads each way to put a statement again, and says where the one that got furthest went wrong.
    pub fn explain(&mut self, statement: Cursor) -> kerf_ir::Error {
        let (is_intel, mut mismatch) = (self.is_intel(statement), Mismatch::default());
        let texts = self.respell(statement).unwrap_or_default().texts;
        for way in texts.iter().map(|text| statement.respelled(text, !is_intel)).chain((!is_intel).then_some(statement))
        {
            Reader::read(self, way, Some(&mut mismatch));
        }
        mismatch.into_error(statement)
    }

    /// A line, or all that it stands for, as if every label were at hand.
    fn encode(&self, line: &Line) -> Encoder {
        self.encode_with(line, self.modes.features)
    }

    pub fn encode_with(&self, line: &Line, features: Features) -> Encoder {
        let (isa, mut encoder) = (self.settings.target.instructions, Encoder::default());
        let mut listing = Listing::new(isa);
        listing.push_before_slot(*line);
        encoder.features = features;
        listing.lines().iter().filter(|line| line.opcode != Opcode::LABEL).for_each(|line| encoder.line(isa, line));
        encoder
    }

    fn has_label(&self, line: &Line) -> bool {
        self.settings.target.instructions.form(line.opcode).label.is_some()
    }

    /// Sorts the meanings of one statement, the best first.
    fn rank(&self, lines: &mut [Line]) {
        let isa = self.settings.target.instructions;
        let is_last_resort = |line: &Line| isa.properties(line.opcode).contains(Properties::LAST_RESORT);
        let length = |line: &Line| self.encode(line).bytes().len();
        lines.sort_by_cached_key(|line| (!self.has_label(line), is_last_resort(line), length(line), line.opcode));
    }

    /// `lines` are the ranked meanings of one statement.
    fn emit_best(&mut self, lines: &[Line], position: Position) -> Result {
        let no_op = self.slot_filler(lines[0]);
        if self.has_label(&lines[0]) {
            let count = lines.iter().position(|line| !self.has_label(line)).map_or(lines.len(), |first| first + 1);
            self.emit_branch(lines[..count].to_vec(), position);
        } else {
            self.expand(lines[0], position)?;
        }
        no_op.map_or(Ok(()), |no_op| self.expand(no_op, position))
    }

    /// The no-op that must follow a line, if it ends in a delay slot and the text leaves those to the assembler.
    fn slot_filler(&self, line: Line) -> Option<Line> {
        let isa = self.settings.target.instructions;
        let (no_op, mut listing) = (isa.delay_filler.filter(|_| self.modes.fills_slots)?, Listing::new(isa));
        listing.push(line);
        let last = listing.lines().iter().rfind(|line| line.opcode != Opcode::LABEL)?;
        isa.properties(last.opcode).contains(Properties::DELAY_SLOT).then(|| Line::new(no_op, &[], &[]))
    }

    fn emit_branch(&mut self, mut forms: Vec<Line>, position: Position) {
        forms.reverse();
        self.sections.end_fragment(Tail::Branch(Branch { forms, features: self.modes.features }), position);
    }

    fn emit(&mut self, line: &Line, position: Position) {
        let (encoder, fragment) = (self.encode(line), self.sections.fragment());
        fragment.fixups.extend(fixups(&encoder, fragment.bytes.len(), position));
        fragment.bytes.extend_from_slice(encoder.bytes());
    }

    /// Emits a line, or those that it stands for.
    pub fn expand(&mut self, line: Line, position: Position) -> Result {
        let (isa, mut labels) = (self.settings.target.instructions, Vec::new());
        let mut listing = Listing::new(isa);
        listing.push_before_slot(line);
        for mut line in listing.lines().iter().copied() {
            self.name_labels(&mut line, &mut labels, position)?;
            if line.opcode == Opcode::LABEL {
                self.symbols[symbol_of(line.fields[0])].definition = Definition::At(self.sections.here());
            } else if isa.form(line.opcode).label.is_some() {
                let longer = |line: &Line| Some(Line { opcode: isa.form(line.opcode).reach?.longer?, ..*line });
                let is_encoded = |line: &Line| matches!(isa.form(line.opcode).writing, Writing::Encoded(..));
                self.emit_branch(std::iter::successors(Some(line), longer).take_while(is_encoded).collect(), position);
            } else {
                self.emit(&line, position);
            }
        }
        Ok(())
    }

    /// Gives the labels within an expansion symbols.
    fn name_labels(&mut self, line: &mut Line, labels: &mut Vec<SymbolId>, position: Position) -> Result {
        use kerf_machine::isa::FieldKind::{Label, Reference};
        let kinds = if line.opcode == Opcode::LABEL {
            &[Label]
        } else {
            self.settings.target.instructions.form(line.opcode).fields
        };
        for (field, _) in line.fields.iter_mut().zip(kinds).filter(|(_, kind)| matches!(kind, Label | Reference)) {
            let Some(Referent::Label(label)) = reference::referent(*field) else { continue };
            while labels.len() <= label as usize {
                labels.push(self.symbols.add(Definition::None, position)?);
            }
            *field = reference::specified(reference_to(labels[label as usize], 0), reference::specifier(*field));
        }
        Ok(())
    }
}
