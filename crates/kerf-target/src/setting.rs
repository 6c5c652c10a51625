//! Reads the words of a setting.

use kerf_ir::Register;

use crate::RegisterFile;

pub(crate) fn each<T>(words: &[&str], read: impl Fn(&str) -> Result<T, String>) -> Result<Vec<T>, String> {
    words.iter().map(|word| read(word)).collect()
}

pub(crate) fn register(name: &str, file: &RegisterFile) -> Result<Register, String> {
    file.find(name).ok_or_else(|| format!("`{name}` is not a register"))
}

pub(crate) fn registers(names: &[&str], file: &RegisterFile) -> Result<Vec<Register>, String> {
    // A list mostly follows the order of the file, which spares most of the searches at start-up.
    let mut next = 0;
    let in_turn = |name: &&str| {
        let follows = file.registers.get(next).is_some_and(|info| info.name == *name);
        let found = if follows { Register(next as u8) } else { register(name, file)? };
        next = usize::from(found.0) + 1;
        Ok(found)
    };
    names.iter().map(in_turn).collect()
}

pub(crate) fn number<T: std::str::FromStr>(word: &str) -> Result<T, String> {
    word.parse().map_err(|_| format!("`{word}` is not a number in range"))
}

/// A number of bytes that a stack can be aligned to.
pub(crate) fn alignment(word: &str) -> Result<u32, String> {
    let bytes = word.parse().ok().filter(|bytes: &u16| bytes.is_power_of_two());
    bytes.map(u32::from).ok_or_else(|| format!("an alignment is a power of two up to 32768, not `{word}`"))
}

/// The number of bits in a scalar.
pub(crate) fn width(word: &str) -> Result<u32, String> {
    let bits = word.parse().ok().filter(|bits| (1..=128).contains(bits));
    bits.ok_or_else(|| format!("a width is from 1 to 128 bits, not `{word}`"))
}
