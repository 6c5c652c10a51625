//! Makes a target of a description at run time. Its tables are those that `kerf-desc` would generate, and its rules are
//! interpreted inside the real selector.

mod select;
mod tables;

use kerf_desc::Source;
use kerf_desc::model::Machine;
use kerf_emit::Platform;
use kerf_ir::{Align, Type};
use kerf_machine::isa::{InstructionSet, Origin};
use kerf_machine::{Hooks, Target};
use kerf_target::Features;

use crate::Error;

/// The processor that a description has if it names none.
const GENERIC: &str = "generic";
const NO_FRAMES: &str = "a loaded target stops after register allocation";

/// The target that `sources` describe. It stays in memory until the process ends.
pub fn load(sources: &[Source]) -> Result<&'static Target, Error> {
    let mut machine = kerf_desc::load(sources)?;
    if let Some(flaw) = flaw(&machine) {
        return Err(Error::Request(format!("`{}` {flaw}", machine.name)));
    }
    if machine.processors.is_empty() {
        machine.processors.push((GENERIC.to_owned(), Features::default()));
    }
    let machine = leak(machine);
    Ok(leak(Target {
        dialect: &kerf_machine::dialect::Dialect::PLAIN,
        description: leak(tables::description(machine)),
        instructions: leak(tables::instruction_set(machine)),
        platform: |_, _| Platform::default(),
        data_layout: data_layout(machine).leak(),
        default_processor: &machine.processors[0].0,
        instruction_align: Align::default(),
        preferred_align: Align::default(),
        hooks: &Frameless,
    }))
}

/// What a machine lacks that no tool can do without.
fn flaw(machine: &Machine) -> Option<&'static str> {
    let always = || machine.types.iter().map(|(own, _)| own).filter(|own| own.requires == Default::default());
    let is_single = |class: kerf_target::Class| machine.classes[usize::from(class.0)].width == 1;
    let is_integer = |ty: Type| ty.is_int() && !ty.is_vector() && ty != Type::I1;
    let is_odd = |ty: Type| is_integer(ty) && (ty.bits() < 8 || !ty.bits().is_power_of_two());
    let pointer = machine.addressing.pointer;
    Some(if ![Type::I16, Type::I32, Type::I64].contains(&pointer) {
        "needs a pointer of `i16`, `i32` or `i64`"
    } else if !always().any(|own| own.ty == pointer) || !always().any(|own| own.ty == Type::I1) {
        "needs `type` items for `i1` and for its pointer that require no feature"
    } else if machine.types.iter().any(|(own, _)| is_odd(own.ty)) {
        "has an integer in a register whose width is neither 1 nor a power of two from 8 on"
    } else if !always().any(|own| is_integer(own.ty) && is_single(own.class)) {
        "needs an integer above `i1` that a single register holds"
    } else if machine.conventions.is_empty() {
        "needs a `convention`"
    } else {
        return None;
    })
}

/// Every type is aligned to its size, up to a pointer's.
fn data_layout(machine: &Machine) -> String {
    let (order, bits) = (if machine.addressing.big_endian { 'E' } else { 'e' }, machine.addressing.pointer.bits());
    format!("{order}-p:{bits}:{bits}-i32:{}-i64:{bits}-f32:{0}-f64:{bits}", bits.min(32))
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

pub(crate) fn model_of(instructions: &InstructionSet) -> &'static Machine {
    let model = if let Origin::Loaded(model) = instructions.origin { model.downcast_ref() } else { None };
    model.expect("the instruction set was loaded here")
}

struct Frameless;

impl Hooks for Frameless {
    fn pad(&self, _: &mut Vec<u8>, _: usize) {
        unreachable!("{NO_FRAMES}")
    }
}
