//! How names and frame steps are written in assembly text. A name from the input is quoted unless it is plain, so it
//! can never be read as anything but a name.

use std::borrow::Cow;

use kerf_ir::{Global, GlobalId, Linkage, Symbol};

use crate::sink::Name;
use crate::{FrameStep, Output, Referent};

/// Spells what the instructions of one function refer to.
#[derive(Clone, Copy, Debug)]
pub struct Speller<'a> {
    /// The module and its settings.
    pub output: &'a Output<'a>,
    /// The function being printed.
    pub function: GlobalId,
    /// The names of its [`Symbol::Runtime`] references.
    pub runtime_names: &'a [Cow<'static, str>],
}

impl Speller<'_> {
    /// Appends the name of `referent`.
    pub fn referent(&self, text: &mut Vec<u8>, referent: Referent) {
        match referent {
            Referent::Symbol(Symbol::Global(id)) => {
                let global = &self.output.module[id];
                if self.output.needs_direct_name(global) {
                    write_direct_name(text, id, global);
                } else {
                    write_global(text, id, global);
                }
            }
            Referent::Symbol(Symbol::Runtime(index)) => write_name(text, self.runtime_names[index as usize].as_bytes()),
            Referent::Constant(index) => write_local(text, self.function, Name::Constant(index)),
            Referent::JumpTable(index) => write_local(text, self.function, Name::JumpTable(index)),
            Referent::Label(label) => write_local(text, self.function, Name::Label(label)),
        }
    }

    /// Appends the line that defines a local label.
    pub fn define_label(&self, text: &mut Vec<u8>, label: u32) {
        self.referent(text, Referent::Label(label));
        text.extend_from_slice(b":\n");
    }

    /// Appends the line for a frame step. A function without unwind information must have none.
    pub fn frame_step(&self, text: &mut Vec<u8>, step: FrameStep) {
        let (directive, register, offset) = match step {
            FrameStep::Cfa(register, offset) => ("def_cfa ", Some(register), Some(offset.into())),
            FrameStep::CfaOffset(offset) => ("def_cfa_offset ", None, Some(offset)),
            FrameStep::Saved(register, offset) => ("offset ", Some(register), Some(offset.into())),
            FrameStep::Restored(register) => ("restore ", Some(register), None),
            FrameStep::Remember => ("remember_state", None, None),
            FrameStep::Recall => ("restore_state", None, None),
            FrameStep::Moved(from, to) => ("register ", Some(from), Some(to.into())),
            FrameStep::WindowEntered => ("window_save", None, None),
            FrameStep::ToggleSigned => ("negate_ra_state", None, None),
        };
        text.extend_from_slice(b"\t.cfi_");
        text.extend_from_slice(directive.as_bytes());
        for (index, number) in register.map(i64::from).into_iter().chain(offset).enumerate() {
            if index > 0 {
                text.extend_from_slice(b", ");
            }
            write_decimal(text, number);
        }
        text.push(b'\n');
    }
}

/// Appends a number in decimal.
#[inline]
pub fn write_decimal(text: &mut Vec<u8>, number: i64) {
    text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// Appends a name that is no global's.
pub(super) fn write_local(text: &mut Vec<u8>, function: GlobalId, name: Name) {
    let (prefix, owner, index) = match name {
        Name::Label(label) => (".LBB", function.0, label),
        Name::LabelOf(other, label) => (".LBB", other.0, label),
        Name::Constant(index) => (".LCPI", function.0, index),
        Name::JumpTable(index) => (".LJTI", function.0, index),
        Name::ExceptionTable => (".LLSDA", function.0, 0),
        Name::Padding => (".LPAD", function.0, 0),
        Name::Within(section, offset) => (".LDI", section.0, offset),
        Name::Global(_) | Name::Direct(_) | Name::ThreadOffset(_) => unreachable!("a global's name is not local"),
    };
    text.extend_from_slice(prefix.as_bytes());
    write_decimal(text, owner.into());
    text.push(b'_');
    write_decimal(text, index.into());
}

pub(super) fn write_global(text: &mut Vec<u8>, id: GlobalId, global: &Global) {
    match global.linkage {
        Linkage::Private => write_direct_name(text, id, global),
        _ => write_name(text, &global.name),
    }
}

/// Appends a name for this object's definition of a global. It differs from every local name, whatever the global is
/// called.
pub(super) fn write_direct_name(text: &mut Vec<u8>, id: GlobalId, global: &Global) {
    text.extend_from_slice(b".L");
    let is_plain = is_plain(&global.name);
    if !is_plain || global.name[0].is_ascii_alphabetic() {
        write_decimal(text, id.0.into());
        text.push(b'.');
    }
    if is_plain {
        text.extend_from_slice(&global.name);
    }
}

fn is_plain(name: &[u8]) -> bool {
    !matches!(name, [] | [b'.'] | [b'0'..=b'9', ..])
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.'))
}

/// Appends the name of a symbol, section or group.
///
/// Assemblers undo only the escapes of quotes and backslashes in a name. A line break has no spelling, so it becomes
/// its escape, which is the same in every reference.
pub(super) fn write_name(text: &mut Vec<u8>, name: &[u8]) {
    if is_plain(name) {
        return text.extend_from_slice(name);
    }
    text.push(b'"');
    for &byte in name {
        match byte {
            b'"' | b'\\' => text.extend([b'\\', byte]),
            b'\n' => text.extend(br"\\n"),
            b'\r' => text.extend(br"\\r"),
            _ => text.push(byte),
        }
    }
    text.push(b'"');
}

/// Appends bytes as a string literal.
pub(super) fn write_string(text: &mut Vec<u8>, bytes: &[u8]) {
    text.push(b'"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => text.extend([b'\\', byte]),
            b' '..=b'~' => text.push(byte),
            _ => text.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
        }
    }
    text.push(b'"');
}
