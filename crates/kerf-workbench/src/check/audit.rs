//! Looks for mistakes that a description shows by itself. Each sibling module adds one kind to the [`Audit`].

use kerf_desc::model::{Compound, Direction, Form, Instruction, Layout, Machine, Param, Property, Rule, Step, Term};
use kerf_desc::{Place, Severity};
use kerf_ir::{Op, Register};
use kerf_target::{Description, Features, FrameRules, Opcode};

/// A mistake, and where it is written.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Whether it keeps the machine from being total.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// The same with file, line and caret.
    pub shown: String,
    place: Place,
}

/// One register or field of an instruction, by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Register(usize),
    Field(usize),
}

impl Part {
    pub fn all(layout: &Layout) -> impl Iterator<Item = Part> + use<> {
        (0..layout.registers.len()).map(Part::Register).chain((0..layout.fields.len()).map(Part::Field))
    }

    /// The same part as one of an operand, if it is one.
    pub fn within(self, compound: Compound, machine: &Machine) -> Option<Part> {
        let layout = &machine.operands[compound.operand].layout;
        match self {
            Part::Register(index) => index
                .checked_sub(compound.registers)
                .filter(|&index| index < layout.registers.len())
                .map(Part::Register),
            Part::Field(index) => {
                index.checked_sub(compound.fields).filter(|&index| index < layout.fields.len()).map(Part::Field)
            }
        }
    }

    /// Its name, such as `d` or `p.offset`.
    pub fn name(self, layout: &Layout, machine: &Machine) -> String {
        let name = |(name, param): &(String, Param)| match *param {
            Param::Register(index) => (self == Part::Register(index)).then(|| name.clone()),
            Param::Field(index) => (self == Part::Field(index)).then(|| name.clone()),
            Param::Compound(compound) => {
                let inner = self.within(compound, machine)?;
                Some(format!("{name}.{}", inner.name(&machine.operands[compound.operand].layout, machine)))
            }
        };
        layout.params.iter().find_map(name).unwrap_or_default()
    }

    pub fn is_read_by(self, term: &Term) -> bool {
        let wanted = match self {
            Part::Register(index) => Term::OwnRegister(index),
            Part::Field(index) => Term::OwnField(index),
        };
        term.any(&|inner| *inner == wanted)
    }
}

/// A machine with its features chosen, and what was found in it so far.
pub struct Audit<'a> {
    pub machine: &'a Machine,
    pub description: &'static Description,
    pub features: Features,
    /// For each instruction, the operation and form of its first `does`.
    pub operations: Vec<Option<(Op, Option<u8>)>>,
    pub frame: FrameRules,
    pub findings: Vec<Finding>,
    /// What a machine without an `object` would have to mend before it gets one.
    pub needs: Vec<String>,
}

impl<'a> Audit<'a> {
    pub fn run(machine: &'a Machine, description: &'static Description, features: Features) -> Self {
        let mut operations = vec![None; machine.instructions.len()];
        for rule in machine.rules.iter().filter(|rule| !rule.is_implied) {
            if let (Some(instruction), Some(node)) = (rule.meaning_of, rule.pattern.node()) {
                let form = if let Form::Exactly(form) = node.form { Some(form) } else { None };
                operations[instruction].get_or_insert((node.op, form));
            }
        }
        let frame = FrameRules::new(&machine.frame, features);
        let mut audit =
            Self { machine, description, features, operations, frame, findings: Vec::new(), needs: Vec::new() };
        audit.registers();
        audit.conventions();
        audit.frames();
        audit.encodings();
        audit.syntaxes();
        audit.expansions();
        audit.overflows();
        audit.rule_bodies();
        audit.flags();
        audit.control();
        audit.branches();
        audit.overlaps();
        audit.findings.sort_by_key(|finding| (finding.place.file, finding.place.start));
        audit
    }

    pub fn has_object(&self) -> bool {
        self.machine.object.machine != 0
    }

    /// A family repeats a mistake, so each place is reported once.
    pub fn report(&mut self, severity: Severity, place: Place, message: String) {
        if self.findings.iter().all(|earlier| earlier.place != place || earlier.severity > severity) {
            let shown = place.show(&self.machine.sources, severity, &message, None);
            self.findings.push(Finding { severity, message, shown, place });
        }
    }

    pub fn error(&mut self, place: Place, message: String) {
        self.report(Severity::Error, place, message);
    }

    pub fn warn(&mut self, place: Place, message: String) {
        self.report(Severity::Warning, place, message);
    }

    /// Reports a mistake in the bytes of instructions. It does no harm while the machine makes no objects.
    pub fn error_in_bytes(&mut self, place: Place, message: String) {
        self.report(if self.has_object() { Severity::Error } else { Severity::Warning }, place, message);
    }

    /// Reports what is a mistake only once the machine makes objects.
    pub fn error_in_objects(&mut self, place: Place, message: String) {
        if self.has_object() {
            return self.error(place, message);
        }
        let (file, line, _) = place.locate(&self.machine.sources);
        let of_file = if self.machine.sources.len() > 1 { format!(" of {file}") } else { String::new() };
        let start = format!("a change in line {line}{of_file}: ");
        if !self.needs.iter().any(|need| need.starts_with(&start)) {
            self.needs.push(start + &message);
        }
    }

    /// The instructions that exist with these features, each with its index.
    pub fn instructions(&self) -> impl Iterator<Item = (usize, &'a Instruction)> + use<'a> {
        let features = self.features;
        self.machine
            .instructions
            .iter()
            .enumerate()
            .filter(move |(_, instruction)| instruction.requires.holds(features))
    }

    pub fn rules(&self) -> impl Iterator<Item = &'a Rule> + use<'a> {
        let features = self.features;
        self.machine.rules.iter().filter(move |rule| rule.requires.holds(features))
    }

    pub fn arms(&self) -> impl Iterator<Item = &'a Rule> + use<'a> {
        let features = self.features;
        self.machine.operands.iter().flat_map(|operand| &operand.arms).filter(move |arm| arm.requires.holds(features))
    }

    /// The steps of all rules, arms, sequences and expansions.
    pub fn steps(&self) -> impl Iterator<Item = &'a Step> + use<'a> {
        let features = self.features;
        let sequences = self.machine.sequences.iter().filter(move |sequence| sequence.requires.holds(features));
        (self.rules().chain(self.arms()).flat_map(|rule| &rule.steps))
            .chain(sequences.flat_map(|sequence| &sequence.steps))
            .chain(self.instructions().flat_map(|(_, instruction)| instruction.expansion.iter().flatten()))
    }

    /// The instructions that some steps emit, those of their sequences included.
    pub fn emitted(&self, steps: &[Step]) -> Vec<&'a Instruction> {
        let of_step = |step: &Step| match step {
            Step::Emit { instruction, .. } => vec![&self.machine.instructions[*instruction]],
            Step::Run { sequence, .. } => self.emitted(&self.machine.sequences[*sequence].steps),
            Step::Convert { .. } => Vec::new(),
        };
        steps.iter().flat_map(of_step).collect()
    }

    /// The index of the instruction that does a step of frames.
    pub fn frame_step(&self, step: kerf_target::FrameStepKind) -> Option<usize> {
        self.frame.step(step).map(|opcode| usize::from(opcode - Opcode::SHARED))
    }

    /// Where a key of `frame` or `object` was last given.
    pub fn key(&self, key: &str) -> Place {
        self.machine.keys.iter().rfind(|(name, _)| name == key).map(|&(_, place)| place).unwrap_or_default()
    }

    pub fn register(&self, register: Register) -> &'a kerf_desc::model::RegisterDefinition {
        &self.machine.registers[usize::from(register.0)]
    }
}

pub fn has(instruction: &Instruction, property: Property) -> bool {
    instruction.properties.contains(&property)
}

/// The first item that has the key of an earlier one, with that one.
pub fn first_repeat<T: Copy, K: Eq + std::hash::Hash>(items: impl IntoIterator<Item = (K, T)>) -> Option<(T, T)> {
    let mut seen = std::collections::HashMap::new();
    items.into_iter().find_map(|(key, item)| Some((seen.insert(key, item)?, item)))
}

/// The registers that a step gives an instruction, each with its index there. A rule leaves out the results.
pub fn given_registers<'t>(layout: &'t Layout, terms: &'t [Term]) -> impl Iterator<Item = (usize, &'t Term)> {
    let is_given = move |&index: &usize| {
        terms.len() == layout.registers.len() || layout.registers[index].direction == Direction::In
    };
    (0..layout.registers.len()).filter(is_given).zip(terms)
}
