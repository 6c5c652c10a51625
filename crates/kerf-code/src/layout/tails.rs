//! Replaces a jump to a short block with a copy of that block.
//!
//! An interpreter's dispatch gains most: each copy of its indirect jump is predicted by itself.

use kerf_ir::{Block, Span};

use super::{Ending, Style};
use crate::Environment;
use crate::{Function, Instruction, Opcode, Properties};

/// The most instructions that are copied with an indirect jump.
const DISPATCH_LIMIT: usize = 20;
/// The same with a conditional branch or a return.
const SHORT_LIMIT: usize = 3;
/// A block gets an indirect jump of its own if it runs this often, compared with the jump's average target.
const LEAST_SHARE: f32 = 0.25;
/// It gets a conditional branch of its own if it runs this often for each call of the function.
const LEAST_FREQUENCY: f32 = 0.5;

/// Copies tails into the blocks of `order`, and takes the jumps that go from `arrivals`.
pub fn duplicate(
    function: &mut Function,
    environment: &Environment<'_>,
    style: Style,
    order: &[Block],
    arrivals: &mut [u32],
) {
    let first_copy = function.code.len() as u32;
    for (place, &block) in order.iter().enumerate() {
        if arrivals[block.index()] == 0 || Ending::of(block, function, environment) != Ending::Jump {
            continue;
        }
        let (target, next) = (function.edges(block)[0].target, order.get(place + 1).copied());
        let (own, tail) = (function.blocks[block.index()], function.blocks[target.index()]);
        // A block that has got a copy of the jump is one of its targets itself.
        let average_target = tail.frequency / if tail.code.start >= first_copy { 1.0 } else { tail.edges.len() as f32 };
        let limit = match Ending::of(target, function, environment) {
            _ if next == Some(target) || own.is_cold => continue,
            Ending::Indirect if own.frequency >= LEAST_SHARE * average_target => DISPATCH_LIMIT,
            Ending::Final if tail.code.len() == 1 && has_left_frame(block, function) => 1,
            Ending::Branch if own.frequency < LEAST_FREQUENCY => continue,
            Ending::Branch if function.edges(target).iter().any(|edge| Some(edge.target) == next) => SHORT_LIMIT + 1,
            // The copy needs a jump after it, which pays only in a loop.
            Ending::Branch if own.frequency > 2.0 => SHORT_LIMIT,
            Ending::Final if style.has_short_returns => SHORT_LIMIT,
            _ => continue,
        };
        let copies_calls = limit == DISPATCH_LIMIT && !function.labels.is_empty() && !function.has_unique_sites;
        if tail.code.len() > limit || !function.body(target).iter().all(|one| may_copy(one, copies_calls, environment))
        {
            continue;
        }
        let start = function.code.len();
        function.code.extend_from_within(own.code.start as usize..own.code.end as usize - 1);
        for index in tail.code.range() {
            let (original, first) = (function.code[index], function.operands.len());
            function.operands.extend_from_within(original.operands.range());
            function.code.push(Instruction { operands: Span::new(first, function.operands.len()), ..original });
        }
        let data = &mut function.blocks[block.index()];
        (data.code, data.edges) = (Span::new(start, function.code.len()), tail.edges);
        // The original's successors keep their counts even if it goes, since the copy leads to them.
        arrivals[target.index()] -= 1;
    }
}

fn has_left_frame(block: Block, function: &Function) -> bool {
    function.body(block)[0].opcode == Opcode::EPILOGUE
}

fn may_copy(instruction: &Instruction, copies_calls: bool, environment: &Environment<'_>) -> bool {
    instruction.opcode.0 >= Opcode::SHARED
        && (copies_calls || !environment.opcode(instruction.opcode).properties.contains(Properties::CALL))
        || [Opcode::MOVE, Opcode::EXCHANGE, Opcode::SPILL, Opcode::RELOAD].contains(&instruction.opcode)
}
