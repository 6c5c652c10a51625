//! The stages of a compilation, and the ways to watch them.

use std::fmt::{self, Display};
use std::time::{Duration, Instant};

kerf_ir::named_enum! {
    /// A stage of the pipeline.
    Stage {
        /// Reads everything but the function bodies.
        Outline = "outline",
        /// Reads and verifies a body.
        Read = "read",
        /// Rewrites it until the target has an instruction for everything.
        Legalize = "legalize",
        /// Selects instructions, allocates registers and encodes.
        Machine = "machine",
        /// Writes the output.
        Emit = "emit",
    }
}

/// Watches a compilation. Any of its threads may call.
pub trait Observer: Sync {
    /// Another `done` of the `total` units of work are done.
    fn advance(&self, _done: u64, _total: u64) {}

    /// Whether it wants [`Observer::show`] called. Functions are then compiled in order, on one thread.
    fn wants_functions(&self) -> bool {
        false
    }

    /// Shows the function called `name` as a stage has left it.
    fn show(&self, _stage: Stage, _name: &[u8], _function: &dyn Display) {}
}

/// Watches nothing.
impl Observer for () {}

/// The time spent in each stage, summed over the threads. It prints as a table.
#[derive(Clone, Debug)]
pub struct Times(Option<[Duration; Stage::ALL.len()]>);

impl Times {
    pub(crate) fn new(is_enabled: bool) -> Self {
        Self(is_enabled.then(Default::default))
    }

    /// The time spent in a stage, or zero if times were not asked for.
    pub fn of(&self, stage: Stage) -> Duration {
        self.0.map_or(Duration::ZERO, |spent| spent[stage as usize])
    }

    pub(crate) fn measure<T>(&mut self, stage: Stage, work: impl FnOnce() -> T) -> T {
        let start = self.0.is_some().then(Instant::now);
        let result = work();
        if let (Some(spent), Some(start)) = (&mut self.0, start) {
            spent[stage as usize] += start.elapsed();
        }
        result
    }

    pub(crate) fn add(&mut self, other: &Self) {
        for (spent, &stage) in self.0.iter_mut().flatten().zip(Stage::ALL) {
            *spent += other.of(stage);
        }
    }
}

impl Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total: Duration = Stage::ALL.iter().map(|&stage| self.of(stage)).sum();
        for (name, spent) in Stage::ALL.iter().map(|&stage| (stage.name(), self.of(stage))).chain([("total", total)]) {
            let share = spent.div_duration_f64(total.max(Duration::from_nanos(1)));
            writeln!(f, "{name:<10}{:>10.2} ms{:>7.1}%", 1000.0 * spent.as_secs_f64(), 100.0 * share)?;
        }
        Ok(())
    }
}
