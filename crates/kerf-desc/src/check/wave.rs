//! Resolves the lines of a `wave` item, all of which are needed.

use kerf_ir::Type;
use kerf_target::{Wave, WaveIntrinsic, WaveStep};

use super::Checker;
use super::object::unknown;
use crate::parse::syntax::{Item, Name};
use crate::source::Result;

const KEYS: [&str; 6] =
    ["lanes", "vector_registers", "most_pending", "return_address", "private_space", "narrow_spaces"];

impl Checker {
    pub fn check_wave(&mut self, items: &[Item]) -> Result<()> {
        let found =
            items.iter().find_map(|item| if let Item::Wave(name, lines) = item { Some((name, lines)) } else { None });
        let Some((item, lines)) = found else {
            return match self.machine.types.iter().find(|(entry, _)| entry.ty.is_uniform()) {
                Some((entry, _)) => {
                    Err(crate::source::Place::default().error(format!("`{}` needs a `wave`", entry.ty)))
                }
                None => Ok(()),
            };
        };
        let is_known = |key: &Name| KEYS.iter().chain(WaveStep::NAMES).any(|known| *known == key.text);
        if let Some((key, words)) = lines.iter().find(|(key, _)| !is_known(key)) {
            return unknown(key, words, "a wave");
        }
        let missing = |what: &str| item.place.error(format!("this wave also needs {what}"));
        let words = |wanted: &str| {
            let line = lines.iter().rfind(|(key, _)| key.text == wanted);
            line.map(|(key, words)| (key, &words[..])).ok_or_else(|| missing(&format!("`{wanted}`")))
        };
        let word = |wanted: &str| match words(wanted)? {
            (_, [word]) => Ok(word),
            (key, _) => key.place.fail(format!("`{wanted}` takes one word")),
        };
        let steps = WaveStep::ALL.iter().map(|step| self.step(word(step.name())?, step.operands()));
        let wave = Wave {
            lanes: word("lanes")?.number()?,
            vector_registers: word("vector_registers")?.number()?,
            most_pending: word("most_pending")?.number()?,
            return_address: self.register(word("return_address")?)?,
            private_space: word("private_space")?.number()?,
            narrow_spaces: words("narrow_spaces")?.1.iter().map(Name::number).collect::<Result<Vec<_>>>()?.leak(),
            steps: steps.collect::<Result<Vec<_>>>()?.leak(),
        };
        let has_rule = |name: &&&str| self.machine.intrinsics.iter().any(|known| known.name == **name);
        if let Some(name) = WaveIntrinsic::NAMES.iter().find(|name| !has_rule(name)) {
            return Err(missing(&format!("a rule for `intrinsic<\"{name}\">`")));
        }
        // What is wider than an address may be for vector registers alone.
        let types = self.machine.types.iter().map(|(entry, _)| entry.ty.uniform()).filter(|ty| ty.bits() <= 64);
        if let Some(ty) = types.chain([Type::I32]).find(|&ty| self.class_of(ty).is_none()) {
            return Err(missing(&format!("a `type` item for `{ty}`")));
        }
        self.machine.wave = Some(wave);
        Ok(())
    }
}
