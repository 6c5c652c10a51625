//! Lays a constant out as the contents of a variable. Long stretches of zeros take no memory.

use kerf_ir::{AddressField, GlobalId, Initializer, Position};
use num_bigint::BigUint;

use super::{Constant, Linear, Shape, Ty, Types};
use crate::{Result, fail};

/// Up to this many zeros are stored rather than start a new run.
const LONGEST_STORED_GAP: u64 = 64;

/// The contents of a variable of type `ty` that is written at `position`.
pub(crate) fn initializer(ty: Ty, constant: &Constant, types: &Types, position: Position) -> Result<Initializer> {
    let mut writer = Writer { types, position, contents: Initializer::default() };
    writer.constant(ty, constant, 0)?;
    Ok(writer.contents)
}

struct Writer<'a> {
    types: &'a Types,
    position: Position,
    contents: Initializer,
}

impl Writer<'_> {
    fn constant(&mut self, ty: Ty, constant: &Constant, offset: u64) -> Result<()> {
        match constant {
            Constant::Undef | Constant::Zero => {}
            Constant::Bytes(bytes) => self.bytes(bytes, offset),
            Constant::Big(bits) => self.number(bits.to_bytes_le(), 0, ty.leaf.bits(), offset),
            Constant::Members(members) if let Some(&Shape::Array { element, .. }) = self.types.shape(ty) => {
                let stride = self.types.member(ty, 1).map_or(0, |second| second.offset);
                for (constant, index) in members.iter().zip(0..) {
                    match constant {
                        &Constant::Small(number) if element.is_number() && !element.leaf.is_vector() => {
                            self.small(number, element.leaf.bits(), offset + index * stride)
                        }
                        _ => self.constant(element, constant, offset + index * stride)?,
                    }
                }
            }
            Constant::Members(members) if ty.is_aggregate() => {
                for (constant, index) in members.iter().zip(0..) {
                    let member = self.types.member(ty, index).expect("a constant has its type's members");
                    self.constant(member.ty, constant, offset + member.offset)?;
                }
            }
            Constant::Members(_) | Constant::Splat(_) => self.vector(ty, constant, offset)?,
            Constant::Small(_) | Constant::Global(_) | Constant::Expression(..) => {
                match constant.linear(ty, self.types) {
                    Some(Linear { plus: None, minus: None, addend }) => self.small(addend, ty.leaf.bits(), offset),
                    Some(Linear { plus: Some(target), minus, addend }) => {
                        self.address(ty.leaf.bits(), offset, target, minus, addend)?;
                    }
                    _ => return self.refuse(),
                }
            }
        }
        Ok(())
    }

    fn refuse<T>(&self) -> Result<T> {
        fail(self.position, "this initializer has an expression that a linker cannot compute")
    }

    /// Lanes are packed without padding, so those that are not whole bytes are joined into one integer.
    fn vector(&mut self, ty: Ty, vector: &Constant, offset: u64) -> Result<()> {
        let (lanes, width) = (ty.leaf.lanes() as usize, ty.leaf.element_bits() as usize);
        let mut joined = BigUint::ZERO;
        for index in 0..lanes {
            let lane = vector.member(index).expect("a constant has its type's lanes");
            if width % 8 == 0 {
                self.constant(ty.element(), lane, offset + (index * width / 8) as u64)?;
                continue;
            }
            let place = width * if self.types.layout.addressing.big_endian { lanes - 1 - index } else { index };
            let small = lane.linear(ty.element(), self.types).and_then(Linear::as_number);
            for bit in 0..width {
                let is_set = match (lane, small) {
                    (Constant::Big(bits), _) => bits.bit(bit as u64),
                    (_, Some(number)) => number >> bit.min(63) & 1 != 0,
                    _ => return self.refuse(),
                };
                if is_set {
                    joined.set_bit((place + bit) as u64, true);
                }
            }
        }
        self.number(joined.to_bytes_le(), 0, ty.leaf.bits(), offset);
        Ok(())
    }

    fn address(
        &mut self,
        bits: u32,
        offset: u64,
        target: GlobalId,
        minus: Option<GlobalId>,
        addend: i64,
    ) -> Result<()> {
        if !matches!(bits, 8 | 16 | 32 | 64) {
            return fail(self.position, format_args!("a linker cannot put an address into a field of {bits} bits"));
        }
        self.contents.addresses.push(AddressField { offset, size: (bits / 8) as u8, target, minus, addend });
        Ok(())
    }

    fn small(&mut self, number: i64, bits: u32, offset: u64) {
        if bits <= 64 && bits.is_multiple_of(8) && !self.types.layout.addressing.big_endian {
            return self.bytes(&number.to_le_bytes()[..bits as usize / 8], offset);
        }
        self.number(number.to_le_bytes().to_vec(), (number >> 63) as u8, bits, offset);
    }

    /// Writes an integer of `bits` bits, given its low bytes and the byte that extends them.
    fn number(&mut self, mut bytes: Vec<u8>, extension: u8, bits: u32, offset: u64) {
        bytes.resize(bits.div_ceil(8) as usize, extension);
        if let Some(top) = bytes.last_mut() {
            *top &= u8::MAX >> (bits.next_multiple_of(8) - bits);
        }
        if self.types.layout.addressing.big_endian {
            bytes.reverse();
        }
        self.bytes(&bytes, offset);
    }

    fn bytes(&mut self, bytes: &[u8], offset: u64) {
        if bytes.iter().all(|&byte| byte == 0) {
            return;
        }
        match self.contents.runs.last_mut() {
            Some((start, run)) if offset - (*start + run.len() as u64) <= LONGEST_STORED_GAP => {
                run.resize((offset - *start) as usize, 0);
                run.extend_from_slice(bytes);
            }
            _ => self.contents.runs.push((offset, bytes.to_vec())),
        }
    }
}
