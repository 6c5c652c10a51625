//! The part of LLVM's generic MIR that belongs to a target.

/// How a target's generic MIR names its registers, and calls and returns.
#[derive(Clone, Copy, Debug)]
pub struct MirDialect {
    /// The letters that stand before a register's number, each with the bits that such a name covers.
    pub widths: &'static [(&'static str, u32)],
    /// The stack pointer.
    pub stack_pointer: &'static str,
    /// The registers that a call names though no argument or result is in them.
    pub implied: &'static [&'static str],
    /// The instructions that stand before and after a call. The first operand is the size of its stack arguments.
    pub call_frame: [&'static str; 2],
    /// The direct call, the indirect one, and then any others. The first operand is the callee.
    pub calls: &'static [&'static str],
    /// The operands that follow the callee.
    pub call_operands: &'static str,
    /// The same for tail calls.
    pub tail_calls: &'static [&'static str],
    /// The operands that follow their callee.
    pub tail_call_operands: &'static str,
    /// A class of registers that suits the callee of either.
    pub callee_class: &'static str,
    /// The return.
    pub returns: &'static str,
}
