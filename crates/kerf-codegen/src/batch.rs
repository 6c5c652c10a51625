//! Neighbouring small functions go through the pipeline together, one stage at a time.
//!
//! The code of all stages is several times as large as a processor's instruction cache. A function that goes alone
//! finds each stage's code gone from there, and is done with it before fetching it has paid off.

use std::cmp::Reverse;
use std::ops::Range;

use kerf_ir::{Error, Function, GlobalId};
use kerf_machine::Draft;

/// About how many instructions a batch has at most, unless it is one larger function. Their data then fits a
/// second-level cache.
const MOST_INSTRUCTIONS: usize = 4000;
const MOST_FUNCTIONS: usize = 32;
/// A small module gets small batches, since the memory for large ones would cost more than it saves.
const FEWEST_BATCHES: usize = 16;

/// The memory of one function in a batch.
#[derive(Default)]
pub(crate) struct Slot {
    pub input: Function,
    pub legal: Function,
    pub draft: Draft,
}

pub(crate) struct Member<'a> {
    pub id: GlobalId,
    /// Its body, unless that is the slot's input.
    pub body: Option<&'a Function>,
    pub slot: &'a mut Slot,
}

pub(crate) struct Batch<'a> {
    /// The functions before the first that has failed, in order.
    members: Vec<Member<'a>>,
    error: Option<Error>,
}

/// Divides functions of these sizes into batches.
pub(crate) fn divide(sizes: &[usize]) -> Vec<Range<usize>> {
    let limit = MOST_INSTRUCTIONS.min(sizes.iter().sum::<usize>() / FEWEST_BATCHES);
    let (mut runs, mut total) = (Vec::<Range<usize>>::new(), 0);
    for (index, &size) in sizes.iter().enumerate() {
        match runs.last_mut().filter(|run| total + size <= limit && run.len() < MOST_FUNCTIONS) {
            Some(run) => (run.end, total) = (index + 1, total + size),
            None => {
                runs.push(index..index + 1);
                total = size;
            }
        }
    }
    runs
}

impl<'a> Batch<'a> {
    /// The larger functions get the earlier slots, so that the later ones stay small.
    pub fn new(ids: &[GlobalId], sizes: &[usize], slots: &'a mut Vec<Slot>) -> Self {
        slots.resize_with(slots.len().max(ids.len()), Slot::default);
        let mut by_size: Vec<_> = sizes.iter().map(Reverse).zip(ids).collect();
        by_size.sort_unstable();
        let mut members: Vec<_> =
            by_size.into_iter().zip(slots).map(|((_, &id), slot)| Member { id, body: None, slot }).collect();
        members.sort_unstable_by_key(|member| member.id);
        Self { members, error: None }
    }

    /// Takes each function through a stage. One that fails drops out with those after it, so the error that remains is
    /// the one that compiling them one by one would give.
    pub fn run(&mut self, mut stage: impl FnMut(&mut Member<'a>) -> Result<(), Error>) {
        let mut outcomes = self.members.iter_mut().map(&mut stage).enumerate();
        if let Some((index, error)) = outcomes.find_map(|(index, outcome)| Some((index, outcome.err()?))) {
            self.members.truncate(index);
            self.error = Some(error);
        }
    }

    /// Runs the last stage, and gives what it makes of each function.
    pub fn finish<T>(mut self, stage: impl FnMut(&mut Member<'a>) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let products = self.members.iter_mut().map(stage).collect::<Result<_, _>>()?;
        self.error.map_or(Ok(products), Err)
    }
}

#[cfg(test)]
mod tests {
    use kerf_ir::Position;

    use super::*;

    #[test]
    fn a_large_function_goes_alone() {
        assert_eq!(divide(&[4, 6, 1, 144, 2, 3]), [0..2, 2..3, 3..4, 4..6]);
    }

    #[test]
    fn the_first_function_that_fails_gives_the_error_whatever_its_stage() {
        let mut slots = Vec::new();
        let mut batch = Batch::new(&[0, 1, 2, 3].map(GlobalId), &[5, 9, 1, 7], &mut slots);
        let fail_at = |ids: &'static [u32]| {
            move |member: &mut Member| match ids.contains(&member.id.0) {
                true => Err(Error::new(Position(member.id.0), "refused")),
                false => Ok(()),
            }
        };
        batch.run(fail_at(&[2, 3]));
        batch.run(fail_at(&[1, 2]));
        assert_eq!(batch.finish(fail_at(&[3])).unwrap_err().position, Position(1));
    }
}
