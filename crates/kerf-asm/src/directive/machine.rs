//! Directives that change how instructions are read.

use kerf_emit::AttributeValue;
use kerf_emit::elf::SectionId;
use kerf_target::Features;
use kerf_verdict::machine::{FeatureSet, features_of};

use crate::cursor::Cursor;
use crate::{Assembler, Result, extensions};

/// What directives have put in force.
pub struct Modes {
    pub features: Features,
    pub is_intel: bool,
    pub(super) previous_section: Option<SectionId>,
    /// Each with the one that came before it.
    pub(super) pushed_sections: Vec<(SectionId, Option<SectionId>)>,
    /// Whether an `.ident` has opened `.comment`.
    pub(super) has_comment: bool,
    /// Whether a directive has spoken of more than the code at hand: of sections, symbols, frames or lines.
    pub(super) concerns_file: bool,
    pushed_features: Vec<Features>,
}

impl Modes {
    pub fn new(features: Features) -> Self {
        let (previous_section, pushed_sections, pushed_features) = Default::default();
        Self {
            features,
            is_intel: false,
            has_comment: false,
            concerns_file: false,
            previous_section,
            pushed_sections,
            pushed_features,
        }
    }

    /// Whether what comes next in a file would not notice the directives so far, given the features before them.
    pub fn leave_no_trace(&self, features: Features) -> bool {
        !self.concerns_file && !self.is_intel && self.features == features && self.pushed_features.is_empty()
    }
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
        self.settings.platform.flags |= target.description.object.flags_for(self.modes.features);
    }

    /// Replaces the features with those in the name of an architecture, and gives them under LLVM's names.
    fn choose_architecture(&mut self, name: &str) -> Option<FeatureSet> {
        let mut features = FeatureSet::new(features_of(self.settings.target.description.name)?);
        features.enable_architecture(name);
        self.modes.features = Features::default();
        self.adjust(&features.iter().collect::<Vec<_>>().join(","));
        Some(features)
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
                if changes.starts_with("rv") { _ = self.choose_architecture(&changes) } else { self.adjust(&changes) }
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
        let scheme = self
            .settings
            .target
            .description
            .object
            .attributes
            .ok_or_else(|| start.error("this target has no attributes"))?;
        let named = scheme.tags.iter().find(|known| known.names.split('|').any(|name| name == tag));
        let number = named.map(|known| known.number).or(tag.parse().ok());
        // An odd tag has a string.
        match (number.ok_or_else(|| start.error(format!("`{tag}` is not an attribute")))?, value) {
            (number, AttributeValue::Text(_)) if number % 2 == 0 => {
                return Err(start.error(format!("`{tag}` takes a number")));
            }
            (number, AttributeValue::Number(_)) if number % 2 == 1 => {
                return Err(start.error(format!("`{tag}` takes a string")));
            }
            (number, AttributeValue::Text(name))
                if number == scheme.architecture
                    && let Some(mut features) = self.choose_architecture(&name) =>
            {
                extensions::declare(&scheme, &mut self.settings.platform, &mut features, &[]);
            }
            (number, value) => {
                _ = extensions::attributes(&scheme, &mut self.settings.platform).values.insert(number, value)
            }
        }
        Ok(())
    }
}
