//! `read_register` and `write_register`, as assembly without text whose one operand is in that register.

use kerf_ir::{Assembly, Inst, Op, Type, Value};
use kerf_target::FrameRole;

use super::Walk;
use super::assembly::Statement;
use crate::parts::{List, Parts};

impl Walk<'_, '_> {
    /// The back end checks that the register is not allocated, since only it knows which are reserved.
    #[cold]
    pub(super) fn named_register(&mut self, value: Value) {
        let (b, name, operands) = (self.b, self.input.register_name(value), self.operands(value));
        let types: Vec<Type> = self.input.results(value).map(|result| self.input.ty(result)).collect();
        let register = b.contract.description.registers.find(name);
        if register.is_none()
            && let Some(results) = self.system_register(name, &operands, &types)
        {
            return self.define_results(value, results);
        }
        let constraints = format!("{}{{{name}}}", if types.is_empty() { "" } else { "=" });
        let Some(Ok(statement)) = register.map(|_| Statement::lower(b, &constraints, &types, &operands)) else {
            let (machine, ty) = (b.contract.description.name, operands.first().map_or_else(|| types[0], |x| x.ty));
            b.refuse(format!("{machine} has no register `{}` for an {ty} register variable", name.escape_debug()));
            return self.define_results(value, types.iter().map(|&ty| b.undef(ty)).collect());
        };
        if register == b.contract.frame.register(FrameRole::Pointer) {
            // The function then keeps a frame pointer, and so does not allocate that register.
            b.push_inst(Inst::new(Op::FrameAddress, b.contract.pointer, &[]).flags(kerf_ir::Flags::VOLATILE));
        }
        b.function_mut().register_names.push(name.to_owned());
        let source = Assembly { constraints, position: self.global.position, ..Assembly::default() };
        let registers = statement.push(b, &Inst::new(Op::Assembly, Type::VOID, &[]), &source);
        self.define_results(value, statement.receive(b, &types, &registers));
    }

    /// A register that only instructions of its own reach is an intrinsic of the description: `name` reads it, and
    /// `name=` writes it. For a name such as `3:3:13:0:2` they are `:` and `:=`, and take the numbers first.
    fn system_register(&self, name: &str, operands: &[Parts], types: &[Type]) -> Option<List> {
        let number = |digits: &str| digits.parse::<u16>().ok().map(|number| self.b.constant(Type::I32, number.into()));
        let numbers: Option<Vec<_>> = name.split(':').map(number).collect();
        let stem = if numbers.is_some() { ":".to_owned() } else { name.to_ascii_lowercase() };
        let intrinsic = stem + if types.is_empty() { "=" } else { "" };
        self.b.intrinsic(intrinsic.as_bytes(), &[&numbers.unwrap_or_default(), operands].concat(), types).ok()
    }
}
