//! Assembly text beyond the description's syntax: prefixes, mnemonics without a size, and the operands of templates.

use kerf_ir::Register;
use kerf_machine::Printer;
use kerf_machine::dialect::{Argument, Dialect, Mention, Respelling, StackStep};

use crate::description::DESCRIPTION;
use crate::intel;

pub static DIALECT: Dialect = Dialect {
    word_bytes: 2,
    aligns_by_power: false,
    longest_statement: 15,
    thread_relocations: &[16..=23],
    data_specifiers: &[
        ("{}@PLT", 4, 4),
        ("{}@GOTPCREL", 4, 9),
        ("{}@DTPOFF", 8, 17),
        ("{}@DTPOFF", 4, 21),
        ("{}@TPOFF", 8, 18),
    ],
    wraps: |mnemonic| !matches!(mnemonic, [] | [b'a'..=b'o' | b'r'..=b'u' | b'x', .., b'q'] | b"pushq"),
    respell,
    write_operand,
    write_flag,
    write_stack_step,
    ..Dialect::PLAIN
};

const PREFIXES: [(&str, u8); 14] = [
    ("lock", 0xf0),
    ("rep", 0xf3),
    ("repe", 0xf3),
    ("repz", 0xf3),
    ("repne", 0xf2),
    ("repnz", 0xf2),
    ("data16", 0x66),
    ("addr32", 0x67),
    ("rex64", 0x48),
    ("notrack", 0x3e),
    ("cs", 0x2e),
    ("ds", 0x3e),
    ("fs", 0x64),
    ("gs", 0x65),
];

/// Other names of instructions, each with those that it may stand for.
const SYNONYMS: [(&str, &[&str]); 18] = [
    ("cbw", &["cbtw"]),
    ("cwde", &["cwtl"]),
    ("cdqe", &["cltq"]),
    ("cwd", &["cwtd"]),
    ("cdq", &["cltd"]),
    ("cqo", &["cqto"]),
    ("fwait", &["wait"]),
    ("fcomip", &["fcompi"]),
    ("fucomip", &["fucompi"]),
    ("fildq", &["fildll"]),
    ("fistpq", &["fistpll"]),
    ("cvttss2sil", &["cvttss2si"]),
    ("cvttss2siq", &["cvttss2si"]),
    ("cvttsd2sil", &["cvttsd2si"]),
    ("cvttsd2siq", &["cvttsd2si"]),
    ("movsxd", &["movslq"]),
    ("movzx", &["movzbw", "movzbl", "movzbq", "movzwl", "movzwq"]),
    ("movsx", &["movsbw", "movsbl", "movsbq", "movswl", "movswq", "movslq"]),
];

/// The x87 instructions that are `wait`, and then the one with an `n` after the `f`.
const WAITING: [&str; 6] = ["fclex", "finit", "fsave", "fstcw", "fstenv", "fstsw"];
const WAIT: u8 = 0x9b;

/// The mnemonics that one without a size may stand for.
pub fn sized(mnemonic: &str) -> Vec<String> {
    match SYNONYMS.iter().find(|(own, _)| *own == mnemonic) {
        Some((_, others)) => others.iter().map(|&other| other.to_owned()).collect(),
        None => ["", "b", "w", "l", "q"].map(|suffix| format!("{mnemonic}{suffix}")).into(),
    }
}

fn respell(statement: &str, is_intel: bool) -> Option<Respelling> {
    let (mut prefix, mut rest) = (Vec::new(), statement);
    let (mut mnemonic, operands) = loop {
        let (word, after) =
            rest.split_at(rest.find(|letter: char| !letter.is_ascii_alphanumeric()).unwrap_or(rest.len()));
        match PREFIXES.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)) {
            Some(&(_, byte)) => prefix.push(byte),
            None => break (word.to_ascii_lowercase(), after),
        }
        rest = after.trim_start();
    };
    if mnemonic.is_empty() {
        return operands.is_empty().then_some(Respelling { prefix, ..Respelling::default() });
    }
    if WAITING.contains(&&*mnemonic) {
        prefix.insert(0, WAIT);
        mnemonic.insert(1, 'n');
    }
    let (mnemonics, mut operands, is_ordered) =
        if is_intel { intel::translate(&mnemonic, operands)? } else { (sized(&mnemonic), operands.to_owned(), false) };
    for (name, byte) in &PREFIXES[10..] {
        if let Some(start) = operands.find(&format!("%{name}:")) {
            operands.replace_range(start..start + 4, "    ");
            prefix.push(*byte);
        }
    }
    Some(Respelling { prefix, texts: mnemonics.into_iter().map(|mnemonic| mnemonic + &operands).collect(), is_ordered })
}

fn write_operand(printer: &mut Printer, mention: &Mention) -> Option<()> {
    let Mention { parts, modifier, is_intel } = *mention;
    let is_size = modifier.is_none_or(|letter| "bwkq".contains(letter));
    let immediate = |word: &'static str| if is_intel { word } else { "$" };
    match (parts[0], modifier) {
        (Argument::Stacked(depth, _), None) => printer.text(&format!("{}st({depth})", if is_intel { "" } else { "%" })),
        (Argument::Memory(base), Some('H')) => write_address(printer, base, "8", is_intel)?,
        (Argument::Memory(base), _) | (Argument::Register(base, _), Some('a')) => {
            write_address(printer, base, "", is_intel)?
        }
        (Argument::Register(register, ty), _) => {
            let name = register_name(printer, register, modifier, ty.bytes())?;
            printer.text(if modifier == Some('A') && !is_intel { "*" } else { "" });
            printer.text(if is_intel || modifier == Some('V') { "" } else { "%" });
            printer.text(name);
        }
        (Argument::Number(number), _) if is_size || matches!(modifier, Some('a' | 'p' | 'P')) => {
            printer.text(if is_size { immediate("") } else { "" });
            printer.number(number);
        }
        (Argument::Symbol(symbol), _) if is_size || matches!(modifier, Some('a' | 'p' | 'P')) => {
            printer.text(if is_size { immediate("offset ") } else { "" });
            printer.reference(symbol);
            printer.text(if modifier != Some('a') {
                ""
            } else if is_intel {
                "[rip]"
            } else {
                "(%rip)"
            });
        }
        _ => return None,
    }
    Some(())
}

fn register_name(printer: &Printer, register: Register, modifier: Option<char>, bytes: u32) -> Option<&'static str> {
    let own = DESCRIPTION.registers.register(register);
    if let Some(wide) = printer.register_name(register, "wide") {
        return match modifier {
            Some('t') => Some(wide),
            Some('x') => Some(own.name),
            None | Some('b' | 'w' | 'k' | 'q' | 'V') => Some(if bytes > 16 { wide } else { own.name }),
            _ => None,
        };
    }
    let view = match (modifier, bytes) {
        (Some('h'), _) => return ["ah", "ch", "dh", "bh"].get(usize::from(own.encoding)).copied(),
        (Some('b'), _) | (None | Some('V'), 1) => "byte",
        (Some('w'), _) | (None | Some('V'), 2) => "word",
        (Some('k'), _) | (None | Some('V'), 4) => "dword",
        (None | Some('q' | 'A' | 'V' | 'P'), _) => "quad",
        _ => return None,
    };
    printer.register_name(register, view)
}

fn write_address(printer: &mut Printer, base: Register, offset: &str, is_intel: bool) -> Option<()> {
    let name = printer.register_name(base, "quad")?;
    printer.text(&if is_intel { format!("{offset}[{name}]") } else { format!("{offset}(%{name})") });
    Some(())
}

fn write_flag(printer: &mut Printer, condition: &str, register: Register) -> Option<()> {
    let (byte, whole) = (printer.register_name(register, "byte")?, printer.register_name(register, "dword")?);
    printer.text(&format!("\tset{condition}\t%{byte}\n\tmovzbl\t%{byte}, %{whole}\n"));
    Some(())
}

fn write_stack_step(printer: &mut Printer, step: StackStep) {
    let name = |base| DESCRIPTION.registers.register(base).name;
    printer.text(&match step {
        StackStep::Push(base) => format!("\tfldt\t(%{})\n", name(base)),
        StackStep::Pop(base) => format!("\tfstpt\t(%{})\n", name(base)),
        StackStep::Drop => "\tfstp\t%st(0)\n".to_owned(),
    });
}
