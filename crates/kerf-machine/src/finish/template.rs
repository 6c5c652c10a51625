//! Fills in the templates of inline assembly, and has them assembled.

use kerf_emit::{Referent, Speller};
use kerf_ir::{self as ir, Error, Op, PlaceKind, Value};
use kerf_target::{Dialect, MentionKind, SwitchEffect};

use super::mention::{Argument, Subject};
use super::piece::{Piece, Template, TemplateAssembler};
use super::{Listing, Printer};
use crate::code::{Edge, Opcode, Operand};
use crate::isa::signed;
use crate::reference;

/// The comment before the text of inline assembly, up to the position of its statement in the input.
pub const INLINE_ASSEMBLY_START: &str = "/* inline assembly from byte ";
/// The comment after it.
pub const INLINE_ASSEMBLY_END: &str = "/* end of inline assembly */";

/// One use of inline assembly, with its operands in place.
#[derive(Debug)]
pub struct Statement {
    source: ir::Assembly,
    /// The parts of each operand, by its `$` number.
    operands: Vec<Vec<Argument>>,
}

/// The most bytes that the templates of a function may have in place, which keeps its offsets within 32 bits.
const MAX_BYTES_IN_PLACE: u64 = 1 << 28;

impl Listing {
    /// Gives each statement its pieces. One that `assembler` cannot read gets room by an estimate.
    pub(crate) fn assemble_statements(
        &mut self,
        speller: Speller<'_>,
        assembler: Option<&dyn TemplateAssembler>,
    ) -> Result<(), Error> {
        let mut total = 0;
        for line in self.lines.iter_mut().filter(|line| line.opcode == Opcode::ASSEMBLY) {
            let (statement, mut printer) = (&self.statements[line.fields[0] as usize], Printer::new(self.isa, speller));
            statement.print(&mut printer, line.fields[0])?;
            let template = Template {
                text: &printer.finish(),
                output: speller.output,
                features: self.features,
                operands: &statement.referents(speller),
                unique: statement.source.template.contains("${:uid}").then(|| unique_number(speller, line.fields[0])),
                first_label: self.label_count,
            };
            let assembled = assembler.and_then(|assembler| assembler.assemble(&template)).filter(|assembled| {
                total += assembled.pieces.iter().map(most_bytes).sum::<u64>();
                total <= MAX_BYTES_IN_PLACE && (assembled.next_label as usize) < reference::MAX_INDEX / 2
            });
            self.needs_assembler |= !assembled.as_ref().is_some_and(|assembled| assembled.is_self_contained);
            line.fields[1] = self.pieces.len() as i64;
            match assembled {
                Some(assembled) => {
                    self.label_count = assembled.next_label;
                    self.pieces.extend(assembled.pieces);
                }
                None => self.pieces.push(Piece::Reserved(statement.estimate(&self.isa.description.dialect))),
            }
            line.fields[2] = self.pieces.len() as i64;
        }
        Ok(())
    }

    /// The alignments that its statements ask for.
    pub(crate) fn alignments(&self) -> impl Iterator<Item = ir::Align> {
        self.pieces
            .iter()
            .filter_map(|piece| if let Piece::Align(padding) = piece { Some(padding.align) } else { None })
    }
}

/// How long a piece can be, if it can be longer than an instruction.
fn most_bytes(piece: &Piece) -> u64 {
    match piece {
        Piece::Bytes(bytes, _) => bytes.len() as u64,
        Piece::Align(padding) => padding.align.bytes(),
        Piece::Label { .. } | Piece::Branch(_) | Piece::Reserved(_) => 0,
    }
}

/// A number that no other statement of the module has, for the one with this index in its function.
fn unique_number(speller: Speller<'_>, index: i64) -> u64 {
    u64::from(speller.function.0) * reference::MAX_INDEX as u64 + index as u64
}

/// The name of the condition, if a constraint asks for one of the flags.
fn flag_name(constraint: &str) -> Option<&str> {
    constraint.split_once("{@cc")?.1.strip_suffix('}')
}

/// How far down the stack of floats an operand is, by its own constraint or that of the output that it is tied to.
fn stack_depth(constraints: &[&str], number: usize) -> Option<u8> {
    ir::Assembly::stack_depth(constraints.get(constraints[number].parse().unwrap_or(number))?)
}

impl Statement {
    /// Whether a use of inline assembly writes anything.
    pub fn has_text(assembly: &ir::Assembly) -> bool {
        let adds_text = |own: &str| flag_name(own).is_some() || own.contains("{st") && !own.starts_with('~');
        !assembly.template.trim().is_empty() || assembly.constraints.split(',').any(adds_text)
    }

    /// The operands of an allocated instruction, each with the register that its constraint names, if it names one.
    /// The allocator does not hand out every register, so the two may differ.
    pub fn named_registers(assembly: &ir::Assembly, allocated: &[Operand]) -> Vec<Operand> {
        let places = assembly.places.iter().filter(|place| place.kind != PlaceKind::Immediate);
        let name = |(&operand, place): (&Operand, &ir::Place)| {
            let kind = if let PlaceKind::Tied(result) = place.kind {
                assembly.places[usize::from(result)].kind
            } else {
                place.kind
            };
            if let PlaceKind::Register(register) = kind { Operand { register, ..operand } } else { operand }
        };
        allocated.iter().zip(places).map(name).collect()
    }

    /// `registers` are those of the allocated instruction, and `labels` the edges that it may jump along.
    pub fn new(function: &ir::Function, own: Value, registers: &[Operand], labels: &[Edge]) -> Self {
        let source = function.assemblies[function[own].data as usize].clone();
        let constraints: Vec<_> = source.constraints.split(',').collect();
        let mut operands = vec![Vec::new(); constraints.len()];
        let mut registers = registers.iter().map(|operand| operand.register);
        let mut register = || registers.next().expect("an operand that is no immediate has a register");
        for (value, place) in function.results(own).chain(function.args(own).iter().copied()).zip(&source.places) {
            let inst = &function[value];
            operands[usize::from(place.number)].push(match place.kind {
                PlaceKind::Immediate if inst.op == Op::Symbol => {
                    Argument::Symbol(reference::to(Referent::Symbol(inst.symbol()), inst.immediate() as i32))
                }
                PlaceKind::Immediate if inst.ty.bits() == 1 => Argument::Number(inst.immediate() & 1),
                PlaceKind::Immediate => Argument::Number(signed(inst.immediate(), inst.ty.bits().min(64).into())),
                PlaceKind::Memory => match stack_depth(&constraints, place.number.into()) {
                    Some(depth) => Argument::Stacked(depth, register()),
                    None => Argument::Memory(register()),
                },
                _ => Argument::Register(register(), function.ty(value)),
            });
        }
        let jumps = operands.iter_mut().zip(&constraints).filter(|(_, constraint)| constraint.starts_with('!'));
        for ((operand, _), edge) in jumps.zip(labels) {
            operand.push(Argument::Label(reference::label(edge.target.0)));
        }
        Self { source, operands }
    }

    /// About the most bytes that it can take.
    fn estimate(&self, dialect: &Dialect) -> u32 {
        let statements = self.source.template.split(['\n', dialect.separator.into()]).count() + 1;
        (statements as u32).saturating_mul(dialect.longest_statement.into())
    }

    /// The symbols and labels among its operands, each with its spelling.
    fn referents(&self, speller: Speller<'_>) -> Vec<(Vec<u8>, Referent)> {
        let spelled = |argument: &Argument| {
            let (Argument::Symbol(field) | Argument::Label(field)) = *argument else { return None };
            let (referent, mut spelling) = (reference::referent(field)?, Vec::new());
            speller.referent(&mut spelling, referent);
            Some((spelling, referent))
        };
        self.operands.iter().flatten().filter_map(spelled).collect()
    }

    /// `index` is its own among the statements of its function.
    pub fn print(&self, printer: &mut Printer, index: i64) -> Result<(), Error> {
        let unique = unique_number(printer.speller, index);
        let is_intel = self.source.intel_syntax;
        printer.text(&format!("\t{INLINE_ASSEMBLY_START}{} */\n", self.source.position.0));
        write_switch(printer, SwitchEffect::FillSlots);
        let [before, after] = self.stack_steps();
        before.into_iter().for_each(|(kind, part)| _ = write_statement(printer, kind, part.as_slice(), ""));
        printer.text(if is_intel { "\t.intel_syntax noprefix\n\t" } else { "\t" });
        self.fill(printer, unique).map_err(|message| Error::new(self.source.position, message))?;
        printer.text(if is_intel { "\n\t.att_syntax\n" } else { "\n" });
        after.into_iter().for_each(|(kind, part)| _ = write_statement(printer, kind, part.as_slice(), ""));
        for (constraint, parts) in self.source.constraints.split(',').zip(&self.operands) {
            if let (Some(name), [Argument::Register(..), ..]) = (flag_name(constraint), &parts[..])
                && !write_statement(printer, MentionKind::Flag, parts, name)
            {
                return Err(Error::new(
                    self.source.position,
                    format!("this target has no condition `{}`", name.escape_debug()),
                ));
            }
        }
        write_switch(printer, SwitchEffect::LeaveSlots);
        printer.text(&format!("\t{INLINE_ASSEMBLY_END}\n"));
        Ok(())
    }

    /// What is done to the stack of floats before the template and after it. The template itself pops the inputs that it
    /// clobbers or that are tied, and leaves its outputs on top of the others.
    fn stack_steps(&self) -> [Vec<(MentionKind, Option<Argument>)>; 2] {
        let (mut inputs, mut outputs, mut kept) = (Vec::new(), Vec::new(), 0);
        let constraints = self.source.constraints.split(',');
        let clobbers = constraints.clone().filter(|own| own.starts_with('~'));
        let popped: Vec<_> = clobbers.filter_map(ir::Assembly::stack_depth).collect();
        for (constraint, parts) in constraints.zip(&self.operands) {
            match parts[..] {
                [Argument::Stacked(depth, base)] if constraint.starts_with('=') => outputs.push((depth, base)),
                [Argument::Stacked(depth, base)] => {
                    inputs.push((depth, base));
                    kept += usize::from(constraint.starts_with('{') && !popped.contains(&depth));
                }
                _ => {}
            }
        }
        inputs.sort_by_key(|&(depth, _)| std::cmp::Reverse(depth));
        outputs.sort_by_key(|&(depth, _)| depth);
        let pops = outputs
            .into_iter()
            .map(|(_, base)| (MentionKind::Pop, Some(Argument::Memory(base))))
            .chain([(MentionKind::Drop, None)].repeat(kept));
        [
            inputs.into_iter().map(|(_, base)| (MentionKind::Push, Some(Argument::Memory(base)))).collect(),
            pops.collect(),
        ]
    }

    fn fill(&self, printer: &mut Printer, unique: u64) -> Result<(), String> {
        let (mut rest, mut alternative) = (self.source.template.as_str(), None);
        loop {
            let is_shown = alternative.is_none_or(|index| index == usize::from(self.source.intel_syntax));
            let (text, after) = rest.split_once('$').map_or((rest, None), |(text, after)| (text, Some(after)));
            printer.text(if is_shown { text } else { "" });
            let Some(after) = after else { return Ok(()) };
            let code;
            (code, rest) = split_code(after).ok_or("a `$` in this template starts no operand")?;
            match code {
                "(" => alternative = Some(0),
                "|" if alternative.is_some() => alternative = alternative.map(|index| index + 1),
                ")" => alternative = None,
                _ if !is_shown => {}
                "$" if self.source.intel_syntax => {}
                "$" | "|" => printer.text(code),
                ":uid" => printer.text(&unique.to_string()),
                ":comment" => printer.text(printer.isa.description.dialect.comment),
                ":private" => printer.text(".L"),
                _ => self.mention(printer, code)?,
            }
        }
    }

    /// `code` is a number, perhaps with a colon and a modifier.
    fn mention(&self, printer: &mut Printer, code: &str) -> Result<(), String> {
        let (number, modifier) = code.split_once(':').unwrap_or((code, ""));
        let parts = number.parse().ok().and_then(|number: usize| self.operands.get(number));
        let parts = parts.filter(|parts| !parts.is_empty());
        let parts = parts.ok_or_else(|| format!("this template has no operand `{}`", number.escape_debug()))?;
        let kind = match (parts[0], modifier) {
            (Argument::Label(label), "" | "l" | "c" | "P") | (Argument::Symbol(label), "c" | "l") => {
                printer.reference(label);
                return Ok(());
            }
            (Argument::Number(number), "c" | "n") => {
                printer.number(if modifier == "n" { number.wrapping_neg() } else { number });
                return Ok(());
            }
            (Argument::Label(_), _) => None,
            (Argument::Register(..), _) => Some(MentionKind::Register),
            (Argument::Memory(_), _) => Some(MentionKind::Memory),
            (Argument::Stacked(..), _) => Some(MentionKind::Stacked),
            (Argument::Number(_), _) => Some(MentionKind::Number),
            (Argument::Symbol(_), _) => Some(MentionKind::Symbol),
        };
        let subject = |kind| Subject { kind, parts, modifier, is_intel: self.source.intel_syntax };
        match modifier.len() <= 1 && kind.is_some_and(|kind| printer.mention(subject(kind))) {
            true => Ok(()),
            false if modifier.is_empty() => {
                Err(format!("the description has no `mention` for operand {number} of this template"))
            }
            false => {
                Err(format!("operand {number} of this template cannot have the modifier `{}`", modifier.escape_debug()))
            }
        }
    }
}

fn write_switch(printer: &mut Printer, effect: SwitchEffect) {
    if let Some(statement) = printer.isa.description.dialect.statement_for(effect) {
        printer.text(&format!("\t{statement}\n"));
    }
}

/// Writes a line that goes with a template, and says whether the description has one.
fn write_statement(printer: &mut Printer, kind: MentionKind, parts: &[Argument], modifier: &str) -> bool {
    printer.text("\t");
    let is_written = printer.mention(Subject { kind, parts, modifier, is_intel: false });
    printer.text("\n");
    is_written
}

/// What follows a `$`: a mark, a number, or the inside of braces; and the rest of the template.
fn split_code(text: &str) -> Option<(&str, &str)> {
    match text.bytes().next()? {
        b'$' | b'(' | b'|' | b')' => Some(text.split_at(1)),
        b'{' => text[1..].split_once('}'),
        b'0'..=b'9' => Some(text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()))),
        _ => None,
    }
}
