//! Checks that an object file can express a module's globals.

use crate::{
    AddressField, Error, Global, GlobalId, GlobalKind, Initializer, Linkage, Module, Placement, Position, Variable,
};

impl Module {
    /// Checks everything but the bodies of the functions.
    pub fn verify(&self) -> Result<(), Error> {
        for (id, global) in self.globals() {
            self.check_global(id, global).map_err(|rule| Error::new(global.position, rule))?;
        }
        let mut structors = self.constructors.iter().chain(&self.destructors);
        if !structors.all(|structor| self.has(structor.function) && structor.key.is_none_or(|key| self.has(key))) {
            return Err(Error::new(Position::default(), "a constructor or destructor names no global of the module"));
        }
        if !self.prohibitions.iter().all(|prohibition| self.has(prohibition.function)) {
            return Err(Error::new(Position::default(), "a prohibition names no global of the module"));
        }
        if self.tool_strings.iter().any(|(_, string)| string.contains(&0)) {
            return Err(Error::new(Position::default(), "a string for the linker has no zero byte"));
        }
        Ok(())
    }

    fn has(&self, id: GlobalId) -> bool {
        id.index() < self.globals.len()
    }

    fn is_definition(&self, id: GlobalId) -> bool {
        let is_code_or_data = || matches!(self[id].kind, GlobalKind::Function(_) | GlobalKind::Variable(_));
        self.has(id) && self[id].is_defined() && is_code_or_data()
    }

    fn check_global(&self, id: GlobalId, global: &Global) -> Result<(), &'static str> {
        require(!global.name.is_empty() && !global.name.contains(&0), "a name is not empty and has no zero byte")?;
        require(global.section.as_ref().is_none_or(|name| !name.contains(&0)), "a section's name has no zero byte")?;
        require(global.comdat.is_none_or(|comdat| (comdat as usize) < self.comdats.len()), "there is no such comdat")?;
        global.placement.iter().try_for_each(|placement| self.check_placement(placement))?;
        match &global.kind {
            GlobalKind::Alias { target, .. } => require(self.is_definition(*target), "an alias must name a definition"),
            GlobalKind::Ifunc { resolver } => {
                require(self.has(*resolver) && self[*resolver].is_defined(), "a resolver must be a definition")
            }
            GlobalKind::Label { function } => {
                let has_body = self.has(*function) && self[*function].function().is_some_and(|info| info.has_body);
                require(has_body, "a block's address needs a function that is defined in this module")
            }
            GlobalKind::Function(info) => {
                let has_processor = info.processor.is_none_or(|index| (index as usize) < self.processors.len());
                require(has_processor, "there are no such processor settings")?;
                require(info.personality.is_none_or(|routine| self.has(routine)), "there is no such personality")?;
                let is_data = |id| self.is_definition(id) && matches!(self[id].kind, GlobalKind::Variable(_));
                require(info.prefix.is_none_or(is_data), "a function's prefix is a variable of this module")?;
                require(info.prologue.is_none_or(is_data), "a function's prologue data is a variable of this module")?;
                require(global.thread_local.is_none(), "a function cannot be thread-local")?;
                require(global.linkage != Linkage::Common, "a function cannot be common")?;
                check_linkage(global.linkage, info.has_body)
            }
            GlobalKind::Variable(variable) => {
                check_linkage(global.linkage, variable.initializer.is_some())?;
                variable.initializer.iter().try_for_each(|contents| self.check_contents(id, variable, contents))
            }
        }
    }

    fn check_placement(&self, placement: &Placement) -> Result<(), &'static str> {
        require(placement.associated.is_none_or(|id| self.has(id)), "there is no such associated global")?;
        let mut names = placement.by_class.iter().map(|(_, name)| name).chain(&placement.prefix);
        require(names.all(|name| !name.contains(&0)), "a section's name has no zero byte")
    }

    fn check_contents(&self, id: GlobalId, variable: &Variable, contents: &Initializer) -> Result<(), &'static str> {
        let runs = contents.runs.iter().map(|(offset, bytes)| (*offset, bytes.len() as u64));
        let fields = contents.addresses.iter().map(|field| (field.offset, u64::from(field.size)));
        let are_inside = ascend_within(runs, variable.size) && ascend_within(fields, variable.size);
        require(are_inside, "the contents of a variable ascend, and stay inside it")?;
        let is_zero = contents.runs.is_empty() && contents.addresses.is_empty();
        require(is_zero || self[id].linkage != Linkage::Common, "a common variable starts as zeros")?;
        contents.addresses.iter().try_for_each(|field| self.check_field(id, field))
    }

    fn check_field(&self, variable: GlobalId, field: &AddressField) -> Result<(), &'static str> {
        require(matches!(field.size, 1 | 2 | 4 | 8), "an address fills 1, 2, 4 or 8 bytes")?;
        require(self.has(field.target) && field.minus.is_none_or(|minus| self.has(minus)), "there is no such global")?;
        let target = &self[field.target];
        require(target.thread_local.is_none(), "an initializer cannot hold the address of a thread-local variable")?;
        let is_computable = field.minus.is_none_or(|minus| match self[minus].kind {
            GlobalKind::Label { .. } => self[minus].kind == target.kind,
            _ => minus == variable,
        });
        require(is_computable, "an initializer may subtract only its own address, or one label from another")
    }
}

fn require(holds: bool, rule: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(rule) }
}

fn check_linkage(linkage: Linkage, is_definition: bool) -> Result<(), &'static str> {
    match linkage {
        Linkage::External | Linkage::AvailableExternally => Ok(()),
        Linkage::ExternWeak => require(!is_definition, "a definition cannot be `extern_weak`"),
        _ => require(is_definition, "a declaration is `external` or `extern_weak`"),
    }
}

/// Whether pieces, each an offset and a size, follow one another and end by `limit`.
fn ascend_within(mut pieces: impl Iterator<Item = (u64, u64)>, limit: u64) -> bool {
    let end = pieces.try_fold(0, |end, (offset, size)| offset.checked_add(size).filter(|_| offset >= end));
    end.is_some_and(|end| end <= limit)
}
