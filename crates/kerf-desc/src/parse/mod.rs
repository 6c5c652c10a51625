//! From text to a list of items. Families are written out on the way, so no later stage sees a table or a `for`.

mod cursor;
mod expression;
mod families;
pub mod include;
mod items;
mod lex;
pub mod syntax;

use crate::source::{Place, Result, Source};
use cursor::Cursor;

pub fn parse(sources: &[Source]) -> Result<Vec<syntax::Item>> {
    let tokens = families::expand(&include::tokens(sources)?)?;
    let mut cursor = Cursor::new(&tokens);
    let mut items = Vec::new();
    while !cursor.is_at_end() {
        items.push(cursor.item()?);
    }
    Ok(items)
}

/// Parses an expression written inside a string. Whatever is wrong with it is reported at `place`.
pub fn embedded_expression(text: &str, place: Place) -> Result<syntax::Expr> {
    let mut tokens =
        lex::tokens(text, place.file).map_err(|_| place.error(format!("`{text}` is not an expression")))?;
    tokens.iter_mut().for_each(|token| token.place = place);
    if tokens.is_empty() {
        return place.fail("there is nothing between the braces");
    }
    let mut cursor = Cursor::new(&tokens);
    let expression = cursor.expression()?;
    if cursor.is_at_end() { Ok(expression) } else { cursor.unexpected("`}`") }
}
