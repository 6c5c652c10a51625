//! What `kerf test` has to say: the first failure, or how much has passed.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use kerf_desc::model::Step;
use kerf_ir::Program;
use kerf_target::FrameSetting;

use super::check::Check;
use super::scripts::FirstStep;
use super::{Ending, Selection, Session, harness};
use crate::show;

/// How many names a list shows.
const MOST_NAMES: usize = 6;

/// The smallest check that fails.
#[derive(Debug)]
pub struct Fault {
    /// The program that shows it.
    pub program: Program,
    name: String,
    /// What happened, and for which values.
    details: Vec<String>,
    /// Groups of lines of the description, each with a title.
    lines: Vec<(&'static str, Vec<String>)>,
}

/// The outcome of a run in which nothing failed.
#[derive(Debug)]
pub struct Tally {
    machine: String,
    checks: usize,
    programs: usize,
    skipped: BTreeMap<String, Vec<String>>,
    /// The instructions that rules select, but that no check got, if all were run.
    unreached: Vec<String>,
}

pub fn input_name(index: usize) -> String {
    if index < 26 { char::from(b'a' + index as u8).to_string() } else { format!("input{index}") }
}

impl Session<'_> {
    pub(super) fn fault_in_step(&self, step: FirstStep, ending: &Ending, used: &BTreeSet<usize>) -> Fault {
        let FirstStep { name, program, status: expected } = step;
        let mut details = vec![match ending {
            Ending::Status(status) if *status != harness::BLIND => format!("Its status is {status}, not {expected}."),
            other => describe(other),
        }];
        if self.programs == 1 {
            details
                .push("This is the first program, so look at the start-up code and at both commands too.".to_owned());
        }
        Fault { program, name, details, lines: self.lines(None, used) }
    }

    pub(super) fn fault(&self, checks: &[Check], ending: &Ending) -> Fault {
        let (mut details, mut name) = (vec![describe(ending)], checks[0].name.clone());
        match (checks, &checks[0].samples[..]) {
            ([_], [sample]) => {
                let inputs = sample
                    .inputs
                    .iter()
                    .enumerate()
                    .map(|(index, datum)| format!("{} = {}", input_name(index), show(datum)));
                let lists =
                    [("Given", inputs.collect::<Vec<_>>()), ("Expected", sample.outputs.iter().map(show).collect())];
                let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
                details.extend(lists.map(|(title, list)| format!("{title}: {}", list.join(", "))));
            }
            ([_], _) => {}
            _ => name += &format!(" and the {} checks after it, but only in one program", checks.len() - 1),
        }
        let used = checks.iter().flat_map(|check| &check.instructions).copied().collect();
        Fault { program: self.harness.program(checks, 0), name, details, lines: self.lines(checks[0].rule, &used) }
    }

    fn lines(&self, rule: Option<usize>, used: &BTreeSet<usize>) -> Vec<(&'static str, Vec<String>)> {
        let model = self.bench.model();
        let rule = rule.map(|index| model.locate(&model.rules[index]));
        let line = |&index: &usize| {
            let instruction = &model.instructions[index];
            let (file, line, _) = instruction.place.locate(&model.sources);
            format!("{file}:{line}: instruction {}", instruction.name)
        };
        vec![
            ("It is made from", rule.iter().map(|(file, line, text)| format!("{file}:{line}: {text}")).collect()),
            ("It is the first to use", used.difference(&self.passed).map(line).collect()),
            ("It uses, as earlier checks did", used.intersection(&self.passed).map(line).collect()),
            ("Frames, copies and jumps may add", self.added_later().difference(used).map(line).collect()),
        ]
    }

    /// The instructions that get into code after registers are allocated.
    fn added_later(&self) -> BTreeSet<usize> {
        let (model, features, mut added) = (self.bench.model(), self.bench.contract.features(), BTreeSet::new());
        let steps = model.frame.iter().filter(|(requires, _)| requires.holds(features));
        let steps = steps.filter_map(|(_, setting)| match setting {
            FrameSetting::Step(_, opcode) => opcode.checked_sub(kerf_target::Opcode::SHARED).map(usize::from),
            _ => None,
        });
        let word = model.register_type(self.bench.word()).map(|(held, _)| held.class);
        let copies =
            model.copies.iter().filter(|copies| Some(copies.class) == word).flat_map(|copies| copies.instructions);
        steps.chain(copies).chain(model.jump).for_each(|index| self.bench.note_instruction(index, &mut added));
        added
    }

    pub(super) fn tally(self, selection: &Selection) -> Tally {
        let (model, features) = (self.bench.model(), self.bench.contract.features());
        let is_whole = selection.only.is_empty() && selection.skip.is_empty();
        let rules = model.rules.iter().filter(|rule| is_whole && rule.requires.holds(features));
        let selected: BTreeSet<_> = rules.flat_map(|rule| &rule.steps).filter_map(Step::instruction).collect();
        let unreached =
            selected.difference(&self.passed).map(|&index| model.instructions[index].name.clone()).collect();
        Tally {
            machine: model.name.clone(),
            checks: self.checks,
            programs: self.programs,
            skipped: self.skipped,
            unreached,
        }
    }
}

fn describe(ending: &Ending) -> String {
    match ending {
        Ending::Status(harness::BLIND) => "The program does not notice a wrong result.".to_owned(),
        Ending::Status(_) if harness::culprit(ending) == Some(0) => "The result is wrong.".to_owned(),
        Ending::Status(status) => format!("The program ends with the status {status}."),
        Ending::Unbuilt(message) => format!("The program cannot be built: {message}"),
        Ending::Crashed(message) => format!("The program crashes: {message}"),
        Ending::Hung(time) => format!("The program has not ended after {:.1} s.", time.as_secs_f32()),
    }
}

fn some_of(names: &[String]) -> String {
    let shown = names[..names.len().min(MOST_NAMES)].join(", ");
    if names.len() > MOST_NAMES { shown + ", ..." } else { shown }
}

impl Display for Fault {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "failed: {}", self.name)?;
        self.details.iter().flat_map(|text| text.lines()).try_for_each(|line| write!(f, "\n  {line}"))?;
        for (title, lines) in self.lines.iter().filter(|(_, lines)| !lines.is_empty()) {
            write!(f, "\n  {title}:")?;
            lines.iter().try_for_each(|line| write!(f, "\n    {line}"))?;
        }
        Ok(())
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (reason, names) in &self.skipped {
            writeln!(f, "{} checks are left out, since {reason}: {}", names.len(), some_of(names))?;
        }
        if !self.unreached.is_empty() {
            writeln!(f, "{} instructions are in no check: {}", self.unreached.len(), some_of(&self.unreached))?;
        }
        write!(f, "{} passes {} checks in {} programs", self.machine, self.checks, self.programs)
    }
}
