//! The copies of an indirect jump share its edges. A pass follows those only once, so that it takes linear time.

use std::collections::HashSet;

use kerf_ir::Block;

use crate::{Edge, Function};

/// So many edges are followed sooner than they are looked up.
const FEW_EDGES: usize = 16;

/// The long lists of edges that a pass has followed.
#[derive(Debug, Default)]
pub struct FollowedEdges(HashSet<u32>);

impl FollowedEdges {
    /// The edges of a block, or none if they are many and have been given before.
    #[inline(always)]
    pub fn fresh<'a>(&mut self, function: &'a Function, block: Block) -> &'a [Edge] {
        let edges = function.blocks[block.index()].edges;
        if edges.len() <= FEW_EDGES || self.is_new(edges.start) { &function.edges[edges.range()] } else { &[] }
    }

    #[cold]
    fn is_new(&mut self, first_edge: u32) -> bool {
        self.0.insert(first_edge)
    }

    /// Starts another pass.
    pub fn restart(&mut self) {
        self.0.clear();
    }
}
