//! The address spaces that a rule takes: 0 alone, unless its condition asks `space` of the access at its root.

use kerf_ir::Memory;
use kerf_target::Instances;

use crate::model::{Builtin, Pattern, Rule, Term};

/// Whether a term is `space(access)`, where `access` names the root of `pattern`.
fn is_space_of(pattern: &Pattern, term: &Term) -> bool {
    match (pattern, term) {
        (Pattern::Bind(root, inner), Term::Builtin(Builtin::Space, args)) => {
            args == &[Term::Variable(*root)] || is_space_of(inner, term)
        }
        _ => false,
    }
}

/// Whether a condition depends on the address space of the root of `pattern`.
pub fn asks_space(pattern: &Pattern, term: &Term) -> bool {
    match term {
        _ if is_space_of(pattern, term) => true,
        Term::Unary(_, inner) => asks_space(pattern, inner),
        Term::Binary(_, left, right) => asks_space(pattern, left) || asks_space(pattern, right),
        Term::Builtin(_, args) | Term::Extern(_, args) => args.iter().any(|arg| asks_space(pattern, arg)),
        _ => false,
    }
}

/// The accesses for which a rule's conditions hold because of their address space alone.
pub fn instances(rule: &Rule) -> Vec<Instances> {
    let holds = |&space: &u16| {
        let mut known = |term: &Term| is_space_of(&rule.pattern, term).then_some(space.into());
        rule.conditions.iter().all(|condition| condition.compute(&mut known).is_some_and(|holds| holds != 0))
    };
    let others: Vec<u16> = (1..=Memory::MAX_SPACE).filter(holds).collect();
    let runs =
        others.chunk_by(|space, next| space + 1 == *next).map(|run| Instances::Spaces(run[0], run[run.len() - 1]));
    holds(&0).then_some(Instances::All).into_iter().chain(runs).collect()
}
