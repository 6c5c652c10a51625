//! Assembly text beyond the description's syntax.

use kerf_ir::Register;
use kerf_machine::Printer;
use kerf_machine::dialect::{Argument, Dialect, Mention, Respelling};

use crate::description::DESCRIPTION;

pub static DIALECT: Dialect = Dialect {
    comment: ";",
    separator: b'$',
    word_bytes: 2,
    branch_dot: 2,
    checks_features: true,
    data_specifiers: &[("pm({})", 2, 5), ("gs({})", 2, 5), ("lo8({})", 1, 27), ("hi8({})", 1, 28)],
    functions: &[
        ("lo8", |number| number & 255),
        ("hi8", |number| number >> 8 & 255),
        ("hlo8", |number| number >> 16 & 255),
        ("hhi8", |number| number >> 24 & 255),
    ],
    wraps: |_| true,
    respell,
    write_operand,
    ..Dialect::PLAIN
};

/// The ports that avr-gcc defines at the top of every file, and that inline assembly relies on.
const PORTS: [(&str, &str); 4] = [("__SREG__", "63"), ("__SP_H__", "62"), ("__SP_L__", "61"), ("__RAMPZ__", "59")];

fn respell(statement: &str, _is_intel: bool) -> Option<Respelling> {
    let (name, port) = PORTS.iter().find(|(name, _)| statement.contains(name))?;
    Some(Respelling { texts: vec![statement.replace(name, port)], ..Respelling::default() })
}

/// The modifiers `A` to `H` pick a byte of the operand, and `a` names a pointer.
fn write_operand(printer: &mut Printer, mention: &Mention) -> Option<()> {
    let units = |part: &Argument| match *part {
        Argument::Register(register, _) => Some(DESCRIPTION.registers.register(register).units.iter()),
        _ => None,
    };
    let byte = |index: usize| mention.parts.iter().filter_map(units).flatten().nth(index);
    let name = |register: Register| printer.register_name(register, "byte");
    match (mention.parts[0], mention.modifier) {
        (Argument::Memory(pair), None | Some('a')) | (Argument::Register(pair, _), Some('a')) => {
            printer.text(printer.register_name(pair, "letter")?);
        }
        (Argument::Register(..), None) => printer.text(name(byte(0)?)?),
        (Argument::Register(..), Some(letter @ 'A'..='H')) => {
            printer.text(name(byte(letter as usize - 'A' as usize)?)?)
        }
        (Argument::Number(number), None) => printer.number(number),
        (Argument::Symbol(symbol), None | Some('x')) => printer.reference(symbol),
        _ => return None,
    }
    Some(())
}
