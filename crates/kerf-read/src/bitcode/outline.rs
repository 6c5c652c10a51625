//! The first pass: checks the version, keeps the module's own records, and finds its blocks without entering them.

use std::ops::RangeInclusive;

use kerf_ir::Position;

use super::bits::Bits;
use super::codes::{block, module};
use super::damaged;
use super::stream::{Block, BlockInfo, Entry, Record};
use crate::{Result, fail};

const MAGIC: &[u8] = b"BC\xc0\xde";
/// Starts a header that says where in the file the bitcode is.
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";
const VERSIONS: RangeInclusive<u32> = 13..=22;

/// Whether `source` starts as bitcode does.
pub fn is_bitcode(source: &[u8]) -> bool {
    source.starts_with(MAGIC) || source.starts_with(WRAPPER_MAGIC)
}

#[derive(Default)]
pub(crate) struct Outline<'a> {
    pub triple: Option<(String, Position)>,
    pub ignores_debug_info: bool,
    pub(super) source_name: Vec<u8>,
    pub(super) assembly: Option<(String, Position)>,
    pub(super) info: BlockInfo,
    pub(super) sections: Vec<Vec<u8>>,
    pub(super) comdats: Vec<Record<'a>>,
    /// The variables, functions, aliases and ifuncs, by value number.
    pub(super) globals: Vec<Record<'a>>,
    blocks: Vec<Block<'a>>,
    strings: &'a [u8],
}

impl<'a> Outline<'a> {
    pub fn new(source: &'a [u8]) -> Result<Self> {
        let (mut outline, mut record, no_info) = (Self::default(), Record::default(), BlockInfo::default());
        let (mut cursor, mut has_module) = (Block::outermost(unwrapped(source)?).enter(&no_info), false);
        while !cursor.is_exhausted() {
            let Entry::Block(found) = cursor.next(&mut record)? else { return record.damaged("expected a block") };
            match found.id {
                block::IDENTIFICATION => found.records(&no_info, |record| check_version(record))?,
                block::MODULE if has_module => return fail(found.position(), "a file holds only one module"),
                block::MODULE => has_module = outline.module(found).map(|()| true)?,
                block::STRINGS => found.records(&no_info, |record| {
                    outline.strings = record.blob;
                    Ok(())
                })?,
                _ => {}
            }
        }
        if has_module { Ok(outline) } else { damaged(Position(source.len() as u32), "the file ends before its module") }
    }

    fn module(&mut self, module: Block<'a>) -> Result<()> {
        let (no_info, mut record) = (BlockInfo::default(), Record::default());
        let mut cursor = module.enter(&no_info);
        loop {
            match cursor.next(&mut record)? {
                Entry::Record => self.record(&mut record)?,
                Entry::Block(found) if found.id == block::INFO => self.info = BlockInfo::read(found)?,
                Entry::Block(found) => self.blocks.push(found),
                Entry::End => return Ok(()),
            }
        }
    }

    fn record(&mut self, record: &mut Record<'a>) -> Result<()> {
        match record.code {
            module::VERSION if record.operands != [2] => {
                return fail(record.position, "this bitcode is older than LLVM 5");
            }
            module::TRIPLE => self.triple = Some((utf8(record.bytes(), record.position)?, record.position)),
            module::ASSEMBLY => self.assembly = Some((utf8(record.bytes(), record.position)?, record.position)),
            module::SOURCE_NAME => self.source_name = record.bytes(),
            module::SECTION => self.sections.push(record.bytes()),
            module::COMDAT => self.comdats.push(record.clone()),
            module::VARIABLE | module::FUNCTION | module::ALIAS | module::IFUNC => self.globals.push(record.clone()),
            _ => {}
        }
        Ok(())
    }

    /// The module's blocks of one kind.
    pub(super) fn blocks(&self, id: u64) -> impl Iterator<Item = Block<'a>> {
        self.blocks.iter().copied().filter(move |block| block.id == id)
    }

    /// Gives `visit` each record of the module's blocks of one kind.
    pub(super) fn records(&self, id: u64, mut visit: impl FnMut(&mut Record<'a>) -> Result<()>) -> Result<()> {
        self.blocks(id).try_for_each(|block| block.records(&self.info, &mut visit))
    }

    /// The name with which the record of a global or a comdat starts.
    pub(super) fn name(&self, record: &Record) -> Result<&'a [u8]> {
        let name = match record.operands[..] {
            [start, length, ..] => self.strings.get(start as usize..).and_then(|rest| rest.get(..length as usize)),
            _ => None,
        };
        name.map_or_else(|| record.damaged("a name is outside the string table"), Ok)
    }
}

pub(super) fn utf8(bytes: Vec<u8>, position: Position) -> Result<String> {
    String::from_utf8(bytes).or_else(|_| fail(position, "this string is not UTF-8"))
}

/// The bits after the magic number.
fn unwrapped(source: &[u8]) -> Result<Bits<'_>> {
    if source.starts_with(MAGIC) {
        return Ok(Bits::new(source, MAGIC.len()));
    }
    let mut header = Bits::new(source, 8);
    let (start, length) = (header.fixed(32) as usize, header.fixed(32) as usize);
    match source.get(start..start + length) {
        Some(inner) if inner.starts_with(MAGIC) && start.is_multiple_of(4) => {
            Ok(Bits::new(&source[..start + length], start + MAGIC.len()))
        }
        _ => damaged(Position(8), "the wrapper points at no bitcode"),
    }
}

/// The identification names the writer, as in `LLVM22.1.2-rust-1.95.0`.
fn check_version(record: &Record) -> Result<()> {
    let writer = String::from_utf8_lossy(&record.bytes()).into_owned();
    let version = writer.strip_prefix("LLVM").and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
    match version {
        Some(version) if record.code == 1 && !VERSIONS.contains(&version) => {
            let (first, last) = VERSIONS.into_inner();
            let age = if version > last { "newer" } else { "older" };
            fail(
                record.position,
                format_args!("this bitcode is from LLVM {version}, which is {age} than Kerf reads ({first} to {last})"),
            )
        }
        _ => Ok(()),
    }
}
