//! What features ask of code, beyond the choice of instructions.

use super::FeatureSet;

/// What a set of features changes in its architecture's convention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Restrictions {
    /// Whether no access may be wider than its alignment.
    pub is_strictly_aligned: bool,
    /// Where floats travel.
    pub floats: Floats,
    /// The most bits of a vector that travels as in LLVM's code, if wider ones take registers that Kerf does not use.
    pub widest_vector: Option<u32>,
}

/// Where floats travel in calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Floats {
    /// As the convention says.
    #[default]
    Usual,
    /// The same, but there is no x87 stack.
    WithoutX87,
    /// In general registers, also to and from libgcc, which computes them.
    Soft,
    /// Nowhere: LLVM's code would keep them in what is left of the float registers, which Kerf does not use.
    Unpassable,
}

impl FeatureSet {
    /// The names of the registers that code must leave alone.
    pub fn reserved_registers(&self) -> impl Iterator<Item = &'static str> {
        self.iter().filter_map(|name| name.strip_prefix("reserve-")).filter(|name| name.ends_with(char::is_numeric))
    }
}
