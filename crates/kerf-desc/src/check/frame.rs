//! Resolves the lines of `frame` items, and checks that the frame builder has all that it needs.

use kerf_target::{FrameRole, FrameSetting, FrameSize, FrameStepKind, HandlerSteps, Opcode, PairedSaves, SpecialSaves};

use super::Checker;
use super::declarations::parse_convention;
use super::object::unknown;
use crate::model::Property;
use crate::parse::syntax::{Item, Name};
use crate::source::{Place, Result};

/// Keys that are of no use without another.
const COMPANIONS: &[(&str, &str)] = &[
    ("push", "pop"),
    ("open", "linkage_area"),
    ("link_slot", "linkage_area"),
    ("link_slot", "link"),
    ("clear_wide", "narrow_part"),
    ("touch", "branch_if_above"),
    ("touch", "scratch"),
    ("align", "scratch"),
    ("add_scaled", "scratch"),
    ("sign", "authenticate"),
    ("mark_entry", "mark_label"),
    ("window", "enter_window"),
    ("enter_window", "window"),
    ("enter_window", "window_exit"),
    ("enter_window", "link"),
];

impl Checker {
    pub fn check_frame(&mut self, items: &[Item]) -> Result<()> {
        let mut keys = Vec::new();
        for item in items {
            let Item::Frame { requires, settings } = item else { continue };
            let requires = self.requirement(requires)?;
            for (key, words) in settings {
                self.machine.frame.push((requires, self.frame_setting(key, words)?));
                keys.push(key);
            }
        }
        let find = |wanted: &str| keys.iter().find(|key| key.text == wanted);
        let basics = ["stack", "pointer", "add"].map(|wanted| (keys.first(), wanted));
        for (key, wanted) in basics.into_iter().chain(COMPANIONS.iter().map(|&(key, wanted)| (find(key), wanted))) {
            if let (Some(key), None) = (key, find(wanted)) {
                return key.place.fail(format!("this frame also needs `{wanted}`"));
            }
        }
        self.find_delay_filler(keys.first().map(|key| key.place).unwrap_or_default())
    }

    fn find_delay_filler(&mut self, place: Place) -> Result<()> {
        let machine = &mut self.machine;
        if machine.frame.is_empty()
            || !machine.instructions.iter().any(|known| known.properties.contains(&Property::DelaySlot))
        {
            return Ok(());
        }
        let no_op = machine.frame.iter().find_map(|(_, setting)| match *setting {
            FrameSetting::Step(FrameStepKind::NoOperation, opcode) => Some(Opcode(opcode)),
            _ => None,
        });
        machine.delay_filler =
            Some(no_op.ok_or_else(|| place.error("with delay slots, a frame also needs `no_operation`"))?);
        Ok(())
    }

    fn frame_setting(&self, key: &Name, words: &[Name]) -> Result<FrameSetting> {
        let text = key.text.as_str();
        Ok(match (text, words) {
            (_, [word]) if let Some(role) = FrameRole::from_name(text) => {
                FrameSetting::Role(role, self.register(word)?)
            }
            (_, [word]) if let Some(size) = FrameSize::from_name(text) => {
                FrameSetting::Size(size, word.number::<u16>()?.into())
            }
            (_, [word]) if let Some(step) = FrameStepKind::from_name(text) => {
                FrameSetting::Step(step, self.step(word, step.operands())?)
            }
            ("pairs", [class, bytes, save, restore]) => FrameSetting::Pairs(PairedSaves {
                class: self.class(class)?,
                bytes: bytes.number()?,
                save: self.step(save, (2, 2))?,
                restore: self.step(restore, (2, 2))?,
            }),
            ("special", [register, save, restore]) => FrameSetting::Special(SpecialSaves {
                register: self.register(register)?,
                save: self.step(save, (1, 1))?,
                restore: self.step(restore, (1, 1))?,
            }),
            ("upper_halves", [dwarf]) => FrameSetting::UpperHalves(dwarf.number()?),
            ("handler", [convention, enter, leave, bytes]) => FrameSetting::Handler(HandlerSteps {
                convention: parse_convention(convention)?,
                enter: self.step(enter, (0, 0))?,
                leave: self.step(leave, (0, 0))?,
                bytes: bytes.number::<u16>()?.into(),
            }),
            ("window", [outer, inner]) => FrameSetting::Window(self.register(outer)?, self.register(inner)?),
            ("window_locals", _) => {
                FrameSetting::WindowLocals(words.iter().map(|word| self.register(word)).collect::<Result<_>>()?)
            }
            ("window_exit", [plain, leaving]) => {
                let index = self.instruction(plain)?;
                let layout = &self.machine.instructions[index].layout;
                let leaving = self.step(leaving, (layout.registers.len(), layout.fields.len()))?;
                FrameSetting::WindowExit(Opcode::described(index).0, leaving)
            }
            _ => return unknown(key, words, "a frame"),
        })
    }

    /// The opcode of an instruction that must have so many registers and fields.
    pub fn step(&self, name: &Name, (registers, fields): (usize, usize)) -> Result<u16> {
        let index = self.instruction(name)?;
        let layout = &self.machine.instructions[index].layout;
        if (layout.registers.len(), layout.fields.len()) != (registers, fields) {
            return Err(name.is_not(&format!("an instruction with {registers} registers and {fields} fields")));
        }
        Ok(Opcode::described(index).0)
    }
}
