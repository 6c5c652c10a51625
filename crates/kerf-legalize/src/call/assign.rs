//! Gives each piece of a list of arguments or results a register or a place on the stack.

use kerf_ir::{Align, CallingConvention, Passing, Register, Type};
use kerf_target::{Banks, Convention, FrameSize, RegisterSet, Scope, Variadic};
use smallvec::SmallVec;

use super::blocks::Leaves;
use super::pieces::{self, Bank, Shape};
use super::route::Route;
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
    pub(super) name: CallingConvention,
    direction: Direction,
    is_variadic: bool,
    pub(super) places: SmallVec<[Place; 8]>,
    /// The route of each value.
    pub(super) routes: SmallVec<[Route; 8]>,
    /// How many more leaves of the current array are packed on the stack.
    packed_leaves: u32,
    /// How many registers of each kind are used up.
    pub(super) integers: usize,
    pub(super) floats: usize,
    /// How many of the integer registers are used up by floats that travel elsewhere.
    shadowed: usize,
    extended: usize,
    masks: usize,
    /// Whether a scalable value travels in registers.
    pub(super) is_scalable: bool,
    pub(super) stack_size: u64,
    pub(super) stack_align: Align,
}

impl Assignment {
    fn new(b: &Builder<'_>, name: CallingConvention, direction: Direction) -> Self {
        let stack_align = b.contract.convention.stack_align();
        Self {
            name,
            direction,
            places: SmallVec::new(),
            routes: SmallVec::new(),
            packed_leaves: 0,
            is_variadic: false,
            integers: 0,
            floats: 0,
            shadowed: 0,
            extended: 0,
            masks: 0,
            is_scalable: false,
            stack_size: 0,
            stack_align,
        }
    }

    #[inline]
    pub(super) fn convention<'a>(&self, b: &Builder<'a>) -> &'a Convention {
        b.contract.conventions.get(self.name)
    }

    #[inline]
    pub(super) fn banks<'a>(&self, b: &Builder<'a>) -> &'a Banks {
        match self.direction {
            Direction::Arguments => &self.convention(b).arguments,
            Direction::Results => &self.convention(b).results,
        }
    }

    pub(super) fn of_arguments(
        b: &Builder<'_>,
        name: CallingConvention,
        has_result_pointer: bool,
        arguments: impl Iterator<Item = (Type, Passing)>,
        variadic_after: Option<u32>,
    ) -> Self {
        let mut assignment = Self::new(b, name, Direction::Arguments);
        let convention = assignment.convention(b);
        assignment.stack_size = convention.home_area.into();
        if convention.single_argument {
            let hidden = has_result_pointer.then_some((b.contract.pointer, Passing::ResultPointer));
            assignment.add_single_argument(
                b,
                &hidden.into_iter().chain(arguments).collect::<Leaves>(),
                variadic_after != Some(0) || has_result_pointer,
            );
            return assignment;
        }
        if variadic_after.is_some() && convention.variadic == Variadic::Stack {
            let banks = assignment.banks(b);
            (assignment.integers, assignment.floats) = (banks.integers.len(), banks.vectors.len());
        }
        if b.contract.convention.downward_blocks {
            let hidden = has_result_pointer.then_some((b.contract.pointer, Passing::ResultPointer));
            assignment.add_argument_blocks(b, &hidden.into_iter().chain(arguments).collect::<Leaves>());
            return assignment;
        }
        if has_result_pointer {
            assignment.add(b, b.contract.pointer, Passing::ResultPointer, true);
        }
        assignment.is_variadic = variadic_after.is_some();
        for ((ty, passing), index) in arguments.zip(0..) {
            assignment.add(b, ty, passing, variadic_after.is_none_or(|named| index < named));
        }
        assignment
    }

    /// The registers of some results, unless they need more than there are.
    pub(super) fn of_results(
        b: &Builder<'_>,
        name: CallingConvention,
        results: impl Iterator<Item = (Type, Passing)>,
    ) -> Option<Self> {
        let mut assignment = Self::new(b, name, Direction::Results);
        if b.contract.convention.downward_blocks {
            assignment.add_result_block(b, &results.collect::<Leaves>());
        } else {
            results.for_each(|(ty, passing)| assignment.add(b, ty, passing, true));
            assignment.order_words(b);
        }
        let are_few = assignment.convention(b).most_results.is_none_or(|most| assignment.places.len() <= most);
        let is_lone_quad = assignment.routes[..] == [Route::Doubles];
        (assignment.stack_size == 0 && are_few && !is_lone_quad).then_some(assignment)
    }

    #[inline]
    pub(super) fn add(&mut self, b: &Builder<'_>, ty: Type, passing: Passing, is_named: bool) {
        match self.banks(b).integers.get(self.integers) {
            Some(&register) if self.packed_leaves == 0 && super::is_plain(b, ty, passing) => {
                self.integers += 1;
                self.routes.push(Route::Direct);
                self.places.push(Place { location: Location::Register(register), ty });
            }
            _ => self.add_any(b, ty, passing, is_named),
        }
    }

    fn add_any(&mut self, b: &Builder<'_>, ty: Type, passing: Passing, is_named: bool) {
        let route = self.route(b, ty, passing, is_named);
        self.routes.push(route);
        let (ty, passing) = route.travels_as(b, ty, passing);
        let (convention, banks) = (self.convention(b), self.banks(b));
        self.is_scalable |= ty.is_scalable();
        let Shape { piece, count, bank } = pieces::shape(b, ty, passing, banks);
        if let Passing::ByValue { size, align } = passing {
            let offset = self.reserve(b, size.into(), align);
            return self.places.push(Place { location: Location::Object { offset, size, align }, ty });
        }
        if let (Passing::Nest, Some(register), _) | (Passing::ResultPointer, _, Some(register)) =
            (passing, convention.nest, convention.result_pointer)
        {
            return self.places.push(Place { location: Location::Register(register), ty });
        }
        if let (Passing::ResultPointer, Some(offset)) = (passing, convention.result_pointer_at) {
            return self.places.push(Place { location: Location::Stack(offset.into()), ty });
        }
        let bank = if route == Route::Doubles && bank == Bank::Float { Bank::Vector } else { bank };
        if self.direction == Direction::Arguments {
            self.start_array(b, ty, passing, Shape { piece, count, bank });
            if self.packed_leaves > 0 {
                return self.add_packed(b, piece);
            }
            if count > 1 && bank == Bank::Integer && starts_pair(b, convention, ty) {
                self.start_pair(b, is_named);
            }
            if convention.leading_floats && bank == Bank::Float {
                let words = ty.bits().div_ceil(b.contract.word.bits()) as usize;
                self.integers = (self.integers.next_multiple_of(words) + words).min(banks.integers.len());
                self.shadowed = self.integers;
            }
        }
        let is_unsplit = convention.unsplit_integer.is_some_and(|bits| ty == Type::int(bits));
        let spills_whole = is_unsplit && self.integers + count as usize > banks.integers.len();
        if spills_whole {
            self.reserve(b, 0, Align::of(ty.bytes().into()));
        }
        let skips_registers = spills_whole || self.is_variadic && piece.bytes() > SAVED_VECTOR_BYTES;
        for _ in 0..count {
            let in_register = if skips_registers { None } else { self.next_register(b, bank, piece) };
            let place = in_register.unwrap_or_else(|| {
                let size = u64::from(piece.bytes().next_power_of_two());
                let align = if convention.stack_alignment > 1 { Align::of(size) } else { Align::default() };
                Place { location: Location::Stack(self.reserve(b, size, align)), ty: piece }
            });
            self.places.push(place);
        }
    }

    fn route(&self, b: &Builder<'_>, ty: Type, passing: Passing, is_named: bool) -> Route {
        let (convention, banks) = (self.convention(b), self.banks(b));
        if ty.is_scalable() && self.direction == Direction::Arguments {
            let Shape { count, bank, .. } = pieces::shape(b, ty, passing, banks);
            let (used, all) =
                if bank == Bank::Mask { (self.masks, &banks.masks) } else { (self.floats, &banks.vectors) };
            return if is_named && used + count as usize <= all.len() { Route::Direct } else { Route::InMemory };
        }
        if convention.is_quad_by_reference(ty) {
            return if self.direction == Direction::Arguments { Route::InMemory } else { Route::Doubles };
        }
        if convention.downward_blocks {
            let is_pair = pieces::shape(b, ty, passing, banks).piece.bits() > b.contract.word.bits();
            return if is_pair && self.integers % 2 == 1 { Route::Words } else { Route::Direct };
        }
        if convention.wide_by_reference && self.direction == Direction::Arguments {
            return match passing {
                Passing::ByValue { size, align } => Route::Copy { size, align },
                _ if is_wide(b, ty) => Route::InMemory,
                _ => Route::Direct,
            };
        }
        if let Passing::ByValue { size, align } = passing
            && convention.objects_by_reference
        {
            return Route::Copy { size, align };
        }
        if convention.leading_floats && self.direction == Direction::Arguments && ty.is_float() {
            let leads = self.integers == self.shadowed && !self.is_variadic && self.floats < banks.floats.len();
            return if leads && b.contract.is_register(ty) { Route::Direct } else { Route::Bits };
        }
        if convention.widest_float.is_none() && convention.by_reference_above.is_none() {
            return Route::Direct;
        }
        let Shape { count, bank, .. } = pieces::shape(b, ty, passing, banks);
        let is_long = convention.by_reference_above.is_some_and(|most| count > most);
        let lacks_register =
            |widest| !is_named || ty.element_bits() > widest || self.floats + count as usize > banks.floats.len();
        match (passing, bank) {
            (Passing::ByValue { size, align }, _) if convention.by_reference_above.is_some() => {
                Route::Copy { size, align }
            }
            (_, Bank::Integer) if is_long && self.direction == Direction::Arguments => Route::Reference,
            (_, Bank::Float) if convention.widest_float.is_some_and(lacks_register) => Route::Bits,
            _ => Route::Direct,
        }
    }

    /// Sends an array that does not fit the registers that are left to the stack, and uses those registers up.
    fn start_array(&mut self, b: &Builder<'_>, ty: Type, passing: Passing, Shape { piece, count, bank }: Shape) {
        let Passing::Array { leaves, align } = passing else { return };
        let is_narrow = bank == Bank::Integer && piece != b.contract.word;
        if !b.contract.convention.whole_arrays || count > 1 || is_narrow {
            return;
        }
        let banks = self.banks(b);
        let (used, all) = match bank {
            Bank::Integer => (&mut self.integers, banks.integers.len()),
            _ => (&mut self.floats, banks.vectors.len()),
        };
        if *used + leaves as usize > all {
            (*used, self.packed_leaves) = (all, leaves);
            let natural = Align::of(ty.bytes().next_power_of_two().into());
            self.reserve(b, 0, align.max(natural).min(self.stack_align));
        }
    }

    fn add_packed(&mut self, b: &Builder<'_>, piece: Type) {
        self.places.push(Place { location: Location::Stack(self.stack_size), ty: piece });
        self.stack_size += u64::from(piece.bytes());
        self.packed_leaves -= 1;
        if self.packed_leaves == 0 {
            self.stack_size = self.stack_size.next_multiple_of(b.contract.word.bytes().into());
        }
    }

    /// Skips a register or a word of the stack, if the convention aligns values of several words.
    fn start_pair(&mut self, b: &Builder<'_>, is_named: bool) {
        let Some(scope) = b.contract.convention.even_pairs else { return };
        if scope == Scope::All || !is_named {
            self.integers = self.integers.next_multiple_of(2);
        }
        if self.integers >= self.banks(b).integers.len() {
            self.reserve(b, 0, Align::of(u64::from(2 * b.contract.word.bytes())));
        }
    }

    /// The bytes that a callee which pops removes. With a pushed return address, they fill units of the stack.
    pub(super) fn popped(&self, b: &Builder<'_>) -> u32 {
        if !self.convention(b).callee_pops {
            return 0;
        }
        let pushed = b.contract.frame.size(FrameSize::ReturnAddress) as u64;
        u32::try_from(b.contract.convention.stack_align().round_up(self.stack_size + pushed) - pushed).unwrap_or_else(
            |_| {
                b.refuse("the arguments of a `tailcc` function take more than 4 GiB");
                0
            },
        )
    }

    fn next_register(&mut self, b: &Builder<'_>, bank: Bank, ty: Type) -> Option<Place> {
        let banks = self.banks(b);
        if bank == Bank::Integer && ty.bits() > b.contract.word.bits() {
            return self.next_pair(b, ty);
        }
        let shares_turns = self.convention(b).shared_turns && self.direction == Direction::Arguments;
        if shares_turns {
            self.floats = self.integers;
        }
        let (registers, used) = match bank {
            Bank::Integer => (&banks.integers, &mut self.integers),
            Bank::Float if ty != Type::F128 => (&banks.floats, &mut self.floats),
            Bank::Float | Bank::Vector => (&banks.vectors, &mut self.floats),
            Bank::Mask => (&banks.masks, &mut self.masks),
            Bank::Extended => (&banks.extended, &mut self.extended),
        };
        if bank != Bank::Integer && takes_two(b, ty, registers) {
            let first = used.next_multiple_of(2);
            let pair = pair_of(b, registers.get(first..first + 2)?)?;
            *used = first + 2;
            return Some(Place { location: Location::Register(pair), ty });
        }
        match registers.get(*used) {
            Some(&register) => {
                *used += 1;
                if shares_turns {
                    self.integers = self.integers.max(self.floats);
                }
                Some(Place { location: Location::Register(register), ty })
            }
            None if bank == Bank::Float && ty != Type::F128 => self.next_register(b, Bank::Extended, Type::F80),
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

    /// The values that arrive in the given registers and on the stack. The address at which any came is added to
    /// `references`.
    pub(super) fn receive(
        &self,
        b: &Builder<'_>,
        types: impl Iterator<Item = (Type, Passing)>,
        registers: &[Parts],
        stack: Option<Address>,
        references: &mut List,
    ) -> List {
        let (banks, mut registers) = (self.banks(b), registers.iter().copied());
        let on_stack = |offset: u64| b.at(stack.expect("stack arguments have a slot"), offset);
        let mut arrivals = self.places.iter().map(|place| match place.location {
            Location::Register(_) => registers.next().expect("each register has a value"),
            Location::Stack(offset) => b.load(place.ty, on_stack(offset)),
            Location::Object { offset, size, align } => {
                super::aligned_object(b, self.convention(b), on_stack(offset), size, align)
            }
        });
        let value = |((own, passing), route): (_, &Route)| {
            if super::is_plain(b, own, passing) {
                return arrivals.next().expect("each value has a place");
            }
            let (ty, passing) = route.travels_as(b, own, passing);
            let pieces: List = arrivals.by_ref().take(pieces::shape(b, ty, passing, banks).count as usize).collect();
            let travelled = pieces::join(b, ty, passing, banks, &pieces);
            references.extend(route.is_indirect().then_some(travelled));
            route.arrive(b, travelled, own)
        };
        types.zip(&self.routes).map(value).collect()
    }
}

/// Whether `even_pairs` speaks of a value that travels as several words.
pub(super) fn starts_pair(b: &Builder<'_>, convention: &Convention, ty: Type) -> bool {
    !ty.is_vector() || convention.paired_vectors && (ty.is_int() || ty.element_bits() > b.contract.word.bits())
}

/// Whether a type is held in pairs, of which a bank lists the halves.
fn takes_two(b: &Builder<'_>, ty: Type, bank: &[Register]) -> bool {
    let file = &b.contract.description.registers;
    b.contract.class(ty).is_some_and(|class| file.class(class).width == 2)
        && bank.first().is_some_and(|&first| file.register(first).units.len() == 1)
}

/// The register that is made of just these.
pub(super) fn pair_of(b: &Builder<'_>, halves: &[Register]) -> Option<Register> {
    let units: RegisterSet = halves.iter().copied().collect();
    let number = b.contract.description.registers.registers.iter().position(|register| register.units == units)?;
    Some(Register(number as u8))
}

/// Whether a value is one that `wide_by_reference` speaks of.
pub(super) fn is_wide(b: &Builder<'_>, ty: Type) -> bool {
    ty.lanes() > 1 || ty.is_float() && ty.bits() > b.contract.word.bits()
}

/// The size and alignment of a member of the record in which results travel when registers run out.
fn member(b: &Builder<'_>, ty: Type) -> (u64, Align) {
    let size = u64::from(ty.bytes());
    if b.contract.convention.is_quad_by_reference(ty) || b.contract.convention.stack_alignment <= 1 {
        return (size, b.natural_align(size));
    }
    let align = Align::of(if ty.is_vector() && !ty.is_scalable() {
        size.next_power_of_two()
    } else {
        size.next_power_of_two().min(16)
    });
    (align.round_up(size), align)
}

/// The address of each member of a record. If one is scalable, every offset is a multiple of `vscale`.
pub(super) fn record_members(
    b: &Builder<'_>,
    record: Address,
    types: impl Iterator<Item = Type> + Clone,
) -> impl Iterator<Item = Address> {
    let is_scalable = types.clone().any(Type::is_scalable);
    types.map(|ty| member(b, ty)).scan(0, move |end, (size, align)| {
        let offset = align.round_up(*end);
        *end = offset + size;
        Some(if is_scalable { b.at_scaled(record, offset) } else { b.at(record, offset) })
    })
}

pub(super) fn record_footprint(b: &Builder<'_>, types: impl Iterator<Item = Type>) -> (u64, Align) {
    let grow = |(end, most): (u64, Align), (size, align): (u64, Align)| (align.round_up(end) + size, most.max(align));
    types.map(|ty| member(b, ty)).fold((0, Align::default()), grow)
}
