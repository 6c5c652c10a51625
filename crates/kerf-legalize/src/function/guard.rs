//! The stack protector: a word above the locals, which is set on entry and must be unchanged on the way out.

use kerf_ir::{Call, CallFlags, Flags, Function, FunctionFlags, Op, SlotKind, Value};
use kerf_target::StackGuard;

use crate::builder::{Address, Builder};
use crate::call::{self, Site};
use crate::parts::Parts;

/// Sets the guard, if the function asks for one and has a local that could be overrun.
pub(super) fn set(b: &Builder<'_>, input: &Function) {
    let is_wanted = b.flags.contains(FunctionFlags::ALWAYS_PROTECT_STACK)
        || b.flags.contains(FunctionFlags::PROTECT_STACK) && exposes_a_local(input);
    if !is_wanted || b.flags.contains(FunctionFlags::NAKED) {
        return;
    }
    if !b.contract.platform().flash_spaces.is_empty() {
        return b.refuse(format!("{} has no stack protector", b.contract.description.name));
    }
    let bytes = b.contract.pointer.bytes().into();
    let slot = b.new_slot(SlotKind::Local, bytes, b.natural_align(bytes));
    b.function_mut().guard = Some(slot);
    b.store(secret(b), volatile(b.slot_address(slot)));
}

/// Ends the program if the function has a guard and that has changed.
pub(super) fn check(b: &Builder<'_>) {
    let Some(slot) = b.function().guard else { return };
    let is_changed = b.ne(b.load(b.contract.pointer, volatile(b.slot_address(slot))), secret(b));
    let [failure, rest] = [b.new_block(), b.new_block()];
    b.branch(is_changed, [failure, rest].map(|block| b.bare_edge(block, 0)), Flags::empty());
    b.open(failure);
    let details = Call { flags: CallFlags::NO_RETURN | CallFlags::COLD | CallFlags::NO_UNWIND, ..Call::default() };
    call::call(b, &Site { details, ..Site::library(b.runtime_symbol("__stack_chk_fail".into()), &[], &[]) });
    b.unreachable();
    b.open(rest);
}

/// The word that the C library chose. It is read anew each time, so that no copy of it lies in the frame.
fn secret(b: &Builder<'_>) -> Parts {
    let pointer = b.contract.pointer;
    let (address, space) = match &b.contract.platform().guard {
        StackGuard::Variable { name, space } => (b.runtime_variable(name.clone()), *space),
        &StackGuard::Thread(offset) => (b.offset(b.op(Op::ThreadPointer, pointer, &[]), offset.into()), 0),
        &StackGuard::Fixed { offset, space } => (b.pointer_constant(offset), space),
        StackGuard::SystemRegister { intrinsic, offset } => match b.intrinsic(intrinsic.as_bytes(), &[], &[pointer]) {
            Ok(base) => (b.offset(base[0], (*offset).into()), 0),
            Err(_) => return refused(b, &format!("the stack protector's word cannot be found from `{intrinsic}`")),
        },
        StackGuard::Refused(reason) => return refused(b, reason),
    };
    b.load(pointer, volatile(Address::new(address, b.natural_align(pointer.bytes().into())).in_space(space)))
}

fn refused(b: &Builder<'_>, reason: &str) -> Parts {
    b.refuse(reason);
    b.undef(b.contract.pointer)
}

pub(super) fn volatile(address: Address) -> Address {
    Address { flags: Flags::VOLATILE, ..address }
}

/// Whether the address of a local is used for anything but a load or a store at a fixed place.
fn exposes_a_local(input: &Function) -> bool {
    let is_slot = |&value: &Value| input[value].op == Op::Slot;
    let exposes = |&value: &Value| match input[value].op {
        Op::Alloca => true,
        Op::Load => false,
        Op::Store => is_slot(&input[value].args[0]),
        _ => input.args(value).iter().any(is_slot),
    };
    let passes = |edge| input.edge_args(edge).iter().any(is_slot);
    input.block_ids().any(|block| input.body(block).iter().any(exposes) || input.edges(block).iter().any(passes))
}
