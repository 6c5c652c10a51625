//! Lets functions that differ only in their numbers share one body, which keeps a target quick to build and small.

use std::collections::HashMap;
use std::fmt::Display;

use super::list;

const MARK: char = '\u{1}';

/// Spells a number that may differ between the functions that share a body. It has the type `i64`.
pub fn varying(number: impl Display) -> String {
    format!("{MARK}{number}{MARK}")
}

/// A body with each varying number written out.
pub fn unshared(body: &str) -> String {
    let piece = |(index, piece): (usize, &str)| if index % 2 == 0 { piece.to_owned() } else { literal(piece) };
    body.split(MARK).enumerate().map(piece).collect()
}

fn literal(number: &str) -> String {
    format!("({number}i64)")
}

/// Functions with one signature.
pub struct Family {
    name: &'static str,
    /// The parameters before the constants, and what follows the parameters.
    signature: (&'static str, &'static str),
    shapes: Vec<Shape>,
    shape_of: HashMap<Vec<String>, usize>,
}

struct Shape {
    /// The text around the numbers.
    pieces: Vec<String>,
    /// The numbers of each function that has this shape.
    members: Vec<Vec<String>>,
}

/// A function of a [`Family`].
#[derive(Clone, Copy)]
pub struct Member {
    shape: usize,
    index: usize,
}

impl Shape {
    /// For each number, its place among the constants, unless all members agree on it; and which number each
    /// constant is.
    fn columns(&self) -> (Vec<Option<usize>>, Vec<usize>) {
        let column = |position: usize| self.members.iter().map(move |member| &member[position]);
        let mut kept: Vec<usize> = Vec::new();
        let mut place = |position: usize| {
            if column(position).all(|number| *number == self.members[0][position]) {
                return None;
            }
            kept.iter().position(|&earlier| column(earlier).eq(column(position))).or_else(|| {
                kept.push(position);
                Some(kept.len() - 1)
            })
        };
        let places = (0..self.members[0].len()).map(&mut place).collect();
        (places, kept)
    }
}

/// The source of a family, and how to refer to its functions.
pub struct Written {
    pub source: String,
    references: Vec<Vec<String>>,
}

impl Written {
    /// An expression of the type `Generated`.
    pub fn reference(&self, member: Member) -> String {
        self.references[member.shape][member.index].clone()
    }
}

impl Family {
    pub fn new(name: &'static str, params: &'static str, result: &'static str) -> Self {
        Self { name, signature: (params, result), shapes: Vec::new(), shape_of: HashMap::new() }
    }

    pub fn add(&mut self, body: &str) -> Member {
        let pieces: Vec<_> = body.split(MARK).step_by(2).map(str::to_owned).collect();
        let shape = *self.shape_of.entry(pieces.clone()).or_insert_with(|| {
            self.shapes.push(Shape { pieces, members: Vec::new() });
            self.shapes.len() - 1
        });
        let members = &mut self.shapes[shape].members;
        members.push(body.split(MARK).skip(1).step_by(2).map(str::to_owned).collect());
        Member { shape, index: members.len() - 1 }
    }

    pub fn write(&self) -> Written {
        let (mut source, mut references) = (String::new(), Vec::new());
        for (index, shape) in self.shapes.iter().enumerate() {
            let (name, (params, result), (places, kept)) = (self.name, self.signature, shape.columns());
            source += &format!("fn {name}_{index}({params}, k: &[i64]) {result} {{\n");
            source += &format!("let k = &k[..{}];\n", kept.len());
            for (position, piece) in shape.pieces.iter().enumerate() {
                source += piece;
                source += &match places.get(position) {
                    Some(Some(place)) => format!("k[{place}]"),
                    Some(None) => literal(&shape.members[0][position]),
                    None => "}\n".to_owned(),
                };
            }
            let reference = |member: &Vec<String>| {
                format!(
                    "Generated {{ run: {name}_{index}, constants: &[{}] }}",
                    list(&kept, |&position| member[position].clone())
                )
            };
            references.push(shape.members.iter().map(reference).collect());
        }
        Written { source, references }
    }
}
