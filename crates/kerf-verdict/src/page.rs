//! Writes the tables as a page of the manual.

use std::borrow::Cow;

use crate::{Verdict, command, machine, module};

const INTRODUCTION: &str = "\
# What is honoured, and what is refused

<!-- Generated from crates/kerf-verdict by `cargo xtask bless`. -->

What the input asks for is done, or refused by name. Everything that LLVM 22's code generator acts on has a verdict.

| Verdict | Meaning |
|---|---|
| honoured | It has its effect. A target that lacks the feature refuses it. |
| harmless | Ignoring it is always right, for the reason given. |
| refused | It is an error, which names it and the function or variable that has it. |
";

/// The text of `docs/verdicts.md`.
pub fn page() -> String {
    let mut page = INTRODUCTION.to_owned();
    for table in module::TABLES.iter().chain(&command::TABLES) {
        page += &heading(table.title, &format!("{}\n\n", table.remark));
        for &(names, verdict) in table.rows {
            page += &row(names.iter().copied().map(String::from_utf8_lossy), verdict);
        }
    }
    for (title, rows) in machine::tables() {
        page += &heading(&title, "");
        page.extend(rows.iter().map(|entry| row(entry.names().map(Cow::from), entry.verdict)));
    }
    page
}

fn heading(title: &str, remark: &str) -> String {
    format!("\n## {title}\n\n{remark}| Names | Verdict | Effect or reason |\n|---|---|---|\n")
}

fn row<'a>(names: impl Iterator<Item = Cow<'a, str>>, verdict: Verdict) -> String {
    let (word, text) = match verdict {
        Verdict::Honoured(effect) => ("honoured", effect),
        Verdict::Harmless(reason) => ("harmless", reason),
        Verdict::Refused(lack) => ("refused", lack),
    };
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    format!("| {} | {word} | {text} |\n", names.join(", "))
}
