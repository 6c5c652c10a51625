//! Directives that change how instructions are read.

use kerf_emit::AttributeValue;
use kerf_target::{Dialect, Features, Switch, SwitchEffect};
use kerf_verdict::machine::{FeatureSet, features_of};
use rustc_hash::FxHashMap;

use crate::cursor::{Cursor, is_in_name};
use crate::fragment::Destination;
use crate::{Assembler, Result, extensions};

/// What directives have put in force.
pub struct Modes {
    pub features: Features,
    /// Whether each delay slot gets a no-op.
    pub fills_slots: bool,
    pub is_intel: bool,
    pub(super) previous_section: Option<Destination>,
    /// Each with the one that came before it.
    pub(super) pushed_sections: Vec<(Destination, Option<Destination>)>,
    /// Whether an `.ident` has opened `.comment`.
    pub(super) has_comment: bool,
    /// Whether a directive has spoken of more than the code at hand: of sections, symbols, frames or lines.
    pub concerns_file: bool,
    /// What [`SwitchEffect::Push`] has remembered: the features, and whether slots are filled.
    pushed_switches: Vec<(Features, bool)>,
    /// The names that `.req` has given to registers, in lower case, each with the register's own.
    register_names: FxHashMap<Vec<u8>, Vec<u8>>,
}

impl Modes {
    pub fn new(features: Features, dialect: &Dialect) -> Self {
        let (is_intel, has_comment, concerns_file, previous_section, pushed_sections, pushed_switches) =
            Default::default();
        let fills_slots = dialect.statement_for(SwitchEffect::FillSlots).is_some();
        Self {
            features,
            fills_slots,
            is_intel,
            has_comment,
            concerns_file,
            previous_section,
            pushed_sections,
            pushed_switches,
            register_names: FxHashMap::default(),
        }
    }

    pub fn renames_registers(&self) -> bool {
        !self.register_names.is_empty()
    }

    /// The own name of the register that goes by `name`.
    pub fn register_called<'n>(&'n self, name: &'n [u8]) -> &'n [u8] {
        if !self.renames_registers() {
            return name;
        }
        self.register_names.get(&name.to_ascii_lowercase()).map_or(name, Vec::as_slice)
    }

    /// Whether what comes next in a file would not notice the directives so far, given the features before them.
    pub fn leave_no_trace(&self, features: Features) -> bool {
        let is_all_closed = self.pushed_switches.is_empty() && self.register_names.is_empty();
        !self.concerns_file && !self.is_intel && self.features == features && is_all_closed
    }
}

/// What follows in a statement that starts with the words of `text`.
fn after_words<'a>(mut cursor: Cursor<'a>, text: &str) -> Option<Cursor<'a>> {
    text.split_ascii_whitespace()
        .all(|word| cursor.eat(word) && !cursor.peek().is_some_and(is_in_name))
        .then_some(cursor)
}

impl Assembler<'_> {
    pub(super) fn choose_syntax(&mut self, is_intel: bool, cursor: &mut Cursor) -> Result {
        cursor.eat(if is_intel { "noprefix" } else { "prefix" });
        self.modes.is_intel = is_intel;
        Ok(())
    }

    /// `name .req register`
    pub fn name_register(&mut self, name: &[u8], cursor: &mut Cursor) -> Result {
        let mut start = *cursor;
        cursor.eat(self.settings.target.instructions.grammar.sigil);
        let register = self.modes.register_called(cursor.word()).to_ascii_lowercase();
        if self.index.registers(&register).is_empty() {
            return start.expected("a register");
        }
        let is_register = !self.index.registers(name).is_empty();
        if is_register
            || *self.modes.register_names.entry(name.to_ascii_lowercase()).or_insert(register.clone()) != register
        {
            return Err(start.skip_spaces().error(format!("`{}` already names a register", name.escape_ascii())));
        }
        Ok(())
    }

    /// `.unreq name`
    pub(super) fn forget_register_name(&mut self, cursor: &mut Cursor) -> Result {
        self.modes.register_names.remove(&cursor.expect_name()?.to_ascii_lowercase());
        Ok(())
    }

    fn adjust(&mut self, changes: &str) {
        let target = self.settings.target;
        self.modes.features = target.description.adjust(self.modes.features, changes);
        // The object's flags say what any of its code may need.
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

    /// Follows a statement, and says so, if it is one of the dialect's switches or of its preamble.
    pub(super) fn switch(&mut self, statement: Cursor) -> Result<bool> {
        let dialect = &self.settings.target.description.dialect;
        let found = dialect.switches.iter().find_map(|switch| {
            let mut after = after_words(statement, switch.statement)?;
            (switch.effect == SwitchEffect::ListedFeatures || after.is_at_end()).then_some((switch, after))
        });
        let Some((&Switch { effect, changes, .. }, mut cursor)) = found else {
            let is_statement = |text: &&str| after_words(statement, text).is_some_and(|mut after| after.is_at_end());
            return Ok(dialect.preamble.iter().any(is_statement));
        };
        let modes = &mut self.modes;
        match effect {
            SwitchEffect::Features => self.adjust(changes),
            SwitchEffect::ListedFeatures => {
                cursor.expect(",")?;
                let changes = String::from_utf8_lossy(cursor.rest()).replace([' ', '\t'], "");
                if changes.starts_with(['+', '-']) {
                    self.adjust(&changes);
                } else if self.choose_architecture(&changes).is_none() {
                    return cursor.expected("features, each after `+` or `-`");
                }
            }
            SwitchEffect::FillSlots | SwitchEffect::LeaveSlots => modes.fills_slots = effect == SwitchEffect::FillSlots,
            SwitchEffect::Push => modes.pushed_switches.push((modes.features, modes.fills_slots)),
            SwitchEffect::Pop => {
                (modes.features, modes.fills_slots) =
                    modes.pushed_switches.pop().ok_or_else(|| statement.error("no options have been pushed"))?
            }
            SwitchEffect::Nothing => {}
        }
        Ok(true)
    }

    /// The switches that start with a directive, in a list for a message, if any do.
    pub(super) fn switches_of(&self, directive: &[u8]) -> Option<String> {
        let statements = self.settings.target.description.dialect.switches.iter().map(|switch| switch.statement);
        let words =
            statements.filter_map(|text| text.split_once(' ')).filter(|(first, _)| first.as_bytes() == directive);
        Some(words.map(|(_, rest)| rest).collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty())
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
