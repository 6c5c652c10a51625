//! From a processor and a list of LLVM's features to the description's features, and to the convention that they allow.

use kerf_ir::{Float, ModuleSettings, ProcessorChoice};
use kerf_target::{Convention, Feature, Features, RegisterSet};
use kerf_verdict::machine::{FeatureSet, Floats, Restrictions, features_of};

use super::{MODE, Machine};
use crate::Options;

/// How the features start that come from the processor to tune for.
const PREFERENCE: &str = "prefer-";

/// All that follows from a processor and its features.
#[derive(Clone)]
pub(super) struct FeatureChoice {
    /// The description's features.
    pub features: Features,
    /// LLVM's, if Kerf has its list of them for this machine.
    pub named: Option<FeatureSet>,
    pub restrictions: Restrictions,
    pub reserved: RegisterSet,
    /// Whether only floats and vectors may be in their registers.
    pub is_float_explicit: bool,
}

impl FeatureChoice {
    /// Whether two choices lead to the same instructions.
    pub fn compiles_as(&self, other: &Self) -> bool {
        let essence = |choice: &Self| (choice.features, choice.restrictions, choice.reserved, choice.is_float_explicit);
        essence(self) == essence(other)
    }
}

impl Machine {
    /// The features of the processor that is assumed where none is named.
    pub(super) fn baseline(&self) -> Features {
        let default = self.description().identity.default_processor;
        self.description().processor(default).expect("a target has its default processor")
    }

    fn processor(&self, name: &str) -> Result<Features, String> {
        match (name, self.architecture.host_features) {
            ("" | "generic", _) => Ok(self.baseline()),
            ("native", Some(detect)) => Ok(self.description().adjust(self.baseline(), &detect().join(","))),
            _ => self.description().processor(name).ok_or_else(|| {
                format!("`{}` has no processor `{}`; `-mcpu=help` lists them", self.name(), name.escape_debug())
            }),
        }
    }

    /// A function's own processor counts before that of the options, and their features after its own.
    pub(super) fn choose_features(&self, own: &ProcessorChoice, options: &Options) -> Result<FeatureChoice, String> {
        let name = if own.name.is_empty() { options.processor.as_deref().unwrap_or("") } else { &own.name };
        let first = if own.features.is_empty() { &options.fallback_features } else { &own.features };
        let (description, processor) = (self.description(), self.processor(name)?);
        let unknown = |name: &str| format!("`{}` has no feature `{}`", self.name(), name.escape_debug());
        let described = || description.adjust(description.adjust(processor, first), &options.features);
        let table = features_of(self.name());
        // A feature that a description from elsewhere has, and LLVM does not.
        let is_private = |name: &str| {
            options.described.is_some()
                && description.features.iter().any(|feature| feature.name == name)
                && table.is_none_or(|table| table.verdict(name).is_none())
        };
        let changes = first.split(',').chain(options.features.split(',')).map(str::trim);
        let mut changes =
            changes.filter(|change| !change.is_empty() && !is_private(change.trim_start_matches(['+', '-'])));
        let Some(table) = table else {
            if let Some(change) = changes.find(|change| !change.starts_with('-') && options.format.is_code()) {
                return Err(unknown(change.trim_start_matches('+')));
            }
            let features = described();
            let (restrictions, reserved) = Default::default();
            return Ok(FeatureChoice { features, named: None, restrictions, reserved, is_float_explicit: false });
        };
        let mut named = FeatureSet::new(table);
        let of_system = self.environment.system.reservation(self.name());
        let tuning = description.processor(&own.tuning).unwrap_or(processor);
        let abilities = self.feature_names(processor).filter(|name| !name.starts_with(PREFERENCE));
        let preferences = self.feature_names(tuning).filter(|name| name.starts_with(PREFERENCE));
        abilities.chain(preferences).chain(of_system).for_each(|name| _ = named.enable(name));
        changes.try_for_each(|change| named.apply(change)).map_err(unknown)?;
        (named.preferred_vector_bits, named.needed_vector_bits) = (own.preferred_vector_bits, own.needed_vector_bits);
        let restrictions = named.settle()?;
        let reserved = named.reserved_registers().filter_map(|name| description.registers.find(name)).collect();
        let modes = self.feature_names(processor).filter(|name| name.starts_with(MODE));
        let private =
            options.described.into_iter().flat_map(|_| self.feature_names(described())).filter(|name| is_private(name));
        let features =
            modes.chain(private).fold(self.described_features(&named), |all, name| description.adjust(all, name));
        Ok(FeatureChoice { features, named: Some(named), restrictions, reserved, is_float_explicit: false })
    }

    pub(super) fn feature_names(&self, features: Features) -> impl Iterator<Item = &'static str> + use<> {
        let all = self.description().features.iter().zip(0..);
        all.filter(move |(_, bit)| features.0 >> bit & 1 != 0).map(|(feature, _)| feature.name)
    }

    /// The description's features that are on, together with all that they build on in the description.
    fn described_features(&self, named: &FeatureSet) -> Features {
        let is_whole = |feature: &&Feature| self.feature_names(feature.implies).all(|name| named.has(name));
        Features(self.description().features.iter().filter(is_whole).fold(0, |all, feature| all | feature.implies.0))
    }

    /// The convention that the features allow, and its name.
    pub(super) fn convention(
        &self,
        choice: &FeatureChoice,
        abi: Option<&str>,
        settings: &ModuleSettings,
    ) -> Result<(&'static str, Convention), String> {
        let (description, restrictions) = (self.description(), choice.restrictions);
        let asked = abi.filter(|abi| !abi.is_empty());
        let is_asked = |name: &str| match asked {
            Some(abi) => abi == name || restrictions.floats == Floats::Soft && abi.strip_suffix("-soft") == Some(name),
            None => true,
        };
        let mut usable = description.conventions.iter().filter(|text| text.requires.holds(choice.features));
        let text = usable.find(|text| is_asked(text.name)).ok_or_else(|| {
            format!("`{}` has no ABI `{}` with these features", self.name(), asked.unwrap_or("default").escape_debug())
        })?;
        let mut convention =
            Convention::parse(text.settings, &description.registers).expect("conventions are checked on loading");
        restrict(&mut convention, restrictions);
        settings.stack_align.into_iter().for_each(|align| convention.override_stack_align(align));
        convention.platform.runtime_through_got = settings.runtime_through_got;
        Ok((text.name, convention))
    }
}

fn restrict(convention: &mut Convention, restrictions: Restrictions) {
    convention.platform.unaligned_access &= !restrictions.is_strictly_aligned;
    convention.platform.unaligned_words &= !restrictions.is_strictly_aligned;
    convention.platform.widest_passed_vector = restrictions.widest_vector;
    if restrictions.floats != Floats::Usual {
        convention.results.extended.clear();
        convention.platform.libm.retain(|&(format, _)| format != Float::Extended);
        convention.platform.unpassable_floats = vec![Float::Extended];
    }
    match restrictions.floats {
        Floats::Usual | Floats::WithoutX87 => {}
        Floats::Soft => {
            convention.soften();
            convention.platform.libgcc_floats = vec![Float::Single, Float::Double, Float::Quad];
        }
        // No library can be called with a float, so Kerf's own routines compute them.
        Floats::Unpassable => {
            convention.soften();
            (convention.platform.libm, convention.platform.libgcc_floats) = Default::default();
            convention.platform.unpassable_floats = Float::ALL.to_vec();
        }
    }
}
