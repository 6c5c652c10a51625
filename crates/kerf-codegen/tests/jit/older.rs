//! IR as older front ends write it: with typed pointers, dropped constant expressions and undeclared intrinsics.

use std::ffi::c_char;

use kerf_codegen::jit::Jit;
use kerf_codegen::{Format, Options, compile};
use xshell::cmd;

use crate::{add, call, scratch};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests");
const TYPED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/jit/typed.ll");

/// What clang 13 makes of a file, in text and in bitcode.
fn from_clang(arguments: &[&str]) -> [Vec<u8>; 2] {
    let (shell, _directory) = scratch();
    ["-S", "-c"].map(|form| cmd!(shell, "clang-13 -w {form} -emit-llvm {arguments...} -o -").output().unwrap().stdout)
}

fn run_main(module: &[u8]) -> i32 {
    let jit = Jit::new().unwrap();
    add(&jit, module);
    let main: extern "C" fn(i32, *const *const c_char) -> i32 =
        unsafe { std::mem::transmute(jit.address("main").unwrap()) };
    main(1, [c"test".as_ptr(), std::ptr::null()].as_ptr())
}

#[test]
fn typed_pointers_and_old_expressions_run() {
    let [_, bitcode] = from_clang(&[TYPED]);
    assert_eq!((run_main(&std::fs::read(TYPED).unwrap()), run_main(&bitcode)), (0, 0));
}

#[test]
fn programs_run_from_clang_13() {
    for program in ["assembly.c", "calls.c", "exceptions.cpp"] {
        assert_eq!(from_clang(&["-O2", &format!("{TESTS}/c/{program}")]).map(|module| run_main(&module)), [0, 0]);
    }
}

#[test]
fn debug_intrinsics_in_text_give_what_those_in_bitcode_do() {
    let options = Options { format: Format::Object, ..Options::default() };
    let objects = from_clang(&["-O2", "-g", &format!("{TESTS}/debug/values.c")]);
    let [text, bitcode] = objects.map(|module| compile(&module, &options).unwrap().to_bytes().unwrap());
    assert!(text == bitcode && text.windows(10).any(|name| name == b".debug_loc"));
}

#[test]
fn what_llvmlite_prints_runs() {
    let module = r#"target triple = "unknown-unknown-unknown"
        target datalayout = ""
        define i64 @"f"(i64 %".1") {
        "first block":
          %".3" = call i64 @"llvm.ctpop.i64"(i64 %".1")
          %".4" = insertelement <2 x i64> <i64 0, i64 -1>, i64 %".3", i32 0
          %".5" = bitcast <2 x i64> %".4" to <16 x i8>
          %".6" = call i32 @"llvm.x86.sse2.pmovmskb.128"(<16 x i8> %".5")
          %".7" = zext i32 %".6" to i64
          %".8" = add i64 %".7", %".3"
          ret i64 %".8"
        }"#;
    let jit = Jit::new().unwrap();
    add(&jit, module);
    assert_eq!(call(&jit, "f", 7), 0xff03);
    assert!(compile(module.as_bytes(), &Options::default()).is_ok());
}

#[test]
#[cfg(feature = "aarch64")]
fn neon_loads_are_known_by_their_typed_names() {
    let module = "target triple = \"aarch64\"
        declare { <4 x i32>, <4 x i32> } @llvm.aarch64.neon.ld2.v4i32.p0v4i32(<4 x i32>*)
        define { <4 x i32>, <4 x i32> } @f(<4 x i32>* %p) {
          %pair = call { <4 x i32>, <4 x i32> } @llvm.aarch64.neon.ld2.v4i32.p0v4i32(<4 x i32>* %p)
          ret { <4 x i32>, <4 x i32> } %pair
        }";
    let text = compile(module.as_bytes(), &Options::default()).unwrap().to_bytes().unwrap();
    assert!(String::from_utf8(text).unwrap().contains("\tld2"));
}
