//! Addresses, stack objects, loads, stores and atomics.

use kerf_ir::{
    Align, Block, Flags, Inst, MAX_OBJECT_BYTES, Memory, Op, Ordering, SlotData, SlotKind, Type, Update, Value,
};

use super::{Lowering, Operand};
use crate::Result;
use crate::llvm::{Footprint, Shape, Ty};

/// What a memory instruction says beside its operands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub align: Option<Align>,
    pub ordering: Ordering,
    pub flags: Flags,
}

/// The flags of the additions of a `getelementptr` with these.
#[inline]
fn sum_flags(flags: Flags) -> Flags {
    flags & Flags::NUW | Flags::POINTER
}

impl Lowering<'_> {
    #[inline]
    pub(super) fn expect_address(&self, ty: Ty) -> Result<()> {
        if ty.is_pointer() && !ty.leaf.is_vector() { Ok(()) } else { self.wrong_type("a pointer", ty) }
    }

    #[inline(always)]
    pub(super) fn add_offset(&mut self, base: Value, offset: i64, flags: Flags) -> Value {
        let Inst { op, ty, data, .. } = self.function[base];
        if offset == 0 {
            base
        } else if matches!(op, Op::Const | Op::Symbol | Op::Slot) {
            self.shared_constant(op, ty, data, self.function[base].immediate().wrapping_add(offset))
        } else {
            let offset = self.int(ty, offset);
            self.emit(Inst::new(Op::Add, ty, &[base, offset]).flags(flags))
        }
    }

    /// `count × size`, times `vscale` too if the size is scalable.
    fn scale(&mut self, mut count: Value, each: Footprint, flags: Flags) -> Value {
        let ty = self.function.ty(count);
        if each.scalable {
            let vscale = self.op(Op::VScale, self.pointer, &[]);
            let vscale = if ty.is_vector() { self.splat(ty, vscale) } else { vscale };
            if let Some(number) = self.function.constant(count) {
                let size = each.size.wrapping_mul(number as u64);
                return self.scale(vscale, Footprint { size, scalable: false, ..each }, Flags::empty());
            }
            count = self.op(Op::Mul, ty, &[count, vscale]);
        }
        if let Some(products) = self.scale_constants(count, each.size) {
            return products;
        }
        let shift = each.size.trailing_zeros();
        let (op, amount) = match each.size {
            1 => return count,
            size if size.is_power_of_two() && shift < ty.element_bits() => (Op::Shl, shift.into()),
            size => (Op::Mul, size as i64),
        };
        let amount = self.int(ty, amount);
        self.emit(Inst::new(op, ty, &[count, amount]).flags(flags))
    }

    /// `counts × size`, if that is a vector of numbers.
    fn scale_constants(&mut self, counts: Value, size: u64) -> Option<Value> {
        let Inst { op: Op::ConstVector, ty, .. } = self.function[counts] else { return None };
        let numbers: Vec<_> =
            self.function.args(counts).iter().map(|&lane| self.function.constant(lane)).collect::<Option<_>>()?;
        let lanes: Vec<_> =
            numbers.into_iter().map(|number| self.int(ty.element(), number.wrapping_mul(size as i64))).collect();
        let list = self.function.list(&lanes);
        Some(self.function.define(Inst::with_list(Op::ConstVector, ty, list)))
    }

    /// The address of a member `offset` bytes into an object.
    fn member_address(&mut self, base: Value, offset: u64, object: Footprint) -> Value {
        if !object.scalable || offset == 0 {
            return self.add_offset(base, offset as i64, Flags::POINTER);
        }
        let ty = self.function.ty(base);
        let one = self.int(ty, 1);
        let offset = self.scale(one, Footprint { size: offset, ..object }, Flags::empty());
        self.emit(Inst::new(Op::Add, ty, &[base, offset]).flags(Flags::POINTER))
    }

    /// `getelementptr`: the base, plus each variable index times its stride, plus one constant. `NSW` in `flags` stands
    /// for `nusw`, which holds for the products but not for the sums.
    #[inline(always)]
    pub fn element_pointer(&mut self, source: Ty, flags: Flags, base: Operand, indices: &[Operand]) -> Result<Operand> {
        match self.plain_offset(source, base, indices) {
            Some(offset) => Ok(Operand { ty: base.ty, value: self.add_offset(base.value, offset, sum_flags(flags)) }),
            None => self.any_element_pointer(source, flags, base, indices),
        }
    }

    #[inline(never)]
    fn any_element_pointer(&mut self, source: Ty, flags: Flags, base: Operand, indices: &[Operand]) -> Result<Operand> {
        let base = self.broadcast_base(base, indices)?;
        let (mut address, mut offset, mut ty) = (base.value, 0i64, source);
        for (level, index) in indices.iter().enumerate() {
            let number = self.function.constant(index.value);
            if level > 0 {
                ty = match self.types.shape(ty) {
                    Some(&Shape::Array { element, .. }) => element,
                    None if ty.leaf.is_vector() => ty.element(),
                    _ => {
                        let Some(field) = number.and_then(|number| self.types.member(ty, number as u64)) else {
                            return self
                                .fail(format_args!("index {level} names no member of `{}`", self.types.describe(ty)));
                        };
                        let whole = self.types.sized(ty, self.position)?;
                        if whole.scalable {
                            address = self.member_address(address, field.offset, whole);
                        } else {
                            offset = offset.wrapping_add(field.offset as i64);
                        }
                        ty = field.ty;
                        continue;
                    }
                };
            }
            let each = self.types.sized(ty, self.position)?;
            match number {
                Some(number) if !each.scalable || number == 0 => {
                    offset = offset.wrapping_add(number.wrapping_mul(each.size as i64));
                }
                _ if each.size == 0 => {}
                _ => {
                    let count = self.index(*index, base.ty.leaf);
                    let step = self.scale(count, each, flags);
                    address = self.emit(Inst::new(Op::Add, base.ty.leaf, &[address, step]).flags(sum_flags(flags)));
                }
            }
        }
        Ok(Operand { ty: base.ty, value: self.add_offset(address, offset, sum_flags(flags)) })
    }

    /// The commonest `getelementptr`, quickly: a number of bytes, or a field of the struct that `base` points to.
    #[inline(always)]
    fn plain_offset(&self, source: Ty, base: Operand, indices: &[Operand]) -> Option<i64> {
        match indices {
            _ if !base.ty.is_pointer() || base.ty.leaf.is_vector() => None,
            [bytes] if source == Ty::I8 => self.constant_index(bytes, self.pointer),
            [first, field] if self.constant_index(first, Type::I32) == Some(0) => self
                .types
                .field_offset(source, self.constant_index(field, Type::I32)? as u64)
                .map(|offset| offset as i64),
            _ => None,
        }
    }

    #[inline(always)]
    fn constant_index(&self, index: &Operand, ty: Type) -> Option<i64> {
        if index.ty == Ty::number(ty) { self.function.constant(index.value) } else { None }
    }

    /// Checks the operands of a `getelementptr`, and gives the base the shape of the result.
    #[inline]
    fn broadcast_base(&mut self, mut base: Operand, indices: &[Operand]) -> Result<Operand> {
        if !base.ty.is_pointer() {
            return self.wrong_type("a pointer", base.ty);
        }
        for index in indices {
            let shape = index.ty.leaf;
            if !index.ty.is_int() {
                return self.wrong_type("an integer index", index.ty);
            }
            if shape.is_vector() && !base.ty.leaf.is_vector() {
                let ty = base.ty.vector(shape.lanes().into(), shape.is_scalable(), self.position)?;
                base = Operand { ty, value: self.splat(ty.leaf, base.value) };
            }
            if shape.is_vector() && shape.with_element(base.ty.leaf) != base.ty.leaf {
                return self.fail("the vectors of a `getelementptr` have the same number of lanes");
            }
        }
        Ok(base)
    }

    /// A signed index as a value of the address's type.
    fn index(&mut self, index: Operand, address: Type) -> Value {
        let resized = self.resize(index.value, index.ty.leaf.with_element(address), Op::SExt);
        if address.is_vector() && !index.ty.leaf.is_vector() { self.splat(address, resized) } else { resized }
    }

    /// In the entry block, an `alloca` of a known size is a slot.
    pub fn alloca(&mut self, ty: Ty, count: Option<Operand>, align: Option<Align>, space: u16) -> Result<Operand> {
        let each = self.types.sized(ty, self.position)?;
        let align = align.unwrap_or(each.align);
        let count = match count {
            Some(count) => self.size(count)?,
            None => self.int(self.pointer, 1),
        };
        let known_count = self.function.constant(count).and_then(|count| u64::try_from(count).ok());
        let value = match known_count.map(|count| count.saturating_mul(each.size)) {
            Some(size) if size > MAX_OBJECT_BYTES => {
                return self.fail(format_args!("a stack object has at most {MAX_OBJECT_BYTES} bytes"));
            }
            Some(size) if self.function.current_block() == Some(Block::ENTRY) => {
                let kind = if each.scalable { SlotKind::Scalable } else { SlotKind::Local };
                let slot = self.function.new_slot(SlotData { kind, size: size.max(1), align });
                self.shared_constant(Op::Slot, self.pointer, slot.0, 0)
            }
            _ => {
                let size = self.scale(count, each, Flags::empty());
                self.emit(Inst::new(Op::Alloca, self.pointer, &[size]).data(align.log2.into()))
            }
        };
        let ty = self.types.pointer(space);
        Ok(Operand { ty, value: self.resize(value, ty.leaf, Op::ZExt) })
    }

    /// The details of an access to a value of type `ty`.
    #[inline]
    fn memory(&self, ty: Ty, address: Operand, access: Access) -> Result<Memory> {
        self.expect_address(address.ty)?;
        if access.ordering != Ordering::NotAtomic
            && !(ty.is_leaf() && ty.leaf.bits() >= 8 && ty.leaf.bits().is_power_of_two())
        {
            return self.wrong_type("an atomic value whose size is a power of two bytes", ty);
        }
        let align = match access.align {
            Some(align) => align,
            None if access.ordering != Ordering::NotAtomic => Align::of(ty.leaf.bytes().into()),
            None => self.types.sized(ty, self.position)?.align,
        };
        Ok(Memory { ordering: access.ordering, ..Memory::plain(align).in_space(address.ty.space()) })
    }

    /// The same, if the access is an ordinary one to a leaf.
    #[inline(always)]
    fn plain_memory(&self, ty: Ty, address: Operand, access: Access) -> Option<Memory> {
        let is_address = address.ty.is_pointer() && address.ty.leaf == self.pointer;
        let align = access.align.filter(|_| is_address && ty.is_leaf() && access.ordering == Ordering::NotAtomic)?;
        Some(Memory::plain(align).in_space(address.ty.space()))
    }

    /// The address and details of the access to one of [`Lowering::leaves`].
    fn leaf_access(&mut self, address: Value, whole: Memory, object: Footprint, index: usize) -> (Value, u32) {
        let offset = self.leaves[index].1;
        let memory = Memory::plain(whole.align.at(offset)).in_space(whole.space);
        (self.member_address(address, offset, object), memory.pack())
    }

    #[inline(always)]
    pub fn load(&mut self, ty: Ty, address: Operand, access: Access) -> Result<Operand> {
        self.plain_load(ty, address, access).map_or_else(|| self.any_load(ty, address, access), Ok)
    }

    #[inline(always)]
    pub fn store(&mut self, stored: Operand, address: Operand, access: Access) -> Result<Operand> {
        self.plain_store(stored, address, access).map_or_else(|| self.any_store(stored, address, access), Ok)
    }

    /// Lowers a load, if it is an ordinary one of a leaf.
    #[inline(always)]
    pub fn plain_load(&mut self, ty: Ty, address: Operand, access: Access) -> Option<Operand> {
        let data = self.plain_memory(ty, address, access)?.pack();
        Some(Operand {
            ty,
            value: self.emit(Inst::new(Op::Load, ty.leaf, &[address.value]).flags(access.flags).data(data)),
        })
    }

    /// The same for a store.
    #[inline(always)]
    pub fn plain_store(&mut self, stored: Operand, address: Operand, access: Access) -> Option<Operand> {
        let data = self.plain_memory(stored.ty, address, access)?.pack();
        self.emit(Inst::new(Op::Store, Type::VOID, &[stored.value, address.value]).flags(access.flags).data(data));
        Some(Operand::VOID)
    }

    #[inline(never)]
    fn any_load(&mut self, ty: Ty, address: Operand, access: Access) -> Result<Operand> {
        let (memory, address) = (self.memory(ty, address, access)?, self.widen_address(address)?);
        if ty.is_leaf() {
            let op = if access.ordering == Ordering::NotAtomic { Op::Load } else { Op::AtomicLoad };
            let value = self.emit(Inst::new(op, ty.leaf, &[address.value]).flags(access.flags).data(memory.pack()));
            return Ok(Operand { ty, value });
        }
        let object = self.types.sized(ty, self.position)?;
        self.build(ty, |this, leaf, index| {
            let (address, data) = this.leaf_access(address.value, memory, object, index);
            this.emit(Inst::new(Op::Load, leaf, &[address]).flags(access.flags).data(data))
        })
    }

    #[inline(never)]
    fn any_store(&mut self, stored: Operand, address: Operand, access: Access) -> Result<Operand> {
        let (memory, address) = (self.memory(stored.ty, address, access)?, self.widen_address(address)?);
        let op = if access.ordering == Ordering::NotAtomic { Op::Store } else { Op::AtomicStore };
        let store = |value, address, data| Inst::new(op, Type::VOID, &[value, address]).flags(access.flags).data(data);
        if stored.ty.is_leaf() {
            self.emit(store(stored.value, address.value, memory.pack()));
            return Ok(Operand::VOID);
        }
        let object = self.types.sized(stored.ty, self.position)?;
        self.flatten_type(stored.ty)?;
        self.values.clear();
        self.push_values(stored);
        for index in 0..self.leaves.len() {
            let (address, data) = self.leaf_access(address.value, memory, object, index);
            self.emit(store(self.values[index], address, data));
        }
        Ok(Operand::VOID)
    }

    pub fn atomic_update(
        &mut self,
        update: Update,
        address: Operand,
        operand: Operand,
        access: Access,
    ) -> Result<Operand> {
        let (memory, address) = (self.memory(operand.ty, address, access)?, self.widen_address(address)?);
        let inst = Inst::new(Op::AtomicUpdate, operand.ty.leaf, &[address.value, operand.value]).form(update as u8);
        Ok(Operand { ty: operand.ty, value: self.emit(inst.flags(access.flags).data(memory.pack())) })
    }

    /// `access` has the ordering on success, and `failure` is the other.
    pub fn compare_exchange(
        &mut self,
        [address, old, new]: [Operand; 3],
        access: Access,
        failure: Ordering,
    ) -> Result<Operand> {
        self.types.expect(new.ty, old.ty, self.position)?;
        let ordering = match (access.ordering, failure) {
            (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
            (success, failure) => success.max(failure),
        };
        let memory = self.memory(old.ty, address, Access { ordering, ..access })?;
        let address = self.widen_address(address)?;
        let inst = Inst::new(Op::CompareExchange, old.ty.leaf, &[address.value, old.value, new.value]);
        let first = self.emit(inst.flags(access.flags).data(memory.pack()));
        self.function.push_result(Type::I1);
        let pair = self.types.intern(Shape::Struct { fields: vec![old.ty, Ty::I1], packed: false }, self.position)?;
        self.consecutive(pair, first)
    }

    pub fn fence(&mut self, access: Access) -> Operand {
        self.emit(Inst::new(Op::Fence, Type::VOID, &[]).form(access.ordering as u8).flags(access.flags));
        Operand::VOID
    }

    pub fn variadic_argument(&mut self, list: Operand, ty: Ty) -> Result<Operand> {
        self.expect_address(list.ty)?;
        if !ty.is_leaf() {
            return self.wrong_type("a scalar or a vector", ty);
        }
        Ok(Operand { ty, value: self.op(Op::VaArg, ty.leaf, &[list.value]) })
    }
}
