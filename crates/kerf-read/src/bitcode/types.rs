//! The table of types. Where pointers are typed, one that a structure points to may hold that structure, and come first.

use kerf_ir::{Position, Type};
use rustc_hash::FxHashMap;

use super::codes::{block, ty};
use super::stream::Record;
use super::{Outline, damaged};
use crate::llvm::{Shape, Ty, Types, address_space};
use crate::{Result, fail};

pub(super) struct FunctionType {
    pub result: Ty,
    pub parameters: Vec<Ty>,
    pub is_variadic: bool,
    /// The index of each parameter that is a typed pointer, and the number of the type that it points to.
    pub pointees: Vec<(usize, u64)>,
}

enum Entry {
    Value(Ty),
    Function(Box<FunctionType>),
    /// A label, or a type that only other targets have.
    Unsupported,
    /// It holds a type that is yet to be read. The number is that of its record among those that wait.
    Waiting(usize),
    /// It waits, and the types that it holds are being read.
    Started,
}

#[derive(Default)]
pub(super) struct TypeTable {
    entries: Vec<Entry>,
    /// What each typed pointer points to.
    pointees: FxHashMap<u64, u64>,
}

/// The numbers of the types that a type's record holds, and does not just point to.
fn held_types<'r>(record: &'r Record) -> &'r [u64] {
    match (record.code, &record.operands[..]) {
        (ty::FUNCTION | ty::STRUCT | ty::NAMED_STRUCT, [_, held @ ..]) => held,
        (ty::ARRAY | ty::VECTOR, [_, element, ..]) => std::slice::from_ref(element),
        _ => &[],
    }
}

impl TypeTable {
    pub fn read(outline: &Outline, types: &mut Types) -> Result<Self> {
        let (mut table, mut waiting) = (Self::default(), Vec::new());
        outline.records(block::TYPES, |record| {
            if let (ty::TYPED_POINTER, &[pointee, ..]) = (record.code, &record.operands[..]) {
                table.pointees.insert(table.entries.len() as u64, pointee);
            }
            let is_read = |&index: &u64| !matches!(table.entries.get(index as usize), None | Some(Entry::Waiting(_)));
            match record.code {
                ty::COUNT | ty::NAME => {}
                _ if held_types(record).iter().all(is_read) => table.entries.push(table.entry(record, types)?),
                _ => {
                    table.entries.push(Entry::Waiting(waiting.len()));
                    waiting.push(record.clone());
                }
            }
            Ok(())
        })?;
        table.read_waiting(&mut waiting, types).map(|()| table)
    }

    /// Reads each type that waits after those that it holds. One that holds itself finds no type there.
    fn read_waiting(&mut self, records: &mut [Record], types: &mut Types) -> Result<()> {
        let indices = if records.is_empty() { 0..0 } else { 0..self.entries.len() };
        let mut stack: Vec<(_, Option<usize>)> = indices.map(|index| (index, None)).collect();
        while let Some((index, started)) = stack.pop() {
            if let Some(record) = started {
                self.entries[index] = self.entry(&mut records[record], types)?;
            } else if let Some(&Entry::Waiting(record)) = self.entries.get(index) {
                self.entries[index] = Entry::Started;
                stack.push((index, Some(record)));
                stack.extend(held_types(&records[record]).iter().map(|&held| (held as usize, None)));
            }
        }
        Ok(())
    }

    fn entry(&self, record: &mut Record, types: &mut Types) -> Result<Entry> {
        if record.code != ty::FUNCTION {
            return Ok(self.value_type(record, types)?.map_or(Entry::Unsupported, Entry::Value));
        }
        let (is_variadic, result) = (record.next()? != 0, self.next(record)?);
        let pointee = |(index, number)| Some((index, *self.pointees.get(number)?));
        let pointees = record.rest().iter().enumerate().filter_map(pointee).collect();
        Ok(Entry::Function(Box::new(FunctionType { result, parameters: self.rest(record)?, is_variadic, pointees })))
    }

    fn value_type(&self, record: &mut Record, types: &mut Types) -> Result<Option<Ty>> {
        let position = record.position;
        Ok(Some(match record.code {
            ty::VOID => Ty::VOID,
            ty::METADATA => Ty::METADATA,
            ty::TOKEN => Ty::TOKEN,
            ty::OPAQUE => Ty::OPAQUE,
            ty::HALF => Ty::number(Type::F16),
            ty::BFLOAT => Ty::number(Type::BF16),
            ty::FLOAT => Ty::number(Type::F32),
            ty::DOUBLE => Ty::number(Type::F64),
            ty::EXTENDED => Ty::number(Type::F80),
            ty::QUAD => Ty::number(Type::F128),
            ty::INTEGER => Ty::int(record.next()?, position)?,
            ty::POINTER => types.pointer(address_space(record.next()?, position)?),
            ty::TYPED_POINTER => types.pointer(address_space(record.fields::<2>()[1], position)?),
            ty::ARRAY => types.intern(Shape::Array { count: record.next()?, element: self.next(record)? }, position)?,
            ty::VECTOR => {
                let (lanes, element, [scalable]) = (record.next()?, self.next(record)?, record.fields());
                element.vector(lanes, scalable != 0, position)?
            }
            ty::STRUCT | ty::NAMED_STRUCT => {
                types.intern(Shape::Struct { packed: record.next()? != 0, fields: self.rest(record)? }, position)?
            }
            _ => return Ok(None),
        }))
    }

    #[inline(always)]
    pub fn get(&self, index: u64, position: Position) -> Result<Ty> {
        match self.entries.get(index as usize) {
            Some(&Entry::Value(ty)) => Ok(ty),
            Some(Entry::Unsupported) => fail(position, "this type is not supported"),
            _ => damaged(position, "expected the type of a value"),
        }
    }

    /// The type that the next operand names.
    #[inline(always)]
    pub fn next(&self, record: &mut Record) -> Result<Ty> {
        self.get(record.next()?, record.position)
    }

    fn rest(&self, record: &Record) -> Result<Vec<Ty>> {
        record.rest().iter().map(|&index| self.get(index, record.position)).collect()
    }

    pub fn function(&self, index: u64, position: Position) -> Result<&FunctionType> {
        match self.entries.get(index as usize) {
            Some(Entry::Function(function)) => Ok(function),
            _ => damaged(position, "expected the type of a function"),
        }
    }
}
