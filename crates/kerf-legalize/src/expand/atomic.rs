//! Atomic operations: as integers, as loops around a compare-and-exchange, and last through libatomic.

use kerf_ir::{Flags, Memory, Op, Ordering, Type, Update};

use crate::builder::{Address, Builder};
use crate::operation::{DONE, Operation, Outcome, one};
use crate::parts::{List, Padding, Parts};

/// The widest value that libatomic has functions of its own for, in bytes.
const MAX_SIZED_BYTES: u32 = 16;

/// The type in memory, and the place.
fn target(operation: &Operation) -> (Type, Address) {
    match operation.op {
        Op::AtomicStore => (operation.args[0].ty, Address::of(operation, operation.args[1])),
        _ => (operation.ty, Address::of(operation, operation.args[0])),
    }
}

fn update(operation: &Operation) -> Option<Update> {
    (operation.op == Op::AtomicUpdate).then(|| Update::ALL[usize::from(operation.form)])
}

pub(super) fn is_float(update: Update) -> bool {
    (Update::FAdd..=Update::FMinimum).contains(&update)
}

/// An atomic operation on a type that no register holds.
pub(crate) fn split(b: &Builder<'_>, operation: &Operation) -> Outcome {
    [as_integer, between_fences, on_pair, update_in_loop, exchange_within_word, in_library]
        .iter()
        .find_map(|recipe| recipe(b, operation))
}

pub(super) fn is_aligned(operation: &Operation) -> bool {
    operation.memory().align.bytes() >= target(operation).0.bytes().into()
}

/// No instruction is atomic across its natural boundary.
pub(super) fn misaligned(b: &Builder<'_>, operation: &Operation) -> Outcome {
    if is_aligned(operation) { None } else { split(b, operation) }
}

/// A float or vector is only moved, so its bits will do.
pub(super) fn as_integer(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (ty, _) = target(operation);
    let integer = Type::int(ty.bits());
    if ty == integer || update(operation).is_some_and(|update| update != Update::Exchange) {
        return None;
    }
    let convert = |&operand: &Parts| if operand.ty == ty { b.bitcast(operand, integer) } else { operand };
    let operands: List = operation.operands().iter().map(convert).collect();
    let result = b.emit(&operation.on(if operation.ty == ty { integer } else { Type::VOID }, &operands)).0;
    one(b.bitcast(result, operation.ty))
}

/// An aligned load or store that is narrower than one that the machine does atomically is an ordinary one, with
/// fences for its ordering.
pub(super) fn between_fences(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let ((ty, address), ordering) = (target(operation), operation.memory().ordering);
    let is_access = matches!(operation.op, Op::AtomicLoad | Op::AtomicStore) && is_aligned(operation);
    if !is_access || ty.bits() >= b.contract.word.bits() || !b.contract.has(operation.op, b.contract.word) {
        return None;
    }
    let fence = |is_needed: bool, kind: Ordering| {
        is_needed.then(|| b.emit(&Operation::new(Op::Fence, Type::VOID, &[]).form(kind as u8)));
    };
    let plain = Address { memory: Memory { ordering: Ordering::NotAtomic, ..address.memory }, ..address };
    let (is_ordered, is_sequential) = (ordering > Ordering::Monotonic, ordering == Ordering::Sequential);
    if operation.op == Op::AtomicStore {
        fence(is_ordered, Ordering::Release);
        b.emit(&plain.access(Op::Store, Type::VOID, operation.operands()).flags(Flags::VOLATILE));
        fence(is_sequential, ordering);
        return DONE;
    }
    fence(is_sequential, ordering);
    let loaded = b.emit(&plain.access(Op::Load, ty, operation.operands()).flags(Flags::VOLATILE));
    fence(is_ordered, Ordering::Acquire);
    Some(loaded)
}

/// An access to two words, where the machine can compare and exchange them at once.
fn on_pair(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let ((ty, address), word, platform) = (target(operation), b.contract.word, b.contract.platform());
    let is_pair = ty == Type::int(2 * word.bits()) && is_aligned(operation);
    let exchange = platform.pair_exchange.as_ref().filter(|name| is_pair && b.has_intrinsic(name))?;
    let exchange = |expected, new| {
        let operands: List = [address.pointer].into_iter().chain(b.words(expected)).chain(b.words(new)).collect();
        Some(b.join_words(ty, &b.intrinsic(exchange.as_bytes(), &operands, &[word; 2]).ok()?, Padding::Any))
    };
    match (operation.op, platform.pair_load.as_ref().filter(|name| b.has_intrinsic(name))) {
        (Op::CompareExchange, _) => {
            let found = exchange(operation.args[1], operation.args[2])?;
            Some((found, b.eq(found, operation.args[1])))
        }
        (Op::AtomicLoad, Some(load)) => {
            one(b.bitcast(b.intrinsic(load.as_bytes(), &[address.pointer], &[word.vector(2)]).ok()?[0], ty))
        }
        // This stores only what is already there.
        (Op::AtomicLoad, None) => one(exchange(b.zero(ty), b.zero(ty))?),
        _ => store_by_exchange(b, operation),
    }
}

pub(super) fn store_by_exchange(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let ((ty, address), value) = (target(operation), operation.args[0]);
    if operation.op != Op::AtomicStore {
        return None;
    }
    b.emit(&address.access(Op::AtomicUpdate, ty, &[address.pointer, value]).form(Update::Exchange as u8));
    DONE
}

pub(super) fn subtract_by_adding(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [pointer, value, _] = operation.args;
    (update(operation)? == Update::Sub)
        .then(|| b.emit(&operation.on(value.ty, &[pointer, b.neg(value)]).form(Update::Add as u8)))
}

fn updated(b: &Builder<'_>, update: Update, old: Parts, x: Parts) -> Parts {
    let op = match update {
        Update::Exchange => return x,
        Update::Nand => return b.not(b.and(old, x)),
        Update::IncrementWrap => return b.select(b.ult(old, x), b.add(old, 1), 0),
        Update::DecrementWrap => return b.umin(b.sub(old, 1), x),
        Update::SubIfFits => return b.select(b.uge(old, x), b.sub(old, x), old),
        Update::SubSaturate => Op::USubSat,
        Update::Add => Op::Add,
        Update::Sub => Op::Sub,
        Update::And => Op::And,
        Update::Or => Op::Or,
        Update::Xor => Op::Xor,
        Update::SMax => Op::SMax,
        Update::SMin => Op::SMin,
        Update::UMax => Op::UMax,
        Update::UMin => Op::UMin,
        Update::FAdd => Op::FAdd,
        Update::FSub => Op::FSub,
        Update::FMax => Op::MaxNum,
        Update::FMin => Op::MinNum,
        Update::FMaximum => Op::Maximum,
        Update::FMinimum => Op::Minimum,
    };
    b.binary(op, old, x)
}

/// A first guess at what an exchange will find. It may be stale or torn.
fn guess(b: &Builder<'_>, ty: Type, address: Address) -> Parts {
    b.load(ty, Address { memory: Memory { ordering: Ordering::NotAtomic, ..address.memory }, ..address })
}

pub(super) fn update_in_loop(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (update, (ty, address)) = (update(operation)?, target(operation));
    let integer = Type::int(ty.bits());
    let [old] = b.repeat([guess(b, integer, address)], |[expected]| {
        let new = b.bitcast(updated(b, update, b.bitcast(expected, ty), operation.args[1]), integer);
        let (found, succeeded) =
            b.emit(&address.access(Op::CompareExchange, integer, &[address.pointer, expected, new]));
        ([found], b.not(succeeded))
    });
    one(b.bitcast(old, ty))
}

/// Exchanges the aligned word around a narrow value, and tries again if only its neighbours differed.
pub(super) fn exchange_within_word(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let ([pointer, expected, new], ty) = (operation.args, operation.ty);
    let word =
        b.contract.integers().find(|&word| word.bits() > ty.bits() && b.contract.has(Op::CompareExchange, word))?;
    if operation.op != Op::CompareExchange || !is_aligned(operation) {
        return None;
    }
    let address = Address::of(operation, b.and(pointer, -i64::from(word.bytes())));
    let address = address.aligned(kerf_ir::Align::of(word.bytes().into()));
    let offset = b.unsigned(b.and(pointer, word.bytes() - 1), word.bits());
    let shift = b.shl(if b.contract.is_big_endian() { b.xor(offset, word.bytes() - ty.bytes()) } else { offset }, 3);
    let [expected, new, mask] = [expected, new, b.constant(ty, -1)].map(|value| b.shl(b.zext(value, word), shift));
    let [found] = b.repeat([guess(b, word, address)], |[seen]| {
        let neighbours = b.and(seen, b.not(mask));
        let operands = [address.pointer, b.or(neighbours, expected), b.or(neighbours, new)];
        let (found, succeeded) = b.emit(&address.access(Op::CompareExchange, word, &operands));
        ([found], b.and(b.not(succeeded), b.eq(b.and(found, mask), expected)))
    });
    Some((b.trunc(b.lshr(found, shift), ty), b.eq(b.and(found, mask), expected)))
}

/// C's `memory_order`.
fn order(b: &Builder<'_>, ordering: Ordering) -> Parts {
    let number = match ordering {
        Ordering::NotAtomic | Ordering::Unordered | Ordering::Monotonic => 0,
        Ordering::Acquire => 2,
        Ordering::Release => 3,
        Ordering::AcquireRelease => 4,
        Ordering::Sequential => 5,
    };
    b.constant(b.c_int(), number)
}

/// libatomic has functions for aligned values of a few sizes, and general ones that take a size and addresses.
pub(super) fn in_library(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (ty, address) = target(operation);
    if ty != Type::int(ty.bits()) {
        return None;
    }
    let is_sized = is_aligned(operation) && ty.bytes() <= MAX_SIZED_BYTES.min(2 * b.contract.pointer.bytes());
    let call = |name: &str, rest: &[Parts], result| {
        let size = (!is_sized).then(|| b.pointer_constant(ty.bytes()));
        let arguments: List = size.into_iter().chain([address.pointer]).chain(rest.iter().copied()).collect();
        let suffix = if is_sized { format!("_{}", ty.bytes()) } else { String::new() };
        b.call_library(format!("__atomic_{name}{suffix}"), &arguments, result)
    };
    let pass = |value| if is_sized { value } else { b.spill(value).pointer };
    let ordering = order(b, address.memory.ordering);
    match operation.op {
        Op::AtomicLoad if is_sized => one(call("load", &[ordering], ty)),
        Op::AtomicLoad => {
            let result = b.temporary(ty.bytes());
            call("load", &[result.pointer, ordering], Type::VOID);
            one(b.load(ty, result))
        }
        Op::AtomicStore => one(call("store", &[pass(operation.args[0]), ordering], Type::VOID)),
        _ => {
            let (expected, strongest) = (b.spill(operation.args[1]), order(b, Ordering::Sequential));
            let arguments = [expected.pointer, pass(operation.args[2]), strongest, strongest];
            let succeeded = call("compare_exchange", &arguments, Type::I1);
            Some((b.load(ty, expected), succeeded))
        }
    }
}
