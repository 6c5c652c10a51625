//! Frames, operands and the flow of control inside one function.

use super::{Datum, Interpreter, Lane, Run, Stop, lanewise, undefined};
use crate::{Align, Block, Effect, Function, Op, Symbol, Type, Value};

/// A call in progress.
pub(super) struct Frame<'a> {
    pub function: &'a Function,
    pub values: Vec<Option<Datum>>,
    pub slots: Vec<u64>,
    /// The instructions of its block that have not yet finished.
    pub rest: &'a [Value],
    /// The top of the memory when it began.
    pub base: u64,
    /// Where its own arguments on the stack are, and where it puts those of its calls.
    pub incoming: u64,
    pub outgoing: u64,
    /// Where its variadic arguments start.
    pub first_variadic: usize,
}

impl<'a> Interpreter<'a> {
    pub(super) fn frame(&self) -> &Frame<'a> {
        self.frames.last().expect("a function is running")
    }

    fn frame_mut(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a function is running")
    }

    pub(super) fn lane_count(&self, ty: Type) -> usize {
        (ty.lanes() * if ty.is_scalable() { self.vscale } else { 1 }) as usize
    }

    pub(super) fn filled(&self, ty: Type, lane: Lane) -> Datum {
        Datum { ty, lanes: vec![lane; self.lane_count(ty)] }
    }

    pub(super) fn pointer(&self, address: u64) -> Datum {
        Datum::scalar(self.module.addressing.pointer, address)
    }

    pub(super) fn symbol_address(&mut self, symbol: Symbol) -> u64 {
        let name = match symbol {
            Symbol::Global(global) => return self.address(global),
            Symbol::Runtime(index) => self.frame().function.runtime_names[index as usize].as_bytes(),
        };
        *self.routine_addresses.entry(name.to_vec()).or_insert_with(|| {
            let address = self.store.reserve_address(Align::default());
            self.callees.insert(address, name.to_vec());
            address
        })
    }

    fn operand(&mut self, value: Value) -> Datum {
        let function = self.frame().function;
        let (inst, width) = (&function[value], function.ty(value).element_bits());
        let lane = match inst.op {
            Op::Const => Lane::new(inst.immediate(), width),
            Op::BigConst => Lane::new(function.big_constants[inst.data as usize].clone(), width),
            Op::Undef => Lane::poison(width),
            Op::Symbol => Lane::new(self.symbol_address(inst.symbol()).wrapping_add_signed(inst.immediate()), width),
            Op::Slot => Lane::new(self.frame().slots[inst.data as usize].wrapping_add_signed(inst.immediate()), width),
            Op::ConstVector => {
                let lanes = self.operands(function.args(value)).into_iter().flat_map(|scalar| scalar.lanes);
                return Datum { ty: inst.ty, lanes: lanes.collect() };
            }
            _ => {
                return self.frame().values[value.index()].clone().expect("a verified value is defined before its use");
            }
        };
        self.filled(inst.ty, lane)
    }

    fn operands(&mut self, values: &[Value]) -> Vec<Datum> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    /// Gives the block's parameters their values, and goes on with its body.
    pub(super) fn enter_block(&mut self, block: Block, arguments: Vec<Datum>) {
        let frame = self.frame_mut();
        for (parameter, argument) in frame.function.params(block).zip(arguments) {
            frame.values[parameter.index()] = Some(argument);
        }
        frame.rest = frame.function.body(block);
    }

    fn take_edge(&mut self, terminator: Value, index: usize) {
        let function = self.frame().function;
        let edge = &function.edges(function[terminator].block)[index];
        let arguments = self.operands(function.edge_args(edge));
        self.enter_block(edge.target, arguments);
    }

    /// Ends the current instruction with these results.
    pub(super) fn complete(&mut self, results: Vec<Datum>) {
        let frame = self.frame_mut();
        let value = frame.rest[0];
        for (result, datum) in frame.function.results(value).zip(results) {
            frame.values[result.index()] = Some(datum);
        }
        frame.rest = &frame.rest[1..];
        if frame.function[value].op == Op::Invoke {
            self.take_edge(value, 0);
        }
    }

    /// Runs one instruction. Gives the results of the outermost function once that has returned.
    pub(super) fn step(&mut self) -> Run<Option<Vec<Datum>>> {
        self.fuel = self.fuel.checked_sub(1).ok_or(Stop::Exhausted("steps"))?;
        let (function, value) = (self.frame().function, self.frame().rest[0]);
        let (op, operands) = (function[value].op, self.operands(function.args(value)));
        match op {
            Op::Call | Op::Invoke | Op::TailCall => return self.start_call(value, operands),
            Op::Return => return Ok(self.leave(operands)),
            _ if op.is_terminator() => {
                self.has_used_poison |= operands.iter().any(Datum::has_poison);
                let edge = self.choose_edge(value, &operands)?;
                self.take_edge(value, edge);
            }
            _ => {
                let results = self.compute(value, &operands)?;
                self.complete(results);
            }
        }
        Ok(None)
    }

    fn compute(&mut self, value: Value, operands: &[Datum]) -> Run<Vec<Datum>> {
        let function = self.frame().function;
        let inst = &function[value];
        let result_types: Vec<_> = function.results(value).map(|result| function.ty(result)).collect();
        match inst.op.info().effect {
            Effect::Reads | Effect::Writes => return self.access(inst, operands),
            Effect::Traps => self.has_used_poison |= operands[1].has_poison(),
            _ => {}
        }
        match self.across_lanes(value, operands, &result_types)? {
            Some(results) => Ok(results),
            None => lanewise::apply(inst, operands, &result_types, self.lane_count(inst.ty)),
        }
    }

    fn choose_edge(&mut self, terminator: Value, operands: &[Datum]) -> Run<usize> {
        let function = self.frame().function;
        match function[terminator].op {
            Op::Jump => Ok(0),
            Op::Branch => Ok(usize::from(!operands[0].lanes[0].is_true())),
            op @ (Op::Switch | Op::JumpTable) => {
                let scrutinee = Some(operands[0].lanes[0].bits.clone());
                match function.cases(terminator).iter().find(|case| function.constant_bits(case.value) == scrutinee) {
                    Some(case) => Ok(case.edge as usize),
                    None if op == Op::Switch => Ok(0),
                    None => undefined("an index is outside its jump table"),
                }
            }
            Op::IndirectJump => {
                let label = function.labels.iter().find(|&&(label, _)| self.address(label) == operands[0].low());
                let edges = function.edges(function[terminator].block);
                let edge = label.and_then(|&(_, block)| edges.iter().position(|edge| edge.target == block));
                edge.map_or_else(|| undefined("an indirect jump leads to none of its targets"), Ok)
            }
            Op::Unreachable => undefined("`unreachable` is reached"),
            op => Err(Stop::NeedsMachine(op)),
        }
    }
}
