//! Finds the global and the source line that a position in bitcode belongs to.

use kerf_ir::debug::{Location, NodeId};
use kerf_ir::{GlobalKind, Module, Position};

use super::codes::{attachment, block, instruction};
use super::globals::Definition;
use super::stream::{Entry, Record};
use super::{Outline, Scope};
use crate::llvm::Types;
use crate::origin::Owners;
use crate::{Origin, Result};

pub(crate) fn origins(source: &[u8], types: &mut Types, positions: &[Position]) -> Result<Vec<Option<Origin>>> {
    let mut module = Module::default();
    let (scope, _) = Scope::new(Outline::new(source)?, types, &mut module)?;
    let nodes = module.source.take().unwrap_or_default().nodes;
    let stretch = |start: Position, bytes: usize| start.0..start.0.saturating_add(bytes as u32);
    let headers = module.globals().filter(|(_, global)| !matches!(global.kind, GlobalKind::Label { .. }));
    let headers = headers.map(|(id, global)| (stretch(global.position, 1), id));
    let bodies =
        scope.definitions.iter().map(|(&id, Definition { body, .. })| (stretch(body.position(), body.len() / 8), id));
    let owners = Owners::new(headers.chain(bodies).collect());
    let origin = |&position: &Position| {
        let owner = owners.at(position)?;
        let described = scope.definitions.get(&owner).and_then(|definition| scope.describe(definition, position).ok());
        let (function, location) = described.unwrap_or((NodeId::NONE, Location::NONE));
        Some(Origin::new(&module.globals.get(owner.index())?.name, &nodes, function, location))
    };
    Ok(positions.iter().map(origin).collect())
}

impl Scope<'_> {
    /// The node that describes a function, and the location of its instruction at `position`.
    fn describe(&self, definition: &Definition, position: Position) -> Result<(NodeId, Location)> {
        let node_id = |number| self.node_id(definition.first_node, number);
        let (mut cursor, mut record) = (definition.body.enter(&self.outline.info), Record::default());
        let (mut function, mut found, mut latest) = (NodeId::NONE, Location::NONE, Location::NONE);
        let mut follows_position = false;
        loop {
            match cursor.next(&mut record)? {
                Entry::Record if matches!(record.code, instruction::LOCATION | instruction::SAME_LOCATION) => {
                    if record.code == instruction::LOCATION {
                        latest = self.location(definition.first_node, &mut record);
                    }
                    found = if follows_position { latest } else { found };
                }
                Entry::Record => follows_position = record.position == position,
                Entry::Block(inner) if inner.id == block::ATTACHMENTS => {
                    inner.records(&self.outline.info, |record| {
                        if let (pairs, []) = record.operands.as_chunks() {
                            let description = pairs.iter().find(|[kind, _]| *kind == attachment::DEBUG);
                            function = description.map_or(function, |&[_, node]| node_id(node));
                        }
                        Ok(())
                    })?
                }
                Entry::Block(_) => {}
                Entry::End => return Ok((function, found)),
            }
        }
    }
}
