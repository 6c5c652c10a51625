//! The operations that read or change memory. There is one thread, so an atomic access is an ordinary one.

use super::{Datum, Interpreter, Lane, Run, Stop, lanewise, undefined};
use crate::{Align, Inst, Op, Type, Update, Width};

impl Interpreter<'_> {
    pub(super) fn access(&mut self, inst: &Inst, operands: &[Datum]) -> Run<Vec<Datum>> {
        let result = match (inst.op, operands) {
            (Op::Load | Op::AtomicLoad, [address]) => self.load(inst, address, inst.ty)?,
            (Op::ZLoad | Op::SLoad, [address]) => {
                let narrow = self.load(inst, address, inst.ty.with_element(Type::int(inst.narrow().bits())))?;
                convert(if inst.op == Op::ZLoad { Op::ZExt } else { Op::SExt }, narrow, inst.ty)?
            }
            (Op::AtomicUpdate, [address, operand]) => {
                let old = self.load(inst, address, inst.ty)?;
                self.save(inst, address, &updated(Update::ALL[usize::from(inst.form)], &old, operand)?)?;
                old
            }
            (Op::CompareExchange, [address, expected, new]) => {
                let old = self.load(inst, address, inst.ty)?;
                let is_expected = old.lanes[0].bits == expected.lanes[0].bits;
                self.save(inst, address, if is_expected { new } else { &old })?;
                return Ok(vec![old, Datum::scalar(Type::I1, is_expected)]);
            }
            (Op::MaskedLoad | Op::Gather | Op::ExpandLoad, [address, mask, otherwise]) => {
                let mut result = otherwise.clone();
                for (lane, address) in self.lane_addresses(inst.op, address, mask, inst.ty) {
                    result.lanes[lane] = self.store.read(address, inst.ty.element())?.lanes.remove(0);
                }
                result
            }
            (Op::LoadIf, [address, mask]) => {
                let zeros = self.filled(inst.ty, Lane::new(0, 1));
                let op = if address.ty.is_vector() { Op::Gather } else { Op::MaskedLoad };
                return self.access(&Inst { op, ..*inst }, &[address.clone(), mask.clone(), zeros]);
            }
            (Op::LoadLanes | Op::GatherLanes, [address, mask]) => {
                let mut result = self.filled(inst.ty, Lane::new(0, 1));
                for (lane, address) in self.lane_addresses(inst.op, address, mask, in_memory(inst)) {
                    result.lanes[lane] = self.store.read(address, in_memory(inst))?.lanes.remove(0);
                }
                result
            }
            (Op::Load2 | Op::Load3 | Op::Load4, [address]) => {
                let count = inst.op.info().results.len();
                let whole = self.load(inst, address, inst.ty.with_lanes(inst.ty.lanes() * count as u32))?;
                let piece = |first| whole.lanes.iter().skip(first).step_by(count).cloned().collect();
                return Ok((0..count).map(|first| Datum { ty: inst.ty, lanes: piece(first) }).collect());
            }
            (Op::Alloca, [size]) => {
                let address = self.store.allocate(size.low(), Align { log2: inst.data as u8 })?;
                self.pointer(address)
            }
            (Op::StackSave, []) => self.pointer(self.store.top()),
            (Op::ThreadLocal, []) => {
                let address = self.symbol_address(inst.symbol());
                self.pointer(address)
            }
            (Op::VaArg, [list]) => self.next_variadic(list.low(), inst.ty)?,
            (Op::GetRounding, []) => Datum::scalar(inst.ty, 1),
            _ => return self.effect(inst, operands).map(|()| Vec::new()),
        };
        Ok(vec![result])
    }

    /// The operations that have no result.
    fn effect(&mut self, inst: &Inst, operands: &[Datum]) -> Run<()> {
        match (inst.op, operands) {
            (Op::Store | Op::AtomicStore, [value, address]) => self.save(inst, address, value)?,
            (Op::TruncStore, [value, address]) => {
                let narrow = value.ty.with_element(Type::int(inst.narrow().bits()));
                self.save(inst, address, &convert(Op::Trunc, value.clone(), narrow)?)?;
            }
            (Op::MaskedStore | Op::StoreIf | Op::Scatter | Op::CompressStore, [value, address, mask]) => {
                for (lane, address) in self.lane_addresses(inst.op, address, mask, value.ty) {
                    self.has_used_poison |= value.lanes[lane].is_poison;
                    self.store
                        .write(address, &Datum { ty: value.ty.element(), lanes: vec![value.lanes[lane].clone()] })?;
                }
            }
            (Op::StoreLanes | Op::ScatterLanes, [value, address, mask]) => {
                for (lane, address) in self.lane_addresses(inst.op, address, mask, in_memory(inst)) {
                    self.has_used_poison |= value.lanes[lane].is_poison;
                    let narrow = Lane::new(value.lanes[lane].unsigned(), in_memory(inst).bits());
                    self.store.write(address, &Datum { ty: in_memory(inst), lanes: vec![narrow] })?;
                }
            }
            (Op::Store2 | Op::Store3 | Op::Store4, [pieces @ .., address]) => {
                let (ty, count) = (pieces[0].ty, pieces[0].lanes.len());
                let lanes = (0..count).flat_map(|lane| pieces.iter().map(move |piece| piece.lanes[lane].clone()));
                let whole = Datum { ty: ty.with_lanes(ty.lanes() * pieces.len() as u32), lanes: lanes.collect() };
                self.save(inst, address, &whole)?;
            }
            (Op::MemCopy | Op::MemMove, [destination, source, size]) => {
                self.store.copy(destination.low(), source.low(), size.low())?;
            }
            (Op::MemSet, [destination, byte, size]) => {
                self.store.bytes(destination.low(), size.low())?.fill(byte.low() as u8)
            }
            (Op::StackRestore, [top]) => self.store.release(top.low()),
            (Op::VaStart, [list]) => self.store.write(list.low(), &self.pointer(self.frame().first_variadic as u64))?,
            (Op::VaCopy, [destination, source]) => {
                self.store.copy(destination.low(), source.low(), source.ty.bytes().into())?
            }
            (Op::Fence | Op::Prefetch | Op::ClearCache, _) => {}
            (Op::Trap | Op::DebugTrap, _) => return Err(Stop::Trap),
            (op, _) => return Err(Stop::NeedsMachine(op)),
        }
        Ok(())
    }

    /// An address, which must be as aligned as the instruction says.
    fn aligned(&mut self, inst: &Inst, address: &Datum) -> Run<u64> {
        self.has_used_poison |= address.has_poison();
        match (address.low(), inst.memory().align.bytes()) {
            (address, align) if address.is_multiple_of(align) => Ok(address),
            (address, align) => {
                undefined(format!("`{}` says that {address:#x} is a multiple of {align}", inst.op.name()))
            }
        }
    }

    fn load(&mut self, inst: &Inst, address: &Datum, ty: Type) -> Run<Datum> {
        let address = self.aligned(inst, address)?;
        self.store.read_lanes(address, ty, self.lane_count(ty))
    }

    fn save(&mut self, inst: &Inst, address: &Datum, value: &Datum) -> Run<()> {
        self.has_used_poison |= value.has_poison();
        let address = self.aligned(inst, address)?;
        self.store.write(address, value)
    }

    /// The index and the address of each lane that a masked operation touches.
    fn lane_addresses(&mut self, op: Op, address: &Datum, mask: &Datum, ty: Type) -> Vec<(usize, u64)> {
        self.has_used_poison |= mask.has_poison();
        let element = |index: usize| address.low() + index as u64 * u64::from(ty.element().bytes());
        let active = (0..mask.lanes.len()).filter(|&lane| mask.lanes[lane].is_true());
        let place = |(rank, lane): (usize, usize)| match op {
            Op::Gather | Op::Scatter | Op::GatherLanes | Op::ScatterLanes => (lane, address.lanes[lane].low()),
            Op::ExpandLoad | Op::CompressStore => (lane, element(rank)),
            _ => (lane, element(lane)),
        };
        active.enumerate().map(place).collect()
    }

    fn next_variadic(&mut self, list: u64, ty: Type) -> Run<Datum> {
        let index = self.store.read(list, self.module.addressing.pointer)?.low();
        self.store.write(list, &self.pointer(index.wrapping_add(1)))?;
        match self.variadic.get(index as usize) {
            Some(argument) if argument.ty == ty => Ok(argument.clone()),
            _ => undefined(format!("the next variadic argument is no `{ty}`")),
        }
    }
}

/// The type that each lane of an access has in memory.
fn in_memory(inst: &Inst) -> Type {
    Type::int(Width::ALL[usize::from(inst.form)].bits())
}

fn convert(op: Op, value: Datum, ty: Type) -> Run<Datum> {
    let count = value.lanes.len();
    Ok(lanewise::apply(&Inst::new(op, ty, &[]), &[value], &[ty], count)?.remove(0))
}

/// What an atomic update stores.
fn updated(update: Update, old: &Datum, operand: &Datum) -> Run<Datum> {
    let (a, b) = (old.lanes[0].unsigned(), operand.lanes[0].unsigned());
    let number = |number| Ok(Datum { ty: old.ty, lanes: vec![Lane::new(number, old.ty.bits())] });
    let op = match update {
        Update::Exchange => return Ok(operand.clone()),
        Update::Nand => return number(!(a & b)),
        Update::IncrementWrap => return number(if a >= b { 0.into() } else { a + 1 }),
        Update::DecrementWrap => return number(if a == 0.into() || a > b { b } else { a - 1 }),
        Update::SubIfFits => return number(if a >= b { a - b } else { a }),
        Update::SubSaturate => Op::USubSat,
        Update::Add => Op::Add,
        Update::Sub => Op::Sub,
        Update::And => Op::And,
        Update::Or => Op::Or,
        Update::Xor => Op::Xor,
        Update::SMax => Op::SMax,
        Update::SMin => Op::SMin,
        Update::UMax => Op::UMax,
        Update::UMin => Op::UMin,
        Update::FAdd => Op::FAdd,
        Update::FSub => Op::FSub,
        Update::FMax => Op::MaxNum,
        Update::FMin => Op::MinNum,
        Update::FMaximum => Op::Maximum,
        Update::FMinimum => Op::Minimum,
    };
    lanewise::binary(op, old, operand)
}
