//! Sets of LLVM's target features. As in LLVM, turning a feature on brings along what it implies, and turning it off
//! takes away what implies it.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{Restrictions, Row};
use crate::Verdict::{self, Harmless, Honoured, Refused};

pub(super) const SELECTED: Verdict = Honoured("code uses its instructions");
pub(super) const UNUSED: Verdict =
    Harmless("it permits instructions that only an intrinsic or assembly asks for; what it implies counts");
pub(super) const TUNING: Verdict = Harmless("it bears only on speed");
pub(super) const RETIRED: Verdict = Harmless("front ends on an earlier LLVM pass it, and LLVM 22 ignores it too");

/// About as many features as an architecture has, so that its index seldom grows.
const MOST_FEATURES: usize = 400;

/// Each feature on the left implies all those on the right. Only what bears on Kerf's output is listed.
pub(super) type Implication = (&'static str, &'static str);

/// All the features that LLVM knows for one architecture.
#[derive(Debug)]
pub struct FeatureTable {
    pub(super) title: &'static str,
    pub(super) rows: &'static [Row],
    pub(super) implications: &'static [Implication],
    /// The feature that names the other width of the architecture.
    pub(super) other_width: Option<&'static str>,
    /// The features without which Kerf makes no code, with spaces between them.
    pub(super) essentials: &'static str,
    /// Says what a set asks, and takes from it what that rules out.
    pub(super) restrict: fn(&mut FeatureSet) -> Restrictions,
    /// Every feature by its name. It is made when the first is looked up.
    pub(super) index: OnceLock<FxHashMap<&'static str, Entry>>,
}

#[derive(Debug)]
pub(super) struct Entry {
    name: &'static str,
    verdict: &'static Verdict,
    implies: &'static str,
}

impl FeatureTable {
    pub(super) const fn new(
        title: &'static str,
        rows: &'static [Row],
        implications: &'static [Implication],
        restrict: fn(&mut FeatureSet) -> Restrictions,
    ) -> Self {
        Self { title, rows, implications, other_width: None, essentials: "", restrict, index: OnceLock::new() }
    }

    pub(super) const fn needing(mut self, essentials: &'static str) -> Self {
        self.essentials = essentials;
        self
    }

    pub(super) const fn excluding(mut self, other_width: &'static str) -> Self {
        self.other_width = Some(other_width);
        self
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        let index = self.index.get_or_init(|| {
            let mut index = FxHashMap::with_capacity_and_hasher(MOST_FEATURES, Default::default());
            for row in self.rows {
                index.extend(row.names().map(|name| (name, Entry { name, verdict: &row.verdict, implies: "" })));
            }
            for &(names, implied) in self.implications {
                for name in names.split(' ') {
                    index.get_mut(name).expect("a feature that implies others has a verdict").implies = implied;
                }
            }
            index
        });
        index.get(name)
    }

    /// What Kerf does if the feature is on, unless LLVM has none of that name.
    pub fn verdict(&self, name: &str) -> Option<Verdict> {
        match self.other_width == Some(name) {
            true => Some(Refused("the triple has the other width")),
            false => self.entry(name).map(|entry| *entry.verdict),
        }
    }

    /// The names of all features.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.rows.iter().flat_map(Row::names)
    }
}

/// The features that are on. It holds all that any of them implies.
#[derive(Clone, Debug)]
pub struct FeatureSet {
    table: &'static FeatureTable,
    on: BTreeSet<&'static str>,
    /// The function's `prefer-vector-width`.
    pub preferred_vector_bits: Option<u32>,
    /// Its `min-legal-vector-width`.
    pub needed_vector_bits: Option<u32>,
}

impl PartialEq for FeatureSet {
    fn eq(&self, other: &Self) -> bool {
        self.on == other.on
    }
}

impl FeatureSet {
    /// Only the features without which Kerf makes no code.
    pub fn new(table: &'static FeatureTable) -> Self {
        let on = table.essentials.split_terminator(' ').collect();
        Self { table, on, preferred_vector_bits: None, needed_vector_bits: None }
    }

    /// Whether a feature is on.
    pub fn has(&self, name: &str) -> bool {
        self.on.contains(name)
    }

    /// The features that are on, in the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = &'static str> {
        self.on.iter().copied()
    }

    /// Turns a feature on, and says whether LLVM knows it.
    pub fn enable(&mut self, name: &str) -> bool {
        let Some(entry) = self.table.entry(name) else { return false };
        if self.on.insert(entry.name) {
            entry.implies.split_terminator(' ').for_each(|implied| _ = self.enable(implied));
        }
        true
    }

    /// Turns a feature off.
    pub fn disable(&mut self, name: &str) {
        if self.on.remove(name) {
            let needs_it = |other: &&str| {
                self.table.entry(other).is_some_and(|entry| entry.implies.split(' ').any(|implied| implied == name))
            };
            let dependents: Vec<_> = self.iter().filter(needs_it).collect();
            dependents.into_iter().for_each(|dependent| self.disable(dependent));
        }
    }

    /// Applies a list such as `+avx2,-fma`. The error is a feature that it turns on and that LLVM does not know. To turn
    /// such a one off changes nothing, since no code uses it.
    pub fn apply<'a>(&mut self, changes: &'a str) -> Result<(), &'a str> {
        for change in changes.split(',').map(str::trim).filter(|change| !change.is_empty()) {
            let name = change.trim_start_matches(['+', '-']);
            if change.starts_with('-') {
                self.disable(name);
            } else if !self.enable(name) && !self.enable(&name.to_ascii_lowercase()) {
                return Err(name);
            }
        }
        Ok(())
    }

    /// What the set asks of code once all changes are made. The error names a feature that Kerf refuses, or needs.
    pub fn settle(&mut self) -> Result<Restrictions, String> {
        for name in self.iter() {
            if let Some(Refused(reason)) = self.table.verdict(name) {
                return Err(format!("the feature `+{name}` is not supported: {reason}"));
            }
        }
        match self.table.essentials.split_terminator(' ').find(|name| !self.has(name)) {
            Some(name) => Err(format!("the feature `-{name}` is not supported: all of Kerf's code needs it")),
            None => Ok((self.table.restrict)(self)),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::machine::{FeatureSet, Floats, features_of};

    fn x86(changes: &str) -> FeatureSet {
        let mut features = FeatureSet::new(features_of("x86_64").unwrap());
        features.apply(changes).unwrap();
        features
    }

    #[test]
    fn a_feature_comes_with_what_it_implies_and_goes_with_what_implies_it() {
        assert!(x86("+avx10.2").has("sse"));
        assert_eq!(x86("+avx512f,+popcnt,-sse2").iter().collect::<Vec<_>>(), ["popcnt", "sse"]);
    }

    #[test]
    fn floats_are_soft_only_if_no_register_could_hold_them() {
        for (changes, floats) in [
            ("+x87,+sse2", Floats::Usual),
            ("+sse2", Floats::WithoutX87),
            ("+x87", Floats::Unpassable),
            ("+sse", Floats::Unpassable),
            ("", Floats::Soft),
            ("+x87,+avx,+soft-float", Floats::Soft),
        ] {
            assert_eq!(x86(changes).settle().unwrap().floats, floats, "{changes}");
        }
    }

    #[test]
    fn long_vectors_are_used_unless_short_ones_are_preferred_and_enough() {
        for (changes, preferred, needed, is_used) in [
            ("+avx512vl,+prefer-256-bit", None, Some(256), false),
            ("+avx512vl,+prefer-256-bit", None, Some(512), true),
            ("+avx512vl,+prefer-256-bit", None, None, true),
            ("+avx512vl,+prefer-256-bit", Some(512), Some(0), true),
            ("+avx512vl", Some(256), Some(0), false),
            ("+avx512vl", None, Some(0), true),
            ("+avx512f", Some(256), Some(0), true),
            ("+avx2,+evex512", None, None, false),
        ] {
            let mut features = x86(changes);
            (features.preferred_vector_bits, features.needed_vector_bits) = (preferred, needed);
            features.settle().unwrap();
            assert_eq!(features.has("evex512"), is_used, "{changes} {preferred:?} {needed:?}");
        }
    }

    #[test]
    fn each_feature_has_one_verdict_and_implies_only_known_ones() {
        for table in
            ["x86_64", "aarch64", "riscv64", "avr", "sparc", "powerpcspe"].map(|name| features_of(name).unwrap())
        {
            let mut names: Vec<_> = table.names().collect();
            names.sort_unstable();
            assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
            let mut implied = table.implications.iter().flat_map(|(_, implied)| implied.split(' '));
            assert_eq!(implied.find(|name| table.verdict(name).is_none()), None);
        }
    }
}
