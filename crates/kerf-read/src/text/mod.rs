//! LLVM's text form. Line breaks mean nothing, except that they end comments.

mod attributes;
mod body;
mod calls;
mod constants;
mod globals;
mod instructions;
mod lexer;
mod locals;
mod metadata;
mod outline;
mod scope;
mod tokens;
mod types;

use kerf_ir::{Error, GlobalId, Module, Position, Program};

pub use body::BodyReader;
pub use outline::Outline;

use crate::Result;
use crate::llvm::{DataLayout, ModuleBuilder, Types};
use lexer::Lexer;
use scope::Scope;

/// Reads what needs the module's names.
struct Parser<'s> {
    tokens: Lexer<'s>,
    scope: &'s Scope<'s>,
}

impl Parser<'_> {
    /// Refuses whatever is left of an entity that reaches up to `end`.
    fn expect_end(&self, end: Position) -> Result<()> {
        if self.tokens.token.position == end { Ok(()) } else { self.tokens.expected("the end of this definition") }
    }
}

/// A module that has been read but for the bodies of its functions.
pub struct Reader<'a> {
    module: Module,
    scope: Scope<'a>,
    types: Types,
}

impl<'a> Reader<'a> {
    /// Reads the globals, laid out as `layout` says.
    pub fn new(outline: Outline<'a>, layout: DataLayout) -> std::result::Result<Self, Error> {
        Self::read(outline, layout).map_err(|error| *error)
    }

    fn read(mut outline: Outline<'a>, layout: DataLayout) -> Result<Self> {
        let mut module = Module {
            source_name: std::mem::take(&mut outline.source_name),
            addressing: layout.addressing,
            assembly: outline.assembly.take(),
            ..Module::default()
        };
        let mut types = Types::new(layout);
        let scope = Scope::new(outline, &mut types, &mut module)?;
        scope.read_module_flags(&mut module)?;
        let mut builder = ModuleBuilder::new(module);
        for (index, entity) in scope.outline.globals.iter().enumerate() {
            scope.parser(entity.start).global(GlobalId::new(index), &mut builder, &mut types)?;
        }
        for (special, entity) in &scope.special_variables {
            scope.parser(entity.start).special_variable(*special, &mut builder, &mut types)?;
        }
        Ok(Self { module: builder.finish()?, scope, types })
    }

    /// The module's globals.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The module's globals, once no more bodies are needed.
    pub fn into_module(self) -> Module {
        self.module
    }

    /// How many bytes of the input a function takes, as a measure of the work to compile it.
    pub fn size(&self, function: GlobalId) -> usize {
        let entity = &self.scope.outline.globals[function.index()];
        (entity.end.0 - entity.start.0) as usize
    }

    /// The module with every body, all in memory at once.
    pub fn program(&self) -> std::result::Result<Program, Error> {
        let triple = self.scope.outline.triple().map(|(triple, _)| triple.to_owned());
        let mut program = Program { triple, module: self.module.clone(), ..Program::default() };
        let mut bodies = self.bodies();
        for (id, global) in self.module.globals() {
            if global.function().is_some_and(|info| info.has_body) {
                program.bodies.insert(id, bodies.read(id)?.clone());
            }
        }
        Ok(program)
    }

    /// A reader of function bodies, for one thread.
    pub fn bodies(&self) -> BodyReader<'_> {
        BodyReader::new(self)
    }
}
