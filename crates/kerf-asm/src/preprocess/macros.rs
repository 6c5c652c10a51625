//! Macros, and the repeats that put a value into their body.

use std::rc::Rc;

use kerf_ir::{Error, Position};
use rustc_hash::FxHashMap;

use super::statements::{Statements, string_length};
use super::{Cause, Flow};
use crate::cursor::{Cursor, is_in_name};
use crate::{Assembler, Result};

pub struct Macro {
    name: Rc<str>,
    parameters: Vec<Parameter>,
    body: Vec<u8>,
}

#[derive(Default)]
struct Parameter {
    name: Vec<u8>,
    default: Vec<u8>,
    is_required: bool,
    /// Whether it takes all the arguments that are left.
    takes_rest: bool,
}

#[derive(Default)]
pub struct Macros {
    /// By their names in lower case.
    by_name: FxHashMap<Vec<u8>, Rc<Macro>>,
    /// How many have been called: the value of `\@`.
    calls: u64,
    /// How many are running.
    running: u32,
    /// Whether `.altmacro` is in force.
    pub is_alternate: bool,
}

impl Macros {
    pub fn find(&self, name: &[u8]) -> Option<Rc<Macro>> {
        if self.by_name.is_empty() { None } else { self.by_name.get(&name.to_ascii_lowercase()).cloned() }
    }

    pub fn leave_no_trace(&self) -> bool {
        self.by_name.is_empty() && self.calls == 0 && !self.is_alternate
    }
}

/// The text that stands for each name in a body.
type Bindings<'b> = [(&'b [u8], &'b [u8])];

impl Assembler<'_> {
    /// `.macro name first, second=default, third:req, rest:vararg`
    pub(super) fn define_macro(&mut self, start: Cursor, mut operands: Cursor, following: &mut Statements) -> Result {
        let (at_name, name) = (*operands.skip_spaces(), operands.expect_name()?.to_ascii_lowercase());
        let title: Rc<str> = name.escape_ascii().to_string().into();
        if self.preprocessor.macros.by_name.contains_key(&name) {
            return Err(at_name.error(format!("the macro `{title}` is already defined")));
        }
        // It would change some of the compiler's own instructions, and miss the templates that are assembled alone.
        if self.compiled.is_some() && self.is_mnemonic(at_name.respelled(&title, false)) {
            return Err(at_name.error(format!("in a module, a macro cannot replace the instruction `{title}`")));
        }
        let parameters = self.parameters(operands)?;
        let body = following.macro_body(start)?.text().to_vec();
        self.preprocessor.macros.by_name.insert(name, Rc::new(Macro { name: title, parameters, body }));
        Ok(())
    }

    fn parameters(&mut self, mut cursor: Cursor) -> Result<Vec<Parameter>> {
        let mut all = Vec::<Parameter>::new();
        loop {
            cursor.eat(",");
            if cursor.is_at_end() {
                return Ok(all);
            }
            let (start, name) = (cursor, cursor.expect_name()?.into_owned());
            if all.iter().any(|earlier| earlier.name == name || earlier.takes_rest) {
                return Err(start.error("this parameter comes twice, or after one that is `:vararg`"));
            }
            let mut parameter = Parameter { name, ..Parameter::default() };
            if cursor.eat(":") {
                match (cursor, cursor.word()) {
                    (_, b"req") => parameter.is_required = true,
                    (_, b"vararg") => parameter.takes_rest = true,
                    (mut start, _) => return start.expected("`req` or `vararg`"),
                }
            }
            if cursor.eat("=") {
                parameter.default = self.argument(&mut cursor)?;
            }
            all.push(parameter);
        }
    }

    pub(super) fn purge_macro(&mut self, mut operands: Cursor) -> Result {
        let (start, name) = (*operands.skip_spaces(), operands.expect_name()?.to_ascii_lowercase());
        self.preprocessor.macros.by_name.remove(&name).ok_or_else(|| start.error("there is no such macro"))?;
        operands.expect_end()
    }

    pub(super) fn choose_macro_style(&mut self, is_alternate: bool, mut operands: Cursor) -> Result {
        self.preprocessor.macros.is_alternate = is_alternate;
        operands.expect_end()
    }

    pub(super) fn leave_macro(&self, statement: Cursor) -> Result<Flow> {
        let is_running = self.preprocessor.macros.running > 0;
        if is_running { Ok(Flow::LeaveMacro) } else { Err(statement.error("no macro is running")) }
    }

    pub(super) fn call_macro(&mut self, called: &Macro, position: Position, operands: Cursor) -> Result<Flow> {
        let values = self.values_for(called, operands)?;
        let mut bindings = Vec::with_capacity(values.len());
        for (Parameter { name, default, is_required, .. }, value) in called.parameters.iter().zip(&values) {
            if *is_required && value.is_empty() {
                let message = format!("`{}` needs a value for `{}`", called.name, name.escape_ascii());
                return Err(Error::new(position, message));
            }
            bindings.push((&name[..], &if value.is_empty() { default } else { value }[..]));
        }
        let text = self.substituted(&called.body, &bindings, position)?;
        let open_conditions = self.preprocessor.conditions.len();
        self.preprocessor.macros.calls += 1;
        self.preprocessor.macros.running += 1;
        let flow = self.run_in_place_of(position, Cause::Macro(called.name.clone()), text)?;
        self.preprocessor.macros.running -= 1;
        if flow != Flow::LeaveMacro {
            return Ok(flow);
        }
        self.preprocessor.conditions.truncate(open_conditions);
        Ok(Flow::Next)
    }

    /// The argument for each parameter, by its place or its name. One that is not given is empty.
    fn values_for(&mut self, called: &Macro, mut cursor: Cursor) -> Result<Vec<Vec<u8>>> {
        let (mut values, mut place) = (vec![Vec::new(); called.parameters.len()], 0);
        while !cursor.is_at_end() {
            let mut after = cursor;
            let name = after.word();
            let named = called.parameters.iter().position(|parameter| parameter.name == name);
            if let Some(named) = named.filter(|_| after.eat("=") && after.peek() != Some(b'=')) {
                (place, cursor) = (named, after);
            }
            values[place..]
                .first()
                .ok_or_else(|| cursor.error(format!("`{}` has no further parameter", called.name)))?;
            values[place] = match called.parameters[place].takes_rest {
                true => cursor.skip_spaces().take_while(|_| true).to_vec(),
                false => self.argument(&mut cursor)?,
            };
            cursor.eat(",");
            place += 1;
        }
        Ok(values)
    }

    /// `.irp name, values` and `.irpc name, characters`. Without any, the body runs once with an empty value.
    pub(super) fn repeat_for_each(
        &mut self,
        by_character: bool,
        start: Cursor,
        mut operands: Cursor,
        following: &mut Statements,
    ) -> Result<Flow> {
        let (name, mut values) = (operands.expect_name()?, Vec::new());
        operands.eat(",");
        while !operands.is_at_end() {
            values.push(self.argument(&mut operands)?);
            operands.eat(",");
        }
        if by_character {
            values = values.concat().into_iter().map(|byte| vec![byte]).collect();
        }
        values.resize(values.len().max(1), Vec::new());
        let body = following.repeated_body(start)?;
        for value in &values {
            let text = self.substituted(body.text(), &[(&name, value)], start.position())?;
            match self.run_in_place_of(start.position(), Cause::Repeat, text)? {
                Flow::Next => {}
                leaving => return Ok(leaving),
            }
        }
        Ok(Flow::Next)
    }

    /// A body with a value for each `\name`. After `.altmacro`, a name outside a string needs no backslash, and `&`
    /// joins it to what stands beside it.
    fn substituted(&self, body: &[u8], bindings: &Bindings, position: Position) -> Result<Vec<u8>> {
        let Macros { calls, is_alternate, .. } = self.preprocessor.macros;
        let (mut text, mut at, mut string_end) = (Vec::with_capacity(body.len()), 0, 0);
        let name_at = |start: usize| body[start..].split(|&byte| !is_in_name(byte)).next().unwrap_or_default();
        let value_at = |start: usize| bindings.iter().find(|(name, _)| *name == name_at(start));
        while let rest @ [first, ..] = &body[at..] {
            let mark = usize::from(*first == b'\\' || is_alternate && *first == b'&');
            let may_be_name = mark == 1 || is_alternate && at >= string_end;
            if let Some((name, value)) = may_be_name.then(|| value_at(at + mark)).flatten() {
                self.preprocessor.texts.expect_room(text.len() + value.len(), position)?;
                text.extend_from_slice(value);
                at += mark + name.len();
                at += usize::from(is_alternate && body.get(at) == Some(&b'&') && body.get(at + 1) != Some(&b'&'));
                continue;
            }
            match rest {
                [b'\\', b'(', b')', ..] => at += 3,
                [b'\\', b'@', ..] => {
                    text.extend(calls.to_string().bytes());
                    at += 2;
                }
                _ => {
                    if *first == b'"' && at >= string_end {
                        string_end = at + string_length(rest).unwrap_or(1);
                    }
                    let length = name_at(at).len().max(1);
                    text.extend_from_slice(&rest[..length]);
                    at += length;
                }
            }
        }
        Ok(text)
    }
}
