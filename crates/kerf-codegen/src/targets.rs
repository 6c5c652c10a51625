//! The table of the targets in this build. A new target needs a row here and a cargo feature.

use kerf_emit::Platform;
#[cfg(any(feature = "x86", feature = "aarch64", feature = "riscv"))]
use kerf_ir::CodeModel;
use kerf_machine::Target;
use kerf_verdict::machine::FeatureSet;

use crate::machine::{CodeModels, GuardBase, MODE};

/// An instruction set that Kerf compiles for.
pub struct Architecture {
    /// The names by which a triple may call it. The first is the usual one.
    pub names: &'static [&'static str],
    pub(crate) target: &'static Target,
    pub(crate) hooks: &'static [kerf_legalize::hook::Hook],
    pub(crate) mir: Option<&'static kerf_target::MirDialect>,
    pub(crate) code_models: CodeModels,
    pub(crate) guard_base: GuardBase,
    pub(crate) extensions: Option<Extensions>,
    /// The features of the machine that Kerf runs on, if that is of this architecture.
    pub(crate) host_features: Option<fn() -> Vec<&'static str>>,
}

/// How the output says which extensions it needs, on an architecture where it does.
#[derive(Clone, Copy)]
pub(crate) struct Extensions {
    /// Adds the features of the named architectures to a set, and declares it for the whole file.
    pub declare: fn(&mut Platform, &mut FeatureSet, &[String]),
    /// The lines of assembly text around a function, given the file's features and its own.
    pub bracket: fn(&FeatureSet, &FeatureSet) -> Option<[String; 2]>,
}

#[cfg(feature = "riscv")]
const RISCV_EXTENSIONS: Extensions =
    Extensions { declare: kerf_riscv::declare_extensions, bracket: kerf_riscv::bracket_function };

static ARCHITECTURES: &[Architecture] = &[
    #[cfg(feature = "x86")]
    Architecture {
        names: &["x86_64", "x86-64", "amd64"],
        target: &kerf_x86::TARGET,
        hooks: &[],
        mir: None,
        code_models: CodeModels {
            anywhere: &[CodeModel::Small, CodeModel::Kernel, CodeModel::Medium, CodeModel::Large],
            at_fixed_address: &[],
            has_large_data: true,
        },
        guard_base: GuardBase::Segment,
        extensions: None,
        host_features: std::cfg_select! { target_arch = "x86_64" => Some(x86_host_features), _ => None },
    },
    #[cfg(feature = "aarch64")]
    Architecture {
        names: &["aarch64", "arm64"],
        target: &kerf_aarch64::TARGET,
        hooks: &[],
        mir: Some(&kerf_aarch64::MIR),
        code_models: CodeModels {
            anywhere: &[CodeModel::Tiny, CodeModel::Small],
            at_fixed_address: &[CodeModel::Large],
            has_large_data: false,
        },
        guard_base: GuardBase::SystemRegister,
        extensions: None,
        host_features: std::cfg_select! { target_arch = "aarch64" => Some(Vec::new), _ => None },
    },
    #[cfg(feature = "riscv")]
    Architecture {
        names: &["riscv32"],
        target: &kerf_riscv::RV32,
        hooks: &[],
        mir: None,
        code_models: CodeModels {
            anywhere: &[CodeModel::Small, CodeModel::Medium],
            at_fixed_address: &[],
            has_large_data: false,
        },
        guard_base: GuardBase::ThreadPointer,
        extensions: Some(RISCV_EXTENSIONS),
        host_features: None,
    },
    #[cfg(feature = "riscv")]
    Architecture {
        names: &["riscv64"],
        target: &kerf_riscv::RV64,
        hooks: &[],
        mir: None,
        code_models: CodeModels {
            anywhere: &[CodeModel::Small, CodeModel::Medium],
            at_fixed_address: &[CodeModel::Large],
            has_large_data: false,
        },
        guard_base: GuardBase::ThreadPointer,
        extensions: Some(RISCV_EXTENSIONS),
        host_features: None,
    },
    #[cfg(feature = "avr")]
    Architecture {
        names: &["avr"],
        target: &kerf_avr::TARGET,
        hooks: &[],
        mir: None,
        code_models: CodeModels::ONLY_SMALL,
        guard_base: GuardBase::ThreadPointer,
        extensions: None,
        host_features: None,
    },
];

/// The architectures in this build.
pub fn architectures() -> &'static [Architecture] {
    ARCHITECTURES
}

impl std::fmt::Debug for Architecture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.names[0])
    }
}

impl Architecture {
    /// The processors that can be named.
    pub fn processors(&self) -> impl Iterator<Item = &'static str> {
        self.target.description.processors.iter().map(|processor| processor.name)
    }

    /// The features that choose instructions. `docs/verdicts.md` says what becomes of the others.
    pub fn features(&self) -> impl Iterator<Item = &'static str> {
        self.target.description.features.iter().map(|feature| feature.name).filter(|name| !name.starts_with(MODE))
    }
}

#[cfg(all(feature = "x86", target_arch = "x86_64"))]
fn x86_host_features() -> Vec<&'static str> {
    macro_rules! detected {
        ($($rust:tt $(as $llvm:literal)?),*) => {
            [$((std::arch::is_x86_feature_detected!($rust), [$($llvm,)? $rust][0])),*]
        };
    }
    let features = detected!(
        "sse3", "ssse3", "sse4.1", "sse4.2", "popcnt", "lzcnt", "bmi1" as "bmi", "bmi2", "adx", "movbe", "aes", "sha",
        "cmpxchg16b" as "cx16", "pclmulqdq" as "pclmul", "xsave", "avx", "avx2", "fma", "f16c"
    );
    features.into_iter().filter(|&(is_there, _)| is_there).map(|(_, name)| name).collect()
}
