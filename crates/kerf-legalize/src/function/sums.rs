//! Finds the vectors of which only the sum of all lanes matters, so that an idiom may put its terms in any lanes.

use std::collections::BTreeSet;

use kerf_ir::{Function, Op, Reduction, Value};

use super::Walk;

impl Walk<'_, '_> {
    /// Whether a vector reaches nothing but sums of all its lanes, through nothing but additions and edges.
    pub(super) fn is_only_summed(&mut self, value: Value) -> bool {
        !self.lanes_matter.get_or_insert_with(|| lanes_matter(self.input))[value.index()]
    }
}

fn lanes_matter(function: &Function) -> Vec<bool> {
    let mut pending = Vec::new();
    // Each vector parameter with each of its arguments.
    let mut passed = Vec::new();
    let trees = sum_trees(function);
    for block in function.block_ids() {
        for &value in function.body(block) {
            let inst = &function[value];
            if !trees.contains(&value)
                && inst.op != Op::Add
                && (inst.op, inst.form) != (Op::Reduce, Reduction::Add as u8)
            {
                pending.extend(function.args(value).iter().filter(|&&operand| function.ty(operand).is_vector()));
            }
        }
        for edge in function.edges(block) {
            let pairs = function.params(edge.target).zip(function.edge_args(edge).iter().copied());
            passed.extend(pairs.filter(|&(param, _)| function.ty(param).is_vector()));
        }
    }
    passed.sort_unstable();
    let mut matter = vec![false; function.insts.len()];
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut matter[Value::index(value)], true) {
            continue;
        }
        if function[value].op == Op::Add {
            pending.extend(function.args(value));
        }
        let incoming = &passed[passed.partition_point(|&(param, _)| param < value)..];
        pending.extend(incoming.iter().take_while(|&&(param, _)| param == value).map(|&(_, argument)| argument));
    }
    matter
}

/// The shuffles and extracts that only serve to sum all lanes of a vector.
fn sum_trees(function: &Function) -> BTreeSet<Value> {
    let uses = super::count_uses(function);
    function.order.iter().filter_map(|&value| sum_tree(function, &uses, value)).flatten().collect()
}

/// Goes up from an extract, through additions of a vector's lanes to each other, until every lane is counted once.
fn sum_tree(function: &Function, uses: &[u32], extract: Value) -> Option<Vec<Value>> {
    let [mut sum, index, _] = (function[extract].op == Op::ExtractElement).then_some(function[extract].args)?;
    let (mut lanes, mut members) = (vec![u32::try_from(function.constant(index)?).ok()?], vec![extract]);
    let mut readers = 1;
    while function[sum].op == Op::Add
        && uses[sum.index()] == readers
        && lanes.iter().all(|&lane| lane < function.ty(sum).lanes())
    {
        let terms = [function[sum].args[0], function[sum].args[1]];
        let is_shuffle = |term: Value| function[term].op == Op::Shuffle && uses[term.index()] == 1;
        let [source, other] = terms.map(|term| if is_shuffle(term) { function[term].args[0] } else { term });
        let picked = |term, lane: u32| if is_shuffle(term) { function.mask(term)[lane as usize] } else { lane };
        lanes = terms.iter().flat_map(|&term| lanes.iter().map(move |&lane| picked(term, lane))).collect();
        lanes.sort_unstable();
        members.extend(terms.into_iter().filter(|&term| is_shuffle(term)));
        if source != other || lanes.windows(2).any(|pair| pair[0] == pair[1]) {
            return None;
        }
        if lanes.iter().copied().eq(0..function.ty(source).lanes()) {
            return Some(members);
        }
        (sum, readers) = (source, 2);
    }
    None
}
