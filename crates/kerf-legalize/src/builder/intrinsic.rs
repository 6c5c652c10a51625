//! Calls of the intrinsics that a description selects.

use kerf_ir::{Inst, Op, Type};

use super::Builder;
use crate::parts::{List, Padding, Parts};

impl Builder<'_> {
    /// The results of an intrinsic, or why it cannot be called so. Its rule takes and gives a vector that fills
    /// several registers as those.
    pub fn intrinsic(&self, name: &[u8], operands: &[Parts], results: &[Type]) -> Result<List, String> {
        let mut registers = List::new();
        for &operand in operands {
            match self.filled_registers(operand.ty) {
                (_, 1) => registers.push(operand),
                _ => registers.extend(self.parts(operand)),
            }
        }
        let shapes = results.iter().map(|&ty| self.filled_registers(ty));
        let types: Vec<Type> = shapes.flat_map(|(part, count)| std::iter::repeat_n(part, count)).collect();
        let index = self.find_intrinsic(name, &registers, &types)?;
        let inst = Inst::new(Op::Intrinsic, Type::VOID, &[]).data(index as u32);
        let mut pieces = self.push_list(inst, registers, types).into_iter();
        let join = |&ty: &Type| self.assemble(ty, pieces.by_ref().take(self.filled_registers(ty).1), Padding::Any);
        Ok(results.iter().map(join).collect())
    }

    /// Whether the description selects an intrinsic with these features.
    pub fn has_intrinsic(&self, name: &str) -> bool {
        let mut all = self.contract.description.intrinsics.iter();
        all.any(|intrinsic| intrinsic.name == name && intrinsic.requires.holds(self.contract.features))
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
        let has_registers = intrinsic.operands.iter().chain(intrinsic.results).all(|&ty| contract.is_register(ty));
        if !intrinsic.requires.holds(contract.features) || !has_registers {
            return Err(format!("`{shown}` needs a processor feature that this function does not have"));
        }
        if !operands.iter().map(|operand| &operand.ty).eq(intrinsic.operands) || results != intrinsic.results {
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
