//! Which registers hold a value of a given type.

use kerf_ir::Type;

use crate::Contract;

/// The parts of a value. A vector whose parts are scalars has each lane's parts in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    /// The register type of every part.
    pub part: Type,
    /// The number of parts.
    pub count: u32,
}

impl Contract {
    /// The layout of a type. Only a vector of `i1` may also have others, which differ in the width of a lane.
    #[inline(always)]
    pub(crate) fn layout(&self, ty: Type) -> Layout {
        if self.is_register(ty) { Layout { part: ty, count: 1 } } else { self.other_layout(ty) }
    }

    #[inline(never)]
    fn other_layout(&self, ty: Type) -> Layout {
        if ty.is_scalable() {
            self.scalable_layout(ty)
        } else if ty.is_vector() {
            self.vector_layout(ty)
        } else {
            self.integer_layout(ty.bits())
        }
    }

    /// Whether a type is a vector that vector registers hold.
    pub(crate) fn is_packed(&self, ty: Type) -> bool {
        ty.is_vector() && self.layout(ty).part.is_vector()
    }

    /// A float that no register holds is an integer, too.
    fn integer_layout(&self, bits: u32) -> Layout {
        let exact = Type::int(bits);
        if self.is_register(exact) {
            Layout { part: exact, count: 1 }
        } else if let Some(part) = self.integers().find(|ty| ty.bits() > bits) {
            Layout { part, count: 1 }
        } else {
            Layout { part: self.word, count: bits.div_ceil(self.word.bits()) }
        }
    }

    fn vector_layout(&self, ty: Type) -> Layout {
        match self.container(ty) {
            Some(container) => self.packed_layout(container, ty.lanes()),
            None => {
                let lane = self.layout(ty.element());
                Layout { part: lane.part, count: lane.count * ty.lanes() }
            }
        }
    }

    /// The register with the fewest lanes that holds them all, or as many of that with the most as it takes.
    fn scalable_layout(&self, ty: Type) -> Layout {
        let is_own = |register: &Type| register.element() == ty.element();
        let keeps_element = (ty.is_float() || ty.element() == Type::I1) && self.scalables().any(|own| is_own(&own));
        let bits = ty.element_bits().clamp(8, self.word.bits());
        let holds = |own: &Type| if keeps_element { is_own(own) } else { own.is_int() && own.element_bits() >= bits };
        let enough =
            self.scalables().filter(holds).filter(|own| own.lanes() >= ty.lanes()).min_by_key(|own| own.lanes());
        let part = enough.or_else(|| self.scalables().filter(holds).max_by_key(|own| own.lanes()));
        let part = part.expect("a machine with scalable registers has some for words");
        Layout { part, count: ty.lanes().div_ceil(part.lanes()) * self.planes(ty) }
    }

    /// How many registers share each lane of a scalable vector.
    #[inline]
    pub(crate) fn planes(&self, ty: Type) -> u32 {
        if ty.is_scalable() { ty.element_bits().div_ceil(self.word.bits()) } else { 1 }
    }

    /// The narrowest register that holds all the lanes, or as many of the widest as it takes.
    pub(crate) fn packed_layout(&self, container: Type, lanes: u32) -> Layout {
        let candidates = || self.vectors().filter(|ty| ty.element() == container);
        let part = candidates().find(|ty| ty.lanes() >= lanes).or(candidates().next_back());
        let part = part.expect("a container is the element of a register type");
        Layout { part, count: lanes.div_ceil(part.lanes()) }
    }

    /// The element of the vector registers that hold a vector's lanes, if any do.
    fn container(&self, ty: Type) -> Option<Type> {
        let element = ty.element();
        if ty.lanes() == 1 {
            return None;
        }
        // In the integer registers, packing a lane costs as much as an operation on it, so only full registers pay.
        if self.has_vectors_in_words {
            let is_filled = |vector: Type| vector.element() == element && ty.lanes().is_multiple_of(vector.lanes());
            return self.vectors().any(is_filled).then_some(element);
        }
        if self.vectors().any(|vector| vector.element() == element) {
            return Some(element);
        }
        // A mask starts out as wide as would fill a register.
        let narrowest_register = self.vectors().next()?.bits();
        let filling = if element == Type::I1 { narrowest_register / ty.lanes().next_power_of_two() } else { 0 };
        let integers = self.vectors().map(Type::element).filter(|lane| lane.is_int());
        integers.filter(|lane| lane.bits() >= element.bits().max(filling)).min()
    }

    /// The integer, or vector of integers, that fills the registers of `ty` without padding bits.
    pub(crate) fn full(&self, ty: Type) -> Type {
        let layout = self.layout(ty);
        let bits = match (ty.is_vector(), layout.part.is_vector()) {
            (_, true) => layout.part.element_bits() * self.planes(ty),
            (true, false) => layout.part.bits() * layout.count / ty.lanes(),
            (false, false) => layout.part.bits() * layout.count,
        };
        ty.with_element(Type::int(bits))
    }
}
