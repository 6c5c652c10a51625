//! Calling conventions. A description gives one as a list of settings, and this module says what they mean.

use kerf_ir::{Align, Register, Type};

use crate::setting::{alignment, number, register, registers, width};
use crate::{Clobbers, Platform, RegisterFile, RegisterSet, Requirement};

/// One line of a convention: a key and its words.
pub type Setting<'a> = (&'a str, &'a [&'a str]);

/// A convention as the description writes it.
#[derive(Clone, Copy, Debug)]
pub struct ConventionText {
    /// Its name, as `-target-abi` takes it.
    pub name: &'static str,
    /// When it can be used.
    pub requires: Requirement,
    /// Its settings.
    pub settings: &'static [Setting<'static>],
}

/// A setting that makes no sense.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingError {
    /// Which setting.
    pub index: usize,
    /// What is wrong with it.
    pub message: String,
}

/// Where arguments and results travel, and what a call keeps.
#[derive(Clone, Debug, Default)]
pub struct Convention {
    /// `saved`: the registers that a callee keeps, in the order in which it saves them.
    pub saved: Vec<Register>,
    /// `partly_saved N registers`: those of which a callee keeps only the low bytes.
    pub partly_saved: (u16, Vec<Register>),
    /// `scalable_saved`: those that a callee with scalable arguments or results keeps whole as well.
    pub scalable_saved: Vec<Register>,
    /// `saves_all`: a callee keeps every register but those of its results.
    pub saves_all: bool,
    /// `lost_in_calls`: saved registers that a caller still cannot count on, as when a lazy binder overwrites them.
    pub lost_in_calls: Vec<Register>,
    /// `stack_alignment`: the stack pointer's alignment at a call, in bytes.
    pub stack_alignment: u32,
    /// `least_stack_alignment`: how far a module may lower that.
    pub least_stack_alignment: Option<u32>,
    /// `home_area`: the bytes that a caller leaves free below the stack arguments.
    pub home_area: u32,
    /// `callee_pops`: the callee removes the stack arguments, so a tail call may have more than its caller.
    pub callee_pops: bool,
    /// `shared_turns`: an integer and a float use up each other's registers. A variadic call passes a float in both.
    pub shared_turns: bool,
    /// `leading_floats`: a float argument travels in a float register only if no integer has come before it and the
    /// call is not variadic. It then uses up the integer registers that it would have taken.
    pub leading_floats: bool,
    /// `wide_by_reference`: a vector, a float wider than a word, or a `byval` object travels as the address of a copy.
    pub wide_by_reference: bool,
    /// `objects_by_reference`: a `byval` object travels as the address of a copy.
    pub objects_by_reference: bool,
    /// `interrupt_frame`: the arguments are the address of what an interrupt pushed, and any word pushed after that.
    pub interrupt_frame: bool,
    /// `exception`: where a landing pad finds the exception and its selector.
    pub exception: Vec<Register>,
    /// `integer_arguments`, `float_arguments` and `extend_arguments`.
    pub arguments: Banks,
    /// `integer_results`, `float_results`, `vector_results`, `extended_results` and `extend_results`.
    pub results: Banks,
    /// `unsplit_integer`: the width of an argument that travels all in registers, or all on the stack and aligned to
    /// its size.
    pub unsplit_integer: Option<u32>,
    /// `even_pairs`: which integers of several words start in an even register. On the stack, all are then aligned to
    /// two words.
    pub even_pairs: Option<Scope>,
    /// `paired_vectors`: `even_pairs` holds for vectors too, but for those whose lanes are floats of one word.
    pub paired_vectors: bool,
    /// `word_pieces`: an integer travels as a whole register, even if a narrower register type holds it.
    pub word_pieces: bool,
    /// `whole_arrays`: an array travels all in registers, or all on the stack.
    pub whole_arrays: bool,
    /// `boxes_halves`: a 16-bit float in a wider float register has ones above it, so that the whole is a NaN.
    pub boxes_halves: bool,
    /// `promotes_vectors`: a short vector of integers fills a register with wider lanes rather than with more, and a
    /// vector of one lane travels in a float register.
    pub promotes_vectors: bool,
    /// `by_reference_above`: how many words an argument may have before a pointer to a copy travels in its place, as
    /// one then does for a `byval` object.
    pub by_reference_above: Option<u32>,
    /// `widest_float`: a float that is wider, or unnamed, or finds no float register, travels as an integer.
    pub widest_float: Option<u32>,
    /// `most_results`: how many registers the results may take in all.
    pub most_results: Option<usize>,
    /// `result_pointer`: the register of the address for results, if it is not the first argument's.
    pub result_pointer: Option<Register>,
    /// `result_pointer_at`: where in the home area that address travels, if not in a register.
    pub result_pointer_at: Option<u32>,
    /// `marks_result_calls`: a call of a function that returns through memory differs from others, as does that return.
    pub marks_result_calls: bool,
    /// `quads_by_reference`: an `f128` travels as the address of a copy, or in memory if it is the only result.
    pub quads_by_reference: bool,
    /// `frame_flush`: the description's intrinsic that writes the register windows of all callers to their frames.
    pub frame_flush: Option<String>,
    /// `downward_blocks`: each argument takes an even number of registers from the end of those that are left, or
    /// else it and all later ones go on the stack. The results together take 2, 4 or 8 from the end.
    pub downward_blocks: bool,
    /// `single_argument`: only the first argument travels in registers, if all of it fits, in a variadic call too.
    pub single_argument: bool,
    /// `arguments_in_place`: a callee may read a stack argument wherever it needs it, rather than once on entry.
    pub arguments_in_place: bool,
    /// `last_word_first`: the results, and a single argument, fill the integer registers that they use in reverse.
    pub last_word_first: bool,
    /// `nest`: the register of a nested function's chain.
    pub nest: Option<Register>,
    /// `returns_result_pointer`: a function that returns through memory gives the address back.
    pub returns_result_pointer: bool,
    /// `variadic`.
    pub variadic: Variadic,
    /// `float_count`: where a variadic call says how many float registers it fills.
    pub float_count: Option<Register>,
    /// `frame_record`: the offsets from the frame pointer of the caller's frame pointer and of the return address.
    pub frame_record: Option<(i32, i32)>,
    /// Whether [`Convention::soften`] has taken its float registers, and those of its variants.
    pub is_soft: bool,
    /// `object_flags`: the bits of ELF's `e_flags` that say that an object follows it.
    pub object_flags: u32,
    /// What else generated code may count on.
    pub platform: Platform,
}

/// The arguments that a setting is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// `all`.
    All,
    /// `unnamed`: the further arguments of a variadic call.
    Unnamed,
}

/// The registers that values take in turn, on their way into or out of a function.
#[derive(Clone, Debug, Default)]
pub struct Banks {
    /// For integers, and for floats if `floats` is empty.
    pub integers: Vec<Register>,
    /// For floats.
    pub floats: Vec<Register>,
    /// For vectors. Floats and vectors use up each other's turns, so one list starts with the other.
    pub vectors: Vec<Register>,
    /// For scalable masks. `masks` sets them for arguments and results alike.
    pub masks: Vec<Register>,
    /// For the x87 format, and for narrower floats once `floats` is used up.
    pub extended: Vec<Register>,
    /// The width to which `zeroext` and `signext` extend.
    pub extend_to: u32,
}

/// How a variadic function finds its further arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Variadic {
    /// `stack`: a variadic call puts all its arguments on the stack, and a `va_list` is a pointer.
    #[default]
    Stack,
    /// `save_area`: the callee saves the argument registers, and a `va_list` holds the offsets of the next integer and
    /// the next float among them, a pointer to the stack arguments, and a pointer to the saved registers.
    SaveArea,
    /// `two_areas`: the callee saves the argument registers, and a `va_list` holds a pointer to the stack arguments,
    /// pointers to the ends of the saved integers and floats, and the negative offsets of the next of each.
    TwoAreas,
    /// `counted_area`: the callee saves the argument registers, and a `va_list` holds a byte each for the counts of used
    /// integer and float registers, a pointer to the stack arguments, and a pointer to the saved registers.
    CountedArea,
    /// `below_stack`: the callee saves the integer registers just below the stack arguments, and a `va_list` is a
    /// pointer.
    BelowStack,
    /// `home_area`: the callee saves the integer registers in the home area, and a `va_list` is a pointer.
    HomeArea,
    /// `none`: no function is variadic.
    None,
}

impl Convention {
    /// Reads a convention's settings.
    pub fn parse(settings: &[Setting<'_>], file: &RegisterFile) -> Result<Self, SettingError> {
        Self::default().with(settings, file)
    }

    /// The same convention with some settings changed.
    pub fn with(mut self, settings: &[Setting<'_>], file: &RegisterFile) -> Result<Self, SettingError> {
        for (index, &(key, words)) in settings.iter().enumerate() {
            self.set(key, words, file).map_err(|message| SettingError { index, message })?;
        }
        if self.is_soft {
            self.soften();
        }
        Ok(self)
    }

    /// Passes floats and vectors as integers, on a machine that may use no other registers.
    pub fn soften(&mut self) {
        (self.is_soft, self.promotes_vectors) = (true, false);
        for banks in [&mut self.arguments, &mut self.results] {
            *banks =
                Banks { integers: std::mem::take(&mut banks.integers), extend_to: banks.extend_to, ..Banks::default() };
        }
    }

    /// The stack pointer's alignment at a call.
    #[inline]
    pub fn stack_align(&self) -> Align {
        Align::of(self.stack_alignment.max(1).into())
    }

    /// Whether `quads_by_reference` holds for a type.
    #[inline]
    pub fn is_quad_by_reference(&self, ty: Type) -> bool {
        self.quads_by_reference && ty == Type::F128
    }

    /// Changes that alignment as a module asks, as far as the machine allows.
    pub fn override_stack_align(&mut self, align: Align) {
        let least = self.least_stack_alignment.unwrap_or(self.stack_alignment);
        self.stack_alignment = u32::try_from(align.bytes()).unwrap_or(1 << 31).max(least);
    }

    fn set(&mut self, key: &str, words: &[&str], file: &RegisterFile) -> Result<(), String> {
        match (key, words) {
            ("saved", _) => self.saved = registers(words, file)?,
            ("partly_saved", [bytes, rest @ ..]) => self.partly_saved = (number(bytes)?, registers(rest, file)?),
            ("scalable_saved", _) => self.scalable_saved = registers(words, file)?,
            ("masks", _) => {
                self.arguments.masks = registers(words, file)?;
                self.results.masks = self.arguments.masks.clone();
            }
            ("object_flags", [bits]) => self.object_flags = number(bits)?,
            ("saves_all", []) => self.saves_all = true,
            ("lost_in_calls", _) => self.lost_in_calls = registers(words, file)?,
            ("stack_alignment", [bytes]) => self.stack_alignment = alignment(bytes)?,
            ("least_stack_alignment", [bytes]) => self.least_stack_alignment = Some(alignment(bytes)?),
            ("home_area", [bytes]) => self.home_area = number::<u16>(bytes)?.into(),
            ("callee_pops", []) => self.callee_pops = true,
            ("shared_turns", []) => self.shared_turns = true,
            ("leading_floats", []) => self.leading_floats = true,
            ("wide_by_reference", []) => self.wide_by_reference = true,
            ("objects_by_reference", []) => self.objects_by_reference = true,
            ("paired_vectors", []) => self.paired_vectors = true,
            ("interrupt_frame", []) => self.interrupt_frame = true,
            ("unsplit_integer", ["none"]) => self.unsplit_integer = None,
            ("by_reference_above", ["none"]) => self.by_reference_above = None,
            ("float_count", ["none"]) => self.float_count = None,
            ("variadic", ["none"]) => self.variadic = Variadic::None,
            ("variadic", ["home_area"]) => self.variadic = Variadic::HomeArea,
            ("exception", [_, _]) => self.exception = registers(words, file)?,
            ("integer_arguments", _) => self.arguments.integers = registers(words, file)?,
            ("float_arguments", _) => {
                self.arguments.floats = registers(words, file)?;
                self.arguments.vectors = self.arguments.floats.clone();
            }
            ("extend_arguments", [bits]) => self.arguments.extend_to = width(bits)?,
            ("integer_results", _) => self.results.integers = registers(words, file)?,
            ("float_results", _) => self.results.floats = registers(words, file)?,
            ("vector_results", _) => self.results.vectors = registers(words, file)?,
            ("extended_results", _) => self.results.extended = registers(words, file)?,
            ("extend_results", [bits]) => self.results.extend_to = width(bits)?,
            ("unsplit_integer", [bits]) => self.unsplit_integer = Some(width(bits)?),
            ("even_pairs", ["all"]) => self.even_pairs = Some(Scope::All),
            ("even_pairs", ["unnamed"]) => self.even_pairs = Some(Scope::Unnamed),
            ("word_pieces", []) => self.word_pieces = true,
            ("promotes_vectors", []) => self.promotes_vectors = true,
            ("boxes_halves", []) => self.boxes_halves = true,
            ("whole_arrays", []) => self.whole_arrays = true,
            ("by_reference_above", [count]) => self.by_reference_above = Some(number::<u16>(count)?.into()),
            ("widest_float", [bits]) => self.widest_float = Some(width(bits)?),
            ("most_results", [count]) => self.most_results = Some(number::<u16>(count)?.into()),
            ("result_pointer", [name]) => self.result_pointer = Some(register(name, file)?),
            ("variadic", ["two_areas"]) => self.variadic = Variadic::TwoAreas,
            ("variadic", ["counted_area"]) => self.variadic = Variadic::CountedArea,
            ("variadic", ["below_stack"]) => self.variadic = Variadic::BelowStack,
            ("nest", [name]) => self.nest = Some(register(name, file)?),
            ("returns_result_pointer", []) => self.returns_result_pointer = true,
            ("variadic", ["stack"]) => self.variadic = Variadic::Stack,
            ("variadic", ["save_area"]) => self.variadic = Variadic::SaveArea,
            ("float_count", [name]) => self.float_count = Some(register(name, file)?),
            ("frame_record", [frame, address]) => self.frame_record = Some((number(frame)?, number(address)?)),
            ("single_argument", []) => self.single_argument = true,
            ("arguments_in_place", []) => self.arguments_in_place = true,
            ("last_word_first", []) => self.last_word_first = true,
            ("frame_flush", [name]) => self.frame_flush = Some((*name).to_owned()),
            ("result_pointer_at", [offset]) if number::<u32>(offset)? >= self.home_area => {
                return Err("this must be within the `home_area`, which is given first".to_owned());
            }
            ("result_pointer_at", [offset]) => self.result_pointer_at = Some(number(offset)?),
            ("marks_result_calls", []) => self.marks_result_calls = true,
            ("quads_by_reference", []) => self.quads_by_reference = true,
            ("downward_blocks", []) => self.downward_blocks = true,
            _ => return self.platform.set(key, words),
        }
        Ok(())
    }

    /// What a call overwrites.
    pub fn clobbers(&self, file: &RegisterFile) -> Clobbers {
        let units =
            |list: &[Register]| list.iter().fold(RegisterSet::EMPTY, |set, &one| set | file.register(one).units);
        let allocatable = file.classes.iter().fold(RegisterSet::EMPTY, |set, class| set | class.units);
        let reliable = !units(&self.lost_in_calls);
        let partly = units(&self.partly_saved.1) & reliable;
        Clobbers {
            units: allocatable & !(units(&self.saved) & reliable) & !partly,
            partly,
            kept_bytes: self.partly_saved.0,
        }
    }
}
