//! Control-flow analyses for any graph of blocks: reverse post-order, predecessors, dominators and loops.
//!
//! Each is close to linear, none recurses, and all keep their memory from one function to the next.

use crate::{Block, Function, Span, id};

/// Blocks with successors, entered at [`Block::ENTRY`].
pub trait Graph {
    /// The number of blocks.
    fn block_count(&self) -> usize;

    /// The indices of the edges that leave a block.
    fn edge_indices(&self, block: Block) -> Span;

    /// Where the edge with this index leads.
    fn target(&self, edge: usize) -> Block;
}

impl Graph for Function {
    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    fn edge_indices(&self, block: Block) -> Span {
        self.blocks[block.index()].edges
    }

    #[inline]
    fn target(&self, edge: usize) -> Block {
        self.edges[edge].target
    }
}

/// Sets a reused vector to `len` copies of `value`.
#[inline]
pub fn refill<T: Clone>(vector: &mut Vec<T>, len: usize, value: T) {
    vector.clear();
    vector.resize(len, value);
}

const UNREACHED: u32 = u32::MAX;

/// The order and predecessors of the reachable blocks.
#[derive(Debug, Default)]
pub struct Cfg {
    order: Vec<Block>,
    rank: Vec<u32>,
    predecessor_spans: Vec<Span>,
    predecessors: Vec<Block>,
    /// The depth-first tree: each block in pre-order, with its parent's place in that order.
    preorder: Vec<(Block, u32)>,
    preorder_rank: Vec<u32>,
    /// The blocks that the search is in, each with the edges that it has yet to follow.
    stack: Vec<(Block, Span)>,
    is_cyclic: bool,
}

impl Cfg {
    /// Analyses `graph`.
    pub fn compute(&mut self, graph: &impl Graph) {
        let mut spans = std::mem::take(&mut self.predecessor_spans);
        refill(&mut spans, graph.block_count(), Span::default());
        self.search(graph, |target| spans[target.index()].end += 1);
        self.predecessor_spans = spans;
        self.collect_predecessors(graph);
    }

    /// Finds only [`Cfg::order`].
    #[doc(hidden)]
    pub fn compute_order(&mut self, graph: &impl Graph) {
        self.search(graph, |_| {});
    }

    /// Searches depth first, and shows `count` the target of each edge on the way.
    #[inline]
    fn search(&mut self, graph: &impl Graph, mut count: impl FnMut(Block)) {
        self.order.clear();
        self.preorder.clear();
        refill(&mut self.preorder_rank, graph.block_count(), UNREACHED);
        let places = &mut self.preorder_rank[..];
        places[0] = 0;
        self.preorder.push((Block::ENTRY, 0));
        let (mut block, mut edges) = (Block::ENTRY, graph.edge_indices(Block::ENTRY));
        loop {
            if edges.is_empty() {
                self.order.push(block);
                let Some(parent) = self.stack.pop() else { break };
                (block, edges) = parent;
                continue;
            }
            let successor = graph.target(edges.start as usize);
            edges.start += 1;
            count(successor);
            if places[successor.index()] == UNREACHED {
                places[successor.index()] = self.preorder.len() as u32;
                self.preorder.push((successor, places[block.index()]));
                self.stack.push((block, edges));
                (block, edges) = (successor, graph.edge_indices(successor));
            }
        }
        self.order.reverse();
    }

    /// Ranks the blocks too. The spans come with the number of their predecessors for an end.
    fn collect_predecessors(&mut self, graph: &impl Graph) {
        let (spans, mut total) = (&mut self.predecessor_spans[..], 0);
        for span in spans.iter_mut() {
            let count = span.end;
            *span = Span { start: total, end: total };
            total += count;
        }
        refill(&mut self.predecessors, total as usize, Block::NONE);
        refill(&mut self.rank, spans.len(), UNREACHED);
        let (predecessors, ranks) = (&mut self.predecessors[..], &mut self.rank[..spans.len()]);
        let mut is_cyclic = false;
        for (rank, &block) in (0..).zip(&self.order) {
            ranks[block.index()] = rank;
            for successor in graph.edge_indices(block).range().map(|edge| graph.target(edge)) {
                let span = &mut spans[successor.index()];
                predecessors[span.end as usize] = block;
                span.end += 1;
                is_cyclic |= ranks[successor.index()] != UNREACHED;
            }
        }
        self.is_cyclic = is_cyclic;
    }

    /// Whether some reachable block can reach itself.
    #[inline]
    pub fn is_cyclic(&self) -> bool {
        self.is_cyclic
    }

    /// The reachable blocks in reverse post-order.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// A reachable block's place in [`Cfg::order`].
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block.index()]
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank(block) != UNREACHED
    }

    /// The source of each reachable edge into `block`, in reverse post-order.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[self.predecessor_spans[block.index()].range()]
    }
}

/// A block's state in the Semi-NCA algorithm (Georgiadis, 2005). The fields are places in pre-order.
#[derive(Clone, Copy, Debug)]
struct Vertex {
    ancestor: u32,
    semidominator: u32,
    lowest: u32,
    dominator: u32,
}

/// How many steps up the tree, for each edge of the graph, the quick way to dominators may take.
const MOST_CLIMBS_PER_EDGE: usize = 8;

/// The dominator tree.
#[derive(Debug, Default)]
pub struct Dominators {
    parent: Vec<Block>,
    /// Each block's subtree, as a range of numbers in a pre-order walk of the tree.
    subtree: Vec<Span>,
    /// The blocks that an edge leads back to.
    headers: Vec<Block>,
    vertices: Vec<Vertex>,
    scratch: Vec<u32>,
}

impl Dominators {
    /// Analyses the graph of `cfg`.
    pub fn compute(&mut self, cfg: &Cfg) {
        refill(&mut self.parent, cfg.rank.len(), Block::NONE);
        if !self.compute_in_one_pass(cfg) {
            self.compute_for_any_graph(cfg);
        }
    }

    /// An edge back to a dominator of its source changes no block's dominators, and most graphs have no other cycles.
    /// So this meets the predecessors of each block in order (Cooper, Harvey and Kennedy, 2001), and then checks the
    /// edges that lead back. It gives up if one fails, or if it has climbed the tree too often for linear time.
    fn compute_in_one_pass(&mut self, cfg: &Cfg) -> bool {
        let (parents, mut patience) = (&mut self.parent[..], MOST_CLIMBS_PER_EDGE * cfg.predecessors.len());
        self.headers.clear();
        for (&block, rank) in cfg.order.iter().zip(0..).skip(1) {
            let (&(mut common), others) = cfg.predecessors(block).split_first().expect("the block is reachable");
            for &(mut other) in others {
                if cfg.rank(other) >= rank {
                    self.headers.push(block);
                    break;
                }
                while common != other {
                    let later = if cfg.rank(common) > cfg.rank(other) { &mut common } else { &mut other };
                    *later = parents[later.index()];
                    let Some(left) = patience.checked_sub(1) else { return false };
                    patience = left;
                }
            }
            parents[block.index()] = common;
        }
        self.number_subtrees(cfg);
        self.headers.iter().all(|&header| {
            let mut latches = cfg.predecessors(header).iter().filter(|&&from| cfg.rank(from) >= cfg.rank(header));
            latches.all(|&latch| self.dominates(header, latch))
        })
    }

    #[cold]
    fn compute_for_any_graph(&mut self, cfg: &Cfg) {
        self.find_semidominators(cfg);
        for index in 1..self.vertices.len() {
            let Vertex { mut dominator, semidominator, .. } = self.vertices[index];
            while dominator > semidominator {
                dominator = self.vertices[dominator as usize].dominator;
            }
            self.vertices[index].dominator = dominator;
            self.parent[cfg.preorder[index].0.index()] = cfg.preorder[dominator as usize].0;
        }
        self.number_subtrees(cfg);
    }

    fn find_semidominators(&mut self, cfg: &Cfg) {
        self.vertices.clear();
        self.vertices.extend(cfg.preorder.iter().zip(0..).map(|(&(_, parent), index)| Vertex {
            ancestor: parent,
            semidominator: index,
            lowest: index,
            dominator: parent,
        }));
        for (index, &(block, parent)) in cfg.preorder.iter().enumerate().skip(1).rev() {
            let mut lowest = parent;
            for predecessor in cfg.predecessors(block) {
                lowest = lowest.min(self.lowest_above(cfg.preorder_rank[predecessor.index()], index as u32));
            }
            self.vertices[index].semidominator = lowest;
            self.vertices[index].lowest = lowest;
        }
    }

    /// The least semidominator on the path up from `start` through vertices after `limit`, which it compresses.
    fn lowest_above(&mut self, start: u32, limit: u32) -> u32 {
        if start <= limit {
            return start;
        }
        let mut top = start;
        while self.vertices[top as usize].ancestor > limit {
            self.scratch.push(top);
            top = self.vertices[top as usize].ancestor;
        }
        let Vertex { ancestor, mut lowest, .. } = self.vertices[top as usize];
        while let Some(below) = self.scratch.pop() {
            let vertex = &mut self.vertices[below as usize];
            lowest = lowest.min(vertex.lowest);
            (vertex.ancestor, vertex.lowest) = (ancestor, lowest);
        }
        lowest
    }

    fn number_subtrees(&mut self, cfg: &Cfg) {
        let count = cfg.rank.len();
        refill(&mut self.scratch, count, 1);
        refill(&mut self.subtree, count, Span::default());
        let (sizes, subtrees, parents) =
            (&mut self.scratch[..count], &mut self.subtree[..count], &self.parent[..count]);
        for block in cfg.order[1..].iter().rev() {
            sizes[parents[block.index()].index()] += sizes[block.index()];
        }
        subtrees[0].end = 1;
        for block in &cfg.order[1..] {
            let parent = &mut subtrees[parents[block.index()].index()];
            let start = parent.end;
            parent.end += sizes[block.index()];
            subtrees[block.index()] = Span { start, end: start + 1 };
        }
        self.scratch.clear();
    }

    /// The immediate dominator; [`Block::NONE`] for the entry.
    #[inline]
    pub fn parent(&self, block: Block) -> Block {
        self.parent[block.index()]
    }

    /// Whether every path to `block` passes `dominator`. Both are reachable, and a block dominates itself.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (outer, place) = (self.subtree[dominator.index()], self.subtree[block.index()].start);
        outer.start <= place && place < outer.end
    }

    /// The nearest block that dominates both.
    pub fn common(&self, mut first: Block, second: Block) -> Block {
        while !self.dominates(first, second) {
            first = self.parent(first);
        }
        first
    }
}

id! {
    /// A natural loop. An inner loop has a lower id than the loops around it.
    Loop
}

/// One natural loop.
#[derive(Clone, Copy, Debug)]
pub struct LoopData {
    /// The block through which it is entered.
    pub header: Block,
    /// The loop around it, or [`Loop::NONE`].
    pub parent: Loop,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// Whether it holds no other loop.
    pub is_innermost: bool,
}

/// The natural loops. A cycle with several entries is not one.
#[derive(Debug, Default)]
pub struct Loops {
    /// Every loop, by id.
    pub all: Vec<LoopData>,
    innermost: Vec<Loop>,
    /// A union-find forest whose roots are the outermost loops found so far.
    outermost: Vec<Loop>,
    work: Vec<Block>,
}

impl Loops {
    /// Analyses the graph of `cfg`.
    pub fn compute(&mut self, cfg: &Cfg, dominators: &Dominators) {
        self.all.clear();
        self.outermost.clear();
        refill(&mut self.innermost, cfg.rank.len(), Loop::NONE);
        for &header in cfg.order.iter().rev().take_while(|_| cfg.is_cyclic) {
            // A latch comes no earlier than its header.
            if cfg.predecessors(header).last().is_none_or(|&last| cfg.rank(last) < cfg.rank(header)) {
                continue;
            }
            self.work.extend(cfg.predecessors(header).iter().filter(|&&from| dominators.dominates(header, from)));
            if !self.work.is_empty() {
                self.collect_body(cfg, header);
            }
        }
        for index in (0..self.all.len()).rev() {
            self.all[index].depth = 1 + self.all.get(self.all[index].parent.index()).map_or(0, |outer| outer.depth);
        }
    }

    /// Walks backward from the latches in `work` to the header.
    fn collect_body(&mut self, cfg: &Cfg, header: Block) {
        let id = Loop::new(self.all.len());
        self.all.push(LoopData { header, parent: Loop::NONE, depth: 0, is_innermost: true });
        self.outermost.push(id);
        self.innermost[header.index()] = id;
        while let Some(block) = self.work.pop() {
            let known = self.innermost[block.index()];
            if known == Loop::NONE {
                self.innermost[block.index()] = id;
                self.work.extend(cfg.predecessors(block));
                continue;
            }
            let inner = self.find_outermost(known);
            if inner != id {
                self.outermost[inner.index()] = id;
                self.all[inner.index()].parent = id;
                self.all[id.index()].is_innermost = false;
                self.work.extend(cfg.predecessors(self.all[inner.index()].header));
            }
        }
    }

    fn find_outermost(&mut self, mut id: Loop) -> Loop {
        while self.outermost[id.index()] != id {
            let above = self.outermost[self.outermost[id.index()].index()];
            self.outermost[id.index()] = above;
            id = above;
        }
        id
    }

    /// The innermost loop around `block`, or [`Loop::NONE`].
    #[inline]
    pub fn of(&self, block: Block) -> Loop {
        self.innermost[block.index()]
    }

    /// How many loops are around `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.all.get(self.of(block).index()).map_or(0, |data| data.depth)
    }

    /// Whether `block` is a loop's header.
    #[inline]
    pub fn is_header(&self, block: Block) -> bool {
        self.all.get(self.of(block).index()).is_some_and(|data| data.header == block)
    }

    /// Whether `block` is in `outer` or in a loop inside it.
    #[inline]
    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        let mut current = self.of(block);
        while current < outer {
            current = self.all[current.index()].parent;
        }
        current == outer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each block has two edges.
    struct Targets(Vec<Block>);

    impl Graph for Targets {
        fn block_count(&self) -> usize {
            self.0.len() / 2
        }

        fn edge_indices(&self, block: Block) -> Span {
            Span::new(2 * block.index(), 2 * block.index() + 2)
        }

        fn target(&self, edge: usize) -> Block {
            self.0[edge]
        }
    }

    #[test]
    fn one_pass_finds_the_dominators_of_any_graph_that_it_accepts() {
        let (mut cfg, mut quick, mut general) = (Cfg::default(), Dominators::default(), Dominators::default());
        let mut declined = 0;
        // A sample of the graphs of five blocks in which no edge leads to the entry.
        for number in (0..4u32.pow(10)).step_by(13) {
            cfg.compute(&Targets((0..10).map(|edge| Block(1 + (number >> (2 * edge) & 3))).collect()));
            [&mut quick, &mut general].into_iter().for_each(|own| refill(&mut own.parent, 5, Block::NONE));
            general.compute_for_any_graph(&cfg);
            match quick.compute_in_one_pass(&cfg) {
                true => assert_eq!(quick.parent, general.parent, "graph {number}"),
                false => declined += 1,
            }
        }
        assert!(declined > 0, "some of them have a cycle with several entries");
    }
}
