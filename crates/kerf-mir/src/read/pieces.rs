//! Merging, unmerging and their kin. Each takes a range of bits out of a value, or puts one in, and the first lane
//! counts as the lowest in either byte order.

use kerf_ir::{ANY_LANE, Inst, Op, Span, Type, Value};
use num_bigint::BigUint;

use super::Body;
use crate::Result;
use crate::syntax::Instruction;

/// The first lane of a range that is whole lanes of a vector.
fn first_lane(whole: Type, piece: Type, offset: u32) -> Option<u32> {
    let is_lanes =
        whole.is_vector() && whole.element() == piece.element() && offset.is_multiple_of(whole.element_bits());
    is_lanes.then_some(offset / whole.element_bits())
}

impl Body<'_, '_> {
    /// The results of an instruction, if it only moves bits or lanes.
    pub(super) fn pieces(&mut self, opcode: &str, instruction: &Instruction<'_>) -> Result<Option<Vec<Value>>> {
        let joins = matches!(opcode, "MERGE_VALUES" | "CONCAT_VECTORS" | "BUILD_VECTOR" | "BUILD_VECTOR_TRUNC");
        if !joins && !matches!(opcode, "UNMERGE_VALUES" | "EXTRACT" | "INSERT" | "SHUFFLE_VECTOR" | "SPLAT_VECTOR") {
            return Ok(None);
        }
        let registers = instruction.operands.iter().filter(|operand| operand.text.starts_with('%'));
        let mut sources = registers.map(|&register| self.integer(register)).collect::<Result<Vec<_>>>()?;
        let (ty, first) = (self.result_type(instruction, 0)?, self.integer(instruction.operand(0)?)?);
        if matches!(opcode, "BUILD_VECTOR_TRUNC" | "SPLAT_VECTOR") {
            sources.iter_mut().for_each(|source| *source = self.resize(*source, ty.element_bits(), Op::ZExt));
        }
        let (bits, total) = (
            self.function.ty(first).bits(),
            sources.iter().map(|&own| u64::from(self.function.ty(own).bits())).sum::<u64>(),
        );
        let fits = |offset: u32, piece: u32, whole: u32| offset.checked_add(piece).is_some_and(|end| end <= whole);
        Ok(Some(match (opcode, &sources[..]) {
            _ if joins && total == u64::from(ty.bits()) => vec![self.join(&sources, ty)],
            ("UNMERGE_VALUES", _) if u64::from(ty.bits()) * instruction.results.len() as u64 == u64::from(bits) => {
                (0..bits).step_by(ty.bits() as usize).map(|offset| self.extract(first, offset, ty)).collect()
            }
            ("EXTRACT", _)
                if let offset = instruction.operand(1)?.number()?
                    && fits(offset, ty.bits(), bits) =>
            {
                vec![self.extract(first, offset, ty)]
            }
            ("INSERT", &[whole, piece])
                if let offset = instruction.operand(2)?.number()?
                    && fits(offset, self.function.ty(piece).bits(), bits) =>
            {
                vec![self.insert(whole, offset, piece)]
            }
            ("SPLAT_VECTOR", &[lane]) => vec![self.function.operation(Op::Splat, ty, &[lane])],
            ("SHUFFLE_VECTOR", &[left, right]) => {
                let entries =
                    instruction.operand(2)?.inside().ok_or_else(|| instruction.error("lacks its mask"))?.list();
                let entries =
                    entries.into_iter().map(|own| if own.text == "undef" { Ok(ANY_LANE) } else { own.number() });
                let mask = entries.collect::<Result<Vec<_>>>()?;
                if mask.len() != ty.lanes() as usize {
                    return Err(instruction.error("needs an entry of its mask for each lane of its result"));
                }
                let shuffled = self.shuffle([left, right], mask);
                vec![self.cast(shuffled, ty)]
            }
            _ => return Err(instruction.error("has pieces that do not fit their whole")),
        }))
    }

    /// A scalar counts as a vector of one lane.
    fn shuffle(&mut self, sources: [Value; 2], mask: impl IntoIterator<Item = u32>) -> Value {
        let sources =
            sources.map(|own| self.cast(own, self.function.ty(own).with_lanes(self.function.ty(own).lanes())));
        let mask = Span::push(&mut self.function.masks, mask);
        let ty = self.function.ty(sources[0]).with_lanes(mask.end - mask.start);
        self.function.push(Inst::new(Op::Shuffle, ty, &sources).data(mask.start))
    }

    /// The same bits as another type.
    pub(super) fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        let in_order = |this: &mut Self, value: Value| {
            let own = this.function.ty(value);
            let is_reversed = own.is_vector() && this.machine.description.addressing.big_endian;
            if is_reversed { this.function.operation(Op::Reverse, own, &[value]) } else { value }
        };
        let value = in_order(self, value);
        let value = self.cast(value, ty);
        in_order(self, value)
    }

    /// The bits of a value as an integer of `bits`, shifted left by `offset`.
    fn placed(&mut self, value: Value, bits: u32, offset: u32) -> Value {
        let value = self.reinterpret(value, Type::int(self.function.ty(value).bits()));
        let value = self.resize(value, bits, Op::ZExt);
        if offset == 0 { value } else { self.with_number(Op::Shl, value, offset.into()) }
    }

    fn extract(&mut self, whole: Value, offset: u32, ty: Type) -> Value {
        match first_lane(self.function.ty(whole), ty, offset) {
            Some(lane) if ty.is_vector() => self.shuffle([whole; 2], lane..lane + ty.lanes()),
            Some(lane) => {
                let lane = self.function.new_constant(self.pointer, lane.into());
                self.function.operation(Op::ExtractElement, ty, &[whole, lane])
            }
            None => {
                let bits = self.placed(whole, self.function.ty(whole).bits(), 0);
                let lowered = self.with_number(Op::LShr, bits, offset.into());
                let piece = self.resize(lowered, ty.bits(), Op::ZExt);
                self.reinterpret(piece, ty)
            }
        }
    }

    fn insert(&mut self, whole: Value, offset: u32, piece: Value) -> Value {
        let (ty, own) = (self.function.ty(whole), self.function.ty(piece));
        match first_lane(ty, own, offset) {
            Some(first) if own.is_vector() => {
                let (lanes, inserted) = (0..ty.lanes(), first..first + own.lanes());
                let placed = lanes.clone().map(|lane| if inserted.contains(&lane) { lane - first } else { ANY_LANE });
                let placed = self.shuffle([piece; 2], placed);
                self.shuffle(
                    [whole, placed],
                    lanes.map(|lane| if inserted.contains(&lane) { ty.lanes() + lane } else { lane }),
                )
            }
            Some(lane) => {
                let lane = self.function.new_constant(self.pointer, lane.into());
                self.function.operation(Op::InsertElement, ty, &[whole, piece, lane])
            }
            None => {
                let (ones, integer) = (|count: u32| (BigUint::from(1u8) << count) - 1u8, Type::int(ty.bits()));
                let outside =
                    self.function.new_big_constant(integer, &(ones(ty.bits()) ^ (ones(own.bits()) << offset)));
                let (old, new) = (self.placed(whole, ty.bits(), 0), self.placed(piece, ty.bits(), offset));
                // What is inserted into `undef` is still defined.
                let old = self.function.operation(Op::Freeze, integer, &[old]);
                let kept = self.function.operation(Op::And, integer, &[old, outside]);
                let merged = self.function.operation(Op::Or, integer, &[kept, new]);
                self.reinterpret(merged, ty)
            }
        }
    }

    fn join(&mut self, pieces: &[Value], ty: Type) -> Value {
        let are_lanes = ty.is_vector() && pieces.iter().all(|&piece| self.function.ty(piece) == ty.element());
        if are_lanes
            && pieces.iter().all(|&piece| matches!(self.function[piece].op, Op::Const | Op::BigConst | Op::Undef))
        {
            let lanes = self.function.list(pieces);
            return self.function.define(Inst::with_list(Op::ConstVector, ty, lanes));
        }
        if are_lanes && pieces.iter().all(|&piece| piece == pieces[0]) {
            return self.function.operation(Op::Splat, ty, &pieces[..1]);
        }
        let (mut whole, mut offset) = (self.function.new_constant(ty, 0), 0);
        for &piece in pieces {
            if self.function[piece].op != Op::Undef {
                whole = self.insert(whole, offset, piece);
            }
            offset += self.function.ty(piece).bits();
        }
        whole
    }
}
