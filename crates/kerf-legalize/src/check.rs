//! Checks the legalizer's output against the contract.

use kerf_ir::{Duty, Function, Op, Value};
use kerf_target::Cell;

use crate::Contract;

impl Contract {
    /// The first instruction of `function` that the selector may not take, if there is one.
    pub fn first_illegal(&self, function: &Function) -> Option<Value> {
        function.order.iter().copied().find(|&value| !self.takes_instruction(function, value))
    }

    fn takes_instruction(&self, function: &Function, value: Value) -> bool {
        let (inst, operands) = (&function[value], function.args(value));
        let is_held = |value| self.is_register(function.ty(value)) || self.is_mask_register(function.ty(value));
        if !function.results(value).chain(operands.iter().copied()).all(is_held) {
            return false;
        }
        match inst.op {
            op if op.info().duty == Duty::Structural => true,
            Op::Shuffle => self.shuffles().any(|form| form.ty == inst.ty && form.find(function.mask(value)).is_some()),
            _ => {
                let last_operand = operands.last().and_then(|&last| function.constant(last));
                self.takes(Cell::of(function, value), last_operand, inst.data)
            }
        }
    }
}
