//! Machine code: a target's instructions on virtual registers in SSA form, and on physical ones once allocated.
//!
//! Every instruction has the same shape, an opcode with register operands and numeric fields, so that the passes
//! on it are compiled once for all targets. What the operands and fields mean is the description's business.

mod environment;
pub mod frequency;
mod function;
pub mod layout;

pub use environment::Environment;
pub use function::{BlockData, Edge, Function, Instruction, JumpTable, Operand, Virtual};
pub use kerf_target::{Constraint, MemoryForm, Opcode, OpcodeInfo, Properties, Role, VirtualInfo};
