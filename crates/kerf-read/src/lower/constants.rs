//! Constants as values of a function. An expression that the linker cannot compute becomes instructions.

use kerf_ir::{Flags, GlobalId, Inst, Op, Symbol, Type, Value};

use super::{Lowering, Operand};
use crate::Result;
use crate::llvm::{Constant, Linear, Operator, Ty};

/// A direct-mapped cache through which most equal constants share one value.
pub(super) struct RecentConstants([Value; 128]);

impl Default for RecentConstants {
    fn default() -> Self {
        Self([Value::NONE; 128])
    }
}

impl Lowering<'_> {
    /// A `const`, `symbol` or `slot`.
    #[inline(always)]
    pub(super) fn shared_constant(&mut self, op: Op, ty: Type, data: u32, immediate: i64) -> Value {
        let spare = 64u32.saturating_sub(ty.element_bits());
        let immediate = immediate << spare >> spare;
        let key = (immediate as u64) ^ ty.to_raw() << 20 ^ u64::from(data) << 40;
        let entry = &mut self.recent_constants.0[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 57) as usize];
        let is_known = self.function.insts.get(entry.index()).is_some_and(|known| {
            known.op == op && known.ty == ty && known.data == data && known.immediate() == immediate
        });
        if !is_known {
            *entry = self.function.define(Inst::with_immediate(op, ty, immediate).data(data));
        }
        *entry
    }

    pub(super) fn int(&mut self, ty: Type, number: i64) -> Value {
        self.shared_constant(Op::Const, ty, 0, number)
    }

    /// The scalar or vector whose lanes hold `bits`.
    #[inline]
    pub fn number(&mut self, ty: Ty, bits: i64) -> Operand {
        Operand { ty, value: self.int(ty.leaf, bits) }
    }

    /// The address `offset` bytes into a global.
    #[inline]
    pub fn global_address(&mut self, ty: Ty, global: GlobalId, offset: i64) -> Operand {
        let symbol = Symbol::Global(global).pack();
        let Some(model) = self.module[global].thread_local else {
            return Operand { ty, value: self.shared_constant(Op::Symbol, ty.leaf, symbol, offset) };
        };
        let start = self.emit(Inst::new(Op::ThreadLocal, self.pointer, &[]).form(model as u8).data(symbol));
        Operand { ty, value: self.add_offset(start, offset, Flags::POINTER) }
    }

    pub fn constant(&mut self, ty: Ty, constant: &Constant) -> Result<Operand> {
        let value = match constant {
            Constant::Undef => return self.build(ty, |this, leaf, _| this.function.undef(leaf)),
            Constant::Zero => return self.build(ty, |this, leaf, _| this.int(leaf, 0)),
            Constant::Bytes(bytes) => return self.build(ty, |this, leaf, index| this.int(leaf, bytes[index].into())),
            Constant::Members(members) if ty.is_aggregate() => return self.aggregate_constant(ty, members),
            Constant::Expression(operator, operands) => {
                return match constant.linear(ty, &self.types) {
                    Some(Linear { plus: None, minus: None, addend }) => Ok(self.number(ty, addend)),
                    Some(Linear { plus: Some(global), minus: None, addend }) if is_plain_address(ty, *operator) => {
                        Ok(self.global_address(ty, global, addend))
                    }
                    _ => self.expression(ty, *operator, operands),
                };
            }
            &Constant::Global(global) => return Ok(self.global_address(ty, global, 0)),
            &Constant::Small(number) => self.int(ty.leaf, number),
            Constant::Big(bits) => self.function.new_big_constant(ty.leaf, bits),
            Constant::Splat(lane) => {
                let lane = self.constant(ty.element(), lane)?;
                self.splat(ty.leaf, lane.value)
            }
            Constant::Members(lanes) => self.vector_constant(ty, lanes)?,
        };
        Ok(Operand { ty, value })
    }

    fn aggregate_constant(&mut self, ty: Ty, members: &[Constant]) -> Result<Operand> {
        self.check_size(ty)?;
        let mut operands = Vec::new();
        for (constant, index) in members.iter().zip(0..) {
            let member = self.types.member(ty, index).expect("a constant has its type's members");
            operands.push(self.constant(member.ty, constant)?);
        }
        self.values.clear();
        operands.into_iter().for_each(|operand| self.push_values(operand));
        self.build(ty, |this, _, index| this.values[index])
    }

    fn vector_constant(&mut self, ty: Ty, lanes: &[Constant]) -> Result<Value> {
        if lanes.iter().all(|lane| *lane == lanes[0]) {
            let lane = self.constant(ty.element(), &lanes[0])?;
            return Ok(self.splat(ty.leaf, lane.value));
        }
        let lanes: Vec<Value> =
            lanes.iter().map(|lane| Ok(self.constant(ty.element(), lane)?.value)).collect::<Result<_>>()?;
        if lanes.iter().all(|&lane| self.function[lane].op.is_constant()) {
            let list = self.function.list(&lanes);
            return Ok(self.function.define(Inst::with_list(Op::ConstVector, ty.leaf, list)));
        }
        let mut vector = self.function.undef(ty.leaf);
        for (&lane, index) in lanes.iter().zip(0..) {
            let index = self.int(self.pointer, index);
            vector = self.op(Op::InsertElement, ty.leaf, &[vector, lane, index]);
        }
        Ok(vector)
    }

    fn expression(&mut self, ty: Ty, operator: Operator, constants: &[(Ty, Constant)]) -> Result<Operand> {
        let operands: Vec<_> =
            constants.iter().map(|(ty, constant)| self.constant(*ty, constant)).collect::<Result<_>>()?;
        let result = match (operator, &operands[..]) {
            (Operator::Binary(op), &[left, right]) => self.binary(op, Flags::empty(), left, right)?,
            (Operator::Compare(predicate), &[left, right]) => self.compare_ints(predicate, left, right)?,
            (Operator::CompareFloats(predicate), &[left, right]) => {
                self.compare_floats(predicate, Flags::empty(), left, right)?
            }
            (Operator::Negate, &[operand]) => self.negate(Flags::empty(), operand)?,
            (Operator::Select, &[condition, if_true, if_false]) => {
                self.select(Flags::empty(), condition, if_true, if_false)?
            }
            (Operator::Cast(cast), &[source]) => self.cast(cast, Flags::empty(), source, ty)?,
            (Operator::ElementPointer(source), [base, indices @ ..]) => {
                self.element_pointer(source, Flags::empty(), *base, indices)?
            }
            (Operator::ExtractElement, &[vector, index]) => self.extract_element(vector, index)?,
            (Operator::InsertElement, &[vector, lane, index]) => self.insert_element(vector, lane, index)?,
            (Operator::Shuffle, &[first, second, mask]) => self.shuffle(first, second, mask)?,
            _ => return self.fail("this constant expression has the wrong number of operands"),
        };
        self.types.expect(result.ty, ty, self.position)?;
        Ok(result)
    }
}

/// Whether an expression that evaluates to a global plus a number keeps all bits of that address.
fn is_plain_address(ty: Ty, operator: Operator) -> bool {
    ty.is_pointer() && matches!(operator, Operator::ElementPointer(_))
}
