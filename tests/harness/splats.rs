//! SVE splats: every 8- and 16-bit constant, and the boundaries of 32 and 64 bits. Each that some instruction can make
//! is that one instruction, and `llvm-mc` encodes Kerf's text as Kerf does.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use kerf_codegen::Format;
use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::Outcome;
use crate::machine::Machine;

const RETURN: u32 = 0xd65f_03c0;

pub fn trials() -> Vec<Trial> {
    let types = [("i8", 8), ("i16", 16), ("i32", 32), ("i64", 64), ("half", 16), ("float", 32), ("double", 64)];
    types.into_iter().map(|(ty, bits)| Trial::test(format!("splats {ty}"), move || check(ty, bits))).collect()
}

/// The low `bits` of a number, repeated to fill 64.
fn repeat(number: u64, bits: u32) -> u64 {
    (0..64).step_by(bits as usize).fold(0, |all, shift| all | (number & u64::MAX >> (64 - bits)) << shift)
}

/// Every encoding of `dup`, `fdup` and `dupm` into `z0`, with the 64 bits that it repeats.
fn encodings() -> BTreeMap<u32, u64> {
    let mut all = BTreeMap::new();
    for (log, byte) in (0..4).flat_map(|log| (0..256).map(move |byte| (log, byte))) {
        let (bits, fields, number) = (8 << log, log << 22 | byte << 5, i64::from(byte as u8 as i8) as u64);
        all.insert(0x2538_c000 | fields, repeat(number, bits));
        if log > 0 {
            all.insert(0x2538_e000 | fields, repeat(number << 8, bits));
            let (byte, exponent_bits) = (u64::from(byte), [5, 8, 11][log as usize - 1]);
            let exponent = (1 << (exponent_bits - 1)) - 4 + (byte >> 4 & 7 ^ 4);
            let float = ((byte >> 7 << exponent_bits | exponent) << 4 | byte & 15) << (bits - exponent_bits - 5);
            all.insert(0x2539_c000 | fields, repeat(float, bits));
        }
    }
    for bits in [2u32, 4, 8, 16, 32, 64] {
        for (ones, turn) in (1..bits).flat_map(|ones| (0..bits).map(move |turn| (ones, turn))) {
            let fields = u32::from(bits == 64) << 12 | turn << 6 | ((2 * bits).wrapping_neg() | (ones - 1)) & 63;
            all.insert(0x05c0_0000 | fields << 5, repeat((1 << ones) - 1, bits).rotate_right(turn));
        }
    }
    all
}

fn check(ty: &str, bits: u32) -> Outcome {
    let encodings = encodings();
    let encodable: BTreeSet<u64> = encodings.values().copied().collect();
    let near = encodable.iter().flat_map(|&own| [own.wrapping_sub(1), own, own.wrapping_add(1)]);
    let numbers: BTreeSet<u64> = match bits {
        ..=16 if ty.starts_with('i') => (0..1 << bits).map(|number| repeat(number, bits)).collect(),
        _ => near.chain([-33024, 32768].map(i64::cast_unsigned)).map(|number| repeat(number, bits)).collect(),
    };
    let (mut module, lanes) = (String::new(), 128 / bits);
    let (integers, vector) = (format!("<vscale x {lanes} x i{bits}>"), format!("<vscale x {lanes} x {ty}>"));
    for &number in &numbers {
        let lane = number.cast_signed() >> (64 - bits);
        let cast = format!("%r = bitcast {integers} splat (i{bits} {lane}) to {vector}");
        writeln!(module, "define {vector} @f{number}() nounwind {{ {cast} ret {vector} %r }}")?;
    }
    let (shell, machine) = (Shell::new()?, Machine::named("sve")?);
    let [object, text] =
        [Format::Object, Format::Assembly].map(|format| crate::compile(module.as_bytes(), &machine.options(format)));
    let assembled = cmd!(shell, "llvm-mc-22 -triple=aarch64 -mattr=+sve -filetype=obj").stdin(text?).output()?.stdout;
    let code = |object| cmd!(shell, "llvm-objcopy-22 -O binary --only-section=.text - -").stdin(object).output();
    let ours = code(object?)?.stdout;
    assert!(ours == code(assembled)?.stdout, "llvm-mc encodes the text otherwise");
    let words: Vec<_> = ours.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let bodies: Vec<_> = words.split_inclusive(|&word| word == RETURN).collect();
    assert_eq!(bodies.len(), numbers.len());
    for (number, body) in numbers.into_iter().zip(bodies) {
        let made = if let [only, RETURN] = body { encodings.get(only).copied() } else { None };
        assert_eq!(made, encodable.get(&number).copied(), "{number:#x} is made by {body:x?}");
    }
    Ok(())
}
