//! A call that reuses the caller's frame. Its stack arguments take the place of the caller's own.

use kerf_ir::{Call, CallFlags, CallingConvention, Function, FunctionFlags, Op, Passing, Register, Span, Type, Value};
use kerf_target::{FrameRole, RegisterSet};

use super::assign::Assignment;
use super::{Arguments, Frame, Site, add_variadic_registers, local_copy, push_call, send_with};
use crate::builder::Builder;

/// What is known of a call in tail position.
#[derive(Clone, Copy)]
pub(crate) struct TailCall {
    /// Whether it must take no stack.
    pub is_guaranteed: bool,
    /// Whether it calls the function that it is in.
    pub is_recursive: bool,
}

/// Ends the block with a tail call, just after `leave`, or says why that cannot be done.
pub(crate) fn tail_call(
    b: &Builder<'_>,
    site: &Site<'_>,
    frame: &Frame,
    kind: TailCall,
    leave: impl FnOnce(),
) -> Result<(), &'static str> {
    if b.contract.description.wave.is_some() {
        return Err("the lanes of a wave leave a function together");
    }
    let in_memory = site.assign_results(b).is_none();
    let arguments = site.assign_arguments(b, in_memory);
    let restart = frame.restart.filter(|_| kind.is_guaranteed && kind.is_recursive);
    if site.result_bytes(b).is_some() != b.function().signature.result_bytes.is_some() {
        return Err("only one of the two returns through memory");
    }
    if restart.is_none() {
        check(b, frame, &arguments, kind.is_guaranteed, in_memory)?;
    }
    if !kind.is_guaranteed
        && !leaves_register(b, &arguments)
        && b.definition(site.callee).is_none_or(|callee| callee.op != Op::Symbol)
    {
        return Err("the arguments leave no register for the callee's address");
    }
    // An object may come from the very bytes that other arguments are about to overwrite.
    let detach = |&(value, passing): &(_, Passing)| match passing {
        Passing::ByValue { size, align } => (local_copy(b, value, size, align), passing),
        _ => (value, passing),
    };
    let detached: Arguments = site.arguments.iter().map(detach).collect();
    let site = Site { arguments: &detached, ..*site };
    leave();
    let popped = arguments.popped(b);
    let stack = frame.area.map(|area| b.at(area, frame.most_popped - popped));
    let mut references = frame.references.iter().copied();
    let values = site.values(frame.result_pointer.filter(|_| in_memory));
    let mut registers = send_with(b, values, &arguments, stack, |route, value| {
        let Some(pointer) = route.is_indirect().then(|| references.next()).flatten() else {
            return route.depart(b, value);
        };
        route.store(b, value, pointer);
        pointer
    });
    match kind.is_guaranteed && !frame.unnamed.is_empty() {
        true => registers.extend(frame.unnamed.iter().copied()),
        false => add_variadic_registers(b, &site, &arguments, &mut registers),
    }
    match restart {
        Some(restart) => {
            restart.stack.into_iter().for_each(|start| b.set_stack_pointer(start));
            b.jump(b.edge(restart.block, registers.iter().map(|&(_, value)| value), 0));
        }
        None => drop(push_call(b, Op::TailCall, &site, &registers, None, popped)),
    }
    Ok(())
}

fn check(
    b: &Builder<'_>,
    frame: &Frame,
    arguments: &Assignment,
    is_guaranteed: bool,
    in_memory: bool,
) -> Result<(), &'static str> {
    let (parameters, caller) = (&frame.parameters, b.function().signature.convention);
    if caller.is_handler() || b.flags.contains(FunctionFlags::KEEPS_REGISTERS) {
        return Err("the caller must keep every register");
    }
    let keeps_more = caller == CallingConvention::Scalable && !is_guaranteed;
    if !std::ptr::eq(parameters.convention(b), arguments.convention(b)) || keeps_more {
        return Err("the two have different conventions");
    }
    if is_undone(b, arguments) {
        return Err("an argument travels in a register that the caller must restore");
    }
    // Only an address that the caller was given outlives its frame, and only the same prototype has a match for each.
    let [given, wanted] = [parameters, arguments].map(|side| side.routes.iter().filter(|route| route.is_indirect()));
    if wanted.clone().next().is_some()
        && !(is_guaranteed && !parameters.convention(b).callee_pops && frame.forwards && given.eq(wanted))
    {
        return Err("an argument travels as the address of a copy");
    }
    if arguments.stack_align > parameters.stack_align && !arguments.convention(b).callee_pops {
        return Err("a stack argument needs more alignment than the caller's own have");
    }
    let fits = match is_guaranteed {
        true => arguments.stack_size <= parameters.stack_size.max(frame.most_popped.into()),
        // An argument may be a `va_list` that points into the save area.
        false => {
            arguments.stack_size == u64::from(arguments.convention(b).home_area)
                && arguments.popped(b) == parameters.popped(b)
                && !in_memory
                && frame.result_pointer.is_none()
                && frame.save_area.is_none()
        }
    };
    if fits { Ok(()) } else { Err("it has more stack arguments than the caller") }
}

/// Whether some register that holds addresses is neither an argument's nor the frame pointer.
fn leaves_register(b: &Builder<'_>, arguments: &Assignment) -> bool {
    let description = b.contract.description;
    let taken =
        arguments.registers().map(|(register, _)| register).chain(b.contract.frame.register(FrameRole::Pointer));
    let taken = taken.fold(RegisterSet::EMPTY, |all, register| all | description.registers.register(register).units);
    let mut pointers = description.types.iter().filter(|entry| entry.ty == b.contract.pointer);
    pointers.any(|entry| description.registers.class(entry.class).units.overlaps(!taken))
}

/// Whether the epilogue would put back what the register of an argument held before.
pub(super) fn is_undone(b: &Builder<'_>, arguments: &Assignment) -> bool {
    let (convention, file) = (arguments.convention(b), &b.contract.description.registers);
    let is_saved = |(register, _): (Register, Type)| {
        let units = file.register(register).units;
        convention.saved.iter().chain(&convention.partly_saved.1).any(|&saved| units.contains(saved))
    };
    arguments.registers().any(is_saved)
}

/// The most bytes that the callee of any tail call pops.
pub(super) fn most_popped(b: &Builder<'_>, input: &Function) -> u32 {
    let popped = |&call: &Value| {
        let Call { signature, flags, .. } = *input.calls.get(input[call].data as usize)?;
        if input[call].op != Op::Call || !flags.intersects(CallFlags::TAIL | CallFlags::MUST_TAIL) {
            return None;
        }
        let passings = |span: Span| input.passings[span.range()].iter().copied();
        let results = input.results(call).map(|result| input.ty(result)).zip(passings(signature.results));
        let arguments =
            input.args(call)[1..].iter().map(|&argument| input.ty(argument)).zip(passings(signature.params));
        let (name, named) = (signature.convention, signature.variadic_after);
        let in_memory = Assignment::of_results(b, name, results).is_none();
        Some(Assignment::of_arguments(b, name, in_memory, arguments, named).popped(b))
    };
    input.order.iter().filter_map(popped).max().unwrap_or(0)
}
