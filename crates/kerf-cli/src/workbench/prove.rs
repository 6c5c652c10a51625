//! `kerf prove`, which proves an operation, or all of a machine's rules, expansions and splits.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::Duration;

use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kerf_codegen::workbench::{Bench, Goal, Kind, Operation, Verdict};

use super::{Machine, print};
use crate::{Failure, Outcome, flags};

/// Proves with z3 that legalized code refines the original for all inputs, and that rules do what their patterns say.
#[derive(Parser)]
#[command(name = "kerf prove", bin_name = "kerf prove", args_override_self = true)]
struct Flags {
    /// Operations such as 'sadd.sat i37' [default: all that the description says of integers, and the legalizer's work]
    #[arg(value_name = "OPERATION")]
    operations: Vec<String>,
    #[command(flatten)]
    machine: Machine,
    /// Take only `rules`, `arms`, `branches`, `expands`, `expansions` or `splits`, or the goals whose names contain this
    #[arg(long, value_name = "TEXT", conflicts_with = "operations")]
    only: Option<String>,
    /// How long z3 may take for one question
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    timeout: u64,
}

/// How many goals were proved, refuted and unknown.
type Tally = [usize; 3];

pub fn run(arguments: &[OsString]) -> Outcome {
    let flags: Flags = flags::read(arguments.iter().cloned())?;
    let (bench, is_asked) = (flags.machine.bench()?, !flags.operations.is_empty());
    let (goals, mut tallies) = (flags.goals(&bench)?, BTreeMap::<Kind, Tally>::new());
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").expect("the template is well formed");
    let bar = ProgressBar::new(goals.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    for goal in &goals {
        bar.set_message(goal.to_string());
        let timeout = Duration::from_secs(flags.timeout);
        let (column, line) = match bench.prove(goal, timeout)? {
            Verdict::Proved if is_asked => prove_premises(&bench, goal, timeout)?,
            Verdict::Proved => (0, None),
            Verdict::Refuted(counterexample) => (1, Some(format!("refuted: {goal}\n{counterexample}"))),
            Verdict::Unknown(why) => (2, Some(format!("unknown: {goal} ({why})"))),
        };
        tallies.entry(goal.kind).or_default()[column] += 1;
        bar.suspend(|| line.map_or(Ok(()), print))?;
        bar.inc(1);
    }
    drop(bar);
    for (kind, [proved, refuted, unknown]) in tallies.iter().filter(|_| !is_asked) {
        print(format_args!("{}: {proved} proved, {refuted} refuted, {unknown} unknown", kind.name()))?;
    }
    match [1, 2].map(|column| tallies.values().any(|tally| tally[column] > 0)) {
        [true, _] => Err(Failure::Status(1)),
        [_, true] if is_asked => Err(Failure::Status(2)),
        _ => Ok(()),
    }
}

/// The column and the text for an operation whose legalized form is right, by what selects that.
fn prove_premises(bench: &Bench, goal: &Goal, timeout: Duration) -> Outcome<(usize, Option<String>)> {
    let mut text = format!("proved: {goal}");
    for premise in bench.premises(goal)? {
        match bench.prove(&premise, timeout)? {
            Verdict::Proved => {}
            Verdict::Refuted(counterexample) => {
                return Ok((1, Some(format!("refuted: {goal}, by {premise}\n{counterexample}"))));
            }
            Verdict::Unknown(why) => text += &format!("\n  trusting {premise} ({why})"),
        }
    }
    Ok((0, Some(text)))
}

impl Flags {
    fn goals(&self, bench: &Bench) -> Outcome<Vec<Goal>> {
        if !self.operations.is_empty() {
            return self.operations.iter().map(|text| Ok(Operation::parse(text, bench.addressing())?.into())).collect();
        }
        let report = bench.check_contract();
        if !report.is_total() {
            return Err(Failure::new(report.summary()));
        }
        let (only, mut goals) = (self.only.as_deref().unwrap_or_default(), bench.goals());
        goals.retain(|goal| {
            Kind::from_name(only).map_or_else(|| goal.to_string().contains(only), |kind| goal.kind == kind)
        });
        if goals.is_empty() {
            Err(Failure::new(format_args!("no goal's name contains `{}`", only.escape_debug())))
        } else {
            Ok(goals)
        }
    }
}
