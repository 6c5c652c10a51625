//! Assembly text beyond the description's syntax.

use kerf_ir::Register;
use kerf_machine::Printer;
use kerf_machine::dialect::{Argument, Dialect, Mention};

use crate::description::DESCRIPTION;

pub static DIALECT: Dialect = Dialect {
    comment: "//",
    thread_relocations: &[512..=573],
    data_specifiers: &[("{}@PLT", 4, 314), ("{}@GOTPCREL", 4, 315)],
    write_operand,
    write_flag,
    ..Dialect::PLAIN
};

fn write_operand(printer: &mut Printer, mention: &Mention) -> Option<()> {
    match (mention.parts[0], mention.modifier) {
        (Argument::Memory(base), None | Some('a')) | (Argument::Register(base, _), Some('a')) => {
            printer.text(&format!("[{}]", printer.register_name(base, "stack")?));
        }
        (Argument::Register(register, ty), None) if ty.is_scalable() && ty.element_bits() > 1 => {
            printer.text(&format!("z{}", DESCRIPTION.registers.register(register).encoding));
        }
        (Argument::Register(register, _), None) => printer.text(DESCRIPTION.registers.register(register).name),
        (Argument::Register(register, _), Some(view)) => {
            printer.text(printer.register_name(register, &view.to_string())?)
        }
        (Argument::Number(0), Some(view @ ('w' | 'x'))) => printer.text(&format!("{view}zr")),
        (Argument::Number(number), None | Some('w' | 'x')) => printer.number(number),
        (Argument::Symbol(symbol), None) => printer.reference(symbol),
        _ => return None,
    }
    Some(())
}

fn write_flag(printer: &mut Printer, condition: &str, register: Register) -> Option<()> {
    printer.text(&format!("\tcset\t{}, {condition}\n", printer.register_name(register, "w")?));
    Some(())
}
