//! Expansions: recipes that do one operation by means of others, and the tables that list them.
//!
//! A recipe declines by types, form and what the machine has, never by its operands' values, so what it does on the
//! recording builder stands for every instance.

pub(crate) mod atomic;
pub(crate) mod block;
mod boolean;
mod carry;
mod cast;
mod compare;
mod convert;
mod count;
pub(crate) mod divide;
mod double;
mod fixed_point;
pub(crate) mod float;
mod instance;
pub(crate) mod library;
mod multiply;
mod occurrence;
mod saturate;
mod select;
pub(crate) mod shift;
mod space;
pub(crate) mod system;

use kerf_ir::Op;
use kerf_target::Cell;

pub(crate) use instance::shortcut;
pub(crate) use occurrence::can_occur;

use crate::operation::{Named, named};
use crate::{scalable, soft, split, vector};

/// An operation in terms of others of lower rank, for any types. It serves as a split and as an expansion.
pub(crate) fn identity(op: Op) -> Option<Named> {
    use Op::*;
    named!(match op {
        SDiv | SRem => divide::by_magnitudes,
        RotateLeft | RotateRight | FunnelLeft | FunnelRight => shift::funnel,
        UMin | UMax | SMin | SMax => select::extreme,
        Abs => select::absolute_by_sign,
        UAverage => carry::average,
        UAddSat | USubSat | SAddSat | SSubSat => saturate::by_overflow,
        UShlSat | SShlSat => saturate::shift,
        UMulFix | SMulFix | UMulFixSat | SMulFixSat => fixed_point::multiply,
        UDivFix | SDivFix | UDivFixSat | SDivFixSat => fixed_point::divide,
        UMulHigh => multiply::high_by_double_width,
        SMulHigh => multiply::signed_high,
        UMulWide | SMulWide => multiply::wide,
        UMulOverflow | SMulOverflow => multiply::overflow,
        UAddOverflow | USubOverflow => carry::unsigned_overflow,
        AddCarry | SubBorrow => carry::with_carry,
        SAddOverflow | SSubOverflow | SAddCarry | SSubBorrow => carry::signed_overflow,
        SLessBorrow => carry::signed_less,
        SignExtendInRegister => cast::extend_by_shifts,
        UCmp | SCmp => compare::three_way,
        VScale => system::scale,
        FNeg | FAbs | CopySign => float::sign,
        FMulAdd => float::multiply_add,
        MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => float::extreme,
        Canonicalize => float::canonicalize,
        IsFpClass => float::classify,
        FpToUiSat | FpToSiSat => convert::saturate,
    } else None)
}

/// The recipes for one operation that only the planner may pick, since they can lead to each other.
fn alternatives(op: Op) -> &'static [Named] {
    use Op::*;
    named!(match op {
        Mul => &[multiply::by_half_products, library::multiply, multiply::in_routine],
        UDiv => &[library::divide, divide::in_routine, double::divide],
        URem => &[divide::remainder, library::divide, divide::in_routine, double::divide],
        SDiv => &[library::divide],
        SRem => &[divide::remainder, library::divide],
        Shl | LShr | AShr => &[shift::by_steps, shift::arithmetic_by_logical, shift::by_stages, shift::by_product],
        RotateLeft | RotateRight => &[shift::opposite_rotation, shift::rotate_by_funnel],
        UMin | UMax => &[select::extreme_by_saturation, select::extreme_by_other_sign],
        SMin | SMax => &[select::extreme_by_other_sign],
        UAddSat | USubSat => &[saturate::by_extreme],
        Abs => &[select::absolute_by_maximum],
        UMulHigh => &[multiply::high_by_wide, multiply::high_by_halves],
        SMulHigh => &[multiply::high_by_wide],
        PopCount => &[count::ones_in_parallel],
        LeadingZeros => &[count::guard_zero, count::leading_by_ones],
        TrailingZeros => &[count::guard_zero, count::trailing_by_ones],
        LeadingZerosNonzero | TrailingZerosNonzero => &[count::allow_zero],
        ByteSwap => &[count::swap_by_rotation, count::reverse_by_stages],
        BitReverse => &[count::reverse_by_stages],
        ICmp => &[compare::swapped, compare::inverted, compare::other_sign, compare::equal_by_order, compare::boolean],
        ICmpMask => &[compare::swapped, compare::inverted, compare::other_sign, compare::by_extreme],
        FCmp | FCmpMask => &[compare::swapped, compare::inverted, compare::by_outcomes],
        Select => &[select::boolean, select::by_mask, select::by_bits, select::by_branch],
        Blend => &[select::blend],
        Trunc => &[cast::low_bit, cast::by_words],
        ZExt | SExt => &[cast::extend_in_register, cast::extend_boolean, cast::by_words],
        AnyExt => &[cast::extend_with_zeros],
        Bitcast => &[cast::through_memory],
        FpToUi => &[convert::to_unsigned_by_signed, double::to_integer],
        FpToSi => &[double::to_integer],
        UiToFp => &[convert::from_unsigned_by_signed, convert::from_unsigned_by_halves, double::from_integer],
        SiToFp => &[double::from_integer],
        Load => &[split::memory::load],
        Store => &[split::memory::store],
        ZLoad | SLoad => &[cast::load_and_extend],
        TruncStore => &[cast::truncate_and_store],
        AtomicLoad | AtomicStore => &[atomic::as_integer, atomic::store_by_exchange, atomic::in_library],
        AtomicUpdate => &[atomic::as_integer, atomic::subtract_by_adding, atomic::update_in_loop],
        CompareExchange => &[atomic::exchange_within_word, atomic::in_library],
        MemCopy | MemMove | MemSet => &[block::in_library],
        Fence | Prefetch | Trap | DebugTrap | ClearCache | CycleCounter | SteadyCounter | ThreadLocal =>
            &[system::substitute],
        _ => &[],
    })
}

/// The recipes that serve whole families of operations.
const GENERAL: [Named; 7] = named![
    cast::widen::<0>,
    cast::widen::<1>,
    cast::widen::<2>,
    split::by_words,
    float::through_single,
    library::float,
    soft::in_routine,
];

const SCALABLE: [Named; 1] = named![scalable::lane_by_lane];

/// Every recipe for a cell. A plan names one by its place here.
pub(crate) fn recipes(cell: Cell) -> impl Iterator<Item = Named> {
    let on_vectors: &[Named] = if cell.ty.is_scalable() { &SCALABLE } else { &vector::RECIPES };
    alternatives(cell.op).iter().copied().chain(identity(cell.op)).chain(GENERAL).chain(on_vectors.iter().copied())
}
