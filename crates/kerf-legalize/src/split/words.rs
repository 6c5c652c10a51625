//! Integers of several words, without padding: logic, carry chains, comparisons and counts.

use kerf_ir::{IntPredicate, Op};

use super::{multiply, shift};
use crate::builder::Builder;
use crate::expand::{divide, library};
use crate::operation::{Operation, Outcome, one};
use crate::parts::{List, Padding, Parts};

/// Does an operation word by word, if there is a rule for that.
pub(crate) fn by_words(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    let [x, y, carry] = operation.args;
    if !x.ty.is_int() || x.ty.is_vector() || x.bits() <= b.contract.word.bits() || b.held_bits(x) != x.bits() {
        return None;
    }
    let join = |words: List| b.join_words(x.ty, &words, Padding::Any);
    let chained = |ops, carry| {
        let (words, flag) = chain(b, ops, &b.words(x), &b.words(y), carry);
        (join(words), flag)
    };
    one(match operation.op {
        And | Or | Xor => {
            join(b.words(x).into_iter().zip(b.words(y)).map(|(x, y)| b.binary(operation.op, x, y)).collect())
        }
        // Where only a subtraction takes a constant beside its borrow, that saves a register for each word.
        Add if b.contract.has(Op::RotateCarry, b.contract.word)
            && b.known(y).is_some_and(|number| number != i64::MIN) =>
        {
            let negated = b.constant(x.ty, -b.known(y)?);
            join(chain(b, SUBTRACTION, &b.words(x), &b.words(negated), None).0)
        }
        Add => chained(ADDITION, None).0,
        Sub => chained(SUBTRACTION, None).0,
        UAddOverflow => return Some(chained(ADDITION, None)),
        USubOverflow => return Some(chained(SUBTRACTION, None)),
        AddCarry => return Some(chained(ADDITION, Some(carry))),
        SubBorrow => return Some(chained(SUBTRACTION, Some(carry))),
        SAddOverflow => return Some(chained(Chain { last: SAddCarry, ..ADDITION }, None)),
        SSubOverflow => return Some(chained(Chain { last: SSubBorrow, ..SUBTRACTION }, None)),
        ICmp => compare(b, operation.int_predicate(), x, y),
        Shl | LShr | AShr => join(shift::shift(b, operation.op, &b.words(x), y)),
        Mul => {
            return library::multiply(b, operation)
                .or_else(|| one(join(multiply::multiply(b, &b.words(x), &b.words(y)))));
        }
        UDiv | URem => return library::divide(b, operation).or_else(|| divide::in_routine(b, operation)),
        SDiv | SRem => return library::divide(b, operation).or_else(|| b.outline(operation, divide::by_magnitudes)),
        ByteSwap | BitReverse => join(b.words(x).iter().rev().map(|&word| reverse(b, operation.op, word)).collect()),
        PopCount => b.unsigned(count_ones(b, x), x.bits()),
        LeadingZeros | LeadingZerosNonzero | TrailingZeros | TrailingZerosNonzero => {
            b.unsigned(count_zeros(b, operation.op, x), x.bits())
        }
        _ => return None,
    })
}

/// The operations of a carry chain.
#[derive(Clone, Copy)]
pub(super) struct Chain {
    first: Op,
    middle: Op,
    last: Op,
}

pub(super) const ADDITION: Chain = Chain { first: Op::UAddOverflow, middle: Op::AddCarry, last: Op::AddCarry };
const SUBTRACTION: Chain = Chain { first: Op::USubOverflow, middle: Op::SubBorrow, last: Op::SubBorrow };

/// The words of a sum or difference, and its last flag. The instructions stand back to back.
pub(super) fn chain(b: &Builder<'_>, ops: Chain, x: &[Parts], y: &[Parts], mut carry: Option<Parts>) -> (List, Parts) {
    let mut words = List::new();
    for (index, (&left, &right)) in x.iter().zip(y).enumerate() {
        let (word, flag) = match carry {
            None => b.paired(ops.first, &[left, right]),
            Some(carry) => b.paired(if index + 1 == x.len() { ops.last } else { ops.middle }, &[left, right, carry]),
        };
        words.push(word);
        carry = Some(flag);
    }
    (words, carry.expect("a chain has a word"))
}

fn compare(b: &Builder<'_>, predicate: IntPredicate, x: Parts, y: Parts) -> Parts {
    use IntPredicate::*;
    let (left, right) = (b.words(x), b.words(y));
    let top = left.len() - 1;
    match (predicate, b.known(y)) {
        (Eq | Ne, _) => {
            let differences: List = left.iter().zip(&right).map(|(&x, &y)| b.xor(x, y)).collect();
            b.icmp(predicate, b.tree(Op::Or, &differences), 0)
        }
        (Slt | Sge, Some(0)) | (Sgt | Sle, Some(-1)) => b.icmp(predicate, left[top], right[top]),
        (Ult, _) => chain(b, SUBTRACTION, &left, &right, None).1,
        (Slt, _) => {
            let borrow = chain(b, SUBTRACTION, &left[..top], &right[..top], None).1;
            b.op(Op::SLessBorrow, borrow.ty, &[left[top], right[top], borrow])
        }
        (Ugt | Sgt, _) => compare(b, predicate.swapped(), y, x),
        (Uge | Sge | Ule | Sle, _) => b.not(compare(b, predicate.inverse(), x, y)),
    }
}

fn reverse(b: &Builder<'_>, op: Op, word: Parts) -> Parts {
    if op == Op::ByteSwap && word.bits() == 8 { word } else { b.unary(op, word) }
}

/// The width of whole words that can count the bits of `x`.
fn count_bits(b: &Builder<'_>, x: Parts) -> u32 {
    (x.bits().ilog2() + 1).next_multiple_of(b.contract.word.bits())
}

fn count_ones(b: &Builder<'_>, x: Parts) -> Parts {
    let count = |word| b.unsigned(b.unary(Op::PopCount, word), count_bits(b, x));
    b.tree(Op::Add, &b.words(x).into_iter().map(count).collect::<List>())
}

/// The count within the nearest word that is not zero, plus the width of the words before that.
fn count_zeros(b: &Builder<'_>, op: Op, x: Parts) -> Parts {
    let mut words = b.words(x);
    let nonzero = match op {
        Op::LeadingZeros | Op::LeadingZerosNonzero => {
            words.reverse();
            Op::LeadingZerosNonzero
        }
        _ => Op::TrailingZerosNonzero,
    };
    let count = |op, index: usize| {
        let within = b.unsigned(b.unary(op, words[index]), count_bits(b, x));
        b.add(within, index as u32 * b.contract.word.bits())
    };
    let last = words.len() - 1;
    (0..last).rev().fold(count(op, last), |further, index| {
        let here = count(nonzero, index);
        b.select(b.ne(words[index], 0), here, further)
    })
}
