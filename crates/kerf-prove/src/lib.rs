//! Proves that one function refines another, for all inputs. It knows no target.
//!
//! Both run on terms instead of numbers, and z3 looks for inputs that tell them apart. The original may be poison or
//! undefined, which excuses the other; the other gets no such excuse, and its poison is arbitrary bits.

mod bits;
mod execute;
mod integer;
mod lane;
mod libgcc;
mod memory;
mod replay;
mod solver;
mod vector;

use std::collections::BTreeMap;
use std::time::Duration;

use bits::{Bits, Terms};
use execute::{Attempt, Poison, Run, State};
use kerf_ir::{GlobalId, GlobalKind, Program, Type};
use lane::{Lane, in_order, recut};
use memory::Memory;
pub use replay::Counterexample;
pub use solver::NoSolver;
use solver::{Answer, solve};

/// That a function in one program refines the same function in another.
///
/// It has neither parameters nor results, but reads and writes variables, which the programs number alike.
pub struct Claim<'a> {
    /// The original.
    pub source: &'a Program,
    /// What stands for it.
    pub target: &'a Program,
    /// The function.
    pub function: GlobalId,
    /// The variables that it reads, each with its type.
    pub inputs: &'a [(GlobalId, Type)],
    /// The variables that it writes, each with its type. Their lanes are whole bytes.
    pub outputs: &'a [(GlobalId, Type)],
}

/// What came of a claim.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// It holds for all inputs.
    Proved,
    /// It does not.
    Refuted(Counterexample),
    /// Neither could be shown, for this reason.
    Unknown(String),
}

/// The conditions under which a claim fails, and under which it cannot be followed.
struct Doubts<'a> {
    /// One for each way to fail: a byte that differs, or undefined behaviour.
    faults: Vec<Bits<'a>>,
    is_wrong: Bits<'a>,
    is_abandoned: Bits<'a>,
    /// Whether the original has several right results, so that a difference from one of them shows nothing.
    is_loose: bool,
}

impl Doubts<'_> {
    /// What is too much for one question may not be for one about each byte, as lanes are independent.
    fn find_fault(&self, inputs: &[Bits<'_>], timeout: Duration) -> Result<Answer, NoSolver> {
        let answer = solve(self.is_wrong, inputs, timeout)?;
        if !matches!(answer, Answer::Unknown(_)) || self.faults.len() < 2 {
            return Ok(answer);
        }
        let mut answers = self.faults.iter().map(|&fault| solve(fault, inputs, timeout));
        answers.find(|answer| !matches!(answer, Ok(Answer::Never))).unwrap_or(Ok(Answer::Never))
    }
}

impl Claim<'_> {
    /// Decides the claim. `timeout` is for each question to the solver.
    pub fn decide(&self, timeout: Duration) -> Result<Verdict, NoSolver> {
        let (terms, mut memory, mut addresses) = (Terms::default(), Memory::default(), BTreeMap::new());
        let mut contents = BTreeMap::new();
        for (id, global) in self.source.module.globals() {
            if let GlobalKind::Variable(variable) = &global.kind {
                let whole = *contents.entry(id).or_insert(terms.unknown(8 * variable.size as u32));
                let bytes = in_order(recut(&[Lane::new(whole)], 8), self.source.module.addressing.big_endian);
                addresses.insert(id, memory.allocate(bytes, global.align));
            }
        }
        let doubts = match self.doubts(&terms, memory, &addresses) {
            Ok(doubts) => doubts,
            Err(obstacle) => return Ok(Verdict::Unknown(obstacle)),
        };
        let inputs: Vec<_> = self.inputs.iter().map(|(id, _)| contents[id]).collect();
        Ok(match doubts.find_fault(&inputs, timeout)? {
            Answer::Sometimes(_) if doubts.is_loose => Verdict::Unknown("the original picks arbitrary bits".to_owned()),
            Answer::Sometimes(values) => Verdict::Refuted(Counterexample::replay(self, values)),
            Answer::Unknown(why) => Verdict::Unknown(why),
            Answer::Never => match solve(doubts.is_abandoned, &[], timeout)? {
                Answer::Never => Verdict::Proved,
                Answer::Sometimes(_) => Verdict::Unknown("for some inputs it goes beyond what is modelled".to_owned()),
                Answer::Unknown(why) => Verdict::Unknown(why),
            },
        })
    }

    fn doubts<'a>(
        &'a self,
        terms: &'a Terms,
        memory: Memory<'a>,
        addresses: &'a BTreeMap<GlobalId, u64>,
    ) -> Attempt<Doubts<'a>> {
        let bound = self.inputs.iter().map(|(_, ty)| ty.element_bits()).max().unwrap_or(0) + 1;
        let run = |program: &'a Program, poison| {
            let mut run = Run::new(terms, program, poison, addresses, bound);
            let end = run.call(
                &program.bodies[&self.function],
                State::new(terms.truth(true), memory.clone()),
                Vec::new(),
                0,
            )?;
            Attempt::Ok((run, end.memory))
        };
        let ((source, expected), (target, actual)) =
            (run(self.source, Poison::Spreads)?, run(self.target, Poison::IsNoise)?);
        let differs =
            |(expected, actual): (&Lane<'a>, &Lane<'a>)| !expected.poison & !expected.bits.equals(actual.bits);
        let differences = expected.bytes.values().zip(actual.bytes.values()).map(differs);
        let faults: Vec<_> = differences.chain([target.undefined]).filter(|fault| !fault.is_zero()).collect();
        let written =
            self.outputs.iter().flat_map(|(id, ty)| expected.bytes.range(addresses[id]..).take(ty.bytes() as usize));
        let matters = written.fold(terms.truth(false), |any, (_, byte)| any | !byte.poison);
        let is_followed = !source.undefined & !(source.abandoned | target.abandoned);
        Ok(Doubts {
            is_wrong: is_followed & faults.iter().fold(terms.truth(false), |any, &fault| any | fault),
            faults: faults.into_iter().map(|fault| is_followed & fault).collect(),
            is_abandoned: !source.undefined & (source.abandoned | target.abandoned & matters),
            is_loose: source.has_chosen,
        })
    }
}
