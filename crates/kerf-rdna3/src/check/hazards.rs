//! The sequences that gfx1100 gets wrong in waves of 32 unless software keeps them apart.
//!
//! 1. The vector ALU reads the result of a transcendental instruction, with at most five of its instructions between
//!    the two, of which at most one is transcendental. A `va_vdst(0)` wait or a vector memory instruction prevents it.
//! 2. A `v_permlane` is the vector ALU's next instruction after a `v_cmpx`.
//! 3. The destination of `v_mad_u64_u32` or `v_mad_i64_i32` overlaps a source. The addend's high register is exempt:
//!    `llc` overlaps it where only the low half of the result is used.

use std::collections::BTreeSet;

use crate::instruction::{Action, Control, CrossLane, Instruction, Movement, Registers, Vector};
use crate::operations::vector::Compute;

const MOST_VECTOR_BETWEEN: u32 = 5;
const MOST_TRANSCENDENTAL_BETWEEN: u32 = 1;

/// A transcendental result that may not have arrived, with the numbers of instructions since.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LateResult {
    register: u32,
    vector_since: u32,
    transcendental_since: u32,
}

#[derive(Clone, Default, PartialEq)]
pub struct Hazards {
    late_results: BTreeSet<LateResult>,
    follows_cmpx: bool,
}

fn is_vector_alu(action: &Action) -> bool {
    match action {
        Action::Vector(_) => true,
        Action::CrossLane(cross_lane) => !cross_lane.movement.uses_lds(),
        Action::Scalar(_) | Action::Control(_) | Action::ScalarLoad(_) | Action::Access(_) => false,
    }
}

fn any_operation(action: &Action, holds: impl Fn(&Vector) -> bool) -> bool {
    matches!(action, Action::Vector(operations) if operations.iter().any(holds))
}

fn is_overlapping_wide_product(vector: &Vector) -> bool {
    let is_wide_product = matches!(vector.compute, Compute::CarryOut(_)) && vector.result.bits() == 64;
    let mut sources = vector.sources.iter().filter_map(|source| source.operand.registers());
    is_wide_product && sources.any(|source| Registers::one(source.first).overlaps(vector.destination))
}

impl Hazards {
    pub fn join(&mut self, other: &Self) {
        self.late_results.extend(&other.late_results);
        self.follows_cmpx |= other.follows_cmpx;
    }

    /// The hazard that the instruction completes, if any.
    pub fn conflict(&self, instruction: &Instruction) -> Option<String> {
        let action = &instruction.action;
        if !is_vector_alu(action) {
            return None;
        }
        let is_read = |late: &&LateResult| instruction.reads.iter().any(|read| read.numbers().contains(&late.register));
        if let Some(late) = self.late_results.iter().find(is_read) {
            let register = Registers::one(late.register);
            Some(format!("{register} is read too soon after a transcendental instruction: it needs va_vdst(0)"))
        } else if self.follows_cmpx
            && matches!(action, Action::CrossLane(CrossLane { movement: Movement::PermuteRow { .. }, .. }))
        {
            Some("v_permlane follows v_cmpx: it needs another vector instruction between them".to_owned())
        } else if any_operation(action, is_overlapping_wide_product) {
            Some("the destination of a 64-bit multiply-add overlaps a source".to_owned())
        } else {
            None
        }
    }

    pub fn advance(&mut self, instruction: &Instruction) {
        let action = &instruction.action;
        if !is_vector_alu(action) {
            let drains = matches!(
                action,
                Action::Access(_)
                    | Action::CrossLane(_)
                    | Action::Control(Control::WaitForVectorResults | Control::InvalidateVectorCache)
            );
            if drains {
                self.late_results.clear();
            }
            return;
        }
        let is_transcendental = any_operation(action, |vector| matches!(vector.compute, Compute::Transcendental(_)));
        let older = self.late_results.iter().map(|late| LateResult {
            register: late.register,
            vector_since: late.vector_since + 1,
            transcendental_since: late.transcendental_since + u32::from(is_transcendental),
        });
        self.late_results = older
            .filter(|late| {
                late.vector_since <= MOST_VECTOR_BETWEEN && late.transcendental_since <= MOST_TRANSCENDENTAL_BETWEEN
            })
            .collect();
        if is_transcendental {
            let written = instruction.writes.iter().flat_map(|registers| registers.numbers());
            self.late_results.extend(written.map(|register| LateResult {
                register,
                vector_since: 0,
                transcendental_since: 0,
            }));
        }
        self.follows_cmpx =
            any_operation(action, |vector| vector.destination == Registers::NULL && vector.mask_out == Registers::EXEC);
    }
}
