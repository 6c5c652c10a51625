//! LLVM's bitcode, as versions 13 to 22 write it. A position is the offset of the byte where a record starts.

mod attributes;
mod bits;
mod body;
mod calls;
mod codes;
mod constants;
mod debug_nodes;
mod debug_records;
mod globals;
mod instructions;
mod metadata;
mod operators;
mod origin;
mod outline;
mod stream;
mod types;

use kerf_ir::{GlobalId, Module, Position};
use rustc_hash::FxHashMap;

pub(crate) use body::BodyReader;
pub(crate) use origin::origins;
pub(crate) use outline::Outline;
pub use outline::is_bitcode;

use crate::llvm::{Amendments, ModuleBuilder, Types};
use crate::lower::Intrinsic;
use crate::{Result, fail};

#[cold]
fn damaged<T>(position: Position, what: impl std::fmt::Display) -> Result<T> {
    fail(position, format_args!("damaged bitcode: {what}"))
}

/// The tables that every function of a module refers to.
pub(crate) struct Scope<'a> {
    outline: Outline<'a>,
    types: types::TypeTable,
    attributes: attributes::AttributeTable,
    /// The globals and then the constants, by value number.
    values: constants::ConstantTable,
    metadata: metadata::MetadataTable<'a>,
    kinds: metadata::Kinds,
    /// The name of each `syncscope`, by its number.
    sync_scopes: Vec<Vec<u8>>,
    intrinsics: Vec<Option<Intrinsic>>,
    definitions: FxHashMap<GlobalId, globals::Definition<'a>>,
    /// The global that stands for the address of each block, by function and then by the block's number.
    labels: std::collections::BTreeMap<(GlobalId, u64), GlobalId>,
}

impl<'a> Scope<'a> {
    /// Reads the tables, and gives `module` its globals' names and its debug information.
    fn new(outline: Outline<'a>, types: &mut Types, module: &mut Module) -> Result<(Self, Vec<globals::Destination>)> {
        let type_table = types::TypeTable::read(&outline, types)?;
        let mut sync_scopes = Vec::new();
        outline.records(codes::block::SYNC_SCOPES, |record| {
            sync_scopes.push(record.bytes());
            Ok(())
        })?;
        let mut scope = Scope {
            sync_scopes,
            attributes: attributes::AttributeTable::read(&outline, &type_table)?,
            metadata: metadata::MetadataTable::read(&outline)?,
            kinds: metadata::Kinds::read(&outline)?,
            types: type_table,
            outline,
            values: Default::default(),
            intrinsics: Vec::new(),
            definitions: FxHashMap::default(),
            labels: Default::default(),
        };
        let destinations = scope.name_globals(module, types)?;
        scope.read_constants(module)?;
        module.source = scope.read_source()?.map(Box::new);
        Ok((scope, destinations))
    }

    /// How many bytes a function takes.
    pub fn size(&self, function: GlobalId) -> usize {
        self.definitions[&function].body.len() / 8
    }
}

/// Reads all but the bodies of the functions.
pub(crate) fn read<'a>(mut outline: Outline<'a>, types: &mut Types) -> Result<((Module, Amendments), Scope<'a>)> {
    let mut module = Module {
        source_name: std::mem::take(&mut outline.source_name),
        addressing: types.layout.addressing,
        assembly: outline.assembly.take(),
        ..Module::default()
    };
    let (scope, destinations) = Scope::new(outline, types, &mut module)?;
    let mut builder = ModuleBuilder::new(module);
    scope.read_named_lists(&mut builder)?;
    scope.define_globals(&destinations, &mut builder, types)?;
    scope.attach_to_globals(&mut builder)?;
    Ok((builder.finish()?, scope))
}
