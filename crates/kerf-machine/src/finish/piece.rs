//! What a template of inline assembly becomes, so that it is laid out and relaxed along with the compiler's own lines.

use kerf_emit::{Output, Referent, Relocation};
use kerf_ir::Align;
use kerf_target::Features;

use super::Line;

/// Reads templates. The assembler is built on this crate, so the back end knows it only by this.
pub trait TemplateAssembler {
    /// Nothing if the template makes no sense apart from the rest of its module, or none at all.
    fn assemble(&self, template: &Template<'_>) -> Option<Assembled>;
}

/// One use of inline assembly, with its operands filled in.
pub struct Template<'a> {
    /// Its statements.
    pub text: &'a [u8],
    /// Its module.
    pub output: &'a Output<'a>,
    /// The features of its function.
    pub features: Features,
    /// The symbols and labels among its operands, each as `text` spells it.
    pub operands: &'a [(Vec<u8>, Referent)],
    /// The number that `${:uid}` stands for, if the template asks for it.
    pub unique: Option<u64>,
    /// The first local label that is free.
    pub first_label: u32,
}

/// The code of a template.
pub struct Assembled {
    /// What it adds to its function.
    pub pieces: Vec<Piece>,
    /// The first local label that is still free.
    pub next_label: u32,
    /// Whether the pieces are all that it means. If not, as when it switches sections, they only tell its size.
    pub is_self_contained: bool,
}

/// A part of a template's code.
#[derive(Debug)]
pub enum Piece {
    /// Bytes, with relocations that count from their start.
    Bytes(Vec<u8>, Vec<Relocation>),
    /// A local label, among the bytes that come next.
    Label {
        /// Its number.
        label: u32,
        /// How far into them it is.
        within: u32,
    },
    /// Padding.
    Align(Padding),
    /// A branch to a local label.
    Branch(Branch),
    /// Room for code that is not known.
    Reserved(u32),
}

/// The gap up to a multiple of an alignment.
#[derive(Clone, Copy, Debug)]
pub struct Padding {
    /// The alignment.
    pub align: Align,
    /// What fills it. Code without a filler gets instructions that do nothing.
    pub filler: Option<u8>,
    /// The most bytes that it may take. A longer gap is left out.
    pub limit: u64,
}

impl Padding {
    /// How many bytes it takes at an offset.
    pub fn size_at(self, offset: u64) -> u64 {
        Some(self.align.round_up(offset) - offset).filter(|&gap| gap <= self.limit).unwrap_or(0)
    }
}

/// A written instruction that names a label. Unlike the compiler's own, it takes only forms that its text can mean.
#[derive(Debug)]
pub struct Branch {
    /// The forms that it may still take, the shortest last.
    pub forms: Vec<Line>,
    /// The features that its encoding may use.
    pub features: Features,
}

impl Branch {
    /// The shortest form that it may still take.
    pub fn form(&self) -> &Line {
        self.forms.last().expect("a branch has a form")
    }
}
