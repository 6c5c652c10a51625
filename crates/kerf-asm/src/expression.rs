//! Reads expressions, with the operators and precedences of GNU `as`.

use kerf_emit::elf::SymbolId;
use kerf_ir::Position;
use kerf_target::program::{LinePart, Term, UnaryOperator};
use smallvec::{SmallVec, smallvec};

use crate::cursor::{Cursor, is_in_name};
use crate::symbol::Definition;
use crate::{Assembler, Result};

const MAX_DEPTH: u32 = 200;

#[derive(Clone, Copy)]
pub enum Step {
    Number(i64),
    Symbol(SymbolId),
    Add,
    Subtract,
    /// An operator that takes only numbers.
    Apply(Arithmetic),
    /// A function of one number.
    Call(&'static Term),
}

type Arithmetic = fn(i64, i64) -> Option<i64>;

/// Operands, each before its operator.
#[derive(Clone)]
pub struct Expression {
    pub steps: SmallVec<[Step; 1]>,
    pub position: Position,
}

impl Expression {
    pub fn number(number: i64, position: Position) -> Self {
        Self { steps: smallvec![Step::Number(number)], position }
    }

    pub fn symbol(symbol: SymbolId, position: Position) -> Self {
        Self { steps: smallvec![Step::Symbol(symbol)], position }
    }

    pub fn names_symbol(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Symbol(_)))
    }

    pub fn combined(mut self, operator: Step, right: Self) -> Self {
        self.steps.extend(right.steps.into_iter().chain([operator]));
        self
    }
}

/// Each operator with its precedence. One that starts with another comes before it. A true comparison is -1.
const OPERATORS: [(&str, u8, Step); 19] = [
    ("||", 1, Step::Apply(|a, b| Some((a != 0 || b != 0).into()))),
    ("&&", 2, Step::Apply(|a, b| Some((a != 0 && b != 0).into()))),
    ("<<", 6, Step::Apply(|a, b| a.checked_shl(b.try_into().ok()?))),
    (">>", 6, Step::Apply(|a, b| Some((a as u64).checked_shr(b.try_into().ok()?)? as i64))),
    ("==", 3, Step::Apply(|a, b| Some(-i64::from(a == b)))),
    ("!=", 3, Step::Apply(|a, b| Some(-i64::from(a != b)))),
    ("<>", 3, Step::Apply(|a, b| Some(-i64::from(a != b)))),
    ("<=", 3, Step::Apply(|a, b| Some(-i64::from(a <= b)))),
    (">=", 3, Step::Apply(|a, b| Some(-i64::from(a >= b)))),
    ("<", 3, Step::Apply(|a, b| Some(-i64::from(a < b)))),
    (">", 3, Step::Apply(|a, b| Some(-i64::from(a > b)))),
    ("+", 4, Step::Add),
    ("-", 4, Step::Subtract),
    ("|", 5, Step::Apply(|a, b| Some(a | b))),
    ("^", 5, Step::Apply(|a, b| Some(a ^ b))),
    ("&", 5, Step::Apply(|a, b| Some(a & b))),
    ("*", 6, Step::Apply(|a, b| Some(a.wrapping_mul(b)))),
    ("/", 6, Step::Apply(i64::checked_div)),
    ("%", 6, Step::Apply(i64::checked_rem)),
];

impl Assembler<'_> {
    pub fn expression(&mut self, cursor: &mut Cursor) -> Result<Expression> {
        self.operation(cursor, 0, 0)
    }

    /// An expression whose value is known here.
    pub fn constant(&mut self, cursor: &mut Cursor) -> Result<i64> {
        let start = *cursor.skip_spaces();
        let expression = self.expression(cursor)?;
        self.evaluate(&expression)?.number().ok_or_else(|| start.error("expected a number that is known here"))
    }

    /// A constant from 0 to `most`.
    pub fn count(&mut self, cursor: &mut Cursor, most: u64) -> Result<u64> {
        let start = *cursor.skip_spaces();
        let count = u64::try_from(self.constant(cursor)?).ok().filter(|&count| count <= most);
        count.ok_or_else(|| start.error(format!("expected a number from 0 to {most}")))
    }

    /// An expression whose operators bind more tightly than `floor`.
    fn operation(&mut self, cursor: &mut Cursor, floor: u8, depth: u32) -> Result<Expression> {
        let mut left = self.operand(cursor, depth)?;
        while cursor.skip_spaces().peek().is_some_and(|byte| !b",()]".contains(&byte))
            && let Some(&(text, precedence, step)) =
                OPERATORS.iter().find(|(text, ..)| cursor.rest().starts_with(text.as_bytes()))
            && precedence > floor
        {
            cursor.advance(text.len());
            left = left.combined(step, self.operation(cursor, precedence, depth + 1)?);
        }
        Ok(left)
    }

    fn operand(&mut self, cursor: &mut Cursor, depth: u32) -> Result<Expression> {
        let position = cursor.skip_spaces().position();
        if depth > MAX_DEPTH {
            return Err(cursor.error(format!("this expression nests more than {MAX_DEPTH} deep")));
        }
        if let Some(function) = self.function(cursor) {
            let mut argument = self.operand(cursor, depth + 1)?;
            argument.steps.push(Step::Call(function));
            return Ok(Expression { position, ..argument });
        }
        let step = match cursor.peek() {
            Some(b'(') => {
                cursor.advance(1);
                let inside = self.operation(cursor, 0, depth + 1)?;
                return cursor.expect(")").map(|()| Expression { position, ..inside });
            }
            Some(sign @ (b'+' | b'-')) => {
                cursor.advance(1);
                let step = if sign == b'+' { Step::Add } else { Step::Subtract };
                return Ok(Expression::number(0, position).combined(step, self.operand(cursor, depth + 1)?));
            }
            Some(b'\'') => {
                cursor.advance(1);
                let byte = cursor.character()?;
                cursor.eat_here("'");
                Step::Number(byte.into())
            }
            Some(b'0'..=b'9') => self.numeral(cursor)?,
            _ => self.mention(cursor)?,
        };
        Ok(Expression { steps: smallvec![step], position })
    }

    /// Passes a prefix operator, or the name of one of the target's functions.
    fn function(&self, cursor: &mut Cursor) -> Option<&'static Term> {
        const ARGUMENT: Term = Term::Line(LinePart::Field(0));
        if cursor.eat_here("~") {
            return Some(&Term::Unary(UnaryOperator::Complement, &ARGUMENT));
        }
        if cursor.eat_here("!") {
            return Some(&Term::Unary(UnaryOperator::Not, &ARGUMENT));
        }
        self.settings.target.description.dialect.functions.iter().find_map(|(name, function)| {
            let mut after = *cursor;
            (after.eat_here(name) && after.peek() == Some(b'(')).then(|| *cursor = after).map(|()| function)
        })
    }

    /// A number, or a mention of a numbered label.
    fn numeral(&mut self, cursor: &mut Cursor) -> Result<Step> {
        let start = *cursor;
        let word = cursor.take_while(|byte| is_in_name(byte) && byte != b'.');
        let (digits, radix) = match word {
            [number @ .., b'f'] if number.iter().all(u8::is_ascii_digit) => {
                return self.symbols.forward(number, start.position()).map(Step::Symbol);
            }
            [number @ .., b'b'] if number.iter().all(u8::is_ascii_digit) => {
                let found = self.symbols.backward(number).map(Step::Symbol);
                return found.ok_or_else(|| start.error("no label with this number comes before"));
            }
            [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
            [b'0', b'b' | b'B', digits @ ..] => (digits, 2),
            [b'0', ..] => (word, 8),
            _ => (word, 10),
        };
        let text = String::from_utf8_lossy(digits);
        let number = u64::from_str_radix(text.trim_end_matches(['u', 'U', 'l', 'L']), radix);
        number.map(|number| Step::Number(number as i64)).map_err(|_| start.error("this is no number of 64 bits"))
    }

    fn mention(&mut self, cursor: &mut Cursor) -> Result<Step> {
        let start = *cursor;
        let name = cursor.name().ok_or_else(|| start.error("expected a number or a symbol"))?;
        match start.peek() == Some(b'.') && name.len() == 1 {
            true => self.mark(start.position()).map(Step::Symbol),
            false => self.symbols.named(&name, start.position()).map(Step::Symbol),
        }
    }

    /// A nameless symbol for the current place.
    pub fn mark(&mut self, position: Position) -> Result<SymbolId> {
        self.symbols.add(Definition::At(self.sections.here()), position)
    }
}
