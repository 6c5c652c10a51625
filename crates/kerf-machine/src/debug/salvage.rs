//! Makes notes speak of virtual registers. A value that was folded into its users has none, but can often be computed
//! from one that has.

use kerf_ir::debug::{Meaning, Note, Operand, Step, Trace};
use kerf_ir::{Function, Op, Span, Value};

use crate::code::Virtual;

/// The most instructions that are looked through for one operand.
const MAX_DEPTH: usize = 4;

/// `word` is the width of a pointer, which is that of a debugger's arithmetic.
pub fn translate(trace: &mut Trace, source: &Function, word: u32, mut register: impl FnMut(Value) -> Option<Virtual>) {
    let mut notes = std::mem::take(&mut trace.notes);
    for note in &mut notes {
        let mut operands = note.operands.range();
        let operand = |index: usize| {
            for _ in 0..=MAX_DEPTH {
                let Operand::Value(value, bits) = trace.operands[index] else { return Some(()) };
                if let Some(own) = register(value) {
                    trace.operands[index] = Operand::Value(Value(own.0), bits);
                    return Some(());
                }
                let (inner, steps) = look_through(source, value, bits, word)?;
                trace.operands[index] = inner;
                follow(trace, note, index, &steps)?;
            }
            None
        };
        if operands.try_for_each(operand).is_none() {
            note.forget();
        }
    }
    trace.notes = notes;
}

/// The operand that the low `bits` of a value are computed from, and the steps that do it.
fn look_through(source: &Function, value: Value, bits: u32, word: u32) -> Option<(Operand, Vec<Step>)> {
    let inst = &source[value];
    let is_word =
        |value: Value| source.ty(value).is_int() && !source.ty(value).is_vector() && source.ty(value).bits() <= word;
    let &first = source.args(value).first().filter(|&&first| is_word(value) && is_word(first))?;
    let from = source.ty(first).bits().min(bits);
    let mut steps = match inst.op {
        Op::Trunc | Op::Freeze | Op::ZExt | Op::SExt | Op::AnyExt if from == bits => Vec::new(),
        Op::ZExt => vec![Step::ZeroExtend(from)],
        Op::SExt => vec![Step::SignExtend(from)],
        op => Step::arithmetic(op)
            .and_then(|step| Some(vec![Step::Number(source.constant(inst.args[1])? as u64), step]))?,
    };
    steps.extend((!steps.is_empty()).then_some(Step::ZeroExtend(bits)));
    Some((Operand::of(source, first, from)?, steps))
}

/// Makes `added` follow each step that pushes the operand at `index`.
fn follow(trace: &mut Trace, note: &mut Note, index: usize, added: &[Step]) -> Option<()> {
    if added.is_empty() {
        return Some(());
    }
    let (own, start) = (Step::Operand(index as u32 - note.operands.start), trace.steps.len());
    for place in note.steps.range() {
        let step = trace.steps[place];
        trace.steps.push(step);
        trace.steps.extend(if step == own { added } else { &[] });
    }
    note.steps = Span::new(start, trace.steps.len());
    (note.meaning != Meaning::Parts).then_some(())
}
