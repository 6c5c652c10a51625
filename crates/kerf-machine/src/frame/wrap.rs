//! Places the prologue. It goes into the latest block outside all loops that dominates every use of the frame, so that
//! early exits run without one. The frame then exists in exactly the blocks that this block dominates.

use kerf_ir::{Block, Cfg, Dominators, FunctionFlags, Loops, Span};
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
}

impl Wrapper {
    /// Adds [`Opcode::PROLOGUE`], and [`Opcode::EPILOGUE`] on the edges that leave the frame's blocks.
    pub fn run(&mut self, function: &mut Function, frame: &Frame, subtarget: &Subtarget, optimize: bool) {
        let home = if optimize { self.find_home(function, frame, subtarget) } else { Block::ENTRY };
        let prologue = function.instruction(Opcode::PROLOGUE, &[], &[]);
        insert(function, home, 0, prologue);
        if home == Block::ENTRY {
            return;
        }
        for &block in self.cfg.order().iter().filter(|&&block| self.dominators.dominates(home, block)) {
            for index in function.blocks[block.index()].edges.range() {
                if !self.dominators.dominates(home, function.edges[index].target) {
                    leave_frame(function, block, index);
                }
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

/// Inserts an instruction at a place in a block, which moves to the end of the code.
fn insert(function: &mut Function, block: Block, place: usize, instruction: Instruction) {
    let start = function.code.len();
    function.code.extend_from_within(function.blocks[block.index()].code.range());
    function.code.insert(start + place, instruction);
    function.blocks[block.index()].code = Span::new(start, function.code.len());
}

/// Puts an epilogue on the edge with this index, which leaves `block`.
fn leave_frame(function: &mut Function, block: Block, index: usize) {
    let epilogue = function.instruction(Opcode::EPILOGUE, &[], &[]);
    let (body, edge) = (function.body(block), function.edges[index]);
    if body.last().is_some_and(|last| last.opcode == Opcode::JUMP) {
        return insert(function, block, body.len() - 1, epilogue);
    }
    let jump = function.instruction(Opcode::JUMP, &[], &[]);
    let data = BlockData {
        code: Span::push(&mut function.code, [epilogue, jump]),
        edges: Span::push(&mut function.edges, [Edge { probability: 1.0, ..edge }]),
        frequency: function.blocks[block.index()].frequency * edge.probability,
        ..BlockData::default()
    };
    function.edges[index].target = Block::new(function.blocks.len());
    function.blocks.push(data);
}
