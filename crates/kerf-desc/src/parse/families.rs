//! Writes out families: `table`, `for`, `when` and `define` work on tokens, before anything is parsed.
//!
//! A name that a `for` or a `define` binds is replaced wherever it stands, and as `{name}` in strings. Tokens keep
//! their places, so a mistake is shown where it was written.

use std::collections::HashMap;
use std::rc::Rc;

use super::cursor::{Cursor, MAX_DEPTH, nesting};
use super::lex::{self, Gap, Kind, Token};
use super::syntax::Name;
use crate::source::{Place, Result};

/// How many tokens writing out all families may handle.
const MAX_TOKENS: usize = 1 << 23;
/// How long a string may grow.
const MAX_TEXT: usize = 1 << 10;

/// Names for columns, and rows with a cell for each.
struct Table {
    columns: Vec<Name>,
    rows: Vec<Vec<Vec<Token>>>,
}

struct Definition {
    params: Vec<Name>,
    body: Vec<Token>,
}

#[derive(Default)]
struct Expander {
    tables: HashMap<String, Rc<Table>>,
    definitions: HashMap<String, Rc<Definition>>,
    /// What the enclosing `for`s bind, for the cells of inner tables.
    bindings: Vec<(Rc<Table>, Vec<Vec<Token>>)>,
    output: Vec<Token>,
    handled: usize,
}

pub fn expand(tokens: &[Token]) -> Result<Vec<Token>> {
    let mut expander = Expander::default();
    expander.expand(tokens, 0)?;
    Ok(expander.output)
}

impl Expander {
    fn expand(&mut self, tokens: &[Token], depth: usize) -> Result<()> {
        let mut cursor = Cursor::new(tokens);
        if depth > MAX_DEPTH {
            return cursor.place().fail(format!("families nest more than {MAX_DEPTH} deep here"));
        }
        while let Some(token) = cursor.advance() {
            match (token.kind, &*token.text) {
                (Kind::Name, "table") if token.gap == Gap::Line => self.table(&mut cursor)?,
                (Kind::Name, "define") => self.define(&mut cursor)?,
                (Kind::Name, "for") => self.repeat(&mut cursor, depth)?,
                (Kind::Name, "when") => self.choose(&mut cursor, depth)?,
                (Kind::Name, name) if self.definitions.contains_key(name) => self.invoke(token, &mut cursor, depth)?,
                (Kind::Text, text) if text.contains('(') => self.expand_within(token, depth)?,
                _ => self.output.push(token.clone()),
            }
        }
        Ok(())
    }

    /// Writes out the macros that a string calls between its braces.
    fn expand_within(&mut self, string: &Token, depth: usize) -> Result<()> {
        let mut text = String::new();
        for piece in string.text.split_inclusive('}') {
            let Some((before, inside)) = piece.strip_suffix('}').and_then(|piece| piece.rsplit_once('{')) else {
                text += piece;
                continue;
            };
            let mut tokens = lex::tokens(inside, string.place.file).unwrap_or_default();
            if !tokens.windows(2).any(|pair| pair[1].is("(") && self.definitions.contains_key(&*pair[0].text)) {
                text += piece;
                continue;
            }
            tokens.iter_mut().for_each(|token| token.place = string.place);
            let start = self.output.len();
            self.expand(&tokens, depth + 1)?;
            let spelled = |token: Token| format!("{}{}", if token.gap == Gap::None { "" } else { " " }, token.text);
            text += &format!("{before}{{{}}}", self.output.drain(start..).map(spelled).collect::<String>());
        }
        self.output.push(Token { text: text.into(), ..string.clone() });
        Ok(())
    }

    /// `table Name(columns) { a row on each line }`
    fn table(&mut self, cursor: &mut Cursor) -> Result<()> {
        let name = cursor.name()?;
        cursor.expect("(")?;
        let columns = cursor.list(")", Cursor::name)?;
        let lines = cursor.group("{")?.chunk_by(|_, next| next.gap != Gap::Line);
        let rows = lines.map(|line| cells(line, columns.len(), line[0].place)).collect::<Result<_>>()?;
        match self.tables.insert(name.text.clone(), Rc::new(Table { columns, rows })) {
            None => Ok(()),
            Some(_) => name.is_taken(),
        }
    }

    /// `define name(params) { tokens }`
    fn define(&mut self, cursor: &mut Cursor) -> Result<()> {
        let name = cursor.name()?;
        let params = if cursor.eat("(") { cursor.list(")", Cursor::name)? } else { Vec::new() };
        let body = cursor.group("{")?.to_vec();
        match self.definitions.insert(name.text.clone(), Rc::new(Definition { params, body })) {
            None => Ok(()),
            Some(_) => name.is_taken(),
        }
    }

    fn invoke(&mut self, name: &Token, cursor: &mut Cursor, depth: usize) -> Result<()> {
        let definition = Rc::clone(&self.definitions[&*name.text]);
        let args = match definition.params.len() {
            0 => Vec::new(),
            count => cells(cursor.group("(")?, count, name.place)?,
        };
        let mut body = self.substitute(&definition.body, &definition.params, &args, name.place)?;
        if let Some(first) = body.first_mut() {
            first.gap = name.gap;
        }
        self.expand(&body, depth + 1)
    }

    /// `for Table { }`, `for name in [a, b] { }` or `for name in 0..8 { }`. Another `for` may stand for the braces.
    fn repeat(&mut self, cursor: &mut Cursor, depth: usize) -> Result<()> {
        let name = cursor.name()?;
        let table = if cursor.eat("in") {
            Rc::new(Table { rows: inline_rows(cursor)?, columns: vec![name.clone()] })
        } else {
            Rc::clone(self.tables.get(&name.text).ok_or_else(|| name.is_not("a table"))?)
        };
        let body = loop_body(cursor)?;
        for row in &table.rows {
            let row = row.iter().map(|cell| self.apply_bindings(cell, name.place)).collect::<Result<Vec<_>>>()?;
            let tokens = self.substitute(&body, &table.columns, &row, name.place)?;
            self.bindings.push((Rc::clone(&table), row));
            self.expand(&tokens, depth + 1)?;
            self.bindings.pop();
        }
        Ok(())
    }

    fn apply_bindings(&mut self, cell: &[Token], place: Place) -> Result<Vec<Token>> {
        let bindings = std::mem::take(&mut self.bindings);
        let apply =
            |cell: Vec<Token>, (table, row): &(Rc<Table>, Vec<_>)| self.substitute(&cell, &table.columns, row, place);
        let result = bindings.iter().try_fold(cell.to_vec(), apply);
        self.bindings = bindings;
        result
    }

    /// `when a == b { } else { }`, on the spelling of two words. `a in [b, c]` and `!=` work too.
    fn choose(&mut self, cursor: &mut Cursor, depth: usize) -> Result<()> {
        let left = cursor.word()?.text;
        let holds = if cursor.eat("==") {
            left == cursor.word()?.text
        } else if cursor.eat("!=") {
            left != cursor.word()?.text
        } else if cursor.eat("in") && cursor.eat("[") {
            cursor.list("]", Cursor::word)?.iter().any(|word| word.text == left)
        } else {
            return cursor.unexpected("`==`, `!=` or `in [`");
        };
        let chosen = cursor.group("{")?;
        let other = if cursor.eat("else") { cursor.group("{")? } else { &[] };
        self.expand(if holds { chosen } else { other }, depth + 1)
    }

    fn substitute(
        &mut self,
        tokens: &[Token],
        names: &[Name],
        values: &[Vec<Token>],
        place: Place,
    ) -> Result<Vec<Token>> {
        let mut result = Vec::with_capacity(tokens.len());
        for token in tokens {
            let bound = names.iter().position(|name| token.kind == Kind::Name && *token.text == name.text);
            if let Some(value) = bound.map(|index| &values[index]) {
                result.extend(value.first().map(|first| Token { gap: token.gap, ..first.clone() }));
                result.extend(value.iter().skip(1).cloned());
            } else if token.kind == Kind::Text && token.text.contains('{') {
                result.push(interpolate(token, names, values)?);
            } else {
                result.push(token.clone());
            }
            if self.handled + result.len() >= MAX_TOKENS {
                return place.fail(format!("the families grow past {MAX_TOKENS} tokens here"));
            }
        }
        self.handled += result.len() + 1;
        Ok(result)
    }
}

/// Replaces `{name}` with its value, and a name inside other braces likewise.
fn interpolate(token: &Token, names: &[Name], values: &[Vec<Token>]) -> Result<Token> {
    let value = |word: &str| {
        let index = names.iter().position(|name| name.text == word)?;
        Some(values[index].iter().map(|token| &*token.text).collect::<String>())
    };
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.' | ':');
    let (mut text, mut rest) = (String::new(), &*token.text);
    while let Some((head, after)) = rest.split_once('}') {
        let (before, inside) = head.rsplit_once('{').map_or((head, None), |(before, inside)| (before, Some(inside)));
        text += before;
        match (inside, inside.and_then(value)) {
            (_, Some(whole)) => text += &whole,
            (Some(inside), None) => {
                text.push('{');
                for piece in inside.split_inclusive(|letter| !is_in_word(letter)) {
                    let word = piece.trim_end_matches(|letter| !is_in_word(letter));
                    text += &(value(word).unwrap_or(word.to_owned()) + &piece[word.len()..]);
                }
                text.push('}');
            }
            (None, None) => text.push('}'),
        }
        if text.len() > MAX_TEXT {
            return token.place.fail(format!("this string grows past {MAX_TEXT} bytes"));
        }
        rest = after;
    }
    Ok(Token { text: (text + rest).into(), ..token.clone() })
}

/// The body of a `for`: a block, or a further `for` with its own body.
fn loop_body(cursor: &mut Cursor) -> Result<Vec<Token>> {
    if !cursor.is_at("for") {
        return Ok(cursor.group("{")?.to_vec());
    }
    let (mut body, mut depth) = (Vec::new(), 0);
    while let Some(token) = cursor.advance() {
        body.push(token.clone());
        depth += nesting(token);
        if depth == 0 && token.is("}") {
            break;
        }
    }
    Ok(body)
}

fn inline_rows(cursor: &mut Cursor) -> Result<Vec<Vec<Vec<Token>>>> {
    if cursor.is_at("[") {
        return Ok(split(cursor.group("[")?)
            .into_iter()
            .filter(|cell| !cell.is_empty())
            .map(|cell| vec![cell])
            .collect());
    }
    let start = cursor.word()?;
    cursor.expect("..")?;
    let end = cursor.word()?;
    let row = |number: u16| {
        vec![vec![Token { kind: Kind::Number, text: number.to_string().into(), gap: Gap::Space, place: start.place }]]
    };
    Ok((start.number()?..end.number()?).map(row).collect())
}

fn cells(tokens: &[Token], count: usize, place: Place) -> Result<Vec<Vec<Token>>> {
    let cells: Vec<_> = split(tokens).into_iter().map(unwrapped).collect();
    if cells.len() == count { Ok(cells) } else { place.fail(format!("expected {count} values, found {}", cells.len())) }
}

/// `..(a, b)` is a cell with commas in it.
fn unwrapped(cell: Vec<Token>) -> Vec<Token> {
    match &cell[..] {
        [dots, open, inside @ .., close] if dots.is("..") && open.is("(") && close.is(")") => inside.to_vec(),
        _ => cell,
    }
}

/// Splits at the commas that are outside all brackets, those of a name's `<arguments>` included.
fn split(tokens: &[Token]) -> Vec<Vec<Token>> {
    let (mut depth, mut in_arguments) = (0, false);
    let is_separator = |token: &Token| {
        depth += nesting(token);
        in_arguments = (in_arguments || token.is("<") && token.gap == Gap::None) && !token.is(">");
        depth == 0 && !in_arguments && token.is(",")
    };
    tokens.split(is_separator).map(<[Token]>::to_vec).collect()
}
