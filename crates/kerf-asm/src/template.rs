//! Assembles a template of inline assembly on its own, into pieces that the back end lays out with its function.
//!
//! A template is *self-contained* if it only adds code where it stands, and names only its own labels, its operands and
//! the module's globals. Of any other the pieces tell just the size, and its function is assembled with the whole module.

use std::sync::OnceLock;

use kerf_emit::elf::{SectionId, SymbolId};
use kerf_emit::{Referent, Relocation};
use kerf_ir::{GlobalId, Linkage, Symbol};
use kerf_machine::isa::Writing;
use kerf_machine::{Assembled, Branch, Line, Piece, Template, TemplateAssembler, reference};
use rustc_hash::FxHashMap;

use crate::evaluate::{Origin, Term, Value};
use crate::fragment::{Fixup, Fragment, Tail};
use crate::instruction::{Index, fixups, symbol_of};
use crate::symbol::Definition;
use crate::{Assembler, Settings};

/// The section that an assembler starts in, which stands for the function's.
const CODE: SectionId = SectionId(0);
/// The most bytes that one fill or one alignment may add in place.
const MAX_GAP: u64 = 1 << 24;

/// Assembles the templates of one module, on any thread. Its tables are made when a template first needs them.
pub struct Templates {
    settings: Settings,
    index: OnceLock<Index>,
    globals: OnceLock<FxHashMap<Box<[u8]>, GlobalId>>,
}

impl Templates {
    /// Each template brings the features of its function.
    pub fn new(settings: Settings) -> Self {
        Self { settings, index: OnceLock::new(), globals: OnceLock::new() }
    }

    /// What a name means that a template does not define.
    fn referent(&self, name: &[u8], template: &Template) -> Option<Referent> {
        if let Some(&(_, referent)) = template.operands.iter().find(|(spelling, _)| spelling == name) {
            return Some(referent);
        }
        let globals = self.globals.get_or_init(|| {
            let named = template.output.module.globals().filter(|(_, global)| global.linkage != Linkage::Private);
            // A referent would go past the symbol of such a global, to its definition.
            let named = named.filter(|(_, global)| !template.output.needs_direct_name(global));
            named.map(|(id, global)| (global.name.clone(), id)).collect()
        });
        globals.get(name).filter(|_| !name.is_empty()).map(|&id| Referent::Symbol(Symbol::Global(id)))
    }
}

impl TemplateAssembler for Templates {
    fn assemble(&self, template: &Template<'_>) -> Option<Assembled> {
        let index = self.index.get_or_init(|| Index::new(self.settings.target.instructions));
        let mut assembler = Assembler::new(Settings { features: template.features, ..self.settings.clone() }, index);
        assembler.is_template = true;
        assembler.read(template.text).ok()?;
        assembler.sections.join_subsections();
        let is_self_contained = assembler.modes.leave_no_trace(template.features)
            && assembler.preprocessor.leaves_no_trace()
            && assembler.settings.platform.flags == self.settings.platform.flags
            && assembler.hides_its_symbols(template.unique);
        assembler.settle_forms()?;
        let labels = FxHashMap::default();
        Converter { templates: self, template, assembler: &assembler, labels, is_self_contained }.run()
    }
}

impl Assembler<'_> {
    /// Whether nothing else can mention the symbols that a template defines, and the object need not list them.
    fn hides_its_symbols(&self, unique: Option<u64>) -> bool {
        let is_unique = |name: &[u8]| unique.is_some_and(|id| String::from_utf8_lossy(name).contains(&id.to_string()));
        let mut defined = self.symbols.all.iter().filter(|symbol| !matches!(symbol.definition, Definition::None));
        defined.all(|symbol| symbol.name.is_empty() || symbol.is_temporary() && is_unique(&symbol.name))
    }

    /// The field of a line that names its label.
    fn label_of(&self, line: &Line) -> Option<usize> {
        self.settings.target.instructions.form(line.opcode).label.map(usize::from)
    }

    /// Gives a branch that leaves the function the form that reaches furthest, and expands the forms that are not encoded.
    fn settle_forms(&mut self) -> Option<()> {
        let mut expanding = Vec::new();
        for index in 0..self.sections.fragments.len() {
            let Tail::Branch(branch) = &self.sections.fragments[index].tail else { continue };
            let target = symbol_of(branch.form().fields[self.label_of(branch.form())?]);
            let is_far = match self.value_of(target).ok()?.address()?.place {
                Some((Origin::Fragment(fragment), _)) => self.sections.fragments[fragment].section != CODE,
                _ => !self.symbols[target].is_temporary(),
            };
            let Tail::Branch(branch) = &mut self.sections.fragments[index].tail else { continue };
            if is_far {
                branch.forms.truncate(1);
            }
            let form = self.settings.target.instructions.form(branch.form().opcode);
            if form.label.is_none() || matches!(form.writing, Writing::Expanded(_)) {
                expanding.push(index);
            }
        }
        self.expand_branches(&expanding).ok()
    }
}

/// How a fixup is made.
enum Fixed {
    InPlace,
    ByLinker(Relocation),
}

/// Turns the fragments of a template into pieces.
struct Converter<'c> {
    templates: &'c Templates,
    template: &'c Template<'c>,
    assembler: &'c Assembler<'c>,
    /// The local label for each place that is mentioned: a fragment, and an offset in it.
    labels: FxHashMap<(usize, u32), u32>,
    is_self_contained: bool,
}

impl Converter<'_> {
    fn run(mut self) -> Option<Assembled> {
        let sections = &self.assembler.sections;
        let mut pieces = Vec::new();
        for &index in &sections.all[CODE.index()].order {
            let fragment = &sections.fragments[index];
            let (bytes, tail) = (self.bytes(fragment.bytes.clone(), &fragment.fixups, index), self.tail(index)?);
            pieces.push((index, bytes, tail));
        }
        let mut labels: FxHashMap<usize, Vec<Piece>> = FxHashMap::default();
        for (&(fragment, within), &label) in &self.labels {
            labels.entry(fragment).or_default().push(Piece::Label { label, within });
        }
        let with_labels = |(index, bytes, tail)| labels.remove(&index).into_iter().flatten().chain([bytes, tail]);
        let pieces: Vec<_> = pieces.into_iter().flat_map(with_labels).collect();
        let is_self_contained = self.is_self_contained && self.ends_aligned(&pieces);
        Some(Assembled { pieces, next_label: self.next_label(), is_self_contained })
    }

    fn next_label(&self) -> u32 {
        self.template.first_label + self.labels.len() as u32
    }

    /// Whether the compiler's next instruction is where one may be.
    fn ends_aligned(&self, pieces: &[Piece]) -> bool {
        let unit = self.assembler.settings.target.description.object.instruction_align.bytes();
        let step = |offset: u64, piece: &Piece| match piece {
            Piece::Bytes(bytes, _) => offset + bytes.len() as u64,
            Piece::Align(padding) if padding.limit >= padding.align.bytes() => offset + padding.size_at(offset),
            Piece::Align(_) | Piece::Label { .. } | Piece::Branch(_) | Piece::Reserved(_) => offset,
        };
        pieces.iter().fold(0, step) % unit == 0
    }

    fn referent(&mut self, term: Term) -> Option<Referent> {
        match term.place {
            None => self.templates.referent(&self.assembler.symbols[term.symbol].name, self.template),
            Some((Origin::Fragment(index), offset)) if self.assembler.sections.fragments[index].section == CODE => {
                let (within, next) = (u32::try_from(offset).ok()?, self.next_label());
                let is_within = within as usize <= self.assembler.sections.fragments[index].bytes.len();
                is_within.then(|| Referent::Label(*self.labels.entry((index, within)).or_insert(next)))
            }
            Some(_) => None,
        }
    }

    /// What a symbol refers to, and the number that it adds.
    fn resolve(&mut self, symbol: SymbolId) -> Option<(Referent, i64)> {
        let value = self.assembler.value_of(symbol).ok()?;
        Some((self.referent(value.address()?)?, value.addend))
    }

    fn bytes(&mut self, mut bytes: Vec<u8>, fixups: &[(usize, Fixup)], fragment: usize) -> Piece {
        let mut relocations = Vec::new();
        for (at, fixup) in fixups {
            match self.fix(fixup, &mut bytes, *at, fragment) {
                Some(Fixed::InPlace) => {}
                Some(Fixed::ByLinker(relocation)) => relocations.push(relocation),
                None => self.is_self_contained = false,
            }
        }
        Piece::Bytes(bytes, relocations)
    }

    /// Fills in a fixup or gives its relocation, unless it takes the layout of the whole module.
    fn fix(&mut self, fixup: &Fixup, bytes: &mut [u8], at: usize, fragment: usize) -> Option<Fixed> {
        let (assembler, offset) = (self.assembler, at as u32);
        let (size, expression, given) = match *fixup {
            Fixup::Field { relocation: kind, symbol, addend, .. } => {
                let (referent, more) = self.resolve(symbol)?;
                return Some(Fixed::ByLinker(Relocation { offset, kind, referent, addend: addend.wrapping_add(more) }));
            }
            Fixup::Data { size, ref value, relocation } => (size, value, relocation),
        };
        let (Value { plus, minus, addend }, platform) =
            (assembler.evaluate(expression).ok()?, &assembler.settings.platform);
        let of_size = |kinds: &[(u8, u32)]| kinds.iter().find(|(bytes, _)| *bytes == size).map(|&(_, kind)| kind);
        let (kind, addend) = match (plus, minus.map(|base| base.place), given) {
            (None, None, None) => {
                let known = assembler.integer_bytes(addend, size, expression.position).ok()?;
                bytes[at..].iter_mut().zip(known).for_each(|(place, byte)| *place = byte);
                return Some(Fixed::InPlace);
            }
            (_, None, _) => (given.or(of_size(platform.absolute_relocations))?, addend),
            (_, Some(Some((origin, base))), None) if origin == Origin::Fragment(fragment) => {
                (of_size(platform.relative_relocations)?, addend.wrapping_add(i64::from(offset).wrapping_sub(base)))
            }
            _ => return None,
        };
        Some(Fixed::ByLinker(Relocation { offset, kind, referent: self.referent(plus?)?, addend }))
    }

    /// The piece for what ends a fragment, if its size can be told.
    fn tail(&mut self, index: usize) -> Option<Piece> {
        let fragment = &self.assembler.sections.fragments[index];
        Some(match &fragment.tail {
            Tail::None => Piece::Bytes(Vec::new(), Vec::new()),
            Tail::Align(padding) => (padding.align.bytes() <= MAX_GAP).then_some(Piece::Align(*padding))?,
            Tail::Fill { count, pattern } => {
                let count = u64::try_from(self.assembler.final_number(count).ok()?).ok()?;
                let fits = count.saturating_mul(pattern.len() as u64) <= MAX_GAP;
                fits.then(|| Piece::Bytes(pattern.repeat(count as usize), Vec::new()))?
            }
            Tail::Variable { value, is_signed } => {
                let number = self.assembler.final_number(value).ok()?;
                Piece::Bytes(crate::layout::leb128(number, *is_signed).bytes().to_vec(), Vec::new())
            }
            Tail::Branch(branch) => match self.local_branch(branch) {
                Some(branch) => Piece::Branch(branch),
                None => self.foreign_branch(fragment, branch, index)?,
            },
        })
    }

    /// The encoded forms of a branch, with a local label in the place of its symbol.
    fn local_branch(&mut self, branch: &Branch) -> Option<Branch> {
        let assembler = self.assembler;
        let is_encoded = |line: &&Line| {
            matches!(assembler.settings.target.instructions.form(line.opcode).writing, Writing::Encoded(..))
        };
        let mut forms = Vec::new();
        for mut line in branch.forms.iter().rev().take_while(is_encoded).copied() {
            let Some(field) = assembler.label_of(&line) else { break };
            let (label @ Referent::Label(_), more) = self.resolve(symbol_of(line.fields[field]))? else { return None };
            let offset = i32::try_from(reference::offset(line.fields[field]).checked_add(more)?).ok()?;
            line.fields[field] = reference::to(label, offset);
            forms.insert(0, line);
        }
        (!forms.is_empty()).then_some(Branch { forms, features: branch.features })
    }

    /// A branch out of the function, which only a linker or the layout of the whole module can settle.
    fn foreign_branch(&mut self, fragment: &Fragment, branch: &Branch, index: usize) -> Option<Piece> {
        let longest = &branch.forms[0];
        let encoder = self.assembler.encode_with(longest, branch.features);
        self.is_self_contained &= self.assembler.is_left_to_linker(longest, branch.features)
            && matches!(self.assembler.settings.target.instructions.form(longest.opcode).writing, Writing::Encoded(..));
        if !self.is_self_contained {
            return Some(Piece::Reserved(encoder.bytes().len().try_into().ok()?));
        }
        let fixups: Vec<_> = fixups(&encoder, 0, fragment.position).collect();
        Some(self.bytes(encoder.bytes().to_vec(), &fixups, index))
    }
}
