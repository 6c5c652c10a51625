//! Gives a name to each constant expression that is written more than once. The Rust compiler's time goes by the
//! number of expressions, and most of a large target's tables are repeats.

use std::collections::HashMap;

const OPEN: char = '\u{2}';
const CLOSE: char = '\u{3}';
/// Around the number of a marked expression, in the text of the one that contains it.
const NUMBER: char = '\u{4}';

/// Marks what `write` adds as a constant of the type `ty`.
pub fn mark(out: &mut String, ty: std::fmt::Arguments, write: impl FnOnce(&mut String)) {
    out.push_str(&format!("{OPEN}{ty}="));
    write(out);
    out.push(CLOSE);
}

/// The different marked expressions, each as `type=source`, and how often each is written.
#[derive(Default)]
struct Constants {
    numbers: HashMap<String, usize>,
    all: Vec<(String, usize)>,
}

/// The source without its marks, and with a `const` for each repeated expression.
pub fn name_repeats(source: &str) -> String {
    let (mut constants, mut text, mut starts) = (Constants::default(), String::new(), Vec::new());
    for piece in source.split_inclusive([OPEN, CLOSE]) {
        text += piece.trim_end_matches([OPEN, CLOSE]);
        if piece.ends_with(OPEN) {
            starts.push(text.len());
        } else if piece.ends_with(CLOSE) {
            let number = constants.add(text.split_off(starts.pop().expect("a mark is opened before it is closed")));
            text += &format!("{NUMBER}{number}{NUMBER}");
        }
    }
    constants.count_uses(&text);
    let repeated = constants.all.iter().enumerate().filter(|(_, (_, uses))| *uses > 1);
    let item =
        |(number, (typed, _)): (usize, &(String, usize))| format!("const C{number}: {};\n", constants.spell(typed));
    repeated.map(item).collect::<String>() + &constants.spell(&text)
}

impl Constants {
    fn add(&mut self, typed: String) -> usize {
        if let Some(&number) = self.numbers.get(&typed) {
            return number;
        }
        self.count_uses(&typed);
        self.numbers.insert(typed.clone(), self.all.len());
        self.all.push((typed, 0));
        self.all.len() - 1
    }

    fn count_uses(&mut self, text: &str) {
        text.split(NUMBER).skip(1).step_by(2).for_each(|number| self.all[parse(number)].1 += 1);
    }

    fn spell(&self, text: &str) -> String {
        let piece = |(index, piece): (usize, &str)| match (index % 2 == 1).then(|| &self.all[parse(piece)]) {
            None => piece.to_owned(),
            Some((_, 2..)) => format!("C{piece}"),
            Some((typed, _)) => self.spell(typed.split_once('=').map_or("", |(_, source)| source)),
        };
        text.split(NUMBER).enumerate().map(piece).collect()
    }
}

fn parse(number: &str) -> usize {
    number.parse().expect("a mark holds a number")
}
