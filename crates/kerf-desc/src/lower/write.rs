//! Lowers each instruction: its shape, and how it is encoded, printed, expanded or rewritten.

use kerf_target::program::{
    Argument, BitField, Builtin, Encoding, Expansion, Group, Instruction, LinePart, NewLine, Piece, Rewrite, Term,
    Word, Wording, Writing, unsigned,
};
use kerf_target::{Access, Constraint, Fold, MemoryForm, Opcode, OperandForm, Reach, Role, Shape};

use super::term::{Context, all};
use super::{each, leak, rarity};
use crate::model::{self, Direction, FieldKind, Layout, Machine, Param, RegisterParam, Stage, Step};

pub fn instructions(machine: &'static Machine) -> &'static [Instruction] {
    let [inspect, encode, expand] =
        [Stage::Inspect, Stage::Encode, Stage::Expand].map(|stage| Context::new(machine, stage));
    each(machine.instructions.iter().zip(rarity::rare_instructions(machine)), |(instruction, is_rare)| Instruction {
        shape: shape(machine, instruction),
        writing: match &instruction.expansion {
            Some(steps) => Writing::Expanded(expansion(&expand, steps)),
            None => Writing::Encoded(
                each(&instruction.encodings, |way| encoding(&encode, way)),
                wordings(&inspect, &instruction.syntax),
            ),
        },
        inverse: instruction.inverse.as_ref().map(|steps| expansion(&expand, steps)),
        condition: all(conditions(&inspect, &instruction.layout, &instruction.conditions)),
        is_rare,
    })
}

fn shape(machine: &Machine, instruction: &'static model::Instruction) -> Shape {
    let layout = &instruction.layout;
    let fold = instruction.memory_form.filter(|form| machine.operands[form.operand].is_total);
    let reach = |reach: model::Reach| {
        leak(Reach { low: reach.range.0, high: reach.range.1, longer: reach.longer.map(Opcode::described) })
    };
    Shape {
        operands: each(&layout.registers, |register| operand(machine, register)),
        fields: &layout.fields,
        requires: instruction.requires,
        frame: layout.frame.map(|(register, field)| [register as u8, field as u8]),
        access: layout.access.map(|(bytes, indices)| Access { bytes, indices }),
        label: layout.fields.iter().position(|&kind| kind == FieldKind::Label).map(|field| field as u8),
        condition: layout.condition.map(|field| field as u8),
        spared: instruction.spared,
        fold: fold.map(|form| Fold { form: memory_form(layout, form), address: form.operand as u16 }),
        reach: instruction.reach.map(reach),
    }
}

pub fn memory_form(layout: &Layout, form: model::MemoryForm) -> MemoryForm {
    MemoryForm {
        operand: form.register as u8,
        bytes: layout.registers[form.register].ty.bytes() as u16,
        is_aligned: form.is_aligned,
        opcode: Opcode::described(form.instruction),
    }
}

fn operand(machine: &Machine, register: &RegisterParam) -> OperandForm {
    let role = match (register.direction, register.constraint) {
        (_, Constraint::Fixed(fixed)) if !machine.is_allocatable(fixed) => Role::Reserved,
        (Direction::In, _) => Role::Use,
        (Direction::Out, _) => Role::Def,
        (Direction::Early, _) => Role::EarlyDef,
    };
    let bytes = machine.copy_bytes(register.ty, register.class);
    OperandForm::new(role, register.constraint, register.class.0, bytes, register.is_optional)
}

/// What the fields of an instruction or operand must satisfy, with what its operands ask.
fn conditions(context: &Context, layout: &Layout, written: &'static [model::Term]) -> Vec<Term> {
    let mut terms = context.terms(written).to_vec();
    for (_, param) in &layout.params {
        if let Param::Compound(compound) = param {
            let operand = &context.machine.operands[compound.operand];
            terms.extend(conditions(&context.inside(*compound), &operand.layout, &operand.conditions));
        }
    }
    terms
}

fn encoding(context: &Context, encoding: &'static model::Encoding) -> Encoding {
    let group = |group: &'static model::Group| match group {
        model::Group::Bits(fields) => Group::Word(word(context, fields, context.machine.has_big_endian_code)),
        model::Group::Relocate(kind, reference) => Group::Relocate(context.term(kind), context.term(reference)),
        model::Group::Extern(name, args) => Group::Extern(name, each(args, |arg| argument(context, arg))),
    };
    Encoding { condition: context.condition(&encoding.condition), groups: each(&encoding.groups, group) }
}

/// Joins bit fields, the most significant first. The constant ones become one number.
pub fn word(context: &Context, pieces: &'static [(model::Term, u32)], is_big_endian: bool) -> Word {
    let (mut fixed, mut fields, mut shift) = (0, Vec::new(), 0);
    for &(ref term, width) in pieces.iter().rev() {
        match term.constant() {
            Some(number) => fixed |= unsigned(number, width.into()) << shift,
            None => fields.push(BitField { value: context.term(term), width: width as u8, shift: shift as u8 }),
        }
        shift += width;
    }
    Word { fixed, fields: fields.leak(), bytes: (shift / 8) as u8, is_big_endian }
}

fn argument(context: &Context, argument: &'static model::Argument) -> Argument {
    let compound = match argument {
        model::Argument::Number(term) => return Argument::Number(context.term(term)),
        model::Argument::Compound(compound) => *compound,
    };
    let (operand, inside) = (&context.machine.operands[compound.operand], context.inside(compound));
    let parts = operand.layout.params.iter().filter_map(|(name, param)| match *param {
        Param::Register(index) => Some((name.as_str(), Term::Line(LinePart::Encoding(inside.register_index(index))))),
        Param::Field(index) => Some((name.as_str(), inside.field(index))),
        Param::Compound(_) => None,
    });
    Argument::Operand(&operand.name, each(parts, |part| part))
}

/// The forms of a syntax that can be printed.
pub fn wordings(context: &Context, syntax: &'static [model::Syntax]) -> &'static [Wording] {
    let reachable = syntax.iter().position(|form| form.condition.is_none()).map_or(syntax.len(), |last| last + 1);
    each(&syntax[..reachable], |form| Wording {
        condition: context.condition(&form.condition),
        pieces: each(&form.pieces, |written| piece(context, written)),
    })
}

fn piece(context: &Context, piece: &'static model::Piece) -> Piece {
    use model::Piece::*;
    match piece {
        Text(text) => Piece::Text(text),
        Register(index, view) => Piece::Register(context.register_index(*index), view.map_or(0, |view| view as u8 + 1)),
        Number(term) => Piece::Number(context.term(term)),
        Decimal(term) => Piece::Decimal(context.term(term)),
        Symbol(term) => Piece::Reference(context.term(term)),
        Reference(field) => Piece::Reference(context.field(*field)),
        Word(words, term) => Piece::Word(*words as u16, context.term(term)),
        Compound(compound) => {
            Piece::Choice(wordings(&context.inside(*compound), &context.machine.operands[compound.operand].syntax))
        }
    }
}

fn expansion(context: &Context, steps: &'static [Step]) -> Expansion {
    let lines = each(steps, |step| new_line(context, step));
    let mentions = |label| {
        let is_label = |term: &Term| matches!(term, Term::Builtin(builtin, _) if *builtin == label);
        lines.iter().flat_map(|line| line.fields).any(|field| field.any(&is_label))
    };
    Expansion { lines, has_start: mentions(Builtin::Start), has_end: mentions(Builtin::End) }
}

fn new_line(context: &Context, step: &'static Step) -> NewLine {
    let Step::Emit { instruction, registers, fields, condition, .. } = step else {
        unreachable!("only a rule converts values or runs sequences")
    };
    NewLine {
        condition: context.condition(condition),
        opcode: Opcode::described(*instruction),
        registers: context.terms(registers),
        fields: context.terms(fields),
    }
}

/// The rewrites that end in each opcode.
pub fn rewrites(machine: &'static Machine) -> &'static [&'static [Rewrite]] {
    let (context, mut by_opcode) = (Context::new(machine, Stage::Expand), Vec::new());
    for (rewrite, order) in machine.rewrites.iter().zip(0..) {
        let last = usize::from(Opcode::described(rewrite.last).0);
        by_opcode.resize(by_opcode.len().max(last + 1), Vec::new());
        by_opcode[last].push(Rewrite {
            order,
            is_always: rewrite.is_always,
            first: rewrite.first.map(|(first, gap)| (Opcode::described(first), gap)),
            requires: rewrite.requires,
            condition: all(context.terms(&rewrite.conditions).iter().copied()).unwrap_or(Term::Number(1)),
            result: rewrite.result.as_ref().map(|step| new_line(&context, step)),
        });
    }
    each(by_opcode, |rewrites| &*rewrites.leak())
}
