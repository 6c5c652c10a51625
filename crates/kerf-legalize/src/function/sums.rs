//! Finds the vectors of which only the sum of all lanes matters, so that an idiom may put its terms in any lanes.

use kerf_ir::{Function, Op, Reduction, Value};

use super::Walk;

impl Walk<'_, '_> {
    /// Whether a vector reaches nothing but reductions by addition, through nothing but additions and edges.
    pub(super) fn is_only_summed(&mut self, value: Value) -> bool {
        !self.lanes_matter.get_or_insert_with(|| lanes_matter(self.input))[value.index()]
    }
}

fn lanes_matter(function: &Function) -> Vec<bool> {
    let mut pending = Vec::new();
    // Each vector parameter with each of its arguments.
    let mut passed = Vec::new();
    for block in function.block_ids() {
        for &value in function.body(block) {
            let inst = &function[value];
            if inst.op != Op::Add && (inst.op, inst.form) != (Op::Reduce, Reduction::Add as u8) {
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
