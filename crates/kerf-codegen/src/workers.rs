//! Shares jobs among threads that each keep their own memory. The outcome is that of running them in order.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

/// The total size of jobs that pays for one more thread.
const WORK_PER_THREAD: usize = 2000;
/// As much as a main thread usually has.
const STACK_BYTES: usize = 8 << 20;

/// Runs `job` on the index of each of `sizes`. Gives the results in order with each thread's state, or else the first
/// error in that order. The calling thread works too.
pub(crate) fn run<State: Send, T: Send, E: Send>(
    sizes: &[usize],
    most_threads: Option<NonZeroUsize>,
    new_state: impl Fn() -> State + Sync,
    job: impl Fn(&mut State, usize) -> Result<T, E> + Sync,
) -> Result<(Vec<T>, Vec<State>), E> {
    let threads = match sizes.len().min(sizes.iter().sum::<usize>() / WORK_PER_THREAD) {
        0 | 1 => 1,
        useful => useful.min(most_threads.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from)),
    };
    if threads == 1 {
        let mut state = new_state();
        return Ok(((0..sizes.len()).map(|index| job(&mut state, index)).collect::<Result<_, E>>()?, vec![state]));
    }
    // The largest go first, so that no thread is left alone with one at the end.
    let mut order: Vec<_> = (0..sizes.len()).collect();
    order.sort_by_key(|&index| Reverse(sizes[index]));
    let (next, first_failure) = (AtomicUsize::new(0), AtomicUsize::new(usize::MAX));
    let work = || {
        let (mut state, mut results) = (new_state(), Vec::with_capacity(sizes.len() / threads));
        while let Some(&index) = order.get(next.fetch_add(1, Relaxed)) {
            if index < first_failure.load(Relaxed) {
                results
                    .push((index, job(&mut state, index).inspect_err(|_| _ = first_failure.fetch_min(index, Relaxed))));
            }
        }
        (results, state)
    };
    let (results, states): (Vec<_>, _) = thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
        let others: Vec<_> = (1..threads).map_while(spawn).collect();
        let joined =
            others.into_iter().map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        std::iter::once(work()).chain(joined).unzip()
    });
    let join = |mut all: Vec<_>, mut share| {
        all.append(&mut share);
        all
    };
    let mut results = results.into_iter().reduce(join).unwrap_or_default();
    results.sort_unstable_by_key(|&(index, _)| index);
    Ok((results.into_iter().map(|(_, result)| result).collect::<Result<_, E>>()?, states))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outcome_is_that_of_running_in_order() {
        let sizes: Vec<_> = (0..200).map(|index| 100 * index).collect();
        for threads in [1, 2, 7].map(NonZeroUsize::new) {
            let (squares, states) = run(&sizes, threads, || (), |(), index| Ok::<_, ()>(index * index)).unwrap();
            assert!(squares.into_iter().eq((0..200).map(|index| index * index)));
            assert_eq!(NonZeroUsize::new(states.len()), threads);
            let failure = run(&sizes, threads, || (), |(), index| if index % 50 == 49 { Err(index) } else { Ok(()) });
            assert_eq!(failure, Err(49));
        }
    }
}
