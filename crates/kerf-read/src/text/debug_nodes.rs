//! The nodes of debug information, such as `!DIFile(filename: "a.c")`. A field that Kerf has no use for is skipped.

use kerf_ir::GlobalId;
use kerf_ir::debug::{self, Datum, Field, NodeId, Nodes, Source};

use super::debug_words::number_of;
use super::lexer::{Kind, Lexer, Token};
use super::{Parser, Scope};
use crate::llvm::MAX_NESTING;
use crate::{Result, fail};

impl Scope<'_> {
    /// Reads the module's debug information, if it has any.
    pub fn read_source(&mut self) -> Result<Option<Source>> {
        let Some(units) = self.outline.units else { return Ok(None) };
        let mut source = Source::default();
        source.nodes.reserve(self.outline.nodes.len());
        for (index, &(number, start)) in self.outline.nodes.iter().enumerate() {
            if self.nodes.insert(number, NodeId::new(index)).is_some() {
                return fail(start, format_args!("`!{number}` is defined twice"));
            }
        }
        let mut reader = NodeReader { nodes: &mut source.nodes, fields: Vec::new() };
        for (index, &(_, start)) in self.outline.nodes.iter().enumerate() {
            reader.node(&mut self.parser(start), NodeId::new(index), 0)?;
        }
        let mut named = Vec::new();
        Lexer::new(self.outline.source, units).tuple(|unit| named.push(unit))?;
        source.units = named.iter().map(|unit| self.node(unit)).collect::<Result<_>>()?;
        self.find_described_globals(&mut source.globals)?;
        Ok(Some(source))
    }

    /// The node that a token such as `!3` names.
    fn node(&self, name: &Token) -> Result<NodeId> {
        match name.number().and_then(|number| self.nodes.get(&number)) {
            Some(&id) => Ok(id),
            None => name.fail("is not defined"),
        }
    }

    fn find_described_globals(&self, globals: &mut Vec<(GlobalId, NodeId)>) -> Result<()> {
        for (index, entity) in self.outline.globals.iter().enumerate() {
            let mut parser = self.parser(entity.start);
            let is_function = matches!(parser.tokens.peek_word(), b"define" | b"declare");
            while !is_function && parser.tokens.token.position < entity.end {
                let token = parser.tokens.token;
                parser.tokens.skip()?;
                if token.kind == Kind::Metadata && token.text == b"dbg" {
                    globals.push((GlobalId::new(index), parser.node_id()?));
                }
            }
        }
        Ok(())
    }
}

impl Parser<'_> {
    /// Reads a node that is named by its number, and skips any other.
    pub(super) fn node_id(&mut self) -> Result<NodeId> {
        let token = self.tokens.token;
        self.tokens.skip_node()?;
        if token.number().is_some() { self.scope.node(&token) } else { Ok(NodeId::NONE) }
    }
}

pub(super) struct NodeReader<'n> {
    pub nodes: &'n mut Nodes,
    /// The fields of the nodes that are being read, the innermost last.
    pub fields: Vec<(Field, Datum)>,
}

impl NodeReader<'_> {
    /// Reads `!{...}` or `!DIThing(...)` as the node `id`.
    pub fn node(&mut self, parser: &mut Parser, id: NodeId, depth: u32) -> Result<()> {
        let name = parser.tokens.expect(Kind::Metadata)?;
        if depth > MAX_NESTING {
            return fail(name.position, format_args!("nodes of metadata nest at most {MAX_NESTING} deep"));
        }
        let Some(kind) = str::from_utf8(name.text).ok().and_then(debug::Kind::from_name) else {
            return parser.tokens.skip();
        };
        let is_tuple = kind == debug::Kind::Tuple;
        parser.tokens.expect(if is_tuple { Kind::LeftBrace } else { Kind::LeftParen })?;
        let (first, mut is_first) = (self.fields.len(), true);
        let close = if is_tuple { Kind::RightBrace } else { Kind::RightParen };
        while parser.tokens.has_item(std::mem::take(&mut is_first), close)? {
            let label = if parser.tokens.at(Kind::Label) { parser.tokens.take().text } else { &[] };
            let datum = self.datum(parser, depth)?;
            self.fields.extend(str::from_utf8(label).ok().and_then(Field::from_name).map(|field| (field, datum)));
        }
        self.nodes.define(id, kind, self.fields.drain(first..));
        Ok(())
    }

    fn datum(&mut self, parser: &mut Parser, depth: u32) -> Result<Datum> {
        let token = parser.tokens.token;
        match token.kind {
            Kind::Metadata if token.number().is_some() => parser.node_id().map(Datum::Node),
            Kind::Metadata if parser.tokens.source.get(parser.tokens.offset) == Some(&b'"') => {
                parser.tokens.advance();
                Ok(self.nodes.text(&parser.tokens.expect(Kind::String)?.unescaped()))
            }
            Kind::Metadata => {
                let id = self.nodes.reserve(1);
                self.node(parser, id, depth + 1).map(|()| Datum::Node(id))
            }
            Kind::String => Ok(self.nodes.text(&parser.tokens.take().unescaped())),
            Kind::Word if parser.tokens.eat_word("distinct") => {
                let id = self.nodes.reserve(1);
                self.node(parser, id, depth + 1).map(|()| Datum::Node(id))
            }
            _ => Ok(parser.tokens.scalar()?.map_or(Datum::Null, |number| self.nodes.number(number))),
        }
    }
}

impl Lexer<'_> {
    /// Reads up to the end of a field: a number, an integer with its type, or words that `|` joins.
    fn scalar(&mut self) -> Result<Option<i128>> {
        let (mut number, mut open_vectors, mut has_groups) = (None, 0, false);
        while open_vectors > 0 || !matches!(self.token.kind, Kind::Comma | Kind::RightParen | Kind::RightBrace) {
            let Token { kind, text, .. } = self.token;
            match kind {
                Kind::Integer => number = integer(text),
                Kind::Word if let Some(bits) = number_of(text) => number = Some(number.unwrap_or(0) | i128::from(bits)),
                Kind::Invalid if text == b"|" => {
                    self.advance();
                    continue;
                }
                Kind::LeftAngle => (open_vectors, has_groups) = (open_vectors + 1, true),
                Kind::RightAngle => open_vectors -= 1,
                _ => {}
            }
            self.skip()?;
        }
        Ok(number.filter(|_| !has_groups))
    }
}

fn integer(digits: &[u8]) -> Option<i128> {
    let digits = str::from_utf8(digits).ok()?;
    digits.parse().ok().or_else(|| digits.parse().ok().map(u128::cast_signed))
}
