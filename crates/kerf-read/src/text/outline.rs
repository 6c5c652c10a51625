//! The first pass: finds where each top-level entity starts, and skips whatever is in brackets.

use kerf_ir::Position;
use rustc_hash::FxHashMap;

use super::lexer::{Kind, Lexer, Name, Token};
use crate::llvm::FunctionAttributes;
use crate::{Result, fail};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// A function, variable, alias or named type.
#[derive(Clone, Copy)]
pub(super) struct Entity<'a> {
    pub name: Token<'a>,
    /// Its `define` or `declare`, or else the token after its `=`.
    pub start: Position,
    /// Where the next entity starts.
    pub end: Position,
    pub is_declaration: bool,
}

/// The top-level entities of a module in text.
#[derive(Default)]
pub(crate) struct Outline<'a> {
    pub(super) source: &'a [u8],
    pub(super) globals: Vec<Entity<'a>>,
    pub(super) types: Vec<Entity<'a>>,
    /// Each comdat's name, and whether the linker keeps only one of that name.
    pub(super) comdats: Vec<(Token<'a>, bool)>,
    pub(super) groups: FxHashMap<u64, FunctionAttributes>,
    /// Where the `{` of each numbered metadata tuple is.
    pub(super) tuples: FxHashMap<u64, Position>,
    /// The number of each node of metadata, and where it starts.
    pub(super) nodes: Vec<(u64, Position)>,
    /// Where the list of compilation units is, if the module has debug information.
    pub units: Option<Position>,
    /// The name and the `{` of each other named list of metadata.
    pub(super) lists: Vec<(Token<'a>, Token<'a>)>,
    pub(super) source_name: Vec<u8>,
    pub(super) assembly: Option<(String, Position)>,
    pub triple: Option<(String, Position)>,
}

impl<'a> Outline<'a> {
    pub fn new(source: &'a [u8]) -> Result<Self> {
        let mut outline = Self { source, ..Self::default() };
        outline.scan().map(|()| outline)
    }

    fn scan(&mut self) -> Result<()> {
        let start = if self.source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let mut tokens = Lexer::new(self.source, Position(start as u32));
        loop {
            match tokens.token.kind {
                Kind::End => return Ok(()),
                Kind::Global => self.globals.push(assignment(&mut tokens)?),
                Kind::Local => self.types.push(assignment(&mut tokens)?),
                Kind::Summary => _ = assignment(&mut tokens)?,
                Kind::Metadata => self.metadata(&mut tokens)?,
                Kind::Comdat => self.comdats.push(comdat(&mut tokens)?),
                _ => self.keyword_entity(&mut tokens)?,
            }
        }
    }

    fn keyword_entity(&mut self, tokens: &mut Lexer<'a>) -> Result<()> {
        if matches!(tokens.peek_word(), b"define" | b"declare") {
            self.globals.push(function(tokens)?);
        } else if tokens.eat_word("attributes") {
            let Some(number) = tokens.token.number().filter(|_| tokens.at(Kind::Hash)) else {
                return tokens.expected("the number of an attribute group");
            };
            tokens.advance();
            tokens.expect(Kind::Equals)?;
            self.groups.insert(number, tokens.attribute_group()?);
        } else if tokens.eat_word("target") {
            // As in `llc`, the target's data layout overrides the module's.
            let is_triple = tokens.eat_word("triple");
            if !is_triple {
                tokens.expect_word("datalayout")?;
            }
            tokens.expect(Kind::Equals)?;
            let value = tokens.expect(Kind::String)?;
            if is_triple {
                self.triple = Some((value.utf8()?, value.position));
            }
        } else if tokens.eat_word("source_filename") {
            tokens.expect(Kind::Equals)?;
            self.source_name = tokens.expect(Kind::String)?.unescaped().into_owned();
        } else if tokens.eat_word("module") {
            tokens.expect_word("asm")?;
            let line = tokens.expect(Kind::String)?;
            self.assembly.get_or_insert((String::new(), line.position)).0.extend([&line.utf8()?, "\n"]);
        } else if !tokens.skip_use_list_order()? {
            return tokens.expected("a function, a global, a type or metadata");
        }
        Ok(())
    }

    fn metadata(&mut self, tokens: &mut Lexer<'a>) -> Result<()> {
        let name = tokens.take();
        tokens.expect(Kind::Equals)?;
        tokens.eat_word("distinct");
        let start = tokens.expect(Kind::Metadata)?.position;
        self.nodes.extend(name.number().map(|number| (number, start)));
        match (tokens.token.kind, name.number()) {
            (Kind::LeftBrace, Some(number)) => _ = self.tuples.insert(number, tokens.token.position),
            (Kind::LeftBrace, None) if name.text == b"llvm.dbg.cu" => self.units = Some(tokens.token.position),
            (Kind::LeftBrace, None) => self.lists.push((name, tokens.token)),
            (Kind::LeftParen, _) => {}
            _ => return tokens.expected("`{` or `(`"),
        }
        tokens.skip()
    }
}

impl Token<'_> {
    /// The contents of a string that must be text.
    pub(super) fn utf8(&self) -> Result<String> {
        String::from_utf8(self.unescaped().into_owned()).or_else(|_| fail(self.position, "this string is not UTF-8"))
    }
}

impl Lexer<'_> {
    /// Skips a `uselistorder` directive, if one comes next.
    pub(super) fn skip_use_list_order(&mut self) -> Result<bool> {
        if !self.peek_word().starts_with(b"uselistorder") {
            return Ok(false);
        }
        while !(self.eat(Kind::Comma) && self.at(Kind::LeftBrace)) {
            self.skip()?;
        }
        self.skip().map(|()| true)
    }

    /// Skips `prefix` or `prologue`, its type, and its constant if that has braces which could be taken for a body.
    pub(super) fn skip_function_data(&mut self) -> Result<()> {
        self.advance();
        self.skip_bracketed()?;
        if matches!(self.token.kind, Kind::LeftBrace | Kind::LeftAngle) { self.skip_bracketed() } else { Ok(()) }
    }

    /// Skips a token, or a whole group in brackets of any kind.
    fn skip_bracketed(&mut self) -> Result<()> {
        let mut open_angles = 0usize;
        loop {
            open_angles += usize::from(self.at(Kind::LeftAngle));
            open_angles = open_angles.saturating_sub(self.at(Kind::RightAngle).into());
            self.skip()?;
            if open_angles == 0 {
                return Ok(());
            }
        }
    }

    /// Skips to the start of the next entity: a keyword that opens one, or a name before `=`.
    fn skip_to_entity(&mut self) -> Result<()> {
        loop {
            match (self.token.kind, self.token.text) {
                (Kind::End, _) => return Ok(()),
                (Kind::Word, b"define" | b"declare" | b"attributes" | b"source_filename" | b"module" | b"target")
                | (Kind::Word, b"uselistorder" | b"uselistorder_bb") => return Ok(()),
                (Kind::Global | Kind::Local | Kind::Comdat | Kind::Metadata | Kind::Summary, _) => {
                    let name = self.clone();
                    self.advance();
                    if self.at(Kind::Equals) {
                        *self = name;
                        return Ok(());
                    }
                }
                _ => self.skip()?,
            }
        }
    }
}

fn assignment<'a>(tokens: &mut Lexer<'a>) -> Result<Entity<'a>> {
    let name = tokens.take();
    tokens.expect(Kind::Equals)?;
    let (start, is_declaration) = (tokens.token.position, matches!(tokens.peek_word(), b"external" | b"extern_weak"));
    tokens.skip_to_entity()?;
    Ok(Entity { name, start, end: tokens.token.position, is_declaration })
}

fn comdat<'a>(tokens: &mut Lexer<'a>) -> Result<(Token<'a>, bool)> {
    let name = tokens.take();
    tokens.expect(Kind::Equals)?;
    tokens.expect_word("comdat")?;
    let deduplicate = tokens.eat_word("any");
    if !deduplicate && !tokens.eat_word("nodeduplicate") {
        return tokens.expected("`any` or `nodeduplicate`, the kinds of comdat that ELF has");
    }
    Ok((name, deduplicate))
}

fn function<'a>(tokens: &mut Lexer<'a>) -> Result<Entity<'a>> {
    let keyword = tokens.take();
    while !tokens.at(Kind::Global) {
        if tokens.at(Kind::End) || matches!(tokens.peek_word(), b"define" | b"declare") {
            return tokens.expected("the function's name");
        }
        tokens.skip()?;
    }
    let (name, is_declaration) = (tokens.take(), keyword.text == b"declare");
    if is_declaration {
        tokens.skip_to_entity()?;
    } else {
        while !tokens.at(Kind::LeftBrace) {
            match tokens.peek_word() {
                b"prefix" | b"prologue" => tokens.skip_function_data()?,
                _ if tokens.at(Kind::Metadata) => tokens.skip_attachment()?,
                _ if tokens.at(Kind::End) => return tokens.expected("the function's body"),
                _ => tokens.skip()?,
            }
        }
        tokens.skip()?;
    }
    Ok(Entity { name, start: keyword.position, end: tokens.token.position, is_declaration })
}

/// A global's name without the byte that tells LLVM to leave the name as it is, as ELF always does.
pub(super) fn global_name<'a>(token: &Token<'a>) -> Name<'a> {
    match token.name() {
        Name::Text(mut text) if text.starts_with(&[1]) => {
            text.to_mut().remove(0);
            Name::Text(text)
        }
        name => name,
    }
}
