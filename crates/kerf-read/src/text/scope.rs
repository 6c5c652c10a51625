//! The names that any part of a module may use. All are known before the first global is read.

use std::collections::hash_map::Entry;

use kerf_ir::debug::NodeId;
use kerf_ir::{Comdat, Global, GlobalId, GlobalKind, Linkage, Module, Position, Variable};
use memchr::memchr_iter;
use rustc_hash::FxHashMap;

use super::Parser;
use super::lexer::{Kind, Lexer, Name, Token};
use super::outline::{Entity, Outline, global_name};
use crate::Result;
use crate::llvm::{SpecialVariable, Ty, Types, symbol_name, unused_name};
use crate::lower::Intrinsic;

pub(crate) struct Scope<'a> {
    /// Its globals are those of the module, by id, up to the first label or undeclared intrinsic.
    pub(super) outline: Outline<'a>,
    pub(super) globals: FxHashMap<Name<'a>, GlobalId>,
    pub(super) intrinsics: Vec<Option<Intrinsic>>,
    pub(super) special_variables: Vec<(SpecialVariable, Entity<'a>)>,
    pub(super) types: FxHashMap<Name<'a>, Ty>,
    pub(super) comdats: FxHashMap<Name<'a>, u32>,
    /// The global that stands for each `blockaddress`.
    pub(super) labels: FxHashMap<(GlobalId, Name<'a>), GlobalId>,
    /// The same by function, each with the name of its block.
    pub(super) labels_by_function: FxHashMap<GlobalId, Vec<(GlobalId, Token<'a>)>>,
    /// The nodes of debug information, by their numbers.
    pub(super) nodes: FxHashMap<u64, NodeId>,
}

impl<'a> Scope<'a> {
    /// Gives `module` its comdats, and a global that has only a name for each that is yet to be read.
    pub fn new(outline: Outline<'a>, types: &mut Types, module: &mut Module) -> Result<Self> {
        let mut scope = Self {
            globals: FxHashMap::with_capacity_and_hasher(outline.globals.len(), Default::default()),
            outline,
            intrinsics: Vec::new(),
            special_variables: Vec::new(),
            types: FxHashMap::default(),
            comdats: FxHashMap::default(),
            labels: FxHashMap::default(),
            labels_by_function: FxHashMap::default(),
            nodes: FxHashMap::default(),
        };
        scope.name_comdats(module)?;
        scope.name_globals(module)?;
        scope.name_implied_globals(module)?;
        scope.read_types(types)?;
        Ok(scope)
    }

    /// How many bytes a function takes.
    pub fn size(&self, function: GlobalId) -> usize {
        let entity = &self.outline.globals[function.index()];
        (entity.end.0 - entity.start.0) as usize
    }

    pub(super) fn parser(&self, start: Position) -> Parser<'_> {
        Parser { tokens: Lexer::new(self.outline.source, start), scope: self, pointee: None }
    }

    #[inline]
    pub(super) fn global(&self, name: &Token) -> Result<GlobalId> {
        match self.globals.get(&global_name(name)) {
            Some(&global) => Ok(global),
            None => name.fail("is not defined or declared"),
        }
    }

    fn name_comdats(&mut self, module: &mut Module) -> Result<()> {
        for &(token, deduplicate) in &self.outline.comdats {
            if self.comdats.insert(token.name(), module.comdats.len() as u32).is_some() {
                return token.fail("is defined twice");
            }
            module.comdats.push(Comdat { name: symbol_name(&token.unescaped(), token.position)?, deduplicate });
        }
        Ok(())
    }

    fn name_globals(&mut self, module: &mut Module) -> Result<()> {
        for entity in std::mem::take(&mut self.outline.globals) {
            if let Some(special) = SpecialVariable::from_name(entity.name.text) {
                self.special_variables.push((special, entity));
                continue;
            }
            match self.globals.entry(global_name(&entity.name)) {
                Entry::Vacant(entry) => {
                    entry.insert(GlobalId::new(self.outline.globals.len()));
                    self.outline.globals.push(entity);
                }
                // `@"\01f"` and `@f` are two globals to LLVM, and one symbol to the linker.
                Entry::Occupied(entry) => match &mut self.outline.globals[entry.get().index()] {
                    other if other.name.name() != entity.name.name() && entity.is_declaration => {}
                    other if other.name.name() != entity.name.name() && other.is_declaration => *other = entity,
                    _ => return entity.name.fail("is defined twice"),
                },
            }
        }
        for Entity { name: token, .. } in &self.outline.globals {
            let name = match global_name(token) {
                Name::Text(text) => symbol_name(&text, token.position)?,
                Name::Number(number) => self.unused_name(format!("__unnamed_{number}")),
            };
            self.intrinsics.push(Intrinsic::from_name(&name));
            let kind = GlobalKind::Variable(Variable::default());
            module.globals.push(Global { position: token.position, ..Global::new(name, kind) });
        }
        Ok(())
    }

    fn unused_name(&self, name: String) -> Box<[u8]> {
        unused_name(name, |name| self.globals.contains_key(&Name::Text(name.into())))
    }

    /// Adds the globals that only a use brings about, in one search for each `@`.
    fn name_implied_globals(&mut self, module: &mut Module) -> Result<()> {
        let source = self.outline.source;
        for index in 0..self.outline.globals.len() {
            let (Entity { start, end, .. }, mut may_have_labels) = (self.outline.globals[index], false);
            for offset in memchr_iter(b'@', &source[start.0 as usize..end.0 as usize]) {
                let (before, name) = source.split_at(start.0 as usize + offset);
                // Only in a `blockaddress` does a name follow a parenthesis, perhaps after a comment.
                let previous = before.iter().rfind(|&&byte| !matches!(byte, b' ' | b'\t' | 0));
                may_have_labels |= matches!(previous, Some(b'(' | b'/' | b'\n' | b'\r'));
                if name.starts_with(b"@llvm.") || name.starts_with(b"@\"llvm.") {
                    self.declare_intrinsic(Lexer::new(source, Position(before.len() as u32)), module)?;
                }
            }
            if may_have_labels {
                self.name_labels(Lexer::new(source, start), end, module);
            }
        }
        self.intrinsics.resize(module.globals.len(), None);
        Ok(())
    }

    /// Finds each `blockaddress` up to `end`. One that is malformed is left for the parser to refuse.
    fn name_labels(&mut self, mut tokens: Lexer<'a>, end: Position, module: &mut Module) {
        while tokens.token.position < end {
            if !tokens.eat_word("blockaddress") {
                tokens.advance();
            } else if let Ok((function, block)) = tokens.block_address()
                && let Ok(function) = self.global(&function)
                && !self.labels.contains_key(&(function, block.name()))
            {
                let label = GlobalId::new(module.globals.len());
                let global =
                    Global::new(self.unused_name(format!("__label_{}", label.0)), GlobalKind::Label { function });
                module.globals.push(Global { linkage: Linkage::Private, position: block.position, ..global });
                self.labels.insert((function, block.name()), label);
                self.labels_by_function.entry(function).or_default().push((label, block));
            }
        }
    }

    /// Declares the name that comes next, if it is one of the target's intrinsics that is called without a declaration.
    fn declare_intrinsic(&mut self, mut tokens: Lexer<'a>, module: &mut Module) -> Result<()> {
        let token = tokens.take();
        let is_called = token.kind == Kind::Global && tokens.at(Kind::LeftParen);
        if is_called && !self.globals.contains_key(&token.name()) && Intrinsic::from_name(token.text).is_none() {
            let name = symbol_name(&token.unescaped(), token.position)?;
            self.globals.insert(token.name(), GlobalId::new(module.globals.len()));
            let global = Global::new(name, GlobalKind::Function(Default::default()));
            module.globals.push(Global { position: token.position, ..global });
        }
        Ok(())
    }

    /// Reads each named type after those that it holds.
    fn read_types(&mut self, types: &mut Types) -> Result<()> {
        let mut definitions = FxHashMap::default();
        for &entity in &self.outline.types {
            if definitions.insert(entity.name.name(), entity).is_some() {
                return entity.name.fail("is defined twice");
            }
        }
        // A typed pointer may point to a type that is yet to be read.
        self.types.extend(definitions.keys().map(|name| (name.clone(), Ty::OPAQUE)));
        let mut is_read = FxHashMap::default();
        let mut stack: Vec<_> = self.outline.types.iter().rev().map(|&entity| (entity, false)).collect();
        while let Some((entity, members_are_read)) = stack.pop() {
            let (mut parser, name) = (self.parser(entity.start), entity.name.name());
            match is_read.get(&name) {
                _ if members_are_read => {
                    let ty = parser.type_definition(types, entity.end)?;
                    self.types.insert(name.clone(), ty);
                    is_read.insert(name, true);
                }
                None => {
                    stack.push((entity, true));
                    let held = parser.held_types(entity.end);
                    stack.extend(
                        held.iter().filter_map(|token| definitions.get(&token.name())).map(|&member| (member, false)),
                    );
                    is_read.insert(name, false);
                }
                Some(false) => return entity.name.fail("contains itself"),
                Some(true) => {}
            }
        }
        Ok(())
    }
}
