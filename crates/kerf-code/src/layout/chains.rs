//! Links blocks into chains along the edges that gain most from falling through (Pettis and Hansen, 1990).
//!
//! A cycle is cut at the edge that gains least, which is what rotates a loop so that it ends with its test.

use kerf_ir::Block;

use super::Ending;
use crate::Environment;
use crate::Function;

/// Falling through saves a jump altogether, and a conditional branch only its being taken.
const JUMP_GAIN: f32 = 1.9;

#[derive(Clone, Copy, Debug)]
struct Link {
    next: Block,
    has_previous: bool,
    /// For the first and the last block of a chain: the other one.
    other_end: Block,
}

/// An edge that could fall through, as one number that is quick to sort. The highest gain has the lowest.
#[derive(Clone, Copy, Debug)]
struct Candidate(u128);

impl Candidate {
    fn new(gain: f32, from: Block, to: Block) -> Self {
        Self(u128::from(!gain.to_bits()) << 64 | u128::from(from.0) << 32 | u128::from(to.0))
    }

    fn ends(self) -> (Block, Block) {
        (Block((self.0 >> 32) as u32), Block(self.0 as u32))
    }
}

#[derive(Debug, Default)]
pub struct Chains {
    links: Vec<Link>,
    candidates: Vec<Candidate>,
    /// The first block of each chain, after whether the chain is cold and its lowest block.
    heads: Vec<(bool, Block, Block)>,
}

impl Chains {
    /// Appends the blocks that have `arrivals` to `order`: chains in the order of the source, the cold ones last.
    pub fn arrange(
        &mut self,
        function: &Function,
        environment: &Environment<'_>,
        arrivals: &[u32],
        order: &mut Vec<Block>,
    ) {
        let blocks = || function.block_ids().filter(|block| arrivals[block.index()] != 0);
        self.links.clear();
        self.links.extend(function.block_ids().map(|own| Link {
            next: Block::NONE,
            has_previous: false,
            other_end: own,
        }));
        for block in blocks() {
            self.list_candidates(block, function, environment);
        }
        self.candidates.sort_unstable_by_key(|candidate| candidate.0);
        for (from, to) in self.candidates.drain(..).map(Candidate::ends) {
            let (tail, head) = (self.links[from.index()], self.links[to.index()]);
            if tail.next == Block::NONE && !head.has_previous && tail.other_end != to {
                self.links[from.index()].next = to;
                self.links[to.index()].has_previous = true;
                self.links[tail.other_end.index()].other_end = head.other_end;
                self.links[head.other_end.index()].other_end = tail.other_end;
            }
        }
        for head in blocks().filter(|block| !self.links[block.index()].has_previous) {
            let is_cold = head != Block::ENTRY && function.blocks[head.index()].is_cold;
            self.heads.push((is_cold, chain(&self.links, head).fold(head, Block::min), head));
        }
        self.heads.sort_unstable();
        order.extend(self.heads.drain(..).flat_map(|(_, _, head)| chain(&self.links, head)));
    }

    fn list_candidates(&mut self, block: Block, function: &Function, environment: &Environment<'_>) {
        let (count, gain) = match Ending::of(block, function, environment) {
            Ending::Jump | Ending::Continues => (1, JUMP_GAIN),
            Ending::Branch => (2, 1.0),
            Ending::Indirect | Ending::Final => return,
        };
        let data = &function.blocks[block.index()];
        for edge in &function.edges(block)[..count] {
            let is_cold = function.blocks[edge.target.index()].is_cold;
            if edge.target != Block::ENTRY && (is_cold == data.is_cold || count == 1 && !data.is_cold) {
                self.candidates.push(Candidate::new(gain * data.frequency * edge.probability, block, edge.target));
            }
        }
    }
}

fn chain(links: &[Link], head: Block) -> impl Iterator<Item = Block> {
    std::iter::successors(Some(head), |block| Some(links[block.index()].next).filter(|&next| next != Block::NONE))
}
