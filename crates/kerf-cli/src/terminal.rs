//! What the command shows on standard error while it works.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use kerf_codegen::{Observer, Stage};

/// A compilation that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Terminal {
    shows_functions: bool,
    start: Instant,
    /// Only on a terminal. It is cleared when it is dropped.
    bar: Option<ProgressBar>,
}

impl Terminal {
    pub fn new(shows_functions: bool) -> Self {
        let bar = (io::stderr().is_terminal() && !shows_functions).then(|| {
            let style = ProgressStyle::with_template("compiling {wide_bar} {percent:>3}%")
                .expect("the template is well formed");
            ProgressBar::hidden().with_style(style).with_finish(ProgressFinish::AndClear)
        });
        Self { shows_functions, start: Instant::now(), bar }
    }
}

impl Observer for Terminal {
    fn advance(&self, done: u64, total: u64) {
        let Some(bar) = &self.bar else { return };
        if bar.is_hidden() && self.start.elapsed() > PATIENCE {
            bar.set_length(total);
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.inc(done);
    }

    fn wants_functions(&self) -> bool {
        self.shows_functions
    }

    fn show(&self, stage: Stage, name: &[u8], function: &dyn Display) {
        report(format_args!("; {} after {}\n{function}", name.escape_ascii(), stage.name()));
    }
}

/// Writes a line to standard error. If that fails there is nowhere left to say so.
pub fn report(message: impl Display) {
    _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}
