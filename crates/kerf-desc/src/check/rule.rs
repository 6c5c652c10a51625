//! The last passes: operands' arms and sequences, then the rules, those that `does` gives included.

use kerf_ir::{self as ir, Effect, Op, Type};
use kerf_target::Requirement;

use super::body::{BodyChecker, Given};
use super::pattern::PatternChecker;
use super::scope::{Binding, Scope};
use super::space::asks_space;
use super::subsume::{is_total, swapped_variants};
use super::{Checker, Meaning};
use crate::model::{
    ANY_REGISTER, Accesses, Data, Form, Layout, Node, Outcome, Param, Pattern, Property, Rule, Sequence, Stage, Step,
    Term,
};
use crate::parse::syntax::{self, Clause, Entry, Expr, ExprKind, Item, Name};
use crate::source::{Place, Result};

/// A rule whose pattern is checked, and whose body is under way.
struct Draft<'a> {
    pattern: Pattern,
    /// The type of the value that the pattern takes.
    ty: Type,
    conditions: Vec<Term>,
    body: BodyChecker<'a>,
    place: Place,
}

impl Draft<'_> {
    fn finish(self, outcomes: Vec<Outcome>) -> Rule {
        let Draft { pattern, ty, conditions, body, place } = self;
        Rule {
            ty,
            pattern,
            conditions,
            requires: body.requires,
            steps: body.steps,
            outcomes,
            cost: body.cost,
            is_implied: false,
            meaning_of: None,
            place,
        }
    }
}

impl Checker {
    pub fn define_helpers(&mut self, item: &Item) -> Result<()> {
        match item {
            Item::Operand(entry) => self.define_arms(entry),
            Item::Sequence { name, params, body } => {
                let sequence = self.sequence(name, self.layout(params)?, body)?;
                self.machine.sequences.push(sequence);
                self.introduce(name, Meaning::Sequence(self.machine.sequences.len() - 1))
            }
            _ => Ok(()),
        }
    }

    pub fn define_rules(&mut self, item: &Item) -> Result<()> {
        match item {
            Item::Instruction(entry) => self.define_meaning(entry),
            Item::Rewrite(written) => self.rewrite(written).map(|rewrite| self.machine.rewrites.push(rewrite)),
            Item::Rule(rule) => {
                let mut draft = self.draft(&rule.pattern, rule.condition.as_ref(), None, None)?;
                draft.body.account(self.requirement(&rule.requires)?, 0);
                let results = draft.body.body(&rule.body)?;
                let rules = self.rooted(draft, results)?;
                self.machine.rules.extend(rules.into_iter().map(|own| Rule { place: rule.arrow, ..own }));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Whether a value of one type can be read where the other is wanted.
    pub fn share_registers(&self, first: Type, second: Type) -> bool {
        let bank = |ty| {
            let class = self.class_of(ty)?;
            Some((self.machine.bank(class), self.machine.classes[usize::from(class.0)].width))
        };
        bank(first).is_some() && bank(first) == bank(second)
    }

    fn sequence(&self, name: &Name, layout: Layout, body: &syntax::Body) -> Result<Sequence> {
        let mut scope = Scope::new(Stage::Select);
        scope.new_variables(layout.width());
        self.bind_params(&mut scope, &layout, &(0..layout.width()).map(Term::Variable).collect::<Vec<_>>());
        let mut checker = BodyChecker::new(self, scope);
        let result = |binding| match binding {
            Binding::Register(term, ty) => Ok((term, Some(ty))),
            Binding::Number(term) => Ok((term, None)),
            _ => name.place.fail("a sequence gives registers and numbers"),
        };
        let results = checker.body(body)?.into_iter().map(result).collect::<Result<_>>()?;
        let BodyChecker { steps, requires, cost, .. } = checker;
        Ok(Sequence { name: name.text.clone(), layout, steps, results, requires, cost })
    }

    fn draft<'a>(
        &'a self,
        pattern: &Expr,
        condition: Option<&Expr>,
        ty: Option<Type>,
        params: Option<&'a Layout>,
    ) -> Result<Draft<'a>> {
        self.draft_with(PatternChecker::new(self, params), pattern, condition, ty)
    }

    fn draft_with<'a>(
        &'a self,
        mut checker: PatternChecker<'a>,
        pattern: &Expr,
        condition: Option<&Expr>,
        ty: Option<Type>,
    ) -> Result<Draft<'a>> {
        let (place, known) = (pattern.place, ty.or(checker.guess(pattern)).unwrap_or(Type::VOID));
        let pattern = checker.pattern(pattern, ty)?;
        let conditions =
            condition.iter().map(|condition| self.term(condition, &checker.scope)).collect::<Result<_>>()?;
        Ok(Draft { pattern, ty: known, conditions, body: BodyChecker::new(self, checker.scope), place })
    }

    fn define_arms(&mut self, entry: &Entry) -> Result<()> {
        let index = self.operand(&entry.path.joined())?;
        let (mut arms, mut ty) = (Vec::<Rule>::new(), None);
        for (_, clause) in &entry.clauses {
            let Clause::Match(arm) = clause else { continue };
            let mut draft = self.draft(&arm.pattern, arm.condition.as_ref(), ty, None)?;
            draft.body.account(self.requirement(&arm.requires)?, 0);
            let result = draft.body.body(&arm.body)?.into_iter().next();
            let result = result.ok_or_else(|| draft.place.error("an arm ends with its operand"))?;
            let outcomes = draft.body.compound(index, result, draft.place)?.into_iter().map(Outcome::Term).collect();
            ty = Some(draft.ty);
            let rule = draft.finish(outcomes);
            let variants = swapped_variants(&rule);
            [rule].into_iter().chain(variants).try_for_each(|arm| self.push_reachable(&mut arms, arm))?;
        }
        let takes_all = |arm: &Rule| {
            arm.conditions.is_empty() && arm.requires == Requirement::NONE && is_total(&self.machine, &arm.pattern)
        };
        let is_total = arms.iter().any(takes_all);
        let emits = arms.iter().flat_map(|arm| &arm.steps).any(|step| match step {
            Step::Convert { operand, .. } => self.machine.operands[*operand].emits,
            _ => true,
        });
        if emits && !is_total {
            return entry
                .path
                .name
                .place
                .fail("an operand that emits instructions needs a last arm that takes every value");
        }
        let operand = &mut self.machine.operands[index];
        (operand.arms, operand.ty, operand.is_total, operand.emits) = (arms, ty, is_total, emits);
        Ok(())
    }

    fn define_meaning(&mut self, entry: &Entry) -> Result<()> {
        let index = self.instruction(&entry.path.joined())?;
        let mut swaps = Vec::new();
        for (_, clause) in &entry.clauses {
            if let Clause::Means { results, pattern } = clause {
                let meaning = self.full_meaning(index, entry, results, pattern)?;
                self.machine.meanings.push(meaning);
            }
            let Clause::Does { results, pattern, condition } = clause else { continue };
            let rules = self.meaning_rules(index, entry, results, pattern, condition.as_ref())?;
            let rules: Vec<_> = rules.into_iter().map(|rule| Rule { meaning_of: Some(index), ..rule }).collect();
            swaps.push(commuting_registers(&self.machine.instructions[index].layout, pattern));
            let effects = rules.iter().flat_map(|rule| effects(&rule.pattern)).collect::<Vec<_>>();
            self.machine.instructions[index].properties.extend(effects);
            self.machine.rules.extend(rules);
        }
        swaps.dedup();
        self.machine.instructions[index].commutes = if let [only] = swaps[..] { only } else { None };
        Ok(())
    }

    /// The rules that one `does` clause stands for.
    fn meaning_rules(
        &self,
        index: usize,
        entry: &Entry,
        results: &[Name],
        pattern: &Expr,
        condition: Option<&Expr>,
    ) -> Result<Vec<Rule>> {
        let layout = &self.machine.instructions[index].layout;
        let ty = match results.first().and_then(|name| layout.param(&name.text)) {
            Some(Param::Register(register)) => Some(layout.registers[register].ty),
            _ => None,
        };
        let mut draft = self.draft(pattern, condition, ty, Some(layout))?;
        for (_, clause) in &entry.clauses {
            if let Clause::Where(condition) = clause {
                draft.conditions.push(self.term(condition, &draft.body.scope)?);
            }
        }
        let results = self.emit_own(&mut draft, index, entry, results)?;
        self.rooted(draft, results)
    }

    /// What one `means` clause says. It may read and write registers as any type.
    fn full_meaning(&self, index: usize, entry: &Entry, results: &[Name], pattern: &Expr) -> Result<Rule> {
        let checker = PatternChecker::for_means(self, &self.machine.instructions[index].layout);
        let ty = checker.guess(pattern);
        let mut draft = self.draft_with(checker, pattern, None, ty)?;
        let named: Vec<_> = results.iter().filter(|name| name.text != "_").cloned().collect();
        let mut bindings = self.emit_own(&mut draft, index, entry, &named)?.into_iter();
        let outcome = |name: &Name| match (name.text != "_").then(|| bindings.next()).flatten() {
            Some(Binding::Register(term, _)) => Outcome::Term(term),
            Some(_) => Outcome::Flag,
            None => Outcome::Term(Term::Number(ANY_REGISTER)),
        };
        let mut rule = Rule { meaning_of: Some(index), ..draft.finish(results.iter().map(outcome).collect()) };
        // A bare number has the type of its register.
        if rule.ty == Type::VOID && rule.pattern.node().is_none() {
            let mut outputs = self.machine.instructions[index].layout.outputs();
            rule.ty = outputs.next().map_or(rule.ty, |(_, output)| output.ty);
        }
        Ok(rule)
    }

    /// Emits an instruction on the parameters that its pattern has bound, and gives the named results.
    fn emit_own(&self, draft: &mut Draft, index: usize, entry: &Entry, results: &[Name]) -> Result<Vec<Binding>> {
        let (layout, place) = (&self.machine.instructions[index].layout, draft.place);
        let given = layout.params.iter().filter(|(_, param)| draft.body.is_given(layout, *param));
        let argument = |(name, _): &(String, Param)| -> Result<Given> {
            let binding = draft.body.scope.find(name).cloned();
            let stray = draft.body.scope.names().find(|bound| layout.param(bound).is_none()).unwrap_or_default();
            let error = || place.error(format!("this says nothing of `{name}`")).suspecting(stray).among([name]);
            Ok((binding.ok_or_else(error)?, place))
        };
        let args = given.map(argument).collect::<Result<_>>()?;
        let outputs = draft.body.emit(index, &entry.path.name, args)?;
        let result = |name: &Name| {
            let is_named = |&(output, _): &(usize, _)| matches!(layout.param(&name.text), Some(Param::Register(own)) if own == output);
            match layout.outputs().position(|output| is_named(&output)) {
                Some(position) => Ok(outputs[position].clone()),
                None if name.text == "flag" => Ok(Binding::Flag),
                None => Err(name.is_not("a register that the instruction writes, or `flag`")),
            }
        };
        results.iter().map(result).collect()
    }

    /// The rules, each with an operation at its root, that a draft stands for.
    fn rooted(&self, draft: Draft, results: Vec<Binding>) -> Result<Vec<Rule>> {
        let mut result_types = self.result_types(&draft);
        if let ([_, second], Some(Op::Intrinsic)) = (&result_types[..], draft.pattern.node().map(|node| node.op)) {
            result_types.resize(results.len().max(2), *second);
        }
        if results.len() < result_types.len() {
            return draft.place.fail(format!("this needs {} results, not {}", result_types.len(), results.len()));
        }
        let leaves_flag =
            draft.pattern.node().is_some_and(|node| self.machine.flag_results.iter().any(|(op, _)| *op == node.op));
        let outcome = |(binding, &ty): (Binding, &Type)| match binding {
            Binding::Register(..) if leaves_flag && ty == Type::I1 => {
                draft.place.fail("a `flag` item says that every rule leaves this result in the flags")
            }
            Binding::Register(term, own) if self.share_registers(own, ty) => Ok(Outcome::Term(term)),
            Binding::Flag if leaves_flag && ty == Type::I1 => Ok(Outcome::Flag),
            Binding::Flag => draft.place.fail("no `flag` item says how to read this result from the flags"),
            _ => draft.place.fail(format!("this needs a result in a register that holds `{ty}`")),
        };
        let outcomes = results.into_iter().zip(&result_types).map(outcome).collect::<Result<_>>()?;
        let rule = draft.finish(outcomes);
        let constant = |op, data| {
            let node = Node {
                op,
                types: [rule.ty, Type::VOID],
                form: Form::Any,
                args: Vec::new(),
                data,
                accesses: Accesses::Ordinary,
            };
            Rule { pattern: with_root(&rule.pattern, Pattern::Node(Box::new(node))), ..rule.clone() }
        };
        Ok(match (rule.pattern.unbound(), rule.steps.first()) {
            (Pattern::Node(node), _) => {
                let accesses = if rule.conditions.iter().any(|term| asks_space(&rule.pattern, term)) {
                    Accesses::AnySpace
                } else {
                    Accesses::Ordinary
                };
                let root = Pattern::Node(Box::new(Node { accesses, ..Node::clone(node) }));
                vec![Rule { ty: node.types[0], pattern: with_root(&rule.pattern, root), ..rule.clone() }]
            }
            (number @ (Pattern::Literal(_) | Pattern::Immediate(..)), _) => {
                vec![constant(Op::Const, Data::Number(number.clone()))]
            }
            (own @ &Pattern::Operand(operand, _), _) if self.takes_only_constants(operand) => {
                vec![constant(Op::Const, Data::Number(own.clone()))]
            }
            (Pattern::AnyConstant, _) => {
                [Op::Const, Op::BigConst, Op::ConstVector].map(|op| constant(op, Data::Any)).into()
            }
            (Pattern::Any, Some(&Step::Convert { operand, .. })) => self.rules_of_arms(&rule, operand),
            _ => return rule.place.fail("a rule starts with an operation or a constant"),
        })
    }

    fn takes_only_constants(&self, operand: usize) -> bool {
        self.machine.operands[operand]
            .arms
            .iter()
            .all(|arm| arm.pattern.node().is_some_and(|node| node.op == Op::Const))
    }

    /// `does d = condition` selects each operation that an arm of the operand takes.
    fn rules_of_arms(&self, rule: &Rule, operand: usize) -> Vec<Rule> {
        let arms = self.machine.operands[operand].arms.iter();
        let rule_for = |arm: &Rule| {
            let node = arm.pattern.node()?;
            let always = arm.conditions.is_empty() && node.args.iter().all(|(_, arg)| is_total(&self.machine, arg));
            let args = node.args.iter().map(|&(ty, _)| (ty, Pattern::Any)).collect();
            let forms: Vec<_> = match &node.form {
                Form::Mapped(_, numbers) => {
                    (0..).zip(numbers).filter_map(|(form, number)| number.and(Some(Form::Exactly(form)))).collect()
                }
                form => vec![form.clone()],
            };
            let root = Node { args, ..node.clone() };
            let (ty, requires, cost) =
                (node.types[0], rule.requires.and(arm.requires), rule.cost.saturating_add(arm.cost));
            let with_form = move |form| {
                let pattern = with_root(&rule.pattern, Pattern::Node(Box::new(Node { form, ..root.clone() })));
                Rule { ty, pattern, requires, cost, is_implied: true, ..rule.clone() }
            };
            always.then(|| forms.into_iter().map(with_form))
        };
        arms.filter_map(rule_for).flatten().collect()
    }

    fn result_types(&self, draft: &Draft) -> Vec<Type> {
        let Some(node) = draft.pattern.node() else { return vec![draft.ty] };
        if node.op == Op::Intrinsic {
            return node.types.into_iter().filter(|&ty| ty != Type::VOID).collect();
        }
        let resolve = |term: &ir::Term| term.resolve(node.types[0], node.types[1], self.machine.addressing.pointer);
        node.op.info().results.iter().map(resolve).filter(|&ty| ty != Type::VOID).collect()
    }
}

/// `pattern` with `root` under its bindings.
fn with_root(pattern: &Pattern, root: Pattern) -> Pattern {
    match pattern {
        Pattern::Bind(variable, inner) => Pattern::Bind(*variable, Box::new(with_root(inner, root))),
        _ => root,
    }
}

/// The properties that an instruction has because of what it does.
fn effects(pattern: &Pattern) -> Vec<Property> {
    let Some(node) = pattern.node() else { return Vec::new() };
    let own = match node.op.info().effect {
        Effect::Writes if node.op != Op::Intrinsic => Some(Property::SideEffect),
        Effect::Reads => Some(Property::Loads),
        Effect::Pure | Effect::Commutative if node.op != Op::Intrinsic && !node.op.is_constant() => {
            Some(Property::Pure)
        }
        _ => None,
    };
    own.into_iter().chain(node.args.iter().flat_map(|(_, arg)| effects(arg))).collect()
}

/// The two registers that a commutative operation at the root reads.
fn commuting_registers(layout: &Layout, pattern: &Expr) -> Option<[usize; 2]> {
    let ExprKind::Call(call) = &pattern.kind else { return None };
    let register = |index: usize| match &call.args.get(index)?.kind {
        ExprKind::Name(name) if let Some(Param::Register(register)) = layout.param(&name.text) => Some(register),
        _ => None,
    };
    let commutes = Op::from_name(&call.path.name.text)?.info().effect == Effect::Commutative;
    commutes.then_some([register(0)?, register(1)?])
}
