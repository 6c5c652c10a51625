//! Checks the items that say what a machine's assembly language has beside its instructions.

use kerf_ir::Type;
use kerf_target::{Class, MentionKind, Switch, SwitchEffect};

use super::Checker;
use super::object::{choose, push, text, unknown};
use super::scope::{Binding, Scope};
use crate::model::{Constraint, Direction, FieldKind, Layout, Mention, Param, RegisterParam, Stage, Term};
use crate::parse::syntax::{Item, Name};
use crate::source::Result;

impl Checker {
    pub fn describe_dialect(&mut self, item: &Item) -> Result<()> {
        match item {
            Item::Dialect(settings) => {
                settings.iter().try_for_each(|(key, words)| self.dialect_setting(key, words))?;
                settings.iter().try_for_each(|(_, words)| self.check_slot_switch(words))?;
            }
            Item::Function { name, param, value } => {
                let mut scope = Scope::new(Stage::Inspect);
                scope.bind(&param.text, Binding::Number(Term::OwnField(0)));
                self.machine.functions.push((name.text.clone(), self.arithmetic(value, &scope)?));
            }
            Item::Mention { kind, unit, modifiers, template, condition } => self.machine.mentions.push(Mention {
                kind: choose(kind, MentionKind::ALL, MentionKind::NAMES)?,
                unit: unit.as_ref().map(Name::number).transpose()?,
                modifiers: modifiers.text.clone(),
                syntax: self.syntax(template, condition.as_ref(), &mention_layout())?,
            }),
            _ => {}
        }
        Ok(())
    }

    /// Compiled code fills its own delay slots, so its text must be able to stop the assembler from doing so.
    fn check_slot_switch(&self, words: &[Name]) -> Result<()> {
        let dialect = &self.machine.dialect;
        let is_left =
            dialect.statement_for(SwitchEffect::LeaveSlots).is_some_and(|text| dialect.preamble.contains(&text));
        match words {
            [_, effect] if effect.text == SwitchEffect::FillSlots.name() && !is_left => {
                Err(effect.place.error("this needs a `leave_slots` switch, whose statement is in the `preamble`"))
            }
            _ => Ok(()),
        }
    }

    fn dialect_setting(&mut self, key: &Name, words: &[Name]) -> Result<()> {
        let dialect = &mut self.machine.dialect;
        let is_mark = |word: &Name| word.text.starts_with(|first: char| first.is_ascii_punctuation());
        match (key.text.as_str(), words) {
            ("comment", [start]) if is_mark(start) => dialect.comment = text(start),
            ("separator", [mark]) if is_mark(mark) && mark.text.len() == 1 => {
                dialect.separator = mark.text.as_bytes()[0]
            }
            ("comment" | "separator", [word]) => return Err(word.is_not("a punctuation mark")),
            ("word_bytes", [bytes]) => dialect.word_bytes = choose(bytes, &[1, 2, 4, 8], &["1", "2", "4", "8"])?,
            ("aligns_by_bytes", []) => dialect.aligns_by_power = false,
            ("longest_statement", [bytes]) => dialect.longest_statement = bytes.number()?,
            ("branch_dot", [bytes]) => dialect.branch_dot = bytes.number()?,
            ("checks_features", []) => dialect.checks_features = true,
            ("wraps", []) => dialect.wraps = true,
            ("needs_hash", []) => dialect.needs_hash = true,
            ("reserved_names", _) => words.iter().for_each(|name| push(&mut dialect.reserved_names, text(name))),
            ("preamble", _) => words.iter().for_each(|statement| push(&mut dialect.preamble, text(statement))),
            ("switch", [statement, effect, changes @ ..]) => {
                push(&mut dialect.switches, switch(statement, effect, changes)?)
            }
            ("constant", [name, number]) => push(&mut dialect.constants, (text(name), number.number::<u32>()?.into())),
            _ => return unknown(key, words, "a dialect"),
        }
        Ok(())
    }
}

fn switch(statement: &Name, effect_name: &Name, changes: &[Name]) -> Result<Switch> {
    if !statement.text.starts_with('.') {
        return Err(statement.is_not("a directive, which starts with `.`"));
    }
    let effect = choose(effect_name, SwitchEffect::ALL, SwitchEffect::NAMES)?;
    let changes = match (effect, changes) {
        (SwitchEffect::Features, [changes]) if changes.text.starts_with(['+', '-']) => text(changes),
        (SwitchEffect::Features, _) => return Err(effect_name.is_not("followed by changes, such as \"+a,-b\"")),
        (_, []) => "",
        (_, [extra, ..]) => return Err(extra.is_not("the end of the line")),
    };
    Ok(Switch { statement: text(statement), effect, changes })
}

/// What the text and the condition of a `mention` can read.
fn mention_layout() -> Layout {
    let (class, direction) = (Class(0), Direction::In);
    let register =
        RegisterParam { direction, ty: Type::VOID, class, constraint: Constraint::Class(class), is_optional: false };
    let fields = ["value", "bytes", "is_intel", "is_scalable"].into_iter().enumerate();
    let params = fields.map(|(index, name)| (name.to_owned(), Param::Field(index)));
    Layout {
        params: params.chain([("x".to_owned(), Param::Register(0))]).collect(),
        registers: vec![register],
        fields: vec![FieldKind::Reference, FieldKind::Unsigned(32), FieldKind::Unsigned(1), FieldKind::Unsigned(1)],
        ..Layout::default()
    }
}
