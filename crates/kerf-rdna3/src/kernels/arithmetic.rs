//! The kernels whose operations take long sequences of instructions.

use fastrand::Rng;

use super::{Case, draw};
use crate::number::Type;

pub fn long_division(random: &mut Rng) -> Case {
    const GROUP: usize = 64;
    let mut any_size = || ((random.i64(..) >> random.u32(..64)) as u64).max(1);
    let (dividends, divisors, shared) =
        (draw(2 * GROUP, &mut any_size), draw(2 * GROUP, &mut any_size), 0x1_2345_6789_u64);
    let mut results = Vec::new();
    for (index, (&a, &b)) in dividends.iter().zip(&divisors).enumerate() {
        let (signed_a, signed_b) = (a as i64, b as i64);
        results.extend([a / b, a % b, (signed_a / signed_b) as u64, (signed_a % signed_b) as u64]);
        results.extend([a / shared, (signed_a / 1_000_003) as u64, dividends[index / GROUP] % shared]);
        results.push((a as u32 / (b as u32 | 1)).into());
    }
    Case::linear("long_division", dividends.len(), GROUP)
        .input(&dividends)
        .input(&divisors)
        .output(&results)
        .value(shared)
}

pub fn vectors(random: &mut Rng) -> Case {
    const COUNT: usize = 64;
    let points = draw(4 * COUNT, || 100.0 * random.f32() - 50.0);
    let (pixels, samples) = (draw(4 * COUNT, || random.u8(..)), draw(8 * COUNT, || random.i16(..)));
    let new_point = |at: usize| points[at ^ 3] * f32::from(pixels[at]) + points[at];
    let new_pixel = |at: usize| pixels[at].saturating_add(pixels[at & !3 | (at + 1) & 3]) ^ pixels[at] >> 3;
    let new_sample = |at: usize| samples[at].wrapping_mul(samples[at ^ 7]).max(samples[at] >> 2) - 7;
    Case::linear("vectors", COUNT, COUNT)
        .update(&points, &(0..points.len()).map(new_point).collect::<Vec<_>>())
        .update(&pixels, &(0..pixels.len()).map(new_pixel).collect::<Vec<_>>())
        .update(&samples, &(0..samples.len()).map(new_sample).collect::<Vec<_>>())
}

/// Operands and results are all normal numbers.
pub fn moderate_floats(kernel: &str, format: Type, random: &mut Rng) -> Case {
    let mut number = || format.encode((random.f64() + 0.2) * if random.bool() { 200.0 } else { -3.0 });
    floats(kernel, format, &draw(64, || [number(), number()]))
}

/// Any finite operands but zero, with the ends of the range made likely: denormals, and quotients that barely fit.
pub fn extreme_floats(kernel: &str, format: Type, random: &mut Rng) -> Case {
    let (one, unit, infinity) = (format.encode(1.0), 1 << format.fraction_bits(), format.infinity());
    let mut number = || {
        let sizes =
            [1..infinity, 1..infinity, 1..3 * unit, infinity - 3 * unit..infinity, one - 3 * unit..one + 3 * unit];
        let size = match random.usize(..sizes.len() + 1) {
            0 => [1, unit - 1, unit, one - 1, one, infinity - 1][random.usize(..6)],
            choice => random.u64(sizes[choice - 1].clone()),
        };
        size | random.u64(..) & format.sign_bit()
    };
    Case { name: format!("{kernel}.extreme"), ..floats(kernel, format, &draw(1024, || [number(), number()])) }
}

/// `f64` has more than twice the digits of the narrower formats, so rounding its results again gives theirs.
fn floats(kernel: &str, format: Type, operands: &[[u64; 2]]) -> Case {
    let stored = |bits: u64| bits.to_le_bytes()[..format.bits() as usize / 8].to_vec();
    let mut results = Vec::new();
    for pair in operands {
        let [a, b] = pair.map(|bits| format.value(bits));
        let (chosen, third) = (if a < b { -a } else { b }, if a.abs() < 1000.0 { a as i32 / 3 } else { 0 });
        let values = [a / b, a.abs().sqrt(), a * b, a - b, a.floor(), b.round_ties_even(), chosen, third.into()];
        results.extend(values.map(|value| stored(format.encode(value))));
    }
    let [left, right] = [0, 1].map(|side| operands.iter().map(|pair| stored(pair[side])).collect::<Vec<_>>());
    Case::linear(kernel, operands.len(), 64).input(&left).input(&right).output(&results)
}

pub(super) fn exponentials(random: &mut Rng) -> Case {
    let edges =
        [0.0, -0.0, 1.0, 1e-42, -140.5, -103.0, -44.0, 38.5, 88.7, 200.0, f32::INFINITY, -f32::INFINITY, f32::NAN];
    let arguments: Vec<_> =
        edges.into_iter().chain(draw(243, || (random.f32() - 0.3) * 150.0 * random.f32())).collect();
    let exact = |x: f64| [x.exp2(), x.exp(), 10f64.powf(x), x.log2(), x.ln(), x.log10()].map(|y| y as f32);
    let exact: Vec<_> = arguments.iter().flat_map(|&x| exact(x.into())).collect();
    Case::linear("exponentials", arguments.len(), 64).input(&arguments).input(&exact).output(&vec![1u32; exact.len()])
}
