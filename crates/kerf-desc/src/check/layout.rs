//! Flattens the parameters of an instruction, an operand or a sequence into registers and fields.

use kerf_ir::Type;
use kerf_target::Class;

use super::{Checker, Meaning};
use crate::model::{
    Compound, Constraint, Direction, FieldKind, Instruction, Layout, MemoryForm, Operand, Param, RegisterParam,
};
use crate::parse::syntax::{self, Clause, Entry, Name};
use crate::source::Result;

/// Reads `s8`, `u12`, `reference` or `label`.
pub fn field_kind(name: &str) -> Option<FieldKind> {
    let bits = |digits: &str, most| digits.parse().ok().filter(|bits| (1..=most).contains(bits));
    match (name, name.split_at_checked(1)?) {
        ("reference", _) => Some(FieldKind::Reference),
        ("label", _) => Some(FieldKind::Label),
        (_, ("s", digits)) => bits(digits, 64).map(FieldKind::Signed),
        (_, ("u", digits)) => bits(digits, 63).map(FieldKind::Unsigned),
        _ => None,
    }
}

impl Checker {
    pub fn declare_operand(&mut self, entry: &Entry) -> Result<()> {
        let (name, mut layout) = (entry.path.joined(), self.layout(&entry.params)?);
        for (_, clause) in &entry.clauses {
            match clause {
                Clause::Frame { base, offset, bytes } => add_frame(&mut layout, base, offset, bytes.as_ref())?,
                Clause::Tests(code) => match layout.param(&code.text) {
                    Some(Param::Field(field)) => layout.condition = Some(field),
                    _ => return Err(code.is_not("a field of this operand")),
                },
                _ => {}
            }
        }
        self.introduce(&name, Meaning::Operand(self.machine.operands.len()))?;
        self.machine.operands.push(Operand { name: name.text, layout, ..Operand::default() });
        Ok(())
    }

    /// Declares an instruction, and just after it the form that reads an operand from memory.
    pub fn declare_instruction(&mut self, entry: &Entry) -> Result<()> {
        let (name, layout) = (entry.path.joined(), self.layout(&entry.params)?);
        let index = self.machine.instructions.len();
        self.introduce(&name, Meaning::Instruction(index))?;
        self.machine.instructions.push(Instruction { name: name.text.clone(), layout, ..Instruction::default() });
        let mut in_memory = entry.params.iter().enumerate().filter(|(_, param)| param.memory.is_some());
        if let Some((position, param)) = in_memory.next() {
            self.declare_memory_form(index, position, param)?;
        }
        in_memory.next().map_or(Ok(()), |(_, param)| param.name.place.fail("only one operand can be in memory"))
    }

    fn declare_memory_form(&mut self, original: usize, position: usize, param: &syntax::Param) -> Result<()> {
        let Some((address, is_aligned)) = &param.memory else { return Ok(()) };
        let operand = self.operand(address)?;
        let mut layout = self.machine.instructions[original].layout.clone();
        let (Param::Register(register), Direction::In) = (layout.params[position].1, param.direction) else {
            return param.name.place.fail("only a register that is read can be in memory");
        };
        if self.machine.operands[operand].layout.frame.is_none() {
            return Err(address.is_not("an operand with a `frame` clause"));
        }
        layout.registers[register].is_optional = true;
        layout.params[position].1 = Param::Compound(self.append_operand(&mut layout, operand));
        check_size(&layout, &param.name)?;
        let instruction = &mut self.machine.instructions[original];
        instruction.memory_form =
            Some(MemoryForm { register, operand, is_aligned: *is_aligned, instruction: original + 1 });
        let name = format!("{}.memory", instruction.name);
        self.machine.instructions.push(Instruction { name, layout, ..Instruction::default() });
        Ok(())
    }

    pub fn layout(&self, params: &[syntax::Param]) -> Result<Layout> {
        let mut layout = Layout::default();
        for param in params {
            if layout.param(&param.name.text).is_some() {
                return param.name.is_taken();
            }
            let flat = self.append_param(&mut layout, param)?;
            layout.params.push((param.name.text.clone(), flat));
            check_size(&layout, &param.name)?;
        }
        for param in params {
            let Some(tie) = &param.tie else { continue };
            match (layout.param(&param.name.text), layout.param(&tie.text)) {
                (Some(Param::Register(output)), Some(Param::Register(input)))
                    if param.direction != Direction::In && layout.registers[input].direction == Direction::In =>
                {
                    layout.registers[output].constraint = Constraint::Tied(input as u8);
                }
                _ => return tie.place.fail("a register that is written is tied to one that is read"),
            }
        }
        Ok(layout)
    }

    fn append_param(&self, layout: &mut Layout, param: &syntax::Param) -> Result<Param> {
        if let Some(ty) = Type::from_register_name(&param.kind.text) {
            layout.registers.push(self.register_param(param, ty)?);
            return Ok(Param::Register(layout.registers.len() - 1));
        }
        if param.direction != Direction::In || param.place.is_some() || param.is_optional {
            return Err(param.kind.is_not("a register type"));
        }
        if let Some(kind) = field_kind(&param.kind.text) {
            layout.fields.push(kind);
            return Ok(Param::Field(layout.fields.len() - 1));
        }
        let operand = self.operand(&param.kind).map_err(|_| {
            self.is_not(&param.kind, "a type, a field or an earlier operand", |meaning| {
                matches!(meaning, Meaning::Operand(_))
            })
        })?;
        Ok(Param::Compound(self.append_operand(layout, operand)))
    }

    fn append_operand(&self, layout: &mut Layout, operand: usize) -> Compound {
        let inner = &self.machine.operands[operand].layout;
        let compound = Compound { operand, registers: layout.registers.len(), fields: layout.fields.len() };
        let frame = inner.frame.map(|(register, field)| (compound.registers + register, compound.fields + field));
        if frame.is_some() {
            // With two addresses, neither is all that is touched.
            let access = inner.access.filter(|_| layout.frame.is_none());
            layout.access = access.map(|(bytes, others)| (bytes, others << compound.registers));
        }
        layout.frame = layout.frame.or(frame);
        layout.condition = layout.condition.or(inner.condition.map(|field| compound.fields + field));
        layout.registers.extend(&inner.registers);
        layout.fields.extend(&inner.fields);
        compound
    }

    fn register_param(&self, param: &syntax::Param, ty: Type) -> Result<RegisterParam> {
        let class = self.class_of(ty).ok_or_else(|| param.kind.is_not("a type that a register holds"))?;
        let constraint = match param.place.as_ref().map(|place| (place, self.meaning(place))) {
            None => Constraint::Class(class),
            Some((_, Some(Meaning::Class(class)))) => Constraint::Class(class),
            Some((_, Some(Meaning::Register(register)))) => Constraint::Fixed(register),
            Some((place, _)) if place.text == "next" => Constraint::Next,
            Some((place, _)) => return Err(place.is_not("a class, a register or `next`")),
        };
        Ok(RegisterParam { direction: param.direction, ty, class, constraint, is_optional: param.is_optional })
    }

    pub fn class_of(&self, ty: Type) -> Option<Class> {
        self.machine.register_type(ty).map(|(register_type, _)| register_type.class)
    }
}

fn add_frame(layout: &mut Layout, base: &Name, offset: &Name, bytes: Option<&Name>) -> Result<()> {
    let (Some(Param::Register(register)), Some(Param::Field(field))) =
        (layout.param(&base.text), layout.param(&offset.text))
    else {
        return base.place.fail("`frame` names a register and a field of its operand");
    };
    let others = (1 << layout.registers.len()) - 1 - (1 << register);
    (layout.frame, layout.access) = (Some((register, field)), bytes.map(Name::number).transpose()?.zip(Some(others)));
    Ok(())
}

fn check_size(layout: &Layout, name: &Name) -> Result<()> {
    let (registers, fields) = (Layout::MAX_REGISTERS, Layout::MAX_FIELDS);
    if layout.registers.len() > registers || layout.fields.len() > fields {
        return name.place.fail(format!("there is room for {registers} registers and {fields} fields"));
    }
    Ok(())
}
