//! Drops a constant or a copy whose register has that content already. Each branch of a run that leads to one block
//! would otherwise set that block's parameters again:
//!
//! ```text
//! mov r0, -1; test a; jz end; mov r0, -1; test b; jz end
//! ```

use kerf_ir::Block;
use kerf_target::RegisterSet;

use super::{Arrivals, are_same};
use crate::code::{Function, Instruction, Opcode, Operand, Properties};
use crate::isa::InstructionSet;

/// How many instructions are searched for the earlier one.
const WINDOW: usize = 24;
/// The arguments of edges are among so many of a block's last instructions, and after its calls.
const END_OF_BLOCK: usize = 6;

pub(super) fn remove(function: &mut Function, arrivals: &[Arrivals], isa: &InstructionSet) {
    for block in function.block_ids().filter(|block| arrivals[block.index()].count == 1) {
        let code = function.blocks[block.index()].code;
        for index in code.range().rev().take(END_OF_BLOCK) {
            if function.code[index].clobbers != 0 {
                break;
            } else if is_restated(index, block, function, arrivals, isa) {
                let end = &mut function.blocks[block.index()].code.end;
                function.code.copy_within(index + 1..*end as usize, index);
                *end -= 1;
            }
        }
    }
}

#[inline]
fn is_restated(
    index: usize,
    mut block: Block,
    function: &Function,
    arrivals: &[Arrivals],
    isa: &InstructionSet,
) -> bool {
    let own = &function.code[index];
    let is_constant = || {
        isa.properties(own.opcode).contains(Properties::REMATERIALIZABLE)
            && !function.operands(own).iter().any(|operand| operand.is_use())
    };
    if own.opcode != Opcode::MOVE && !is_constant() {
        return false;
    }
    let units = |instruction: &Instruction, is_counted: fn(&&Operand) -> bool| {
        let operands = function.operands(instruction).iter().filter(is_counted);
        operands
            .fold(RegisterSet::EMPTY, |all, operand| all | isa.description.registers.register(operand.register).units)
    };
    let involved = units(own, |operand| operand.is_def() || operand.is_use());
    let (mut before, mut left) = (&function.code[function.blocks[block.index()].code.start as usize..index], WINDOW);
    loop {
        for earlier in before.iter().rev() {
            if units(earlier, |operand| operand.is_def()).overlaps(involved) {
                return are_same(own, earlier, function, isa);
            } else if earlier.clobbers != 0 || earlier.opcode == Opcode::ASSEMBLY || left == 0 {
                return false;
            }
            left -= 1;
        }
        let Arrivals { count: 1, from } = arrivals[block.index()] else { return false };
        if function.blocks[block.index()].is_pinned {
            return false;
        }
        (block, before) = (from, function.body(from));
    }
}
