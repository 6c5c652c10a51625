//! The lists of attributes. A list is made of groups, each for a function, its result or one of its parameters.

use kerf_ir::{Align, CallFlags, Passing, Position};
use kerf_verdict::Refusal;
use kerf_verdict::module::Attribute;
use rustc_hash::FxHashMap;

use super::codes::{ATTRIBUTES, block};
use super::stream::Record;
use super::types::TypeTable;
use super::{Outline, damaged};
use crate::Result;
use crate::llvm::{FunctionAttributes, Meaning, ValueAttributes, refused};

/// The place of a function's own group. The result's is 0, and the parameters' follow.
const FUNCTION_PLACE: u64 = u32::MAX as u64;

#[derive(Default)]
struct Group {
    place: u64,
    value: ValueAttributes,
    /// It has the refusal too, whatever the place.
    function: FunctionAttributes,
}

#[derive(Default)]
pub(super) struct AttributeList {
    pub call_flags: CallFlags,
    pub function: FunctionAttributes,
    refusal: Option<Refusal>,
    /// By ascending place.
    values: Vec<(u64, ValueAttributes)>,
}

pub(super) struct AttributeTable {
    /// The first is empty.
    lists: Vec<AttributeList>,
}

impl AttributeTable {
    pub fn read(outline: &Outline, types: &TypeTable) -> Result<Self> {
        let (mut groups, mut lists) = (FxHashMap::default(), vec![AttributeList::default()]);
        outline.records(block::ATTRIBUTE_GROUPS, |record| {
            let (id, mut group) = (record.next()?, Group { place: record.next()?, ..Group::default() });
            while let Some(form) = record.optional() {
                group.add(form, record, types)?;
            }
            groups.insert(id, group);
            Ok(())
        })?;
        outline.records(block::ATTRIBUTE_LISTS, |record| {
            AttributeList::of(record, &groups).map(|list| lists.push(list))
        })?;
        Ok(Self { lists })
    }

    /// The list that something at `position` has. None of its attributes may be refused.
    #[inline]
    pub fn list(&self, number: u64, position: Position) -> Result<&AttributeList> {
        match self.lists.get(number as usize) {
            Some(AttributeList { refusal: Some(refusal), .. }) => Err(refused(position)(refusal.clone())),
            Some(list) => Ok(list),
            None => damaged(position, "there is no such list of attributes"),
        }
    }
}

impl AttributeList {
    fn of(record: &Record, groups: &FxHashMap<u64, Group>) -> Result<Self> {
        let mut list = Self::default();
        for id in record.rest() {
            let Some(group) = groups.get(id) else { return record.damaged("there is no such group of attributes") };
            list.refusal = list.refusal.or_else(|| group.function.refusal.clone());
            if group.place == FUNCTION_PLACE {
                list.function = group.function.clone();
                list.function.info.stack_align = group.value.stack_align;
            } else if group.value != ValueAttributes::default() {
                list.values.push((group.place, group.value));
            }
        }
        list.values.sort_by_key(|&(place, _)| place);
        Ok(Self { call_flags: list.function.call_flags(), ..list })
    }

    #[inline]
    fn at(&self, place: u64) -> ValueAttributes {
        if self.values.is_empty() {
            return ValueAttributes::default();
        }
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
        let mut string = || {
            std::iter::from_fn(|| record.optional().filter(|&byte| byte != 0))
                .map(|byte| byte as u8)
                .collect::<Vec<_>>()
        };
        match form {
            0 | 5 => self.add_known(record.next()?, 0, record.position, types),
            1 | 6 => self.add_known(record.next()?, record.next()?, record.position, types),
            3 | 4 => {
                let (key, value) = (string(), if form == 4 { string() } else { Vec::new() });
                self.function.add_string(&key, &value);
                Ok(())
            }
            7 => {
                let [key, bits] = record.fields();
                self.add_known(key, 0, record.position, types)?;
                record.skip_range(bits)
            }
            8 => {
                let [key, count, bits] = record.fields();
                self.add_known(key, 0, record.position, types)?;
                (0..count).try_for_each(|_| record.skip_range(bits))
            }
            _ => record.damaged("an attribute has an unknown form"),
        }
    }

    fn add_known(&mut self, key: u64, value: u64, position: Position, types: &TypeTable) -> Result<()> {
        let ruling = match ATTRIBUTES.get((key as usize).wrapping_sub(1)) {
            Some(name) => Attribute::judge(name.as_bytes()),
            None => Attribute::judge(format!("number {key}").as_bytes()),
        };
        match ruling.map(|attribute| attribute.map(Meaning::of)) {
            Ok(Some(Meaning::Flags(flags))) => self.function.info.flags |= flags,
            Ok(Some(Meaning::Passing(passing))) => self.value.passing = passing,
            Ok(Some(Meaning::Align)) => self.value.align = Some(Align::of(value.max(1))),
            Ok(Some(Meaning::StackAlign)) => self.value.stack_align = Some(Align::of(value.max(1))),
            Ok(Some(Meaning::ByValue)) => self.value.by_value = Some(types.get(value, position)?),
            Ok(Some(Meaning::ByReference)) => self.value.by_reference = Some(types.get(value, position)?),
            Ok(Some(Meaning::ResultPointer)) => {
                (self.value.passing, self.value.result) = (Passing::ResultPointer, Some(types.get(value, position)?));
            }
            Ok(Some(Meaning::Element)) => self.value.element = Some(types.get(value, position)?),
            Ok(None) => {}
            Err(refusal) => self.function.refuse(refusal),
        }
        Ok(())
    }
}
