//! `kerf explain`: one function at every stage, with each step of the legalizer and its reason.

mod code;
mod html;

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use kerf_emit::{Code, Output};
use kerf_ir::{Function, FunctionText, GlobalId, Module, Program, Type, Value};
use kerf_legalize::{Legalizer, Step, Trace, Way};
use kerf_machine::{Backend, Job, Settings};

use crate::{Bench, Error, Report};
use code::{Listing, Spelling};

/// A function at every stage. It prints as text.
pub struct Explanation {
    /// What it calls the function.
    pub subject: String,
    stages: Vec<Stage>,
    report: Report,
}

struct Stage {
    title: &'static str,
    lines: Vec<Line>,
    /// The names of values in these lines, each with the values of the input that it is, or is a part of.
    names: Vec<(String, Vec<Value>)>,
}

struct Line {
    text: String,
    /// The instruction of the input that it serves, if any.
    source: Value,
}

impl Stage {
    fn new(title: &'static str, lines: impl IntoIterator<Item = Line>) -> Self {
        Self { title, lines: lines.into_iter().collect(), names: Vec::new() }
    }
}

impl Line {
    fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), source: Value::NONE }
    }
}

impl Bench {
    /// Follows a function of a program through the stages.
    pub fn explain(&self, program: &Program, function: GlobalId) -> Result<Explanation, Error> {
        let (module, input) = (&program.module, &program.bodies[&function]);
        let (legal, trace) = Legalizer::trace(&self.contract, module, &module[function], &self.options, input)?;
        let mut stages = vec![
            Stage::new("Layouts", self.layouts(input)),
            function_stage("Input", input, module, |value| value, |value| vec![input.producer(value)]),
            Stage::new("Steps", steps(&trace, input, &legal, module)),
            function_stage(
                "Legalized",
                &legal,
                module,
                |value| trace.source_of(value),
                |part| wholes(&trace, input, part),
            ),
        ];
        stages.extend(self.machine_stages(module, function, &legal, &trace)?);
        Ok(Explanation {
            subject: module[function].name.escape_ascii().to_string(),
            stages,
            report: self.check_contract(),
        })
    }

    fn layouts(&self, function: &Function) -> impl Iterator<Item = Line> {
        let types: BTreeSet<_> = function.insts.iter().map(|inst| inst.ty).filter(|&ty| ty != Type::VOID).collect();
        types.into_iter().map(|ty| Line::plain(format!("{ty}: {}", self.layout(ty))))
    }

    fn layout(&self, ty: Type) -> String {
        let (part, count) = self.contract.parts_of(ty);
        if part == ty {
            return "a register holds it".to_owned();
        }
        let (spare_bits, spare_lanes) = match part.is_vector() {
            true => (part.element_bits().saturating_sub(ty.element_bits()), part.lanes() * count - ty.lanes()),
            false => (part.bits() * count / ty.lanes() - ty.element_bits(), 0),
        };
        let each = if ty.is_vector() { " in each lane" } else { "" };
        let notes = [
            (ty.is_vector() && !part.is_vector()).then(|| ", lane by lane".to_owned()),
            (ty.is_float() && part.is_int()).then(|| ", as its bits".to_owned()),
            (spare_bits > 0).then(|| format!(", with {} of padding{each}", counted(spare_bits, "bit"))),
            (spare_lanes > 0).then(|| format!(", with {}", counted(spare_lanes, "padding lane"))),
        ];
        format!("{} of {part}{}", counted(count, "part"), notes.into_iter().flatten().collect::<String>())
    }

    fn machine_stages(
        &self,
        module: &Module,
        global: GlobalId,
        legal: &Function,
        trace: &Trace,
    ) -> Result<Vec<Stage>, Error> {
        if !self.subtarget.target.can_select() {
            return Ok(vec![Stage::new(
                "Selected",
                [Line::plain("A description with `extern` selects only once it is built.")],
            )]);
        }
        if let Some(lack) = self.lacking_essentials().into_iter().find(|lack| lack.is_needed_by(legal)) {
            return Err(Error::Request(format!("`{}` needs {lack} to select this", self.model().name)));
        }
        let (optimize, relocation_model) = (self.options.optimize, self.options.relocation_model);
        let output = Output {
            style: Default::default(),
            module,
            platform: &self.platform,
            relocation_model,
            function_sections: false,
            data_sections: false,
        };
        let settings = Settings { optimize, verify: true, text: true, ..Settings::default() };
        let job = Job { subtarget: &self.subtarget, output: &output, global, settings, assembler: None };
        let inspection = Backend::inspect(&job, &mut legal.clone())?;
        let listing =
            |spelling| Listing { machine: self.model(), module, inspection: &inspection, spelling }.lines(trace);
        let mut stages = Vec::from_iter(inspection.in_waves.as_ref().map(|(function, made_for)| {
            let legal_of = |value: Value| made_for.get(value.index()).copied().filter(|&legal| legal != Value::NONE);
            let source_of = |value| legal_of(value).map_or(Value::NONE, |legal| trace.source_of(legal));
            function_stage("Banks and masks", function, module, source_of, |_| Vec::new())
        }));
        stages.push(Stage::new("Selected", listing(Spelling::Virtual)));
        stages.push(Stage::new("Allocated", listing(Spelling::Physical)));
        if self.subtarget.target.lacks(self.subtarget.features).is_empty()
            && let Code::Text(text) = Backend::default().compile(&job, &mut legal.clone())?.code
        {
            let text = String::from_utf8_lossy(&text).replace("\n\t", "\n  ").replace('\t', " ");
            let lines = text.lines().filter(|line| !line.trim_start().starts_with(".cfi"));
            stages.push(Stage::new(
                "Assembly",
                lines.map(|line| match line.strip_prefix(' ') {
                    Some(_) => Line::plain(format!("  {}", line.trim())),
                    None => Line::plain(line),
                }),
            ));
        }
        Ok(stages)
    }
}

fn counted(count: u32, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The instructions and parameters of the input that have a legal value among the parts of a result.
fn wholes(trace: &Trace, input: &Function, part: Value) -> Vec<Value> {
    let holders = (0..).map(Value).zip(&trace.parts).filter(|(_, parts)| parts.contains(&part));
    holders.map(|(whole, _)| input.producer(whole)).collect()
}

fn function_stage(
    title: &'static str,
    function: &Function,
    module: &Module,
    source_of: impl Fn(Value) -> Value,
    wholes_of: impl Fn(Value) -> Vec<Value>,
) -> Stage {
    let (text, mut stage) = (FunctionText::new(function, module), Stage::new(title, []));
    for block in function.block_ids() {
        let params: Vec<_> =
            function.params(block).map(|own| format!("{}: {}", text.name(own), function.ty(own))).collect();
        let params = if params.is_empty() { String::new() } else { format!("({})", params.join(", ")) };
        stage.lines.push(Line::plain(format!("b{}{params}:", block.0)));
        let line = |&value| Line { text: format!("  {}", text.line(value)), source: source_of(value) };
        stage.lines.extend(function.body(block).iter().map(line));
        let defined = function.params(block).chain(function.body(block).iter().flat_map(|&own| function.results(own)));
        stage.names.extend(defined.map(|value| (text.name(value), wholes_of(value))));
    }
    stage
}

fn steps(trace: &Trace, input: &Function, legal: &Function, module: &Module) -> Vec<Line> {
    let (before, after) = (FunctionText::new(input, module), FunctionText::new(legal, module));
    let line = |step: &Step| {
        let is_result = |&value: &Value| !legal[value].op.is_constant() && legal.ty(value) != Type::VOID;
        let results: Vec<_> = step.values.clone().map(Value).filter(is_result).map(|own| after.name(own)).collect();
        let reason = match step.way {
            Way::Folded => "folded, since its result is known".to_owned(),
            Way::Hooked(hook) => format!("done by the hook `{hook}`"),
            Way::Shortcut => "done by a shortcut for these operands".to_owned(),
            Way::Legal if results.is_empty() => "legal".to_owned(),
            Way::Legal => format!("legal, as {}", results.join(", ")),
            Way::Expanded(recipe) => format!("expanded by {recipe}, since no rule selects it"),
            Way::Split(ty) => format!("split, since no register holds {ty}"),
            Way::Missing => "no rule selects it, and it has no plan".to_owned(),
        };
        Line { text: format!("{}{}: {reason}", "  ".repeat(step.depth + 1), step.operation), source: step.source }
    };
    let mut lines = Vec::new();
    for group in trace.steps.chunk_by(|first, second| first.source == second.source) {
        let source = group[0].source;
        lines.push(Line { text: if source == Value::NONE { "entry".to_owned() } else { before.line(source) }, source });
        lines.extend(group.iter().filter(|step| step.way != Way::Folded || step.depth == 0).map(line));
    }
    lines
}

impl Display for Explanation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.subject, self.report.name)?;
        let has_assembly = self.stages.iter().any(|stage| stage.title == "Assembly");
        for stage in self.stages.iter().filter(|stage| !has_assembly || stage.title != "Allocated") {
            write!(f, "\n\n{}", stage.title)?;
            stage.lines.iter().try_for_each(|line| write!(f, "\n  {}", line.text))?;
        }
        Ok(())
    }
}
