//! Instructions and operands that use the flags, and do not say so.

use std::collections::BTreeSet;

use kerf_desc::model::{Outcome, Param, Pattern, Property};

use super::audit::{Audit, has};

impl Audit<'_> {
    pub fn flags(&mut self) {
        for rule in self.rules().filter(|rule| rule.outcomes.iter().any(|outcome| matches!(outcome, Outcome::Flag))) {
            let emitted = self.emitted(&rule.steps);
            if let Some(last) =
                emitted.last().filter(|_| !emitted.iter().any(|inner| has(inner, Property::WritesFlags)))
            {
                self.error(rule.place, format!("`{}` gives a flag, and so needs `has writes_flags`", last.name));
            }
        }
        let params = self.instructions().flat_map(|(_, instruction)| &instruction.layout.params);
        let taken: BTreeSet<_> = params
            .filter_map(|(_, param)| if let Param::Compound(compound) = param { Some(compound.operand) } else { None })
            .collect();
        for operand in taken.into_iter().map(|index| &self.machine.operands[index]) {
            let reads_flags = operand.properties.contains(&Property::ReadsFlags);
            for arm in &operand.arms {
                let emitted = self.emitted(&arm.steps);
                let comparison = emitted.last().filter(|last| last.layout.outputs().next().is_none());
                if !reads_flags && (comparison.is_some() || matches!(arm.pattern, Pattern::Flag(_))) {
                    self.error(
                        arm.place,
                        format!("`{}` is in the flags, and so needs `has reads_flags`", operand.name),
                    );
                } else if let Some(comparison) =
                    comparison.filter(|_| !emitted.iter().any(|inner| has(inner, Property::WritesFlags)))
                {
                    self.error(
                        comparison.place,
                        format!("`{}` gives a `{}`, and so needs `has writes_flags`", comparison.name, operand.name),
                    );
                }
            }
        }
        for index in self.selected() {
            let instruction = &self.machine.instructions[index];
            let is_silent = [Property::WritesFlags, Property::SideEffect, Property::Exit]
                .iter()
                .all(|&property| !has(instruction, property));
            if is_silent
                && instruction.expansion.is_some()
                && instruction.requires.holds(self.features)
                && self.ends_with_new_flags(index)
            {
                self.error(
                    instruction.place,
                    format!(
                        "`{}` expands to what changes the flags, and so needs `has writes_flags`",
                        instruction.name
                    ),
                );
            }
        }
    }

    /// Whether an expansion writes the flags, with no side effect afterwards that might put them back.
    fn ends_with_new_flags(&self, index: usize) -> bool {
        self.samples(index, 8).iter().filter_map(|line| self.flatten(line, 0)).any(|lines| {
            let mut tail = lines
                .iter()
                .rev()
                .map(|line| self.instruction(line))
                .take_while(|inner| !has(inner, Property::SideEffect));
            tail.any(|inner| has(inner, Property::WritesFlags))
        })
    }
}
