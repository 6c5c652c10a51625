//! The second pass: what instructions and operands say about themselves, apart from their patterns.

use super::body::BodyChecker;
use super::encoding::OperandEncoding;
use super::{Checker, Meaning};
use crate::model::{
    Constraint, Copies, Direction, FieldKind, Instruction, Layout, Param, Property, Reach, Stage, Step,
};
use crate::parse::syntax::{Clause, Entry, Item, Name, Path, Statement};
use crate::source::{Place, Result};

fn properties(names: &[Name]) -> Result<Vec<Property>> {
    let known = || format!("a property ({})", Property::NAMES.join(", "));
    names
        .iter()
        .map(|name| Property::from_name(&name.text).ok_or_else(|| name.is_not(&known()).among(Property::NAMES)))
        .collect()
}

/// The index of an entry's `in_memory`, or else the number of its clauses.
fn divider(entry: &Entry) -> usize {
    entry.clauses.iter().take_while(|(_, clause)| !matches!(clause, Clause::InMemory)).count()
}

fn register_clauses(entry: &Entry) -> impl Iterator<Item = &(Place, Clause)> {
    entry.clauses[..divider(entry)].iter()
}

/// The clauses after `in_memory` replace those before it that write the instruction down.
fn memory_clauses(entry: &Entry) -> impl Iterator<Item = &(Place, Clause)> {
    let (shared, own) = entry.clauses.split_at(divider(entry));
    shared.iter().filter(|(_, clause)| own.is_empty() || !is_writing(clause)).chain(own.iter().skip(1))
}

fn is_writing(clause: &Clause) -> bool {
    matches!(clause, Clause::Syntax { .. } | Clause::Encode { .. } | Clause::Expands(_))
}

fn condition_codes(codes: &[Name]) -> Result<u16> {
    let bit = |code: &Name| 1u16.checked_shl(code.number()?).ok_or_else(|| code.is_not("a condition code below 16"));
    codes.iter().map(bit).try_fold(0, |all, bit| Ok(all | bit?))
}

impl Checker {
    pub fn describe(&mut self, item: &Item) -> Result<()> {
        match item {
            Item::Operand(entry) => self.describe_operand(entry),
            Item::Instruction(entry) => {
                let index = self.instruction(&entry.path.joined())?;
                let mut memory_only = entry.clauses.iter().skip(divider(entry) + 1);
                if let Some((place, _)) = memory_only.find(|(_, clause)| !is_writing(clause)) {
                    return place.fail("only `syntax`, `encode` and `expands` follow `in_memory`");
                }
                self.machine.instructions[index] = self.described(index, entry, register_clauses(entry))?;
                if let Some(form) = self.machine.instructions[index].memory_form {
                    let mut in_memory = self.described(form.instruction, entry, memory_clauses(entry))?;
                    in_memory.properties.retain(|&property| property != Property::ZeroExtension);
                    in_memory.properties.push(Property::Loads);
                    self.machine.instructions[form.instruction] = in_memory;
                } else if let Some((place, _)) = entry.clauses.get(divider(entry)) {
                    return place.fail("only an instruction with an `or` operand has a form `in_memory`");
                }
                Ok(())
            }
            Item::Copies { class, bytes, instructions, requires } => {
                let own = self.class(class)?;
                let is_uniform =
                    self.machine.types.iter().any(|(entry, _)| entry.class == own && entry.ty.is_uniform());
                let exchange = instructions.get(3).map(|path| self.exchanger(path)).transpose()?;
                let instructions = match &instructions[..] {
                    // A wave's own registers are spilled to lanes, so nothing uses their load and store.
                    [copy] if is_uniform => [self.copier(copy, false)?; 3],
                    [copy, load, store] | [copy, load, store, _] => {
                        [self.copier(copy, false)?, self.copier(load, true)?, self.copier(store, true)?]
                    }
                    _ => return class.place.fail("`copies` lists a move, a load and a store, and perhaps an exchange"),
                };
                let (place, class, requires) = (class.place, self.class(class)?, self.requirement(requires)?);
                self.machine.copies.push(Copies {
                    place,
                    class,
                    bytes: bytes.number()?,
                    requires,
                    instructions,
                    exchange,
                });
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// The first instruction that `has jump`. Where none says so, it is one called `Jump` that has only a label.
    pub fn find_jump(&mut self) {
        let all = &self.machine.instructions;
        let named = self.machine.instruction("Jump").filter(|&index| has_only_label(&all[index]));
        self.machine.jump =
            all.iter().position(|instruction| instruction.properties.contains(&Property::Jump)).or(named);
    }

    /// The instruction that `copies` names, in its memory form if it needs one.
    fn copier(&self, path: &Path, touches_memory: bool) -> Result<usize> {
        let name = path.joined();
        let index = self.instruction(&name)?;
        let instruction = &self.machine.instructions[index];
        match instruction.memory_form {
            Some(form) if touches_memory => Ok(form.instruction),
            _ if touches_memory == instruction.layout.frame.is_some() => Ok(index),
            _ => {
                Err(name.is_not(if touches_memory { "able to reach a stack slot" } else { "a move between registers" }))
            }
        }
    }

    fn exchanger(&self, path: &Path) -> Result<usize> {
        let name = path.joined();
        let index = self.instruction(&name)?;
        let Instruction { layout, .. } = &self.machine.instructions[index];
        let ties = layout.registers.iter().take(2).map(|register| register.constraint);
        match layout.width() == 4 && ties.eq([Constraint::Tied(2), Constraint::Tied(3)]) {
            true => Ok(index),
            false => Err(name.is_not("an exchange, whose parameters are `out d = a, out e = b, a, b`")),
        }
    }

    fn describe_operand(&mut self, entry: &Entry) -> Result<()> {
        let index = self.operand(&entry.path.joined())?;
        let layout = self.machine.operands[index].layout.clone();
        for (place, clause) in &entry.clauses {
            match clause {
                Clause::Syntax { template, condition } => {
                    let syntax = self.syntax(template, condition.as_ref(), &layout)?;
                    self.machine.operands[index].syntax.push(syntax);
                }
                Clause::Where(condition) => {
                    let condition = self.term(condition, &self.own_scope(&layout, Stage::Inspect))?;
                    self.machine.operands[index].conditions.push(condition);
                }
                Clause::Has(names) => self.machine.operands[index].properties.extend(properties(names)?),
                Clause::Encode { groups, condition } => {
                    self.encodings(*place, groups, condition.as_ref(), &layout)?;
                    let way = OperandEncoding { groups: groups.clone(), condition: condition.clone() };
                    self.operand_encodings.entry(index).or_default().push(way);
                }
                Clause::Frame { .. } | Clause::Tests(_) | Clause::Match(_) => {}
                _ => {
                    return place
                        .fail("an operand has only `syntax`, `encode`, `where`, `has`, `frame`, `tests` and `match`");
                }
            }
        }
        Ok(())
    }

    fn described<'a>(
        &self,
        index: usize,
        entry: &Entry,
        clauses: impl Iterator<Item = &'a (Place, Clause)>,
    ) -> Result<Instruction> {
        let Instruction { name, layout, memory_form, .. } = &self.machine.instructions[index];
        let mut own = Instruction {
            name: name.clone(),
            layout: layout.clone(),
            memory_form: *memory_form,
            cost: 1,
            place: entry.path.name.place,
            ..Instruction::default()
        };
        for (_, param) in &layout.params {
            if let Param::Compound(compound) = param {
                own.properties.extend(&self.machine.operands[compound.operand].properties);
            }
        }
        for (place, clause) in clauses {
            match clause {
                Clause::Requires(requires) => own.requires = own.requires.and(self.requirement(requires)?),
                Clause::Syntax { template, condition } => {
                    own.syntax.push(self.syntax(template, condition.as_ref(), layout)?)
                }
                Clause::Encode { groups, condition } => {
                    own.encodings.extend(self.encodings(*place, groups, condition.as_ref(), layout)?)
                }
                Clause::Where(condition) => {
                    own.conditions.push(self.term(condition, &self.own_scope(layout, Stage::Inspect))?)
                }
                Clause::Has(names) => own.properties.extend(properties(names)?),
                Clause::Spares(codes) => own.spared |= condition_codes(codes)?,
                Clause::Cost(cost) => own.cost = cost.number()?,
                Clause::Expands(body) => own.expansion = Some(self.expansion(body, layout)?),
                Clause::Inverse(value) => {
                    own.inverse = Some(self.expansion(
                        &[Statement { names: Vec::new(), value: value.clone(), condition: None }],
                        layout,
                    )?);
                }
                Clause::Reaches { low, high, longer } => {
                    let longer = longer.as_ref().map(|longer| self.longer_branch(longer, index)).transpose()?;
                    own.reach =
                        Some(Reach { place: *place, range: (self.constant(low)?, self.constant(high)?), longer });
                }
                Clause::Does { .. } | Clause::Means { .. } | Clause::InMemory => {}
                Clause::Frame { .. } | Clause::Tests(_) | Clause::Match(_) => {
                    return place.fail("only an operand has this clause");
                }
            }
        }
        check_complete(&own, &entry.path.name).map(|()| own)
    }

    fn expansion(&self, body: &[Statement], layout: &Layout) -> Result<Vec<Step>> {
        let mut checker = BodyChecker::new(self, self.own_scope(layout, Stage::Expand));
        checker.body(body)?;
        Ok(checker.steps)
    }

    fn longer_branch(&self, path: &Path, shorter: usize) -> Result<usize> {
        let (name, layout) = (path.joined(), &self.machine.instructions[shorter].layout);
        let is_alike =
            |other: &Layout| other.fields == layout.fields && other.registers.len() == layout.registers.len();
        match self.meaning(&name) {
            Some(Meaning::Instruction(index))
                if index > shorter && is_alike(&self.machine.instructions[index].layout) =>
            {
                Ok(index)
            }
            _ => Err(self.is_not(&name, "a later instruction with the same parameters", |meaning| {
                matches!(meaning, Meaning::Instruction(_))
            })),
        }
    }
}

fn has_only_label(instruction: &Instruction) -> bool {
    instruction.layout.registers.is_empty() && instruction.layout.fields == [FieldKind::Label]
}

fn check_complete(instruction: &Instruction, name: &Name) -> Result<()> {
    let has = |property| instruction.properties.contains(&property);
    let has_syntax = instruction.syntax.iter().any(|syntax| syntax.condition.is_none());
    let has_label = instruction.layout.fields.contains(&FieldKind::Label);
    let outputs = instruction.layout.registers.iter().filter(|register| register.direction != Direction::In).count();
    let mistake = if instruction.expansion.is_none()
        && (!has_syntax || instruction.encodings.last().is_none_or(|last| last.condition.is_some()))
    {
        "needs `expands`, or else a last `encode` and a `syntax` without a condition"
    } else if has(Property::Branch) && (instruction.inverse.is_none() || !has_label) {
        "is a conditional branch, and so needs a label and an `inverse`"
    } else if has(Property::Jump) && !has_only_label(instruction) {
        "is the unconditional jump, and so has a label and no other parameter"
    } else if instruction.reach.is_some() && !has_label {
        "has no label to reach"
    } else if has(Property::Rematerializable) && (has(Property::WritesFlags) || outputs != 1) {
        "is rematerializable, and so must keep the flags and have one result"
    } else {
        return Ok(());
    };
    name.place.fail(format!("`{}` {mistake}", instruction.name))
}
