//! Terms over bit vectors. Equal terms are one node and constants fold, so most addresses and loop counters are known
//! without the solver. A condition is a vector of one bit.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Write;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Shl, Shr, Sub};

use num_bigint::{BigInt, BigUint};

kerf_ir::named_enum! {
    /// An operator of SMT-LIB.
    Operator {
        Add = "bvadd", Sub = "bvsub", Mul = "bvmul", And = "bvand", Or = "bvor", Xor = "bvxor",
        Shl = "bvshl", LShr = "bvlshr", AShr = "bvashr",
        UDiv = "bvudiv", URem = "bvurem", SDiv = "bvsdiv", SRem = "bvsrem",
        Equal = "=", Below = "bvult", Concat = "concat",
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    Constant(BigUint),
    /// The number sets it apart from all others.
    Unknown(usize),
    Binary(Operator, usize, usize),
    /// The bits of a term from the given one on.
    Extract(usize, u32),
    SignExtend(usize),
    Choice(usize, usize, usize),
}

/// The terms of one problem, each with its width. A term comes after its operands.
#[derive(Default)]
pub struct Terms {
    nodes: RefCell<Vec<(Node, u32)>>,
    ids: RefCell<HashMap<(Node, u32), usize>>,
}

/// One term.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    pub terms: &'a Terms,
    id: usize,
    pub width: u32,
}

impl PartialEq for Bits<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

fn ones(width: u32) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

impl Terms {
    fn node(&self, node: Node, width: u32) -> Bits<'_> {
        let id = *self.ids.borrow_mut().entry((node, width)).or_insert_with_key(|key| {
            self.nodes.borrow_mut().push(key.clone());
            self.count() - 1
        });
        Bits { terms: self, id, width }
    }

    pub fn count(&self) -> usize {
        self.nodes.borrow().len()
    }

    pub fn constant(&self, number: impl Into<BigInt>, width: u32) -> Bits<'_> {
        self.node(Node::Constant((number.into() & BigInt::from(ones(width))).into_parts().1), width)
    }

    pub fn truth(&self, holds: bool) -> Bits<'_> {
        self.constant(holds, 1)
    }

    pub fn unknown(&self, width: u32) -> Bits<'_> {
        self.node(Node::Unknown(self.count()), width)
    }

    /// The declarations and definitions that `roots` need.
    pub fn script(&self, roots: &[Bits<'_>]) -> String {
        let nodes = self.nodes.borrow();
        let mut is_needed = vec![false; nodes.len()];
        let mut pending: Vec<_> = roots.iter().map(|root| root.id).collect();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_needed[id], true) {
                match nodes[id].0 {
                    Node::Constant(_) | Node::Unknown(_) => {}
                    Node::Extract(inner, _) | Node::SignExtend(inner) => pending.push(inner),
                    Node::Binary(_, left, right) => pending.extend([left, right]),
                    Node::Choice(condition, first, second) => pending.extend([condition, first, second]),
                }
            }
        }
        let mut script = String::new();
        for (id, (node, width)) in nodes.iter().enumerate().filter(|&(id, _)| is_needed[id]) {
            let body = match node {
                Node::Unknown(_) => {
                    _ = writeln!(script, "(declare-const t{id} (_ BitVec {width}))");
                    continue;
                }
                Node::Constant(number) => format!("(_ bv{number} {width})"),
                Node::Binary(test @ (Operator::Equal | Operator::Below), left, right) => {
                    format!("(ite ({} t{left} t{right}) #b1 #b0)", test.name())
                }
                Node::Binary(operator, left, right) => format!("({} t{left} t{right})", operator.name()),
                Node::Extract(inner, low) => format!("((_ extract {} {low}) t{inner})", low + width - 1),
                Node::SignExtend(inner) => format!("((_ sign_extend {}) t{inner})", width - nodes[*inner].1),
                Node::Choice(condition, first, second) => format!("(ite (= t{condition} #b1) t{first} t{second})"),
            };
            _ = writeln!(script, "(define-fun t{id} () (_ BitVec {width}) {body})");
        }
        script
    }
}

impl<'a> Bits<'a> {
    /// What a script calls it.
    pub fn name(self) -> String {
        format!("t{}", self.id)
    }

    fn node(self) -> Node {
        self.terms.nodes.borrow()[self.id].0.clone()
    }

    fn sibling(self, id: usize) -> Self {
        Self { id, width: self.terms.nodes.borrow()[id].1, ..self }
    }

    pub fn known(self) -> Option<BigUint> {
        if let Node::Constant(number) = self.node() { Some(number) } else { None }
    }

    pub fn is_zero(self) -> bool {
        self.known() == Some(BigUint::ZERO)
    }

    /// A constant of the same width.
    pub fn like(self, number: impl Into<BigInt>) -> Self {
        self.terms.constant(number, self.width)
    }

    pub fn apply(self, operator: Operator, other: Self) -> Self {
        use Operator::*;
        let width = match operator {
            Equal | Below => 1,
            Concat => self.width + other.width,
            _ => self.width,
        };
        let commutes = matches!(operator, Add | Mul | And | Or | Xor | Equal);
        let is_swapped = commutes && (self.known().is_some(), self.id) > (other.known().is_some(), other.id);
        let (left, right) = if is_swapped { (other, self) } else { (self, other) };
        match left.known().zip(right.known()).and_then(|(a, b)| fold(operator, a, b, right.width)) {
            Some(number) => self.terms.constant(number, width),
            None => left
                .simplify(operator, right)
                .unwrap_or_else(|| self.terms.node(Node::Binary(operator, left.id, right.id), width)),
        }
    }

    fn simplify(self, operator: Operator, right: Self) -> Option<Self> {
        use Operator::*;
        let is_ones = right.known() == Some(ones(right.width));
        Some(match (operator, self.node(), right.node()) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, ..) if right.is_zero() => self,
            (And | Mul, ..) if right.is_zero() => right,
            (And, ..) if is_ones || self == right => self,
            (Or, ..) if is_ones || self == right => right,
            (Equal, ..) if self == right => self.terms.truth(true),
            (Xor, Node::Binary(Xor, inner, same), _) if same == right.id => self.sibling(inner),
            // Two ways that part at one branch meet again.
            (Or, _, Node::Binary(Xor, inner, one)) if inner == self.id && self.sibling(one) == self.like(-1) => {
                self.like(-1)
            }
            (Concat, Node::Extract(whole, high), Node::Extract(same, low))
                if whole == same && high == low + right.width =>
            {
                self.sibling(whole).extract(low, self.width + right.width)
            }
            _ => return None,
        })
    }

    pub fn extract(self, low: u32, width: u32) -> Self {
        match self.node() {
            _ if width == self.width => self,
            Node::Constant(number) => self.terms.constant(number >> low, width),
            Node::Extract(inner, start) => self.sibling(inner).extract(start + low, width),
            Node::Binary(Operator::Concat, _, below) if low + width <= self.sibling(below).width => {
                self.sibling(below).extract(low, width)
            }
            Node::Binary(Operator::Concat, above, below) if low >= self.sibling(below).width => {
                self.sibling(above).extract(low - self.sibling(below).width, width)
            }
            _ => self.terms.node(Node::Extract(self.id, low), width),
        }
    }

    pub fn bit(self, index: u32) -> Self {
        self.extract(index, 1)
    }

    pub fn sign(self) -> Self {
        self.bit(self.width - 1)
    }

    /// The same with `low` below it.
    pub fn above(self, low: Self) -> Self {
        self.apply(Operator::Concat, low)
    }

    /// Extends or truncates.
    pub fn resize(self, width: u32, is_signed: bool) -> Self {
        match width.checked_sub(self.width) {
            None | Some(0) => self.extract(0, width),
            Some(spare) if !is_signed => self.terms.constant(0, spare).above(self),
            Some(spare) if self.known().is_some() => (-self.sign().resize(spare, false)).above(self),
            Some(_) => self.terms.node(Node::SignExtend(self.id), width),
        }
    }

    pub fn equals(self, other: Self) -> Self {
        self.apply(Operator::Equal, other)
    }

    pub fn less(self, other: Self, is_signed: bool) -> Self {
        let flip = self.like(BigInt::from(is_signed) << (self.width - 1));
        (self ^ flip).apply(Operator::Below, other ^ flip)
    }

    /// Whether it is at least `limit`, which may be beyond its width.
    pub fn reaches(self, limit: u32) -> Self {
        let wide = self.resize(self.width.max(u32::BITS), false);
        !wide.less(wide.like(limit), false)
    }

    /// `first` where this condition holds, else `second`.
    pub fn choose(self, first: Self, second: Self) -> Self {
        match self.known() {
            Some(known) if known == BigUint::ZERO => second,
            None if first != second => self.terms.node(Node::Choice(self.id, first.id, second.id), first.width),
            _ => first,
        }
    }
}

/// `width` is that of `b`.
fn fold(operator: Operator, a: BigUint, b: BigUint, width: u32) -> Option<BigInt> {
    let amount = u32::try_from(&b).unwrap_or(width).min(width);
    let sign = BigInt::from(a.bit(u64::from(width) - 1)) << width;
    let (a, b) = (BigInt::from(a), BigInt::from(b));
    Some(match operator {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mul => a * b,
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
        Operator::Shl => a << amount,
        Operator::LShr => a >> amount,
        Operator::AShr => (a - sign) >> amount,
        Operator::Equal => (a == b).into(),
        Operator::Below => (a < b).into(),
        Operator::Concat => a << width | b,
        Operator::UDiv | Operator::URem | Operator::SDiv | Operator::SRem => return None,
    })
}

macro_rules! operators {
    ($($trait:ident $method:ident $operator:ident,)*) => {$(
        impl $trait for Bits<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.apply(Operator::$operator, other)
            }
        }
    )*};
}

operators! { Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr LShr, }

impl Not for Bits<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ self.like(-1)
    }
}

impl Neg for Bits<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.like(0) - self
    }
}
