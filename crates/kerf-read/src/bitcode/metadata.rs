//! The nodes of metadata, kept as records and looked into only where code or debug information needs them.

use std::borrow::Cow;

use kerf_ir::{GlobalId, Position, Span};
use kerf_verdict::Ruling;
use kerf_verdict::module::Attachment;

use super::bits::Bits;
use super::codes::{block, metadata};
use super::stream::{Block, BlockInfo, Record};
use super::{Outline, Scope};
use crate::Result;
use crate::llvm::{Metadata, ModuleBuilder, refused};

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
    lists: Vec<(Vec<u8>, Span, Position)>,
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
                metadata::NAMED_TUPLE => self.lists.push((std::mem::take(&mut name), keep(), record.position)),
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
            .find(|(known, ..)| known == name.as_bytes())
            .map_or(&[], |(_, nodes, _)| &self.operands[nodes.range()])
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

/// The kinds of attachment that are honoured or refused, by number.
pub(super) struct Kinds(Vec<Option<(Vec<u8>, Ruling<Attachment>)>>);

impl Kinds {
    pub fn read(outline: &Outline) -> Result<Self> {
        let mut kinds = Vec::new();
        outline.records(block::METADATA_KINDS, |record| {
            let Some((&number, name)) = record.operands.split_first() else { return Ok(()) };
            if number != kinds.len() as u64 {
                return record.damaged("the kinds of metadata are out of order");
            }
            let name: Vec<_> = name.iter().map(|&byte| byte as u8).collect();
            kinds.push(Attachment::find(&name).filter(|&ruling| ruling != Ruling::Ignore).map(|ruling| (name, ruling)));
            Ok(())
        })?;
        Ok(Self(kinds))
    }

    fn name(&self, number: u64) -> &[u8] {
        self.0.get(number as usize).and_then(Option::as_ref).map_or(&[], |(name, _)| name)
    }

    #[inline]
    pub fn judge(&self, number: u64, position: Position) -> Result<Option<Attachment>> {
        let Some(Some((name, ruling))) = self.0.get(number as usize) else { return Ok(None) };
        Attachment::settle(name, Some(*ruling)).map_err(refused(position))
    }
}

/// A node of the module, or of the function whose nodes are `own`.
#[derive(Clone, Copy)]
pub(super) struct Member<'s> {
    pub scope: &'s Scope<'s>,
    pub own: &'s MetadataTable<'s>,
    pub number: u64,
}

impl<'s> Member<'s> {
    fn node(self) -> Option<Node<'s>> {
        self.scope.metadata.get(self.number).or_else(|| self.own.get(self.number))
    }
}

impl Metadata for Member<'_> {
    fn members(self) -> Vec<Self> {
        let members = self.node().map_or(&[][..], Node::members);
        members.iter().map(|member| Self { number: member.wrapping_sub(1), ..self }).collect()
    }

    fn text(&self) -> Option<Cow<'_, [u8]>> {
        if let Node::String(text) = self.node()? { Some(text.into()) } else { None }
    }

    fn number(self) -> Option<i64> {
        self.scope.integer(self.node()?.value()?)?.try_into().ok()
    }

    fn global(self) -> Option<GlobalId> {
        self.scope.values.get(self.node()?.value()?)?.global()
    }
}

impl Scope<'_> {
    fn member(&self, number: u64) -> Member<'_> {
        Member { scope: self, own: &self.metadata, number }
    }

    pub(super) fn read_named_lists(&self, module: &mut ModuleBuilder) -> Result<()> {
        self.metadata.lists.iter().try_for_each(|(name, nodes, position)| {
            let nodes = self.metadata.operands[nodes.range()].iter().map(|&node| self.member(node));
            module.named_list(name, &nodes.collect::<Vec<_>>(), *position)
        })
    }

    /// Hands over the metadata of variables and declarations.
    pub(super) fn attach_to_globals(&self, builder: &mut ModuleBuilder) -> Result<()> {
        for record in &self.metadata.global_attachments {
            let ([value], pairs) = self.metadata.operands[record.range()].as_rchunks() else { continue };
            let Some(id) = self.values.get(*value).and_then(|raw| raw.global()) else { continue };
            for &[kind, node] in pairs {
                builder.attach(id, self.kinds.name(kind), self.member(node), builder.module[id].position)?;
            }
        }
        Ok(())
    }
}
