//! The reference interpreter: the meaning of every operation, written to be plainly right rather than fast. It runs a
//! function before and after legalization.
//!
//! Poison never stops it. A poisoned lane is marked, and holds noise that is computed with like any other bits. So a
//! test ignores the marked lanes of the original's results, and the marks of the legalized code's.

mod access;
mod calls;
mod control;
mod datum;
mod float;
mod integer;
mod lanewise;
pub mod sample;
mod store;
mod vector;

use std::collections::HashMap;

pub use datum::{Datum, Lane};
pub use store::Store;

use crate::{Function, GlobalId, GlobalKind, Module, Op, Program, Variable};
use control::Frame;

/// Why a run ended without returning.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// `trap` or `debug_trap`.
    #[error("the program trapped")]
    Trap,
    /// The program did something that has no meaning.
    #[error("undefined behaviour: {0}")]
    Undefined(String),
    /// It ran out of steps, stack or memory.
    #[error("the program ran out of {0}")]
    Exhausted(&'static str),
    /// It called a function that neither has a body nor is known to the host.
    #[error("`{0}` is not defined")]
    Unresolved(String),
    /// The operation has a meaning only on a real machine.
    #[error("`{}` cannot be interpreted", .0.name())]
    NeedsMachine(Op),
}

type Run<T> = Result<T, Stop>;

fn undefined<T>(what: impl Into<String>) -> Run<T> {
    Err(Stop::Undefined(what.into()))
}

/// A call to a function without a body.
pub struct HostCall<'a> {
    /// The function's name.
    pub name: &'a str,
    /// The arguments, as the call lists them.
    pub arguments: &'a [Datum],
    /// The types of the results that the call expects.
    pub result_types: &'a [crate::Type],
    /// The program's memory.
    pub store: &'a mut Store,
}

type Host<'a> = Box<dyn FnMut(HostCall<'_>) -> Option<Vec<Datum>> + 'a>;

/// Runs the functions of one module.
pub struct Interpreter<'a> {
    /// The program's memory.
    pub store: Store,
    /// The factor in the size of every scalable type.
    pub vscale: u32,
    /// How many more instructions may run.
    pub fuel: u64,
    /// Where a legalized function that is called from outside finds the arguments that are on the stack.
    pub stack_arguments: u64,
    /// Whether poison has been stored, branched on or divided by, so that what followed may be noise.
    pub has_used_poison: bool,
    module: &'a Module,
    bodies: HashMap<&'a [u8], &'a Function>,
    host: Host<'a>,
    addresses: Vec<u64>,
    /// The name of each function and routine that has an address.
    callees: HashMap<u64, Vec<u8>>,
    routine_addresses: HashMap<Vec<u8>, u64>,
    frames: Vec<Frame<'a>>,
    /// The variadic arguments of all calls in progress. A `va_list` holds an index into this.
    variadic: Vec<Datum>,
}

impl<'a> Interpreter<'a> {
    /// Lays out and fills the module's variables. No function has a body yet.
    pub fn new(module: &'a Module) -> Result<Self, Stop> {
        let mut interpreter = Self {
            store: Store::new(module.addressing),
            vscale: 1,
            fuel: 100_000_000,
            stack_arguments: 0,
            has_used_poison: false,
            module,
            bodies: HashMap::new(),
            host: Box::new(|_| None),
            addresses: Vec::new(),
            callees: HashMap::new(),
            routine_addresses: HashMap::new(),
            frames: Vec::new(),
            variadic: Vec::new(),
        };
        interpreter.place_globals()?;
        for (id, global) in module.globals() {
            if let GlobalKind::Variable(variable) = &global.kind {
                interpreter.fill(interpreter.address(id), variable)?;
            }
        }
        Ok(interpreter)
    }

    /// The same, with the bodies of a program.
    pub fn with_program(program: &'a Program) -> Result<Self, Stop> {
        let mut interpreter = Self::new(&program.module)?;
        program.bodies.iter().for_each(|(&id, body)| interpreter.define(&program.module[id].name, body));
        Ok(interpreter)
    }

    /// Gives a body to a function of the module, or to a routine that legalized code calls.
    pub fn define(&mut self, name: &'a [u8], body: &'a Function) {
        self.bodies.insert(name, body);
    }

    /// Lets `host` answer calls to functions without a body. `memcpy`, `memmove` and `memset` need no answer.
    pub fn set_host(&mut self, host: impl FnMut(HostCall<'_>) -> Option<Vec<Datum>> + 'a) {
        self.host = Box::new(host);
    }

    /// Where a global is.
    pub fn address(&self, global: GlobalId) -> u64 {
        match self.module[global].kind {
            GlobalKind::Alias { target, offset, .. } => self.addresses[target.index()].wrapping_add_signed(offset),
            _ => self.addresses[global.index()],
        }
    }

    fn place_globals(&mut self) -> Run<()> {
        for global in &self.module.globals {
            let address = match &global.kind {
                GlobalKind::Variable(variable) => self.store.allocate(variable.size, global.align)?,
                _ => self.store.reserve_address(global.align),
            };
            if global.function().is_some() {
                self.callees.insert(address, global.name.to_vec());
            }
            self.addresses.push(address);
        }
        Ok(())
    }

    fn fill(&mut self, start: u64, variable: &Variable) -> Run<()> {
        let Some(contents) = &variable.initializer else { return Ok(()) };
        self.store.bytes(start, variable.size)?.fill(0);
        for (offset, bytes) in &contents.runs {
            self.store.bytes(start + offset, bytes.len() as u64)?.copy_from_slice(bytes);
        }
        for field in &contents.addresses {
            let distance = self.address(field.target).wrapping_sub(field.minus.map_or(0, |minus| self.address(minus)));
            let ty = crate::Type::int(8 * u32::from(field.size));
            self.store.write(start + field.offset, &Datum::scalar(ty, distance.wrapping_add_signed(field.addend)))?;
        }
        Ok(())
    }
}
