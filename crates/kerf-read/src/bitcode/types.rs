//! The table of types. Each refers only to earlier ones, as pointers are opaque.

use kerf_ir::{Position, Type};

use super::codes::{block, ty};
use super::stream::Record;
use super::{Outline, damaged};
use crate::llvm::{Shape, Ty, Types, address_space};
use crate::{Result, fail};

pub(super) struct FunctionType {
    pub result: Ty,
    pub parameters: Vec<Ty>,
    pub is_variadic: bool,
}

enum Entry {
    Value(Ty),
    Function(FunctionType),
    /// A label, or a type that only other targets have.
    Unsupported,
}

pub(super) struct TypeTable(Vec<Entry>);

impl TypeTable {
    pub fn read(outline: &Outline, types: &mut Types) -> Result<Self> {
        let mut table = Self(Vec::new());
        outline.records(block::TYPES, |record| {
            match record.code {
                ty::COUNT | ty::NAME => {}
                ty::FUNCTION => {
                    let (is_variadic, result) = (record.next()? != 0, table.next(record)?);
                    table.0.push(Entry::Function(FunctionType {
                        result,
                        parameters: table.rest(record)?,
                        is_variadic,
                    }));
                }
                _ => table.0.push(table.value_type(record, types)?.map_or(Entry::Unsupported, Entry::Value)),
            }
            Ok(())
        })?;
        Ok(table)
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
        match self.0.get(index as usize) {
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
        match self.0.get(index as usize) {
            Some(Entry::Function(function)) => Ok(function),
            _ => damaged(position, "expected the type of a function"),
        }
    }
}
