//! What an object and its assembly text say of the extensions that the code needs: ELF flags and build attributes.

use kerf_emit::{AttributeValue, Attributes, Platform};
use kerf_target::{AttributeScheme, Dialect, SwitchEffect};
use kerf_verdict::machine::FeatureSet;

/// Makes a platform's objects say that they need `features`, and the extensions of the named architectures.
pub fn declare(scheme: &AttributeScheme, platform: &mut Platform, features: &mut FeatureSet, architectures: &[String]) {
    architectures.iter().for_each(|name| features.enable_architecture(name));
    platform.flags |=
        scheme.extension_flags.iter().filter(|(name, _)| features.has(name)).fold(0, |all, (_, bits)| all | bits);
    let name = features.architecture(u32::from(platform.pointer_size) * u8::BITS);
    let values = &mut attributes(scheme, platform).values;
    for (number, value) in scheme.tags.iter().filter_map(|tag| Some((tag.number, tag.value?))) {
        values.entry(number).or_insert(AttributeValue::Number(value));
    }
    values.insert(scheme.architecture, AttributeValue::Text(name));
}

/// The lines before and after a function in assembly text, if its extensions are not those that the file declares.
pub fn bracket(dialect: &Dialect, file: &FeatureSet, function: &FeatureSet) -> Option<[String; 2]> {
    let (file, function) = (file.extensions(), function.extensions());
    let removed = file.iter().rev().filter(|name| !function.contains(name)).map(|name| format!("-{name}"));
    let added = function.iter().filter(|name| !file.contains(name)).map(|name| format!("+{name}"));
    let [push, list, pop] = [SwitchEffect::Push, SwitchEffect::ListedFeatures, SwitchEffect::Pop]
        .map(|effect| dialect.statement_for(effect));
    let (push, list, pop) = (push?, list?, pop?);
    let mut changes: Vec<_> = removed.clone().chain(added).map(|change| format!("\t{list}, {change}\n")).collect();
    // Other assemblers keep the parts of an extension that is removed, unless a switch of its own removes it.
    let switches = dialect.switches.iter().filter(|switch| removed.clone().any(|change| change == switch.changes));
    changes.extend(switches.map(|switch| format!("\t{}\n", switch.statement)));
    (!changes.is_empty()).then(|| [format!("\t{push}\n{}", changes.concat()), format!("\t{pop}\n")])
}

pub(crate) fn attributes<'a>(scheme: &AttributeScheme, platform: &'a mut Platform) -> &'a mut Attributes {
    let AttributeScheme { section, section_type, vendor, .. } = *scheme;
    platform.attributes.get_or_insert_with(|| Attributes { section, section_type, vendor, values: Default::default() })
}
