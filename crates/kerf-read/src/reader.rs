//! The three steps of reading, for either syntax.

use kerf_ir::{Error, Function, GlobalId, Module, Position, Program};

use crate::llvm::{Amendments, DataLayout, Types};
use crate::lower::Lowering;
use crate::{bitcode, text};

/// About how many bytes an instruction takes.
const TEXT_BYTES: usize = 50;
const BITCODE_BYTES: usize = 7;

enum Syntax<Text, Bitcode> {
    Text(Text),
    Bitcode(Bitcode),
}

/// Where the parts of a module are.
pub struct Outline<'a>(Syntax<text::Outline<'a>, bitcode::Outline<'a>>);

impl<'a> Outline<'a> {
    /// Scans a module. Bitcode is told from text by its first bytes.
    pub fn new(source: &'a [u8]) -> Result<Self, Error> {
        if u32::try_from(source.len()).is_err() {
            return Err(Error::new(Position::default(), "a module is smaller than 4 GiB"));
        }
        let syntax = if bitcode::is_bitcode(source) {
            bitcode::Outline::new(source).map(Syntax::Bitcode)
        } else {
            text::Outline::new(source).map(Syntax::Text)
        };
        syntax.map(Self).map_err(|error| *error)
    }

    /// Skips the module's debug information, as if it had none.
    pub fn ignore_debug_info(&mut self) {
        match &mut self.0 {
            Syntax::Text(outline) => outline.units = None,
            Syntax::Bitcode(outline) => outline.ignores_debug_info = true,
        }
    }

    /// The module's triple, and where that is written.
    pub fn triple(&self) -> Option<(&str, Position)> {
        let (triple, position) = match &self.0 {
            Syntax::Text(outline) => outline.triple.as_ref()?,
            Syntax::Bitcode(outline) => outline.triple.as_ref()?,
        };
        // llvmlite writes `unknown-unknown-unknown` where LLVM writes nothing.
        (!triple.is_empty() && !triple.starts_with("unknown-")).then_some((triple, *position))
    }
}

/// A module that has been read but for the bodies of its functions.
pub struct Reader<'a> {
    triple: Option<String>,
    module: Module,
    amendments: Amendments,
    types: Types,
    scope: Syntax<text::Scope<'a>, bitcode::Scope<'a>>,
}

impl<'a> Reader<'a> {
    /// Reads the globals, laid out as `layout` says.
    pub fn new(outline: Outline<'a>, layout: DataLayout) -> Result<Self, Error> {
        let (triple, mut types) = (outline.triple().map(|(triple, _)| triple.to_owned()), Types::new(layout));
        let read = match outline.0 {
            Syntax::Text(outline) => {
                text::read(outline, &mut types).map(|(module, scope)| (module, Syntax::Text(scope)))
            }
            Syntax::Bitcode(outline) => {
                bitcode::read(outline, &mut types).map(|(module, scope)| (module, Syntax::Bitcode(scope)))
            }
        };
        read.map(|((module, amendments), scope)| Self { triple, module, amendments, types, scope })
            .map_err(|error| *error)
    }

    /// The module's globals.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The module's globals, for changing their properties.
    pub fn module_mut(&mut self) -> &mut Module {
        &mut self.module
    }

    /// The module's globals, once no more bodies are needed.
    pub fn into_module(mut self) -> Module {
        self.amendments.grant_wishes(&mut self.module);
        self.module
    }

    /// About how many instructions a function has, judged by the room that it takes.
    pub fn size(&self, function: GlobalId) -> usize {
        match &self.scope {
            Syntax::Text(scope) => scope.size(function).div_ceil(TEXT_BYTES),
            Syntax::Bitcode(scope) => scope.size(function).div_ceil(BITCODE_BYTES),
        }
    }

    /// The module with every body, all in memory at once.
    pub fn program(&self) -> Result<Program, Error> {
        let mut program = Program { triple: self.triple.clone(), module: self.module.clone(), ..Program::default() };
        let mut bodies = self.bodies();
        for (id, global) in self.module.globals() {
            if global.function().is_some_and(|info| info.has_body) {
                program.bodies.insert(id, bodies.read(id)?.clone());
            }
        }
        self.amendments.grant_wishes(&mut program.module);
        Ok(program)
    }

    /// A reader of function bodies, for one thread.
    pub fn bodies(&self) -> BodyReader<'_> {
        let lowering = Lowering::new(&self.module, &self.amendments, self.types.clone());
        BodyReader(match &self.scope {
            Syntax::Text(scope) => Syntax::Text(text::BodyReader::new(scope, lowering)),
            Syntax::Bitcode(scope) => Syntax::Bitcode(bitcode::BodyReader::new(scope, lowering)),
        })
    }
}

/// Reads one function after another into the same memory.
pub struct BodyReader<'r>(Syntax<text::BodyReader<'r>, bitcode::BodyReader<'r>>);

impl BodyReader<'_> {
    /// Reads and verifies the body of a function that has one.
    #[inline(never)]
    pub fn read(&mut self, function: GlobalId) -> Result<&mut Function, Error> {
        let lowering = match &mut self.0 {
            Syntax::Text(reader) => reader.function(function).map(|()| &mut reader.lowering),
            Syntax::Bitcode(reader) => reader.function(function).map(|()| &mut reader.lowering),
        };
        lowering.map(|lowering| &mut lowering.function).map_err(|error| *error)
    }

    /// The same in the memory of `body`, so that several functions can be at hand together.
    pub fn read_into(&mut self, function: GlobalId, body: &mut Function) -> Result<(), Error> {
        std::mem::swap(self.memory(), body);
        let outcome = self.read(function).map(drop);
        std::mem::swap(self.memory(), body);
        outcome
    }

    fn memory(&mut self) -> &mut Function {
        match &mut self.0 {
            Syntax::Text(reader) => &mut reader.lowering.function,
            Syntax::Bitcode(reader) => &mut reader.lowering.function,
        }
    }
}
