//! Encodes a listing, and lengthens the branches that do not reach.
//!
//! Lines without labels are encoded once. What lies between those runs of bytes (labels, branches, frame steps) are
//! marks, and only marks are looked at again. Branches only ever grow, so the search ends. The pieces of inline
//! assembly are bytes and marks like any others.

use kerf_emit::{MachineCode, Relocation};
use kerf_ir::refill;
use kerf_target::{Features, Reach};

use super::piece::{Branch, Padding, Piece};
use super::{Encoder, Line, Listing};
use crate::code::Opcode;
use crate::isa::{InstructionSet, Writing};
use crate::reference;

/// After this many rounds a branch grows unless it reaches with room to spare, so that few more are needed.
const EXACT_ROUNDS: u32 = 8;
const LATE_MARGIN: i64 = 4;

/// A branch has no form that reaches its label.
pub struct TooFar;

/// What the search needs to know of a mark, so that it seldom looks at the lines.
#[derive(Clone, Copy)]
enum Kind {
    Label {
        label: u32,
        align_log2: u8,
    },
    /// A line that names a label.
    Branch {
        label: u32,
        reach: Option<&'static Reach>,
    },
    FrameStep,
    /// The piece of inline assembly with this index.
    Piece(u32),
}

struct Mark {
    kind: Kind,
    /// The index of its line.
    line: u32,
    /// Where it is among the bytes that were encoded once.
    place: u32,
    /// Its own bytes: a branch's, or a label's padding.
    size: u32,
    /// Where it is in the function.
    offset: u32,
}

/// The memory for encoding.
#[derive(Default)]
pub struct Relaxer {
    fixed: Encoder,
    marks: Vec<Mark>,
    size: usize,
}

impl Relaxer {
    /// Gives each branch of the listing a form that reaches.
    pub fn relax(&mut self, listing: &mut Listing, features: Features) -> Result<(), TooFar> {
        self.fixed.features = features;
        self.encode_fixed(listing);
        for round in 0.. {
            self.measure(listing);
            match self.lengthen(listing, if round < EXACT_ROUNDS { 1 } else { LATE_MARGIN })? {
                Growth::None => break,
                Growth::InPlace => {}
                Growth::Expands => {
                    for line in std::mem::take(&mut listing.lines) {
                        if line.opcode.0 < Opcode::SHARED {
                            listing.lines.push(line)
                        } else {
                            listing.push_before_slot(line)
                        }
                    }
                    self.encode_fixed(listing);
                }
            }
        }
        Ok(())
    }

    fn encode_fixed(&mut self, listing: &Listing) {
        self.marks.clear();
        self.fixed.bytes.clear();
        self.fixed.relocations.clear();
        refill(&mut self.fixed.label_offsets, listing.label_count as usize, 0);
        for (index, line) in listing.lines.iter().enumerate() {
            match line.opcode {
                Opcode::LABEL => {
                    let (label, align_log2) = (reference::index(line.fields[0]), line.fields[1] as u8);
                    self.add_mark(index, Kind::Label { label, align_log2 }, 0);
                }
                Opcode::FRAME_STEP => self.add_mark(index, Kind::FrameStep, 0),
                Opcode::ASSEMBLY => self.add_pieces(listing, index),
                opcode => {
                    let form = listing.isa.form(opcode);
                    let Some(field) = form.label else {
                        self.fixed.line_of(form, listing.isa, line);
                        continue;
                    };
                    let label = reference::index(line.fields[usize::from(field)]);
                    let size = self.size_of(listing.isa, line);
                    self.add_mark(index, Kind::Branch { label, reach: form.reach }, size);
                }
            }
        }
    }

    #[inline]
    fn add_mark(&mut self, line: usize, kind: Kind, size: u32) {
        self.marks.push(Mark { kind, line: line as u32, place: self.fixed.bytes.len() as u32, size, offset: 0 });
    }

    #[cold]
    fn add_pieces(&mut self, listing: &Listing, line: usize) {
        let fields = listing.lines[line].fields;
        for index in fields[1] as u32..fields[2] as u32 {
            let size = match &listing.pieces[index as usize] {
                Piece::Bytes(bytes, relocations) => {
                    let start = self.fixed.bytes.len() as u32;
                    let moved =
                        |relocation: &Relocation| Relocation { offset: start + relocation.offset, ..*relocation };
                    self.fixed.relocations.extend(relocations.iter().map(moved));
                    self.fixed.bytes.extend_from_slice(bytes);
                    continue;
                }
                Piece::Label { .. } | Piece::Align(_) => 0,
                Piece::Branch(branch) => self.size_of_written(listing.isa, branch),
                &Piece::Reserved(size) => size,
            };
            self.add_mark(line, Kind::Piece(index), size);
        }
    }

    fn size_of(&mut self, isa: &InstructionSet, line: &Line) -> u32 {
        let (bytes, relocations) = (self.fixed.bytes.len(), self.fixed.relocations.len());
        self.fixed.line(isa, line);
        let size = self.fixed.bytes.len() - bytes;
        self.fixed.bytes.truncate(bytes);
        self.fixed.relocations.truncate(relocations);
        size as u32
    }

    fn size_of_written(&mut self, isa: &InstructionSet, branch: &Branch) -> u32 {
        let features = std::mem::replace(&mut self.fixed.features, branch.features);
        let size = self.size_of(isa, branch.form());
        self.fixed.features = features;
        size
    }

    /// Finds the offsets of marks and labels from the present sizes of branches.
    fn measure(&mut self, listing: &Listing) {
        let mut extra = 0;
        for mark in &mut self.marks {
            mark.offset = mark.place + extra;
            match mark.kind {
                Kind::Label { label, align_log2 } => {
                    mark.size = mark.offset.wrapping_neg() & ((1 << align_log2) - 1);
                    self.fixed.label_offsets[label as usize] = mark.offset + mark.size;
                }
                Kind::Piece(piece) => match listing.pieces[piece as usize] {
                    Piece::Label { label, within } => self.fixed.label_offsets[label as usize] = mark.offset + within,
                    Piece::Align(padding) => mark.size = padding.size_at(mark.offset.into()) as u32,
                    Piece::Bytes(..) | Piece::Branch(_) | Piece::Reserved(_) => {}
                },
                Kind::Branch { .. } | Kind::FrameStep => {}
            }
            extra += mark.size;
        }
        self.size = self.fixed.bytes.len() + extra as usize;
    }

    fn lengthen(&mut self, listing: &mut Listing, margin: i64) -> Result<Growth, TooFar> {
        let mut growth = Growth::None;
        for index in 0..self.marks.len() {
            let Mark { kind: Kind::Branch { label, reach: Some(reach) }, line, offset, .. } = self.marks[index] else {
                continue;
            };
            let (place, target) = (line as usize, self.fixed.label_offsets[label as usize]);
            let distance = (i64::from(target) - i64::from(offset)) * if reach.longer.is_some() { margin } else { 1 };
            if (reach.low..=reach.high).contains(&distance) {
                continue;
            }
            let longer = reach.longer.ok_or(TooFar)?;
            listing.lines[place].opcode = longer;
            if let Writing::Expanded(_) = listing.isa.form(longer).writing {
                growth = Growth::Expands;
            } else {
                self.marks[index].size = self.size_of(listing.isa, &listing.lines[place]);
                self.marks[index].kind = Kind::Branch { label, reach: listing.isa.form(longer).reach };
                growth = growth.max(Growth::InPlace);
            }
        }
        if !listing.pieces.is_empty() {
            growth = growth.max(self.lengthen_written(listing, margin));
        }
        Ok(growth)
    }

    /// The same for the branches of inline assembly. One that cannot reach is left to the assembler, which says why.
    #[cold]
    fn lengthen_written(&mut self, listing: &mut Listing, margin: i64) -> Growth {
        let (isa, mut growth) = (listing.isa, Growth::None);
        for index in 0..self.marks.len() {
            let Mark { kind: Kind::Piece(piece), offset, .. } = self.marks[index] else { continue };
            let Piece::Branch(branch) = &mut listing.pieces[piece as usize] else { continue };
            let (form, can_grow) = (isa.form(branch.form().opcode), branch.forms.len() > 1);
            let label = branch.form().fields[usize::from(form.label.expect("a branch has a label"))];
            let target = self.fixed.label_offsets[reference::index(label) as usize];
            let distance = i64::from(target) + reference::offset(label) - i64::from(offset);
            listing.needs_assembler |= distance % isa.description.object.instruction_align.bytes() as i64 != 0;
            let distance = distance * if can_grow { margin } else { 1 };
            if form.reach.is_none_or(|reach| (reach.low..=reach.high).contains(&distance)) {
                continue;
            }
            if can_grow {
                branch.forms.pop();
                (self.marks[index].size, growth) = (self.size_of_written(isa, branch), Growth::InPlace);
            } else {
                listing.needs_assembler = true;
            }
        }
        growth
    }

    /// The code of the listing that was relaxed last.
    pub fn assemble(&self, listing: &Listing) -> MachineCode {
        let mut code = Encoder::default();
        code.features = self.fixed.features;
        code.bytes.reserve_exact(self.size + size_of::<i64>());
        code.relocations.reserve_exact(self.fixed.relocations.len());
        code.label_offsets.clone_from(&self.fixed.label_offsets);
        let (mut frame_steps, mut copied) = (Vec::with_capacity(listing.steps.len()), 0);
        let mut relocations = self.fixed.relocations.iter().peekable();
        let mut copy_to = |code: &mut Encoder, end: usize| {
            let shift = (code.bytes.len() - copied) as u32;
            while let Some(&relocation) = relocations.next_if(|relocation| (relocation.offset as usize) < end) {
                code.relocations.push(Relocation { offset: relocation.offset + shift, ..relocation });
            }
            code.bytes.extend_from_slice(&self.fixed.bytes[copied..end]);
            copied = end;
        };
        for mark in &self.marks {
            // A label without padding leaves the bytes around it in one run.
            if mark.size != 0 || matches!(mark.kind, Kind::Branch { .. }) {
                copy_to(&mut code, mark.place as usize);
            }
            let line = || &listing.lines[mark.line as usize];
            match mark.kind {
                Kind::FrameStep => frame_steps.push((mark.offset, listing.steps[line().fields[0] as usize])),
                Kind::Label { .. } | Kind::Piece(_) if mark.size == 0 => {}
                Kind::Label { .. } => listing.isa.description.object.pad(&mut code.bytes, mark.size as usize),
                Kind::Piece(piece) => write_piece(&mut code, listing, piece, mark.size),
                Kind::Branch { .. } => code.line(listing.isa, line()),
            }
        }
        copy_to(&mut code, self.fixed.bytes.len());
        assert_eq!(code.bytes.len(), self.size, "the size of a branch does not depend on its distance");
        MachineCode { bytes: code.bytes, relocations: code.relocations, label_offsets: code.label_offsets, frame_steps }
    }
}

#[cold]
fn write_piece(code: &mut Encoder, listing: &Listing, piece: u32, size: u32) {
    match &listing.pieces[piece as usize] {
        Piece::Label { .. } => {}
        &Piece::Align(Padding { filler: Some(byte), .. }) => code.bytes.extend((0..size).map(|_| byte)),
        Piece::Align(_) => code.pad(listing.isa, size as usize),
        Piece::Branch(branch) => {
            let features = std::mem::replace(&mut code.features, branch.features);
            code.line(listing.isa, branch.form());
            code.features = features;
        }
        Piece::Bytes(..) | Piece::Reserved(_) => unreachable!("bytes are no mark, and unknown code is not encoded"),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Growth {
    None,
    InPlace,
    /// Some branch became several lines.
    Expands,
}
