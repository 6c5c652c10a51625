//! Accesses outside address space 0. Plans and libraries know only that space, so none of these reaches them: each
//! becomes accesses that a rule takes in its own space, or is refused.

use kerf_ir::{Memory, Op, Ordering, Type};

use super::{atomic, block, cast, instance};
use crate::builder::{Address, Builder};
use crate::operation::{DONE, Operation, Outcome, Results, one};
use crate::parts::Padding;
use crate::split;

pub(super) fn access(b: &Builder<'_>, operation: &Operation) -> Results {
    let (memory, platform) = (operation.memory(), b.contract.platform());
    let is_plain = |space| platform.plain_spaces.as_ref().is_some_and(|spaces| spaces.contains(&space));
    let [space, source_space] =
        [memory.space, memory.source_space].map(|space| if is_plain(space) { 0 } else { space });
    if (space, source_space) != (memory.space, memory.source_space) {
        return b.emit(&operation.data(Memory { space, source_space, ..memory }.pack()));
    }
    let (machine, name) = (b.contract.description.name, operation.op.name());
    if is_flash(b, space) && !only_reads(operation.op) {
        return b
            .refuse_operation(operation, format!("`{name}` cannot write to flash, which is address space {space}"));
    }
    in_own_space(b, operation).unwrap_or_else(|| {
        let source = if source_space == space { String::new() } else { format!(" from address space {source_space}") };
        b.refuse_operation(
            operation,
            format!("this {machine} processor has no `{name}` in address space {space}{source}"),
        )
    })
}

fn is_flash(b: &Builder<'_>, space: u16) -> bool {
    b.contract.platform().flash_spaces.contains(&space)
}

fn only_reads(op: Op) -> bool {
    op == Op::AtomicLoad || op.info().effect == kerf_ir::Effect::Reads
}

fn in_own_space(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    let memory = operation.memory();
    match operation.op {
        _ if operation.is_scalable() => b.push_if_legal(operation),
        Load | Store => load_or_store(b, operation),
        ZLoad | SLoad | TruncStore => b.push_if_legal(operation).or_else(|| narrow(b, operation)),
        // Flash never changes, so no other thread can tear or order a load from it.
        AtomicLoad if is_flash(b, memory.space) => Some(b.emit(&Operation {
            op: Load,
            ..operation.data(Memory { ordering: Ordering::NotAtomic, ..memory }.pack())
        })),
        AtomicLoad | AtomicStore | AtomicUpdate | CompareExchange if atomic::is_aligned(operation) => {
            let recipes = [
                atomic::as_integer,
                atomic::between_fences,
                atomic::store_by_exchange,
                atomic::update_in_loop,
                atomic::exchange_within_word,
            ];
            b.push_if_legal(operation).or_else(|| recipes.iter().find_map(|recipe| recipe(b, operation)))
        }
        MemMove if is_flash(b, memory.source_space) => block::without_call(b, &Operation { op: MemCopy, ..*operation }),
        // Pointers into different spaces do not tell which way a move must go.
        MemMove if memory.source_space != memory.space => None,
        MemCopy | MemMove | MemSet => block::without_call(b, operation),
        MaskedLoad | MaskedStore | Gather | Scatter | ExpandLoad | CompressStore => Some(split::split(b, operation)),
        _ => None,
    }
}

/// A float or a vector goes as an integer, and an integer as words.
fn load_or_store(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [first, second, _] = operation.args;
    let is_load = operation.op == Op::Load;
    let ty = if is_load { operation.ty } else { first.ty };
    if !b.contract.is_register(ty) {
        return Some(split::split(b, operation));
    }
    let in_pieces = (!b.contract.platform().unaligned_access).then(|| instance::misaligned(b, operation)).flatten();
    if let Some(results) = in_pieces.or_else(|| b.push_if_legal(operation)) {
        return Some(results);
    }
    let integer = Type::int(ty.bits());
    match is_load {
        _ if ty == integer && (8..=b.contract.word.bits()).contains(&ty.bits()) => None,
        true if ty == integer => split::memory::load(b, operation),
        false if ty == integer => split::memory::store(b, operation),
        true => one(b.bitcast(b.load(integer, Address::of(operation, first)), ty)),
        false => {
            b.store(b.bitcast(first, integer), Address::of(operation, second));
            DONE
        }
    }
}

/// An access to the low bits of a register.
fn narrow(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let bits = operation.narrow().bits();
    match (operation.op, b.contract.is_register(Type::int(bits))) {
        (Op::TruncStore, true) => cast::truncate_and_store(b, operation),
        (_, true) => cast::load_and_extend(b, operation),
        (Op::SLoad, false) => {
            one(b.extend_in_register(b.emit(&Operation { op: Op::ZLoad, ..*operation }).0, bits, Padding::Sign))
        }
        (_, false) => None,
    }
}
