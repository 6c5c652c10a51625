//! What libgcc's routines for integers are taken to compute, on a little-endian machine.

use kerf_ir::{Inst, Op, Type};

use crate::bits::Bits;
use crate::integer;
use crate::lane::{Lane, recut};

/// The start of a routine's name, and its results from the least significant.
const ROUTINES: [(&str, &[Op]); 7] = [
    ("__mul", &[Op::Mul]),
    ("__udivmod", &[Op::UDiv, Op::URem]),
    ("__divmod", &[Op::SDiv, Op::SRem]),
    ("__udiv", &[Op::UDiv]),
    ("__div", &[Op::SDiv]),
    ("__umod", &[Op::URem]),
    ("__mod", &[Op::SRem]),
];
const MODES: [(&str, u32); 5] = [("qi", 8), ("hi", 16), ("si", 32), ("di", 64), ("ti", 128)];

/// The results of a call, and when it is undefined. Nothing if the routine is not one of these.
pub fn call<'a>(name: &str, arguments: &[Lane<'a>], results: &[Type]) -> Option<(Vec<Lane<'a>>, Bits<'a>)> {
    let (rest, ops) = ROUTINES.iter().find_map(|(start, ops)| Some((name.strip_prefix(start)?, ops)))?;
    let &(_, width) = MODES.iter().find(|(mode, _)| rest.strip_suffix(['3', '4']) == Some(mode))?;
    let bytes: Vec<_> = arguments.iter().flat_map(|&argument| recut(&[argument], 8)).collect();
    let is_whole = bytes.len() as u32 * 8 == 2 * width
        && results.iter().all(|ty| ty.bits() * results.len() as u32 == width * ops.len() as u32);
    let [left, right] = is_whole.then(|| recut(&bytes, width))?[..] else { return None };
    let compute = |&op: &Op| integer::compute(&Inst::new(op, Type::int(width), &[]), &[left.bits, right.bits]);
    let outcomes: Vec<_> = ops.iter().map(compute).collect::<Option<_>>()?;
    let lane = |outcome: &integer::Outcome<'a>| Lane { bits: outcome.results[0], poison: left.poison | right.poison };
    let lanes: Vec<_> = outcomes.iter().map(lane).collect();
    Some((recut(&lanes, results.first()?.bits()), outcomes[0].undefined))
}
