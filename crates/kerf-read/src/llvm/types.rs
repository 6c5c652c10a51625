//! LLVM's types and their layout in memory. Aggregates are interned by structure, so equal types compare equal.

use kerf_ir::{Align, MAX_INTEGER_BITS, MAX_LANES, MAX_VECTOR_BITS, Position, Type};
use rustc_hash::FxHashMap;

use super::{DataLayout, MAX_NESTING};
use crate::{Result, fail};

/// One of LLVM's types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ty {
    /// What a number, a pointer or a vector of either is in Kerf's IR. Otherwise [`Type::VOID`].
    pub leaf: Type,
    /// A pointer's address space, one of the tags below, or [`FIRST_AGGREGATE`] plus an index into [`Types`].
    tag: u32,
}

const NUMBER: u32 = kerf_ir::Memory::MAX_SPACE as u32 + 1;
const FIRST_AGGREGATE: u32 = NUMBER + 5;

impl Ty {
    pub const VOID: Self = Self { leaf: Type::VOID, tag: NUMBER + 1 };
    pub const METADATA: Self = Self { leaf: Type::VOID, tag: NUMBER + 2 };
    pub const TOKEN: Self = Self { leaf: Type::VOID, tag: NUMBER + 3 };
    /// A struct whose fields are not known.
    pub const OPAQUE: Self = Self { leaf: Type::VOID, tag: NUMBER + 4 };
    pub const I1: Self = Self::number(Type::I1);
    pub const I8: Self = Self::number(Type::I8);

    /// An integer, a float or a vector of either.
    pub const fn number(leaf: Type) -> Self {
        Self { leaf, tag: NUMBER }
    }

    #[inline]
    pub fn int(bits: u64, position: Position) -> Result<Self> {
        if bits == 0 || bits > u64::from(MAX_INTEGER_BITS) {
            return fail(position, format_args!("an integer has from 1 to {MAX_INTEGER_BITS} bits"));
        }
        Ok(Self::number(Type::int(bits as u32)))
    }

    pub fn vector(self, lanes: u64, scalable: bool, position: Position) -> Result<Self> {
        if !self.is_leaf() || self.leaf.is_vector() {
            return fail(position, "the lanes of a vector are integers, floats or pointers");
        }
        if lanes == 0 || lanes > u64::from(MAX_LANES) {
            return fail(position, format_args!("a vector has from 1 to {MAX_LANES} lanes"));
        }
        if lanes * u64::from(self.leaf.bits()) > MAX_VECTOR_BITS {
            return fail(position, format_args!("a vector has at most {MAX_VECTOR_BITS} bits"));
        }
        let leaf = if scalable { self.leaf.scalable(lanes as u32) } else { self.leaf.vector(lanes as u32) };
        Ok(Self { leaf, ..self })
    }

    /// The type of one lane.
    pub fn element(self) -> Self {
        Self { leaf: self.leaf.element(), ..self }
    }

    /// Whether a value of this type is one value in Kerf's IR.
    pub fn is_leaf(self) -> bool {
        self.tag <= NUMBER
    }

    /// Whether this is a pointer or a vector of pointers.
    pub fn is_pointer(self) -> bool {
        self.tag < NUMBER
    }

    /// Whether this is an integer, a float or a vector of either.
    pub fn is_number(self) -> bool {
        self.tag == NUMBER
    }

    /// Whether this is an integer or a vector of integers.
    pub fn is_int(self) -> bool {
        self.is_number() && self.leaf.is_int()
    }

    pub fn is_aggregate(self) -> bool {
        self.tag >= FIRST_AGGREGATE
    }

    /// A pointer's address space.
    pub fn space(self) -> u16 {
        self.tag as u16
    }
}

/// The address space with a number.
pub(crate) fn address_space(number: u64, position: Position) -> Result<u16> {
    match u16::try_from(number) {
        Ok(space @ (270 | 271)) => fail(position, format_args!("`__ptr32` (address space {space}) is not supported")),
        Ok(space @ ..=kerf_ir::Memory::MAX_SPACE) => Ok(space),
        _ => fail(position, format_args!("address spaces end at {}", kerf_ir::Memory::MAX_SPACE)),
    }
}

/// What makes one aggregate differ from another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Array { element: Ty, count: u64 },
    Struct { fields: Vec<Ty>, packed: bool },
}

/// A field of a struct or an element of an array.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub ty: Ty,
    pub offset: u64,
    /// How many of the aggregate's leaves come before it.
    pub first_leaf: u64,
}

/// The room that a type takes in memory.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Footprint {
    /// The distance between two in an array.
    pub size: u64,
    pub align: Align,
    /// Whether the size, and the offset of any member, is a multiple of `vscale`.
    pub scalable: bool,
}

#[derive(Clone, Debug)]
struct Aggregate {
    shape: Shape,
    fields: Vec<Member>,
    /// Missing if it holds an opaque struct.
    footprint: Option<Footprint>,
    leaves: u64,
    depth: u32,
}

/// The aggregate types seen so far. Each worker extends a copy of the module's.
#[derive(Clone, Debug)]
pub(crate) struct Types {
    pub layout: DataLayout,
    aggregates: Vec<Aggregate>,
    interned: FxHashMap<Shape, Ty>,
}

impl Types {
    pub fn new(layout: DataLayout) -> Self {
        Self { layout, aggregates: Vec::new(), interned: FxHashMap::default() }
    }

    pub fn pointer(&self, space: u16) -> Ty {
        Ty { leaf: self.layout.pointer(space).0, tag: space.into() }
    }

    /// The aggregate of the given shape.
    pub fn intern(&mut self, shape: Shape, position: Position) -> Result<Ty> {
        if let Some(&ty) = self.interned.get(&shape) {
            return Ok(ty);
        }
        let members = match &shape {
            Shape::Array { element, .. } => std::slice::from_ref(element),
            Shape::Struct { fields, .. } => fields,
        };
        if let Some(&member) = members.iter().find(|&&ty| !ty.is_leaf() && !ty.is_aggregate() && ty != Ty::OPAQUE) {
            return fail(position, format_args!("an aggregate cannot hold `{}`", self.describe(member)));
        }
        let depth = 1 + members.iter().filter_map(|&ty| self.aggregate(ty)).map(|inner| inner.depth).max().unwrap_or(0);
        if depth > MAX_NESTING {
            return fail(position, format_args!("types nest at most {MAX_NESTING} deep"));
        }
        let is_sized = members.iter().all(|&ty| self.footprint(ty).is_some());
        let Some((fields, footprint, leaves)) = self.lay_out(&shape) else {
            return fail(position, "the size of this type does not fit in 64 bits");
        };
        let ty = Ty { leaf: Type::VOID, tag: FIRST_AGGREGATE + self.aggregates.len() as u32 };
        self.interned.insert(shape.clone(), ty);
        self.aggregates.push(Aggregate { shape, fields, footprint: is_sized.then_some(footprint), leaves, depth });
        Ok(ty)
    }

    /// The fields, footprint and leaf count of an aggregate, unless its size overflows.
    fn lay_out(&self, shape: &Shape) -> Option<(Vec<Member>, Footprint, u64)> {
        let (fields, packed) = match shape {
            Shape::Struct { fields, packed } => (fields, *packed),
            &Shape::Array { element, count } => {
                let each = self.footprint(element).unwrap_or_default();
                let footprint = Footprint { size: each.size.checked_mul(count)?, ..each };
                return Some((Vec::new(), footprint, self.leaf_count(element).checked_mul(count)?));
            }
        };
        let (mut members, mut whole, mut leaves) = (Vec::new(), Footprint::default(), 0u64);
        for &ty in fields {
            let field = self.footprint(ty).unwrap_or_default();
            let align = if packed { Align::default() } else { field.align };
            let offset = whole.size.checked_next_multiple_of(align.bytes())?;
            members.push(Member { ty, offset, first_leaf: leaves });
            whole.size = offset.checked_add(field.size)?;
            whole.align = whole.align.max(align).max(if packed { align } else { self.layout.struct_align });
            whole.scalable |= field.scalable;
            leaves = leaves.checked_add(self.leaf_count(ty))?;
        }
        whole.size = whole.size.checked_next_multiple_of(whole.align.bytes())?;
        Some((members, whole, leaves))
    }

    fn aggregate(&self, ty: Ty) -> Option<&Aggregate> {
        self.aggregates.get(ty.tag.checked_sub(FIRST_AGGREGATE)? as usize)
    }

    pub fn shape(&self, ty: Ty) -> Option<&Shape> {
        self.aggregate(ty).map(|aggregate| &aggregate.shape)
    }

    fn footprint(&self, ty: Ty) -> Option<Footprint> {
        if !ty.is_leaf() {
            return self.aggregate(ty)?.footprint;
        }
        let is_one_pointer = ty.is_pointer() && !ty.leaf.is_vector();
        let align = if is_one_pointer { self.layout.pointer(ty.space()).1 } else { self.layout.align(ty.leaf) };
        Some(Footprint { size: align.round_up(ty.leaf.bytes().into()), align, scalable: ty.leaf.is_scalable() })
    }

    /// Whether the size of a type is a multiple of `vscale`.
    pub fn is_scalable(&self, ty: Ty) -> bool {
        ty.leaf.is_scalable() || ty.is_aggregate() && self.footprint(ty).is_some_and(|footprint| footprint.scalable)
    }

    /// The footprint of a type that must have one.
    #[inline]
    pub fn sized(&self, ty: Ty, position: Position) -> Result<Footprint> {
        match self.footprint(ty) {
            Some(footprint) => Ok(footprint),
            None => fail(position, format_args!("`{}` has no size", self.describe(ty))),
        }
    }

    /// How many values of Kerf's IR one value of the type is.
    pub fn leaf_count(&self, ty: Ty) -> u64 {
        self.aggregate(ty).map_or(ty.is_leaf().into(), |aggregate| aggregate.leaves)
    }

    /// The field or element with the given index, if there is one.
    pub fn member(&self, ty: Ty, index: u64) -> Option<Member> {
        let aggregate = self.aggregate(ty)?;
        match aggregate.shape {
            Shape::Struct { .. } => aggregate.fields.get(usize::try_from(index).ok()?).copied(),
            Shape::Array { element, count } => (index < count).then(|| Member {
                ty: element,
                offset: index * self.footprint(element).unwrap_or_default().size,
                first_leaf: index * self.leaf_count(element),
            }),
        }
    }

    /// Where a field is, if `ty` is a struct of a fixed size that has it.
    #[inline]
    pub fn field_offset(&self, ty: Ty, index: u64) -> Option<u64> {
        let aggregate = self.aggregate(ty).filter(|own| own.footprint.is_some_and(|footprint| !footprint.scalable))?;
        Some(aggregate.fields.get(usize::try_from(index).ok()?)?.offset)
    }

    /// Appends each leaf of a value at `offset`, with its own offset.
    pub fn flatten(&self, ty: Ty, offset: u64, leaves: &mut Vec<(Type, u64)>) {
        if ty.is_leaf() {
            leaves.push((ty.leaf, offset));
        } else if self.leaf_count(ty) != 0 {
            for member in (0..).map_while(|index| self.member(ty, index)) {
                self.flatten(member.ty, offset + member.offset, leaves);
            }
        }
    }

    /// The type as LLVM writes it, with inner aggregates left out.
    pub fn describe(&self, ty: Ty) -> String {
        let inner = |ty: Ty| if ty.is_aggregate() { "...".to_owned() } else { self.describe(ty) };
        match self.shape(ty) {
            Some(&Shape::Array { element, count }) => format!("[{count} x {}]", inner(element)),
            Some(Shape::Struct { fields, packed }) => {
                let fields = fields.iter().map(|&field| inner(field)).collect::<Vec<_>>().join(", ");
                if *packed { format!("<{{ {fields} }}>") } else { format!("{{ {fields} }}") }
            }
            None if ty.leaf.is_vector() => {
                let scale = if ty.leaf.is_scalable() { "vscale x " } else { "" };
                format!("<{scale}{} x {}>", ty.leaf.lanes(), inner(ty.element()))
            }
            None if ty.is_pointer() && ty.space() != 0 => format!("ptr addrspace({})", ty.space()),
            None if ty.is_pointer() => "ptr".to_owned(),
            None if ty.is_int() => ty.leaf.to_string(),
            None => match (ty, ty.leaf.format()) {
                (_, Some(format)) => ["half", "bfloat", "float", "double", "x86_fp80", "fp128"][format as usize],
                (Ty::VOID, _) => "void",
                (Ty::METADATA, _) => "metadata",
                (Ty::TOKEN, _) => "token",
                _ => "opaque",
            }
            .to_owned(),
        }
    }

    /// Refuses a value whose type is not the one needed.
    #[inline]
    pub fn expect(&self, found: Ty, expected: Ty, position: Position) -> Result<()> {
        if found == expected { Ok(()) } else { self.mismatch(found, expected, position) }
    }

    #[cold]
    fn mismatch(&self, found: Ty, expected: Ty, position: Position) -> Result<()> {
        fail(
            position,
            format_args!("expected a value of type `{}`, found `{}`", self.describe(expected), self.describe(found)),
        )
    }
}
