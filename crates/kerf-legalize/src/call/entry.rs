//! The callee's side of a call: its entry and its returns.

use kerf_ir::{Align, Block, CallFlags, Function, Inst, Op, Passing, Register, SlotKind, Type};
use kerf_target::Variadic;

use super::assign::{self, Assignment, SAVED_VECTOR_BYTES};
use super::{Registers, push_passings, send, variadic};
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
    /// The registers that may hold further arguments of a variadic function.
    pub(super) unnamed: Registers,
    /// Where those are saved.
    pub(super) save_area: Option<Address>,
}

fn results(input: &Function) -> impl Iterator<Item = (Type, Passing)> {
    input.result_types.iter().copied().zip(input.passings[input.signature.results.range()].iter().copied())
}

/// Starts the entry block, and returns the function's parameters.
pub(crate) fn enter(b: &Builder<'_>, input: &Function) -> (Frame, List) {
    let signature = input.signature;
    let passings = &input.passings[signature.params.range()];
    let types = input.params(Block::ENTRY).map(|param| input.ty(param)).zip(passings.iter().copied());
    let results = Assignment::of_results(b, results(input));
    let parameters = Assignment::of_arguments(b, results.is_none(), types.clone(), signature.variadic_after);

    let is_variadic = signature.variadic_after.is_some();
    let starts_list = is_variadic && input.insts.iter().any(|inst| inst.op == Op::VaStart);
    let forwards = is_variadic && input.calls.iter().any(|call| call.flags.contains(CallFlags::MUST_TAIL));
    let unnamed = if starts_list || forwards { unnamed_registers(b, &parameters, forwards) } else { Vec::new() };
    let registers = parameters.registers().chain(unnamed.iter().copied());
    let values = b.start(Block::ENTRY, registers.clone().map(|(_, ty)| ty));
    let params = push_passings(b, registers.map(|(register, _)| register));
    let is_scalable = parameters.is_scalable || results.as_ref().is_some_and(|results| results.is_scalable);
    let convention = if is_scalable { kerf_ir::CallingConvention::Scalable } else { signature.convention };
    b.function_mut().signature = kerf_ir::Signature { convention, params, variadic_after: None, ..signature };

    let has_stack = is_variadic || parameters.registers().count() < parameters.places.len();
    let align = Align::of(b.contract.convention.stack_alignment.max(1).into());
    let incoming = has_stack.then(|| b.slot_address(b.new_slot(SlotKind::Incoming, parameters.stack_size, align)));
    let hidden = results.is_none().then_some((b.contract.pointer, Passing::ResultPointer));
    let mut arguments = parameters.receive(b, hidden.into_iter().chain(types), &values, incoming);
    let result_pointer = match hidden {
        Some(_) => Some(arguments.remove(0)),
        None => passings.iter().position(|&passing| passing == Passing::ResultPointer).map(|index| arguments[index]),
    };

    let further = &values[values.len() - unnamed.len()..];
    let unnamed: Registers = unnamed.iter().map(|&(register, _)| register).zip(further.iter().copied()).collect();
    let save_area = if starts_list { variadic::save_registers(b, &unnamed) } else { None };
    let frame = Frame { parameters, results, result_pointer, incoming, unnamed, save_area };
    declare_results(b, &frame);
    (frame, arguments)
}

/// The argument registers that no named parameter takes. A function that forwards them passes on their count too.
fn unnamed_registers(b: &Builder<'_>, parameters: &Assignment, forwards: bool) -> Vec<(Register, Type)> {
    let (convention, banks) = (&b.contract.convention, parameters.banks(b));
    let saved = b
        .contract
        .types()
        .filter(|ty| !ty.is_scalable())
        .rfind(|ty| (ty.is_vector() || ty.is_float()) && ty.bytes() <= SAVED_VECTOR_BYTES);
    let saved = saved.filter(|_| forwards || convention.variadic != Variadic::BelowStack);
    let integers = banks.integers[parameters.integers..].iter().map(|&register| (register, b.contract.word));
    let floats = banks.vectors[parameters.floats..].iter().filter_map(|&register| Some((register, saved?)));
    let count = convention.float_count.filter(|_| forwards).map(|register| (register, b.c_int()));
    integers.chain(floats).chain(count).collect()
}

impl Frame {
    /// The pointer that the function gives back in place of results, and its register.
    fn returned_pointer(&self, b: &Builder<'_>) -> Option<(Register, Parts)> {
        let convention = &b.contract.convention;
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
            let pointer = pointer.expect("results that fit no registers have a pointer");
            let record = Address::new(pointer, assign::record_footprint(types.clone()).1);
            let members = assign::record_members(b, record, types);
            values.iter().zip(members).for_each(|(&value, member)| b.store(value, member));
            Registers::new()
        }
    };
    registers.extend(frame.returned_pointer(b));
    b.push_list(Inst::new(Op::Return, Type::VOID, &[]), registers.iter().map(|&(_, value)| value), []);
}
