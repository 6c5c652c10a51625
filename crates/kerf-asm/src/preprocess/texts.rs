//! The texts that macros, repeats and includes make. Each gets positions of its own, after those of the source, so
//! that an error which is found much later can still be traced to its line.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use kerf_ir::{Error, Excerpt, Position};

use crate::cursor::Cursor;
use crate::{Assembler, Result};

/// The most bytes that macros, repeats and includes may add to a source.
const MAX_ADDED_BYTES: u64 = 1 << 27;
/// What each text counts beside its bytes, so that many short ones reach the limit as quickly as a few long ones.
const BYTES_FOR_A_TEXT: u64 = 64;
/// The most bytes in a source or an included file. With what is added, every position fits 32 bits.
const MAX_FILE_BYTES: u64 = (1 << 32) - 2 * MAX_ADDED_BYTES;

/// Why there is a text.
pub enum Cause {
    Macro(Rc<str>),
    Repeat,
    File(String),
}

struct Text {
    start: Position,
    bytes: Rc<[u8]>,
    cause: Cause,
    /// The statement that it stands for.
    origin: Position,
}

#[derive(Default)]
pub struct Texts {
    all: Vec<Text>,
    /// The first position that no text has.
    end: u32,
    added_bytes: u64,
    /// The bytes of the files that `.incbin` has read.
    data_bytes: u64,
}

impl Texts {
    pub fn after(source: &[u8]) -> Result<Self> {
        if source.len() as u64 > MAX_FILE_BYTES {
            return Err(Error::new(Position(0), format!("assembly text can have at most {MAX_FILE_BYTES} bytes")));
        }
        Ok(Self { end: source.len() as u32 + 1, ..Self::default() })
    }

    /// Counts `times` runs over so many bytes toward the limit.
    pub fn charge(&mut self, bytes: usize, times: u64, position: Position) -> Result {
        self.added_bytes = self.added_bytes.saturating_add((bytes as u64 + 1).saturating_mul(times));
        self.expect_room(0, position)
    }

    /// Counts a file of data toward the limit for those.
    pub fn charge_data(&mut self, bytes: usize, position: Position) -> Result {
        self.data_bytes += bytes as u64;
        let too_much = || Error::new(position, format!("`.incbin` can read at most {MAX_FILE_BYTES} bytes in all"));
        (self.data_bytes <= MAX_FILE_BYTES).then_some(()).ok_or_else(too_much)
    }

    /// Refuses a text of so many bytes if it would pass the limit.
    pub fn expect_room(&self, bytes: usize, position: Position) -> Result {
        if self.added_bytes.saturating_add(bytes as u64) <= MAX_ADDED_BYTES {
            return Ok(());
        }
        Err(Error::new(position, format!("macros, repeats and includes add more than {MAX_ADDED_BYTES} bytes of text")))
    }

    /// Keeps a text, and gives it back with its first position.
    pub fn add(&mut self, text: Vec<u8>, cause: Cause, origin: Position) -> Result<(Rc<[u8]>, Position)> {
        self.added_bytes += BYTES_FOR_A_TEXT;
        self.charge(text.len(), 1, origin)?;
        let (start, bytes) = (Position(self.end), Rc::<[u8]>::from(text));
        self.end += bytes.len() as u32 + 1;
        self.all.push(Text { start, bytes: bytes.clone(), cause, origin });
        Ok((bytes, start))
    }

    /// Moves an error to the statement of the source that led to it. The message then shows the line where it arose,
    /// and the line of each included file on the way there.
    pub fn trace(&self, mut error: Error) -> Error {
        let mut is_innermost = true;
        while let Some(text) = self.all[..self.all.partition_point(|text| text.start <= error.position)].last() {
            let excerpt = Excerpt::new(&text.bytes, Position(error.position.0 - text.start.0));
            error.message += &match &text.cause {
                Cause::File(name) => format!("\nIn {name}:{}:{}:\n{excerpt}", excerpt.line, excerpt.column),
                Cause::Macro(name) if is_innermost => format!("\nIn the macro `{name}`:\n{excerpt}"),
                Cause::Repeat if is_innermost => format!("\nIn a repetition:\n{excerpt}"),
                Cause::Macro(_) | Cause::Repeat => String::new(),
            };
            (error.position, is_innermost) = (text.origin, false);
        }
        error
    }
}

impl Assembler<'_> {
    /// Reads the file whose name comes next: from the working directory, or else from an include directory.
    pub fn file_contents(&self, cursor: &mut Cursor) -> Result<(String, Vec<u8>)> {
        let start = *cursor.skip_spaces();
        let name = String::from_utf8_lossy(&cursor.string()?).into_owned();
        let directories = self.settings.include_directories.iter().map(PathBuf::as_path);
        let mut paths = [Path::new("")].into_iter().chain(directories).map(|directory| directory.join(&name));
        let name = name.escape_debug().to_string();
        let path =
            paths.find(|path| path.is_file()).ok_or_else(|| start.error(format!("there is no file `{name}`")))?;
        if path.metadata().is_ok_and(|metadata| metadata.len() > MAX_FILE_BYTES) {
            return Err(start.error(format!("`{name}` has more than {MAX_FILE_BYTES} bytes")));
        }
        let contents = std::fs::read(path).map_err(|error| start.error(format!("cannot read `{name}`: {error}")))?;
        Ok((name, contents))
    }
}
