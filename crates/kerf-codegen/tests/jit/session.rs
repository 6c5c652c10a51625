//! Names, and what adding, redefining and removing modules does to them.

use std::ffi::c_void;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

use kerf_codegen::jit::{Error, Image, Jit, Settings};
use kerf_codegen::{Compiler, Format, Options, compile};
use xshell::cmd;

use crate::{HOT, QUICK, add, adder, call, caller, scratch};

extern "C" fn triple(x: i64) -> i64 {
    3 * x
}

#[test]
fn modules_use_earlier_ones_the_host_and_the_process() {
    let jit = Jit::new().unwrap();
    jit.define("triple", triple as *const c_void).unwrap();
    add(&jit, &caller("first", "triple"));
    add(&jit, &caller("a_name_that_is_longer_than_most", "first"));
    add(&jit, &caller("third", "labs"));
    assert_eq!((call(&jit, "a_name_that_is_longer_than_most", 5), call(&jit, "third", -7)), (17, 8));
    assert_eq!((jit.address("labs"), Jit::new().unwrap().address("first")), (None, None));
}

#[test]
fn a_module_that_is_refused_leaves_no_trace() {
    let jit = Jit::new().unwrap();
    add(&jit, &adder("taken", 1));
    let refusal = |module: String| unsafe { jit.add_with(&module, HOT) }.unwrap_err().to_string();
    assert_eq!(refusal(caller("new", "absent")), "undefined symbol `absent`");
    assert!(refusal(adder("new", 1) + &adder("taken", 2)).starts_with("`taken` is already defined"));
    assert!(refusal("define i8 @new() {\n  ret i8 %x\n}".into()).starts_with("<module>:2:10: error: this value"));
    let absolute = "define void @new() { call void asm \"movl $$new, %eax\", \"~{eax}\"() ret void }";
    assert!(refusal(absolute.into()).contains("assumes where it is (R_X86_64_32)"));
    assert!(matches!(jit.define("taken", std::ptr::null()), Err(Error::Duplicate(_))));
    assert_eq!((jit.address("new"), call(&jit, "taken", 1)), (None, 2));
}

#[test]
fn a_module_goes_only_when_no_other_needs_it() {
    let jit = Jit::new().unwrap();
    let (base, user) = (add(&jit, &adder("base", 1)), add(&jit, &caller("user", "base")));
    unsafe {
        assert!(matches!(jit.remove(base), Err(Error::InUse(name)) if name == "base"));
        assert!(matches!(Jit::new().unwrap().remove(user), Err(Error::NoSuchModule)));
        assert_eq!(call(&jit, "user", 0), 2);
        jit.remove(user).unwrap();
        jit.remove(base).unwrap();
        assert_eq!(jit.address("base"), None);
        add(&jit, &adder("base", 5));
        assert!(matches!(jit.remove(base), Err(Error::NoSuchModule)));
    }
    assert_eq!(call(&jit, "base", 0), 5);
}

#[test]
fn a_redefinition_reaches_every_caller() {
    let jit = Jit::new().unwrap();
    let neighbour = "@table = constant ptr @f
        define i64 @neighbour(i64 %x) { %y = call i64 @f(i64 %x)  ret i64 %y }
        define i64 @indirect(i64 %x) { %f = load volatile ptr, ptr @table  %y = call i64 %f(i64 %x)  ret i64 %y }";
    unsafe {
        let old = jit.add_with(&(adder("f", 10) + neighbour), QUICK).unwrap();
        let (user, address) = (add(&jit, &caller("user", "f")), jit.address("f"));
        let new = jit.add_with(&adder("f", 20), HOT).unwrap();
        assert_eq!(["f", "neighbour", "indirect", "user"].map(|name| call(&jit, name, 0)), [20, 20, 20, 21]);
        assert_eq!(jit.address("f"), address);
        assert!(matches!(jit.add(&adder("f", 30)), Err(Error::Duplicate(_))));
        let constructor = "@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @f, ptr null }]";
        assert!(matches!(jit.add_with(&(adder("f", 30) + constructor), HOT), Err(Error::Unsupported(_))));
        jit.remove(old).unwrap();
        assert_eq!((jit.address("neighbour"), call(&jit, "user", 0)), (None, 21));
        assert!(matches!(jit.remove(new), Err(Error::InUse(_))));
        jit.remove_together(&[new, user]).unwrap();
    }
    assert_eq!(jit.address("f"), None);
}

#[test]
fn a_function_is_redefined_while_other_threads_call_it() {
    const VERSIONS: i64 = 300;
    let (jit, published, seen) = (Jit::new().unwrap(), AtomicI64::new(0), [const { AtomicI64::new(0) }; 3]);
    unsafe { jit.add_with(&adder("f", 0), QUICK) }.unwrap();
    add(&jit, &caller("user", "f"));
    let user: extern "C" fn(i64) -> i64 = unsafe { std::mem::transmute(jit.address("user").unwrap()) };
    std::thread::scope(|scope| {
        for seen in &seen {
            scope.spawn(|| {
                while seen.load(SeqCst) < VERSIONS {
                    let (oldest, version) = (published.load(SeqCst), user(-1));
                    assert!(version >= oldest.max(seen.swap(version, SeqCst)) && version <= VERSIONS);
                }
            });
        }
        for version in 1..=VERSIONS {
            unsafe { jit.add_with(&adder("f", version), if version % 2 == 0 { QUICK } else { HOT }) }.unwrap();
            published.store(version, SeqCst);
            // Now and then all callers must get here, so that they cannot miss the whole run.
            while version % 100 == 0 && seen.iter().any(|seen| seen.load(SeqCst) < version) {
                std::thread::yield_now();
            }
        }
    });
}

#[test]
fn threads_add_and_remove_at_once() {
    let jit = &Jit::new().unwrap();
    std::thread::scope(|scope| {
        for thread in 0..4 {
            scope.spawn(move || {
                for round in 0..100 {
                    let name = format!("f{thread}");
                    let module = add(jit, &adder(&name, round));
                    assert_eq!(call(jit, &name, thread), thread + round);
                    unsafe { jit.remove(module) }.unwrap();
                }
            });
        }
    });
}

#[test]
fn variables_are_shared_between_modules() {
    let jit = Jit::new().unwrap();
    let bump = |name: &str, variable: &str| {
        format!("define i64 @{name}(i64 %x) {{ %old = atomicrmw add ptr @{variable}, i64 %x monotonic  ret i64 %old }}")
    };
    add(&jit, &format!("@own = thread_local global i64 7  {}", bump("first", "own")));
    add(&jit, &format!("@own = external thread_local global i64  {}", bump("second", "own")));
    assert_eq!([call(&jit, "first", 1), call(&jit, "second", 1), call(&jit, "first", 1)], [7, 8, 9]);
    assert_eq!(std::thread::scope(|scope| scope.spawn(|| call(&jit, "second", 1)).join().unwrap()), 7);
    for name in ["third", "fourth"] {
        add(&jit, &format!("@inline = linkonce_odr global i64 1  {}", bump(name, "inline")));
    }
    assert_eq!([call(&jit, "third", 1), call(&jit, "fourth", 1)], [1, 2]);
}

#[test]
fn constructors_destructors_and_resolvers_run() {
    static LOG: AtomicI64 = AtomicI64::new(0);
    extern "C" fn log(digit: i64) {
        LOG.store(10 * LOG.load(SeqCst) + digit, SeqCst);
    }
    let (shell, _directory) = scratch();
    let jit = Jit::new().unwrap();
    jit.define("note", log as *const c_void).unwrap();
    let source = "void note(long);
        __attribute__((constructor)) static void begin(void) { note(N); }
        __attribute__((destructor)) static void end(void) { note(N + 3); }
        static long chosen(long x) { return x + N; }
        static void *choose(void) { return chosen; }
        long NAME(long) __attribute__((ifunc(\"choose\")));";
    let modules = ["1", "2", "3"].map(|n| {
        let compiler = cmd!(shell, "clang-22 -O1 -c -emit-llvm -DN={n} -DNAME=f{n} -xc - -o -");
        add(&jit, &compiler.stdin(source).output().unwrap().stdout)
    });
    assert_eq!(call(&jit, "f2", 40), 42);
    unsafe { jit.remove(modules[1]) }.unwrap();
    drop(jit);
    assert_eq!(LOG.load(SeqCst), 123_564);
}

#[test]
fn perf_is_told_on_request() {
    let jit = Jit::with_settings(Settings { perf_map: true, ..Settings::default() }).unwrap();
    add(&jit, &adder("profiled", 1));
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let map = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    let words: Vec<_> = map.lines().last().unwrap().split(' ').collect();
    assert_eq!((words[0], words[2]), (&*format!("{:x}", jit.address("profiled").unwrap() as usize), "profiled"));
}

#[test]
fn an_image_loads_another_compilers_object_and_refuses_damage() {
    let (shell, _directory) = scratch();
    let source = "static long total = 2; long triple(long); long f(long x) { return total += triple(x); }";
    let object = cmd!(shell, "clang-22 -O2 -fPIC -c -xc - -o -").stdin(source).output().unwrap().stdout;
    let load = |object: &[u8]| unsafe { Image::load(object, |_| Some(triple as *const c_void)) };
    let image = load(&object).unwrap();
    let f: extern "C" fn(i64) -> i64 = unsafe { std::mem::transmute(image.symbol("f").unwrap()) };
    assert_eq!((f(1), f(1), image.symbol("total")), (5, 8, None));
    assert!(matches!(load(&object[..100]), Err(Error::Malformed(_))));
    for index in 0..object.len() {
        let mut damaged = object.clone();
        damaged[index] ^= 0x83;
        // It may load or be refused, but must not panic.
        drop(load(&damaged));
    }
}

#[test]
fn a_compiler_that_is_reused_gives_what_a_new_one_does() {
    let options = Options { triple: Some("x86_64-linux-gnu".into()), format: Format::Object, ..Options::default() };
    let compiler = Compiler::new(options.clone());
    let module = |attributes: &str, rest: &str| {
        format!("define i32 @f(i32 %x) {attributes} {{ %y = call i32 @llvm.ctpop.i32(i32 %x)  ret i32 %y }} {rest}")
    };
    let modules = [
        module("", ""),
        module(r#""target-features"="+popcnt""#, ""),
        module(r#""target-features"="+avx2,-popcnt""#, ""),
        module("sspreq", ""),
        module("sspreq", r#"!llvm.module.flags = !{!0} !0 = !{i32 1, !"stack-protector-guard", !"global"}"#),
        module("", "define void @g() { call void @llvm.absent() ret void }"),
    ];
    for module in modules.iter().chain(&modules) {
        let [reused, new] = [compiler.compile(module.as_bytes()), compile(module.as_bytes(), &options)]
            .map(|compiled| compiled.and_then(|mut compiled| compiled.to_bytes()).map_err(|error| error.to_string()));
        assert_eq!(reused, new, "{module}");
    }
}
