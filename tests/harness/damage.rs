//! Every module of the other tests, saved in other ways and damaged at random. Another spelling changes nothing, and
//! damage ends in an object or an error but never in a panic.

use kerf_codegen::ir::Stage;
use kerf_codegen::{Format, Options};
use libtest_mimic::Trial;

use crate::machine::MACHINES;
use crate::{File, Outcome, compile};

const ROUNDS: u64 = 150;

pub fn trials(file: &File) -> Vec<Trial> {
    vec![file.trial("respelled", respelled), file.trial("bitcode", as_bitcode), file.trial("damaged", damaged)]
}

/// The options for the file's first machine, or for its `; triple:`.
fn options(file: &File, format: Format) -> Options {
    file.options(file.machines(MACHINES)[0], format)
}

fn respelled(file: &File) -> Outcome {
    let (text, options) = (&file.text, options(file, Format::Object));
    let code: Vec<_> = text.lines().filter(|line| !line.starts_with(';')).collect();
    let spellings = [
        ("CRLF", text.replace('\n', "\r\n").into_bytes()),
        ("a byte-order mark", format!("\u{feff}{text}").into_bytes()),
        ("tabs", text.replace("\n  ", "\n\t").into_bytes()),
        ("one line", code.join(" ").into_bytes()),
        (
            "odd comments",
            code.iter().flat_map(|line| [line.as_bytes(), b" /* } \" */ ; \xff } \" (\n"].concat()).collect(),
        ),
    ];
    let clean = compile(text.as_bytes(), &options)?;
    for (name, spelling) in spellings {
        assert!(compile(&spelling, &options)? == clean, "with {name} the object differs");
    }
    Ok(())
}

/// LLVM's own text is compared, which has the globals in the order of the bitcode.
fn as_bitcode(file: &File) -> Outcome {
    let (bitcode, options) = (crate::bitcode(file.text.as_bytes())?, options(file, Format::Object));
    let shell = xshell::Shell::new()?;
    let text = xshell::cmd!(shell, "llvm-dis-22").stdin(&bitcode).read()?;
    assert!(compile(&bitcode, &options)? == compile(text.as_bytes(), &options)?, "text and bitcode give other objects");
    Ok(())
}

fn damaged(file: &File) -> Outcome {
    let own_text = compile(file.text.as_bytes(), &options(file, Format::Ir(Stage::Input)))?;
    for source in [file.text.as_bytes(), &own_text, &crate::bitcode(file.text.as_bytes())?] {
        let is_refused = |seed| {
            let damaged = damage(source, &mut fastrand::Rng::with_seed(seed));
            let outcome = std::panic::catch_unwind(|| compile(&damaged, &options(file, Format::Object)));
            outcome.unwrap_or_else(|_| panic!("this panics:\n{}", String::from_utf8_lossy(&damaged))).is_err()
        };
        assert!((0..ROUNDS).filter(|&seed| is_refused(seed)).count() > 0, "no damage is noticed");
    }
    Ok(())
}

/// Flips a bit of bitcode. Cuts text short, or drops, replaces or alters one of its words.
pub fn damage(source: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    if source.starts_with(b"BC") {
        let mut damaged = source.to_vec();
        damaged[random.usize(4..source.len())] ^= 1 << random.u8(..8);
        return damaged;
    }
    let mut words: Vec<_> = source.split_inclusive(u8::is_ascii_whitespace).map(<[u8]>::to_vec).collect();
    let (place, other) = (random.usize(..words.len()), random.usize(..words.len()));
    match random.u8(..8) {
        0 => words.truncate(place),
        1 => words[place].clear(),
        2..5 => words[place] = words[other].clone(),
        _ => {
            let index = random.usize(..words[place].len());
            words[place][index] = if random.bool() { random.u8(b'0'..=b'9') } else { random.u8(..) };
        }
    }
    words.concat()
}
