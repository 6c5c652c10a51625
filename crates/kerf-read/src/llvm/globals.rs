//! Puts a module together from its globals: LLVM's special variables become fields, and aliases are followed.

use kerf_ir::{
    Align, FunctionInfo, Global, GlobalId, GlobalKind, Linkage, MAX_OBJECT_BYTES, Module, Position, ProcessorChoice,
    Structor, Variable,
};
use rustc_hash::FxHashMap;

use super::{Constant, FunctionAttributes, Linear, Ty, Types, initializer};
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

/// A module whose globals are still being read.
pub(crate) struct ModuleBuilder<'a> {
    pub module: Module,
    processors: FxHashMap<(&'a str, &'a str), u32>,
    retained: Vec<GlobalId>,
}

impl<'a> ModuleBuilder<'a> {
    pub fn new(module: Module) -> Self {
        Self { module, processors: FxHashMap::default(), retained: Vec::new() }
    }

    /// Makes a global a function.
    pub fn define_function(
        &mut self,
        id: GlobalId,
        attributes: &FunctionAttributes<'a>,
        has_body: bool,
        personality: Option<GlobalId>,
    ) -> Result<()> {
        let choice = (attributes.processor.unwrap_or(""), attributes.features.unwrap_or(""));
        let processor = (has_body && choice != ("", "")).then(|| {
            *self.processors.entry(choice).or_insert_with(|| {
                self.module.processors.push(ProcessorChoice { name: choice.0.into(), features: choice.1.into() });
                self.module.processors.len() as u32 - 1
            })
        });
        let FunctionAttributes { flags, frame_pointer, .. } = *attributes;
        let global = &mut self.module.globals[id.index()];
        global.kind = GlobalKind::Function(FunctionInfo {
            has_body,
            flags,
            frame_pointer,
            processor,
            personality,
            ..FunctionInfo::default()
        });
        if has_body && global.name.starts_with(b"llvm.") {
            return fail(global.position, "an intrinsic cannot be defined");
        }
        Ok(())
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

    pub fn finish(mut self) -> Result<Module> {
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
        Ok(self.module)
    }
}

/// Makes `global` a variable of type `ty`. Without a stated alignment it gets the one that LLVM prefers.
pub(crate) fn define_variable(
    global: &mut Global,
    (ty, contents): (Ty, Option<&Constant>),
    is_constant: bool,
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
    let initializer = contents.map(|contents| initializer(ty, contents, types, global.position)).transpose()?;
    global.kind = GlobalKind::Variable(Variable { size: footprint.size, is_constant, code_model: None, initializer });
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
    Ok(())
}

/// The value of one of `llvm.module.flags`.
#[derive(Clone, Copy)]
pub(crate) enum FlagValue<'a> {
    Number(i64),
    Text(&'a [u8]),
}

/// Takes note of a module flag, if it bears on the output.
pub(crate) fn add_module_flag(module: &mut Module, key: &[u8], value: FlagValue) {
    match (key, value) {
        (b"PIE Level", FlagValue::Number(level)) => module.is_executable = level != 0,
        (b"Dwarf Version", FlagValue::Number(version)) => {
            module.source.iter_mut().for_each(|source| source.version = version as u16)
        }
        (b"target-abi", FlagValue::Text(name)) => module.abi = Some(String::from_utf8_lossy(name).into_owned()),
        _ => {}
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
