//! The settings of a convention that describe the processor and the system's libraries.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use kerf_ir::{Float, LargeData, Memory};

use crate::setting::{each, number};

/// What the processor and the system's libraries offer.
#[derive(Clone, Debug, Default)]
pub struct Platform {
    /// `unaligned_access`: loads and stores work at any address.
    pub unaligned_access: bool,
    /// `unaligned_words`: those of up to a word do.
    pub unaligned_words: bool,
    /// `no_runtime`: there is no library at all. What Kerf has no routine of its own for is refused.
    pub has_no_runtime: bool,
    /// `libm`, with pairs of a format and the suffix of its functions (`none` for no suffix).
    pub libm: Vec<(Float, String)>,
    /// `libm_lacks`: the functions that it may not have in any format, without their suffixes.
    pub libm_lacks: Vec<&'static str>,
    /// `libgcc_floats`: the formats whose arithmetic, comparisons and conversions libgcc has.
    pub libgcc_floats: Vec<Float>,
    /// `libgcc_integers`: the widths that libgcc divides, and converts to and from every format of `libm`.
    pub libgcc_integers: Vec<u32>,
    /// `libgcc_divmod`: the widths for which libgcc gives a quotient and a remainder at once, the quotient first.
    pub libgcc_divmod: Vec<u32>,
    /// `libgcc_products`: the widths that libgcc multiplies in less room than their words' products would take.
    pub libgcc_products: Vec<u32>,
    /// `routine`: the routines that the system has under other names than libgcc's, each with that name.
    pub renamed_routines: Vec<(String, String)>,
    /// `compare_routine`: a format, and the routine that compares two of it in the place of libgcc's. It gives 0 for
    /// equal, 1 for less, 2 for greater and 3 for unordered.
    pub compare_routines: Vec<(Float, String)>,
    /// `flash_space`: the address spaces that can only be read.
    pub flash_spaces: Vec<u16>,
    /// `plain_spaces`, with the first and the last: address spaces that are other names for space 0.
    pub plain_spaces: Option<RangeInclusive<u16>>,
    /// `pair_exchange`: the description's intrinsic that compares and exchanges two words at once. It takes the
    /// address, the expected words and the new ones, and gives the words that it found.
    pub pair_exchange: Option<String>,
    /// `pair_load`: its intrinsic that loads two words at once, as a vector.
    pub pair_load: Option<String>,
    /// Where the stack protector's word is. `thread_guard` gives its offset from the thread pointer.
    pub guard: StackGuard,
    /// The formats that other compilers pass in registers which Kerf does not use with these features.
    pub unpassable_floats: Vec<Float>,
    /// The same for the vectors of more than this many bits.
    pub widest_passed_vector: Option<u32>,
    /// Whether runtime routines are called through the global offset table, not the procedure linkage table.
    pub runtime_through_got: bool,
    /// The variables that may be far from the code, in any code model.
    pub large_data: Option<LargeData>,
}

/// Where the stack protector's word is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StackGuard {
    /// In a variable.
    Variable {
        /// Its name.
        name: Cow<'static, str>,
        /// The address space in which it is read.
        space: u16,
    },
    /// This far from the thread pointer.
    Thread(i32),
    /// At a fixed address.
    Fixed {
        /// The address.
        offset: i32,
        /// Its address space.
        space: u16,
    },
    /// At an offset from what a system register holds.
    SystemRegister {
        /// The description's intrinsic that reads the register.
        intrinsic: String,
        /// The offset.
        offset: i32,
    },
    /// Where Kerf cannot reach it. The text says why.
    Refused(String),
}

impl Default for StackGuard {
    fn default() -> Self {
        Self::Variable { name: "__stack_chk_guard".into(), space: 0 }
    }
}

/// The functions of libm that have only one right result, which Kerf can compute itself.
const EXACT_FUNCTIONS: [&str; 17] = [
    "floor",
    "ceil",
    "trunc",
    "rint",
    "nearbyint",
    "round",
    "roundeven",
    "lround",
    "llround",
    "lrint",
    "llrint",
    "sqrt",
    "fma",
    "fmod",
    "ldexp",
    "frexp",
    "modf",
];

impl Platform {
    /// Whether loads and stores of up to a word work at any address.
    #[inline]
    pub fn has_unaligned_words(&self) -> bool {
        self.unaligned_access || self.unaligned_words
    }

    pub(crate) fn set(&mut self, key: &str, words: &[&str]) -> Result<(), String> {
        match (key, words) {
            ("unaligned_access", []) => self.unaligned_access = true,
            ("unaligned_words", []) => self.unaligned_words = true,
            ("libm_lacks", _) => self.libm_lacks = each(words, exact_function)?,
            ("no_runtime", []) => self.has_no_runtime = true,
            ("libm", _) if words.len().is_multiple_of(2) => self.libm = suffixes(words)?,
            ("libgcc_floats", _) => self.libgcc_floats = each(words, format)?,
            ("libgcc_divmod", _) => self.libgcc_divmod = each(words, width)?,
            ("libgcc_products", _) => self.libgcc_products = each(words, width)?,
            ("routine", &[usual, name]) => self.renamed_routines.push((usual.to_owned(), name.to_owned())),
            ("compare_routine", &[float, name]) => self.compare_routines.push((format(float)?, name.to_owned())),
            ("flash_space", _) => self.flash_spaces = each(words, space)?,
            ("plain_spaces", [first, last]) => self.plain_spaces = Some(space(first)?..=space(last)?),
            ("thread_guard", [offset]) => self.guard = StackGuard::Thread(number(offset)?),
            ("pair_exchange", [name]) => self.pair_exchange = Some((*name).to_owned()),
            ("pair_load", [name]) => self.pair_load = Some((*name).to_owned()),
            ("libgcc_integers", _) => self.libgcc_integers = each(words, width)?,
            _ => return Err(format!("`{key}` with {} values is not a setting of a convention", words.len())),
        }
        if self.has_no_runtime && self.names_a_library() {
            return Err("a convention with `no_runtime` can name neither `libm` nor libgcc".to_owned());
        }
        Ok(())
    }

    fn names_a_library(&self) -> bool {
        let widths = [&self.libgcc_integers, &self.libgcc_divmod, &self.libgcc_products];
        !self.libm.is_empty() || !self.libgcc_floats.is_empty() || widths.iter().any(|widths| !widths.is_empty())
    }
}

fn format(name: &str) -> Result<Float, String> {
    Float::from_name(name).ok_or_else(|| format!("`{name}` is not a float type"))
}

fn exact_function(name: &str) -> Result<&'static str, String> {
    let known = EXACT_FUNCTIONS.into_iter().find(|&function| function == name);
    known.ok_or_else(|| format!("Kerf has no routine for `{name}`, only for {}", EXACT_FUNCTIONS.join(", ")))
}

/// A width that GCC has a machine mode for.
fn width(word: &str) -> Result<u32, String> {
    let is_mode = |bits: &u32| [8, 16, 32, 64, 128].contains(bits);
    number(word).ok().filter(is_mode).ok_or_else(|| format!("libgcc's widths are 8, 16, 32, 64 and 128, not `{word}`"))
}

fn space(word: &str) -> Result<u16, String> {
    let space = number(word).ok().filter(|space| (1..=Memory::MAX_SPACE).contains(space));
    space.ok_or_else(|| format!("`{word}` is not an address space from 1 to {}", Memory::MAX_SPACE))
}

fn suffixes(words: &[&str]) -> Result<Vec<(Float, String)>, String> {
    let suffix = |word: &str| if word == "none" { String::new() } else { word.to_owned() };
    words.chunks(2).map(|pair| Ok((format(pair[0])?, suffix(pair[1])))).collect()
}
