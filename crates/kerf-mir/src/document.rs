//! The outer layer of a `.mir` file: a YAML document with LLVM IR, and one with keys for each function. Only the
//! layout that LLVM writes and its tests use is read, so that every position is one in the file.

use kerf_ir::{Error, Position};
use kerf_read::Outline;

use crate::syntax::Text;
use crate::{Result, fail};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Whether a module is MIR: its first line that is no comment starts a document, or names a function.
pub fn is_mir(source: &[u8]) -> bool {
    let lines = source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source).split(|&byte| byte == b'\n');
    let first = lines.map(<[u8]>::trim_ascii).find(|line| !line.is_empty() && !line.starts_with(b"#"));
    first.is_some_and(|line| line.starts_with(b"---") || line.starts_with(b"name:"))
}

/// The keys of one function, each with the text up to the next.
#[derive(Default)]
pub(crate) struct Keys<'a>(Vec<(&'a str, Text<'a>)>);

impl<'a> Keys<'a> {
    pub fn get(&self, key: &str) -> Option<Text<'a>> {
        self.0.iter().find(|(own, _)| *own == key).map(|&(_, text)| text)
    }

    pub fn require(&self, key: &str) -> Result<Text<'a>> {
        self.get(key).ok_or_else(|| Error::new(self.0[0].1.position(), format!("this function has no `{key}`")))
    }
}

/// A file of MIR.
pub struct Document<'a> {
    /// The embedded IR, with spaces in the place of all that comes before it.
    pub(crate) module: String,
    pub(crate) functions: Vec<Keys<'a>>,
}

impl<'a> Document<'a> {
    /// Finds the parts of a file.
    pub fn new(source: &'a [u8]) -> Result<Self> {
        let text =
            str::from_utf8(source).or_else(|error| fail(Position(error.valid_up_to() as u32), "MIR is UTF-8 text"))?;
        if u32::try_from(text.len()).is_err() {
            return fail(Position::default(), "a module is smaller than 4 GiB");
        }
        let mut document = Self { module: String::new(), functions: vec![Keys::default()] };
        let start = if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let lines = Text::new(&text[start..], start).lines();
        let heads: Vec<_> = lines.filter(|line| line.text.starts_with(|first: char| !first.is_whitespace())).collect();
        for (index, head) in heads.iter().enumerate() {
            let next = |is_end: fn(&&Text<'_>) -> bool| {
                heads[index + 1..].iter().find(is_end).map_or(text.len(), |own| own.start)
            };
            if head.text.starts_with("---") || head.text.starts_with("...") {
                document.functions.push(Keys::default());
                if head.text[3..].trim() == "|" {
                    let start = head.start + head.text.len();
                    document.module = " ".repeat(start) + &text[start..next(|_| true)];
                }
            } else if !head.text.starts_with(['#', '-']) {
                let (key, _) =
                    head.text.split_once(':').ok_or(Error::new(head.position(), "expected a key and a colon"))?;
                let (start, end) = (
                    head.start + key.len() + 1,
                    next(|own| !own.text.starts_with(['#', '-']) || own.text.starts_with("---")),
                );
                document
                    .functions
                    .last_mut()
                    .expect("there is a document")
                    .0
                    .push((key, Text::new(&text[start..end], start)));
            }
        }
        document.functions.retain(|keys| !keys.0.is_empty());
        Ok(document)
    }

    /// The embedded IR, which may be empty.
    pub fn outline(&self) -> Result<Outline<'_>> {
        let mut outline = Outline::new(self.module.as_bytes())?;
        outline.ignore_debug_info();
        Ok(outline)
    }
}
