//! The chores of the C library and the Python package.

use std::os::unix::fs::PermissionsExt;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools;

const ENVIRONMENT: &str = "target/python";

/// The cargo that maturin gets. Building one package would compile Kerf again, with fewer features of the crates that
/// it shares, so this names the library that the tests have built.
const REUSING_CARGO: &str = r#"#!/bin/sh
[ "$1" = rustc ] && set -- test --workspace --profile quick --no-run --message-format json-render-diagnostics
exec "$REAL_CARGO" "$@"
"#;

pub fn write_header(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo install cbindgen@^0.29 --debug --root target/tools").run()?;
    let _inside = shell.push_dir("bindings/c");
    Ok(cmd!(shell, "../../target/tools/bin/cbindgen --config header.toml --output include/kerf.h src/lib.rs").run()?)
}

pub fn test_python(shell: &Shell) -> Result<()> {
    tools::install(shell, tools::FOR_PYTHON)?;
    let programs = shell.current_dir().join(ENVIRONMENT).join("bin");
    let (python, cargo) = (programs.join("python"), programs.join("reusing-cargo"));
    if !python.exists() {
        cmd!(shell, "python3 -m venv {ENVIRONMENT}").run()?;
    }
    let install = || cmd!(shell, "{python} -m pip install --quiet --disable-pip-version-check --no-compile");
    install().args(["mypy", "pytest", "ruff"]).run()?;
    cmd!(shell, "{python} -m ruff check --no-cache .").run()?;
    cmd!(shell, "{python} -m ruff format --no-cache --check bindings").run()?;
    cmd!(shell, "{python} -m mypy --strict --cache-dir {ENVIRONMENT}/mypy bindings/python/kerf").run()?;

    shell.write_file(&cargo, REUSING_CARGO)?;
    std::fs::set_permissions(&cargo, PermissionsExt::from_mode(0o755))?;
    install().arg("./bindings/python").env("REAL_CARGO", env!("CARGO")).env("CARGO", cargo).run()?;
    Ok(cmd!(shell, "{python} -I -m pytest --quiet -p no:cacheprovider bindings/python/tests").run()?)
}
