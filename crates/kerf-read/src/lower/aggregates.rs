//! Aggregate values as lists of leaves. `insertvalue` records a patch and copies nothing, so a chain of them is linear.

use kerf_ir::{Span, Type, Value};

use super::{Lowering, MAX_VALUES, Operand};
use crate::Result;
use crate::llvm::{MAX_LEAVES, Ty};

#[derive(Clone, Copy)]
enum Contents {
    /// A span of [`Aggregates::leaves`].
    Flat(Span),
    /// Another aggregate, with the leaves from `first` on replaced.
    Patched { base: usize, first: usize, leaves: Span },
}

/// The aggregate values of one function.
#[derive(Default)]
pub(super) struct Aggregates {
    contents: Vec<Contents>,
    leaves: Vec<Value>,
    patches: Vec<(usize, Span)>,
}

impl Aggregates {
    pub fn clear(&mut self) {
        self.contents.clear();
        self.leaves.clear();
    }

    fn add(&mut self, ty: Ty, contents: Contents) -> Operand {
        self.contents.push(contents);
        Operand { ty, value: Value::new(self.contents.len() - 1) }
    }

    /// The leaves of any value.
    fn flatten(&mut self, operand: Operand) -> Span {
        if !operand.ty.is_aggregate() {
            return Span::push(&mut self.leaves, operand.ty.is_leaf().then_some(operand.value));
        }
        let mut current = operand.value.index();
        let original = loop {
            match self.contents[current] {
                Contents::Flat(leaves) if self.patches.is_empty() => return leaves,
                Contents::Flat(leaves) => break leaves,
                Contents::Patched { base, first, leaves } => {
                    self.patches.push((first, leaves));
                    current = base;
                }
            }
        };
        let start = self.leaves.len();
        self.leaves.extend_from_within(original.range());
        while let Some((first, leaves)) = self.patches.pop() {
            self.leaves.copy_within(leaves.range(), start + first);
        }
        let flat = Span::new(start, self.leaves.len());
        self.contents[operand.value.index()] = Contents::Flat(flat);
        flat
    }
}

impl Lowering<'_> {
    /// Fills [`Lowering::leaves`] from a type, if that is small enough for a value.
    pub(super) fn flatten_type(&mut self, ty: Ty) -> Result<()> {
        self.leaves.clear();
        if !ty.is_leaf() {
            self.check_size(ty)?;
        }
        self.types.flatten(ty, 0, &mut self.leaves);
        Ok(())
    }

    /// Refuses a value that has too many leaves, or that is one too many for its function.
    pub(super) fn check_size(&self, ty: Ty) -> Result<()> {
        if self.types.leaf_count(ty) > MAX_LEAVES {
            return self.fail(format_args!("an aggregate that is used as a value has at most {MAX_LEAVES} members"));
        }
        if self.function.insts.len() + self.function.lists.len() + self.aggregates.leaves.len() > MAX_VALUES {
            return self.fail(format_args!("a function has at most {MAX_VALUES} values, each member counted"));
        }
        Ok(())
    }

    /// The value of type `ty` whose leaves `make` gives, from each one's type and index.
    #[inline]
    pub(super) fn build(&mut self, ty: Ty, mut make: impl FnMut(&mut Self, Type, usize) -> Value) -> Result<Operand> {
        if ty.is_leaf() {
            return Ok(Operand { ty, value: make(self, ty.leaf, 0) });
        }
        if !ty.is_aggregate() {
            return Ok(Operand::without_value(ty));
        }
        self.flatten_type(ty)?;
        let start = self.aggregates.leaves.len();
        for index in 0..self.leaves.len() {
            let leaf = make(self, self.leaves[index].0, index);
            self.aggregates.leaves.push(leaf);
        }
        Ok(self.aggregates.add(ty, Contents::Flat(Span::new(start, self.aggregates.leaves.len()))))
    }

    /// The value of type `ty` whose leaves have consecutive ids.
    #[inline]
    pub(super) fn consecutive(&mut self, ty: Ty, first: Value) -> Result<Operand> {
        self.build(ty, |_, _, index| first.result(index))
    }

    /// Appends the leaves of a value to [`Lowering::values`].
    #[inline(always)]
    pub(super) fn push_values(&mut self, operand: Operand) {
        if operand.ty.is_leaf() {
            self.values.push(operand.value);
        } else {
            let leaves = self.aggregates.flatten(operand);
            self.values.extend(&self.aggregates.leaves[leaves.range()]);
        }
    }

    /// The type of the member that `indices` lead to, and the index of its first leaf.
    fn find_member(&self, mut ty: Ty, indices: &[u64]) -> Result<(Ty, usize)> {
        self.check_size(ty)?;
        let mut first = 0;
        for &index in indices {
            let Some(member) = self.types.member(ty, index) else {
                return self.fail(format_args!("`{}` has no member {index}", self.types.describe(ty)));
            };
            (ty, first) = (member.ty, first + member.first_leaf as usize);
        }
        Ok((ty, first))
    }

    /// `indices` is not empty.
    pub fn extract_value(&mut self, aggregate: Operand, indices: &[u64]) -> Result<Operand> {
        let (ty, first) = self.find_member(aggregate.ty, indices)?;
        let start = self.aggregates.flatten(aggregate).range().start + first;
        if ty.is_leaf() {
            return Ok(Operand { ty, value: self.aggregates.leaves[start] });
        }
        let leaves = Span::new(start, start + self.types.leaf_count(ty) as usize);
        Ok(self.aggregates.add(ty, Contents::Flat(leaves)))
    }

    /// `indices` is not empty.
    pub fn insert_value(&mut self, aggregate: Operand, member: Operand, indices: &[u64]) -> Result<Operand> {
        let (ty, first) = self.find_member(aggregate.ty, indices)?;
        self.types.expect(member.ty, ty, self.position)?;
        let leaves = self.aggregates.flatten(member);
        Ok(self.aggregates.add(aggregate.ty, Contents::Patched { base: aggregate.value.index(), first, leaves }))
    }
}
