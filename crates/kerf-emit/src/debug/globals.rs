//! What a unit lists for itself: its variables with their addresses, and the types and imports that it keeps.

use gimli::constants::*;
use gimli::write::{AttributeValue, Expression};
use kerf_ir::GlobalId;
use kerf_ir::debug::{FRAGMENT, Field, Kind, Node, NodeId};
use rustc_hash::FxHashMap;

use super::location::piece;
use super::unit::{Entry, Unit};
use crate::sink::Name;

const NUMBER: u64 = DW_OP_constu.0 as u64;
const IS_VALUE: u64 = DW_OP_stack_value.0 as u64;

/// Some of a variable's bits, which an optimizer has made a global of their own.
struct Share {
    start: u64,
    bits: u64,
    global: GlobalId,
}

impl<'a> Unit<'a> {
    /// `addresses` has the global that each expression is applied to.
    pub fn add_globals(&mut self, unit: Node<'a>, addresses: &FxHashMap<NodeId, GlobalId>) {
        let mut shares: Vec<(NodeId, Entry, Share)> = Vec::new();
        for described in unit.list(Field::Globals) {
            let variable = described.node(Field::Variable);
            let Some(entry) = (variable.kind == Kind::Global).then(|| self.entry(variable)).flatten() else { continue };
            let global = addresses.get(&described.id).copied().filter(|&global| self.has_address(global));
            match (&described.node(Field::Expression).numbers().collect::<Vec<_>>()[..], global) {
                (&[NUMBER, number, IS_VALUE], _) => {
                    self.set_constant(
                        entry,
                        DW_AT_const_value,
                        Some((number as i64).into()),
                        variable.node(Field::Type),
                    );
                }
                ([], Some(global)) => {
                    let mut location = Expression::new();
                    self.global_address(global, &mut location);
                    self.set(entry, DW_AT_location, AttributeValue::Exprloc(location));
                }
                (&[FRAGMENT, start, bits], Some(global)) => {
                    shares.push((variable.id, entry, Share { start, bits, global }))
                }
                _ => {}
            }
        }
        shares.sort_by_key(|(variable, _, share)| (*variable, share.start));
        for own in shares.chunk_by(|first, second| first.0 == second.0) {
            self.join_shares(own[0].1, own.iter().map(|(.., share)| share));
        }
        for list in [Field::Enumerations, Field::RetainedTypes, Field::Imports] {
            unit.list(list).for_each(|node| self.keep(node));
        }
    }

    /// Gives an entry to something that nothing need mention.
    pub fn keep(&mut self, node: Node<'a>) {
        let is_void = node.kind == Kind::Import && self.entry(node.node(Field::Entity)).is_none();
        if !is_void && !matches!(node.kind, Kind::Function | Kind::Local) {
            self.entry(node);
        }
    }

    fn join_shares<'s>(&mut self, entry: Entry, shares: impl Iterator<Item = &'s Share>) {
        let (mut location, mut done) = (Expression::new(), 0);
        for share in shares {
            let Some(gap) = share.start.checked_sub(done) else { continue };
            piece(&mut location, gap);
            self.global_address(share.global, &mut location);
            piece(&mut location, share.bits);
            done = share.start.saturating_add(share.bits);
        }
        self.set(entry, DW_AT_location, AttributeValue::Exprloc(location));
    }

    fn has_address(&self, global: GlobalId) -> bool {
        let global = &self.output.module[global];
        global.is_defined() && (global.thread_local.is_none() || self.output.platform.thread_offset.is_some())
    }

    fn global_address(&mut self, global: GlobalId, location: &mut Expression) {
        if self.output.module[global].thread_local.is_none() {
            return location.op_addr(self.symbols.address(Name::Global(global), 0));
        }
        location.op_addr(self.symbols.address(Name::ThreadOffset(global), 0));
        location.op(DW_OP_GNU_push_tls_address);
    }
}
