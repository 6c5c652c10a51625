//! The table of operations. The verifier, the text form, the description language and the legalizer's cells all
//! follow from it.
//!
//! An operation has up to two type variables, `T` and `U`. Unless its entry says otherwise it works lane by lane on
//! vectors, and means what LLVM's instruction or intrinsic of the same name means.
//!
//! After legalization, the operand and result of an extension, truncation or float conversion may be vectors of
//! different lane counts. The low lanes that both have are converted, and further lanes of the result hold anything.

use crate::{Access, FloatPredicate, IntPredicate, Narrow, Ordering, Reduction, Stage, TlsModel, Type, Update, Width};

/// The type of an operand or result, in terms of the operation's type variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// The main type.
    T,
    /// The second type.
    U,
    /// `i1` in the shape of `T`.
    Mask,
    /// Integers in the shape and size of `T`: each lane all ones or all zeros, where it is a mask.
    IntOfT,
    /// One lane of `T`.
    Element,
    /// `i1`.
    Bool,
    /// An integer as wide as a pointer: an address, a size or a lane index.
    Pointer,
    /// `i32`.
    I32,
    /// `i8`.
    I8,
    /// Any number of values of any types. Stands alone.
    List,
}

impl Term {
    /// The type for given variables. A list has none.
    pub fn resolve(self, t: Type, u: Type, pointer: Type) -> Type {
        match self {
            Term::T => t,
            Term::U => u,
            Term::Mask => t.with_element(Type::I1),
            Term::IntOfT => t.as_int(),
            Term::Element => t.element(),
            Term::Bool => Type::I1,
            Term::Pointer => pointer,
            Term::I32 => Type::I32,
            Term::I8 => Type::I8,
            Term::List => Type::VOID,
        }
    }
}

/// The elements that a type variable may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// The variable is not used.
    None,
    /// Integers.
    Int,
    /// Floats.
    Float,
    /// Either.
    Any,
}

/// What [`Inst::form`](crate::Inst::form) holds. Legality may depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormKind {
    /// Nothing: zero.
    None,
    /// An [`IntPredicate`].
    IntPredicate,
    /// A [`FloatPredicate`].
    FloatPredicate,
    /// A [`Narrow`] width.
    Narrow,
    /// A [`Width`] in memory.
    Width,
    /// An [`Update`].
    Update,
    /// A [`Reduction`].
    Reduction,
    /// An [`Access`].
    Access,
    /// A [`TlsModel`].
    TlsModel,
    /// An [`Ordering`].
    Ordering,
}

impl FormKind {
    /// The names of the forms, by number.
    pub const fn names(self) -> &'static [&'static str] {
        match self {
            FormKind::None => &[],
            FormKind::IntPredicate => IntPredicate::NAMES,
            FormKind::FloatPredicate => FloatPredicate::NAMES,
            FormKind::Narrow => Narrow::NAMES,
            FormKind::Width => Width::NAMES,
            FormKind::Update => Update::NAMES,
            FormKind::Reduction => Reduction::NAMES,
            FormKind::Access => Access::NAMES,
            FormKind::TlsModel => TlsModel::NAMES,
            FormKind::Ordering => Ordering::NAMES,
        }
    }
}

/// What [`Inst::data`](crate::Inst::data) holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataKind {
    /// Nothing: zero.
    None,
    /// A plain number, which the operation's entry explains.
    Number,
    /// A packed [`Memory`](crate::Memory).
    Memory,
    /// A [`Symbol`](crate::Symbol).
    Symbol,
    /// A [`Slot`](crate::Slot).
    Slot,
    /// An index into [`Function::big_constants`](crate::Function::big_constants).
    BigConstant,
    /// The start of a mask in [`Function::masks`](crate::Function::masks), one entry a result lane.
    Mask,
    /// An index into [`Function::calls`](crate::Function::calls).
    Call,
    /// An index into [`Function::assemblies`](crate::Function::assemblies).
    Assembly,
    /// An index into [`Function::switches`](crate::Function::switches).
    Switch,
    /// An index into [`Function::landing_pads`](crate::Function::landing_pads).
    LandingPad,
    /// An index into [`Function::register_names`](crate::Function::register_names).
    RegisterName,
}

/// Where an instruction stands, and whether it may be moved or dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It is in no block, and can be used anywhere.
    Constant,
    /// It is in no block's body: a block or another instruction defines it.
    Implicit,
    /// It depends on its operands alone.
    Pure,
    /// It is pure, and its first two operands can be swapped.
    Commutative,
    /// It is pure but may trap, so it never runs earlier than written.
    Traps,
    /// It reads memory or other state. It can be dropped if unused, unless volatile or atomic.
    Reads,
    /// It changes memory or other state.
    Writes,
    /// It ends a block.
    Terminator,
}

/// What a description owes an operation that stands in a block. All exemptions from totality are here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    /// Each of its cells that can occur needs a rule or a plan.
    Total,
    /// Nothing: the legalizer rewrites it before it becomes a cell.
    Rewritten,
    /// No cell: it passes through the legalizer, and the selector knows it by name.
    Structural,
    /// Nothing: the legalizer makes it only where a rule selects it.
    Optional,
    /// Nothing: it is a service of the platform, and is refused by name where there is no rule.
    Service,
}

/// One row of the table.
#[derive(Debug)]
pub struct OpInfo {
    /// The name in text and in descriptions.
    pub name: &'static str,
    /// The operands' types.
    pub operands: &'static [Term],
    /// The results' types.
    pub results: &'static [Term],
    /// What `T` and `U` range over.
    pub domains: [Domain; 2],
    /// Whether it may be moved or dropped.
    pub effect: Effect,
    /// What its form is.
    pub form: FormKind,
    /// What its data is.
    pub data: DataKind,
    /// What a description owes it.
    pub duty: Duty,
    /// The earliest stage that may have it.
    pub stage: Stage,
}

macro_rules! column {
    ($kind:ident or $default:ident) => {
        $kind::$default
    };
    ($kind:ident $variant:ident or $default:ident) => {
        $kind::$variant
    };
}

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident $name:literal $(<$t:ident $(, $u:ident)?>)? ($($operand:ident),*) -> ($($result:ident),*)
       $effect:ident $(, form $form:ident)? $(, data $data:ident)?
       $(, duty $duty:ident)? $(, stage $stage:ident)?;)*) => {
        crate::named_enum! {
            /// An operation.
            #[repr(u16)]
            Op { $($(#[$doc])* $op = $name,)* }
        }

        static TABLE: [OpInfo; Op::ALL.len()] = [$(OpInfo {
            name: $name,
            operands: &[$(Term::$operand),*],
            results: &[$(Term::$result),*],
            domains: [column!(Domain $($t)? or None), column!(Domain $($($u)?)? or None)],
            effect: Effect::$effect,
            form: column!(FormKind $($form)? or None),
            data: column!(DataKind $($data)? or None),
            duty: column!(Duty $($duty)? or Total),
            stage: column!(Stage $($stage)? or Input),
        },)*];
    };
}

operations! {
    /// The bits of [`Inst::immediate`](crate::Inst::immediate), sign-extended to the element, in every lane.
    Const "const" <Any> () -> (T) Constant;
    /// A constant wider than 64 bits that `const` cannot hold, in every lane.
    BigConst "big_const" <Any> () -> (T) Constant, data BigConstant;
    /// A fixed vector with one scalar constant, of any kind, for each lane.
    ConstVector "const_vector" <Any> (List) -> (T) Constant;
    /// Any value, perhaps another at each use. Stands for LLVM's `poison` too.
    Undef "undef" <Any> () -> (T) Constant;
    /// The address of a symbol, plus [`Inst::immediate`](crate::Inst::immediate).
    Symbol "symbol" <Int> () -> (T) Constant, form Access, data Symbol;
    /// The address of a stack slot, plus [`Inst::immediate`](crate::Inst::immediate).
    Slot "slot" <Int> () -> (T) Constant, data Slot;
    /// A block's parameter.
    Param "param" <Any> () -> (T) Implicit;
    /// A further result of the instruction that many values earlier.
    Result "result" <Any> () -> (T) Implicit, data Number;

    Add "add" <Int> (T, T) -> (T) Commutative;
    Sub "sub" <Int> (T, T) -> (T) Pure;
    Mul "mul" <Int> (T, T) -> (T) Commutative;
    UDiv "udiv" <Int> (T, T) -> (T) Traps;
    SDiv "sdiv" <Int> (T, T) -> (T) Traps;
    URem "urem" <Int> (T, T) -> (T) Traps;
    SRem "srem" <Int> (T, T) -> (T) Traps;
    And "and" <Int> (T, T) -> (T) Commutative;
    Or "or" <Int> (T, T) -> (T) Commutative;
    Xor "xor" <Int> (T, T) -> (T) Commutative;
    Shl "shl" <Int> (T, T) -> (T) Pure;
    LShr "lshr" <Int> (T, T) -> (T) Pure;
    AShr "ashr" <Int> (T, T) -> (T) Pure;
    /// The amount is taken modulo the width.
    RotateLeft "rotl" <Int> (T, T) -> (T) Pure;
    /// The amount is taken modulo the width.
    RotateRight "rotr" <Int> (T, T) -> (T) Pure;
    FunnelLeft "fshl" <Int> (T, T, T) -> (T) Pure;
    FunnelRight "fshr" <Int> (T, T, T) -> (T) Pure;
    UMin "umin" <Int> (T, T) -> (T) Commutative;
    UMax "umax" <Int> (T, T) -> (T) Commutative;
    SMin "smin" <Int> (T, T) -> (T) Commutative;
    SMax "smax" <Int> (T, T) -> (T) Commutative;
    UAddSat "uadd_sat" <Int> (T, T) -> (T) Commutative;
    SAddSat "sadd_sat" <Int> (T, T) -> (T) Commutative;
    USubSat "usub_sat" <Int> (T, T) -> (T) Pure;
    SSubSat "ssub_sat" <Int> (T, T) -> (T) Pure;
    UShlSat "ushl_sat" <Int> (T, T) -> (T) Pure;
    SShlSat "sshl_sat" <Int> (T, T) -> (T) Pure;
    /// The number is the scale, here and in the other fixed-point operations.
    UMulFix "umul_fix" <Int> (T, T) -> (T) Commutative, data Number;
    SMulFix "smul_fix" <Int> (T, T) -> (T) Commutative, data Number;
    UMulFixSat "umul_fix_sat" <Int> (T, T) -> (T) Commutative, data Number;
    SMulFixSat "smul_fix_sat" <Int> (T, T) -> (T) Commutative, data Number;
    UDivFix "udiv_fix" <Int> (T, T) -> (T) Traps, data Number;
    SDivFix "sdiv_fix" <Int> (T, T) -> (T) Traps, data Number;
    UDivFixSat "udiv_fix_sat" <Int> (T, T) -> (T) Traps, data Number;
    SDivFixSat "sdiv_fix_sat" <Int> (T, T) -> (T) Traps, data Number;
    /// The upper half of the unsigned product.
    UMulHigh "umul_high" <Int> (T, T) -> (T) Commutative;
    /// The upper half of the signed product.
    SMulHigh "smul_high" <Int> (T, T) -> (T) Commutative;
    /// The lower and upper halves of the unsigned product.
    UMulWide "umul_wide" <Int> (T, T) -> (T, T) Commutative;
    /// The lower and upper halves of the signed product.
    SMulWide "smul_wide" <Int> (T, T) -> (T, T) Commutative;
    UAddOverflow "uadd_overflow" <Int> (T, T) -> (T, Mask) Commutative;
    SAddOverflow "sadd_overflow" <Int> (T, T) -> (T, Mask) Commutative;
    USubOverflow "usub_overflow" <Int> (T, T) -> (T, Mask) Pure;
    SSubOverflow "ssub_overflow" <Int> (T, T) -> (T, Mask) Pure;
    UMulOverflow "umul_overflow" <Int> (T, T) -> (T, Mask) Commutative;
    SMulOverflow "smul_overflow" <Int> (T, T) -> (T, Mask) Commutative;
    /// `a + b + carry`, and the carry out.
    AddCarry "add_carry" <Int> (T, T, Mask) -> (T, Mask) Commutative;
    /// `a - b - borrow`, and the borrow out.
    SubBorrow "sub_borrow" <Int> (T, T, Mask) -> (T, Mask) Pure;
    /// `a + b + carry`, and whether it overflows as a signed sum.
    SAddCarry "sadd_carry" <Int> (T, T, Mask) -> (T, Mask) Commutative;
    /// `a - b - borrow`, and whether it overflows as a signed difference.
    SSubBorrow "ssub_borrow" <Int> (T, T, Mask) -> (T, Mask) Pure;
    /// Whether `a - b - borrow` is negative, with `a` and `b` signed: the last word of a wide comparison.
    SLessBorrow "sless_borrow" <Int> (T, T, Mask) -> (Mask) Pure;
    /// Shifts right by one. The bit comes in at the top, and the one that falls out is the second result.
    RotateCarry "rotate_carry" <Int> (T, Mask) -> (T, Mask) Pure, duty Optional;
    /// The most negative number is its own absolute value.
    Abs "abs" <Int> (T) -> (T) Pure;
    PopCount "ctpop" <Int> (T) -> (T) Pure;
    LeadingZeros "ctlz" <Int> (T) -> (T) Pure;
    TrailingZeros "cttz" <Int> (T) -> (T) Pure;
    /// Poison for zero.
    LeadingZerosNonzero "ctlz_nonzero" <Int> (T) -> (T) Pure;
    /// Poison for zero.
    TrailingZerosNonzero "cttz_nonzero" <Int> (T) -> (T) Pure;
    ByteSwap "bswap" <Int> (T) -> (T) Pure;
    BitReverse "bitreverse" <Int> (T) -> (T) Pure;
    /// Sign-extends the low bits over the rest.
    SignExtendInRegister "sext_inreg" <Int> (T) -> (T) Pure, form Narrow;

    ICmp "icmp" <Int> (T, T) -> (Mask) Pure, form IntPredicate;
    /// A rule for `oeq`, `uno` or their inverses must raise no exception for a quiet NaN.
    FCmp "fcmp" <Float> (T, T) -> (Mask) Pure, form FloatPredicate;
    /// The same, but any NaN raises the invalid exception.
    FCmpSignaling "fcmps" <Float> (T, T) -> (Mask) Pure, form FloatPredicate, duty Optional;
    UCmp "ucmp" <Int, Int> (U, U) -> (T) Pure;
    SCmp "scmp" <Int, Int> (U, U) -> (T) Pure;
    /// One condition picks a whole value.
    Select "select" <Any> (Bool, T, T) -> (T) Pure;
    /// LLVM's `select` with a vector of conditions.
    SelectLanes "select_lanes" <Any> (Mask, T, T) -> (T) Pure;
    Freeze "freeze" <Any> (T) -> (T) Pure;

    Trunc "trunc" <Int, Int> (U) -> (T) Pure;
    ZExt "zext" <Int, Int> (U) -> (T) Pure;
    SExt "sext" <Int, Int> (U) -> (T) Pure;
    /// Extends with bits of any value.
    AnyExt "anyext" <Int, Int> (U) -> (T) Pure;
    Bitcast "bitcast" <Any, Any> (U) -> (T) Pure;
    FpTrunc "fptrunc" <Float, Float> (U) -> (T) Pure;
    FpExt "fpext" <Float, Float> (U) -> (T) Pure;
    /// A rule must raise the invalid exception for what does not fit, so it cannot use a wider conversion.
    FpToUi "fptoui" <Int, Float> (U) -> (T) Pure;
    /// The same holds here.
    FpToSi "fptosi" <Int, Float> (U) -> (T) Pure;
    FpToUiSat "fptoui_sat" <Int, Float> (U) -> (T) Pure;
    FpToSiSat "fptosi_sat" <Int, Float> (U) -> (T) Pure;
    UiToFp "uitofp" <Float, Int> (U) -> (T) Pure;
    SiToFp "sitofp" <Float, Int> (U) -> (T) Pure;
    /// LLVM's `lround` and `llround`.
    RoundToInt "lround" <Int, Float> (U) -> (T) Pure;
    /// LLVM's `lrint` and `llrint`.
    RintToInt "lrint" <Int, Float> (U) -> (T) Pure;

    FAdd "fadd" <Float> (T, T) -> (T) Commutative;
    FSub "fsub" <Float> (T, T) -> (T) Pure;
    FMul "fmul" <Float> (T, T) -> (T) Commutative;
    FDiv "fdiv" <Float> (T, T) -> (T) Pure;
    FRem "frem" <Float> (T, T) -> (T) Pure;
    FNeg "fneg" <Float> (T) -> (T) Pure;
    FAbs "fabs" <Float> (T) -> (T) Pure;
    CopySign "copysign" <Float> (T, T) -> (T) Pure;
    Sqrt "sqrt" <Float> (T) -> (T) Pure;
    Fma "fma" <Float> (T, T, T) -> (T) Commutative;
    FMulAdd "fmuladd" <Float> (T, T, T) -> (T) Commutative;
    MinNum "minnum" <Float> (T, T) -> (T) Commutative;
    MaxNum "maxnum" <Float> (T, T) -> (T) Commutative;
    Minimum "minimum" <Float> (T, T) -> (T) Commutative;
    Maximum "maximum" <Float> (T, T) -> (T) Commutative;
    MinimumNum "minimumnum" <Float> (T, T) -> (T) Commutative;
    MaximumNum "maximumnum" <Float> (T, T) -> (T) Commutative;
    Floor "floor" <Float> (T) -> (T) Pure;
    Ceil "ceil" <Float> (T) -> (T) Pure;
    /// LLVM's `llvm.trunc`.
    FTrunc "ftrunc" <Float> (T) -> (T) Pure;
    Rint "rint" <Float> (T) -> (T) Pure;
    NearbyInt "nearbyint" <Float> (T) -> (T) Pure;
    Round "round" <Float> (T) -> (T) Pure;
    RoundEven "roundeven" <Float> (T) -> (T) Pure;
    Canonicalize "canonicalize" <Float> (T) -> (T) Pure;
    /// The number is LLVM's mask of classes.
    IsFpClass "is_fpclass" <Float> (T) -> (Mask) Pure, data Number;
    Sin "sin" <Float> (T) -> (T) Pure;
    Cos "cos" <Float> (T) -> (T) Pure;
    Tan "tan" <Float> (T) -> (T) Pure;
    Asin "asin" <Float> (T) -> (T) Pure;
    Acos "acos" <Float> (T) -> (T) Pure;
    Atan "atan" <Float> (T) -> (T) Pure;
    Atan2 "atan2" <Float> (T, T) -> (T) Pure;
    Sinh "sinh" <Float> (T) -> (T) Pure;
    Cosh "cosh" <Float> (T) -> (T) Pure;
    Tanh "tanh" <Float> (T) -> (T) Pure;
    Exp "exp" <Float> (T) -> (T) Pure;
    Exp2 "exp2" <Float> (T) -> (T) Pure;
    Exp10 "exp10" <Float> (T) -> (T) Pure;
    Log "log" <Float> (T) -> (T) Pure;
    Log2 "log2" <Float> (T) -> (T) Pure;
    Log10 "log10" <Float> (T) -> (T) Pure;
    Pow "pow" <Float> (T, T) -> (T) Pure;
    /// The exponent is a scalar.
    PowI "powi" <Float, Int> (T, U) -> (T) Pure;
    Ldexp "ldexp" <Float, Int> (T, U) -> (T) Pure;
    Frexp "frexp" <Float, Int> (T) -> (T, U) Pure;
    Modf "modf" <Float> (T) -> (T, T) Pure;

    /// A lane. After legalization `U` may be an integer wider than the lane, with any upper bits.
    ExtractElement "extractelement" <Any, Any> (T, Pointer) -> (U) Pure;
    /// After legalization `U` may be an integer wider than the lane.
    InsertElement "insertelement" <Any, Any> (T, U, Pointer) -> (T) Pure;
    /// A scalar in every lane. After legalization `U` may be an integer wider than the lane.
    Splat "splat" <Any, Any> (U) -> (T) Pure;
    Shuffle "shuffle" <Any, Any> (U, U) -> (T) Pure, data Mask, duty Rewritten;
    /// LLVM's `vector.extract`; the number is the first lane.
    ExtractVector "extract_vector" <Any, Any> (U) -> (T) Pure, data Number, duty Rewritten;
    /// LLVM's `vector.insert`; the number is the first lane.
    InsertVector "insert_vector" <Any, Any> (T, U) -> (T) Pure, data Number, duty Rewritten;
    Reverse "reverse" <Any> (T) -> (T) Pure, duty Rewritten;
    SpliceLeft "splice_left" <Any> (T, T, I32) -> (T) Pure;
    SpliceRight "splice_right" <Any> (T, T, I32) -> (T) Pure;
    /// LLVM's `vector.interleaveN`.
    Interleave "interleave" <Any> (List) -> (T) Pure, duty Rewritten;
    /// LLVM's `vector.deinterleaveN`.
    Deinterleave "deinterleave" <Any> (T) -> (List) Pure, duty Rewritten;
    /// Folds the lanes in any order. After legalization `U` may be an integer wider than the lane.
    Reduce "reduce" <Any, Any> (T) -> (U) Pure, form Reduction;
    /// Folds the lanes into a start value, from the first to the last.
    ReduceOrdered "reduce_ordered" <Float> (Element, T) -> (Element) Pure, form Reduction;
    PartialReduceAdd "partial_reduce_add" <Int, Int> (T, U) -> (T) Pure;
    /// LLVM's `experimental.vector.compress`: vector, mask, pass-through.
    Compress "compress" <Any> (T, Mask, T) -> (T) Pure, duty Rewritten;
    VScale "vscale" <Int> () -> (T) Pure;
    StepVector "stepvector" <Int> () -> (T) Pure;
    ActiveLaneMask "active_lane_mask" <Int, Int> (U, U) -> (T) Pure, duty Rewritten;
    /// A vector comparison whose lanes are all ones or all zeros.
    ICmpMask "icmp_mask" <Int> (T, T) -> (IntOfT) Pure, form IntPredicate, stage Legal;
    /// A vector comparison whose lanes are all ones or all zeros.
    FCmpMask "fcmp_mask" <Float> (T, T) -> (IntOfT) Pure, form FloatPredicate, stage Legal;
    /// Picks lanes by a mask whose lanes are all ones or all zeros.
    Blend "blend" <Any> (IntOfT, T, T) -> (T) Pure, stage Legal;
    /// Shifts every lane by one amount.
    ShlAll "shl_all" <Int> (T, I32) -> (T) Pure, duty Optional, stage Legal;
    /// Shifts every lane by one amount.
    LShrAll "lshr_all" <Int> (T, I32) -> (T) Pure, duty Optional, stage Legal;
    /// Shifts every lane by one amount.
    AShrAll "ashr_all" <Int> (T, I32) -> (T) Pure, duty Optional, stage Legal;
    /// The lanes of both operands in turn, read as signed and clamped to signed lanes of half the width.
    NarrowSigned "narrow_signed" <Int, Int> (U, U) -> (T) Pure, duty Optional, stage Legal;
    /// The lanes of both operands in turn, read as signed and clamped to unsigned lanes of half the width.
    NarrowUnsigned "narrow_unsigned" <Int, Int> (U, U) -> (T) Pure, duty Optional, stage Legal;
    /// A scalar whose bit `n` is the top bit of lane `n`, and whose other bits are zero.
    SignBits "sign_bits" <Int, Int> (U) -> (T) Pure, duty Optional, stage Legal;
    /// Table and indices, in bytes. An index below 16 picks from its own group of 16 bytes, and 128 gives zero.
    LookUpBytes "look_up_bytes" <Int> (T, T) -> (T) Pure, duty Optional, stage Legal;
    /// Each lane of the second operand names the lane of the first that the result has there.
    Permute "permute" <Int> (T, T) -> (T) Pure, duty Optional, stage Legal;
    /// The same, where the third operand names lanes of the first two in turn.
    PermuteBoth "permute_both" <Int> (T, T, T) -> (T) Pure, duty Optional, stage Legal;
    /// `(a + b + 1) >> 1` without overflow.
    UAverage "uaverage" <Int> (T, T) -> (T) Commutative, stage Legal;
    /// The product of the lower halves of each lane, read as unsigned.
    UMulHalves "umul_halves" <Int> (T, T) -> (T) Commutative, duty Optional, stage Legal;
    /// The product of the lower halves of each lane, read as signed.
    SMulHalves "smul_halves" <Int> (T, T) -> (T) Commutative, duty Optional, stage Legal;
    /// Each lane is the sum of the signed products of the narrower lanes in its place, be they two or more.
    MulAddPairs "mul_add_pairs" <Int, Int> (U, U) -> (T) Commutative, duty Optional, stage Legal;
    /// The same with unsigned products.
    UMulAddPairs "umul_add_pairs" <Int, Int> (U, U) -> (T) Commutative, duty Optional, stage Legal;
    /// Each lane is the sum of the absolute differences of the narrower, unsigned lanes in its place.
    SumDifferences "sum_differences" <Int, Int> (U, U) -> (T) Commutative, duty Optional, stage Legal;
    /// `fpext` of the `half` whose bits are the low 16 of the operand.
    FromHalf "from_half" <Float, Int> (U) -> (T) Pure, duty Optional, stage Legal;
    /// `fptrunc` to a `half`, whose bits are zero-extended.
    ToHalf "to_half" <Int, Float> (U) -> (T) Pure, duty Optional, stage Legal;
    /// The lower (0) or upper (1) half of the lanes, zero-extended. Those of a mask stay `i1`.
    ZExtHalf "zext_half" <Int, Int> (U) -> (T) Pure, data Number, duty Optional, stage Legal;
    /// The lower (0) or upper (1) half of the lanes, sign-extended.
    SExtHalf "sext_half" <Int, Int> (U) -> (T) Pure, data Number, duty Optional, stage Legal;
    /// The lanes of both operands in turn, truncated. Those of masks stay `i1`.
    TruncBoth "trunc_both" <Int, Int> (U, U) -> (T) Pure, duty Optional, stage Legal;
    /// The lower (0) or upper (1) halves of both operands, interleaved.
    Zip "zip" <Int> (T, T) -> (T) Pure, data Number, duty Optional, stage Legal;
    /// The even (0) or odd (1) lanes of both operands in turn.
    Unzip "unzip" <Int> (T, T) -> (T) Pure, data Number, duty Optional, stage Legal;
    /// The low bits of each lane as another type. Any further bits hold anything.
    BitcastLanes "bitcast_lanes" <Any, Any> (U) -> (T) Pure, duty Optional, stage Legal;
    /// Joins registers, the lowest first, into a pair or tuple.
    Pack "pack" <Any> (List) -> (T) Pure, duty Structural, stage Legal;
    /// The member of a pair or tuple with the given number.
    Part "part" <Any, Any> (U) -> (T) Pure, data Number, duty Structural, stage Legal;

    Load "load" <Any> (Pointer) -> (T) Reads, data Memory;
    Store "store" <Any> (T, Pointer) -> () Writes, data Memory;
    /// Loads a narrow integer and zero-extends it.
    ZLoad "zload" <Int> (Pointer) -> (T) Reads, form Narrow, data Memory, stage Legal;
    /// Loads a narrow integer and sign-extends it.
    SLoad "sload" <Int> (Pointer) -> (T) Reads, form Narrow, data Memory, stage Legal;
    /// Stores the low bits.
    TruncStore "trunc_store" <Int> (T, Pointer) -> () Writes, form Narrow, data Memory, stage Legal;
    AtomicLoad "atomic_load" <Any> (Pointer) -> (T) Writes, data Memory;
    AtomicStore "atomic_store" <Any> (T, Pointer) -> () Writes, data Memory;
    /// Gives the old value.
    AtomicUpdate "atomic_update" <Any> (Pointer, T) -> (T) Writes, form Update, data Memory;
    /// Address, expected value, new value. Gives the old value and whether it was replaced. Never fails spuriously.
    CompareExchange "cmpxchg" <Int> (Pointer, T, T) -> (T, Bool) Writes, data Memory;
    Fence "fence" () -> () Writes, form Ordering;
    /// The number is the locality (0 to 3), plus 4 for a write, plus 8 for code.
    Prefetch "prefetch" (Pointer) -> () Writes, data Number;
    /// Destination, source, size.
    MemCopy "memcpy" (Pointer, Pointer, Pointer) -> () Writes, data Memory;
    /// Destination, source, size.
    MemMove "memmove" (Pointer, Pointer, Pointer) -> () Writes, data Memory;
    /// Destination, byte, size.
    MemSet "memset" (Pointer, I8, Pointer) -> () Writes, data Memory;
    MaskedLoad "masked_load" <Any> (Pointer, Mask, T) -> (T) Reads, data Memory, duty Rewritten;
    MaskedStore "masked_store" <Any> (T, Pointer, Mask) -> () Writes, data Memory, duty Rewritten;
    Gather "gather" <Any, Int> (U, Mask, T) -> (T) Reads, data Memory, duty Rewritten;
    Scatter "scatter" <Any, Int> (T, U, Mask) -> () Writes, data Memory, duty Rewritten;
    ExpandLoad "expand_load" <Any> (Pointer, Mask, T) -> (T) Reads, data Memory, duty Rewritten;
    CompressStore "compress_store" <Any> (T, Pointer, Mask) -> () Writes, data Memory, duty Rewritten;
    /// Loads consecutive integers into the active lanes and zero-extends them. The other lanes are zero.
    LoadLanes "load_lanes" <Int> (Pointer, Mask) -> (T) Reads, form Width, data Memory, duty Optional, stage Legal;
    /// Stores the low bits of the active lanes as consecutive integers.
    StoreLanes "store_lanes" <Int> (T, Pointer, Mask) -> () Writes, form Width, data Memory, duty Optional, stage Legal;
    /// As `load_lanes`, with an address for each lane.
    GatherLanes "gather_lanes" <Int> (T, Mask) -> (T) Reads, form Width, data Memory, duty Optional, stage Legal;
    /// As `store_lanes`, with an address for each lane in the second operand.
    ScatterLanes "scatter_lanes" <Int> (T, T, Mask) -> () Writes, form Width, data Memory, duty Optional, stage Legal;
    /// `masked_load`, or with a vector of addresses `gather`, under lanes that are all ones or all zeros. The inactive
    /// lanes are zero.
    LoadIf "load_if" <Any, Int> (U, IntOfT) -> (T) Reads, data Memory, duty Optional, stage Legal;
    /// `masked_store` under such lanes.
    StoreIf "store_if" <Any> (T, Pointer, IntOfT) -> () Writes, data Memory, duty Optional, stage Legal;
    /// `deinterleave` of a load.
    Load2 "load2" <Int> (Pointer) -> (T, T) Reads, data Memory, duty Optional, stage Legal;
    Load3 "load3" <Int> (Pointer) -> (T, T, T) Reads, data Memory, duty Optional, stage Legal;
    Load4 "load4" <Int> (Pointer) -> (T, T, T, T) Reads, data Memory, duty Optional, stage Legal;
    /// A store of an `interleave`.
    Store2 "store2" <Int> (T, T, Pointer) -> () Writes, data Memory, duty Optional, stage Legal;
    Store3 "store3" <Int> (T, T, T, Pointer) -> () Writes, data Memory, duty Optional, stage Legal;
    Store4 "store4" <Int> (T, T, T, T, Pointer) -> () Writes, data Memory, duty Optional, stage Legal;

    /// Takes that many bytes from the stack; the number is the alignment's logarithm. After legalization the size is
    /// a multiple of the stack's alignment, and no more than that alignment is asked for.
    Alloca "alloca" (Pointer) -> (Pointer) Writes, data Number;
    StackSave "stack_save" () -> (Pointer) Reads;
    StackRestore "stack_restore" (Pointer) -> () Writes;
    /// The frame pointer, which the function then keeps.
    FrameAddress "frame_address" () -> (Pointer) Pure, data Number;
    /// The number counts frames upward, as for `frame_address`. After legalization it is 0 in both.
    ReturnAddress "return_address" () -> (Pointer) Pure, data Number;
    /// A return address as a frame keeps it, without any signature. It is used only where it is legal.
    StripSignature "strip_signature" (Pointer) -> (Pointer) Pure, duty Service;
    /// The address of this thread's copy of a variable.
    ThreadLocal "thread_local" () -> (Pointer) Reads, form TlsModel, data Symbol, duty Service;
    ThreadPointer "thread_pointer" () -> (Pointer) Reads, duty Service;
    /// What a register that is never allocated holds.
    ReadRegister "read_register" <Int> () -> (T) Writes, data RegisterName, duty Rewritten;
    WriteRegister "write_register" <Int> (T) -> () Writes, data RegisterName, duty Rewritten;
    VaStart "va_start" (Pointer) -> () Writes, duty Rewritten;
    VaCopy "va_copy" (Pointer, Pointer) -> () Writes, duty Rewritten;
    VaArg "va_arg" <Any> (Pointer) -> (T) Writes, duty Rewritten;
    GetRounding "get_rounding" () -> (I32) Reads, duty Service;
    SetRounding "set_rounding" (I32) -> () Writes, duty Service;
    CycleCounter "cycle_counter" <Int> () -> (T) Writes;
    /// A counter whose frequency is fixed.
    SteadyCounter "steady_counter" <Int> () -> (T) Writes;
    /// The upper word of a counter that a register cannot hold.
    CycleCounterHigh "cycle_counter_high" <Int> () -> (T) Writes, duty Optional;
    SteadyCounterHigh "steady_counter_high" <Int> () -> (T) Writes, duty Optional;
    ClearCache "clear_cache" (Pointer, Pointer) -> () Writes;
    /// Fills the five-word buffer of `__builtin_setjmp`.
    SetJump "setjmp" (Pointer) -> (I32) Writes, duty Service;
    LongJump "longjmp" (Pointer) -> () Writes, duty Service;
    Trap "trap" () -> () Writes;
    DebugTrap "debug_trap" () -> () Writes;
    /// The callee, then the arguments.
    Call "call" (List) -> (List) Writes, data Call, duty Structural;
    /// Inline assembly: an operand for each input and indirect output, a result for each other output.
    Assembly "asm" (List) -> (List) Writes, data Assembly, duty Structural;
    /// The target intrinsic with that number in the description. Only the legalizer makes these, from calls.
    Intrinsic "intrinsic" (List) -> (List) Writes, data Number, duty Structural, stage Legal;
    /// The exception and its selector. First in each block that an `invoke` unwinds to.
    LandingPad "landing_pad" () -> (Pointer, I32) Writes, data LandingPad, duty Structural;
    /// The selector that a landing pad gives for a type.
    TypeSelector "type_selector" () -> (I32) Pure, data Symbol, duty Structural;

    /// One edge.
    Jump "jump" () -> () Terminator, duty Structural;
    /// Takes the first edge if true, else the second.
    Branch "branch" (Bool) -> () Terminator, duty Structural;
    /// The first edge is the default. No two edges have the same target.
    Switch "switch" <Int> (T) -> () Terminator, data Switch, duty Rewritten;
    /// A switch whose cases are 0, 1, 2 and so on, with an index known to be one of them. It has no default.
    JumpTable "jump_table" (Pointer) -> () Terminator, data Switch, duty Optional, stage Legal;
    /// Jumps to a label's address. It has an edge for each block that it may reach.
    IndirectJump "indirect_jump" (Pointer) -> () Terminator, duty Structural;
    Return "return" (List) -> () Terminator, duty Structural;
    /// A call that reuses the caller's frame. Only the legalizer makes these.
    TailCall "tail_call" (List) -> () Terminator, data Call, duty Structural, stage Legal;
    /// A call that returns along its first edge, where alone its results exist, and unwinds along its second.
    Invoke "invoke" (List) -> (List) Terminator, data Call, duty Structural;
    /// Inline assembly that falls through to its first edge, or jumps along another.
    AssemblyJump "asm_jump" (List) -> (List) Terminator, data Assembly, duty Structural;
    /// Goes on unwinding with an exception.
    Resume "resume" (Pointer) -> () Terminator, duty Rewritten;
    Unreachable "unreachable" () -> () Terminator, duty Structural;
}

impl Op {
    /// The operation's row in the table.
    #[inline]
    pub fn info(self) -> &'static OpInfo {
        &TABLE[self as usize]
    }

    /// Whether it stands in no block and can be used anywhere.
    #[inline]
    pub const fn is_constant(self) -> bool {
        self as usize <= Op::Slot as usize
    }

    /// Whether it moves the stack pointer, or reads it so that something else may.
    #[inline]
    pub const fn moves_stack(self) -> bool {
        matches!(self, Op::Alloca | Op::StackSave | Op::StackRestore | Op::SetJump)
    }

    /// Whether it ends a block.
    #[inline]
    pub const fn is_terminator(self) -> bool {
        self as usize >= Op::Jump as usize
    }

    /// Whether its operands are kept in a list, since they may be more than an instruction holds.
    #[inline]
    pub fn takes_list(self) -> bool {
        self.inline_operands().is_none()
    }

    /// How many operands an instruction holds itself, unless it takes a list.
    #[inline]
    pub(crate) fn inline_operands(self) -> Option<usize> {
        Some(usize::from(INLINE_OPERANDS[self as usize])).filter(|&count| count <= 3)
    }
}

/// A column of the table, kept apart since nearly every pass asks for it.
static INLINE_OPERANDS: [u8; Op::ALL.len()] = {
    let (mut counts, mut index) = ([0; _], 0);
    while index < counts.len() {
        let operands = TABLE[index].operands;
        counts[index] = if matches!(operands, [Term::List]) { u8::MAX } else { operands.len() as u8 };
        index += 1;
    }
    counts
};
