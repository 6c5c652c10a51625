//! What rules do: emit instructions, and say which registers hold their results.
//!
//! An instruction's results start as temporaries of the rule. One that turns out to be an IR value takes that value's
//! virtual register, which its users have already asked for; the others get new ones when the rule ends.

use kerf_ir::{Align, Op, Register, Slot, SlotData, SlotKind, Span, Value};
use kerf_target::UNTIED;

use super::usage::Marks;
use super::{Selector, handle, value};
use crate::code::{Constraint, Function, MemoryForm, Opcode, Operand, Properties, Role, Virtual, VirtualInfo};
use crate::isa::{Fold, Form, OperandForm};
use crate::{Line, reference};

/// The kinds of handles that are not IR values, in their upper halves.
const TEMPORARY: i64 = 1;
const SLOT: i64 = 2;
const PHYSICAL: i64 = 3;
/// An operand id that holds a constant.
const MADE: i64 = 4;
const NO_REGISTER: i64 = -1;
const ANY_REGISTER: i64 = -2;

/// Marks the id of an operand as the index of a temporary.
const TEMPORARY_ID: u32 = 1 << 31;
/// The entry of [`Function::clobbers`](crate::code::Function::clobbers) for calls.
pub(super) const CALL_CLOBBERS: u16 = 1;
const SCRATCH_SLOT: SlotData = SlotData { kind: SlotKind::Local, size: 32, align: Align::of(16) };

pub struct Temporary {
    info: VirtualInfo,
    register: Virtual,
    /// Whether the rule itself reads it, perhaps at more than the width of the value that it becomes.
    is_read: bool,
}

impl Temporary {
    /// Its virtual register, which is a new one if it has none yet.
    #[inline]
    fn settle(&mut self, virtuals: &mut Vec<VirtualInfo>) -> Virtual {
        if self.register == Virtual::NONE {
            self.register = Virtual::new(virtuals.len());
            virtuals.push(self.info);
        }
        self.register
    }
}

impl Selector<'_> {
    /// The handle of a register that the allocator does not hand out.
    #[inline]
    pub fn physical(register: i64) -> i64 {
        PHYSICAL << 32 | register
    }

    /// The base and the offset of a `slot`.
    #[inline]
    pub fn slot(&self, own: i64) -> (i64, i64) {
        let inst = &self.ir[value(own)];
        (SLOT << 32 | i64::from(inst.data), inst.immediate())
    }

    /// The builtin `temporary`.
    pub fn temporary(&mut self) -> i64 {
        SLOT << 32 | i64::from(self.scratch_slot.get_or_insert_with(|| self.out.new_slot(SCRATCH_SLOT)).0)
    }

    /// The builtin `incoming`.
    pub fn incoming(&mut self) -> i64 {
        SLOT << 32
            | i64::from(self.out.new_slot(SlotData { kind: SlotKind::Incoming, size: 0, align: Align::default() }).0)
    }

    /// The builtin `global_base`.
    pub fn global_base(&mut self) -> i64 {
        let info = (self.isa.type_info)(self.isa, self.module.addressing.pointer).expect("a register holds a pointer");
        MADE << 32 | i64::from(self.global_base.get_or_insert_with(|| self.out.new_virtual(info)).0)
    }

    /// Computes the global base, if any rule has asked for it. The function's entry is the last to be selected.
    pub(super) fn define_global_base(&mut self) {
        let Some(register) = self.global_base else { return };
        let found = self.isa.find_global_base.and_then(|find| (self.isa.sequence)(self, find, 0));
        self.bind(found.expect("a description that asks for a global base finds it") as u32 | TEMPORARY_ID, register);
    }

    /// The builtin `outgoing`.
    pub fn outgoing(&self) -> i64 {
        reference::offset(self.needs.call_area() as i64)
    }

    /// Emits an instruction, and gives the handle of its first result; those of the others follow. `foldable` has a
    /// bit for each operand that may be read straight from memory.
    #[inline]
    pub fn emit(&mut self, opcode: i64, inputs: &[i64], fields: &[i64], foldable: u32) -> i64 {
        let opcode = Opcode(opcode as u16);
        let form = self.isa.form(opcode);
        if foldable != 0
            && let Some(fold) = &form.fold
            && inputs.iter().any(|&input| self.ir.insts.get(input as usize).is_some_and(|inst| inst.op == Op::Load))
            && let Some(first) = self.emit_folded(opcode, fold, inputs, fields, foldable)
        {
            return first;
        }
        self.emit_plain(opcode, form, inputs, fields)
    }

    fn emit_plain(&mut self, opcode: Opcode, form: &'static Form, inputs: &[i64], fields: &[i64]) -> i64 {
        let (first, start, mut unread) = (self.state.temporaries.len(), self.out.operands.len(), inputs.iter());
        for own in form.operands {
            if own.is_def() {
                let id = self.new_temporary(own.info);
                self.out.operands.push(Operand::new(Virtual(id), own.role, own.constraint));
            } else if !self.read(own, unread.next().copied().unwrap_or(NO_REGISTER)) {
                self.state.temporaries.truncate(first);
                self.out.operands.truncate(start);
                return self.emit_after_constants(opcode, form, inputs, fields);
            }
        }
        let mut instruction = self.out.instruction(opcode, &[], fields);
        instruction.operands.start = start as u32;
        self.state.pending.push(instruction);
        let properties = self.isa.properties(opcode);
        if properties.intersects(Properties::CALL | Properties::EXIT) {
            self.complete_call(properties);
        }
        TEMPORARY << 32 | first as i64
    }

    #[inline(never)]
    fn complete_call(&mut self, properties: Properties) {
        let instruction = self.state.pending.last_mut().expect("a call was just emitted");
        self.out.operands.append(&mut self.state.passed);
        instruction.operands.end = self.out.operands.len() as u32;
        if !properties.contains(Properties::EXIT) {
            self.needs.has_standard_calls |= self.call_clobbers.is_none();
            instruction.clobbers = self.call_clobbers.unwrap_or(CALL_CLOBBERS);
            self.needs.has_calls = true;
        } else if self.needs.most_popped > 0 {
            // An exit of a function that pops has one more field: the bytes that it leaves for its callee to pop.
            self.out.fields.push(self.call().map_or(0, |call| call.signature.popped.into()));
        }
    }

    /// Adds the operand for an input, unless that is a constant which is yet to be made.
    #[inline(always)]
    fn read(&mut self, own: &OperandForm, input: i64) -> bool {
        let (kind, used) = (input >> 32, |id| Operand::new(Virtual(id), Role::Use, own.constraint));
        if input == NO_REGISTER {
            self.out.operands.push(Operand::ABSENT);
        } else if kind == SLOT {
            self.out.operands.push(Operand::slot(Slot(input as u32)));
        } else if kind == 0 && !self.ir[value(input)].op.is_constant() {
            let register = self.register(value(input));
            self.out.operands.push(used(register.0));
        } else if kind == TEMPORARY {
            self.state.temporaries[input as u32 as usize].is_read = true;
            self.out.operands.push(used(input as u32 | TEMPORARY_ID));
        } else if kind == MADE {
            self.out.operands.push(used(input as u32));
        } else if kind == PHYSICAL {
            self.out.operands.push(Operand::physical(Register(input as u8), Role::Reserved));
        } else {
            return false;
        }
        true
    }

    /// Makes the inputs that are constants or undefined, and then emits the instruction.
    #[inline(never)]
    fn emit_after_constants(&mut self, opcode: Opcode, form: &'static Form, inputs: &[i64], fields: &[i64]) -> i64 {
        let (mut made, mut untied) = ([0; Line::MAX_REGISTERS], None);
        let made = join(&mut made, inputs, &[]);
        let reads = form.operands.iter().enumerate().filter(|(_, own)| !own.is_def());
        for ((index, own), input) in reads.zip(made.iter_mut()) {
            if *input == ANY_REGISTER {
                *input = MADE << 32 | i64::from(self.emit_undefined(own.info));
            } else if *input >> 32 == 0 && self.ir[value(*input)].op.is_constant() {
                // A hoisted constant would only be copied into a fixed or overwritten register.
                let is_tied = form.operands.iter().any(|other| other.constraint == Constraint::Tied(index as u8));
                let may_hoist = !is_tied && matches!(own.constraint, Constraint::Class(_));
                *input = MADE << 32 | i64::from(self.read_constant(value(*input), may_hoist));
            } else if *input == UNTIED {
                (*input, untied) = (NO_REGISTER, Some(Constraint::Tied(index as u8)));
            }
        }
        let start = self.out.operands.len();
        let first = self.emit_plain(opcode, form, made, fields);
        if let Some(index) = form.operands.iter().position(|own| Some(own.constraint) == untied) {
            self.out.operands[start + index].constraint = Constraint::Class(form.operands[index].info.class);
        }
        first
    }

    /// Emits the memory form of an instruction, if the operand that it reads from memory is a load.
    #[inline(never)]
    fn emit_folded(
        &mut self,
        opcode: Opcode,
        fold: &Fold,
        inputs: &[i64],
        fields: &[i64],
        foldable: u32,
    ) -> Option<i64> {
        let (form, Fold { form: fold, address }) = (self.isa.form(opcode), fold);
        let input_index = |operand: u8| form.operands[..operand.into()].iter().filter(|own| !own.is_def()).count();
        let is_load =
            |operand: u8| foldable >> operand & 1 != 0 && self.is_load_for(inputs[input_index(operand)], fold);
        let loaded = if is_load(fold.operand) {
            fold.operand
        } else {
            let [first, second] = self.isa.info(opcode).commutes.filter(|pair| pair.contains(&fold.operand))?;
            Some(first + second - fold.operand).filter(|&other| is_load(other))?
        };
        let in_memory = fold.opcode;
        let longer = self.isa.form(in_memory);
        let (registers, numbers) = (longer.operands.len() - form.operands.len(), longer.fields.len() - fields.len());
        let mut parts = [0; Line::MAX_REGISTERS + Line::MAX_FIELDS];
        (self.isa.operand)(
            self,
            *address,
            self.args(inputs[input_index(loaded)])[0],
            &mut parts[..registers + numbers],
        );

        let (mut all_inputs, mut all_fields) = ([0; Line::MAX_REGISTERS], [0; Line::MAX_FIELDS]);
        let all_inputs = join(&mut all_inputs, inputs, &parts[..registers]);
        all_inputs[input_index(loaded)] = inputs[input_index(fold.operand)];
        all_inputs[input_index(fold.operand)] = NO_REGISTER;
        Some(self.emit_plain(
            in_memory,
            longer,
            all_inputs,
            join(&mut all_fields, fields, &parts[registers..][..numbers]),
        ))
    }

    #[inline(always)]
    fn is_load_for(&self, input: i64, fold: &MemoryForm) -> bool {
        let inst = &self.ir[value(input)];
        inst.op == Op::Load
            && inst.ty.bytes() == u32::from(fold.bytes)
            && (!fold.is_aligned || inst.memory().align.bytes() >= fold.bytes.into())
            && self.may_fold_load(value(input))
    }

    /// Emits a shared instruction whose operands are those in `passed`.
    pub(super) fn emit_passed(&mut self, opcode: Opcode, fields: &[i64]) {
        let mut instruction = self.out.instruction(opcode, &[], fields);
        instruction.operands = Span::push(&mut self.out.operands, self.state.passed.drain(..));
        self.state.pending.push(instruction);
    }

    pub(super) fn emit_undefined(&mut self, info: VirtualInfo) -> u32 {
        let id = self.new_temporary(info);
        let result = Operand::new(Virtual(id), Role::Def, Constraint::Class(info.class));
        self.state.pending.push(self.out.instruction(Opcode::UNDEFINED, &[result], &[]));
        id
    }

    /// Says that `source` holds a result of the instruction being selected.
    pub fn define(&mut self, result: i64, source: i64) {
        let register = self.facts(value(result)).register;
        match self.state.temporaries.get_mut((source - (TEMPORARY << 32)) as usize) {
            Some(Temporary { register: unnamed @ Virtual::NONE, is_read: false, .. }) if register != Virtual::NONE => {
                *unnamed = register;
            }
            _ => self.define_otherwise(result, source),
        }
    }

    #[inline(never)]
    fn define_otherwise(&mut self, result: i64, source: i64) {
        let (result, is_value) = (value(result), source >> 32 == 0);
        if self.ir[result].op.is_constant() {
            self.made_constant = source as u32 | TEMPORARY_ID;
            return;
        }
        let register = self.facts(result).register;
        if register == Virtual::NONE {
            return;
        }
        if !is_value {
            self.bind(source as u32 | TEMPORARY_ID, register);
        } else if self.ir[value(source)].op.is_constant() || self.facts(value(source)).register != Virtual::NONE {
            let id = self.input(value(source), false);
            self.bind(id, register);
        } else {
            self.out.widen(register, self.info(value(source)).bytes);
            self.demand(value(source), register);
        }
    }

    /// Says that the flags hold a result of the instruction being selected.
    pub fn define_flag(&mut self, result: i64) {
        if self.facts(value(result)).register != Virtual::NONE {
            let op = self.ir[self.root].op;
            let code = self.isa.flag_results.iter().find(|&&(own, _)| own == op).map(|&(_, code)| code);
            let (set, code) = self.isa.set_from_flags.zip(code).expect("a description that has flags can read them");
            let bit = (self.isa.sequence)(self, set, code).expect("`set_from_flags` has a result");
            self.define(result, bit);
        }
    }

    /// Makes `register` the name of what the operand id `id` holds.
    #[inline]
    pub(super) fn bind(&mut self, id: u32, register: Virtual) {
        let Some(temporary) = self.temporary_mut(id) else { return self.state.aliases.push((register, Virtual(id))) };
        let (known, bytes) = (temporary.register, if temporary.is_read { temporary.info.bytes } else { 0 });
        if known != Virtual::NONE {
            return self.state.aliases.push((register, known));
        }
        temporary.register = register;
        self.out.widen(register, bytes);
    }

    #[inline]
    fn temporary_mut(&mut self, id: u32) -> Option<&mut Temporary> {
        (id & TEMPORARY_ID != 0).then(|| &mut self.state.temporaries[(id & !TEMPORARY_ID) as usize])
    }

    #[inline]
    fn new_temporary(&mut self, info: VirtualInfo) -> u32 {
        self.state.temporaries.push(Temporary { info, register: Virtual::NONE, is_read: false });
        (self.state.temporaries.len() as u32 - 1) | TEMPORARY_ID
    }

    /// The virtual register that an operand id stands for.
    #[inline]
    pub(super) fn settle(&mut self, id: u32) -> Virtual {
        let temporary = self.state.temporaries.get_mut((id ^ TEMPORARY_ID) as usize);
        temporary.map_or(Virtual(id), |temporary| temporary.settle(&mut self.out.virtuals))
    }

    /// Gives each temporary of the pending instructions its virtual register.
    #[inline]
    pub(super) fn name_temporaries(&mut self) {
        let (Function { operands, virtuals, .. }, temporaries) = (&mut *self.out, &mut self.state.temporaries);
        if !temporaries.is_empty() {
            for operand in &mut operands[self.first_operand..] {
                if let Some(temporary) = temporaries.get_mut((operand.id ^ TEMPORARY_ID) as usize) {
                    operand.id = temporary.settle(virtuals).0;
                }
            }
        }
        self.first_operand = self.out.operands.len();
        self.state.temporaries.clear();
    }

    /// What a virtual register needs to hold a value.
    #[inline(always)]
    pub(super) fn info(&self, own: Value) -> VirtualInfo {
        self.subtarget.type_info(self.ir.ty(own)).expect("legal IR has only register types")
    }

    /// The virtual register of a value that is no constant. Its instruction will be selected.
    #[inline(always)]
    pub(super) fn register(&mut self, own: Value) -> Virtual {
        let mut register = self.facts(own).register;
        if register == Virtual::NONE {
            register = self.out.new_virtual(self.info(own));
            self.demand(own, register);
        }
        register
    }

    #[inline(always)]
    fn demand(&mut self, own: Value, register: Virtual) {
        self.facts_mut(own).register = register;
        self.facts_mut(self.ir.producer(own)).marks |= Marks::DEMANDED;
    }

    /// The operand id that holds any value.
    #[inline]
    pub(super) fn input(&mut self, own: Value, may_hoist: bool) -> u32 {
        if self.ir[own].op.is_constant() { self.read_constant(own, may_hoist) } else { self.register(own).0 }
    }

    /// Emits the instructions that make a constant, and gives the id that holds it.
    pub(super) fn make_constant(&mut self, constant: Value) -> u32 {
        let op = self.ir[constant].op;
        if op == Op::Undef {
            return self.emit_undefined(self.info(constant));
        }
        assert!(
            (self.isa.select)(self, op, handle(constant)),
            "no rule makes a `{}` of `{}`",
            op.name(),
            self.ir.ty(constant)
        );
        let (id, info) = (self.made_constant, self.info(constant));
        if let Some(temporary) = self.temporary_mut(id).filter(|temporary| !temporary.is_read) {
            temporary.info = info;
        }
        id
    }
}

/// Copies two slices into `buffer`, one after the other.
#[inline]
fn join<'a>(buffer: &'a mut [i64], first: &[i64], second: &[i64]) -> &'a mut [i64] {
    let joined = &mut buffer[..first.len() + second.len()];
    joined.iter_mut().zip(first.iter().chain(second)).for_each(|(place, &part)| *place = part);
    joined
}
