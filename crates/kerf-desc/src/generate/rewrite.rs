//! Writes the function that tries a rewrite.

use kerf_target::program::{NewLine, Program, Rewrite};

use super::expression::{condition, terms};
use super::share::unshared;

pub fn rewriter(program: &Program) -> String {
    let line = |NewLine { opcode, registers, fields, .. }: &NewLine| {
        format!("Some(Line::from_numbers({}, &[{}], &[{}]))", opcode.0, terms(registers), terms(fields))
    };
    let arm = |rule: &Rewrite| {
        let result = rule.result.as_ref().map_or("None".into(), line);
        unshared(&format!("{} if {} => Some({result}),\n", rule.order, condition(&rule.condition)))
    };
    format!(
        "fn rewrite(s: &Candidate, rule: &Rewrite) -> Option<Option<Line>> {{\n\
         let ([l, first], features) = (s.lines(), s.features);\nmatch rule.order {{\n{}_ => None }} }}\n",
        program.tables.rewrites.iter().copied().flatten().map(arm).collect::<String>(),
    )
}
