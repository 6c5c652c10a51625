//! The irregular immediates, which the description calls by name.

/// The low `size` bits of `value`, repeated to fill 64.
pub fn repeated(value: i64, size: i64) -> i64 {
    let mask = u64::MAX >> (64 - size);
    ((value as u64 & mask) * (u64::MAX / mask)) as i64
}

/// The fields `N:immr:imms` for the low `size` bits of `value`, or -1. They describe a rotated run of ones in an
/// element of 2 to 64 bits, which is repeated.
pub fn logical(value: i64, size: i64) -> i64 {
    let bits = repeated(value, size) as u64;
    if bits == 0 || bits == u64::MAX {
        return -1;
    }
    // Turn a run to the bottom. If the value is valid, its element then ends where the zeros at the top start to repeat.
    let turn = (bits & bits.wrapping_add(1)).trailing_zeros() % 64;
    let turned = bits.rotate_right(turn);
    let ones = turned.trailing_ones();
    let element = ones + turned.leading_zeros();
    if bits.rotate_right(element % 64) != bits {
        return -1;
    }
    let (rotation, length) = (turn.wrapping_neg() & (element - 1), ((2 * element).wrapping_neg() | (ones - 1)) & 63);
    (u32::from(element == 64) << 12 | rotation << 6 | length).into()
}

/// The eight bits that `fmov` takes for a float of `size` bits, or -1.
pub fn small_float(bits: i64, size: i64) -> i64 {
    let (fraction_bits, bias) = match size {
        16 => (10, 15),
        32 => (23, 127),
        _ => (52, 1023),
    };
    let exponent = (bits >> fraction_bits & (2 * bias + 1)) - bias;
    if bits & ((1 << (fraction_bits - 4)) - 1) != 0 || !(-3..=4).contains(&exponent) {
        return -1;
    }
    (bits >> (size - 1) & 1) << 7 | ((exponent + 3) ^ 4) << 4 | bits >> (fraction_bits - 4) & 15
}

/// 0xffff if more halfwords of `value` are that than are 0, else 0.
pub fn filler(value: i64) -> i64 {
    let count = |halfword| (0..4).filter(|place| value >> (16 * place) & 0xffff == halfword).count();
    if count(0xffff) > count(0) { 0xffff } else { 0 }
}
