//! What a crate needs to build a description in. **Unstable:** this may change in any release. `examples/hooks` is such
//! a crate.

pub use kerf_legalize::hook;
pub use kerf_machine::{Encoder, IrregularSyntax, Respelling, Target, described, reference};
