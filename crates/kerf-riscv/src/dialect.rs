//! Assembly text beyond the description's syntax.

use kerf_machine::Printer;
use kerf_machine::dialect::{Argument, Dialect, Mention};
use kerf_machine::isa::signed;

pub static DIALECT: Dialect = Dialect {
    longest_statement: 8,
    checks_features: true,
    thread_relocations: &[6..=11, 21..=22, 29..=32],
    data_specifiers: &[("%pltpcrel({})", 4, 59), ("%gotpcrel({})", 4, 41)],
    functions: &[("%hi", |number| number.wrapping_add(0x800) >> 12 & 0xfffff), ("%lo", |number| signed(number, 12))],
    set_attribute: crate::extensions::set_attribute,
    write_operand,
    ..Dialect::PLAIN
};

fn write_operand(printer: &mut Printer, mention: &Mention) -> Option<()> {
    let name = |register| printer.register_name(register, "general").or(printer.register_name(register, "floating"));
    match (mention.parts[0], mention.modifier) {
        (Argument::Register(..), Some('i')) => {}
        (_, Some('i')) => printer.text("i"),
        (Argument::Number(0), Some('z')) => printer.text("zero"),
        (_, Some(letter)) if letter != 'z' => return None,
        (Argument::Register(register, _), _) => printer.text(name(register)?),
        (Argument::Memory(base), _) => printer.text(&format!("0({})", name(base)?)),
        (Argument::Number(number), _) => printer.number(number),
        (Argument::Symbol(symbol), _) => printer.reference(symbol),
        _ => return None,
    }
    Some(())
}
