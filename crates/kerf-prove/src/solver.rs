//! Asks a `z3` process whether a condition can hold.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use num_bigint::BigUint;

use crate::bits::Bits;

/// The solver could not be run.
#[derive(Debug, thiserror::Error)]
#[error(
    "cannot run `z3` ({0}); install it with `apt install z3`, `brew install z3` or `pip install z3-solver`, so that it is \
     on the PATH"
)]
pub struct NoSolver(#[from] io::Error);

pub enum Answer {
    Never,
    /// It holds where the terms that were asked about have these values.
    Sometimes(Vec<BigUint>),
    Unknown(String),
}

pub fn solve(condition: Bits<'_>, asked: &[Bits<'_>], timeout: Duration) -> Result<Answer, NoSolver> {
    if condition.is_zero() {
        return Ok(Answer::Never);
    }
    let definitions = condition.terms.script(&[&[condition], asked].concat());
    let values: String = asked.iter().map(|term| format!("(eval {} :completion true)\n", term.name())).collect();
    let script =
        format!("(set-logic QF_BV)\n{definitions}(assert (= {} #b1))\n(check-sat)\n{values}", condition.name());
    let output = run(&script, timeout)?;
    let mut lines = output.lines();
    Ok(match lines.next().unwrap_or_default() {
        "unsat" => Answer::Never,
        "sat" if let Some(values) = lines.map(number).collect() => Answer::Sometimes(values),
        "timeout" | "unknown" => Answer::Unknown(format!("z3 found no answer in {} s", timeout.as_secs())),
        other => Answer::Unknown(format!("z3 failed: {other}")),
    })
}

fn run(script: &str, timeout: Duration) -> io::Result<String> {
    let mut command = Command::new("z3");
    command.args(["-in", "-smt2", &format!("-T:{}", timeout.as_secs().max(1))]);
    let mut solver = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut input = solver.stdin.take().expect("its input is a pipe");
    let output = std::thread::scope(|scope| {
        // If the solver stops reading, its output says why.
        scope.spawn(move || input.write_all(script.as_bytes()));
        solver.wait_with_output()
    })?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn number(text: &str) -> Option<BigUint> {
    let (prefix, digits) = text.split_at_checked(2)?;
    BigUint::parse_bytes(digits.as_bytes(), if prefix == "#x" { 16 } else { 2 })
}
