//! Measures how compile time and memory grow when the input grows tenfold.

use anyhow::Result;
use xshell::Shell;

use super::shapes::SHAPES;
use super::{KERF, WORK, build, compile_cost};

const SIZES: [usize; 2] = [2_000, 20_000];

/// `flags` are further ones for Kerf, such as a triple.
pub fn run(shell: &Shell, flags: &[String]) -> Result<()> {
    build(shell)?;
    println!("{:28}{:>38}{:>38}", "from 2,000 to 20,000", "-O2: ms, and memory", "-O0: ms, and memory");
    for (name, module) in SHAPES {
        let files = SIZES.map(|size| format!("{WORK}/{}-{size}.ll", name.replace(' ', "-")));
        files.iter().zip(SIZES).try_for_each(|(file, size)| shell.write_file(file, module(size)))?;
        print!("{name:28}");
        for level in ["-O2", "-O0"] {
            let compiler: Vec<_> = [KERF, level, "-j1"].into_iter().chain(flags.iter().map(String::as_str)).collect();
            let cost = |index: usize| compile_cost(shell, &compiler, files[index].as_ref());
            // Not every machine has room for each module, or a way to do what it asks.
            let (Ok(small), Ok(large)) = (cost(0), cost(1)) else {
                print!("{:>38}", "not compiled");
                continue;
            };
            let (time, memory) = (large.milliseconds / small.milliseconds, large.mebibytes / small.mebibytes);
            print!("{:>12.1}{:>10.1}{time:>7.1}×{memory:>7.1}×", small.milliseconds, large.milliseconds);
        }
        println!();
    }
    Ok(())
}
