//! The kinds of metadata that are attached to something, the named lists, and the other properties of globals.

use crate::table::*;

table! {
    /// A kind of metadata that is attached to an instruction or a global.
    Attachment {
        title: "Attached metadata",
        noun: "metadata",
        remark: "Any other is a front end's own, and LLVM ignores it too.",
        unknown: Ruling::Ignore,
        honoured {
            Debug = b"dbg" => "becomes DWARF",
            Assignment = b"DIAssignID" => "says where a variable is, in DWARF",
            Profile = b"prof" => "branch weights guide layout and allocation",
            Unpredictable = b"unpredictable" => "a branch on several conditions does not become several branches",
            Associated = b"associated" => "the linker keeps the section along with that of another global",
            Exclude = b"exclude" => "the linker leaves the section out",
            SectionPrefix = b"section_prefix" => "a word such as `hot` follows the section's name",
            AbsoluteSymbol = b"absolute_symbol" => "the address is never taken relative to the code",
            FunctionType = b"func_sanitize" => "the function's type stands before it, for `-fsanitize=function`",
            GroupShape = b"reqd_work_group_size" => "a kernel's metadata gives the shape of its work-groups",
        }
        harmless {
            b"kernel_arg_addr_space" | b"kernel_arg_access_qual" | b"kernel_arg_type" | b"kernel_arg_base_type"
                | b"kernel_arg_type_qual" | b"kernel_arg_name" | b"work_group_size_hint" | b"vec_type_hint"
                => "a launch needs only the places and kinds of the arguments",
            b"tbaa" | b"tbaa.struct" | b"range" | b"invariant.load" | b"invariant.group" | b"alias.scope" | b"noalias"
                | b"noalias.addrspace" | b"nonnull" | b"dereferenceable" | b"dereferenceable_or_null" | b"align"
                | b"noundef" | b"nofree" | b"captures" | b"callees" | b"callback" | b"llvm.access.group" | b"mmra"
                | b"llvm.mem.parallel_loop_access" => PROMISE,
            b"fpmath" => PERMISSION,
            b"nontemporal" | b"riscv-nontemporal-domain" | b"llvm.loop" | b"irr_loop" | b"make.implicit" => SPEED,
            b"type" | b"vcall_visibility" | b"annotation" | b"nosanitize" | b"memprof" | b"callsite" | b"alloc_token"
                | b"coro.outside.frame" => OPTIMIZER,
            b"callee_type" => "it is for the call graph section, whose flag is refused",
            b"srcloc" => "it means something only to the front end that is running",
            b"llvm.preserve.access.index" | b"implicit.ref" | b"heapallocsite" => OTHER_FORMATS,
        }
        refused {
            b"kcfi_type" => NO_KCFI,
            b"pcsections" => "Kerf does not list instructions in sections (`-fexperimental-sanitize-metadata`)",
        }
    }
}

table! {
    /// A named list of metadata.
    NamedMetadata {
        title: "Named metadata",
        noun: "metadata",
        remark: "LLVM's code generator ignores any other too. A list that is refused may be empty.",
        unknown: Ruling::Ignore,
        honoured {
            Flags = b"llvm.module.flags" => "each flag has its own verdict",
            Units = b"llvm.dbg.cu" => "becomes DWARF",
            Producers = b"llvm.ident" => "goes in `.comment`, followed by Kerf's name",
            CommandLines = b"llvm.commandline" => "goes in `.GCC.command.line`",
            Libraries = b"llvm.dependent-libraries" => "goes in `.deplibs`",
            LinkerOptions = b"llvm.linker.options" => "goes in `.linker-options`",
        }
        harmless {
            b"llvm.embedded.objects" | b"llvm.errno.tbaa" | b"llvm.gcov" => OPTIMIZER,
            b"llvm.arm64ec.symbolmap" | b"hipe.literals" => OTHER_FORMATS,
        }
        refused {
            b"llvm.pseudo_probe_desc" => "Kerf writes no pseudo-probes (`-fpseudo-probe-for-profiling`)",
            b"llvm.printf.fmts" => "Kerf has no `printf` on a GPU",
            b"llvm.stats" => "Kerf does not write `.llvm_stats`",
        }
    }
}

table! {
    /// A rarer keyword of a global.
    Property {
        title: "Other properties of globals",
        noun: "property",
        remark: "Linkage, visibility, `section`, `comdat`, `align`, `code_model` and `thread_local` are all honoured.",
        unknown: unknown(),
        honoured {
            Prefix = b"prefix" => "the data stands before the function's symbol",
            Prologue = b"prologue" => "the data stands between the function's symbol and its code",
        }
        harmless {
            b"no_sanitize_address" | b"no_sanitize_hwaddress" | b"sanitize_address_dyninit"
                | b"externally_initialized" => OPTIMIZER,
            b"dllimport" | b"dllexport" => OTHER_FORMATS,
        }
        refused {
            b"gc" => NO_COLLECTOR,
            b"partition" => "Kerf does not write the linker's partitions (`-fsymbol-partition`)",
            b"sanitize_memtag" => NO_MEMORY_TAGS,
        }
    }
}
