//! What modules cost the process, and what a `fork` does to them.

use kerf_codegen::jit::{Image, Jit};
use kerf_codegen::{Options, compile};

use crate::{HOT, add, adder, alone, call};

fn mappings() -> Vec<String> {
    std::fs::read_to_string("/proc/self/maps").unwrap().lines().map(str::to_owned).collect()
}

fn kilobytes(field: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/smaps_rollup").unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    value.trim_matches(|letter: char| !letter.is_ascii_digit()).parse().unwrap()
}

#[test]
fn images_share_mappings_of_which_none_is_writable_and_executable() {
    alone("memory::images_share_mappings_of_which_none_is_writable_and_executable", || {
        let object = compile(adder("f", 1).as_bytes(), &Options::for_this_process()).unwrap().to_bytes().unwrap();
        let before = mappings().len();
        let images: Vec<_> = (0..40_000).map(|_| unsafe { Image::load(&object, |_| None) }.unwrap()).collect();
        assert!(mappings().len() < before + 100);
        assert!(!mappings().iter().any(|line| line.split(' ').nth(1).unwrap().contains("wx")));
        for image in images {
            let f: extern "C" fn(i64) -> i64 = unsafe { std::mem::transmute(image.symbol("f").unwrap()) };
            assert_eq!(f(1), 2);
        }
        assert!(mappings().len() < before + 10);
    });
}

#[test]
fn removed_memory_goes_back_and_comes_again_as_zeros() {
    alone("memory::removed_memory_goes_back_and_comes_again_as_zeros", || {
        let jit = Jit::new().unwrap();
        add(&jit, "@pin = global i8 0");
        let text = "x".repeat(100_000);
        let module =
            |n| format!("@text{n} = constant [100000 x i8] c\"{text}\" @data{n} = global [9999 x i8] zeroinitializer");
        for _ in 0..2 {
            let before = kilobytes("Pss_Shmem:");
            let modules: Vec<_> = (0..40).map(|n| add(&jit, &module(n))).collect();
            assert!(kilobytes("Pss_Shmem:") > before + 3500);
            for n in 0..40 {
                let data = unsafe { &mut *jit.address(&format!("data{n}")).unwrap().cast_mut().cast::<[u8; 9999]>() };
                assert_eq!(std::mem::replace(data, [1; 9999]), [0; 9999]);
            }
            unsafe { jit.remove_together(&modules) }.unwrap();
            assert!(kilobytes("Pss_Shmem:") < before + 500);
        }
    });
}

#[test]
fn a_module_may_be_large_and_highly_aligned() {
    let jit = Jit::new().unwrap();
    add(&jit, &("@big = global [1000000000 x i8] zeroinitializer, align 1048576\n".to_owned() + &adder("f", 1)));
    assert_eq!((jit.address("big").unwrap() as usize % (1 << 20), call(&jit, "f", 1)), (0, 2));
    let refusal = unsafe { jit.add("@huge = global [3000000000 x i8] zeroinitializer") }.unwrap_err();
    assert_eq!(refusal.to_string(), "cannot load a module of about 2 GiB or more");
}

#[test]
fn after_a_fork_each_process_has_its_own_code() {
    alone("memory::after_a_fork_each_process_has_its_own_code", || unsafe {
        let jit = Jit::new().unwrap();
        let (kept_by_child, kept_by_parent) = (add(&jit, &adder("a", 1)), add(&jit, &adder("b", 2)));
        jit.add_with(&adder("f", 3), HOT).unwrap();
        let (mut waits, signal) = std::io::pipe().unwrap();
        let child = libc::fork();
        let (other, own, number) = if child == 0 { (kept_by_parent, "a", 100) } else { (kept_by_child, "b", 200) };
        let change = || {
            jit.remove(other).unwrap();
            jit.add_with(&(adder("f", number) + &adder("g", number)), HOT).unwrap();
        };
        let results = || [own, "f", "g"].map(|name| call(&jit, name, 0));
        if child == 0 {
            drop(signal);
            std::io::Read::read_to_end(&mut waits, &mut Vec::new()).unwrap();
            change();
            libc::_exit((results() != [1, 100, 100]).into());
        }
        change();
        drop(signal);
        let mut status = -1;
        libc::waitpid(child, &mut status, 0);
        assert_eq!((status, results()), (0, [2, 200, 200]));
    });
}
