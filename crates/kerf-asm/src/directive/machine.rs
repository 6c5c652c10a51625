//! Directives that change how instructions are read.

use kerf_emit::AttributeValue;
use kerf_emit::elf::SectionId;
use kerf_target::Features;

use crate::cursor::Cursor;
use crate::{Assembler, Result};

/// What directives have put in force.
pub struct Modes {
    pub features: Features,
    pub is_intel: bool,
    pub(super) previous_section: Option<SectionId>,
    /// Each with the one that came before it.
    pub(super) pushed_sections: Vec<(SectionId, Option<SectionId>)>,
    /// Whether an `.ident` has opened `.comment`.
    pub(super) has_comment: bool,
    pushed_features: Vec<Features>,
}

impl Modes {
    pub fn new(features: Features) -> Self {
        let (previous_section, pushed_sections, pushed_features) = Default::default();
        Self { features, is_intel: false, has_comment: false, previous_section, pushed_sections, pushed_features }
    }
}

/// The extensions in a name such as `rv64imac_zba` or `rv32i2p1_m2p0`.
fn extensions(architecture: &str) -> Vec<String> {
    let is_version = |letter: char| letter.is_ascii_digit() || letter == 'p';
    let of_piece = |piece: &str| match piece.starts_with(['z', 's', 'x']) {
        true => vec![piece.trim_end_matches(is_version).to_owned()],
        false => piece.replace('g', "mad").chars().map(String::from).collect(),
    };
    architecture.trim_start_matches("rv").split('_').flat_map(of_piece).collect()
}

impl Assembler<'_> {
    pub(super) fn choose_syntax(&mut self, is_intel: bool, cursor: &mut Cursor) -> Result {
        cursor.eat(if is_intel { "noprefix" } else { "prefix" });
        self.modes.is_intel = is_intel;
        Ok(())
    }

    fn adjust(&mut self, changes: &str) {
        let target = self.settings.target;
        self.modes.features = target.description.adjust(self.modes.features, changes);
        // The object's flags say whether any of it may be compressed.
        self.settings.platform.flags |= (target.platform)(self.modes.features, "").flags;
    }

    /// Replaces the features with those in the name of an architecture.
    fn choose_architecture(&mut self, name: &str) {
        self.modes.features = Features::default();
        self.adjust(&extensions(name).join(","));
    }

    /// Nothing lets the linker shorten code, and addresses are taken as written, so some options change nothing.
    pub(super) fn option(&mut self, cursor: &mut Cursor) -> Result {
        let mut start = *cursor.skip_spaces();
        match cursor.word() {
            b"rvc" => self.adjust("+c"),
            b"norvc" => self.adjust("-c"),
            b"push" => self.modes.pushed_features.push(self.modes.features),
            b"pop" => {
                self.modes.features =
                    self.modes.pushed_features.pop().ok_or_else(|| start.error("no options have been pushed"))?
            }
            b"arch" => {
                cursor.expect(",")?;
                let changes = String::from_utf8_lossy(cursor.take_while(|_| true)).replace([' ', '\t'], "");
                if changes.starts_with("rv") { self.choose_architecture(&changes) } else { self.adjust(&changes) }
            }
            b"relax" | b"norelax" | b"pic" | b"nopic" => {}
            _ => return start.expected("rvc, norvc, push, pop, arch, relax, norelax, pic or nopic"),
        }
        Ok(())
    }

    /// `.attribute tag, value`. Only the architecture bears on code.
    pub(super) fn attribute(&mut self, cursor: &mut Cursor) -> Result {
        let start = *cursor.skip_spaces();
        let tag = String::from_utf8_lossy(cursor.word());
        cursor.expect(",")?;
        let value = match cursor.is_at_string() {
            true => AttributeValue::Text(String::from_utf8_lossy(&cursor.string()?).replace('\0', "")),
            false => AttributeValue::Number(self.count(cursor, u32::MAX.into())? as u32),
        };
        let set = self.settings.target.dialect.set_attribute;
        set(&mut self.settings.platform, &tag, value.clone()).map_err(|message| start.error(message))?;
        if let ("arch" | "Tag_RISCV_arch" | "5", AttributeValue::Text(name)) = (&*tag, value) {
            self.choose_architecture(&name);
        }
        Ok(())
    }
}
