//! Compiles the codegen units of a Rust crate. In an incremental build their objects are kept under a hash of the
//! bitcode, so that an edit compiles only the units that it has changed.

use std::collections::HashSet;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::{env, fs};

use kerf_codegen::ir::RelocationModel;
use kerf_codegen::{Format, Options};
use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

use super::file_failure;
use crate::compile::Input;
use crate::{Failure, Outcome, files, jobs};

/// How a crate is compiled.
pub struct Settings {
    pub optimize: bool,
    pub debug_info: bool,
    /// The directory for this crate's objects, if they are kept.
    pub cache: Option<PathBuf>,
}

impl Settings {
    /// The object of each unit.
    pub fn compile(&self, units: &[Input]) -> Outcome<Vec<Vec<u8>>> {
        let Some(directory) = &self.cache else { return self.compile_all(&units.iter().collect::<Vec<_>>()) };
        let recipe = self.recipe();
        let paths: Vec<_> = units.iter().map(|unit| directory.join(name_of(unit, recipe.clone()))).collect();
        let mut objects: Vec<_> = paths.iter().map(|path| fs::read(path).ok()).collect();
        let missing: Vec<_> = (0..units.len()).filter(|&index| objects[index].is_none()).collect();
        let made = self.compile_all(&missing.iter().map(|&index| &units[index]).collect::<Vec<_>>())?;
        keep_only(directory, &paths).map_err(|error| file_failure(directory, error))?;
        for (index, object) in missing.into_iter().zip(made) {
            let path = &paths[index];
            files::replace(path, |file| file.write_all(&object)).map_err(|error| file_failure(path, error))?;
            objects[index] = Some(object);
        }
        Ok(objects.into_iter().flatten().collect())
    }

    /// A hash of all that an object depends on but its bitcode.
    fn recipe(&self) -> Xxh3 {
        let mut hash = Xxh3::new();
        hash.update(format!("{:?}", (self.optimize, self.debug_info, program_date())).as_bytes());
        hash
    }

    /// The threads are shared among the units, and among the functions of each if there are more threads than units.
    fn compile_all(&self, units: &[&Input]) -> Outcome<Vec<Vec<u8>>> {
        let share = jobs::Share::take(units.iter().map(|unit| unit.source.len()).sum());
        let threads = share.threads().or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from);
        let total = units.iter().map(|unit| unit.source.len()).sum::<usize>().max(1);
        let object = |unit: &&Input| {
            let own_threads = NonZeroUsize::new(threads * unit.source.len() / total).unwrap_or(NonZeroUsize::MIN);
            unit.compile(&self.options(own_threads), &())?.to_bytes().map_err(|error| unit.failure(&error))
        };
        if threads == 1 || units.len() <= 1 {
            return units.iter().map(object).collect();
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.min(units.len())).stack_size(STACK_BYTES);
        pool.build().map_err(Failure::new)?.install(|| units.par_iter().map(object).collect())
    }

    fn options(&self, threads: NonZeroUsize) -> Options {
        Options {
            optimize: self.optimize,
            debug_info: self.debug_info,
            relocation_model: RelocationModel::Pic,
            function_sections: true,
            data_sections: true,
            format: Format::Object,
            threads: Some(threads),
            ..Options::default()
        }
    }
}

/// As much as a main thread usually has.
const STACK_BYTES: usize = 8 << 20;

fn name_of(unit: &Input, mut hash: Xxh3) -> String {
    hash.update(&unit.source);
    format!("{:032x}.o", hash.digest128())
}

/// Makes the directory, or removes the files of earlier builds from it.
fn keep_only(directory: &Path, wanted: &[PathBuf]) -> std::io::Result<()> {
    fs::create_dir_all(directory)?;
    let wanted: HashSet<_> = wanted.iter().collect();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if !wanted.contains(&path) {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

/// When a file was last written, if it exists.
pub fn date(path: &Path) -> Option<std::time::SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

/// What an earlier version of this program has compiled is compiled again.
pub fn program_date() -> Option<std::time::SystemTime> {
    date(&env::current_exe().ok()?)
}
