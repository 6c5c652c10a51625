//! The records of debug information, as nodes. Those of every function's own block are read here too, so that one
//! graph holds them all.

use kerf_ir::GlobalId;
use kerf_ir::debug::{Datum, Field, Kind, NodeId, Nodes, Source};

use super::Scope;
use super::codes::{attachment, block, instruction, metadata};
use super::metadata::{MetadataTable, Node};
use super::stream::{Block, Entry, Record, signed};
use crate::Result;
use crate::llvm::Ty;

/// What an operand of a record is.
#[derive(Clone, Copy)]
enum Operand {
    Skip,
    Number(Field),
    /// One more than the number of a node, or 0.
    Link(Field),
    /// A link if the first operand has this bit, as it has from LLVM 21 on, and else a number.
    Amount(Field, u64),
}

/// The kind of a record, and its operands after the first, which has flags.
#[rustfmt::skip]
fn layout(code: u64) -> Option<(Kind, &'static [Operand])> {
    use Operand::{Amount, Link, Number, Skip};
    use Field::*;
    Some(match code {
        metadata::LOCATION => (Kind::Location, &[Number(Line), Number(Column), Skip, Link(InlinedAt)]),
        metadata::SUBRANGE => (Kind::Subrange, &[Link(Count), Link(LowerBound), Link(UpperBound)]),
        metadata::ENUMERATOR => (Kind::Enumerator, &[Skip, Link(Name)]),
        metadata::BASIC_TYPE => (Kind::BasicType, &[
            Number(Tag), Link(Name), Amount(Size, 2), Number(Align), Number(Encoding), Number(Flags),
        ]),
        metadata::FILE => (Kind::File, &[Link(FileName), Link(Directory)]),
        metadata::DERIVED_TYPE => (Kind::DerivedType, &[
            Number(Tag), Link(Name), Link(File), Number(Line), Link(Scope), Link(BaseType), Amount(Size, 2),
            Number(Align), Amount(Offset, 2), Number(Flags), Link(Extra),
        ]),
        metadata::COMPOSITE_TYPE => (Kind::CompositeType, &[
            Number(Tag), Link(Name), Link(File), Number(Line), Link(Scope), Link(BaseType), Amount(Size, 4),
            Number(Align), Amount(Offset, 4), Number(Flags), Link(Elements), Skip, Link(TableHolder),
            Link(TemplateParameters), Skip, Link(Discriminator),
        ]),
        metadata::FUNCTION_TYPE => (Kind::FunctionType, &[Number(Flags), Link(Types)]),
        metadata::UNIT => (Kind::Unit, &[
            Number(Language), Link(File), Link(Producer), Skip, Link(Flags), Skip, Skip, Number(Emission),
            Link(Enumerations), Link(RetainedTypes), Skip, Link(Globals), Link(Imports),
        ]),
        metadata::FUNCTION => (Kind::Function, &[
            Link(Scope), Link(Name), Link(LinkageName), Link(File), Number(Line), Link(Type), Number(ScopeLine),
            Link(ContainingType), Number(FunctionFlags), Number(VirtualIndex), Number(Flags), Link(Unit),
            Link(TemplateParameters), Link(Declaration), Link(Retained),
        ]),
        metadata::BLOCK => (Kind::Block, &[Link(Scope), Link(File), Number(Line), Number(Column)]),
        metadata::BLOCK_FILE => (Kind::BlockFile, &[Link(Scope), Link(File)]),
        metadata::NAMESPACE => (Kind::Namespace, &[Link(Scope), Link(Name)]),
        metadata::TYPE_PARAMETER => (Kind::TypeParameter, &[Link(Name), Link(Type)]),
        metadata::VALUE_PARAMETER => (Kind::ValueParameter, &[Number(Tag), Link(Name), Link(Type), Skip, Link(Value)]),
        metadata::GLOBAL => (Kind::Global, &[
            Link(Scope), Link(Name), Link(LinkageName), Link(File), Number(Line), Link(Type), Number(IsLocal),
            Number(IsDefinition), Link(Declaration), Link(TemplateParameters), Number(Align),
        ]),
        metadata::LOCAL => (Kind::Local, &[
            Link(Scope), Link(Name), Link(File), Number(Line), Link(Type), Number(Argument), Number(Flags),
            Number(Align),
        ]),
        metadata::GLOBAL_EXPRESSION => (Kind::GlobalExpression, &[Link(Variable), Link(Expression)]),
        metadata::IMPORT => (Kind::Import, &[
            Number(Tag), Link(Scope), Link(Entity), Number(Line), Link(Name), Link(File),
        ]),
        _ => return None,
    })
}

impl<'a> Scope<'a> {
    /// Reads the module's debug information, if it has any. The module's nodes keep their numbers.
    pub(super) fn read_source(&mut self) -> Result<Option<Source>> {
        let units = self.metadata.list("llvm.dbg.cu");
        if units.is_empty() || self.outline.ignores_debug_info {
            return Ok(None);
        }
        let units = units.iter().map(|&unit| NodeId(unit as u32)).collect();
        let described = |(value, node)| Some((self.values.get(value)?.global()?, NodeId(node as u32)));
        let mut globals: Vec<(GlobalId, _)> =
            self.metadata.attached_to_globals(attachment::DEBUG).filter_map(described).collect();
        globals.sort_by_key(|&(global, _)| global);

        let mut converter = Converter::default();
        converter.add(&self.metadata, self);
        let mut functions: Vec<_> = self.definitions.iter().map(|(&id, definition)| (id, definition.body)).collect();
        functions.sort_unstable_by_key(|&(id, _)| id);
        let mut table = MetadataTable::default();
        for (id, body) in functions {
            self.read_own_metadata(body, &mut table)?;
            let first = converter.add(&table, self);
            self.definitions.entry(id).and_modify(|definition| definition.first_node = first);
        }
        Ok(Some(Source { version: 0, nodes: converter.nodes, units, globals }))
    }

    /// A function's metadata comes before its instructions.
    fn read_own_metadata(&self, body: Block<'a>, table: &mut MetadataTable<'a>) -> Result<()> {
        table.reset(&self.metadata);
        let (mut cursor, mut record) = (body.enter(&self.outline.info), Record::default());
        loop {
            match cursor.next(&mut record)? {
                Entry::Block(inner) if inner.id == block::METADATA => return table.add(inner, &self.outline.info),
                Entry::Block(_) => {}
                Entry::Record if record.code == instruction::BLOCK_COUNT => {}
                Entry::Record | Entry::End => return Ok(()),
            }
        }
    }

    /// The integer that a constant is. True is 1.
    pub(super) fn integer(&self, value: u64) -> Option<i128> {
        let raw = self.values.get(value).filter(|raw| raw.ty.is_int() && !raw.ty.leaf.is_vector())?;
        raw.integer().map(|number| if raw.ty == Ty::I1 { number & 1 } else { number })
    }
}

#[derive(Default)]
struct Converter {
    nodes: Nodes,
    /// What a link to each number of the module, and then of the current function, stands for.
    meanings: Vec<Datum>,
    fields: Vec<(Field, Datum)>,
}

impl Converter {
    /// Adds a node for each entry of `table`, and gives the first.
    fn add(&mut self, table: &MetadataTable, scope: &Scope) -> NodeId {
        let entries = || table.numbers().filter_map(|number| table.get(number));
        let first = self.nodes.reserve(table.numbers().count());
        self.meanings.truncate(table.numbers().start as usize);
        for (entry, id) in entries().zip(first.0..) {
            self.meanings.push(match (entry, entry.value()) {
                (Node::String(text), _) => self.nodes.text(text),
                (_, Some(value)) => scope.integer(value).map_or(Datum::Null, |number| self.nodes.number(number)),
                _ => Datum::Node(NodeId(id)),
            });
        }
        for (entry, id) in entries().zip(first.0..) {
            if let Node::Record(code, operands) = entry
                && let Some(kind) = self.record(code, operands)
            {
                self.nodes.define(NodeId(id), kind, self.fields.drain(..));
            }
        }
        first
    }

    fn link(&self, operand: u64) -> Datum {
        self.meanings.get((operand as usize).wrapping_sub(1)).copied().unwrap_or(Datum::Null)
    }

    /// Fills [`Converter::fields`].
    fn record(&mut self, code: u64, operands: &[u64]) -> Option<Kind> {
        if matches!(code, metadata::TUPLE | metadata::DISTINCT_TUPLE) {
            operands.iter().for_each(|&item| self.fields.push((Field::Item, self.link(item))));
            return Some(Kind::Tuple);
        }
        let (&header, operands) = operands.split_first()?;
        if code == metadata::EXPRESSION {
            self.fields.extend(operands.iter().map(|&item| (Field::Item, Datum::Number(item as i64))));
            return Some(Kind::Expression);
        }
        let (kind, layout) = layout(code)?;
        for (&role, &operand) in layout.iter().zip(operands).filter(|(_, operand)| **operand != 0) {
            self.fields.push(match role {
                Operand::Skip => continue,
                Operand::Link(field) => (field, self.link(operand)),
                Operand::Amount(field, bit) if header & bit != 0 => (field, self.link(operand)),
                Operand::Number(field) | Operand::Amount(field, _) => (field, Datum::Number(operand as i64)),
            });
        }
        self.add_irregular_fields(kind, header, operands);
        Some(kind)
    }

    fn add_irregular_fields(&mut self, kind: Kind, header: u64, operands: &[u64]) {
        let second_flag = Datum::Number((header >> 1 & 1) as i64);
        match (kind, operands) {
            (Kind::Location, &[_, _, scope, ..]) => self.fields.push((Field::Scope, self.link(scope.wrapping_add(1)))),
            (Kind::Namespace, _) => self.fields.push((Field::ExportsSymbols, second_flag)),
            (Kind::Enumerator, &[bits @ 1..=128, _, ref words @ ..]) => {
                let spare = 128 - bits;
                let high =
                    words.iter().rev().fold(0, |high, &word| high << 64 | u128::from(signed(word) as u64)) << spare;
                let value = if header & 2 != 0 { (high >> spare).cast_signed() } else { high.cast_signed() >> spare };
                self.fields.extend([(Field::IsUnsigned, second_flag), (Field::Value, self.nodes.number(value))]);
            }
            _ => {}
        }
    }
}
