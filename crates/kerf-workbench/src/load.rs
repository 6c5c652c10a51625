//! Makes a target of a description at run time.

use kerf_desc::Source;
use kerf_desc::model::Machine;
use kerf_ir::Type;
use kerf_machine::Target;

use crate::Error;

/// The target that `sources` describe. It stays in memory until the process ends.
pub fn load(sources: &[Source]) -> Result<&'static Target, Error> {
    let machine = kerf_desc::load(sources)?;
    if let Some(flaw) = flaw(&machine) {
        return Err(Error::Request(format!("`{}` {flaw}", machine.name)));
    }
    Ok(leak(Target::evaluated(leak(kerf_desc::lower(leak(machine))))))
}

/// What a machine lacks that no tool can do without.
fn flaw(machine: &Machine) -> Option<&'static str> {
    let always = || machine.types.iter().map(|(own, _)| own).filter(|own| own.requires == Default::default());
    let is_single = |class: kerf_target::Class| machine.classes[usize::from(class.0)].width == 1;
    let is_integer = |ty: Type| ty.is_int() && !ty.is_vector() && ty != Type::I1 && !ty.is_uniform();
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

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
