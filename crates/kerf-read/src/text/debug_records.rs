//! Debug information in a function's body: locations, and records such as `#dbg_value(...)`.

use kerf_ir::debug::{Location, Node, NodeId, Nodes, Variable};

use super::BodyReader;
use super::debug_nodes::NodeReader;
use super::lexer::Kind;
use crate::Result;
use crate::lower::{DebugRecord, Described, Formula, RecordKind};

impl BodyReader<'_> {
    pub(super) fn debug_record(&mut self) -> Result<()> {
        if !self.parser.tokens.token.text.starts_with(b"dbg_") {
            return self.parser.tokens.expected("an instruction");
        }
        let mut kind = match self.parser.tokens.take().text {
            _ if self.lowering.nodes.is_none() => return self.parser.tokens.skip_arguments(),
            b"dbg_value" | b"dbg_declare_value" => RecordKind::Value,
            b"dbg_declare" => RecordKind::Declare,
            b"dbg_assign" => RecordKind::Assign(NodeId::NONE),
            _ => return self.parser.tokens.skip_arguments(),
        };
        self.parser.tokens.expect(Kind::LeftParen)?;
        let mut value = std::mem::take(&mut self.lowering.tracer.value);
        self.described_list(&mut value)?;
        let node = self.parser.node_id()?;
        self.comma()?;
        self.expression(&mut value)?;
        self.lowering.tracer.value = value;
        if let RecordKind::Assign(number) = &mut kind {
            *number = self.parser.node_id()?;
            self.comma()?;
            let mut address = std::mem::take(&mut self.lowering.tracer.address);
            self.described_list(&mut address)?;
            self.expression(&mut address)?;
            self.lowering.tracer.address = address;
        }
        let variable = Variable { node, inlined_at: self.location()?.inlined_at };
        self.lowering.add_debug_record(DebugRecord { kind, variable, place: self.lowering.function.order.len() });
        self.parser.tokens.expect(Kind::RightParen).map(drop)
    }

    pub(super) fn location(&mut self) -> Result<Location> {
        self.with_node(Location::of)
    }

    /// Reads an expression, and the comma after it.
    fn expression(&mut self, formula: &mut Formula) -> Result<()> {
        formula.operations.clear();
        self.with_node(|node| formula.operations.extend(node.numbers()))?;
        self.comma()
    }

    /// Reads a node that is named by its number or written in place.
    fn with_node<T>(&mut self, look: impl FnOnce(Node) -> T) -> Result<T> {
        if let (Some(nodes), Some(_)) = (self.lowering.nodes, self.parser.tokens.token.number()) {
            return self.parser.node_id().map(|id| look(nodes.get(id)));
        }
        let mut nodes = Nodes::default();
        let id = nodes.reserve(1);
        NodeReader { nodes: &mut nodes, fields: Vec::new() }.node(&mut self.parser, id, 0)?;
        Ok(look(nodes.get(id)))
    }

    /// Reads an operand or a `!DIArgList(...)`, and the comma after it.
    fn described_list(&mut self, formula: &mut Formula) -> Result<()> {
        formula.operands.clear();
        if self.parser.tokens.at(Kind::Metadata) && self.parser.tokens.token.text == b"DIArgList" {
            self.parser.tokens.advance();
            self.parser.tokens.expect(Kind::LeftParen)?;
            while self.parser.tokens.has_item(formula.operands.is_empty(), Kind::RightParen)? {
                formula.operands.push(self.described()?);
            }
        } else {
            formula.operands.push(self.described()?);
        }
        self.comma()
    }

    fn described(&mut self) -> Result<Described> {
        if self.parser.tokens.at(Kind::Metadata) {
            return self.parser.tokens.skip_node().map(|()| Described::Unknown);
        }
        let ty = self.ty()?;
        if self.parser.tokens.at(Kind::Local) {
            let name = self.parser.tokens.take();
            return Ok(self.locals.defined_value(&name).map_or(Described::Unknown, Described::Value));
        }
        Ok(Described::of(ty, &self.parser.constant(ty, &mut self.lowering.types)?))
    }
}
