//! Writes the `Form` of each instruction, with its encoder, printer or expander. A rare one stays data, to be evaluated.

use std::collections::HashMap;

use kerf_target::program::{
    Argument, Encoding, Expansion, Group, Instruction, NewLine, Piece, Program, Term, Word, Wording, Writing,
};

use super::expression::{condition, guard, term, terms};
use super::list;
use super::literal::Literal;
use super::names::structure_name;
use super::share::{Family, Member, unshared, varying};

/// The index of each family.
const ENCODERS: usize = 0;
const PRINTERS: usize = 1;
const EXPANDERS: usize = 2;
const CHECKS: usize = 3;

/// What becomes a `Routine`.
enum Pending {
    Generated(usize, Member),
    Evaluated(String),
}

struct Writer {
    families: [Family; 4],
    /// The pieces of assembly text, each with its number.
    texts: HashMap<&'static str, usize>,
}

struct Routines {
    writing: Vec<Pending>,
    inverse: Option<Pending>,
    fits: Option<Pending>,
}

pub fn instructions(program: &Program) -> String {
    let families = [
        Family::new("encode", "e: &mut Encoder, l: &Line", ""),
        Family::new("print", "p: &mut Printer, l: &Line", ""),
        Family::new("expand", "x: &mut Listing, l: &Line", ""),
        Family::new("fits", "l: &Line", "-> bool"),
    ];
    let mut writer = Writer { families, texts: HashMap::new() };
    let routines: Vec<_> = program.instructions.iter().map(|instruction| writer.routines(instruction)).collect();
    let written = writer.families.map(|family| family.write());
    let routine = |pending: &Pending| match pending {
        Pending::Generated(family, member) => format!("Routine::Generated({})", written[*family].reference(*member)),
        Pending::Evaluated(source) => format!("Routine::Evaluated({source})"),
    };
    let optional =
        |pending: &Option<_>| pending.as_ref().map_or("None".into(), |some| format!("Some(&{})", routine(some)));
    let forms =
        list(program.instructions.iter().zip(&routines), |(instruction, Routines { writing, inverse, fits })| {
            let (shape, kind) = (instruction.shape.source(), if writing.len() == 2 { "Encoded" } else { "Expanded" });
            let (writing, inverse, fits) = (list(writing, routine), optional(inverse), optional(fits));
            format!("Form {{ shape: {shape}, writing: Writing::{kind}({writing}), inverse: {inverse}, fits: {fits} }}")
        });
    let mut texts: Vec<_> = writer.texts.into_iter().collect();
    texts.sort_by_key(|&(_, number)| number);
    let formulas = program.tables.grammar.formulas.iter().enumerate().filter(|(_, formula)| has_extern(formula));
    format!(
        "{}static TEXTS: &[&str] = &[{}];\nstatic FORMS: &[Form] = &[{forms}];\n\
         fn formula(number: u16, l: &Line) -> Option<i64> {{ Some(match number {{\n{}_ => return None }}) }}\n",
        written.iter().map(|family| family.source.as_str()).collect::<String>(),
        list(texts, |(text, _)| format!("{text:?}")),
        formulas.map(|(number, formula)| format!("{number} => {},\n", unshared(&term(formula)))).collect::<String>(),
    )
}

fn has_extern(term: &Term) -> bool {
    term.any(&|inner| matches!(inner, Term::Extern(..)))
}

fn prints_extern(wording: &Wording) -> bool {
    let piece = |piece: &Piece| match piece {
        Piece::Text(_) | Piece::Register(..) => false,
        Piece::Number(term) | Piece::Decimal(term) | Piece::Reference(term) | Piece::Word(_, term) => has_extern(term),
        Piece::Choice(wordings) => wordings.iter().any(prints_extern),
    };
    wording.condition.iter().any(has_extern) || wording.pieces.iter().any(piece)
}

impl Writer {
    fn routines(&mut self, instruction: &Instruction) -> Routines {
        let is_rare = instruction.is_rare;
        let writing = match &instruction.writing {
            Writing::Encoded(encodings, wordings) => {
                let encoder = self.routine(is_rare, ENCODERS, encoder(encodings), encodings);
                if is_rare && !wordings.iter().any(prints_extern) {
                    vec![encoder, Pending::Evaluated(Literal::source(wordings))]
                } else {
                    let body = self.printer(wordings);
                    vec![encoder, Pending::Generated(PRINTERS, self.families[PRINTERS].add(&body))]
                }
            }
            Writing::Expanded(expansion) => vec![self.routine(is_rare, EXPANDERS, expander(expansion), &expansion)],
        };
        let (inverse, fits) = (instruction.inverse.as_ref(), instruction.condition.as_ref());
        Routines {
            writing,
            inverse: inverse.map(|inverse| self.routine(is_rare, EXPANDERS, expander(inverse), &inverse)),
            fits: fits.map(|fits| self.routine(is_rare, CHECKS, condition(fits), &fits)),
        }
    }

    /// A function with this body, or for a rare instruction the data, unless only Rust can run it.
    fn routine(&mut self, is_rare: bool, family: usize, body: String, data: &impl Literal) -> Pending {
        if is_rare && !body.contains("external::") {
            return Pending::Evaluated(data.source());
        }
        Pending::Generated(family, self.families[family].add(&body))
    }

    fn printer(&mut self, wordings: &[Wording]) -> String {
        let wording = |wording: &Wording| {
            let pieces: String = wording.pieces.iter().map(|piece| self.piece(piece)).collect();
            format!("{}{{\n{pieces}}}\n", guard(&wording.condition))
        };
        wordings.iter().map(wording).collect::<Vec<_>>().join("else ")
    }

    fn piece(&mut self, piece: &Piece) -> String {
        match *piece {
            Piece::Text(text) => {
                let next = self.texts.len();
                format!("p.text(TEXTS[{} as usize]);\n", varying(self.texts.entry(text).or_insert(next)))
            }
            Piece::Register(index, view) => format!("p.register(l.registers[{index}], {} as u8);\n", varying(view)),
            Piece::Number(number) => format!("p.number({});\n", term(&number)),
            Piece::Decimal(units) => format!("p.decimal({});\n", term(&units)),
            Piece::Reference(reference) => format!("p.reference({});\n", term(&reference)),
            Piece::Word(words, index) => format!("p.word({words}, {});\n", term(&index)),
            Piece::Choice(wordings) => self.printer(wordings),
        }
    }
}

fn encoder(encodings: &[Encoding]) -> String {
    let argument = |argument: &Argument| match argument {
        Argument::Number(number) => term(number),
        Argument::Operand(name, parts) => {
            let parts = list(*parts, |(name, part)| format!("r#{name}: {}", term(part)));
            format!("operand::{} {{ {parts} }}", structure_name(name))
        }
    };
    let group = |group: &Group| match group {
        Group::Word(bits) => format!("let word = {};\ne.write(word, {});\n", word(bits), bits.bytes),
        Group::Relocate(kind, reference) => format!("e.relocate({}, {});\n", term(kind), term(reference)),
        Group::Extern(name, args) => format!("external::{name}(e, {});\n", list(*args, argument)),
    };
    let encoding = |encoding: &Encoding| {
        let groups: String = encoding.groups.iter().map(group).collect();
        format!("{}{{\n{groups}return;\n}}\n", guard(&encoding.condition))
    };
    format!("let features = e.features;\n{}", encodings.iter().map(encoding).collect::<String>())
}

fn word(word: &Word) -> String {
    let fields =
        word.fields.iter().map(|field| format!(" | ({} & {}) << {}", term(&field.value), field.mask(), field.shift));
    let bits = varying(word.fixed) + &fields.collect::<String>();
    if word.is_big_endian { format!("(({bits}) << {}).swap_bytes()", 64 - 8 * word.bytes) } else { bits }
}

fn expander(expansion: &Expansion) -> String {
    let line = |NewLine { condition, opcode, registers, fields }: &NewLine| {
        let (opcode, registers, fields) = (varying(opcode.0), terms(registers), terms(fields));
        format!("{}{{ x.push_numbers({opcode}, &[{registers}], &[{fields}]); }}\n", guard(condition))
    };
    let mut text: String = expansion.lines.iter().map(line).collect();
    if expansion.has_start {
        text = format!("let start = x.new_label();\nx.place_label(start, 0);\n{text}");
    }
    if expansion.has_end {
        text = format!("let end = x.new_label();\n{text}x.place_label(end, 0);\n");
    }
    format!("let features = x.features;\n{text}")
}
