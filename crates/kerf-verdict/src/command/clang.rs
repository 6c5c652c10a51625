//! The flags that clang's driver gives its compiler, and that act in the back end without a trace in the IR.

use super::*;
use crate::table::*;

table! {
    /// A flag of `clang -cc1`.
    ClangFlag {
        title: "Flags of clang's back end",
        noun: "flag",
        remark: "These are spelled as `clang -###` shows them. Clang itself acts on any other, or leaves it in the \
                 module, where the tables above apply. What follows `-mllvm` has its verdict among the flags of `llc`; \
                 if it has none, it is refused if it names a target, and is the optimizer's otherwise.",
        unknown: Ruling::Ignore,
        honoured {
            Processor = b"-target-cpu" => "chooses the processor",
            Feature = b"-target-feature" => "adds or removes a feature",
            Abi = b"-target-abi" => "chooses the calling convention",
            RelocationModel = b"-mrelocation-model" => "`static` or `pic`",
            CodeModel = b"-mcmodel=" => "chooses the code model",
            FunctionSections = b"-ffunction-sections" => "each function has a section of its own",
            DataSections = b"-fdata-sections" => "each variable has a section of its own",
            SharedSectionNames = b"-fno-unique-section-names" => "those sections are not named after their globals",
            ZerosInData = b"-fno-zero-initialized-in-bss" => "variables that start as zeros go in `.data`",
            ConstructorTables = b"-fno-use-init-array" => "constructors go in `.ctors`, and destructors in `.dtors`",
            EmulatedThreadLocals = b"-femulated-tls" => "a thread-local variable is refused",
            StackSizeSection = b"-fstack-size-section" => "`.stack_sizes` lists the size of each frame that does not grow",
            StackUsageFile = b"-stack-usage-file" => "that file lists the size of each frame",
            Warnings = b"-w" | b"-Werror" | b"-Werror=" | b"-Wno-error" | b"-Wno-error=" | b"-Wno-attribute-warning"
                | b"-Wno-frame-larger-than" => "Kerf's two warnings are silent or fatal as clang's would be",
            Llvm = b"-mllvm" => "the next word is judged as a flag of `llc`",
        }
        harmless {
            b"-faddrsig" => NO_ADDRESS_TABLE,
            b"-mfloat-abi" => FLOAT_ABI,
            b"-mthread-model" => THREAD_MODEL,
            b"-enable-tlsdesc" => THREAD_DIALECT,
            b"-ffp-contract=" | b"-menable-no-infs" | b"-menable-no-nans" | b"-fveclib=" | b"-mlimit-float-precision"
                => PERMISSION,
            b"-tune-cpu" | b"-falign-loops=" | b"-fsplit-machine-functions" | b"-fpartition-static-data-sections" => SPEED,
            b"-debugger-tuning=" | b"-gstrict-dwarf" | b"-gkey-instructions" | b"-fno-dwarf-directory-asm"
                | b"-gpubnames" | b"--compress-debug-sections=" | b"-fdebug-ranges-base-address"
                => SAME_DEBUG_INFORMATION,
            b"-mrelax-all" | b"--crel" | b"-mmapsyms=" | b"-fbinutils-version=" | b"-no-integrated-as"
                | b"-msave-temp-labels" => SAME_OBJECT,
            b"-fno-verbose-asm" | b"-fno-preserve-as-comments" | b"-massembler-fatal-warnings" | b"-massembler-no-warn"
                | b"-opt-record-file" | b"-mdebug-pass" => REMARKS,
            b"-mnoexecstack" | b"-exception-model=dwarf" | b"-fbasic-block-sections=none" | b"-mtls-size=12"
                | b"-mtls-size=24" | b"-mrelax-relocations=yes" => "it asks for what Kerf does anyway",
            b"-meabi" | b"-mincremental-linker-compatible" | b"-femit-dwarf-unwind=" | b"-fswift-async-fp="
                => OTHER_FORMATS,
        }
        refused {
            b"-split-dwarf-file" | b"-split-dwarf-output" => NO_SPLIT_DWARF,
            b"-debug-info-macro" | b"-gembed-source"
                => "Kerf's DWARF has no macros or source text (`-fdebug-macro`, `-gembed-source`)",
            b"-ggnu-pubnames"
                => "Kerf does not write the lists from which a linker makes `.gdb_index` (`-gsplit-dwarf` asks for them too)",
            b"-fbasic-block-sections=" | b"-fbasic-block-address-map" => NO_BLOCK_SECTIONS,
            b"-fseparate-named-sections" => "Kerf gives globals that name the same section the same section",
            b"-fforce-dwarf-frame" | b"-fexperimental-call-graph-section" | b"--gsframe" => NO_EXTRA_TABLE,
            b"-exception-model=" | b"-exception-model" => ONLY_DWARF_EXCEPTIONS,
            b"-mrelax-relocations=no" => ONLY_RELAXABLE,
            b"-mtls-size=" => SMALL_THREAD_BLOCK,
            b"-msse2avx" => "Kerf's assembler does not turn SSE into AVX",
            b"-fjmc" => "Kerf does not add calls for a debugger",
            b"-fthinlto-index=" => "Kerf compiles one module at a time",
        }
    }
}

impl ClangFlag {
    /// What a word of the command line asks for.
    pub fn judge_word(word: &[u8]) -> Result<Option<Self>, Refusal> {
        Self::settle(word, find_flag(word, Self::find))
    }

    /// Checks the word after `-mllvm`, which clang's optimizer is given too.
    pub fn check_llvm_flag(word: &str) -> Result<(), Refusal> {
        let word = &word[usize::from(word.starts_with("--"))..];
        let names_target =
            ["-x86-", "-aarch64-", "-riscv-", "-avr-", "-sparc-", "-ppc-"].iter().any(|start| word.starts_with(start));
        let reason = match LlcFlag::find_word(word) {
            Some(Ruling::Refuse(reason)) => reason,
            Some(Ruling::Honour(LlcFlag::Own)) => "give clang's own flag in its place",
            None if names_target => "Kerf does not have LLVM's passes",
            Some(Ruling::Ignore) | None => return Ok(()),
        };
        Err(Self::refusal(format!("-mllvm {word}").as_bytes(), reason))
    }
}
