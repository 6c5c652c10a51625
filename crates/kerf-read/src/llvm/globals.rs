//! Puts a module together from its globals: LLVM's special variables become fields, and aliases are followed.

use std::sync::Arc;

use kerf_ir::{Align, CodeModel, DataClass, FunctionFlags, Global, GlobalId, GlobalKind, Linkage, MAX_OBJECT_BYTES};
use kerf_ir::{Module, Position, Structor, Variable};
use kerf_verdict::module::StringAttribute;
use rustc_hash::FxHashMap;

use super::{Amendments, Constant, FunctionAttributes, Linear, Ty, Types, initializer};
use crate::{Result, fail};

/// A variable whose name has a meaning to the code generator, and that is not itself emitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SpecialVariable {
    Constructors,
    Destructors,
    Used,
    Ignored,
}

impl SpecialVariable {
    pub fn from_name(name: &[u8]) -> Option<Self> {
        match name {
            b"llvm.global_ctors" => Some(Self::Constructors),
            b"llvm.global_dtors" => Some(Self::Destructors),
            b"llvm.used" => Some(Self::Used),
            b"llvm.compiler.used" | b"llvm.global.annotations" => Some(Self::Ignored),
            _ => None,
        }
    }
}

/// A function's processor, its features, and whether it asks for soft floats.
type ProcessorKey = [Option<Arc<[u8]>>; 6];

/// A module whose globals are still being read.
#[derive(Default)]
pub(crate) struct ModuleBuilder {
    pub module: Module,
    pub(super) processors: FxHashMap<ProcessorKey, u32>,
    /// The functions that profilers want called, by name.
    pub(super) hooks: FxHashMap<Box<[u8]>, GlobalId>,
    /// The control-flow protection of a function that does not state its own.
    pub(super) default_protection: FunctionFlags,
    pub(super) amendments: Amendments,
    retained: Vec<GlobalId>,
}

impl ModuleBuilder {
    pub fn new(module: Module) -> Self {
        Self { module, ..Self::default() }
    }

    pub fn special_variable(
        &mut self,
        special: SpecialVariable,
        contents: &Constant,
        types: &Types,
        position: Position,
    ) -> Result<()> {
        let Constant::Members(entries) = contents else { return Ok(()) };
        let global =
            |constant: Option<&Constant>| constant.unwrap_or(&Constant::Zero).global(types.pointer(0), types, position);
        for entry in entries {
            let list = match special {
                SpecialVariable::Constructors => &mut self.module.constructors,
                SpecialVariable::Destructors => &mut self.module.destructors,
                SpecialVariable::Used => {
                    self.retained.extend(global(Some(entry))?);
                    continue;
                }
                SpecialVariable::Ignored => break,
            };
            let priority = match entry.member(0) {
                Some(&Constant::Small(priority)) => u16::try_from(priority).unwrap_or(u16::MAX),
                Some(Constant::Zero) => 0,
                _ => return fail(position, "each entry of this list is a priority, a function and a key"),
            };
            let key = global(entry.member(2))?;
            list.extend(global(entry.member(1))?.map(|function| Structor { priority, function, key }));
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<(Module, Amendments)> {
        for global in self.retained {
            self.module.globals[global.index()].retained = true;
        }
        follow_aliases(&mut self.module)?;
        for global in &mut self.module.globals {
            if global.section.as_deref() == Some(b"llvm.metadata") {
                global.linkage = Linkage::AvailableExternally;
            }
        }
        self.module.verify()?;
        Ok((self.module, self.amendments))
    }
}

/// Makes `global` a variable of type `ty`. Without a stated alignment it gets the one that LLVM prefers.
pub(crate) fn define_variable(
    global: &mut Global,
    (ty, contents): (Ty, Option<&Constant>),
    (is_constant, code_model): (bool, Option<CodeModel>),
    stated_align: Option<Align>,
    types: &Types,
) -> Result<()> {
    let footprint = match types.sized(ty, global.position) {
        Err(_) if contents.is_none() => Default::default(),
        footprint => footprint?,
    };
    if footprint.scalable {
        return fail(global.position, "a variable cannot have a scalable type");
    }
    if contents.is_some() && footprint.size > MAX_OBJECT_BYTES {
        return fail(global.position, format_args!("a variable has at most {MAX_OBJECT_BYTES} bytes"));
    }
    global.align = match stated_align {
        Some(align) if global.section.is_some() || contents.is_none() => align,
        Some(align) => align.max(footprint.align),
        None if contents.is_some() && footprint.size > 16 => footprint.align.max(Align::of(16)),
        None => footprint.align,
    };
    // A narrow address space is a GPU's local or private memory, which no loader fills.
    if types.pointer(global.space).leaf != types.pointer(0).leaf && contents.is_some_and(|own| *own != Constant::Undef)
    {
        return fail(
            global.position,
            format_args!("a variable in address space {} has no initial value", global.space),
        );
    }
    let initializer = contents.map(|contents| initializer(ty, contents, types, global.position)).transpose()?;
    global.kind = GlobalKind::Variable(Variable { size: footprint.size, is_constant, code_model, initializer });
    Ok(())
}

/// The alias of type `ty` for the place that `address` gives.
pub(crate) fn alias(ty: Ty, address: &Constant, types: &Types, position: Position) -> Result<GlobalKind> {
    let Some(Linear { plus: Some(target), minus: None, addend: offset }) = address.linear(types.pointer(0), types)
    else {
        return fail(position, "an alias names a place in a function or variable");
    };
    Ok(GlobalKind::Alias { target, offset, size: types.sized(ty, position).map_or(0, |footprint| footprint.size) })
}

/// Points each alias of an alias at the function or variable at the end of the chain.
fn follow_aliases(module: &mut Module) -> Result<()> {
    let mut chain = Vec::new();
    for start in 0..module.globals.len() {
        let mut end = GlobalId::new(start);
        while let GlobalKind::Alias { target, .. } = module[end].kind {
            chain.push(end);
            end = target;
            if chain.len() > module.globals.len() {
                return fail(module.globals[start].position, "this alias leads back to itself");
            }
        }
        let mut total = 0i64;
        while let Some(alias) = chain.pop() {
            if let GlobalKind::Alias { target, offset, .. } = &mut module.globals[alias.index()].kind {
                total = total.wrapping_add(*offset);
                (*target, *offset) = (end, total);
            }
        }
    }
    // To the linker an alias of an ifunc is another ifunc, with the same resolver.
    for index in 0..module.globals.len() {
        if let GlobalKind::Alias { target, offset: 0, .. } = module.globals[index].kind
            && let ifunc @ GlobalKind::Ifunc { .. } = &module[target].kind
        {
            module.globals[index].kind = ifunc.clone();
        }
    }
    Ok(())
}

/// Gives a variable the sections that `#pragma clang section` has left in its attributes.
pub(crate) fn add_pragma_sections(global: &mut Global, attributes: &FunctionAttributes) {
    let classes = [
        (StringAttribute::ZeroSection, DataClass::Zero),
        (StringAttribute::DataSection, DataClass::Writable),
        (StringAttribute::ReadOnlySection, DataClass::ReadOnly),
        (StringAttribute::RelocatedSection, DataClass::Relocated),
    ];
    for (kind, class) in classes {
        if let Some(name) = attributes.string(kind).filter(|name| !name.is_empty()) {
            global.placement.get_or_insert_default().by_class.push((class, name[..].into()));
        }
    }
}

pub(crate) fn symbol_name(name: &[u8], position: Position) -> Result<Box<[u8]>> {
    if name.is_empty() || name.contains(&0) {
        return fail(position, "a symbol's name is not empty and has no zero byte");
    }
    Ok(name.into())
}

/// A name for a global that has none: `name`, made longer until it is not taken.
pub(crate) fn unused_name(mut name: String, is_taken: impl Fn(&[u8]) -> bool) -> Box<[u8]> {
    while is_taken(name.as_bytes()) {
        name.push('_');
    }
    name.into_bytes().into()
}
