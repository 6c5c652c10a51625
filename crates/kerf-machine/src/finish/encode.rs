//! What encoders write through.

use kerf_emit::Relocation;
use kerf_target::Features;

use crate::isa::{Form, InstructionSet, Routine, Writing};
use crate::{Line, evaluate, reference};

/// Bytes with their relocations.
#[derive(Debug, Default)]
pub struct Encoder {
    /// The features that encodings may use.
    pub features: Features,
    /// How far a label is that the encoder knows nothing of. The assembler lays out code itself, and sets this.
    pub given_distance: i64,
    pub(crate) bytes: Vec<u8>,
    pub(crate) relocations: Vec<Relocation>,
    /// Where each label is, as far as that is known.
    pub(crate) label_offsets: Vec<u32>,
    /// Where the current instruction starts.
    start: usize,
    /// The relocation that counts from the end of the current instruction.
    counts_from_end: Option<usize>,
}

impl Encoder {
    /// The bytes so far.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The relocations so far.
    pub fn relocations(&self) -> &[Relocation] {
        &self.relocations
    }

    /// Appends a line that does not expand.
    #[inline]
    pub fn line(&mut self, isa: &InstructionSet, line: &Line) {
        self.line_of(isa.form(line.opcode), isa, line);
    }

    /// The same, for a caller that has looked up the line's form.
    #[inline(always)]
    pub(crate) fn line_of(&mut self, form: &Form, isa: &InstructionSet, line: &Line) {
        let Writing::Encoded(encode, _) = &form.writing else {
            unreachable!("a listing holds no instruction that expands")
        };
        self.start = self.bytes.len();
        match encode {
            Routine::Generated(encode) => (encode.run)(self, line, encode.constants),
            Routine::Evaluated(encodings) => evaluate::encode(self, isa, line, encodings),
        }
        if let Some(index) = self.counts_from_end.take() {
            let relocation = &mut self.relocations[index];
            relocation.addend -= self.bytes.len() as i64 - i64::from(relocation.offset);
        }
    }

    /// Appends instructions that do nothing, after any zeros that it takes to come to a place for one.
    pub fn pad(&mut self, isa: &InstructionSet, size: usize) {
        let object = &isa.description.object;
        let odd = size % object.instruction_align.bytes() as usize;
        self.bytes.resize(self.bytes.len() + odd, 0);
        object.pad(&mut self.bytes, size - odd);
    }

    /// Appends the low `count` bytes of `word`, the least significant first.
    #[inline]
    pub fn write(&mut self, word: i64, count: usize) {
        let end = self.bytes.len() + count;
        self.bytes.extend_from_slice(&word.to_le_bytes());
        self.bytes.truncate(end);
    }

    /// Has the linker fill the bytes that come next, if `target` is no plain number. `kind` is the ELF type.
    #[inline]
    pub fn relocate(&mut self, kind: i64, target: i64) {
        if let Some(referent) = reference::referent(target) {
            let offset = self.bytes.len() as u32;
            self.relocations.push(Relocation {
                offset,
                kind: kind as u32,
                referent,
                addend: reference::offset(target),
            });
        }
    }

    /// The same for a field that counts from the end of its instruction.
    #[inline]
    pub fn relocate_from_end(&mut self, kind: i64, target: i64) {
        self.counts_from_end = reference::is_symbolic(target).then_some(self.relocations.len());
        self.relocate(kind, target);
    }

    /// The bytes from the start of the current instruction to a label. A plain number is that distance itself.
    #[inline]
    pub fn distance(&self, label: i64) -> i64 {
        if !reference::is_symbolic(label) {
            return label;
        }
        match self.label_offsets.get(reference::index(label) as usize) {
            Some(&offset) => i64::from(offset) + reference::offset(label) - self.start as i64,
            None => self.given_distance,
        }
    }
}
