//! Build attributes: a section in which an object says what machine it needs, for linkers and disassemblers.

use std::collections::BTreeMap;

use gimli::leb128::write::Leb128;
use object::elf;

use crate::elf::{Contents, Section};

/// The version of the format, which opens the section.
const FORMAT: u8 = b'A';

/// The attributes of a whole file, all of one vendor.
#[derive(Clone, Debug)]
pub struct Attributes {
    /// The name of their section.
    pub section: &'static str,
    /// Its ELF type.
    pub section_type: u32,
    /// Who defines the tags.
    pub vendor: &'static str,
    /// The value of each tag.
    pub values: BTreeMap<u32, AttributeValue>,
}

/// The value of a build attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AttributeValue {
    /// A number.
    Number(u32),
    /// A string.
    Text(String),
}

impl Attributes {
    /// Their section, and what is in it.
    pub(crate) fn encode(&self, big_endian: bool) -> (Section, Contents) {
        let length =
            |bytes: usize| if big_endian { (bytes as u32).to_be_bytes() } else { (bytes as u32).to_le_bytes() };
        let mut values = Vec::new();
        for (&tag, value) in &self.values {
            values.extend(Leb128::unsigned(tag.into()).bytes());
            match value {
                &AttributeValue::Number(number) => values.extend(Leb128::unsigned(number.into()).bytes()),
                AttributeValue::Text(text) => values.extend(text.bytes().chain([0])),
            }
        }
        // Each length counts itself, and the inner one its tag too.
        let of_file = [&[elf::Tag_File.0][..], &length(5 + values.len()), &values].concat();
        let of_vendor = [self.vendor.as_bytes(), &[0], &of_file].concat();
        let mut contents = Contents::default();
        contents.append(&[&[FORMAT][..], &length(4 + of_vendor.len()), &of_vendor].concat());
        (Section { ty: elf::SectionType(self.section_type), ..Section::called(self.section.as_bytes()) }, contents)
    }
}
