//! Debug information. It stands beside the code and no pass reads it to make a decision, so it cannot change the code.
//!
//! A module has a graph of [`Nodes`] that describes its source. A function has a [`Trace`] that ties its instructions
//! and values to that graph. Kerf's text form holds neither.

mod nodes;
mod trace;

pub use nodes::*;
pub use trace::*;

use crate::GlobalId;

/// What a module says of its source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    /// The version of DWARF that it asks for, or 0.
    pub version: u16,
    /// Its files, scopes, types and variables.
    pub nodes: Nodes,
    /// Its compilation units.
    pub units: Vec<NodeId>,
    /// The variables that are described, each with a [`Kind::GlobalExpression`].
    pub globals: Vec<(GlobalId, NodeId)>,
}
