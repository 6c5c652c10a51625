//! The first pass: features, registers, types and conventions, and the parameters of operands and instructions.

use kerf_ir::{Addressing, CallingConvention, Op, Register, Type};
use kerf_target::{Class, Convention, Features, RegisterFile, RegisterInfo, RegisterSet, RegisterType};

use super::object::wrong_setting;
use super::{Checker, Meaning};
use crate::model::{ClassDefinition, ConventionDefinition, Extension, RegisterDefinition};
use crate::parse::syntax::{Item, Name, Requires};
use crate::source::Result;

const MAX_FEATURES: usize = 64;
/// The last number stands for no register.
const MAX_REGISTERS: usize = RegisterSet::CAPACITY - 1;
const MAX_CLASSES: usize = 64;
const MAX_SPECIFIERS: usize = 31;

pub fn parse_type(name: &Name) -> Result<Type> {
    Type::from_register_name(&name.text).ok_or_else(|| name.is_not("a type"))
}

pub fn parse_op(name: &Name) -> Result<Op> {
    Op::from_name(&name.text).ok_or_else(|| name.is_not("an operation").among(Op::ALL.iter().map(|op| op.name())))
}

pub fn parse_convention(name: &Name) -> Result<CallingConvention> {
    let known = || format!("a calling convention ({})", CallingConvention::NAMES.join(", "));
    CallingConvention::from_name(&name.text).ok_or_else(|| name.is_not(&known()).among(CallingConvention::NAMES))
}

/// The index that one more item gets in a list that may hold `limit`.
fn next_index<T>(list: &[T], limit: usize, name: &Name, what: &str) -> Result<usize> {
    if list.len() < limit { Ok(list.len()) } else { name.place.fail(format!("a machine has at most {limit} {what}")) }
}

impl Checker {
    pub fn declare(&mut self, item: &Item) -> Result<()> {
        match item {
            Item::Machine { name, pointer, order } => self.declare_machine(name, pointer, order)?,
            Item::Sigil(sigil) => self.machine.sigil = sigil.text.clone(),
            Item::Feature { name, spelling, implies } => self.declare_feature(name, spelling, implies)?,
            Item::Processor { names, features } => {
                let features = self.implied_features(features)?;
                self.machine.processors.extend(names.iter().map(|name| (name.text.clone(), features)));
            }
            Item::Register { name, encoding, dwarf, units, views } => {
                self.declare_register(
                    name,
                    (self.small_constant(encoding)?, self.small_constant(dwarf)?),
                    units,
                    views,
                )?;
            }
            Item::Class { name, bytes, members } => self.declare_class(name, bytes.as_ref(), members)?,
            Item::Type { types, class, view, requires } => self.declare_types(types, class, view.as_ref(), requires)?,
            Item::Convention { name, requires, settings } => {
                self.machine.conventions.push(self.convention(name, requires, settings)?)
            }
            Item::Variant { name, requires, settings } => {
                parse_convention(name)?;
                self.machine.variants.push(self.convention(name, requires, settings)?);
            }
            Item::Constraint { letter, class } => {
                self.machine.constraints.push((letter.text.clone(), self.class(class)?))
            }
            Item::Specifier { name, syntax } => {
                let index = next_index(&self.machine.specifiers, MAX_SPECIFIERS, name, "specifiers")?;
                self.introduce(name, Meaning::Specifier(index))?;
                self.machine.specifiers.push((name.text.clone(), syntax.text.clone()));
            }
            Item::Names { name, words } => {
                self.introduce(name, Meaning::Words(self.machine.word_lists.len()))?;
                self.machine.word_lists.push(words.iter().map(|word| word.text.clone()).collect());
            }
            Item::Map { name, entries } => {
                let entries = entries.iter().map(|(form, value)| Ok((form.clone(), self.constant(value)?)));
                self.maps.push(entries.collect::<Result<_>>()?);
                self.introduce(name, Meaning::Map(self.maps.len() - 1))?;
            }
            Item::Extern(names) => {
                self.machine.has_externs = true;
                names.iter().try_for_each(|name| self.introduce(name, Meaning::Extern))?;
            }
            Item::Keeps { ty, op, wide } => self.declare_extension(ty, op, wide)?,
            Item::Flag { op, code } => self.machine.flag_results.push((parse_op(op)?, self.constant(code)?)),
            Item::Relocation(relocation) => self.declare_relocation(relocation)?,
            Item::Target(_) | Item::Object { .. } | Item::Dialect(_) | Item::Function { .. } | Item::Mention { .. } => {
            }
            Item::Operand(entry) => self.declare_operand(entry)?,
            Item::Instruction(entry) => self.declare_instruction(entry)?,
            Item::Wave(..) => {}
            Item::Copies { .. } | Item::Frame { .. } | Item::Rule(_) | Item::Rewrite(_) | Item::Sequence { .. } => {}
        }
        Ok(())
    }

    fn declare_machine(&mut self, name: &Name, pointer: &Name, order: &Name) -> Result<()> {
        if !self.machine.name.is_empty() {
            return name.place.fail("a description has one machine");
        }
        if !["little", "big"].contains(&order.text.as_str()) {
            return Err(order.is_not("`little` or `big`"));
        }
        self.machine.name = name.text.clone();
        self.machine.addressing = Addressing { pointer: parse_type(pointer)?, big_endian: order.text == "big" };
        Ok(())
    }

    fn declare_extension(&mut self, ty: &Name, op: &Name, wide: &Name) -> Result<()> {
        let extension = Extension { ty: parse_type(ty)?, op: parse_op(op)?, wide: parse_type(wide)? };
        let is_integer = |ty: Type| ty.is_int() && !ty.is_vector();
        if !matches!(extension.op, Op::ZExt | Op::SExt) {
            return Err(op.is_not("`zext` or `sext`"));
        }
        if !is_integer(extension.ty) || !is_integer(extension.wide) || extension.wide <= extension.ty {
            return wide.place.fail("an integer is kept extended to a wider one");
        }
        self.machine.types.iter_mut().for_each(|(own, _)| own.is_extended |= own.ty == extension.ty);
        self.machine.extensions.push(extension);
        Ok(())
    }

    fn implied_features(&self, names: &[Name]) -> Result<Features> {
        names
            .iter()
            .try_fold(Features(0), |all, name| Ok(Features(all.0 | self.machine.features[self.feature(name)?].1.0)))
    }

    fn declare_feature(&mut self, name: &Name, spelling: &Name, implies: &[Name]) -> Result<()> {
        if self.features.contains(&name.text) {
            return name.is_taken();
        }
        let bit = next_index(&self.features, MAX_FEATURES, name, "features")?;
        self.machine.features.push((spelling.text.clone(), Features(self.implied_features(implies)?.0 | 1 << bit)));
        self.features.push(name.text.clone());
        Ok(())
    }

    fn declare_register(
        &mut self,
        name: &Name,
        numbers: (u8, u16),
        units: &[Name],
        views: &[(Name, Name)],
    ) -> Result<()> {
        let register = Register(next_index(&self.machine.registers, MAX_REGISTERS, name, "registers")? as u8);
        let members = units.iter().map(|unit| self.register(unit)).collect::<Result<Vec<_>>>()?;
        if members.windows(2).any(|pair| pair[0].0 + 1 != pair[1].0) {
            return name.place.fail("the units of a register are defined one after the other");
        }
        let units = if members.is_empty() { RegisterSet::of(register) } else { members.into_iter().collect() };
        let views = views.iter().map(|(view, text)| (self.view_index(view), text.text.clone())).collect();
        let (encoding, dwarf) = numbers;
        self.machine.registers.push(RegisterDefinition {
            name: name.text.clone(),
            place: name.place,
            encoding,
            dwarf,
            units,
            views,
        });
        self.introduce(name, Meaning::Register(register))
    }

    fn view_index(&mut self, name: &Name) -> usize {
        self.view(name).unwrap_or_else(|_| {
            self.machine.views.push(name.text.clone());
            self.machine.views.len() - 1
        })
    }

    pub fn view(&self, name: &Name) -> Result<usize> {
        self.machine
            .views
            .iter()
            .position(|view| *view == name.text)
            .ok_or_else(|| name.is_not("a view of a register").among(&self.machine.views))
    }

    fn declare_class(&mut self, name: &Name, bytes: Option<&Name>, members: &[(Name, Name)]) -> Result<()> {
        let class = Class(next_index(&self.machine.classes, MAX_CLASSES, name, "classes")? as u8);
        let mut order = Vec::new();
        for (first, last) in members {
            order.extend((self.register(first)?.0..=self.register(last)?.0).map(Register));
        }
        let units_of = |register: &Register| self.machine.registers[usize::from(register.0)].units;
        let Some(width) = order.first().map(|first| units_of(first).len()) else {
            return name.place.fail("a class needs a member");
        };
        if order.iter().any(|register| units_of(register).len() != width) {
            return name.place.fail("the members of a class cover equally many units");
        }
        let units = order.iter().fold(RegisterSet::EMPTY, |all, register| all | units_of(register));
        let bytes = bytes.map_or(Ok(1), Name::number)?;
        self.machine.classes.push(ClassDefinition {
            name: name.text.clone(),
            place: name.place,
            order,
            units,
            width: width as u8,
            bytes,
        });
        self.introduce(name, Meaning::Class(class))
    }

    fn declare_types(&mut self, types: &[Name], class: &Name, view: Option<&Name>, requires: &Requires) -> Result<()> {
        let (class, requires) = (self.class(class)?, self.requirement(requires)?);
        let view = view.map(|view| self.view(view)).transpose()?;
        for name in types {
            let ty = parse_type(name)?;
            if self.machine.types.iter().any(|(other, _)| other.ty == ty && other.requires == requires) {
                return name.is_taken();
            }
            let is_extended = self.machine.extensions.iter().any(|own| own.ty == ty);
            self.machine.types.push((RegisterType { ty, class, requires, is_extended }, view));
        }
        Ok(())
    }

    fn convention(
        &self,
        name: &Name,
        requires: &Requires,
        settings: &[(Name, Vec<Name>)],
    ) -> Result<ConventionDefinition> {
        let words = |words: &[Name]| words.iter().map(|word| word.text.clone()).collect();
        let places = settings.iter().map(|(key, _)| key.place).collect();
        let settings = settings.iter().map(|(key, values)| (key.text.clone(), words(values))).collect();
        Ok(ConventionDefinition {
            name: name.text.clone(),
            place: name.place,
            places,
            requires: self.requirement(requires)?,
            settings,
        })
    }

    /// Reads each convention as the legalizer will, so that a wrong setting is shown where it stands.
    pub fn check_conventions(&self, items: &[Item]) -> Result<()> {
        let info = |register: &RegisterDefinition| RegisterInfo {
            name: register.name.clone().leak(),
            aliases: &[],
            units: register.units,
            encoding: register.encoding,
            dwarf: register.dwarf,
        };
        let mut file = None;
        for item in items {
            let (Item::Convention { name, settings, .. } | Item::Variant { name, settings, .. }) = item else {
                continue;
            };
            let file = file.get_or_insert_with(|| RegisterFile {
                registers: self.machine.registers.iter().map(info).collect::<Vec<_>>().leak(),
                classes: &[],
            });
            let words: Vec<Vec<_>> =
                settings.iter().map(|(_, words)| words.iter().map(|word| word.text.as_str()).collect()).collect();
            let lines: Vec<_> = settings.iter().zip(&words).map(|((key, _), words)| (&*key.text, &words[..])).collect();
            if let Err(error) = Convention::parse(&lines, file) {
                let (key, words) = settings.get(error.index).map_or((name, &[][..]), |(key, words)| (key, words));
                let registers = self.machine.registers.iter().map(|register| &register.name);
                return Err(wrong_setting(key, words, error.message).among(registers));
            }
        }
        Ok(())
    }
}
