//! Finds what a position in a module is part of, for a message. It reads the module anew, so that compiling keeps
//! nothing for the sake of errors.

use std::ops::Range;

use kerf_ir::debug::{Field, Location, NodeId, Nodes};
use kerf_ir::{GlobalId, Position};

use crate::llvm::{DataLayout, Types};
use crate::{bitcode, text};

/// The function or variable that a position is in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// Its name: as in the source if debug information has it, and else that of its symbol.
    pub name: String,
    /// The source's file and line, if debug information has them.
    pub line: Option<(String, u32)>,
}

impl Origin {
    /// `function` describes the global called `symbol`, and `location` the instruction. Either may be none.
    pub(crate) fn new(symbol: &[u8], nodes: &Nodes, function: NodeId, location: Location) -> Self {
        let (function, lossy) = (nodes.get(function), |text| String::from_utf8_lossy(text).into_owned());
        let (scope, line) = match location.line {
            0 => (function, function.number(Field::Line) as u32),
            line => (nodes.get(location.scope), line),
        };
        let (name, file) = (function.text(Field::Name), scope.node(Field::File).text(Field::FileName));
        Self {
            name: lossy(if name.is_empty() { symbol.strip_prefix(&[1]).unwrap_or(symbol) } else { name }),
            line: (line != 0 && !file.is_empty()).then(|| (lossy(file), line)),
        }
    }
}

/// The stretches of a module that belong to its globals. They do not overlap.
pub(crate) struct Owners(Vec<(Range<u32>, GlobalId)>);

impl Owners {
    pub fn new(mut stretches: Vec<(Range<u32>, GlobalId)>) -> Self {
        stretches.sort_by_key(|(stretch, _)| stretch.start);
        Self(stretches)
    }

    pub fn at(&self, Position(offset): Position) -> Option<GlobalId> {
        let (stretch, owner) = self.0[..self.0.partition_point(|(stretch, _)| stretch.start <= offset)].last()?;
        stretch.contains(&offset).then_some(*owner)
    }
}

/// The origin of each of `positions` in a module of LLVM's text or bitcode, as far as that can be read.
pub fn origins(source: &[u8], positions: &[Position]) -> Vec<Option<Origin>> {
    let mut types = Types::new(DataLayout::default());
    let find = if bitcode::is_bitcode(source) { bitcode::origins } else { text::origins };
    let is_addressable = u32::try_from(source.len()).is_ok();
    is_addressable.then(|| find(source, &mut types, positions).ok()).flatten().unwrap_or(vec![None; positions.len()])
}
