//! The operations on vectors that MIR has under another shape.

use kerf_ir::{ANY_LANE, Op, Type, Value};

use super::Writer;
use crate::{Result, opcodes};

fn shuffle(first: &str, second: &str, mask: impl IntoIterator<Item = u32>) -> String {
    let entries = mask.into_iter().map(|entry| if entry == ANY_LANE { "undef".to_owned() } else { entry.to_string() });
    format!("G_SHUFFLE_VECTOR {first}, {second}, shufflemask({})", entries.collect::<Vec<_>>().join(", "))
}

impl Writer<'_> {
    /// What defines a value, if it is one of these.
    pub(super) fn on_vectors(&mut self, value: Value, operands: &[String]) -> Result<Option<String>> {
        use Op::*;
        let (function, inst) = (self.function, &self.function[value]);
        let source = function.args(value).first().map_or(Type::VOID, |&arg| function.ty(arg));
        Ok(Some(match inst.op {
            Shuffle => shuffle(&operands[0], &operands[1], function.mask(value).iter().copied()),
            Splat => splat(&operands[0], source, inst.ty),
            Blend => format!("G_SELECT {}", operands.join(", ")),
            ShlAll | LShrAll | AShrAll => {
                let mut amount = (operands[1].clone(), Type::I32);
                if inst.ty.element_bits() > 32 {
                    amount = (self.emit(inst.ty.element(), format!("G_ZEXT {}", amount.0)), inst.ty.element());
                }
                let amounts = self.emit(inst.ty, splat(&amount.0, amount.1, inst.ty));
                format!("G_{} {}, {amounts}", inst.op.name().trim_end_matches("_all").to_ascii_uppercase(), operands[0])
            }
            LookUpBytes | Permute => {
                let mask = self.constant_mask(value).ok_or_else(|| self.lacks(inst.op))?;
                let zero = self.emit(inst.ty.element(), format!("G_CONSTANT i{} 0", inst.ty.element_bits()));
                shuffle(&operands[0], &self.emit(inst.ty, splat(&zero, inst.ty.element(), inst.ty)), mask)
            }
            Trunc | ZExt | SExt | AnyExt | FpTrunc | FpExt | FpToUi | FpToSi | UiToFp | SiToFp
                if source.lanes() != inst.ty.lanes() =>
            {
                self.on_low_lanes(inst.op, &operands[0], source, inst.ty)
            }
            _ => return Ok(None),
        }))
    }

    /// The shuffle that a table look-up with constant indices is. Its second operand is zero.
    fn constant_mask(&self, look_up: Value) -> Option<Vec<u32>> {
        let (function, inst) = (self.function, &self.function[look_up]);
        let (indices, lanes) = (inst.args[1], inst.ty.lanes());
        let entry = |lane: u32| {
            let index =
                if function[indices].op == Op::ConstVector { function.args(indices)[lane as usize] } else { indices };
            match function.constant(index) {
                None => (function[index].op == Op::Undef).then_some(ANY_LANE),
                Some(index) if inst.op == Op::Permute => Some(index as u32 % lanes),
                Some(index @ 0..16) => Some(lane / 16 * 16 + index as u32),
                Some(_) => Some(lanes),
            }
        };
        (0..lanes).map(entry).collect()
    }

    /// Converts the lanes that both types have.
    fn on_low_lanes(&mut self, op: Op, operand: &str, from: Type, to: Type) -> String {
        let opcode = opcodes::opcode(op, 0).expect("every conversion has an opcode");
        if from.lanes() > to.lanes() {
            return format!(
                "G_{opcode} {}",
                self.emit(from.with_lanes(to.lanes()), shuffle(operand, operand, 0..to.lanes()))
            );
        }
        let low = self.emit(to.with_lanes(from.lanes()), format!("G_{opcode} {operand}"));
        shuffle(&low, &low, (0..to.lanes()).map(|lane| if lane < from.lanes() { lane } else { ANY_LANE }))
    }
}

fn splat(lane: &str, own: Type, ty: Type) -> String {
    let truncates = if own.bits() > ty.element_bits() { "_TRUNC" } else { "" };
    format!("G_BUILD_VECTOR{truncates} {}", vec![lane; ty.lanes() as usize].join(", "))
}
