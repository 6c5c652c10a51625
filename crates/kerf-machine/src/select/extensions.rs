//! Removes zero extensions of registers whose upper bits the defining instructions have already cleared.

use std::cmp::Reverse;

use kerf_ir::{Block, Span};

use super::renames::Renames;
use crate::code::{Function, Instruction, Properties, Virtual};
use crate::isa::InstructionSet;

/// How many definitions are looked at for one extension.
const MAX_SEARCH: usize = 24;
const END: u32 = u32::MAX;

/// What is known of a virtual register's upper bits.
#[derive(Clone, Copy)]
enum Origin {
    Unknown,
    /// They are zero above this many bits.
    ZeroAbove(u8),
    /// It is a parameter, and this is the first entry of the list of its arguments.
    Parameter(u32),
}

#[derive(Default)]
pub struct Extensions {
    origins: Vec<Origin>,
    /// Linked lists of arguments.
    arguments: Vec<(Virtual, u32)>,
    /// The blocks that have extensions.
    blocks: Vec<Block>,
    seen: Vec<Virtual>,
}

fn zero_above(properties: Properties) -> Option<u8> {
    let widths = [(Properties::ZERO_ABOVE_8, 8), (Properties::ZERO_ABOVE_16, 16), (Properties::ZERO_ABOVE_32, 32)];
    widths.into_iter().find_map(|(property, bits)| properties.contains(property).then_some(bits))
}

impl Extensions {
    pub fn clear(&mut self) {
        self.origins.clear();
        self.arguments.clear();
        self.blocks.clear();
    }

    #[inline]
    fn origin_mut(&mut self, register: Virtual) -> &mut Origin {
        if self.origins.len() <= register.index() {
            self.origins.resize(register.index() + 64, Origin::Unknown);
        }
        &mut self.origins[register.index()]
    }

    /// Records what an instruction says of its first result.
    #[inline(always)]
    pub fn note(&mut self, function: &Function, block: Block, instruction: &Instruction, properties: Properties) {
        if let Some(bits) = zero_above(properties) {
            *self.origin_mut(function.operands(instruction)[0].value()) = Origin::ZeroAbove(bits);
            if properties.contains(Properties::ZERO_EXTENSION) {
                self.blocks.push(block);
            }
        }
    }

    pub fn note_argument(&mut self, param: Virtual, arg: Virtual) {
        let entry = Origin::Parameter(self.arguments.len() as u32);
        let next =
            if let Origin::Parameter(next) = std::mem::replace(self.origin_mut(param), entry) { next } else { END };
        self.arguments.push((arg, next));
    }

    /// Drops each needless extension, and adds its result to `renames`.
    pub fn remove_needless(&mut self, function: &mut Function, renames: &mut Renames, isa: &InstructionSet) {
        self.blocks.sort_unstable_by_key(|&block| Reverse(block));
        self.blocks.dedup();
        while let Some(block) = self.blocks.pop() {
            let code = function.blocks[block.index()].code;
            let mut kept = code.start as usize;
            for index in code.range() {
                let instruction = function.code[index];
                let properties = isa.properties(instruction.opcode);
                if !(properties.contains(Properties::ZERO_EXTENSION)
                    && self.remove(function, &instruction, properties, renames))
                {
                    function.code[kept] = instruction;
                    kept += 1;
                }
            }
            function.blocks[block.index()].code = Span::new(code.start as usize, kept);
        }
    }

    fn remove(
        &mut self,
        function: &mut Function,
        own: &Instruction,
        properties: Properties,
        renames: &mut Renames,
    ) -> bool {
        let &[result, source] = function.operands(own) else { return false };
        let (result, source) = (result.value(), renames.find(source.value()));
        if !zero_above(properties).is_some_and(|bits| self.is_zero_above(source, bits, renames)) {
            return false;
        }
        // Copies and spills on the way here must now keep the zeros.
        let bytes = function.virtuals[result.index()].bytes;
        self.seen.iter().for_each(|&register| function.widen(register, bytes));
        renames.merge(function, result, source);
        true
    }

    /// Looks through parameters, and leaves every register on the way in `seen`.
    fn is_zero_above(&mut self, register: Virtual, bits: u8, renames: &mut Renames) -> bool {
        self.seen.clear();
        self.seen.push(register);
        let (mut next, mut steps) = (0, 0);
        while let Some(&own) = self.seen.get(next) {
            let mut entry = match self.origins.get(own.index()) {
                Some(&Origin::ZeroAbove(known)) if known <= bits => END,
                Some(&Origin::Parameter(first)) => first,
                _ => return false,
            };
            while let Some(&(arg, following)) = self.arguments.get(entry as usize) {
                let arg = renames.find(arg);
                if !self.seen.contains(&arg) {
                    self.seen.push(arg);
                }
                (entry, steps) = (following, steps + 1);
                if steps > MAX_SEARCH {
                    return false;
                }
            }
            next += 1;
        }
        true
    }
}
