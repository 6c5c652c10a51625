//! `debug/*.c` and `debug/*.cpp`: programs that gdb runs, with the commands of their `// gdb:` lines.
//!
//! The text of each `// shows:` line must be in its output, in order, with `*` for anything within a line. A line with
//! `// unoptimized:` counts only there. `watch.py` adds the command `watch-values`.

use std::process::{Command, Stdio};

use kerf_codegen::{Format, Options};
use libtest_mimic::{Failed, Trial};
use xshell::{Shell, cmd};

use crate::machine::{BUILDS, Build, MACHINES, Machine};
use crate::{File, Outcome, compile};

const EXTENSION: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/harness/watch.py");

pub fn trials(file: &File) -> Vec<Trial> {
    // The other ways to link are tried on the host alone.
    let builds = |index| if index == 0 { BUILDS } else { &BUILDS[..2] };
    let trial = |machine: &'static Machine, build: &'static Build| {
        file.trial(&format!("{} {}", machine.name, build.name), |file| check(file, machine, build))
    };
    file.machines(MACHINES)
        .into_iter()
        .zip(0..)
        .flat_map(|(machine, index)| builds(index).iter().map(move |build| trial(machine, build)))
        .collect()
}

fn check(file: &File, machine: &Machine, build: &Build) -> Outcome {
    let module = crate::c::ir(file, machine, build)?;
    let (shell, _directory) = machine.link(&module, build)?;
    let image = if shell.path_exists("test.so") { "test.so" } else { "a.out" };
    let verdict = cmd!(shell, "llvm-dwarfdump-22 --verify {image}").ignore_status().read()?;
    assert!(verdict.ends_with("No errors."), "{verdict}");
    compare_objects(&shell, &module, &Options { format: Format::Object, ..machine.options_for(build) })?;

    let output = debug(&shell, file, machine)?;
    let mut expected: Vec<_> = file.directives("shows").collect();
    expected.extend(file.directives("unoptimized").filter(|_| !build.optimize));
    expected.sort_unstable();
    let mut lines = output.lines();
    match expected.into_iter().find(|(_, pattern)| !lines.any(|line| is_shown(pattern, line))) {
        Some((line, pattern)) => Err(format!("line {line}: `{pattern}` is not shown in:\n{output}").into()),
        None => Ok(()),
    }
}

fn is_shown(pattern: &str, line: &str) -> bool {
    pattern.split('*').try_fold(line, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

/// Bitcode gives the same object as text, and no debug information gives the same code.
fn compare_objects(shell: &Shell, text: &[u8], options: &Options) -> Outcome {
    let object = compile(text, options)?;
    assert!(compile(&crate::bitcode(text)?, options)? == object, "text and bitcode give other objects");
    let plain = compile(text, &Options { debug_info: false, ..options.clone() })?;
    let contents = |object| cmd!(shell, "llvm-objdump-22 --full-contents -").stdin(object).read();
    let (object, plain) = (contents(&object)?, contents(&plain)?);
    let sections = |dump: &str| -> Vec<String> {
        let is_loaded = |section: &&str| {
            ![".debug_", ".group", ".rela", ".symtab", ".strtab"].iter().any(|name| section.starts_with(name))
        };
        dump.split("Contents of section ").filter(is_loaded).map(|section| section.trim_end().to_owned()).collect()
    };
    assert!(object.contains(".debug_info") && !plain.contains(".debug_info"));
    assert!(sections(&object) == sections(&plain), "debug information changes the code");
    Ok(())
}

/// All that gdb prints. The program is stopped at `main` when the file's commands start.
fn debug(shell: &Shell, file: &File, machine: &Machine) -> Result<String, Failed> {
    let mut script = format!("source {EXTENSION}\nset width 0\nset breakpoint pending on\ntbreak main\n");
    let mut emulator = None;
    if let [program, flag, root] = machine.emulator {
        let mut command = Command::new(program);
        command.args([flag, root, "-g", "socket", "./a.out"]).current_dir(shell.current_dir()).stderr(Stdio::null());
        emulator = Some(command.spawn()?);
        script += &format!("set sysroot {root}\nshell until [ -S socket ]; do sleep 0.05; done\n");
        script += "target remote socket\ncontinue\n";
    } else {
        script += "run\n";
    }
    script.extend(file.directives("gdb").flat_map(|(_, command)| [command, "\n"]));
    shell.write_file("script", script)?;
    let output = cmd!(shell, "timeout 300 gdb-multiarch --batch --nx -x script a.out").ignore_status().output();
    if let Some(mut emulator) = emulator {
        emulator.kill().and_then(|()| emulator.wait())?;
    }
    let output = output?;
    Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}
