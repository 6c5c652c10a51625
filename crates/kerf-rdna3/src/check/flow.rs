//! A function's control-flow graph, found by following its branches from its entry.

use std::collections::{BTreeMap, BTreeSet};

use crate::decode::decode;
use crate::fault::{Fault, Result};
use crate::instruction::{Action, Condition, Control, Instruction, Operand, Registers, Scalar};
use crate::object::Function;

/// The number of the trap that aborts the kernel. Others, such as a debugger's, may return.
const ABORT: u32 = 2;

/// Where an instruction can lead, apart from the next one.
#[derive(Clone, Copy)]
pub enum Successor {
    Branch(u64),
    Callee,
    Caller,
}

pub struct Node {
    pub instruction: Instruction,
    pub successor: Option<Successor>,
    pub falls_through: bool,
}

#[derive(Default)]
pub struct Graph {
    /// The instructions that can be reached, by their addresses.
    pub nodes: BTreeMap<u64, Node>,
    pub targets: BTreeSet<u64>,
}

impl Graph {
    pub fn of(function: &Function) -> Result<Self> {
        let extent = function.address..function.address + function.code.len() as u64;
        let (mut graph, mut pending) = (Self::default(), vec![function.address]);
        if function.is_kernel && extent.is_empty() {
            return Err(Fault::from("the kernel's symbol has no size".to_owned()).at(function.name, function.address));
        }
        while let Some(address) = pending.pop() {
            // Control leaves by the end only where the source has `unreachable`.
            if address == extent.end || graph.nodes.contains_key(&address) {
                continue;
            }
            let blame = |fault: Fault| fault.at(function.name, address);
            let instruction = decode(&function.code[(address - extent.start) as usize..]).map_err(blame)?;
            let next = address + instruction.size;
            let (successor, falls_through) = match instruction.action {
                Action::Control(Control::Branch { condition, distance }) => {
                    (Some(Successor::Branch(next.wrapping_add_signed(distance))), condition != Condition::Always)
                }
                Action::Control(Control::SetPc(target)) => match graph.computed_address(address, target) {
                    Some(target) if target > extent.start && target < extent.end => {
                        (Some(Successor::Branch(target)), false)
                    }
                    _ if function.is_kernel => {
                        return Err(blame("the checker cannot follow this jump".to_owned().into()));
                    }
                    _ if target == Registers::RETURN_ADDRESS => (Some(Successor::Caller), false),
                    _ => (Some(Successor::Callee), false),
                },
                Action::Control(Control::SwapPc { .. } | Control::Call { .. }) => (Some(Successor::Callee), true),
                Action::Control(Control::End | Control::CodeEnd | Control::Trap(ABORT)) => (None, false),
                _ => (None, true),
            };
            if let Some(Successor::Branch(target)) = successor {
                if target < extent.start || target > extent.end {
                    return Err(blame("the branch leaves its function".to_owned().into()));
                }
                graph.targets.insert(target);
                pending.push(target);
            }
            pending.extend(falls_through.then_some(next));
            graph.nodes.insert(address, Node { instruction, successor, falls_through });
        }
        Ok(graph)
    }

    /// The target of a long branch, which is `s_getpc_b64`, an addition to each half, and the `s_setpc_b64` at
    /// `address`.
    fn computed_address(&self, address: u64, pair: Registers) -> Option<u64> {
        let mut writers = self
            .nodes
            .range(..address)
            .rev()
            .filter(|(_, node)| node.instruction.writes.iter().any(|written| written.overlaps(pair)));
        let (_high, (_, low), (start, getpc)) = (writers.next()?, writers.next()?, writers.next()?);
        match (&getpc.instruction.action, &low.instruction.action) {
            // A distance of zero is one that a relocation has yet to fill in.
            (
                Action::Control(Control::GetPc(_)),
                Action::Scalar(Scalar {
                    sources: [_, Operand::Literal(distance @ 1..) | Operand::Inline(distance @ 1..)],
                    ..
                }),
            ) => Some((start + getpc.instruction.size).wrapping_add_signed((*distance as i32).into())),
            _ => None,
        }
    }
}
