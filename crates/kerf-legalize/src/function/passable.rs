//! Refuses to pass a value where another compiler's code would not look for it.

use kerf_ir::{Block, Global, Type, Value};

use super::Walk;
use crate::builder::Builder;
use crate::runtime;

impl Walk<'_, '_> {
    /// Checks the function's own parameters and results.
    pub(super) fn check_signature(&self) {
        let input = self.input;
        let types = input.params(Block::ENTRY).map(|param| input.ty(param)).chain(input.result_types.iter().copied());
        if let Some(problem) = problem(self.b, Some(self.global), types).filter(|_| !runtime::is_routine(self.global)) {
            self.b.refuse(problem);
        }
    }

    /// Checks the arguments and results of a call.
    pub(super) fn check_call(&self, call: Value) {
        let values = self.input.args(call).iter().copied().chain(self.input.results(call));
        if let Some(problem) = problem(self.b, self.named_callee(call), values.map(|value| self.input.ty(value))) {
            self.b.refuse_at(self.details(call).position, problem);
        }
    }
}

fn problem(b: &Builder<'_>, callee: Option<&Global>, mut types: impl Iterator<Item = Type>) -> Option<String> {
    let platform = b.contract.platform();
    if platform.unpassable_floats.is_empty() && platform.widest_passed_vector.is_none() {
        return None;
    }
    // Functions that only this module sees all split a wide vector alike.
    let widest = platform.widest_passed_vector.filter(|_| !callee.is_some_and(|callee| callee.linkage.is_local()));
    types.find_map(|ty| {
        let passed_bits = ty.lanes().saturating_mul(ty.element_bits().max(u8::BITS));
        if ty.element().format().is_some_and(|format| platform.unpassable_floats.contains(&format)) {
            Some(format!("{ty} cannot be passed or returned, since this function's features take away its registers"))
        } else if ty.is_vector() && widest.is_some_and(|widest| passed_bits > widest) {
            Some(format!(
                "{ty} cannot be passed to or from another module, since Kerf does not use the registers that it takes \
                 with this function's features; pass its address, or make the function `static`"
            ))
        } else {
            None
        }
    })
}
