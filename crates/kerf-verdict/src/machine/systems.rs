//! Operating systems, and what each asks of code.

use super::Row;
use crate::Verdict::{Honoured, Refused};

/// Where a system keeps the stack protector's word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    /// In `__stack_chk_guard`.
    Global,
    /// This far from the thread pointer.
    Thread(i32),
    /// Kerf has no protector for the system. The text says why.
    Refused(&'static str),
}

/// How a system finds thread-local variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadLocals {
    /// As ELF defines it.
    Native,
    /// Through `__emutls_get_address`.
    Emulated,
    /// As ELF defines it from this version on, and emulated before.
    NativeFrom(u32),
}

/// An operating system. Its lists are keyed by the start of an architecture's usual name.
#[derive(Clone, Copy, Debug)]
pub struct System {
    pub(super) row: Row,
    /// The guard of each architecture that does not use the global one.
    guards: &'static [(&'static str, Guard)],
    /// The features that reserve the system's registers.
    reservations: &'static [(&'static str, &'static str)],
    pub(super) thread_locals: ThreadLocals,
    /// The mode of a description in which the instruction cache is flushed as the system needs it.
    pub flush_mode: Option<&'static str>,
    /// Whether it is AMD's runtime for kernels.
    pub launches_kernels: bool,
}

impl System {
    /// Where it keeps the stack protector's word on an architecture.
    pub fn guard(&self, architecture: &str) -> Guard {
        entry_for(self.guards, architecture).unwrap_or(Guard::Global)
    }

    /// The feature that reserves its own register on an architecture, if it has one.
    pub fn reservation(&self, architecture: &str) -> Option<&'static str> {
        entry_for(self.reservations, architecture)
    }
}

fn entry_for<T: Copy>(entries: &[(&str, T)], architecture: &str) -> Option<T> {
    entries.iter().find(|(start, _)| architecture.starts_with(start)).map(|&(_, entry)| entry)
}

pub(super) const BARE_METAL: System = System {
    row: Row {
        names: "none unknown elf freestanding",
        verdict: Honoured("no system: the guard is `__stack_chk_guard`, and RISC-V flushes code with `fence.i`"),
    },
    guards: &[],
    reservations: &[],
    thread_locals: ThreadLocals::Native,
    flush_mode: Some("mode:bare-metal"),
    launches_kernels: false,
};

const HOSTED: System = System { flush_mode: None, ..BARE_METAL };

const LINUX: System = System {
    row: Row {
        names: "linux",
        verdict: Honoured(
            "x86-64's guard is at `%fs:40`, SPARC's at `%g7+20` and PowerPC's at `-0x7008(r2)`, and RISC-V flushes \
             code with `__riscv_flush_icache`",
        ),
    },
    guards: &[("x86_64", Guard::Thread(40)), ("sparc", Guard::Thread(20)), ("powerpc", Guard::Thread(-0x7008))],
    flush_mode: Some("mode:linux"),
    ..HOSTED
};

const PLATFORM_REGISTER: &[(&str, &str)] = &[("aarch64", "reserve-x18")];

pub(super) const SYSTEMS: &[System] = &[
    BARE_METAL,
    LINUX,
    System {
        row: Row {
            names: "android",
            verdict: Honoured(
                "as Linux, with the guard in the thread's block and x18 reserved; thread-local variables need API 29",
            ),
        },
        guards: &[("x86_64", Guard::Thread(40)), ("aarch64", Guard::Thread(40)), ("riscv", Guard::Thread(-24))],
        reservations: PLATFORM_REGISTER,
        thread_locals: ThreadLocals::NativeFrom(29),
        ..LINUX
    },
    System {
        row: Row {
            names: "ohos",
            verdict: Honoured("as Linux, with x18 reserved; thread-local variables are refused"),
        },
        reservations: PLATFORM_REGISTER,
        thread_locals: ThreadLocals::Emulated,
        ..LINUX
    },
    System {
        row: Row { names: "fuchsia", verdict: Honoured("the guard is in the thread's block, and x18 is reserved") },
        guards: &[("x86_64", Guard::Thread(16)), ("aarch64", Guard::Thread(-16)), ("riscv", Guard::Thread(-16))],
        reservations: PLATFORM_REGISTER,
        ..HOSTED
    },
    System {
        row: Row { names: "hurd kfreebsd", verdict: Honoured("x86-64's guard is at `%fs:40`") },
        guards: &[("x86_64", Guard::Thread(40))],
        ..HOSTED
    },
    System {
        row: Row {
            names: "freebsd netbsd dragonfly solaris illumos haiku serenity managarm redox hermit rtems nuttx zephyr \
                    espidf xous zkvm",
            verdict: Honoured("the guard is `__stack_chk_guard`, and `__clear_cache` flushes code"),
        },
        ..HOSTED
    },
    System {
        row: Row { names: "openbsd", verdict: Honoured("the stack protector and thread-local variables are refused") },
        guards: &[("", Guard::Refused("OpenBSD's stack protector, with `__guard_local`, is not supported"))],
        thread_locals: ThreadLocals::Emulated,
        ..HOSTED
    },
    System {
        row: Row { names: "amdhsa", verdict: Honoured("an object is a code object, with descriptors of its kernels") },
        guards: &[("", Guard::Refused("a GPU has no stack protector"))],
        launches_kernels: true,
        ..HOSTED
    },
    System {
        row: Row {
            names: "darwin macos macosx ios tvos watchos bridgeos driverkit xros visionos windows win32 mingw32 cygwin \
                    uefi aix zos wasi wasip1 wasip2 wasip3 emscripten",
            verdict: Refused("Kerf writes only ELF"),
        },
        ..HOSTED
    },
    System {
        row: Row {
            names: "ps4 ps5 lv2 elfiamcu liteos cheriotrtos cuda nvcl amdpal mesa3d shadermodel vulkan",
            verdict: Refused("Kerf does not have this system's ABI"),
        },
        ..HOSTED
    },
];
