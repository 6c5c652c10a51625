//! What stands in for an operation on the machine's own state where there is no instruction for it.

use kerf_ir::{Op, Ordering, TlsModel, Type};

use crate::builder::Builder;
use crate::operation::{DONE, Operation, Outcome, one};
use crate::parts::Padding;

/// `vscale` in another width than a pointer's. Without scalable vectors, it is 1.
pub(super) fn scale(b: &Builder<'_>, operation: &Operation) -> Outcome {
    match b.contract.scalables().next() {
        Some(_) => one(b.unsigned(b.primitive(Op::VScale, b.contract.pointer, &[]), operation.ty.bits())),
        None => one(b.constant(operation.ty, 1)),
    }
}

/// A counter in another width than a word's. Its upper word is read twice, in case the lower one wraps in between.
pub(crate) fn counter(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (word, bits) = (b.contract.word, operation.ty.bits());
    let upper = if operation.op == Op::CycleCounter { Op::CycleCounterHigh } else { Op::SteadyCounterHigh };
    let read = |op| b.op(op, word, &[]);
    if bits <= word.bits() || !b.contract.has(upper, word) {
        return one(b.unsigned(read(operation.op), bits));
    }
    let words = b.repeat([b.zero(word); 2], |_| {
        let [before, low, high] = [upper, operation.op, upper].map(read);
        ([low, high], b.ne(before, high))
    });
    one(b.unsigned(b.join_words(Type::int(2 * word.bits()), &words, Padding::Any), bits))
}

pub(super) fn substitute(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let strongest = |form: u8| (operation.form != form).then(|| b.emit(&operation.form(form)));
    match operation.op {
        Op::Prefetch => DONE,
        // LLVM defines a counter that the machine lacks as 0.
        Op::CycleCounter | Op::SteadyCounter => one(b.zero(operation.ty)),
        Op::DebugTrap => one(b.op(Op::Trap, Type::VOID, &[])),
        Op::Trap if b.contract.platform().has_no_runtime => {
            b.repeat([], |[]| ([], b.constant(Type::I1, 1)));
            DONE
        }
        Op::Trap => one(b.call_library("abort", &[], Type::VOID)),
        Op::ClearCache => one(b.call_library("__clear_cache", operation.operands(), Type::VOID)),
        Op::ThreadLocal => strongest(TlsModel::GeneralDynamic as u8),
        Op::Fence => {
            strongest(Ordering::Sequential as u8).or_else(|| one(b.call_library("__sync_synchronize", &[], Type::VOID)))
        }
        _ => None,
    }
}
