//! The `clear_wide` step, such as `vzeroupper`. Other functions may be slow while the upper part of a register is in use.

use kerf_target::{FrameSize, FrameStepKind};

use crate::code::layout::FollowedEdges;
use crate::code::{Function, Instruction, Opcode, Properties};
use crate::frame::Needs;
use crate::isa::InstructionSet;
use crate::{Line, Subtarget, reference};

/// Clears the upper parts before each call and exit that they may be in use at. No vector register survives a call,
/// so nothing is lost, unless the function passes a wide value on, or it or a callee has a convention that keeps them.
pub(super) fn clear_before_leaving(lines: &mut Vec<Line>, function: &Function, needs: &Needs, subtarget: &Subtarget) {
    let Some(clear) = subtarget.frame.step(FrameStepKind::ClearWide) else { return };
    let (isa, narrow) = (subtarget.target.instructions, subtarget.frame.size(FrameSize::NarrowPart) as u16);
    if needs.widest_value <= narrow || needs.widest_passed > narrow || needs.keeps_vectors {
        return;
    }
    let (starts_in_use, mut may_be_in_use) = (blocks_that_start_in_use(function, isa, narrow), false);
    let mut places = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if line.opcode == Opcode::LABEL {
            let block = reference::index(line.fields[0]) as usize;
            may_be_in_use = starts_in_use.get(block).copied().unwrap_or(may_be_in_use);
        } else if !isa.properties(line.opcode).intersects(Properties::CALL | Properties::EXIT) {
            may_be_in_use = may_be_in_use || is_wide(line.opcode, isa, narrow);
        } else if std::mem::take(&mut may_be_in_use) {
            places.push(index);
        }
    }
    insert_at(lines, &places, Line::new(Opcode(clear), &[], &[]));
}

/// Puts a copy of `new` before the line at each of some ascending places.
fn insert_at(lines: &mut Vec<Line>, places: &[usize], new: Line) {
    let mut end = lines.len();
    lines.resize(end + places.len(), new);
    for (earlier, &place) in places.iter().enumerate().rev() {
        lines.copy_within(place..end, place + earlier + 1);
        (lines[place + earlier], end) = (new, place);
    }
}

fn is_wide(opcode: Opcode, isa: &InstructionSet, narrow: u16) -> bool {
    opcode.0 >= Opcode::SHARED && isa.form(opcode).operands.iter().any(|operand| operand.info.bytes > narrow)
}

/// By block: whether a path without a call leads there from a wide instruction.
fn blocks_that_start_in_use(function: &Function, isa: &InstructionSet, narrow: u16) -> Vec<bool> {
    // Whether the upper parts are in use after an instruction, if it decides that.
    let effect = |instruction: &Instruction| match instruction.opcode {
        Opcode::MOVE | Opcode::SPILL | Opcode::RELOAD => {
            (function.fields(instruction)[0] > narrow.into()).then_some(true)
        }
        Opcode::ASSEMBLY => Some(true),
        opcode if isa.properties(opcode).contains(Properties::CALL) => Some(false),
        opcode => is_wide(opcode, isa, narrow).then_some(true),
    };
    let ends: Vec<_> = function.block_ids().map(|block| function.body(block).iter().rev().find_map(effect)).collect();
    let mut work: Vec<_> = function.block_ids().filter(|block| ends[block.index()] == Some(true)).collect();
    let (mut starts_in_use, mut followed) = (vec![false; ends.len()], FollowedEdges::default());
    while let Some(block) = work.pop() {
        for target in followed.fresh(function, block).iter().map(|edge| edge.target) {
            if !std::mem::replace(&mut starts_in_use[target.index()], true) && ends[target.index()].is_none() {
                work.push(target);
            }
        }
    }
    starts_in_use
}
