//! Puts a module together from its globals: LLVM's special variables become fields, and aliases are followed.

use kerf_ir::{
    Align, CallingConvention, CodeModel, FunctionFlags, FunctionInfo, Global, GlobalId, GlobalKind, Linkage,
    MAX_OBJECT_BYTES, Module, Position, ProcessorChoice, Protections, Structor, Variable,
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

/// What the attributes of functions change in their bodies.
pub(crate) type Amendments = FxHashMap<GlobalId, CallingConvention>;

/// A module whose globals are still being read.
pub(crate) struct ModuleBuilder<'a> {
    pub module: Module,
    processors: FxHashMap<(&'a str, &'a str), u32>,
    retained: Vec<GlobalId>,
    marks_branch_targets: bool,
    amendments: Amendments,
}

impl<'a> ModuleBuilder<'a> {
    pub fn new(module: Module) -> Self {
        Self {
            module,
            processors: FxHashMap::default(),
            retained: Vec::new(),
            marks_branch_targets: false,
            amendments: Amendments::default(),
        }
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
        let FunctionAttributes {
            mut flags,
            frame_pointer,
            stack_align,
            probe_interval,
            nops_before,
            nops_at_entry,
            ..
        } = *attributes;
        if self.marks_branch_targets {
            flags |= FunctionFlags::MARK_BRANCH_TARGETS;
        }
        self.amendments.extend(attributes.handler.map(|handler| (id, handler)));
        let global = &mut self.module.globals[id.index()];
        global.kind = GlobalKind::Function(FunctionInfo {
            has_body,
            flags,
            frame_pointer,
            processor,
            personality,
            stack_align,
            probe_interval,
            nops_before,
            nops_at_entry,
            prefix: None,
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
    Ok(())
}

/// The value of one of `llvm.module.flags`.
#[derive(Clone, Copy)]
pub(crate) enum FlagValue<'a> {
    Number(i64),
    Text(&'a [u8]),
}

/// Takes note of a module flag, if it bears on the output.
pub(crate) fn add_module_flag(builder: &mut ModuleBuilder, key: &[u8], value: FlagValue) {
    let module = &mut builder.module;
    let (settings, string) = (&mut module.settings, |text| Some(String::from_utf8_lossy(text).into_owned()));
    match (key, value) {
        (b"cf-protection-branch", FlagValue::Number(1..)) => {
            settings.protections |= Protections::BRANCHES;
            builder.marks_branch_targets = true;
        }
        (b"Code Model", FlagValue::Number(number)) => {
            settings.code_model = CodeModel::ALL.get(number as usize).copied()
        }
        (b"Large Data Threshold", FlagValue::Number(bytes)) => settings.large_data_threshold = Some(bytes as u64),
        (b"RtLibUseGOT", FlagValue::Number(1..)) => settings.runtime_through_got = true,
        (b"override-stack-alignment", FlagValue::Number(bytes @ 1..)) => {
            settings.stack_align = Some(Align::of(bytes as u64))
        }
        (b"stack-protector-guard", FlagValue::Text(text)) => settings.stack_guard.place = string(text),
        (b"stack-protector-guard-reg", FlagValue::Text(text)) => settings.stack_guard.register = string(text),
        (b"stack-protector-guard-symbol", FlagValue::Text(text)) => settings.stack_guard.symbol = string(text),
        (b"stack-protector-guard-offset", FlagValue::Number(offset)) => {
            settings.stack_guard.offset = Some(offset as i32)
        }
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
