//! Instruction selection: legal IR in, machine code in SSA form out.
//!
//! Blocks are visited in post-order and instructions from the last to the first, so every use of a value is selected
//! before its definition. An instruction is selected only if it has a side effect or if code that is already selected
//! reads its result; one that all its users folded costs nothing. Blocks keep their numbers.
//!
//! The generated rules speak of everything through `i64` handles: an IR value is its number.

mod calls;
mod constants;
mod edges;
mod emit;
mod extensions;
mod query;
mod renames;
mod repeats;
mod steps;
mod usage;

use std::borrow::Cow;

use kerf_emit::Referent;
use kerf_ir::{self as ir, Block, Cfg, Dominators, Loops, Module, Op, Slot, Span, Value, refill};
use kerf_target::{Cell, Clobbers};

use self::constants::Hoisted;
use self::emit::Temporary;
use self::extensions::Extensions;
use self::renames::Renames;
use self::repeats::Repeats;
use self::usage::{Facts, Marks, Usage};
use crate::code::{BlockData, Constraint, Function, Instruction, Opcode, Operand, Properties, Role, Virtual};
use crate::frame::Needs;
use crate::isa::InstructionSet;
use crate::{Subtarget, reference};

/// The selector's memory, which it reuses from function to function.
#[derive(Default)]
pub struct Selection {
    usage: Usage,
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
    /// The instructions of the rule that is running, in order.
    pending: Vec<Instruction>,
    temporaries: Vec<Temporary>,
    /// The operands that the next call or return gets beyond those that its description lists.
    passed: Vec<Operand>,
    /// Pairs of a virtual register and another that holds the same value.
    aliases: Vec<(Virtual, Virtual)>,
    renames: Renames,
    /// The blocks that were made for edges, each with its span of `edge_instructions`.
    edge_code: Vec<(usize, Span)>,
    edge_instructions: Vec<Instruction>,
    hoisted: Hoisted,
    extensions: Extensions,
    repeats: Repeats,
    /// The routines that the function calls: the IR's, then those that rules name.
    pub runtime_names: Vec<Cow<'static, str>>,
    /// An intrinsic that no rule has taken. The function then has no valid code.
    pub refused_intrinsic: Option<&'static str>,
    /// If it is wanted: each instruction that was selected, with where the operands of its machine code end.
    pub origins: Option<Vec<(Value, u32)>>,
}

/// What the generated rules work through.
pub struct Selector<'a> {
    subtarget: &'a Subtarget,
    isa: &'static InstructionSet,
    module: &'a Module,
    ir: &'a ir::Function,
    out: &'a mut Function,
    state: &'a mut Selection,
    needs: &'a mut Needs,
    optimize: bool,
    /// Whether `state.loops` is known and holds a loop.
    has_loops: bool,
    block: Block,
    /// The instruction being selected, and its place in [`ir::Function::order`].
    root: Value,
    position: usize,
    /// Where the operands of the pending instructions start.
    first_operand: usize,
    /// The id that holds the constant that a rule has just made.
    made_constant: u32,
    /// The comparison in `out.code` that the code so far starts with, if only flags that it sets are read there.
    next_comparison: Option<usize>,
    scratch_slot: Option<Slot>,
    /// The register that the builtin `global_base` gives, once a rule has asked for it.
    global_base: Option<Virtual>,
    /// The entry of [`Function::clobbers`] for the next call, if its convention is not the standard one.
    call_clobbers: Option<u16>,
    all_lanes: Value,
}

/// A function to select, with what it is selected for.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub subtarget: &'a Subtarget,
    pub module: &'a Module,
    pub function: &'a ir::Function,
    pub optimize: bool,
    /// The constant of the function that the builtin `all_lanes` gives, if the machine has scalable masks.
    pub all_lanes: Value,
}

impl Selection {
    /// Replaces `out` with the function's machine code, and adds to `needs` what it asks of its frame.
    #[inline(never)]
    pub fn run(&mut self, input: Input<'_>, out: &mut Function, needs: &mut Needs) {
        let Input { subtarget, module, function, optimize, all_lanes } = input;
        start_function(out, function, subtarget.call_clobbers);
        if optimize {
            self.usage.compute(function);
        } else {
            self.usage.compute_roughly(function);
        }
        if optimize || !function.landing_pads.is_empty() {
            self.cfg.compute(function);
        } else {
            self.cfg.compute_order(function);
        }
        if optimize {
            self.dominators.compute(&self.cfg);
        }
        let has_loops = optimize && self.find_loops(function);
        self.runtime_names.clone_from(&function.runtime_names);
        self.extensions.clear();
        let mut selector = Selector {
            subtarget,
            isa: subtarget.target.instructions,
            module,
            ir: function,
            out,
            state: self,
            needs,
            optimize,
            has_loops,
            block: Block::ENTRY,
            root: Value::NONE,
            position: 0,
            first_operand: 0,
            made_constant: 0,
            next_comparison: None,
            scratch_slot: None,
            global_base: None,
            call_clobbers: None,
            all_lanes,
        };
        for rank in (0..selector.state.cfg.order().len()).rev() {
            selector.select_block(selector.state.cfg.order()[rank]);
        }
        selector.place_edge_blocks();
        selector.finish();
        needs.widest_value = out.virtuals.iter().map(|info| info.bytes).max().unwrap_or(0);
    }

    /// The virtual register that holds a value of the function selected last, if anything asked for one.
    pub fn register_of(&mut self, value: Value) -> Option<Virtual> {
        let register = Some(self.usage.facts[value.index()].register).filter(|&own| own != Virtual::NONE)?;
        Some(if self.renames.is_empty() { register } else { self.renames.find(register) })
    }

    /// A reference to the routine called `name`.
    pub fn routine(&mut self, name: &'static str) -> i64 {
        let names = &mut self.runtime_names;
        let index = names.iter().position(|known| known == name).unwrap_or_else(|| {
            names.push(name.into());
            names.len() - 1
        });
        reference::to(Referent::Symbol(ir::Symbol::Runtime(index as u32)), 0)
    }

    fn find_loops(&mut self, function: &ir::Function) -> bool {
        if !self.cfg.is_cyclic() {
            return false;
        }
        self.loops.compute(&self.cfg, &self.dominators);
        self.hoisted.start(function, &self.loops);
        true
    }
}

fn start_function(out: &mut Function, function: &ir::Function, call_clobbers: Clobbers) {
    refill(&mut out.blocks, function.blocks.len(), BlockData::default());
    out.code.clear();
    out.operands.clear();
    out.fields.clear();
    out.edges.clear();
    out.lists.clear();
    out.virtuals.clear();
    out.constants.clear();
    out.jump_tables.clear();
    out.clobbers.clear();
    out.clobbers.extend([Clobbers::default(), call_clobbers]);
    out.slots.clone_from(&function.slots);
    out.labels.clone_from(&function.labels);
    (out.calls_returns_twice, out.has_unique_sites, out.written) = (false, false, None);
    function.labels.iter().for_each(|&(_, block)| out.blocks[block.index()].is_pinned = true);
}

impl Selector<'_> {
    #[inline]
    fn facts(&self, value: Value) -> &Facts {
        &self.state.usage.facts[value.index()]
    }

    #[inline]
    fn facts_mut(&mut self, value: Value) -> &mut Facts {
        &mut self.state.usage.facts[value.index()]
    }

    fn select_block(&mut self, block: Block) {
        let body = self.ir.blocks[block.index()].body.range();
        let start = self.out.code.len();
        (self.block, self.next_comparison) = (block, None);
        self.position = body.end - 1;
        self.select_terminator(self.ir.order[self.position]);
        self.place_hoisted();
        for position in (body.start..body.end - 1).rev() {
            let value = self.ir.order[position];
            let marks = self.facts(value).marks;
            if marks.contains(Marks::DEMANDED) || self.ir[value].has_side_effect() && !marks.contains(Marks::ABSORBED) {
                (self.root, self.position) = (value, position);
                self.select_instruction(value);
                self.flush();
            }
        }
        self.select_block_entry();
        if !self.state.pending.is_empty() || !self.state.temporaries.is_empty() {
            self.flush();
        }
        self.out.code[start..].reverse();
        self.out.blocks[block.index()].code = Span::new(start, self.out.code.len());
    }

    #[inline]
    fn select_instruction(&mut self, value: Value) {
        let inst = &self.ir[value];
        match inst.op {
            Op::Call => self.select_call(value),
            Op::Assembly => self.select_assembly(value),
            Op::LandingPad => self.select_landing_pad(value),
            Op::Freeze => self.define(handle(value), handle(inst.args[0])),
            Op::Bitcast if self.info(value).class == self.info(inst.args[0]).class => {
                self.define(handle(value), handle(inst.args[0]));
            }
            Op::Pack | Op::Part => self.select_tuple(value),
            Op::Trap | Op::DebugTrap => {
                self.out.has_unique_sites = true;
                self.run_rules(inst.op, value);
            }
            Op::SetJump => self.select_set_jump(value),
            op => {
                self.needs.note(op);
                self.run_rules(op, value);
            }
        }
    }

    #[inline]
    fn run_rules(&mut self, op: Op, value: Value) {
        if !(self.isa.select)(self, op, handle(value)) {
            self.give_up_on(value);
        }
    }

    /// Only an intrinsic's rules may fail, on constants that no instruction holds.
    #[cold]
    fn give_up_on(&mut self, value: Value) {
        let inst = &self.ir[value];
        assert!(
            inst.op == Op::Intrinsic,
            "the legalizer let `{}` through, which no rule selects",
            Cell::of(self.ir, value)
        );
        self.state.refused_intrinsic = Some(self.isa.description.intrinsics[inst.data as usize].name);
    }

    #[inline(never)]
    fn select_tuple(&mut self, value: Value) {
        let inst = &self.ir[value];
        let any = |this: &mut Self, own: Value, role| {
            Operand::new(Virtual(this.input(own, false)), role, Constraint::Class(this.info(own).class))
        };
        for &arg in self.ir.args(value) {
            let operand = any(self, arg, Role::Use);
            self.state.passed.push(operand);
        }
        let result = any(self, value, Role::Def);
        self.state.passed.insert(0, result);
        if inst.op == Op::Pack {
            return self.emit_passed(Opcode::PACK, &[]);
        }
        // The parts just before this one are taken with it, so that all can stay where they are if the whole dies.
        let mut first = inst.data;
        for &earlier in self.ir.order[..self.position].iter().rev() {
            let other = &self.ir[earlier];
            let is_sibling = other.op == Op::Part && other.args[0] == inst.args[0] && other.data + 1 == first;
            if !is_sibling || !self.facts(earlier).marks.contains(Marks::DEMANDED) {
                break;
            }
            let result = any(self, earlier, Role::Def);
            self.state.passed.insert(0, result);
            self.facts_mut(earlier).marks -= Marks::DEMANDED;
            first = other.data;
        }
        self.emit_passed(Opcode::PART, &[first.into()]);
    }

    /// Moves the pending instructions into the block, in front of those that are there.
    #[inline(always)]
    fn flush(&mut self) {
        if let Some(origins) = &mut self.state.origins {
            origins.push((self.root, self.out.operands.len() as u32));
        }
        self.name_temporaries();
        while let Some(instruction) = self.state.pending.pop() {
            if self.optimize {
                self.improve(instruction);
            }
            self.out.code.push(Instruction { origin: self.position as u32, ..instruction });
        }
    }

    /// Looks at an instruction that is about to be placed.
    #[inline(always)]
    fn improve(&mut self, instruction: Instruction) {
        let properties = self.isa.properties(instruction.opcode);
        self.state.extensions.note(self.out, self.block, &instruction, properties);
        if properties - Properties::PURE == Properties::WRITES_FLAGS {
            self.share_comparison(&instruction);
        } else if properties.intersects(Properties::WRITES_FLAGS | Properties::CALL) {
            self.next_comparison = None;
        }
    }

    /// Drops the next comparison if `instruction`, whose only effect is on the flags, sets the same.
    #[inline(never)]
    fn share_comparison(&mut self, instruction: &Instruction) {
        let operands = self.out.operands(instruction);
        // A strict comparison of floats also raises exceptions.
        let only_compares =
            operands.iter().all(|operand| !operand.is_def()) && !self.ir[self.root].flags.contains(ir::Flags::VOLATILE);
        if let Some(index) = self.next_comparison.filter(|_| only_compares) {
            let (later, count) = (self.out.code[index], usize::from(self.isa.info(instruction.opcode).field_count));
            if later.opcode == instruction.opcode
                && self.out.operands(&later) == operands
                && self.out.fields(&later)[..count] == self.out.fields(instruction)[..count]
            {
                self.out.code.remove(index);
            }
        }
        self.next_comparison = only_compares.then_some(self.out.code.len());
    }

    /// Replaces each virtual register that turned out to be another.
    fn finish(&mut self) {
        let Selection { aliases, renames, extensions, repeats, cfg, dominators, .. } = self.state;
        if aliases.is_empty() && !self.optimize {
            return renames.reset(0);
        }
        renames.reset(self.out.virtuals.len());
        aliases.drain(..).for_each(|(alias, source)| renames.merge(self.out, alias, source));
        extensions.remove_needless(self.out, renames, self.isa);
        if self.optimize {
            repeats.remove(self.out, renames, &repeats::Context { isa: self.isa, source: self.ir, cfg, dominators });
        }
        renames.apply(self.out);
        repeats.steps.drain(..).rev().for_each(|(block, index)| steps::delay(block, index, self.out, self.isa));
    }
}

/// The handle of an IR value.
#[inline]
fn handle(value: Value) -> i64 {
    value.0.into()
}

/// The IR value that a handle stands for.
#[inline]
fn value(handle: i64) -> Value {
    Value(handle as u32)
}
