//! Gives each piece of a list of arguments or results a register or a place on the stack.

use kerf_ir::{Align, Passing, Register, Type};
use kerf_target::{Banks, Variadic};
use smallvec::SmallVec;

use super::pieces::{self, Bank, Shape};
use crate::builder::{Address, Builder};
use crate::parts::{List, Parts};

/// The widest vector that a variadic callee saves, in bytes.
pub(super) const SAVED_VECTOR_BYTES: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub(super) enum Location {
    Register(Register),
    /// This far into the stack arguments.
    Stack(u64),
    /// The piece is the address of an object, whose bytes are among the stack arguments.
    Object {
        offset: u64,
        size: u32,
        align: Align,
    },
}

/// Where one piece travels, and as what type.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub location: Location,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Direction {
    Arguments,
    Results,
}

/// The places of all pieces, in order.
#[derive(Clone, Debug)]
pub(crate) struct Assignment {
    direction: Direction,
    pub(super) places: SmallVec<[Place; 8]>,
    /// How many registers of each kind are used up.
    pub(super) integers: usize,
    pub(super) floats: usize,
    extended: usize,
    pub(super) stack_size: u64,
    pub(super) stack_align: Align,
}

impl Assignment {
    fn new(b: &Builder<'_>, direction: Direction) -> Self {
        let stack_align = Align::of(b.contract.convention.stack_alignment.max(1).into());
        Self { direction, places: SmallVec::new(), integers: 0, floats: 0, extended: 0, stack_size: 0, stack_align }
    }

    pub(super) fn banks<'a>(&self, b: &Builder<'a>) -> &'a Banks {
        match self.direction {
            Direction::Arguments => &b.contract.convention.arguments,
            Direction::Results => &b.contract.convention.results,
        }
    }

    pub(super) fn of_arguments(
        b: &Builder<'_>,
        has_result_pointer: bool,
        arguments: impl Iterator<Item = (Type, Passing)>,
        variadic_after: Option<u32>,
    ) -> Self {
        let mut assignment = Self::new(b, Direction::Arguments);
        if variadic_after.is_some() && b.contract.convention.variadic == Variadic::Stack {
            let banks = assignment.banks(b);
            (assignment.integers, assignment.floats) = (banks.integers.len(), banks.vectors.len());
        }
        if has_result_pointer {
            assignment.add(b, b.contract.pointer, Passing::ResultPointer, true);
        }
        for (ty, passing) in arguments {
            assignment.add(b, ty, passing, variadic_after.is_none());
        }
        assignment
    }

    /// The registers of some results, unless they need more than there are.
    pub(super) fn of_results(b: &Builder<'_>, results: impl Iterator<Item = (Type, Passing)>) -> Option<Self> {
        let mut assignment = Self::new(b, Direction::Results);
        results.for_each(|(ty, passing)| assignment.add(b, ty, passing, true));
        (assignment.stack_size == 0).then_some(assignment)
    }

    fn add(&mut self, b: &Builder<'_>, ty: Type, passing: Passing, has_fixed_arity: bool) {
        let (convention, banks) = (&b.contract.convention, self.banks(b));
        let Shape { piece, count, bank } = pieces::shape(b, ty, passing, banks);
        if let Passing::ByValue { size, align } = passing {
            let offset = self.reserve(b, size.into(), align);
            return self.places.push(Place { location: Location::Object { offset, size, align }, ty });
        }
        if let (Passing::Nest, Some(register)) = (passing, convention.nest) {
            return self.places.push(Place { location: Location::Register(register), ty });
        }
        let is_unsplit = convention.unsplit_integer.is_some_and(|bits| ty == Type::int(bits));
        let spills_whole = is_unsplit && self.integers + count as usize > banks.integers.len();
        if spills_whole {
            self.reserve(b, 0, Align::of(ty.bytes().into()));
        }
        let skips_registers = spills_whole || !has_fixed_arity && piece.bytes() > SAVED_VECTOR_BYTES;
        for _ in 0..count {
            let in_register = if skips_registers { None } else { self.next_register(banks, bank, piece) };
            let place = in_register.unwrap_or_else(|| {
                let size = u64::from(piece.bytes().next_power_of_two());
                Place { location: Location::Stack(self.reserve(b, size, Align::of(size))), ty: piece }
            });
            self.places.push(place);
        }
    }

    fn next_register(&mut self, banks: &Banks, bank: Bank, ty: Type) -> Option<Place> {
        let (registers, used) = match bank {
            Bank::Integer => (&banks.integers, &mut self.integers),
            Bank::Float if ty != Type::F128 => (&banks.floats, &mut self.floats),
            Bank::Float | Bank::Vector => (&banks.vectors, &mut self.floats),
            Bank::Extended => (&banks.extended, &mut self.extended),
        };
        match registers.get(*used) {
            Some(&register) => {
                *used += 1;
                Some(Place { location: Location::Register(register), ty })
            }
            None if bank == Bank::Float && ty != Type::F128 => self.next_register(banks, Bank::Extended, Type::F80),
            None => None,
        }
    }

    /// Takes whole words from the stack, and returns their offset.
    fn reserve(&mut self, b: &Builder<'_>, size: u64, align: Align) -> u64 {
        let offset = align.round_up(self.stack_size);
        self.stack_size = offset + size.next_multiple_of(b.contract.word.bytes().into());
        self.stack_align = self.stack_align.max(align);
        offset
    }

    /// The registers that are used, each with the type that it holds.
    pub(super) fn registers(&self) -> impl Iterator<Item = (Register, Type)> + Clone {
        self.places.iter().filter_map(|place| match place.location {
            Location::Register(register) => Some((register, place.ty)),
            _ => None,
        })
    }

    /// The values that arrive in the given registers and on the stack.
    pub(super) fn receive(
        &self,
        b: &Builder<'_>,
        types: impl Iterator<Item = (Type, Passing)>,
        registers: &[Parts],
        stack: Option<Address>,
    ) -> List {
        let (banks, mut registers) = (self.banks(b), registers.iter().copied());
        let on_stack = |offset: u64| b.at(stack.expect("stack arguments have a slot"), offset);
        let mut arrivals = self.places.iter().map(|place| match place.location {
            Location::Register(_) => registers.next().expect("each register has a value"),
            Location::Stack(offset) => b.load(place.ty, on_stack(offset)),
            Location::Object { offset, .. } => on_stack(offset).pointer,
        });
        let value = |(ty, passing)| {
            let pieces: List = arrivals.by_ref().take(pieces::shape(b, ty, passing, banks).count as usize).collect();
            pieces::join(b, ty, passing, banks, &pieces)
        };
        types.map(value).collect()
    }
}

/// The size and alignment of a member of the record in which results travel when registers run out.
fn member(ty: Type) -> (u64, Align) {
    let size = u64::from(ty.bytes());
    let align = Align::of(if ty.is_vector() { size.next_power_of_two() } else { size.next_power_of_two().min(16) });
    (align.round_up(size), align)
}

pub(super) fn record_offsets(types: impl Iterator<Item = Type>) -> impl Iterator<Item = u64> {
    types.map(member).scan(0, |end, (size, align)| {
        let offset = align.round_up(*end);
        *end = offset + size;
        Some(offset)
    })
}

pub(super) fn record_footprint(types: impl Iterator<Item = Type>) -> (u64, Align) {
    let grow = |(end, most): (u64, Align), (size, align): (u64, Align)| (align.round_up(end) + size, most.max(align));
    types.map(member).fold((0, Align::default()), grow)
}
