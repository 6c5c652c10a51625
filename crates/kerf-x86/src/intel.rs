//! Puts an instruction in Intel's syntax into AT&T's, which is the description's.

use crate::description::DESCRIPTION;
use crate::respell::sized;

/// Each size of memory, with the suffix that it gives an integer operation, and an x87 one on floats and on integers.
const SIZES: [(&str, [&str; 3]); 9] = [
    ("byte", ["b", "", ""]),
    ("word", ["w", "", "s"]),
    ("dword", ["l", "s", "l"]),
    ("qword", ["q", "l", "ll"]),
    ("tbyte", ["", "t", ""]),
    ("xword", ["", "t", ""]),
    ("xmmword", ["", "", ""]),
    ("ymmword", ["", "", ""]),
    ("zmmword", ["", "", ""]),
];

/// The mnemonics that it may have, its operands, and whether the first mnemonic that fits counts.
pub fn translate(mnemonic: &str, operands: &str) -> Option<(Vec<String>, String, bool)> {
    let is_jump = mnemonic.starts_with('j') || mnemonic.starts_with("loop") || mnemonic == "call";
    let (mut size, mut translated) = (None, Vec::new());
    for text in operands.split(',').map(str::trim).filter(|text| !text.is_empty()) {
        let found = SIZES.iter().find_map(|(name, suffixes)| Some((suffixes, after(after(text, name)?, "ptr")?)));
        size = found.map(|(suffixes, _)| suffixes).or(size);
        // A mask, a broadcast or a rounding stands in braces, in either syntax.
        let text = found.map_or(text, |(_, rest)| rest);
        let (text, braces) = text.split_at(text.find('{').unwrap_or(text.len()));
        let plain = if text.is_empty() { String::new() } else { operand(text.trim(), found.is_some(), is_jump)? };
        translated.push(plain + &braces.replace("{k", "{%k"));
    }
    if let Some(own) = string_operation(mnemonic, &translated) {
        return Some((vec![own], String::new(), true));
    }
    let mnemonics = match (size, mnemonic) {
        (Some([suffix, ..]), "movzx" | "movsx") => sized(&format!("{}{suffix}", &mnemonic[..4]))[1..].to_vec(),
        (None, _) if mnemonic.starts_with('f') => vec![on_stack(mnemonic, &translated)],
        (None, _) | (_, "lea" | "movsxd") => sized(mnemonic),
        (Some(suffixes), _) => {
            let kind = usize::from(mnemonic.starts_with('f')) + usize::from(mnemonic.starts_with("fi"));
            vec![format!("{mnemonic}{}", suffixes[kind]), mnemonic.to_owned()]
        }
    };
    translated.reverse();
    Some((mnemonics, format!(" {}", translated.join(", ")), size.is_some()))
}

/// What follows a keyword.
fn after<'t>(text: &'t str, keyword: &str) -> Option<&'t str> {
    let (word, rest) = text.split_at_checked(keyword.len())?;
    let is_whole = !rest.starts_with(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
    (word.eq_ignore_ascii_case(keyword) && is_whole).then(|| rest.trim_start())
}

fn register(text: &str) -> Option<String> {
    let name = text.trim().to_ascii_lowercase();
    let is_special =
        ["ah", "bh", "ch", "dh", "st", "cs", "ds", "es", "fs", "gs", "ss", "cr0", "cr2", "cr3", "cr4", "cr8"];
    let is_known =
        is_special.contains(&&*name) || name.starts_with("st(") || DESCRIPTION.registers.find(&name).is_some();
    is_known.then(|| format!("%{name}"))
}

fn operand(text: &str, is_sized: bool, is_jump: bool) -> Option<String> {
    let star = if is_jump { "*" } else { "" };
    let segment = text.split_once(':').and_then(|(segment, rest)| Some((register(segment)? + ":", rest)));
    Some(match (register(text), after(text, "offset"), segment) {
        (Some(name), ..) => format!("{star}{name}"),
        (_, Some(symbol), _) => {
            format!("${}", after(symbol, "flat").map_or(symbol, |rest| rest.trim_start_matches(':')))
        }
        (.., Some((segment, rest))) => format!("{star}{segment}{}", address(rest)?),
        _ if is_sized || text.contains('[') => format!("{star}{}", address(text)?),
        _ if is_jump => text.to_owned(),
        // A product must be a number. The bare name of a variable would mean its contents, and is refused.
        _ => format!("$({text})*1"),
    })
}

fn address(text: &str) -> Option<String> {
    let sum = text.replace('[', "+").replace(']', "").replace('-', "+-");
    let (mut offset, mut plain, mut scaled) = (String::new(), Vec::new(), None);
    for term in sum.split('+').map(str::trim).filter(|term| !term.is_empty()) {
        let product = term.split_once('*').and_then(|(a, b)| register(a).zip(Some(b)).or(register(b).zip(Some(a))));
        match (register(term), product) {
            (Some(name), _) => plain.push(name),
            (_, Some(index)) if scaled.is_none() => scaled = Some(index),
            _ if offset.is_empty() || term.starts_with('-') => offset += term,
            _ => offset += &format!("+{term}"),
        }
    }
    plain.sort_by_key(|name| name != "%rsp");
    Some(match (&plain[..], scaled) {
        ([], None) => offset,
        ([], Some((index, scale))) => format!("{offset}(,{index},{scale})"),
        ([base], None) => format!("{offset}({base})"),
        ([base], Some((index, scale))) => format!("{offset}({base},{index},{scale})"),
        ([base, index], None) => format!("{offset}({base},{index})"),
        _ => return None,
    })
}

/// An operation on strings, whose operands say nothing that its mnemonic does not.
fn string_operation(mnemonic: &str, operands: &[String]) -> Option<String> {
    let (stem, suffix) = mnemonic.split_at_checked(4)?;
    let is_string = ["movs", "cmps", "stos", "lods", "scas"].contains(&stem) && ["b", "w", "d", "q"].contains(&suffix);
    let is_on_vectors = operands.iter().any(|operand| operand.starts_with("%xmm"));
    (is_string && !is_on_vectors).then(|| format!("{stem}{}", suffix.replace('d', "l")))
}

/// AT&T's syntax swaps the plain and reversed forms of a difference or quotient whose result is below the top.
fn on_stack(mnemonic: &str, operands: &[String]) -> String {
    let is_below = mnemonic.ends_with('p') || matches!(operands, [first, _] if first != "%st" && first != "%st(0)");
    match mnemonic.split_at_checked(4) {
        Some((stem @ ("fsub" | "fdiv"), rest)) if is_below => {
            rest.strip_prefix('r').map_or(format!("{stem}r{rest}"), |rest| format!("{stem}{rest}"))
        }
        _ => mnemonic.to_owned(),
    }
}
