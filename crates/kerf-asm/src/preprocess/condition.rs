//! `.if` and its kin.

use kerf_ir::{Error, Position};

use super::statements::directive_of;
use crate::cursor::Cursor;
use crate::symbol::Definition;
use crate::{Assembler, Result};

/// A conditional that is open.
pub struct Condition {
    state: State,
    has_else: bool,
    position: Position,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// The branch at hand is assembled.
    Taking,
    /// A later one may be.
    Seeking,
    /// No further one is.
    Done,
}

impl State {
    fn taking_if(holds: bool) -> Self {
        if holds { Self::Taking } else { Self::Seeking }
    }
}

impl Assembler<'_> {
    pub(super) fn is_skipping(&self) -> bool {
        self.preprocessor.conditions.last().is_some_and(|condition| condition.state != State::Taking)
    }

    /// In a branch that is not taken, only conditionals count.
    pub(super) fn skipped_statement(&mut self, statement: Cursor) -> Result {
        let Some((name, operands)) = directive_of(statement) else { return Ok(()) };
        self.conditional(&name.to_ascii_lowercase(), statement, operands).map(drop)
    }

    pub(super) fn expect_closed_conditions(&self) -> Result {
        let unclosed = |condition: &Condition| Err(Error::new(condition.position, "this conditional has no `.endif`"));
        self.preprocessor.conditions.last().map_or(Ok(()), unclosed)
    }

    /// Follows a directive, and says so, if it is part of a conditional.
    pub(super) fn conditional(&mut self, name: &[u8], statement: Cursor, mut operands: Cursor) -> Result<bool> {
        if let Some(test) = name.strip_prefix(b"if") {
            let state = match self.is_skipping() {
                true => State::Done,
                false => State::taking_if(self.holds(test, statement, &mut operands)?),
            };
            self.preprocessor.conditions.push(Condition { state, has_else: false, position: statement.position() });
            return Ok(true);
        }
        if !matches!(name, b"else" | b"elseif" | b"endif") {
            return Ok(false);
        }
        let mut open = self.preprocessor.conditions.pop().ok_or_else(|| statement.error("no conditional is open"))?;
        if name == b"endif" {
            return operands.expect_end().map(|()| true);
        }
        if std::mem::replace(&mut open.has_else, name == b"else") {
            return Err(statement.error("this conditional has had its `.else`"));
        }
        open.state = match open.state {
            State::Seeking => State::taking_if(open.has_else || self.holds(b"", statement, &mut operands)?),
            State::Taking | State::Done => State::Done,
        };
        if open.has_else {
            operands.expect_end()?;
        }
        self.preprocessor.conditions.push(open);
        Ok(true)
    }

    /// `test` is what follows `.if` in the directive's name.
    fn holds(&mut self, test: &[u8], statement: Cursor, operands: &mut Cursor) -> Result<bool> {
        let holds = match test {
            b"" | b"ne" => self.constant(operands)? != 0,
            b"eq" => self.constant(operands)? == 0,
            b"lt" => self.constant(operands)? < 0,
            b"le" => self.constant(operands)? <= 0,
            b"gt" => self.constant(operands)? > 0,
            b"ge" => self.constant(operands)? >= 0,
            b"def" | b"ndef" | b"notdef" => self.is_defined(operands)? == (test == b"def"),
            b"b" | b"nb" => operands.take_while(|_| true).trim_ascii().is_empty() == (test == b"b"),
            b"c" | b"nc" => are_same_words(operands)? == (test == b"c"),
            b"eqs" | b"nes" => are_same_strings(operands)? == (test == b"eqs"),
            _ => return Err(statement.error(format!("unknown directive `.if{}`", test.escape_ascii()))),
        };
        operands.expect_end().map(|()| holds)
    }

    fn is_defined(&mut self, operands: &mut Cursor) -> Result<bool> {
        let found = self.symbols.find(&operands.expect_name()?);
        let is_defined = found.is_some_and(|symbol| !matches!(self.symbols[symbol].definition, Definition::None));
        // A template alone does not know what its module defines.
        self.modes.concerns_file |= !is_defined;
        Ok(is_defined)
    }
}

fn are_same_words(operands: &mut Cursor) -> Result<bool> {
    let first = operands.take_while(|byte| byte != b',');
    operands.expect(",")?;
    Ok(first.trim_ascii() == operands.take_while(|_| true).trim_ascii())
}

fn are_same_strings(operands: &mut Cursor) -> Result<bool> {
    let first = operands.string()?;
    operands.expect(",")?;
    Ok(first == operands.string()?)
}
