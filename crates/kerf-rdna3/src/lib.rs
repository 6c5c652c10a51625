//! An emulator of RDNA3's compute waves of 32 (`gfx1100`), and a static checker of their waits and hazards.
//!
//! Both are the judges of Kerf's AMDGPU code, so they share no code with the compiler. They follow AMD's RDNA3 manual
//! and LLVM's AMDGPUUsage, and are themselves tested on what `llc` compiles. Where hardware would go on with a wrong
//! value, the emulator stops with a [`Fault`].
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let linked = std::fs::read("square.so")?;
//! assert!(kerf_rdna3::check(&linked)?.is_empty());
//! let mut device = kerf_rdna3::Device::new();
//! let code = device.load(&linked)?;
//! let numbers = device.buffer(&[3; 64]);
//! device.launch(&code, "square", [64, 1, 1], [32, 1, 1], &[&numbers.to_le_bytes()])?;
//! assert_eq!(device.read(numbers, 64)?, [9; 64]);
//! # Ok(())
//! # }
//! ```

mod check;
mod decode;
mod device;
mod dispatch;
mod execute;
mod fault;
mod instruction;
mod job;
pub mod kernels;
mod memory;
mod number;
mod object;
mod operations;

pub use check::{Wait, check, waits};
pub use device::{Device, Statistics};
pub use fault::{Fault, Place};
pub use job::{Argument, Job, Outcome};
pub use object::{ArgumentMetadata, Code, KernelMetadata, metadata};

/// The number of lanes in a wave.
const LANES: usize = 32;
