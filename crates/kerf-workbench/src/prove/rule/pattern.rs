//! A pattern as IR: on new inputs where it is to be proved, and on given operands where it is a meaning.

use kerf_desc::model::{Data, FieldKind, Form, Node, Pattern, Rule};
use kerf_ir::{Inst, IntPredicate, Op, Span, Type, Value};

use super::Attempt;
use super::sketch::{Item, Sketch, Variables};

/// One pattern on its way to IR.
pub struct Instance<'v> {
    pub variables: &'v mut Variables,
    /// Whether a variable that has no value becomes an input.
    pub is_open: bool,
    /// What must hold for the pattern to match.
    pub conditions: Vec<Value>,
}

impl Sketch<'_> {
    /// The results of the rule that is to be proved, with all that the description promises of their registers.
    pub fn open_pattern(&mut self, rule: &Rule, variables: &mut Variables) -> Attempt<Vec<Value>> {
        let mut instance = Instance { variables, is_open: true, conditions: Vec::new() };
        let (results, matches) = self.instantiate(rule, &mut instance)?;
        self.require(matches);
        let node = rule.pattern.node().expect("a rule starts with an operation");
        let defined = match node.op {
            Op::AnyExt => Some(node.types[1]),
            Op::ExtractElement | Op::Reduce => Some(node.types[0].element()),
            _ => None,
        };
        let is_in_register = |index: usize| !matches!(rule.outcomes[index], kerf_desc::model::Outcome::Flag);
        let shown = |(index, result)| match defined {
            Some(ty) if ty.is_vector() => Err("its upper bits are arbitrary".to_owned()),
            Some(ty) => Ok(self.resize(result, ty, Op::ZExt)),
            None => Ok(if is_in_register(index) { self.kept(result) } else { result }),
        };
        results.into_iter().enumerate().map(shown).collect()
    }

    /// The results of a rule's pattern, and the condition under which the rule applies.
    pub fn instantiate(&mut self, rule: &Rule, instance: &mut Instance<'_>) -> Attempt<(Vec<Value>, Value)> {
        let results = match rule.pattern.node() {
            Some(node) => self.node(node, instance)?,
            None => vec![self.pattern(&rule.pattern, rule.ty, instance)?],
        };
        if let (Pattern::Bind(variable, _), Some(_), Some(&first)) =
            (&rule.pattern, rule.pattern.node(), results.first())
        {
            instance.variables.insert(*variable, Item::Register(first));
        }
        for condition in rule.conditions.iter().flat_map(super::number::conjuncts) {
            match self.number(condition, instance.variables) {
                Ok(holds) => instance.conditions.push(self.compare(IntPredicate::Ne, holds, 0)),
                Err(obstacle) if instance.is_open => self.guess = Some(obstacle),
                Err(obstacle) => return Err(obstacle),
            }
        }
        let always = self.truth(true);
        Ok((results, instance.conditions.iter().fold(always, |all, &one| self.binary(Op::And, all, one))))
    }

    fn pattern(&mut self, pattern: &Pattern, ty: Type, instance: &mut Instance<'_>) -> Attempt<Value> {
        match pattern {
            Pattern::Bind(variable, inner) if instance.is_open || **inner != Pattern::Any => {
                let value = self.pattern(inner, ty, instance)?;
                instance.variables.insert(*variable, Item::Register(value));
                Ok(value)
            }
            Pattern::Bind(variable, _) | Pattern::Same(variable) => {
                self.read(*instance.variables.get(variable).ok_or("an operand is left out")?, ty)
            }
            Pattern::Any | Pattern::AnyConstant => Ok(self.input("operand", ty)),
            Pattern::Literal(_) | Pattern::Immediate(..) => self.constant(pattern, ty, instance),
            Pattern::Operand(operand, first) => self.operand(*operand, *first, ty, instance),
            Pattern::Node(node) => Ok(self.node(node, instance)?[0]),
            Pattern::Flag(_) => Err("its flags are not described".to_owned()),
        }
    }

    fn operand(&mut self, operand: usize, first: usize, ty: Type, instance: &mut Instance<'_>) -> Attempt<Value> {
        let members = first..first + self.meanings.machine.operands[operand].layout.width();
        if instance.is_open {
            let of = self.input("operand", ty);
            instance.variables.extend(members.map(|variable| (variable, Item::Member { of, index: variable - first })));
            return Ok(of);
        }
        let members: Option<Vec<_>> = members.map(|variable| instance.variables.get(&variable).copied()).collect();
        let value = self.denoted(operand, &members.ok_or("an operand is left out")?)?;
        self.read(Item::Register(value), ty)
    }

    /// An unsigned field sees a constant's bits, and any other its signed value.
    fn constant(&mut self, pattern: &Pattern, ty: Type, instance: &mut Instance<'_>) -> Attempt<Value> {
        let &Pattern::Immediate(variable, kind) = pattern else {
            let Pattern::Literal(number) = pattern else { return Err("its constant is not named".to_owned()) };
            return Ok(self.function.new_constant(ty, *number));
        };
        if instance.is_open {
            let lane = self.input("constant", Type::int(ty.element_bits().min(64)));
            let number =
                self.resize(lane, Type::I64, if let FieldKind::Unsigned(_) = kind { Op::ZExt } else { Op::SExt });
            instance.variables.insert(variable, Item::Number(number));
        }
        let number = self.number(&kerf_desc::model::Term::Variable(variable), instance.variables)?;
        instance.conditions.push(self.is_in_range(number, kind));
        let lane = self.resize(number, ty.element(), Op::SExt);
        Ok(if ty.is_vector() { self.function.operation(Op::Splat, ty, &[lane]) } else { lane })
    }

    /// One of the alternatives that each have a number: any where the pattern is open, else the variable's.
    fn alternative(
        &mut self,
        numbers: &[Option<i64>],
        variable: Option<usize>,
        instance: &mut Instance<'_>,
    ) -> Attempt<usize> {
        let present: Vec<_> =
            numbers.iter().enumerate().filter_map(|(index, number)| Some((index, (*number)?))).collect();
        if instance.is_open {
            let (index, number) = present[self.choose(present.len())];
            instance
                .variables
                .extend(variable.map(|own| (own, Item::Number(self.function.new_constant(Type::I64, number)))));
            return Ok(index);
        }
        let given = variable.and_then(|own| match instance.variables.get(&own) {
            Some(&Item::Number(number)) => self.function.constant(number),
            _ => None,
        });
        let found =
            present.iter().find(|&&(_, number)| Some(number) == given || variable.is_none() && present.len() == 1);
        found.map(|&(index, _)| index).ok_or("a form or a mask is not known".to_owned())
    }

    fn node(&mut self, node: &Node, instance: &mut Instance<'_>) -> Attempt<Vec<Value>> {
        let (info, [t, u]) = (node.op.info(), node.types);
        let form = match &node.form {
            Form::Exactly(form) => usize::from(*form),
            Form::Any => self.alternative(&vec![Some(0); info.form.names().len().max(1)], None, instance)?,
            Form::Mapped(variable, numbers) => self.alternative(numbers, Some(*variable), instance)?,
        };
        let data = match &node.data {
            Data::Number(number) if node.op == Op::Const => return Ok(vec![self.constant(number, t, instance)?]),
            Data::Any if node.op == Op::Undef => return Ok(vec![self.input("anything", t)]),
            Data::Any if info.effect != kerf_ir::Effect::Constant => 0,
            Data::Number(Pattern::Literal(number)) => *number as u32,
            Data::Masks(variable, masks) => {
                let masks: Vec<_> = masks.chunks(t.lanes() as usize).collect();
                let numbers: Vec<_> = (0..masks.len() as i64).map(Some).collect();
                let mask = masks[self.alternative(&numbers, *variable, instance)?];
                Span::push(&mut self.function.masks, mask.iter().map(|&lane| lane.into())).start
            }
            _ => return Err(format!("`{}` is not modelled", node.op.name())),
        };
        let args = node.args.iter().map(|(ty, arg)| self.pattern(arg, *ty, instance)).collect::<Attempt<Vec<_>>>()?;
        let types: Vec<_> =
            info.results.iter().map(|term| term.resolve(t, u, self.meanings.machine.addressing.pointer)).collect();
        let inst = Inst::new(node.op, types.first().copied().unwrap_or(Type::VOID), &args).form(form as u8).data(data);
        if info.data == kerf_ir::DataKind::Memory {
            return self.access(&inst, &args, t);
        }
        let first = self.function.push(inst);
        types.iter().skip(1).for_each(|&ty| _ = self.function.push_result(ty));
        Ok(self.function.results(first).collect())
    }

    /// Notes an access, so that both sides must make the same ones. What a load reads is an input.
    pub fn access(&mut self, inst: &Inst, args: &[Value], ty: Type) -> Attempt<Vec<Value>> {
        let is_whole = matches!(inst.op, Op::Load | Op::Store);
        let (place, held) = (self.accesses.len(), Type::int(if is_whole { ty.bits() } else { inst.narrow().bits() }));
        match (inst.op, args) {
            (Op::Load | Op::ZLoad | Op::SLoad, &[address]) => {
                let bits =
                    self.loaded.get(&(place, held.bits())).copied().unwrap_or_else(|| self.input("loaded", held));
                self.loaded.insert((place, held.bits()), bits);
                self.accesses.push((held.bits(), vec![address]));
                let extension = if inst.op == Op::SLoad { Op::SExt } else { Op::ZExt };
                Ok(vec![if is_whole { self.read(Item::Register(bits), ty)? } else { self.resize(bits, ty, extension) }])
            }
            (Op::Store | Op::TruncStore, &[value, address]) => {
                let bits = self.read(Item::Register(value), held)?;
                self.accesses.push((held.bits(), vec![address, bits]));
                Ok(Vec::new())
            }
            _ => Err(format!("`{}` is not modelled", inst.op.name())),
        }
    }
}
