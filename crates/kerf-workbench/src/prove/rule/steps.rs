//! A rule's instructions as IR. A meaning is a rule read backwards: from the operands that it gives its instruction,
//! to its variables, and so to its pattern.

use kerf_desc::model::{Builtin, Direction, MemoryForm, Outcome, Property, Rule, Step, Term};
use kerf_ir::{Inst, IntPredicate, Op, Type, Value};

use super::Attempt;
use super::number::low_bits_of;
use super::pattern::Instance;
use super::sketch::{Item, Sketch, Variables};
use crate::check::Part;

const ZERO_ABOVE: [(Property, u32); 3] =
    [(Property::ZeroAbove8, 8), (Property::ZeroAbove16, 16), (Property::ZeroAbove32, 32)];

impl Sketch<'_> {
    pub fn run(&mut self, steps: &[Step], variables: &mut Variables) -> Attempt<()> {
        let machine = self.meanings.machine;
        for step in steps {
            let (first, results): (_, Vec<_>) = match step {
                Step::Emit { instruction, registers, fields, results, .. } => {
                    let operands = self.items(registers.iter().chain(fields), variables)?;
                    (results, self.emit(*instruction, &operands)?)
                }
                Step::Convert { operand, value, results } => {
                    let (own, value) = (&machine.operands[*operand], self.item(value, variables)?);
                    let of = self.read(value, own.ty.expect("an operand with arms has a type"))?;
                    self.converted.insert(*operand, of);
                    (results, (0..own.layout.width()).map(|index| Some(Item::Member { of, index })).collect())
                }
                Step::Run { sequence, args, results } => {
                    let sequence = &machine.sequences[*sequence];
                    let mut own = self.items(args, variables)?.into_iter().enumerate().collect();
                    self.run(&sequence.steps, &mut own)?;
                    (
                        results,
                        self.items(sequence.results.iter().map(|(term, _)| term), &own)?
                            .into_iter()
                            .map(Some)
                            .collect(),
                    )
                }
            };
            variables.extend((*first..).zip(results).filter_map(|(variable, item)| Some((variable, item?))));
        }
        Ok(())
    }

    pub fn items<'t>(
        &mut self,
        terms: impl IntoIterator<Item = &'t Term>,
        variables: &Variables,
    ) -> Attempt<Vec<Item>> {
        terms.into_iter().map(|term| self.item(term, variables)).collect()
    }

    /// The registers that an instruction writes, as far as its meanings say.
    pub fn emit(&mut self, index: usize, operands: &[Item]) -> Attempt<Vec<Option<Item>>> {
        let instructions = &self.meanings.machine.instructions;
        let original = index.checked_sub(1).map(|before| &instructions[before]);
        if let Some(form) = original.and_then(|own| own.memory_form).filter(|form| form.instruction == index) {
            let operands = self.with_memory_read(form, operands)?;
            return self.emit(index - 1, &operands);
        }
        let instruction = &instructions[index];
        let fields =
            instruction.layout.fields.iter().zip(&operands[operands.len() - instruction.layout.fields.len()..]);
        for (position, (&kind, &field)) in fields.enumerate() {
            let name = Part::Field(position).name(&instruction.layout, self.meanings.machine);
            self.require_fit(format!("`{name}` of `{}`", instruction.name), kind, field);
        }
        if let Some(steps) = &instruction.expansion
            && (self.expanded.take_if(|expanded| *expanded == index).is_some()
                || self.meanings.definitions(index).is_empty())
        {
            return self.expand(instruction, steps, operands);
        }
        if instruction.properties.contains(&Property::WritesFlags) {
            self.flags.retain(|&(code, _)| (0..16).contains(&code) && instruction.spared >> code & 1 != 0);
        }
        let mut outputs = vec![None; instruction.layout.outputs().count()];
        let (mut obstacle, mut is_described) = (format!("`{}` has no `does` or `means`", instruction.name), false);
        for definition in self.meanings.definitions(index) {
            let gives_flag = definition.outcomes.iter().any(|outcome| matches!(outcome, Outcome::Flag));
            if is_described && !gives_flag && outputs.iter().all(Option::is_some) {
                continue;
            }
            match self.take_meaning(definition, operands, &mut outputs) {
                Ok(()) => is_described = true,
                Err(why) => obstacle = why,
            }
        }
        if let ([output @ None], &[operand]) = (&mut outputs[..], operands)
            && self.meanings.machine.copies.iter().any(|copies| copies.instructions[0] == index)
        {
            let ty = instruction.layout.registers[0].ty;
            if ty.bits() < self.meanings.machine.addressing.pointer.bits() {
                self.guess = Some(format!("nothing says what `{}` leaves above its `{ty}`", instruction.name));
            }
            let value = self.read(operand, ty)?;
            (*output, is_described) = (Some(Item::Register(self.function.operation(Op::Freeze, ty, &[value]))), true);
        }
        if let Some(&Some(Item::Register(first))) = outputs.first() {
            self.note_zeros(first, &instruction.properties);
        }
        if is_described { Ok(outputs) } else { Err(obstacle) }
    }

    /// The operands of an instruction, from those of its memory form.
    fn with_memory_read(&mut self, form: MemoryForm, operands: &[Item]) -> Attempt<Vec<Item>> {
        let machine = self.meanings.machine;
        let (layout, address) =
            (&machine.instructions[form.instruction].layout, &machine.operands[form.operand].layout);
        let (registers, fields) = operands.split_at(operands.len() - layout.fields.len());
        let (registers, bases) = registers.split_at(registers.len() - address.registers.len());
        let (fields, offsets) = fields.split_at(fields.len() - address.fields.len());
        let value = match offsets.iter().find(|item| matches!(item, Item::Pooled(_))) {
            Some(&Item::Pooled(constant)) => constant,
            _ => {
                let (address, ty) =
                    (self.denoted(form.operand, &[bases, offsets].concat())?, layout.registers[form.register].ty);
                self.access(&Inst::new(Op::Load, ty, &[address]), &[address], ty)?[0]
            }
        };
        let place = layout.registers[..form.register].iter().filter(|own| own.direction == Direction::In).count();
        let mut operands = [registers, fields].concat();
        operands[place] = Item::Register(value);
        Ok(operands)
    }

    fn take_meaning(&mut self, definition: &Rule, operands: &[Item], outputs: &mut [Option<Item>]) -> Attempt<()> {
        let Some(Step::Emit { registers, fields, results: first, .. }) = definition.steps.last() else {
            unreachable!("a meaning ends with its instruction")
        };
        let (results, applies) =
            self.backwards(definition, &registers.iter().chain(fields).collect::<Vec<_>>(), operands)?;
        self.rely_on(applies);
        for (outcome, result) in definition.outcomes.iter().zip(results) {
            match outcome {
                Outcome::Term(Term::Variable(variable)) if *variable >= *first => {
                    // What is noted of a result must not be taken for an operand that it equals.
                    let is_operand = definition.pattern.node().is_none();
                    let result =
                        if is_operand { self.function.operation(Op::Freeze, definition.ty, &[result]) } else { result };
                    outputs[variable - first].get_or_insert(Item::Register(result));
                }
                Outcome::Flag => self.flags.extend(self.flag_of(definition).map(|code| (code, result))),
                Outcome::Term(_) => {}
            }
        }
        Ok(())
    }

    fn note_zeros(&mut self, result: Value, properties: &[Property]) {
        let ty = self.function.ty(result);
        if !ty.is_vector()
            && ZERO_ABOVE.iter().any(|(property, bits)| properties.contains(property) && *bits <= ty.bits())
        {
            let whole = self.resize(result, Type::I64, Op::ZExt);
            self.widened.insert(result, whole);
        }
    }

    /// The results of a rule whose `formal` terms have the `actual` values, and the condition that it applies.
    pub fn backwards(&mut self, rule: &Rule, formal: &[&Term], actual: &[Item]) -> Attempt<(Vec<Value>, Value)> {
        let (mut variables, mut conditions) = (Variables::new(), Vec::new());
        for (term, &item) in formal.iter().zip(actual) {
            let guess = match (low_bits_of(term), item) {
                (Some((variable, bits @ ..64)), Item::Number(number)) => {
                    let bits = self.function.new_constant(Type::I64, bits.into());
                    Some((variable, Item::Number(self.arithmetic(Builtin::Signed, &[number, bits]))))
                }
                (variable, _) => variable.map(|(variable, _)| (variable, item)),
            };
            guess.into_iter().for_each(|(variable, item)| _ = variables.entry(variable).or_insert(item));
        }
        for (term, &item) in formal.iter().zip(actual) {
            match (self.item(term, &variables)?, item) {
                (own, _) if own == item => {}
                (Item::Number(own), Item::Number(given))
                    if self
                        .function
                        .constant(own)
                        .zip(self.function.constant(given))
                        .is_none_or(|(own, given)| own == given) =>
                {
                    conditions.push(self.function.compare(IntPredicate::Eq, own, given))
                }
                _ => return Err("its operands are not those that are described".to_owned()),
            }
        }
        for step in rule.steps.iter().rev() {
            if let Step::Convert { operand, value: Term::Variable(variable), results } = step {
                let members = (*results..).take(self.meanings.machine.operands[*operand].layout.width());
                let members: Option<Vec<_>> = members.map(|member| variables.get(&member).copied()).collect();
                variables.insert(
                    *variable,
                    Item::Register(self.denoted(*operand, &members.ok_or("an operand is left out")?)?),
                );
            }
        }
        self.instantiate(rule, &mut Instance { variables: &mut variables, is_open: false, conditions })
    }
}
