//! Debug information among a function's instructions. A location or a record follows the instruction that it is for.
//! Up to LLVM 18 a record is a call of an intrinsic.

use kerf_ir::debug::{Location, NodeId, Nodes, Variable};

use super::codes::{instruction, metadata};
use super::metadata::Node;
use super::stream::Record;
use super::{BodyReader, Scope};
use crate::Result;
use crate::lower::{DebugRecord, Described, Formula, RecordKind};

pub(super) struct Tracing {
    /// The id of the function's first own node.
    first_node: NodeId,
    /// Where the last instruction starts in the function's order.
    pub place: usize,
    location: Location,
    /// The kind and variable of a call whose location is yet to come.
    awaited: Option<(RecordKind, NodeId)>,
}

impl Tracing {
    pub fn new(first_node: NodeId) -> Self {
        Self { first_node, place: 0, location: Location::NONE, awaited: None }
    }
}

impl Scope<'_> {
    /// The id of the node with this number, in a function whose own nodes start at `first_node`.
    pub(super) fn node_id(&self, first_node: NodeId, number: u64) -> NodeId {
        let id = match number.checked_sub(self.metadata.numbers().end) {
            Some(index) => index.saturating_add(first_node.0.into()),
            None => number,
        };
        u32::try_from(id).map_or(NodeId::NONE, NodeId)
    }

    /// What the record of a location in such a function says.
    pub(super) fn location(&self, first_node: NodeId, record: &mut Record) -> Location {
        let [line, column, scope, inlined_at] = record.fields();
        let [scope, inlined_at] = [scope, inlined_at].map(|link| self.node_id(first_node, link.wrapping_sub(1)));
        Location { line: line as u32, column: column as u32, scope, inlined_at }
    }
}

impl BodyReader<'_> {
    pub(super) fn node_id(&self, number: u64) -> NodeId {
        self.scope.node_id(self.tracing.first_node, number)
    }

    pub(super) fn debug_record(&mut self, record: &mut Record, nodes: &Nodes) -> Result<()> {
        if matches!(record.code, instruction::LOCATION | instruction::SAME_LOCATION) {
            self.location(record);
            return Ok(());
        }
        let [location, variable, expression] = record.fields();
        let mut value = std::mem::take(&mut self.lowering.tracer.value);
        if record.code == instruction::DEBUG_SIMPLE_VALUE {
            value.operands.clear();
            value.operands.push(self.described(self.number(record)?));
        } else {
            self.described_list(record.fields::<1>()[0], &mut value);
        }
        self.expression(expression, &mut value);
        self.lowering.tracer.value = value;
        let kind = match record.code {
            instruction::DEBUG_DECLARE => RecordKind::Declare,
            instruction::DEBUG_ASSIGN => {
                let [number, expression, address] = record.fields();
                self.assignment(number, address, expression)
            }
            instruction::DEBUG_LABEL => return Ok(()),
            _ => RecordKind::Value,
        };
        self.add_record(kind, self.node_id(variable), Location::of(nodes.get(self.node_id(location))));
        Ok(())
    }

    /// Looks at the arguments of a call to `callee`, in case that is `llvm.dbg.value` or the like.
    pub(super) fn debug_call(&mut self, callee: u64, record: &Record) -> Result<()> {
        let Some(global) = self.raw(callee).and_then(|raw| raw.global()) else { return Ok(()) };
        let mut kind = match &*self.lowering.module[global].name {
            b"llvm.dbg.value" => RecordKind::Value,
            b"llvm.dbg.declare" => RecordKind::Declare,
            b"llvm.dbg.assign" => RecordKind::Assign(NodeId::NONE),
            _ => return Ok(()),
        };
        let mut record = record.clone();
        let [operands, variable, expression] =
            [self.number(&mut record)?, self.number(&mut record)?, self.number(&mut record)?];
        let mut value = std::mem::take(&mut self.lowering.tracer.value);
        self.described_list(operands, &mut value);
        self.expression(expression, &mut value);
        self.lowering.tracer.value = value;
        if let RecordKind::Assign(_) = kind {
            kind = self.assignment(self.number(&mut record)?, self.number(&mut record)?, self.number(&mut record)?);
        }
        self.tracing.awaited = Some((kind, self.node_id(variable)));
        Ok(())
    }

    fn location(&mut self, record: &mut Record) {
        if record.code == instruction::LOCATION {
            self.tracing.location = self.scope.location(self.tracing.first_node, record);
        }
        self.lowering.set_location(self.tracing.location);
        if let Some((kind, variable)) = self.tracing.awaited.take() {
            self.add_record(kind, variable, self.tracing.location);
        }
    }

    fn add_record(&mut self, kind: RecordKind, node: NodeId, location: Location) {
        let variable = Variable { node, inlined_at: location.inlined_at };
        self.lowering.add_debug_record(DebugRecord { kind, variable, place: self.tracing.place });
    }

    fn assignment(&mut self, number: u64, address: u64, expression: u64) -> RecordKind {
        let mut formula = std::mem::take(&mut self.lowering.tracer.address);
        self.described_list(address, &mut formula);
        self.expression(expression, &mut formula);
        self.lowering.tracer.address = formula;
        RecordKind::Assign(self.node_id(number))
    }

    fn expression(&self, node: u64, formula: &mut Formula) {
        formula.operations.clear();
        if let Some(Node::Record(metadata::EXPRESSION, [_, operations @ ..])) = self.node(node) {
            formula.operations.extend(operations);
        }
    }

    /// Takes the operands from a node that wraps a value or lists such nodes.
    fn described_list(&self, node: u64, formula: &mut Formula) {
        let members = match self.node(node) {
            Some(Node::Record(metadata::ARGUMENT_LIST, members)) => members,
            _ => &[node],
        };
        let values = members.iter().map(|&member| self.node(member).and_then(Node::value));
        formula.operands.clear();
        formula.operands.extend(values.map(|value| value.map_or(Described::Unknown, |value| self.described(value))));
    }

    fn described(&self, value: u64) -> Described {
        match self.defined_value(value) {
            Some(operand) => Described::Value(operand),
            None => self.constant(value).map_or(Described::Unknown, |(ty, constant)| Described::of(ty, &constant)),
        }
    }
}
