//! Entries, calls and returns, lowered from their original types and attributes by the description's convention. The
//! legalizer's own runtime calls take the same way.

mod assign;
mod blocks;
mod entry;
mod pieces;
mod route;
mod variadic;

use kerf_ir::{
    Align, Call, CallFlags, CallingConvention, Edge, Flags, Inst, Memory, Op, Passing, Register, Signature, SlotKind,
    Span, Type, Value,
};
use smallvec::SmallVec;

pub(crate) use entry::{Frame, enter, leave};
pub(crate) use variadic::{copy_list, next_argument, start_list};

use crate::builder::{Address, Builder};
use crate::operation::Operation;
use crate::parts::{List, Parts};
use assign::{Assignment, Location};

/// Values with their attributes.
pub(crate) type Arguments = SmallVec<[(Parts, Passing); 8]>;
/// The registers of a legal call or return, with what they hold.
type Registers = SmallVec<[(Register, Parts); 8]>;

/// A call, before it is lowered.
pub(crate) struct Site<'a> {
    pub callee: Parts,
    pub arguments: &'a [(Parts, Passing)],
    pub results: &'a [(Type, Passing)],
    pub details: Call,
}

impl<'a> Site<'a> {
    /// A call of a runtime function, which does not unwind.
    pub fn library(callee: Parts, arguments: &'a [(Parts, Passing)], results: &'a [(Type, Passing)]) -> Self {
        Self { callee, arguments, results, details: Call { flags: CallFlags::NO_UNWIND, ..Call::default() } }
    }

    fn assign_arguments(&self, b: &Builder<'_>, has_result_pointer: bool) -> Assignment {
        let types = self.arguments.iter().map(|&(value, passing)| (value.ty, passing));
        Assignment::of_arguments(b, has_result_pointer, types, self.details.signature.variadic_after)
    }
}

/// The results of a call, as the callee left them.
pub(crate) struct Returned {
    assignment: Option<Assignment>,
    registers: List,
    /// Where they are if they fit no registers.
    record: Option<Address>,
}

impl Returned {
    /// The results in their own types. After an `invoke`, this belongs on the normal edge.
    pub fn receive(&self, b: &Builder<'_>, results: &[(Type, Passing)]) -> List {
        if let Some(assignment) = &self.assignment {
            return assignment.receive(b, results.iter().copied(), &self.registers, None);
        }
        let record = self.record.expect("results that fit no registers have a record");
        let types = results.iter().map(|&(ty, _)| ty);
        types.clone().zip(assign::record_members(b, record, types)).map(|(ty, member)| b.load(ty, member)).collect()
    }
}

pub(crate) fn call(b: &Builder<'_>, site: &Site<'_>) -> List {
    start(b, site, Op::Call, &[]).receive(b, site.results)
}

/// Whether a value is an integer that travels as it is, in the next register or word of the stack.
#[inline]
pub(crate) fn is_plain(b: &Builder<'_>, ty: Type, passing: Passing) -> bool {
    let (word, convention) = (b.contract.word, &b.contract.convention);
    let is_whole =
        ty == word || ty == Type::I32 && word == Type::I64 && !convention.word_pieces && b.contract.is_register(ty);
    is_whole && passing == Passing::Plain && !convention.downward_blocks
}

/// Emits a call whose arguments and result [are plain](is_plain), and travel in `registers`.
pub(crate) fn push_plain(
    b: &Builder<'_>,
    details: Call,
    operands: &[Value],
    registers: [&[Register]; 2],
    ty: Type,
) -> Value {
    let [params, results] = registers.map(|registers| push_passings(b, registers.iter().copied()));
    let mut function = b.function_mut();
    let (list, index) = (function.list(operands), function.calls.len() as u32);
    function.calls.push(Call { signature: Signature { params, results, ..details.signature }, ..details });
    function.push(Inst::with_list(Op::Call, ty, list).data(index))
}

/// Emits a `call`, or an `invoke` with its edges.
pub(crate) fn start(b: &Builder<'_>, site: &Site<'_>, op: Op, edges: &[Edge]) -> Returned {
    let results = Assignment::of_results(b, site.results.iter().copied());
    let record = results.is_none().then(|| {
        let (size, align) = assign::record_footprint(site.results.iter().map(|&(ty, _)| ty));
        match site.results.iter().any(|(ty, _)| ty.is_scalable()) {
            true => b.scalable_temporary(size),
            false => b.slot_address(b.new_slot(SlotKind::Local, size, align)),
        }
    });
    let arguments = site.assign_arguments(b, record.is_some());
    let stack = (arguments.stack_size > 0).then(|| outgoing(b, &arguments));
    let mut registers = send_arguments(b, site, &arguments, record.map(|record| record.pointer), stack);
    registers.extend(float_count(b, site, &arguments));
    b.add_edges(edges);
    let registers = push_call(b, op, site, &registers, results.as_ref());
    Returned { assignment: results, registers, record }
}

/// Ends the block with a call that reuses the frame, and says whether that can be done.
pub(crate) fn tail_call(b: &Builder<'_>, site: &Site<'_>, frame: &Frame) -> bool {
    let is_required = site.details.flags.contains(CallFlags::MUST_TAIL);
    let in_memory = Assignment::of_results(b, site.results.iter().copied()).is_none();
    let arguments = site.assign_arguments(b, in_memory);
    let fits = match is_required {
        true => arguments.stack_size <= frame.parameters.stack_size,
        // An argument may be a `va_list` that points into the save area.
        false => arguments.stack_size == 0 && !in_memory && frame.result_pointer.is_none() && frame.save_area.is_none(),
    };
    // The epilogue would put back what a saved register held before.
    let is_undone = arguments.registers().any(|(register, _)| b.contract.is_saved(register));
    if !fits || is_undone || arguments.has_copies() {
        return false;
    }
    // An object may come from the very bytes that other arguments are about to overwrite.
    let detach = |&(value, passing): &(Parts, Passing)| match passing {
        Passing::ByValue { size, align } => {
            let copy = b.slot_address(b.new_slot(SlotKind::Local, size.max(1).into(), align));
            copy_object(b, copy, value, size, align);
            (copy.pointer, passing)
        }
        _ => (value, passing),
    };
    let detached: Arguments = site.arguments.iter().map(detach).collect();
    let site = Site { arguments: &detached, ..*site };
    let mut registers =
        send_arguments(b, &site, &arguments, frame.result_pointer.filter(|_| in_memory), frame.incoming);
    match is_required && !frame.unnamed.is_empty() {
        true => registers.extend(frame.unnamed.iter().copied()),
        false => registers.extend(float_count(b, &site, &arguments)),
    }
    push_call(b, Op::TailCall, &site, &registers, None);
    true
}

/// The start of the stack arguments, in a slot that is large enough for every call so far.
fn outgoing(b: &Builder<'_>, arguments: &Assignment) -> Address {
    let slot = b.outgoing.get().unwrap_or_else(|| b.new_slot(SlotKind::Outgoing, 0, Align::default()));
    b.outgoing.set(Some(slot));
    {
        let data = &mut b.function_mut().slots[slot.index()];
        data.size = data.size.max(arguments.stack_size);
        data.align = data.align.max(arguments.stack_align);
    }
    b.slot_address(slot)
}

fn copy_object(b: &Builder<'_>, target: Address, source: Parts, size: u32, align: Align) {
    let operands = [target.pointer, source, b.pointer_constant(size)];
    let memory = Memory { source_align: align, ..target.memory };
    b.emit(&Operation::new(Op::MemCopy, Type::VOID, &operands).data(memory.pack()).flags(Flags::INLINE));
}

fn send_arguments(
    b: &Builder<'_>,
    site: &Site<'_>,
    assignment: &Assignment,
    result_pointer: Option<Parts>,
    stack: Option<Address>,
) -> Registers {
    let hidden = result_pointer.map(|pointer| (pointer, Passing::ResultPointer));
    send(b, hidden.into_iter().chain(site.arguments.iter().copied()), assignment, stack)
}

/// Puts values in their places on the stack, and returns those that go in registers.
fn send(
    b: &Builder<'_>,
    values: impl Iterator<Item = (Parts, Passing)>,
    assignment: &Assignment,
    stack: Option<Address>,
) -> Registers {
    let mut pieces = List::new();
    for ((value, passing), route) in values.zip(&assignment.routes) {
        pieces::split(
            b,
            route.depart(b, value),
            route.travels_as(b, value.ty, passing).1,
            assignment.banks(b),
            &mut pieces,
        );
    }
    let mut registers = Registers::new();
    let on_stack = |offset: u64| b.at(stack.expect("stack arguments have a slot"), offset);
    for (piece, place) in pieces.into_iter().zip(&assignment.places) {
        match place.location {
            Location::Register(register) => registers.push((register, b.fpext(piece, place.ty))),
            Location::Stack(offset) => b.store(piece, on_stack(offset)),
            Location::Object { size: 0, .. } => {}
            Location::Object { offset, size, align } => copy_object(b, on_stack(offset), piece, size, align),
        }
    }
    registers
}

/// The register in which a variadic call says how many float registers it fills.
fn float_count(b: &Builder<'_>, site: &Site<'_>, arguments: &Assignment) -> Option<(Register, Parts)> {
    let register = site.details.signature.variadic_after.and(b.contract.convention.float_count)?;
    Some((register, b.constant(b.c_int(), arguments.floats as i64)))
}

fn push_passings(b: &Builder<'_>, registers: impl Iterator<Item = Register>) -> Span {
    Span::push(&mut b.function_mut().passings, registers.map(Passing::Register))
}

fn push_call(b: &Builder<'_>, op: Op, site: &Site<'_>, registers: &Registers, results: Option<&Assignment>) -> List {
    let is_scalable =
        registers.iter().any(|(_, value)| value.ty.is_scalable()) || results.is_some_and(|own| own.is_scalable);
    let results = results.into_iter().flat_map(Assignment::registers);
    let signature = Signature {
        convention: if is_scalable { CallingConvention::Scalable } else { site.details.signature.convention },
        params: push_passings(b, registers.iter().map(|&(register, _)| register)),
        results: push_passings(b, results.clone().map(|(register, _)| register)),
        variadic_after: None,
    };
    let index = b.function().calls.len() as u32;
    b.function_mut().calls.push(Call { signature, ..site.details });
    let operands = std::iter::once(site.callee).chain(registers.iter().map(|&(_, value)| value));
    b.push_list(Inst::new(op, Type::VOID, &[]).data(index), operands, results.map(|(_, ty)| ty))
}
