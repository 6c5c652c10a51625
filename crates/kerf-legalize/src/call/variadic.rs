//! `va_start`, `va_copy` and `va_arg`, for each kind of `va_list`.

use kerf_ir::{Align, Passing, Register, SlotKind, Type};
use kerf_target::{Convention, Variadic};

use super::Frame;
use super::assign::{self, Assignment, SAVED_VECTOR_BYTES};
use super::pieces::{self, Bank, Shape};
use super::route::Route;
use crate::builder::{Address, Builder};
use crate::parts::{List, Parts};

/// The offsets of the fields of a `va_list`. A plain one is only the pointer to the stack. Arrays have an entry for
/// integers and one for floats.
#[derive(Default)]
struct Fields {
    stack: u32,
    /// Where the next saved register is, from its anchor.
    next: [u32; 2],
    anchor: [u32; 2],
    /// Where those anchors are in the save area.
    anchor_offsets: [u32; 2],
    size: u32,
}

fn fields(b: &Builder<'_>, convention: &Convention) -> Fields {
    let pointer = b.contract.pointer.bytes();
    match convention.variadic {
        Variadic::Stack | Variadic::BelowStack | Variadic::HomeArea | Variadic::None => {
            Fields { size: pointer, ..Fields::default() }
        }
        Variadic::SaveArea => {
            Fields { stack: 8, next: [0, 4], anchor: [8 + pointer; 2], anchor_offsets: [0; 2], size: 8 + 2 * pointer }
        }
        Variadic::CountedArea => {
            Fields { stack: pointer, next: [0, 1], anchor: [2 * pointer; 2], anchor_offsets: [0; 2], size: 3 * pointer }
        }
        Variadic::TwoAreas => Fields {
            stack: 0,
            next: [3 * pointer, 3 * pointer + 4],
            anchor: [pointer, 2 * pointer],
            anchor_offsets: area_ends(b, convention),
            size: 3 * pointer + 8,
        },
    }
}

pub(super) fn has_save_area(convention: &Convention) -> bool {
    matches!(convention.variadic, Variadic::SaveArea | Variadic::TwoAreas | Variadic::CountedArea)
}

/// The field of a list that says where the next saved register of one kind is.
struct Cursor {
    field: Address,
    /// If it counts registers rather than bytes: where the first of them is, and the bytes of each.
    counts: Option<(u32, u32)>,
}

impl Cursor {
    fn new(b: &Builder<'_>, convention: &Convention, list: Address, kind: usize) -> Self {
        let banks = [(0, b.contract.word.bytes()), (float_offset(b, convention, 0), SAVED_VECTOR_BYTES)];
        let counts = (convention.variadic == Variadic::CountedArea).then_some(banks[kind]);
        Self { field: b.at(list, fields(b, convention).next[kind]), counts }
    }

    /// The register's offset from its anchor.
    fn read(&self, b: &Builder<'_>) -> Parts {
        match self.counts {
            Some((first, each)) => b.add(b.mul(b.zext(b.load(Type::I8, self.field), Type::I32), each), first),
            None => b.load(Type::I32, self.field),
        }
    }

    fn write(&self, b: &Builder<'_>, offset: Parts) {
        let count = |(first, each): (u32, u32)| b.trunc(b.lshr(b.sub(offset, first), each.ilog2()), Type::I8);
        b.store(self.counts.map_or(offset, count), self.field);
    }
}

fn list_address(b: &Builder<'_>, list: Parts) -> Address {
    Address::new(list, b.natural_align(b.contract.pointer.bytes().into()))
}

/// Where integer register `index` is in the save area.
fn integer_offset(b: &Builder<'_>, index: usize) -> u32 {
    index as u32 * b.contract.word.bytes()
}

/// Where float register `index` is in the save area.
fn float_offset(b: &Builder<'_>, convention: &Convention, index: usize) -> u32 {
    integer_offset(b, convention.arguments.integers.len()) + index as u32 * SAVED_VECTOR_BYTES
}

/// Where the integers and the floats end in the save area.
fn area_ends(b: &Builder<'_>, convention: &Convention) -> [u32; 2] {
    [float_offset(b, convention, 0), float_offset(b, convention, convention.arguments.vectors.len())]
}

pub(super) fn save_registers(
    b: &Builder<'_>,
    parameters: &Assignment,
    unnamed: &[(Register, Parts)],
    incoming: Option<Address>,
) -> Option<Address> {
    let (convention, banks) = (parameters.convention(b), parameters.banks(b));
    if !has_save_area(convention) {
        let integers: List =
            unnamed.iter().filter(|(own, _)| banks.integers.contains(own)).map(|&(_, value)| value).collect();
        return (!integers.is_empty()).then(|| {
            let (size, align) = (integer_offset(b, integers.len()), Align::of(b.contract.word.bytes().into()));
            let area = match incoming.filter(|_| convention.variadic == Variadic::HomeArea) {
                Some(home) => b.at(home, convention.home_area.saturating_sub(size)),
                None => b.slot_address(b.new_slot(SlotKind::BelowIncoming, size.into(), align)),
            };
            b.store_words(integers.into_iter(), area);
            area
        });
    }
    let area = b.temporary(area_ends(b, convention)[1]);
    for &(register, value) in unnamed {
        let index = |bank: &[Register]| bank.iter().position(|&other| other == register);
        let integer = index(&banks.integers).map(|index| integer_offset(b, index));
        if let Some(offset) = integer.or(index(&banks.vectors).map(|index| float_offset(b, convention, index))) {
            b.store(value, b.at(area, offset));
        }
    }
    Some(area)
}

pub(crate) fn start_list(b: &Builder<'_>, frame: &Frame, list: Parts) {
    let Some(incoming) = frame.incoming else { return b.refuse("`va_start` is in a function that is not variadic") };
    let convention = frame.convention(b);
    let (list, fields, named) = (list_address(b, list), fields(b, convention), &frame.parameters);
    let below = frame.save_area.filter(|_| !has_save_area(convention));
    b.store(below.unwrap_or_else(|| b.at(incoming, named.stack_size)).pointer, b.at(list, fields.stack));
    let Some(area) = frame.save_area.filter(|_| has_save_area(convention)) else { return };
    for (kind, next) in
        [integer_offset(b, named.integers), float_offset(b, convention, named.floats)].into_iter().enumerate()
    {
        let anchor = fields.anchor_offsets[kind];
        Cursor::new(b, convention, list, kind).write(b, b.constant(Type::I32, i64::from(next) - i64::from(anchor)));
        if kind == 0 || fields.anchor[0] != fields.anchor[1] {
            b.store(b.at(area, anchor).pointer, b.at(list, fields.anchor[kind]));
        }
    }
}

pub(crate) fn copy_list(b: &Builder<'_>, frame: &Frame, target: Parts, source: Parts) {
    let target = list_address(b, target);
    super::copy_object(b, target, source, fields(b, frame.convention(b)).size, target.memory.align);
}

pub(crate) fn next_argument(b: &Builder<'_>, convention: &Convention, pointer: Parts, ty: Type) -> Parts {
    let list = list_address(b, pointer);
    let Shape { piece, count, bank } = pieces::shape(b, ty, Passing::Plain, &convention.arguments);
    let route = match bank {
        _ if convention.wide_by_reference && assign::is_wide(b, ty) => Route::InMemory,
        _ if convention.is_quad_by_reference(ty) => Route::InMemory,
        Bank::Integer if convention.by_reference_above.is_some_and(|most| count > most) => Route::Reference,
        Bank::Float if convention.widest_float.is_some() => Route::Bits,
        _ => Route::Direct,
    };
    if route != Route::Direct {
        return route.arrive(b, next_argument(b, convention, pointer, route.travels_as(b, ty, Passing::Plain).0), ty);
    }
    // The first pieces may stay together, in registers or on the stack.
    let is_paired = convention.even_pairs.is_some() && bank == Bank::Integer && assign::starts_pair(b, convention, ty);
    let first = match convention.unsplit_integer {
        Some(bits) if ty == Type::int(bits) => count,
        _ => count.min(if is_paired { 2 } else { 1 }),
    };
    let mut pieces = List::new();
    for together in std::iter::once(first).chain((first..count).map(|_| 1)) {
        let address = next_address(b, convention, list, bank, piece.bytes().next_power_of_two() * together);
        pieces.extend((0..together).map(|index| b.load(piece, b.at(address, index * piece.bytes()))));
    }
    pieces::join(b, ty, Passing::Plain, &convention.arguments, &pieces)
}

/// The address of the next `size` bytes, which the list is moved past.
fn next_address(b: &Builder<'_>, convention: &Convention, list: Address, bank: Bank, size: u32) -> Address {
    let (fields, word) = (fields(b, convention), b.contract.word.bytes());
    let round_up = |x: Parts| {
        if size > word && convention.stack_alignment > 1 { b.and(b.add(x, size - 1), -i64::from(size)) } else { x }
    };
    let on_stack = || {
        let cursor = b.at(list, fields.stack);
        let aligned = round_up(b.load(b.contract.pointer, cursor));
        b.store(b.add(aligned, size.next_multiple_of(word)), cursor);
        [aligned]
    };
    let align = b.natural_align(size.min(word).into());
    if !has_save_area(convention) || bank == Bank::Extended || size > SAVED_VECTOR_BYTES {
        return Address::new(on_stack()[0], align);
    }
    let (kind, step) = if bank == Bank::Integer { (0, size.next_multiple_of(word)) } else { (1, SAVED_VECTOR_BYTES) };
    let (cursor, skips) = (Cursor::new(b, convention, list, kind), convention.even_pairs.is_some());
    let offset = cursor.read(b);
    let offset = if skips { round_up(offset) } else { offset };
    let next = b.add(offset, step);
    // A register that a pair skips is lost even if the pair goes on the stack.
    if skips {
        cursor.write(b, offset);
    }
    let in_registers = || {
        cursor.write(b, next);
        [b.add(b.load(b.contract.pointer, b.at(list, fields.anchor[kind])), b.sext(offset, b.contract.pointer))]
    };
    let end = b.constant(Type::I32, (area_ends(b, convention)[kind] - fields.anchor_offsets[kind]).into());
    Address::new(b.choose(b.slt(end, next), on_stack, in_registers)[0], align)
}
