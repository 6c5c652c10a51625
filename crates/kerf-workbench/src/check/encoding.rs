//! Mistakes in `encode`: an operand that is missing or loses bits, a constant that is too large, a wrong relocation.
//!
//! An operand loses bits if two lines that differ only in it get the same bytes.

use kerf_desc::model::{
    Argument, Builtin, Constraint, Encoding, FieldKind, Group, Instruction, Layout, Outcome, Param, Step, Term,
};
use kerf_ir::Register;
use kerf_target::program::{signed, unsigned};

use super::audit::{Audit, Part, first_repeat, given_registers};
use super::sample::{Line, is_number};

/// On how many lines each operand is varied.
const SAMPLES: usize = 2;

impl Audit<'_> {
    pub fn encodings(&mut self) {
        let named = self.named_registers();
        for (index, instruction) in self.instructions().filter(|(_, instruction)| instruction.expansion.is_none()) {
            for (position, encoding) in instruction.encodings.iter().enumerate() {
                self.missing_from_encoding(instruction, position);
                self.constants(instruction, encoding);
                self.relocations(instruction, encoding);
                self.length(instruction, encoding);
            }
            self.dropped_register_bits(instruction);
            let samples = self.samples(index, SAMPLES);
            for part in Part::all(&instruction.layout) {
                let mut values = self.choices(&instruction.layout, part);
                values.extend(
                    named[index].iter().filter(|(at, _)| Part::Register(*at) == part).map(|&(_, number)| number),
                );
                samples.iter().for_each(|line| self.lost_bits(line, part, &values));
            }
        }
    }

    /// For each instruction, the registers that some step names for it: the operand's index, and the register's number.
    fn named_registers(&self) -> Vec<Vec<(usize, i64)>> {
        let mut named = vec![Vec::new(); self.machine.instructions.len()];
        for step in self.steps() {
            let Step::Emit { instruction, registers, .. } = step else { continue };
            for (index, term) in given_registers(&self.machine.instructions[*instruction].layout, registers) {
                if let Term::Register(register) = term
                    && !named[*instruction].contains(&(index, register.0.into()))
                {
                    named[*instruction].push((index, register.0.into()));
                }
            }
        }
        named
    }

    /// Whether an instruction has to write a part down, given which parts it does write.
    pub fn is_left_out(&self, instruction: &Instruction, part: Part, is_written: &dyn Fn(Part) -> bool) -> bool {
        let layout = &instruction.layout;
        let is_tied_to =
            |index: usize, input: usize| layout.registers[index].constraint == Constraint::Tied(input as u8);
        let is_implied = match part {
            Part::Register(input) => {
                (0..layout.registers.len()).any(|index| is_tied_to(index, input) && is_written(Part::Register(index)))
                    || !layout.params.iter().any(|(_, param)| self.covers(*param, part))
            }
            Part::Field(_) => false,
        };
        let is_free = self.choices(layout, part).len() > 1 || part.is_label(layout);
        is_free && !is_written(part) && !is_implied && !self.is_pinned(layout, &instruction.conditions, part)
    }

    fn covers(&self, param: Param, part: Part) -> bool {
        match param {
            Param::Register(index) => part == Part::Register(index),
            Param::Field(index) => part == Part::Field(index),
            Param::Compound(compound) => part.within(compound, self.machine).is_some(),
        }
    }

    /// Whether a `where` clause says that a part equals something, or all arms of its operand give it one value.
    fn is_pinned(&self, layout: &Layout, conditions: &[Term], part: Part) -> bool {
        let is_equality = |term: &Term| {
            matches!(term, Term::Binary(kerf_desc::model::BinaryOperator::Equal, left, right)
                if [left, right].iter().any(|side| matches!(***side, Term::OwnField(_) | Term::OwnRegister(_)) && part.is_read_by(side)))
        };
        let by_operand = |(_, param): &(String, Param)| {
            let Param::Compound(compound) = *param else { return None };
            let (operand, inner) = (&self.machine.operands[compound.operand], part.within(compound, self.machine)?);
            let position = Part::all(&operand.layout).position(|other| other == inner)?;
            let given: Vec<_> =
                operand.arms.iter().map(|arm| arm.outcomes.get(position).and_then(Outcome::term)).collect();
            let is_constant = matches!(given.first(), Some(Some(Term::Number(_) | Term::Register(_))))
                && given.iter().all(|term| *term == given[0]);
            Some(is_constant || self.is_pinned(&operand.layout, &operand.conditions, inner))
        };
        conditions.iter().any(|condition| condition.any(&is_equality))
            || layout.params.iter().find_map(by_operand) == Some(true)
    }

    fn missing_from_encoding(&mut self, instruction: &Instruction, position: usize) {
        let (encoding, so_far) = (&instruction.encodings[position], &instruction.encodings[..=position]);
        let is_written = |part: Part| {
            so_far.iter().flat_map(|earlier| &earlier.condition).any(|condition| part.is_read_by(condition))
                || encoding.groups.iter().any(|group| self.group_reads(group, part))
// An operand has forms, each of which needs only some of its parts.
|| part.name(&instruction.layout, self.machine).contains('.')
&& instruction.encodings.iter().flat_map(|other| &other.groups).any(|group| self.group_reads(group, part))
        };
        if let Some(part) =
            Part::all(&instruction.layout).find(|&part| self.is_left_out(instruction, part, &is_written))
        {
            let name = part.name(&instruction.layout, self.machine);
            self.error_in_bytes(
                encoding.place,
                format!("`{name}` of `{}` is missing from its `encode`", instruction.name),
            );
        }
    }

    fn group_reads(&self, group: &Group, part: Part) -> bool {
        match group {
            Group::Bits(pieces) => pieces.iter().any(|(term, _)| part.is_read_by(term)),
            Group::Relocate(kind, reference) => part.is_read_by(kind) || part.is_read_by(reference),
            Group::Extern(_, args) => args.iter().any(|arg| match arg {
                Argument::Number(term) => part.is_read_by(term),
                Argument::Compound(compound) => part.within(*compound, self.machine).is_some(),
            }),
        }
    }

    fn constants(&mut self, instruction: &Instruction, encoding: &Encoding) {
        for piece in &encoding.constants {
            let (number, width) = (piece.number, i64::from(piece.width));
            if number != if number < 0 { signed(number, width) } else { unsigned(number, width) } {
                let message = format!("{number:#x} does not fit the {width} bits that `{}` gives it", instruction.name);
                self.error_in_bytes(piece.place, message);
            }
        }
    }

    fn length(&mut self, instruction: &Instruction, encoding: &Encoding) {
        let (align, name) = (self.machine.object.instruction_align.bytes(), &instruction.name);
        if let Some(bytes) = bytes_of(&encoding.groups).filter(|bytes| !bytes.is_multiple_of(align)) {
            self.error_in_bytes(
                encoding.place,
                format!("`{name}` has {bytes} bytes, but `instruction_alignment` is {align}"),
            );
        }
    }

    fn relocations(&mut self, instruction: &Instruction, encoding: &Encoding) {
        let (layout, name) = (&instruction.layout, &instruction.name);
        for (position, group) in encoding.groups.iter().enumerate() {
            let Group::Relocate(Term::Number(number @ 1..), _) = group else { continue };
            let Some(relocation) = self.machine.relocations.iter().find(|known| i64::from(known.number) == *number)
            else {
                self.error_in_objects(encoding.place, format!("no `relocation` has the number {number}"));
                continue;
            };
            let (Some(field), rest) = (&relocation.field, &encoding.groups[position + 1..]) else { continue };
            let (filled, bits) = mask(field, |term| *term != Term::Number(0));
            if bytes_of(rest).is_some_and(|bytes| 8 * bytes < bits.into()) {
                self.error_in_bytes(
                    encoding.place,
                    format!("`{}` fills {bits} bits, and fewer follow in `{name}`", relocation.name),
                );
            } else if let Some(Group::Bits(pieces)) = rest.first()
                && mask(pieces, |_| true).1 == bits
                && filled & occupied(pieces) != 0
            {
                let message = format!("`{}` overwrites a register or an opcode of `{name}`", relocation.name);
                self.error_in_bytes(encoding.place, message);
            }
        }
        for index in (0..layout.fields.len()).filter(|&index| layout.fields[index] == FieldKind::Label) {
            let is_bare = |group: &Group| {
                matches!(group, Group::Bits(pieces) if pieces.iter().any(|(term, _)| {
                    Part::Field(index).is_read_by(term) && !reads_distance(term)
                }))
            };
            if encoding.groups.iter().any(is_bare) {
                self.error_in_bytes(
                    encoding.place,
                    format!("`{name}` needs `distance` or `relocate` to encode its label"),
                );
            }
        }
        for index in (0..layout.fields.len()).filter(|&index| layout.fields[index] == FieldKind::Reference) {
            let part = Part::Field(index);
            let links = |group: &Group| !matches!(group, Group::Bits(_)) && self.group_reads(group, part);
            let is_linked = instruction.encodings.iter().flat_map(|encoding| &encoding.groups).any(links);
            if !is_linked && !instruction.conditions.iter().any(|condition| part.is_read_by(condition)) {
                let reference = part.name(layout, self.machine);
                self.error_in_objects(encoding.place, format!("`{name}` needs a `relocate` for `{reference}`"));
            }
        }
    }

    /// A piece such as `d:4` may drop only bits in which all registers of the class agree.
    fn dropped_register_bits(&mut self, instruction: &Instruction) {
        let ([encoding], []) = (&instruction.encodings[..], &instruction.conditions[..]) else { return };
        for part in (0..instruction.layout.registers.len()).map(Part::Register) {
            let mut groups = encoding.groups.iter().filter(|group| self.group_reads(group, part));
            let (Some(Group::Bits(pieces)), None) = (groups.next(), groups.next()) else { continue };
            let mut pieces = pieces.iter().filter(|(term, _)| part.is_read_by(term));
            let (Some(&(Term::OwnRegister(_), width @ ..8)), None) = (pieces.next(), pieces.next()) else { continue };
            let members = self.choices(&instruction.layout, part);
            let members = members.iter().map(|&number| self.register(Register(number as u8)));
            if let (Some(least), Some(most)) =
                (members.clone().min_by_key(|member| member.encoding), members.max_by_key(|member| member.encoding))
                && least.encoding >> width != most.encoding >> width
            {
                let (name, operand) = (&instruction.name, part.name(&instruction.layout, self.machine));
                let register = format!("`{}` has the encoding {}", most.name, most.encoding);
                self.error_in_bytes(
                    encoding.place,
                    format!("{register}, which does not fit the {width} bits of `{operand}` in `{name}`"),
                );
            }
        }
    }

    /// The encoding that a line gets, by its position, and the bits of its pieces. Rust's are not known.
    fn encode(&self, line: &Line) -> Option<(usize, Vec<i64>)> {
        let (value, mut bits) = (|term| self.inspect(term, &line.registers, &line.fields), Vec::new());
        for (position, encoding) in self.instruction(line).encodings.iter().enumerate() {
            if encoding.condition.as_ref().map_or(Some(1), value)? == 0 {
                continue;
            }
            for group in &encoding.groups {
                match group {
                    Group::Bits(pieces) => bits.push(pieces.iter().try_fold(0i64, |word, (term, width)| {
                        Some(word.unbounded_shl(*width) | unsigned(value(term)?, (*width).into()))
                    })?),
                    Group::Relocate(kind, reference) => bits.extend([value(kind)?, value(reference)?]),
                    Group::Extern(..) => return None,
                }
            }
            return Some((position, bits));
        }
        None
    }

    fn lost_bits(&mut self, line: &Line, part: Part, values: &[i64]) {
        let (instruction, layout) = (self.instruction(line), &self.instruction(line).layout);
        let groups = || instruction.encodings.iter().flat_map(|encoding| &encoding.groups);
        if groups().any(|group| matches!(group, Group::Extern(..)))
            || !groups().any(|group| self.group_reads(group, part))
            || matches!(part, Part::Field(index) if !is_number(layout.fields[index]))
        {
            return;
        }
        // Numbers that agree in all bits of the instruction's widest register are one, and so are registers that have
        // one encoding.
        let bits = layout.registers.iter().map(|register| register.ty.bits()).max().unwrap_or(64).clamp(8, 64);
        let identity = |&value: &i64| match part {
            Part::Register(_) => self.register(Register(value as u8)).encoding.into(),
            Part::Field(_) => unsigned(value, bits.into()),
        };
        let mut seen = std::collections::HashSet::new();
        let encoded = values.iter().filter_map(|value| {
            let varied = Some(line.with(part, *value, layout)).filter(|varied| self.admits(varied) == Some(true))?;
            let (position, bytes) = self.encode(&varied).filter(|_| seen.insert(identity(value)))?;
            Some((bytes, (position, *value)))
        });
        let Some(((_, first), (position, second))) = first_repeat(encoded) else { return };
        let (name, operand) = (&instruction.name, part.name(layout, self.machine));
        let message = match part {
            Part::Field(_) => {
                format!("`{operand}` of `{name}` is wider than its encoding: {first} and {second} get the same bytes")
            }
            Part::Register(_) => {
                let [first, second] = [first, second].map(|number| &self.register(Register(number as u8)).name);
                format!("`{operand}` of `{name}` does not fit its bits: `{first}` and `{second}` get the same bytes")
            }
        };
        self.error_in_bytes(instruction.encodings[position].place, message);
    }
}

impl Part {
    fn is_label(self, layout: &Layout) -> bool {
        matches!(self, Part::Field(index) if layout.fields[index] == FieldKind::Label)
    }
}

pub fn reads_distance(term: &Term) -> bool {
    term.any(&|inner| matches!(inner, Term::Builtin(Builtin::Distance, _)))
}

/// The size of some groups, unless Rust writes one.
fn bytes_of(groups: &[Group]) -> Option<u64> {
    let bytes = |group: &Group| match group {
        Group::Bits(pieces) => Some(u64::from(mask(pieces, |_| true).1 / 8)),
        Group::Relocate(..) => Some(0),
        Group::Extern(..) => None,
    };
    groups.iter().map(bytes).sum()
}

/// The bits of a word that are in certain pieces, and the width of the word.
fn mask(pieces: &[(Term, u32)], counts: impl Fn(&Term) -> bool) -> (i64, u32) {
    pieces.iter().fold((0, 0), |(mask, bits), (term, width)| {
        (mask.unbounded_shl(*width) | unsigned(-i64::from(counts(term)), (*width).into()), bits + width)
    })
}

/// The bits of a word that hold a register, or a constant's ones.
fn occupied(pieces: &[(Term, u32)]) -> i64 {
    pieces.iter().fold(0, |mask, (term, width)| {
        let bits = if matches!(term, Term::OwnRegister(_)) { -1 } else { term.constant().unwrap_or(0) };
        mask.unbounded_shl(*width) | unsigned(bits, (*width).into())
    })
}
