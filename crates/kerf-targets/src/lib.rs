//! The built-in targets that are a description in `description/` and nothing else.

macro_rules! target {
    ($feature:literal, $name:ident, $module:ident, $file:literal) => {
        #[cfg(feature = $feature)]
        kerf_machine::described!($module, $file);

        #[doc = concat!("The target that is generated as `", $file, "`.")]
        #[cfg(feature = $feature)]
        pub static $name: kerf_machine::Target = kerf_machine::Target::new(&$module::INSTRUCTION_SET, None);
    };
}

target!("amdgpu", AMDGPU, amdgpu, "amdgpu.rs");
target!("avr", AVR, avr, "avr.rs");
target!("hc12", HC12, hc12, "hc12.rs");
target!("riscv", RV32, rv32, "rv32.rs");
target!("riscv", RV64, rv64, "rv64.rs");
target!("sparc", SPARC, sparc, "sparc.rs");
target!("spe", SPE, spe, "spe.rs");
