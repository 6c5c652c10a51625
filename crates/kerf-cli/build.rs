//! Links the command at a fixed address. Otherwise each start relocates the targets' tables, which takes longer than
//! compiling a small module.

fn main() {
    let is = |variable: &str, value: &str| std::env::var(variable).is_ok_and(|own| own == value);
    let is_static = std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
