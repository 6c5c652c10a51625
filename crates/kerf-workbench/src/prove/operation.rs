//! An operation against its legalized form.
//!
//! Each operand is truncated from whole registers, so its padding may hold anything. Each result is extended in both
//! ways, which shows whether its padding is what the legalizer takes it for.

use kerf_ir::{DataKind, Domain, Effect, Function, Op, Program, Symbol, Term, Type};
use kerf_legalize::Handling;
use kerf_target::Cell;

use super::Problem;
use crate::interpret::{add_variable, load_variable, store_variable};
use crate::{Bench, Error, Operation};

/// Whether an operation computes on integers or plain memory, and has only one right result.
pub fn is_determined(op: Op) -> bool {
    let is_pure = matches!(op.info().effect, Effect::Pure | Effect::Commutative | Effect::Traps);
    let takes_integers =
        matches!(op.info().domains, [Domain::Int | Domain::Any, Domain::None | Domain::Int | Domain::Any]);
    is_pure && takes_integers && !matches!(op, Op::Freeze | Op::AnyExt) || (Op::Load..=Op::TruncStore).contains(&op)
}

impl Bench {
    fn operation(&self, cell: Cell) -> Option<Operation> {
        let reads_lane = matches!(cell.op, Op::ExtractElement | Op::InsertElement | Op::Splat);
        let cell = if reads_lane { Cell { other: cell.ty.element(), ..cell } } else { cell };
        let is_scaled = (Op::UMulFix..=Op::SDivFixSat).contains(&cell.op);
        let numbers = is_scaled.then_some(i64::from(cell.ty.element_bits() / 2)).into_iter().collect();
        Operation { cell, numbers, addressing: self.addressing() }.checked().ok()
    }

    pub(super) fn expansions(&self) -> impl Iterator<Item = Operation> {
        let cells = Op::ALL.iter().filter(|&&op| is_determined(op)).flat_map(|&op| self.contract.cells(op));
        let is_expanded = |cell: &Cell| matches!(self.contract.handling(*cell), Handling::Expanded(_));
        let is_fixed_integer = |cell: &Cell| [cell.ty, cell.other].iter().all(|ty| !ty.is_float() && !ty.is_scalable());
        cells.filter(is_fixed_integer).filter(is_expanded).filter_map(|cell| self.operation(cell))
    }

    /// Each operation within a word, with padding in a second word, on three words, and on an odd vector.
    pub(super) fn splits(&self) -> impl Iterator<Item = Operation> {
        let word = self.contract.parts_of(Type::int(kerf_ir::MAX_INTEGER_BITS)).0.bits();
        let types = [Type::int(7), Type::int(word + 5), Type::int(3 * word), Type::int(7).vector(3)];
        let is_split = |&&op: &&Op| {
            is_determined(op) && ((Op::Add..=Op::SExt).contains(&op) || matches!(op, Op::Load | Op::Store))
        };
        let is_internal = |op| (Op::AddCarry..=Op::RotateCarry).contains(&op) || op == Op::SignExtendInRegister;
        let cells = Op::ALL.iter().filter(is_split).filter(move |&&op| !is_internal(op)).flat_map(move |&op| {
            let forms = 0..op.info().form.names().len().max(1) as u8;
            forms.flat_map(move |form| {
                types.map(|ty| match (op, ty.with_element(Type::int(ty.element_bits() + word + 3))) {
                    (Op::ZExt | Op::SExt, wider) => Cell { op, ty: wider, other: ty, form },
                    (Op::Trunc | Op::UCmp | Op::SCmp, wider) => Cell { op, ty, other: wider, form },
                    _ => Cell { op, ty, other: Type::VOID, form },
                })
            })
        });
        cells.filter_map(|cell| self.operation(cell))
    }

    /// The integers, of whole bytes, that fill the registers of `ty`.
    fn carrier(&self, ty: Type) -> Type {
        let (part, count) = self.contract.parts_of(ty);
        let bits = if part.is_vector() { part.element_bits() } else { part.bits() * count / ty.lanes() };
        if ty.is_float() { ty } else { ty.with_element(Type::int(bits.max(8))) }
    }

    pub(super) fn problem(&self, operation: &Operation) -> Result<Problem, Error> {
        let (mut source, mut body) = (Program::default(), Function::with_signature(&[], &[]));
        let (pointer, info) = (self.addressing().pointer, operation.cell.op.info());
        source.module.addressing = self.addressing();
        let (mut inputs, mut outputs, mut operands) = (Vec::new(), Vec::new(), Vec::new());
        for ((ty, &term), name) in operation.inputs().into_iter().zip(info.operands).zip(["a", "b", "c"]) {
            if (term, info.data) == (Term::Pointer, DataKind::Memory) {
                let held = Type::int(16 * operation.cell.ty.bytes().max(1));
                let memory = (add_variable(&mut source, "memory", held), held);
                inputs.push(memory);
                outputs.push(memory);
                operands.push(body.symbol_address(pointer, Symbol::Global(memory.0), 0));
                continue;
            }
            let (carrier, variable) = (self.carrier(ty), add_variable(&mut source, name, self.carrier(ty)));
            let whole = load_variable(&mut body, pointer, variable, carrier);
            inputs.push((variable, carrier));
            operands.push(if carrier == ty { whole } else { body.operation(Op::Trunc, ty, &[whole]) });
        }
        for (result, name) in operation.append(&mut body, &operands).into_iter().zip(["result", "second result"]) {
            let carrier = self.carrier(body.ty(result));
            let shown = match carrier == body.ty(result) {
                true => vec![(name.to_owned(), result)],
                false => [Op::ZExt, Op::SExt]
                    .map(|op| (format!("{}({name})", op.name()), body.operation(op, carrier, &[result])))
                    .into(),
            };
            for (name, value) in shown {
                let variable = add_variable(&mut source, &name, carrier);
                store_variable(&mut body, pointer, variable, value);
                outputs.push((variable, carrier));
            }
        }
        body.return_values(&[]);
        let function = source.declare("operation");
        source.define(function, body);
        Ok(Problem { target: self.legalize(&source)?, source, function, inputs, outputs })
    }
}
