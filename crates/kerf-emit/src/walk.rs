//! The one walk over a module that both formats share: functions, then variables, aliases, constructors and debug
//! information.
//!
//! Functions come first, so that the labels which data subtracts are defined by the time they are needed.

use gimli::leb128::write::Leb128;
use kerf_ir::{Align, Error, Global, GlobalId, GlobalKind, Initializer, Linkage, Position, Structor, Variable};

use crate::debug::Tables;
use crate::globals::Globals;
use crate::section::{Kind, Section, SectionId, Sections, is_zero};
use crate::sink::{Field, Inexpressible, Name, Sink};
use crate::{CompiledFunction, Output, exceptions, notes};

/// The priority of a constructor that asks for none.
const DEFAULT_PRIORITY: u16 = u16::MAX;

/// Feeds everything to `sink`, and returns the sections by their ids.
pub(crate) fn walk<'a>(
    output: &Output,
    globals: &Globals,
    functions: &'a [CompiledFunction],
    sink: &mut impl Sink<'a>,
) -> Result<Vec<Section>, Error> {
    let mut walk = Walk { output, globals, sink, sections: Sections::default(), current: SectionId::NONE };
    let mut is_placed = vec![false; globals.len()];
    for function in functions {
        walk.function(function)?;
        let data = globals[function.global].function().into_iter().flat_map(|info| [info.prefix, info.prologue]);
        for placed in function.labels.iter().map(|&(label, _)| label).chain(data.flatten()) {
            is_placed[placed.index()] = true;
        }
    }
    walk.other_globals(&is_placed)?;
    let [constructors, destructors] = match output.platform.flash {
        Some(_) => [Kind::FLASH_CONSTRUCTORS, Kind::FLASH_DESTRUCTORS],
        None if output.style.has_constructor_tables => [Kind::CONSTRUCTOR_TABLE, Kind::DESTRUCTOR_TABLE],
        None => [Kind::CONSTRUCTORS, Kind::DESTRUCTORS],
    };
    walk.structors(constructors, &output.module.constructors)?;
    walk.structors(destructors, &output.module.destructors)?;
    globals.start_up.iter().for_each(|&routine| walk.sink.require(routine));
    for note in notes::notes(output)? {
        if !(note.is_comment && walk.sink.take_comment(&note.bytes)) {
            walk.enter(note.section, note.align);
            walk.sink.bytes(&note.bytes);
        }
    }
    if let Some(source) = &output.module.source {
        let unwritable =
            |reason| Error::new(Position::default(), format!("cannot write the debug information: {reason}"));
        let tables = Tables::new(output, source, functions).map_err(|error| unwritable(error.to_string()))?;
        walk.debug_sections(&tables).map_err(|_| unwritable("the target lacks a relocation".into()))?;
    }
    walk.enter(Kind::STACK_NOTE.shared(), Align::default());
    Ok(walk.sections.all)
}

fn refusal(global: &Global, reason: &str) -> Error {
    Error::new(global.position, format!("`{}` {reason}", global.name.escape_ascii()))
}

fn inexpressible(global: &Global) -> Error {
    refusal(global, "holds an address in a form that the target's object files cannot express")
}

struct Walk<'w, S> {
    output: &'w Output<'w>,
    globals: &'w Globals<'w>,
    sink: &'w mut S,
    sections: Sections,
    current: SectionId,
}

impl<'a, S: Sink<'a>> Walk<'_, S> {
    fn enter(&mut self, section: Section, align: Align) {
        let id = self.sections.intern(section, self.output.style);
        if id != self.current {
            self.current = id;
            self.sink.switch(id, &self.sections.all[id.index()]);
        }
        if align.log2 > 0 {
            self.sink.align(align);
        }
    }

    /// Writes the variables, aliases and labels that have not been placed with a function.
    fn other_globals(&mut self, is_placed: &[bool]) -> Result<(), Error> {
        let globals = self.globals;
        let left = || globals.iter().filter(|(id, global)| global.is_defined() && !is_placed[id.index()]);
        for (id, global) in left() {
            // A block that is never reached has no code, but its address must still be something other than null.
            if let GlobalKind::Label { function } = global.kind {
                self.sink.alias(id, function, 0);
            }
        }
        // An assembler must know a symbol before a section is linked to it.
        for is_associated in [false, true] {
            for (id, global) in left() {
                if let GlobalKind::Variable(variable @ Variable { initializer: Some(contents), .. }) = &global.kind
                    && self.associate_of(global).is_some() == is_associated
                {
                    self.variable(id, variable, contents)?;
                }
            }
        }
        left().try_for_each(|(id, global)| match global.kind {
            GlobalKind::Alias { target, offset, .. } => self.alias(id, target, offset),
            GlobalKind::Ifunc { resolver } => self.ifunc(id, resolver),
            GlobalKind::Function(_) | GlobalKind::Variable(_) | GlobalKind::Label { .. } => Ok(()),
        })
    }

    /// The definition whose section the linker keeps or drops that of `global` with.
    fn associate_of(&self, global: &Global) -> Option<GlobalId> {
        let named = global.placement.as_ref()?.associated?;
        let id = if let GlobalKind::Alias { target, .. } = self.globals[named].kind { target } else { named };
        (self.globals[id].is_defined() && self.globals[id].linkage != Linkage::Common).then_some(id)
    }

    fn enter_own_section(&mut self, global: &Global, section: Section, align: Align) {
        match self.associate_of(global) {
            Some(associate) => self.enter(section.following(associate), align),
            None => self.enter(section, align),
        }
    }

    fn function(&mut self, function: &'a CompiledFunction) -> Result<(), Error> {
        let global = &self.globals[function.global];
        let (prefix, prologue) = global.function().map_or((None, None), |info| (info.prefix, info.prologue));
        // Those tables count from the function's symbol, and the back end from the start of its code.
        if prologue.is_some() && (function.debug.is_some() || !function.call_sites.is_empty()) {
            return Err(refusal(global, "has `prologue` data, which cannot go with debug information or landing pads"));
        }
        self.enter_own_section(global, Section::of_function(self.output, global), function.align.max(global.align));
        prefix.into_iter().try_for_each(|data| self.function_data(data))?;
        self.sink.open_function(function);
        prologue.into_iter().try_for_each(|data| self.function_data(data))?;
        self.sink.function(function);
        self.function_tables(function).map_err(|_| inexpressible(global))
    }

    /// Writes a variable where it stands, among the code.
    fn function_data(&mut self, id: GlobalId) -> Result<(), Error> {
        let GlobalKind::Variable(Variable { size, initializer: Some(contents), .. }) = &self.globals[id].kind else {
            unreachable!("a function's data has been verified to be a variable's definition");
        };
        self.sink.define(Name::Global(id));
        self.contents(id, *size, contents)
    }

    /// Writes what a function has in other sections.
    fn function_tables(&mut self, function: &CompiledFunction) -> Result<(), Inexpressible> {
        let (global, is_separate) = (&self.globals[function.global], self.output.function_sections);
        self.patch_site(function)?;
        self.stack_size(function)?;
        let in_code = self.output.platform.constants_in_code.then(|| Section::of_function(self.output, global));
        for (constant, index) in function.constants.iter().zip(0..) {
            let section = in_code.clone().unwrap_or_else(|| Section::of_constant(constant));
            let align = constant.align.max(Align::of(section.entry_size.max(1).into()));
            self.enter(section, align);
            self.sink.define(Name::Constant(index));
            match constant.address {
                Some((symbol, addend)) => {
                    let target = Name::Global(self.globals.resolve(function, symbol));
                    self.sink.field(Field { size: constant.bytes.len() as u8, target, minus: None, addend })?;
                }
                None => self.sink.bytes(&constant.bytes),
            }
        }
        for (labels, index) in function.jump_tables.iter().zip(0..) {
            let section = in_code.clone().unwrap_or_else(|| Kind::READ_ONLY.owned_by(global, is_separate));
            self.jump_table(section, Name::JumpTable(index), labels)?;
        }
        if self.globals.personality(function).is_some() {
            self.enter(Kind::EXCEPTIONS.owned_by(global, is_separate), Align::of(4));
            exceptions::write_table(self.globals, function, self.sink)?;
        }
        Ok(())
    }

    fn jump_table(&mut self, section: Section, table: Name, labels: &[u32]) -> Result<(), Inexpressible> {
        let platform = self.output.platform;
        let (size, minus) =
            if platform.has_absolute_jump_tables { (platform.pointer_size, None) } else { (4, Some(table)) };
        self.enter(section, Align::of(size.into()));
        self.sink.define(table);
        labels
            .iter()
            .try_for_each(|&label| self.sink.field(Field { size, target: Name::Label(label), minus, addend: 0 }))
    }

    /// Records where a function's no-ops start, for whatever patches them.
    fn patch_site(&mut self, function: &CompiledFunction) -> Result<(), Inexpressible> {
        let (id, size) = (function.global, self.output.platform.pointer_size);
        let target = match self.globals[id].function() {
            _ if function.before_symbol.is_some() => Name::Padding,
            Some(info) if info.nops_at_entry > 0 => function.patch_label.map_or(Name::Direct(id), Name::Label),
            _ => return Ok(()),
        };
        let section = Section { comdat: self.globals[id].comdat, ..Kind::PATCH_SITES.shared() };
        self.enter(section.following(id), Align::of(size.into()));
        self.sink.field(Field { size, target, minus: None, addend: 0 })
    }

    /// Records a function's address and the size of its frame, if that is wanted and known.
    fn stack_size(&mut self, function: &CompiledFunction) -> Result<(), Inexpressible> {
        let (id, size) = (function.global, self.output.platform.pointer_size);
        if self.output.style.has_stack_sizes && !function.stack_use.grows {
            let section = Section { comdat: self.globals[id].comdat, ..Kind::STACK_SIZES.shared() };
            self.enter(section.following(id), Align::default());
            self.sink.field(Field { size, target: Name::Direct(id), minus: None, addend: 0 })?;
            self.sink.bytes(Leb128::unsigned(function.stack_use.bytes).bytes());
        }
        Ok(())
    }

    fn debug_sections(&mut self, tables: &Tables) -> Result<(), Inexpressible> {
        let mut ids = Vec::new();
        for section in tables.sections(self.output.platform) {
            self.enter(section, Align::default());
            ids.push(self.current);
        }
        tables.sections(self.output.platform).enumerate().try_for_each(|(index, section)| {
            self.enter(section, Align::default());
            tables.write(index, &ids, self.sink)
        })
    }

    fn variable(&mut self, id: GlobalId, variable: &Variable, contents: &Initializer) -> Result<(), Error> {
        let global = &self.globals[id];
        if global.linkage == Linkage::Common && global.thread_local.is_none() {
            self.sink.common(id, variable.size.max(1));
            return Ok(());
        }
        let section = Section::of_variable(self.output, global, variable, contents);
        let is_zero_filled = section.is_zero_filled();
        if is_zero_filled && !is_zero(contents) {
            return Err(refusal(global, "is not zero, but is in a section that holds only zeros"));
        }
        let align = global.align.max(Align::of(section.entry_size.max(1).into()));
        self.enter_own_section(global, section, align);
        self.sink.define(Name::Global(id));
        if is_zero_filled {
            self.sink.zeros(variable.size.max(1));
            return Ok(());
        }
        self.contents(id, variable.size, contents)
    }

    fn contents(&mut self, id: GlobalId, size: u64, contents: &Initializer) -> Result<(), Error> {
        let global = &self.globals[id];
        let mut cursor = Cursor { runs: &contents.runs, offset: 0 };
        for field in &contents.addresses {
            cursor.write_until(field.offset, self.sink);
            let (target, minus) = (Name::Global(field.target), field.minus.map(Name::Direct));
            self.sink
                .field(Field { size: field.size, target, minus, addend: field.addend })
                .map_err(|_| inexpressible(global))?;
            cursor.offset += u64::from(field.size);
        }
        cursor.write_until(size, self.sink);
        Ok(())
    }

    fn alias(&mut self, id: GlobalId, target: GlobalId, offset: i64) -> Result<(), Error> {
        if !self.globals[target].is_defined() || self.globals[target].linkage == Linkage::Common {
            return Err(refusal(&self.globals[id], "must name something that this module defines"));
        }
        self.sink.alias(id, target, offset);
        Ok(())
    }

    fn ifunc(&mut self, id: GlobalId, resolver: GlobalId) -> Result<(), Error> {
        match self.globals[resolver].kind {
            GlobalKind::Alias { target, offset, .. } => self.alias(id, target, offset),
            _ => self.alias(id, resolver, 0),
        }
    }

    fn structors(&mut self, kind: Kind, structors: &[Structor]) -> Result<(), Error> {
        let size = self.output.platform.pointer_size;
        let mut structors: Vec<_> = structors.iter().collect();
        // `.ctors` is run from its end. The linker sorts it by the suffixes of its sections, but not in flash.
        let is_in_flash = self.output.platform.flash.is_some();
        let is_reversed = is_in_flash || self.output.style.has_constructor_tables;
        if is_reversed {
            structors.sort_by_key(|structor| structor.priority);
            structors.reverse();
        }
        for structor in structors {
            let key = structor.key.map(|key| &self.globals[key]);
            if key.is_some_and(|key| !key.is_defined()) {
                continue;
            }
            let section = match structor.priority {
                _ if is_in_flash => kind.shared(),
                DEFAULT_PRIORITY => kind.shared(),
                priority if is_reversed => kind.suffixed(format!("{:05}", DEFAULT_PRIORITY - priority).as_bytes()),
                priority => kind.suffixed(format!("{priority:05}").as_bytes()),
            };
            self.enter(Section { comdat: key.and_then(|key| key.comdat), ..section }, Align::of(size.into()));
            self.sink
                .field(Field { size, target: Name::Global(structor.function), minus: None, addend: 0 })
                .map_err(|_| inexpressible(&self.globals[structor.function]))?;
        }
        Ok(())
    }
}

/// A place in an initializer, with the runs that are not wholly before it.
struct Cursor<'c> {
    runs: &'c [(u64, Vec<u8>)],
    offset: u64,
}

impl Cursor<'_> {
    fn write_until<'a>(&mut self, end: u64, sink: &mut impl Sink<'a>) {
        while self.offset < end {
            match self.runs.first() {
                Some((start, bytes)) if start + bytes.len() as u64 <= self.offset => self.runs = &self.runs[1..],
                Some((start, bytes)) if *start <= self.offset => {
                    let stop = end.min(start + bytes.len() as u64);
                    sink.bytes(&bytes[(self.offset - start) as usize..(stop - start) as usize]);
                    self.offset = stop;
                }
                next => {
                    let stop = next.map_or(end, |(start, _)| end.min(*start));
                    sink.zeros(stop - self.offset);
                    self.offset = stop;
                }
            }
        }
    }
}
