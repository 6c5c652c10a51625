//! Rewrites one function in terms of what a wave starts with.
//!
//! Only a kernel knows its lanes' places in the work-group and where its hidden arguments are. If a function that it calls
//! needs them, it leaves them at the bottom of private memory, below the stack.

use kerf_ir::{
    Align, ArgumentKind, Block, Error, Function, GlobalId, Inst, IntPredicate, Kernel, Memory, Module, Op, Passing,
    SPACE_CAST, Span, Symbol, Type, Value,
};

use crate::survey::{Survey, global_of};
use crate::{CONSTANT_SPACE, LOCAL_SPACE, Launch, PRIVATE_SPACE, local};

/// The private address of a lane's place, and of the offset of the hidden arguments.
const PLACE_ADDRESS: i64 = 0;
const HIDDEN_ADDRESS: i64 = 4;
/// What is kept free for those two.
pub(crate) const RESERVED_PRIVATE_BYTES: u64 = 16;

/// How many bits each of a place's three coordinates has.
const COORDINATE_BITS: i64 = 10;
const ARGUMENTS_ALIGN: Align = Align::of(16);
const WORD_ALIGN: Align = Align::of(4);
/// The null pointer of local and of private memory.
const NARROW_NULL: i64 = -1;

pub(crate) struct Context<'a> {
    pub module: &'a Module,
    pub survey: &'a Survey,
    pub locals: &'a local::Layout,
}

/// What a kernel knows at its entry.
#[derive(Clone, Copy)]
struct Inputs {
    place: Value,
    hidden_offset: i64,
}

/// Appends instructions to a list that is part of a block.
struct Writer<'a> {
    function: &'a mut Function,
    block: Block,
    code: &'a mut Vec<Value>,
}

pub(crate) fn function(
    body: &mut Function,
    id: GlobalId,
    context: &Context<'_>,
    launch: Option<&Launch>,
) -> Result<(), Error> {
    for value in (0..body.insts.len()).map(Value::new) {
        if let Some(variable) = global_of(body, value).filter(|&global| context.module[global].space == LOCAL_SPACE) {
            let address = context.locals.address(id, variable) as i64 + body[value].immediate();
            body[value] = Inst::with_immediate(Op::Const, body.ty(value), (address as i32).into());
        }
    }
    let mut prologue = Vec::new();
    let inputs = launch.map(|launch| {
        let mut writer = Writer { function: body, block: Block::ENTRY, code: &mut prologue };
        let inputs = writer.enter_kernel(&context.module.kernels[&id], launch);
        if context.survey.reached(id).skip(1).any(|facts| facts.reads_place || facts.reads_hidden_arguments) {
            writer.leave_inputs(inputs);
        }
        inputs
    });
    let mut refusal = None;
    body.rewrite_bodies(|function, value, code| {
        code.append(&mut prologue);
        let block = function[value].block;
        match (Writer { function, block, code }).replacement(value, context.module, inputs) {
            Ok(Some(inst)) => function[value] = Inst { block, ..inst },
            Ok(None) => {}
            Err(problem) => {
                _ = refusal.get_or_insert(Error::new(function.calls[function[value].data as usize].position, problem))
            }
        }
        true
    });
    refusal.map_or(Ok(()), Err)
}

impl Writer<'_> {
    fn push(&mut self, inst: Inst) -> Value {
        *self.code.push_mut(self.function.define(Inst { block: self.block, ..inst }))
    }

    /// An operation on a value and a number.
    fn with_number(&mut self, op: Op, value: Value, number: i64) -> Inst {
        let ty = self.function.ty(value);
        Inst::new(op, ty, &[value, self.function.new_constant(ty, number)])
    }

    fn equals(&mut self, value: Value, number: i64) -> Value {
        let comparison = self.with_number(Op::ICmp, value, number);
        self.push(Inst { ty: Type::I1, ..comparison.form(IntPredicate::Eq as u8) })
    }

    fn intrinsic(&mut self, name: &'static str, arguments: &[Value]) -> Value {
        let symbol = self.function.runtime_symbol(name);
        let callee = self.function.symbol_address(Type::I64, symbol, 0);
        let call = self.function.call_inst(callee, arguments, &[Type::I64]);
        self.push(call)
    }

    fn arguments(&mut self) -> Value {
        self.intrinsic("llvm.amdgcn.kernarg.segment.ptr", &[])
    }

    /// An access to a word at the bottom of private memory.
    fn private(&mut self, op: Op, ty: Type, stored: Option<Value>, address: i64) -> Value {
        let operands: Vec<_> = stored.into_iter().chain([self.function.new_constant(Type::I64, address)]).collect();
        self.push(Inst::new(op, ty, &operands).data(Memory::plain(WORD_ALIGN).in_space(PRIVATE_SPACE).pack()))
    }

    /// Turns each parameter into a load, and gives the function its lane's place as its only one.
    fn enter_kernel(&mut self, kernel: &Kernel, launch: &Launch) -> Inputs {
        let (block, mut params) = (self.arguments(), self.function.params(Block::ENTRY));
        for (argument, start) in kernel.arguments.iter().zip(&launch.arguments.offsets) {
            for (offset, param) in argument.leaves.iter().map(|leaf| start + leaf).zip(params.by_ref()) {
                let mut inst = self.with_number(Op::Add, block, offset as i64).flags(kerf_ir::Flags::POINTER);
                if argument.kind != ArgumentKind::Object {
                    let memory = Memory::plain(ARGUMENTS_ALIGN.at(offset)).in_space(CONSTANT_SPACE);
                    inst = Inst::new(Op::Load, self.function.ty(param), &[self.push(inst)]).data(memory.pack());
                }
                self.function[param] = Inst { block: Block::ENTRY, ..inst };
                self.code.push(param);
            }
        }
        let function = &mut *self.function;
        let place = function.define(Inst { block: Block::ENTRY, ..Inst::new(Op::Param, Type::I32, &[]) });
        function.blocks[Block::ENTRY.index()].params = Span::new(place.index(), place.index() + 1);
        function.signature.params = Span::push(&mut function.passings, [Passing::Plain]);
        Inputs { place, hidden_offset: launch.arguments.hidden.unwrap_or(0) as i64 }
    }

    fn leave_inputs(&mut self, inputs: Inputs) {
        let offset = self.function.new_constant(Type::I32, inputs.hidden_offset);
        self.private(Op::Store, Type::VOID, Some(inputs.place), PLACE_ADDRESS);
        self.private(Op::Store, Type::VOID, Some(offset), HIDDEN_ADDRESS);
    }

    /// The instruction that takes the place of a call to an intrinsic which no rule could select.
    fn replacement(&mut self, call: Value, module: &Module, inputs: Option<Inputs>) -> Result<Option<Inst>, String> {
        let (ty, operands) = (self.function.ty(call), self.function.args(call).to_vec());
        if self.function[call].op != Op::Call || self.function[operands[0]].op != Op::Symbol {
            return Ok(None);
        }
        let name = match self.function[operands[0]].symbol() {
            Symbol::Global(global) => &*module[global].name,
            Symbol::Runtime(index) if self.function.runtime_names[index as usize] == SPACE_CAST => {
                SPACE_CAST.as_bytes()
            }
            Symbol::Runtime(_) => return Ok(None),
        };
        let is_flat = |pointer| self.function.ty(pointer) == Type::I64;
        Ok(Some(match (name.strip_prefix(b"llvm.amdgcn.").unwrap_or_default(), &operands[1..], ty) {
            (_, &[pointer, from, to], _) if name == SPACE_CAST.as_bytes() => self.cast(pointer, [from, to])?,
            (b"workitem.id.x", [], Type::I32) => self.coordinate(0, inputs),
            (b"workitem.id.y", [], Type::I32) => self.coordinate(1, inputs),
            (b"workitem.id.z", [], Type::I32) => self.coordinate(2, inputs),
            (b"implicitarg.ptr", [], Type::I64) => self.hidden_arguments(inputs),
            (b"is.shared", &[pointer], Type::I1) if is_flat(pointer) => self.is_in(pointer, LOCAL_SPACE),
            (b"is.private", &[pointer], Type::I1) if is_flat(pointer) => self.is_in(pointer, PRIVATE_SPACE),
            _ => return Ok(None),
        }))
    }

    fn coordinate(&mut self, axis: u8, inputs: Option<Inputs>) -> Inst {
        let place =
            inputs.map_or_else(|| self.private(Op::Load, Type::I32, None, PLACE_ADDRESS), |inputs| inputs.place);
        let shift = self.with_number(Op::LShr, place, COORDINATE_BITS * i64::from(axis));
        let shifted = if axis == 0 { place } else { self.push(shift) };
        self.with_number(Op::And, shifted, (1 << COORDINATE_BITS) - 1)
    }

    fn hidden_arguments(&mut self, inputs: Option<Inputs>) -> Inst {
        let offset = match inputs {
            Some(inputs) => self.function.new_constant(Type::I64, inputs.hidden_offset),
            None => {
                let word = self.private(Op::Load, Type::I32, None, HIDDEN_ADDRESS);
                self.push(Inst::new(Op::ZExt, Type::I64, &[word]))
            }
        };
        Inst::new(Op::Add, Type::I64, &[self.arguments(), offset]).flags(kerf_ir::Flags::POINTER)
    }

    /// The upper word of a flat address, with zeros below it.
    fn upper_word(&mut self, address: Value) -> Value {
        let masked = self.with_number(Op::And, address, -1 << 32);
        self.push(masked)
    }

    /// The flat address at which local or private memory starts.
    fn aperture(&mut self, space: u16) -> Value {
        let is_private = self.function.new_constant(Type::I32, (space == PRIVATE_SPACE).into());
        let aperture = self.intrinsic("llvm.kerf.aperture", &[is_private]);
        self.upper_word(aperture)
    }

    fn is_in(&mut self, pointer: Value, space: u16) -> Inst {
        Inst::new(Op::ICmp, Type::I1, &[self.upper_word(pointer), self.aperture(space)]).form(IntPredicate::Eq as u8)
    }

    fn cast(&mut self, pointer: Value, spaces: [Value; 2]) -> Result<Inst, String> {
        let [from, to] = spaces.map(|space| self.function.constant(space).unwrap_or_default() as u16);
        let source = self.function[pointer];
        let (null, other_null, converted) = match (from, to) {
            (PRIVATE_SPACE, 0) if source.op == Op::Trunc && self.function[source.args[0]].op == Op::Slot => {
                return Ok(Inst::new(Op::Freeze, Type::I64, &[source.args[0]]));
            }
            (LOCAL_SPACE | PRIVATE_SPACE, 0) => {
                let operands = [self.aperture(from), self.push(Inst::new(Op::ZExt, Type::I64, &[pointer]))];
                (NARROW_NULL, 0, self.push(Inst::new(Op::Or, Type::I64, &operands)))
            }
            (0, LOCAL_SPACE | PRIVATE_SPACE) => {
                (0, NARROW_NULL, self.push(Inst::new(Op::Trunc, Type::I32, &[pointer])))
            }
            _ => return Err(format!("a pointer cannot be cast from address space {from} to {to}")),
        };
        let ty = self.function.ty(converted);
        Ok(Inst::new(
            Op::Select,
            ty,
            &[self.equals(pointer, null), self.function.new_constant(ty, other_null), converted],
        ))
    }
}
