//! The parts of constants, and how code reaches a symbol or a thread-local variable.

use kerf_ir::{
    Access, CodeModel, FunctionFlags, GlobalKind, Inst, Linkage, Op, RelocationModel, Slot, Symbol, TlsModel, Value,
};

use super::Walk;
use crate::builder::Address;
use crate::operation::Operation;
use crate::parts::{List, Parts};
use crate::vector;

impl Walk<'_, '_> {
    /// The parts of a constant. They are kept for its later uses, unless they took instructions to make.
    #[inline(never)]
    pub(super) fn constant(&mut self, value: Value) -> Parts {
        let (b, inst) = (self.b, &self.input[value]);
        let length = b.function().order.len();
        let parts = match inst.op {
            Op::Const => b.constant(inst.ty, inst.immediate()),
            Op::BigConst => b.big_constant(inst.ty, &self.input.big_constants[inst.data as usize]),
            Op::Undef => b.undef(inst.ty),
            Op::Symbol => b.unsigned(self.symbol(inst.symbol(), inst.immediate()), inst.ty.bits()),
            Op::Slot => b.offset(self.slot(Slot(inst.data)), inst.immediate()),
            Op::ConstVector => {
                let lanes: List = self.operands(value);
                vector::build(b, inst.ty, &lanes)
            }
            op => panic!("the result of `{}` is used where it does not dominate", op.name()),
        };
        if b.function().order.len() == length {
            self.define(value, parts);
        }
        parts
    }

    /// The scalable part of a frame is aligned only as the stack is, so a slot that asks for more has room to spare.
    fn slot(&self, slot: Slot) -> Parts {
        let (b, wanted) = (self.b, self.input.slots[slot.index()].align.bytes() as i64);
        let Address { pointer, memory, .. } = b.slot_address(slot);
        if memory.align.bytes() as i64 >= wanted { pointer } else { b.and(b.add(pointer, wanted - 1), -wanted) }
    }

    pub(super) fn symbol(&self, symbol: Symbol, offset: i64) -> Parts {
        self.b.offset(self.b.symbol(symbol, self.access(symbol)), offset)
    }

    /// A call is relative to the program counter even where addresses are absolute.
    pub(super) fn callee(&mut self, value: Value) -> Parts {
        let inst = &self.input[value];
        if inst.op != Op::Symbol || inst.immediate() != 0 {
            return self.parts(value);
        }
        match self.access(inst.symbol()) {
            Access::Absolute => self.b.symbol(inst.symbol(), Access::Near),
            Access::Table if self.is_bound_at_once(inst.symbol()) => {
                self.b.bound_at_once(self.b.symbol(inst.symbol(), Access::Table))
            }
            _ => self.parts(value),
        }
    }

    fn is_bound_at_once(&self, symbol: Symbol) -> bool {
        let Symbol::Global(global) = symbol else { return false };
        self.module[global].function().is_some_and(|info| info.flags.contains(FunctionFlags::NON_LAZY_BIND))
    }

    fn access(&self, symbol: Symbol) -> Access {
        let Symbol::Global(global) = symbol else { return Access::Table };
        let (global, options) = (&self.module[global], self.b.options);
        let is_static = options.relocation_model == RelocationModel::Static;
        let home = if let GlobalKind::Alias { target, .. } = global.kind { &self.module[target] } else { global };
        match options.code_model {
            CodeModel::Large if is_static => Access::Far,
            _ if !global.is_in_image() || matches!(home.kind, GlobalKind::Ifunc { .. }) => Access::Table,
            // A weak symbol that stays undefined is at address zero, which is at no fixed distance from the code.
            _ if global.linkage == Linkage::ExternWeak => Access::Table,
            CodeModel::Large => Access::Far,
            _ if self.b.contract.platform().large_data.is_some_and(|large| large.includes(home)) => Access::Far,
            CodeModel::Small if is_static => Access::Absolute,
            CodeModel::Tiny | CodeModel::Small | CodeModel::Kernel | CodeModel::Medium => Access::Near,
        }
    }

    /// The cheaper of the model that the variable asks for and the one that the kind of image allows.
    pub(super) fn thread_local(&self, inst: &Inst) -> Parts {
        let Symbol::Global(global) = inst.symbol() else { return self.b.undef(inst.ty) };
        let global = &self.module[global];
        let is_executable = self.module.is_executable || self.b.options.relocation_model == RelocationModel::Static;
        let allowed = match (is_executable, global.is_in_image()) {
            (true, true) => TlsModel::LocalExec,
            (true, false) => TlsModel::InitialExec,
            (false, true) => TlsModel::LocalDynamic,
            (false, false) => TlsModel::GeneralDynamic,
        };
        let model = global.thread_local.map_or(allowed, |asked| asked.max(allowed));
        self.b.emit(&Operation::new(Op::ThreadLocal, inst.ty, &[]).form(model as u8).data(inst.data)).0
    }
}
