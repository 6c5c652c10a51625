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
    each(names, |name| register(name, file))
}

pub(crate) fn number<T: std::str::FromStr>(word: &str) -> Result<T, String> {
    word.parse().map_err(|_| format!("`{word}` is not a number in range"))
}
