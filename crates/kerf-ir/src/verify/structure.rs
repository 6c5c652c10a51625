//! Checks that blocks are whole and that their edges suit their terminators and targets.

use super::{Checked, fault};
use crate::{Block, Effect, Function, Op, Value};

/// Checks what the other checks rely on.
pub(super) fn check_outline(function: &Function) -> Checked {
    if function.blocks.is_empty() {
        return fault(Value(0), "a function has at least one block");
    }
    if let Some(block) = function.block_ids().find(|block| function.body(*block).is_empty()) {
        return fault(Value(0), format_args!("block {} has no terminator", block.0));
    }
    let signature = function.signature;
    if signature.params.len() != function.params(Block::ENTRY).len()
        || signature.results.len() != function.result_types.len()
    {
        return fault(Value(0), "the signature does not say how each parameter and result travels");
    }
    Ok(())
}

pub(super) fn check_instruction(function: &Function, block: Block, value: Value) -> Checked {
    let (body, inst) = (function.body(block), &function[value]);
    if inst.block != block || matches!(inst.op.info().effect, Effect::Constant | Effect::Implicit) {
        return fault(value, format_args!("this `{}` does not belong in the body of its block", inst.op.name()));
    }
    if inst.op.is_terminator() != (value == function.terminator(block)) {
        return fault(value, "a block has one terminator, at its end");
    }
    if inst.op == Op::LandingPad && (value != body[0] || block == Block::ENTRY) {
        return fault(value, "a landing pad comes first in its block, which is not the entry");
    }
    if function.args(value).iter().any(|operand| operand.index() >= function.insts.len()) {
        return fault(value, format_args!("this `{}` lacks an operand", inst.op.name()));
    }
    Ok(())
}

pub(super) fn check_edges(function: &Function, block: Block) -> Checked {
    let (terminator, edges) = (function.terminator(block), function.edges(block));
    let op = function[terminator].op;
    let has_its_edges = match op {
        Op::Jump => edges.len() == 1,
        Op::Branch | Op::Invoke => edges.len() == 2,
        Op::Switch | Op::JumpTable | Op::IndirectJump | Op::AssemblyJump => !edges.is_empty(),
        _ => edges.is_empty(),
    };
    if !has_its_edges {
        return fault(terminator, format_args!("`{}` cannot have {} edges", op.name(), edges.len()));
    }
    for (index, edge) in edges.iter().enumerate() {
        if edge.target == Block::ENTRY || edge.target.index() >= function.blocks.len() {
            return fault(terminator, "an edge leads to a block of its function other than the entry");
        }
        let is_landing_pad =
            !function.landing_pads.is_empty() && function[function.body(edge.target)[0]].op == Op::LandingPad;
        if is_landing_pad != (op == Op::Invoke && index == 1) {
            return fault(terminator, "an `invoke` unwinds to a landing pad, and nothing else leads to one");
        }
        let (arguments, parameters) = (function.edge_args(edge), function.params(edge.target));
        let fits = |(argument, parameter): (&Value, Value)| {
            function.insts.get(argument.index()).is_some_and(|inst| inst.ty == function.ty(parameter))
        };
        if arguments.len() != parameters.len() || !arguments.iter().zip(parameters).all(fits) {
            return fault(
                terminator,
                format_args!("the arguments for block {} do not match its parameters", edge.target.0),
            );
        }
    }
    Ok(())
}
