//! Checks a function's constants, and that each symbol, slot and label that it names exists.

use super::{Checked, fault};
use crate::{Access, Block, Clause, DataKind, Function, GlobalId, GlobalKind, Inst, Module, Op, Symbol, Type, Value};

pub(super) fn check(module: &Module, id: GlobalId, function: &Function) -> Checked {
    let exists = |symbol: Symbol| match symbol {
        Symbol::Global(global) => global.index() < module.globals.len(),
        Symbol::Runtime(index) => (index as usize) < function.runtime_names.len(),
    };
    for (index, inst) in function.insts.iter().enumerate() {
        let is_known = match inst.op.info().data {
            DataKind::Symbol => exists(inst.symbol()),
            DataKind::Slot => (inst.data as usize) < function.slots.len(),
            DataKind::BigConstant => (inst.data as usize) < function.big_constants.len(),
            _ => !inst.op.takes_list() || function.lists.get(inst.list().range()).is_some(),
        };
        if !is_known {
            return fault(Value::new(index), format_args!("this `{}` names nothing that exists", inst.op.name()));
        }
        if !has_right_type(module, function, inst) {
            return fault(Value::new(index), format_args!("this `{}` cannot give a `{}`", inst.op.name(), inst.ty));
        }
    }
    let mut caught = function.landing_pads.iter().flat_map(|pad| &pad.clauses).flat_map(|clause| match clause {
        Clause::Catch(symbol) => std::slice::from_ref(symbol),
        Clause::Filter(symbols) => symbols,
    });
    if !caught.all(|symbol| symbol.is_none_or(exists)) {
        return fault(Value(0), "a landing pad names a type that does not exist");
    }
    let is_own_label = |&(label, block): &(GlobalId, Block)| {
        let is_label =
            module.globals.get(label.index()).is_some_and(|label| label.kind == GlobalKind::Label { function: id });
        is_label && block != Block::ENTRY && block.index() < function.blocks.len()
    };
    if !function.labels.iter().all(is_own_label) {
        return fault(Value(0), "a label belongs to its function, and names a block other than the entry");
    }
    Ok(())
}

fn has_right_type(module: &Module, function: &Function, inst: &Inst) -> bool {
    let is_thread_local = || matches!(inst.symbol(), Symbol::Global(global) if module[global].thread_local.is_some());
    let is_narrow =
        || matches!(inst.symbol(), Symbol::Global(global) if module[global].space != 0 && inst.ty == Type::I32);
    match inst.op {
        Op::Symbol => {
            (inst.ty == module.addressing.pointer || is_narrow()) && usize::from(inst.form) < Access::ALL.len()
        }
        Op::Slot => inst.ty == module.addressing.pointer,
        Op::ThreadLocal => is_thread_local(),
        Op::Const | Op::Undef | Op::Param | Op::Result => inst.ty != Type::VOID,
        Op::BigConst => inst.ty.element_bits() > 64,
        Op::ConstVector => {
            let lanes = &function.lists[inst.list().range()];
            let is_lane = |lane: &Value| {
                function
                    .insts
                    .get(lane.index())
                    .is_some_and(|lane| lane.op.is_constant() && lane.ty == inst.ty.element())
            };
            inst.ty == inst.ty.vector(lanes.len() as u32) && !lanes.is_empty() && lanes.iter().all(is_lane)
        }
        _ => true,
    }
}
