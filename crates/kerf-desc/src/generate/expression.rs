//! Spells a term as a Rust expression of the type `i64`.
//!
//! The selector, or a rewrite's candidate, is `s`. A line is `l`, and the one that a rewrite takes before it `first`. The
//! encoder is `e`, the features `features`, and a local is `x` and its number.

use kerf_target::program::{BinaryOperator, Builtin, LinePart, Local, Query, Term, UnaryOperator};

use super::list;
use super::share::varying;

pub fn local(local: Local) -> String {
    format!("x{}", local.0)
}

/// The pattern for `count` consecutive locals.
pub fn locals(first: Local, count: impl Into<usize>) -> String {
    format!("[{}]", list(0..count.into(), |index| local(first.plus(index))))
}

pub fn terms(terms: &[Term]) -> String {
    list(terms, term)
}

pub fn condition(condition: &Term) -> String {
    format!("{} != 0", term(condition))
}

/// What comes before a block that runs only if a condition holds.
pub fn guard(optional: &Option<Term>) -> String {
    optional.as_ref().map_or(String::new(), |term| format!("if {} ", condition(term)))
}

pub fn term(whole: &Term) -> String {
    match *whole {
        Term::Number(number) => varying(number),
        Term::Unary(UnaryOperator::Negate, inner) => format!("{}.wrapping_neg()", term(inner)),
        Term::Unary(UnaryOperator::Complement, inner) => format!("(!{})", term(inner)),
        Term::Unary(UnaryOperator::Not, inner) => format!("i64::from({} == 0)", term(inner)),
        Term::Binary(operator, left, right) => binary(operator, &term(left), &term(right)),
        Term::Builtin(name, args) => builtin(name, args),
        Term::Extern(name, args) => format!("external::{name}({})", terms(args)),
        Term::Specified(specifier, inner) => format!("reference::specified({}, {specifier})", term(inner)),
        Term::Line(LinePart::Register(index)) => format!("Line::number_of({})", register(index)),
        Term::Line(LinePart::Encoding(index)) => format!("i64::from(ENCODINGS[usize::from({}.0)])", register(index)),
        Term::Line(LinePart::Field(index)) => line_part("fields", index, LinePart::MAX_FIELDS),
        Term::Line(LinePart::Feature(bit)) => format!("i64::from(features.0 >> {bit} & 1 != 0)"),
        Term::Selector(asked) => query(asked),
    }
}

fn register(index: u8) -> String {
    line_part("registers", index, LinePart::MAX_REGISTERS)
}

fn line_part(parts: &str, index: u8, count: usize) -> String {
    let index = usize::from(index);
    format!("{}.{parts}[{}]", if index < count { "l" } else { "first" }, index % count)
}

fn query(query: Query) -> String {
    match query {
        Query::Local(variable) => local(variable),
        Query::Physical(register) => format!("Selector::physical({})", varying(register.0)),
        Query::Routine(name) => format!("s.routine({name:?})"),
        Query::Type(value, result) => format!("s.raw_type({} + {result})", local(value)),
        Query::Form(value) => format!("s.form({})", local(value)),
        Query::Data(value) => format!("s.data({})", local(value)),
        Query::ListOperand(value, index) => format!("s.list_arg({}, {index})", local(value)),
        Query::Bits(value, number) => format!("s.bits({}, {})", local(value), local(number)),
        Query::AreSame(first, second) => format!("i64::from(s.are_same({}, {}))", local(first), local(second)),
        Query::Reference(value) => format!("s.reference({})", local(value)),
        Query::SlotBase(value) => format!("s.slot({}).0", local(value)),
        Query::SlotOffset(value) => format!("s.slot({}).1", local(value)),
    }
}

fn builtin(builtin: Builtin, args: &[Term]) -> String {
    use Builtin::*;
    let (name, all) = (builtin.name(), terms(args));
    match (builtin, args) {
        (Pick, [test, first, second]) => {
            format!("(if {} {{ {} }} else {{ {} }})", condition(test), term(first), term(second))
        }
        (Signed | Unsigned, _) => format!("{name}({all})"),
        (TrailingZeros | LeadingZeros, _) => format!("i64::from({all}.{name}())"),
        (Ones, _) => format!("i64::from({all}.count_ones())"),
        (IsSymbolic, _) => format!("i64::from(reference::is_symbolic({all}))"),
        (Plain, _) => format!("reference::plain({all})"),
        (Specifier, _) => format!("i64::from(reference::specifier({all}))"),
        (Start | End, _) => name.to_owned(),
        (Distance, _) => format!("e.distance({all})"),
        (Unit | Pair, _) => format!("DESCRIPTION.registers.{name}({all})"),
        _ => format!("i64::from(s.{name}({all}))"),
    }
}

fn binary(operator: BinaryOperator, left: &str, right: &str) -> String {
    use BinaryOperator::*;
    let symbol = operator.name();
    match operator {
        Either | Both => format!("i64::from({left} != 0 {symbol} {right} != 0)"),
        Equal | Unequal | Less | AtMost | Greater | AtLeast => format!("i64::from({left} {symbol} {right})"),
        Or | Xor | And => format!("({left} {symbol} {right})"),
        Divide => format!("{left}.checked_div({right}).unwrap_or(0)"),
        Remainder => format!("{left}.checked_rem({right}).unwrap_or(0)"),
        ShiftLeft => format!("{left}.wrapping_shl({right} as u32)"),
        ShiftRight => format!("{left}.wrapping_shr({right} as u32)"),
        Add => format!("{left}.wrapping_add({right})"),
        Subtract => format!("{left}.wrapping_sub({right})"),
        Multiply => format!("{left}.wrapping_mul({right})"),
    }
}
