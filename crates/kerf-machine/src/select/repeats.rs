//! Drops an instruction that computes what an earlier one has: a constant, an extension, a pair or part of an address.
//!
//! The optimizer has removed the repeats that the input can show, so these come from lowering. The earlier result is
//! used only if it is near, and no call or loop header lies between the two, so that it needs no saved register.

use kerf_ir::{self as ir, Block, Cfg, Dominators, Flags, Span, refill};

use super::renames::Renames;
use crate::code::{Constraint, Function, Instruction, Opcode, Operand, Properties, Role};
use crate::isa::InstructionSet;

const TABLE_BITS: u32 = 9;
/// How many instructions back, in the order of the walk, the earlier one may be.
const MAX_DISTANCE: u32 = 64;

const IMPURE: Properties = Properties::SIDE_EFFECT
    .union(Properties::LOADS)
    .union(Properties::READS_FLAGS)
    .union(Properties::PINNED)
    .union(Properties::SKIPS);

pub struct Context<'a> {
    pub isa: &'a InstructionSet,
    pub source: &'a ir::Function,
    pub cfg: &'a Cfg,
    pub dominators: &'a Dominators,
}

/// An instruction whose result may serve again.
#[derive(Clone, Copy, Default)]
struct Entry {
    /// Its index in the function's code.
    index: u32,
    block: u32,
    era: u64,
    time: u32,
}

#[derive(Default)]
pub struct Repeats {
    /// By the hash of an instruction: the latest one.
    table: Vec<Entry>,
    /// An era is a stretch of code without calls. Its number is never used again, so the table needs no clearing.
    last_era: u64,
    /// By block: the era that it ends in, or 0 before the walk gets there.
    final_eras: Vec<u64>,
    /// By virtual register: whether an edge passes it.
    is_passed: Vec<bool>,
    /// The pure instructions whose results edges pass, by block and index.
    pub steps: Vec<(Block, usize)>,
}

impl Repeats {
    /// Adds the result of each instruction that it drops to `renames`.
    pub fn remove(&mut self, function: &mut Function, renames: &mut Renames, context: &Context<'_>) {
        self.table.resize(1 << TABLE_BITS, Entry::default());
        refill(&mut self.final_eras, function.blocks.len(), 0);
        refill(&mut self.is_passed, function.virtuals.len(), false);
        function.lists.iter().for_each(|&register| self.is_passed[renames.find(register).index()] = true);
        let mut time = 0;
        for &block in context.cfg.order() {
            let code = function.blocks[block.index()].code;
            let (mut era, mut kept) = (self.first_era(block, context.cfg), code.start);
            for index in code.range() {
                let instruction = function.code[index];
                time += 1;
                if instruction.clobbers != 0 {
                    era = self.new_era();
                } else if let Some(hash) = self.hash(&instruction, function, renames, context) {
                    let earlier = self.table[hash];
                    let is_at_hand = earlier.era == era
                        && time - earlier.time <= MAX_DISTANCE
                        && context.dominators.dominates(Block(earlier.block), block);
                    let rest = Span::new(index + 1, code.end as usize);
                    if is_at_hand && replace(&instruction, earlier.index, rest, function, renames, context.isa) {
                        self.table[hash].time = time;
                        continue;
                    }
                    self.table[hash] = Entry { index: kept, block: block.0, era, time };
                    if self.is_passed[function.operands(&instruction)[0].id as usize] {
                        self.steps.push((block, kept as usize));
                    }
                }
                function.code[kept as usize] = instruction;
                kept += 1;
            }
            function.blocks[block.index()].code.end = kept;
            self.final_eras[block.index()] = era;
        }
    }

    fn new_era(&mut self) -> u64 {
        self.last_era += 1;
        self.last_era
    }

    /// The era that all ways into a block end in, or else a new one.
    fn first_era(&mut self, block: Block, cfg: &Cfg) -> u64 {
        let mut eras = cfg.predecessors(block).iter().map(|from| self.final_eras[from.index()]);
        let shared = eras.next().filter(|&first| first != 0 && eras.all(|era| era == first));
        shared.unwrap_or_else(|| self.new_era())
    }

    /// Its place in the table, if it has one result and does nothing else. Renames its operands on the way.
    #[inline]
    fn hash(
        &self,
        own: &Instruction,
        function: &mut Function,
        renames: &mut Renames,
        context: &Context<'_>,
    ) -> Option<usize> {
        let info = context.isa.info(own.opcode);
        let properties = match own.opcode {
            opcode if opcode.0 >= Opcode::SHARED => info.properties,
            Opcode::PACK => Properties::PURE,
            _ => return None,
        };
        if !properties.intersects(Properties::PURE | Properties::REMATERIALIZABLE) || properties.intersects(IMPURE) {
            return None;
        }
        let is_repeatable = properties.contains(Properties::REMATERIALIZABLE);
        let (result, inputs) = function.operands[own.operands.range()].split_first_mut()?;
        // The allocator would make a constant that several blocks share anew on the edge.
        let is_for_edge = is_repeatable && self.is_passed[result.id as usize];
        if !result.is_def() || matches!(result.constraint, Constraint::Fixed(_)) || is_for_edge {
            return None;
        }
        let mix = |hash: u64, number: u64| (hash.rotate_left(7) ^ number).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut hash = mix(0, own.opcode.0.into());
        for input in inputs {
            match input.role {
                Role::Use if properties.contains(Properties::PURE) => input.id = renames.find(input.value()).0,
                Role::Reserved if is_repeatable => {}
                Role::Slot | Role::Absent => {}
                _ => return None,
            }
            hash = mix(hash, input.id.into());
        }
        let hash =
            function.fields(own)[..info.field_count.into()].iter().fold(hash, |hash, &field| mix(hash, field as u64));
        // A strict operation on floats depends on the rounding mode, and raises exceptions.
        let is_strict = || context.source[context.source.order[own.origin as usize]].flags.contains(Flags::VOLATILE);
        (is_repeatable || !is_strict()).then_some((hash >> (64 - TABLE_BITS)) as usize)
    }
}

/// Lets the instruction with the index `earlier` stand for `own`, if it is the same. `rest` follows `own` in its block.
fn replace(
    own: &Instruction,
    earlier: u32,
    rest: Span,
    function: &mut Function,
    renames: &mut Renames,
    isa: &InstructionSet,
) -> bool {
    let (earlier, info) = (&function.code[earlier as usize], isa.info(own.opcode));
    let fields = |instruction| &function.fields(instruction)[..info.field_count.into()];
    let [result, source] = [own, earlier].map(|instruction| Operand::value(function.operands(instruction)[0]));
    let is_needless = earlier.opcode == own.opcode
        && function.operands(earlier)[1..] == function.operands(own)[1..]
        && fields(earlier) == fields(own)
        && function.virtuals[result.index()].class == function.virtuals[source.index()].class
        && !(info.properties.contains(Properties::WRITES_FLAGS) && isa.may_read_flags(&function.code[rest.range()]));
    if is_needless {
        renames.merge(function, result, source);
    }
    is_needless
}
