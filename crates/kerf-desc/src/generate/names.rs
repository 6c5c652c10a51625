//! Writes the names by which a target's `extern` functions refer to what it describes.

use super::list;
use crate::model::{Machine, Param};

pub fn structure_name(operand: &str) -> String {
    operand.chars().filter(char::is_ascii_alphanumeric).collect()
}

/// A constant for each specifier, and a struct for each operand.
pub fn names(machine: &Machine) -> String {
    let specifiers = machine.specifiers.iter().zip(1..);
    let specifiers =
        specifiers.map(|((name, _), number)| format!("pub const {}: u8 = {number};\n", name.to_uppercase()));
    let operands = machine.operands.iter().map(|operand| {
        let parts = operand.layout.params.iter().filter(|(_, param)| !matches!(param, Param::Compound(_)));
        let parts = list(parts, |(name, _)| format!("pub r#{name}: i64"));
        format!("#[derive(Clone, Copy)]\npub struct {} {{ {parts} }}\n", structure_name(&operand.name))
    });
    let (specifiers, operands): (String, String) = (specifiers.collect(), operands.collect());
    format!("pub mod specifier {{\n{specifiers}}}\npub mod operand {{\n{operands}}}\n")
}
