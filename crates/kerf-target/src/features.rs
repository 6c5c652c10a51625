//! Optional features, and the processors that have them.

use crate::Description;

/// A set of a description's features, a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Features(pub u64);

/// Features that must be present, and features that must be absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Requirement {
    /// The features that must be present.
    pub present: u64,
    /// The features that must be absent.
    pub absent: u64,
}

impl Requirement {
    /// Holds everywhere.
    pub const NONE: Self = Self { present: 0, absent: 0 };

    /// Whether it holds for `features`.
    #[inline]
    pub const fn holds(self, features: Features) -> bool {
        features.0 & self.present == self.present && features.0 & self.absent == 0
    }

    /// Holds where both hold.
    pub const fn and(self, other: Self) -> Self {
        Self { present: self.present | other.present, absent: self.absent | other.absent }
    }

    /// Whether `other` holds wherever this does.
    pub const fn implies(self, other: Self) -> bool {
        other.present & !self.present == 0 && other.absent & !self.absent == 0
    }
}

/// An optional part of the instruction set.
#[derive(Clone, Copy, Debug)]
pub struct Feature {
    /// LLVM's name for it.
    pub name: &'static str,
    /// Itself, and every feature that it builds on.
    pub implies: Features,
}

/// A named set of features.
#[derive(Clone, Copy, Debug)]
pub struct Processor {
    /// LLVM's name for it.
    pub name: &'static str,
    /// What it has.
    pub features: Features,
}

impl Description {
    /// The features of the processor called `name`.
    pub fn processor(&self, name: &str) -> Option<Features> {
        self.processors.iter().find(|processor| processor.name == name).map(|processor| processor.features)
    }

    /// Applies a list such as `+avx2,-fma`. A feature that the description does not know changes nothing.
    pub fn adjust(&self, mut features: Features, changes: &str) -> Features {
        for change in changes.split(',') {
            let name = change.trim_start_matches(['+', '-']);
            let Some(bit) = self.features.iter().position(|feature| feature.name == name) else { continue };
            if !change.starts_with('-') {
                features.0 |= self.features[bit].implies.0;
                continue;
            }
            for (dependent, feature) in self.features.iter().enumerate() {
                if feature.implies.0 >> bit & 1 != 0 {
                    features.0 &= !(1 << dependent);
                }
            }
        }
        features
    }
}
