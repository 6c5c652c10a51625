//! Carries debug information over: what an instruction becomes has its location, and a note speaks of parts.

use kerf_ir::debug::{Location, Meaning, Note, Operand, Step, Trace};
use kerf_ir::{Block, FunctionFlags, Op, Slot, SlotKind, Span, Value};

use super::Walk;

pub(super) struct Tracer<'a> {
    input: &'a Trace,
    /// The input's notes, by the instruction that they come before.
    notes: Vec<Note>,
    /// Until the end, its notes come before places in the output's order, and have the input's operands.
    output: Trace,
    /// The first value made for the current instruction, and that instruction's location.
    current: (Value, Location),
    /// The input's values that are kept in the frame.
    kept: Vec<(Value, Slot)>,
}

impl<'a> Tracer<'a> {
    pub fn new(input: &'a Trace) -> Self {
        let mut notes = input.notes.clone();
        notes.sort_by_key(|note| note.before);
        let output = Trace {
            function: input.function,
            variables: input.variables.clone(),
            steps: input.steps.clone(),
            ..Trace::default()
        };
        Self { input, notes, output, current: (Value(0), Location::NONE), kept: Vec::new() }
    }

    #[inline(never)]
    fn start(&mut self, value: Value, output: &kerf_ir::Function) {
        let next = (Value::new(output.insts.len()), self.input.location(value));
        let (first, location) = std::mem::replace(&mut self.current, next);
        self.output.locate(first, output.insts.len(), location);
        let notes = &self.notes[self.notes.partition_point(|note| note.before < value)..];
        let before = Value::new(output.order.len());
        self.output
            .notes
            .extend(notes.iter().take_while(|note| note.before == value).map(|&note| Note { before, ..note }));
    }
}

impl Walk<'_, '_> {
    /// Says that what is appended from here on is for this instruction of the input.
    #[inline]
    pub(super) fn trace(&mut self, value: Value) {
        if let Some(tracer) = &mut self.tracer {
            tracer.start(value, &self.b.function());
        }
    }

    /// Keeps the parameters that may be addresses, but for those that the function stores itself.
    pub(super) fn keep_parameters(&mut self) {
        let input = self.input;
        let mut unstored: smallvec::SmallVec<[_; 8]> = input.params(Block::ENTRY).map(Some).collect();
        for store in input.body(Block::ENTRY).iter().map(|&value| &input[value]).filter(|inst| inst.op == Op::Store) {
            let index = store.args[0].0.wrapping_sub(input.blocks[0].params.start);
            unstored.get_mut(index as usize).map(Option::take);
        }
        unstored.into_iter().flatten().for_each(|param| self.keep(param));
    }

    /// A variable may live at an address that only a register has. Unoptimized code stores that in the frame, where a
    /// debugger always finds it, and does so without debug information too.
    pub(super) fn keep(&mut self, value: Value) {
        let (b, address) = (self.b, self.parts(value));
        let is_constant = || b.definition(address).is_some_and(|inst| inst.op.is_constant());
        if b.options.optimize
            || b.flags.contains(FunctionFlags::NAKED)
            || address.ty != b.contract.pointer
            || is_constant()
        {
            return;
        }
        let bytes = address.ty.bytes().into();
        let slot = b.new_slot(SlotKind::Local, bytes, b.natural_align(bytes));
        b.store(address, b.slot_address(slot));
        self.tracer.iter_mut().for_each(|tracer| tracer.kept.push((value, slot)));
    }

    pub(super) fn finish_trace(&mut self) {
        self.trace(Value::NONE);
        let Some(Tracer { input, mut output, mut kept, .. }) = self.tracer.take().map(|tracer| *tracer) else { return };
        let mut notes = std::mem::take(&mut output.notes);
        notes.retain_mut(|note| {
            self.b.function().order.get(note.before.index()).map(|&next| note.before = next).is_some()
        });
        kept.sort_unstable();
        for note in &mut notes {
            let (operands, start) = (&input.operands[note.operands.range()], output.operands.len());
            if let (Meaning::Address, &[Operand::Value(value, _)], [Step::Operand(_), rest @ ..]) =
                (note.meaning, operands, &input.steps[note.steps.range()])
                && let Ok(found) = kept.binary_search_by_key(&value, |&(own, _)| own)
            {
                note.operands = Span::push(&mut output.operands, [Operand::Slot(kept[found].1, 0)]);
                note.steps = Span::push(&mut output.steps, [Step::Operand(0), Step::LOAD].iter().chain(rest).copied());
                continue;
            }
            match operands.iter().try_for_each(|&operand| self.translate(operand, note, &mut output)) {
                Some(()) => {
                    note.operands = Span::new(start, output.operands.len());
                    self.round_slots(note, &mut output);
                }
                None => note.forget(),
            }
        }
        self.b.function_mut().trace = Some(Box::new(Trace { notes, ..output }));
    }

    /// Makes a note round up the address of a slot where the code does.
    fn round_slots(&self, note: &mut Note, output: &mut Trace) {
        for (index, number) in note.operands.range().zip(0..) {
            let Operand::Slot(slot, offset) = output.operands[index] else { continue };
            let Some(mask) = self.b.rounding_of(slot).map(|align| align.bytes() - 1) else { continue };
            output.operands[index] = Operand::Slot(slot, mask as i64);
            let [and, add] = [Op::And, Op::Add].map(|op| Step::arithmetic(op).expect("DWARF has these operations"));
            let rounded = [Step::Operand(number), Step::Number(!mask), and, Step::Number(offset as u64), add];
            let expand = |&step: &Step| if step == rounded[0] { rounded.to_vec() } else { vec![step] };
            let steps: Vec<_> = output.steps[note.steps.range()].iter().flat_map(expand).collect();
            note.steps = Span::push(&mut output.steps, steps);
        }
    }

    /// Appends the operands that stand for one of the input's, if its parts hold its bits as memory would.
    fn translate(&self, operand: Operand, note: &mut Note, output: &mut Trace) -> Option<()> {
        let Operand::Value(value, bits) = operand else {
            output.operands.push(operand);
            return Some(());
        };
        let whole = Some(self.tables.values[value.index()]).filter(|whole| whole.count != 0)?;
        if whole.count > 1 {
            let is_plain = note.meaning == Meaning::Value && output.steps[note.steps.range()] == [Step::Operand(0)];
            note.meaning = is_plain.then_some(Meaning::Parts)?;
        }
        let (mut left, start) = (bits, output.operands.len());
        for part in self.b.parts(whole) {
            if whole.ty.is_vector() && (part.ty.element_bits() != whole.bits() || whole.bits() < u8::BITS) {
                return None;
            }
            let own = left.min(part.ty.bits());
            output.operands.push(Operand::of(&self.b.function(), part.value(), Some(own).filter(|&own| own != 0)?)?);
            left -= own;
        }
        if self.b.contract.is_big_endian() && !whole.ty.is_vector() {
            output.operands[start..].reverse();
        }
        Some(())
    }
}
