//! The contract between legalizer and selector. A cell is an operation on register types; it is legal exactly when
//! the description has a rule that always selects it.

use std::fmt;

use kerf_ir::{Function, Op, Term, Type, Value};

use crate::Requirement;

/// An operation with its type variables and its form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    /// The operation.
    pub op: Op,
    /// Its `T`, or [`Type::VOID`].
    pub ty: Type,
    /// Its `U`, or [`Type::VOID`].
    pub other: Type,
    /// Its predicate or the like, or 0.
    pub form: u8,
}

impl Cell {
    /// The cell of an instruction.
    pub fn of(function: &Function, value: Value) -> Self {
        let inst = &function[value];
        let [ty, other] = [Term::T, Term::U].map(|term| Self::variable(function, value, term));
        Self { op: inst.op, ty, other, form: inst.form }
    }

    /// The type that `term`, which is `T` or `U`, stands for in an instruction.
    #[inline]
    pub fn variable(function: &Function, value: Value, term: Term) -> Type {
        let inst = &function[value];
        let info = inst.op.info();
        if let Some(index) = info.results.iter().position(|&result| result == term) {
            return function.ty(value.result(index));
        }
        info.operands
            .iter()
            .position(|&operand| operand == term)
            .map_or(Type::VOID, |index| function.ty(function.args(value)[index]))
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.op.name())?;
        if let Some(form) = self.op.info().form.names().get(usize::from(self.form)) {
            write!(f, ".{form}")?;
        }
        match (self.ty, self.other) {
            (Type::VOID, _) => Ok(()),
            (ty, Type::VOID) => write!(f, "<{ty}>"),
            (ty, other) => write!(f, "<{ty}, {other}>"),
        }
    }
}

/// The instances of a cell that a rule selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Instances {
    /// All of them, or for an access, all in address space 0.
    All,
    /// Those whose last operand is a `const` below 64 with its bit set here: a shift's amount or a lane's index.
    LastOperand(u64),
    /// Those whose [`Inst::data`](kerf_ir::Inst::data) is a number below 64 with its bit set here.
    Data(u64),
    /// The accesses in an address space from the first to the last of these. The first is above 0.
    Spaces(u16, u16),
}

/// A cell, or some of its instances, that the selector takes as it stands.
///
/// Beside what is listed, the selector always takes `param`, `result`, `undef`, `freeze`, `slot`, `jump`,
/// `unreachable`, `return`, calls of every kind, `landing_pad`, `asm`, `intrinsic`, `pack`, `part`, any constant of a
/// register type, and a `bitcast` between types that the same class holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Legal {
    /// The cell.
    pub cell: Cell,
    /// Which of its instances.
    pub instances: Instances,
    /// With which features.
    pub requires: Requirement,
    /// The cost of the rule, about one for each cheap instruction.
    pub cost: u8,
}

/// A family of masks for a `shuffle` whose operands and result have one register type.
#[derive(Clone, Copy, Debug)]
pub struct ShuffleForm {
    /// The type.
    pub ty: Type,
    /// The masks, one after the other. An entry below the lane count reads the first operand.
    pub masks: &'static [u8],
    /// With which features.
    pub requires: Requirement,
    /// The cost of the rule, about one for each cheap instruction.
    pub cost: u8,
}

impl ShuffleForm {
    /// The number of the first mask that agrees with `wanted` wherever that is not [`ANY_LANE`](kerf_ir::ANY_LANE).
    pub fn find(&self, wanted: &[u32]) -> Option<usize> {
        find_mask(self.masks, wanted)
    }
}

/// As [`ShuffleForm::find`], on bare masks.
pub fn find_mask(masks: &[u8], wanted: &[u32]) -> Option<usize> {
    let agrees = |(&lane, &wanted): (&u8, &u32)| wanted == u32::from(lane) || wanted == kerf_ir::ANY_LANE;
    masks.chunks_exact(wanted.len()).position(|mask| mask.iter().zip(wanted).all(agrees))
}
