//! The static checker of waits and hazards.
//!
//! It follows every path through each function, with the loads that may be outstanding and the hazards that may be
//! open, until those sets stop growing. It judges registers only: whether a fence's waits order memory is beyond it.

mod flow;
mod hazards;
mod loads;

use std::collections::{BTreeMap, BTreeSet};

use self::flow::{Graph, Successor};
use self::hazards::Hazards;
use self::loads::Loads;
use crate::fault::{Fault, Result};
use crate::instruction::{Action, Control};
use crate::object::{self, Function};

/// Finds the missing waits and the hazards in a linked or relocatable code object. An error means that it could not be
/// read or decoded.
///
/// Calls are not traced to their targets. So if any call leaves a load outstanding, every device function must wait for
/// all loads before it uses a register. An `s_setpc_b64` is a return if it reads s[30:31], and otherwise a long
/// branch or a tail call: jump tables are not followed.
pub fn check(bytes: &[u8]) -> Result<Vec<Fault>> {
    let functions = object::functions(&object::parse(bytes)?)?;
    let (mut faults, mut hasty_callees, mut hasty_call) = (Vec::new(), Vec::new(), None);
    for function in &functions {
        let graph = Graph::of(function)?;
        let findings = analyze(function, &graph);
        faults.extend(
            findings.faults.into_iter().map(|(address, reason)| Fault::from(reason).at(function.name, address)),
        );
        hasty_call = hasty_call.or(findings.hasty_call.map(|address| (function.name, address)));
        if !function.is_kernel && !waits_on_entry(&graph) {
            hasty_callees.push(function);
        }
    }
    if let Some((caller, address)) = hasty_call {
        let reason =
            format!("it does not wait on entry, and a load is outstanding at the call at {address:#x} in `{caller}`");
        faults.extend(hasty_callees.iter().map(|callee| Fault::from(reason.clone()).at(callee.name, callee.address)));
    }
    Ok(faults)
}

/// An instruction that waits for a load or for a transcendental result.
#[derive(Clone, Debug)]
pub struct Wait {
    /// Where it is in the code.
    pub place: crate::Place,
    /// Where it is in the file.
    pub file_offset: usize,
}

impl Wait {
    /// A copy of the code object in which this wait is an `s_nop`.
    pub fn removed_from(&self, bytes: &[u8]) -> Vec<u8> {
        const S_NOP: u32 = 0xbf80_0000;
        let mut bytes = bytes.to_vec();
        bytes[self.file_offset..][..4].copy_from_slice(&S_NOP.to_le_bytes());
        bytes
    }
}

/// The waits in a code object, for tests that take them out.
pub fn waits(bytes: &[u8]) -> Result<Vec<Wait>> {
    let mut waits = Vec::new();
    for function in object::functions(&object::parse(bytes)?)? {
        for (&address, node) in &Graph::of(&function)?.nodes {
            if let Action::Control(Control::Wait { .. } | Control::WaitForVectorResults) = node.instruction.action {
                let place = crate::Place { function: function.name.to_owned(), address };
                waits.push(Wait { place, file_offset: (function.file_offset + address - function.address) as usize });
            }
        }
    }
    Ok(waits)
}

/// Whether both counters reach zero before any register is used or control moves.
fn waits_on_entry(graph: &Graph) -> bool {
    let (mut has_vmcnt, mut has_lgkmcnt) = (false, false);
    for node in graph.nodes.values() {
        match node.instruction.action {
            Action::Control(Control::Wait { vmcnt, lgkmcnt }) => {
                has_vmcnt |= vmcnt == Some(0);
                has_lgkmcnt |= lgkmcnt == Some(0);
            }
            Action::Control(Control::Nothing | Control::WaitForVectorResults) => {}
            _ => break,
        }
    }
    graph.nodes.is_empty() || has_vmcnt && has_lgkmcnt
}

#[derive(Clone, Default, PartialEq)]
struct State {
    loads: Loads,
    hazards: Hazards,
}

#[derive(Default)]
struct Findings {
    faults: BTreeMap<u64, String>,
    /// A call at which a load may be outstanding.
    hasty_call: Option<u64>,
}

/// The states that are known to reach the starts of blocks, and the blocks whose state has grown since their last walk.
#[derive(Default)]
struct Worklist {
    states: BTreeMap<u64, State>,
    stale: BTreeSet<u64>,
}

impl Worklist {
    fn reach(&mut self, address: u64, mut state: State) {
        if let Some(known) = self.states.get(&address) {
            state.loads.join(&known.loads);
            state.hazards.join(&known.hazards);
            if state == *known {
                return;
            }
        }
        self.states.insert(address, state);
        self.stale.insert(address);
    }
}

fn analyze(function: &Function, graph: &Graph) -> Findings {
    let (mut findings, mut worklist) = (Findings::default(), Worklist::default());
    worklist.reach(function.address, State::default());
    while let Some(mut address) = worklist.stale.pop_first() {
        let mut state = worklist.states[&address].clone();
        while let Some(node) = graph.nodes.get(&address) {
            let instruction = &node.instruction;
            if let Some(reason) = state.loads.conflict(instruction).or_else(|| state.hazards.conflict(instruction)) {
                findings.faults.insert(address, reason);
            }
            state.loads.advance(instruction);
            state.hazards.advance(instruction);
            match (node.successor, state.loads.any()) {
                (Some(Successor::Branch(target)), _) => worklist.reach(target, state.clone()),
                (Some(Successor::Callee), outstanding) => {
                    findings.hasty_call = findings.hasty_call.or(outstanding.map(|_| address));
                    state = State::default();
                }
                (Some(Successor::Caller), Some(register)) => {
                    findings.faults.insert(address, format!("it returns while a load to {register} is outstanding"));
                }
                (Some(Successor::Caller) | None, _) => {}
            }
            if !node.falls_through {
                break;
            }
            address += instruction.size;
            if graph.targets.contains(&address) {
                worklist.reach(address, state);
                break;
            }
        }
    }
    findings
}
