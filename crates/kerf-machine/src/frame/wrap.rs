//! Places the prologue. It goes into the latest block outside all loops that dominates every use of the frame, so that
//! early exits run without one. The frame then exists in exactly the blocks that this block dominates.

use kerf_ir::{Block, Cfg, Dominators, FunctionFlags, Loops, Span, refill};
use kerf_target::RegisterSet;

use super::Frame;
use crate::Subtarget;
use crate::code::{BlockData, Edge, Function, Instruction, Opcode, Properties, Role};

/// A larger frame may need a scratch register to make, and only the function's entry is sure to have one.
const MAX_WRAPPED_BYTES: u64 = 1024;

/// The memory for placing prologues.
#[derive(Default)]
pub struct Wrapper {
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
    /// By block: the one that removes the frame on the way there, if there is one.
    exits: Vec<Block>,
}

impl Wrapper {
    /// Adds [`Opcode::PROLOGUE`], and [`Opcode::EPILOGUE`] on the edges that leave the frame's blocks.
    pub fn run(&mut self, function: &mut Function, frame: &Frame, subtarget: &Subtarget, optimize: bool) {
        let home = if optimize { self.find_home(function, frame, subtarget) } else { Block::ENTRY };
        let prologue = function.instruction(Opcode::PROLOGUE, &[], &[]);
        prepend(function, home, prologue);
        if home == Block::ENTRY {
            return;
        }
        refill(&mut self.exits, function.blocks.len(), Block::NONE);
        for &block in self.cfg.order().iter().filter(|&&block| self.dominators.dominates(home, block)) {
            for index in function.blocks[block.index()].edges.range() {
                let (Edge { target, probability, .. }, from) = (function.edges[index], function.blocks[block.index()]);
                if self.dominators.dominates(home, target) {
                    continue;
                }
                let exit = &mut self.exits[target.index()];
                if *exit == Block::NONE {
                    *exit = add_exit(function, target);
                }
                function.edges[index].target = *exit;
                let data = &mut function.blocks[exit.index()];
                data.frequency += from.frequency * probability;
                data.is_cold &= from.is_cold;
            }
        }
    }

    fn find_home(&mut self, function: &Function, frame: &Frame, subtarget: &Subtarget) -> Block {
        let file = &subtarget.target.description.registers;
        let saved = frame.saves.iter().map(|save| save.register).collect::<RegisterSet>();
        let uses_frame = |instruction: &Instruction| {
            instruction.clobbers != 0
                || subtarget.target.instructions.properties(instruction.opcode).contains(Properties::CALL)
                || function.operands(instruction).iter().any(|operand| match operand.role {
                    Role::Slot | Role::Spilled => true,
                    Role::Use | Role::Def | Role::EarlyDef => file.register(operand.register).units.overlaps(saved),
                    Role::Reserved | Role::Absent => false,
                })
        };
        let needs_frame = |block: Block| function.body(block).iter().any(uses_frame);
        let is_ordinary = !frame.needs.has_frame_pointer()
            && !frame.has_window
            && frame.needs.below_incoming == 0
            && frame.size <= MAX_WRAPPED_BYTES
            && !frame.needs.convention.is_handler()
            && subtarget.conventions.variant(frame.needs.convention).is_none()
            && !frame.needs.flags.intersects(FunctionFlags::KEEPS_REGISTERS | FunctionFlags::ALWAYS_SIGN_RETURN)
            && !frame.needs_probes(frame.shape.end, subtarget)
            && !function.calls_returns_twice;
        if frame.is_empty() || !is_ordinary || !function.labels.is_empty() || needs_frame(Block::ENTRY) {
            return Block::ENTRY;
        }
        self.cfg.compute(function);
        self.dominators.compute(&self.cfg);
        let mut home = None;
        for &block in self.cfg.order() {
            if home.is_none_or(|home| !self.dominators.dominates(home, block)) && needs_frame(block) {
                home = Some(home.map_or(block, |home| self.dominators.common(home, block)));
            }
        }
        let mut home = home.unwrap_or(Block::ENTRY);
        if home != Block::ENTRY {
            self.loops.compute(&self.cfg, &self.dominators);
            while self.loops.depth(home) > 0 || home != Block::ENTRY && function.blocks[home.index()].is_pinned {
                home = self.dominators.parent(home);
            }
        }
        if frame.needs.slot_bytes > 0 && self.may_outlive(function, home, subtarget) { Block::ENTRY } else { home }
    }

    /// Whether a pointer to a local could be followed after control has left the blocks that `home` dominates.
    fn may_outlive(&self, function: &Function, home: Block, subtarget: &Subtarget) -> bool {
        let is_harmless = |instruction: &Instruction| {
            let properties = subtarget.target.instructions.properties(instruction.opcode);
            let touches_memory = properties.intersects(Properties::LOADS | Properties::SIDE_EFFECT);
            !touches_memory || properties.contains(Properties::EXIT)
        };
        let inside = self.cfg.order().iter().filter(|&&block| self.dominators.dominates(home, block));
        inside.flat_map(|&block| function.edges(block)).any(|edge| {
            let only_returns =
                || function.edges(edge.target).is_empty() && function.body(edge.target).iter().all(is_harmless);
            !self.dominators.dominates(home, edge.target) && !only_returns()
        })
    }
}

/// Puts an instruction first in a block, which moves to the end of the code.
fn prepend(function: &mut Function, block: Block, instruction: Instruction) {
    let start = function.code.len();
    function.code.push(instruction);
    function.code.extend_from_within(function.blocks[block.index()].code.range());
    function.blocks[block.index()].code = Span::new(start, function.code.len());
}

/// A new block that removes the frame and jumps to `target`.
fn add_exit(function: &mut Function, target: Block) -> Block {
    let code = [Opcode::EPILOGUE, Opcode::JUMP].map(|opcode| function.instruction(opcode, &[], &[]));
    let edge = Edge { target, args: Span::default(), probability: 1.0, is_profiled: true };
    let data = BlockData {
        code: Span::push(&mut function.code, code),
        edges: Span::push(&mut function.edges, [edge]),
        is_cold: true,
        ..BlockData::default()
    };
    function.blocks.push(data);
    Block::new(function.blocks.len() - 1)
}
