//! Long multiplication of several words, truncated to as many. Past a few products it is a loop over memory.

use kerf_ir::Op;

use super::words::{ADDITION, chain};
use crate::builder::Builder;
use crate::operation::Results;
use crate::parts::{List, Parts};

/// The most products of two words that are written out.
const MAX_PRODUCTS: usize = 16;

pub(super) fn multiply(b: &Builder<'_>, x: &[Parts], y: &[Parts]) -> List {
    if x.len() == 2 && b.contract.has(Op::SMulWide, x[0].ty) && is_sign_extended(b, x) && is_sign_extended(b, y) {
        let (low, high) = b.paired(Op::SMulWide, &[x[0], y[0]]);
        return [low, high][..].into();
    }
    let [x_length, y_length] = [x, y].map(|words| words.iter().rposition(|&word| !b.is_zero(word)).unwrap_or(0) + 1);
    if x_length * y_length > MAX_PRODUCTS && x_length.min(y_length) > 1 {
        return in_loops(b, x, y);
    }
    let (long, short) = if x_length < y_length { (y, &x[..x_length]) } else { (x, &y[..y_length]) };
    let mut sum: List = std::iter::repeat_n(b.zero(x[0].ty), x.len()).collect();
    for (start, &factor) in short.iter().enumerate().filter(|&(_, &factor)| !b.is_zero(factor)) {
        add_row(b, &mut sum[start..], long, factor);
    }
    sum
}

fn is_sign_extended(b: &Builder<'_>, words: &[Parts]) -> bool {
    match (b.definition(words[1]), b.known(words[0])) {
        (_, Some(low)) => b.known(words[1]) == Some(low >> 63),
        (Some(high), _) if high.op == Op::AShr => {
            b.operand(&high, 0).is(words[0]) && b.known_amount(b.operand(&high, 1)) == Some(words[0].bits() - 1)
        }
        _ => false,
    }
}

/// `sum += words × factor`.
fn add_row(b: &Builder<'_>, sum: &mut [Parts], words: &[Parts], factor: Parts) {
    let last = sum.len() - 1;
    let mut carry = b.zero(factor.ty);
    for (total, &word) in sum[..last].iter_mut().zip(words) {
        (*total, carry) = multiply_add(b, word, factor, [*total, carry]);
    }
    sum[last] = b.add(b.add(sum[last], carry), b.mul(words[last], factor));
}

/// The two words of a product plus two words, which cannot overflow.
fn multiply_add(b: &Builder<'_>, x: Parts, y: Parts, addends: [Parts; 2]) -> Results {
    let nonzero = addends.into_iter().filter(|&addend| !b.is_zero(addend));
    nonzero.fold(b.paired(Op::UMulWide, &[x, y]), |(low, high), addend| {
        let (words, _) = chain(b, ADDITION, &[low, high], &[addend, b.zero(x.ty)], None);
        (words[0], words[1])
    })
}

fn in_loops(b: &Builder<'_>, x: &[Parts], y: &[Parts]) -> List {
    let (word, count) = (b.contract.word, x.len() as u32);
    let (size, end) = (word.bytes(), count * word.bytes());
    let [left, right, sum] = [(); 3].map(|()| b.temporary(end));
    b.store_words(x.iter().copied(), left);
    b.store_words(y.iter().copied(), right);
    b.store_words(std::iter::repeat_n(b.zero(word), x.len()), sum);
    let start = b.pointer_constant(0);
    b.repeat([start], |[row]| {
        let factor = b.load(word, b.element_at(right, row, size));
        b.repeat([start, b.zero(word)], |[column, carry]| {
            let place = b.add(row, column);
            let total = b.element_at(sum, place, size);
            let other = b.load(word, b.element_at(left, column, size));
            let (low, high) = multiply_add(b, other, factor, [b.load(word, total), carry]);
            b.store(low, total);
            ([b.add(column, 1), high], b.ne(place, count - 1))
        });
        let next = b.add(row, 1);
        ([next], b.ne(next, count))
    });
    b.load_words(count, sum)
}
