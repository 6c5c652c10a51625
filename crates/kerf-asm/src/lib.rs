//! The assembler. It knows no instruction: it matches text against the grammar that is generated from a description's
//! `syntax` clauses, and hands what it finds to the same encoder that compiled code goes through.
//!
//! The source is read once, into fragments: fixed bytes followed by one thing whose size is not yet known. Layout then
//! settles those sizes, and what refers to symbols is filled in or left to the linker.

mod cursor;
mod directive;
mod encoded;
mod evaluate;
mod expression;
pub mod extensions;
mod fragment;
mod instruction;
mod layout;
mod lines;
mod output;
mod statements;
mod symbol;
mod template;
mod unwind;

use kerf_emit::Platform;
use kerf_emit::elf::ObjectFile;
use kerf_ir::{Error, Position};
use kerf_machine::Target;
use kerf_target::Features;

use crate::cursor::Cursor;
use crate::directive::Modes;
pub use crate::encoded::Compiled;
use crate::fragment::Sections;
use crate::instruction::Index;
use crate::symbol::{Definition, Symbols};
pub use crate::template::Templates;

type Result<T = ()> = std::result::Result<T, Error>;

/// What is assembled for.
#[derive(Clone)]
pub struct Settings {
    /// The target.
    pub target: &'static Target,
    /// What its objects look like.
    pub platform: Platform,
    /// The features that encodings may use.
    pub features: Features,
    /// Whether every instruction is taken, whatever it requires.
    pub takes_all: bool,
}

/// Assembles a file.
pub fn assemble(source: &[u8], settings: Settings) -> Result<ObjectFile<'static>> {
    assemble_with(source, settings, None)
}

/// Assembles the text of a module, which names the functions that are already encoded.
pub fn assemble_module(source: &[u8], settings: Settings, compiled: Compiled) -> Result<ObjectFile<'static>> {
    assemble_with(source, settings, Some(compiled))
}

fn assemble_with(source: &[u8], settings: Settings, compiled: Option<Compiled>) -> Result<ObjectFile<'static>> {
    let index = Index::new(settings.target.instructions);
    let mut assembler = Assembler { compiled, ..Assembler::new(settings, &index) };
    assembler.read(source)?;
    assembler.symbols.apply_versions();
    assembler.lay_out()?;
    assembler.write_frames()?;
    assembler.write_lines()?;
    assembler.lay_out()?;
    assembler.into_file()
}

struct Assembler<'a> {
    settings: Settings,
    index: &'a Index,
    compiled: Option<Compiled<'a>>,
    modes: Modes,
    symbols: Symbols,
    sections: Sections,
    frames: unwind::Frames,
    lines: lines::Lines,
    source_name: Vec<u8>,
    /// Whether the text is one template of inline assembly, and so within a frame that it does not open.
    is_template: bool,
}

impl<'a> Assembler<'a> {
    fn new(settings: Settings, index: &'a Index) -> Self {
        let (symbols, frames, lines, source_name) = Default::default();
        let (modes, sections) = (Modes::new(settings.features, &settings.target.description.dialect), Sections::new());
        Self {
            settings,
            index,
            compiled: None,
            modes,
            symbols,
            sections,
            frames,
            lines,
            source_name,
            is_template: false,
        }
    }

    fn read(&mut self, source: &[u8]) -> Result {
        if u32::try_from(source.len()).is_err() {
            return Err(Error::new(Position::default(), "assembly text can have at most 4 GiB"));
        }
        let text = statements::separate(source, &self.settings.target.description.dialect)?;
        let mut start = 0;
        for statement in text.split(|&byte| byte == b'\n') {
            self.statement(Cursor::new(statement, start))?;
            start += statement.len() + 1;
        }
        Ok(())
    }

    fn statement(&mut self, mut cursor: Cursor) -> Result {
        while self.label(&mut cursor)? {}
        if cursor.is_at_end() {
            return Ok(());
        }
        let mut after = cursor;
        if let Some(name) = after.name()
            && after.eat("=")
        {
            return self.assign(&name, &mut after).and_then(|()| after.expect_end());
        }
        if cursor.peek() == Some(b'.') { self.directive(cursor) } else { self.instruction(cursor) }
    }

    /// Defines a label, if one comes next.
    fn label(&mut self, cursor: &mut Cursor) -> Result<bool> {
        let mut after = *cursor;
        let is_numbered = after.skip_spaces().peek().is_some_and(|byte| byte.is_ascii_digit());
        let position = after.position();
        let name = if is_numbered { Some(after.take_while(|byte| byte.is_ascii_digit()).into()) } else { after.name() };
        let Some(name) = name.filter(|_| after.peek() == Some(b':')) else { return Ok(false) };
        after.advance(1);
        *cursor = after;
        let symbol =
            if is_numbered { self.symbols.reach(&name, position)? } else { self.symbols.named(&name, position)? };
        self.symbols.define(symbol, Definition::At(self.sections.here()), position).map(|()| true)
    }

    fn is_big_endian(&self) -> bool {
        self.settings.target.description.addressing.big_endian
    }
}
