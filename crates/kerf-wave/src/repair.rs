//! Lets the allocator's copies, spills and constants run in the right lanes.
//!
//! The allocator has taken each edge for a way that control goes. That is so for a lane, and for the scalar registers. But
//! the vector code that it puts on the edge around an `if` is for the lanes that skip it, even when the wave does not. And
//! what it puts at the start of the block after an `if` or a loop is for all the lanes that are about to be on again.

use kerf_code::{Function, Instruction, Operand, Role};
use kerf_ir::{Block, Span};
use kerf_target::{OpcodeInfo, RegisterSet, WaveStep};

use crate::{Machine, spills};

/// What [`repair`] needs to know of a function's registers.
#[derive(Clone, Copy)]
pub struct Allocated {
    /// What is known of each opcode.
    pub opcodes: &'static [OpcodeInfo],
    /// The units of the vector registers.
    pub vectors: RegisterSet,
    /// Those of them that keep their contents during the function's calls.
    pub lasting: RegisterSet,
    /// Whether the function has a caller, whose other lanes may be using any vector register.
    pub has_caller: bool,
}

impl Allocated {
    /// Whether an instruction that the allocator has added works on vector registers.
    pub(crate) fn is_vector(&self, instruction: &Instruction, function: &Function, machine: Machine) -> bool {
        let units = |operand: &Operand| machine.description.registers.register(operand.register).units;
        function.operands(instruction).first().is_some_and(|operand| units(operand).overlaps(self.vectors))
    }
}

/// Gives one more than the highest encoding of the vector registers that now hold spilled scalars. The error completes
/// "the function …".
pub fn repair(function: &mut Function, allocated: Allocated, machine: Machine) -> Result<u16, &'static str> {
    for block in function.block_ids() {
        hoist_skipping_code(function, block, allocated, machine);
        rejoin_first(function, block, allocated, machine);
    }
    spills::move_to_lanes(function, allocated, machine)
}

pub(crate) fn replace_body(function: &mut Function, block: Block, body: impl IntoIterator<Item = Instruction>) {
    function.blocks[block.index()].code = Span::push(&mut function.code, body);
}

fn rejoin_place(function: &Function, block: Block, machine: Machine) -> Option<usize> {
    function.body(block).iter().position(|instruction| instruction.opcode == machine.wave.step(WaveStep::Rejoin))
}

fn hoist_skipping_code(function: &mut Function, block: Block, allocated: Allocated, machine: Machine) {
    let (&branch, before) = function.body(block).split_last().expect("a block ends with a terminator");
    if branch.opcode != machine.wave.step(WaveStep::Narrow) {
        return;
    }
    let (mut body, edge_block) = (before.to_vec(), function.edges(block)[1].target);
    if rejoin_place(function, edge_block, machine).is_some() {
        return;
    }
    let (vector, scalar): (Vec<_>, Vec<_>) =
        function.body(edge_block).iter().partition(|instruction| allocated.is_vector(instruction, function, machine));
    if vector.is_empty() {
        return;
    }
    let mask = Operand::physical(function.operands(&branch)[0].register, Role::Use);
    body.push(function.instruction(machine.wave.step(WaveStep::EnterOthers), &[mask], &[]));
    body.extend(vector);
    body.extend([function.instruction(machine.wave.step(WaveStep::LeaveOthers), &[], &[]), branch]);
    replace_body(function, block, body);
    replace_body(function, edge_block, scalar);
}

/// The allocator's code for one bank never reads the other, so the two can be taken apart.
fn rejoin_first(function: &mut Function, block: Block, allocated: Allocated, machine: Machine) {
    let Some(place) = rejoin_place(function, block, machine).filter(|&place| place > 0) else { return };
    let mut start = function.body(block)[..=place].to_vec();
    start.sort_by_key(|instruction| allocated.is_vector(instruction, function, machine));
    let first = function.blocks[block.index()].code.start as usize;
    function.code[first..][..=place].copy_from_slice(&start);
}
