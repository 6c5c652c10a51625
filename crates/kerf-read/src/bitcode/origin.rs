//! Finds the global and the source line that a position in bitcode belongs to.

use kerf_ir::debug::{Location, NodeId, Nodes};
use kerf_ir::{Module, Position};

use super::codes::{attachment, block, instruction};
use super::globals::Definition;
use super::stream::{Entry, Record};
use super::{Outline, Scope};
use crate::llvm::Types;
use crate::{Origin, Result};

pub(crate) fn origins(source: &[u8], types: &mut Types, positions: &[Position]) -> Result<Vec<Option<Origin>>> {
    let mut module = Module::default();
    let (scope, _) = Scope::new(Outline::new(source)?, types, &mut module)?;
    let nodes = module.source.take().unwrap_or_default().nodes;
    Ok(positions.iter().map(|&position| scope.origin(&module, &nodes, position)).collect())
}

impl Scope<'_> {
    fn origin(&self, module: &Module, nodes: &Nodes, position: Position) -> Option<Origin> {
        let is_in_body = |definition: &Definition| {
            let offset = position.0.checked_sub(definition.body.position().0);
            offset.is_some_and(|offset| offset as usize <= definition.body.len() / 8)
        };
        let (id, global) = module
            .globals()
            .find(|(id, global)| global.position == position || self.definitions.get(id).is_some_and(is_in_body))?;
        let described = self.definitions.get(&id).and_then(|definition| self.describe(definition, position).ok());
        let (function, location) = described.unwrap_or((NodeId::NONE, Location::NONE));
        Some(Origin::new(&global.name, nodes, function, location))
    }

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
