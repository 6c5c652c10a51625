//! Verdicts on target features and on the parts of a triple.

mod aarch64;
mod amdgpu;
mod avr;
mod features;
mod restrictions;
mod riscv;
mod riscv_isa;
mod sparc;
mod spe;
mod systems;
mod triple;
mod x86;

pub use features::{FeatureSet, FeatureTable};
pub use restrictions::{Floats, Restrictions};
pub use systems::{Guard, System, ThreadLocals};
pub use triple::{Environment, refused_architecture};

use crate::Verdict;

/// Names that share a verdict.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The names, with spaces between them.
    pub names: &'static str,
    /// What Kerf does with each.
    pub verdict: Verdict,
}

impl Row {
    /// Its names, one by one.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split_ascii_whitespace()
    }
}

/// The features of the architecture whose usual name in a triple is `architecture`.
pub fn features_of(architecture: &str) -> Option<&'static FeatureTable> {
    match architecture {
        "x86_64" => Some(&x86::TABLE),
        "aarch64" => Some(&aarch64::TABLE),
        "riscv32" => Some(&riscv::RV32),
        "riscv64" => Some(&riscv::RV64),
        "amdgcn" => Some(&amdgpu::TABLE),
        "avr" => Some(&avr::TABLE),
        "sparc" => Some(&sparc::TABLE),
        "powerpcspe" => Some(&spe::TABLE),
        _ => None,
    }
}

/// Every row, under the title of its table.
pub fn tables() -> Vec<(String, Vec<Row>)> {
    let features =
        [&x86::TABLE, &aarch64::TABLE, &riscv::RV32, &avr::TABLE, &sparc::TABLE, &spe::TABLE, &amdgpu::TABLE]
            .map(|table| (format!("Features of {}", table.title), table.rows.to_vec()));
    let systems = ("Systems".to_owned(), systems::SYSTEMS.iter().map(|system| system.row).collect());
    let others = ("Other parts of a triple".to_owned(), [triple::ARCHITECTURES, triple::OTHER_WORDS].concat());
    [systems, others].into_iter().chain(features).collect()
}
