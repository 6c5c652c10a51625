//! Hooks: a target's own way to do one operation on one type. **Unstable.**
//!
//! A hook gets its operands in parts and gives its results in parts, so it makes no difference which of them a register
//! holds. It may decline, so the description must be total without it. No hook may be reached from what it emits.

use kerf_ir::{IntPredicate, Op, Type};

use crate::builder::Builder;
use crate::operation::{self, Outcome};
use crate::parts::{self, Padding};

/// A target's own way to do an operation.
#[derive(Clone, Copy, Debug)]
pub struct Hook {
    /// What messages and explanations call it.
    pub name: &'static str,
    /// The operation.
    pub op: Op,
    /// The type of one of its results or operands.
    pub ty: Type,
    /// Gives the operation's results, or declines before it has emitted anything.
    pub lower: fn(&Lowering<'_, '_>, &Request) -> Option<Vec<Parts>>,
}

/// A value of any type, held in one register or in several.
#[derive(Clone, Copy, Debug)]
pub struct Parts(parts::Parts);

impl Parts {
    /// The type that it stands for.
    pub fn ty(self) -> Type {
        self.0.ty
    }
}

/// The operation that a hook is asked to do.
#[derive(Clone, Debug)]
pub struct Request {
    /// Its predicate or other form.
    pub form: u8,
    /// Its operands.
    pub operands: Vec<Parts>,
    /// The types of its results.
    pub results: Vec<Type>,
}

/// What a hook emits through. Each operation is legalized at once, whatever its types.
pub struct Lowering<'a, 'b>(&'a Builder<'b>);

fn inner(values: &[Parts]) -> Vec<parts::Parts> {
    values.iter().map(|value| value.0).collect()
}

impl Lowering<'_, '_> {
    /// The registers of a value, the least significant first. Bits beyond the value's width hold anything.
    pub fn parts(&self, value: Parts) -> Vec<Parts> {
        self.0.parts(value.0).map(Parts).collect()
    }

    /// The value of type `ty` that is made of these registers, the least significant first.
    pub fn join(&self, ty: Type, parts: &[Parts]) -> Parts {
        let layout = self.0.contract.layout(ty);
        if parts.len() != layout.count as usize || parts.iter().any(|part| part.ty() != layout.part) {
            self.0.refuse(format!("a hook must join {ty} from {} × {}", layout.count, layout.part));
            return Parts(self.0.undef(ty));
        }
        Parts(self.0.assemble(ty, inner(parts), Padding::Any))
    }

    /// The constant whose lanes hold `number`.
    pub fn constant(&self, ty: Type, number: i64) -> Parts {
        Parts(self.0.constant(ty, number))
    }

    /// The number in every lane of a value, if it is a constant that fits.
    pub fn known(&self, value: Parts) -> Option<i64> {
        self.0.known(value.0)
    }

    /// An operation with one result, of type `ty`.
    pub fn op(&self, op: Op, ty: Type, operands: &[Parts]) -> Parts {
        Parts(self.0.op(op, ty, &inner(operands)))
    }

    /// An operation with two results, of which the first has its first operand's type.
    pub fn paired(&self, op: Op, operands: &[Parts]) -> [Parts; 2] {
        <[_; 2]>::from(self.0.paired(op, &inner(operands))).map(Parts)
    }

    /// An integer comparison.
    pub fn compare(&self, predicate: IntPredicate, left: Parts, right: Parts) -> Parts {
        Parts(self.0.icmp(predicate, left.0, right.0))
    }

    /// The described instructions that the rule for `intrinsic<"name">` selects.
    pub fn intrinsic(&self, name: &str, operands: &[Parts], results: &[Type]) -> Vec<Parts> {
        let b = self.0;
        let results = b.intrinsic(name.as_bytes(), &inner(operands), results).unwrap_or_else(|message| {
            b.refuse(message);
            results.iter().map(|&ty| b.undef(ty)).collect()
        });
        results.into_iter().map(Parts).collect()
    }

    /// A call of a function that does not unwind, by the machine's convention.
    pub fn call(&self, name: &'static str, arguments: &[Parts], result: Type) -> Parts {
        Parts(self.0.call_library(name, &inner(arguments), result))
    }
}

impl Hook {
    pub(crate) fn takes(&self, operation: &operation::Operation) -> bool {
        self.op == operation.op && operation.types().any(|ty| ty == self.ty)
    }

    pub(crate) fn run(&self, b: &Builder<'_>, operation: &operation::Operation) -> Outcome {
        let request = Request {
            form: operation.form,
            operands: operation.operands().iter().copied().map(Parts).collect(),
            results: [operation.ty, operation.second].into_iter().filter(|&ty| ty != Type::VOID).collect(),
        };
        let results = (self.lower)(&Lowering(b), &request)?;
        if !results.iter().map(|result| result.ty()).eq(request.results.iter().copied()) {
            b.refuse(format!("the hook `{}` must give {:?}", self.name, request.results));
            return None;
        }
        let result = |index: usize| results.get(index).map_or(parts::Parts::NONE, |result| result.0);
        Some((result(0), result(1)))
    }
}
