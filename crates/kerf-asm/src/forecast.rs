//! Numbers that an instruction uses before they are known, such as `end - start`, or a symbol that is set later.
//!
//! A pass notes each such expression, and passes over an instruction that it cannot read without it. Once the file is
//! laid out they have values, and the next pass takes those as given. The passes end when the values stay the same.
//! A file without such numbers takes one pass.

use kerf_ir::Position;
use rustc_hash::FxHashMap;

use crate::cursor::Cursor;
use crate::expression::Expression;
use crate::{Assembler, Result};

/// The number of an instruction among those that are run, and where an expression starts in it.
type Key = (u64, Position);

/// The values that a pass has found.
pub type Values = FxHashMap<Key, i64>;

#[derive(Default)]
pub struct Forecast {
    given: Values,
    noted: Vec<(Key, Expression)>,
    instruction: u64,
    /// Whether an instruction may be passed over.
    may_defer: bool,
    /// Whether the instruction at hand has failed, and is read again for the numbers that it lacks.
    is_probing: bool,
    /// Whether an instruction was passed over, so that this pass makes no object.
    pub has_deferred: bool,
}

impl Forecast {
    pub fn new(given: Values, may_defer: bool) -> Self {
        Self { given, may_defer, ..Self::default() }
    }

    pub fn is_confirmed_by(&self, values: &Values) -> bool {
        self.given == *values
    }

    /// Notes an expression that is no number yet, and gives what the pass before has found it to be.
    pub fn value_of(&mut self, expression: &Expression) -> Option<i64> {
        let key = (self.instruction, expression.position);
        if self.noted.last().is_none_or(|&(last, _)| last != key) {
            self.noted.push((key, expression.clone()));
        }
        self.given.get(&key).copied()
    }

    /// The same where only a number will do. Every register's name is tried as one, so most are not worth a note.
    pub fn number_for(&mut self, expression: &Expression) -> Option<i64> {
        let is_wanted = self.is_probing || self.given.contains_key(&(self.instruction, expression.position));
        is_wanted.then(|| self.value_of(expression))?
    }
}

impl Assembler<'_> {
    pub fn instruction_or_defer(&mut self, cursor: Cursor) -> Result {
        self.forecast.instruction += 1;
        if self.try_instruction(cursor)? {
            return Ok(());
        }
        if self.forecast.may_defer {
            self.forecast.is_probing = true;
            self.try_instruction(cursor)?;
            self.forecast.is_probing = false;
            if self.forecast.noted.last().is_some_and(|&((number, _), _)| number == self.forecast.instruction) {
                self.forecast.has_deferred = true;
                return Ok(());
            }
        }
        Err(self.explain(cursor))
    }

    /// After layout: the noted expressions that have turned out to be numbers.
    pub fn found_values(&self) -> Values {
        let value = |(key, expression): &(Key, Expression)| Some((*key, self.known(expression)?));
        self.forecast.noted.iter().filter_map(value).collect()
    }
}
