//! A check for every operation: on the types of the machine's registers, on C's types, and on one of an odd width.

use std::collections::BTreeSet;

use kerf_ir::{DataKind, Domain, Effect, Op, Term, Type};
use kerf_target::Cell;

use super::check::{Plan, Subject};
use super::draft::{Draft, Draw};
use crate::{Bench, Operation};

const GROUP: &str = "cells";

/// Whether an operation computes from its operands and from memory, and has only one right result.
pub fn is_certain(Cell { op, ty, .. }: Cell) -> bool {
    use Op::*;
    let info = op.info();
    let is_pure = matches!(info.effect, Effect::Pure | Effect::Commutative | Effect::Traps);
    let is_plain_access = (Load..=TruncStore).contains(&op);
    let is_atomic = (AtomicLoad..=CompareExchange).contains(&op) && ty.bits().is_power_of_two() && !ty.is_vector();
    let is_access = (is_plain_access || is_atomic) && ty.element_bits().is_multiple_of(8);
    let is_inexact = (Sin..=PowI).contains(&op) || op == FMulAdd || op == Reduce && ty.is_float();
    // Not all bits are a number of the x87 format.
    let is_open = op == AnyExt || op == Bitcast && ty.element() == Type::F80;
    let has_list = info.operands.iter().chain(info.results).any(|&term| term == Term::List);
    (is_pure || is_access)
        && info.domains[0] != Domain::None
        && !is_inexact
        && !is_open
        && !has_list
        && !matches!(op, VScale | RotateCarry)
}

pub fn plans(bench: &Bench) -> Vec<Plan> {
    let word = bench.word();
    let usual = [Type::I8, Type::I16, Type::I32, Type::I64, Type::int(word.bits() + 5), Type::F32, Type::F64];
    let registers = bench.contract.register_types().into_iter().filter(|ty| !ty.is_scalable());
    let mut types: Vec<_> = registers.chain(usual).collect::<BTreeSet<_>>().into_iter().collect();
    types.sort_by_key(|&ty| (!bench.contract.is_register(ty), ty.is_vector(), ty.is_float(), ty.bits()));

    let mut plans: Vec<_> = types.iter().flat_map(|&ty| constants(bench, ty)).collect();
    for (&ty, &op) in types.iter().flat_map(|ty| Op::ALL.iter().map(move |op| (ty, op))) {
        let others = if op.info().domains[1] == Domain::None { &[Type::VOID][..] } else { &types };
        let forms = 0..op.info().form.names().len().max(1) as u8;
        let cells = others.iter().flat_map(|&other| forms.clone().map(move |form| Cell { op, ty, other, form }));
        for cell in cells.filter(|&cell| is_certain(cell) && suits_domains(cell)) {
            let operations = numbers(cell, word)
                .into_iter()
                .filter_map(|numbers| Operation { cell, numbers, addressing: bench.addressing() }.checked().ok());
            plans.extend(operations.map(|operation| plan(bench, &operation)));
        }
    }
    plans
}

fn suits_domains(cell: Cell) -> bool {
    let suits = |(domain, ty): (Domain, Type)| match domain {
        Domain::Int => ty.is_int(),
        Domain::Float => ty.is_float(),
        Domain::None | Domain::Any => true,
    };
    cell.op.info().domains.into_iter().zip([cell.ty, cell.other]).all(suits)
}

/// What follows `by` in each of a cell's checks.
fn numbers(Cell { op, ty, other, .. }: Cell, word: Type) -> Vec<Vec<i64>> {
    let lanes = i64::from(ty.lanes());
    match op {
        Op::Shuffle if ty == other && ty.is_vector() => {
            vec![(0..lanes).map(|lane| (3 * lane + 1) % (2 * lanes)).collect()]
        }
        Op::IsFpClass => vec![vec![0x0a5], vec![0x35a]],
        _ if (Op::UMulFix..=Op::SDivFixSat).contains(&op) => vec![vec![i64::from(ty.element_bits() / 2)]],
        _ if (Op::Mul..=Op::AShr).contains(&op) && ty.element_bits() >= word.bits() => vec![vec![], vec![7]],
        _ => vec![vec![]],
    }
}

fn plan(bench: &Bench, operation: &Operation) -> Plan {
    let (mut draft, Cell { op, ty, .. }) = (Draft::new(bench.addressing(), bench.word()), operation.cell);
    let mut operands = Vec::new();
    for (index, (input, &term)) in operation.inputs().into_iter().zip(op.info().operands).enumerate() {
        let (is_address, draw) = ((term, op.info().data) == (Term::Pointer, DataKind::Memory), Draw::of(op, ty, index));
        operands.push(if is_address { draft.memory(ty, draw) } else { draft.input(input, draw) });
    }
    operation.append(&mut draft.body, &operands).into_iter().for_each(|result| draft.output(result));
    Plan { group: GROUP, name: operation.to_string(), rule: None, subject: Subject::Built(draft.into()) }
}

/// The integers around each power of two, where one way to make a constant gives way to the next.
fn constants(bench: &Bench, ty: Type) -> impl Iterator<Item = Plan> {
    let is_held = ty.is_int() && !ty.is_vector() && bench.contract.is_register(ty);
    (1..if is_held { ty.bits().min(64) } else { 0 }).map(move |exponent| {
        let (mut draft, power) = (Draft::new(bench.addressing(), bench.word()), 1i64 << exponent);
        for number in [power, power.wrapping_neg()]
            .into_iter()
            .flat_map(|middle| [-1, 0, 1].map(|step| middle.wrapping_add(step)))
        {
            let constant = draft.body.new_constant(ty, number);
            draft.output(constant);
        }
        let name = format!("const {ty} around 2^{exponent}");
        Plan { group: GROUP, name, rule: None, subject: Subject::Built(draft.into()) }
    })
}
