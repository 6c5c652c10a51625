//! The generic opcodes that are one of Kerf's operations under another name.

use kerf_ir::{Op, Reduction, Update};

/// Each line is an opcode without its `G_`, and an operation. Of two opcodes for one operation, the first is written.
const PLAIN: &str = "\
ADD add, SUB sub, MUL mul, UDIV udiv, SDIV sdiv, UREM urem, SREM srem, AND and, OR or, XOR xor, SHL shl, LSHR lshr, \
ASHR ashr, ROTL rotl, ROTR rotr, FSHL fshl, FSHR fshr, UMIN umin, UMAX umax, SMIN smin, SMAX smax, UADDSAT uadd_sat, \
SADDSAT sadd_sat, USUBSAT usub_sat, SSUBSAT ssub_sat, USHLSAT ushl_sat, SSHLSAT sshl_sat, UMULFIX umul_fix, \
SMULFIX smul_fix, UMULFIXSAT umul_fix_sat, SMULFIXSAT smul_fix_sat, UDIVFIX udiv_fix, SDIVFIX sdiv_fix, \
UDIVFIXSAT udiv_fix_sat, SDIVFIXSAT sdiv_fix_sat, UMULH umul_high, SMULH smul_high, UADDO uadd_overflow, \
SADDO sadd_overflow, USUBO usub_overflow, SSUBO ssub_overflow, UMULO umul_overflow, SMULO smul_overflow, \
UADDE add_carry, USUBE sub_borrow, SADDE sadd_carry, SSUBE ssub_borrow, ABS abs, CTPOP ctpop, CTLZ ctlz, CTTZ cttz, \
CTLZ_ZERO_UNDEF ctlz_nonzero, CTTZ_ZERO_UNDEF cttz_nonzero, BSWAP bswap, BITREVERSE bitreverse, ICMP icmp, FCMP fcmp, \
UCMP ucmp, SCMP scmp, SELECT select, FREEZE freeze, TRUNC trunc, ZEXT zext, SEXT sext, ANYEXT anyext, \
FPTRUNC fptrunc, FPEXT fpext, FPTOUI fptoui, FPTOSI fptosi, FPTOUI_SAT fptoui_sat, FPTOSI_SAT fptosi_sat, \
UITOFP uitofp, SITOFP sitofp, LROUND lround, LLROUND lround, INTRINSIC_LRINT lrint, INTRINSIC_LLRINT lrint, \
FADD fadd, FSUB fsub, FMUL fmul, FDIV fdiv, FREM frem, FNEG fneg, FABS fabs, FCOPYSIGN copysign, FSQRT sqrt, FMA fma, \
FMAD fmuladd, FMINNUM minnum, FMAXNUM maxnum, FMINIMUM minimum, FMAXIMUM maximum, FMINIMUMNUM minimumnum, \
FMAXIMUMNUM maximumnum, FFLOOR floor, FCEIL ceil, INTRINSIC_TRUNC ftrunc, FRINT rint, FNEARBYINT nearbyint, \
INTRINSIC_ROUND round, INTRINSIC_ROUNDEVEN roundeven, FCANONICALIZE canonicalize, IS_FPCLASS is_fpclass, FSIN sin, \
FCOS cos, FTAN tan, FASIN asin, FACOS acos, FATAN atan, FATAN2 atan2, FSINH sinh, FCOSH cosh, FTANH tanh, FEXP exp, \
FEXP2 exp2, FEXP10 exp10, FLOG log, FLOG2 log2, FLOG10 log10, FPOW pow, FPOWI powi, FLDEXP ldexp, FFREXP frexp, \
FMODF modf, EXTRACT_VECTOR_ELT extractelement, INSERT_VECTOR_ELT insertelement, EXTRACT_SUBVECTOR extract_vector, \
INSERT_SUBVECTOR insert_vector, VECTOR_COMPRESS compress, STACKSAVE stack_save, STACKRESTORE stack_restore, \
READCYCLECOUNTER cycle_counter, READSTEADYCOUNTER steady_counter, \
GET_ROUNDING get_rounding, SET_ROUNDING set_rounding, TRAP trap, \
DEBUGTRAP debug_trap, PTR_ADD add, PTRMASK and";

fn plain() -> impl Iterator<Item = (&'static str, &'static str)> {
    PLAIN.split(", ").filter_map(|pair| pair.split_once(' '))
}

/// The operation of an opcode that is written without its `G_`, and its form.
pub fn operation(opcode: &str) -> Option<(Op, u8)> {
    let lower = opcode.to_ascii_lowercase();
    if let Some(kind) = lower.strip_prefix("vecreduce_seq_") {
        Some((Op::ReduceOrdered, Reduction::from_name(kind)? as u8))
    } else if let Some(kind) = lower.strip_prefix("vecreduce_") {
        Some((Op::Reduce, Reduction::from_name(kind)? as u8))
    } else if let Some(kind) = lower.strip_prefix("atomicrmw_") {
        Some((Op::AtomicUpdate, Update::from_name(kind)? as u8))
    } else {
        Some((Op::from_name(plain().find(|&(own, _)| own == opcode)?.1)?, 0))
    }
}

/// The inverse of [`operation`].
pub fn opcode(op: Op, form: u8) -> Option<String> {
    let family = match op {
        Op::ReduceOrdered => "VECREDUCE_SEQ_",
        Op::Reduce => "VECREDUCE_",
        Op::AtomicUpdate => "ATOMICRMW_",
        _ => return plain().find(|&(_, own)| own == op.name()).map(|(opcode, _)| opcode.to_owned()),
    };
    Some(format!("{family}{}", op.info().form.names()[usize::from(form)].to_ascii_uppercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_opcode_names_an_operation_that_is_written_as_itself() {
        for (name, _) in plain() {
            let (op, form) = operation(name).unwrap_or_else(|| panic!("`{name}` has no operation"));
            assert_eq!(operation(&opcode(op, form).unwrap()), Some((op, form)));
        }
    }
}
