//! Defines a module's functions from their attributes, and keeps what those ask of their bodies.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use kerf_ir::{CallingConvention, FunctionFlags, FunctionInfo, Global, GlobalId, GlobalKind, Initializer, Linkage};
use kerf_ir::{Kernel, Module, ProcessorChoice, Prohibition, Variable};
use kerf_verdict::module::{Property, StringAttribute};
use rustc_hash::FxHashMap;

use super::{Constant, FunctionAttributes, ModuleBuilder, Ty, Types, Wish, initializer, largest_group};
use crate::{Result, fail};

/// A function that a profiler wants called, and what it is told.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hook {
    pub function: GlobalId,
    pub is_at_exit: bool,
    /// Whether its first argument is the function that calls it.
    pub takes_caller: bool,
    /// Whether its last argument is the address to which that function returns.
    pub takes_return_address: bool,
}

/// What a function's attributes change in its body.
#[derive(Debug, Default)]
pub(crate) struct Amendment {
    pub convention: Option<CallingConvention>,
    pub hooks: Vec<Hook>,
}

/// What passes between a module and its bodies, which are read later.
#[derive(Debug, Default)]
pub(crate) struct Amendments {
    pub of_bodies: FxHashMap<GlobalId, Amendment>,
    /// Bitcode has the metadata of a definition at the end of its body, so the module learns of it last.
    wishes: Mutex<BTreeMap<GlobalId, Vec<Wish>>>,
}

impl Amendments {
    pub fn set_wishes(&self, function: GlobalId, wishes: Vec<Wish>) {
        self.wishes.lock().unwrap_or_else(PoisonError::into_inner).insert(function, wishes);
    }

    /// Gives the module what the bodies that have been read ask for.
    pub fn grant_wishes(&self, module: &mut Module) {
        for (&function, wishes) in self.wishes.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            wishes.iter().for_each(|wish| wish.clone().grant(module, function));
        }
    }
}

/// What a function's header says, beside its attributes.
pub(crate) struct Declaration {
    pub has_body: bool,
    pub convention: CallingConvention,
    /// Whether a parameter or the result is a scalable vector.
    pub is_scalable: bool,
    pub personality: Option<GlobalId>,
}

impl ModuleBuilder {
    /// Makes a global a function.
    pub fn define_function(
        &mut self,
        id: GlobalId,
        attributes: &FunctionAttributes,
        header: Declaration,
    ) -> Result<()> {
        let Declaration { has_body, convention, is_scalable, personality } = header;
        let mut info = FunctionInfo { has_body, personality, ..attributes.info };
        info.flags.set(FunctionFlags::SCALABLE_SIGNATURE, is_scalable);
        info.flags.set(FunctionFlags::VARIANT_CONVENTION, convention.defies_lazy_binding());
        for (kind, is_error) in [(StringAttribute::CallIsError, true), (StringAttribute::CallIsWarning, false)] {
            let message = attributes.string(kind).map(|message| String::from_utf8_lossy(message).into_owned());
            self.module.prohibitions.extend(message.map(|message| Prohibition { function: id, is_error, message }));
        }
        if has_body && convention == CallingConvention::Kernel {
            self.module.kernels.insert(id, kernel(attributes));
        }
        if has_body {
            info.processor = self.processor(attributes);
            info.flags |= self.inherited_protection(attributes);
            self.amend_body(id, attributes);
        }
        let global = &mut self.module.globals[id.index()];
        global.kind = GlobalKind::Function(info);
        if let Some(name) = without_pointee(&global.name) {
            global.name = name.into();
        }
        if let Some(section) = attributes.string(StringAttribute::TextSection) {
            global.section = Some(section[..].into());
        }
        if has_body && global.name.starts_with(b"llvm.") {
            return fail(global.position, "an intrinsic cannot be defined");
        }
        Ok(())
    }

    fn processor(&mut self, attributes: &FunctionAttributes) -> Option<u32> {
        use StringAttribute::{Features, NeededWidth, PreferredWidth, Processor, SoftFloat, Tuning};
        let key = [Processor, Features, SoftFloat, Tuning, PreferredWidth, NeededWidth]
            .map(|kind| attributes.string(kind).filter(|text| !text.is_empty()).cloned());
        key.iter().flatten().next()?;
        let index = self.processors.entry(key).or_insert_with_key(|key| {
            let [name, features, soft_float, tuning, preferred, needed] =
                key.each_ref().map(|text| text.as_ref().map(|text| String::from_utf8_lossy(text).into_owned()));
            let bits = |text: Option<String>| text?.parse().ok();
            self.module.processors.push(ProcessorChoice {
                name: name.unwrap_or_default(),
                features: features.unwrap_or_default() + if soft_float.is_some() { ",+soft-float" } else { "" },
                tuning: tuning.unwrap_or_default(),
                preferred_vector_bits: bits(preferred),
                needed_vector_bits: bits(needed),
            });
            self.module.processors.len() as u32 - 1
        });
        Some(*index)
    }

    /// The control-flow protection that the module's flags ask for, where a function's attributes are silent.
    fn inherited_protection(&self, attributes: &FunctionAttributes) -> FunctionFlags {
        let mut flags = self.default_protection;
        if attributes.string(StringAttribute::MarkBranchTargets).is_some() {
            flags -= FunctionFlags::MARK_BRANCH_TARGETS;
        }
        if attributes.string(StringAttribute::SignReturn).is_some() || !flags.contains(FunctionFlags::SIGN_RETURN) {
            flags &= FunctionFlags::MARK_BRANCH_TARGETS;
        }
        flags
    }

    fn amend_body(&mut self, id: GlobalId, attributes: &FunctionAttributes) {
        if let Some(handler) = attributes.handler {
            self.amendments.of_bodies.entry(id).or_default().convention = Some(handler);
        }
        if attributes.info.flags.contains(FunctionFlags::NAKED) {
            return;
        }
        for (kind, is_at_exit) in [(StringAttribute::EntryHook, false), (StringAttribute::ExitHook, true)] {
            for name in attributes.strings(kind) {
                let name = name.strip_prefix(&[1]).unwrap_or(name);
                let takes_caller = matches!(name, b"__cyg_profile_func_enter" | b"__cyg_profile_func_exit");
                // x86-64's `mcount` finds the address in the frame, and does not mind being given it too.
                let takes_return_address = takes_caller || name.ends_with(b"mcount");
                let hook = Hook { function: self.declared(name), is_at_exit, takes_caller, takes_return_address };
                self.amendments.of_bodies.entry(id).or_default().hooks.push(hook);
            }
        }
    }

    /// The global of this name, which is declared as a function if the module lacks it.
    fn declared(&mut self, name: &[u8]) -> GlobalId {
        *self.hooks.entry(name.into()).or_insert_with(|| {
            let known = self.module.globals().find(|(_, global)| *global.name == *name).map(|(id, _)| id);
            known.unwrap_or_else(|| {
                self.module.globals.push(Global::new(name, GlobalKind::Function(FunctionInfo::default())));
                GlobalId::new(self.module.globals.len() - 1)
            })
        })
    }

    /// Gives a function that has been defined its `prefix` or `prologue` data.
    pub fn add_function_data(
        &mut self,
        id: GlobalId,
        place: Property,
        (ty, contents): &(Ty, Constant),
        types: &Types,
    ) -> Result<()> {
        let position = self.module[id].position;
        if !self.module[id].is_defined() {
            return Ok(());
        }
        let footprint = types.sized(*ty, position)?;
        if footprint.scalable || footprint.size > u32::MAX.into() {
            return fail(position, "the data of a function has a fixed size, below 4 GiB");
        }
        let mut contents = initializer(*ty, contents, types, position)?;
        // A distance from the function becomes one from the data, whose place relative to it is known.
        let is_adjacent = self.module[id].function().is_some_and(|info| info.nops_before == 0);
        for field in contents.addresses.iter_mut().filter(|field| field.minus == Some(id) && is_adjacent) {
            field.minus = Some(GlobalId::new(self.module.globals.len()));
            field.addend =
                field.addend.wrapping_sub_unsigned(if place == Property::Prefix { footprint.size } else { 0 });
        }
        let data = add_data(&mut self.module, id, footprint.size, contents);
        let info = self.module.function_mut(id);
        match place {
            Property::Prefix => info.prefix = Some(data),
            Property::Prologue => info.prologue = Some(data),
        }
        Ok(())
    }
}

/// What a kernel's attributes say of it. Its body adds the rest.
fn kernel(attributes: &FunctionAttributes) -> Kernel {
    Kernel {
        most_in_group: attributes.string(StringAttribute::GroupSizes).and_then(|sizes| largest_group(sizes)),
        has_whole_groups: attributes.string(StringAttribute::WholeGroups).is_some_and(|value| **value != *b"false"),
        unused_inputs: attributes.strings(StringAttribute::UnusedInput).map(|name| name[..].into()).collect(),
        ..Kernel::default()
    }
}

/// Adds a variable for data that is placed with a function.
pub(super) fn add_data(module: &mut Module, function: GlobalId, size: u64, contents: Initializer) -> GlobalId {
    let (id, position) = (GlobalId::new(module.globals.len()), module[function].position);
    let variable = Variable { size, is_constant: true, code_model: None, initializer: Some(contents) };
    // Names that start so are LLVM's, so the module has none like it.
    let data = Global::new(format!("llvm.function.data.{}", id.0).into_bytes(), GlobalKind::Variable(variable));
    module.globals.push(Global { linkage: Linkage::Private, position, ..data });
    id
}

/// Today's name for one of NEON's loads and stores, which used to end in a typed pointer such as `.p0v4i32`.
fn without_pointee(name: &[u8]) -> Option<&[u8]> {
    const POINTER: &[u8] = b".p0";
    let last = name.starts_with(b"llvm.aarch64.neon.").then(|| memchr::memrchr(b'.', name))??;
    name[last..].starts_with(POINTER).then(|| &name[..last + POINTER.len()])
}
