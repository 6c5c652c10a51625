//! The table of the targets in this build. A new target needs a row here and a cargo feature.

use kerf_legalize::hook::Hook;
use kerf_machine::Target;

use crate::machine::MODE;

/// An instruction set that Kerf compiles for.
pub struct Architecture {
    /// The names by which a triple may call it. The first is the usual one.
    pub names: &'static [&'static str],
    pub(crate) target: &'static Target,
    pub(crate) hooks: &'static [Hook],
    pub(crate) mir: Option<&'static kerf_target::MirDialect>,
    /// The features of the machine that Kerf runs on, if that is of this architecture.
    pub(crate) host_features: Option<fn() -> Vec<&'static str>>,
}

static ARCHITECTURES: &[Architecture] = &[
    #[cfg(feature = "x86")]
    Architecture {
        host_features: std::cfg_select! { target_arch = "x86_64" => Some(x86_host_features), _ => None },
        ..Architecture::new(&kerf_x86::TARGET, &[])
    },
    #[cfg(feature = "aarch64")]
    Architecture {
        mir: Some(&kerf_aarch64::MIR),
        host_features: std::cfg_select! { target_arch = "aarch64" => Some(Vec::new), _ => None },
        ..Architecture::new(&kerf_aarch64::TARGET, &[])
    },
    #[cfg(feature = "riscv")]
    Architecture::new(&kerf_targets::RV32, &[]),
    #[cfg(feature = "riscv")]
    Architecture {
        // Linux's ABI needs these.
        host_features: std::cfg_select! { target_arch = "riscv64" => Some(|| vec!["m", "a", "f", "d", "c"]), _ => None },
        ..Architecture::new(&kerf_targets::RV64, &[])
    },
    #[cfg(feature = "amdgpu")]
    Architecture::new(&kerf_targets::AMDGPU, &[]),
    #[cfg(feature = "avr")]
    Architecture::new(&kerf_targets::AVR, &[]),
    #[cfg(feature = "hc12")]
    Architecture::new(&kerf_targets::HC12, &[]),
    #[cfg(feature = "sparc")]
    Architecture::new(&kerf_targets::SPARC, &[]),
    #[cfg(feature = "spe")]
    Architecture::new(&kerf_targets::SPE, &[]),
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
    /// **Unstable:** the architecture of a target that another crate has built in, for [`Options::described`].
    ///
    /// [`Options::described`]: crate::Options::described
    pub const fn new(target: &'static Target, hooks: &'static [Hook]) -> Self {
        Self { names: target.description.identity.names, target, hooks, mir: None, host_features: None }
    }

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
        "cmpxchg16b" as "cx16", "pclmulqdq" as "pclmul", "xsave", "avx", "avx2", "fma", "f16c", "avxvnni", "avxifma",
        "avx512f", "avx512vl", "avx512bw", "avx512dq", "avx512cd", "avx512vbmi", "avx512vbmi2", "avx512bitalg",
        "avx512vpopcntdq"
    );
    features.into_iter().filter(|&(is_there, _)| is_there).map(|(_, name)| name).collect()
}
