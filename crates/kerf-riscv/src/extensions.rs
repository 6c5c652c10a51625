//! What an object and its assembly text say of the extensions that the code needs: ELF flags and `.riscv.attributes`.

use kerf_emit::{AttributeValue, Attributes, Platform};
use kerf_verdict::machine::{FeatureSet, features_of};

use crate::{EF_RISCV_RVC, EF_RISCV_TSO};

const SHT_RISCV_ATTRIBUTES: u32 = 0x7000_0003;
const TAG_STACK_ALIGN: u32 = 4;
const TAG_ARCH: u32 = 5;
const STACK_ALIGN: u32 = 16;

/// The names that `.attribute` takes for tags.
const TAGS: [(&str, u32); 8] = [
    ("stack_align", TAG_STACK_ALIGN),
    ("arch", TAG_ARCH),
    ("unaligned_access", 6),
    ("priv_spec", 8),
    ("priv_spec_minor", 10),
    ("priv_spec_revision", 12),
    ("atomic_abi", 14),
    ("x3_reg_usage", 16),
];

/// Makes a platform's objects say that they need `features`, and the extensions of the named architectures.
pub fn declare_extensions(platform: &mut Platform, features: &mut FeatureSet, architectures: &[String]) {
    architectures.iter().for_each(|name| features.enable_riscv_architecture(name));
    platform.flags |= if features.has("zca") { EF_RISCV_RVC } else { 0 };
    platform.flags |= if features.has("ztso") { EF_RISCV_TSO } else { 0 };
    let name = features.riscv_architecture(u32::from(platform.pointer_size) * u8::BITS);
    let values = &mut attributes(platform).values;
    values.entry(TAG_STACK_ALIGN).or_insert(AttributeValue::Number(STACK_ALIGN));
    values.insert(TAG_ARCH, AttributeValue::Text(name));
}

/// The lines before and after a function in assembly text, if its extensions are not those that the file declares.
pub fn bracket_function(file: &FeatureSet, function: &FeatureSet) -> Option<[String; 2]> {
    let (file, function) = (file.riscv_extensions(), function.riscv_extensions());
    let removed = file.iter().rev().filter(|name| !function.contains(name)).map(|name| format!("-{name}"));
    let added = function.iter().filter(|name| !file.contains(name)).map(|name| format!("+{name}"));
    let mut changes: Vec<_> = removed.chain(added).map(|change| format!("\t.option arch, {change}\n")).collect();
    // An assembler keeps the parts of C, and with them compression, unless it is told so.
    changes.extend((file.contains(&"c") && !function.contains(&"c")).then(|| "\t.option norvc\n".to_owned()));
    (!changes.is_empty()).then(|| [format!("\t.option push\n{}", changes.concat()), "\t.option pop\n".to_owned()])
}

/// Records an `.attribute` directive. A tag is a name or a number, and an odd one has a string.
pub(crate) fn set_attribute(platform: &mut Platform, tag: &str, value: AttributeValue) -> Result<(), String> {
    let named = TAGS.iter().find(|(name, _)| *name == tag.trim_start_matches("Tag_RISCV_")).map(|&(_, number)| number);
    let number = named.or(tag.parse().ok()).ok_or_else(|| format!("`{tag}` is not an attribute"))?;
    match (number, value) {
        (TAG_ARCH, AttributeValue::Text(name)) => {
            let table = features_of("riscv64").expect("RISC-V has a table of features");
            declare_extensions(platform, &mut FeatureSet::new(table), &[name]);
        }
        (_, AttributeValue::Text(_)) if number % 2 == 0 => return Err(format!("`{tag}` takes a number")),
        (_, AttributeValue::Number(_)) if number % 2 == 1 => return Err(format!("`{tag}` takes a string")),
        (_, value) => _ = attributes(platform).values.insert(number, value),
    }
    Ok(())
}

fn attributes(platform: &mut Platform) -> &mut Attributes {
    platform.attributes.get_or_insert_with(|| Attributes {
        section: ".riscv.attributes",
        section_type: SHT_RISCV_ATTRIBUTES,
        vendor: "riscv",
        values: Default::default(),
    })
}
