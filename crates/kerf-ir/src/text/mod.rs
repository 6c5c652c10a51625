//! The text form. Each statement is one line. What is printed parses back to a program
//! that prints the same.

mod kernel;
mod line;
mod parse_details;
mod parse_function;
mod parse_module;
mod print_details;
mod print_function;
mod print_module;

use std::fmt;

pub use print_function::FunctionText;

/// The version on the first line. It changes when old text would be misread.
pub const FORMAT_VERSION: u64 = 1;

/// Bytes in quotes, with `\` and two hexadecimal digits for each that is not plain.
struct Quoted<'a>(&'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("\"")?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if !matches!(byte, b'"' | b'\\') => write!(f, "{}", char::from(byte))?,
                _ => write!(f, "\\{byte:02x}")?,
            }
        }
        f.write_str("\"")
    }
}

/// A sigil and a name, in quotes unless the name is one word.
struct Named<'a>(char, &'a [u8]);

impl fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let &Self(sigil, name) = self;
        if !name.is_empty() && name.iter().all(|&byte| is_word_byte(byte)) {
            write!(f, "{sigil}{}", name.escape_ascii())
        } else {
            write!(f, "{sigil}{}", Quoted(name))
        }
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}

/// Writes the name of each flag that is set, in lower case and after a space.
fn write_flags<F: bitflags::Flags>(f: &mut fmt::Formatter<'_>, flags: &F) -> fmt::Result {
    flags.iter_names().try_for_each(|(name, _)| write!(f, " {}", name.to_ascii_lowercase()))
}

/// Writes items with commas between them.
fn write_list<T>(
    f: &mut fmt::Formatter<'_>,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut fmt::Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    for (index, item) in items.into_iter().enumerate() {
        f.write_str(if index == 0 { "" } else { ", " })?;
        write(f, item)?;
    }
    Ok(())
}

/// Writes an offset with its sign, unless it is zero.
fn write_offset(f: &mut fmt::Formatter<'_>, offset: i64) -> fmt::Result {
    if offset == 0 { Ok(()) } else { write!(f, "{offset:+}") }
}
