//! Entries, calls and returns, lowered from their original types and attributes by the description's convention. The
//! legalizer's own runtime calls take the same way.

mod assign;
mod blocks;
mod entry;
mod pieces;
mod route;
mod tail;
mod variadic;

use kerf_ir::{
    Align, Call, CallFlags, CallingConvention, Edge, Flags, Inst, Memory, Op, Passing, Position, Register, Signature,
    SlotKind, Span, Type, Value,
};
use kerf_target::{Convention, Variadic};
use smallvec::SmallVec;

pub(crate) use entry::{Frame, enter, leave};
pub(crate) use tail::{TailCall, tail_call};
pub(crate) use variadic::{copy_list, next_argument, start_list};

use crate::builder::{Address, Builder};
use crate::operation::Operation;
use crate::parts::{List, Parts};
use assign::{Assignment, Location};
use route::Route;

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
        let Signature { convention, variadic_after, .. } = self.details.signature;
        Assignment::of_arguments(b, convention, has_result_pointer, types, variadic_after)
    }

    /// The arguments, after any hidden pointer for the results.
    fn values(&self, result_pointer: Option<Parts>) -> impl Iterator<Item = (Parts, Passing)> {
        result_pointer
            .map(|pointer| (pointer, Passing::ResultPointer))
            .into_iter()
            .chain(self.arguments.iter().copied())
    }

    fn result_bytes(&self, b: &Builder<'_>) -> Option<u32> {
        result_bytes(b, self.details.signature, self.results.iter().copied())
    }

    fn assign_results(&self, b: &Builder<'_>) -> Option<Assignment> {
        check_convention(b, self.details.signature, Some(self.details.position));
        Assignment::of_results(b, self.details.signature.convention, self.results.iter().copied())
    }
}

/// The results of a call, as the callee left them.
pub(crate) struct Returned {
    assignment: Option<Assignment>,
    registers: List,
    /// Where they are if they fit no registers.
    record: Option<Address>,
    /// The stack pointer from before the call, if the callee pops. It is put back on each way out of the call, since an
    /// unwinder cannot know how tail calls have changed the size of the arguments.
    pub stack_before: Option<Parts>,
}

impl Returned {
    /// The results in their own types. After an `invoke`, this belongs on the normal edge.
    pub fn receive(&self, b: &Builder<'_>, results: &[(Type, Passing)]) -> List {
        self.stack_before.into_iter().for_each(|before| b.set_stack_pointer(before));
        if let Some(assignment) = &self.assignment {
            return assignment.receive(b, results.iter().copied(), &self.registers, None, &mut List::new());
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
    let results = site.assign_results(b);
    let record = results.is_none().then(|| {
        let (size, align) = assign::record_footprint(b, site.results.iter().map(|&(ty, _)| ty));
        match site.results.iter().any(|(ty, _)| ty.is_scalable()) {
            true => b.scalable_temporary(size),
            false => b.slot_address(b.new_slot(SlotKind::Local, size, align)),
        }
    });
    let arguments = site.assign_arguments(b, record.is_some());
    let (popped, pointer) = (arguments.popped(b), record.map(|record| record.pointer));
    let size = arguments.stack_size.max(popped.into());
    let stack = (size > 0).then(|| b.outgoing_address(size, arguments.stack_align));
    let mut registers = send(b, site.values(pointer), &arguments, stack);
    add_variadic_registers(b, site, &arguments, &mut registers);
    let stack_before = arguments.convention(b).callee_pops.then(|| b.stack_pointer());
    b.add_edges(edges);
    let registers = push_call(b, op, site, &registers, results.as_ref(), popped);
    Returned { assignment: results, registers, record, stack_before }
}

/// The size of the result that a function leaves in memory, if its calls and returns must know.
#[inline]
fn result_bytes(
    b: &Builder<'_>,
    signature: Signature,
    results: impl Iterator<Item = (Type, Passing)> + Clone,
) -> Option<u32> {
    if !b.contract.convention.marks_result_calls {
        return None;
    }
    signature.result_bytes.or_else(|| {
        let is_in_memory = Assignment::of_results(b, signature.convention, results.clone()).is_none();
        let (size, align) = assign::record_footprint(b, results.map(|(ty, _)| ty));
        is_in_memory.then_some(align.round_up(size) as u32)
    })
}

/// Refuses a convention that the machine does not have.
fn check_convention(b: &Builder<'_>, signature: Signature, position: Option<Position>) {
    let (conventions, name) = (&b.contract.conventions, signature.convention);
    let problem = if !conventions.has(name) {
        format!("{} has no calling convention {}", b.contract.description.name, name.as_written())
    } else if signature.variadic_after.is_some() && conventions.get(name).variadic == Variadic::None {
        format!("a variadic function cannot have the calling convention {}", name.as_written())
    } else if position.is_some() && conventions.get(name).interrupt_frame {
        format!("a function with the calling convention `{}` cannot be called", name.name())
    } else {
        return;
    };
    match position {
        Some(position) => b.refuse_at(position, problem),
        None => b.refuse(problem),
    }
}

/// The convention that a signature has once it is known whether scalable values travel in its registers.
fn legal_convention(b: &Builder<'_>, declared: CallingConvention, is_scalable: bool) -> CallingConvention {
    if !is_scalable {
        return declared;
    }
    if declared != CallingConvention::Vector && b.contract.conventions.variant(declared).is_some() {
        b.refuse(format!("the calling convention `{}` takes no scalable vectors", declared.name()));
    }
    CallingConvention::Scalable
}

fn local_copy(b: &Builder<'_>, source: Parts, size: u32, align: Align) -> Parts {
    let copy = b.slot_address(b.new_slot(SlotKind::Local, size.max(1).into(), align));
    copy_object(b, copy, source, size, align);
    copy.pointer
}

/// The address of a `byval` parameter. The callee makes an aligned copy where a caller cannot align its stack, and
/// where a tail call may have moved the arguments.
fn aligned_object(b: &Builder<'_>, convention: &Convention, object: Address, size: u32, align: Align) -> Parts {
    if b.contract.can_realign() && !convention.callee_pops || align <= convention.stack_align() {
        return object.pointer;
    }
    let copy = b.slot_address(b.new_slot(SlotKind::Local, size.max(1).into(), align));
    copy_object(b, copy, object.pointer, size, object.memory.align);
    copy.pointer
}

fn copy_object(b: &Builder<'_>, target: Address, source: Parts, size: u32, align: Align) {
    let operands = [target.pointer, source, b.pointer_constant(size)];
    let memory = Memory { source_align: align, ..target.memory };
    b.emit(&Operation::new(Op::MemCopy, Type::VOID, &operands).data(memory.pack()).flags(Flags::INLINE));
}

/// Puts values in their places on the stack, and returns those that go in registers.
fn send(
    b: &Builder<'_>,
    values: impl Iterator<Item = (Parts, Passing)>,
    assignment: &Assignment,
    stack: Option<Address>,
) -> Registers {
    send_with(b, values, assignment, stack, |route, value| route.depart(b, value))
}

/// The same, where `depart` gives what travels for a value.
fn send_with(
    b: &Builder<'_>,
    values: impl Iterator<Item = (Parts, Passing)>,
    assignment: &Assignment,
    stack: Option<Address>,
    mut depart: impl FnMut(Route, Parts) -> Parts,
) -> Registers {
    let mut pieces = List::new();
    for ((value, passing), &route) in values.zip(&assignment.routes) {
        let passing = route.travels_as(b, value.ty, passing).1;
        pieces::split(b, depart(route, value), passing, assignment.banks(b), &mut pieces);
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

/// Adds what tells a variadic callee of the float registers: their count, or a copy of each in an integer register.
fn add_variadic_registers(b: &Builder<'_>, site: &Site<'_>, arguments: &Assignment, registers: &mut Registers) {
    if site.details.signature.variadic_after.is_none() {
        return;
    }
    let (convention, banks) = (arguments.convention(b), arguments.banks(b));
    if convention.shared_turns {
        let in_integer = |&(register, value): &(Register, Parts)| {
            let turn = banks.floats.iter().position(|&float| float == register)?;
            Some((*banks.integers.get(turn)?, b.to_bits(value)))
        };
        let copies: Registers = registers.iter().filter_map(in_integer).collect();
        registers.extend(copies);
    }
    registers.extend(convention.float_count.map(|register| (register, b.constant(b.c_int(), arguments.floats as i64))));
}

fn push_passings(b: &Builder<'_>, registers: impl Iterator<Item = Register>) -> Span {
    Span::push(&mut b.function_mut().passings, registers.map(Passing::Register))
}

fn push_call(
    b: &Builder<'_>,
    op: Op,
    site: &Site<'_>,
    registers: &Registers,
    results: Option<&Assignment>,
    popped: u32,
) -> List {
    let is_scalable =
        registers.iter().any(|(_, value)| value.ty.is_scalable()) || results.is_some_and(|results| results.is_scalable);
    let results = results.into_iter().flat_map(Assignment::registers);
    let signature = Signature {
        convention: legal_convention(b, site.details.signature.convention, is_scalable),
        params: push_passings(b, registers.iter().map(|&(register, _)| register)),
        results: push_passings(b, results.clone().map(|(register, _)| register)),
        variadic_after: None,
        popped,
        result_bytes: site.result_bytes(b),
    };
    let index = b.function().calls.len() as u32;
    b.function_mut().calls.push(Call { signature, ..site.details });
    let operands = std::iter::once(site.callee).chain(registers.iter().map(|&(_, value)| value));
    b.push_list(Inst::new(op, Type::VOID, &[]).data(index), operands, results.map(|(_, ty)| ty))
}
