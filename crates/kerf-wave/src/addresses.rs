//! Gives the accesses to narrow address spaces their addresses as one word again.
//!
//! In legal IR every address is as wide as a pointer. Here that of such an access becomes `anyext(word)`, which the
//! description's operands take apart. A slot's address is its place in space 0, and the low word of that is its place in
//! the private space.

use kerf_ir::{Block, DataKind, Flags, Function, Inst, Op, Term, Type, Value};

use crate::Machine;

const WORD: Type = Type::I32;
/// How many additions are looked through.
const MAX_DEPTH: u32 = 4;

pub(crate) fn narrow(function: &mut Function, machine: Machine) {
    function.rewrite_bodies(|function, value, before| {
        let block = function[value].block;
        let mut narrower = Narrower { function, block, before };
        narrower.fold_slot(value);
        narrower.narrow_access(value, machine);
        !function[value].op.is_constant()
    });
}

struct Narrower<'a> {
    function: &'a mut Function,
    block: Block,
    before: &'a mut Vec<Value>,
}

impl Narrower<'_> {
    /// Makes a constant of the low word of a slot's address, and of that plus a number.
    fn fold_slot(&mut self, value: Value) {
        let inst = self.function[value];
        let offset = match inst.op {
            Op::Part if inst.data == 0 => Some(0),
            Op::Add if inst.ty == WORD => self.function.constant(inst.args[1]),
            _ => None,
        };
        if let Some(offset) = offset
            && let Inst { op: Op::Slot, data, .. } = self.function[inst.args[0]]
            && let Ok(offset) = i32::try_from(self.function[inst.args[0]].immediate() + offset)
        {
            self.function[value] = Inst::with_immediate(Op::Slot, WORD, offset.into()).data(data);
        } else if inst.op == Op::Add && inst.flags.contains(Flags::NUW) {
            self.function[value].flags |= Flags::NNEG;
        }
    }

    fn narrow_access(&mut self, value: Value, machine: Machine) {
        let (inst, info) = (self.function[value], self.function[value].op.info());
        let place = info.operands.iter().position(|&term| term == Term::Pointer);
        let Some(place) = place.filter(|_| info.data == DataKind::Memory) else { return };
        let (mut memory, address) = (inst.memory(), inst.args[place]);
        let is_plain = matches!(inst.op, Op::Load | Op::ZLoad | Op::SLoad | Op::Store | Op::TruncStore);
        if memory.space == 0 && is_plain && self.is_in_frame(address, MAX_DEPTH) {
            memory = memory.in_space(machine.wave.private_space);
        }
        if machine.wave.narrow_spaces.contains(&memory.space) {
            let word = self.low_word(address, MAX_DEPTH);
            let wide = self.push(Inst::new(Op::AnyExt, self.function.ty(address), &[word]));
            (self.function[value].args[place], self.function[value].data) = (wide, memory.pack());
        }
    }

    fn is_in_frame(&self, address: Value, depth: u32) -> bool {
        let inst = &self.function[address];
        inst.op == Op::Slot
            || inst.op == Op::Add && depth > 0 && inst.args[..2].iter().any(|&term| self.is_in_frame(term, depth - 1))
    }

    fn low_word(&mut self, wide: Value, depth: u32) -> Value {
        let inst = self.function[wide];
        match inst.op {
            Op::Const => self.function.new_constant(WORD, inst.immediate()),
            Op::Slot => self.function.define(Inst { ty: WORD, ..inst }),
            Op::Pack => self.function.args(wide)[0],
            Op::Add if depth > 0 => {
                let [base, offset] = [0, 1].map(|index| self.low_word(inst.args[index], depth - 1));
                self.sum(base, offset)
            }
            _ => self.push(Inst::new(Op::Part, WORD, &[wide])),
        }
    }

    /// An address plus an offset. The sum is `nneg` if what is left without its constant is an address too.
    fn sum(&mut self, base: Value, offset: Value) -> Value {
        let inst = self.function[base];
        let Some(number) = self.function.constant(offset) else {
            return self.push(Inst::new(Op::Add, WORD, &[base, offset]));
        };
        if matches!(inst.op, Op::Const | Op::Slot) {
            let moved = (inst.immediate() + number) as i32;
            return self.function.define(Inst::with_immediate(inst.op, WORD, moved.into()).data(inst.data));
        }
        match (inst.op == Op::Add).then(|| self.function.constant(inst.args[1])).flatten() {
            Some(inner) => {
                let both = self.function.new_constant(WORD, inner + number);
                self.push(
                    Inst::new(Op::Add, WORD, &[inst.args[0], both]).flags(inst.flags & Flags::NNEG | Flags::POINTER),
                )
            }
            None => self.push(Inst::new(Op::Add, WORD, &[base, offset]).flags(Flags::NNEG | Flags::POINTER)),
        }
    }

    fn push(&mut self, inst: Inst) -> Value {
        *self.before.push_mut(self.function.define(Inst { block: self.block, ..inst }))
    }
}
