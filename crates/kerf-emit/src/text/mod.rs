//! Assembly text, in the directives that `llvm-mc` and GNU `as` share on every ELF target.

mod spell;

use std::io::{self, BufWriter, Write};

use kerf_ir::{Align, Global, GlobalId, GlobalKind, Linkage, Visibility};
use object::elf;

pub use spell::{Speller, write_decimal};

use crate::exceptions::{INDIRECT, RELATIVE};
use crate::globals::Globals;
use crate::section::{Section, SectionId};
use crate::sink::{Field, Inexpressible, Name, Sink, stated_size};
use crate::{AttributeValue, Code, CompiledFunction, Output};

/// The directive that stands for the code of a function that is already encoded. Its index among the functions follows.
pub const ENCODED_FUNCTION: &str = ".kerf_encoded";

/// The most bytes of data on one line.
const BYTES_PER_LINE: usize = 64;

const FLAG_LETTERS: [(elf::SectionFlags, &str); 10] = [
    (elf::SHF_ALLOC, "a"),
    (elf::SHF_WRITE, "w"),
    (elf::SHF_EXECINSTR, "x"),
    (elf::SHF_MERGE, "M"),
    (elf::SHF_STRINGS, "S"),
    (elf::SHF_TLS, "T"),
    (elf::SHF_GNU_RETAIN, "R"),
    (elf::SHF_LINK_ORDER, "o"),
    (elf::SHF_EXCLUDE, "e"),
    (crate::section::LARGE, "l"),
];

/// A piece of a line.
#[derive(Clone, Copy)]
enum Word<'w> {
    Plain(&'w str),
    Number(i64),
    /// A number that is added, and is left out if it is zero.
    Addend(i64),
    Name(Name),
    /// The name of a section or a group.
    Title(&'w [u8]),
    String(&'w [u8]),
}

use Word::{Addend, Number, Plain, Title};

pub(crate) struct Text<'a> {
    output: &'a Output<'a>,
    globals: &'a Globals<'a>,
    /// All but the functions' instructions.
    text: Vec<u8>,
    /// Each function's instructions, with the index in `text` that they come before.
    bodies: Vec<(usize, &'a [u8])>,
    function: GlobalId,
    function_count: u32,
}

impl<'a> Text<'a> {
    pub fn new(output: &'a Output<'a>, globals: &'a Globals<'a>) -> Self {
        let text =
            output.platform.preamble.iter().flat_map(|statement| format!("\t{statement}\n").into_bytes()).collect();
        let mut text = Self { output, globals, text, bodies: Vec::new(), function: GlobalId::NONE, function_count: 0 };
        for (&tag, value) in output.platform.attributes.iter().flat_map(|attributes| &attributes.values) {
            let value = match value {
                &AttributeValue::Number(number) => Number(number.into()),
                AttributeValue::Text(text) => Word::String(text.as_bytes()),
            };
            text.line(&[Plain("\t.attribute\t"), Number(tag.into()), Plain(", "), value]);
        }
        if !output.module.source_name.is_empty() {
            text.line(&[Plain("\t.file\t"), Word::String(&output.module.source_name)]);
        }
        if output.module.source.is_some() && globals.never_unwinds && output.platform.unwinding.is_some() {
            text.line(&[Plain("\t.cfi_sections .debug_frame")]);
        }
        if let Some((assembly, _)) = &output.module.assembly {
            let [before, after] = output.platform.slot_switches;
            [before, Some(assembly), after].into_iter().flatten().for_each(|part| text.line(&[Plain(part)]));
        }
        text
    }

    pub fn write(mut self, destination: impl Write) -> io::Result<()> {
        for (id, global) in self.globals.iter().filter(|(_, global)| !global.is_defined()) {
            if global.linkage == Linkage::ExternWeak {
                self.directive(".weak", id);
            }
            self.visibility(id);
        }
        let mut out = BufWriter::new(destination);
        let mut start = 0;
        for (end, body) in self.bodies {
            out.write_all(&self.text[start..end])?;
            out.write_all(body)?;
            start = end;
        }
        out.write_all(&self.text[start..])?;
        out.flush()
    }

    fn words(&mut self, words: &[Word]) {
        let text = &mut self.text;
        for &word in words {
            match word {
                Plain(plain) => text.extend_from_slice(plain.as_bytes()),
                Addend(0) => {}
                Addend(number @ 1..) => {
                    text.push(b'+');
                    write_decimal(text, number);
                }
                Number(number) | Addend(number) => write_decimal(text, number),
                Word::Name(Name::Global(id)) => spell::write_global(text, id, &self.globals[id]),
                Word::Name(Name::Direct(id)) => spell::write_direct_name(text, id, &self.globals[id]),
                Word::Name(Name::ThreadOffset(id)) => {
                    let spelling = self.output.platform.thread_offset.map_or("", |(_, spelling)| spelling);
                    let (before, after) = spelling.split_once("{}").unwrap_or(("", spelling));
                    text.extend_from_slice(before.as_bytes());
                    spell::write_global(text, id, &self.globals[id]);
                    text.extend_from_slice(after.as_bytes());
                }
                Word::Name(name) => spell::write_local(text, self.function, name),
                Title(title) => spell::write_name(text, title),
                Word::String(bytes) => spell::write_string(text, bytes),
            }
        }
    }

    fn line(&mut self, words: &[Word]) {
        self.words(words);
        self.text.push(b'\n');
    }

    fn directive(&mut self, directive: &str, id: GlobalId) {
        self.line(&[Plain("\t"), Plain(directive), Plain("\t"), symbol(id)]);
    }

    fn visibility(&mut self, id: GlobalId) {
        if self.output.platform.has_variant_convention(&self.globals[id]) {
            self.directive(".variant_pcs", id);
        }
        match self.globals[id].visibility {
            Visibility::Default => {}
            Visibility::Hidden => self.directive(".hidden", id),
            Visibility::Protected => self.directive(".protected", id),
        }
    }

    /// States the linkage, visibility and type of a definition, and the size of one that is not code.
    fn declare(&mut self, id: GlobalId) {
        let global = &self.globals[id];
        match global.linkage {
            Linkage::Private if !matches!(global.kind, GlobalKind::Ifunc { .. }) => return,
            Linkage::Internal | Linkage::Private => {}
            Linkage::Weak | Linkage::LinkOnce => self.directive(".weak", id),
            _ => self.directive(".globl", id),
        }
        self.visibility(id);
        self.line(&[Plain("\t.type\t"), symbol(id), Plain(self.symbol_type(global))]);
        if stated_size(global) > 0 {
            self.line(&[Plain("\t.size\t"), symbol(id), Plain(", "), Number(stated_size(global) as i64)]);
        }
    }

    fn symbol_type(&self, global: &Global) -> &'static str {
        match global.kind {
            GlobalKind::Function(_) | GlobalKind::Label { .. } => ",@function",
            GlobalKind::Variable(_) => ",@object",
            GlobalKind::Alias { target, .. } => self.symbol_type(&self.globals[target]),
            GlobalKind::Ifunc { .. } => ",@gnu_indirect_function",
        }
    }

    /// The name by which the text refers to its own definition of a global. The assembler works out a distance from a
    /// weak symbol only if it has a local name too.
    fn direct(&self, id: GlobalId) -> Name {
        let global = &self.globals[id];
        let is_weak = matches!(global.linkage, Linkage::Weak | Linkage::LinkOnce);
        if is_weak || self.output.needs_direct_name(global) { Name::Direct(id) } else { Name::Global(id) }
    }

    fn shortest(&self, name: Name) -> Word<'static> {
        Word::Name(if let Name::Direct(id) = name { self.direct(id) } else { name })
    }

    /// A global's symbol, and its local name if it has one.
    fn names(&self, id: GlobalId) -> impl Iterator<Item = Name> + use<> {
        [Name::Global(id)].into_iter().chain(Some(self.direct(id)).filter(|&name| name != Name::Global(id)))
    }

    fn start_unwind_info(&mut self, function: &CompiledFunction) {
        self.line(&[Plain("\t.cfi_startproc")]);
        if self.globals.has_b_key(function) {
            self.line(&[Plain("\t.cfi_b_key_frame")]);
        }
        if let Some(personality) = self.globals.personality(function) {
            let pointer = symbol(self.globals.pointer_to(personality));
            self.line(&[Plain("\t.cfi_personality "), Number(INDIRECT.0.into()), Plain(", "), pointer]);
            let table = Word::Name(Name::ExceptionTable);
            self.line(&[Plain("\t.cfi_lsda "), Number(RELATIVE.0.into()), Plain(", "), table]);
        }
    }
}

fn symbol(id: GlobalId) -> Word<'static> {
    Word::Name(Name::Global(id))
}

fn section_type(section: &Section) -> &'static str {
    match section.ty {
        elf::SHT_NOBITS => "nobits",
        elf::SHT_INIT_ARRAY => "init_array",
        elf::SHT_FINI_ARRAY => "fini_array",
        elf::SHT_PREINIT_ARRAY => "preinit_array",
        elf::SHT_NOTE => "note",
        elf::SHT_LLVM_DEPENDENT_LIBRARIES => "llvm_dependent_libraries",
        crate::elf::SHT_LLVM_LINKER_OPTIONS => "llvm_linker_options",
        _ => "progbits",
    }
}

impl<'a> Sink<'a> for Text<'a> {
    fn switch(&mut self, id: SectionId, section: &Section) {
        self.words(&[Plain("\n\t.section\t"), Title(&section.name), Plain(",\"")]);
        for (_, letter) in FLAG_LETTERS.into_iter().filter(|&(flag, _)| section.has(flag)) {
            self.words(&[Plain(letter)]);
        }
        let group_letter = if section.comdat.is_some() { "G" } else { "" };
        self.words(&[Plain(group_letter), Plain("\",@"), Plain(section_type(section))]);
        if section.entry_size > 0 {
            self.words(&[Plain(","), Number(section.entry_size.into())]);
        }
        if let Some(other) = section.linked_to {
            self.words(&[Plain(","), symbol(GlobalId(other.0))]);
        }
        if let Some(comdat) = section.comdat.map(|index| self.globals.comdat(index)) {
            self.words(&[Plain(","), Title(&comdat.name), Plain(if comdat.deduplicate { ",comdat" } else { "" })]);
        }
        // The word would be taken for the selection of a group that has none.
        if section.is_unique && section.comdat.is_none_or(|index| self.globals.comdat(index).deduplicate) {
            self.words(&[Plain(",unique,"), Number(id.0.into())]);
        }
        self.line(&[]);
    }

    fn align(&mut self, align: Align) {
        self.line(&[Plain("\t.p2align\t"), Number(align.log2.into())]);
    }

    fn define(&mut self, name: Name) {
        let Name::Global(id) = name else { return self.line(&[Word::Name(name), Plain(":")]) };
        self.declare(id);
        for name in self.names(id) {
            self.line(&[Word::Name(name), Plain(":")]);
        }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(BYTES_PER_LINE) {
            self.line(&[Plain("\t.ascii\t"), Word::String(chunk)]);
        }
    }

    fn zeros(&mut self, count: u64) {
        self.line(&[Plain("\t.zero\t"), Number(count as i64)]);
    }

    fn field(&mut self, field: Field) -> Result<(), Inexpressible> {
        let directive = match field.size {
            1 => "\t.byte\t",
            2 => "\t.short\t",
            4 => "\t.long\t",
            8 => "\t.quad\t",
            _ => return Err(Inexpressible),
        };
        let target = match field.target {
            Name::Global(id) if field.minus.is_some() && self.output.needs_direct_name(&self.globals[id]) => {
                Name::Direct(id)
            }
            target => target,
        };
        if let Some(flash) = self.globals.flash_of(field, self.output) {
            let operator = flash.code_operator;
            self.line(&[
                Plain(directive),
                Plain(operator),
                Plain("("),
                self.shortest(target),
                Addend(field.addend),
                Plain(")"),
            ]);
            return Ok(());
        }
        self.words(&[Plain(directive), self.shortest(target)]);
        if let Some(minus) = field.minus {
            self.words(&[Plain("-"), self.shortest(minus)]);
        }
        self.line(&[Addend(field.addend)]);
        Ok(())
    }

    fn open_function(&mut self, function: &CompiledFunction) {
        self.function = function.global;
        if let Some(nops) = &function.before_symbol {
            self.define(Name::Padding);
            match nops {
                Code::Machine(code) => self.bytes(&code.bytes),
                Code::Text(lines) => self.text.extend(lines),
            }
        }
        self.define(Name::Global(function.global));
    }

    fn function(&mut self, function: &'a CompiledFunction) {
        let id = function.global;
        if function.has_frame_steps(self.output.platform) {
            self.start_unwind_info(function);
        }
        match &function.code {
            Code::Text(body) => self.bodies.push((self.text.len(), body)),
            Code::Machine(_) => self.line(&[Plain(ENCODED_FUNCTION), Plain(" "), Number(self.function_count.into())]),
        }
        self.function_count += 1;
        if function.has_frame_steps(self.output.platform) {
            self.line(&[Plain("\t.cfi_endproc")]);
        }
        self.line(&[Plain("\t.size\t"), symbol(id), Plain(", .-"), self.shortest(Name::Direct(id))]);
        for &(global, label) in &function.labels {
            self.line(&[Plain("\t.set\t"), symbol(global), Plain(", "), Word::Name(Name::Label(label))]);
        }
        self.line(&[]);
    }

    fn alias(&mut self, id: GlobalId, target: GlobalId, offset: i64) {
        self.declare(id);
        let target = self.shortest(Name::Direct(target));
        for name in self.names(id) {
            self.line(&[Plain("\t.set\t"), Word::Name(name), Plain(", "), target, Addend(offset)]);
        }
    }

    fn take_comment(&mut self, strings: &[u8]) -> bool {
        for string in strings.split(|&byte| byte == 0).filter(|string| !string.is_empty()) {
            self.line(&[Plain("\t.ident\t"), Word::String(string)]);
        }
        true
    }

    fn require(&mut self, id: GlobalId) {
        self.directive(".globl", id);
    }

    fn common(&mut self, id: GlobalId, size: u64) {
        self.visibility(id);
        let align = self.globals[id].align.bytes() as i64;
        self.line(&[Plain("\t.comm\t"), symbol(id), Plain(","), Number(size as i64), Plain(","), Number(align)]);
    }
}
