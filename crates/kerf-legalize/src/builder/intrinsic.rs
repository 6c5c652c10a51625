//! Calls of the intrinsics that a description selects.

use kerf_ir::{Inst, Op, Type};

use super::Builder;
use crate::parts::{List, Padding, Parts};
use crate::vector::mask_registers;

/// Whether a register type has the size of `ty`, or the same lanes and wider ones.
fn can_carry(register: Type, ty: Type) -> bool {
    let has_same_lanes = register.with_element(Type::I1) == ty.with_element(Type::I1);
    register.is_scalable() == ty.is_scalable() && register.bits() == ty.bits()
        || has_same_lanes && register.element_bits() >= ty.element_bits()
}

impl Builder<'_> {
    /// The results of an intrinsic, or why it cannot be called so. Its rule takes and gives a vector that fills
    /// several registers as those, and any other value in the low bits of the register type that it names.
    pub fn intrinsic(&self, name: &[u8], operands: &[Parts], results: &[Type]) -> Result<List, String> {
        let mut given = List::new();
        for &operand in operands {
            match self.filled_registers(operand.ty) {
                (_, 1) => given.push(operand),
                _ => given.extend(self.parts(operand)),
            }
        }
        let shapes = results.iter().map(|&ty| self.filled_registers(ty));
        let wanted: Vec<Type> = shapes.flat_map(|(part, count)| std::iter::repeat_n(part, count)).collect();
        let index = self.find_intrinsic(name, &given, &wanted)?;
        let intrinsic = &self.contract.description.intrinsics[index];
        let passed = |(&value, &ty): (_, &Type)| match self.contract.is_mask_register(ty) {
            true => mask_registers::of_value(self, value, ty),
            false => self.carried(value, ty.varying()),
        };
        let registers: List = given.iter().zip(intrinsic.operands).map(passed).collect();
        let inst = Inst::new(Op::Intrinsic, Type::VOID, &[]).data(index as u32);
        let made = self.push_list(inst, registers, intrinsic.results.iter().map(|ty| ty.varying()));
        let received = |(value, ty): (Parts, Type)| match self.contract.is_mask_register(value.ty) {
            true => mask_registers::to_value(self, value, ty),
            false => self.carried(value, ty),
        };
        let pieces: List = made.into_iter().zip(wanted).map(received).collect();
        let mut pieces = pieces.into_iter();
        let join = |&ty: &Type| match self.filled_registers(ty) {
            (_, 1) => pieces.next().expect("each result has a piece"),
            (_, count) => self.assemble(ty, pieces.by_ref().take(count), Padding::Any),
        };
        Ok(results.iter().map(join).collect())
    }

    /// The bits of a value in another type, of which one [can carry](can_carry) the other.
    fn carried(&self, value: Parts, ty: Type) -> Parts {
        match self.known(value) {
            _ if value.ty == ty => value,
            // A constant keeps its number, so that a rule can test its range. `true` is 1.
            Some(number) if !ty.is_vector() && ty.is_int() && value.ty.is_int() && !value.ty.is_vector() => {
                self.constant(ty, if value.ty == Type::I1 { number & 1 } else { number })
            }
            _ if value.ty.bits() == ty.bits() => self.bitcast(value, ty),
            _ => self.bitcast(self.resize(self.to_bits(value), ty.as_int(), Padding::Any), ty),
        }
    }

    /// Whether the description selects an intrinsic with these features.
    pub fn has_intrinsic(&self, name: &str) -> bool {
        let all = self.contract.description.intrinsics;
        let found = all.binary_search_by_key(&name, |intrinsic| intrinsic.name);
        found.is_ok_and(|index| all[index].requires.holds(self.contract.features))
    }

    /// The type and number of the registers that a vector fills exactly. Any other type stands for itself.
    fn filled_registers(&self, ty: Type) -> (Type, usize) {
        let layout = self.contract.layout(ty);
        let is_filled = layout.part.is_vector()
            && layout.part.element() == ty.element()
            && layout.part.lanes() * layout.count == ty.lanes();
        if is_filled { (layout.part, layout.count as usize) } else { (ty, 1) }
    }

    /// The intrinsic's number in the description.
    fn find_intrinsic(&self, name: &[u8], operands: &[Parts], results: &[Type]) -> Result<usize, String> {
        let (contract, shown) = (self.contract, name.escape_ascii());
        let all = contract.description.intrinsics;
        let index = all.binary_search_by_key(&name, |known| known.name.as_bytes());
        let index = index.map_err(|_| format!("unknown intrinsic `{shown}`"))?;
        let intrinsic = &all[index];
        let is_held = |&ty: &Type| contract.is_register(ty.varying()) || contract.is_mask_register(ty);
        let has_registers = intrinsic.operands.iter().chain(intrinsic.results).all(is_held);
        if !intrinsic.requires.holds(contract.features) || !has_registers {
            return Err(format!("`{shown}` needs a processor feature that this function does not have"));
        }
        let takes = |(&ty, &operand): (&Type, &Parts)| {
            let is_small = |number| i32::try_from(number).is_ok() && !operand.ty.is_vector();
            can_carry(ty.varying(), operand.ty) || ty == Type::I32 && self.known(operand).is_some_and(is_small)
        };
        let gives = |(&register, &ty): (&Type, &Type)| can_carry(register.varying(), ty);
        if (operands.len(), results.len()) != (intrinsic.operands.len(), intrinsic.results.len())
            || !intrinsic.operands.iter().zip(operands).all(takes)
            || !intrinsic.results.iter().zip(results).all(gives)
        {
            return Err(format!("`{shown}` takes {:?} and gives {:?}", intrinsic.operands, intrinsic.results));
        }
        let lacks_constant = |&(index, &operand): &(usize, &Parts)| {
            intrinsic.constant_operands >> index & 1 != 0 && self.known(operand).is_none()
        };
        match operands.iter().enumerate().find(lacks_constant) {
            Some((position, _)) => Err(format!("argument {} of `{shown}` must be a constant", position + 1)),
            None => Ok(index),
        }
    }
}
