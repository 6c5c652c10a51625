//! Machine code as text, from the model: by the instructions' names before allocation, and by their syntax after it.

use kerf_desc::model::{Compound, FieldKind, Machine, Piece, Syntax, Term, preferred};
use kerf_emit::Referent;
use kerf_ir::{Block, Module, Symbol, Value};
use kerf_legalize::Trace;
use kerf_machine::code::{Constraint, Function, Instruction, Opcode, Operand, Role};
use kerf_machine::{Inspection, reference};
use kerf_target::SHARED_OPCODE_INFOS;

use super::Line;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    Virtual,
    Physical,
}

pub struct Listing<'a> {
    pub machine: &'a Machine,
    pub module: &'a Module,
    pub inspection: &'a Inspection,
    pub spelling: Spelling,
}

/// The registers and fields of an instruction, or of an operand within it.
#[derive(Clone, Copy)]
struct Parts<'a> {
    registers: &'a [Operand],
    fields: &'a [i64],
}

impl Listing<'_> {
    fn function(&self) -> &Function {
        match self.spelling {
            Spelling::Virtual => &self.inspection.selected,
            Spelling::Physical => &self.inspection.allocated,
        }
    }

    pub fn lines(&self, trace: &Trace) -> Vec<Line> {
        let (function, mut lines) = (self.function(), Vec::new());
        for block in function.block_ids() {
            lines.push(Line::plain(format!("b{}{}:", block.0, virtuals(function.params(block)))));
            let body = function.body(block);
            for (index, instruction) in body.iter().enumerate() {
                let edges = if index + 1 == body.len() { self.edges(block) } else { String::new() };
                let source = self.inspection.origin(instruction).map_or(Value::NONE, |root| trace.source_of(root));
                let text = self.instruction(block, instruction).replace("\n\t", "; ");
                lines.push(Line { text: format!("  {text}{edges}"), source });
            }
        }
        lines
    }

    fn edges(&self, block: Block) -> String {
        let function = self.function();
        let edge =
            |edge: &kerf_machine::code::Edge| format!("b{}{}", edge.target.0, virtuals(function.edge_args(edge)));
        let edges: Vec<_> = function.edges(block).iter().map(edge).collect();
        if edges.is_empty() { String::new() } else { format!(" -> {}", edges.join(", ")) }
    }

    fn instruction(&self, block: Block, instruction: &Instruction) -> String {
        let (function, opcode) = (self.function(), instruction.opcode);
        let registers = function.operands(instruction);
        let Some(index) = opcode.0.checked_sub(Opcode::SHARED) else {
            let member = (opcode == Opcode::PART).then(|| function.fields(instruction)[0].to_string());
            return self.by_name(SHARED_OPCODE_INFOS[usize::from(opcode.0)].name, registers, member);
        };
        let own = &self.machine.instructions[usize::from(index)];
        let target = function.edges(block).first().map_or(0, |edge| reference::label(edge.target.0));
        let fields = own.layout.fields.iter().zip(function.fields(instruction));
        let fields: Vec<_> =
            fields.map(|(&kind, &field)| if kind == FieldKind::Label { target } else { field }).collect();
        let is_in_registers = registers.iter().all(|operand| operand.role != Role::Spilled);
        if self.spelling == Spelling::Physical && is_in_registers && !own.syntax.is_empty() {
            return self.by_syntax(&own.syntax, Parts { registers, fields: &fields });
        }
        let field = |(kind, &field): (&FieldKind, &i64)| match kind {
            FieldKind::Reference | FieldKind::Label => self.reference(field),
            _ => field.to_string(),
        };
        self.by_name(&own.name, registers, own.layout.fields.iter().zip(&fields).map(field))
    }

    fn by_name(&self, name: &str, registers: &[Operand], fields: impl IntoIterator<Item = String>) -> String {
        let present = registers.iter().filter(|operand| operand.role != Role::Absent);
        let spell = |operand: &Operand| match operand.constraint {
            Constraint::Fixed(fixed) if self.spelling == Spelling::Virtual && operand.role != Role::Reserved => {
                format!("%{} in {}", operand.id, self.machine.registers[usize::from(fixed.0)].name)
            }
            _ => self.register(operand, None),
        };
        let results: Vec<_> = present.clone().filter(|operand| operand.is_def()).map(spell).collect();
        let operands: Vec<_> = present.filter(|operand| !operand.is_def()).map(spell).chain(fields).collect();
        let assigned = if results.is_empty() { String::new() } else { results.join(", ") + " = " };
        format!("{assigned}{name} {}", operands.join(", ")).trim_end().to_owned()
    }

    fn by_syntax(&self, syntax: &[Syntax], parts: Parts<'_>) -> String {
        let holds = |own: &&Syntax| own.condition.as_ref().is_none_or(|term| self.number(term, parts) != 0);
        let pieces = syntax.iter().find(holds).into_iter().flat_map(|own| &own.pieces);
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Register(index, view) => self.register(&parts.registers[*index], *view),
            Piece::Number(term) => self.number(term, parts).to_string(),
            Piece::Decimal(term) => kerf_target::grammar::decimal(self.number(term, parts)),
            Piece::Symbol(term) => self.reference(self.number(term, parts)),
            Piece::Reference(field) => self.reference(self.number(&Term::OwnField(*field), parts)),
            Piece::Word(list, term) => {
                let word = self.machine.word_lists[*list].get(self.number(term, parts) as usize);
                word.map_or("", |word| preferred(word)).to_owned()
            }
            Piece::Compound(Compound { operand, registers, fields }) => {
                let inner = Parts { registers: &parts.registers[*registers..], fields: &parts.fields[*fields..] };
                self.by_syntax(&self.machine.operands[*operand].syntax, inner)
            }
        };
        pieces.map(piece).collect()
    }

    /// A slot counts as the last register, so that a syntax shows it.
    fn number(&self, term: &Term, parts: Parts<'_>) -> i64 {
        let encoding = |register: kerf_ir::Register| {
            self.machine.registers.get(usize::from(register.0)).map(|own| own.encoding.into())
        };
        let number = term.compute(&mut |term| match term {
            Term::OwnField(index) => Some(parts.fields[*index]),
            Term::OwnRegister(index) if parts.registers[*index].role == Role::Absent => Some(-1),
            Term::OwnRegister(index) => encoding(parts.registers[*index].register).or(Some(u8::MAX.into())),
            Term::Register(register) => encoding(*register),
            Term::Specified(specifier, inner) => {
                Some(reference::specified(self.number(inner, parts), *specifier as u8))
            }
            Term::Builtin(kerf_desc::model::Builtin::IsSymbolic, args) => {
                Some(reference::is_symbolic(self.number(&args[0], parts)).into())
            }
            Term::Builtin(_, args) => Some(reference::plain(self.number(args.first()?, parts))),
            _ => None,
        });
        number.unwrap_or(0)
    }

    fn register(&self, operand: &Operand, view: Option<usize>) -> String {
        match (operand.role, self.machine.registers.get(usize::from(operand.register.0))) {
            (Role::Slot | Role::Spilled, _) => format!("slot{}", operand.id),
            (Role::Absent, _) => String::new(),
            (_, None) => format!("%{}", operand.id),
            (_, Some(own)) => {
                let name = own
                    .views
                    .iter()
                    .find(|(other, _)| Some(*other) == view)
                    .map_or(&*own.name, |(_, name)| preferred(name));
                format!("{}{name}", self.machine.sigil)
            }
        }
    }

    fn reference(&self, own: i64) -> String {
        let name = match reference::referent(own) {
            None => return own.to_string(),
            Some(Referent::Symbol(Symbol::Global(id))) => self.module[id].name.escape_ascii().to_string(),
            Some(Referent::Symbol(Symbol::Runtime(index))) => self.inspection.runtime_names[index as usize].to_string(),
            Some(Referent::Constant(index)) => format!("constant{index}"),
            Some(Referent::JumpTable(index)) => format!("table{index}"),
            Some(Referent::Label(index)) => format!("b{index}"),
        };
        let name = if reference::offset(own) == 0 { name } else { format!("{name}{:+}", reference::offset(own)) };
        match usize::from(reference::specifier(own)).checked_sub(1) {
            Some(index) => self.machine.specifiers[index].1.replace("{}", &name),
            None => name,
        }
    }
}

fn virtuals(values: &[kerf_machine::code::Virtual]) -> String {
    let names: Vec<_> = values.iter().map(|value| format!("%{}", value.0)).collect();
    if names.is_empty() { String::new() } else { format!("({})", names.join(", ")) }
}
