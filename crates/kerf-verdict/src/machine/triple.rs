//! Reads what follows the architecture in a triple. As in LLVM, the words may come in any order.

use super::systems::{BARE_METAL, SYSTEMS};
use super::{Row, System, ThreadLocals};
use crate::Verdict::{self, Harmless, Honoured, Refused};

/// The variants of Kerf's architectures that it does not have.
pub(super) const ARCHITECTURES: &[Row] = &[
    Row { names: "aarch64_be riscv32be riscv64be", verdict: Refused("Kerf has only the little-endian variant") },
    Row { names: "aarch64_32 arm64_32 i386 i486 i586 i686", verdict: Refused("Kerf has only the 64-bit variant") },
    Row { names: "m68hc11 m6811 m9s12x m9s12xg xgate", verdict: Refused("Kerf has only the 68HC12 and the HCS12") },
    Row { names: "sparcel sparcv9 sparc64", verdict: Refused("Kerf has only big-endian SPARC with 32 bits") },
    Row {
        names: "powerpc ppc ppc32 powerpcle ppcle ppc32le powerpc64 ppc64 powerpc64le ppc64le",
        verdict: Refused("Kerf has only `powerpcspe`"),
    },
    Row { names: "r600", verdict: Refused("of AMD's GPUs, Kerf has only RDNA3") },
    Row { names: "arm64e arm64ec x86_64h", verdict: Refused("Kerf writes only ELF") },
];

pub(super) const OTHER_WORDS: &[Row] = &[
    Row {
        names: "pc apple suse redhat oe ibm amd intel nvidia meta mesa fsl img mti csr scei sie",
        verdict: Harmless("no code depends on the vendor, so any other name may come before the system too"),
    },
    Row {
        names: "gnu gnut64 musl uclibc llvm mlibc relibc newlib eabi eabihf gnueabi gnueabihf musleabi musleabihf \
                softfloat",
        verdict: Harmless("every C library has the usual ABI, and the features say where floats travel"),
    },
    Row { names: "gnux32 muslx32 gnu_ilp32 ilp32", verdict: Refused("Kerf has no ABI with 32-bit pointers there") },
    Row {
        names: "macho coff xcoff goff wasm msvc itanium cygnus macabi simulator",
        verdict: Refused("Kerf writes only ELF"),
    },
    Row { names: "code16 pauthtest coreclr", verdict: Refused("Kerf does not have this ABI") },
];

/// Why Kerf does not have this variant of one of its architectures.
pub fn refused_architecture(name: &str) -> Option<&'static str> {
    match verdict(ARCHITECTURES, name)? {
        Refused(reason) => Some(reason),
        Honoured(_) | Harmless(_) => None,
    }
}

fn verdict(rows: &[Row], word: &str) -> Option<Verdict> {
    rows.iter().find(|row| version_after(row, word).is_some()).map(|row| row.verdict)
}

/// If a word is one of a row's names, the major version that follows the name, or 0.
fn version_after(row: &Row, word: &str) -> Option<u32> {
    let is_version = |rest: &&str| rest.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let version = row.names().find_map(|name| word.strip_prefix(name).filter(is_version))?;
    Some(version.split('.').next()?.parse().unwrap_or(0))
}

/// A system, in some version.
#[derive(Clone, Copy, Debug)]
pub struct Environment {
    /// The system.
    pub system: &'static System,
    version: u32,
}

impl Environment {
    /// No system.
    pub const BARE_METAL: Self = Self { system: &BARE_METAL, version: 0 };

    /// Reads words such as `unknown-linux-gnu`. The error says which is refused, and why.
    pub fn parse(words: &str) -> Result<Self, String> {
        let words: Vec<_> = words.split('-').filter(|word| !word.is_empty()).collect();
        let system_of =
            |word| SYSTEMS.iter().find_map(|system| Some(Self { system, version: version_after(&system.row, word)? }));
        let mut environment = Self::BARE_METAL;
        for (index, &word) in words.iter().enumerate() {
            let named = system_of(word);
            let is_vendor = || index == 0 && words[1..].iter().any(|later| system_of(later).is_some());
            match named.map(|named| named.system.row.verdict).or_else(|| verdict(OTHER_WORDS, word)) {
                Some(Refused(reason)) => return Err(format!("`{}` is not supported: {reason}", word.escape_debug())),
                None if !is_vendor() => return Err(format!("Kerf does not know the system `{}`", word.escape_debug())),
                Some(Honoured(_) | Harmless(_)) | None => {}
            }
            // `android` refines the `linux` before it, but `elf` or `none` does not.
            environment = named.filter(|named| named.system.row.names != BARE_METAL.row.names).unwrap_or(environment);
        }
        Ok(environment)
    }

    /// Whether thread-local variables are found through `__emutls_get_address`.
    pub fn emulates_thread_locals(&self) -> bool {
        match self.system.thread_locals {
            ThreadLocals::Native => false,
            ThreadLocals::Emulated => true,
            ThreadLocals::NativeFrom(version) => self.version < version,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Environment;
    use crate::machine::Guard;

    #[test]
    fn the_most_specific_word_names_the_system() {
        for (words, guard) in [
            ("", Guard::Global),
            ("-unknown-none-elf", Guard::Global),
            ("-pc-solaris2.11", Guard::Global),
            ("-alpine-linux-musl", Guard::Thread(40)),
            ("--linux-none", Guard::Thread(40)),
            ("-unknown-fuchsia", Guard::Thread(16)),
        ] {
            assert_eq!(Environment::parse(words).unwrap().system.guard("x86_64"), guard, "{words}");
        }
        assert!(Environment::parse("-linux-android28").unwrap().emulates_thread_locals());
        assert!(!Environment::parse("-linux-android29").unwrap().emulates_thread_locals());
    }

    #[test]
    fn other_systems_and_abis_are_refused() {
        for words in
            ["-plan9", "-unknown-plan9", "-linux-gnux32", "-linux-gnu_ilp32", "-apple-macosx14.0", "-none-macho"]
        {
            assert!(Environment::parse(words).is_err(), "{words}");
        }
    }
}
