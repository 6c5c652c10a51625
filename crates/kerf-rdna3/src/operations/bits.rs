//! Operations on bits that several opcodes share. A value arrives extended as its type says.

pub fn ones(count: i128) -> i128 {
    (1 << count) - 1
}

pub fn field(value: i128, offset: i128, width: i128) -> i128 {
    value >> offset & ones(width.min(64))
}

pub fn signed_field(value: i128, offset: i128, width: i128) -> i128 {
    let (field, width) = (field(value, offset, width), width.min(64));
    if width > 0 && field >> (width - 1) != 0 { field - (1 << width) } else { field }
}

/// The number of zeros above the highest one, or -1.
pub fn leading_zeros(value: i128, width: u32) -> i128 {
    if value == 0 { -1 } else { (value.leading_zeros() - (128 - width)).into() }
}

/// The number of leading bits that equal the sign, or -1 if all do.
pub fn leading_signs(value: i128, width: u32) -> i128 {
    leading_zeros(if value < 0 { !value } else { value }, width)
}

/// The number of zeros below the lowest one, or -1.
pub fn trailing_zeros(value: i128) -> i128 {
    if value == 0 { -1 } else { value.trailing_zeros().into() }
}

pub fn count_ones(value: i128) -> i128 {
    value.count_ones().into()
}

pub fn reverse(value: i128, width: u32) -> i128 {
    value.reverse_bits() >> (128 - width)
}

pub fn pack(low: i128, high: i128) -> i128 {
    low & 0xffff | (high & 0xffff) << 16
}

pub fn median(a: i128, b: i128, c: i128) -> i128 {
    c.clamp(a.min(b), a.max(b))
}

/// `v_perm_b32`: each byte of the selector picks one of eight bytes, the sign of one of four halves, 0 or 255.
pub fn permute_bytes(high: i128, low: i128, selector: i128) -> i128 {
    let bytes = high << 32 | low;
    let pick = |choice: i128| match choice {
        0..=7 => field(bytes, 8 * choice, 8),
        8..=11 => 0xff * field(bytes, 16 * (choice - 8) + 15, 1),
        12 => 0,
        _ => 0xff,
    };
    (0..4).map(|byte| pick(field(selector, 8 * byte, 8)) << (8 * byte)).sum()
}

/// The sum of the absolute differences of the fields of two words.
pub fn sum_of_differences(a: i128, b: i128, width: i128) -> i128 {
    (0..32 / width).map(|index| (field(a, index * width, width) - field(b, index * width, width)).abs()).sum()
}
