//! Finds the word that a misspelled one was meant to be.

use kerf_ir::Op;
use kerf_target::program::Builtin;
use kerf_target::{FrameRole, FrameSize, FrameStepKind, WaveStep};

use crate::model::Property;

/// The words of the language that no enum names: those of items, clauses and families, then the keys and values of
/// `convention`, `frame`, `target`, `object` and `dialect`.
const KEYWORDS: &str = "\
    machine sigil feature processor register class type convention variant frame target object relocation dialect \
    function mention constraint specifier names map extern keeps flag copies operand instruction rule rewrite sequence \
    include requires does means syntax encode where has cost expands inverse reaches tests match table for when define \
    little big pointer encoding dwarf units bytes view spelled implies fills early next aligned label reference \
    relocate uses decimal none anything \
    saved partly_saved scalable_saved saves_all lost_in_calls stack_alignment least_stack_alignment home_area \
    callee_pops frame_record interrupt_frame exception integer_arguments integer_results float_arguments float_results \
    vector_results extended_results masks extend_arguments extend_results word_pieces unsplit_integer even_pairs all \
    unnamed whole_arrays shared_turns leading_floats downward_blocks widest_float boxes_halves promotes_vectors \
    by_reference_above wide_by_reference most_results result_pointer returns_result_pointer nest float_count variadic \
    below_stack save_area two_areas object_flags unaligned_access plain_spaces flash_space thread_guard pair_exchange \
    pair_load no_runtime libm libgcc_floats libgcc_integers libgcc_divmod libgcc_products \
    paired_vectors objects_by_reference counted_area unaligned_words libm_lacks \
    single_argument last_word_first arguments_in_place spares in_memory always absolute_jump_tables reserved_names \
    needs_hash \
    result_pointer_at marks_result_calls quads_by_reference frame_flush routine compare_routine \
    special upper_halves pairs handler window window_locals window_exit \
    wave lanes vector_registers most_pending private_space narrow_spaces system_abi \
    aliases layout default_processor code_models fixed_code_models guard_base \
    flags addends instruction_order instruction_alignment preferred_alignment padding short_padding_first gap_byte \
    unwind unwind_factors unwind_section thread_offset protection_property marks_variant_conventions large_data \
    code_address flash_sections attributes attribute extension_flags \
    comment separator word_bytes aligns_by_bytes longest_statement branch_dot checks_features wraps preamble constant \
    switch";

/// Every word that the language itself gives a meaning.
pub fn vocabulary() -> impl Iterator<Item = &'static str> {
    let named =
        [Property::NAMES, Builtin::NAMES, FrameRole::NAMES, FrameSize::NAMES, FrameStepKind::NAMES, WaveStep::NAMES];
    KEYWORDS.split(' ').chain(named.into_iter().flatten().copied()).chain(Op::ALL.iter().map(|op| op.name()))
}

/// The words of a description's text, outside its comments.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
    code.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'))
}

/// A word that is not known where it stands, and the nearest one so far.
#[derive(Clone, Debug)]
pub struct Typo {
    word: String,
    /// With the number of edits that lead to it.
    nearest: Option<(usize, String)>,
}

impl Typo {
    /// A number or a mark is no typo.
    pub fn new(word: &str) -> Option<Self> {
        word.starts_with(char::is_alphabetic).then(|| Self { word: word.to_owned(), nearest: None })
    }

    /// Takes a candidate that is nearer than all before it, and differs in at most a third of the letters.
    pub fn consider(&mut self, candidate: &str) {
        let edits = strsim::osa_distance(&self.word.to_lowercase(), &candidate.to_lowercase());
        let is_near = edits <= (self.word.len() / 3).max(1) && edits < self.word.len().max(candidate.len());
        if is_near && candidate != self.word && self.nearest.as_ref().is_none_or(|(fewest, _)| edits < *fewest) {
            self.nearest = Some((edits, candidate.to_owned()));
        }
    }

    pub fn suggestion(&self) -> Option<&str> {
        self.nearest.as_ref().map(|(_, word)| word.as_str())
    }
}
