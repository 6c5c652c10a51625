//! Debug information in a function's body: locations, and records such as `#dbg_value(...)`.

use kerf_ir::debug::{Location, Node, NodeId, Nodes, Variable};

use super::BodyReader;
use super::debug_nodes::NodeReader;
use super::lexer::Kind;
use crate::Result;
use crate::lower::{DebugRecord, Described, Formula, RecordKind};

fn record_kind(name: &[u8]) -> Option<RecordKind> {
    match name {
        b"value" | b"declare_value" => Some(RecordKind::Value),
        b"declare" => Some(RecordKind::Declare),
        b"assign" => Some(RecordKind::Assign(NodeId::NONE)),
        _ => None,
    }
}

impl BodyReader<'_> {
    pub(super) fn debug_record(&mut self) -> Result<()> {
        if !self.parser.tokens.token.text.starts_with(b"dbg_") {
            return self.parser.tokens.expected("an instruction");
        }
        let kind = record_kind(&self.parser.tokens.take().text[b"dbg_".len()..]);
        let Some(kind) = kind.filter(|_| self.lowering.nodes.is_some()) else {
            return self.parser.tokens.skip_arguments();
        };
        let (kind, node) = self.record_operands(kind)?;
        self.comma()?;
        self.add_record(kind, node)?;
        self.parser.tokens.expect(Kind::RightParen).map(drop)
    }

    /// Looks ahead at the arguments of a call to `callee`, in case that is `llvm.dbg.value` or the like, which stood for
    /// records until LLVM 19.
    pub(super) fn debug_call(&mut self, callee: &[u8]) -> Result<()> {
        let Some(kind) = callee.strip_prefix(b"llvm.dbg.").and_then(record_kind) else { return Ok(()) };
        let arguments = self.parser.tokens.clone();
        let (kind, node) = self.record_operands(kind)?;
        self.parser.tokens.expect(Kind::RightParen)?;
        self.parser.function_attributes(&mut Default::default())?;
        while self.parser.tokens.eat(Kind::Comma) {
            if self.parser.tokens.expect(Kind::Metadata)?.text == b"dbg" {
                self.add_record(kind, node)?;
                break;
            }
            self.parser.tokens.skip_node()?;
        }
        self.parser.tokens = arguments;
        Ok(())
    }

    /// Reads from the `(` to the last expression, and gives the record's whole kind and its variable.
    fn record_operands(&mut self, mut kind: RecordKind) -> Result<(RecordKind, NodeId)> {
        self.parser.tokens.expect(Kind::LeftParen)?;
        self.parser.tokens.eat_word("metadata");
        let mut value = std::mem::take(&mut self.lowering.tracer.value);
        self.described_list(&mut value)?;
        let node = self.parser.node_id()?;
        self.next_operand()?;
        self.expression(&mut value)?;
        self.lowering.tracer.value = value;
        if let RecordKind::Assign(number) = &mut kind {
            self.next_operand()?;
            *number = self.parser.node_id()?;
            self.next_operand()?;
            let mut address = std::mem::take(&mut self.lowering.tracer.address);
            self.described_list(&mut address)?;
            self.expression(&mut address)?;
            self.lowering.tracer.address = address;
        }
        Ok((kind, node))
    }

    /// Reads a comma, and the type that an operand has in a call.
    fn next_operand(&mut self) -> Result<()> {
        self.comma().map(|()| _ = self.parser.tokens.eat_word("metadata"))
    }

    /// Reads a record's location, and adds it.
    fn add_record(&mut self, kind: RecordKind, node: NodeId) -> Result<()> {
        let variable = Variable { node, inlined_at: self.location()?.inlined_at };
        self.lowering.add_debug_record(DebugRecord { kind, variable, place: self.lowering.function.order.len() });
        Ok(())
    }

    pub(super) fn location(&mut self) -> Result<Location> {
        self.with_node(Location::of)
    }

    fn expression(&mut self, formula: &mut Formula) -> Result<()> {
        formula.operations.clear();
        self.with_node(|node| formula.operations.extend(node.numbers()))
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
        self.next_operand()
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
