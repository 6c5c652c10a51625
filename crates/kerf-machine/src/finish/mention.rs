//! Writes the operands of inline assembly, as the description's `mention` items say.

use kerf_ir::{Register, Type};
use kerf_target::program::{Piece, Wording};
use kerf_target::{Mention, MentionKind};

use super::{Line, Printer};
use crate::code::Opcode;
use crate::evaluate::{self, Scope};

/// What an operand of inline assembly has become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A register, and the type in it.
    Register(Register, Type),
    /// The memory that a register points to.
    Memory(Register),
    /// A float this far down a stack of registers, and the register that points to it in memory.
    Stacked(u8, Register),
    /// A number.
    Number(i64),
    /// A [reference](crate::reference) to a symbol.
    Symbol(i64),
    /// A reference to a label that it may jump to.
    Label(i64),
}

/// Something to write.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub kind: MentionKind,
    /// A wide operand has several parts, the lowest first.
    pub parts: &'a [Argument],
    /// The letter after the operand's colon, or the name of a flag's condition.
    pub modifier: &'a str,
    pub is_intel: bool,
}

impl Subject<'_> {
    /// The register and the fields that a mention reads, if it is for this subject.
    fn line(&self, mention: &Mention, printer: &Printer) -> Option<Line> {
        let is_for_modifier = match self.kind {
            MentionKind::Flag => mention.modifiers == self.modifier,
            _ => {
                mention.modifiers.is_empty()
                    || mention.modifiers.contains(if self.modifier.is_empty() { "_" } else { self.modifier })
            }
        };
        let (mut register, value, ty) = match self.parts.first() {
            _ if mention.kind != self.kind || !is_for_modifier => return None,
            Some(&Argument::Register(register, ty)) => (register, 0, Some(ty)),
            Some(&Argument::Memory(base)) => (base, 0, None),
            Some(&Argument::Stacked(depth, base)) => (base, depth.into(), None),
            Some(&(Argument::Number(value) | Argument::Symbol(value) | Argument::Label(value))) => {
                (Line::ABSENT, value, None)
            }
            None => (Line::ABSENT, 0, None),
        };
        if let Some(index) = mention.unit {
            let units = |part: &Argument| match *part {
                Argument::Register(register, _) => {
                    Some(printer.isa.description.registers.register(register).units.iter())
                }
                _ => None,
            };
            register = self.parts.iter().filter_map(units).flatten().nth(index.into())?;
        }
        let (bytes, is_scalable) = ty.map_or((0, false), |ty| (ty.bytes(), ty.is_scalable()));
        Some(Line::new(Opcode::ASSEMBLY, &[register], &[value, bytes.into(), self.is_intel.into(), is_scalable.into()]))
    }
}

impl Printer<'_> {
    /// Says whether any of the description's mentions applies.
    pub(super) fn mention(&mut self, subject: Subject) -> bool {
        self.isa.description.dialect.mentions.iter().any(|mention| {
            subject
                .line(mention, self)
                .is_some_and(|line| self.try_wording(&mention.wording, &line, subject.kind != MentionKind::Symbol))
        })
    }

    /// A register is written without its sigil.
    fn try_wording(&mut self, wording: &Wording, line: &Line, is_number: bool) -> bool {
        let (isa, register) = (self.isa, usize::from(line.registers[0].0));
        let scope = Scope::new(isa, line);
        let name =
            |view: u8| isa.grammar.names(view.into()).nth(register)?.split('|').next().filter(|name| !name.is_empty());
        let has_view = |piece: &Piece| !matches!(*piece, Piece::Register(_, view) if name(view).is_none());
        let applies = scope.holds(&wording.condition) && wording.pieces.iter().all(has_view);
        for piece in wording.pieces.iter().filter(|_| applies) {
            match *piece {
                Piece::Register(_, view) => self.text(name(view).unwrap_or_default()),
                Piece::Reference(value) if is_number => self.number(scope.value(&value)),
                _ => evaluate::print_piece(self, &scope, piece),
            }
        }
        applies
    }
}
