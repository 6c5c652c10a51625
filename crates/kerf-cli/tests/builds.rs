//! Kerf among the tools of a large build: caches, remote compilers, jobservers and Cargo's profiles.

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;

use tempfile::TempDir;
use xshell::{Cmd, Shell, cmd};

const KERF: &str = env!("CARGO_BIN_EXE_kerf");
const TWICE: (&str, &str) = ("twice.c", "int twice(int x) { return 2 * x; }");
const MANIFEST: &str = "package = { name = 'demo', edition = '2024' }\nworkspace = {}\n";

/// A shell in a new directory that holds these files and a link called `kerf-cc`.
fn shell_with(files: &[(&str, &str)]) -> (Shell, TempDir) {
    let (shell, directory) = (Shell::new().unwrap(), tempfile::tempdir().unwrap());
    shell.change_dir(directory.path());
    files.iter().for_each(|(name, text)| shell.write_file(name, text).unwrap());
    std::os::unix::fs::symlink(KERF, directory.path().join("kerf-cc")).unwrap();
    (shell, directory)
}

fn cargo<'a>(shell: &'a Shell, arguments: &[&str]) -> Cmd<'a> {
    let inherited = ["CARGO_TARGET_DIR", "CARGO_INCREMENTAL", "RUSTC_WRAPPER", "RUSTFLAGS"];
    inherited.iter().fold(cmd!(shell, "{KERF} cargo {arguments...} --quiet"), Cmd::env_remove)
}

fn find(shell: &Shell, directory: &str, pattern: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        cmd!(shell, "find {directory} -name {pattern}").read().unwrap().lines().map(PathBuf::from).collect();
    paths.sort();
    paths
}

/// A server of sccache's with a port and a cache of its own.
struct Sccache<'a>(&'a Shell);

impl<'a> Sccache<'a> {
    fn start(shell: &'a Shell) -> Self {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        shell.write_file("sccache.toml", "").unwrap();
        shell.set_var("SCCACHE_CONF", shell.current_dir().join("sccache.toml"));
        shell.set_var("SCCACHE_SERVER_PORT", port.to_string());
        shell.set_var("SCCACHE_DIR", shell.current_dir().join("cache"));
        cmd!(shell, "sccache --start-server").run().unwrap();
        Self(shell)
    }

    fn hits(&self, language: &str) -> Option<u64> {
        let text = cmd!(self.0, "sccache --show-stats --stats-format=json").read().unwrap();
        serde_json::from_str::<serde_json::Value>(&text).unwrap()["stats"]["cache_hits"]["counts"][language].as_u64()
    }
}

impl Drop for Sccache<'_> {
    fn drop(&mut self) {
        _ = cmd!(self.0, "sccache --stop-server").output();
    }
}

#[test]
fn sccache_keeps_the_objects_of_kerf_cc() {
    let (shell, directory) = shell_with(&[TWICE]);
    let (server, compiler) = (Sccache::start(&shell), directory.path().join("kerf-cc"));
    cmd!(shell, "{compiler} -O2 -c twice.c -o direct.o").run().unwrap();
    for hits in [None, Some(1)] {
        shell.remove_path("twice.o").unwrap();
        cmd!(shell, "sccache {compiler} -O2 -c twice.c -o twice.o").run().unwrap();
        assert_eq!(server.hits("C/C++"), hits);
        assert!(shell.read_binary_file("twice.o").unwrap() == shell.read_binary_file("direct.o").unwrap());
    }
}

#[test]
fn sccache_keeps_the_libraries_of_kerf_cargo() {
    let (shell, _directory) = shell_with(&[
        ("Cargo.toml", MANIFEST),
        ("src/lib.rs", "#[inline(never)] pub fn twice(x: u32) -> u32 { 2 * x }"),
        ("src/main.rs", "fn main() { println!(\"{}\", demo::twice(21)) }"),
    ]);
    let server = Sccache::start(&shell);
    for hits in [None, Some(1)] {
        shell.remove_path("target").unwrap();
        assert_eq!(cargo(&shell, &["run", "--release"]).env("RUSTC_WRAPPER", "sccache").read().unwrap(), "42");
        assert_eq!(server.hits("Rust"), hits);
    }
}

/// The script stands in for `ssh`, and starts the server on this machine.
#[test]
fn distcc_runs_kerf_cc_on_its_server() {
    let remote = "#!/bin/sh\ntouch \"$0.ran\"; exec distccd --inetd --enable-tcp-insecure --log-file \"$0.log\"";
    let (shell, directory) = shell_with(&[TWICE, ("remote", remote)]);
    // Under root, the server becomes another user.
    cmd!(shell, "chmod a+rwx . remote").run().unwrap();
    shell.create_dir("bin").unwrap();
    shell.copy_file(KERF, "bin/kerf-cc").unwrap();
    shell.set_var("DISTCC_SSH", directory.path().join("remote"));
    shell.set_var("DISTCC_DIR", directory.path());
    shell.set_var("DISTCC_HOSTS", "@server.invalid");
    shell.set_var("DISTCC_FALLBACK", "0");
    let compiler = directory.path().join("bin/kerf-cc");
    cmd!(shell, "distcc {compiler} -O2 -c twice.c -o twice.o").run().unwrap();
    assert!(shell.path_exists("remote.ran"));
    assert!(cmd!(shell, "llvm-readelf-22 --string-dump=.comment twice.o").read().unwrap().contains("Kerf"));
}

#[test]
fn threads_come_from_the_jobserver_and_go_back() {
    let function = |index| format!("define i32 @f{index}(i32 %x) {{\n%y = mul i32 %x, {index}\nret i32 %y\n}}\n");
    let (shell, directory) = shell_with(&[("many.ll", &(0..5000).map(function).collect::<String>())]);
    for idle in [0, 2] {
        let server = jobserver::Client::new(idle).unwrap();
        let mut command = std::process::Command::new("strace");
        command.args(["-f", "-e", "trace=clone,clone3", "-o", "calls", KERF, "many.ll"]).current_dir(directory.path());
        server.configure_make(&mut command);
        assert!(command.status().unwrap().success());
        assert_eq!(shell.read_file("calls").unwrap().matches("CLONE_THREAD").count(), idle);
        assert_eq!(server.available().unwrap(), idle);
    }
}

#[test]
fn cargo_vectorizes_a_library_and_compiles_it_once() {
    let library = "#[inline(never)] pub fn sum(all: &[u32]) -> u32 { all.iter().fold(0, |sum, x| sum ^ x) }";
    let program = |last| format!("fn main() {{ println!(\"{{}}\", demo::sum(&Vec::from_iter(1..={last}))) }}");
    let (shell, _directory) =
        shell_with(&[("Cargo.toml", MANIFEST), ("src/lib.rs", library), ("src/main.rs", &program(100))]);
    assert_eq!(cargo(&shell, &["run", "--release"]).read().unwrap(), "100");
    let [archive] = &find(&shell, "target/kerf/release", "*.kerf.a")[..] else { panic!("there is one library") };
    let code = cmd!(shell, "llvm-objdump-22 -d {archive}").read().unwrap();
    assert!(code.contains("%xmm") || code.contains(".16b"), "{code}");
    let date = || shell.current_dir().join(archive).metadata().unwrap().modified().unwrap();
    let before = date();
    shell.write_file("src/main.rs", program(102)).unwrap();
    assert_eq!(cargo(&shell, &["run", "--release"]).read().unwrap(), "103");
    assert_eq!(date(), before);
    for kind in ["thin", "fat"] {
        let run = cargo(&shell, &["run", "--release"]).env("CARGO_PROFILE_RELEASE_LTO", kind);
        assert_eq!(run.read().unwrap(), "103");
    }
}

#[test]
fn an_incremental_build_compiles_the_units_that_changed() {
    let program = |number| {
        format!(
            "mod a {{ pub fn f() -> u8 {{ {number} }} }}\nmod b {{ pub fn f() -> u8 {{ 1 }} }}\nfn main() {{ println!(\"{{}}\", a::f() + b::f()) }}"
        )
    };
    let (shell, _directory) = shell_with(&[("Cargo.toml", &format!("{MANIFEST}profile.dev.debug = false"))]);
    let [before, after] = [1, 2].map(|number| {
        shell.write_file("src/main.rs", program(number)).unwrap();
        assert_eq!(cargo(&shell, &["run"]).read().unwrap(), (number + 1).to_string());
        find(&shell, "target/kerf/debug/incremental/kerf", "*.o")
    });
    assert!(before.len() > 2 && before.len() == after.len());
    assert_eq!(after.iter().filter(|object| !before.contains(object)).count(), 1);
}
