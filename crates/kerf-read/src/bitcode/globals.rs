//! The records of globals. They get their ids in the order in which LLVM prints them, so text and bitcode agree.

use std::collections::hash_map::Entry;

use kerf_ir::debug::NodeId;
use kerf_ir::{
    CodeModel, Comdat, Global, GlobalId, GlobalKind, Linkage, Module, Position, TlsModel, Variable, Visibility,
};
use kerf_verdict::module::Property;
use rustc_hash::FxHashMap;

use super::codes::{block, instruction, module};
use super::constants::{ConstantTable, Decoder, block_address};
use super::stream::{self, Block, Record};
use super::{Scope, damaged, operators};
use crate::llvm::{
    Constant, Declaration, ModuleBuilder, SpecialVariable, Ty, Types, add_pragma_sections, address_space, alias,
    convention_numbered, define_variable, refused, symbol_name, unused_name,
};
use crate::lower::Intrinsic;
use crate::{Result, fail};

/// A function that has a body.
pub(super) struct Definition<'a> {
    pub body: Block<'a>,
    /// Its record among the outline's globals.
    pub record: usize,
    /// Where its own metadata starts among the nodes of debug information.
    pub first_node: NodeId,
}

/// What a global's record defines.
#[derive(Clone, Copy)]
pub(super) enum Destination {
    Global(GlobalId),
    Special(SpecialVariable),
    /// It declares a symbol that another record has under the same name.
    Duplicate(GlobalId),
}

/// The operands of a global's record, wherever its kind has them. An index is one more than it seems, or else 0.
#[derive(Default)]
pub(super) struct Fields {
    pub ty: u64,
    pub convention: u64,
    pub attributes: u64,
    /// The value that initializes a variable, that an alias names, or that is a function's personality.
    value: u64,
    is_declaration: bool,
    is_constant: bool,
    prefix: u64,
    prologue: u64,
    has_collector: bool,
    has_partition: bool,
    is_tagged: bool,
    space: u64,
    linkage: u64,
    align: u64,
    section: u64,
    visibility: u64,
    thread_local: u64,
    unnamed_address: u64,
    comdat: u64,
    dso_local: u64,
    code_model: u64,
}

impl Fields {
    pub fn of(record: &Record) -> Self {
        let at = |index: usize| record.operands.get(2 + index).copied().unwrap_or(0);
        let common = Self { ty: at(0), linkage: at(3), ..Self::default() };
        match record.code {
            module::VARIABLE => Self {
                is_constant: at(1) & 1 != 0,
                space: at(1) >> 2,
                value: at(2),
                is_declaration: at(2) == 0,
                align: at(4),
                section: at(5),
                visibility: at(6),
                thread_local: at(7),
                unnamed_address: at(8),
                comdat: at(11),
                attributes: at(12),
                dso_local: at(13),
                has_partition: at(15) != 0,
                is_tagged: at(16) & 4 != 0,
                code_model: at(17),
                ..common
            },
            module::FUNCTION => Self {
                convention: at(1),
                is_declaration: at(2) != 0,
                attributes: at(4),
                align: at(5),
                section: at(6),
                visibility: at(7),
                unnamed_address: at(9),
                has_collector: at(8) != 0,
                prologue: at(10),
                prefix: at(13),
                has_partition: at(18) != 0,
                comdat: at(12),
                value: at(14),
                dso_local: at(15),
                space: at(16),
                ..common
            },
            code => {
                let alias = Self { space: at(1), value: at(2).wrapping_add(1), visibility: at(4), ..common };
                match code {
                    module::ALIAS => Self {
                        thread_local: at(6),
                        unnamed_address: at(7),
                        dso_local: at(8),
                        has_partition: at(10) != 0,
                        ..alias
                    },
                    _ => Self { dso_local: at(5), has_partition: at(7) != 0, ..alias },
                }
            }
        }
    }

    /// Judges the rarer properties that it has.
    fn check(&self, position: Position) -> Result<()> {
        let properties =
            [("gc", self.has_collector), ("partition", self.has_partition), ("sanitize_memtag", self.is_tagged)];
        let mut present = properties.into_iter().filter(|&(_, is_there)| is_there);
        present.try_for_each(|(name, _)| Property::judge(name.as_bytes()).map(drop).map_err(refused(position)))
    }
}

fn linkage(number: u64, position: Position) -> Result<Linkage> {
    Ok(match number {
        0 => Linkage::External,
        3 => Linkage::Internal,
        7 => Linkage::ExternWeak,
        8 => Linkage::Common,
        9 => Linkage::Private,
        12 => Linkage::AvailableExternally,
        16 | 17 => Linkage::Weak,
        18 | 19 => Linkage::LinkOnce,
        _ => return fail(position, "this linkage is not supported"),
    })
}

/// The entry of `table` that an index from 1 names, or none for 0.
fn optional<T>(table: &[T], number: u64, position: Position) -> Result<Option<&T>> {
    let entry =
        |index: u64| table.get(index as usize).map_or_else(|| damaged(position, "an index is out of range"), Ok);
    number.checked_sub(1).map(entry).transpose()
}

impl<'a> Scope<'a> {
    /// Gives `module` its comdats and its globals' names, and says what each record of a global defines.
    pub(super) fn name_globals(&mut self, module: &mut Module, types: &Types) -> Result<Vec<Destination>> {
        for record in &self.outline.comdats {
            let Some(kind @ (1 | 4)) = record.operands.get(2) else {
                return fail(record.position, "the kinds of comdat that ELF has are `any` and `nodeduplicate`");
            };
            module.comdats.push(Comdat {
                name: symbol_name(self.outline.name(record)?, record.position)?,
                deduplicate: *kind == 1,
            });
        }
        let destinations = self.assign_ids(module)?;
        let mut bodies = self.outline.blocks(block::FUNCTION);
        for (index, (record, &destination)) in self.outline.globals.iter().zip(&destinations).enumerate() {
            let fields = Fields::of(record);
            let id = match destination {
                Destination::Global(id) | Destination::Duplicate(id) => id,
                Destination::Special(_) => GlobalId::NONE,
            };
            self.values.push_global(types.pointer(address_space(fields.space, record.position)?), id, record.position);
            if record.code == module::FUNCTION && !fields.is_declaration {
                let Some(body) = bodies.next() else { return record.damaged("a function lacks its body") };
                self.definitions.insert(id, Definition { body, record: index, first_node: NodeId::NONE });
            }
        }
        self.intrinsics = module.globals.iter().map(|global| Intrinsic::from_name(&global.name)).collect();
        Ok(destinations)
    }

    fn assign_ids(&self, module: &mut Module) -> Result<Vec<Destination>> {
        let records = &self.outline.globals;
        let mut order: Vec<_> = (0..records.len()).collect();
        order.sort_by_key(|&index| (records[index].code == module::FUNCTION, records[index].code));
        let mut destinations = vec![Destination::Duplicate(GlobalId::NONE); records.len()];
        let (mut owners, mut unnamed) = (FxHashMap::<&[u8], usize>::default(), Vec::new());
        for index in order {
            let (record, id) = (&records[index], GlobalId::new(module.globals.len()));
            let written = self.outline.name(record)?;
            let name = written.strip_prefix(&[1]).unwrap_or(written);
            if let Some(special) = SpecialVariable::from_name(name).filter(|_| record.code == module::VARIABLE) {
                destinations[index] = Destination::Special(special);
                continue;
            }
            match owners.entry(name) {
                _ if name.is_empty() => unnamed.push(id),
                Entry::Vacant(entry) => _ = entry.insert(index),
                Entry::Occupied(mut entry) => {
                    let (other, Destination::Global(id)) = (*entry.get(), destinations[*entry.get()]) else { continue };
                    let (kept, dropped) =
                        if Fields::of(record).is_declaration { (other, index) } else { (index, other) };
                    if !Fields::of(&records[dropped]).is_declaration {
                        return fail(record.position, format_args!("`@{}` is defined twice", name.escape_ascii()));
                    }
                    (destinations[kept], destinations[dropped]) = (Destination::Global(id), Destination::Duplicate(id));
                    entry.insert(kept);
                    continue;
                }
            }
            destinations[index] = Destination::Global(id);
            module.globals.push(Global {
                position: record.position,
                ..Global::new(name, GlobalKind::Variable(Variable::default()))
            });
        }
        for (number, id) in unnamed.into_iter().enumerate() {
            module.globals[id.index()].name =
                unused_name(format!("__unnamed_{number}"), |name| owners.contains_key(name));
        }
        Ok(destinations)
    }

    /// Reads the module's constants, and makes a label for each `blockaddress` there or in a function.
    pub(super) fn read_constants(&mut self, module: &mut Module) -> Result<()> {
        let (outline, mut addresses) = (&self.outline, Vec::new());
        let mut search = |constants: Block<'a>| {
            constants.records(&outline.info, |record| {
                addresses.extend(block_address(record).map(|address| (address, record.position)));
                Ok(())
            })
        };
        for constants in outline.blocks(block::CONSTANTS) {
            self.values.read(constants, &outline.info, &self.types)?;
            search(constants)?;
        }
        let mut record = Record::default();
        for body in outline.blocks(block::FUNCTION) {
            let mut cursor = body.enter(&outline.info);
            if matches!(cursor.next(&mut record)?, stream::Entry::Record if record.code == instruction::BLOCK_COUNT)
                && let stream::Entry::Block(constants @ Block { id: block::CONSTANTS, .. }) =
                    cursor.next(&mut record)?
            {
                search(constants)?;
            }
        }
        self.add_labels(&addresses, module)
    }

    fn add_labels(&mut self, addresses: &[((u64, u64), Position)], module: &mut Module) -> Result<()> {
        let similar = module.globals.iter().filter(|global| global.name.starts_with(b"__label_"));
        let taken: rustc_hash::FxHashSet<_> = similar.map(|global| global.name.clone()).collect();
        for &((function, block), position) in addresses {
            let Some(function) = self.values.get(function).and_then(|raw| raw.global()).filter(|_| block != 0) else {
                return damaged(position, "a `blockaddress` names no block that has an address");
            };
            self.labels.entry((function, block)).or_insert_with(|| {
                let name = unused_name(format!("__label_{}", module.globals.len()), |name| taken.contains(name));
                let label = Global::new(name, GlobalKind::Label { function });
                module.globals.push(Global { linkage: Linkage::Private, position, ..label });
                GlobalId::new(module.globals.len() - 1)
            });
        }
        Ok(())
    }

    pub(super) fn define_globals(
        &self,
        destinations: &[Destination],
        builder: &mut ModuleBuilder,
        types: &Types,
    ) -> Result<()> {
        let no_constants = ConstantTable::default();
        for (record, &destination) in self.outline.globals.iter().zip(destinations) {
            let (fields, position) = (Fields::of(record), record.position);
            let decode = |number| Decoder::new(self, &no_constants, types).constant(number, position);
            let value = fields.value.checked_sub(1).map(decode).transpose()?;
            match (destination, value) {
                (Destination::Special(special), Some((_, contents))) => {
                    builder.special_variable(special, &contents, types, position)?
                }
                (Destination::Global(id), value) => {
                    fields.check(position)?;
                    self.set_properties(&mut builder.module, id, &fields)?;
                    self.set_kind(builder, id, record, value, types)?;
                    for (place, data) in [(Property::Prefix, fields.prefix), (Property::Prologue, fields.prologue)] {
                        if let Some(data) = data.checked_sub(1) {
                            builder.add_function_data(id, place, &decode(data)?, types)?;
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn set_properties(&self, module: &mut Module, id: GlobalId, fields: &Fields) -> Result<()> {
        let global = &mut module.globals[id.index()];
        let position = global.position;
        global.linkage = linkage(fields.linkage, position)?;
        global.visibility =
            *optional(&Visibility::ALL[1..], fields.visibility, position)?.unwrap_or(&Visibility::Default);
        // Text leaves out a `dso_local` that follows from the rest.
        global.dso_local = fields.dso_local != 0 && !global.is_in_image();
        global.unnamed_address = fields.unnamed_address == 1;
        global.thread_local = optional(TlsModel::ALL, fields.thread_local, position)?.copied();
        global.space = address_space(fields.space, position)?;
        global.section = optional(&self.outline.sections, fields.section, position)?.map(|name| name[..].into());
        global.comdat = optional(&module.comdats, fields.comdat, position)?.map(|_| fields.comdat as u32 - 1);
        Ok(())
    }

    fn set_kind(
        &self,
        builder: &mut ModuleBuilder,
        id: GlobalId,
        record: &Record,
        value: Option<(Ty, Constant)>,
        types: &Types,
    ) -> Result<()> {
        let (global, fields, position) = (&mut builder.module.globals[id.index()], Fields::of(record), record.position);
        let align = operators::alignment(fields.align, position)?;
        match (record.code, value) {
            (module::VARIABLE, contents) => {
                let ty = self.types.get(fields.ty, position)?;
                contents.iter().try_for_each(|&(found, _)| types.expect(found, ty, position))?;
                add_pragma_sections(global, &self.attributes.list(fields.attributes, position)?.function);
                define_variable(
                    global,
                    (ty, contents.as_ref().map(|(_, contents)| contents)),
                    (fields.is_constant, optional(CodeModel::ALL, fields.code_model, position)?.copied()),
                    align,
                    types,
                )?;
            }
            (module::FUNCTION, personality) => {
                global.align = align.unwrap_or_default();
                let personality =
                    personality.map(|(ty, routine)| routine.global(ty, types, position)).transpose()?.flatten();
                let signature = self.types.function(fields.ty, position)?;
                let header = Declaration {
                    has_body: !fields.is_declaration,
                    convention: convention_numbered(fields.convention, position)?,
                    is_scalable: signature
                        .parameters
                        .iter()
                        .chain([&signature.result])
                        .any(|&ty| types.is_scalable(ty)),
                    personality,
                };
                builder.define_function(id, &self.attributes.list(fields.attributes, position)?.function, header)?;
            }
            (module::ALIAS, Some((_, address))) => {
                global.kind =
                    alias(self.types.get(fields.ty, position).unwrap_or(Ty::VOID), &address, types, position)?;
            }
            (_, Some((_, Constant::Global(resolver)))) => global.kind = GlobalKind::Ifunc { resolver },
            _ => return fail(position, "the resolver of an `ifunc` is a function"),
        }
        Ok(())
    }
}
