//! The padding of an integer, and an integer as a list of words.

use kerf_ir::{Inst, Narrow, Op, Type};

use super::Builder;
use crate::operation::Operation;
use crate::parts::{List, Padding, Parts};

impl Builder<'_> {
    /// The bits that a value's registers have for each lane, padding included.
    pub fn held_bits(&self, x: Parts) -> u32 {
        let part = self.part(x, 0).ty;
        if part.is_vector() {
            part.element_bits() * self.contract.planes(x.ty)
        } else {
            part.bits() * x.count / x.ty.lanes()
        }
    }

    /// An integer's registers as one without padding bits, whatever they hold.
    pub fn unpadded(&self, x: Parts) -> Parts {
        let full = x.ty.with_element(Type::int(self.held_bits(x)));
        // The two bytes of an `i9` are no `i16` on a machine that keeps that in a pair.
        if x.count > 1 && self.contract.is_register(full) {
            return self.assemble(full, [x], Padding::Any);
        }
        x.relabel(full, Padding::Any)
    }

    /// Whether a value is known to have the given padding. A constant that is not negative has both.
    pub fn has_padding(&self, x: Parts, padding: Padding) -> bool {
        x.padding == padding || x.padding != Padding::Any && self.known(x).is_some_and(|number| number >= 0)
    }

    /// The padding that both values have.
    pub fn shared_padding(&self, x: Parts, y: Parts) -> Padding {
        let is_shared = |&padding: &Padding| self.has_padding(x, padding) && self.has_padding(y, padding);
        [Padding::Zero, Padding::Sign].into_iter().find(is_shared).unwrap_or(Padding::Any)
    }

    /// A scalar, or each lane of a vector in vector registers, extended to the whole of its registers.
    pub fn filled(&self, x: Parts, padding: Padding) -> Parts {
        let held = self.held_bits(x);
        if held == x.bits() || padding == Padding::Any || self.has_padding(x, padding) {
            return self.unpadded(x);
        }
        if x.ty.is_vector() {
            return self.extend_in_register(self.unpadded(x), x.bits(), padding);
        }
        let top = self.part(x, x.count - 1);
        let top = self.extend_in_register(top, top.bits() - (held - x.bits()), padding);
        self.assemble(Type::int(held), self.parts(x).take(x.count as usize - 1).chain([top]), Padding::Any)
    }

    /// Replaces all but the low `bits` bits of each lane.
    pub fn extend_in_register(&self, x: Parts, bits: u32, padding: Padding) -> Parts {
        let spare = x.bits() - bits;
        match padding {
            _ if spare == 0 => x,
            Padding::Any => x,
            Padding::Zero => self.and(x, self.low_bits(x.ty, bits)),
            Padding::Sign => {
                let direct = |x: Parts, narrow| Operation::new(Op::SignExtendInRegister, x.ty, &[x]).form(narrow as u8);
                let register = if x.ty.is_scalable() { self.part(x, 0) } else { x };
                match Narrow::of(bits).filter(|&own| self.known(x).is_none() && self.takes(&direct(register, own))) {
                    Some(narrow) => self.emit(&direct(x, narrow)).0,
                    None => self.ashr(self.shl(x, spare), spare),
                }
            }
        }
    }

    /// The words of a scalar that is at least a word wide. The last has the scalar's padding.
    pub fn words(&self, x: Parts) -> List {
        let word = self.contract.word;
        if x.count > 1 || self.part(x, 0).ty == word {
            return self.parts(x).collect();
        }
        (0..x.bits() / word.bits()).map(|index| self.member(x, index)).collect()
    }

    /// One word of a register pair.
    fn member(&self, pair: Parts, index: u32) -> Parts {
        let word = self.contract.word;
        let inst = self.function()[pair.value()];
        match inst.op {
            Op::Const => self.constant(word, inst.immediate() >> (index * word.bits()).min(63)),
            Op::Pack => Parts::single(word, self.function().args(pair.value())[index as usize]),
            _ => self.push(&Operation::new(Op::Part, word, &[self.part(pair, 0)]).data(index)).0,
        }
    }

    /// The scalar made of the given words.
    pub fn join_words(&self, ty: Type, words: &[Parts], padding: Padding) -> Parts {
        if self.contract.layout(ty).count as usize == words.len() {
            return self.assemble(ty, words.iter().copied(), padding);
        }
        self.pack(ty, words, padding)
    }

    /// The pair or tuple that the words were taken from, in this order.
    fn source_of(&self, words: &[Parts]) -> Option<Parts> {
        let source = |index: usize| {
            let part =
                self.definition(words[index]).filter(|inst| inst.op == Op::Part && inst.data as usize == index)?;
            Some(self.operand(&part, 0))
        };
        let whole = source(0)?;
        (1..words.len()).all(|index| source(index).is_some_and(|own| own.value() == whole.value())).then_some(whole)
    }

    /// The register pair made of the given words.
    pub(super) fn pack(&self, ty: Type, words: &[Parts], padding: Padding) -> Parts {
        let layout = self.contract.layout(ty);
        if let Some(whole) = self.source_of(words).filter(|whole| whole.ty == layout.part) {
            return whole.relabel(ty, padding);
        }
        let append = |high: i64, &word: &Parts| {
            Some(high << word.bits() | super::constant::zero_extend(self.known(word)?, word.bits()) as i64)
        };
        match words.iter().rev().try_fold(0, append).filter(|_| ty.bits() <= 64) {
            Some(number) => self.constant(ty, number),
            None => self.push_list(Inst::new(Op::Pack, ty, &[]), words.iter().copied(), [layout.part])[0]
                .relabel(ty, padding),
        }
    }
}
