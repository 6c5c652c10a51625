//! What the legalizer always lets through, and so has no plan for: constants, addresses, branches and calls.

use std::fmt::{self, Display, Formatter};

use kerf_desc::model::{Data, FieldKind, Pattern, Rule};
use kerf_ir::{Function, Op, Type};
use kerf_target::Cell;

use crate::Bench;

/// Something that the selector cannot do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Essential {
    /// A rule for every constant of a type.
    Constants(Type),
    /// A rule that always selects an operation.
    Rule(Op),
    /// The sequence that reads a result from the flags.
    SetFromFlags,
}

impl Essential {
    pub fn is_needed_by(self, function: &Function) -> bool {
        function.insts.iter().any(|inst| match self {
            Essential::Constants(ty) => inst.ty == ty && matches!(inst.op, Op::Const | Op::BigConst | Op::ConstVector),
            Essential::Rule(op) => inst.op == op || (op, inst.op) == (Op::Call, Op::Invoke),
            Essential::SetFromFlags => inst.op.info().results.len() > 1 || inst.op == Op::SLessBorrow,
        })
    }
}

impl Display for Essential {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Essential::Constants(ty) => write!(f, "a rule for every `const<{ty}>`"),
            Essential::Rule(op) => write!(f, "a rule for `{}`", op.name()),
            Essential::SetFromFlags => f.write_str("a `sequence set_from_flags(code: u4)` that gives an `i1`"),
        }
    }
}

impl Bench {
    pub(crate) fn lacking_essentials(&self) -> Vec<Essential> {
        let (model, pointer) = (self.model(), self.addressing().pointer);
        let is_selected = |&op: &Op| {
            let ty = if op.is_constant() { pointer } else { Type::VOID };
            let mut forms = 0..op.info().form.names().len().max(1) as u8;
            forms.all(|form| self.contract.is_legal(Cell { op, ty, other: Type::VOID, form }))
        };
        let operations = [Op::Symbol, Op::Slot, Op::Branch, Op::IndirectJump, Op::Call, Op::TailCall, Op::Return];
        // The lanes of a wave have one program counter.
        let is_owed = |op: &Op| model.wave.is_none() || !matches!(op, Op::IndirectJump | Op::TailCall);
        let reads_flags = model.sequences.iter().any(|own| {
            own.name == "set_from_flags" && own.layout.width() == 1 && matches!(own.results[..], [(_, Some(_))])
        });
        let types = self.contract.register_types().into_iter().filter(|&ty| !self.makes_every_constant(ty));
        types
            .map(Essential::Constants)
            .chain(operations.into_iter().filter(|op| is_owed(op) && !is_selected(op)).map(Essential::Rule))
            .chain((!model.flag_results.is_empty() && !reads_flags).then_some(Essential::SetFromFlags))
            .collect()
    }

    fn makes_every_constant(&self, ty: Type) -> bool {
        let bits = ty.element_bits();
        let takes_all = |rule: &Rule, op| {
            let is_unconditional = rule.conditions.is_empty() && rule.requires.holds(self.contract.features());
            let node = rule.pattern.node().filter(|node| is_unconditional && node.op == op && rule.ty == ty);
            node.is_some_and(|node| match node.data {
                Data::Number(Pattern::Immediate(_, FieldKind::Signed(own) | FieldKind::Unsigned(own))) => {
                    own >= bits.min(64)
                }
                Data::Number(Pattern::Literal(_)) => false,
                _ => true,
            })
        };
        let is_fixed_vector = ty.is_vector() && !ty.is_scalable();
        let kinds = [(Op::Const, true), (Op::BigConst, bits > 64), (Op::ConstVector, is_fixed_vector)];
        kinds.into_iter().all(|(op, occurs)| !occurs || self.model().rules.iter().any(|rule| takes_all(rule, op)))
    }
}
