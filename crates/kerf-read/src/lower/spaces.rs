//! Address spaces whose pointers have another width than those of space 0.

use kerf_ir::{Op, Symbol, Type, Value};

use super::{Lowering, Operand};
use crate::Result;
use crate::llvm::Ty;

impl Lowering<'_> {
    /// An address as an access takes it, which is as wide as a pointer of space 0 whatever its space.
    #[inline]
    pub(super) fn widen_address(&mut self, address: Operand) -> Result<Operand> {
        let Operand { ty, value } = address;
        if !ty.is_pointer() || ty.leaf.element() == self.pointer {
            return Ok(address);
        }
        if ty.leaf.element_bits() > self.pointer.bits() {
            return self.fail(format_args!("the wide pointers of address space {} are not supported", ty.space()));
        }
        Ok(Operand { ty, value: self.resize(value, ty.leaf.with_element(self.pointer), Op::ZExt) })
    }

    /// `addrspacecast`. Only the target knows how to go between two widths, so that is left to it as an intrinsic with
    /// the pointer and the two spaces.
    pub(super) fn change_space(&mut self, source: Operand, ty: Ty) -> Result<Value> {
        if source.ty.leaf == ty.leaf {
            return Ok(source.value);
        }
        let spaces = [source.ty.space(), ty.space()];
        if !ty.leaf.is_vector() {
            return Ok(self.cast_call(source.value, spaces, ty.leaf));
        }
        let mut vector = self.function.undef(ty.leaf);
        for lane in 0..ty.leaf.lanes() {
            let index = self.int(self.pointer, lane.into());
            let pointer = self.op(Op::ExtractElement, source.ty.leaf.element(), &[source.value, index]);
            let cast = self.cast_call(pointer, spaces, ty.leaf.element());
            vector = self.op(Op::InsertElement, ty.leaf, &[vector, cast, index]);
        }
        Ok(vector)
    }

    fn cast_call(&mut self, pointer: Value, spaces: [u16; 2], ty: Type) -> Value {
        let [from, to] = spaces.map(|space| self.int(Type::I32, space.into()));
        let name = self.function.runtime_symbol(kerf_ir::SPACE_CAST);
        let callee = self.shared_constant(Op::Symbol, self.pointer, Symbol::pack(name), 0);
        let call = self.function.call_inst(callee, &[pointer, from, to], &[ty]);
        self.function.calls[call.data as usize].position = self.position;
        self.emit(call)
    }
}
