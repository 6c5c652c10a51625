//! Types: integers of any width, floats, and fixed or scalable vectors of either.

use std::fmt;

/// The widest integer, in bits.
pub const MAX_INTEGER_BITS: u32 = 1 << 17;
/// The most lanes in a vector.
pub const MAX_LANES: u32 = 1 << 16;
/// The largest vector, in bits.
pub const MAX_VECTOR_BITS: u64 = 1 << 22;
/// The largest variable or stack object, in bytes.
pub const MAX_OBJECT_BYTES: u64 = 1 << 40;

crate::named_enum! {
    /// A floating-point format.
    Float {
        Half = "f16",
        BFloat = "bf16",
        Single = "f32",
        Double = "f64",
        /// The x87 format, whose integer bit is explicit.
        Extended = "f80",
        Quad = "f128",
    }
}

impl Float {
    /// The width of the whole encoding.
    pub const fn bits(self) -> u32 {
        [16, 16, 32, 64, 80, 128][self as usize]
    }

    /// The width of the exponent field.
    pub const fn exponent_bits(self) -> u32 {
        [5, 8, 8, 11, 15, 15][self as usize]
    }

    /// The significant bits of a normal number, the leading one included.
    pub const fn precision(self) -> u32 {
        [11, 8, 24, 53, 64, 113][self as usize]
    }
}

/// The type of a value, packed into one word so that comparing two is one instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
// Beside an id it then needs no padding.
#[repr(Rust, packed(4))]
pub struct Type(u64);

const WIDTH_MASK: u64 = 0xff_ffff;
const FORMAT_SHIFT: u32 = 24;
const FORMAT_MASK: u64 = 7 << FORMAT_SHIFT;
const SCALABLE: u64 = 1 << 27;
const UNIFORM: u64 = 1 << 28;
/// What the name of a uniform type starts with.
const UNIFORM_PREFIX: &str = "u_";
const LANES_SHIFT: u32 = 32;

impl Type {
    /// The type of an instruction without a result.
    pub const VOID: Self = Self(0);
    /// A condition or a carry.
    pub const I1: Self = Self::int(1);
    /// `i8`.
    pub const I8: Self = Self::int(8);
    /// `i16`.
    pub const I16: Self = Self::int(16);
    /// `i32`.
    pub const I32: Self = Self::int(32);
    /// `i64`.
    pub const I64: Self = Self::int(64);
    /// `i128`.
    pub const I128: Self = Self::int(128);
    /// LLVM's `half`.
    pub const F16: Self = Self::float(Float::Half);
    /// LLVM's `bfloat`.
    pub const BF16: Self = Self::float(Float::BFloat);
    /// LLVM's `float`.
    pub const F32: Self = Self::float(Float::Single);
    /// LLVM's `double`.
    pub const F64: Self = Self::float(Float::Double);
    /// LLVM's `x86_fp80`.
    pub const F80: Self = Self::float(Float::Extended);
    /// LLVM's `fp128`.
    pub const F128: Self = Self::float(Float::Quad);

    /// The integer of `bits` bits.
    #[inline]
    pub const fn int(bits: u32) -> Self {
        debug_assert!(bits > 0 && bits as u64 <= WIDTH_MASK);
        Self(bits as u64)
    }

    /// The float of the given format.
    #[inline]
    pub const fn float(format: Float) -> Self {
        Self(format.bits() as u64 | (format as u64 + 1) << FORMAT_SHIFT)
    }

    /// The fixed vector of `lanes` of this type's elements.
    #[inline]
    pub const fn vector(self, lanes: u32) -> Self {
        Self(self.element().0 | (lanes as u64) << LANES_SHIFT)
    }

    /// The vector of `vscale × lanes` of this type's elements.
    #[inline]
    pub const fn scalable(self, lanes: u32) -> Self {
        Self(self.vector(lanes).0 | SCALABLE)
    }

    /// The type of one lane. A scalar is its own element.
    #[inline]
    pub const fn element(self) -> Self {
        Self(self.0 & (WIDTH_MASK | FORMAT_MASK))
    }

    /// The same shape with another element.
    #[inline]
    pub const fn with_element(self, element: Self) -> Self {
        Self(self.0 & !(WIDTH_MASK | FORMAT_MASK) | element.element().0)
    }

    /// The same kind of vector, fixed or scalable, with another lane count.
    #[inline]
    pub const fn with_lanes(self, lanes: u32) -> Self {
        Self(self.vector(lanes).0 | self.0 & SCALABLE)
    }

    /// The same shape and size, with integer elements.
    #[inline]
    pub const fn as_int(self) -> Self {
        Self(self.0 & !FORMAT_MASK)
    }

    /// The width of one lane.
    #[inline]
    pub const fn element_bits(self) -> u32 {
        (self.0 & WIDTH_MASK) as u32
    }

    /// The number of lanes when `vscale` is 1. A scalar has one.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { (self.0 >> LANES_SHIFT) as u32 } else { 1 }
    }

    /// The width of all lanes when `vscale` is 1.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.element_bits() * self.lanes()
    }

    /// The bytes that a store writes when `vscale` is 1. Lanes are packed.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The format of the elements, if they are floats.
    #[inline]
    pub const fn format(self) -> Option<Float> {
        match (self.0 & FORMAT_MASK) >> FORMAT_SHIFT {
            0 => None,
            number => Some(Float::ALL[number as usize - 1]),
        }
    }

    /// Whether the elements are integers.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.0 & FORMAT_MASK == 0 && self.0 != 0
    }

    /// Whether the elements are floats.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.0 & FORMAT_MASK != 0
    }

    /// Whether this is a vector, even of one lane.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 >> LANES_SHIFT != 0
    }

    /// Whether the lane count is a multiple of `vscale`.
    #[inline]
    pub const fn is_scalable(self) -> bool {
        self.0 & SCALABLE != 0
    }

    /// On a machine with waves: the same type, held once for all lanes. Only legal IR has such types.
    #[inline]
    pub const fn uniform(self) -> Self {
        if self.0 == 0 { self } else { Self(self.0 | UNIFORM) }
    }

    /// The reverse: the type as each lane has it.
    #[inline]
    pub const fn varying(self) -> Self {
        Self(self.0 & !UNIFORM)
    }

    /// Whether it is held once for all lanes of a wave.
    #[inline]
    pub const fn is_uniform(self) -> bool {
        self.0 & UNIFORM != 0
    }

    /// The packed form, for generated tables.
    #[inline]
    pub const fn to_raw(self) -> u64 {
        self.0
    }

    /// The inverse of [`Type::to_raw`].
    #[inline]
    pub const fn from_raw(raw: u64) -> Self {
        Self(raw)
    }

    /// Reads a name such as `i37`, `f64`, `v3i32` or `nxv4f32`, if it is within the limits.
    pub fn from_name(name: &str) -> Option<Self> {
        let Some(rest) = name.strip_prefix("nxv").or(name.strip_prefix('v')) else {
            return Self::scalar_from_name(name);
        };
        let (lanes, element) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let (lanes, element) = (lanes.parse::<u32>().ok()?, Self::scalar_from_name(element)?);
        let fits = (1..=MAX_LANES).contains(&lanes) && u64::from(lanes) * u64::from(element.bits()) <= MAX_VECTOR_BITS;
        fits.then(|| if name.starts_with('v') { element.vector(lanes) } else { element.scalable(lanes) })
    }

    /// The same, where the name may also be that of a uniform type, such as `u_i32`.
    pub fn from_register_name(name: &str) -> Option<Self> {
        match name.strip_prefix(UNIFORM_PREFIX) {
            Some(rest) => Self::scalar_from_name(rest).map(Self::uniform),
            None => Self::from_name(name),
        }
    }

    fn scalar_from_name(name: &str) -> Option<Self> {
        match name.strip_prefix('i') {
            Some(bits) => bits.parse().ok().filter(|bits| (1..=MAX_INTEGER_BITS).contains(bits)).map(Self::int),
            None => Float::from_name(name).map(Self::float),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_uniform() {
            f.write_str(UNIFORM_PREFIX)?;
        }
        if self.is_vector() {
            write!(f, "{}v{}", if self.is_scalable() { "nx" } else { "" }, self.lanes())?;
        }
        match self.format() {
            Some(format) => f.write_str(format.name()),
            None if *self == Self::VOID => f.write_str("void"),
            None => write!(f, "i{}", self.element_bits()),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align {
    /// The base-two logarithm.
    pub log2: u8,
}

impl Align {
    /// The largest power of two that divides `bytes`.
    #[inline]
    pub const fn of(bytes: u64) -> Self {
        Self { log2: (bytes | 1 << 32).trailing_zeros() as u8 }
    }

    /// The alignment in bytes.
    #[inline]
    pub const fn bytes(self) -> u64 {
        1 << self.log2
    }

    /// The alignment of an address `offset` bytes further on.
    #[inline]
    pub fn at(self, offset: u64) -> Self {
        self.min(Self::of(offset))
    }

    /// Rounds `offset` up to this alignment.
    #[inline]
    pub const fn round_up(self, offset: u64) -> u64 {
        offset.next_multiple_of(self.bytes())
    }
}
