//! A variable's residences, as DWARF expressions. Where several hold at once, each gives a piece.

use std::cmp::Reverse;

use gimli::Register;
use gimli::constants::*;
use gimli::write::Expression;
use kerf_ir::Addressing;
use kerf_ir::debug::{Fragment, Meaning, Note, Operand, Step};

use super::code::{Function, Stretch};
use super::{Place, Residence};

/// Ends a piece of `bits`, unless there are none.
pub(super) fn piece(expression: &mut Expression, bits: u64) {
    match bits {
        0 => {}
        _ if bits.is_multiple_of(8) => expression.op_piece(bits / 8),
        _ => expression.op_bit_piece(bits, 0),
    }
}

/// Writes the locations of one variable.
pub(super) struct Locator<'a> {
    pub function: &'a Function<'a>,
    pub addressing: Addressing,
    /// The variable's size, or 0 if that is not known.
    pub bits: u64,
}

impl Locator<'_> {
    /// `residences` are in the order of their starts.
    pub fn locations(&self, residences: &[Residence]) -> Vec<(Stretch, Expression)> {
        let usable = || residences.iter().filter(|residence| self.is_expressible(residence));
        let mut points: Vec<_> = usable().flat_map(|residence| [residence.start, residence.end]).collect();
        points.sort_unstable();
        points.dedup();
        let (mut waiting, mut active) = (usable().peekable(), Vec::<&Residence>::new());
        let mut locations: Vec<(Stretch, Expression)> = Vec::new();
        for &[start, end] in points.array_windows() {
            active.extend(std::iter::from_fn(|| waiting.next_if(|next| next.start <= start)));
            active.retain(|residence| residence.end > start);
            if active.is_empty() || self.function.is_empty([start, end]) {
                continue;
            }
            let expression = self.pieces(&mut active);
            match locations.last_mut() {
                Some(([_, last_end], last)) if *last_end == start && *last == expression => *last_end = end,
                _ => locations.push(([start, end], expression)),
            }
        }
        locations
    }

    fn note(&self, residence: &Residence) -> &Note {
        &self.function.located.trace.notes[residence.note as usize]
    }

    fn steps(&self, note: &Note) -> &[Step] {
        &self.function.located.trace.steps[note.steps.range()]
    }

    /// The place of each operand, and how many of its bits count.
    fn operands(&self, residence: &Residence) -> impl Iterator<Item = (Place, u64)> {
        let located = self.function.located;
        let bits = |operand: &Operand| u64::from(operand.bits().unwrap_or(self.addressing.pointer.bits()));
        let widths = located.trace.operands[self.note(residence).operands.range()].iter().map(bits);
        located.places[residence.places.range()].iter().copied().zip(widths)
    }

    fn size(&self, fragment: Fragment) -> u64 {
        if fragment == Fragment::WHOLE { self.bits } else { (fragment.end - fragment.start).into() }
    }

    fn word(&self) -> u64 {
        self.addressing.pointer.bits().into()
    }

    /// A value that is narrower than its variable says nothing of the other bits, unless it is a truth value. One that
    /// is wider than a word is a float or a vector, and its variable ends in padding.
    fn is_expressible(&self, residence: &Residence) -> bool {
        let note = self.note(residence);
        let (size, bits) = (self.size(note.fragment), self.operands(residence).map(|(_, bits)| bits).sum::<u64>());
        match note.meaning {
            _ if note.fragment != Fragment::WHOLE && self.bits != 0 && u64::from(note.fragment.end) > self.bits => {
                false
            }
            Meaning::Address | Meaning::Home => true,
            Meaning::Parts => {
                bits == size || bits < size && note.fragment == Fragment::WHOLE && !self.addressing.big_endian
            }
            Meaning::Value if self.steps(note) == [Step::Operand(0)] => bits >= size || bits == 1 || bits > self.word(),
            Meaning::Value => size <= self.word(),
        }
    }

    fn pieces(&self, active: &mut [&Residence]) -> Expression {
        active
            .sort_by_key(|residence| (self.note(residence).fragment.start, Reverse(self.note(residence).fragment.end)));
        let (mut expression, mut done) = (Expression::new(), 0);
        for residence in active {
            let note = self.note(residence);
            let Some(gap) = note.fragment.start.checked_sub(done) else { continue };
            piece(&mut expression, gap.into());
            self.write(residence, &mut expression);
            if note.fragment != Fragment::WHOLE && note.meaning != Meaning::Parts {
                piece(&mut expression, self.size(note.fragment));
            }
            done = note.fragment.end;
        }
        // A debugger takes what no piece covers for zero, and an empty piece for unknown.
        piece(&mut expression, self.bits.saturating_sub(done.into()));
        expression
    }

    fn write(&self, residence: &Residence, out: &mut Expression) {
        let note = self.note(residence);
        match (note.meaning, self.steps(note), self.operands(residence).next()) {
            (Meaning::Parts, ..) => self.operands(residence).for_each(|(place, bits)| {
                self.storage(self.low_end(place, bits, bits), bits, out);
                piece(out, bits);
            }),
            (Meaning::Value, [Step::Operand(0)], Some((place, bits @ 2..))) => {
                self.storage(self.low_end(place, bits, self.size(note.fragment)), bits, out)
            }
            (meaning, steps, _) => {
                steps.iter().for_each(|&step| self.step(step, residence, out));
                if meaning == Meaning::Value {
                    out.op(DW_OP_stack_value);
                }
            }
        }
    }

    /// The place of the low `wanted` bits of a scalar that has `bits`.
    fn low_end(&self, place: Place, bits: u64, wanted: u64) -> Place {
        match place {
            Place::Memory(base, offset) if self.addressing.big_endian && wanted != 0 && bits <= self.word() => {
                let skipped = bits.div_ceil(8).next_power_of_two().saturating_sub(wanted.div_ceil(8));
                Place::Memory(base, offset + skipped as i64)
            }
            _ => place,
        }
    }

    /// The location of bits that are in a place as they are.
    fn storage(&self, place: Place, bits: u64, out: &mut Expression) {
        match place {
            Place::Register(register) => out.op_reg(Register(register)),
            Place::Memory(base, offset) => self.address(base, offset, out),
            Place::Number(number) if bits > self.word() => {
                let bytes = if self.addressing.big_endian { number.to_be_bytes() } else { number.to_le_bytes() };
                out.op_implicit_value(bytes.into());
            }
            Place::Address(..) | Place::Number(_) => {
                self.push(place, bits, out);
                out.op(DW_OP_stack_value);
            }
        }
    }

    fn address(&self, base: u16, offset: i64, out: &mut Expression) {
        if base == self.function.located.frame_register {
            out.op_fbreg(offset)
        } else {
            out.op_breg(Register(base), offset)
        }
    }

    /// Pushes an operand, with zeros above its bits.
    fn push(&self, place: Place, bits: u64, out: &mut Expression) {
        match place {
            Place::Number(number) => return out.op_constu(number as u64),
            Place::Address(base, offset) => return self.address(base, offset, out),
            Place::Register(register) => out.op_breg(Register(register), 0),
            Place::Memory(base, offset) => {
                self.address(base, offset, out);
                out.op_deref_size(bits.min(self.word()).div_ceil(8).next_power_of_two() as u8);
            }
        }
        self.zero_extend(bits, out);
    }

    fn zero_extend(&self, bits: u64, out: &mut Expression) {
        if bits < self.word() {
            out.op_constu((1 << bits) - 1);
            out.op(DW_OP_and);
        }
    }

    fn step(&self, step: Step, residence: &Residence, out: &mut Expression) {
        match step {
            Step::Operand(index) => {
                let (place, bits) = self.operands(residence).nth(index as usize).expect("a step names an operand");
                self.push(place, bits, out);
            }
            Step::Number(number) => out.op_consts(number as i64),
            Step::ZeroExtend(bits) => self.zero_extend(bits.into(), out),
            Step::SignExtend(bits) => [DW_OP_shl, DW_OP_shra].into_iter().for_each(|shift| {
                out.op_constu(self.word() - u64::from(bits));
                out.op(shift);
            }),
            Step::Plain(operation) => out.op(DwOp(operation)),
        }
    }
}
