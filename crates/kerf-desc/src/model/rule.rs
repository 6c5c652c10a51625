//! Rules: a typed pattern over the IR, and the instructions that replace it.

use kerf_ir::{Op, Type};
use kerf_target::Requirement;

use super::{FieldKind, Layout, Term};
use crate::source::Place;

/// What an IR value must look like. Variables are numbered within their rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Anything.
    Any,
    /// What the inner pattern takes; the variable gets the value.
    Bind(usize, Box<Pattern>),
    /// The same value as a variable bound further left.
    Same(usize),
    /// A constant with this number in every lane.
    Literal(i64),
    /// A constant whose number a field of this kind holds; the variable gets the number.
    Immediate(usize, FieldKind),
    /// A constant of any kind but an address.
    AnyConstant,
    /// What an operand's arms take; its registers and fields go to consecutive variables from the given one.
    Operand(usize, usize),
    /// A result that the instruction just before leaves in the flags; the inner pattern takes the condition code.
    Flag(Box<Pattern>),
    /// An operation.
    Node(Box<Node>),
}

/// The forms that a node takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// All.
    Any,
    /// One.
    Exactly(u8),
    /// Those that have a number here, which goes to the variable.
    Mapped(usize, Vec<Option<i64>>),
}

/// What a node says about an instruction's data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Data {
    /// Nothing.
    Any,
    /// It is a number that a literal or an immediate takes.
    Number(Pattern),
    /// The variable gets a reference to its symbol or jump table.
    Reference(usize),
    /// The variables get its slot, as a base register, and its offset.
    Slot(usize, usize),
    /// Its mask is one of these; the variable gets the number of the first that fits.
    Masks(Option<usize>, Vec<u8>),
    /// It is the intrinsic with this name.
    Intrinsic(String),
}

/// An operation in a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// The operation.
    pub op: Op,
    /// Its `T` and `U`, or [`Type::VOID`].
    pub types: [Type; 2],
    /// Its form.
    pub form: Form,
    /// Its operands, with their types.
    pub args: Vec<(Type, Pattern)>,
    /// Its data.
    pub data: Data,
    /// Which accesses it takes, if it is one.
    pub accesses: Accesses,
}

/// The accesses that a node takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accesses {
    /// Those in address space 0. Below the root, only loads that are neither volatile nor atomic.
    Ordinary,
    /// Those in any address space, since the rule's condition asks for it. Only the root has this.
    AnySpace,
    /// Volatile loads too, which the rule's instructions then make. Only a node below the root has this.
    Volatile,
}

impl Pattern {
    /// The pattern under any bindings.
    pub fn unbound(&self) -> &Pattern {
        match self {
            Pattern::Bind(_, inner) => inner.unbound(),
            _ => self,
        }
    }

    /// Whether the operand with this index takes some part of it.
    pub fn takes_operand(&self, operand: usize) -> bool {
        match self.unbound() {
            Pattern::Operand(taker, _) => *taker == operand,
            Pattern::Node(node) => node.args.iter().any(|(_, arg)| arg.takes_operand(operand)),
            _ => false,
        }
    }

    /// The operation at its root.
    pub fn node(&self) -> Option<&Node> {
        match self.unbound() {
            Pattern::Node(node) => Some(node),
            _ => None,
        }
    }
}

/// One thing that a rule does.
#[derive(Clone, Debug)]
pub enum Step {
    /// Emits an instruction.
    Emit {
        /// Which.
        instruction: usize,
        /// Its register operands. In a rule those that it writes are left out.
        registers: Vec<Term>,
        /// Its fields.
        fields: Vec<Term>,
        /// In a rule, the first of the consecutive variables that get the registers that it writes.
        results: usize,
        /// In an expansion, what must hold for it to be emitted.
        condition: Option<Term>,
        /// Where the instruction is named.
        place: Place,
    },
    /// Makes an operand from a value, into consecutive variables.
    Convert {
        /// Which operand.
        operand: usize,
        /// The value.
        value: Term,
        /// The first variable.
        results: usize,
    },
    /// Runs a sequence.
    Run {
        /// Which.
        sequence: usize,
        /// Its registers, then its fields.
        args: Vec<Term>,
        /// The first of the consecutive variables that get its results.
        results: usize,
    },
}

impl Step {
    /// The instruction that it emits.
    pub fn instruction(&self) -> Option<usize> {
        if let Step::Emit { instruction, .. } = self { Some(*instruction) } else { None }
    }
}

/// Where a rule leaves a result.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// In a register, or for an operand's arm, a field.
    Term(Term),
    /// In the flags.
    Flag,
}

impl Outcome {
    /// Its term, unless it is in the flags.
    pub fn term(&self) -> Option<&Term> {
        if let Outcome::Term(term) = self { Some(term) } else { None }
    }
}

/// A pattern and what replaces it.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The type that the root is looked up by: its `T`.
    pub ty: Type,
    /// What it replaces.
    pub pattern: Pattern,
    /// What its variables must satisfy.
    pub conditions: Vec<Term>,
    /// When it applies.
    pub requires: Requirement,
    /// What it does.
    pub steps: Vec<Step>,
    /// Where it leaves its results.
    pub outcomes: Vec<Outcome>,
    /// The cost of its instructions.
    pub cost: u8,
    /// Whether it follows from another, so that it is no mistake if it never fires.
    pub is_implied: bool,
    /// The instruction whose `does` or `means` it is.
    pub meaning_of: Option<usize>,
    /// Where it is written.
    pub place: Place,
}

/// Instructions under a name, for rules and for the selector's own use.
#[derive(Debug)]
pub struct Sequence {
    /// Its name.
    pub name: String,
    /// Its parameters; their registers, then their fields, are the first variables.
    pub layout: Layout,
    /// What it does.
    pub steps: Vec<Step>,
    /// Its results, each with its type if it is a register.
    pub results: Vec<(Term, Option<Type>)>,
    /// What its instructions require.
    pub requires: Requirement,
    /// The cost of its instructions.
    pub cost: u8,
}

impl Rule {
    /// What it selects: an operation on a type, and if that is an intrinsic its name. Such rules are tried together.
    pub fn root(&self) -> (Option<Op>, Option<&str>, Type) {
        let node = self.pattern.node();
        let name = node.and_then(|node| if let Data::Intrinsic(name) = &node.data { Some(&**name) } else { None });
        (node.map(|node| node.op), name, self.ty)
    }
}
