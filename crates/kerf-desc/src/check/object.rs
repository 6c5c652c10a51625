//! Checks the items that say how a machine is named and what its objects look like.

use kerf_ir::{Align, CodeModel, Type};
use kerf_target::{
    AttributeScheme, AttributeTag, FlagChange, FrameRole, FrameRules, FrameSize, FrameStep, GuardBase, RelocationKind,
    Requirement, Unwinding,
};

use super::scope::{Binding, Scope};
use super::{Checker, Meaning};
use crate::model::{Relocation, Stage, Term};
use crate::parse::syntax::{self, ExprKind, Item, Name};
use crate::source::{Error, Result};
use crate::suggest::vocabulary;

const SHT_PROGBITS: u32 = 1;
/// The processor that a description has if it names none.
const GENERIC: &str = "generic";

pub fn text(word: &Name) -> &'static str {
    word.text.clone().leak()
}

pub fn push<T: Clone>(list: &mut &'static [T], item: T) {
    *list = [list, &[item][..]].concat().leak();
}

/// The variant of a `named_enum` that a word names.
pub fn choose<T: Copy>(word: &Name, all: &[T], names: &[&str]) -> Result<T> {
    let found = names.iter().position(|&name| name == word.text);
    found.map(|index| all[index]).ok_or_else(|| word.is_not(&format!("one of {}", names.join(", "))).among(names))
}

pub fn unknown<T>(key: &Name, words: &[Name], item: &str) -> Result<T> {
    Err(wrong_setting(key, words, format!("`{}` with {} values is not a setting of {item}", key.text, words.len())))
}

/// An error in a setting. It points at the word that the message quotes, or else at the first that is not known.
pub fn wrong_setting(key: &Name, words: &[Name], message: String) -> Error {
    let is_quoted = |word: &&Name| message.contains(&format!("`{}`", word.text));
    let is_unknown = |word: &&Name| word.number::<u64>().is_err() && vocabulary().all(|known| known != word.text);
    match words.iter().find(is_quoted).or_else(|| [key].into_iter().chain(words).find(is_unknown)) {
        Some(word) => word.place.error(message).suspecting(&word.text),
        None => key.place.error(message),
    }
}

fn alignment(word: &Name) -> Result<Align> {
    let bytes = word.number::<u8>().ok().filter(|bytes| bytes.is_power_of_two());
    bytes.map(|bytes| Align::of(bytes.into())).ok_or_else(|| word.is_not("a power of two up to 128"))
}

fn hexadecimal_bytes(word: &Name) -> Result<&'static [u8]> {
    let byte = |pair: &[u8]| u8::from_str_radix(str::from_utf8(pair).ok().filter(|pair| pair.len() == 2)?, 16).ok();
    let bytes: Option<Vec<_>> = word.text.as_bytes().chunks(2).map(byte).collect();
    Ok(bytes.filter(|bytes| !bytes.is_empty()).ok_or_else(|| word.is_not("bytes in hexadecimal"))?.leak())
}

impl Checker {
    pub fn check_identity(&mut self, items: &[Item]) -> Result<()> {
        let machine = &mut self.machine;
        if machine.processors.is_empty() {
            machine.processors.push((GENERIC.to_owned(), Default::default()));
        }
        // Unless the description says otherwise, every type is aligned to its size, up to a pointer's.
        let (order, bits) = (if machine.addressing.big_endian { 'E' } else { 'e' }, machine.addressing.pointer.bits());
        let identity = &mut machine.identity;
        identity.layout = format!("{order}-p:{bits}:{bits}-i32:{}-i64:{bits}-f32:{0}-f64:{bits}", bits.min(32)).leak();
        identity.default_processor = machine.processors[0].0.clone().leak();
        push(&mut identity.names, machine.name.clone().leak());
        let models = |words: &[Name]| -> Result<&'static [_]> {
            Ok(words
                .iter()
                .map(|word| choose(word, CodeModel::ALL, CodeModel::NAMES))
                .collect::<Result<Vec<_>>>()?
                .leak())
        };
        for (key, words) in
            items.iter().filter_map(|item| if let Item::Target(all) = item { Some(all) } else { None }).flatten()
        {
            match (key.text.as_str(), &words[..]) {
                ("aliases", _) => words.iter().for_each(|word| push(&mut identity.names, text(word))),
                ("layout", [layout]) => identity.layout = text(layout),
                ("default_processor", [name]) if machine.processors.iter().any(|(known, _)| *known == name.text) => {
                    identity.default_processor = text(name);
                }
                ("default_processor", [name]) => return Err(name.is_not("a processor")),
                ("code_models", _) => identity.code_models = models(words)?,
                ("fixed_code_models", _) => identity.fixed_code_models = models(words)?,
                ("guard_base", [base]) => identity.guard_base = choose(base, GuardBase::ALL, GuardBase::NAMES)?,
                _ => return unknown(key, words, "a target"),
            }
        }
        Ok(())
    }

    pub fn declare_relocation(&mut self, written: &syntax::Relocation) -> Result<()> {
        let mut scope = Scope::new(Stage::Inspect);
        scope.bind("value", Binding::Number(Term::OwnField(0)));
        scope.bind("_", Binding::Number(Term::Number(0)));
        let relocation = Relocation {
            name: written.name.text.clone(),
            place: written.name.place,
            number: written.number.number()?,
            kind: choose(&written.kind, RelocationKind::ALL, RelocationKind::NAMES)?,
            field: (!written.field.is_empty()).then(|| self.bit_fields(&written.field, &scope)).transpose()?,
            condition: written.condition.as_ref().map(|condition| self.arithmetic(condition, &scope)).transpose()?,
            spelling: written.spelling.as_ref().map(|spelling| spelling.text.clone()),
        };
        for piece in &written.field {
            if let ExprKind::Sized(value, _) = &piece.kind {
                self.arithmetic(value, &scope)?;
            }
        }
        if let Some(spelling) = &written.spelling
            && (relocation.field.is_none() || !spelling.text.contains("{}"))
        {
            return spelling.place.fail("a relocation that is spelled needs `fills`, and `{}` for its symbol");
        }
        if let Some(other) = self.machine.relocations.iter().find(|other| other.number == relocation.number) {
            return written.number.place.fail(format!("`{}` has this number too", other.name));
        }
        self.introduce(&written.name, Meaning::Relocation(relocation.number))?;
        self.machine.relocations.push(relocation);
        Ok(())
    }

    /// A computation on one number, which is the scope's first field.
    pub fn arithmetic(&self, expr: &syntax::Expr, scope: &Scope) -> Result<Term> {
        let term = self.term(expr, scope)?;
        let mut is_plain = true;
        term.compute(&mut |leaf| {
            is_plain &= *leaf == Term::OwnField(0);
            Some(1)
        });
        if is_plain { Ok(term) } else { expr.place.fail("only arithmetic can stand here") }
    }

    fn relocation(&self, name: &Name) -> Result<u32> {
        match self.meaning(name) {
            Some(Meaning::Relocation(number)) => Ok(number),
            _ => Err(name.is_not("a relocation")),
        }
    }

    pub fn check_object(&mut self, items: &[Item]) -> Result<()> {
        let mut keys = Vec::new();
        for item in items {
            let Item::Object { requires, settings } = item else { continue };
            let requires = self.requirement(requires)?;
            for (key, words) in settings {
                if requires != Requirement::NONE && !["flags", "code_address"].contains(&key.text.as_str()) {
                    return key.place.fail("only `flags` and `code_address` can depend on features");
                }
                self.object_setting(key, words, requires)?;
                keys.push(key);
            }
        }
        let object = &mut self.machine.object;
        object.preferred_align = object.preferred_align.max(object.instruction_align);
        let is_ambiguous = self.machine.addressing.big_endian;
        let mut wanted = ["machine", "padding"].into_iter().chain(is_ambiguous.then_some("instruction_order"));
        match (keys.first(), wanted.find(|wanted| keys.iter().all(|key| key.text != *wanted))) {
            (Some(key), Some(missing)) => key.place.fail(format!("this `object` also needs `{missing}`")),
            _ => Ok(()),
        }
    }

    fn object_setting(&mut self, key: &Name, words: &[Name], requires: Requirement) -> Result<()> {
        let mut object = self.machine.object;
        match (key.text.as_str(), words) {
            ("machine", [number]) => object.machine = number.number()?,
            ("system_abi", [system, version]) => object.system_abi = Some((system.number()?, version.number()?)),
            ("flags", [value, mask @ ..]) if mask.len() <= 1 => {
                let (value, mask) = (value.number()?, mask.first().unwrap_or(value).number()?);
                push(&mut object.flags, FlagChange { requires, mask, value });
            }
            ("addends", [place]) => object.has_implicit_addends = choose(place, &[false, true], &["rela", "rel"])?,
            ("instruction_order", [order]) => {
                self.machine.has_big_endian_code = choose(order, &[false, true], &["little", "big"])?;
            }
            ("instruction_alignment", [bytes]) => object.instruction_align = alignment(bytes)?,
            ("preferred_alignment", [bytes]) => object.preferred_align = alignment(bytes)?,
            ("padding", [_, ..]) => {
                let mut no_ops = words.iter().map(hexadecimal_bytes).collect::<Result<Vec<_>>>()?;
                no_ops.sort_by_key(|no_op| no_op.len());
                object.padding = no_ops.leak();
            }
            ("short_padding_first", []) => object.pads_short_first = true,
            ("gap_byte", [byte]) => object.gap_byte = byte.number()?,
            ("thread_offset", [relocation, suffix]) => {
                object.thread_offset = Some((self.relocation(relocation)?, text(suffix)))
            }
            ("protection_property", [number]) => object.protection_property = Some(number.number()?),
            ("marks_variant_conventions", []) => object.marks_variant_conventions = true,
            ("absolute_jump_tables", []) => object.has_absolute_jump_tables = true,
            ("large_data", []) => object.has_large_data = true,
            ("flash_sections", _) => object.flash_sections = words.iter().map(text).collect::<Vec<_>>().leak(),
            ("code_address", [relocation, operator]) => {
                push(&mut object.code_addresses, (requires, (self.relocation(relocation)?, text(operator))));
            }
            ("unwind", [return_address]) => object.unwinding = Some(self.unwinding(key, return_address.number()?)?),
            ("unwind_factors", [code, data]) if let Some(unwinding) = &mut object.unwinding => {
                (unwinding.code_factor, unwinding.data_factor) =
                    (alignment(code)?.bytes() as u8, -(alignment(data)?.bytes() as i16) as i8);
            }
            ("unwind_section", [ty]) if let Some(unwinding) = &mut object.unwinding => {
                unwinding.section_type = ty.number()?
            }
            ("attributes", [section, ty, vendor, architecture]) => {
                let (section, vendor) = (text(section), text(vendor));
                let (section_type, architecture) = (ty.number()?, architecture.number()?);
                object.attributes =
                    Some(AttributeScheme { section, section_type, vendor, architecture, ..Default::default() });
            }
            ("attribute", [names, number, value @ ..])
                if let Some(scheme) = &mut object.attributes
                    && value.len() <= 1 =>
            {
                let (number, value) = (number.number()?, value.first().map(Name::number).transpose()?);
                push(&mut scheme.tags, AttributeTag { names: text(names), number, value });
            }
            ("extension_flags", [name, bits]) if let Some(scheme) = &mut object.attributes => {
                push(&mut scheme.extension_flags, (text(name), bits.number()?));
            }
            _ => return unknown(key, words, "an object, at least not here"),
        }
        self.machine.object = object;
        Ok(())
    }

    /// On entry, the caller's stack pointer is just above any return address that the call has pushed.
    fn unwinding(&self, key: &Name, return_address: u16) -> Result<Unwinding> {
        let frame = FrameRules::new(&self.machine.frame, Default::default());
        let stack = frame.register(FrameRole::Stack).ok_or_else(|| key.place.error("unwinding needs a `frame`"))?;
        let pushed = frame.size(FrameSize::ReturnAddress) as i32;
        let mut on_entry = vec![FrameStep::Cfa(self.machine.registers[usize::from(stack.0)].dwarf, pushed)];
        on_entry.extend((pushed > 0).then_some(FrameStep::Saved(return_address, -pushed)));
        let data_factor = if self.machine.addressing.pointer == Type::I16 { -1 } else { -4 };
        Ok(Unwinding {
            section_type: SHT_PROGBITS,
            code_factor: 1,
            data_factor,
            return_address,
            on_entry: on_entry.leak(),
        })
    }
}
