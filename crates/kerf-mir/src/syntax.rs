//! The text of a function: its blocks, and each instruction as results, an opcode, operands and memory operands.

use kerf_ir::{Error, Position, Type};

use crate::{Result, fail};

/// A piece of the file, and where it starts.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl<'a> Text<'a> {
    pub fn new(text: &'a str, start: usize) -> Self {
        Self { text, start }
    }

    pub fn position(self) -> Position {
        Position(self.start as u32)
    }

    pub fn is_not(self, what: &str) -> Error {
        Error::new(self.position(), format!("expected {what}, found `{}`", self.text.escape_debug()))
    }

    /// `part` lies within it.
    fn within(self, part: &'a str) -> Self {
        Self::new(part, self.start + (part.as_ptr().addr() - self.text.as_ptr().addr()))
    }

    pub fn trim(self) -> Self {
        self.within(self.text.trim())
    }

    pub fn lines(self) -> impl Iterator<Item = Self> {
        self.text.lines().map(move |line| self.within(line))
    }

    pub fn after(self, prefix: &str) -> Option<Self> {
        self.text.strip_prefix(prefix).map(|rest| self.within(rest))
    }

    /// The pieces between the separators that stand outside of brackets and quotes. None is empty.
    pub fn split(self, is_separator: impl Fn(char) -> bool) -> Vec<Self> {
        let (mut depth, mut quote) = (0usize, None);
        let separates = |letter: char| {
            match (letter, quote) {
                (_, Some(own)) => quote = Some(own).filter(|&own| own != letter),
                ('"' | '`' | '\'', _) => quote = Some(letter),
                ('(' | '<' | '[' | '{', _) => depth += 1,
                (')' | '>' | ']' | '}', _) => depth = depth.saturating_sub(1),
                _ => return depth == 0 && is_separator(letter),
            }
            false
        };
        self.text
            .split(separates)
            .map(|piece| self.within(piece).trim())
            .filter(|piece| !piece.text.is_empty())
            .collect()
    }

    pub fn words(self) -> Vec<Self> {
        self.split(char::is_whitespace)
    }

    pub fn list(self) -> Vec<Self> {
        self.split(|letter| letter == ',')
    }

    /// What stands between its first opening bracket and its last letter.
    pub fn inside(self) -> Option<Self> {
        let start = self.text.find(['(', '[', '{', '<'])? + 1;
        Some(self.within(self.text[start..].strip_suffix([')', ']', '}', '>'])?).trim())
    }

    pub fn number<T: std::str::FromStr>(self) -> Result<T> {
        self.text.parse().map_err(|_| self.is_not("a number in range"))
    }

    /// The number in a name such as `%bb.3.loop`.
    pub fn numbered(self, prefix: &str) -> Result<u32> {
        let rest = self.after(prefix).ok_or_else(|| self.is_not(&format!("`{prefix}` and a number")))?;
        rest.within(rest.text.split(|letter: char| !letter.is_ascii_digit()).next().unwrap_or_default()).number()
    }

    /// A register's name, without its class and its type.
    pub fn name(self) -> &'a str {
        self.text.split([':', '(']).next().unwrap_or_default()
    }

    /// A name without its quotes, and with each `\5C` as its byte.
    pub fn unquoted(self) -> Vec<u8> {
        let mut pieces = self.text.trim_matches(['"', '\'']).split('\\');
        let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
        for piece in pieces {
            match piece
                .split_at_checked(2)
                .and_then(|(digits, rest)| Some((u8::from_str_radix(digits, 16).ok()?, rest)))
            {
                Some((byte, rest)) => bytes.extend([byte].into_iter().chain(rest.bytes())),
                None => bytes.extend(piece.bytes()),
            }
        }
        bytes
    }

    /// `s24`, `p0` or `<3 x s7>`, as integers.
    pub fn ty(self, pointer: Type) -> Result<Type> {
        let words = self.after("<").and(self.inside()).map_or(vec![self], Self::words);
        let scalar = |word: &str| match word.split_at_checked(1)? {
            ("p", space) => space.parse::<u32>().ok().map(|_| pointer.to_string()),
            ("s", bits) => Some(format!("i{bits}")),
            _ => None,
        };
        let name = match words.iter().map(|word| word.text).collect::<Vec<_>>()[..] {
            [only] => scalar(only),
            [lanes, "x", element] => scalar(element).map(|element| format!("v{lanes}{element}")),
            _ => None,
        };
        name.and_then(|name| Type::from_name(&name))
            .ok_or_else(|| self.is_not("a scalar or a fixed vector within Kerf's limits"))
    }
}

pub struct Instruction<'a> {
    pub results: Vec<Text<'a>>,
    pub flags: Vec<&'a str>,
    pub opcode: Text<'a>,
    /// The operands that are written out, without words such as `killed`.
    pub operands: Vec<Text<'a>>,
    pub implicit_uses: Vec<Text<'a>>,
    pub implicit_results: Vec<Text<'a>>,
    /// The insides of its memory operands.
    pub accesses: Vec<Text<'a>>,
}

pub struct Block<'a> {
    pub number: u32,
    /// The blocks that it may go on to, each with a weight, if it lists them.
    pub successors: Option<Vec<(u32, u32)>>,
    pub instructions: Vec<Instruction<'a>>,
}

pub fn blocks(body: Text<'_>) -> Result<Vec<Block<'_>>> {
    let mut blocks: Vec<Block<'_>> = Vec::new();
    for line in body.lines().skip(1).map(Text::trim).filter(|line| !line.text.starts_with([';', '#'])) {
        let Some(&line) = line.split(|letter| letter == ';').first() else { continue };
        if line.text.starts_with("bb.") {
            blocks.push(Block { number: line.numbered("bb.")?, successors: None, instructions: Vec::new() });
            continue;
        }
        let block = blocks.last_mut().ok_or_else(|| line.is_not("a block such as `bb.0:`"))?;
        if let Some(list) = line.after("successors:") {
            let weight = |own: Text<'_>| u32::from_str_radix(own.inside()?.text.strip_prefix("0x")?, 16).ok();
            let successor = |own: Text<'_>| Ok((own.numbered("%bb.")?, weight(own).unwrap_or(0)));
            block.successors = Some(list.list().into_iter().map(successor).collect::<Result<_>>()?);
        } else if line.after("liveins:").is_none() {
            block.instructions.push(instruction(line)?);
        }
    }
    if blocks.is_empty() { fail(body.position(), "this function has no block") } else { Ok(blocks) }
}

fn instruction(line: Text<'_>) -> Result<Instruction<'_>> {
    let words = line.words();
    let place = |wanted: &str| words.iter().position(|word| word.text == wanted);
    let (assigned, end) = (place("=").map_or(0, |index| index + 1), place("::").unwrap_or(words.len()));
    let is_opcode = |word: &Text<'_>| word.text.starts_with(|first: char| first.is_ascii_uppercase());
    let opcode =
        (assigned..end).find(|&index| is_opcode(&words[index])).ok_or_else(|| line.is_not("an instruction"))?;
    let span = |from: usize, to: usize| match words.get(from..to) {
        Some([first, .., last] | [first @ last]) => {
            line.within(&line.text[first.start - line.start..last.start + last.text.len() - line.start]).list()
        }
        _ => Vec::new(),
    };
    let last_word =
        |own: &Text<'_>| own.words().pop().filter(|word| word.text.starts_with(['%', '$'])).map(|word| word.start);
    let bare = |own: Text<'_>| last_word(&own).map_or(own.start, |start| start) - own.start;
    let bare = |own| Text::within(own, &own.text[bare(own)..]);
    let operands = span(opcode + 1, end);
    let marked = |marker: &str| operands.iter().filter(|own| own.text.starts_with(marker)).copied().map(bare).collect();
    let is_explicit =
        |own: &&Text<'_>| !["implicit", "debug-", "pcsections", "mmra"].iter().any(|word| own.text.starts_with(word));
    Ok(Instruction {
        results: span(0, assigned.saturating_sub(1)).into_iter().map(bare).collect(),
        flags: words[assigned..opcode].iter().map(|word| word.text).collect(),
        opcode: words[opcode],
        operands: operands.iter().filter(is_explicit).copied().map(bare).collect(),
        implicit_uses: marked("implicit "),
        implicit_results: marked("implicit-def "),
        accesses: span(end + 1, words.len()).into_iter().filter_map(Text::inside).collect(),
    })
}

/// The entries of a list such as `- { id: 0, size: 8 }`, each as its keys and values.
pub fn records(list: Text<'_>) -> Vec<Vec<(&str, Text<'_>)>> {
    fn field(own: Text<'_>) -> Option<(&str, Text<'_>)> {
        own.text.split_once(':').map(|(key, value)| (key, own.within(value).trim()))
    }
    let entries = list.words().into_iter().filter(|word| word.text.starts_with('{')).filter_map(Text::inside);
    entries.map(|entry| entry.list().into_iter().filter_map(field).collect()).collect()
}
