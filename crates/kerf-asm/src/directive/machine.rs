//! Directives that change how instructions are read.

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
    pushed_features: Vec<Features>,
}

impl Modes {
    pub fn new(features: Features) -> Self {
        let (previous_section, pushed_sections, pushed_features) = Default::default();
        Self { features, is_intel: false, previous_section, pushed_sections, pushed_features }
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
        self.modes.features = self.settings.target.description.adjust(self.modes.features, changes);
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
                self.adjust(&if changes.starts_with("rv") { extensions(&changes).join(",") } else { changes });
            }
            b"relax" | b"norelax" | b"pic" | b"nopic" => {}
            _ => return start.expected("rvc, norvc, push, pop, arch, relax, norelax, pic or nopic"),
        }
        Ok(())
    }

    /// Only the architecture bears on code.
    pub(super) fn attribute(&mut self, cursor: &mut Cursor) -> Result {
        if matches!(cursor.word(), b"arch" | b"5") {
            cursor.expect(",")?;
            self.adjust(&extensions(&String::from_utf8_lossy(&cursor.string()?)).join(","));
        }
        cursor.take_while(|_| true);
        Ok(())
    }
}
