//! The checks that are about more than one operation, written in LLVM's text.
//!
//! In a script `INT` is C's `int`, `SIZE` an integer as wide as a pointer, and `WORD` the widest that one register holds.

mod branches;
mod calls;
mod data;
mod frames;

use kerf_ir::interpret::Interpreter;
use kerf_ir::{Align, Block, Float, Program, Span, Symbol, Type};
use kerf_read::{DataLayout, Outline, Reader};

use super::check::{Plan, Subject};
use super::draft::{Draft, Draw, RECORD_ALIGN};
use crate::{Bench, Error};

/// A module that defines `@subject`. Its parameters are the check's inputs, and its results the outputs.
#[derive(Clone, Default)]
pub struct Script {
    pub text: String,
    /// What the interpreter runs in its place, if it cannot run the text.
    pub model: Option<&'static str>,
    /// If not 0, the first parameter is the address of so many bytes of the record.
    memory: u64,
    /// How many samples it needs, if its way depends on its inputs.
    pub samples: Option<usize>,
}

impl Script {
    fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    fn with_memory(self, memory: u64) -> Self {
        Self { memory, ..self }
    }

    fn with_samples(self, samples: usize) -> Self {
        Self { samples: Some(samples), ..self }
    }

    /// Reads its text or its model, and adds the function that calls the subject with a record's inputs.
    pub fn with_caller(&self, bench: &Bench, text: &str) -> Result<(Program, Draft), Error> {
        let program = bench.read_script(text)?;
        let subject = program.find("subject").expect("a script has a subject");
        let (callee, mut draft) = (&program.bodies[&subject], Draft::new(bench.addressing(), bench.word()));
        let mut arguments = Vec::new();
        if self.memory > 0 {
            arguments
                .push(draft.reserve(self.memory, if bench.has_little_memory() { Align::of(8) } else { RECORD_ALIGN }));
        }
        for param in callee.params(Block::ENTRY).skip(arguments.len()) {
            arguments.push(draft.input(callee.ty(param), Draw::Any));
        }
        let address = draft.body.symbol_address(bench.addressing().pointer, Symbol::Global(subject), 0);
        let (call, mut signature) = (draft.body.call(address, &arguments, &callee.result_types), callee.signature);
        for span in [&mut signature.params, &mut signature.results] {
            *span = Span::push(&mut draft.body.passings, callee.passings[span.range()].iter().copied());
        }
        draft.body.calls[0].signature = signature;
        draft.body.results(call).for_each(|result| draft.output(result));
        Ok((draft.added_to(program), draft))
    }
}

pub fn plans(bench: &Bench) -> Vec<Plan> {
    let groups = [
        ("data", data::scripts(bench)),
        ("calls", calls::scripts(bench)),
        ("frames", frames::scripts(bench)),
        ("branches", branches::scripts(bench)),
    ];
    let plans = groups.into_iter().flat_map(|(group, scripts)| {
        scripts.into_iter().map(move |(name, script)| Plan {
            group,
            name,
            rule: None,
            subject: Subject::Written(script),
        })
    });
    plans.collect()
}

/// The bodies of `main` that come before the harness. Each needs little that those before it do not.
const FIRST_STEPS: [(&str, &str); 7] = [
    ("return a constant", "ret INT 42"),
    ("load a variable", "%x = load volatile INT, ptr @first  ret INT %x"),
    ("store a variable", "store volatile INT 23, ptr @first  %x = load volatile INT, ptr @first  ret INT %x"),
    ("add", "%x = load volatile INT, ptr @first  %y = load volatile INT, ptr @second  %z = add INT %x, %y  ret INT %z"),
    (
        "branch",
        "%x = load volatile INT, ptr @first  %y = load volatile INT, ptr @second  %z = load volatile INT, ptr @first
         %is.other = icmp eq INT %x, %y  br i1 %is.other, label %wrong, label %next
         next: %is.same = icmp eq INT %x, %z  br i1 %is.same, label %right, label %wrong
         wrong: store volatile INT 9, ptr @first  ret INT %y
         right: ret INT %x",
    ),
    ("call", "%x = call INT @next(INT 30)  %y = call INT @next(INT %x)  ret INT %y"),
    ("call through a pointer", "%f = load volatile ptr, ptr @callee  %x = call INT %f(INT 50)  ret INT %x"),
];

/// A program that needs no harness, and the status that it must give.
pub struct FirstStep {
    pub name: String,
    pub program: Program,
    pub status: u8,
}

pub fn first_steps(bench: &Bench) -> Result<Vec<FirstStep>, Error> {
    let step = |(name, body): (&str, &str)| {
        let mut text = format!("define INT @main() {{ {body} }}\n");
        if body.contains("@first") {
            text += "@first = internal global INT 27\n@second = internal global INT 14\n";
        }
        if body.contains("@callee") {
            text += "@callee = internal global ptr @next\n";
        }
        if text.contains("@next") {
            text += "define internal INT @next(INT %x) { %y = add INT %x, 7  ret INT %y }";
        }
        let program = bench.read_script(&text)?;
        let status = Interpreter::with_program(&program)?.call_by_name("main", &[])?[0].low() as u8;
        Ok(FirstStep { name: name.to_owned(), program, status })
    };
    FIRST_STEPS.into_iter().map(step).collect()
}

impl Bench {
    pub(in crate::test) fn read_script(&self, text: &str) -> Result<Program, Error> {
        let (pointer, order) = (self.addressing().pointer, if self.addressing().big_endian { 'E' } else { 'e' });
        let types = [("INT", Type::int(pointer.bits().min(32))), ("SIZE", pointer), ("WORD", self.word())];
        let text = types.iter().fold(text.to_owned(), |text, (name, ty)| text.replace(name, &ty.to_string()));
        let layout = DataLayout::parse(&format!("{order}-p:{0}:{0}", pointer.bits())).expect("it is well formed");
        Ok(Reader::new(Outline::new(text.as_bytes())?, layout)?.program()?)
    }

    /// The types of registers, but for masks and those of no fixed size.
    fn plain_types(&self) -> Vec<Type> {
        let is_plain = |ty: &Type| ty.element_bits() >= 8 && !ty.is_scalable() && *ty != Type::F80;
        self.contract.register_types().into_iter().filter(is_plain).collect()
    }
}

/// A type as LLVM writes it.
fn spell(ty: Type) -> String {
    let element = match ty.format() {
        None => ty.element().to_string(),
        Some(Float::Half) => "half".to_owned(),
        Some(Float::BFloat) => "bfloat".to_owned(),
        Some(Float::Single) => "float".to_owned(),
        Some(Float::Double) => "double".to_owned(),
        Some(Float::Extended) => "x86_fp80".to_owned(),
        Some(Float::Quad) => "fp128".to_owned(),
    };
    if ty.is_vector() { format!("<{} x {element}>", ty.lanes()) } else { element }
}

/// A piece of text for each number below `count`.
fn each(count: usize, separator: &str, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect::<Vec<_>>().join(separator)
}
