//! Checks patterns, and infers their types from results, parameters and what is spelled out.

use kerf_ir::{self as ir, DataKind, Domain, Op, Type};

use super::declarations::{parse_op, parse_type};
use super::layout::field_kind;
use super::scope::{Binding, Scope};
use super::{Checker, Meaning};
use crate::model::{Accesses, Data, FieldKind, Form, Layout, Node, Param, Pattern, Stage, Term};
use crate::parse::syntax::{Call, Expr, ExprKind, Name};
use crate::source::{Place, Result};

/// How many masks `lanes` may list.
const MAX_MASKS: i64 = 256;

pub struct PatternChecker<'a> {
    checker: &'a Checker,
    /// In `does`: the instruction's parameters, which say what their names match.
    params: Option<&'a Layout>,
    /// In `means`, a register is read as any type, and a field any number of times.
    is_means: bool,
    pub scope: Scope,
}

impl<'a> PatternChecker<'a> {
    pub fn new(checker: &'a Checker, params: Option<&'a Layout>) -> Self {
        Self { checker, params, is_means: false, scope: Scope::new(Stage::Select) }
    }

    pub fn for_means(checker: &'a Checker, params: &'a Layout) -> Self {
        Self { is_means: true, ..Self::new(checker, Some(params)) }
    }

    fn param(&self, name: &Name) -> Option<(&'a Layout, Param)> {
        self.params.and_then(|layout| Some((layout, layout.param(&name.text)?)))
    }

    /// The type of the values that `expr` matches, if it shows without help from around it.
    pub fn guess(&self, expr: &Expr) -> Option<Type> {
        match &expr.kind {
            ExprKind::Name(name) => match (self.scope.find(&name.text), self.param(name)) {
                (Some(Binding::Register(_, ty)), _) => Some(*ty),
                (_, Some((layout, Param::Register(index)))) => Some(layout.registers[index].ty),
                (_, Some((_, Param::Compound(compound)))) => self.checker.machine.operands[compound.operand].ty,
                _ => None,
            },
            ExprKind::Typed(_, kind) => match self.checker.meaning(kind) {
                Some(Meaning::Operand(operand)) => self.checker.machine.operands[operand].ty,
                _ => Type::from_register_name(&kind.text),
            },
            ExprKind::Bind(_, inner) => self.guess(inner),
            ExprKind::Call(call) if call.path.name.text == "flag" => Some(Type::I1),
            ExprKind::Call(call) if call.path.name.text == "volatile" => self.guess(call.args.first()?),
            ExprKind::Call(call) if call.path.name.text == "constant" => parse_type(call.path.arguments.first()?).ok(),
            ExprKind::Call(call) => {
                let op = Op::from_name(&call.path.name.text)?;
                Some(self.resolve(*op.info().results.first()?, self.types(op, call, None).ok()?))
            }
            _ => None,
        }
    }

    fn resolve(&self, term: ir::Term, [t, u]: [Type; 2]) -> Type {
        term.resolve(t, u, self.checker.machine.addressing.pointer)
    }

    /// The `T` and `U` of an operation.
    fn types(&self, op: Op, call: &Call, result: Option<Type>) -> Result<[Type; 2]> {
        let info = op.info();
        let mut types = [Type::VOID; 2];
        for (index, variable) in [ir::Term::T, ir::Term::U].into_iter().enumerate() {
            if info.domains[index] == Domain::None {
                continue;
            }
            let spelled = call.path.arguments.get(index).map(parse_type).transpose()?;
            let from_result = result.filter(|_| info.results.first() == Some(&variable));
            let args = info.operands.iter().zip(&call.args).filter(|(term, _)| **term == variable);
            let found = spelled.or(from_result).or_else(|| args.into_iter().find_map(|(_, arg)| self.guess(arg)));
            let place = call.path.name.place;
            types[index] =
                found.ok_or_else(|| place.error(format!("write this operation's types: `{}<...>`", info.name)))?;
            let is_in_domain = match info.domains[index] {
                Domain::Int => types[index].is_int(),
                Domain::Float => types[index].is_float(),
                Domain::Any | Domain::None => true,
            };
            if !is_in_domain {
                return place.fail(format!("`{}` does not work on `{}`", info.name, types[index]));
            }
        }
        Ok(types)
    }

    /// A pattern for a value of type `ty`; only an operation can do without one.
    pub fn pattern(&mut self, expr: &Expr, ty: Option<Type>) -> Result<Pattern> {
        let guessed = self.guess(expr);
        if let (Some(wanted), Some(found)) = (ty, guessed)
            && wanted != found
            && !self.is_means
            && !matches!(expr.kind, ExprKind::Call(_) | ExprKind::Bind(..))
        {
            return expr.place.fail(format!("expected `{wanted}`, found `{found}`"));
        }
        let known = ty.or(guessed).ok_or_else(|| expr.place.error("write this value's type: `name: type`"));
        match &expr.kind {
            ExprKind::Name(name) => self.named(name, known?),
            ExprKind::Typed(name, kind) => self.typed(name, kind, known?),
            ExprKind::Bind(name, inner) => {
                let inner = self.pattern(inner, ty)?;
                self.bind_value(name, known.unwrap_or(Type::VOID), inner)
            }
            ExprKind::Call(call) => match (call.path.name.text.as_str(), &call.args[..]) {
                ("flag", [code]) => Ok(Pattern::Flag(Box::new(self.number(code)?))),
                ("volatile", [load]) => self.volatile(load, ty),
                ("constant", []) => Ok(Pattern::AnyConstant),
                ("intrinsic", _) => self.intrinsic(call, ty),
                _ => self.operation(call, ty),
            },
            _ => self.checker.constant(expr).map(Pattern::Literal),
        }
    }

    fn bind(&mut self, name: &Name, count: usize, binding: impl FnOnce(usize) -> Binding) -> Result<usize> {
        if self.scope.find(&name.text).is_some() {
            return name.is_taken();
        }
        let variable = self.scope.new_variables(count);
        self.scope.bind(&name.text, binding(variable));
        Ok(variable)
    }

    fn bind_number(&mut self, name: &Name) -> Result<usize> {
        self.bind(name, 1, |variable| Binding::Number(Term::Variable(variable)))
    }

    fn bind_value(&mut self, name: &Name, ty: Type, inner: Pattern) -> Result<Pattern> {
        let variable = self.bind(name, 1, |variable| Binding::Register(Term::Variable(variable), ty))?;
        Ok(Pattern::Bind(variable, Box::new(inner)))
    }

    fn named(&mut self, name: &Name, ty: Type) -> Result<Pattern> {
        match (self.scope.find(&name.text), self.param(name)) {
            _ if name.text == "_" => Ok(Pattern::Any),
            (Some(Binding::Register(Term::Variable(variable), _)), _) => Ok(Pattern::Same(*variable)),
            (Some(Binding::Number(Term::Variable(variable))), Some((layout, Param::Field(index)))) if self.is_means => {
                Ok(Pattern::Immediate(*variable, layout.fields[index]))
            }
            (_, Some((layout, Param::Register(index)))) => {
                self.bind_value(name, layout.registers[index].ty, Pattern::Any)
            }
            (_, Some((layout, Param::Field(index)))) => {
                Ok(Pattern::Immediate(self.bind_number(name)?, layout.fields[index]))
            }
            // An operand that takes every value is made from it later, so that its name can be repeated.
            (_, Some((_, Param::Compound(compound)))) if !self.checker.machine.operands[compound.operand].is_total => {
                self.operand(name, compound.operand)
            }
            _ => self.bind_value(name, ty, Pattern::Any),
        }
    }

    fn typed(&mut self, name: &Name, kind: &Name, ty: Type) -> Result<Pattern> {
        if Type::from_register_name(&kind.text).is_some() {
            return self.bind_value(name, ty, Pattern::Any);
        }
        match field_kind(&kind.text) {
            Some(kind) => Ok(Pattern::Immediate(self.bind_number(name)?, kind)),
            None => self.operand(name, self.checker.operand(kind)?),
        }
    }

    fn operand(&mut self, name: &Name, operand: usize) -> Result<Pattern> {
        let (checker, own) = (self.checker, &self.checker.machine.operands[operand]);
        if own.ty.is_none() || own.emits {
            return name.place.fail(format!("`{}` has no earlier arms that match without emitting", own.name));
        }
        let first = self.bind(name, own.layout.width(), |first| checker.compound_variables(operand, first))?;
        Ok(Pattern::Operand(operand, first))
    }

    /// A pattern for a number that is not an IR value.
    fn number(&mut self, expr: &Expr) -> Result<Pattern> {
        let (name, kind) = match &expr.kind {
            ExprKind::Name(name) if name.text == "_" => return Ok(Pattern::Any),
            ExprKind::Name(name) => match self.param(name) {
                Some((layout, Param::Field(index))) => (name, layout.fields[index]),
                _ => (name, FieldKind::Signed(64)),
            },
            ExprKind::Typed(name, kind) => {
                (name, field_kind(&kind.text).ok_or_else(|| kind.is_not("a kind of field"))?)
            }
            _ => return self.checker.constant(expr).map(Pattern::Literal),
        };
        Ok(Pattern::Immediate(self.bind_number(name)?, kind))
    }

    fn operation(&mut self, call: &Call, result: Option<Type>) -> Result<Pattern> {
        let (op, place) = (parse_op(&call.path.name)?, call.path.name.place);
        let (info, types) = (op.info(), self.types(op, call, result)?);
        let found = info.results.first().map_or(Type::VOID, |&term| self.resolve(term, types));
        if let Some(wanted) = result.filter(|&wanted| wanted != found) {
            return place.fail(format!("expected `{wanted}`, but this gives `{found}`"));
        }
        // Of a call's list, a pattern sees the callee alone.
        let operands = match op {
            Op::Call | Op::TailCall => &[ir::Term::Pointer],
            _ if info.operands == [ir::Term::List] => &[][..],
            _ => info.operands,
        };
        let Some((args, data)) = call.args.split_at_checked(operands.len()) else {
            return place.fail(format!("`{}` takes {} operands", info.name, operands.len()));
        };
        let form = self.form(op, call.form.as_deref())?;
        let mut typed_args = Vec::new();
        for (&term, arg) in operands.iter().zip(args) {
            let ty = self.resolve(term, types);
            typed_args.push((ty, self.pattern(arg, Some(ty))?));
        }
        let data = self.data(op, types, data, place)?;
        Ok(Pattern::Node(Box::new(Node { op, types, form, args: typed_args, data, accesses: Accesses::Ordinary })))
    }

    /// `volatile(load(address))`.
    fn volatile(&mut self, load: &Expr, ty: Option<Type>) -> Result<Pattern> {
        match self.pattern(load, ty)? {
            Pattern::Node(node) if node.op == Op::Load => {
                Ok(Pattern::Node(Box::new(Node { accesses: Accesses::Volatile, ..*node })))
            }
            _ => load.place.fail("`volatile` takes a `load`"),
        }
    }

    /// `intrinsic<"name", up to two result types>(operands)`. Any further results that its rule gives have the
    /// second type.
    fn intrinsic(&mut self, call: &Call, result: Option<Type>) -> Result<Pattern> {
        let Some((name, rest)) = call.path.arguments.split_first() else {
            return call.path.name.place.fail("write the intrinsic's name: `intrinsic<\"llvm...\">`");
        };
        let result = rest.first().map(parse_type).transpose()?.or(result).unwrap_or(Type::VOID);
        let second = rest.get(1).map(parse_type).transpose()?.unwrap_or(Type::VOID);
        let mut args = Vec::new();
        for arg in &call.args {
            let ty = self.guess(arg).unwrap_or(Type::I32);
            args.push((ty, self.pattern(arg, Some(ty))?));
        }
        let data = Data::Intrinsic(name.text.clone());
        Ok(Pattern::Node(Box::new(Node {
            op: Op::Intrinsic,
            types: [result, second],
            form: Form::Any,
            args,
            data,
            accesses: Accesses::Ordinary,
        })))
    }

    fn form(&mut self, op: Op, form: Option<&Expr>) -> Result<Form> {
        let names = op.info().form.names();
        let index = |name: &Name| {
            let found = names.iter().position(|own| *own == name.text);
            found.ok_or_else(|| name.is_not(&format!("a form of `{}` ({})", op.name(), names.join(", "))).among(names))
        };
        match form.map(|form| (&form.kind, form.place)) {
            None => Ok(Form::Any),
            Some((ExprKind::Name(name), _)) => Ok(Form::Exactly(index(name)? as u8)),
            Some((ExprKind::Typed(name, map), _)) => {
                let Some(Meaning::Map(map)) = self.checker.meaning(map) else { return Err(map.is_not("a map")) };
                let mut numbers = vec![None; names.len()];
                for (form, number) in &self.checker.maps[map] {
                    numbers[index(form)?] = Some(*number);
                }
                Ok(Form::Mapped(self.bind_number(name)?, numbers))
            }
            Some((_, place)) => place.fail("expected a form, or `(name: Map)`"),
        }
    }

    /// What follows the operands.
    fn data(&mut self, op: Op, types: [Type; 2], extra: &[Expr], place: Place) -> Result<Data> {
        let name = |expr: &'_ Expr| match &expr.kind {
            ExprKind::Name(name) => Ok(name.clone()),
            _ => expr.place.fail("expected a name"),
        };
        match (op.info().data, extra) {
            (DataKind::Mask, [mask]) if types[0] == types[1] => self.masks(mask, types[0]),
            (DataKind::Mask, _) => place.fail("a shuffle has one type, two operands and a mask"),
            (_, []) => Ok(Data::Any),
            (kind, [number]) if kind == DataKind::Number || op == Op::Const => self.number(number).map(Data::Number),
            (DataKind::Symbol | DataKind::Switch, [reference]) => {
                self.bind_number(&name(reference)?).map(Data::Reference)
            }
            (DataKind::Slot, [base, offset]) => {
                Ok(Data::Slot(self.bind_number(&name(base)?)?, self.bind_number(&name(offset)?)?))
            }
            _ => extra[0].place.fail(format!("`{}` takes no more operands", op.name())),
        }
    }

    /// `[0, 4, 1, 5]`; `lanes(source)`; or `lanes(field, source)`, with a mask for each value of the field.
    fn masks(&mut self, mask: &Expr, ty: Type) -> Result<Data> {
        let (variable, entries) = match &mask.kind {
            ExprKind::List(lanes) => {
                (None, lanes.iter().map(|lane| self.checker.constant(lane)).collect::<Result<_>>()?)
            }
            ExprKind::Call(Call { path, args, .. }) if path.name.text == "lanes" => match &args[..] {
                [source] => (None, self.enumerate_masks(source, ty, None)?),
                [field, source] => match self.number(field)? {
                    Pattern::Immediate(variable, kind) if kind.range().1 < MAX_MASKS => {
                        (Some(variable), self.enumerate_masks(source, ty, Some((variable, kind.range().1)))?)
                    }
                    _ => return field.place.fail("expected a field of at most 8 bits"),
                },
                _ => return mask.place.fail("`lanes` takes a source lane, after a field if there is one"),
            },
            _ => return mask.place.fail("expected a list of lanes, or `lanes(...)`"),
        };
        let (entries, lanes): (Vec<i64>, _) = (entries, i64::from(ty.lanes()));
        let has_whole_masks = variable.is_some() || entries.len() as i64 == lanes;
        if !has_whole_masks || lanes > 128 || entries.iter().any(|entry| !(0..2 * lanes).contains(entry)) {
            return mask.place.fail(format!("a mask has {lanes} entries, each below {}", 2 * lanes));
        }
        Ok(Data::Masks(variable, entries.into_iter().map(|entry| entry as u8).collect()))
    }

    /// Computes `source` for each `lane`, and each value of a variable up to a greatest one.
    fn enumerate_masks(&self, source: &Expr, ty: Type, field: Option<(usize, i64)>) -> Result<Vec<i64>> {
        let mut scope = self.scope.clone();
        let lane_variable = scope.new_variables(1);
        scope.bind("lane", Binding::Number(Term::Variable(lane_variable)));
        let term = self.checker.term(source, &scope)?;
        let entry = |(number, lane): (i64, i64)| {
            let is_field = |variable| field.is_some_and(|(own, _)| own == variable);
            let known =
                |variable| if variable == lane_variable { Some(lane) } else { is_field(variable).then_some(number) };
            term.evaluate(&known).ok_or_else(|| source.place.error("this must follow from `lane` and the field"))
        };
        let numbers = 0..=field.map_or(0, |(_, greatest)| greatest);
        numbers.flat_map(|number| (0..ty.lanes().into()).map(move |lane| (number, lane))).map(entry).collect()
    }
}
