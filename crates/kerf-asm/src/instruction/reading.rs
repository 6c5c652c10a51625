//! Matches a statement against spellings. Registers and symbols go straight into the line; what the text says of its
//! numbers is collected as equations, and solved once the whole text has matched.

use kerf_ir::{Position, Register};
use kerf_machine::code::{Constraint, Properties};
use kerf_machine::isa::{FieldKind, Form, InstructionSet, signed, unsigned};
use kerf_machine::{Line, reference};
use kerf_target::grammar::{DECIMAL_UNIT, Formula, Part};

use super::mismatch::{Mismatch, Wanted};
use super::reference_to;
use super::solve::{Base, Equation, Problem, Subject, field_bit};
use crate::Assembler;
use crate::cursor::{Cursor, is_in_name};
use crate::evaluate::Value;
use crate::expression::{Expression, Step};

pub struct Reader<'r, 'a> {
    assembler: &'r mut Assembler<'a>,
    isa: &'static InstructionSet,
    /// Set on a second reading, which looks for what went wrong.
    mismatch: Option<&'r mut Mismatch>,
    /// Whether immediates may be written with either sign.
    wraps: bool,
    /// How many bytes follow the mnemonic.
    operand_bytes: usize,
    equations: Vec<Equation>,
    found: Meanings,
}

/// All that a statement can mean.
#[derive(Default)]
pub struct Meanings {
    pub lines: Vec<Line>,
    /// Whether any of them rests on a symbol, so that the same text may mean another elsewhere.
    pub names_symbol: bool,
}

/// The parts that are still to be matched: those of an operand, and then those around it.
#[derive(Clone, Copy)]
struct Goal<'g> {
    parts: &'static [Part],
    base: Base,
    then: Option<&'g Goal<'g>>,
}

#[derive(Clone, Copy)]
struct State<'t> {
    cursor: Cursor<'t>,
    line: Line,
    /// The registers and fields of `line` that are set.
    known: u32,
    names_symbol: bool,
}

impl<'r, 'a> Reader<'r, 'a> {
    pub fn read(assembler: &'r mut Assembler<'a>, cursor: Cursor, mismatch: Option<&'r mut Mismatch>) -> Meanings {
        let (target, mnemonic) = (assembler.settings.target, { cursor }.word());
        let (isa, candidates) = (target.instructions, assembler.index.candidates(mnemonic));
        let (wraps, operand_bytes) = (
            target.irregular_syntax.map_or(target.description.dialect.wraps, |syntax| (syntax.wraps)(mnemonic)),
            cursor.rest().len() - mnemonic.len(),
        );
        let mut reader =
            Self { assembler, isa, mismatch, wraps, operand_bytes, equations: Vec::new(), found: Meanings::default() };
        for entry in candidates {
            let goal = Goal { parts: &isa.grammar.parts[entry.spelling.range()], base: Base::default(), then: None };
            reader
                .follow(goal, State { cursor, line: Line::new(entry.opcode, &[], &[]), known: 0, names_symbol: false });
        }
        reader.found
    }

    fn form(&self, state: &State) -> &'static Form {
        self.isa.form(state.line.opcode)
    }

    /// Notes that something else was wanted here, unless the mnemonic is another.
    fn miss<T>(&mut self, mut cursor: Cursor, wanted: impl FnOnce(&Self) -> Wanted) -> Option<T> {
        if self.mismatch.is_some() && cursor.rest().len() <= self.operand_bytes {
            let wanted = wanted(self);
            self.mismatch.as_mut()?.note(cursor.skip_spaces().position(), wanted);
        }
        None
    }

    fn follow(&mut self, mut goal: Goal, mut state: State) {
        let equations = self.equations.len();
        loop {
            match (goal.parts.split_off_first(), goal.then) {
                (None, Some(outer)) => goal = *outer,
                (None, None) => break self.finish(state),
                (Some(part), _) if self.part(*part, goal, &mut state).is_none() => break,
                (Some(_), _) => {}
            }
        }
        self.equations.truncate(equations);
    }

    /// Matches one part, and says whether to go on. A part with several ways follows each to the end itself.
    fn part(&mut self, part: Part, goal: Goal, state: &mut State) -> Option<()> {
        let (grammar, base) = (self.isa.grammar, goal.base);
        match part {
            Part::Text(text) => self.text(&grammar.text[text.range()], &mut state.cursor)?,
            Part::Register { index, view, is_open } => self.register(base.register(index), view, is_open, state)?,
            Part::Field(field) => self.field(base.field(field), state)?,
            Part::Symbol(field) if state.cursor.skip_spaces().peek() == Some(b'=') => {
                self.literal(base.field(field), state)?
            }
            Part::Symbol(field) => self.reference(base.field(field), false, state)?,
            Part::Reference(field) => self.reference(base.field(field), true, state)?,
            Part::Number(formula) => {
                let (value, position) = self.number(state)?;
                self.equations.push(Equation::written(Subject::Formula(formula, base), value, position));
            }
            Part::Decimal(formula) => {
                let (value, position) = self.decimal(&mut state.cursor)?;
                let equation = Equation::written(Subject::Formula(formula, base), value, position);
                self.equations.push(Equation { is_decimal: true, ..equation });
            }
            Part::Condition(formula) => self.equations.push(Equation::implied(Subject::Formula(formula, base), None)),
            Part::Word(list, formula) => return self.word(list.into(), formula, goal, *state),
            Part::Operand { operand, registers, fields } => {
                for spelling in &grammar.spellings[grammar.operands[usize::from(operand)].range()] {
                    let base = Base { registers: base.registers + registers, fields: base.fields + fields };
                    self.follow(Goal { parts: &grammar.parts[spelling.range()], base, then: Some(&goal) }, *state);
                }
                return None;
            }
        }
        Some(())
    }

    /// Spaces may stand around marks, and must stand between words. Most dialects let a `#` be left out.
    fn text(&mut self, text: &'static str, cursor: &mut Cursor) -> Option<()> {
        let is_in_word = |byte: u8| is_in_name(byte) && byte != b'$';
        let mut rest = text;
        while let Some(first) = rest.bytes().next() {
            let length = if is_in_word(first) { rest.bytes().take_while(|&byte| is_in_word(byte)).count() } else { 1 };
            let (token, start);
            ((token, rest), start) = (rest.split_at_checked(length)?, *cursor);
            if token == ":" {
                cursor.eat("#");
            }
            let is_there = match first {
                b' ' => cursor.rest().len() < self.operand_bytes || !cursor.peek().is_some_and(is_in_word),
                b'#' => cursor.eat("#") || !self.assembler.settings.target.description.dialect.needs_hash,
                _ if is_in_word(first) => {
                    cursor.eat_here(token) && (rest.is_empty() || !cursor.peek().is_some_and(is_in_word))
                }
                _ => cursor.eat(token),
            };
            if !is_there {
                return self.miss(start, |_| Wanted::Text(token));
            }
            if !is_in_word(first) {
                cursor.skip_spaces();
            }
        }
        Some(())
    }

    fn word(&mut self, list: usize, formula: Formula, goal: Goal, state: State) -> Option<()> {
        let words = &self.assembler.index.words[list];
        for &(number, word) in words.iter().filter(|(_, word)| !word.is_empty()) {
            let mut after = state;
            if after.cursor.eat_here(word) {
                self.equations.push(Equation::implied(Subject::Formula(formula, goal.base), Some(number)));
                self.follow(goal, after);
                self.equations.pop();
            } else {
                self.miss::<()>(state.cursor, |_| Wanted::Text(word));
            }
        }
        None
    }

    fn register(&mut self, index: usize, view: u8, is_open: bool, state: &mut State) -> Option<()> {
        let (start, form, file) =
            (state.cursor, self.form(state), &self.assembler.settings.target.description.registers);
        let constraint = match form.operands[index].constraint {
            Constraint::Tied(source) => form.operands[usize::from(source)].constraint,
            own => own,
        };
        let given = (state.known >> index & 1 != 0).then_some(state.line.registers[index]);
        let is_allowed = |register: Register| match (given, constraint) {
            (Some(only), _) | (_, Constraint::Fixed(only)) => register == only,
            (_, Constraint::Class(class)) => is_open || file.class(class).members.contains(register),
            _ => true,
        };
        let has_sigil = state.cursor.eat(self.isa.grammar.sigil);
        let mut whole = state.cursor;
        let name = state.cursor.take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'%'));
        let mut named = self.assembler.index.registers(self.assembler.modes.register_called(name));
        // A tuple's name may be a range, as in `v[0:3]`.
        if named.is_empty() && state.cursor.peek() == Some(b'[') {
            let range = state.cursor.take_while(|byte| byte != b']').len() + usize::from(state.cursor.eat("]"));
            named = self.assembler.index.registers(whole.advance(name.len() + range));
        }
        let Some(&(_, register)) =
            named.iter().find(|&&(own, register)| has_sigil && own == view && is_allowed(register))
        else {
            return self.miss(start, |this| Wanted::registers(&this.isa.grammar, view.into(), is_allowed));
        };
        state.line.registers[index] = register;
        state.known |= 1 << index;
        Some(())
    }

    fn number(&mut self, state: &mut State) -> Option<(i64, Position)> {
        let start = *state.cursor.skip_spaces();
        let assembler = &mut *self.assembler;
        let number = assembler.expression(&mut state.cursor).and_then(|expression| {
            state.names_symbol |= expression.names_symbol();
            let known = assembler.evaluate(&expression).map(Value::number);
            match known {
                Ok(Some(_)) => known,
                _ => assembler.forecast.number_for(&expression).map_or(known, |number| Ok(Some(number))),
            }
        });
        match number {
            Ok(Some(number)) => Some((number, start.position())),
            Err(error) if error.position > start.position() => self.miss(start, |_| Wanted::Fault(error)),
            Ok(None) | Err(_) => self.miss(start, |_| Wanted::Thing("a number")),
        }
    }

    fn decimal(&mut self, cursor: &mut Cursor) -> Option<(i64, Position)> {
        let start = *cursor.skip_spaces();
        let text = cursor.take_while(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
        let Ok(number) = String::from_utf8_lossy(text).parse::<f64>() else {
            return self.miss(start, |_| Wanted::Thing("a number"));
        };
        let units = (number * DECIMAL_UNIT as f64).round();
        let is_exact =
            (units / DECIMAL_UNIT as f64).to_bits() == number.to_bits() && number.to_bits() != (-0f64).to_bits();
        Some((if is_exact { units as i64 } else { i64::MIN }, start.position()))
    }

    fn field(&mut self, field: usize, state: &mut State) -> Option<()> {
        let (number, position) = self.number(state)?;
        let wraps =
            |bits: u32| self.wraps && matches!(bits, 8 | 16 | 32) && (-1 << bits >> 1..1 << bits).contains(&number);
        let value = match self.form(state).fields[field] {
            FieldKind::Signed(bits) if wraps(bits) => signed(number, bits.into()),
            FieldKind::Unsigned(bits) if wraps(bits) => unsigned(number, bits.into()),
            _ => number,
        };
        self.equations.push(Equation::written(Subject::Field(field), value, position));
        Some(())
    }

    /// A symbol plus a number. If it `is_free`, the symbol may have a specifier, or be missing.
    fn reference(&mut self, field: usize, is_free: bool, state: &mut State) -> Option<()> {
        let (start, cursor) = (*state.cursor.skip_spaces(), &mut state.cursor);
        let specifiers = if is_free { &self.assembler.index.specifiers[..] } else { &[] }.iter().copied().zip(1..);
        let opened = specifiers.clone().find(|((before, _), _)| !before.is_empty() && cursor.eat_here(before));
        let is_register = matches!(cursor.rest(), [b'%', ..] | [b'(', b'%', ..]) && self.isa.grammar.sigil == "%";
        let Some(Ok(mut expression)) = (!is_register).then(|| self.assembler.expression(cursor)) else {
            return self.miss(start, |_| Wanted::Thing(if is_free { "a number or a symbol" } else { "a symbol" }));
        };
        let mut closings = specifiers.filter(|own| opened.map_or(own.0.0.is_empty(), |opened| opened == *own));
        let closing = closings.find(|((_, after), _)| closes(cursor, after));
        let specifier = closing.map(|(_, number)| number);
        if opened.is_some() && specifier.is_none() {
            return self.miss(*cursor, |_| Wanted::Text(")"));
        }
        if specifier.is_some() && matches!(cursor.peek(), Some(b'+' | b'-')) {
            expression = expression.combined(Step::Add, self.assembler.expression(cursor).ok()?);
        }
        state.names_symbol |= expression.names_symbol();
        let mut value = self.assembler.evaluate(&expression);
        if is_free && specifier.is_none() && !value.as_ref().is_ok_and(|value| value.is_settled()) {
            value = self.assembler.forecast.value_of(&expression).map_or(value, |number| Ok(Value::of(number)));
        }
        let value = value.map_err(|error| self.miss::<()>(start, |_| Wanted::Fault(error))).ok()?;
        let Some(target) = value.address() else {
            return match value.number().filter(|_| is_free) {
                Some(number) if specifier.is_none() => {
                    self.equations.push(Equation::written(Subject::Field(field), number, start.position()));
                    Some(())
                }
                // A specifier around a number is a function.
                Some(_) if opened.is_some() => {
                    state.cursor = start;
                    self.field(field, state)
                }
                Some(number) if let Some(number) = closing.and_then(|((_, suffix), _)| self.apply(suffix, number)) => {
                    self.equations.push(Equation::written(Subject::Field(field), number, start.position()));
                    Some(())
                }
                _ => self.miss(start, |_| Wanted::Thing("a symbol, or a symbol plus a number")),
            };
        };
        let is_dot = self.isa.form(state.line.opcode).reach.is_some() && is_at_dot(start);
        let shift = if is_dot { self.assembler.settings.target.description.dialect.branch_dot.into() } else { 0 };
        let Ok(offset) = i32::try_from(value.addend.saturating_add(shift)) else {
            return self.miss(start, |_| Wanted::Thing("a symbol plus a number of at most 32 bits"));
        };
        state.line.fields[field] = reference::specified(reference_to(target.symbol, offset), specifier.unwrap_or(0));
        state.known |= field_bit(field);
        Some(())
    }

    /// `=value`, for the label of an instruction that loads its first register.
    fn literal(&mut self, field: usize, state: &mut State) -> Option<()> {
        let (start, form) = (state.cursor, self.form(state));
        let loads = form.label.is_some() && self.isa.properties(state.line.opcode).contains(Properties::LOADS);
        let size = form.operands.first().map(|operand| operand.info.bytes).filter(|&bytes| loads && bytes <= 8);
        let Some(size) = size else { return self.miss(start, |_| Wanted::Thing("a symbol")) };
        state.cursor.advance(1);
        let value = self.assembler.expression(&mut state.cursor);
        let label = value.and_then(|value| self.assembler.literal(value, size as u8));
        let label = label.map_err(|error| self.miss::<()>(start, |_| Wanted::Fault(error))).ok()?;
        (state.line.fields[field], state.names_symbol) = (reference_to(label, 0), true);
        state.known |= field_bit(field);
        Some(())
    }

    /// What the dialect's function of this name makes of a number.
    fn apply(&mut self, name: &str, number: i64) -> Option<i64> {
        let functions = self.assembler.settings.target.description.dialect.functions;
        let (_, function) = functions.iter().find(|(known, _)| *known == name)?;
        let mut call = Expression::number(number, Position::default());
        call.steps.push(Step::Call(function));
        self.assembler.evaluate(&call).ok()?.number()
    }

    fn finish(&mut self, mut state: State) {
        if !state.cursor.is_at_end() {
            self.miss::<()>(state.cursor, |_| Wanted::Thing("the end of the statement"));
            return;
        }
        let (form, target) = (self.form(&state), self.assembler.settings.target);
        let problem = Problem { target, form, equations: &self.equations, line: state.line, known: state.known };
        let is_checked = target.description.dialect.checks_features && !self.assembler.settings.takes_all;
        let missing = if is_checked { form.requires.present & !self.assembler.modes.features.0 } else { 0 };
        let wanted = match problem.solve() {
            Some(line) if missing == 0 && self.can_relocate(&line) => {
                self.found.names_symbol |= state.names_symbol;
                return self.found.lines.push(line);
            }
            _ if self.mismatch.is_none() => return,
            Some(_) if missing != 0 => Wanted::Feature(target.description.features[missing.ilog2() as usize].name),
            Some(_) => Wanted::Relocation,
            None => Wanted::of_unsolved(&problem),
        };
        self.mismatch.iter_mut().for_each(|mismatch| mismatch.note(state.cursor.position(), wanted.clone()));
    }

    /// Whether the instruction has a relocation for each of its specifiers. Where it has none, its `encode` gives the
    /// type 0, which is ELF's `R_*_NONE`.
    fn can_relocate(&self, line: &Line) -> bool {
        !self.isa.form(line.opcode).fields.contains(&FieldKind::Reference)
            || self.assembler.encode(line).relocations().iter().all(|relocation| relocation.kind != 0)
    }
}

/// Passes the end of a specifier, unless it is only the start of a longer one.
fn closes(cursor: &mut Cursor, text: &str) -> bool {
    let mut after = *cursor;
    let is_there = after.eat(text) && !after.peek().is_some_and(|next| is_in_name(next) || next == b'@');
    *cursor = if is_there { after } else { *cursor };
    is_there
}

fn is_at_dot(mut cursor: Cursor) -> bool {
    cursor.word() == b"."
}
