//! `include "file"`, at the start of a line, stands for that file's text. A file that was read before is left out.

use std::path::{Component, Path, PathBuf};

use super::lex::{self, Gap, Kind, Token};
use crate::source::{Result, Source};

/// The tokens of all sources in order, each where it is first included.
pub fn tokens(sources: &[Source]) -> Result<Vec<Token>> {
    let (mut tokens, mut is_read) = (Vec::new(), vec![false; sources.len()]);
    (0..sources.len()).try_for_each(|file| append(sources, file, &mut is_read, &mut tokens)).map(|()| tokens)
}

fn append(sources: &[Source], file: usize, is_read: &mut [bool], output: &mut Vec<Token>) -> Result<()> {
    if std::mem::replace(&mut is_read[file], true) {
        return Ok(());
    }
    let mut tokens = lex::tokens(&sources[file].text, file)?.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let Some(name) = tokens.next_if(|name| is_include(&token, name)) else {
            output.push(token);
            continue;
        };
        let path = beside(&sources[file], &name.text);
        let Some(included) = sources.iter().position(|source| normal(Path::new(&source.name)) == path) else {
            return name.place.fail(format!("there is no file `{}`", path.display()));
        };
        append(sources, included, is_read, output)?;
    }
    Ok(())
}

fn is_include(keyword: &Token, name: &Token) -> bool {
    keyword.is("include") && keyword.gap == Gap::Line && name.kind == Kind::Text
}

/// The files that a source includes.
pub fn included_by(source: &Source) -> Vec<PathBuf> {
    let tokens = lex::tokens(&source.text, 0).unwrap_or_default();
    tokens.windows(2).filter(|pair| is_include(&pair[0], &pair[1])).map(|pair| beside(source, &pair[1].text)).collect()
}

fn beside(source: &Source, name: &str) -> PathBuf {
    normal(&Path::new(&source.name).with_file_name(name))
}

/// A path without `.`, and without the folders that a `..` leaves again.
pub fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components().filter(|&component| component != Component::CurDir) {
        if component != Component::ParentDir || normal.file_name().is_none() || !normal.pop() {
            normal.push(component);
        }
    }
    normal
}
