//! Runs the statements of a text, as its conditionals, repeats, macros and includes direct.

mod arguments;
mod condition;
mod macros;
mod statements;
mod texts;

use kerf_ir::{Error, Position};

use self::statements::Statements;
pub use self::statements::string_length;
use self::texts::{Cause, Texts};
use crate::cursor::Cursor;
use crate::{Assembler, Result};

/// The most macros, repeats and includes that may be within each other.
const MAX_DEPTH: u32 = 200;

/// What the directives here have put in force.
#[derive(Default)]
pub struct Preprocessor {
    pub texts: Texts,
    conditions: Vec<condition::Condition>,
    macros: macros::Macros,
    depth: u32,
}

/// What comes after a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Next,
    /// `.exitm`
    LeaveMacro,
    /// `.end`
    LeaveFile,
}

impl Preprocessor {
    /// Whether what comes next in a file would not notice the text so far.
    pub fn leaves_no_trace(&self) -> bool {
        self.macros.leave_no_trace()
    }
}

impl Assembler<'_> {
    /// Runs the outermost text.
    pub fn read(&mut self, source: &[u8]) -> Result {
        self.preprocessor.texts = Texts::after(source)?;
        let flow = self.run_text(source, Position(0))?;
        self.modes.concerns_file |= flow == Flow::LeaveFile;
        if flow == Flow::Next { self.expect_closed_conditions() } else { Ok(()) }
    }

    fn run_text(&mut self, text: &[u8], start: Position) -> Result<Flow> {
        let separated = statements::separate(text, start, &self.settings.target.description.dialect)?;
        self.run(Statements::new(&separated, start))
    }

    fn run(&mut self, mut statements: Statements) -> Result<Flow> {
        while let Some(statement) = statements.next() {
            let flow = match self.is_skipping() {
                true => self.skipped_statement(statement).map(|()| Flow::Next)?,
                false => self.statement(statement, &mut statements)?,
            };
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn statement(&mut self, mut cursor: Cursor, following: &mut Statements) -> Result<Flow> {
        while self.label(&mut cursor)? {}
        if cursor.is_at_end() || self.definition(cursor)? {
            return Ok(Flow::Next);
        }
        let mut operands = cursor;
        let word = operands.word();
        if let Some(called) = self.preprocessor.macros.find(word) {
            return self.call_macro(&called, cursor.position(), operands);
        }
        if cursor.peek() != Some(b'.') {
            return self.instruction_or_defer(cursor).map(|()| Flow::Next);
        }
        match &word.to_ascii_lowercase()[1..] {
            b"macro" => self.define_macro(cursor, operands, following),
            b"purgem" => self.purge_macro(operands),
            b"exitm" => return self.leave_macro(cursor),
            b"altmacro" => self.choose_macro_style(true, operands),
            b"noaltmacro" => self.choose_macro_style(false, operands),
            b"rept" | b"rep" => return self.repeat_statements(cursor, operands, following),
            b"irp" => return self.repeat_for_each(false, cursor, operands, following),
            b"irpc" => return self.repeat_for_each(true, cursor, operands, following),
            b"endm" | b"endmacro" | b"endr" => Err(cursor.error("nothing is open that this could end")),
            b"include" => return self.include(operands),
            b"end" => return Ok(Flow::LeaveFile),
            name if self.conditional(name, cursor, operands)? => Ok(()),
            _ => self.directive(cursor),
        }
        .map(|()| Flow::Next)
    }

    /// Runs `body` one level further in.
    fn nested(&mut self, position: Position, body: impl FnOnce(&mut Self) -> Result<Flow>) -> Result<Flow> {
        if self.preprocessor.depth == MAX_DEPTH {
            return Err(Error::new(position, format!("macros, repeats and includes nest more than {MAX_DEPTH} deep")));
        }
        self.preprocessor.depth += 1;
        let flow = body(self);
        self.preprocessor.depth -= 1;
        flow
    }

    /// Runs a text that the statement at `position` stands for.
    fn run_in_place_of(&mut self, position: Position, cause: Cause, text: Vec<u8>) -> Result<Flow> {
        let (text, start) = self.preprocessor.texts.add(text, cause, position)?;
        self.nested(position, |this| this.run_text(&text, start))
    }

    /// `.rept count`
    fn repeat_statements(&mut self, start: Cursor, mut operands: Cursor, following: &mut Statements) -> Result<Flow> {
        let count = self.count(&mut operands, i64::MAX as u64)?;
        operands.expect_end()?;
        let body = following.repeated_body(start)?;
        self.preprocessor.texts.charge(body.text().len(), count, start.position())?;
        let until_left = |this: &mut Self| {
            (0..count).map(|_| this.run(body)).find(|flow| *flow != Ok(Flow::Next)).unwrap_or(Ok(Flow::Next))
        };
        self.nested(start.position(), until_left)
    }

    /// `.include "file"`
    fn include(&mut self, mut operands: Cursor) -> Result<Flow> {
        let position = operands.skip_spaces().position();
        let (name, text) = self.file_contents(&mut operands)?;
        operands.expect_end()?;
        self.run_in_place_of(position, Cause::File(name), text)
    }
}
