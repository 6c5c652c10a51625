//! Turns allocated blocks into lines: jumps where blocks do not follow each other, real instructions for copies and
//! spills, addresses for slots, the prologue and epilogues. A block's label has the block's number.

use kerf_emit::{CallSite, FrameStep};
use kerf_ir::{self as ir, Block, Op, Register, refill};
use kerf_target::FrameRole;

use super::template::Statement;
use super::{Line, Listing};
use crate::code::layout::FollowedEdges;
use crate::code::{Edge, Function, Instruction, Opcode, Operand, Properties, Role};
use crate::frame::{Bases, Entry, Frame, FrameBuilder, OutOfReach, address};
use crate::isa::{Copies, Form, Writing};
use crate::{Subtarget, reference};

/// Completes "the function …" with why it has no listing.
type Problem = &'static str;

fn too_far(_: OutOfReach) -> Problem {
    "has an address too far from its stack frame"
}

/// The memory for making listings.
#[derive(Default)]
pub struct Linearizer {
    /// For each block, whether the frame exists on entry.
    is_framed: Vec<Option<bool>>,
    /// For each block, whether anything but the block before it leads there.
    needs_label: Vec<bool>,
    /// For each block, whether it needs the mark that an indirect jump must land on. It is empty without such marks.
    needs_mark: Vec<bool>,
    work: Vec<Block>,
    followed: FollowedEdges,
    /// The rules that the prologue leaves in force.
    framed_rules: Vec<FrameStep>,
    pub call_sites: Vec<CallSite>,
    /// The label of the patchable no-ops, if the function does not start with them.
    pub patch_label: Option<u32>,
}

/// An allocated function, with all that decides its lines.
pub struct Input<'a> {
    pub subtarget: &'a Subtarget,
    pub source: &'a ir::Function,
    pub function: &'a Function,
    pub order: &'a [Block],
    pub frame: &'a Frame,
    /// The rules in force on entry, if the platform describes frames.
    pub entry_rules: Option<&'static [FrameStep]>,
    pub entry: Entry,
}

struct Walk<'a> {
    input: &'a Input<'a>,
    function: &'a Function,
    state: &'a mut Linearizer,
    listing: &'a mut Listing,
    bases: Bases,
    is_framed: bool,
    /// Whether the unwind rules say that registers are saved. An epilogue leaves those in force.
    has_saved_rules: bool,
    /// Whether a call may need labels or a copy of the frame pointer around it, or a mark after it.
    watches_calls: bool,
}

impl Linearizer {
    pub fn run(&mut self, input: &Input<'_>, listing: &mut Listing) -> Result<(), Problem> {
        listing.lines.clear();
        listing.steps.clear();
        listing.origin = 0;
        listing.statements.clear();
        listing.pieces.clear();
        listing.needs_assembler = false;
        listing.label_count = input.function.blocks.len() as u32;
        self.call_sites.clear();
        self.find_framed_blocks(input.function);
        self.find_labels(input.function, input.order, listing);
        self.learn_rules(input, listing);
        self.find_marks(input, listing);
        let has_prologue_next = input.function.body(Block::ENTRY)[0].opcode == Opcode::PROLOGUE;
        let label = FrameBuilder::new(input.frame, input.subtarget, listing).enter(input.entry, has_prologue_next);
        self.patch_label = label.map(reference::index);
        let bases = input.frame.bases(input.subtarget);
        let mut walk = Walk {
            input,
            function: input.function,
            state: self,
            listing,
            bases,
            is_framed: false,
            has_saved_rules: false,
            watches_calls: !input.source.landing_pads.is_empty()
                || input.function.calls_returns_twice
                || input.frame.needs.copies_pointer(),
        };
        for (index, &block) in input.order.iter().enumerate() {
            walk.block(block, input.order.get(index + 1).copied())?;
        }
        Ok(())
    }

    fn find_framed_blocks(&mut self, function: &Function) {
        let starts_framed = function.body(Block::ENTRY)[0].opcode == Opcode::PROLOGUE;
        refill(&mut self.is_framed, function.blocks.len(), starts_framed.then_some(true));
        self.is_framed[Block::ENTRY.index()] = Some(false);
        self.work.extend((!starts_framed).then_some(Block::ENTRY));
        self.followed.restart();
        while let Some(block) = self.work.pop() {
            let change =
                function.body(block).iter().rfind(|own| matches!(own.opcode, Opcode::PROLOGUE | Opcode::EPILOGUE));
            let at_end = change.map_or(self.is_framed[block.index()], |own| Some(own.opcode == Opcode::PROLOGUE));
            for edge in self.followed.fresh(function, block) {
                if std::mem::replace(&mut self.is_framed[edge.target.index()], at_end).is_none() {
                    self.work.push(edge.target);
                }
            }
        }
    }

    fn find_labels(&mut self, function: &Function, order: &[Block], listing: &Listing) {
        self.needs_label.clear();
        self.needs_label.extend(function.blocks.iter().map(|block| block.is_pinned));
        self.followed.restart();
        for (index, &block) in order.iter().enumerate() {
            let (edges, last) =
                (self.followed.fresh(function, block), function.body(block).last().map(|last| last.opcode));
            let is_branch = last.is_some_and(|last| listing.isa.properties(last).contains(Properties::BRANCH));
            let may_fall = last == Some(Opcode::JUMP) || is_branch && edges[0].target != edges[1].target;
            for edge in edges {
                self.needs_label[edge.target.index()] |= !may_fall || order.get(index + 1) != Some(&edge.target);
            }
        }
    }

    fn find_marks(&mut self, input: &Input<'_>, listing: &Listing) {
        self.needs_mark.clear();
        if !input.frame.needs.flags.contains(ir::FunctionFlags::MARK_BRANCH_TARGETS) {
            return;
        }
        self.needs_mark.extend(input.function.blocks.iter().map(|block| block.is_pinned));
        self.followed.restart();
        for &block in input.order {
            let last = input.function.body(block).last().expect("a block ends with a terminator").opcode;
            if last.0 >= Opcode::SHARED
                && !listing.isa.properties(last).intersects(Properties::BRANCH | Properties::CALL)
            {
                let edges = self.followed.fresh(input.function, block);
                edges.iter().for_each(|edge| self.needs_mark[edge.target.index()] = true);
            }
        }
    }

    /// Runs the prologue for its frame steps alone.
    fn learn_rules(&mut self, input: &Input<'_>, listing: &mut Listing) {
        self.framed_rules.clear();
        let (Some(entry_rules), true) = (input.entry_rules, input.order.len() > 1) else { return };
        FrameBuilder::new(input.frame, input.subtarget, listing).prologue();
        listing.lines.clear();
        let mut address = entry_rules[0];
        for step in listing.steps.drain(..) {
            match (step, address) {
                (FrameStep::Cfa(..), _) => address = step,
                (FrameStep::CfaOffset(offset), FrameStep::Cfa(register, _)) => {
                    address = FrameStep::Cfa(register, offset as i32)
                }
                _ => self.framed_rules.push(step),
            }
        }
        if address != entry_rules[0] || !self.framed_rules.is_empty() {
            self.framed_rules.insert(0, address);
        }
    }
}

impl Walk<'_> {
    fn block(&mut self, block: Block, next: Option<Block>) -> Result<(), Problem> {
        let data = &self.function.blocks[block.index()];
        if self.state.needs_label[block.index()] {
            self.listing.place_label(reference::label(block.0), data.align_log2);
        }
        self.enter(self.state.is_framed[block.index()].unwrap_or(true));
        if self.state.needs_mark.get(block.index()) == Some(&true) {
            self.builder().mark_label();
        }
        let (last, others) = self.function.body(block).split_last().expect("a block ends with a terminator");
        for instruction in others {
            if instruction.opcode.0 >= Opcode::SHARED && !self.watches_calls {
                self.write_line(instruction)?;
            } else {
                self.instruction(instruction, None)?;
            }
            self.listing.origin += 1;
        }
        let (edges, properties) = (self.function.edges(block), self.listing.isa.properties(last.opcode));
        match last.opcode {
            Opcode::JUMP => self.jump(edges[0].target, next),
            Opcode::ASSEMBLY => {
                self.assembly(last, &edges[1..])?;
                self.jump(edges[0].target, next);
            }
            Opcode::UNREACHABLE => {}
            _ if properties.contains(Properties::BRANCH) => self.branch(last, edges, next),
            _ if properties.contains(Properties::EXIT) && self.input.frame.has_window => self.leave_window(last)?,
            _ if properties.contains(Properties::EXIT) => {
                self.epilogue();
                if self.input.frame.needs.most_popped > 0 {
                    let left = self.function.fields(last)[usize::from(self.listing.isa.info(last.opcode).field_count)];
                    self.builder().pop_arguments(left);
                }
                self.instruction(last, None)?;
            }
            _ if properties.contains(Properties::CALL) => {
                self.instruction(last, Some(edges[1].target))?;
                self.jump(edges[0].target, next);
            }
            _ => self.instruction(last, None)?,
        }
        self.listing.origin += 1;
        Ok(())
    }

    /// Brings the unwind rules from what the block before left to what this one has.
    fn enter(&mut self, is_framed: bool) {
        if (self.is_framed, self.has_saved_rules) == (is_framed, is_framed) {
            return;
        }
        if let (Some(entry_rules), [address, saves @ ..]) = (self.input.entry_rules, &self.state.framed_rules[..]) {
            if is_framed != self.is_framed {
                self.listing.frame_step(if is_framed { *address } else { entry_rules[0] });
            }
            for &save in saves {
                match save {
                    // An epilogue has undone the signature, but not the saves.
                    FrameStep::ToggleSigned if is_framed != self.is_framed => self.listing.frame_step(save),
                    FrameStep::ToggleSigned => {}
                    _ if is_framed == self.has_saved_rules => {}
                    FrameStep::Saved(register, _) if !is_framed => {
                        self.listing.frame_step(FrameStep::Restored(register))
                    }
                    _ => self.listing.frame_step(save),
                }
            }
        }
        (self.is_framed, self.has_saved_rules) = (is_framed, is_framed);
    }

    #[inline]
    fn builder(&mut self) -> FrameBuilder<'_> {
        FrameBuilder::new(self.input.frame, self.input.subtarget, self.listing)
    }

    fn epilogue(&mut self) {
        if std::mem::take(&mut self.is_framed) {
            self.builder().epilogue();
        }
    }

    /// The unwind rules stay as they are, since nothing of the function runs after such an exit.
    fn leave_window(&mut self, exit: &Instruction) -> Result<(), Problem> {
        let leaving = self.input.subtarget.frame.windows.exit(exit.opcode.0);
        let opcode = Opcode(leaving.ok_or("ends with an instruction that has no `window_exit`")?);
        self.builder().epilogue();
        self.instruction(&Instruction { opcode, ..*exit }, None)
    }

    #[inline(always)]
    fn jump(&mut self, target: Block, next: Option<Block>) {
        if Some(target) != next {
            self.listing.add(self.listing.isa.jump, &[], &[reference::label(target.0)]);
        }
    }

    fn branch(&mut self, branch: &Instruction, edges: &[Edge], next: Option<Block>) {
        let (taken, other) = (edges[0].target, edges[1].target);
        let (mut line, form) = (Line::new(branch.opcode, &[], &[]), self.listing.isa.form(branch.opcode));
        fill(&mut line, form, branch, self.function);
        let (label, inverse) = form.label.zip(form.inverse).expect("a branch has a label and an inverse");
        // Where neither target follows, the likelier one gets the branch, and so needs no second jump.
        if Some(taken) == next || Some(other) != next && edges[1].probability > edges[0].probability {
            line.fields[usize::from(label)] = reference::label(other.0);
            self.listing.expand(inverse, &line);
            self.jump(taken, next);
        } else {
            line.fields[usize::from(label)] = reference::label(taken.0);
            self.listing.push(line);
            self.jump(other, next);
        }
    }

    #[inline(always)]
    fn instruction(&mut self, instruction: &Instruction, landing: Option<Block>) -> Result<(), Problem> {
        if instruction.opcode.0 < Opcode::SHARED {
            return self.shared_instruction(instruction);
        }
        let is_call = || {
            self.listing.isa.properties(instruction.opcode) & (Properties::CALL | Properties::EXIT) == Properties::CALL
        };
        if !self.watches_calls || !is_call() {
            return self.own_instruction(instruction);
        }
        self.copy_pointer(|copies| copies.store)?;
        match self.input.source.landing_pads.is_empty() {
            true => self.own_instruction(instruction)?,
            false => self.call_site(instruction, landing)?,
        }
        // `longjmp` comes back by an indirect jump.
        if self.function.calls_returns_twice && !self.state.needs_mark.is_empty() {
            self.builder().mark_label();
        }
        self.copy_pointer(|copies| copies.load)
    }

    /// Stores or reloads the frame pointer, if a callee may overwrite it.
    fn copy_pointer(&mut self, pick: fn(&Copies) -> Opcode) -> Result<(), Problem> {
        let Input { subtarget, frame: Frame { needs, .. }, .. } = *self.input;
        if !needs.copies_pointer() {
            return Ok(());
        }
        let (pointer, (base, start)) = (subtarget.role(FrameRole::Pointer), self.bases.outgoing);
        let opcode = pick(subtarget.copies(pointer, needs.lost_pointer_bytes));
        self.builder().spill_code(opcode, pointer, (base, start + needs.outgoing as i64)).map_err(too_far)
    }

    #[inline(never)]
    fn own_instruction(&mut self, instruction: &Instruction) -> Result<(), Problem> {
        self.write_line(instruction)
    }

    /// The line is made where it will stay, since a copy of what was just written byte by byte is slow.
    #[inline(always)]
    fn write_line(&mut self, instruction: &Instruction) -> Result<(), Problem> {
        let (isa, origin) = (self.listing.isa, self.listing.origin);
        let line = self.listing.lines.push_mut(Line { origin, ..Line::new(instruction.opcode, &[], &[]) });
        let mut form = isa.form(instruction.opcode);
        let slot = fill(line, form, instruction, self.function);
        if line.opcode != instruction.opcode {
            form = isa.form(line.opcode);
        }
        let reaches =
            slot.is_none_or(|slot| address(line, form, isa, self.input.frame.locate(self.function, &self.bases, slot)));
        if reaches && matches!(form.writing, Writing::Encoded(..)) {
            return Ok(());
        }
        self.replace_last_line(reaches)
    }

    /// Expands the last line, or finds another way to a slot that it does not reach.
    #[inline(never)]
    fn replace_last_line(&mut self, reaches: bool) -> Result<(), Problem> {
        let line = self.listing.lines.pop().expect("it was just added");
        if !reaches {
            return self.builder().reach_far(line).map_err(too_far);
        }
        self.listing.push(line);
        Ok(())
    }

    /// A call between labels, by which the exception tables know it. Neighbours that land alike share an entry.
    fn call_site(&mut self, instruction: &Instruction, landing: Option<Block>) -> Result<(), Problem> {
        let [start, end] = [self.listing.new_label(), self.listing.new_label()];
        self.listing.place_label(start, 0);
        self.own_instruction(instruction)?;
        self.listing.place_label(end, 0);
        let landing = landing.map(|pad| (pad.0, self.pad_index(pad)));
        let [start, end] = [start, end].map(reference::index);
        match self.state.call_sites.last_mut() {
            Some(previous) if previous.landing == landing => previous.end = end,
            _ => self.state.call_sites.push(CallSite { start, end, landing }),
        }
        Ok(())
    }

    fn pad_index(&self, pad: Block) -> u32 {
        let source = self.input.source;
        let found = source.body(pad).iter().map(|&value| &source[value]).find(|inst| inst.op == Op::LandingPad);
        found.expect("a call unwinds to a landing pad").data
    }

    fn shared_instruction(&mut self, instruction: &Instruction) -> Result<(), Problem> {
        let operands = self.function.operands(instruction);
        let bytes = || self.function.fields(instruction)[0] as u16;
        let copies = || self.input.subtarget.copies(operands[0].register, bytes());
        match instruction.opcode {
            Opcode::MOVE => {
                let (to, from) = (operands[0].register, operands[1].register);
                self.listing.add(self.input.subtarget.copy(to, from, bytes()), &[to, from], &[]);
            }
            Opcode::EXCHANGE => {
                let (opcode, _) = self.input.subtarget.exchange.expect("only a machine with an exchange gets one");
                self.listing.add(opcode, &[0, 1, 2, 3].map(|index| operands[index].register), &[]);
            }
            Opcode::SPILL => return self.spill_code(copies().store, operands[0].register, &operands[1]),
            Opcode::RELOAD => return self.spill_code(copies().load, operands[0].register, &operands[1]),
            Opcode::PROLOGUE => {
                self.builder().prologue();
                (self.is_framed, self.has_saved_rules) = (true, true);
            }
            Opcode::EPILOGUE => self.epilogue(),
            Opcode::ASSEMBLY => return self.assembly(instruction, &[]),
            _ => {}
        }
        Ok(())
    }

    fn assembly(&mut self, instruction: &Instruction, labels: &[Edge]) -> Result<(), Problem> {
        let (source, value) = (self.input.source, ir::Value(self.function.fields(instruction)[0] as u32));
        let (assembly, allocated) =
            (&source.assemblies[source[value].data as usize], self.function.operands(instruction));
        let named = Statement::named_registers(assembly, allocated);
        let copies = || allocated.iter().zip(&named).filter(|(operand, named)| operand.register != named.register);
        for (operand, named) in copies().filter(|(operand, _)| !operand.is_def()) {
            self.builder().copy(named.register, operand.register);
        }
        if Statement::has_text(assembly) {
            let statement = Statement::new(source, value, &named, labels);
            let fields = [self.listing.statements.len() as i64];
            self.listing.lines.push(Line { origin: self.listing.origin, ..Line::new(Opcode::ASSEMBLY, &[], &fields) });
            self.listing.statements.push(statement);
        }
        for (operand, named) in copies().filter(|(operand, _)| operand.is_def()) {
            if !labels.is_empty() {
                return Err("has an `asm goto` with a result in a register that is never allocated");
            }
            self.builder().copy(operand.register, named.register);
        }
        Ok(())
    }

    fn spill_code(&mut self, opcode: Opcode, register: Register, slot: &Operand) -> Result<(), Problem> {
        let place = self.input.frame.locate(self.function, &self.bases, slot.id);
        self.builder().spill_code(opcode, register, place).map_err(too_far)
    }
}

/// Gives a blank line the registers and fields of an instruction. Returns the slot whose address it is yet to get.
#[inline(always)]
fn fill(line: &mut Line, form: &Form, instruction: &Instruction, function: &Function) -> Option<u32> {
    // Masking the fields of other instructions away takes no branch on their number.
    const MASKS: [[i64; Line::MAX_FIELDS]; 2] = [[-1; _], [0; _]];
    let masks = &MASKS.as_flattened()[Line::MAX_FIELDS - form.fields.len()..][..Line::MAX_FIELDS];
    let fields = function.fields(instruction);
    line.fields = match fields.first_chunk::<{ Line::MAX_FIELDS }>() {
        Some(fields) => std::array::from_fn(|index| fields[index] & masks[index]),
        None => std::array::from_fn(|index| fields.get(index).map_or(0, |field| field & masks[index])),
    };
    let mut slot = None;
    for (place, operand) in line.registers[..form.operands.len()].iter_mut().zip(function.operands(instruction)) {
        *place = operand.register;
        if matches!(operand.role, Role::Slot | Role::Spilled) {
            (slot, *place) = (Some(operand.id), Line::ABSENT);
            line.opcode.0 += u16::from(operand.role == Role::Spilled);
        }
    }
    slot
}
