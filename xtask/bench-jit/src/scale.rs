//! What many functions cost Kerf, when each is a module of its own.

use std::ffi::c_void;
use std::hint::black_box;
use std::panic::{catch_unwind, resume_unwind};

use kerf_codegen::jit::ModuleId;

use crate::kerf::Kerf;
use crate::{Code, Compiler, cpu_time};

const THROWS: usize = 2000;
const CROSSED: &str = "declare void @throw()  define i8 @crossed() { call void @throw()  ret i8 0 }";

/// The memory of the process, with pages that are mapped twice counted once.
fn resident_bytes() -> f64 {
    let rollup = std::fs::read_to_string("/proc/self/smaps_rollup").unwrap();
    let line = rollup.lines().find(|line| line.starts_with("Pss:")).unwrap();
    1024.0 * line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap()
}

extern "C-unwind" fn throw() {
    resume_unwind(Box::new(()))
}

/// Prints a row. It needs a process of its own, whose allocator has nothing to reuse.
pub fn measure(count: usize, redefinable: bool) {
    let mut kerf = Kerf::new(true);
    kerf.jit.define("throw", throw as *const c_void).unwrap();
    unsafe { kerf.jit.add(CROSSED) }.unwrap();
    kerf.mode.redefinable = redefinable;
    let mut modules = black_box(vec![ModuleId::from_bits(1); count]);
    let before = resident_bytes();
    let adding = cpu_time(|| {
        for (index, module) in modules.iter_mut().enumerate() {
            let name = format!("f{index}");
            *module = kerf.add(&name, 3, index as i64);
            let code: Code = unsafe { std::mem::transmute(kerf.jit.address(&name).unwrap()) };
            assert_eq!(code(std::ptr::null_mut(), 1), 1001 + 2 * index as i64);
        }
    });
    let bytes = (resident_bytes() - before) / count as f64;
    let crossed: extern "C-unwind" fn() -> i8 = unsafe { std::mem::transmute(kerf.jit.address("crossed").unwrap()) };
    let throwing = cpu_time(|| (0..THROWS).for_each(|_| _ = catch_unwind(|| crossed()).unwrap_err()));
    let removing = cpu_time(|| modules.iter().for_each(|&module| unsafe { kerf.jit.remove(module) }.unwrap()));
    let [adding, removing, throwing] =
        [(adding, count), (removing, count), (throwing, THROWS)].map(|(all, n)| 1e6 * all / n as f64);
    let kind = if redefinable { "yes" } else { "no" };
    println!("| {count} | {kind} | {bytes:.0} | {adding:.1} µs | {removing:.2} µs | {throwing:.1} µs |");
}
