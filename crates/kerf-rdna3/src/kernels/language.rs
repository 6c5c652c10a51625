//! The kernels that each try a feature of the language or of the ABI.

use fastrand::Rng;

use super::{Case, Element, Language, draw};
use crate::LANES;

pub fn private_sort(random: &mut Rng) -> Case {
    const CAPACITY: usize = 72;
    let lengths = draw(48, || random.u8(..=CAPACITY as u8));
    let rows = draw(lengths.len() * CAPACITY, || random.i16(..));
    let mut sorted = rows.clone();
    for (row, &length) in sorted.chunks_mut(CAPACITY).zip(&lengths) {
        row[..length.into()].sort_unstable();
    }
    Case::linear("private_sort", lengths.len(), lengths.len()).update(&rows, &sorted).input(&lengths)
}

pub fn calls(random: &mut Rng) -> Case {
    let (input, mut results) = (draw(40, || random.u32(..1000)), Vec::new());
    for start in input.iter().map(|&start| u64::from(start)) {
        let (mut value, mut peak, mut steps) = (start, start, 0);
        while !start.is_multiple_of(3) && value > 1 {
            value = if value % 2 == 1 { 3 * value + 1 } else { value / 2 };
            (peak, steps) = (peak.max(value), steps + 1);
        }
        results.extend([peak + start, 2 * steps]);
    }
    Case::linear("calls", input.len(), input.len()).input(&input).output(&results)
}

pub fn recursion(random: &mut Rng) -> Case {
    let input = draw(40, || random.u32(..10));
    let fibonacci = |&index: &u32| (0..index).fold((0, 1), |(this, next), _| (next, this + next)).0;
    let results: Vec<u32> = input.iter().map(fibonacci).collect();
    Case { language: Language::C, ..Case::linear("recursion", input.len(), input.len()).update(&input, &results) }
}

pub fn flat_pointers(random: &mut Rng) -> Case {
    let pairs = draw(2 * 128, || random.u32(..1 << 28));
    let (mut changed, mut results) = (Vec::new(), Vec::new());
    for (id, &[first, second]) in (0..).zip(pairs.as_chunks().0) {
        let mut spaces = [[first, second], [first + 3, second + 4], [first + 1, second + 2]];
        let chosen = &mut spaces[first as usize % 3];
        results.push(std::mem::replace(&mut chosen[1], id) + chosen[0]);
        let [global, local, private] = spaces;
        results.push(global[1] ^ (3 * local[1]) ^ (5 * private[1]));
        changed.extend(global);
    }
    Case::linear("flat_pointers", pairs.len() / 2, 64).update(&pairs, &changed).output(&results)
}

pub fn lanes(random: &mut Rng) -> Case {
    const GROUP: usize = 2 * LANES;
    let (input, mut results) = (draw(2 * GROUP, || random.u32(..1 << 26)), Vec::new());
    for (index, wave) in input.chunks(LANES).enumerate() {
        let ballot = |bits: u32| (0..LANES).map(|lane| u32::from(wave[lane] & bits == bits) << lane).sum::<u32>();
        for (lane, value) in wave.iter().enumerate() {
            let odd_below = (ballot(1) & ((1 << lane) - 1)).count_ones();
            results.extend([ballot(1), odd_below, wave[index * LANES / GROUP + 5], wave.iter().sum()]);
            results.push(if value & 2 == 0 {
                0
            } else {
                wave[ballot(2).trailing_zeros() as usize] + ballot(2 | 4).count_ones()
            });
        }
    }
    Case::linear("lanes", input.len(), GROUP).input(&input).update(&vec![0; results.len()], &results)
}

pub fn tables(random: &mut Rng) -> Case {
    const PRIMES: [u32; 8] = [2, 3, 5, 7, 11, 13, 17, 65521];
    const LENGTH: usize = 24;
    let interpret = |(id, program): (usize, &[u8])| {
        let mut state = PRIMES[id / LANES % 8];
        for &code in program {
            let operand = usize::from(code >> 3);
            state = match code & 7 {
                0 => state.wrapping_mul(PRIMES[operand % 8]),
                1 => state.wrapping_add_signed([-128, -1, 1, 127][operand % 4]),
                2 => state ^ u32::from([b"kerf", b"wave", b"lane"][operand % 3][state as usize % 4]),
                3 => state.rotate_left(5),
                4 => state.wrapping_add((state | 1).leading_zeros()).wrapping_sub(operand as u32),
                5 => state.wrapping_sub(operand as u32),
                6 if operand == 0 => return !state,
                _ => state,
            };
        }
        state
    };
    let programs = draw(3 * LANES * LENGTH, || random.u8(..));
    let results: Vec<u32> = programs.chunks(LENGTH).enumerate().map(interpret).collect();
    Case::linear("tables", results.len(), LANES).input(&programs).output(&results).value(LENGTH as u32)
}

pub fn arguments() -> Case {
    let (small, medium, pair, wide) = (-5_i8, 40_000_u16, vec![1000_i32, -77], -1e10_f64);
    let (tag, offset, weights, scale) = (-3_i8, 1_i64 << 40, vec![-300_i16, 7, 11_000], 2.5_f32);
    let settings =
        [tag.bytes(), vec![0xee; 7], offset.bytes(), weights.bytes(), vec![0xee; 2], scale.bytes(), vec![0xee; 4]];
    let (grid, mut results) = ([10, 6, 6], Vec::new());
    for index in 0..grid.iter().product::<u32>() {
        let id = [index % grid[0], index / grid[0] % grid[1], index / grid[0] / grid[1]];
        let weighted: i64 = id.iter().zip(&weights).map(|(&id, &weight)| i64::from(id) * i64::from(weight)).sum();
        let scaled = (scale * id[0] as f32) as i64 + (wide * f64::from(id[1])) as i64;
        let rest = i32::from(tag) * i32::from(medium) + pair[0] - pair[1] + i32::from(weights[id[0] as usize % 3]);
        results.push(weighted * i64::from(small) + scaled + offset + i64::from(rest));
    }
    Case::new("arguments", grid, [5, 3, 3])
        .value(small)
        .value(settings.concat())
        .value(medium)
        .output(&results)
        .value(pair)
        .value(wide)
}

pub fn atomics(random: &mut Rng) -> Case {
    const GROUP: usize = 48;
    let input = draw(2 * GROUP, || random.u32(..));
    let fold = |start, step: fn(u32, u32) -> u32| input.iter().copied().fold(start, step);
    let product = fold(1, |product, value| product.wrapping_mul(value | 1));
    let mut words = vec![fold(0, u32::max), fold(0, |all, value| all ^ value), input.len() as u32, product];
    words.extend(
        input.chunks(GROUP).map(|group| group.iter().fold(i32::MAX, |least, &value| least.min(value as i32)) as u32),
    );
    let total: u64 = input.iter().map(|&value| u64::from(value) << 8).sum();
    Case::linear("atomics", input.len(), GROUP)
        .input(&input)
        .update(&[0, 0, 0, 1, 0, 0], &words)
        .update(&[0], &[total])
        .output(&vec![1_u32; input.len()])
}

pub(super) fn objects(random: &mut Rng) -> Case {
    let (numbers, weights) = (draw(64, || random.i32(-1000..1000)), draw(5, || random.i32(-9..9)));
    let result = |id: usize| {
        let other = numbers[63 - id];
        (if other & 1 != 0 { 2 * other } else { other * other }) + weights[id % 5] + [1, 20, 300, 4000][id % 4]
    };
    let results: Vec<_> = (0..64).map(result).collect();
    Case { language: Language::Hip, ..Case::linear("objects", 64, 64) }.update(&numbers, &results).value(weights)
}
