//! Where functions come from: a reader that makes each body when it is asked for, or a program that holds them all.

use std::borrow::Cow;
use std::collections::BTreeMap;

use kerf_ir::{Function, GlobalId, Module, Position, Program};
use kerf_read::{BodyReader, Outline, Reader};

use crate::machine::Machine;
use crate::{Compiler, Error, Format};

pub(crate) enum Source<'a> {
    Llvm(Box<Reader<'a>>),
    Built(Box<Cow<'a, Module>>, Cow<'a, BTreeMap<GlobalId, Function>>),
}

/// One thread's access to the bodies.
pub(crate) enum Bodies<'a> {
    Llvm(Box<BodyReader<'a>>),
    Built(&'a BTreeMap<GlobalId, Function>),
}

impl<'a> Source<'a> {
    /// Reads all but the bodies, and chooses the target on the way.
    #[inline(never)]
    pub fn read(bytes: &'a [u8], compiler: &Compiler) -> Result<(Self, Machine), Error> {
        let options = compiler.options();
        if Program::is_text(bytes) {
            return Self::built(Cow::Owned(Program::parse(bytes)?), compiler);
        }
        if kerf_mir::is_mir(bytes) {
            let (program, machine) = crate::mir::read(bytes, options)?;
            return Ok((Self::of(Cow::Owned(program)), machine));
        }
        let mut outline = Outline::new(bytes)?;
        if !options.debug_info || matches!(options.format, Format::Ir(_)) {
            outline.ignore_debug_info();
        }
        let machine = compiler.machine(outline.triple())?;
        Ok((Self::Llvm(Box::new(Reader::new(outline, machine.data_layout())?)), machine))
    }

    /// `program` has been verified.
    pub fn built(program: Cow<'a, Program>, compiler: &Compiler) -> Result<(Self, Machine), Error> {
        let machine = compiler.machine(program.triple.as_deref().map(|triple| (triple, Position::default())))?;
        let refuse = |message| Err(kerf_ir::Error::new(Position::default(), message).into());
        if program.stage != kerf_ir::Stage::Input {
            return refuse("this module has already been legalized");
        }
        if program.module.addressing != machine.description().addressing {
            return refuse("this module's pointer width or byte order is not the target's");
        }
        Ok((Self::of(program), machine))
    }

    /// The module may be changed without a copy of the bodies.
    pub fn of(program: Cow<'a, Program>) -> Self {
        match program {
            Cow::Borrowed(program) => {
                Self::Built(Box::new(Cow::Borrowed(&program.module)), Cow::Borrowed(&program.bodies))
            }
            Cow::Owned(program) => Self::Built(Box::new(Cow::Owned(program.module)), Cow::Owned(program.bodies)),
        }
    }

    pub fn module(&self) -> &Module {
        match self {
            Self::Llvm(reader) => reader.module(),
            Self::Built(module, _) => module,
        }
    }

    pub fn module_mut(&mut self) -> &mut Module {
        match self {
            Self::Llvm(reader) => reader.module_mut(),
            Self::Built(module, _) => module.to_mut(),
        }
    }

    pub fn into_module(self) -> Module {
        match self {
            Self::Llvm(reader) => reader.into_module(),
            Self::Built(module, _) => module.into_owned(),
        }
    }

    pub fn into_program(self) -> Result<Program, kerf_ir::Error> {
        match self {
            Self::Llvm(reader) => reader.program(),
            Self::Built(module, bodies) => {
                Ok(Program { module: module.into_owned(), bodies: bodies.into_owned(), ..Program::default() })
            }
        }
    }

    /// About how many instructions a function has.
    pub fn size(&self, function: GlobalId) -> usize {
        match self {
            Self::Llvm(reader) => reader.size(function),
            Self::Built(_, bodies) => bodies[&function].order.len(),
        }
    }

    pub fn bodies(&self) -> Bodies<'_> {
        match self {
            Self::Llvm(reader) => Bodies::Llvm(Box::new(reader.bodies())),
            Self::Built(_, bodies) => Bodies::Built(bodies),
        }
    }
}

impl<'a> Bodies<'a> {
    /// Gives a body that is in memory already, or else reads it into `memory`.
    pub fn read(&mut self, function: GlobalId, memory: &mut Function) -> Result<Option<&'a Function>, kerf_ir::Error> {
        match self {
            Self::Llvm(reader) => reader.read_into(function, memory).map(|()| None),
            Self::Built(bodies) => Ok(Some(&bodies[&function])),
        }
    }
}
