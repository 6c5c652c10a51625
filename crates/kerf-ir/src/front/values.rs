//! Constants, and the operations that compute values.

use num_bigint::BigUint;

use super::{Builder, bare};
use crate::{
    DataKind, Domain, Effect, FloatPredicate, FormKind, Inst, IntPredicate, Narrow, Op, Reduction, Term, Type, Value,
};

impl Builder {
    /// An integer, truncated or sign-extended to `ty`. A vector has it in every lane.
    #[track_caller]
    pub fn int(&mut self, ty: Type, number: i64) -> Value {
        if !self.is_value_type(ty) || !ty.is_int() {
            return self.misuse(format_args!("`int` makes an integer, not `{ty}`"));
        }
        self.function.new_constant(ty, number)
    }

    /// The constant of any type whose lanes have these bits, in words from the least significant on.
    #[track_caller]
    pub fn bits(&mut self, ty: Type, words: &[u64]) -> Value {
        if !self.is_value_type(ty) {
            return self.function.undef(self.pointer);
        }
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.function.new_big_constant(ty, &BigUint::from_bytes_le(&bytes))
    }

    /// A float, rounded to `ty`. A vector has it in every lane.
    #[track_caller]
    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        match ty.element() {
            _ if !self.is_value_type(ty) || !ty.is_float() => {
                self.misuse(format_args!("`float` makes a float, not `{ty}`"))
            }
            Type::F32 => self.function.new_constant(ty, (number as f32).to_bits().into()),
            Type::F64 => self.function.new_constant(ty, number.to_bits() as i64),
            _ => {
                let double = self.float(ty.with_element(Type::F64), number);
                self.convert(if ty.element_bits() > 64 { Op::FpExt } else { Op::FpTrunc }, ty, double)
            }
        }
    }

    /// A value that may hold anything.
    #[track_caller]
    pub fn undef(&mut self, ty: Type) -> Value {
        self.is_value_type(ty);
        self.function.undef(ty)
    }

    /// The vector of these lanes.
    #[track_caller]
    pub fn vector(&mut self, lanes: &[Value]) -> Value {
        let element = lanes.first().map_or(Type::VOID, |&lane| self.ty(lane));
        if element == Type::VOID || element.is_vector() || lanes.iter().any(|&lane| self.ty(lane) != element) {
            return self.misuse("`vector` needs one or more scalars of one type");
        }
        let ty = element.vector(lanes.len() as u32);
        if self.is_value_type(ty) && lanes.iter().all(|&lane| self.function[lane].op.is_constant()) {
            let list = self.function.list(lanes);
            return self.function.define(Inst::with_list(Op::ConstVector, ty, list));
        }
        let mut vector = self.undef(ty);
        for (&lane, index) in lanes.iter().zip(0..) {
            let index = self.int(self.pointer, index);
            vector = self.operation(Op::InsertElement, &[vector, lane, index]);
        }
        vector
    }

    /// Appends an operation whose operands tell its type, such as `add`, `fma`, `ctpop`, `select` or `extractelement`.
    /// LLVM's generic intrinsics are such operations. If it has several results, [`Value::result`] gives the others.
    #[track_caller]
    pub fn operation(&mut self, op: Op, operands: &[Value]) -> Value {
        // A short way for the most frequent operations.
        if let (
            &[left, right],
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr,
        ) = (operands, op)
            && self.ty(left).is_int()
            && self.ty(left) == self.ty(right)
            && !self.is_ended()
        {
            return self.place(Inst::new(op, self.ty(left), &[left, right]));
        }
        self.plain(op, None, operands, None)
    }

    /// Appends an extension, a truncation, a `bitcast`, a `splat` or another operation that makes a `ty` of `value`.
    #[track_caller]
    pub fn convert(&mut self, op: Op, ty: Type, value: Value) -> Value {
        self.plain(op, Some(ty), &[value], None)
    }

    /// Appends an operation with the one type that its operands do not tell: its result's, that of `frexp`'s exponent,
    /// or that of `deinterleave`'s pieces.
    #[track_caller]
    pub fn typed(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.plain(op, Some(ty), operands, None)
    }

    /// Appends an operation that takes a number, as [its entry](Op) explains. `ty` is as for [`Builder::typed`].
    #[track_caller]
    pub fn numbered(&mut self, op: Op, ty: Option<Type>, operands: &[Value], number: u32) -> Value {
        self.plain(op, ty, operands, Some(number))
    }

    #[track_caller]
    fn plain(&mut self, op: Op, ty: Option<Type>, operands: &[Value], number: Option<u32>) -> Value {
        let (info, name) = (op.info(), op.name());
        let is_special = matches!(info.effect, Effect::Constant | Effect::Implicit | Effect::Terminator);
        match (info.data, number) {
            _ if is_special
                || info.form != FormKind::None
                || !matches!(info.data, DataKind::None | DataKind::Number) =>
            {
                self.misuse(format_args!("`{name}` has a method of its own"))
            }
            (DataKind::Number, None) => self.misuse(format_args!("`{name}` takes a number, so it needs `numbered`")),
            (DataKind::None, Some(_)) => self.misuse(format_args!("`{name}` takes no number")),
            _ => self.by_table(bare(op).data(number.unwrap_or(0)), ty, operands),
        }
    }

    /// Appends an instruction whose results follow from the table of operations.
    #[track_caller]
    pub(super) fn by_table(&mut self, inst: Inst, given: Option<Type>, operands: &[Value]) -> Value {
        let (info, name) = (inst.op.info(), inst.op.name());
        if info.operands != [Term::List] && info.operands.len() != operands.len() {
            return self.misuse(format_args!(
                "`{name}` takes {} operands, not {}",
                info.operands.len(),
                operands.len()
            ));
        }
        self.are_values(operands);
        let of_operand = |wanted| Some(self.ty(operands[info.operands.iter().position(|&term| term == wanted)?]));
        let (t, u) = match (of_operand(Term::T), of_operand(Term::U)) {
            (Some(t), None) if matches!(inst.op, Op::ExtractElement | Op::Reduce) => (Some(t), Some(t.element())),
            (Some(t), None) => (Some(t), given),
            (t, u) => (t.or(given), u),
        };
        if t.is_none() && info.domains[0] != Domain::None || u.is_none() && info.domains[1] != Domain::None {
            return self.misuse(format_args!("the operands of `{name}` do not tell its type, so it must be given"));
        }
        let (t, u, mut results) = (t.unwrap_or(Type::VOID), u.unwrap_or(Type::VOID), [Type::VOID; 4]);
        if info.results == [Term::List] {
            let Some(piece) = given else { return self.misuse(format_args!("`{name}` needs the type of its pieces")) };
            return self.append(inst, operands, &vec![piece; (t.lanes() / piece.lanes().max(1)).max(1) as usize]);
        }
        info.results.iter().zip(&mut results).for_each(|(term, ty)| *ty = term.resolve(t, u, self.pointer));
        let results = &results[..info.results.len()];
        if let Some(given) = given.filter(|given| !results.contains(given)) {
            return self.misuse(format_args!("`{name}` of these operands gives no `{given}`"));
        }
        self.append(inst, operands, results)
    }

    /// Compares integers, or their vectors lane by lane.
    #[track_caller]
    pub fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.by_table(bare(Op::ICmp).form(predicate as u8), None, &[left, right])
    }

    /// Compares floats, or their vectors lane by lane.
    #[track_caller]
    pub fn compare_floats(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.by_table(bare(Op::FCmp).form(predicate as u8), None, &[left, right])
    }

    /// Picks one of two values, or by a vector of conditions each lane.
    #[track_caller]
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let op = if self.ty(condition).is_vector() { Op::SelectLanes } else { Op::Select };
        self.operation(op, &[condition, if_true, if_false])
    }

    /// Sign-extends the low bits of an integer over the rest.
    #[track_caller]
    pub fn sign_extend_low(&mut self, width: Narrow, value: Value) -> Value {
        self.by_table(bare(Op::SignExtendInRegister).form(width as u8), None, &[value])
    }

    /// Picks lanes of two vectors, which are numbered in turn. [`ANY_LANE`](crate::ANY_LANE) picks anything.
    #[track_caller]
    pub fn shuffle(&mut self, first: Value, second: Value, mask: &[u32]) -> Value {
        let start = crate::Span::push(&mut self.function.masks, mask.iter().copied()).start;
        let ty = self.ty(first).vector(mask.len() as u32);
        self.by_table(bare(Op::Shuffle).data(start), Some(ty), &[first, second])
    }

    /// Folds the lanes of a vector, in any order.
    #[track_caller]
    pub fn reduce(&mut self, reduction: Reduction, vector: Value) -> Value {
        self.by_table(bare(Op::Reduce).form(reduction as u8), None, &[vector])
    }

    /// Folds the lanes of a vector of floats into `start`, from the first to the last.
    #[track_caller]
    pub fn reduce_ordered(&mut self, reduction: Reduction, start: Value, vector: Value) -> Value {
        self.by_table(bare(Op::ReduceOrdered).form(reduction as u8), None, &[start, vector])
    }
}
