//! LLVM's text form. Line breaks mean nothing, except that they end comments.

mod attributes;
mod body;
mod calls;
mod constants;
mod debug_nodes;
mod debug_records;
mod debug_words;
mod globals;
mod instructions;
mod lexer;
mod locals;
mod metadata;
mod origin;
mod outline;
mod scope;
mod tokens;
mod types;

use kerf_ir::{GlobalId, Module, Position};

pub(crate) use body::BodyReader;
pub(crate) use origin::origins;
pub(crate) use outline::Outline;
pub(crate) use scope::Scope;

use crate::Result;
use crate::llvm::{Amendments, ModuleBuilder, Ty, Types};
use lexer::Lexer;

/// Reads what needs the module's names.
struct Parser<'s> {
    tokens: Lexer<'s>,
    scope: &'s Scope<'s>,
    /// What the latest typed pointer points to.
    pointee: Option<Ty>,
}

impl Parser<'_> {
    /// Refuses whatever is left of an entity that reaches up to `end`.
    fn expect_end(&self, end: Position) -> Result<()> {
        if self.tokens.token.position == end { Ok(()) } else { self.tokens.expected("the end of this definition") }
    }
}

/// Reads all but the bodies of the functions.
pub(crate) fn read<'a>(mut outline: Outline<'a>, types: &mut Types) -> Result<((Module, Amendments), Scope<'a>)> {
    let mut module = Module {
        source_name: std::mem::take(&mut outline.source_name),
        addressing: types.layout.addressing,
        assembly: outline.assembly.take(),
        ..Module::default()
    };
    let mut scope = Scope::new(outline, types, &mut module)?;
    module.source = scope.read_source()?.map(Box::new);
    let mut builder = ModuleBuilder::new(module);
    scope.read_named_lists(&mut builder)?;
    for (index, entity) in scope.outline.globals.iter().enumerate() {
        scope.parser(entity.start).global(GlobalId::new(index), &mut builder, types)?;
    }
    for (special, entity) in &scope.special_variables {
        scope.parser(entity.start).special_variable(*special, &mut builder, types)?;
    }
    Ok((builder.finish()?, scope))
}
