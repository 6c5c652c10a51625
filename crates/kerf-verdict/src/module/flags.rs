//! The entries of `llvm.module.flags` that LLVM's code generator reads.

use crate::table::*;

table! {
    /// A module flag.
    ModuleFlag {
        title: "Module flags",
        noun: "module flag",
        remark: "LLVM's code generator ignores any other too. A flag that is refused may have the value 0.",
        unknown: Ruling::Ignore,
        honoured {
            Executable = b"PIE Level" => "code may rely on being linked into an executable",
            CodeModel = b"Code Model" => "chooses the code model, unless a flag does",
            LargeDataThreshold = b"Large Data Threshold" => "larger variables may be far from the code",
            Abi = b"target-abi" => "chooses the calling convention",
            Architectures = b"riscv-isa" => "its extensions go in the object's attributes",
            DwarfVersion = b"Dwarf Version" => "chooses the version of DWARF",
            RuntimeThroughGot = b"RtLibUseGOT" => "runtime routines are called through the GOT",
            StackAlign = b"override-stack-alignment" => "sets the stack's alignment at calls",
            GuardPlace = b"stack-protector-guard" => "says what kind of place holds the stack protector's word",
            GuardRegister = b"stack-protector-guard-reg" => "names the register that the word is found from",
            GuardOffset = b"stack-protector-guard-offset" => "says how far from that register it is",
            GuardSymbol = b"stack-protector-guard-symbol" => "names the word's symbol",
            ProtectBranches = b"cf-protection-branch" => "the targets of indirect branches are marked; a note says IBT",
            ProtectReturns = b"cf-protection-return" => "a note says SHSTK",
            MarkBranchTargets = b"branch-target-enforcement" => "a note says BTI; the default for functions",
            SignReturn = b"sign-return-address" => "a note says PAC; the default for functions",
            AlwaysSignReturn = b"sign-return-address-all" => "by that default leaf functions sign too",
            SignWithBKey = b"sign-return-address-with-bkey" => "by that default the second key signs",
            GuardedStack = b"guarded-control-stack" => "a note says GCS",
            CodeObjectVersion = b"amdhsa_code_object_version" => "chooses version 5 or 6 of AMD's code objects",
        }
        harmless {
            b"PIC Level" => "the relocation model decides, and no target has a GOT of two sizes",
            b"direct-access-external-data" | b"SemanticInterposition" => "each global says whether it is `dso_local`",
            b"uwtable" | b"frame-pointer" | b"function_return_thunk_extern"
                => "it is for functions that the optimizer makes, and each function has its own attribute",
            b"Debug Info Version" | b"debug-info-assignment-tracking" => "the debug information itself shows its form",
            b"indirect_branch_cs_prefix" | b"kcfi-offset" | b"kcfi-arity" | b"cf-branch-label-scheme"
                => "it only qualifies something that is refused",
            b"CG Profile" | b"ProfileSummary" | b"CSProfileSummary" | b"SmallDataLimit" | b"SkipRaxSetup" => SPEED,
            b"wchar_size" | b"min_enum_size" | b"CodeView" | b"CodeViewGHash" | b"cfguard" | b"ehcontguard"
                | b"eh-asynch" | b"ms-kernel" | b"import-call-optimization" | b"winx64-eh-unwindv2" | b"SDK Version"
                | b"MaxTLSAlign" => OTHER_FORMATS,
        }
        refused {
            b"DWARF64" => "Kerf writes 32-bit DWARF (`-gdwarf64`)",
            b"kcfi" => NO_KCFI,
            b"branch-protection-pauth-lr" => "Kerf does not sign with the program counter (`-mbranch-protection=pac-ret+pc`)",
            b"ptrauth-elf-got" | b"ptrauth-sign-personality" | b"aarch64-elf-pauthabi-platform"
                | b"aarch64-elf-pauthabi-version" => NO_POINTER_AUTHENTICATION,
            b"Objective-C Image Info Section" => "Kerf does not write the image information of Apple's runtime",
        }
    }
}
