//! Assembly text beyond the description's syntax: prefixes, and mnemonics without a size.

use kerf_machine::{IrregularSyntax, Respelling};

use crate::intel;

pub const SYNTAX: IrregularSyntax = IrregularSyntax {
    wraps: |mnemonic| !matches!(mnemonic, [] | [b'a'..=b'o' | b'r'..=b'u' | b'x', .., b'q'] | b"pushq"),
    respell,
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
