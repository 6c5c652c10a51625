//! Runs a description's program as it is. Generated code does the same, step for step, and a test holds the two to the
//! same bytes.

mod line;
mod select;

use kerf_target::program::{Builtin, Term};

pub(crate) use self::line::{Scope, encode, expand, print, print_piece, rewrite};
pub(crate) use self::select::{operand, select, sequence};
use crate::reference;

/// The value of a term on a reference, which every stage has.
fn on_reference(term: &Term, value: impl FnOnce(&Term) -> i64) -> i64 {
    match *term {
        Term::Specified(specifier, inner) => reference::specified(value(inner), specifier),
        Term::Builtin(Builtin::IsSymbolic, [inner]) => reference::is_symbolic(value(inner)).into(),
        Term::Builtin(Builtin::Plain, [inner]) => reference::plain(value(inner)),
        Term::Builtin(Builtin::Specifier, [inner]) => reference::specifier(value(inner)).into(),
        _ => unreachable!("`{term:?}` cannot be evaluated at this stage"),
    }
}
