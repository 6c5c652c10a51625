//! Copies and fills of memory: a few wide moves for a small known size, and otherwise libc or a routine.

use kerf_ir::{Align, Flags, FunctionFlags, Op, Type};
use smallvec::SmallVec;

use crate::builder::{Address, Builder};
use crate::operation::{DONE, Operation, Outcome};
use crate::parts::{List, Parts};

/// The most stores in an inline copy; a fill may have twice as many.
const MAX_MOVES: u64 = 8;
/// The same where code should be small.
const MAX_MOVES_IF_SMALL: u64 = 4;
/// The most words that are compared without a call.
const MAX_COMPARED_WORDS: u64 = 4;

pub(crate) fn in_library(b: &Builder<'_>, operation: &Operation) -> Outcome {
    if b.contract.platform().has_no_runtime {
        return b.call_routine(operation);
    }
    let [target, source, size] = operation.args;
    let source = if operation.op == Op::MemSet { b.zext(source, b.c_int()) } else { source };
    b.call_library(operation.op.name(), &[target, source, size], Type::VOID);
    DONE
}

/// Whether two blocks of a small known size differ, as `bcmp` says it.
pub(crate) fn differ(b: &Builder<'_>, [x, y, size]: [Parts; 3]) -> Option<Parts> {
    let word = b.contract.word;
    let is_small = |size: &u64| (1..=MAX_COMPARED_WORDS * u64::from(word.bytes())).contains(size);
    let size = u64::try_from(b.known(size)?)
        .ok()
        .filter(|size| is_small(size) && b.contract.platform().has_unaligned_words())?;
    let difference = |(offset, bytes): (u64, u64)| {
        let [x, y] = [x, y]
            .map(|pointer| b.load(Type::int(bytes as u32 * 8), b.at(Address::new(pointer, Align::default()), offset)));
        b.xor(x, y)
    };
    let differences: List = cover(size, word.bytes().into(), true).into_iter().map(difference).collect();
    let widened: List = differences.iter().map(|&difference| b.zext(difference, differences[0].ty)).collect();
    Some(b.ne(b.tree(Op::Or, &widened), 0))
}

/// The offsets and sizes of accesses that cover `size` bytes, the widest first.
fn cover(size: u64, widest: u64, may_overlap: bool) -> SmallVec<[(u64, u64); 16]> {
    let (mut accesses, mut offset) = (SmallVec::new(), 0);
    while offset < size {
        let left = size - offset;
        let covering = left.next_power_of_two();
        let bytes = if may_overlap && covering <= widest.min(size) { covering } else { widest.min(1 << left.ilog2()) };
        accesses.push((offset.min(size - bytes), bytes));
        offset += bytes;
    }
    accesses
}

struct Transfer<'a, 'b> {
    b: &'a Builder<'b>,
    target: Address,
    source: Source,
    /// The widest move, in bytes.
    widest: u64,
}

#[derive(Clone, Copy)]
enum Source {
    Memory(Address),
    Byte(Parts),
}

/// Does a copy or fill without a call, if it is small or must not call.
pub(super) fn inline(b: &Builder<'_>, operation: &Operation) -> Outcome {
    match operation.flags.contains(Flags::INLINE) {
        true => without_call(b, operation),
        false => unrolled(b, operation),
    }
}

/// Does a copy or fill of a small known size.
fn unrolled(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let transfer = Transfer::new(b, operation);
    let most = if b.wants_small_code() { MAX_MOVES_IF_SMALL } else { MAX_MOVES };
    let most = if operation.op == Op::MemSet { 2 * most } else { most };
    let size = u64::try_from(b.known(operation.args[2])?).ok().filter(|&size| size <= most * transfer.widest)?;
    transfer.straight(size, operation.op == Op::MemMove);
    DONE
}

/// Does any copy, move or fill, in a loop unless it is small.
pub(super) fn without_call(b: &Builder<'_>, operation: &Operation) -> Outcome {
    if unrolled(b, operation).is_some() {
        return DONE;
    }
    let (transfer, [target, source, size]) = (Transfer::new(b, operation), operation.args);
    match b.known(size).and_then(|size| u64::try_from(size).ok()) {
        _ if operation.op == Op::MemMove => b.when(b.ne(size, 0), || {
            b.when(b.ugt(target, source), || transfer.downward(size));
            b.when(b.ule(target, source), || transfer.in_loop(size, 1));
        }),
        Some(size) => {
            let whole = size - size % transfer.widest;
            transfer.in_loop(b.pointer_constant(whole as i64), transfer.widest);
            transfer.advanced(|address| b.at(address, whole)).straight(size - whole, false);
        }
        None => b.when(b.ne(size, 0), || transfer.in_loop(size, 1)),
    }
    DONE
}

impl<'a, 'b> Transfer<'a, 'b> {
    fn new(b: &'a Builder<'b>, operation: &Operation) -> Self {
        let ([target, source, _], memory) = (operation.args, operation.memory());
        let (source, align) = match operation.op {
            Op::MemSet => (Source::Byte(source), memory.align),
            _ => {
                let address = Address::of(operation, source).aligned(memory.source_align).in_space(memory.source_space);
                (Source::Memory(address), memory.align.min(memory.source_align))
            }
        };
        let is_unknown_byte = matches!(source, Source::Byte(byte) if b.known(byte).is_none());
        let takes_vectors = !is_unknown_byte && !b.flags.contains(FunctionFlags::NO_IMPLICIT_FLOAT);
        let vector = b.contract.vectors().rfind(|&ty| takes_vectors && b.contract.has(Op::Store, ty));
        let pair = || b.contract.movable_pair(align).filter(|_| matches!(source, Source::Memory(_)));
        let widest = u64::from(vector.or_else(pair).unwrap_or(b.contract.word).bytes());
        let widest = match b.contract.platform() {
            platform if platform.unaligned_access => widest,
            platform if platform.unaligned_words => widest.min(align.bytes().max(b.contract.word.bytes().into())),
            _ => widest.min(align.bytes()),
        };
        Self { b, target: Address::of(operation, target).aligned(memory.align).in_space(memory.space), source, widest }
    }

    fn advanced(&self, advance: impl Fn(Address) -> Address) -> Self {
        let source = match self.source {
            Source::Memory(address) => Source::Memory(advance(address)),
            byte @ Source::Byte(_) => byte,
        };
        Self { target: advance(self.target), source, ..*self }
    }

    fn type_of(&self, bytes: u64) -> Type {
        let word = self.b.contract.word;
        match bytes as u32 {
            bytes if bytes > word.bytes() && self.b.contract.vectors().next().is_some() => {
                word.vector(bytes / word.bytes())
            }
            bytes => Type::int(bytes * 8),
        }
    }

    fn read(&self, offset: u64, bytes: u64) -> Parts {
        let (b, ty) = (self.b, self.type_of(bytes));
        match self.source {
            Source::Memory(address) => b.load(ty, b.at(address, offset)),
            Source::Byte(byte) => match b.known(byte) {
                Some(byte) => b.constant(ty, i64::from_le_bytes([byte as u8; 8])),
                None => b.mul(b.zext(byte, ty), b.repeated_byte(ty, 1)),
            },
        }
    }

    fn straight(&self, size: u64, reads_first: bool) {
        let b = self.b;
        let may_overlap = b.contract.platform().has_unaligned_words() && !self.target.flags.contains(Flags::VOLATILE);
        let moves = cover(size, self.widest, may_overlap);
        let early: List =
            moves.iter().filter(|_| reads_first).map(|&(offset, bytes)| self.read(offset, bytes)).collect();
        let mut last_fill: Option<Parts> = None;
        for (index, &(offset, bytes)) in moves.iter().enumerate() {
            let repeated = last_fill.filter(|fill| u64::from(fill.ty.bytes()) == bytes);
            let value = early.get(index).copied().or(repeated).unwrap_or_else(|| self.read(offset, bytes));
            last_fill = matches!(self.source, Source::Byte(_)).then_some(value);
            b.store(value, b.at(self.target, offset));
        }
    }

    /// Moves bytes from the last to the first. `size` is not zero.
    fn downward(&self, size: Parts) {
        let b = self.b;
        b.repeat([size], |[left]| {
            let offset = b.sub(left, 1);
            self.advanced(|address| b.element_at(address, offset, 1)).straight(1, false);
            ([offset], b.ne(offset, 0))
        });
    }

    /// `size` is a multiple of `step`, and not zero.
    fn in_loop(&self, size: Parts, step: u64) {
        let b = self.b;
        b.repeat([b.pointer_constant(0)], |[offset]| {
            let advance =
                |address: Address| b.element_at(address, offset, 1).aligned(address.memory.align.min(Align::of(step)));
            self.advanced(advance).straight(step, false);
            let next = b.add(offset, step as i64);
            ([next], b.ne(next, size))
        });
    }
}
