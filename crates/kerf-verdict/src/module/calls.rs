//! Calling conventions and operand bundles.

use crate::table::*;

table! {
    /// A calling convention.
    Convention {
        title: "Calling conventions",
        noun: "calling convention",
        remark: "Any other is refused, and so is one that belongs to another target.",
        unknown: Ruling::Refuse("it belongs to a target or a language that Kerf does not have"),
        honoured {
            C = b"ccc" | b"x86_64_sysvcc" => "the target's usual convention",
            Fast = b"fastcc" => "the usual convention serves",
            Cold = b"coldcc" => "the usual convention serves",
            Tail = b"tailcc" => "every call in tail position is a tail call",
            PreserveMost = b"preserve_mostcc" => "the callee keeps most general registers",
            PreserveAll = b"preserve_allcc" => "the callee keeps the vector registers too",
            PreserveNone = b"preserve_nonecc" => "the callee keeps next to no register",
            Microsoft = b"win64cc" => "C's `ms_abi`, on x86-64",
            Vector = b"aarch64_vector_pcs" => "the callee keeps sixteen vector registers whole",
            Scalable = b"aarch64_sve_vector_pcs" => "the callee keeps scalable registers too",
            X86Interrupt = b"x86_intrcc" => "an x86-64 interrupt handler",
            AvrInterrupt = b"avr_intrcc" => "an AVR handler that lets other interrupts in",
            AvrSignal = b"avr_signalcc" => "an AVR handler that keeps other interrupts out",
            Kernel = b"amdgpu_kernel" => "a host launches the function on a GPU",
        }
        harmless {}
        refused {
            b"swiftcc" | b"swifttailcc" => NO_SWIFT,
            b"amdgpu_vs" | b"amdgpu_gs" | b"amdgpu_ps" | b"amdgpu_cs" | b"amdgpu_hs" | b"amdgpu_ls" | b"amdgpu_es"
                | b"amdgpu_gfx" | b"amdgpu_cs_chain" | b"amdgpu_cs_chain_preserve" | b"amdgpu_gfx_whole_wave"
                => "Kerf compiles compute kernels, and no graphics stages",
            b"x86_vectorcallcc" => "Kerf does not have C's `vectorcall`",
            b"x86_regcallcc" => "Kerf does not have C's `regcall`",
            b"intel_ocl_bicc" => "Kerf does not have C's `intel_ocl_bicc`",
            b"x86_stdcallcc" | b"x86_fastcallcc" | b"x86_thiscallcc" | b"cfguard_checkcc"
                => "Kerf does not have the conventions of 32-bit x86 and Windows",
            b"riscv_vector_cc" | b"riscv_vls_cc" => "Kerf does not use RISC-V's vector registers",
            b"aarch64_sme_preservemost_from_x0" | b"aarch64_sme_preservemost_from_x1"
                | b"aarch64_sme_preservemost_from_x2" => "Kerf does not have SME's modes and state",
            b"ghccc" | b"hipecc" | b"graalcc" | b"anyregcc" | b"cxx_fast_tlscc" | b"hhvmcc" | b"hhvm_ccc"
                => "Kerf does not have this runtime's use of registers",
        }
    }
}

impl Convention {
    /// The name of the convention that LLVM's `CallingConv.h` gives this number, if the table has it.
    #[inline]
    pub fn name_of(number: u64) -> Option<&'static [u8]> {
        Some(match number {
            0 => b"ccc",
            8 => b"fastcc",
            9 => b"coldcc",
            10 => b"ghccc",
            11 => b"hipecc",
            13 => b"anyregcc",
            14 => b"preserve_mostcc",
            15 => b"preserve_allcc",
            16 => b"swiftcc",
            17 => b"cxx_fast_tlscc",
            18 => b"tailcc",
            19 => b"cfguard_checkcc",
            20 => b"swifttailcc",
            21 => b"preserve_nonecc",
            64 => b"x86_stdcallcc",
            65 => b"x86_fastcallcc",
            70 => b"x86_thiscallcc",
            77 => b"intel_ocl_bicc",
            78 => b"x86_64_sysvcc",
            79 => b"win64cc",
            80 => b"x86_vectorcallcc",
            81 => b"hhvmcc",
            82 => b"hhvm_ccc",
            83 => b"x86_intrcc",
            84 => b"avr_intrcc",
            85 => b"avr_signalcc",
            87 => b"amdgpu_vs",
            88 => b"amdgpu_gs",
            89 => b"amdgpu_ps",
            90 => b"amdgpu_cs",
            91 => b"amdgpu_kernel",
            92 => b"x86_regcallcc",
            93 => b"amdgpu_hs",
            95 => b"amdgpu_ls",
            96 => b"amdgpu_es",
            97 => b"aarch64_vector_pcs",
            98 => b"aarch64_sve_vector_pcs",
            100 => b"amdgpu_gfx",
            102 => b"aarch64_sme_preservemost_from_x0",
            103 => b"aarch64_sme_preservemost_from_x2",
            104 => b"amdgpu_cs_chain",
            105 => b"amdgpu_cs_chain_preserve",
            107 => b"graalcc",
            110 => b"riscv_vector_cc",
            111 => b"aarch64_sme_preservemost_from_x1",
            112..=123 => b"riscv_vls_cc",
            124 => b"amdgpu_gfx_whole_wave",
            _ => return None,
        })
    }
}

table! {
    /// An operand bundle. None is honoured.
    Bundle {
        title: "Operand bundles",
        noun: "operand bundle",
        remark: "Any other is refused, unless it is on a hint such as `llvm.assume`.",
        unknown: unknown(),
        honoured {}
        harmless {
            b"convergencectrl" => "the lanes of a wave meet again as early as they can",
        }
        refused {
            b"deopt" | b"gc-live" | b"gc-transition" => NO_COLLECTOR,
            b"funclet" | b"cfguardtarget" | b"preallocated" => "Kerf does not have the conventions of Windows",
            b"clang.arc.attachedcall" => "Kerf does not have Objective-C's reference counting (`-fobjc-arc`)",
            b"ptrauth" | b"deactivation-symbol" => NO_POINTER_AUTHENTICATION,
            b"kcfi" => NO_KCFI,
            b"align" => "only `llvm.assume` may have it",
        }
    }
}
