//! Checks an allocation against the code that it was made from. It shares no code with the allocator.
//!
//! It runs the allocated code on symbols, to a fixed point, and finds which values each register and slot holds on
//! every path. Each use must then find its value where it reads, and each operand must meet its constraint.

mod constraints;
mod contents;

use std::collections::{BTreeSet, HashMap};

use kerf_ir::{Block, Cfg, Register, Slot};

use contents::{Contents, Location, Piece};
use kerf_code::Environment;
use kerf_code::{Constraint, Edge, Function, Instruction, Opcode, Operand, Properties, Role, Virtual};

/// Checks that `after` does what `before` did, and tells the first fault if not.
pub fn check(before: &Function, after: &Function, environment: &Environment<'_>) -> Result<(), String> {
    let mut cfg = Cfg::default();
    cfg.compute(before);
    let checker = Checker::new(before, after, environment, &cfg);
    let mut entries: Vec<Option<Contents>> = vec![None; before.blocks.len()];
    entries[0] = Some(Contents::default());
    let mut work = BTreeSet::from([0]);
    while let Some(rank) = work.pop_first() {
        let block = cfg.order()[rank as usize];
        let located = |fault| format!("in block {}: {fault}", block.0);
        let mut contents = entries[block.index()].clone().unwrap_or_default();
        checker.block(block, &mut contents).map_err(located)?;
        for (edge, allocated) in before.edges(block).iter().zip(after.edges(block)) {
            let arriving = checker.edge(edge, allocated.target, contents.clone()).map_err(located)?;
            let has_changed = match &mut entries[edge.target.index()] {
                Some(known) => known.meet(&arriving),
                unknown => unknown.replace(arriving).is_none(),
            };
            work.extend(has_changed.then(|| cfg.rank(edge.target)));
        }
    }
    Ok(())
}

struct Checker<'a> {
    before: &'a Function,
    after: &'a Function,
    environment: &'a Environment<'a>,
    /// The pieces of the results of `PACK` and `PART`, which are other names for pieces of their operands.
    aliases: HashMap<Virtual, Vec<Piece>>,
    /// The values that need no storage, with their instructions.
    constants: HashMap<Virtual, Instruction>,
}

impl<'a> Checker<'a> {
    fn new(before: &'a Function, after: &'a Function, environment: &'a Environment<'a>, cfg: &Cfg) -> Self {
        let mut checker = Self { before, after, environment, aliases: HashMap::new(), constants: HashMap::new() };
        for instruction in cfg.order().iter().flat_map(|&block| before.body(block)) {
            let operands = before.operands(instruction);
            let Some(result) = operands.iter().find(|operand| operand.is_def()).map(|def| def.value()) else {
                continue;
            };
            let used = operands.iter().filter(|operand| operand.is_use());
            let is_repeatable =
                environment.opcode(instruction.opcode).properties.contains(Properties::REMATERIALIZABLE);
            if instruction.opcode == Opcode::PACK || instruction.opcode == Opcode::PART {
                let first = if instruction.opcode == Opcode::PART { before.fields(instruction)[0] as usize } else { 0 };
                let pieces: Vec<_> = used.flat_map(|used| checker.pieces(used.value())).collect();
                let members = pieces.chunks(checker.width(result)).skip(first).map(<[_]>::to_vec);
                checker
                    .aliases
                    .extend(operands.iter().filter(|operand| operand.is_def()).map(|def| def.value()).zip(members));
            } else if instruction.opcode == Opcode::UNDEFINED || is_repeatable && used.count() == 0 {
                checker.constants.insert(result, *instruction);
            }
        }
        checker
    }

    fn width(&self, value: Virtual) -> usize {
        usize::from(self.environment.registers.class(self.before.virtuals[value.index()].class).width)
    }

    fn bytes_per_unit(&self, value: Virtual) -> u16 {
        self.before.virtuals[value.index()].bytes / self.width(value) as u16
    }

    fn pieces(&self, value: Virtual) -> Vec<Piece> {
        let own = || (0..self.width(value) as u8).map(|index| Piece { value, index }).collect();
        self.aliases.get(&value).cloned().unwrap_or_else(own)
    }

    fn units(&self, register: Register) -> impl Iterator<Item = Location> + use<> {
        self.environment.units(register).iter().map(Location::Unit)
    }

    /// Where a piece can be had without having been put there.
    fn natural_location(&self, piece: Piece) -> Option<Location> {
        let is_undefined = self.constants.get(&piece.value)?.opcode == Opcode::UNDEFINED;
        Some(if is_undefined { Location::Anywhere } else { Location::Constant(piece) })
    }

    fn is_added(&self, instruction: &Instruction) -> bool {
        !instruction.operands.is_empty() && instruction.operands.start as usize >= self.before.operands.len()
    }

    fn block(&self, block: Block, contents: &mut Contents) -> Result<(), String> {
        if self.before.edges(block).len() != self.after.edges(block).len() {
            return Err("the number of edges has changed".into());
        }
        let may_go = |instruction: &Instruction| {
            let is_dispensable = |operand: &Operand| {
                operand.is_def()
                    && (self.aliases.contains_key(&operand.value()) || self.constants.contains_key(&operand.value()))
            };
            self.before.operands(instruction).iter().any(is_dispensable)
        };
        let mut originals = self.before.body(block).iter();
        for (index, instruction) in self.after.body(block).iter().enumerate() {
            let outcome = if self.is_added(instruction) {
                self.added(instruction, contents)
            } else if originals.find(|&original| original == instruction || !may_go(original)) != Some(instruction) {
                Err("it is not the next instruction of the original".into())
            } else if instruction.opcode == Opcode::ENTRY && index != 0 {
                Err("it is not first in its block".into())
            } else {
                self.original(instruction, contents)
            };
            let name = self.environment.opcode(instruction.opcode).name;
            outcome.map_err(|fault| format!("instruction {index}, {name}: {fault}"))?;
        }
        if self.after.body(block).last() != self.before.body(block).last() {
            return Err("it ends with another instruction".into());
        }
        Ok(())
    }

    /// Runs the block that was put on an edge, if any, and names the arguments after the parameters.
    fn edge(&self, edge: &Edge, first: Block, mut contents: Contents) -> Result<Contents, String> {
        if first != edge.target {
            let ([added @ .., jump], [onward]) = (self.after.body(first), self.after.edges(first)) else {
                return Err(format!("the edge to block {} leads elsewhere", edge.target.0));
            };
            if jump.opcode != Opcode::JUMP || onward.target != edge.target || first.index() < self.before.blocks.len() {
                return Err(format!("the edge to block {} leads elsewhere", edge.target.0));
            }
            added.iter().try_for_each(|instruction| self.added(instruction, &mut contents))?;
        }
        let mut renamings = Vec::new();
        for (&param, &argument) in self.before.params(edge.target).iter().zip(self.before.edge_args(edge)) {
            for (to, from) in self.pieces(param).into_iter().zip(self.pieces(argument)) {
                if let Some(location) = self.natural_location(from) {
                    contents.add(location, from, self.bytes_per_unit(from.value));
                }
                renamings.push((from, to, self.bytes_per_unit(param)));
            }
        }
        contents.rename(&mut renamings);
        Ok(contents)
    }

    /// Runs a copy, or a repeat of a constant's instruction.
    fn added(&self, instruction: &Instruction, contents: &mut Contents) -> Result<(), String> {
        let operands = self.after.operands(instruction);
        let (register, width) = (operands[0].register, || self.environment.units(operands[0].register).len() as u16);
        let bytes = || self.after.fields(instruction)[0] as u16;
        match instruction.opcode {
            Opcode::MOVE => {
                contents.copy(self.units(register).zip(self.units(operands[1].register)), bytes() / width())
            }
            Opcode::EXCHANGE => {
                let [first, second] = [register, operands[1].register].map(Location::Unit);
                contents.copy([(first, second), (second, first)].into_iter(), u16::MAX)
            }
            Opcode::RELOAD => {
                contents.copy(self.units(register).zip(self.slot(operands[1], bytes())?), bytes() / width())
            }
            Opcode::SPILL => {
                contents.clear_slot(Slot(operands[1].id));
                contents.copy(self.slot(operands[1], bytes())?.zip(self.units(register)), bytes() / width());
            }
            _ => return self.repeat(instruction, contents),
        }
        Ok(())
    }

    fn repeat(&self, instruction: &Instruction, contents: &mut Contents) -> Result<(), String> {
        let result = self.after.operands(instruction).iter().find(|operand| operand.is_def());
        let original = result.and_then(|result| self.constants.get(&result.value()));
        match result.zip(original) {
            Some((result, original))
                if (original.opcode, original.fields) == (instruction.opcode, instruction.fields) =>
            {
                if let Constraint::Class(class) = result.constraint
                    && !self.environment.registers.class(class).members.contains(result.register)
                {
                    return Err("it cannot write that register".into());
                }
                self.define(result.value(), result.register, contents);
                Ok(())
            }
            _ => Err("it is neither a copy nor the definition of a constant".into()),
        }
    }

    /// The places in a spill slot, which must have room for `bytes`.
    fn slot(&self, operand: Operand, bytes: u16) -> Result<impl Iterator<Item = Location> + use<>, String> {
        let slot = Slot(operand.id);
        match self.after.slots.get(slot.index()) {
            Some(data) if slot.index() >= self.before.slots.len() && data.size >= u64::from(bytes) => {
                Ok((0..=u8::MAX).map(move |index| Location::Slot(slot, index)))
            }
            _ => Err(format!("slot {} is no spill slot of {bytes} bytes", slot.0)),
        }
    }

    fn original(&self, instruction: &Instruction, contents: &mut Contents) -> Result<(), String> {
        let (wanted, given) = (self.before.operands(instruction), self.after.operands(instruction));
        constraints::check(instruction, self.before, self.after, self.environment)?;
        let find_uses = |[first, second]: [u8; 2]| {
            let mut wanted = wanted.to_vec();
            if first != second {
                wanted.swap(usize::from(first), usize::from(second));
            }
            let mut uses = wanted.iter().zip(given).filter(|(wanted, _)| wanted.is_use());
            uses.try_for_each(|(wanted, given)| self.find(wanted.value(), *given, contents))
        };
        match (find_uses([0, 0]), self.environment.opcode(instruction.opcode).commutes) {
            (Err(fault), Some(pair)) => find_uses(pair).map_err(|_| fault)?,
            (outcome, _) => outcome?,
        }
        if instruction.clobbers != 0 {
            contents.clobber(&self.before.clobbers[usize::from(instruction.clobbers)]);
        }
        for (wanted, given) in wanted.iter().zip(given).filter(|(wanted, _)| wanted.is_def()) {
            self.define(wanted.value(), given.register, contents);
        }
        Ok(())
    }

    fn find(&self, value: Virtual, given: Operand, contents: &Contents) -> Result<(), String> {
        let locations: Vec<_> = match given.role {
            Role::Spilled => self.slot(given, 1)?.take(self.width(value)).collect(),
            _ => self.units(given.register).collect(),
        };
        for (piece, location) in self.pieces(value).into_iter().zip(locations) {
            if self.natural_location(piece) != Some(Location::Anywhere) && !contents.holds(location, piece) {
                return Err(format!("value {} is not in {location:?}", value.0));
            }
        }
        Ok(())
    }

    fn define(&self, value: Virtual, register: Register, contents: &mut Contents) {
        for (piece, unit) in self.pieces(value).into_iter().zip(self.units(register)) {
            // A parameter that stands for a constant is wherever that constant is made.
            contents.copy([(unit, Location::Constant(piece))].into_iter(), u16::MAX);
            contents.add(unit, piece, self.bytes_per_unit(value));
        }
    }
}
