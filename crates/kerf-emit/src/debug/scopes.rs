//! The tree of a function's blocks and inlined calls, each with its code and its variables.

use gimli::Register;
use gimli::constants::*;
use gimli::write::{AttributeValue, Expression};
use kerf_ir::debug::{Field, Kind, Location, Node, NodeId, Nodes, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Function, Stretch};
use super::describe::bits_of;
use super::location::Locator;
use super::unit::{Entry, MAX_DEPTH, Unit, is_parameter, tag};
use super::{Point, Residence};

/// The index of the function itself among its scopes.
const ROOT: usize = 0;

struct Scope<'a> {
    node: Node<'a>,
    inlined_at: NodeId,
    /// An earlier scope, or for the root itself.
    parent: usize,
    stretches: Vec<Stretch>,
    /// Each with its index in the trace, if notes speak of it.
    variables: Vec<(Node<'a>, Option<u32>)>,
}

struct Tree<'a> {
    nodes: &'a Nodes,
    scopes: Vec<Scope<'a>>,
    /// By node and call.
    indices: FxHashMap<(NodeId, NodeId), usize>,
}

impl<'a> Tree<'a> {
    fn new(function: &Function<'a>, nodes: &'a Nodes) -> Self {
        let mut tree = Self { nodes, scopes: Vec::new(), indices: FxHashMap::default() };
        tree.push(function.node, NodeId::NONE, ROOT);
        tree.scopes[ROOT].stretches.push(function.whole());
        let rows = &function.located.rows;
        let ends = rows[1..].iter().map(|row| row.label).chain([function.located.end]);
        for (row, end) in rows.iter().zip(ends) {
            let stretch = [row.label, end].map(Point::at);
            if !function.is_empty(stretch) {
                let scope = tree.scope(row.location.scope, row.location.inlined_at, 0);
                tree.cover(scope, stretch);
            }
        }
        tree.add_variables(&function.located.trace.variables);
        tree
    }

    fn push(&mut self, node: Node<'a>, inlined_at: NodeId, parent: usize) -> usize {
        self.scopes.push(Scope { node, inlined_at, parent, stretches: Vec::new(), variables: Vec::new() });
        self.scopes.len() - 1
    }

    /// Finds or adds a scope, with those around it.
    fn scope(&mut self, id: NodeId, inlined_at: NodeId, depth: usize) -> usize {
        if let Some(&known) = self.indices.get(&(id, inlined_at)) {
            return known;
        }
        let node = self.nodes.get(id);
        let index = match node.kind {
            _ if depth > MAX_DEPTH => ROOT,
            Kind::BlockFile => self.scope(node.link(Field::Scope), inlined_at, depth + 1),
            Kind::Block => {
                let parent = self.scope(node.link(Field::Scope), inlined_at, depth + 1);
                self.push(node, inlined_at, parent)
            }
            Kind::Function if inlined_at != NodeId::NONE => {
                let call = Location::of(self.nodes.get(inlined_at));
                let parent = self.scope(call.scope, call.inlined_at, depth + 1);
                self.push(node, inlined_at, parent)
            }
            _ => ROOT,
        };
        self.indices.insert((id, inlined_at), index);
        index
    }

    fn cover(&mut self, mut index: usize, stretch: Stretch) {
        while index != ROOT {
            let scope = &mut self.scopes[index];
            match scope.stretches.last_mut() {
                Some([_, end]) if *end == stretch[0] => *end = stretch[1],
                _ => scope.stretches.push(stretch),
            }
            index = scope.parent;
        }
    }

    /// Adds the variables that notes speak of, and those that were optimized away.
    fn add_variables(&mut self, noted: &[Variable]) {
        let functions = self.scopes.iter().filter(|scope| scope.node.kind == Kind::Function);
        let retained = functions.flat_map(|&Scope { node, inlined_at, .. }| {
            node.list(Field::Retained).map(move |own| (Variable { node: own.id, inlined_at }, None))
        });
        let all: Vec<_> = noted.iter().copied().zip((0..).map(Some)).chain(retained).collect();
        let mut seen = FxHashSet::default();
        for (variable, index) in all.into_iter().filter(|&(variable, _)| seen.insert(variable)) {
            let node = self.nodes.get(variable.node);
            if node.kind == Kind::Local {
                let scope = self.scope(node.link(Field::Scope), variable.inlined_at, 0);
                self.scopes[scope].variables.push((node, index));
            }
        }
        for scope in &mut self.scopes {
            let rank = |node: Node| (!is_parameter(node), node.number(Field::Argument), node.number(Field::Line));
            scope.variables.sort_by_key(|&(node, _)| rank(node));
        }
    }
}

impl<'a> Unit<'a> {
    /// Fills the entry of a function.
    pub fn add_scopes(&mut self, function: &Function<'a>, root: Entry) {
        let mut base = Expression::new();
        base.op_breg(Register(function.located.frame_register), 0);
        self.set(root, DW_AT_frame_base, AttributeValue::Exprloc(base));
        let variable_of = |residence: &Residence| function.located.trace.notes[residence.note as usize].variable;
        let mut residences = function.located.residences.clone();
        residences.sort_by_key(|residence| (variable_of(residence), residence.start));
        let mut entries = Vec::new();
        for scope in Tree::new(function, self.nodes).scopes {
            let parent = entries.get(scope.parent).copied();
            let entry = parent.map_or(Some(root), |parent| self.add_scope(&scope, parent));
            entries.push(entry.or(parent).unwrap_or(root));
            let Some(entry) = entry else { continue };
            self.set_code(entry, function, &scope.stretches);
            for &(node, index) in &scope.variables {
                let own = &residences[residences.partition_point(|own| Some(variable_of(own)) < index)..];
                let own = &own[..own.partition_point(|own| Some(variable_of(own)) == index)];
                self.add_variable(node, &scope, entry, function, own);
            }
        }
        function.node.list(Field::Retained).for_each(|node| self.keep(node));
    }

    /// A scope without code needs no entry, nor does a block without variables.
    fn add_scope(&mut self, scope: &Scope<'a>, parent: Entry) -> Option<Entry> {
        if scope.stretches.is_empty() || scope.node.kind == Kind::Block && scope.variables.is_empty() {
            return None;
        }
        if scope.node.kind == Kind::Block {
            let entry = self.add(parent, DW_TAG_lexical_block);
            self.entries.extend((scope.inlined_at == NodeId::NONE).then_some((scope.node.id, entry)));
            return Some(entry);
        }
        let (origin, entry) = (self.origin(scope.node, 0), self.add(parent, DW_TAG_inlined_subroutine));
        self.set(entry, DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        let call = self.nodes.get(scope.inlined_at);
        let file = call.node(Field::Scope).node(Field::File);
        self.set_line(entry, [DW_AT_call_file, DW_AT_call_line], file, call.number(Field::Line));
        self.set_number(entry, DW_AT_call_column, call.number(Field::Column));
        Some(entry)
    }

    fn add_variable(&mut self, node: Node<'a>, scope: &Scope, parent: Entry, function: &Function, own: &[Residence]) {
        let entry = match self.origins.get(&node.id).copied().zip(tag(node)) {
            _ if scope.inlined_at == NodeId::NONE => self.entry_in(parent, node),
            None => self.add_node(parent, node),
            Some((origin, tag)) => {
                let entry = self.add(parent, tag);
                self.set(entry, DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
                Some(entry)
            }
        };
        // A byte-wide machine's addresses are in pairs of registers, which these locations cannot name.
        if let (Some(entry), None) = (entry, self.output.platform.flash) {
            let locator =
                Locator { function, addressing: self.output.module.addressing, bits: bits_of(node.node(Field::Type)) };
            self.set_locations(entry, function, locator.locations(own));
        }
    }
}
