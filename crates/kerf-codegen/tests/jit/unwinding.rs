//! Exceptions pass through modules while others come and go.

use std::ffi::c_void;
use std::panic::{catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use kerf_codegen::jit::Jit;
use xshell::cmd;

use crate::{HOT, add, adder, call, caller, scratch};

extern "C-unwind" fn throw(x: i64) -> i64 {
    resume_unwind(Box::new(x))
}

fn thrown(jit: &Jit, name: &str, argument: i64) -> i64 {
    *catch_unwind(std::panic::AssertUnwindSafe(|| call(jit, name, argument))).unwrap_err().downcast().unwrap()
}

#[test]
fn a_panic_crosses_many_modules_while_others_come_and_go() {
    let (jit, is_done) = (Jit::new().unwrap(), AtomicBool::new(false));
    jit.define("f0", throw as *const c_void).unwrap();
    let filler = |name: &str, count: i64| (0..count).map(|n| adder(&format!("{name}_{n}"), n)).collect::<String>();
    let mut gaps = Vec::new();
    for n in 1..=100 {
        let module = filler(&format!("near{n}"), n % 3) + &caller(&format!("f{n}"), &format!("f{}", n - 1));
        unsafe { jit.add_with(&module, HOT) }.unwrap();
        gaps.push(add(&jit, &filler(&format!("gap{n}"), n % 7)));
    }
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(SeqCst) {
                assert_eq!(thrown(&jit, "f100", 7), 7);
            }
        });
        for round in 0..400 {
            let gap = &mut gaps[round * 37 % 100];
            unsafe { jit.remove(*gap) }.unwrap();
            *gap = add(&jit, &(filler(&format!("new{round}"), round as i64 % 5) + &caller(&format!("g{round}"), "f9")));
            assert_eq!(thrown(&jit, &format!("g{round}"), 8), 8);
        }
        is_done.store(true, SeqCst);
    });
}

#[test]
fn one_module_catches_what_another_throws() {
    let (shell, _directory) = scratch();
    let compile = |source: &str| {
        let source = format!("struct Fault {{ long code; }}; extern \"C\" {{ {source} }}");
        cmd!(shell, "clang-22 -O1 -c -emit-llvm -xc++ - -o -").stdin(source).output().unwrap().stdout
    };
    let jit = Jit::new().unwrap();
    add(&jit, &compile("long fail(long x) { throw Fault{x}; }"));
    let catcher =
        "long NAME(long x) { try { return fail(x); } catch (int) { return 0; } catch (Fault &f) { return -f.code; } }";
    // The second is too large to share a region.
    for (name, padding) in [("small", 1), ("large", 5_000_000)] {
        let source = format!("long fail(long); char {name}_padding[{padding}]; {}", catcher.replace("NAME", name));
        add(&jit, &compile(&source));
        assert_eq!(call(&jit, name, 5), -5);
    }
}
