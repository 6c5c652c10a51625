//! The kernels that every GPU is first tried with.

use fastrand::Rng;

use super::{Case, draw};

pub fn matrix_product(random: &mut Rng) -> Case {
    const SIZE: usize = 21;
    let [left, right] = [(); 2].map(|()| draw(SIZE * SIZE, || 4.0 * random.f32() - 2.0));
    let element = |index: usize| {
        let (row, column) = (index / SIZE, index % SIZE);
        (0..SIZE).fold(0.0, |sum, k| left[row * SIZE + k].mul_add(right[k * SIZE + column], sum))
    };
    let product: Vec<f32> = (0..SIZE * SIZE).map(element).collect();
    Case::new("matrix_product", [24, 24, 1], [8, 8, 1]).input(&left).input(&right).output(&product).value(SIZE as u32)
}

pub fn reduction(random: &mut Rng) -> Case {
    const GROUP: usize = 128;
    let (input, mut sums) = (draw(2000, || random.u32(..)), [0; 3]);
    for (index, &number) in input.iter().enumerate() {
        sums[index / GROUP % sums.len()] += u64::from(number);
    }
    Case::linear("reduction", sums.len() * GROUP, GROUP)
        .input(&input)
        .output(&sums)
        .local(8 * GROUP)
        .value(input.len() as u32)
}

pub fn prefix_sum(random: &mut Rng) -> Case {
    const BLOCK: usize = 256;
    let input = draw(2 * BLOCK, || random.u32(..1 << 24));
    let sums: Vec<u32> = (0..input.len()).map(|index| input[index - index % BLOCK..index].iter().sum()).collect();
    Case::linear("prefix_sum", input.len() / 2, BLOCK / 2).input(&input).output(&sums)
}

pub fn histogram(random: &mut Rng) -> Case {
    let (input, mut counts) = (draw(3000, || random.u8(..) & random.u8(..)), [0_u32; 256]);
    for &byte in &input {
        counts[usize::from(byte)] += 1;
    }
    Case::linear("histogram", 3 * 96, 96).input(&input).update(&[0; 256], &counts).value(input.len() as u32)
}

pub fn mandelbrot() -> Case {
    let (width, height, limit) = (32, 20, 48_u32);
    let (left, top, step) = (-2.1_f32, -0.95_f32, 0.09_f32);
    let escape_time = |index: u32| {
        let (real, imaginary) = (left + (index % width) as f32 * step, top + (index / width) as f32 * step);
        let (mut x, mut y, mut time) = (0.0, 0.0, 0);
        while time < limit && x * x + y * y <= 4.0 {
            (x, y, time) = (x * x - y * y + real, 2.0 * x * y + imaginary, time + 1);
        }
        time
    };
    let times: Vec<u32> = (0..width * height).map(escape_time).collect();
    Case::new("mandelbrot", [width, height, 1], [16, 4, 1])
        .output(&times)
        .value(width)
        .value(left)
        .value(top)
        .value(step)
        .value(limit)
}

pub fn sha256(random: &mut Rng) -> Case {
    const STRIDE: usize = 128;
    // The first lengths are those around which the padding needs another block.
    let lengths = [vec![0, 55, 56, 63, 64, 119, 120], draw(33, || random.u32(..STRIDE as u32))].concat();
    let messages = draw(lengths.len() * STRIDE, || random.u8(..));
    let mut digests = Vec::new();
    for (message, &length) in messages.chunks(STRIDE).zip(&lengths) {
        let digest = hmac_sha256::Hash::hash(&message[..length as usize]);
        digests.extend(digest.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word)));
    }
    Case::linear("sha256", lengths.len(), lengths.len())
        .input(&messages)
        .input(&lengths)
        .output(&digests)
        .value(STRIDE as u32)
}
