//! Virtual registers that turn out to hold the same value as another, and so take its name.

use crate::code::{Function, Virtual};

/// A union-find forest whose roots are the registers that have definitions.
#[derive(Default)]
pub struct Renames(Vec<Virtual>);

impl Renames {
    pub fn reset(&mut self, count: usize) {
        self.0.clear();
        self.0.extend((0..count).map(Virtual::new));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn find(&mut self, mut register: Virtual) -> Virtual {
        while self.0[register.index()] != register {
            let above = self.0[self.0[register.index()].index()];
            self.0[register.index()] = above;
            register = above;
        }
        register
    }

    /// Says that `alias`, which has no definition, is `source`.
    pub fn merge(&mut self, function: &mut Function, alias: Virtual, source: Virtual) {
        let source = self.find(source);
        self.0[alias.index()] = source;
        function.widen(source, function.virtuals[alias.index()].bytes);
    }

    /// Renames every use.
    pub fn apply(&mut self, function: &mut Function) {
        function.lists.iter_mut().for_each(|register| *register = self.find(*register));
        for operand in function.operands.iter_mut().filter(|operand| operand.is_use()) {
            operand.id = self.find(operand.value()).0;
        }
    }
}
