//! Numbers and addresses.

use kerf_ir::{Inst, Op, Symbol, Type, Value};
use num_bigint::{BigInt, BigUint};

use super::Body;
use super::generic::as_float;
use crate::Result;
use crate::syntax::{Instruction, Text};

impl Body<'_, '_> {
    /// The result of an instruction, if it is a constant.
    pub(super) fn constant(&mut self, opcode: &str, instruction: &Instruction<'_>) -> Result<Option<Value>> {
        let literal = || instruction.operand(0).and_then(|own| own.words().pop().ok_or_else(|| own.is_not("a number")));
        Ok(Some(match opcode {
            "IMPLICIT_DEF" | "JUMP_TABLE" => self.function.undef(self.result_type(instruction, 0)?),
            "CONSTANT" => {
                let (ty, literal) = (self.result_type(instruction, 0)?, literal()?);
                let number: BigInt = match literal.text {
                    "true" | "false" => (literal.text == "true").into(),
                    _ => literal.number()?,
                };
                let bits = number & ((BigInt::from(1) << ty.element_bits()) - 1u8);
                self.function.new_big_constant(ty, bits.magnitude())
            }
            "FCONSTANT" => {
                let (literal, ty) = (literal()?, as_float(self.result_type(instruction, 0)?, instruction.opcode)?);
                self.function
                    .new_big_constant(ty, &float_bits(literal.text, ty).ok_or_else(|| literal.is_not("a float"))?)
            }
            "GLOBAL_VALUE" => self.symbol(instruction.operand(0)?)?,
            "FRAME_INDEX" => self.stack_object(instruction.operand(0)?)?,
            _ => return Ok(None),
        }))
    }

    /// `@global + 8`, or a function outside the module as `&name`.
    pub(super) fn symbol(&mut self, written: Text<'_>) -> Result<Value> {
        let words: Vec<_> =
            written.words().into_iter().skip_while(|word| word.text.starts_with("target-flags")).collect();
        let offset = match words[..] {
            [_, sign, number] => {
                number.number::<u32>().map(|own| i64::from(own) * if sign.text == "-" { -1 } else { 1 })?
            }
            _ => 0,
        };
        let name = words.first().copied().unwrap_or(written);
        let id = match (name.after("&"), name.after("@")) {
            (Some(name), _) => Some(self.globals.declare(name)),
            (_, name) => name.and_then(|name| self.globals.names.get(&name.unquoted()).copied()),
        };
        let id = id.ok_or_else(|| name.is_not("a global of the embedded IR"))?;
        let Some(model) = self.globals.program.module[id].thread_local else {
            return Ok(self.function.symbol_address(self.pointer, Symbol::Global(id), offset));
        };
        let inst = Inst::new(Op::ThreadLocal, self.pointer, &[]).form(model as u8).data(Symbol::Global(id).pack());
        let address = self.function.push(inst);
        Ok(self.with_number(Op::Add, address, offset))
    }
}

/// A `float` is written as the `double` of the same value, and an `fp128` with its low word first.
fn float_bits(literal: &str, ty: Type) -> Option<BigUint> {
    let hexadecimal = |digits: &str| BigUint::parse_bytes(digits.as_bytes(), 16);
    let double = match literal.strip_prefix("0x").and_then(|rest| Some((rest, rest.split_at_checked(1)?))) {
        Some((_, ("H" | "R" | "K", digits))) => return hexadecimal(digits),
        Some((_, ("L", digits))) => {
            return Some(hexadecimal(digits.get(16..)?)? << 64u8 | hexadecimal(digits.get(..16)?)?);
        }
        Some((digits, _)) => u64::from_str_radix(digits, 16).ok()?,
        None => literal.parse::<f64>().ok()?.to_bits(),
    };
    let (number, payload) = (f64::from_bits(double), double >> 29 & 0x7f_ffff);
    match ty {
        Type::F64 => Some(double.into()),
        Type::F32 if number.is_nan() => Some((double >> 63 << 31 | 0x7f80_0000 | payload).into()),
        Type::F32 => Some((number as f32).to_bits().into()),
        _ => None,
    }
}
