//! The free addresses of an area, as runs that never touch. An allocation takes the shortest run that is long enough.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub(super) struct FreeList {
    /// Divides every address and length.
    granule: usize,
    /// The end of each run, by its start.
    ends: BTreeMap<usize, usize>,
    /// The length and the start of each run.
    by_length: BTreeSet<(usize, usize)>,
    pub free_bytes: usize,
}

impl FreeList {
    pub fn new(addresses: Range<usize>, granule: usize) -> Self {
        let mut list = Self { granule, ends: BTreeMap::new(), by_length: BTreeSet::new(), free_bytes: 0 };
        list.insert(addresses);
        list
    }

    fn insert(&mut self, run: Range<usize>) {
        if !run.is_empty() {
            self.ends.insert(run.start, run.end);
            self.by_length.insert((run.len(), run.start));
            self.free_bytes += run.len();
        }
    }

    fn remove(&mut self, run: Range<usize>) {
        self.ends.remove(&run.start);
        self.by_length.remove(&(run.len(), run.start));
        self.free_bytes -= run.len();
    }

    /// A run that has room for `bytes` at any alignment of its own.
    pub fn find(&self, bytes: usize, align: usize) -> Option<Range<usize>> {
        let needed = bytes.next_multiple_of(self.granule) + align.saturating_sub(self.granule);
        self.by_length.range((needed, 0)..).next().map(|&(length, start)| start..start + length)
    }

    /// Takes `bytes` from the run that [`FreeList::find`] gave for them.
    pub fn take(&mut self, run: Range<usize>, bytes: usize, align: usize) -> Range<usize> {
        let start = run.start.next_multiple_of(align.max(1));
        let end = start + bytes.next_multiple_of(self.granule);
        self.remove(run.clone());
        self.insert(run.start..start);
        self.insert(end..run.end);
        start..end
    }

    /// Frees `span`, and gives the run that it has become a part of.
    pub fn give(&mut self, span: Range<usize>) -> Range<usize> {
        let mut run = span;
        if let Some((&start, &end)) = self.ends.range(..run.start).next_back().filter(|&(_, &end)| end == run.start) {
            self.remove(start..end);
            run.start = start;
        }
        if let Some(&end) = self.ends.get(&run.end) {
            self.remove(run.end..end);
            run.end = end;
        }
        self.insert(run.clone());
        run
    }

    /// What is not free of `whole`, which holds all runs.
    pub fn taken(&self, whole: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let starts = std::iter::once(whole.start).chain(self.ends.values().copied());
        starts.zip(self.ends.keys().copied().chain([whole.end])).map(|(start, end)| start..end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_are_aligned_and_merge_again() {
        let mut list = FreeList::new(32..1024, 32);
        let mut take = |bytes, align| list.take(list.find(bytes, align).unwrap(), bytes, align);
        let spans = [take(1, 16), take(40, 256), take(100, 1)];
        assert_eq!(spans, [32..64, 256..320, 64..192]);
        assert_eq!(list.find(1000, 1), None);
        assert!(list.taken(0..1024).eq([0..192, 256..320, 1024..1024]));
        assert_eq!(spans.map(|span| list.give(span)), [32..64, 192..1024, 32..1024]);
    }
}
