//! Makes allocated code shorter, before its frame is placed and its blocks are ordered.

mod restated;
mod tails;

use kerf_ir::{Block, refill};

pub(crate) use self::tails::{Goal, Merge};
use crate::code::{Function, Instruction, Operand, Role};
use crate::isa::InstructionSet;

/// The edges into a block.
#[derive(Clone, Copy)]
struct Arrivals {
    count: u32,
    /// The source of one of them.
    from: Block,
}

/// The memory for shrinking.
#[derive(Default)]
pub(crate) struct Shrinker {
    /// By block.
    arrivals: Vec<Arrivals>,
    merger: tails::Merger,
}

impl Shrinker {
    /// Returns the tails that it has merged.
    pub fn run(&mut self, function: &mut Function, isa: &InstructionSet, goal: Goal) -> &[Merge] {
        refill(&mut self.arrivals, function.blocks.len(), Arrivals { count: 0, from: Block::NONE });
        for from in function.block_ids() {
            for edge in function.edges(from) {
                let arrivals = &mut self.arrivals[edge.target.index()];
                *arrivals = Arrivals { count: arrivals.count + 1, from };
            }
        }
        restated::remove(function, &self.arrivals, isa);
        self.merger.run(function, &self.arrivals, isa, goal)
    }
}

/// What an allocated operand refers to, as a number.
#[inline]
fn place(operand: &Operand) -> u64 {
    let number = match operand.role {
        Role::Slot | Role::Spilled => operand.id,
        Role::Absent => 0,
        Role::Use | Role::Def | Role::EarlyDef | Role::Reserved => operand.register.0.into(),
    };
    u64::from(number) << 8 | operand.role as u64
}

fn fields<'a>(instruction: &Instruction, function: &'a Function, isa: &InstructionSet) -> &'a [i64] {
    &function.fields(instruction)[..isa.info(instruction.opcode).field_count.into()]
}

/// Whether two allocated instructions are the same.
#[inline]
fn are_same(first: &Instruction, second: &Instruction, function: &Function, isa: &InstructionSet) -> bool {
    (first.opcode, first.clobbers) == (second.opcode, second.clobbers)
        && function.operands(first).iter().map(place).eq(function.operands(second).iter().map(place))
        && fields(first, function, isa) == fields(second, function, isa)
}
