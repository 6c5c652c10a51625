//! A description as it is written, with its families written out.

use crate::model::{BinaryOperator, UnaryOperator};
use crate::source::{Error, Place, Result};

/// A name, number or string, and where it stands.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub place: Place,
}

impl Name {
    pub fn is_not(&self, what: &str) -> Error {
        self.place.error(format!("`{}` is not {what}", self.text)).suspecting(&self.text)
    }

    pub fn is_taken<T>(&self) -> Result<T> {
        self.place.fail(format!("`{}` is already defined", self.text))
    }

    /// The value of a decimal, `0x` or `0b` number.
    pub fn number<T: TryFrom<u64>>(&self) -> Result<T> {
        let digits = self.text.replace('_', "");
        let parsed = match digits.split_at_checked(2) {
            Some(("0x", rest)) => u64::from_str_radix(rest, 16),
            Some(("0b", rest)) => u64::from_str_radix(rest, 2),
            _ => digits.parse(),
        };
        parsed.ok().and_then(|number| T::try_from(number).ok()).ok_or_else(|| self.is_not("a number in range"))
    }
}

/// A pattern, a computation or a piece of an encoding: which, depends on where it stands.
#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Number(Name),
    Text(Name),
    Name(Name),
    /// `name.member`
    Member(Name, Name),
    Call(Call),
    /// `name: Kind`
    Typed(Name, Name),
    /// `value:width`
    Sized(Box<Expr>, u32),
    /// `name @ pattern`
    Bind(Name, Box<Expr>),
    Unary(UnaryOperator, Box<Expr>),
    Binary(BinaryOperator, Box<Expr>, Box<Expr>),
    /// `(a, b)`
    Tuple(Vec<Expr>),
    /// `[a, b]`
    List(Vec<Expr>),
}

/// `name.form<arguments>(args)`
#[derive(Clone, Debug)]
pub struct Call {
    pub path: Path,
    pub form: Option<Box<Expr>>,
    pub args: Vec<Expr>,
}

/// `name<arguments>`
#[derive(Clone, Debug)]
pub struct Path {
    pub name: Name,
    pub arguments: Vec<Name>,
}

impl Path {
    /// The whole path as one name.
    pub fn joined(&self) -> Name {
        let arguments: Vec<_> = self.arguments.iter().map(|argument| argument.text.as_str()).collect();
        let suffix = if arguments.is_empty() { String::new() } else { format!("<{}>", arguments.join(", ")) };
        Name { text: format!("{}{suffix}", self.name.text), place: self.name.place }
    }
}

/// Features that must be present (true) or absent (false).
pub type Requires = Vec<(Name, bool)>;

#[derive(Clone, Debug)]
pub enum Item {
    Machine { name: Name, pointer: Name, order: Name },
    Feature { name: Name, spelling: Name, implies: Vec<Name> },
    Processor { names: Vec<Name>, features: Vec<Name> },
    Register { name: Name, encoding: Expr, dwarf: Expr, units: Vec<Name>, views: Vec<(Name, Name)> },
    Class { name: Name, bytes: Option<Name>, members: Vec<(Name, Name)> },
    Type { types: Vec<Name>, class: Name, view: Option<Name>, requires: Requires },
    Convention { name: Name, requires: Requires, settings: Settings },
    Variant { name: Name, requires: Requires, settings: Settings },
    Frame { requires: Requires, settings: Settings },
    Wave(Name, Settings),
    Target(Settings),
    Object { requires: Requires, settings: Settings },
    Relocation(Relocation),
    Dialect(Settings),
    Function { name: Name, param: Name, value: Expr },
    Mention { kind: Name, unit: Option<Name>, modifiers: Name, template: Name, condition: Option<Expr> },
    Constraint { letter: Name, class: Name },
    Specifier { name: Name, syntax: Name },
    Names { name: Name, words: Vec<Name> },
    Map { name: Name, entries: Vec<(Name, Expr)> },
    Extern(Vec<Name>),
    Sigil(Name),
    Keeps { ty: Name, op: Name, wide: Name },
    Flag { op: Name, code: Expr },
    Copies { class: Name, bytes: Name, instructions: Vec<Path>, requires: Requires },
    Operand(Entry),
    Instruction(Entry),
    Rule(Rule),
    Rewrite(Rewrite),
    Sequence { name: Name, params: Vec<Param>, body: Body },
}

/// Keys, each with its words.
pub type Settings = Vec<(Name, Vec<Name>)>;

#[derive(Clone, Debug)]
pub struct Relocation {
    pub name: Name,
    pub number: Name,
    pub kind: Name,
    pub field: Vec<Expr>,
    pub condition: Option<Expr>,
    pub spelling: Option<Name>,
}

/// An operand or an instruction.
#[derive(Clone, Debug)]
pub struct Entry {
    pub path: Path,
    pub params: Vec<Param>,
    pub clauses: Vec<(Place, Clause)>,
}

/// What an instruction does with a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Reads it.
    In,
    /// Writes it.
    Out,
    /// Writes it before it has read all others.
    Early,
}

/// `out name: kind? in place = tie or Address`
#[derive(Clone, Debug)]
pub struct Param {
    pub direction: Direction,
    pub name: Name,
    pub kind: Name,
    pub is_optional: bool,
    pub place: Option<Name>,
    pub tie: Option<Name>,
    /// The addressing operand of its memory form, and whether that needs an aligned address.
    pub memory: Option<(Name, bool)>,
}

#[derive(Clone, Debug)]
pub enum Clause {
    Requires(Requires),
    Does { results: Vec<Name>, pattern: Expr, condition: Option<Expr> },
    Means { results: Vec<Name>, pattern: Expr },
    Syntax { template: Name, condition: Option<Expr> },
    Encode { groups: Vec<Vec<Expr>>, condition: Option<Expr> },
    Where(Expr),
    Has(Vec<Name>),
    Cost(Name),
    Expands(Body),
    Inverse(Expr),
    Reaches { low: Expr, high: Expr, longer: Option<Path> },
    Frame { base: Name, offset: Name, bytes: Option<Name> },
    Tests(Name),
    Spares(Vec<Name>),
    InMemory,
    Match(Rule),
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub pattern: Expr,
    pub condition: Option<Expr>,
    pub requires: Requires,
    pub arrow: Place,
    pub body: Body,
}

/// A rule on allocated instructions.
#[derive(Clone, Debug)]
pub struct Rewrite {
    /// Whether it applies to unoptimized code too.
    pub is_always: bool,
    pub pattern: Vec<Expr>,
    /// How many instructions stand before the `..` of the pattern.
    pub pattern_gap: Option<usize>,
    pub condition: Option<Expr>,
    pub requires: Requires,
    pub arrow: Place,
    pub body: Body,
    /// The same for the body.
    pub result_gap: Option<usize>,
}

/// Statements; the last one gives the results.
pub type Body = Vec<Statement>;

/// `let names = value`, or a value alone.
#[derive(Clone, Debug)]
pub struct Statement {
    pub names: Vec<Name>,
    pub value: Expr,
    pub condition: Option<Expr>,
}
