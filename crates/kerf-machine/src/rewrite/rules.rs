//! Applies a description's `rewrite` rules. It walks backward, so that it knows which conditions are read after a line.

use kerf_target::Features;
use kerf_target::program::{Gap, Rewrite};

use super::motion::{Touched, commute, is_bound, is_junction};
use crate::Line;
use crate::code::{Constraint, Opcode, Properties};
use crate::isa::InstructionSet;

/// How many lines before the last of a rewrite are searched for its first.
const WINDOW: usize = 8;
/// How many lines are searched for the one that has set the flags.
const TEST_WINDOW: usize = 3;

/// The lines that a rule is tried on, and what its terms may ask about them.
pub struct Candidate<'a> {
    pub(crate) isa: &'a InstructionSet,
    /// The function's features.
    pub features: Features,
    flags_read: u64,
    /// The function's lines up to the last that the rule takes.
    lines: &'a [Line],
    first: usize,
}

impl<'a> Candidate<'a> {
    /// The last line and the first, which are the same if the rule takes one.
    #[inline]
    pub fn lines(&self) -> [&'a Line; 2] {
        [&self.lines[self.lines.len() - 1], &self.lines[self.first]]
    }

    /// A bit for each condition code that is read after the last line.
    #[inline]
    pub fn flags_read(&self) -> i64 {
        self.flags_read as i64
    }

    /// Whether a line shortly before the first has set the flags from so many bytes of a register, and both are still so.
    pub fn is_tested(&self, register: i64, bytes: i64) -> bool {
        let Some(units) = self.isa.description.registers.registers.get(register as usize).map(|tested| tested.units)
        else {
            return false;
        };
        let matters = |line: &Line| {
            is_junction(line, self.isa)
                || self.isa.properties(line.opcode).contains(Properties::WRITES_FLAGS)
                || Touched::by(line, self.isa).written.overlaps(units)
        };
        let before = (0..self.first).rev().take(TEST_WINDOW).find(|&before| matters(&self.lines[before]));
        let Some(before) = before.filter(|&before| !is_bound(self.lines, before, self.isa)) else { return false };
        let line = &self.lines[before];
        self.isa.properties(line.opcode).contains(Properties::TESTS_RESULT)
            && Line::number_of(line.registers[0]) == register
            && i64::from(self.isa.form(line.opcode).operands[0].info.bytes) == bytes
    }
}

struct Rewriter<'a> {
    isa: &'a InstructionSet,
    features: Features,
    optimize: bool,
    lines: &'a mut [Line],
    /// How many lines are yet to be looked at.
    waiting: usize,
    /// A bit for each condition code that is read after the line at hand.
    flags_read: u64,
}

/// Unless it is to `optimize`, it applies only the rewrites that say `always`.
pub(super) fn apply(lines: &mut Vec<Line>, isa: &InstructionSet, features: Features, optimize: bool) {
    if isa.rewrites.is_empty() {
        return;
    }
    // The runs of lines that stay, the last one first. That being walked is `start..end`.
    let (mut runs, mut start, mut end) = (Vec::new(), lines.len(), lines.len());
    let mut rewriter = Rewriter { isa, features, optimize, waiting: end, lines, flags_read: 0 };
    while rewriter.waiting > 0 {
        if rewriter.has_rewrites(&rewriter.lines[rewriter.waiting - 1]) && !rewriter.improve() {
            continue;
        }
        if rewriter.waiting != start {
            runs.push(start..end);
            end = rewriter.waiting;
        }
        rewriter.step_over_lines();
        start = rewriter.waiting;
    }
    let mut kept = 0;
    for run in std::iter::once(start..end).chain(runs.into_iter().rev()) {
        if run.start != kept {
            lines.copy_within(run.clone(), kept);
        }
        kept += run.len();
    }
    lines.truncate(kept);
}

impl Rewriter<'_> {
    #[inline(always)]
    fn has_rewrites(&self, line: &Line) -> bool {
        self.isa.rewrites.get(usize::from(line.opcode.0)).is_some_and(|all| !all.is_empty())
    }

    /// Steps over the last waiting line, and those before it that no rule ends with.
    #[inline(always)]
    fn step_over_lines(&mut self) {
        let (mut waiting, mut flags_read) = (&self.lines[..self.waiting], self.flags_read);
        while let Some((line, before)) = waiting.split_last() {
            let properties = self.isa.properties(line.opcode);
            if flags_read != 0 && properties.contains(Properties::WRITES_FLAGS) {
                let is_described = line.opcode.0 >= Opcode::SHARED;
                flags_read &= if is_described { self.isa.form(line.opcode).spared.into() } else { 0 };
            }
            if properties.contains(Properties::READS_FLAGS) {
                let code = self.isa.form(line.opcode).condition.map(|field| line.fields[usize::from(field)]);
                flags_read |= code.and_then(|code| 1u64.checked_shl(code as u32)).unwrap_or(u64::MAX);
            }
            waiting = before;
            if before.last().is_some_and(|line| self.has_rewrites(line)) {
                break;
            }
        }
        (self.waiting, self.flags_read) = (waiting.len(), flags_read);
    }

    /// Rewrites the last waiting line for as long as later rules take it. Says whether it is still there.
    fn improve(&mut self) -> bool {
        let mut order = 0;
        loop {
            let rewrites = self.isa.rewrites.get(usize::from(self.lines[self.waiting - 1].opcode.0)).copied();
            let mut open = rewrites
                .unwrap_or_default()
                .iter()
                .filter(|rewrite| rewrite.order >= order && (self.optimize || rewrite.is_always));
            let Some((rewrite, (first, result))) = open.find_map(|rewrite| Some((rewrite, self.attempt(rewrite)?)))
            else {
                return true;
            };
            if !self.replace(first, rewrite, result) {
                return false;
            }
            order = rewrite.order + 1;
        }
    }

    /// Says whether the result is now the last waiting line.
    fn replace(&mut self, first: usize, rewrite: &Rewrite, result: Option<Line>) -> bool {
        let last = self.waiting - 1;
        match (result, rewrite.first) {
            (None, _) => self.waiting = first,
            (Some(line), None) => self.lines[last] = Line { origin: self.lines[last].origin, ..line },
            (Some(line), Some((_, Gap::LastRises))) => (self.lines[first], self.waiting) = (line, last),
            (Some(line), Some((_, Gap::None | Gap::FirstSinks))) => {
                self.lines.copy_within(first + 1..last, first);
                (self.lines[last - 1], self.waiting) = (line, last);
            }
        }
        result.is_some() && !matches!(rewrite.first, Some((_, Gap::LastRises)))
    }

    /// If a rule takes the last waiting line: where its first line is, and what it makes.
    #[inline]
    fn attempt(&self, rewrite: &Rewrite) -> Option<(usize, Option<Line>)> {
        let (isa, last) = (self.isa, self.waiting - 1);
        let Some((opcode, gap)) = rewrite.first else { return self.fire(rewrite, last) };
        for first in (last.saturating_sub(if gap == Gap::None { 1 } else { WINDOW })..last).rev() {
            if self.lines[first].opcode == opcode
                && let Some(fired) = self.fire(rewrite, first)
            {
                let moved = &self.lines[if gap == Gap::FirstSinks { first } else { last }];
                let can_pass = |line: &Line| !is_junction(line, isa) && commute(moved, line, isa);
                return self.lines[first + 1..last].iter().all(can_pass).then_some(fired);
            }
            if self.lines[first].opcode.0 < Opcode::SHARED {
                break;
            }
        }
        None
    }

    #[inline(always)]
    fn fire(&self, rewrite: &Rewrite, first: usize) -> Option<(usize, Option<Line>)> {
        let Self { isa, features, flags_read, .. } = *self;
        let candidate = Candidate { isa, features, flags_read, lines: &self.lines[..self.waiting], first };
        let result = rewrite.requires.holds(features).then(|| (isa.rewrite)(&candidate, rewrite))??;
        let is_valid = result.as_ref().is_none_or(|line| self.is_valid(line));
        (is_valid && !is_bound(self.lines, first, isa)).then_some((first, result))
    }

    #[inline(never)]
    fn is_valid(&self, line: &Line) -> bool {
        self.isa.accepts(line) && self.takes_registers(line)
    }

    /// Whether a line's registers meet their constraints. One that is in no class meets that of any class.
    fn takes_registers(&self, line: &Line) -> bool {
        let file = &self.isa.description.registers;
        let is_allocatable = |register| file.classes.iter().any(|class| class.members.contains(register));
        let mut operands = self.isa.form(line.opcode).operands.iter().zip(line.registers).enumerate();
        operands.all(|(index, (operand, register))| match operand.constraint {
            _ if register == Line::ABSENT => operand.is_optional,
            Constraint::Class(class) => file.class(class).members.contains(register) || !is_allocatable(register),
            Constraint::Fixed(fixed) => register == fixed,
            Constraint::Tied(source) => register == line.registers[usize::from(source)],
            Constraint::Next => register.0 == line.registers[index - 1].0.wrapping_add(1),
        })
    }
}
