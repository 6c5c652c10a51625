//! Chains of inserts into a long vector. Each takes over the parts of the one before, where nothing else will read
//! those, so that the chain costs its length and not the square of it.

use kerf_ir::{Function, Op, Value};

use super::Walk;
use crate::parts::Parts;
use crate::vector;

/// A vector of fewer parts is simply copied.
const MIN_PARTS: u32 = 65;

/// What is known of the function's values, once it turns out to have such a vector.
pub(super) struct Chains {
    /// How many uses are yet to be legalized. Only those of single lanes are counted off, since an idiom may come back
    /// to the operand of any other.
    uses_left: Vec<u32>,
    /// Whether its parts are no other value's.
    is_sole_owner: Vec<bool>,
}

impl Chains {
    fn new(function: &Function) -> Self {
        Self { uses_left: super::count_uses(function), is_sole_owner: vec![false; function.insts.len()] }
    }
}

impl Walk<'_, '_> {
    /// The result of an insert into a long vector at a constant index. An extract is only counted.
    pub(super) fn long_insert(&mut self, value: Value) -> Option<Parts> {
        let (b, input) = (self.b, self.input);
        let [source, lane, index] = input[value].args;
        let old = Some(self.parts(source)).filter(|old| old.count >= MIN_PARTS && !old.ty.is_scalable())?;
        let chains = self.insert_chains.get_or_insert_with(|| Box::new(Chains::new(input)));
        chains.uses_left[source.index()] -= 1;
        let index = (input[value].op == Op::InsertElement).then_some(index)?;
        let index = u32::try_from(input.constant(index)?).ok().filter(|&index| index < old.ty.lanes())?;
        let is_spare = chains.uses_left[source.index()] == 0 && chains.is_sole_owner[source.index()];
        chains.is_sole_owner[value.index()] = true;
        let (first, changed, padding) = vector::changed_parts(b, old, self.parts(lane), index);
        let new = if is_spare {
            self.tables.values[source.index()] = Parts::NONE;
            old.relabel(old.ty, padding)
        } else {
            b.assemble(old.ty, [old], padding)
        };
        b.overwrite(new, first, changed);
        Some(new)
    }
}
