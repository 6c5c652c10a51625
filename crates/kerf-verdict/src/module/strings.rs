//! The attributes of the form `"key"="value"` that LLVM's code generator reads.

use crate::table::*;

table! {
    /// A string attribute of a function, a call or a variable.
    StringAttribute {
        title: "String attributes",
        noun: "attribute",
        remark: "Any other is a front end's own, and LLVM ignores it too. The value `false` asks for nothing. A value \
                 that LLVM does not define is refused.",
        unknown: Ruling::Ignore,
        honoured {
            Processor = b"target-cpu" => "chooses the function's processor",
            Features = b"target-features" => "adds and removes features",
            Tuning = b"tune-cpu" => "chooses the processor whose width of vectors is preferred",
            PreferredWidth = b"prefer-vector-width" => "below 512, AVX-512 code keeps to 256 bits, unless it needs more",
            NeededWidth = b"min-legal-vector-width" => "above 256, or absent, AVX-512 code may use all 512 bits",
            SoftFloat = b"use-soft-float" => "adds the feature `soft-float`",
            FramePointer = b"frame-pointer" => "keeps a frame pointer, or at least its register free of other values",
            RealignStack = b"stackrealign" => "the function aligns the stack itself",
            ProbeStack = b"probe-stack" => "each page of the frame is touched in turn, by inline code",
            ProbeInterval = b"stack-probe-size" => "sets the most bytes between two probes",
            FrameLimit = b"warn-stack-size" => "a larger frame is a warning",
            NoJumpTables = b"no-jump-tables" => "a `switch` becomes comparisons",
            NoTailCalls = b"disable-tail-calls" => "only calls that must be tail calls are",
            NoBuiltins = b"no-builtins" | b"no-builtin-*" => "no callee is taken for a function of the C library",
            Interrupt = b"interrupt" => "makes a handler: AVR's, or RISC-V's `machine` or `supervisor`",
            Signal = b"signal" => "makes an AVR handler that keeps other interrupts out",
            KeepsRegisters = b"no_caller_saved_registers" => "the function keeps every register",
            MarkBranchTargets = b"branch-target-enforcement" => "whatever an indirect branch may reach is marked",
            SignReturn = b"sign-return-address" => "the return address is signed",
            SigningKey = b"sign-return-address-key" => "chooses the key that signs it",
            NopsAtEntry = b"patchable-function-entry" => "the function starts with no-ops, which a section lists",
            NopsBefore = b"patchable-function-prefix" => "no-ops stand before the function, which a section lists",
            CallFentry = b"fentry-call" => "`__fentry__` is called before the prologue",
            EntryHook = b"instrument-function-entry" | b"instrument-function-entry-inlined"
                => "the named function is called on entry",
            ExitHook = b"instrument-function-exit" | b"instrument-function-exit-inlined"
                => "the named function is called before each return",
            CallIsError = b"dontcall-error" => "a call is an error, with this message",
            CallIsWarning = b"dontcall-warn" => "a call is a warning, with this message",
            TextSection = b"implicit-section-name" => "names the function's section",
            ZeroSection = b"bss-section" => "names the variable's section, if it starts as zeros",
            DataSection = b"data-section" => "names the variable's section, if it is other writable data",
            ReadOnlySection = b"rodata-section" => "names the variable's section, if it is read-only",
            RelocatedSection = b"relro-section" => "names the variable's section, if it is read-only once relocated",
            GroupSizes = b"amdgpu-flat-work-group-size" => "a kernel's metadata gives the largest work-group",
            WholeGroups = b"uniform-work-group-size" => "a kernel's metadata asks for whole work-groups",
            UnusedInput = b"amdgpu-no-*" => "a kernel does not ask for that hidden argument",
        }
        harmless {
            b"amdgpu-waves-per-eu" | b"amdgpu-memory-bound" | b"amdgpu-wave-limiter" | b"amdgpu-sched-strategy"
                | b"amdgpu-wave-priority-threshold" | b"amdgpu-max-memory-cluster-dwords" | b"amdgpu-agpr-alloc"
                | b"amdgpu-unroll-threshold" => SPEED,
            b"amdgpu-max-num-workgroups" => PROMISE,
            b"amdgpu-unsafe-fp-atomics" => PERMISSION,
            b"amdgpu-ieee=true" | b"amdgpu-dx10-clamp=true" => "kernels run in that mode",
            b"less-precise-fpmad" | b"no-infs-fp-math" | b"no-nans-fp-math" | b"no-signed-zeros-fp-math"
                | b"no-trapping-math" | b"unsafe-fp-math" | b"approx-func-fp-math" | b"reciprocal-estimates"
                | b"denormal-fp-math" | b"denormal-fp-math-f32" => PERMISSION,
            b"use-sample-profile" | b"profile-sample-accurate" | b"sample-profile-suffix-elision-policy" => SPEED,
            b"stack-protector-buffer-size" => "Kerf guards a buffer of any size",
            b"no-realign-stack" => "it permits locals to be less aligned than they ask to be",
            b"guarded-control-stack" => "each return goes back to its call, as that stack demands",
            b"no-inline-line-tables" => "it only makes debug information smaller",
            b"zero-call-used-regs=skip" | b"function-instrument=xray-never" => "it asks for nothing",
            b"xray-skip-entry" | b"xray-skip-exit" | b"xray-ignore-loops" | b"xray-log-args"
                => "it only qualifies XRay's attributes, which are refused",
            b"alloc-family" | b"fmv-features" => OPTIMIZER,
            b"no-stack-arg-probe" | b"loader-replaceable" | b"marked_for_windows_hot_patching" | b"toc-data"
                | b"allow_direct_access_in_hot_patch_function" | b"guard_nocf" | b"mnop-mcount" | b"mrecord-mcount"
                => OTHER_FORMATS,
        }
        refused {
            b"amdgpu-ieee" | b"amdgpu-dx10-clamp" => "kernels run in the usual float mode (`-mno-amdgpu-ieee`)",
            b"amdgpu-num-vgpr" | b"amdgpu-num-sgpr" => "Kerf takes no limit on the number of registers",
            b"amdgpu-lds-size" | b"amdgpu-gds-size" | b"amdgpu-implicitarg-num-bytes"
                => "Kerf lays out a kernel's memory itself",
            b"amdgpu-cluster-dims" | b"amdgpu-dynamic-vgpr-block-size" => "it belongs to a later generation than RDNA3",
            b"split-stack" => "Kerf has no segmented stacks (`-fsplit-stack`)",
            b"hw-shadow-stack" => "Kerf does not use RISC-V's shadow stack (`-fcf-protection=return`)",
            b"zero-call-used-regs" => "Kerf does not clear registers on return (`-fzero-call-used-regs`)",
            b"function-instrument" | b"xray-instruction-threshold" => NO_XRAY,
            b"trap-func-name" => NO_TRAP_FUNCTION,
            b"patchable-function" => "Kerf does not make entries hot-patchable (`-fms-hotpatch`)",
            b"patchable-function-entry-section" => "Kerf lists no-ops only in `__patchable_function_entries`",
            b"no_callee_saved_registers" => "Kerf has that convention only as `preserve_none`",
            b"indirect-tls-seg-refs" => "Kerf reaches thread-local variables through `%fs` (`-mno-tls-direct-seg-refs`)",
            b"branch-protection-pauth-lr" => "Kerf does not sign with the program counter (`-mbranch-protection=pac-ret+pc`)",
            b"ptrauth-calls" | b"ptrauth-returns" | b"ptrauth-auth-traps" | b"ptrauth-indirect-gotos"
                | b"aarch64-jump-table-hardening" => NO_POINTER_AUTHENTICATION,
            b"aarch64_pstate_sm_enabled" | b"aarch64_pstate_sm_compatible" | b"aarch64_pstate_sm_body"
                | b"aarch64_pstate_za_new" | b"aarch64_pstate_za_shared" | b"aarch64_pstate_za_preserved"
                | b"aarch64_new_za" | b"aarch64_in_za" | b"aarch64_out_za" | b"aarch64_inout_za"
                | b"aarch64_preserves_za" | b"aarch64_new_zt0" | b"aarch64_in_zt0" | b"aarch64_out_zt0"
                | b"aarch64_inout_zt0" | b"aarch64_preserves_zt0" | b"aarch64_za_state_agnostic"
                | b"aarch64_zt0_undef" | b"aarch64_expanded_pstate_za"
                => "Kerf does not have SME's modes and state (`__arm_streaming`, `__arm_inout` and their kin)",
        }
    }
}

impl StringAttribute {
    /// What `"key"="value"` asks for.
    pub fn judge_pair(key: &[u8], value: &[u8]) -> Result<Option<Self>, Refusal> {
        match Self::find(key) {
            Some(Ruling::Refuse(_)) if value == b"false" && !key.starts_with(b"amdgpu-") => Ok(None),
            Some(Ruling::Refuse(_)) if Self::find(&[key, value].join(&b'=')) == Some(Ruling::Ignore) => Ok(None),
            None if key.starts_with(b"no-builtin-") => Ok(Some(Self::NoBuiltins)),
            None if key.starts_with(b"amdgpu-no-") => Ok(Some(Self::UnusedInput)),
            found => Self::settle(key, found),
        }
    }
}
