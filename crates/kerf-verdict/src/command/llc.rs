//! The flags of `llc`.

use super::*;
use crate::table::*;

table! {
    /// A flag of `llc`.
    LlcFlag {
        title: "Flags of `llc`",
        noun: "flag",
        remark: "Any other is an error. A switch that is refused may be `=false`.",
        unknown: unknown(),
        honoured {
            Own = b"-o=" | b"-O=" | b"-filetype=" | b"-mtriple=" | b"-march=" | b"-mcpu=" | b"-mattr="
                | b"-target-abi=" | b"-relocation-model=" | b"-code-model=" | b"-large-data-threshold="
                | b"-frame-pointer=" | b"-function-sections" | b"-data-sections" | b"-unique-section-names"
                | b"-nozero-initialized-in-bss" | b"-use-ctors" | b"-disable-tail-calls" | b"-stackrealign"
                | b"-disable-simplify-libcalls" | b"-dwarf-version=" | b"-emulated-tls" | b"-fatal-warnings"
                | b"-no-warn" | b"-stop-after=" | b"-start-after=" | b"-run-pass=" | b"-print-after-all"
                | b"-verify-machineinstrs" | b"-time-passes" | b"-stack-size-section" | b"-stack-usage-file="
                => "see [the command](command.md)",
        }
        harmless {
            b"-global-isel" | b"-global-isel-abort=" | b"-fast-isel" | b"-regalloc=" | b"-enable-new-pm"
                => "it chooses among LLVM's algorithms",
            b"-asm-verbose" | b"-asm-show-inst" | b"-show-mc-encoding" | b"-preserve-as-comments" | b"-disable-verify"
                | b"-verify-each" | b"-no-deprecated-warn" | b"-color" | b"-discard-value-names" | b"-pass-remarks="
                | b"-pass-remarks-missed=" | b"-pass-remarks-analysis=" | b"-treat-scalable-fixed-error-as-warning"
                => REMARKS,
            b"-x86-asm-syntax=att" | b"-output-asm-variant=0" | b"-aarch64-neon-syntax=generic"
                | b"-exception-model=default" | b"-exception-model=dwarf" | b"-basic-block-sections=none"
                | b"-x86-relax-relocations" | b"-relax-elf-relocations" | b"-riscv-add-build-attributes"
                | b"-tls-size=0" | b"-tls-size=12" | b"-tls-size=24" | b"-x=ir" | b"-x=mir" | b"-opaque-pointers"
                => "it asks for what Kerf does anyway",
            b"-float-abi=" => FLOAT_ABI,
            b"-fp-contract=" | b"-enable-no-infs-fp-math" | b"-enable-no-nans-fp-math" | b"-enable-unsafe-fp-math"
                | b"-enable-no-signed-zeros-fp-math" | b"-enable-no-trapping-fp-math" | b"-enable-approx-func-fp-math"
                | b"-denormal-fp-math=" | b"-denormal-fp-math-f32=" | b"-vector-library=" => PERMISSION,
            b"-align-loops=" | b"-stack-symbol-ordering" | b"-split-machine-functions" | b"-enable-machine-outliner"
                | b"-enable-machine-outliner=" | b"-partition-static-data-sections" | b"-enable-misched"
                | b"-aarch64-enable-global-merge" | b"-x86-branches-within-32B-boundaries" | b"-x86-align-branch="
                | b"-x86-align-branch-boundary=" | b"-x86-pad-max-prefix-size=" | b"-aarch64-stack-hazard-size="
                => SPEED,
            b"-aarch64-sve-vector-bits-min=" | b"-aarch64-sve-vector-bits-max=" | b"-riscv-v-vector-bits-min="
                | b"-riscv-v-vector-bits-max=" => PROMISE,
            b"-debugger-tune=" | b"-strict-dwarf" | b"-debug-entry-values" | b"-emit-call-site-info"
                | b"-experimental-debug-variable-locations" | b"-generate-arange-section" | b"-generate-type-units"
                | b"-dwarf-directory" => SAME_DEBUG_INFORMATION,
            b"-mc-relax-all" | b"-crel" | b"-implicit-mapsyms" | b"-binutils-version=" | b"-no-integrated-as"
                | b"-save-temp-labels" => SAME_OBJECT,
            b"-addrsig" => NO_ADDRESS_TABLE,
            b"-thread-model=" => THREAD_MODEL,
            b"-enable-tlsdesc" => THREAD_DIALECT,
            b"-xray-function-index" | b"-unique-basic-block-section-names"
                => "it only qualifies something that is refused",
            b"-meabi=" | b"-emit-dwarf-unwind=" | b"-emit-compact-unwind-non-canonical" | b"-swift-async-fp="
                | b"-incremental-linker-compatible" | b"-ignore-xcoff-visibility" | b"-xcoff-traceback-table"
                | b"-mxcoff-roptr" | b"-vec-extabi" => OTHER_FORMATS,
        }
        refused {
            b"-x86-asm-syntax=" | b"-output-asm-variant=" | b"-aarch64-neon-syntax="
                => "Kerf writes assembly text in the GNU syntax",
            b"-exception-model=" => ONLY_DWARF_EXCEPTIONS,
            b"-tailcallopt" => "Kerf guarantees tail calls only for `tailcc` and `musttail`",
            b"-trap-func=" => NO_TRAP_FUNCTION,
            b"-trap-unreachable" => "Kerf leaves no code for `unreachable`",
            b"-enable-sign-dependent-rounding-fp-math" => "Kerf heeds the rounding mode only in constrained operations",
            b"-basic-block-sections=" | b"-basic-block-address-map" => NO_BLOCK_SECTIONS,
            b"-separate-named-sections" => "Kerf gives globals that name the same section the same section",
            b"-split-dwarf-file=" | b"-split-dwarf-output=" => NO_SPLIT_DWARF,
            b"-dwarf64" => "Kerf writes 32-bit DWARF",
            b"-call-graph-section" | b"-force-dwarf-frame-section" | b"-gsframe" | b"-emit-jump-table-sizes-section"
                => NO_EXTRA_TABLE,
            b"-x86-relax-relocations=false" | b"-relax-elf-relocations=false" => ONLY_RELAXABLE,
            b"-tls-size=" => SMALL_THREAD_BLOCK,
            b"-enable-jmc-instrument" => "Kerf does not add calls for a debugger (`-fjmc`)",
            b"-x86-speculative-load-hardening" | b"-x86-indirect-branch-tracking" | b"-x86-sse2avx" | b"-fdpic"
                | b"-align-all-functions=" | b"-reserve-regs-for-regalloc="
                => "Kerf takes such wishes only from attributes and features",
            b"-load=" | b"-load-pass-plugin=" | b"-passes=" | b"-start-before=" | b"-stop-before=" | b"-x="
                => "Kerf does not have LLVM's passes",
        }
    }
}

impl LlcFlag {
    /// The ruling on a flag with one dash, and with its value after `=` if it has one.
    pub fn find_word(word: &str) -> Option<Ruling<Self>> {
        let switch = |name: &str| Self::find(name.as_bytes());
        find_flag(word.as_bytes(), Self::find).or_else(|| match word.split_once('=')? {
            (name, "1" | "true" | "True" | "TRUE") => switch(name),
            (name, "0" | "false" | "False" | "FALSE") => switch(&format!("{name}=false")).or(match switch(name)? {
                Ruling::Refuse(_) => Some(Ruling::Ignore),
                ruling => Some(ruling),
            }),
            _ => None,
        })
    }

    /// Whether a flag that has no `=` takes the next word as its value.
    pub fn takes_value(name: &str) -> bool {
        Self::find(name.as_bytes()).is_none() && Self::find(format!("{name}=").as_bytes()).is_some()
    }
}
