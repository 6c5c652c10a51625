//! LLVM's data layout string: the sizes and alignments that a target gives to types.

use kerf_ir::{Addressing, Align, Memory, Type};

/// How a target lays types out in memory.
#[derive(Clone, Debug)]
pub struct DataLayout {
    /// The width of a pointer and the byte order.
    pub addressing: Addressing,
    pub(crate) program_space: u16,
    /// The address space of an `alloca` for which bitcode names none.
    pub(crate) stack_space: u16,
    pointer_align: Align,
    /// The width in bits and the alignment of the pointers of each other address space that the layout names.
    other_pointers: Vec<(u16, u32, Align)>,
    pub(crate) struct_align: Align,
    /// Each of these lists has widths in bits with their alignments, the latest rule for a width last.
    integers: Vec<(u32, Align)>,
    floats: Vec<(u32, Align)>,
    vectors: Vec<(u32, Align)>,
}

impl Default for DataLayout {
    fn default() -> Self {
        Self {
            addressing: Addressing::default(),
            program_space: 0,
            stack_space: 0,
            pointer_align: Align::of(8),
            other_pointers: Vec::new(),
            struct_align: Align::of(1),
            integers: vec![(8, Align::of(1)), (16, Align::of(2)), (32, Align::of(4)), (64, Align::of(4))],
            floats: Vec::new(),
            vectors: Vec::new(),
        }
    }
}

impl DataLayout {
    /// Reads a string such as `e-p:32:32-i64:64`, if it is well formed.
    pub fn parse(text: &str) -> Option<Self> {
        let mut layout = Self::default();
        for rule in text.split('-').filter(|rule| !rule.is_empty()) {
            let (kind, rest) = rule.split_at_checked(1)?;
            let number = |index| rest.split(':').nth(index)?.parse::<u32>().ok();
            let align = |index| number(index).map(|bits| Align::of(u64::from(bits / 8).max(1)));
            match kind {
                "e" | "E" => layout.addressing.big_endian = kind == "E",
                "P" => layout.program_space = rest.parse().ok().filter(|&space| space <= Memory::MAX_SPACE)?,
                "A" => layout.stack_space = rest.parse().ok().filter(|&space| space <= Memory::MAX_SPACE)?,
                "p" if number(0).unwrap_or(0) == 0 => {
                    layout.addressing.pointer = Type::int(number(1).filter(|bits| matches!(bits, 16 | 32 | 64))?);
                    layout.pointer_align = align(2)?;
                }
                "p" => layout.other_pointers.push((
                    number(0)?.try_into().ok()?,
                    number(1).filter(|bits| (8..=256).contains(bits))?,
                    align(2)?,
                )),
                "a" => layout.struct_align = align(1)?,
                "i" => layout.integers.push((number(0)?, align(1)?)),
                "f" => layout.floats.push((number(0)?, align(1)?)),
                "v" => layout.vectors.push((number(0)?, align(1)?)),
                _ => {}
            }
        }
        layout.integers.reverse();
        layout.integers.sort_by_key(|&(bits, _)| bits);
        layout.integers.dedup_by_key(|&mut (bits, _)| bits);
        Some(layout)
    }

    /// The integer that a pointer into an address space is, and its alignment.
    #[inline]
    pub(crate) fn pointer(&self, space: u16) -> (Type, Align) {
        let own = (space != 0).then(|| self.other_pointers.iter().rfind(|&&(known, ..)| known == space)).flatten();
        own.map_or((self.addressing.pointer, self.pointer_align), |&(_, bits, align)| (Type::int(bits), align))
    }

    /// The alignment of an integer, float or vector.
    pub(crate) fn align(&self, ty: Type) -> Align {
        if ty.is_int() && !ty.is_vector() {
            let next_wider = self.integers.iter().find(|&&(bits, _)| bits >= ty.bits());
            return next_wider.or(self.integers.last()).expect("a layout has rules for integers").1;
        }
        let rules = if ty.is_vector() { &self.vectors } else { &self.floats };
        let natural = Align::of(u64::from(ty.bytes()).next_power_of_two());
        rules.iter().rfind(|&&(bits, _)| bits == ty.bits()).map_or(natural, |&(_, align)| align)
    }
}
