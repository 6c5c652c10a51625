//! The callee's side of a call: its entry and its returns.

use kerf_ir::{
    Block, CallFlags, CallingConvention, Flags, Function, FunctionFlags, Inst, Op, Passing, Register, Signature,
    SlotKind, Type,
};
use kerf_target::Convention;

use super::assign::{self, Assignment, SAVED_VECTOR_BYTES};
use super::{Registers, check_convention, legal_convention, push_passings, send, tail, variadic};
use crate::builder::{Address, Builder};
use crate::parts::{List, Parts};

/// What a function's entry leaves for the rest of it.
pub(crate) struct Frame {
    pub(super) parameters: Assignment,
    /// The registers of the results, unless they travel in memory.
    results: Option<Assignment>,
    /// Where the caller wants the results, or its `sret` object.
    pub(super) result_pointer: Option<Parts>,
    /// The stack arguments.
    pub(super) incoming: Option<Address>,
    /// The same, with any room below them for the arguments of tail calls.
    pub(super) area: Option<Address>,
    /// The most bytes that the function, or one that it ends with a call of, pops.
    pub(super) most_popped: u32,
    /// The addresses at which parameters came.
    pub(super) references: List,
    /// Whether it has a `musttail` call, whose callee has its prototype unless the callee pops.
    pub(super) forwards: bool,
    pub(super) restart: Option<Restart>,
    /// The registers that may hold further arguments of a variadic function.
    pub(super) unnamed: Registers,
    /// Where those are saved.
    pub(super) save_area: Option<Address>,
}

/// Where a function starts anew in the place of a tail call of itself, if its convention allows no true one.
#[derive(Clone, Copy)]
pub(super) struct Restart {
    /// It takes the parameters' registers.
    pub block: Block,
    /// The stack pointer on entry, if it moves.
    pub stack: Option<Parts>,
}

fn results(input: &Function) -> impl Iterator<Item = (Type, Passing)> + Clone {
    input.result_types.iter().copied().zip(input.passings[input.signature.results.range()].iter().copied())
}

/// Starts the entry block, and returns the function's parameters.
pub(crate) fn enter(b: &Builder<'_>, input: &Function) -> (Frame, List) {
    let signature = Signature { convention: input.signature.convention.with_attributes(b.flags), ..input.signature };
    check_convention(b, signature, None);
    let (name, passings) = (signature.convention, &input.passings[signature.params.range()]);
    if b.contract.conventions.get(name).interrupt_frame {
        return enter_interrupt(b, input, name);
    }
    let types = input.params(Block::ENTRY).map(|param| input.ty(param)).zip(passings.iter().copied());
    let result_bytes = super::result_bytes(b, signature, results(input));
    let results = Assignment::of_results(b, name, results(input));
    let parameters = Assignment::of_arguments(b, name, results.is_none(), types.clone(), signature.variadic_after);

    let is_variadic = signature.variadic_after.is_some();
    let starts_list = is_variadic && input.insts.iter().any(|inst| inst.op == Op::VaStart);
    let forwards = input.calls.iter().any(|call| call.flags.contains(CallFlags::MUST_TAIL));
    let has_unnamed = starts_list || is_variadic && forwards;
    let unnamed = if has_unnamed { unnamed_registers(b, &parameters, forwards) } else { Vec::new() };
    let registers = parameters.registers().chain(unnamed.iter().copied());
    let mut values = b.start(Block::ENTRY, registers.clone().map(|(_, ty)| ty));
    let params = push_passings(b, registers.map(|(register, _)| register));
    let is_scalable = parameters.is_scalable || results.as_ref().is_some_and(|results| results.is_scalable);
    let (convention, popped) = (legal_convention(b, name, is_scalable), parameters.popped(b));
    b.function_mut().signature =
        Signature { convention, params, variadic_after: None, popped, result_bytes, ..signature };
    let may_restart = forwards || name == CallingConvention::Tail;
    let restart = (may_restart && tail::is_undone(b, &parameters)).then(|| start_anew(b, input, &mut values));

    let pops = parameters.convention(b).callee_pops;
    let most_popped = if pops { tail::most_popped(b, input).max(popped) } else { 0 };
    let has_stack = is_variadic || most_popped > 0 || parameters.registers().count() < parameters.places.len();
    let size = parameters.stack_size.max(most_popped.into());
    let area = has_stack.then(|| b.slot_address(b.new_slot(SlotKind::Incoming, size, b.entry_align())));
    let incoming = area.map(|area| b.at(area, most_popped - popped));
    let mut references = List::new();
    let hidden = results.is_none().then_some((b.contract.pointer, Passing::ResultPointer));
    // Only a guaranteed tail call writes over the stack arguments.
    let stays = parameters.convention(b).arguments_in_place && !may_restart && !pops;
    let source = incoming.map(|address| if stays { Address { flags: Flags::INVARIANT, ..address } } else { address });
    let mut arguments = parameters.receive(b, hidden.into_iter().chain(types), &values, source, &mut references);
    let result_pointer = match hidden {
        Some(_) => Some(arguments.remove(0)),
        None => passings.iter().position(|&passing| passing == Passing::ResultPointer).map(|index| arguments[index]),
    };

    let further = &values[values.len() - unnamed.len()..];
    let unnamed: Registers = unnamed.iter().map(|&(register, _)| register).zip(further.iter().copied()).collect();
    let save_area = if starts_list { variadic::save_registers(b, &parameters, &unnamed, incoming) } else { None };
    let frame = Frame {
        parameters,
        results,
        result_pointer,
        incoming,
        area,
        most_popped,
        references,
        forwards,
        restart,
        unnamed,
        save_area,
    };
    declare_results(b, &frame);
    (frame, arguments)
}

/// Moves on to a block that takes `values` as its parameters, and replaces them with those.
fn start_anew(b: &Builder<'_>, input: &Function, values: &mut List) -> Restart {
    let stack = input.insts.iter().any(|inst| inst.op.moves_stack()).then(|| b.stack_pointer());
    let block = b.new_block();
    b.jump(b.edge(block, values.iter().copied(), 0));
    *values = b.start(block, values.iter().map(|value| value.ty));
    Restart { block, stack }
}

/// The last word that an interrupt pushes stands where a return address would. If that is an error code, it is popped.
fn enter_interrupt(b: &Builder<'_>, input: &Function, name: CallingConvention) -> (Frame, List) {
    let (word, pointer) = (b.contract.word, b.contract.pointer);
    let types: Vec<_> = input.params(Block::ENTRY).map(|param| input.ty(param)).collect();
    b.open(Block::ENTRY);
    let popped = if types.len() == 2 { word.bytes() } else { 0 };
    b.function_mut().signature = Signature { convention: name, popped, ..Signature::default() };
    let incoming = b.slot_address(b.new_slot(SlotKind::Incoming, popped.into(), b.entry_align()));
    let last = Address::new(b.offset(incoming.pointer, -i64::from(word.bytes())), b.entry_align());
    let arguments = match types[..] {
        [] => List::new(),
        [frame] if frame == pointer => [last.pointer][..].into(),
        [frame, code] if frame == pointer && code == word => [incoming.pointer, b.load(word, last)][..].into(),
        _ => {
            b.refuse(format!("an interrupt handler takes a pointer, and perhaps an {word} after it"));
            types.iter().map(|&ty| b.undef(ty)).collect()
        }
    };
    let frame = Frame {
        parameters: Assignment::of_arguments(b, name, false, std::iter::empty(), None),
        results: Assignment::of_results(b, name, results(input)),
        result_pointer: None,
        incoming: None,
        area: None,
        most_popped: 0,
        references: List::new(),
        forwards: false,
        restart: None,
        unnamed: Registers::new(),
        save_area: None,
    };
    if !input.result_types.is_empty() {
        b.refuse("an interrupt handler has no results");
    }
    declare_results(b, &frame);
    (frame, arguments)
}

/// The argument registers that no named parameter takes. A function that forwards them passes on their count too.
fn unnamed_registers(b: &Builder<'_>, parameters: &Assignment, forwards: bool) -> Vec<(Register, Type)> {
    let (convention, banks) = (parameters.convention(b), parameters.banks(b));
    let saved = b
        .contract
        .types()
        .filter(|ty| !ty.is_scalable())
        .rfind(|ty| (ty.is_vector() || ty.is_float()) && ty.bytes() <= SAVED_VECTOR_BYTES);
    let saves_floats = variadic::has_save_area(convention) && !b.flags.contains(FunctionFlags::NO_IMPLICIT_FLOAT);
    let saved = saved.filter(|_| forwards || saves_floats);
    let integers = banks.integers[parameters.integers..].iter().map(|&register| (register, b.contract.word));
    let floats = banks.vectors[if convention.shared_turns { parameters.integers } else { parameters.floats }..]
        .iter()
        .filter_map(|&register| Some((register, saved?)));
    let count = convention.float_count.filter(|_| forwards).map(|register| (register, b.c_int()));
    integers.chain(floats).chain(count).collect()
}

impl Frame {
    /// The function's own convention.
    pub fn convention<'a>(&self, b: &Builder<'a>) -> &'a Convention {
        self.parameters.convention(b)
    }

    /// The pointer that the function gives back in place of results, and its register.
    fn returned_pointer(&self, b: &Builder<'_>) -> Option<(Register, Parts)> {
        let convention = self.convention(b);
        let has_results = self.results.as_ref().is_some_and(|results| !results.places.is_empty());
        let pointer = self.result_pointer.filter(|_| convention.returns_result_pointer && !has_results)?;
        Some((*convention.results.integers.first()?, pointer))
    }
}

fn declare_results(b: &Builder<'_>, frame: &Frame) {
    let pointer = frame.returned_pointer(b).map(|(register, pointer)| (register, pointer.ty));
    let registers = frame.results.iter().flat_map(Assignment::registers).chain(pointer);
    let results = push_passings(b, registers.clone().map(|(register, _)| register));
    let mut function = b.function_mut();
    function.signature.results = results;
    function.result_types.extend(registers.map(|(_, ty)| ty));
}

/// Ends the block with a return.
pub(crate) fn leave(b: &Builder<'_>, input: &Function, frame: &Frame, values: &[Parts]) {
    let mut registers = match (&frame.results, frame.result_pointer) {
        (Some(assignment), _) => {
            send(b, values.iter().copied().zip(results(input).map(|(_, passing)| passing)), assignment, None)
        }
        (None, pointer) => {
            let types = values.iter().map(|value| value.ty);
            let pointer = pointer.unwrap_or_else(|| b.undef(b.contract.pointer));
            let record = Address::new(pointer, assign::record_footprint(b, types.clone()).1);
            let members = assign::record_members(b, record, types);
            values.iter().zip(members).for_each(|(&value, member)| b.store(value, member));
            Registers::new()
        }
    };
    registers.extend(frame.returned_pointer(b));
    b.push_list(Inst::new(Op::Return, Type::VOID, &[]), registers.iter().map(|&(_, value)| value), []);
}
