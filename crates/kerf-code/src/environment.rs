//! The machine, as far as the passes on machine code need to know it.

use kerf_ir::Register;
use kerf_target::{Class, Opcode, OpcodeInfo, RegisterFile, RegisterSet};

/// What the passes on machine code know of the machine and of the function's convention.
#[derive(Clone, Copy, Debug)]
pub struct Environment<'a> {
    /// The registers and their classes.
    pub registers: RegisterFile,
    /// What is known of each opcode, the shared ones included.
    pub opcodes: &'a [OpcodeInfo],
    /// The units that may be handed out.
    pub available: RegisterSet,
    /// The units that the function must save before it writes them.
    pub saved: RegisterSet,
    /// The registers of one unit, of which one instruction swaps any two.
    pub exchangeable: RegisterSet,
    /// The greatest alignment that a spill slot can get, in bytes.
    pub slot_align: u64,
    /// Whether to spend time on better code.
    pub optimize: bool,
    /// Whether the size of the code counts before its speed.
    pub is_small: bool,
}

impl<'a> Environment<'a> {
    /// What is known of an opcode.
    #[inline]
    pub fn opcode(&self, opcode: Opcode) -> &'a OpcodeInfo {
        &self.opcodes[usize::from(opcode.0)]
    }

    /// What the bytes of an instruction cost, as a number of runs for each call of the function.
    #[inline]
    pub fn size_cost(&self) -> f32 {
        if self.is_small { 4.0 } else { 0.25 }
    }

    /// The units that a register covers.
    #[inline]
    pub fn units(&self, register: Register) -> RegisterSet {
        self.registers.register(register).units
    }

    /// The register of `class` that is the member of `whole` with this index.
    pub fn member(&self, whole: Register, index: usize, class: Class) -> Option<Register> {
        let width = usize::from(self.registers.class(class).width);
        let units: RegisterSet = self.units(whole).iter().skip(index * width).take(width).collect();
        let found = self.registers.registers.iter().position(|register| register.units == units);
        found.map(|number| Register(number as u8))
    }
}
