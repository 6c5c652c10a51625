//! Says what is wrong with an instruction: where its best reading failed, and what could have stood there.

use std::collections::BTreeSet;

use kerf_ir::{Error, Position, Register};
use kerf_target::grammar::{Grammar, decimal};

use super::solve::{Equation, Problem, Subject, field_bit};
use crate::cursor::Cursor;

/// How far from zero the values of a field are tried one by one.
const WINDOW: i64 = 1 << 12;
/// The most combinations of fields that are tried.
const MAX_TRIES: usize = 1 << 14;
/// The most alternatives that a message lists.
const MAX_LISTED: usize = 8;

/// What a reading wanted. The later kinds come from readings that got further.
#[derive(Clone)]
pub enum Wanted {
    Text(&'static str),
    Thing(&'static str),
    Registers(Vec<String>),
    Fault(Error),
    /// The text matches, but no one number is to blame.
    OtherOperands,
    Values(Position, Values),
    Relocation,
    Feature(&'static str),
}

/// The numbers that an operand can be.
#[derive(Clone, Default)]
pub struct Values {
    /// Those near zero.
    near: BTreeSet<i64>,
    /// The least and the greatest, where they go on evenly from those.
    ends: [Option<i64>; 2],
    is_decimal: bool,
    /// Whether there are others, which follow no rule that could be found.
    is_partial: bool,
}

#[derive(Default)]
pub struct Mismatch {
    furthest: (u8, Position),
    wanted: Vec<Wanted>,
}

impl Wanted {
    pub fn registers(grammar: &Grammar, view: usize, is_allowed: impl Fn(Register) -> bool) -> Self {
        let names = grammar.names(view).zip((0..=u8::MAX).map(Register));
        let allowed = names.filter(|&(name, register)| !name.is_empty() && is_allowed(register));
        let spelled = allowed.map(|(name, _)| format!("{}{}", grammar.sigil, name.split('|').next().unwrap_or(name)));
        Self::Registers(spelled.collect())
    }

    /// Blames the last number without which the others could be met.
    pub fn of_unsolved(problem: &Problem) -> Self {
        let blame = |(index, own): (usize, &Equation)| {
            let others = [&problem.equations[..index], &problem.equations[index + 1..]].concat();
            let (position, values) = (own.position?, Values::of(Problem { equations: &others, ..*problem }, own));
            (!values.near.is_empty()).then_some(Self::Values(position, values))
        };
        problem.equations.iter().enumerate().rev().find_map(blame).unwrap_or(Self::OtherOperands)
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Text(_) | Self::Thing(_) | Self::Registers(_) | Self::Fault(_) => 0,
            Self::OtherOperands => 1,
            Self::Values(..) => 2,
            Self::Relocation => 3,
            Self::Feature(_) => 4,
        }
    }
}

impl Values {
    /// The values that the subject of `equation` has in the solutions of `rest`.
    fn of(rest: Problem, equation: &Equation) -> Self {
        let (subject, mut choices) = (equation.subject, vec![rest]);
        let fields = (0..rest.form.fields.len()).filter(|&field| subject.reads() & !rest.known & field_bit(field) != 0);
        let ranges: Vec<_> = fields.map(|field| (field, rest.form.fields[field].range())).collect();
        let combinations = ranges.iter().map(|(_, (low, high))| high.abs_diff(*low) as f64 + 1.0).product::<f64>();
        let is_partial = ranges.len() > 1 && combinations > MAX_TRIES as f64;
        // A few of those still show that this number is to blame.
        let window = if is_partial { MAX_LISTED as i64 } else { WINDOW };
        for (field, (low, high)) in ranges {
            let values = low.max(-window)..=high.min(window);
            let all = choices.into_iter().flat_map(|own| values.clone().map(move |value| own.with_field(field, value)));
            choices = all.take(MAX_TRIES).collect();
        }
        let solutions = choices.into_iter().filter_map(Problem::solve);
        let near: BTreeSet<_> = solutions.map(|line| Problem { line, ..rest }.compute(subject)).collect();
        let ends = [end(rest, subject, near.iter().copied()), end(rest, subject, near.iter().rev().copied())];
        Self { near, ends, is_decimal: equation.is_decimal, is_partial }
    }

    fn add(&mut self, other: &Self) {
        self.near.extend(&other.near);
        let [low, high] = [0, 1].map(|side| self.ends[side].into_iter().chain(other.ends[side]));
        (self.ends, self.is_decimal) = ([low.min(), high.max()], other.is_decimal);
    }

    /// Runs of evenly spaced values: the first, the last and the step.
    fn runs(&self) -> Vec<(i64, i64, i64)> {
        let all: Vec<_> = self.near.iter().copied().collect();
        let (mut runs, mut rest) = (Vec::new(), &all[..]);
        while let [first, ..] = *rest {
            let step = rest.get(1).map_or(1, |second| second.wrapping_sub(first));
            let length = 1 + rest.windows(2).take_while(|pair| pair[1].wrapping_sub(pair[0]) == step).count();
            let length = if length > 2 && first % step == 0 { length } else { 1 };
            runs.push((first, rest[length - 1], step));
            rest = &rest[length..];
        }
        if let Some((first, low)) = runs.first_mut().zip(self.ends[0]) {
            first.0 = first.0.min(low);
        }
        if let Some((last, high)) = runs.last_mut().zip(self.ends[1]) {
            last.1 = last.1.max(high);
        }
        runs
    }

    /// Whether a few runs say it all.
    fn is_regular(&self) -> bool {
        !self.is_decimal && self.runs().len() <= MAX_LISTED
    }

    fn describe(&self) -> Vec<String> {
        let spell = |value: i64| match self.is_decimal {
            true => decimal(value),
            false => value.to_string(),
        };
        if !self.is_regular() {
            let examples = self.near.range(1..).step_by(self.near.len() / MAX_LISTED + 1).map(|&value| spell(value));
            return vec![format!("one of a pattern such as {}", examples.collect::<Vec<_>>().join(", "))];
        }
        let run = |(first, last, step): (i64, i64, i64)| match step {
            _ if first == last => spell(first),
            1 => format!("a number from {first} to {last}"),
            _ => format!("a multiple of {step} from {first} to {last}"),
        };
        self.runs().into_iter().map(run).collect()
    }
}

/// How far the values go on with the step between the two outermost that are known.
fn end(rest: Problem, subject: Subject, mut inward: impl Iterator<Item = i64>) -> Option<i64> {
    let (outermost, next) = (inward.next()?, inward.next()?);
    let step = outermost.checked_sub(next)?;
    let is_possible = |value: &i64| {
        let equations = [rest.equations, &[Equation::implied(subject, Some(*value))]].concat();
        Problem { equations: &equations, ..rest }.solve().is_some()
    };
    let further = |end: i64, scale: u32| step.checked_mul(1 << scale)?.checked_add(end).filter(is_possible);
    further(outermost, 0).map(|_| (0..63).rev().fold(outermost, |end, scale| further(end, scale).unwrap_or(end)))
}

fn either(mut choices: Vec<String>) -> String {
    let last = choices.pop().unwrap_or_default();
    if choices.is_empty() { last } else { format!("{} or {last}", choices.join(", ")) }
}

/// Names that differ only in a number that counts up become a range.
fn ranges(names: &[String]) -> Vec<String> {
    let parts = |name: &String| {
        let digits: String = name.chars().filter(char::is_ascii_digit).collect();
        Some((name.replace(&digits, ""), digits.parse::<u32>().ok()?))
    };
    let follows = |a: &String, b: &String| parts(a).is_some_and(|(stem, number)| parts(b) == Some((stem, number + 1)));
    let range = |run: &[String]| match run {
        [first, _, .., last] => vec![format!("{first} to {last}")],
        _ => run.to_vec(),
    };
    names.chunk_by(follows).flat_map(range).collect()
}

impl Mismatch {
    pub fn note(&mut self, position: Position, wanted: Wanted) {
        let own = (wanted.rank(), if let Wanted::Values(blamed, _) = wanted { blamed } else { position });
        if own > self.furthest {
            *self = Self { furthest: own, wanted: Vec::new() };
        }
        self.wanted.extend((own == self.furthest).then_some(wanted));
    }

    pub fn knows_mnemonic(&self) -> bool {
        !self.wanted.is_empty()
    }

    pub fn into_error(self, statement: Cursor) -> Error {
        let (mut choices, mut values, mnemonic) =
            (Vec::new(), [Values::default(), Values::default()], { statement }.word().escape_ascii());
        for wanted in self.wanted {
            match wanted {
                Wanted::Text(text) => choices.push(format!("`{text}`")),
                Wanted::Thing(thing) => choices.push(thing.to_owned()),
                Wanted::Registers(names) => choices.extend(ranges(&names)),
                Wanted::Values(position, own) if own.is_partial => {
                    return Error::new(position, format!("no form of `{mnemonic}` holds this number"));
                }
                Wanted::Values(_, own) => values[usize::from(!own.is_regular())].add(&own),
                Wanted::Fault(error) => return error,
                Wanted::OtherOperands => {
                    return statement.error(format!("`{mnemonic}` cannot have these operands together"));
                }
                Wanted::Relocation => {
                    return statement.error(format!("`{mnemonic}` has no relocation for this operand"));
                }
                Wanted::Feature(name) => {
                    return statement.error(format!("this `{mnemonic}` needs the feature `{name}`"));
                }
            }
        }
        let mut seen = BTreeSet::new();
        choices.retain(|choice| seen.insert(choice.clone()));
        choices.extend(values.iter().filter(|own| !own.near.is_empty()).flat_map(Values::describe));
        match statement.peek() {
            _ if !choices.is_empty() => Error::new(self.furthest.1, format!("expected {}", either(choices))),
            Some(b'.') => statement.error(format!("unknown directive `{mnemonic}`")),
            Some(first) if first.is_ascii_alphabetic() => statement.error(format!("unknown instruction `{mnemonic}`")),
            _ => statement.error("expected a label, an instruction or a directive"),
        }
    }
}
