//! Turns laid-out fragments and symbols into an object file.

use kerf_emit::elf::{Contents, Group, Home, ObjectFile, Relocation, SectionId, Symbol, SymbolId};
use kerf_ir::{Error, Position};
use kerf_machine::{Encoder, Padding};
use kerf_target::RelocationKind;
use object::elf;

use crate::evaluate::{Origin, Term, Value};
use crate::expression::Expression;
use crate::fragment::{Fixup, Fragment, Tail};
use crate::instruction::fixups;
use crate::layout::leb128;
use crate::symbol::Definition;
use crate::{Assembler, Result};

/// The most bytes other than zeros that padding and fills may add to a file.
const MAX_FILLED_BYTES: u64 = 1 << 28;

/// One section in the making.
struct Writer<'w> {
    assembler: &'w Assembler<'w>,
    id: SectionId,
    contents: Contents,
    /// How many more bytes may be filled.
    room: &'w mut u64,
}

impl Assembler<'_> {
    pub fn into_file(mut self) -> Result<ObjectFile<'static>> {
        let (mut contents, mut room) = (Vec::new(), MAX_FILLED_BYTES);
        for (index, data) in self.sections.all.iter().enumerate() {
            let mut writer =
                Writer { assembler: &self, id: SectionId::new(index), contents: Contents::default(), room: &mut room };
            writer.contents.align = data.align;
            writer.contents.linked_to = data.section.linked_to.map(|symbol| self.section_of(symbol)).transpose()?;
            data.order.iter().try_for_each(|&index| writer.fragment(&self.sections.fragments[index]))?;
            contents.push(writer.contents);
        }
        let mut section_symbols: Vec<_> = contents.iter().map(|_| None).collect();
        for relocation in contents.iter().flat_map(|contents| &contents.relocations) {
            match relocation.symbol.index().checked_sub(self.symbols.all.len()) {
                Some(section) => section_symbols[section] = Some(Symbol::of_section(SectionId::new(section))),
                None => self.note_reference(relocation),
            }
        }
        for contents in &mut contents {
            contents.relocations.retain(|relocation| relocation.kind != kerf_emit::Relocation::NAMING);
        }
        let symbols = (0..self.symbols.all.len()).map(|index| self.entry(SymbolId::new(index)));
        let symbols: Vec<_> = symbols.chain(section_symbols.into_iter().map(Ok)).collect::<Result<_>>()?;
        let group = |(name, deduplicate): &(Box<[u8]>, bool)| {
            let namesake = self.symbols.find(name).filter(|id| symbols[id.index()].is_some());
            Group { name: name.to_vec().into(), deduplicate: *deduplicate, namesake }
        };
        let file = ObjectFile {
            big_endian: self.is_big_endian(),
            platform: self.settings.platform,
            groups: self.sections.groups.iter().map(group).collect(),
            source_name: self.source_name.into(),
            sections: self.sections.all.into_iter().map(|data| data.section).collect(),
            contents,
            symbols,
        };
        if file.fits() {
            Ok(file.completed())
        } else {
            Err(Error::new(Position::default(), "this does not fit in a 32-bit object"))
        }
    }

    fn section_of(&self, id: SymbolId) -> Result<SectionId> {
        let symbol = &self.symbols[id];
        match self.value_of(id)?.address().and_then(|term| term.place) {
            Some((Origin::Section(section), _)) => Ok(section),
            _ => Err(Error::new(symbol.position, format!("{} is in no section of this file", symbol.title()))),
        }
    }

    fn note_reference(&mut self, relocation: &Relocation) {
        let symbol = &mut self.symbols[relocation.symbol];
        symbol.is_referenced = true;
        if self
            .settings
            .target
            .description
            .object
            .relocation(relocation.kind)
            .is_some_and(|form| form.kind == RelocationKind::Thread)
        {
            symbol.ty = elf::STT_TLS;
        }
    }

    /// A symbol's entry in the table, unless nothing needs it there.
    fn entry(&self, id: SymbolId) -> Result<Option<Symbol<'static>>> {
        let symbol = &self.symbols[id];
        let is_mentioned_only = matches!(symbol.definition, Definition::None) && symbol.binding.is_none();
        if !symbol.is_referenced && (symbol.is_temporary() || is_mentioned_only) {
            return Ok(None);
        }
        let value = self.value_of(id)?;
        let home = match (&symbol.definition, value.address().and_then(|term| term.place), value.number()) {
            (Definition::None, ..) if symbol.is_temporary() => {
                return Err(Error::new(symbol.position, format!("{} is never defined", symbol.title())));
            }
            (Definition::None, ..) => Home::Elsewhere,
            (Definition::Common(align), ..) => Home::Common(*align),
            (_, Some((Origin::Section(section), offset)), _) => Home::Section(section, offset as u64),
            (.., Some(number)) => Home::Absolute(number as u64),
            // Another name for a symbol of another file.
            _ if !symbol.is_referenced && symbol.is_local() => return Ok(None),
            _ => return Err(Error::new(symbol.position, format!("{} has no place in this file", symbol.title()))),
        };
        let is_per_thread =
            matches!(home, Home::Section(id, _) if self.sections.all[id.index()].section.has(elf::SHF_TLS));
        let is_shared = matches!(home, Home::Elsewhere | Home::Common(_));
        Ok(Some(Symbol {
            name: if symbol.name.is_empty() { format!(".Ltmp.{}", id.0).into_bytes() } else { symbol.name.to_vec() }
                .into(),
            binding: match symbol.is_local() {
                true if is_shared => elf::STB_GLOBAL,
                _ => symbol.binding.unwrap_or(elf::STB_LOCAL),
            },
            ty: if is_per_thread { elf::STT_TLS } else { symbol.ty },
            other: symbol.other,
            home,
            size: symbol.size.as_ref().map_or(Ok(0), |size| self.final_number(size))? as u64,
        }))
    }
}

impl Writer<'_> {
    fn fragment(&mut self, fragment: &Fragment) -> Result {
        let assembler = self.assembler;
        self.bytes(fragment.bytes.clone(), &fragment.fixups, fragment.offset)?;
        match &fragment.tail {
            Tail::None => Ok(()),
            Tail::Align(Padding { filler: Some(filler), .. }) => self.fill(&[*filler], fragment),
            Tail::Align(_) if assembler.sections.all[self.id.index()].section.has(elf::SHF_EXECINSTR) => {
                self.take_room(fragment)?;
                let mut code = Encoder::default();
                code.pad(assembler.settings.target.instructions, fragment.tail_size as usize);
                self.bytes(code.bytes().to_vec(), &[], 0)
            }
            Tail::Align(_) => self.fill(&[0], fragment),
            Tail::Fill { count, .. } if assembler.final_number(count)? < 0 => {
                Err(Error::new(count.position, "this would move backward"))
            }
            Tail::Fill { pattern, .. } => self.fill(pattern, fragment),
            Tail::Variable { value, is_signed } => {
                let (number, size) = (assembler.final_number(value)?, fragment.tail_size as usize);
                let mut bytes = leb128(number, *is_signed).bytes().to_vec();
                bytes.resize(size, if *is_signed && number < 0 { 0x7f } else { 0 });
                bytes[..size - 1].iter_mut().for_each(|byte| *byte |= 0x80);
                self.bytes(bytes, &[], 0)
            }
            Tail::Branch(branch) => {
                assembler.check_alignment(fragment, branch)?;
                let encoder = assembler.encode_branch(fragment, branch)?;
                let fixups: Vec<_> = fixups(&encoder, 0, fragment.position).collect();
                self.bytes(encoder.bytes().to_vec(), &fixups, fragment.tail_offset())
            }
        }
    }

    fn take_room(&mut self, fragment: &Fragment) -> Result {
        let message = || format!("a file can be filled with at most {MAX_FILLED_BYTES} bytes other than zeros");
        *self.room =
            self.room.checked_sub(fragment.tail_size).ok_or_else(|| Error::new(fragment.position, message()))?;
        Ok(())
    }

    fn fill(&mut self, pattern: &[u8], fragment: &Fragment) -> Result {
        if pattern.iter().all(|&byte| byte == 0) {
            self.contents.zeros(fragment.tail_size);
            return Ok(());
        }
        self.take_room(fragment)?;
        self.bytes(pattern.repeat(fragment.tail_size as usize / pattern.len()), &[], 0)
    }

    /// Appends bytes that start at `start`, once their fixups are made.
    fn bytes(&mut self, mut bytes: Vec<u8>, fixups: &[(usize, Fixup)], start: u64) -> Result {
        for (at, fixup) in fixups {
            let offset = start + *at as u64;
            match fixup {
                Fixup::Data { size, value, relocation } => {
                    if let Some(number) = self.datum(value, *size, *relocation, offset)? {
                        let known = self.assembler.integer_bytes(number, *size, value.position)?;
                        bytes[*at..].iter_mut().zip(known).for_each(|(place, byte)| *place = byte);
                    }
                }
                &Fixup::Field { relocation, symbol, addend, position } => {
                    self.field(Relocation { offset, kind: relocation, symbol, addend }, &mut bytes[*at..], position)?;
                }
            }
        }
        let data = &self.assembler.sections.all[self.id.index()];
        if data.section.is_zero_filled() && (!fixups.is_empty() || bytes.iter().any(|&byte| byte != 0)) {
            return Err(Error::new(data.position, "this section can hold only zeros"));
        }
        self.contents.append(&bytes);
        Ok(())
    }

    /// The number of a datum, unless it is left to the linker.
    fn datum(&mut self, own: &Expression, size: u8, given: Option<u32>, offset: u64) -> Result<Option<i64>> {
        let (Value { plus, minus, mut addend }, platform) =
            (self.assembler.evaluate(own)?, &self.assembler.settings.platform);
        let fail =
            || Error::new(own.position, format!("this target has no relocation for such a value of {size} bytes"));
        let of_size = |kinds: &[(u8, u32)]| kinds.iter().find(|entry| entry.0 == size).map(|entry| entry.1);
        let (target, kind) = match (plus, minus) {
            (None, None) if given.is_none() => return Ok(Some(addend)),
            (Some(target), None) => (target, given.or(of_size(platform.absolute_relocations))),
            (Some(target), Some(base)) if let (Some(base), None) = (base.offset_in(self.id), given) => {
                addend = addend.wrapping_add((offset as i64).wrapping_sub(base));
                (target, of_size(platform.relative_relocations))
            }
            _ => return Err(fail()),
        };
        let (symbol, within) = if given.is_none() { self.plainest(target) } else { (target.symbol, 0) };
        let (kind, addend) = (kind.ok_or_else(fail)?, addend.wrapping_add(within));
        self.contents.relocations.push(Relocation { offset, kind, symbol, addend });
        Ok(None)
    }

    /// A temporary label as its section and an offset, unless the linker may move it within the section.
    fn plainest(&self, Term { symbol, place }: Term) -> (SymbolId, i64) {
        let (symbols, sections) = (&self.assembler.symbols, &self.assembler.sections.all);
        match place {
            Some((Origin::Section(id), offset))
                if symbols[symbol].is_temporary()
                    && symbols[symbol].ty == elf::STT_NOTYPE
                    && !sections[id.index()].section.has(elf::SHF_MERGE) =>
            {
                (SymbolId::new(symbols.all.len() + id.index()), offset)
            }
            _ => (symbol, 0),
        }
    }

    /// Fills a field that is a plain distance within the section. Any other is left to the linker.
    fn field(&mut self, relocation: Relocation, bytes: &mut [u8], position: Position) -> Result {
        let Relocation { offset, kind, symbol, addend } = relocation;
        let (assembler, value) = (self.assembler, self.assembler.value_of(symbol)?);
        let (symbol, addend) =
            value.address().map_or((symbol, addend), |term| (term.symbol, addend.wrapping_add(value.addend)));
        let form = assembler.settings.target.description.object.relocation(kind);
        if form.and_then(|form| form.field).is_some_and(|field| usize::from(field.bytes) > bytes.len()) {
            return Err(Error::new(position, "the bytes that this relocation fills must follow it"));
        }
        let form = form.filter(|form| form.kind == RelocationKind::Relative && form.field.is_some());
        let place =
            value.address().and_then(|term| term.offset_in(self.id)).filter(|_| assembler.symbols[symbol].is_local());
        let Some((form, place)) = form.zip(place) else {
            self.contents.relocations.push(Relocation { offset, kind, symbol, addend });
            return Ok(());
        };
        let distance = place.wrapping_add(addend).wrapping_sub(offset as i64);
        if !form.holds(distance) {
            return Err(Error::new(position, format!("`{}` cannot hold the distance {distance}", form.name)));
        }
        form.fill(bytes, distance);
        Ok(())
    }
}
