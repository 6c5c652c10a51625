//! What the instructions ask of particular registers: fixed and tied operands, narrow classes, clobbers and calls.

use kerf_ir::{Register, Span, refill};
use kerf_target::{Class, Clobbers, RegisterSet};

use super::Environment;
use super::liveness::Point;
use super::registers::Registers;
use super::timeline::Timeline;
use kerf_code::frequency::Flow;
use kerf_code::{Constraint, Function, Instruction, Opcode, Operand, Properties, Role, Virtual};

/// For how many points before a call other values should keep out of an argument's register.
const LEAD: u32 = 24;

/// A value that saves a move if it is in a certain register.
#[derive(Clone, Copy, Debug)]
pub struct Hint {
    pub value: Virtual,
    pub register: Register,
    pub frequency: f32,
}

/// A value that saves a move if it is where it would be as a member of another.
#[derive(Clone, Copy, Debug)]
pub struct Membership {
    pub whole: Virtual,
    pub member: Virtual,
    pub index: usize,
}

/// A definition that overwrites a use.
#[derive(Clone, Copy, Debug)]
pub struct Tie {
    pub result: Virtual,
    /// The use, and the one that it commutes with or [`Virtual::NONE`].
    pub sources: [Virtual; 2],
}

/// An instruction that is being looked at.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub function: &'a Function,
    pub environment: &'a Environment<'a>,
    pub registers: &'a Registers,
    pub instruction: &'a Instruction,
    /// Where it reads.
    pub point: Point,
}

/// What is known of an instruction's two points, or of a block's first or last two.
#[derive(Clone, Copy, Debug)]
struct Moment {
    frequency: f32,
    /// The sum of the frequencies of the calls before it.
    calls_before: f64,
}

#[derive(Debug, Default)]
pub struct Demands {
    /// Whether anything is noted at all. Unoptimized code has no plan that could use it.
    is_wanted: bool,
    /// Where operands and clobbers, other than those of calls, claim a unit.
    pub claimed: Timeline,
    /// The units of the registers that are alone in a class that some operand asks for.
    pub scarce: RegisterSet,
    /// The latest such operand.
    last_scarce: Option<(Virtual, Point)>,
    pub hints: Vec<Hint>,
    pub ties: Vec<Tie>,
    pub memberships: Vec<Membership>,
    /// The values that are written before their instruction has read its uses.
    pub early: Vec<Virtual>,
    /// The operands that ask for fewer registers than their value may have.
    pub narrowed: Vec<(Virtual, Class)>,
    /// What any call overwrites.
    call_clobbers: Clobbers,
    moments: Vec<Moment>,
    /// The sum of the frequencies of the calls so far.
    calls: f64,
    /// By rank: whether a path leads from the block's start out of the function without a call.
    pub may_leave_quietly: Vec<bool>,
}

/// The units that do not keep a value of `bytes`.
#[inline]
pub fn lost_units(clobbers: &Clobbers, bytes: u16) -> RegisterSet {
    if bytes > clobbers.kept_bytes { clobbers.units | clobbers.partly } else { clobbers.units }
}

impl Demands {
    /// Forgets the last function. The points of this one follow in order, up to `end`.
    pub fn start(&mut self, environment: &Environment<'_>, registers: &Registers, flow: &Flow, end: Point) {
        (self.scarce, self.last_scarce) = (RegisterSet::EMPTY, None);
        self.hints.clear();
        self.ties.clear();
        self.memberships.clear();
        self.early.clear();
        self.narrowed.clear();
        self.moments.clear();
        (self.is_wanted, self.calls) = (environment.optimize, 0.0);
        self.claimed.reset(registers.unit_count, end);
        self.call_clobbers = Clobbers { kept_bytes: u16::MAX, ..Clobbers::default() };
        refill(&mut self.may_leave_quietly, flow.order().len(), true);
    }

    /// Goes on to the next two points.
    #[inline(always)]
    pub fn pass(&mut self, frequency: f32) {
        self.moments.push(Moment { frequency, calls_before: self.calls });
    }

    pub fn finish(&mut self, function: &Function, flow: &Flow) {
        self.pass(0.0);
        for (rank, &block) in flow.order().iter().enumerate().rev() {
            let edges = function.edges(block);
            let is_quiet = |target: usize| target > rank && self.may_leave_quietly[target];
            self.may_leave_quietly[rank] &= edges.is_empty() || edges.iter().any(|to| is_quiet(flow.rank(to.target)));
        }
    }

    #[inline]
    pub fn frequency(&self, point: Point) -> f32 {
        self.moments[point as usize / 2].frequency
    }

    /// How often a value that is live in `ranges` lives through a call.
    #[inline]
    pub fn calls_crossed(&self, ranges: &[Span]) -> f32 {
        let before = |index: Point| self.moments[index as usize].calls_before;
        let crossed = |range: &Span| before(range.end / 2) - before(range.start.div_ceil(2).min(range.end / 2));
        ranges.iter().map(crossed).sum::<f64>() as f32
    }

    /// The units in which a value of `bytes` does not survive every call.
    #[inline]
    pub fn lost_in_calls(&self, bytes: u16) -> RegisterSet {
        lost_units(&self.call_clobbers, bytes)
    }

    /// Whether a use or a definition asks for more than any register of its value's class.
    #[inline(always)]
    pub fn is_notable(operand: &Operand, function: &Function) -> bool {
        operand.constraint != Constraint::Class(function.virtuals[operand.value().index()].class)
            || operand.role == Role::EarlyDef
    }

    /// Notes such an operand, whose value is defined at `start`.
    #[inline(never)]
    pub fn note_operand(&mut self, operand: &Operand, start: Point, site: &Site<'_>) {
        let (Site { function, environment, registers, instruction, point }, value) = (*site, operand.value());
        match operand.constraint {
            _ if !self.is_wanted => return,
            Constraint::Class(class) if class != function.virtuals[value.index()].class => {
                self.narrowed.push((value, class));
                let usable = registers.usable(class);
                if let Some(only) = usable.iter().next().filter(|_| usable.len() == 1) {
                    self.claim_scarce(value, only, point + u32::from(operand.is_def()), registers);
                }
            }
            Constraint::Class(_) | Constraint::Next => {}
            Constraint::Fixed(register) => {
                self.hints.push(Hint { value, register, frequency: self.frequency(point) });
                let units = registers.range(register).iter();
                let claim = match operand.role {
                    Role::Use if start + LEAD >= point && instruction.clobbers != 0 => Span { start, end: point + 1 },
                    Role::Use => Span { start: point, end: point + 1 },
                    _ => Span { start: point + 1, end: point + 2 },
                };
                self.claimed.mark(units.filter(|&unit| environment.available.contains(unit)), claim);
            }
            Constraint::Tied(tied) => {
                let operands = function.operands(instruction);
                let other = match environment.opcode(instruction.opcode).commutes {
                    Some([own, other] | [other, own]) if own == tied => operands[usize::from(other)].value(),
                    _ => Virtual::NONE,
                };
                return self.ties.push(Tie { result: value, sources: [operands[usize::from(tied)].value(), other] });
            }
        }
        if operand.role == Role::EarlyDef {
            self.early.push(value);
        }
    }

    /// Whether an instruction asks for more than its operands say.
    #[inline(always)]
    pub fn has_more(instruction: &Instruction) -> bool {
        instruction.clobbers != 0 || matches!(instruction.opcode, Opcode::PACK | Opcode::PART)
    }

    /// Notes such an instruction, which is in the block of this rank.
    #[inline(never)]
    pub fn note_instruction(&mut self, rank: usize, site: &Site<'_>) {
        if !self.is_wanted {
            return;
        }
        if matches!(site.instruction.opcode, Opcode::PACK | Opcode::PART) {
            self.note_members(site.function, site.instruction);
        }
        if site.instruction.clobbers != 0 && self.note_clobbers(site) {
            self.calls += f64::from(self.frequency(site.point));
            self.may_leave_quietly[rank] = false;
        }
    }

    fn note_members(&mut self, function: &Function, instruction: &Instruction) {
        let (whole, members, first) = match (instruction.opcode, function.operands(instruction)) {
            (Opcode::PACK, [whole, members @ ..]) => (whole.value(), members, 0),
            (_, [members @ .., whole]) => (whole.value(), members, function.fields(instruction)[0] as usize),
            (_, []) => return,
        };
        let membership = |(index, member): (usize, &Operand)| Membership { whole, member: member.value(), index };
        self.memberships.extend((first..).zip(members).map(membership));
    }

    /// Claims a register that is alone in its class. Claims by one value that follow closely make one run.
    fn claim_scarce(&mut self, value: Virtual, register: Register, point: Point, registers: &Registers) {
        let previous = self.last_scarce.replace((value, point)).filter(|&(own, at)| own == value && at + LEAD >= point);
        if previous.is_none() {
            self.hints.push(Hint { value, register, frequency: self.frequency(point) });
        }
        let start = previous.map_or(point, |(_, at)| at.min(point));
        self.scarce |= registers.units(register);
        self.claimed.mark(registers.range(register).iter(), Span { start, end: point + 1 });
    }

    /// Returns whether the instruction is a call.
    fn note_clobbers(&mut self, site: &Site<'_>) -> bool {
        let Site { function, environment, instruction, point, .. } = *site;
        let clobbers = &function.clobbers[usize::from(instruction.clobbers)];
        let is_call = environment.opcode(instruction.opcode).properties.contains(Properties::CALL);
        if is_call {
            self.call_clobbers.units |= clobbers.units;
            self.call_clobbers.partly |= clobbers.partly;
            self.call_clobbers.kept_bytes = self.call_clobbers.kept_bytes.min(clobbers.kept_bytes);
        } else {
            self.claimed
                .mark((clobbers.units & environment.available).iter(), Span { start: point + 1, end: point + 2 });
        }
        is_call
    }
}
