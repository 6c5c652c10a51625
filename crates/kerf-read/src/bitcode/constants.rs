//! Constants. They refer to one another in any order, so their records are kept, and decoded where they are used.

use kerf_ir::{Assembly, Float, FloatPredicate, GlobalId, Position, Span};
use num_bigint::{BigInt, BigUint};

use super::codes::constant;
use super::outline::utf8;
use super::stream::{Block, BlockInfo, Record, signed};
use super::types::TypeTable;
use super::{Scope, damaged, operators};
use crate::llvm::{Constant, MAX_NESTING, Operator, Shape, Ty, Types};
use crate::lower::Callee;
use crate::{Result, fail};

/// The code of an entry that is the address of a global, whose id is its operand.
const GLOBAL: u64 = u64::MAX;
/// The most members that one constant may gain by naming others more than once.
const MOST_REPEATED_MEMBERS: usize = 1 << 22;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub ty: Ty,
    code: u64,
    operands: Span,
    position: Position,
}

/// The constants of a module or of one function, by value number.
#[derive(Default)]
pub(super) struct ConstantTable {
    /// The number of the first.
    pub first: usize,
    pub entries: Vec<Entry>,
    operands: Vec<u64>,
}

impl ConstantTable {
    pub fn reset(&mut self, first: usize) {
        self.first = first;
        self.entries.clear();
        self.operands.clear();
    }

    /// One more than the number of the last.
    pub fn end(&self) -> usize {
        self.first + self.entries.len()
    }

    pub fn push_global(&mut self, ty: Ty, global: GlobalId, position: Position) {
        self.entries.push(Entry {
            ty,
            code: GLOBAL,
            operands: Span::push(&mut self.operands, [global.0.into()]),
            position,
        });
    }

    pub fn read(&mut self, block: Block, info: &BlockInfo, types: &TypeTable) -> Result<()> {
        let mut ty = Ty::number(kerf_ir::Type::I32);
        block.records(info, |record| {
            if record.code == constant::SET_TYPE {
                ty = types.next(record)?;
            } else {
                let operands = Span::push(&mut self.operands, record.operands.iter().copied());
                self.entries.push(Entry { ty, code: record.code.min(GLOBAL - 1), operands, position: record.position });
            }
            Ok(())
        })
    }

    #[inline]
    pub fn get(&self, number: u64) -> Option<Raw<'_>> {
        let entry = self.entries.get((number as usize).checked_sub(self.first)?)?;
        Some(Raw {
            ty: entry.ty,
            code: entry.code,
            operands: &self.operands[entry.operands.range()],
            position: entry.position,
        })
    }
}

/// A constant's record.
#[derive(Clone, Copy)]
pub(super) struct Raw<'t> {
    pub ty: Ty,
    code: u64,
    operands: &'t [u64],
    position: Position,
}

impl Raw<'_> {
    /// Its value, if it is a scalar of at most 64 bits or a null pointer.
    #[inline]
    pub fn small_integer(self) -> Option<i64> {
        match (self.code, self.operands) {
            (constant::ZERO, _) if self.ty.is_leaf() => Some(0),
            (constant::INTEGER, &[number]) if self.ty.is_int() => Some(signed(number)),
            _ => None,
        }
    }

    /// Its value, if it is an integer of at most 128 bits.
    pub fn integer(self) -> Option<i128> {
        match (self.code, self.operands) {
            (constant::WIDE_INTEGER, &[low]) => Some((signed(low) as u64).into()),
            (constant::WIDE_INTEGER, &[low, high]) => {
                Some(i128::from(signed(high)) << 64 | i128::from(signed(low) as u64))
            }
            _ => self.small_integer().map(i128::from),
        }
    }

    /// The global that it is the address of.
    #[inline]
    pub fn global(self) -> Option<GlobalId> {
        (self.code == GLOBAL).then(|| GlobalId(self.operands[0] as u32)).filter(|&global| global != GlobalId::NONE)
    }

    pub fn assembly(self, position: Position) -> Result<Option<Callee>> {
        let (flags, mut rest) = match (self.code, self.operands) {
            (constant::ASSEMBLY, [_, flags, rest @ ..]) | (constant::UNTYPED_ASSEMBLY, [flags, rest @ ..]) => {
                (flags, rest)
            }
            _ => return Ok(None),
        };
        let mut string = || match rest.split_off_first().and_then(|&length| rest.split_off(..length as usize)) {
            Some(text) => utf8(text.iter().map(|&byte| byte as u8).collect(), self.position),
            None => damaged(self.position, "inline assembly is cut short"),
        };
        let (template, constraints, aligns_stack, intel_syntax) =
            (string()?, string()?, flags & 2 != 0, flags & 4 != 0);
        let assembly = Assembly { template, constraints, aligns_stack, intel_syntax, position, ..Assembly::default() };
        let callee = if flags & 8 != 0 { Callee::UnwindingAssembly } else { Callee::Assembly };
        Ok(Some(callee(Box::new(assembly))))
    }
}

/// Turns records into constants whose types have been checked.
pub(super) struct Decoder<'d> {
    scope: &'d Scope<'d>,
    /// The constants of the function being read.
    local: &'d ConstantTable,
    types: &'d Types,
    members_left: usize,
}

impl<'d> Decoder<'d> {
    pub fn new(scope: &'d Scope<'d>, local: &'d ConstantTable, types: &'d Types) -> Self {
        let members_left = MOST_REPEATED_MEMBERS + 2 * (scope.values.operands.len() + local.operands.len());
        Self { scope, local, types, members_left }
    }

    /// The constant with this number, which the record at `position` names.
    pub fn constant(&mut self, number: u64, position: Position) -> Result<(Ty, Constant)> {
        self.nested(number, position, 0)
    }

    /// Finds a constant and counts it against the limits.
    fn visit(&mut self, number: u64, position: Position, depth: u32) -> Result<Raw<'d>> {
        let Some(raw) = self.scope.values.get(number).or_else(|| self.local.get(number)) else {
            return damaged(position, "there is no such constant");
        };
        if depth > MAX_NESTING {
            return fail(position, format_args!("constants nest at most {MAX_NESTING} deep"));
        }
        let Some(left) = self.members_left.checked_sub(1 + raw.operands.len()) else {
            return fail(position, format_args!("a constant repeats at most {MOST_REPEATED_MEMBERS} members"));
        };
        self.members_left = left;
        Ok(raw)
    }

    /// The functions that recurse with this one are kept small, so that the deepest constant fits a thread's stack
    /// in an unoptimized build too.
    fn nested(&mut self, number: u64, position: Position, depth: u32) -> Result<(Ty, Constant)> {
        let raw = self.visit(number, position, depth)?;
        let constant = match raw.code {
            constant::AGGREGATE => self.members(raw, depth)?,
            constant::LOCAL_EQUIVALENT | constant::NO_CFI if let &[_, global] = raw.operands => {
                Some(self.nested(global, raw.position, depth + 1)?)
                    .filter(|&(ty, _)| ty == raw.ty)
                    .map(|(_, address)| address)
            }
            _ => match self.literal(raw) {
                None => self.expression(raw, depth)?,
                literal => literal,
            },
        };
        constant.map_or_else(
            || fail(raw.position, "this constant is damaged or not supported"),
            |constant| Ok((raw.ty, constant)),
        )
    }

    fn literal(&self, raw: Raw) -> Option<Constant> {
        let Raw { ty, operands, .. } = raw;
        let in_each_lane = |lane| if ty.leaf.is_vector() { Constant::Splat(Box::new(lane)) } else { lane };
        Some(match (raw.code, operands) {
            (GLOBAL, _) => Constant::Global(raw.global()?),
            (constant::ZERO, _) if ty != Ty::VOID => Constant::Zero,
            (constant::UNDEF | constant::POISON, _) if ty != Ty::VOID => Constant::Undef,
            (constant::INTEGER, &[number]) if ty.is_int() => in_each_lane(Constant::Small(signed(number))),
            (constant::WIDE_INTEGER, _) if ty.is_int() => {
                let bytes: Vec<_> = operands.iter().flat_map(|&word| signed(word).to_le_bytes()).collect();
                in_each_lane(Constant::integer(ty.leaf.element(), &BigInt::from(BigUint::from_bytes_le(&bytes))))
            }
            (constant::FLOAT, _) => in_each_lane(float(ty.leaf.format()?, operands)?),
            (constant::STRING | constant::C_STRING, _) => {
                let terminator = (raw.code == constant::C_STRING).then_some(0);
                let bytes: Vec<_> = operands.iter().map(|&byte| byte as u8).chain(terminator).collect();
                let shape = Shape::Array { element: Ty::I8, count: bytes.len() as u64 };
                (self.types.shape(ty) == Some(&shape)).then_some(Constant::Bytes(bytes))?
            }
            (constant::DATA, _) => {
                let element = self.types.member(ty, 0).map_or(ty.element(), |member| member.ty);
                let is_sequence = !matches!(self.types.shape(ty), Some(Shape::Struct { .. }));
                let fits = is_sequence
                    && self.has_members(ty, operands.len())
                    && element.is_number()
                    && !element.leaf.is_vector();
                fits.then(|| Constant::Members(operands.iter().map(|&bits| Constant::Small(bits as i64)).collect()))?
            }
            (constant::BLOCK_ADDRESS, &[_, function, block]) if ty.is_pointer() && !ty.leaf.is_vector() => {
                Constant::Global(*self.scope.labels.get(&(self.scope.values.get(function)?.global()?, block))?)
            }
            _ => return None,
        })
    }

    fn has_members(&self, ty: Ty, count: usize) -> bool {
        match self.types.shape(ty) {
            Some(Shape::Array { count: expected, .. }) => *expected == count as u64,
            Some(Shape::Struct { fields, .. }) => fields.len() == count,
            None => ty.leaf.is_vector() && !ty.leaf.is_scalable() && ty.leaf.lanes() as usize == count,
        }
    }

    fn members(&mut self, raw: Raw, depth: u32) -> Result<Option<Constant>> {
        if !self.has_members(raw.ty, raw.operands.len()) {
            return Ok(None);
        }
        let mut members = Vec::with_capacity(raw.operands.len());
        for (&number, index) in raw.operands.iter().zip(0..) {
            let (ty, constant) = self.nested(number, raw.position, depth + 1)?;
            let expected = self.types.member(raw.ty, index).map_or(raw.ty.element(), |member| member.ty);
            self.types.expect(ty, expected, raw.position)?;
            members.push(constant);
        }
        Ok(Some(Constant::Members(members)))
    }

    fn expression(&mut self, raw: Raw, depth: u32) -> Result<Option<Constant>> {
        let Some((operator, numbers)) = self.operator(raw)? else { return Ok(None) };
        let mut operands = Vec::with_capacity(numbers.len());
        for number in numbers {
            operands.push(self.nested(number, raw.position, depth + 1)?);
        }
        Ok(operator.apply(operands, raw.ty))
    }

    /// An expression's operator, and the numbers of its operands.
    fn operator(&self, raw: Raw) -> Result<Option<(Operator, Vec<u64>)>> {
        let position = raw.position;
        Ok(Some(match (raw.code, raw.operands) {
            (constant::BINARY, &[op, left, right, ..]) => {
                (Operator::Binary(operators::binary(op, raw.ty, position)?), vec![left, right])
            }
            (constant::CAST, &[op, _, source, ..]) => (Operator::Cast(operators::cast(op, position)?), vec![source]),
            (constant::COMPARE, &[_, left, right, predicate]) => match FloatPredicate::ALL.get(predicate as usize) {
                Some(&predicate) => (Operator::CompareFloats(predicate), vec![left, right]),
                None => (Operator::Compare(operators::int_predicate(predicate, position)?), vec![left, right]),
            },
            (constant::NEGATE, &[_, operand]) => (Operator::Negate, vec![operand]),
            (constant::SELECT, operands @ [_, _, _]) => (Operator::Select, operands.to_vec()),
            (constant::EXTRACT_ELEMENT, &[_, vector, _, index]) => (Operator::ExtractElement, vec![vector, index]),
            (constant::INSERT_ELEMENT, &[vector, lane, _, index]) => {
                (Operator::InsertElement, vec![vector, lane, index])
            }
            (constant::SHUFFLE, &[first, second, mask]) | (constant::RESIZING_SHUFFLE, &[_, first, second, mask]) => {
                (Operator::Shuffle, vec![first, second, mask])
            }
            (_, &[source, ..]) if let Some(pairs) = pointer_operands(raw) => {
                let numbers = pairs.chunks_exact(2).map(|pair| pair[1]).collect();
                (Operator::ElementPointer(self.scope.types.get(source, position)?), numbers)
            }
            _ => return Ok(None),
        }))
    }
}

/// The types and values of a `getelementptr`, in each of the forms that it has had.
fn pointer_operands(raw: Raw<'_>) -> Option<&[u64]> {
    match (raw.code, raw.operands) {
        (constant::OLD_ELEMENT_POINTER | constant::OLD_INBOUNDS_POINTER, [_, pairs @ ..])
        | (constant::ELEMENT_POINTER | constant::OLD_RANGED_POINTER, [_, _, pairs @ ..])
        | (constant::RANGED_POINTER, [_, _, ..=64, _, _, pairs @ ..]) => Some(pairs),
        _ => None,
    }
}

fn float(format: Float, words: &[u64]) -> Option<Constant> {
    let wide = |high: u64, shift: u32, low: u64| Constant::Big((u128::from(high) << shift | u128::from(low)).into());
    match (format, words) {
        (Float::Extended, &[high, low]) => Some(wide(high, 16, low & 0xffff)),
        (Float::Quad, &[low, high]) => Some(wide(high, 64, low)),
        (_, &[bits]) if format.bits() <= 64 => Some(Constant::Small(bits as i64)),
        _ => None,
    }
}

/// The value number of the function and the number of the block, if the record is a `blockaddress`.
pub(super) fn block_address(record: &Record) -> Option<(u64, u64)> {
    match record.operands[..] {
        [_, function, block] if record.code == constant::BLOCK_ADDRESS => Some((function, block)),
        _ => None,
    }
}
