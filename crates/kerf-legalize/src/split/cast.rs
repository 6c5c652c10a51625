//! Changes of width and of type between scalars, and the routine that moves bit ranges between lists of integers.

use kerf_ir::{Op, Type};

use crate::builder::Builder;
use crate::operation::Operation;
use crate::parts::{List, Padding, Parts};

/// A truncation or extension.
pub(crate) fn resize(b: &Builder<'_>, operation: &Operation) -> Parts {
    let (x, ty) = (operation.args[0], operation.ty);
    let padding = operation.extension();
    let (word, layout) = (b.contract.word, b.contract.layout(ty));
    if layout.part.bits() <= word.bits() && layout.count == 1 {
        return to_one_register(b, x, ty, padding);
    }
    let mut words = match x.bits() <= word.bits() {
        true => std::iter::once(b.resize(x, word, padding)).collect(),
        false => b.words(b.filled(x, padding)),
    };
    let count = ty.bits().div_ceil(word.bits()) as usize;
    let is_signed = padding == Padding::Sign && count > words.len();
    let fill = if is_signed { b.sign_fill(words[words.len() - 1]) } else { b.zero(word) };
    words.resize(count, fill);
    b.join_words(ty, &words, padding)
}

fn to_one_register(b: &Builder<'_>, x: Parts, ty: Type, padding: Padding) -> Parts {
    let part = b.contract.layout(ty).part;
    let low = if x.bits() > b.contract.word.bits() { b.words(x)[0] } else { b.part(x, 0) };
    let result = match padding == Padding::Any || low.bits() == x.bits() || b.has_padding(x, padding) {
        true => b.resize(low, part, padding),
        false => b.extend_in_register(b.resize(low, part, Padding::Any), x.bits(), padding),
    };
    result.relabel(ty, padding)
}

/// A float that no register holds is its bits already. Others pass through a vector register or memory.
pub(super) fn bitcast(b: &Builder<'_>, x: Parts, ty: Type) -> Parts {
    let is_held_float = |ty: Type| ty.is_float() && b.contract.is_register(ty);
    let Some(float) = [x.ty, ty].into_iter().find(|&ty| is_held_float(ty)) else { return x.relabel(ty, x.padding) };
    let words = b.contract.word.vector(float.bits() / b.contract.word.bits());
    if words.lanes() > 1 && words.bits() == float.bits() && b.contract.class(words) == b.contract.class(float) {
        return b.bitcast(b.bitcast(x, words), ty);
    }
    b.load(ty, b.spill(x))
}

/// Cuts the bits of a list of integers, the least significant first, into `count` integers of type `ty`. Bits past
/// the end of the list are zero.
pub(crate) fn repack(b: &Builder<'_>, sources: &[Parts], ty: Type, count: u32) -> List {
    let word = b.contract.word.bits();
    let mut reader =
        BitReader { pieces: sources.iter().flat_map(|&source| pieces(b, source)).collect(), index: 0, used: 0 };
    let one_integer = |_| {
        let widths = (0..ty.bits()).step_by(word as usize).map(|start| word.min(ty.bits() - start));
        let pieces: List = widths.map(|bits| reader.take(b, Type::int(bits))).collect();
        match pieces.as_slice() {
            [only] => *only,
            _ => {
                let words: List = pieces.iter().map(|&piece| b.anyext(piece, b.contract.word)).collect();
                b.join_words(ty, &words, Padding::Any)
            }
        }
    };
    (0..count).map(one_integer).collect()
}

/// An integer as pieces no wider than a word.
fn pieces(b: &Builder<'_>, x: Parts) -> List {
    let word = b.contract.word.bits();
    if x.bits() <= word {
        return std::iter::once(x).collect();
    }
    let mut words = b.words(x);
    let last = words.len() - 1;
    words[last] = b.narrow(words[last], Type::int(x.bits() - word * last as u32), x.padding);
    words
}

struct BitReader {
    pieces: List,
    /// The piece that comes next, and how many of its bits are taken already.
    index: usize,
    used: u32,
}

impl BitReader {
    /// The next bits, no more than a word of them.
    fn take(&mut self, b: &Builder<'_>, ty: Type) -> Parts {
        let full = b.contract.full(ty);
        let (mut result, mut filled) = (b.zero(full), 0);
        while let Some(&piece) = self.pieces.get(self.index).filter(|_| filled < ty.bits()) {
            let left = piece.bits() - self.used;
            let is_last = left >= ty.bits() - filled;
            let padding = if is_last { Padding::Any } else { Padding::Zero };
            let whole = if self.used == 0 { piece } else { b.lshr(b.filled(piece, padding), self.used) };
            result = b.binary(Op::Or, result, b.shl(b.resize(whole, full, padding), filled));
            let taken = left.min(ty.bits() - filled);
            filled += taken;
            (self.index, self.used) = if taken == left { (self.index + 1, 0) } else { (self.index, self.used + taken) };
        }
        b.trunc(result, ty)
    }
}
