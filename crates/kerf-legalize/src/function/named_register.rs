//! `read_register` and `write_register`, as assembly without text whose one operand is in that register.

use kerf_ir::{Assembly, Inst, Op, Type, Value};
use kerf_target::FrameRole;

use super::Walk;
use super::assembly::Statement;

impl Walk<'_, '_> {
    /// The back end checks that the register is not allocated, since only it knows which are reserved.
    #[cold]
    pub(super) fn named_register(&mut self, value: Value) {
        let (b, name, operands) = (self.b, self.input.register_name(value), self.operands(value));
        let types: Vec<Type> = self.input.results(value).map(|result| self.input.ty(result)).collect();
        let register = b.contract.description.registers.find(name);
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
}
