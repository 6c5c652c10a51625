//! The passes for a machine that runs a function on all the lanes of a *wave* at once, as a GPU does. A description's
//! `wave` switches them on, and `docs/gpu.md` explains them.
//!
//! | When | Pass |
//! |---|---|
//! | on legal IR | [`lower`] nests the control flow, gives each value its bank, and adds the code for masks |
//! | after allocation | [`repair`] lets the allocator's code run in the right lanes |
//! | on the final instructions | [`waits`] finds where results must be waited for |

mod addresses;
mod entries;
mod masks;
mod nest;
mod repair;
mod spills;
mod uniformity;
mod variables;
pub mod waits;

use kerf_ir::{CallingConvention, Function, Op, Type, Value};
use kerf_target::{Cell, Description, Features, Instances, Wave};

pub use repair::{Allocated, repair};

/// A machine with waves.
#[derive(Clone, Copy)]
pub struct Machine {
    /// Its description.
    pub description: &'static Description,
    /// The `wave` in that.
    pub wave: &'static Wave,
    /// The features that code may use.
    pub features: Features,
}

impl Machine {
    /// The machine of a description, if that has a `wave`.
    #[inline]
    pub fn of(description: &'static Description, features: Features) -> Option<Self> {
        description.wave.as_ref().map(|wave| Self { description, wave, features })
    }

    /// Whether only vector registers hold a type.
    fn is_tuple(&self, ty: Type) -> bool {
        ty.bits() > 64 && self.description.types.iter().all(|entry| entry.ty != ty.uniform())
    }

    /// Whether a rule always selects a cell, or for an access, selects it in an address space.
    fn selects(&self, cell: Cell, space: u16) -> bool {
        let legal = self.description.legal;
        let own =
            legal[legal.partition_point(|entry| entry.cell < cell)..].iter().take_while(|entry| entry.cell == cell);
        own.filter(|entry| entry.requires.holds(self.features)).any(|entry| match entry.instances {
            Instances::All => space == 0,
            Instances::Spaces(first, last) => (first..=last).contains(&space),
            Instances::LastOperand(_) | Instances::Data(_) => false,
        })
    }
}

/// Rewrites a function in legal IR for the selector. Gives, for each value, the one that it was made for. The error
/// completes "the function …".
pub fn lower(function: &mut Function, machine: Machine) -> Result<Vec<Value>, &'static str> {
    if let Some(refusal) = function.order.iter().find_map(|&value| refusal(function[value].op)) {
        return Err(refusal);
    }
    let legal_values = function.insts.len();
    addresses::narrow(function, machine);
    entries::make_single(function);
    let nest = nest::Nest::of(function, machine);
    if function.signature.convention == CallingConvention::Kernel {
        uniformity::mark_unwritten_loads(function, &nest, machine);
    }
    let banks = uniformity::Banks::of(function, &nest, machine)?;
    let mut origins = masks::rebuild(function, &nest, &banks, machine);
    origins.iter_mut().filter(|origin| origin.index() >= legal_values).for_each(|origin| *origin = Value::NONE);
    Ok(origins)
}

fn refusal(op: Op) -> Option<&'static str> {
    match op {
        Op::Invoke | Op::LandingPad => Some("handles exceptions, which a GPU does not have"),
        Op::IndirectJump | Op::JumpTable => Some("has a computed goto, which is not supported on a GPU"),
        Op::Assembly | Op::AssemblyJump => Some("has inline assembly, which is not supported on a GPU"),
        _ => None,
    }
}
