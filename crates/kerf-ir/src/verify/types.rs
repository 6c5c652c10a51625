//! Checks each instruction against its row in the table of operations, and then against what a row cannot say.

use super::{Checked, Stage, fault};
use crate::{ANY_LANE, DataKind, Domain, Function, Inst, Op, Passing, Reduction, Term, Type, Update, Value};

/// An instruction's `T` and `U`. One that its operation does not have is [`Type::VOID`].
pub fn type_variables(function: &Function, value: Value) -> (Type, Type) {
    let info = function[value].op.info();
    let results = info.results.iter().zip(function.results(value));
    let operands = info.operands.iter().zip(function.args(value).iter().copied());
    let find = |wanted| {
        let mut terms = results.clone().chain(operands.clone());
        terms.find(|&(&term, _)| term == wanted).map_or(Type::VOID, |(_, value)| function.ty(value))
    };
    (find(Term::T), if info.domains[1] == Domain::None { Type::VOID } else { find(Term::U) })
}

/// Whether two types are both scalars, or vectors with as many lanes.
fn same_shape(first: Type, second: Type) -> bool {
    first.with_element(Type::I1) == second.with_element(Type::I1)
}

/// Whether two vectors have the same element and are both fixed or both scalable.
fn same_family(first: Type, second: Type) -> bool {
    first.is_vector() && second.is_vector() && first.with_lanes(1) == second.with_lanes(1)
}

pub(super) struct Checker<'a> {
    pub function: &'a Function,
    pub pointer: Type,
    pub stage: Stage,
}

impl Checker<'_> {
    /// A short cut for the most frequent operations: how many operands an instruction has, if it is plainly right.
    #[inline]
    pub fn plain_operands(&self, inst: &Inst) -> Option<usize> {
        let operand = |index: usize| self.function.insts.get(inst.args[index].index()).map_or(Type::VOID, |own| own.ty);
        let is_scalar_int = |ty: Type| ty.is_int() && !ty.is_vector();
        let (is_right, count) = match inst.op {
            Op::Load => (inst.ty != Type::VOID && operand(0) == self.pointer, 1),
            Op::Store => (inst.ty == Type::VOID && operand(0) != Type::VOID && operand(1) == self.pointer, 2),
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr => {
                (inst.ty.is_int() && operand(0) == inst.ty && operand(1) == inst.ty, 2)
            }
            Op::Trunc | Op::ZExt | Op::SExt => {
                let (narrow, wide) = if inst.op == Op::Trunc { (inst.ty, operand(0)) } else { (operand(0), inst.ty) };
                let widens =
                    is_scalar_int(narrow) && is_scalar_int(wide) && narrow.element_bits() < wide.element_bits();
                (widens && inst.form == 0, 1)
            }
            Op::ICmp => {
                let has_predicate = usize::from(inst.form) < crate::IntPredicate::ALL.len();
                (has_predicate && is_scalar_int(operand(0)) && operand(1) == operand(0) && inst.ty == Type::I1, 2)
            }
            Op::Jump => (inst.ty == Type::VOID, 0),
            Op::Branch => (inst.ty == Type::VOID && operand(0) == Type::I1, 1),
            _ => return None,
        };
        is_right.then_some(count)
    }

    pub fn by_table(&self, value: Value) -> Checked {
        let inst = &self.function[value];
        if inst.op == Op::Call && inst.form == 0 && self.suits_signature(value) {
            return Ok(());
        }
        let function = self.function;
        let (info, (t, u)) = (inst.op.info(), type_variables(function, value));
        let name = info.name;
        if info.results != [Term::List] && info.results.len() != function.results(value).len() {
            return fault(value, format_args!("`{name}` has {} results", info.results.len()));
        }
        if usize::from(inst.form) >= info.form.names().len().max(1) {
            return fault(value, format_args!("`{name}` has no form {}", inst.form));
        }
        for (domain, ty) in info.domains.into_iter().zip([t, u]) {
            match domain {
                Domain::Int if !ty.is_int() => {
                    return fault(value, format_args!("`{name}` needs an integer, not `{ty}`"));
                }
                Domain::Float if !ty.is_float() => {
                    return fault(value, format_args!("`{name}` needs a float, not `{ty}`"));
                }
                Domain::Any if ty == Type::VOID => return fault(value, format_args!("`{name}` needs a value")),
                _ => {}
            }
        }
        let results = info.results.iter().zip(function.results(value));
        for (&term, other) in results.chain(info.operands.iter().zip(function.args(value).iter().copied())) {
            let (expected, found) = (term.resolve(t, u, self.pointer), function.ty(other));
            if term != Term::List && expected != found {
                return fault(value, format_args!("`{name}` needs `{expected}` where it has `{found}`"));
            }
        }
        match self.broken_rule(value, t, u).or_else(|| self.broken_detail(value)) {
            Some(rule) => fault(value, format_args!("`{name}` {rule}")),
            None => Ok(()),
        }
    }

    /// The rule about types that an instruction breaks, if any.
    fn broken_rule(&self, value: Value, t: Type, u: Type) -> Option<&'static str> {
        let inst = &self.function[value];
        let lanes_agree = same_shape(t, u) || self.stage == Stage::Legal && t.is_vector() && u.is_vector();
        let (holds, rule) = match inst.op {
            op if self.stage == Stage::Input && op.info().stage == Stage::Legal => {
                (false, "is only for legalized code")
            }
            Op::Trunc | Op::FpTrunc => (lanes_agree && t.element_bits() < u.element_bits(), "makes each lane narrower"),
            Op::ZExt | Op::SExt | Op::AnyExt | Op::FpExt => {
                (lanes_agree && t.element_bits() > u.element_bits(), "makes each lane wider")
            }
            Op::UCmp | Op::SCmp => (same_shape(t, u) && t.element_bits() > 1, "gives two bits or more for each lane"),
            Op::FpToUi | Op::FpToSi | Op::FpToUiSat | Op::FpToSiSat | Op::UiToFp | Op::SiToFp => {
                (lanes_agree, "keeps the number of lanes")
            }
            Op::RoundToInt | Op::RintToInt | Op::Ldexp | Op::Frexp => (same_shape(t, u), "keeps the number of lanes"),
            Op::Bitcast => (t.bits() == u.bits() && t.is_scalable() == u.is_scalable(), "keeps the number of bits"),
            Op::ByteSwap => (t.element_bits().is_multiple_of(16), "needs an even number of bytes"),
            Op::PowI => (!u.is_vector(), "needs a scalar exponent"),
            Op::UMulFix | Op::UMulFixSat | Op::UDivFix | Op::UDivFixSat => {
                (inst.data <= t.element_bits(), "needs a scale of at most the width")
            }
            Op::SMulFix | Op::SMulFixSat | Op::SDivFix | Op::SDivFixSat => {
                (inst.data < t.element_bits(), "needs a scale below the width")
            }
            Op::SignExtendInRegister | Op::ZLoad | Op::SLoad | Op::TruncStore => {
                (inst.narrow().bits() < t.element_bits(), "needs a width below that of its type")
            }
            Op::AtomicLoad | Op::AtomicStore | Op::AtomicUpdate | Op::VaArg if t.is_scalable() => {
                (false, "needs a type of a fixed size")
            }
            Op::VScale | Op::Switch | Op::CompareExchange => (!t.is_vector(), "needs a scalar"),
            Op::CycleCounter | Op::SteadyCounter | Op::CycleCounterHigh | Op::SteadyCounterHigh => {
                (!t.is_vector(), "needs a scalar")
            }
            Op::AtomicUpdate => match Update::ALL[usize::from(inst.form)] {
                Update::Exchange => return None,
                update if (Update::FAdd..=Update::FMinimum).contains(&update) => {
                    (t.is_float(), "needs a float for this")
                }
                _ => (t.is_int() && !t.is_vector(), "needs an integer for this"),
            },
            _ => return self.broken_vector_rule(value, t, u),
        };
        (!holds).then_some(rule)
    }

    fn broken_vector_rule(&self, value: Value, t: Type, u: Type) -> Option<&'static str> {
        let (function, inst) = (self.function, &self.function[value]);
        let is_wide_lane = self.stage == Stage::Legal && u.is_int() && u.bits() > t.element_bits();
        let has_lane = t.is_vector() && !u.is_vector() && (u == t.element() || is_wide_lane);
        let suits_elements = || (inst.form >= Reduction::FAdd as u8) == t.is_float();
        let (holds, rule) = match inst.op {
            Op::ExtractElement | Op::InsertElement | Op::Splat => (has_lane, "needs a vector and one of its lanes"),
            Op::Reduce => (has_lane && suits_elements(), "needs a vector that suits it, and gives one lane"),
            Op::ReduceOrdered => (t.is_vector() && suits_elements(), "needs a vector that suits it"),
            Op::Shuffle => (same_family(t, u) && !t.is_scalable(), "needs fixed vectors with one element type"),
            Op::ExtractVector => (is_subvector(t, u, inst.data), "needs an aligned piece that is inside the vector"),
            Op::InsertVector => (is_subvector(u, t, inst.data), "needs an aligned piece that is inside the vector"),
            Op::Interleave => {
                (self.are_pieces(function.args(value).iter().copied(), t), "needs equal pieces of its result")
            }
            Op::Deinterleave => (self.are_pieces(function.results(value), t), "gives equal pieces of its operand"),
            Op::PartialReduceAdd => {
                let is_family = same_family(t, u.with_element(t)) && u.element_bits() <= t.element_bits();
                (is_family && u.lanes().is_multiple_of(t.lanes()), "needs a multiple of its result's lanes")
            }
            Op::ActiveLaneMask => {
                (t.is_vector() && t.element() == Type::I1 && !u.is_vector(), "makes a mask from scalars")
            }
            Op::Gather | Op::Scatter => {
                (t.is_vector() && u == t.with_element(self.pointer), "needs an address for each lane")
            }
            Op::SelectLanes | Op::Reverse | Op::SpliceLeft | Op::SpliceRight | Op::Compress | Op::StepVector => {
                (t.is_vector(), "needs a vector")
            }
            Op::NarrowSigned | Op::NarrowUnsigned => {
                (t.bits() == u.bits() && t.lanes() == 2 * u.lanes(), "gives twice the lanes, of half the width")
            }
            Op::MulAddPairs | Op::UMulAddPairs | Op::SumDifferences => {
                (t.bits() == u.bits() && t.lanes() < u.lanes(), "gives fewer and wider lanes of the same size")
            }
            Op::ZExtHalf | Op::SExtHalf => (t.is_vector() && u.lanes() == 2 * t.lanes(), "gives half the lanes"),
            Op::TruncBoth => (u.is_vector() && t.lanes() == 2 * u.lanes(), "gives twice the lanes"),
            Op::BitcastLanes => (same_shape(t, u), "keeps the number of lanes"),
            Op::Zip | Op::Unzip => (t.is_vector(), "needs a vector"),
            op if (Op::LoadLanes..=Op::Store4).contains(&op) => (t.is_vector(), "needs a vector"),
            Op::SignBits => (u.is_vector() && !t.is_vector() && u.lanes() <= t.bits(), "gives a bit for each lane"),
            Op::MaskedLoad | Op::MaskedStore | Op::ExpandLoad | Op::CompressStore => (t.is_vector(), "needs a vector"),
            _ => return None,
        };
        (!holds).then_some(rule)
    }

    fn are_pieces(&self, mut pieces: impl ExactSizeIterator<Item = Value>, whole: Type) -> bool {
        let count = pieces.len() as u32;
        count > 1
            && whole.is_vector()
            && whole.lanes().is_multiple_of(count)
            && pieces.all(|piece| self.function.ty(piece) == whole.with_lanes(whole.lanes() / count))
    }

    /// The rule about lists and data that an instruction breaks, if any.
    fn broken_detail(&self, value: Value) -> Option<&'static str> {
        let (function, inst) = (self.function, &self.function[value]);
        let (index, operands) = (inst.data as usize, function.args(value));
        let (holds, rule) = match inst.op.info().data {
            DataKind::Call => (self.suits_signature(value), "needs an address, and arguments that suit its signature"),
            DataKind::Assembly => (index < function.assemblies.len(), "needs its text"),
            DataKind::RegisterName => (index < function.register_names.len(), "needs the name of a register"),
            DataKind::LandingPad => (index < function.landing_pads.len(), "needs its clauses"),
            DataKind::Mask => {
                let limit = 2 * function.ty(operands[0]).lanes();
                let mask = function.masks.get(index..index + inst.ty.lanes() as usize);
                let is_in_range = |mask: &[u32]| mask.iter().all(|&lane| lane < limit || lane == ANY_LANE);
                (mask.is_some_and(is_in_range), "needs a mask that picks lanes of its operands")
            }
            DataKind::Switch => {
                let is_right = |case: &crate::Case| {
                    let constant = &function[case.value];
                    let has_edge = (case.edge as usize) < function.edges(inst.block).len();
                    has_edge
                        && matches!(constant.op, Op::Const | Op::BigConst)
                        && constant.ty == function.ty(operands[0])
                };
                let holds = index < function.switches.len() && function.cases(value).iter().all(is_right);
                (holds, "needs cases that are constants of its type, each with an edge")
            }
            _ if inst.op == Op::Return => {
                let types = operands.iter().map(|&result| function.ty(result));
                (types.eq(function.result_types.iter().copied()), "needs values of the function's result types")
            }
            _ => return None,
        };
        (!holds).then_some(rule)
    }

    fn suits_signature(&self, call: Value) -> bool {
        let function = self.function;
        let (Some(details), Some((&callee, arguments))) =
            (function.calls.get(function[call].data as usize), function.args(call).split_first())
        else {
            return false;
        };
        let signature = details.signature;
        let suits = |(passing, &argument): (&Passing, &Value)| match passing {
            Passing::Register(_) => self.stage == Stage::Legal,
            _ => self.stage == Stage::Input && function.ty(argument) != Type::VOID,
        };
        function.ty(callee) == self.pointer
            && signature.params.len() == arguments.len()
            && (function[call].op == Op::TailCall || signature.results.len() == function.results(call).len())
            && function.passings[signature.params.range()].iter().zip(arguments).all(suits)
    }
}

fn is_subvector(piece: Type, whole: Type, first: u32) -> bool {
    let is_inside = match (piece.is_scalable(), whole.is_scalable()) {
        (true, false) => false,
        (false, true) => true,
        _ => u64::from(first) + u64::from(piece.lanes()) <= u64::from(whole.lanes()),
    };
    is_inside
        && piece.is_vector()
        && whole.is_vector()
        && piece.element() == whole.element()
        && first.is_multiple_of(piece.lanes())
}
