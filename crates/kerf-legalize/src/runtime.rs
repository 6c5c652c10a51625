//! Calls to the system's libraries, and the routines that Kerf carries for what those lack.
//!
//! A routine's body is the one operation that it is named for, marked to be done in place. So it is legalized by the
//! same well-founded steps as any other operation, and cannot come to call itself.

use std::borrow::Cow;

use kerf_ir::{
    Access, Block, CodeModel, Flags, Function, FunctionFlags, FunctionInfo, Global, GlobalKind, Inst, Linkage, Op,
    OpInfo, Passing, RelocationModel, Symbol, Term, Type, Value, Visibility,
};

use crate::builder::Builder;
use crate::call::{self, Site};
use crate::operation::{Operation, Outcome, Recipe, one};
use crate::parts::Parts;

const ROUTINE_PREFIX: &str = "__kerf.";
/// What follows it in the name of a strict float operation.
const STRICT: &str = "strict.";
/// What a call adds to a plan's cost.
const CALL_COST: u32 = 40;
/// What a refusal adds, so that any plan that works is cheaper.
const REFUSAL_COST: u32 = 20_000;

/// The definition of a routine that legalized code calls, if `name` is one of Kerf's own.
///
/// The body is yet to be legalized, and may then name further routines.
pub fn routine(name: &str) -> Option<(Global, Function)> {
    let rest = name.strip_prefix(ROUTINE_PREFIX)?;
    let (rest, flags) = rest.strip_prefix(STRICT).map_or((rest, Flags::empty()), |rest| (rest, Flags::VOLATILE));
    let words: Vec<_> = rest.split('.').collect();
    let &[op, result, operand, ..] = words.as_slice() else { return None };
    let (op, result, operand) = (Op::from_name(op)?, Type::from_name(result)?, Type::from_name(operand)?);
    let OpInfo { operands, results, .. } = op.info();
    let params: Vec<_> = operands.iter().map(|&term| if term == Term::I8 { Type::I8 } else { operand }).collect();
    let results = if results.is_empty() { &[][..] } else { &[result] };

    let mut body = Function::with_signature(&params, results);
    let operands: Vec<Value> = body.params(Block::ENTRY).collect();
    let ty = results.first().copied().unwrap_or(Type::VOID);
    let value = body.push(Inst::new(op, ty, &operands).flags(flags | Flags::INLINE));
    body.return_values(&[value][..results.len()]);

    let info = FunctionInfo { has_body: true, flags: FunctionFlags::NO_UNWIND, ..FunctionInfo::default() };
    let global = Global::new(name.as_bytes(), GlobalKind::Function(info));
    Some((Global { linkage: Linkage::LinkOnce, visibility: Visibility::Hidden, ..global }, body))
}

/// Whether a global is one of Kerf's own routines.
pub(crate) fn is_routine(global: &Global) -> bool {
    global.name.starts_with(ROUTINE_PREFIX.as_bytes())
}

impl Builder<'_> {
    /// The address of a function that is known by name.
    pub fn runtime_symbol(&self, name: Cow<'static, str>) -> Parts {
        match self.options.code_model {
            CodeModel::Large if self.is_static() => self.named_symbol(name, Access::Far),
            CodeModel::Large if name.starts_with(ROUTINE_PREFIX) => self.named_symbol(name, Access::Table),
            _ if name.starts_with(ROUTINE_PREFIX) => self.named_symbol(name, Access::Near),
            _ if self.contract.platform().runtime_through_got => {
                self.bound_at_once(self.named_symbol(name, Access::Table))
            }
            _ => self.named_symbol(name, Access::Table),
        }
    }

    /// The address of a small variable of the C library's.
    pub fn runtime_variable(&self, name: Cow<'static, str>) -> Parts {
        let access = match self.options.code_model {
            _ if !self.is_static() => Access::Table,
            CodeModel::Large => Access::Far,
            _ => Access::Near,
        };
        self.named_symbol(name, access)
    }

    fn is_static(&self) -> bool {
        self.options.relocation_model == RelocationModel::Static
    }

    /// A callee's entry in the global offset table as a computed value, so that no call of it takes the procedure
    /// linkage table.
    pub fn bound_at_once(&self, callee: Parts) -> Parts {
        self.push(&Operation::new(Op::Freeze, callee.ty, &[callee])).0
    }

    fn named_symbol(&self, name: Cow<'static, str>, access: Access) -> Parts {
        let mut function = self.function_mut();
        let index = function.runtime_names.iter().position(|known| *known == name).unwrap_or_else(|| {
            function.runtime_names.push(name);
            function.runtime_names.len() - 1
        });
        drop(function);
        self.symbol(Symbol::Runtime(index as u32), access)
    }

    /// Calls a function that does not unwind. `result` may be [`Type::VOID`].
    pub fn call_library(&self, name: impl Into<Cow<'static, str>>, arguments: &[Parts], result: Type) -> Parts {
        let mut name = name.into();
        if let Some((_, other)) = self.contract.platform().renamed_routines.iter().find(|(usual, _)| *usual == name) {
            name = other.clone().into();
        }
        if self.contract.platform().has_no_runtime && !name.starts_with(ROUTINE_PREFIX) {
            self.refuse_library(&name);
        }
        self.charge(CALL_COST);
        let passing = |ty| if ty == self.c_int() { Passing::SignExtend } else { Passing::Plain };
        let arguments: call::Arguments = arguments.iter().map(|&argument| (argument, passing(argument.ty))).collect();
        let results = [(result, Passing::Plain)];
        let results = &results[..usize::from(result != Type::VOID)];
        let site = Site::library(self.runtime_symbol(name), &arguments, results);
        call::call(self, &site).first().copied().unwrap_or(Parts::NONE)
    }

    /// Refuses what only a library's function could do. It still counts as a plan, so a machine is total without it.
    #[cold]
    pub fn refuse_library(&self, name: &str) {
        self.charge(REFUSAL_COST);
        if !self.is_recording() {
            let machine = self.contract.description.name;
            self.refuse(format!("{machine} has no instruction for `{name}`, and no runtime library"));
        }
    }

    /// C's `int`.
    pub fn c_int(&self) -> Type {
        Type::int(self.contract.pointer.bits().min(32))
    }

    /// Calls the routine for an operation, or if this is that routine, does it by `body`.
    pub fn outline(&self, operation: &Operation, body: Recipe) -> Outcome {
        if self.is_recording() || operation.flags.contains(Flags::INLINE) {
            self.charge(CALL_COST);
            return body(self, operation);
        }
        self.call_routine(operation)
    }

    /// Calls the routine for an operation. If that has no result, its name has its first operand's type twice.
    pub fn call_routine(&self, operation: &Operation) -> Outcome {
        let (op, suffix, operand) = (operation.op.name(), &self.contract.routine_suffix, operation.args[0].ty);
        let result = if operation.ty == Type::VOID { operand } else { operation.ty };
        let kind = if operation.is_strict() { STRICT } else { "" };
        let name = format!("{ROUTINE_PREFIX}{kind}{op}.{result}.{operand}{suffix}");
        one(self.call_library(name, operation.operands(), operation.ty))
    }
}
