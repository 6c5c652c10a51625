//! `llc`'s code for the kernels of `tests/gpu` gives the CPU's results, and has all the waits that it needs.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::LazyLock;
use std::thread;

use kerf_rdna3::kernels::{self, Case};

use crate::llvm::{self, Built};

const LEVELS: [&str; 2] = ["-O2", "-O0"];

/// By the kernel's name and the level of optimization.
static OBJECTS: LazyLock<BTreeMap<(String, &str), Built>> = LazyLock::new(|| {
    let mut cases = kernels::all();
    cases.dedup_by_key(|case| case.source());
    let share = cases.len().div_ceil(thread::available_parallelism().unwrap().get());
    thread::scope(|scope| {
        let compile_all = |cases: &[Case]| cases.iter().flat_map(compile).collect::<Vec<_>>();
        let workers: Vec<_> = cases.chunks(share).map(|cases| scope.spawn(move || compile_all(cases))).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
});

fn compile(case: &Case) -> [((String, &'static str), Built); 2] {
    let directory = tempfile::tempdir().unwrap();
    let (module, object) = (directory.path().join("kernel.bc"), directory.path().join("kernel.o"));
    let flags = ["-O2", "-c", "-emit-llvm", "-o"];
    llvm::run(Command::new("clang-22").args(case.clang_flags()).arg(case.source()).args(flags).arg(&module));
    LEVELS.map(|level| {
        llvm::run(
            Command::new("llc-22").args([level, "-mcpu=gfx1100", "-filetype=obj", "-o"]).arg(&object).arg(&module),
        );
        ((case.job.kernel.clone(), level), llvm::link(&object))
    })
}

#[test]
fn kernels_give_the_results_of_the_cpu() {
    for case in kernels::all() {
        for level in LEVELS {
            if let Err(fault) = case.run(&OBJECTS[&(case.job.kernel.clone(), level)].linked) {
                panic!("{} {level}: {fault}", case.name);
            }
        }
    }
}

#[test]
fn the_checker_accepts_the_code() {
    for (key, built) in &*OBJECTS {
        assert_eq!(kerf_rdna3::check(&built.linked).unwrap(), [], "{key:?}");
        assert_eq!(kerf_rdna3::check(&built.relocatable).unwrap(), [], "{key:?}");
    }
}

/// The waits that order memory, or that serve callers in other objects, guard no register. They are told apart by the
/// disassembly, so that the checker has no say in what it must find.
fn guards_a_register(disassembly: &[&str], address: u64) -> bool {
    const AFTER_FENCE: [&str; 5] = ["s_barrier", "s_waitcnt_vscnt", "buffer_gl", "global_atomic", "s_setpc_b64"];
    let comment = format!("// {address:012X}:");
    let line = disassembly.iter().position(|line| line.contains(&comment)).expect("the wait is disassembled");
    let is_entry = disassembly[line - 1].ends_with(">:");
    !is_entry && !AFTER_FENCE.iter().any(|mnemonic| disassembly[line + 1].trim().starts_with(mnemonic))
}

#[test]
fn the_checker_notices_each_removed_wait() {
    let mut removed = 0;
    for (key, Built { linked, .. }) in &*OBJECTS {
        let disassembly = llvm::disassemble(linked);
        let disassembly: Vec<_> = disassembly.lines().collect();
        for wait in kerf_rdna3::waits(linked).unwrap() {
            // Clang emits each kernel's body a second time, as a device function.
            let is_copy = wait.place.function.starts_with("__clang_ocl_kern_imp_");
            if !is_copy && guards_a_register(&disassembly, wait.place.address) {
                assert_ne!(kerf_rdna3::check(&wait.removed_from(linked)).unwrap(), [], "{key:?} {:x?}", wait.place);
                removed += 1;
            }
        }
    }
    assert!(removed > 500, "only {removed} waits were tried");
}

#[test]
fn metadata_gives_the_layout_of_the_arguments() {
    let kernels = kerf_rdna3::metadata(&OBJECTS[&("arguments".to_owned(), "-O2")].relocatable).unwrap();
    let explicit = kernels[0].arguments.iter().filter(|argument| !argument.is_hidden());
    let layout: Vec<_> = explicit.map(|argument| (argument.offset, argument.size)).collect();
    assert_eq!(layout, [(0, 1), (8, 32), (40, 2), (48, 8), (56, 8), (64, 8)]);
}
