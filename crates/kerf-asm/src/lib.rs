//! The assembler. It knows no instruction: it matches text against the grammar that is generated from a description's
//! `syntax` clauses, and hands what it finds to the same encoder that compiled code goes through.
//!
//! The source is read into fragments: fixed bytes followed by one thing whose size is not yet known. Layout then
//! settles those sizes, and what refers to symbols is filled in or left to the linker.

mod cursor;
mod directive;
mod encoded;
mod evaluate;
mod expression;
pub mod extensions;
mod forecast;
mod fragment;
mod instruction;
mod layout;
mod lines;
mod output;
mod pool;
mod preprocess;
mod symbol;
mod template;
mod unwind;

use std::path::PathBuf;

use kerf_emit::Platform;
use kerf_emit::elf::ObjectFile;
use kerf_ir::{Error, Position};
use kerf_machine::Target;
use kerf_target::Features;

use crate::cursor::Cursor;
use crate::directive::Modes;
pub use crate::encoded::Compiled;
use crate::forecast::Forecast;
use crate::fragment::Sections;
use crate::instruction::Index;
use crate::symbol::{Definition, Symbols};
pub use crate::template::Templates;

/// The most passes in which the numbers that instructions take from later in the file must settle.
const MAX_PASSES: u32 = 16;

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
    /// Where `.include` and `.incbin` look for a file, after the working directory.
    pub include_directories: Vec<PathBuf>,
}

/// What the assembler has made.
pub struct Assembly {
    /// The object.
    pub file: ObjectFile<'static>,
    /// What `.warning` directives have said.
    pub warnings: Vec<Error>,
}

/// Assembles a file.
pub fn assemble(source: &[u8], settings: Settings) -> Result<Assembly> {
    assemble_with(source, settings, None)
}

/// Assembles the text of a module, which names the functions that are already encoded.
pub fn assemble_module(source: &[u8], settings: Settings, compiled: Compiled) -> Result<Assembly> {
    assemble_with(source, settings, Some(compiled))
}

fn assemble_with(source: &[u8], settings: Settings, compiled: Option<Compiled>) -> Result<Assembly> {
    let index = Index::new(settings.target.instructions);
    let mut forecast = Forecast::new(Default::default(), true);
    for _ in 0..MAX_PASSES {
        let mut assembler = Assembler { compiled, forecast, ..Assembler::new(settings.clone(), &index) };
        let outcome = assembler.pass(source);
        let texts = std::mem::take(&mut assembler.preprocessor.texts);
        let values = outcome.map(|()| assembler.found_values());
        forecast = match (values, assembler.forecast.has_deferred) {
            (Ok(values), _) if !assembler.forecast.is_confirmed_by(&values) => Forecast::new(values, true),
            // Once more, to say what is wrong with the instruction that was passed over.
            (Ok(values), true) => Forecast::new(values, false),
            (Ok(_), false) => {
                let warnings = assembler.warnings.drain(..).map(|warning| texts.trace(warning)).collect();
                return Ok(Assembly { file: assembler.finish().map_err(|error| texts.trace(error))?, warnings });
            }
            (Err(error), _) => return Err(texts.trace(error)),
        };
    }
    Err(Error::new(Position::default(), "the sizes of instructions and the numbers in them never settle"))
}

struct Assembler<'a> {
    settings: Settings,
    index: &'a Index,
    compiled: Option<Compiled<'a>>,
    modes: Modes,
    preprocessor: preprocess::Preprocessor,
    forecast: Forecast,
    known_statements: instruction::KnownStatements,
    warnings: Vec<Error>,
    pools: pool::Pools,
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
            preprocessor: Default::default(),
            forecast: Default::default(),
            known_statements: Default::default(),
            warnings: Vec::new(),
            pools: Default::default(),
            symbols,
            sections,
            frames,
            lines,
            source_name,
            is_template: false,
        }
    }

    /// Reads the source and lays it out.
    fn pass(&mut self, source: &[u8]) -> Result {
        self.read(source)?;
        self.sections.join_subsections();
        self.place_last_literals()?;
        self.symbols.apply_versions();
        self.lay_out()
    }

    fn finish(mut self) -> Result<ObjectFile<'static>> {
        self.write_frames()?;
        self.write_lines()?;
        self.lay_out()?;
        self.into_file()
    }

    /// Follows a statement, and says so, if it is `name = value` or `name .req register`.
    fn definition(&mut self, mut cursor: Cursor) -> Result<bool> {
        let Some(name) = cursor.name() else { return Ok(false) };
        if cursor.eat("=") {
            self.assign(&name, &mut cursor)?;
        } else if cursor.peek() == Some(b'.') && cursor.word().eq_ignore_ascii_case(b".req") {
            self.name_register(&name, &mut cursor)?;
        } else {
            return Ok(false);
        }
        cursor.expect_end().map(|()| true)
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
