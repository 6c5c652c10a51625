//! The nodes of metadata, kept as records and looked into only where code or debug information needs them.

use kerf_ir::Span;

use super::bits::Bits;
use super::codes::{block, metadata};
use super::stream::{Block, BlockInfo, Record};
use super::{Outline, Scope};
use crate::Result;
use crate::llvm::{FlagValue, ModuleBuilder, add_module_flag};

#[derive(Clone, Copy)]
enum Entry<'a> {
    String(&'a [u8]),
    Record { code: u64, operands: Span },
}

/// A string, or a record with its code.
#[derive(Clone, Copy)]
pub(super) enum Node<'t> {
    String(&'t [u8]),
    Record(u64, &'t [u64]),
}

/// The nodes of a module or of one function, by number.
#[derive(Default)]
pub(super) struct MetadataTable<'a> {
    /// The number of the first.
    first: usize,
    entries: Vec<Entry<'a>>,
    operands: Vec<u64>,
    /// The named lists, such as `llvm.module.flags`.
    lists: Vec<(Vec<u8>, Span)>,
    /// The records `value, kind, node, kind, node...` of the globals that have metadata.
    global_attachments: Vec<Span>,
}

impl<'a> MetadataTable<'a> {
    pub fn read(outline: &Outline<'a>) -> Result<Self> {
        let mut table = Self::default();
        outline.blocks(block::METADATA).try_for_each(|block| table.add(block, &outline.info)).map(|()| table)
    }

    /// Starts on a function, whose nodes follow those of `module`.
    pub fn reset(&mut self, module: &Self) {
        self.first = module.entries.len();
        self.entries.clear();
        self.operands.clear();
        self.lists.clear();
        self.global_attachments.clear();
    }

    pub fn add(&mut self, block: Block<'a>, info: &BlockInfo) -> Result<()> {
        let mut name = Vec::new();
        block.records(info, |record| {
            let mut keep = || Span::push(&mut self.operands, record.operands.iter().copied());
            match record.code {
                metadata::KIND | metadata::INDEX_OFFSET | metadata::INDEX => {}
                metadata::GLOBAL_ATTACHMENT => self.global_attachments.push(keep()),
                metadata::NAME => name = record.bytes(),
                metadata::NAMED_TUPLE => self.lists.push((std::mem::take(&mut name), keep())),
                metadata::STRINGS => return self.add_strings(record),
                code => self.entries.push(Entry::Record { code, operands: keep() }),
            }
            Ok(())
        })
    }

    /// The blob holds all lengths, and then all characters.
    fn add_strings(&mut self, record: &mut Record<'a>) -> Result<()> {
        let [count, offset] = record.fields();
        let (lengths, mut characters) = record.blob.split_at_checked(offset as usize).unwrap_or_default();
        let mut lengths = Bits::new(lengths, 0);
        for _ in 0..count {
            match characters.split_off(..lengths.variable(6) as usize) {
                Some(string) if !lengths.is_overrun() => self.entries.push(Entry::String(string)),
                _ => return record.damaged("the strings of the metadata are cut short"),
            }
        }
        Ok(())
    }

    pub fn get(&self, number: u64) -> Option<Node<'_>> {
        Some(match *self.entries.get((number as usize).checked_sub(self.first)?)? {
            Entry::String(string) => Node::String(string),
            Entry::Record { code, operands } => Node::Record(code, &self.operands[operands.range()]),
        })
    }

    /// The numbers of its nodes.
    pub fn numbers(&self) -> std::ops::Range<u64> {
        self.first as u64..(self.first + self.entries.len()) as u64
    }

    /// The value number of each global that has a node of this kind attached, and the number of that node.
    pub fn attached_to_globals(&self, kind: u64) -> impl Iterator<Item = (u64, u64)> {
        let records = self.global_attachments.iter().filter_map(|record| self.operands[record.range()].split_first());
        records.flat_map(move |(&value, pairs)| {
            pairs.chunks_exact(2).filter(move |pair| pair[0] == kind).map(move |pair| (value, pair[1]))
        })
    }

    /// The numbers of the nodes in a named list.
    pub fn list(&self, name: &str) -> &[u64] {
        self.lists
            .iter()
            .find(|(known, _)| known == name.as_bytes())
            .map_or(&[], |(_, nodes)| &self.operands[nodes.range()])
    }
}

impl<'t> Node<'t> {
    /// The members of a tuple, each one more than a node's number, or 0 for none.
    pub fn members(self) -> &'t [u64] {
        match self {
            Self::Record(metadata::TUPLE | metadata::DISTINCT_TUPLE, members) => members,
            _ => &[],
        }
    }

    /// The number of the value that it wraps.
    pub fn value(self) -> Option<u64> {
        match self {
            Self::Record(metadata::VALUE, &[_, value]) => Some(value),
            _ => None,
        }
    }
}

impl Scope<'_> {
    pub(super) fn read_module_flags(&self, module: &mut ModuleBuilder) {
        let member = |member: &u64| self.metadata.get(member.checked_sub(1)?);
        for flag in self.metadata.list("llvm.module.flags").iter().filter_map(|&flag| self.metadata.get(flag)) {
            let [_, key, value] = flag.members() else { continue };
            let (Some(Node::String(key)), Some(value)) = (member(key), member(value)) else { continue };
            if let Node::String(text) = value {
                add_module_flag(module, key, FlagValue::Text(text));
            } else if let Some(number) = value.value().and_then(|value| self.values.get(value)?.small_integer()) {
                add_module_flag(module, key, FlagValue::Number(number));
            }
        }
    }
}
