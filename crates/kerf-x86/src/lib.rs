//! The x86-64 target. It is the description in `description/`, the encodings of its operands, and the ways to write an
//! instruction other than the description's: with prefixes, without a size, or in Intel's syntax.

mod external;
mod intel;
mod respell;

use kerf_machine::Target;

kerf_machine::described!(description, "description.rs", crate::external);

/// x86-64 with the System V ABI.
pub static TARGET: Target = Target::new(&description::INSTRUCTION_SET, Some(respell::SYNTAX));
