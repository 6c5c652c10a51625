//! Builds a function's trace from its locations and debug records. It makes no value, so the code stays as it is.

use kerf_ir::debug::{self, Location, Meaning, NodeId, Note, Trace, Variable};
use kerf_ir::{Function, Span, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::expression::{self, Operands};
use super::{Lowering, Operand};
use crate::llvm::{Constant, Ty};

/// An operand of a debug record.
#[derive(Clone, Copy)]
pub(crate) enum Described {
    Value(Operand),
    Number(Ty, i64),
    /// `poison`, or what a debugger cannot be told.
    Unknown,
}

impl Described {
    pub fn of(ty: Ty, constant: &Constant) -> Self {
        match *constant {
            _ if !ty.is_leaf() || ty.leaf.is_vector() || ty.leaf.bits() > u64::BITS => Self::Unknown,
            Constant::Zero => Self::Number(ty, 0),
            Constant::Small(number) => Self::Number(ty, number),
            _ => Self::Unknown,
        }
    }
}

/// Operands, and the expression that is applied to them.
#[derive(Clone, Default)]
pub(crate) struct Formula {
    pub operands: Vec<Described>,
    pub operations: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RecordKind {
    Value,
    Declare,
    /// It stands for the store that has this node attached, which may have been deleted.
    Assign(NodeId),
}

/// A `#dbg_value` or the like. Its formulas are in [`Tracer`].
#[derive(Clone, Copy)]
pub(crate) struct DebugRecord {
    pub kind: RecordKind,
    pub variable: Variable,
    /// The place in the function's order of the instruction that it comes before.
    pub place: usize,
}

#[derive(Default)]
pub(crate) struct Tracer {
    /// The value of the record being read.
    pub value: Formula,
    /// Its address, if it is an assignment.
    pub address: Formula,
    /// The nodes of the assignments whose stores are still there.
    pub stores: FxHashSet<NodeId>,
    trace: Trace,
    variables: FxHashMap<Variable, u32>,
    /// The notes for assignments to memory, by index, each with its node.
    assignments: Vec<(usize, NodeId)>,
}

impl Lowering<'_> {
    /// Says which function of the source this is. Without that it gets no trace.
    pub fn describe(&mut self, function: NodeId) {
        self.tracer.trace.function = function;
    }

    /// Says where the instruction that was lowered last comes from.
    pub fn set_location(&mut self, location: Location) {
        let &(first, _) = self.function.origins.last().expect("a function has a position");
        self.tracer.trace.locate(first, self.function.insts.len(), location);
    }

    pub fn add_debug_record(&mut self, record: DebugRecord) {
        let Tracer { value, address, trace, variables, assignments, .. } = &mut self.tracer;
        let variable = *variables.entry(record.variable).or_insert_with(|| {
            trace.variables.push(record.variable);
            trace.variables.len() as u32 - 1
        });
        let (fragment, operations) = expression::split_fragment(&value.operations);
        let (operands, steps) = Default::default();
        let mut note =
            Note { before: Value::new(record.place), variable, fragment, meaning: Meaning::Value, operands, steps };
        let mut builder = NoteBuilder { function: &self.function, pointer: self.pointer, trace, note: &mut note };
        let is_known = match (record.kind, &address.operands[..]) {
            (RecordKind::Assign(node), [Described::Value(_)]) => {
                assignments.push((builder.trace.notes.len(), node));
                builder.fill(&address.operands, &address.operations, true)
            }
            (kind, _) => builder.fill(&value.operands, operations, kind == RecordKind::Declare),
        };
        if is_known.is_none() {
            note.forget();
        } else if record.kind == RecordKind::Declare && is_in_frame(trace, &note) {
            note.meaning = Meaning::Home;
        }
        trace.notes.push(note);
    }

    /// Gives the function its trace. Instructions must still be in the order in which they were read.
    pub(super) fn finish_trace(&mut self) {
        if self.tracer.trace.function == NodeId::NONE {
            return;
        }
        self.tracer.settle_assignments();
        let (mut trace, order) = (std::mem::take(&mut self.tracer.trace), &self.function.order);
        trace.notes.retain_mut(|note| order.get(note.before.index()).map(|&next| note.before = next).is_some());
        self.function.trace = Some(Box::new(trace));
    }
}

impl Tracer {
    pub(super) fn clear(&mut self) {
        self.trace = Trace::default();
        self.stores.clear();
        self.variables.clear();
        self.assignments.clear();
    }

    /// Memory is right after an assignment whose store is there, and stale after one whose store was deleted. A
    /// variable that has only the first kind is at home in memory.
    fn settle_assignments(&mut self) {
        let mut exceptions = vec![0u32; self.trace.variables.len()];
        self.trace.notes.iter().for_each(|note| exceptions[note.variable as usize] += 1);
        for &(index, node) in &self.assignments {
            let note = self.trace.notes[index];
            if !self.stores.contains(&node) {
                self.trace.notes[index].forget();
            } else if is_in_frame(&self.trace, &note) {
                exceptions[note.variable as usize] -= 1;
            }
        }
        for note in self.trace.notes.iter_mut().filter(|note| exceptions[note.variable as usize] == 0) {
            note.meaning = Meaning::Home;
        }
    }
}

fn is_in_frame(trace: &Trace, note: &Note) -> bool {
    matches!(trace.operands[note.operands.range()], [debug::Operand::Slot(..)])
}

struct NoteBuilder<'a> {
    function: &'a Function,
    pointer: Type,
    trace: &'a mut Trace,
    note: &'a mut Note,
}

impl NoteBuilder<'_> {
    fn fill(&mut self, described: &[Described], operations: &[u64], is_address: bool) -> Option<()> {
        let (first_operand, first_step) = (self.trace.operands.len(), self.trace.steps.len());
        let pointer_bits = self.pointer.bits();
        let mut operands =
            Operands { count: described.len(), narrowest: u32::MAX, widest: 0, pointer_bits, is_address };
        for &own in described {
            let (ty, operand) = self.operand(own)?;
            operands.narrowest = operands.narrowest.min(if ty.is_int() && !ty.is_vector() { ty.bits() } else { 0 });
            operands.widest = operands.widest.max(ty.bits());
            self.trace.operands.push(operand);
        }
        self.note.meaning = expression::translate(operations, operands, &mut self.trace.steps)?;
        self.note.operands = Span::new(first_operand, self.trace.operands.len());
        self.note.steps = Span::new(first_step, self.trace.steps.len());
        Some(())
    }

    fn operand(&self, described: Described) -> Option<(Type, debug::Operand)> {
        let (ty, value) = match described {
            Described::Number(ty, number) => return Some((ty.leaf, debug::Operand::number(number, ty.leaf.bits()))),
            Described::Value(Operand { ty, value }) if ty.is_leaf() && !ty.leaf.is_scalable() => (ty.leaf, value),
            _ => return None,
        };
        Some((ty, debug::Operand::of(self.function, value, ty.bits())?))
    }
}
