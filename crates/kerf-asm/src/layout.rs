//! Settles the size of every fragment's tail. Branches and LEB128 numbers only grow, so they come to rest.

use gimli::leb128::write::Leb128;
use kerf_emit::elf::SectionId;
use kerf_ir::Error;
use kerf_machine::isa::Writing;
use kerf_machine::{Branch, Encoder, Line, reference};
use kerf_target::Features;

use crate::expression::Expression;
use crate::fragment::{Fragment, Tail};
use crate::instruction::symbol_of;
use crate::{Assembler, Result};

/// After this many rounds a branch grows unless it reaches with room to spare, so that few more are needed.
const EXACT_ROUNDS: u32 = 16;
const LATE_MARGIN: i64 = 4;
const MAX_ROUNDS: u32 = 64;
const MAX_SECTION_BYTES: u64 = 1 << 32;
/// The limit of a section that takes no room in the file.
const MAX_ZERO_FILLED_BYTES: u64 = 1 << 46;

pub fn leb128(number: i64, is_signed: bool) -> Leb128 {
    if is_signed { Leb128::signed(number) } else { Leb128::unsigned(number as u64) }
}

impl Assembler<'_> {
    pub fn lay_out(&mut self) -> Result {
        self.sections.is_laid_out = true;
        let mut round = 0;
        loop {
            self.place_fragments()?;
            let (mut changed, mut expanding) = (None, Vec::new());
            for index in 0..self.sections.fragments.len() {
                self.choose_form(index, if round < EXACT_ROUNDS { 1 } else { LATE_MARGIN })?;
                let (size, fragment) =
                    (self.tail_size(&self.sections.fragments[index])?, &mut self.sections.fragments[index]);
                match size {
                    Some(size) if size == fragment.tail_size => continue,
                    Some(size) => fragment.tail_size = size,
                    None => expanding.push(index),
                }
                changed = Some(fragment.position);
            }
            self.expand_branches(&expanding)?;
            round += 1;
            match changed {
                None => return Ok(()),
                Some(position) if round == MAX_ROUNDS => return Err(Error::new(position, "this size never settles")),
                Some(_) => {}
            }
        }
    }

    fn place_fragments(&mut self) -> Result {
        for data in &self.sections.all {
            let most = if data.section.is_zero_filled() { MAX_ZERO_FILLED_BYTES } else { MAX_SECTION_BYTES };
            let mut offset = 0;
            for &index in &data.order {
                let fragment = &mut self.sections.fragments[index];
                fragment.offset = offset;
                if let Tail::Align(padding) = fragment.tail {
                    fragment.tail_size = padding.size_at(fragment.tail_offset());
                }
                offset = fragment.tail_offset().saturating_add(fragment.tail_size);
                if offset > most {
                    return Err(Error::new(fragment.position, format!("this section grows past {most} bytes")));
                }
            }
        }
        Ok(())
    }

    pub fn final_number(&self, expression: &Expression) -> Result<i64> {
        let number = self.evaluate(expression)?.number();
        number.ok_or_else(|| Error::new(expression.position, "expected a number, or a distance within one section"))
    }

    /// Nothing for a branch that must become several instructions.
    fn tail_size(&self, fragment: &Fragment) -> Result<Option<u64>> {
        Ok(Some(match &fragment.tail {
            Tail::None | Tail::Align(_) => fragment.tail_size,
            Tail::Fill { count, pattern } => {
                (self.final_number(count)?.max(0) as u64).saturating_mul(pattern.len() as u64)
            }
            Tail::Variable { value, is_signed } => {
                fragment.tail_size.max(leb128(self.final_number(value)?, *is_signed).len() as u64)
            }
            Tail::Branch(branch) => match self.settings.target.instructions.form(branch.form().opcode).writing {
                Writing::Expanded(_) => return Ok(None),
                Writing::Encoded(..) => self.encode_branch(fragment, branch)?.bytes().len() as u64,
            },
        }))
    }

    /// How far the label of a line is, if it is in the branch's section; and whether no other file can take it over.
    fn distance(&self, fragment: &Fragment, line: &Line) -> Result<Option<(i64, bool)>> {
        let Some(field) = self.settings.target.instructions.form(line.opcode).label else { return Ok(None) };
        let label = line.fields[usize::from(field)];
        let Some(target) = self.value_of(symbol_of(label))?.address() else { return Ok(None) };
        let distance = |offset: i64| offset.wrapping_add(reference::offset(label) - fragment.tail_offset() as i64);
        Ok(target.offset_in(fragment.section).map(|offset| (distance(offset), self.symbols[target.symbol].is_local())))
    }

    pub fn encode_branch(&self, fragment: &Fragment, branch: &Branch) -> Result<Encoder> {
        let mut encoder = Encoder::default();
        encoder.features = branch.features;
        encoder.given_distance = self.distance(fragment, branch.form())?.map_or(0, |(distance, _)| distance);
        encoder.line(self.settings.target.instructions, branch.form());
        Ok(encoder)
    }

    /// Whether a form of a branch can name any symbol: it has no label, or a relocation for one at any distance.
    pub fn is_left_to_linker(&self, line: &Line, features: Features) -> bool {
        let form = self.settings.target.instructions.form(line.opcode);
        let is_relocated = || {
            matches!(form.writing, Writing::Encoded(..)) && !self.encode_with(line, features).relocations().is_empty()
        };
        form.label.is_none() || form.reach.is_none() && is_relocated()
    }

    /// Drops the forms of a branch that do not reach.
    fn choose_form(&mut self, index: usize, margin: i64) -> Result {
        let (isa, fragment) = (self.settings.target.instructions, &self.sections.fragments[index]);
        let Tail::Branch(Branch { forms, features }) = &fragment.tail else { return Ok(()) };
        let can_relocate = isa.form(forms[0].opcode).label.is_none();
        for (place, line) in forms.iter().enumerate().rev() {
            let (form, margin) = (isa.form(line.opcode), if place == 0 { 1 } else { margin });
            let reaches = |(distance, is_local): (i64, bool)| {
                (is_local || !can_relocate)
                    && form
                        .reach
                        .is_none_or(|reach| (reach.low..=reach.high).contains(&distance.saturating_mul(margin)))
            };
            if self.distance(fragment, line)?.is_some_and(reaches) || self.is_left_to_linker(line, *features) {
                if let Tail::Branch(branch) = &mut self.sections.fragments[index].tail {
                    branch.forms.truncate(place + 1);
                }
                return Ok(());
            }
        }
        Err(Error::new(fragment.position, "this instruction cannot reach its label"))
    }

    /// Refuses a branch to the middle of an instruction, whose distance would lose its low bits.
    pub fn check_alignment(&self, fragment: &Fragment, branch: &Branch) -> Result {
        let unit = self.settings.target.description.object.instruction_align.bytes() as i64;
        match self.distance(fragment, branch.form())? {
            Some((distance, _)) if distance % unit != 0 => {
                Err(Error::new(fragment.position, format!("the distance to this label is no multiple of {unit}")))
            }
            _ => Ok(()),
        }
    }

    /// Puts the instructions that they stand for in the place of the tails of the given fragments, in ascending order.
    pub fn expand_branches(&mut self, expanding: &[usize]) -> Result {
        for section in (0..self.sections.all.len()).filter(|_| !expanding.is_empty()) {
            self.sections.current = SectionId::new(section);
            for index in std::mem::take(&mut self.sections.section().order) {
                self.sections.section().order.push(index);
                let fragment = &mut self.sections.fragments[index];
                if expanding.binary_search(&index).is_ok()
                    && let Tail::Branch(branch) = std::mem::replace(&mut fragment.tail, Tail::None)
                {
                    let position = fragment.position;
                    (fragment.tail_size, self.modes.features) = (0, branch.features);
                    self.sections.start_fragment();
                    self.expand(*branch.form(), position)?;
                }
            }
        }
        Ok(())
    }
}
