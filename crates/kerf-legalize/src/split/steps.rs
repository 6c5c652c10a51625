//! Shifts of several words on a machine that moves one bit at a time: whole words first, then steps through the carry.

use kerf_ir::{Flags, Op, Type};

use super::shift::{by_funnels, move_words};
use super::words::{ADDITION, chain};
use crate::builder::Builder;
use crate::parts::{List, Parts};

/// Up to this many words, a shift by an unknown amount is steps alone.
const MAX_STEPPED_WORDS: usize = 8;
/// The most steps that are written out. No shift of bytes needs more.
const MAX_STEPS: u32 = 4;

pub(super) fn shift(b: &Builder<'_>, op: Op, words: &[Parts], amount: Parts) -> List {
    let word = b.contract.word;
    if let Some(known) = b.known_amount(amount) {
        let steps = (known % word.bits()).min(word.bits() - known % word.bits());
        return if steps > MAX_STEPS { by_funnels(b, op, words, amount) } else { by_constant(b, op, words, known) };
    }
    if words.len() <= MAX_STEPPED_WORDS {
        return in_loop(b, op, words, b.trunc(amount, word));
    }
    let moved = match op {
        Op::Shl => reversed(&move_words(b, &reversed(words), b.zero(word), amount)),
        _ => move_words(b, words, fill(b, op, words), amount),
    };
    in_loop(b, op, &moved, b.and(b.trunc(amount, word), word.bits() - 1))
}

fn reversed(words: &[Parts]) -> List {
    words.iter().rev().copied().collect()
}

/// The word that a shift brings in.
fn fill(b: &Builder<'_>, op: Op, words: &[Parts]) -> Parts {
    if op == Op::AShr { b.sign_fill(words[words.len() - 1]) } else { b.zero(words[0].ty) }
}

/// Most of a word is a whole one, less a few steps the other way.
fn by_constant(b: &Builder<'_>, op: Op, words: &[Parts], amount: u32) -> List {
    let (bits, fill) = (words[0].bits(), fill(b, op, words));
    let (dropped, steps) = (words.len().min((amount / bits) as usize), amount % bits);
    let kept = if op == Op::Shl { &words[..words.len() - dropped] } else { &words[dropped..] };
    let repeated = |op, words: List, count| (0..count).fold(words, |words, _| step(b, op, &words));
    let shifted: List = match kept {
        [] => List::new(),
        &[only] => [b.binary(op, only, steps)][..].into(),
        _ if steps <= bits / 2 => repeated(op, kept.into(), steps),
        _ if op == Op::Shl => {
            repeated(Op::LShr, [fill].iter().chain(kept).copied().collect(), bits - steps)[..kept.len()].into()
        }
        _ => repeated(Op::Shl, kept.iter().copied().chain([fill]).collect(), bits - steps)[1..].into(),
    };
    let filled = std::iter::repeat_n(fill, dropped);
    if op == Op::Shl { filled.chain(shifted).collect() } else { shifted.into_iter().chain(filled).collect() }
}

/// A shift by one.
fn step(b: &Builder<'_>, op: Op, words: &[Parts]) -> List {
    if op == Op::Shl {
        return chain(b, ADDITION, words, words, None).0;
    }
    let mut carry = if op == Op::AShr { b.slt(words[words.len() - 1], 0) } else { b.zero(Type::I1) };
    let mut shifted = List::from(words);
    for word in shifted.iter_mut().rev() {
        (*word, carry) = b.paired(Op::RotateCarry, &[*word, carry]);
    }
    shifted
}

/// Steps until counting down borrows.
fn in_loop(b: &Builder<'_>, op: Op, words: &[Parts], count: Parts) -> List {
    let [test, body, exit] = [(); 3].map(|()| b.new_block());
    b.jump(b.edge(test, words.iter().copied().chain([count]), 0));
    let mut current = b.start(test, std::iter::repeat_n(count.ty, words.len() + 1));
    let left = current.pop().expect("the count is a parameter");
    let (left, is_done) = b.paired(Op::USubOverflow, &[left, b.constant(count.ty, 1)]);
    b.branch(is_done, [exit, body].map(|block| b.bare_edge(block, 0)), Flags::empty());
    b.open(body);
    b.jump(b.edge(test, step(b, op, &current).into_iter().chain([left]), 0));
    b.open(exit);
    current
}
