//! The sections in which an object speaks to linkers and loaders: its GNU properties, and its lists of strings.

use kerf_ir::{Align, Error, Position, ToolList};
use object::elf;

use crate::Output;
use crate::elf::SHT_LLVM_LINKER_OPTIONS;
use crate::section::Section;

/// What follows the front end's name in `.comment`.
const SIGNATURE: &str = concat!("Kerf ", env!("CARGO_PKG_VERSION"));

/// A whole section, without addresses in it.
pub(crate) struct Note {
    pub section: Section,
    pub align: Align,
    pub bytes: Vec<u8>,
    /// Whether it is `.comment`, which assembly text fills with `.ident`.
    pub is_comment: bool,
}

pub(crate) fn notes(output: &Output) -> Result<Vec<Note>, Error> {
    let lists = ToolList::ALL.iter().filter_map(|&list| strings(output, list));
    Ok(protections(output)?.into_iter().chain(lists).collect())
}

/// A loader turns a protection on only if every object of the image has its bit.
fn protections(output: &Output) -> Result<Option<Note>, Error> {
    let protections = output.module.settings.protections;
    if protections.is_empty() {
        return Ok(None);
    }
    let Some(property) = output.platform.protection_property else {
        let message = "control-flow protection (`-fcf-protection`) is not supported on this target";
        return Err(Error::new(Position::default(), message));
    };
    let encode = if output.module.addressing.big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
    let align = Align::of(output.platform.pointer_size.into());
    let mut description = [property, size_of::<u32>() as u32, protections.bits().into()].map(encode).concat();
    description.resize(align.round_up(description.len() as u64) as usize, 0);
    let owner = b"GNU\0";
    let header = [owner.len() as u32, description.len() as u32, elf::NT_GNU_PROPERTY_TYPE_0.0].map(encode).concat();
    let section = Section { is_unique: false, ..Section::called(b".note.gnu.property") };
    Ok(Some(Note { section, align, bytes: [&header[..], owner, &description].concat(), is_comment: false }))
}

fn strings(output: &Output, list: ToolList) -> Option<Note> {
    let entries = output.module.tool_strings.iter().filter(|(owner, _)| *owner == list);
    let mut strings: Vec<&[u8]> = entries.map(|(_, string)| &**string).collect();
    strings.first()?;
    let section = match list {
        ToolList::Libraries => Section { ty: elf::SHT_LLVM_DEPENDENT_LIBRARIES, ..Section::of_strings(b".deplibs") },
        ToolList::LinkerOptions => {
            let (ty, flags) = (SHT_LLVM_LINKER_OPTIONS, elf::SHF_EXCLUDE);
            Section { ty, flags, entry_size: 0, ..Section::of_strings(b".linker-options") }
        }
        ToolList::CommandLines => Section::of_strings(b".GCC.command.line"),
        ToolList::Producers => {
            strings.dedup();
            strings.push(SIGNATURE.as_bytes());
            Section::of_strings(b".comment")
        }
    };
    // As GCC writes them, the lists for people start with an empty string.
    let start = (section.ty == elf::SHT_PROGBITS).then_some(0);
    let bytes = start.into_iter().chain(strings.iter().flat_map(|string| string.iter().copied().chain([0]))).collect();
    Some(Note { section, align: Align::default(), bytes, is_comment: list == ToolList::Producers })
}
