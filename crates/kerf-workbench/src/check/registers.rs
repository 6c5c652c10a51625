//! Registers that share a number, and registers whose uses clash: in classes, frames and conventions.

use kerf_desc::Place;
use kerf_desc::model::{Constraint, ConventionDefinition, Outcome, Step, Term};
use kerf_ir::Register;
use kerf_target::{Class, Convention, FrameRole, Variadic};

use super::audit::{Audit, first_repeat, given_registers};

impl<'a> Audit<'a> {
    pub fn registers(&mut self) {
        let operands = self
            .instructions()
            .filter(|(_, instruction)| instruction.expansion.is_none())
            .flat_map(|(_, instruction)| &instruction.layout.registers);
        let encoded: Vec<_> = operands.map(|operand| operand.constraint).collect();
        for (class, index) in self.machine.classes.iter().zip(0..) {
            let members = || class.order.iter().map(|&member| self.register(member));
            let twice = first_repeat(members().map(|member| (&member.name, member)));
            let encodings = first_repeat(members().map(|member| (member.encoding, member)));
            let columns = first_repeat(members().map(|member| (member.dwarf, member)));
            if let Some((member, _)) = twice {
                self.error(class.place, format!("`{}` is in `{}` twice", member.name, class.name));
            } else if let Some((first, second)) =
                encodings.filter(|_| encoded.contains(&Constraint::Class(Class(index))))
            {
                let (first, name, number) = (&first.name, &second.name, second.encoding);
                self.error_in_bytes(
                    second.place,
                    format!("`{first}` and `{name}`, both in `{}`, have the encoding {number}", class.name),
                );
            } else if let Some((first, second)) = columns.filter(|_| self.machine.object.unwinding.is_some()) {
                self.error(
                    second.place,
                    format!("`{}` and `{}` have the same `dwarf` number", first.name, second.name),
                );
            }
        }
        self.roles();
        self.named_operands();
    }

    fn roles(&mut self) {
        let roles: Vec<_> =
            FrameRole::ALL.iter().filter_map(|&role| Some((self.frame.register(role)?, role))).collect();
        if let Some((first, second)) = first_repeat(roles.iter().map(|&(register, role)| (register.0, role))) {
            self.error(
                self.key(second.name()),
                format!("`{}` and `{}` are the same register", first.name(), second.name()),
            );
        }
        for &(register, role) in &roles {
            let (definition, place) = (self.register(register), self.key(role.name()));
            if role == FrameRole::Stack
                && let Some(class) = self.machine.classes.iter().find(|class| class.units.overlaps(definition.units))
            {
                self.error(
                    class.place,
                    format!("the stack pointer `{}` is in `{}`, so it would be allocated", definition.name, class.name),
                );
            }
            if matches!(role, FrameRole::Stack | FrameRole::Pointer) {
                let pointer = self.machine.addressing.pointer;
                let pointers = self.machine.register_type(pointer.uniform()).or(self.machine.register_type(pointer));
                self.has_its_own_encoding(register, pointers.map(|(entry, _)| entry.class));
            }
            let column = self.machine.object.unwinding.map(|unwinding| unwinding.return_address);
            if role == FrameRole::Link && column.is_some_and(|column| column != definition.dwarf) {
                self.warn(
                    place,
                    format!(
                        "the link register has the `dwarf` number {}, but `unwind` names another",
                        definition.dwarf
                    ),
                );
            }
        }
    }

    /// A register that is in no class, but stands where a member of one can, must not be taken for that member.
    fn has_its_own_encoding(&mut self, register: Register, class: Option<Class>) {
        let (definition, Some(class)) = (self.register(register), class) else { return };
        let members = self.machine.classes[usize::from(class.0)].order.iter().map(|&member| self.register(member));
        let twin = { members }
            .find(|member| member.encoding == definition.encoding && !member.units.overlaps(definition.units));
        if let Some(twin) = twin {
            self.error_in_bytes(
                definition.place,
                format!("`{}` and `{}` have the encoding {}", twin.name, definition.name, twin.encoding),
            );
        }
    }

    /// A rule can count on what a named register holds only if the allocator leaves it alone.
    fn named_operands(&mut self) {
        let mut named: Vec<(Register, Place)> = Vec::new();
        for rule in self.rules().chain(self.arms()) {
            let results = rule.outcomes.iter().filter_map(Outcome::term).map(|term| (term, rule.place));
            let operands = rule.steps.iter().flat_map(|step| match step {
                Step::Emit { registers, place, .. } => registers.iter().map(|term| (term, *place)).collect(),
                Step::Convert { .. } | Step::Run { .. } => Vec::new(),
            });
            named.extend(results.chain(operands).filter_map(|(term, place)| {
                if let Term::Register(register) = term { Some((*register, place)) } else { None }
            }));
        }
        for (register, place) in named {
            if self.machine.is_allocatable(register)
                && FrameRole::ALL.iter().all(|&role| self.frame.register(role) != Some(register))
            {
                self.error(
                    place,
                    format!("this reads `{}`, in which the allocator may put anything", self.register(register).name),
                );
            }
        }
        for step in self.steps() {
            let Step::Emit { instruction, registers, .. } = step else { continue };
            let layout = &self.machine.instructions[*instruction].layout;
            for (index, term) in given_registers(layout, registers) {
                if let Term::Register(register) = *term
                    && !self.machine.is_allocatable(register)
                {
                    self.has_its_own_encoding(register, Some(layout.registers[index].class));
                }
            }
        }
    }

    /// The ABIs that can be used with these features.
    pub fn parsed_conventions(&self) -> Vec<(&'a ConventionDefinition, Convention)> {
        let usable = self
            .machine
            .conventions
            .iter()
            .zip(self.description.conventions)
            .filter(|(_, text)| text.requires.holds(self.features));
        usable
            .filter_map(|(definition, text)| {
                Some((definition, Convention::parse(text.settings, &self.description.registers).ok()?))
            })
            .collect()
    }

    pub fn conventions(&mut self) {
        for (definition, convention) in self.parsed_conventions() {
            let place = |key: &str| {
                let position = definition.settings.iter().rposition(|(name, _)| name == key);
                position.map_or(definition.place, |position| definition.places[position])
            };
            let Convention { arguments, results, saved, .. } = &convention;
            let lists = [
                ("saved", saved),
                ("integer_arguments", &arguments.integers),
                ("float_arguments", &arguments.floats),
                ("integer_results", &results.integers),
                ("float_results", &results.floats),
                ("vector_results", &results.vectors),
            ];
            for (key, list) in lists {
                if let Some((register, _)) = first_repeat(list.iter().map(|&register| (register.0, register))) {
                    self.error(place(key), format!("`{}` is in `{key}` twice", self.register(register).name));
                }
                if key != "saved" {
                    list.iter().for_each(|&register| self.passing(register, key, place(key), &convention));
                }
            }
            if results.integers.is_empty() {
                self.error(definition.place, format!("`{}` needs `integer_results`", definition.name));
            }
            self.saved_roles(&convention, place("saved"));
            let word = self.machine.addressing.pointer.bytes();
            let needed = word * arguments.integers.len() as u32;
            if convention.variadic == Variadic::HomeArea && convention.home_area < needed {
                self.error(place("home_area"), format!("`variadic home_area` needs a `home_area` of {needed} bytes"));
            }
            if convention.stack_alignment < word && word > 2 {
                self.warn(
                    place("stack_alignment"),
                    format!("the stack is aligned to less than the {word} bytes of a pointer"),
                );
            }
        }
    }

    /// A register in which an argument or a result travels.
    fn passing(&mut self, register: Register, key: &str, place: Place, convention: &Convention) {
        let (name, is_saved) = (&self.register(register).name, convention.saved.contains(&register));
        let mut roles = [FrameRole::Stack, FrameRole::Pointer, FrameRole::Link].into_iter();
        let is_only_scratch = self.frame.register(FrameRole::OtherScratch).is_none()
            && self.frame.register(FrameRole::Scratch) == Some(register);
        if let Some(role) = roles
            .find(|&role| self.frame.register(role) == Some(register))
            .or(is_only_scratch.then_some(FrameRole::Scratch))
        {
            self.error(place, format!("`{name}` is in `{key}`, but is the frame's `{}`", role.name()));
        } else if !self.machine.is_allocatable(register) {
            self.error(place, format!("`{name}` is in `{key}`, but in no class"));
        } else if is_saved && key.ends_with("results") {
            self.error(place, format!("`{name}` holds a result, but is `saved`: the epilogue would overwrite it"));
        } else if is_saved && !convention.downward_blocks {
            // Arguments that are taken from the end of a long list commonly reach into the saved registers.
            self.warn(place, format!("`{name}` holds an argument, but is `saved`"));
        }
    }

    fn saved_roles(&mut self, convention: &Convention, place: Place) {
        for &role in FrameRole::ALL {
            let Some(register) = self.frame.register(role) else { continue };
            let (name, units) = (&self.register(register).name, self.register(register).units);
            let is_saved = convention.saved.iter().any(|&saved| self.register(saved).units.overlaps(units));
            match role {
                FrameRole::Stack | FrameRole::Scratch | FrameRole::OtherScratch if is_saved => {
                    self.error(place, format!("`{name}` is the frame's `{}`, and so cannot be `saved`", role.name()));
                }
                FrameRole::Pointer
                    if !is_saved
                        && !convention.lost_in_calls.contains(&register)
                        && self.machine.is_allocatable(register) =>
                {
                    self.error(
                        place,
                        format!("the frame pointer `{name}` is in a class, and so must be `saved` or `lost_in_calls`"),
                    );
                }
                _ => {}
            }
        }
    }
}
