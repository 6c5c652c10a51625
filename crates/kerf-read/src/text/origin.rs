//! Finds the global and the source line that a position in text belongs to.

use kerf_ir::debug::{Location, NodeId, Nodes};
use kerf_ir::{GlobalId, Module, Position};

use super::lexer::Kind;
use super::outline::Entity;
use super::{Outline, Scope};
use crate::llvm::Types;
use crate::origin::Owners;
use crate::{Origin, Result};

pub(crate) fn origins(source: &[u8], types: &mut Types, positions: &[Position]) -> Result<Vec<Option<Origin>>> {
    let mut scope = Scope::new(Outline::new(source)?, types, &mut Module::default())?;
    let nodes = scope.read_source().ok().flatten().unwrap_or_default().nodes;
    let stretch = |(index, entity): (usize, &Entity)| {
        (entity.start.min(entity.name.position).0..entity.end.0, GlobalId::new(index))
    };
    let owners = Owners::new(scope.outline.globals.iter().enumerate().map(stretch).collect());
    Ok(positions.iter().map(|&position| Some(scope.origin(owners.at(position)?, &nodes, position))).collect())
}

impl Scope<'_> {
    fn origin(&self, owner: GlobalId, nodes: &Nodes, position: Position) -> Origin {
        let entity = &self.outline.globals[owner.index()];
        let (function, location) = (self.next_description(entity.start), nodes.get(self.next_description(position)));
        let is_location = location.kind == kerf_ir::debug::Kind::Location;
        let location = if is_location { Location::of(location) } else { Location::NONE };
        Origin::new(&entity.name.unescaped(), nodes, function, location)
    }

    /// The node of the first `!dbg` from `start` on, unless something else is defined before it.
    fn next_description(&self, start: Position) -> NodeId {
        let mut parser = self.parser(start);
        loop {
            let token = parser.tokens.take();
            match (token.kind, token.text) {
                (Kind::Metadata, b"dbg") => return parser.node_id().unwrap_or(NodeId::NONE),
                (Kind::Word, b"define" | b"declare") if token.position > start => return NodeId::NONE,
                (Kind::Equals | Kind::Label | Kind::End | Kind::Invalid, _) => return NodeId::NONE,
                _ => {}
            }
        }
    }
}
