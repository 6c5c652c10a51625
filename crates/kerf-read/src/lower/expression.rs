//! LLVM's `DIExpression`, as steps on pointer-sized numbers. One whose result those would get wrong is left out.

#![expect(non_upper_case_globals, reason = "the names are DWARF's")]

use gimli::constants::*;
use kerf_ir::debug::{FRAGMENT, Fragment, Meaning, Step};

// LLVM's own operations.
pub(crate) const CONVERT: u64 = 0x1001;
pub(crate) const ARGUMENT: u64 = 0x1005;

/// The bits that an expression speaks of, and its other operations.
pub(super) fn split_fragment(operations: &[u64]) -> (Fragment, &[u64]) {
    let bits = |start: u64, size: u64| Some((start.try_into().ok()?, start.checked_add(size)?.try_into().ok()?));
    let mut rest = operations;
    while let [operation, arguments @ ..] = rest {
        if let (FRAGMENT, &[start, size @ (1..)]) = (*operation, arguments)
            && let Some((start, end)) = bits(start, size)
        {
            return (Fragment { start, end }, &operations[..operations.len() - 3]);
        }
        rest = arguments.get(argument_count(*operation)..).unwrap_or_default();
    }
    (Fragment::WHOLE, operations)
}

fn argument_count(operation: u64) -> usize {
    match u8::try_from(operation).map(DwOp) {
        Ok(DW_OP_constu | DW_OP_consts | DW_OP_plus_uconst | DW_OP_deref_size) => 1,
        Ok(_) => 0,
        Err(_) if matches!(operation, FRAGMENT | CONVERT) => 2,
        Err(_) => 1,
    }
}

/// What an expression is applied to.
#[derive(Clone, Copy)]
pub(super) struct Operands {
    pub count: usize,
    /// The width of the narrowest, or 0 if one is no integer.
    pub narrowest: u32,
    /// The width of the widest.
    pub widest: u32,
    pub pointer_bits: u32,
    /// Whether the operand is an address to start with.
    pub is_address: bool,
}

/// Appends the steps for `operations`, and says what they compute.
pub(super) fn translate(mut operations: &[u64], operands: Operands, steps: &mut Vec<Step>) -> Option<Meaning> {
    let start = steps.len();
    if operations.first() != Some(&ARGUMENT) && operands.count == 1 {
        steps.push(Step::Operand(0));
    }
    let mut translation = Translation { steps, operands, is_value: false, converts_from: None };
    while let Some((&operation, rest)) = operations.split_first() {
        let (arguments, rest) = rest.split_at_checked(argument_count(operation))?;
        translation.add(operation, arguments)?;
        operations = rest;
    }
    let is_value = translation.is_value;
    let is_plain = steps[start..] == [Step::Operand(0)];
    if !is_plain && (operands.narrowest == 0 || operands.widest > operands.pointer_bits) || !leaves_one(&steps[start..])
    {
        return None;
    }
    if operands.is_address {
        (!is_value).then_some(Meaning::Address)
    } else if is_value || is_plain {
        Some(Meaning::Value)
    } else {
        steps.pop_if(|last| *last == Step::LOAD).map(|_| Meaning::Address)
    }
}

struct Translation<'a> {
    steps: &'a mut Vec<Step>,
    operands: Operands,
    is_value: bool,
    /// Conversions come in pairs: from a width, and then to one.
    converts_from: Option<u32>,
}

impl Translation<'_> {
    fn add(&mut self, operation: u64, arguments: &[u64]) -> Option<()> {
        let plain = |operation: DwOp| Step::Plain(operation.0);
        // The bits above a narrow number are not those that its own arithmetic would leave.
        let is_exact = self.operands.narrowest == self.operands.pointer_bits;
        let step = match (u8::try_from(operation).map(DwOp), arguments) {
            _ if self.is_value => return None,
            (Err(_), &[index]) if operation == ARGUMENT && index < self.operands.count as u64 => {
                Step::Operand(index as u32)
            }
            (Err(_), &[bits, encoding]) if operation == CONVERT => return self.convert(bits, encoding),
            (Ok(DW_OP_stack_value), _) => {
                self.is_value = true;
                return Some(());
            }
            (Ok(DW_OP_constu | DW_OP_consts), &[number]) => Step::Number(number),
            (Ok(DW_OP_plus_uconst), &[number]) => {
                self.steps.push(Step::Number(number));
                plain(DW_OP_plus)
            }
            (Ok(own @ (DW_OP_plus | DW_OP_minus | DW_OP_mul | DW_OP_shl | DW_OP_deref)), _) => plain(own),
            (Ok(own @ (DW_OP_and | DW_OP_or | DW_OP_xor | DW_OP_not | DW_OP_neg)), _) => plain(own),
            (Ok(own @ (DW_OP_shr | DW_OP_shra | DW_OP_div | DW_OP_eq | DW_OP_ne)), _) if is_exact => plain(own),
            _ => return None,
        };
        self.steps.push(step);
        Some(())
    }

    fn convert(&mut self, bits: u64, encoding: u64) -> Option<()> {
        let bits = u32::try_from(bits).ok().filter(|bits| (1..=self.operands.pointer_bits).contains(bits))?;
        self.operands.narrowest = self.operands.narrowest.min(bits);
        match self.converts_from.take() {
            None => self.converts_from = Some(bits),
            Some(from) if encoding == DW_ATE_signed.0.into() => self.steps.push(Step::SignExtend(from.min(bits))),
            Some(from) => self.steps.push(Step::ZeroExtend(from.min(bits))),
        }
        Some(())
    }
}

/// Whether the steps never lack a number, and leave exactly one.
fn leaves_one(steps: &[Step]) -> bool {
    let after = |depth: usize, step: &Step| match *step {
        Step::Operand(_) | Step::Number(_) => Some(depth + 1),
        Step::Plain(own) if !matches!(DwOp(own), DW_OP_deref | DW_OP_not | DW_OP_neg) => {
            (depth >= 2).then(|| depth - 1)
        }
        _ => (depth >= 1).then_some(depth),
    };
    steps.iter().try_fold(0, after) == Some(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translated(operations: &[u64], bits: u32) -> Option<(Meaning, Vec<Step>)> {
        let operands = Operands { count: 1, narrowest: bits, widest: bits, pointer_bits: 64, is_address: false };
        let mut steps = Vec::new();
        translate(operations, operands, &mut steps).map(|meaning| (meaning, steps))
    }

    #[test]
    fn an_argument_is_not_taken_for_a_fragment() {
        let operations = [DW_OP_constu.0.into(), FRAGMENT, DW_OP_plus.0.into(), DW_OP_stack_value.0.into()];
        assert_eq!(split_fragment(&operations), (Fragment::WHOLE, &operations[..]));
        assert_eq!(split_fragment(&[FRAGMENT, 32, 8]), (Fragment { start: 32, end: 40 }, &[][..]));
    }

    #[test]
    fn a_last_load_makes_an_address() {
        assert_eq!(translated(&[DW_OP_deref.0.into()], 64), Some((Meaning::Address, vec![Step::Operand(0)])));
    }

    #[test]
    fn what_needs_a_narrow_sign_is_left_out() {
        let halve = [DW_OP_constu.0.into(), 1, DW_OP_shra.0.into(), DW_OP_stack_value.0.into()];
        assert!(translated(&halve, 64).is_some() && translated(&halve, 32).is_none());
    }
}
