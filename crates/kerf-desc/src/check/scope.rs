//! The names that an expression can see, and the checking of computations.

use kerf_ir::Type;

use super::{Checker, Meaning};
use crate::model::{ANY_REGISTER, Builtin, Layout, NO_REGISTER, Param, Sequence, Stage, Term};
use crate::parse::syntax::{Call, Expr, ExprKind, Name};
use crate::source::Result;

/// What a name or an expression stands for.
#[derive(Clone, Debug)]
pub enum Binding {
    /// A register or an IR value.
    Register(Term, Type),
    /// A number, or a register whose type is not known.
    Number(Term),
    /// An operand's registers, then its fields.
    Compound(usize, Vec<Term>),
    /// `flag`: the result that is left in the flags.
    Flag,
}

#[derive(Clone)]
pub struct Scope {
    pub stage: Stage,
    /// Whether it is that of a rewrite, which has other functions than an expansion.
    is_rewrite: bool,
    names: Vec<(String, Binding)>,
    variables: usize,
}

impl Scope {
    pub fn new(stage: Stage) -> Self {
        Self { stage, is_rewrite: false, names: Vec::new(), variables: 0 }
    }

    pub fn for_rewrite() -> Self {
        Self { is_rewrite: true, ..Self::new(Stage::Expand) }
    }

    fn has(&self, builtin: Builtin) -> bool {
        match builtin {
            Builtin::FlagsRead | Builtin::IsTested => self.is_rewrite,
            Builtin::Start | Builtin::End if self.is_rewrite => false,
            _ => Stage::signature(builtin).1.is_none_or(|stage| stage == self.stage),
        }
    }

    /// The first of `count` new variables.
    pub fn new_variables(&mut self, count: usize) -> usize {
        self.variables += count;
        self.variables - count
    }

    pub fn find(&self, name: &str) -> Option<&Binding> {
        self.names.iter().rev().find(|(own, _)| own == name).map(|(_, binding)| binding)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|(name, _)| name.as_str())
    }

    pub fn bind(&mut self, name: &str, binding: Binding) {
        self.names.push((name.to_owned(), binding));
    }
}

impl Checker {
    /// The scope of an instruction's or operand's own clauses.
    pub fn own_scope(&self, layout: &Layout, stage: Stage) -> Scope {
        let registers = (0..layout.registers.len()).map(Term::OwnRegister);
        let terms: Vec<_> = registers.chain((0..layout.fields.len()).map(Term::OwnField)).collect();
        let mut scope = Scope::new(stage);
        self.bind_params(&mut scope, layout, &terms);
        scope
    }

    pub fn bind_params(&self, scope: &mut Scope, layout: &Layout, terms: &[Term]) {
        for (name, param) in &layout.params {
            scope.bind(name, self.param_binding(layout, *param, terms));
        }
    }

    /// One parameter, given terms for all registers and then all fields of its layout.
    pub fn param_binding(&self, layout: &Layout, param: Param, terms: &[Term]) -> Binding {
        let (registers, fields) = terms.split_at(layout.registers.len());
        match param {
            Param::Register(index) => Binding::Register(registers[index].clone(), layout.registers[index].ty),
            Param::Field(index) => Binding::Number(fields[index].clone()),
            Param::Compound(compound) => {
                let inner = &self.machine.operands[compound.operand].layout;
                let registers = &registers[compound.registers..][..inner.registers.len()];
                Binding::Compound(
                    compound.operand,
                    [registers, &fields[compound.fields..][..inner.fields.len()]].concat(),
                )
            }
        }
    }

    /// An operand whose registers and fields are in the variables from `first` on.
    pub fn compound_variables(&self, operand: usize, first: usize) -> Binding {
        let width = self.machine.operands[operand].layout.width();
        Binding::Compound(operand, (first..first + width).map(Term::Variable).collect())
    }

    pub fn constant(&self, expr: &Expr) -> Result<i64> {
        self.term(expr, &Scope::new(Stage::Inspect))?
            .constant()
            .ok_or_else(|| expr.place.error("this is not a constant"))
    }

    pub fn small_constant<T: TryFrom<i64>>(&self, expr: &Expr) -> Result<T> {
        T::try_from(self.constant(expr)?).map_err(|_| expr.place.error("this number is out of range"))
    }

    pub fn term(&self, expr: &Expr, scope: &Scope) -> Result<Term> {
        match self.binding(expr, scope)? {
            Binding::Register(term, _) | Binding::Number(term) => Ok(term),
            Binding::Compound(..) | Binding::Flag => expr.place.fail("expected a number or a register"),
        }
    }

    /// An expression that emits nothing.
    pub fn binding(&self, expr: &Expr, scope: &Scope) -> Result<Binding> {
        let boxed = |inner| self.term(inner, scope).map(Box::new);
        let term = match &expr.kind {
            ExprKind::Name(name) => return self.named(name, scope),
            ExprKind::Member(name, member) => return self.member(name, member, scope),
            ExprKind::Number(number) => Term::Number(number.number::<u64>()? as i64),
            ExprKind::Text(name) if scope.stage == Stage::Select => Term::Routine(name.text.clone()),
            ExprKind::Unary(operator, inner) => Term::Unary(*operator, boxed(inner)?),
            ExprKind::Binary(operator, left, right) => Term::Binary(*operator, boxed(left)?, boxed(right)?),
            ExprKind::Call(call) => self.function(call, scope)?,
            _ => return expr.place.fail("expected a number or a register"),
        };
        Ok(Binding::Number(term.folded()))
    }

    fn named(&self, name: &Name, scope: &Scope) -> Result<Binding> {
        Ok(match (scope.find(&name.text), name.text.as_str(), self.meaning(name)) {
            (Some(binding), ..) => binding.clone(),
            (_, "none", _) => Binding::Number(Term::Number(NO_REGISTER)),
            (_, "anything", _) if scope.stage == Stage::Select => Binding::Number(Term::Number(ANY_REGISTER)),
            (_, "flag", _) => Binding::Flag,
            (.., Some(Meaning::Register(register))) => Binding::Number(Term::Register(register)),
            (.., Some(Meaning::Specifier(index))) => Binding::Number(Term::Number(index as i64 + 1)),
            (.., Some(Meaning::Relocation(number))) => Binding::Number(Term::Number(number.into())),
            _ => {
                return Err(name
                    .is_not("a parameter, a variable or a register")
                    .among(scope.names())
                    .among(self.machine.registers.iter().map(|register| &register.name)));
            }
        })
    }

    fn member(&self, name: &Name, member: &Name, scope: &Scope) -> Result<Binding> {
        let Binding::Compound(operand, terms) = self.named(name, scope)? else {
            return Err(name.is_not("an operand with parts"));
        };
        let operand = &self.machine.operands[operand];
        let param = operand.layout.param(&member.text);
        let param = param.ok_or_else(|| {
            member
                .is_not(&format!("a part of `{}`", operand.name))
                .among(operand.layout.params.iter().map(|(part, _)| part))
        })?;
        Ok(self.param_binding(&operand.layout, param, &terms))
    }

    fn function(&self, call: &Call, scope: &Scope) -> Result<Term> {
        let name = call.path.joined();
        if let ("uses", [Expr { kind: ExprKind::Name(feature), .. }], Stage::Encode | Stage::Expand) =
            (&*name.text, &call.args[..], scope.stage)
        {
            return self.feature(feature).map(Term::Feature);
        }
        let args = || call.args.iter().map(|arg| self.term(arg, scope)).collect::<Result<Vec<_>>>();
        match (self.meaning(&name), Builtin::from_name(&name.text)) {
            (Some(Meaning::Extern), _) => Ok(Term::Extern(name.text, args()?)),
            (Some(Meaning::Specifier(index)), _) => {
                expect_count(&name, 1, call.args.len())?;
                Ok(Term::Specified(index + 1, Box::new(args()?.remove(0))))
            }
            (_, Some(builtin)) => {
                if !scope.has(builtin) {
                    return Err(name.is_not("available in this clause"));
                }
                let finds_base = |sequence: &Sequence| {
                    let gives_register = matches!(sequence.results[..], [(_, Some(_))]);
                    sequence.name == "find_global_base" && sequence.layout.width() == 0 && gives_register
                };
                if builtin == Builtin::GlobalBase && !self.machine.sequences.iter().any(finds_base) {
                    return name
                        .place
                        .fail("this needs an earlier `sequence find_global_base()` that gives a register");
                }
                expect_count(&name, Stage::signature(builtin).0, call.args.len())?;
                Ok(Term::Builtin(builtin, args()?))
            }
            _ => {
                Err(self
                    .is_not(&name, "a function, or an instruction or earlier sequence that can stand here", |_| true))
            }
        }
    }
}

pub fn expect_count(name: &Name, wanted: usize, found: usize) -> Result<()> {
    if wanted == found {
        Ok(())
    } else {
        name.place.fail(format!("`{}` takes {wanted} operands, not {found}", name.text))
    }
}
