//! What an object and its assembly text say of the extensions that the code needs: ELF flags and build attributes.

use kerf_emit::{AttributeValue, Attributes, Platform};
use kerf_target::AttributeScheme;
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
pub fn bracket(file: &FeatureSet, function: &FeatureSet) -> Option<[String; 2]> {
    let (file, function) = (file.extensions(), function.extensions());
    let removed = file.iter().rev().filter(|name| !function.contains(name)).map(|name| format!("-{name}"));
    let added = function.iter().filter(|name| !file.contains(name)).map(|name| format!("+{name}"));
    let mut changes: Vec<_> = removed.chain(added).map(|change| format!("\t.option arch, {change}\n")).collect();
    // An assembler keeps the parts of C, and with them compression, unless it is told so.
    changes.extend((file.contains(&"c") && !function.contains(&"c")).then(|| "\t.option norvc\n".to_owned()));
    (!changes.is_empty()).then(|| [format!("\t.option push\n{}", changes.concat()), "\t.option pop\n".to_owned()])
}

pub(crate) fn attributes<'a>(scheme: &AttributeScheme, platform: &'a mut Platform) -> &'a mut Attributes {
    let AttributeScheme { section, section_type, vendor, .. } = *scheme;
    platform.attributes.get_or_insert_with(|| Attributes { section, section_type, vendor, values: Default::default() })
}
