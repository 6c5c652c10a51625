//! A small language in Lisp's syntax. All its values are 64-bit integers.

use std::iter::Peekable;

pub enum Expression {
    Number(i64),
    Name(String),
    /// An operator, a keyword or a function, with its operands.
    Form(String, Vec<Expression>),
}

/// `(define (name parameters...) body...)`
pub struct Definition {
    pub name: String,
    pub parameters: Vec<String>,
    pub body: Vec<Expression>,
}

pub fn parse(source: &str) -> Result<Vec<Definition>, String> {
    let spaced = source.replace('(', " ( ").replace(')', " ) ");
    let (mut words, mut definitions) = (spaced.split_whitespace().peekable(), Vec::new());
    while words.peek().is_some() {
        definitions.push(definition(expression(&mut words)?).ok_or("expected (define (name parameters...) body...)")?);
    }
    Ok(definitions)
}

fn expression<'a>(words: &mut Peekable<impl Iterator<Item = &'a str>>) -> Result<Expression, String> {
    match words.next().ok_or("a `)` is missing")? {
        ")" => Err("a `)` closes nothing".into()),
        "(" => {
            let Expression::Name(head) = expression(words)? else { return Err("a form starts with a name".into()) };
            let mut operands = Vec::new();
            while words.next_if_eq(&")").is_none() {
                operands.push(expression(words)?);
            }
            Ok(Expression::Form(head, operands))
        }
        word => Ok(word.parse().map_or_else(|_| Expression::Name(word.into()), Expression::Number)),
    }
}

fn definition(form: Expression) -> Option<Definition> {
    let Expression::Form(keyword, operands) = form else { return None };
    let mut operands = operands.into_iter();
    let Expression::Form(name, parameters) = operands.next().filter(|_| keyword == "define")? else { return None };
    let name_of = |parameter| if let Expression::Name(name) = parameter { Some(name) } else { None };
    let parameters = parameters.into_iter().map(name_of).collect::<Option<_>>()?;
    Some(Definition { name, parameters, body: operands.collect() })
}
