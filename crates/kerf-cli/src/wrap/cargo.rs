//! `kerf cargo`. Cargo calls this program in place of `rustc`, which is then told to leave code generation to the
//! linker, and to call this program as the linker too.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use super::{archive, call, capture, hand_over, linker};
use crate::{Failure, Outcome};

/// The names of the links to this program by which it knows its role.
pub const COMPILER_NAME: &str = "kerf-rustc";
pub const LINKER_NAME: &str = "kerf-linker";
/// The variable that names the linker which Cargo's settings asked for.
pub const REAL_LINKER: &str = "KERF_LINKER";

/// Runs Cargo, with a target directory of its own so that ordinary builds are not disturbed.
pub fn run(arguments: &[OsString]) -> Outcome {
    let target = target_directory(arguments)?.join("kerf");
    let link = |name| {
        make_link(&target, name)
            .map_err(|error| Failure::new(format_args!("cannot write in {}: {error}", target.display())))
    };
    let (compiler, linker) = (link(COMPILER_NAME)?, link(LINKER_NAME)?);
    // Cargo does not wrap `rustdoc`, which links the examples in documentation.
    let mut rustdoc_flags: Vec<OsString> =
        env::var("RUSTDOCFLAGS").unwrap_or_default().split_whitespace().map(Into::into).collect();
    rustdoc_flags.extend(bitcode_flags(&linker));
    let mut cargo = Command::new("cargo");
    cargo.args(arguments).env("CARGO_TARGET_DIR", &target).env("RUSTC_WRAPPER", compiler);
    hand_over(cargo.env("CARGO_ENCODED_RUSTDOCFLAGS", rustdoc_flags.join("\x1f".as_ref())))
}

fn target_directory(arguments: &[OsString]) -> Outcome<PathBuf> {
    if let Some(directory) = env::var_os("CARGO_TARGET_DIR") {
        return std::path::absolute(directory).map_err(Failure::new);
    }
    let own = arguments.iter().take_while(|&word| word != "--").filter_map(|word| word.to_str());
    let mut words = own.flat_map(|word| word.splitn(2, '=')).skip_while(|&word| word != "--manifest-path");
    let mut locate = Command::new("cargo");
    locate.args(["locate-project", "--workspace", "--message-format=plain"]).args(words.next()).args(words.next());
    let manifest = OsString::from_vec(capture(&mut locate)?.trim_ascii_end().to_vec());
    Ok(Path::new(&manifest).with_file_name("target"))
}

/// Makes or renews a symbolic link to this program.
fn make_link(directory: &Path, name: &str) -> io::Result<PathBuf> {
    let (program, link) = (env::current_exe()?, directory.join(name));
    fs::create_dir_all(directory)?;
    tempfile::Builder::new().make_in(directory, |path| std::os::unix::fs::symlink(&program, path))?.persist(&link)?;
    Ok(link)
}

fn bitcode_flags(linker: &Path) -> [OsString; 2] {
    ["-Clinker-plugin-lto".into(), ["-Clinker=".as_ref(), linker.as_os_str()].join("".as_ref())]
}

/// Runs the compiler. `arguments` are this program's path, the compiler's, and the compiler's arguments.
pub fn rustc(arguments: &[OsString]) -> Outcome {
    let [own_path, compiler, arguments @ ..] = arguments else {
        return Err(Failure::new("expected the path of rustc"));
    };
    let values = |flag: &'static str| {
        let spaced = arguments.windows(2).filter(move |pair| pair[0] == flag).filter_map(|pair| pair[1].to_str());
        spaced.chain(
            arguments.iter().filter_map(move |word| word.to_str()?.strip_prefix(flag).filter(|rest| !rest.is_empty())),
        )
    };
    let setting = |name| values("-C").filter_map(|setting| setting.strip_prefix(name)).next_back();
    let mut command = Command::new(compiler);
    command
        .args(arguments)
        .args(bitcode_flags(&Path::new(own_path).with_file_name(LINKER_NAME)))
        .arg("-Cembed-bitcode=yes");
    command.envs(setting("linker=").map(|linker| (REAL_LINKER, linker)));
    // Only across a whole program does `rustc` run all of LLVM's optimizations before it writes bitcode.
    let is_whole_program = values("--crate-type").all(|kind| matches!(kind, "bin" | "cdylib" | "staticlib"));
    let is_dynamic = setting("prefer-dynamic").is_some();
    let is_optimized = setting("opt-level=").is_some_and(|level| level != "0");
    if is_optimized && is_whole_program && !is_dynamic {
        command.arg("-Clto=fat");
    }
    let is_archive = values("--crate-type").any(|kind| kind == "staticlib");
    let (true, Some(directory), Some(name)) = (is_archive, values("--out-dir").last(), values("--crate-name").last())
    else {
        return hand_over(&mut command);
    };
    // No linker sees a static library.
    call(&mut command)?;
    let archive = Path::new(directory).join(format!("lib{name}{}.a", setting("extra-filename=").unwrap_or_default()));
    if archive.exists() {
        archive::compile(&archive, &archive, &linker::options(is_optimized, true)).map(drop)
    } else {
        Ok(())
    }
}
