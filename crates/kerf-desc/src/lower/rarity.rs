//! Finds the instructions that compiled code never has. They need no Rust of their own, which keeps builds short.

use kerf_target::{FrameSetting, Opcode};

use crate::model::{Machine, Step};

/// For each instruction, whether only assembly text can ask for it.
pub fn rare_instructions(machine: &Machine) -> Vec<bool> {
    let rules = machine.rules.iter().chain(machine.operands.iter().flat_map(|operand| &operand.arms));
    let steps = rules.flat_map(|rule| &rule.steps).chain(machine.sequences.iter().flat_map(|sequence| &sequence.steps));
    let rewritten = machine.rewrites.iter().filter_map(|rewrite| rewrite.result.as_ref());
    let mut pending: Vec<_> = steps.chain(rewritten).filter_map(Step::instruction).collect();
    pending.extend(
        machine
            .copies
            .iter()
            .flat_map(|copies| copies.instructions.into_iter().chain(copies.exchange))
            .chain(machine.jump),
    );
    let of_frames = machine.frame.iter().flat_map(|(_, setting)| opcodes(setting));
    pending.extend(of_frames.map(|opcode| usize::from(opcode - Opcode::SHARED)));

    let mut is_rare = vec![true; machine.instructions.len()];
    while let Some(index) = pending.pop() {
        if std::mem::take(&mut is_rare[index]) {
            let instruction = &machine.instructions[index];
            let steps = instruction.expansion.iter().chain(&instruction.inverse).flatten();
            pending.extend(steps.filter_map(Step::instruction));
            pending.extend(instruction.reach.and_then(|reach| reach.longer));
            pending.extend(instruction.memory_form.map(|form| form.instruction));
        }
    }
    is_rare
}

fn opcodes(setting: &FrameSetting) -> Vec<u16> {
    match *setting {
        FrameSetting::Role(..) | FrameSetting::Size(..) | FrameSetting::UpperHalves(_) => Vec::new(),
        FrameSetting::Step(_, opcode) => vec![opcode],
        FrameSetting::Pairs(pairs) => vec![pairs.save, pairs.restore],
        FrameSetting::Special(special) => vec![special.save, special.restore],
        FrameSetting::Handler(handler) => vec![handler.enter, handler.leave],
        FrameSetting::WindowExit(_, leaving) => vec![leaving],
        FrameSetting::Window(..) | FrameSetting::WindowLocals(_) => Vec::new(),
    }
}
