//! The target-independent intrinsics by name. Any other `llvm.*` function stays a call, for the target to resolve.

use kerf_ir::{Flags, Op, Reduction, Type};

/// How a call to an intrinsic is lowered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intrinsic {
    /// A hint: it leaves no code, and its result may be anything.
    Ignored,
    /// Gives its first argument.
    Identity,
    /// Gives this number.
    Answer(i64),
    /// The operation takes the leading arguments as they are.
    Plain(Op),
    /// As `Plain`, with a constant last argument as the operation's number.
    Numbered(Op),
    /// `llvm.experimental.constrained.*`: as `Plain`, but never moved or dropped.
    Strict(Op),
    /// A quiet or a signaling comparison.
    StrictCompare(Op),
    /// An access to the register that the first argument names.
    NamedRegister(Op),
    /// The first operation, or the second if zero is poison.
    CountZeros(Op, Op),
    /// The first operation, or the second if both halves are one value.
    Funnel(Op, Op),
    Reduce(Reduction),
    /// A reduction with a start value, and the operation that folds that in.
    ReduceFrom(Reduction, Op),
    /// `memcpy`, `memmove` or `memset`.
    Block(Op, Flags),
    Masked(Op),
    Prefetch,
    IsConstant,
    ObjectSize,
    PointerMask,
    LoadRelative,
    TypeSelector,
    SinCos,
    ToHalfBits,
    FromHalfBits,
    Splice,
    TrailingZeroLanes,
}

/// Intrinsics whose operation has the same name, with `_` for each dot.
const SAME_NAME: &str = "umin umax smin smax abs ctpop bswap bitreverse ucmp scmp \
    uadd.sat sadd.sat usub.sat ssub.sat ushl.sat sshl.sat fptoui.sat fptosi.sat lround lrint \
    fabs copysign sqrt fma fmuladd minnum maxnum minimum maximum minimumnum maximumnum \
    floor ceil rint nearbyint round roundeven canonicalize \
    sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow powi ldexp frexp modf \
    vscale stepvector va_start va_copy thread.pointer get.rounding set.rounding clear_cache trap";

/// Instructions that have a constrained form.
const CONSTRAINED: &str = "fadd fsub fmul fdiv frem fptoui fptosi uitofp sitofp fptrunc fpext";

impl Intrinsic {
    pub fn from_name(name: &[u8]) -> Option<Self> {
        let mut name = std::str::from_utf8(name.strip_prefix(b"llvm.")?).ok()?;
        // What a typed pointer points to may have any name, with dots in it too.
        if let Some((dot, _)) = name.match_indices('.').find(|&(dot, _)| starts_with_pointer(&name[dot + 1..])) {
            name = &name[..dot];
        }
        while let Some((stem, suffix)) = name.rsplit_once('.')
            && Type::from_name(suffix).is_some()
        {
            name = stem;
        }
        match name.strip_prefix("experimental.constrained.") {
            Some("fcmp") => Some(Self::StrictCompare(Op::FCmp)),
            Some("fcmps") => Some(Self::StrictCompare(Op::FCmpSignaling)),
            Some(name) => match Self::from_stem(name) {
                Some(Self::Plain(op)) => Some(Self::Strict(op)),
                _ => listed(CONSTRAINED, name).map(Self::Strict),
            },
            None => Self::from_stem(name.strip_prefix("experimental.").unwrap_or(name)),
        }
    }

    fn from_stem(name: &str) -> Option<Self> {
        Self::hint(name)
            .or_else(|| Self::arithmetic(name))
            .or_else(|| Self::vector(name))
            .or_else(|| Self::system(name))
    }

    fn hint(name: &str) -> Option<Self> {
        Some(match name {
            "lifetime.start"
            | "lifetime.end"
            | "invariant.start"
            | "invariant.end"
            | "assume"
            | "donothing"
            | "noalias.scope.decl"
            | "sideeffect"
            | "fake.use"
            | "var.annotation"
            | "codeview.annotation"
            | "pseudoprobe"
            | "dbg.declare"
            | "dbg.value"
            | "dbg.addr"
            | "dbg.assign"
            | "dbg.label"
            | "va_end" => Self::Ignored,
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "ssa.copy"
            | "arithmetic.fence"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "threadlocal.address" => Self::Identity,
            "allow.runtime.check" | "allow.ubsan.check" | "widenable.condition" => Self::Answer(1),
            "is.constant" => Self::IsConstant,
            "objectsize" => Self::ObjectSize,
            _ => return None,
        })
    }

    fn arithmetic(name: &str) -> Option<Self> {
        if let Some(stem) = name.strip_suffix(".with.overflow") {
            return Op::from_name(&format!("{stem}_overflow")).map(Self::Plain);
        }
        Some(match name {
            "ctlz" => Self::CountZeros(Op::LeadingZeros, Op::LeadingZerosNonzero),
            "cttz" => Self::CountZeros(Op::TrailingZeros, Op::TrailingZerosNonzero),
            "fshl" => Self::Funnel(Op::FunnelLeft, Op::RotateLeft),
            "fshr" => Self::Funnel(Op::FunnelRight, Op::RotateRight),
            "umul.fix" | "smul.fix" | "umul.fix.sat" | "smul.fix.sat" | "udiv.fix" | "sdiv.fix" | "udiv.fix.sat"
            | "sdiv.fix.sat" | "is.fpclass" => Self::Numbered(Op::from_name(&name.replace('.', "_"))?),
            "trunc" => Self::Plain(Op::FTrunc),
            "llround" => Self::Plain(Op::RoundToInt),
            "llrint" => Self::Plain(Op::RintToInt),
            "sincos" => Self::SinCos,
            "convert.to.fp16" => Self::ToHalfBits,
            "convert.from.fp16" => Self::FromHalfBits,
            _ => Self::Plain(listed(SAME_NAME, name)?),
        })
    }

    fn vector(name: &str) -> Option<Self> {
        let has_factor = |stem| name.strip_prefix(stem).is_some_and(|factor| matches!(factor.parse(), Ok(2..=8)));
        Some(match name {
            "vector.reduce.fadd" => Self::ReduceFrom(Reduction::FAdd, Op::FAdd),
            "vector.reduce.fmul" => Self::ReduceFrom(Reduction::FMul, Op::FMul),
            "vector.extract" => Self::Numbered(Op::ExtractVector),
            "vector.insert" => Self::Numbered(Op::InsertVector),
            "vector.reverse" => Self::Plain(Op::Reverse),
            "vector.splice" => Self::Splice,
            "vector.splice.left" => Self::Plain(Op::SpliceLeft),
            "vector.splice.right" => Self::Plain(Op::SpliceRight),
            "vector.compress" => Self::Plain(Op::Compress),
            "vector.partial.reduce.add" => Self::Plain(Op::PartialReduceAdd),
            "get.active.lane.mask" => Self::Plain(Op::ActiveLaneMask),
            "cttz.elts" => Self::TrailingZeroLanes,
            "masked.load" => Self::Masked(Op::MaskedLoad),
            "masked.store" => Self::Masked(Op::MaskedStore),
            "masked.gather" => Self::Masked(Op::Gather),
            "masked.scatter" => Self::Masked(Op::Scatter),
            "masked.expandload" => Self::Masked(Op::ExpandLoad),
            "masked.compressstore" => Self::Masked(Op::CompressStore),
            _ if has_factor("vector.interleave") => Self::Plain(Op::Interleave),
            _ if has_factor("vector.deinterleave") => Self::Plain(Op::Deinterleave),
            _ => Self::Reduce(Reduction::from_name(name.strip_prefix("vector.reduce.")?)?),
        })
    }

    fn system(name: &str) -> Option<Self> {
        Some(match name {
            "memcpy" => Self::Block(Op::MemCopy, Flags::empty()),
            "memcpy.inline" => Self::Block(Op::MemCopy, Flags::INLINE),
            "memmove" => Self::Block(Op::MemMove, Flags::empty()),
            "memset" => Self::Block(Op::MemSet, Flags::empty()),
            "memset.inline" => Self::Block(Op::MemSet, Flags::INLINE),
            "prefetch" => Self::Prefetch,
            "ptrmask" => Self::PointerMask,
            "load.relative" => Self::LoadRelative,
            "read_register" | "read_volatile_register" => Self::NamedRegister(Op::ReadRegister),
            "write_register" => Self::NamedRegister(Op::WriteRegister),
            "stacksave" => Self::Plain(Op::StackSave),
            "stackrestore" => Self::Plain(Op::StackRestore),
            "frameaddress" => Self::Numbered(Op::FrameAddress),
            "returnaddress" => Self::Numbered(Op::ReturnAddress),
            "flt.rounds" => Self::Plain(Op::GetRounding),
            "readcyclecounter" => Self::Plain(Op::CycleCounter),
            "readsteadycounter" => Self::Plain(Op::SteadyCounter),
            "eh.sjlj.setjmp" => Self::Plain(Op::SetJump),
            "eh.sjlj.longjmp" => Self::Plain(Op::LongJump),
            "eh.typeid.for" => Self::TypeSelector,
            "ubsantrap" => Self::Plain(Op::Trap),
            "debugtrap" => Self::Plain(Op::DebugTrap),
            _ => return None,
        })
    }
}

/// The operation called `name`, if that is one of the words of `list`.
fn listed(list: &str, name: &str) -> Option<Op> {
    list.split(' ').find(|&word| word == name).and_then(|word| Op::from_name(&word.replace('.', "_")))
}

/// Whether a piece of an intrinsic's name spells a pointer or a vector of them, as `p0`, `nxv2p0` and `p0i8` do.
fn starts_with_pointer(piece: &str) -> bool {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let lanes = piece.strip_prefix("nxv").or(piece.strip_prefix('v')).filter(|lanes| lanes.starts_with(is_digit));
    let element = lanes.map_or(piece, |lanes| lanes.trim_start_matches(is_digit));
    element.strip_prefix('p').is_some_and(|space| space.starts_with(is_digit))
}
