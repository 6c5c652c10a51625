//! Moves the step of a variable behind the last use of its old value, so that both can have one register:
//!
//! ```text
//! next = p + 1; x = load p; jump loop(next)    becomes    x = load p; next = p + 1; jump loop(next)
//! ```

use kerf_ir::Block;

use crate::code::{Function, Instruction, Properties, Virtual};
use crate::isa::InstructionSet;

/// How far a step may move.
const WINDOW: usize = 32;

/// Moves the pure instruction with this index, if it has one input.
pub(super) fn delay(block: Block, index: usize, function: &mut Function, isa: &InstructionSet) {
    let (step, end) = (function.code[index], function.blocks[block.index()].code.end as usize);
    let (result, inputs) = function.operands(&step).split_first().expect("a pure instruction has a result");
    let mut inputs = inputs.iter().filter(|input| input.is_use());
    let (Some(input), None) = (inputs.next(), inputs.next()) else { return };
    let reads = |instruction: &Instruction, value: Virtual| {
        function.operands(instruction).iter().any(|operand| operand.is_use() && operand.value() == value)
    };
    let is_passable = |&at: &usize| {
        let other = &function.code[at];
        !reads(other, result.value()) && other.clobbers == 0
    };
    let passable = (index + 1..end - 1).take(WINDOW).take_while(is_passable);
    let Some(last_use) = passable.filter(|&at| reads(&function.code[at], input.value())).last() else { return };
    let disturbs_flags = isa.properties(step.opcode).contains(Properties::WRITES_FLAGS)
        && [index, last_use].iter().any(|&at| isa.may_read_flags(&function.code[at + 1..end]));
    let is_bound =
        |at: usize| isa.properties(function.code[at].opcode).intersects(Properties::SKIPS | Properties::PINNED);
    if !disturbs_flags && !is_bound(last_use) {
        function.code[index..=last_use].rotate_left(1);
    }
}
