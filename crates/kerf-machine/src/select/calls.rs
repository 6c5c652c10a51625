//! Instructions whose operands the convention or a constraint puts in place: calls, returns, entries and inline
//! assembly.

use kerf_ir::{self as ir, Block, CallFlags, CallingConvention, Op, Passing, PlaceKind, Register, Span, Value};
use kerf_target::{Class, Clobbers, FrameRole, RegisterSet};

use super::emit::CALL_CLOBBERS;
use super::{Selector, handle};
use crate::code::{Constraint, Opcode, Operand, Role, Virtual};
use crate::finish::template::Statement;
use crate::isa::Transfer;

impl<'a> Selector<'a> {
    fn registers(&self, passings: Span) -> impl DoubleEndedIterator<Item = Register> + ExactSizeIterator + use<'a> {
        self.ir.passings[passings.range()].iter().map(|passing| match *passing {
            Passing::Register(register) => register,
            _ => unreachable!("legal IR passes every value in a register"),
        })
    }

    /// What the function itself calls a register of its caller's. It is selected as if it had a window of its own.
    #[inline]
    fn inward(&self, register: Register) -> Register {
        self.subtarget.frame.windows.inward(register)
    }

    #[inline]
    fn transfer(&self, register: Register) -> Option<&'static Transfer> {
        self.isa.transfers.iter().find(|transfer| transfer.register == register)
    }

    fn pass(&mut self, arg: Value, constraint: Constraint) {
        self.needs.widest_passed = self.needs.widest_passed.max(self.ir.ty(arg).bytes() as u16);
        let id = self.input(arg, false);
        self.state.passed.push(Operand::new(Virtual(id), Role::Use, constraint));
    }

    /// Takes a value from a register, if something uses it.
    fn take(&mut self, result: Value, register: Register) {
        let own = self.facts(result).register;
        if own != Virtual::NONE && self.transfer(register).is_none() {
            self.state.passed.push(Operand::new(own, Role::Def, Constraint::Fixed(register)));
        }
    }

    pub(super) fn select_function_entry(&mut self) {
        for (param, register) in self.ir.params(Block::ENTRY).zip(self.registers(self.ir.signature.params)) {
            self.take(param, self.inward(register));
        }
        self.emit_passed(Opcode::ENTRY, &[]);
        self.define_global_base();
    }

    pub(super) fn select_landing_pad(&mut self, pad: Value) {
        for (result, &register) in self.ir.results(pad).zip(&self.subtarget.convention.exception) {
            self.take(result, register);
        }
        self.emit_passed(Opcode::ENTRY, &[]);
        let block = &mut self.out.blocks[self.block.index()];
        (block.is_pinned, block.is_cold) = (true, true);
    }

    pub(super) fn select_call(&mut self, call: Value) {
        let inst = &self.ir[call];
        let ir::Call { signature, flags, .. } = self.ir.calls[inst.data as usize];
        for (&arg, register) in self.ir.args(call)[1..].iter().zip(self.registers(signature.params)) {
            self.pass(arg, Constraint::Fixed(if inst.op == Op::TailCall { self.inward(register) } else { register }));
        }
        self.out.blocks[self.block.index()].is_cold |= flags.intersects(CallFlags::COLD | CallFlags::NO_RETURN);
        self.out.calls_returns_twice |= flags.contains(CallFlags::RETURNS_TWICE);
        self.out.has_unique_sites |= flags.intersects(CallFlags::UNIQUE | CallFlags::RETURNS_TWICE);
        if inst.op == Op::TailCall {
            return self.run_rules(Op::TailCall, call);
        }
        for (result, register) in self.ir.results(call).zip(self.registers(signature.results)) {
            self.take(result, register);
        }
        self.call_clobbers = self.clobbers_of(signature, inst.op == Op::Invoke);
        if inst.op == Op::Invoke || flags.contains(CallFlags::RETURNS_TWICE) {
            self.clobber_on_second_way(flags);
        }
        self.run_rules(Op::Call, call);
        self.call_clobbers = None;
        if inst.op == Op::Call {
            self.receive_results(call);
        }
    }

    /// The entry of the function's clobbers for a call, if its convention is not the standard one.
    #[inline]
    fn clobbers_of(&mut self, signature: ir::Signature, may_unwind: bool) -> Option<u16> {
        let (subtarget, standard) = (self.subtarget, self.subtarget.call_clobbers);
        let variant = subtarget.conventions.variant(signature.convention)?;
        self.needs.keeps_vectors |= subtarget.keeps_vectors(signature.convention);
        let mut clobbers = variant.clobbers(&subtarget.target.description.registers);
        clobbers.units |= subtarget.units_of(&self.ir.passings[signature.results.range()]) & subtarget.allocatable;
        // An unwinder restores only what the standard convention keeps.
        if may_unwind {
            let partly = clobbers.partly | standard.partly;
            clobbers = Clobbers { units: clobbers.units | standard.units, partly, ..standard };
        }
        clobbers.partly &= !clobbers.units;
        Some(self.intern(clobbers))
    }

    /// Adds to the next call what is lost when an unwinder or a long jump comes back from it.
    fn clobber_on_second_way(&mut self, flags: CallFlags) {
        let subtarget = self.subtarget;
        let lost = match flags.contains(CallFlags::RETURNS_TWICE) && subtarget.frame.has_windows() {
            // A long jump finds the window as the function last left it, not as it was at this call.
            true => subtarget.allocatable,
            false => subtarget.convention.exception.iter().copied().collect(),
        };
        let known = self.out.clobbers[usize::from(self.call_clobbers.unwrap_or(CALL_CLOBBERS))];
        if known.units | lost != known.units {
            let clobbers = Clobbers { units: known.units | lost, partly: known.partly & !lost, ..known };
            self.call_clobbers = Some(self.intern(clobbers));
        }
    }

    /// The call that is being selected, if it is one.
    pub(super) fn call(&self) -> Option<&'a ir::Call> {
        let inst = &self.ir[self.root];
        matches!(inst.op, Op::Call | Op::Invoke | Op::TailCall).then(|| &self.ir.calls[inst.data as usize])
    }

    /// The builtin `is_handler`.
    pub fn is_handler(&self) -> bool {
        self.needs.convention.is_handler()
    }

    /// The builtin `is_kernel`.
    pub fn is_kernel(&self) -> bool {
        self.needs.convention == CallingConvention::Kernel
    }

    /// The builtin `is_supervisor`.
    pub fn is_supervisor(&self) -> bool {
        self.needs.convention == CallingConvention::SupervisorInterrupt
    }

    /// The builtin `is_untracked`.
    pub fn is_untracked(&self) -> bool {
        self.call().is_some_and(|call| call.flags.contains(CallFlags::UNTRACKED))
    }

    /// The builtin `result_bytes`.
    pub fn result_bytes(&self) -> i64 {
        self.call().map_or(self.ir.signature, |call| call.signature).result_bytes.map_or(-1, i64::from)
    }

    /// The builtin `passes`.
    pub fn passes(&self, register: i64) -> bool {
        self.call().is_some_and(|call| self.registers(call.signature.params).any(|passed| passed.0 == register as u8))
    }

    /// Takes the results that a call leaves outside the allocator's registers, used or not.
    pub(super) fn receive_results(&mut self, call: Value) {
        let passings = self.ir.calls[self.ir[call].data as usize].signature.results;
        for (result, register) in self.ir.results(call).zip(self.registers(passings)) {
            if let Some(transfer) = self.transfer(register) {
                let received = (self.isa.sequence)(self, transfer.receive, 0).expect("`receive` has a result");
                self.define(handle(result), received);
            }
        }
    }

    pub(super) fn select_return(&mut self, exit: Value) {
        // The first result goes last, so that it is on top if the registers are a stack.
        for (&result, register) in self.ir.args(exit).iter().zip(self.registers(self.ir.signature.results)).rev() {
            match self.transfer(register) {
                Some(transfer) => drop((self.isa.sequence)(self, transfer.send, handle(result))),
                None => self.pass(result, Constraint::Fixed(self.inward(register))),
            }
        }
        self.run_rules(Op::Return, exit);
    }

    pub(super) fn select_assembly(&mut self, own: Value) {
        let assembly = &self.ir.assemblies[self.ir[own].data as usize];
        let (results, args) = (self.ir.results(own), self.ir.args(own));
        let (result_places, arg_places) = assembly.places.split_at(results.len());
        let constraint = |this: &Self, kind, own: Value| match kind {
            PlaceKind::Class(class) => Constraint::Class(Class(class)),
            PlaceKind::Register(register) if this.is_free(register) => Constraint::Fixed(register),
            _ => Constraint::Class(this.info(own).class),
        };
        for (result, place) in results.zip(result_places) {
            let role = if place.early { Role::EarlyDef } else { Role::Def };
            let operand = Operand::new(self.register(result), role, constraint(self, place.kind, result));
            self.state.passed.push(operand);
        }
        for (&arg, place) in args.iter().zip(arg_places) {
            let wanted = match place.kind {
                PlaceKind::Immediate => continue,
                PlaceKind::Tied(result) => {
                    let tie = Constraint::Tied(self.state.passed.len() as u8);
                    std::mem::replace(&mut self.state.passed[usize::from(result)].constraint, tie)
                }
                kind => constraint(self, kind, arg),
            };
            self.pass(arg, wanted);
        }
        self.emit_passed(Opcode::ASSEMBLY, &[own.0.into()]);
        self.note_overwritten(assembly);
    }

    /// Whether an operand of assembly can be allocated to a register. If not, it is allocated to another, and copied.
    fn is_free(&self, register: Register) -> bool {
        let (subtarget, units) = (self.subtarget, self.subtarget.target.description.registers.register(register).units);
        units.overlaps(subtarget.allocatable)
            && !units.overlaps(subtarget.reserved | subtarget.role_units(FrameRole::Pointer))
    }

    /// Notes what assembly overwrites beside its allocated results.
    fn note_overwritten(&mut self, assembly: &ir::Assembly) {
        let (subtarget, has_text) = (self.subtarget, Statement::has_text(assembly));
        let units = |register| subtarget.target.description.registers.register(register).units;
        let copied = assembly.places.iter().filter_map(|place| match place.kind {
            PlaceKind::Register(register) if !self.is_free(register) => Some(register),
            _ => None,
        });
        let named =
            copied.chain(assembly.clobbers.iter().copied()).fold(RegisterSet::EMPTY, |all, one| all | units(one));
        let lost = named & !subtarget.role_units(FrameRole::Stack);
        let [link, pointer] = [FrameRole::Link, FrameRole::Pointer].map(|role| subtarget.role_units(role));
        // A function with calls saves the return address, and any frame pointer that is never allocated.
        self.needs.has_calls |= assembly.aligns_stack || lost.overlaps((link | pointer) & !subtarget.allocatable);
        self.needs.overwrites_frame_pointer |= has_text && lost.overlaps(pointer);
        self.clobber(lost);
    }

    /// A long jump restores no register but the stack and frame pointers.
    pub(super) fn select_set_jump(&mut self, own: Value) {
        self.needs.note(Op::SetJump);
        self.out.calls_returns_twice = true;
        self.run_rules(Op::SetJump, own);
        self.clobber(self.subtarget.allocatable);
    }

    /// Says that the last pending instruction overwrites `units`.
    fn clobber(&mut self, units: RegisterSet) {
        let index = self.intern(Clobbers { units, ..Clobbers::default() });
        self.state.pending.last_mut().expect("an instruction was just emitted").clobbers = index;
    }

    /// The index of an entry of the function's clobbers. That of standard calls is kept for them alone.
    fn intern(&mut self, clobbers: Clobbers) -> u16 {
        let known = &mut self.out.clobbers;
        let found = (0..known.len()).find(|&index| known[index] == clobbers && index != usize::from(CALL_CLOBBERS));
        found.unwrap_or_else(|| {
            known.push(clobbers);
            known.len() - 1
        }) as u16
    }
}
