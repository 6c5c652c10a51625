//! Gives every cycle a single entry, and the two edges of every branch different targets.
//!
//! The entries of a cycle share their immediate dominator. A new block takes all the edges that lead to them, each with
//! the number of its old target, and passes control on. No block is copied, and every definition still dominates its
//! uses.

use std::collections::BTreeMap;

use kerf_ir::{Block, Cfg, Dominators, Function, IntPredicate, Type, Value};

pub(crate) fn make_single(function: &mut Function) {
    part_double_edges(function);
    let (mut cfg, mut dominators) = (Cfg::default(), Dominators::default());
    cfg.compute(function);
    dominators.compute(&cfg);
    let groups = rival_entries(function, &cfg, &dominators);
    let mut ways = vec![None; function.blocks.len()];
    for group in &groups {
        let dispatcher = add_dispatcher(function, group);
        group.iter().zip(0..).for_each(|(entry, number)| ways[entry.index()] = Some((dispatcher, number)));
    }
    for &block in cfg.order().iter().filter(|_| !groups.is_empty()) {
        for index in function.blocks[block.index()].edges.range() {
            let target = function.edges[index].target;
            if let Some((dispatcher, number)) = ways[target.index()].filter(|_| !dominators.dominates(target, block)) {
                redirect(function, index, dispatcher, number);
            }
        }
    }
    part_double_edges(function);
}

fn part_double_edges(function: &mut Function) {
    for block in function.block_ids() {
        if let &[first, second] = function.edges(block)
            && first.target == second.target
        {
            let (detour, args) = (function.new_block(), function.edge_args(&second).to_vec());
            function.start_block(detour, []);
            function.jump(second.target, &args);
            let index = function.blocks[block.index()].edges.start as usize + 1;
            function.edges[index] = kerf_ir::Edge { target: detour, args: Default::default(), ..second };
        }
    }
}

/// The groups of blocks that need a dispatcher. An edge that goes back to a block which does not dominate its source ties
/// together all the siblings of that block, in the dominator tree, that stand between the two in reverse post-order.
fn rival_entries(function: &Function, cfg: &Cfg, dominators: &Dominators) -> Vec<Vec<Block>> {
    let mut reach = vec![0; function.blocks.len()];
    for &block in cfg.order() {
        for target in function.edges(block).iter().map(|edge| edge.target) {
            if cfg.rank(target) < cfg.rank(block) && !dominators.dominates(target, block) {
                reach[target.index()] = cfg.rank(block);
            }
        }
    }
    // By dominator: its latest group, and the rank up to which that goes.
    let (mut groups, mut open) = (Vec::<Vec<Block>>::new(), vec![(0, 0); function.blocks.len()]);
    for &block in &cfg.order()[1..] {
        let (group, end) = &mut open[dominators.parent(block).index()];
        if cfg.rank(block) <= *end {
            groups[*group].push(block);
        } else if reach[block.index()] > 0 {
            *group = groups.len();
            groups.push(vec![block]);
        }
        *end = reach[block.index()].max(*end);
    }
    groups
}

/// Each parameter of a block, as its type and how many of that type come before it.
fn keyed_params(function: &Function, block: Block) -> Vec<(Type, usize)> {
    let mut counts = BTreeMap::new();
    let key = |param| {
        let count: &mut usize = counts.entry(function.ty(param)).or_default();
        *count += 1;
        (function.ty(param), *count - 1)
    };
    function.params(block).map(key).collect()
}

/// A dispatcher's parameters are the number of an entry, and then those that the entries share, in the order of their
/// keys.
fn add_dispatcher(function: &mut Function, entries: &[Block]) -> Block {
    let mut keys: Vec<_> = entries.iter().flat_map(|&entry| keyed_params(function, entry)).collect();
    keys.sort_unstable();
    keys.dedup();
    let dispatcher = function.new_block();
    function.start_block(dispatcher, [Type::I32].into_iter().chain(keys.iter().map(|&(ty, _)| ty)));
    let chosen = function.param(dispatcher, 0);
    for (&entry, number) in entries.iter().zip(0..) {
        let shared = |key| chosen.result(1 + keys.binary_search(&key).expect("all keys are listed"));
        let args: Vec<_> = keyed_params(function, entry).into_iter().map(shared).collect();
        if Some(&entry) == entries.last() {
            function.jump(entry, &args);
            break;
        }
        let (number, rest) = (function.new_constant(Type::I32, number), function.new_block());
        let is_chosen = function.compare(IntPredicate::Eq, chosen, number);
        function.branch(is_chosen, (entry, &args), (rest, &[]));
        function.start_block(rest, []);
    }
    dispatcher
}

fn redirect(function: &mut Function, index: usize, dispatcher: Block, number: i64) {
    let edge = function.edges[index];
    let mut given: BTreeMap<_, Value> =
        keyed_params(function, edge.target).into_iter().zip(function.edge_args(&edge).iter().copied()).collect();
    // The number takes the first place among the words.
    let mut args = vec![function.new_constant(Type::I32, number)];
    for (ty, before) in keyed_params(function, dispatcher).into_iter().skip(1) {
        let arg = given.remove(&(ty, before - usize::from(ty == Type::I32)));
        args.push(arg.unwrap_or_else(|| function.undef(ty)));
    }
    function.edges[index] = kerf_ir::Edge { target: dispatcher, args: function.list(&args), ..edge };
}
