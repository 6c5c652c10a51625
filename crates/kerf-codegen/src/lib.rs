//! Kerf turns LLVM IR into machine code. This is its public interface.
//!
//! To compile a module:
//!
//! ```
//! use kerf_codegen::{Format, Options, compile};
//!
//! let source = "define i32 @twice(i32 %x) { %y = add i32 %x, %x  ret i32 %y }";
//! let options = Options { triple: Some("x86_64-linux-gnu".into()), format: Format::Object, ..Options::default() };
//! let object = compile(source.as_bytes(), &options)?.to_bytes()?;
//! assert!(object.starts_with(b"\x7fELF"));
//! # Ok::<(), kerf_codegen::Error>(())
//! ```
//!
//! To build one without any text:
//!
//! ```
//! use kerf_codegen::ir::{Block, Function, Op, Program, Type};
//! use kerf_codegen::{Format, Options, compile_program};
//!
//! let mut body = Function::with_signature(&[Type::I64], &[Type::I64]);
//! let x = body.param(Block::ENTRY, 0);
//! let square = body.operation(Op::Mul, Type::I64, &[x, x]);
//! body.return_values(&[square]);
//!
//! let mut program = Program::default();
//! let function = program.declare("square");
//! program.define(function, body);
//!
//! let options = Options { triple: Some("x86_64-linux-gnu".into()), format: Format::Assembly, ..Options::default() };
//! let text = compile_program(&program, &options)?.to_bytes()?;
//! assert!(String::from_utf8_lossy(&text).contains("imul"));
//! # Ok::<(), kerf_codegen::Error>(())
//! ```
//!
//! A [`Compiler`] compiles many modules, and sets the target up only once. To run code in this process, use
//! [`jit::Jit`]. [`ir::Builder`] builds functions for a front end.

mod assembly;
pub mod backend;
mod batch;
mod compiled;
mod compiler;
mod error;
#[cfg(feature = "jit")]
pub mod jit;
mod kernels;
mod machine;
mod mir;
mod options;
mod pipeline;
mod source;
mod stage;
mod targets;
mod wishes;
#[cfg(feature = "workbench")]
pub mod workbench;
mod workers;

pub use kerf_emit::SectionStyle;
pub use kerf_ir as ir;
pub use kerf_mir::is_mir;
pub use kerf_read::is_bitcode;

pub use compiled::Compiled;
pub use compiler::Compiler;
pub use error::{Error, Warning};
pub use options::{Format, Mode, Options};
pub use stage::{Observer, Stage, Times};
pub use targets::{Architecture, architectures};

/// Compiles a module in LLVM's text, bitcode or generic MIR, or in Kerf's own text. Its contents tell which.
pub fn compile(source: &[u8], options: &Options) -> Result<Compiled, Error> {
    compile_observed(source, options, &())
}

/// As [`compile`], and tells `observer` how it goes.
pub fn compile_observed(source: &[u8], options: &Options, observer: &dyn Observer) -> Result<Compiled, Error> {
    Compiler::new(options.clone()).compile_observed(source, observer)
}

/// Verifies and compiles a program that was built in memory.
pub fn compile_program(program: &ir::Program, options: &Options) -> Result<Compiled, Error> {
    Compiler::new(options.clone()).compile_program(program)
}

/// Assembles a file of assembly text into an object. Of the options, only those that choose the machine and
/// the include directories count.
///
/// ```
/// use kerf_codegen::{Options, assemble};
///
/// let options = Options { triple: Some("aarch64".into()), ..Options::default() };
/// assert!(assemble(b"twice: add w0, w0, w0; ret", &options)?.to_bytes()?.starts_with(b"\x7fELF"));
/// # Ok::<(), kerf_codegen::Error>(())
/// ```
pub fn assemble(source: &[u8], options: &Options) -> Result<Compiled, Error> {
    let mut remarks = Default::default();
    let contents = assembly::contents(assembly::of_file(source, options)?, &mut remarks);
    Ok(Compiled { contents, options: options.clone().into(), mode: options.mode(), times: Times::new(false), remarks })
}
