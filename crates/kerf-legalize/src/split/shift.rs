//! Shifts of several words: a move by whole words, then a funnel shift of each pair of neighbours.

use kerf_ir::Op;

use crate::builder::Builder;
use crate::parts::{List, Parts};

pub(super) fn shift(b: &Builder<'_>, op: Op, words: &[Parts], amount: Parts) -> List {
    match b.contract.has(Op::RotateCarry, b.contract.word) {
        true => super::steps::shift(b, op, words, amount),
        false => by_funnels(b, op, words, amount),
    }
}

pub(super) fn by_funnels(b: &Builder<'_>, op: Op, words: &[Parts], amount: Parts) -> List {
    let word = b.contract.word;
    let fill = if op == Op::AShr { b.sign_fill(words[words.len() - 1]) } else { b.zero(word) };
    // Words move towards the front of this list.
    let in_order = |mut words: List| {
        if op == Op::Shl {
            words.reverse();
        }
        words
    };
    let words = in_order(words.into());
    in_order(match (b.known_amount(amount), words.as_slice()) {
        (Some(amount), _) => {
            let kept = &words[words.len().min((amount / word.bits()) as usize)..];
            let mut shifted = within_words(b, op, kept, b.constant(word, (amount % word.bits()).into()));
            shifted.resize(words.len(), fill);
            shifted
        }
        (None, [_, _]) => {
            let amount = b.trunc(amount, word);
            let shifted = within_words(b, op, &words, amount);
            let is_short = b.eq(b.and(amount, word.bits()), 0);
            [b.select(is_short, shifted[0], shifted[1]), b.select(is_short, shifted[1], fill)][..].into()
        }
        (None, _) => within_words(b, op, &move_words(b, &words, fill, amount), b.trunc(amount, word)),
    })
}

/// Shifts by `amount` modulo the width of a word.
fn within_words(b: &Builder<'_>, op: Op, words: &[Parts], amount: Parts) -> List {
    let Some(&last) = words.last().filter(|_| !b.is_zero(amount)) else { return words.into() };
    let funnel = |pair: &[Parts]| match op {
        Op::Shl => b.op(Op::FunnelLeft, last.ty, &[pair[0], pair[1], amount]),
        _ => b.op(Op::FunnelRight, last.ty, &[pair[1], pair[0], amount]),
    };
    let mut shifted: List = words.windows(2).map(funnel).collect();
    shifted.push(b.binary(op, last, b.and(amount, last.bits() - 1)));
    shifted
}

/// Reads a window of the words, followed by `fill`, from memory. Too large an amount stays in bounds.
pub(super) fn move_words(b: &Builder<'_>, words: &[Parts], fill: Parts, amount: Parts) -> List {
    let (count, size) = (words.len() as u32, fill.ty.bytes());
    let mask = count.next_power_of_two() - 1;
    let buffer = b.temporary((count + mask) * size);
    b.store_words(words.iter().copied().chain(std::iter::repeat_n(fill, mask as usize)), buffer);
    let amount = b.unsigned(amount, b.contract.pointer.bits().max(32));
    let distance = b.trunc(b.and(b.lshr(amount, fill.bits().ilog2()), mask), b.contract.pointer);
    b.load_words(count, b.element_at(buffer, distance, size))
}
