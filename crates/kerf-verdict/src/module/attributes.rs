//! The attributes that are keywords: those of LLVM's `Attributes.td`, and the few that earlier versions had.

use crate::table::*;

table! {
    /// An attribute of a function, a call, a parameter or a result.
    Attribute {
        title: "Attributes",
        noun: "attribute",
        remark: "Any other is refused.",
        unknown: unknown(),
        honoured {
            Align = b"align" => "aligns a function, or says how an object that is copied is aligned",
            AlignStack = b"alignstack" => "aligns a function's stack, or an argument on the stack",
            ByValue = b"byval" => "the object is copied to the stack",
            ByReference = b"byref" => "the object lies among the arguments of a kernel",
            ElementType = b"elementtype" => "gives the type of an operand of assembly in memory",
            Nest = b"nest" => "the argument goes in the static chain's register",
            ResultPointer = b"sret" => "the argument is the address of the result",
            SignExtend = b"signext" => "the value is sign-extended",
            ZeroExtend = b"zeroext" => "the value is zero-extended",
            Cold = b"cold" => "blocks that call the function are laid out last",
            Small = b"optsize" | b"minsize" => "the shorter code is chosen",
            Unique = b"nomerge" | b"noduplicate" | b"convergent" => "the call is neither merged with another nor copied",
            Unoptimized = b"optnone" => "the function is compiled as at `-O0`",
            Naked = b"naked" => "the function has no prologue or epilogue",
            NoBuiltin = b"nobuiltin" => "the callee is not taken for the C library's function of that name",
            NoControlFlowCheck = b"nocf_check" => "the entry is not marked, or the indirect call is not tracked",
            NoImplicitFloat = b"noimplicitfloat" => "float and vector registers hold only values of those types",
            NonLazyBind = b"nonlazybind" => "calls go through the GOT, not the PLT",
            NoRedZone = b"noredzone" => "nothing is kept below the stack pointer",
            NoReturn = b"noreturn" => "no code follows a call",
            NoUnwind = b"nounwind" => "the function needs no unwind table",
            ReturnsTwice = b"returns_twice" => "the caller's frame stays fit for a second return",
            ProtectStack = b"ssp" | b"sspstrong" => "the frame has a guard if the address of a local is used",
            AlwaysProtectStack = b"sspreq" => "the frame has a guard",
            StrictFloat = b"strictfp" => "constrained operations keep their exceptions and rounding",
            UnwindTable = b"uwtable" => "the function has an unwind table that is right at every instruction",
        }
        harmless {
            b"noundef" | b"nonnull" | b"noalias" | b"nocapture" | b"captures" | b"nofree" | b"returned" | b"range"
                | b"dereferenceable" | b"dereferenceable_or_null" | b"nofpclass" | b"initializes" | b"readnone"
                | b"readonly" | b"writeonly" | b"writable" | b"dead_on_unwind" | b"dead_on_return" | b"immarg"
                | b"memory" | b"argmemonly" | b"inaccessiblememonly" | b"inaccessiblemem_or_argmemonly"
                | b"mustprogress" | b"nocallback" | b"nocreateundeforpoison" | b"nodivergencesource" | b"norecurse"
                | b"nosync" | b"speculatable" | b"vscale_range" | b"willreturn" | b"allocalign" | b"allockind"
                | b"allocptr" | b"allocsize" | b"builtin" => PROMISE,
            b"alwaysinline" | b"inlinehint" | b"noinline" | b"noprofile" | b"skipprofile" | b"optdebug"
                | b"optforfuzzing" | b"jumptable" | b"coro_elide_safe" | b"coro_only_destroy_when_complete" => OPTIMIZER,
            b"sanitize_address" | b"sanitize_alloc_token" | b"sanitize_hwaddress" | b"sanitize_memory"
                | b"sanitize_numerical_stability" | b"sanitize_realtime" | b"sanitize_realtime_blocking"
                | b"sanitize_thread" | b"sanitize_type" | b"nosanitize_bounds" | b"nosanitize_coverage"
                | b"disable_sanitizer_instrumentation" => "the optimizer has already added the checks",
            b"nooutline" => "Kerf never outlines code",
            b"null_pointer_is_valid" => "Kerf never assumes that an access to address 0 traps",
            b"hot" => SPEED,
            b"inreg" | b"noext" | b"hybrid_patchable" => OTHER_FORMATS,
        }
        refused {
            b"safestack" => "Kerf keeps one stack (`-fsanitize=safe-stack`)",
            b"shadowcallstack" => "Kerf keeps one stack (`-fsanitize=shadow-call-stack`)",
            b"sanitize_memtag" => NO_MEMORY_TAGS,
            b"speculative_load_hardening" => "Kerf does not harden loads (`-mspeculative-load-hardening`)",
            b"fn_ret_thunk_extern" => NO_RETURN_THUNKS,
            b"swiftself" | b"swiftasync" | b"swifterror" => NO_SWIFT,
            b"inalloca" | b"preallocated" => "Kerf does not have the conventions of 32-bit Windows",
            b"presplitcoroutine" => "the optimizer must split a coroutine first",
        }
    }
}
