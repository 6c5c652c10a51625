//! Taking a vector apart into scalars, and building one from them.

use kerf_ir::{Inst, Op, Span, Type, Value};

use super::shuffle::{join_halves, narrower_register};
use crate::builder::Builder;
use crate::operation::Operation;
use crate::parts::{List, Padding, Parts};

/// How many inserts a search for a lane's value looks through.
const MAX_INSERTS: usize = 32;

/// Every lane of a vector.
pub(crate) fn lanes(b: &Builder<'_>, x: Parts) -> List {
    (0..x.ty.lanes()).map(|index| lane(b, x, index)).collect()
}

/// One lane of a vector.
pub(super) fn lane(b: &Builder<'_>, x: Parts, index: u32) -> Parts {
    let register = b.part(x, 0).ty;
    if !register.is_vector() {
        let each = x.count / x.ty.lanes();
        return b.assemble(x.ty.element(), (0..each).map(|part| b.part(x, index * each + part)), x.padding);
    }
    let (part, index) = (b.part(x, index / register.lanes()), index % register.lanes());
    let of_mask = (x.ty.element() == Type::I1).then(|| super::mask_registers::lane(b, part, index)).flatten();
    of_mask.unwrap_or_else(|| from_container(b, extract(b, part, index), x))
}

/// A lane of `vector`, from the lane of its register.
pub(super) fn from_container(b: &Builder<'_>, held: Parts, vector: Parts) -> Parts {
    let element = vector.ty.element();
    if held.ty == element { held } else { b.bitcast(b.narrow(held, element.as_int(), vector.padding), element) }
}

/// A scalar as the lane of a register whose element is `container`.
pub(super) fn to_container(b: &Builder<'_>, x: Parts, container: Type, padding: Padding) -> Parts {
    if x.ty == container { x } else { b.resize(b.to_bits(x), container, padding) }
}

/// The vector with the given lanes.
pub(crate) fn build(b: &Builder<'_>, ty: Type, lanes: &[Parts]) -> Parts {
    let register = b.contract.layout(ty).part;
    if !register.is_vector() {
        let is_shared = |&padding: &Padding| lanes.iter().all(|&lane| b.has_padding(lane, padding));
        let padding = [Padding::Zero, Padding::Sign].into_iter().find(is_shared).unwrap_or(Padding::Any);
        return b.assemble(ty, lanes.iter().copied(), padding);
    }
    let is_known = lanes.iter().all(|&lane| b.known(lane).is_some());
    let padding = if is_known { Padding::Sign } else { Padding::Any };
    let held: List = lanes.iter().map(|&lane| to_container(b, lane, register.element(), padding)).collect();
    b.assemble(ty, held.chunks(register.lanes() as usize).map(|chunk| fill(b, register, chunk)), padding)
}

/// A scalar in the register type that holds it.
fn in_register(b: &Builder<'_>, x: Parts) -> Parts {
    if x.count == 1 { b.part(x, 0) } else { x }
}

fn extraction(b: &Builder<'_>, register: Parts, index: u32) -> Operation {
    Operation::new(
        Op::ExtractElement,
        b.contract.layout(register.ty.element()).part,
        &[register, b.pointer_constant(index)],
    )
}

fn insertion(b: &Builder<'_>, register: Parts, x: Parts, index: u32) -> Operation {
    Operation::new(Op::InsertElement, register.ty, &[register, in_register(b, x), b.pointer_constant(index)])
}

/// The register with integer lanes of twice the width, if one word holds such a lane.
fn paired_lanes(b: &Builder<'_>, ty: Type) -> Option<Type> {
    let paired = Type::int(ty.element_bits() * 2).vector(ty.lanes() / 2);
    let fits = paired.element_bits() <= b.contract.word.bits() && !b.contract.is_big_endian();
    (ty.is_int() && fits && b.contract.is_register(paired)).then_some(paired)
}

/// A lane whose value is at hand without an instruction.
fn known_lane(b: &Builder<'_>, mut register: Parts, index: u32) -> Option<Parts> {
    let element = register.ty.element();
    for _ in 0..MAX_INSERTS {
        let inst = b.definition(register)?;
        let scalar = |operand| Some(b.operand(&inst, operand).relabel(element, Padding::Any));
        match inst.op {
            Op::Undef => return Some(b.undef(element)),
            Op::Const => return Some(b.constant(element, inst.immediate())),
            Op::ConstVector => {
                let number = b.function().constant(b.function().args(register.value())[index as usize])?;
                return Some(b.constant(element, number));
            }
            Op::Splat => return scalar(0),
            Op::InsertElement if b.known_amount(b.operand(&inst, 2))? == index => return scalar(1),
            Op::InsertElement => register = b.operand(&inst, 0),
            _ => return None,
        }
    }
    None
}

/// One lane of a register.
pub(super) fn extract(b: &Builder<'_>, register: Parts, index: u32) -> Parts {
    let element = register.ty.element();
    if let Some(known) = known_lane(b, register, index) {
        return known;
    }
    if let Some((lane, _)) = b.push_if_legal(&extraction(b, register, index)) {
        return lane.relabel(element, Padding::Any);
    }
    if let Some(half) = narrower_register(b, register.ty) {
        return extract(b, super::shuffle::piece(b, register, half, index / half.lanes()), index % half.lanes());
    }
    if let Some(paired) = paired_lanes(b, register.ty) {
        let pair = extract(b, b.bitcast(register, paired), index / 2);
        return b.trunc(b.lshr(pair, index % 2 * element.bits()), element);
    }
    b.load(element, b.at(b.spill(register), index * element.bytes()))
}

/// A register with one lane replaced.
pub(super) fn insert(b: &Builder<'_>, register: Parts, x: Parts, index: u32) -> Parts {
    if let Some((result, _)) = b.push_if_legal(&insertion(b, register, x, index)) {
        return result;
    }
    if let Some(half) = narrower_register(b, register.ty) {
        let mut halves = [0, 1].map(|number| super::shuffle::piece(b, register, half, number));
        let changed = &mut halves[(index / half.lanes()) as usize];
        *changed = insert(b, *changed, x, index % half.lanes());
        return join_halves(b, register.ty, halves);
    }
    if let Some(paired) = paired_lanes(b, register.ty) {
        let (pairs, shift) = (b.bitcast(register, paired), index % 2 * x.bits());
        let others = b.and(extract(b, pairs, index / 2), b.not(b.shl(b.low_bits(paired.element(), x.bits()), shift)));
        let pair = b.or(others, b.shl(b.zext(x, paired.element()), shift));
        return b.bitcast(insert(b, pairs, pair, index / 2), register.ty);
    }
    let buffer = b.spill(register);
    b.store(x, b.at(buffer, index * x.ty.bytes()));
    b.load(register.ty, buffer)
}

/// A register whose first lanes are the given scalars.
pub(super) fn fill(b: &Builder<'_>, ty: Type, lanes: &[Parts]) -> Parts {
    let is_variable = |lane: Parts| b.known(lane).is_none() && !b.is_undef(lane);
    let mut variables = lanes.iter().zip(0..).filter(|&(&lane, _)| is_variable(lane)).peekable();
    let Some(&(&first, _)) = variables.peek() else { return constants(b, ty, lanes) };
    let splat = Operation::new(Op::Splat, ty, &[in_register(b, first)]);
    if lanes.len() > 1 && lanes.iter().all(|&lane| lane.is(first)) && b.takes(&splat) {
        return b.emit(&splat).0;
    }
    let start = constants(b, ty, lanes);
    if variables.clone().all(|(&lane, index)| b.takes(&insertion(b, start, lane, index))) {
        return variables.fold(start, |register, (&lane, index)| insert(b, register, lane, index));
    }
    if let Some(half) = narrower_register(b, ty) {
        let (low, high) = lanes.split_at(lanes.len().min(half.lanes() as usize));
        return join_halves(b, ty, [low, high].map(|lanes| fill(b, half, lanes)));
    }
    if let Some(paired) = paired_lanes(b, ty) {
        let pairs: List =
            lanes.chunks(2).map(|pair| crate::split::cast::repack(b, pair, paired.element(), 1)[0]).collect();
        return b.bitcast(fill(b, paired, &pairs), ty);
    }
    let buffer = b.temporary(ty.bytes());
    b.store_words(lanes.iter().copied(), buffer);
    b.load(ty, buffer)
}

/// A constant that agrees with those of the given lanes that are constants.
fn constants(b: &Builder<'_>, ty: Type, lanes: &[Parts]) -> Parts {
    let numbers: Vec<_> = (0..ty.lanes() as usize).map(|index| b.known(*lanes.get(index)?)).collect();
    let Some(first) = numbers.iter().find_map(|&number| number) else { return b.undef(ty) };
    if numbers.iter().flatten().all(|&number| number == first) {
        return b.constant(ty, first);
    }
    constant_register(b, ty, numbers.iter().map(|number| number.unwrap_or(0)))
}

/// The register whose lanes hold the given numbers.
pub(super) fn constant_register(b: &Builder<'_>, ty: Type, numbers: impl Iterator<Item = i64>) -> Parts {
    let mut function = b.function_mut();
    let lanes: Vec<Value> = numbers.map(|number| function.new_constant(ty.element(), number)).collect();
    let list = Span::push(&mut function.lists, lanes);
    Parts::single(ty, function.define(Inst::with_list(Op::ConstVector, ty, list)))
}

/// The vector whose lane `n` holds `number(n)`.
pub(super) fn tabulate(b: &Builder<'_>, ty: Type, number: impl Fn(u32) -> i64) -> Parts {
    build(b, ty, &(0..ty.lanes()).map(|index| b.constant(ty.element(), number(index))).collect::<List>())
}

/// Whether every lane is a constant.
pub(super) fn is_constant(b: &Builder<'_>, x: Parts) -> bool {
    (0..x.count).all(|index| matches!(b.function()[b.part_value(x, index)].op, Op::Const | Op::ConstVector))
}
