//! From the plan of a check to the check: its program, its samples, and the instructions that it gets.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use fastrand::Rng;
use kerf_desc::model::Step;
use kerf_emit::Output;
use kerf_ir::interpret::{Datum, Interpreter, Lane, Stop, sample};
use kerf_ir::{Program, Type};
use kerf_legalize::Legalizer;
use kerf_machine::code::Opcode;
use kerf_machine::{Backend, Job, Settings};
use num_bigint::{BigInt, BigUint};

use super::draft::{Draft, Draw, ENTRY, Field, RECORD_ALIGN};
use super::scripts::Script;
use crate::{Bench, Error};

/// How many samples an operation gets.
const SAMPLES: usize = 12;
/// How many a script gets, whose way seldom depends on its values.
const SCRIPT_SAMPLES: usize = 2;
/// How many draws each sample may take, since one that leads to poison or to a NaN is of no use.
const DRAWS: usize = 6;
/// The room for one check's samples on a machine with little memory.
const FEW_BYTES: u64 = 600;

/// A check that has cost little so far.
#[derive(Clone)]
pub struct Plan {
    pub group: &'static str,
    pub name: String,
    /// The rule that it is made from.
    pub rule: Option<usize>,
    pub subject: Subject,
}

#[derive(Clone)]
pub enum Subject {
    Built(Box<Draft>),
    Written(Script),
}

#[derive(Clone)]
pub struct Check {
    pub name: String,
    pub rule: Option<usize>,
    /// It defines [`ENTRY`].
    pub program: Program,
    pub samples: Vec<Sample>,
    /// The instructions of the description that its code has, or may come to have.
    pub instructions: BTreeSet<usize>,
}

/// A record before and after the check's function, and its fields as values.
#[derive(Clone)]
pub struct Sample {
    pub before: Vec<u8>,
    pub after: Vec<u8>,
    pub inputs: Vec<Datum>,
    pub outputs: Vec<Datum>,
}

/// What the code of a program refers to.
#[derive(Default)]
pub struct Usage {
    pub instructions: BTreeSet<usize>,
    calls_a_library: bool,
}

impl Check {
    pub fn sample_by_sample(&self) -> Vec<Check> {
        self.samples.iter().map(|sample| Check { samples: vec![sample.clone()], ..self.clone() }).collect()
    }
}

impl Bench {
    /// The check, or why it is left out.
    pub(super) fn prepare(&self, plan: Plan, has_libraries: bool) -> Result<Result<Check, String>, Error> {
        let ((program, draft), model, count) = match plan.subject {
            Subject::Built(draft) => ((draft.added_to(Program::default()), *draft), None, SAMPLES),
            Subject::Written(script) => {
                let model =
                    script.model.map(|text| script.with_caller(self, text)).transpose()?.map(|(model, _)| model);
                (script.with_caller(self, &script.text)?, model, script.samples.unwrap_or(SCRIPT_SAMPLES))
            }
        };
        program.verify()?;
        let Usage { instructions, calls_a_library } = match self.usage(&program) {
            Ok(usage) => usage,
            Err(refusal) => return Ok(Err(without_names(&refusal.to_string()))),
        };
        if calls_a_library && !has_libraries {
            return Ok(Err("they call a library, and `--libraries` is not given".to_owned()));
        }
        let room = if self.has_little_memory() { (FEW_BYTES / (2 * draft.size())).max(1) as usize } else { count };
        let mut rng = Rng::with_seed(BuildHasherDefault::<DefaultHasher>::default().hash_one(&plan.name));
        let has_inputs = draft.fields.iter().any(|field| field.input.is_some());
        let count = if has_inputs { count.min(room) } else { 1 };
        let draws = (0..count * DRAWS).map(|_| draw_sample(model.as_ref().unwrap_or(&program), &draft, &mut rng));
        let samples: Vec<_> = draws.filter_map(|sample| sample.ok().flatten()).take(count).collect();
        if samples.is_empty() {
            return Ok(Err("the interpreter gives them no certain result".to_owned()));
        }
        Ok(Ok(Check { name: plan.name, rule: plan.rule, program, samples, instructions }))
    }

    /// Selects and allocates each function of a program.
    pub(super) fn usage(&self, program: &Program) -> Result<Usage, Error> {
        let (module, relocation_model) = (&program.module, self.options.relocation_model);
        let output = Output {
            style: Default::default(),
            module,
            platform: &self.platform,
            relocation_model,
            function_sections: false,
            data_sections: false,
        };
        let settings = Settings { optimize: self.options.optimize, ..Settings::default() };
        let (mut usage, mut legalizer) = (Usage::default(), Legalizer::default());
        for (&global, body) in &program.bodies {
            let mut legal = Default::default();
            legalizer.run(&self.contract, module, &module[global], &self.options, body, &mut legal)?;
            let job = Job { subtarget: &self.subtarget, output: &output, global, settings, assembler: None };
            let inspection = Backend::inspect(&job, &mut legal)?;
            usage.calls_a_library |= inspection.runtime_names.iter().any(|name| kerf_legalize::routine(name).is_none());
            let function = &inspection.allocated;
            let opcodes = function.block_ids().flat_map(|block| function.body(block)).map(|line| line.opcode);
            for index in opcodes.filter_map(|opcode| opcode.0.checked_sub(Opcode::SHARED)) {
                self.note_instruction(index.into(), &mut usage.instructions);
            }
        }
        Ok(usage)
    }

    /// Notes an instruction, and those that it expands to.
    pub(super) fn note_instruction(&self, index: usize, noted: &mut BTreeSet<usize>) {
        if noted.insert(index) {
            let steps = self.model().instructions[index].expansion.iter().flatten();
            steps.filter_map(Step::instruction).for_each(|inner| self.note_instruction(inner, noted));
        }
    }
}

/// A message without what it quotes, so that it stands for all of its kind.
fn without_names(message: &str) -> String {
    message.split('`').step_by(2).collect::<Vec<_>>().join("`...`")
}

/// Runs a check's function on a random record. There is no sample if more than one result would be right.
fn draw_sample(program: &Program, draft: &Draft, rng: &mut Rng) -> Result<Option<Sample>, Stop> {
    let (mut interpreter, size) = (Interpreter::with_program(program)?, draft.size());
    let record = interpreter.store.allocate(size, RECORD_ALIGN)?;
    rng.fill(interpreter.store.bytes(record, size)?);
    let mut inputs = Vec::new();
    for &Field { offset, held, input, .. } in &draft.fields {
        let Some((ty, draw)) = input else { continue };
        let datum = draw_input(rng, ty, draw, &inputs, &draft.landmarks);
        interpreter.store.write(record + offset, &Datum { ty: held, ..datum.clone() })?;
        inputs.push(datum);
    }
    let before = interpreter.store.bytes(record, size)?.to_vec();
    interpreter.call_by_name(ENTRY, &[Datum::scalar(draft.addressing.pointer, record)])?;
    let outputs = draft.fields.iter().filter(|field| field.is_output);
    let outputs = outputs.map(|field| interpreter.store.read(record + field.offset, field.held));
    let outputs = outputs.collect::<Result<Vec<_>, _>>()?;
    let is_certain = !interpreter.has_used_poison && !outputs.iter().any(Datum::has_nan);
    let after = interpreter.store.bytes(record, size)?.to_vec();
    Ok(is_certain.then_some(Sample { before, after, inputs, outputs }))
}

/// A value at a boundary: of its type, of an earlier input, or of a constant in the function.
fn draw_input(rng: &mut Rng, ty: Type, draw: Draw, earlier: &[Datum], landmarks: &[i64]) -> Datum {
    let twin = earlier.iter().rfind(|datum| datum.ty == ty);
    let negative_zero = BigUint::from(1u8) << (ty.element_bits() - 1);
    let lane = |index: usize| -> BigInt {
        match (draw, twin, rng.u8(..6)) {
            (Draw::Below(limit), ..) => rng.u32(..limit).into(),
            (_, Some(twin), 0) => twin.lanes[index].bits.clone().into(),
            (_, _, 1 | 2) if ty.is_int() && !landmarks.is_empty() => {
                BigInt::from(landmarks[rng.usize(..landmarks.len())]) + rng.i8(-1..=1)
            }
            _ => Some(sample::lane(rng, ty))
                .filter(|bits| draw != Draw::NoNegativeZero || *bits != negative_zero)
                .unwrap_or_default()
                .into(),
        }
    };
    Datum { ty, lanes: (0..ty.lanes() as usize).map(lane).map(|bits| Lane::new(bits, ty.element_bits())).collect() }
}
