//! The lists of attributes. A list is made of groups, each for a function, its result or one of its parameters.

use kerf_ir::{Align, CallFlags, FunctionFlags, Passing, Position};
use rustc_hash::FxHashMap;

use super::codes::block;
use super::stream::Record;
use super::types::TypeTable;
use super::{Outline, damaged};
use crate::llvm::{FunctionAttributes, ValueAttributes};
use crate::{Result, fail};

/// The place of a function's own group. The result's is 0, and the parameters' follow.
const FUNCTION_PLACE: u64 = u32::MAX as u64;

#[derive(Default)]
struct Group {
    place: u64,
    value: ValueAttributes,
    flags: FunctionFlags,
    no_builtin: bool,
    strings: Vec<(Vec<u8>, String)>,
}

#[derive(Default)]
pub(super) struct AttributeList {
    pub call_flags: CallFlags,
    function_group: Option<u64>,
    /// By ascending place.
    values: Vec<(u64, ValueAttributes)>,
}

pub(super) struct AttributeTable {
    groups: FxHashMap<u64, Group>,
    /// The first is empty.
    lists: Vec<AttributeList>,
}

impl AttributeTable {
    pub fn read(outline: &Outline, types: &TypeTable) -> Result<Self> {
        let mut table = Self { groups: FxHashMap::default(), lists: vec![AttributeList::default()] };
        outline.records(block::ATTRIBUTE_GROUPS, |record| {
            let (id, mut group) = (record.next()?, Group { place: record.next()?, ..Group::default() });
            while let Some(form) = record.optional() {
                group.add(form, record, types)?;
            }
            table.groups.insert(id, group);
            Ok(())
        })?;
        outline.records(block::ATTRIBUTE_LISTS, |record| table.assemble(record).map(|list| table.lists.push(list)))?;
        Ok(table)
    }

    fn assemble(&self, record: &Record) -> Result<AttributeList> {
        let mut list = AttributeList::default();
        for id in record.rest() {
            match self.groups.get(id) {
                Some(group) if group.place == FUNCTION_PLACE => list.function_group = Some(*id),
                Some(group) if group.value == ValueAttributes::default() => {}
                Some(group) => list.values.push((group.place, group.value)),
                None => return record.damaged("there is no such group of attributes"),
            }
        }
        list.values.sort_by_key(|&(place, _)| place);
        Ok(AttributeList { call_flags: self.of_function(&list).call_flags(), ..list })
    }

    #[inline]
    pub fn list(&self, number: u64, position: Position) -> Result<&AttributeList> {
        self.lists.get(number as usize).map_or_else(|| damaged(position, "there is no such list of attributes"), Ok)
    }

    pub fn of_function(&self, list: &AttributeList) -> FunctionAttributes<'_> {
        let Some(group) = list.function_group.map(|id| &self.groups[&id]) else { return FunctionAttributes::default() };
        let mut attributes = FunctionAttributes {
            flags: group.flags,
            no_builtin: group.no_builtin,
            stack_align: group.value.stack_align,
            ..Default::default()
        };
        group.strings.iter().for_each(|(key, value)| attributes.add_string(key, value));
        attributes
    }
}

impl AttributeList {
    #[inline]
    fn at(&self, place: u64) -> ValueAttributes {
        self.values
            .binary_search_by_key(&place, |&(place, _)| place)
            .map_or_else(|_| Default::default(), |index| self.values[index].1)
    }

    pub fn of_result(&self) -> ValueAttributes {
        self.at(0)
    }

    pub fn of_parameter(&self, index: usize) -> ValueAttributes {
        self.at(index as u64 + 1)
    }
}

impl Group {
    /// Reads one attribute. Its form says what follows its key.
    fn add(&mut self, form: u64, record: &mut Record, types: &TypeTable) -> Result<()> {
        let mut string =
            || std::iter::from_fn(|| record.optional().filter(|&byte| byte != 0)).map(|byte| byte as u8).collect();
        match form {
            0 | 5 => self.add_known(record.next()?, 0, record.position, types),
            1 | 6 => self.add_known(record.next()?, record.next()?, record.position, types),
            3 | 4 => {
                let (key, value) = (string(), if form == 4 { string() } else { Vec::new() });
                self.strings.push((key, String::from_utf8(value).unwrap_or_default()));
                Ok(())
            }
            7 => {
                let [_key, bits] = record.fields();
                record.skip_range(bits)
            }
            8 => {
                let [_key, count, bits] = record.fields();
                (0..count).try_for_each(|_| record.skip_range(bits))
            }
            _ => record.damaged("an attribute has an unknown form"),
        }
    }

    fn add_known(&mut self, key: u64, value: u64, position: Position, types: &TypeTable) -> Result<()> {
        match key {
            1 => self.value.align = Some(Align::of(value.max(1))),
            3 => self.value.by_value = Some(types.get(value, position)?),
            77 => self.value.element = Some(types.get(value, position)?),
            6 | 19 => self.flags |= FunctionFlags::SMALL,
            7 => self.flags |= FunctionFlags::NAKED,
            8 => self.value.passing = Passing::Nest,
            10 => self.no_builtin = true,
            15 => self.flags |= FunctionFlags::NON_LAZY_BIND,
            16 => self.flags |= FunctionFlags::NO_RED_ZONE,
            17 => self.flags |= FunctionFlags::NO_RETURN,
            18 => self.flags |= FunctionFlags::NO_UNWIND,
            23 => self.flags |= FunctionFlags::RETURNS_TWICE,
            24 => self.value.passing = Passing::SignExtend,
            13 => self.flags |= FunctionFlags::NO_IMPLICIT_FLOAT,
            54 => self.flags |= FunctionFlags::STRICT_FLOAT,
            56 => self.flags |= FunctionFlags::UNMARKED_ENTRY,
            25 => self.value.stack_align = Some(Align::of(value.max(1))),
            26 | 28 => self.flags |= FunctionFlags::PROTECT_STACK,
            27 => self.flags |= FunctionFlags::ALWAYS_PROTECT_STACK,
            29 => self.value.passing = Passing::ResultPointer,
            33 => self.flags |= FunctionFlags::UNWIND_TABLE,
            34 => self.value.passing = Passing::ZeroExtend,
            36 => self.flags |= FunctionFlags::COLD,
            37 => self.flags |= FunctionFlags::UNOPTIMIZED,
            38 | 46 | 47 | 65 | 75 => {
                return fail(position, "`inalloca`, `preallocated` and Swift's arguments are not supported");
            }
            _ => {}
        }
        Ok(())
    }
}
