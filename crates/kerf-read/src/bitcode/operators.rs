//! The numbers of operators, predicates, orderings and alignments, and the bits of flags.

use kerf_ir::{Align, Flags, IntPredicate, Op, Ordering, Position, Update};

use super::damaged;
use crate::Result;
use crate::llvm::{Cast, Ty, allows_ordering};

#[inline]
fn look_up<T: Copy>(table: &[T], number: u64, position: Position) -> Result<T> {
    table.get(number as usize).copied().map_or_else(|| damaged(position, "there is no such operator"), Ok)
}

/// Integers and floats share numbers.
#[inline]
pub(super) fn binary(number: u64, ty: Ty, position: Position) -> Result<Op> {
    use Op::*;
    let op = look_up(&[Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor], number, position)?;
    Ok(match op {
        _ if !ty.leaf.is_float() => op,
        Add => FAdd,
        Sub => FSub,
        Mul => FMul,
        SDiv => FDiv,
        SRem => FRem,
        _ => op,
    })
}

#[inline]
pub(super) fn cast(number: u64, position: Position) -> Result<Cast> {
    use {Cast::*, Op::*};
    match number {
        ..9 => {
            look_up(&[Trunc, ZExt, SExt, FpToUi, FpToSi, UiToFp, SiToFp, FpTrunc, FpExt], number, position).map(Convert)
        }
        _ => look_up(&[PointerToInt, IntToPointer, Cast::Bitcast, AddressSpace, PointerToInt], number - 9, position),
    }
}

#[inline]
pub(super) fn int_predicate(number: u64, position: Position) -> Result<IntPredicate> {
    use IntPredicate::*;
    look_up(&[Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle], number.wrapping_sub(32), position)
}

pub(super) fn update(number: u64, position: Position) -> Result<Update> {
    use Update::*;
    match number {
        ..15 => look_up(Update::ALL, number, position),
        _ => {
            look_up(&[IncrementWrap, DecrementWrap, SubIfFits, SubSaturate, FMaximum, FMinimum], number - 15, position)
        }
    }
}

pub(super) fn ordering(number: u64, op: Op, position: Position) -> Result<Ordering> {
    let ordering = Ordering::ALL.get(number as usize).copied().filter(|&ordering| allows_ordering(op, ordering));
    ordering.map_or_else(|| damaged(position, "this instruction cannot have that ordering"), Ok)
}

/// An alignment is written as one more than its logarithm.
#[inline]
pub(super) fn alignment(number: u64, position: Position) -> Result<Option<Align>> {
    match number {
        0 => Ok(None),
        1..=33 => Ok(Some(Align { log2: number as u8 - 1 })),
        _ => damaged(position, "an alignment is at most 2^32"),
    }
}

/// The union of the flags whose bits are set.
#[inline(always)]
fn flags_of<const N: usize>(bits: u64, meanings: &[Flags; N]) -> Flags {
    let mut all = Flags::empty();
    for (bit, &flags) in meanings.iter().enumerate() {
        all |= if bits >> bit & 1 != 0 { flags } else { Flags::empty() };
    }
    all
}

pub(super) fn math_flags(bits: u64) -> Flags {
    let (all, none) = (Flags::REASSOC | Flags::NNAN | Flags::NSZ | Flags::CONTRACT, Flags::empty());
    flags_of(bits, &[all, Flags::NNAN, none, Flags::NSZ, none, Flags::CONTRACT, none, Flags::REASSOC])
}

#[inline(always)]
pub(super) fn pointer_flags(bits: u64) -> Flags {
    flags_of(bits, &[Flags::NSW, Flags::NSW, Flags::NUW])
}

/// The flags of a binary operator or a conversion.
#[inline]
pub(super) fn flags(op: Op, bits: u64) -> Flags {
    match op {
        _ if bits == 0 => Flags::empty(),
        Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc => flags_of(bits, &[Flags::NUW, Flags::NSW]),
        Op::UDiv | Op::SDiv | Op::LShr | Op::AShr => flags_of(bits, &[Flags::EXACT]),
        Op::Or => flags_of(bits, &[Flags::DISJOINT]),
        Op::ZExt | Op::UiToFp => flags_of(bits, &[Flags::NNEG]),
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FpTrunc | Op::FpExt => math_flags(bits),
        _ => Flags::empty(),
    }
}
