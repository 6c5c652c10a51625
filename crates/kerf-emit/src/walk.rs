//! The one walk over a module that both formats share: functions, then variables, aliases, constructors and debug
//! information.
//!
//! Functions come first, so that the labels which data subtracts are defined by the time they are needed.

use kerf_ir::{Align, Error, Global, GlobalId, GlobalKind, Initializer, Linkage, Position, Structor, Variable};

use crate::debug::Tables;
use crate::globals::Globals;
use crate::section::{Kind, Section, SectionId, Sections, is_zero};
use crate::sink::{Field, Inexpressible, Name, Sink};
use crate::{CompiledFunction, Output, exceptions};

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
        walk.function(function).map_err(|_| inexpressible(&globals[function.global]))?;
        for (label, _) in &function.labels {
            is_placed[label.index()] = true;
        }
    }
    for (id, global) in globals.iter() {
        // A block that is never reached has no code, but its address must still be something other than null.
        if let GlobalKind::Label { function } = global.kind
            && !is_placed[id.index()]
        {
            walk.sink.alias(id, function, 0);
        }
    }
    let defined = || globals.iter().filter(|(_, global)| global.is_defined());
    for (id, global) in defined() {
        if let GlobalKind::Variable(variable @ Variable { initializer: Some(contents), .. }) = &global.kind {
            walk.variable(id, variable, contents)?;
        }
    }
    for (id, global) in defined() {
        match global.kind {
            GlobalKind::Alias { target, offset, .. } => walk.alias(id, target, offset)?,
            GlobalKind::Ifunc { resolver } => walk.ifunc(id, resolver)?,
            _ => {}
        }
    }
    let [constructors, destructors] = match output.platform.flash {
        Some(_) => [Kind::FLASH_CONSTRUCTORS, Kind::FLASH_DESTRUCTORS],
        None => [Kind::CONSTRUCTORS, Kind::DESTRUCTORS],
    };
    walk.structors(constructors, &output.module.constructors)?;
    walk.structors(destructors, &output.module.destructors)?;
    globals.start_up.iter().for_each(|&routine| walk.sink.require(routine));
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
    Error::new(global.position, format!("'{}' {reason}", global.name.escape_ascii()))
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
        let id = self.sections.intern(section);
        if id != self.current {
            self.current = id;
            self.sink.switch(id, &self.sections.all[id.index()]);
        }
        if align.log2 > 0 {
            self.sink.align(align);
        }
    }

    fn function(&mut self, function: &'a CompiledFunction) -> Result<(), Inexpressible> {
        let global = &self.globals[function.global];
        let is_separate = self.output.function_sections;
        self.enter(Section::of_function(self.output, global), function.align.max(global.align));
        self.sink.function(function);
        self.patch_site(function)?;
        for (constant, index) in function.constants.iter().zip(0..) {
            let section = Section::of_constant(constant);
            let align = constant.align.max(Align::of(section.entry_size.max(1).into()));
            self.enter(section, align);
            self.sink.define(Name::Constant(index));
            self.sink.bytes(&constant.bytes);
        }
        for (labels, index) in function.jump_tables.iter().zip(0..) {
            self.enter(Kind::READ_ONLY.owned_by(global, is_separate), Align::of(4));
            self.sink.define(Name::JumpTable(index));
            for &label in labels {
                self.sink.field(Field::distance(Name::JumpTable(index), Name::Label(label)))?;
            }
        }
        if self.globals.personality(function).is_some() {
            self.enter(Kind::EXCEPTIONS.owned_by(global, is_separate), Align::of(4));
            exceptions::write_table(self.globals, function, self.sink)?;
        }
        Ok(())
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

    fn debug_sections(&mut self, tables: &Tables) -> Result<(), Inexpressible> {
        let mut ids = Vec::new();
        for section in tables.sections() {
            self.enter(section, Align::default());
            ids.push(self.current);
        }
        tables.sections().enumerate().try_for_each(|(index, section)| {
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
        self.enter(section, align);
        self.sink.define(Name::Global(id));
        if is_zero_filled {
            self.sink.zeros(variable.size.max(1));
            return Ok(());
        }
        let mut cursor = Cursor { runs: &contents.runs, offset: 0 };
        for field in &contents.addresses {
            cursor.write_until(field.offset, self.sink);
            let (target, minus) = (Name::Global(field.target), field.minus.map(Name::Direct));
            self.sink
                .field(Field { size: field.size, target, minus, addend: field.addend })
                .map_err(|_| inexpressible(global))?;
            cursor.offset += u64::from(field.size);
        }
        cursor.write_until(variable.size, self.sink);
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
        // The linker does not sort the table in flash, which is run from its end.
        let is_in_flash = self.output.platform.flash.is_some();
        if is_in_flash {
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
