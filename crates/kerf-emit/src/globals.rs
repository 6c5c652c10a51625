//! The module's globals, followed by those that only the output has: the runtime routines that code calls, and the
//! pointers through which exception tables reach personalities and types.

use std::ops::Index;

use kerf_ir::{
    AddressField, Align, Comdat, FunctionFlags, FunctionInfo, Global, GlobalId, GlobalKind, Initializer, Linkage,
    Module, Symbol, Variable, Visibility,
};
use rustc_hash::FxHashMap;

use crate::sink::{Field, Name};
use crate::{CompiledFunction, Flash, Output, TypeTable};

pub(crate) struct Globals<'a> {
    module: &'a Module,
    added: Vec<Global>,
    added_comdats: Vec<Comdat>,
    routines: FxHashMap<&'a [u8], GlobalId>,
    pointers: FxHashMap<GlobalId, GlobalId>,
    /// The start-up routines that the module must name to have them linked.
    pub start_up: Vec<GlobalId>,
    /// Whether no function needs `.eh_frame`, so that frames are described where only a debugger looks.
    pub never_unwinds: bool,
}

impl<'a> Globals<'a> {
    pub fn new(output: &Output<'a>, functions: &'a [CompiledFunction]) -> Self {
        let module = output.module;
        let mut globals = Self {
            module,
            added: Vec::new(),
            added_comdats: Vec::new(),
            routines: FxHashMap::default(),
            pointers: FxHashMap::default(),
            start_up: Vec::new(),
            never_unwinds: !functions.iter().any(|function| function.has_unwind_info),
        };
        globals.add_routines(functions);
        if let Some(flash) = output.platform.flash {
            globals.add_start_up(flash, functions);
        }
        for function in functions {
            let Some(personality) = globals.personality(function) else { continue };
            globals.add_pointer(personality);
            for &symbol in TypeTable::new(&function.landing_pads).types().iter().flatten() {
                globals.add_pointer(globals.resolve(function, symbol));
            }
        }
        globals
    }

    /// Binds each routine to the module's global of that name, or else to a new declaration.
    fn add_routines(&mut self, functions: &'a [CompiledFunction]) {
        let names = || functions.iter().flat_map(|function| &function.runtime_names).map(|name| name.as_bytes());
        self.routines.extend(names().map(|name| (name, GlobalId::NONE)));
        for (id, global) in self.module.globals().filter(|(_, global)| global.linkage != Linkage::Private) {
            if let Some(routine) = self.routines.get_mut(&*global.name) {
                *routine = id;
            }
        }
        for name in names() {
            if self.routines[name] == GlobalId::NONE {
                let id = self.add(Global::new(name, GlobalKind::Function(FunctionInfo::default())));
                self.routines.insert(name, id);
            }
        }
    }

    fn add_start_up(&mut self, flash: Flash, functions: &[CompiledFunction]) {
        let module = self.module;
        let is_in_data = |global: &Global| {
            global.is_defined()
                && flash.section(global.space).is_none()
                && matches!(global.kind, GlobalKind::Variable(_))
        };
        let has_data = module.globals.iter().any(is_in_data) || functions.iter().any(|own| !own.constants.is_empty());
        let routines = [
            ("__do_copy_data", has_data),
            ("__do_clear_bss", has_data),
            ("__do_global_ctors", !module.constructors.is_empty()),
            ("__do_global_dtors", !module.destructors.is_empty()),
        ];
        for (name, _) in routines.into_iter().filter(|&(_, is_needed)| is_needed) {
            let own = module.globals().find(|(_, global)| *global.name == *name.as_bytes()).map(|(id, _)| id);
            if !own.is_some_and(|id| module[id].is_defined()) {
                let declaration = Global::new(name.as_bytes(), GlobalKind::Function(FunctionInfo::default()));
                let id = own.unwrap_or_else(|| self.add(declaration));
                self.start_up.push(id);
            }
        }
    }

    /// The platform's flash, if a field holds the address of code in it.
    pub fn flash_of(&self, field: Field, output: &Output) -> Option<Flash> {
        let is_code = |id: GlobalId| id.index() < self.module.globals.len() && self.module.is_code(id);
        output
            .platform
            .flash
            .filter(|_| field.minus.is_none() && matches!(field.target, Name::Global(id) if is_code(id)))
    }

    /// Adds a variable that holds the address of `target`. Objects share one copy unless the target is local.
    fn add_pointer(&mut self, target: GlobalId) {
        if self.pointers.contains_key(&target) {
            return;
        }
        let size = u64::from(self.module.addressing.pointer.bits() / 8);
        let field = AddressField { offset: 0, size: size as u8, target, minus: None, addend: 0 };
        let initializer = Some(Initializer { runs: Vec::new(), addresses: vec![field] });
        // Exception tables reach it by a 32-bit distance.
        let code_model = Some(kerf_ir::CodeModel::Small);
        let kind = GlobalKind::Variable(Variable { size, initializer, code_model, ..Variable::default() });
        let mut pointer = Global::new([b"DW.ref.", &*self[target].name].concat(), kind);
        pointer.align = Align::of(size);
        if self[target].linkage.is_local() {
            pointer.linkage = Linkage::Private;
        } else {
            pointer.linkage = Linkage::Weak;
            pointer.visibility = Visibility::Hidden;
            pointer.comdat = Some(self.comdat_count() as u32);
            self.added_comdats.push(Comdat { name: pointer.name.clone(), deduplicate: true });
        }
        let id = self.add(pointer);
        self.pointers.insert(target, id);
    }

    fn add(&mut self, global: Global) -> GlobalId {
        self.added.push(global);
        GlobalId::new(self.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.module.globals.len() + self.added.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (GlobalId, &Global)> {
        self.module.globals.iter().chain(&self.added).enumerate().map(|(index, global)| (GlobalId::new(index), global))
    }

    pub fn comdat_count(&self) -> usize {
        self.module.comdats.len() + self.added_comdats.len()
    }

    pub fn comdat(&self, index: u32) -> &Comdat {
        let own = &self.module.comdats;
        own.get(index as usize).unwrap_or_else(|| &self.added_comdats[index as usize - own.len()])
    }

    /// The global that `function` means by `symbol`.
    pub fn resolve(&self, function: &CompiledFunction, symbol: Symbol) -> GlobalId {
        match symbol {
            Symbol::Global(id) => id,
            Symbol::Runtime(index) => self.routines[function.runtime_names[index as usize].as_bytes()],
        }
    }

    /// The function's personality routine, if it has anything to do.
    pub fn personality(&self, function: &CompiledFunction) -> Option<GlobalId> {
        let personality = self[function.global].function()?.personality;
        personality.filter(|_| function.has_unwind_info && !function.call_sites.is_empty())
    }

    /// Whether the function signs its return address with a second key, which an unwinder must be told.
    pub fn has_b_key(&self, function: &CompiledFunction) -> bool {
        self[function.global].function().is_some_and(|info| info.flags.contains(FunctionFlags::SIGN_WITH_B_KEY))
    }

    /// The variable that holds the address of a personality routine or of a caught type.
    pub fn pointer_to(&self, target: GlobalId) -> GlobalId {
        self.pointers[&target]
    }
}

impl Index<GlobalId> for Globals<'_> {
    type Output = Global;

    #[inline]
    fn index(&self, id: GlobalId) -> &Global {
        let own = &self.module.globals;
        own.get(id.index()).unwrap_or_else(|| &self.added[id.index() - own.len()])
    }
}
