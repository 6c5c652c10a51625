//! The metadata that changes code or the object, whichever syntax it is read from: module flags, named lists, and what
//! is attached to globals.

use std::borrow::Cow;

use kerf_ir::{Align, CodeModel, FunctionFlags, GlobalId, Initializer, Module, Position, Protections, ToolList};
use kerf_verdict::module::{Attachment, ModuleFlag, NamedMetadata};

use super::{ModuleBuilder, add_data, refused};
use crate::{Result, fail};

/// A node of metadata. It is looked into only as far as it is asked.
pub(crate) trait Metadata: Copy {
    /// Its members, if it is a tuple.
    fn members(self) -> Vec<Self>;
    fn text(&self) -> Option<Cow<'_, [u8]>>;
    fn number(self) -> Option<i64>;
    fn global(self) -> Option<GlobalId>;
}

/// What attached metadata asks for a global.
#[derive(Clone, Debug)]
pub(crate) enum Wish {
    Associated(GlobalId),
    Excluded,
    SectionPrefix(Box<[u8]>),
    Absolute,
    /// The words that stand before a function, by which a caller checks its type.
    TypeWords(Vec<u32>),
    GroupShape([u32; 3]),
    /// This one comes from a kernel's signature.
    Arguments(Vec<kerf_ir::KernelArgument>),
}

impl Wish {
    pub fn of(kind: Attachment, node: impl Metadata, position: Position) -> Result<Option<Self>> {
        Ok(match kind {
            // The readers take these themselves, from where they have a meaning.
            Attachment::Debug | Attachment::Assignment | Attachment::Profile | Attachment::Unpredictable => None,
            Attachment::Associated => node.members().first().and_then(|other| other.global()).map(Self::Associated),
            Attachment::Exclude => Some(Self::Excluded),
            Attachment::AbsoluteSymbol => Some(Self::Absolute),
            Attachment::SectionPrefix => match node.members().get(1).and_then(Metadata::text) {
                Some(prefix) if !prefix.contains(&0) => Some(Self::SectionPrefix(prefix.into())),
                _ => return fail(position, "`!section_prefix` holds its own name and a word"),
            },
            Attachment::GroupShape => {
                let sizes: Option<Vec<u32>> =
                    node.members().iter().map(|size| size.number()?.try_into().ok()).collect();
                match sizes.and_then(|sizes| sizes.try_into().ok()) {
                    Some(shape) => Some(Self::GroupShape(shape)),
                    None => return fail(position, "`!reqd_work_group_size` holds three sizes"),
                }
            }
            Attachment::FunctionType => {
                match node.members().iter().map(|word| word.number().map(|word| word as u32)).collect() {
                    Some(words) => Some(Self::TypeWords(words)),
                    None => return fail(position, "`-fsanitize=function` is supported from clang 17 on"),
                }
            }
        })
    }

    pub fn grant(self, module: &mut Module, id: GlobalId) {
        let global = &mut module.globals[id.index()];
        match self {
            Self::Associated(other) => global.placement.get_or_insert_default().associated = Some(other),
            Self::Excluded => global.placement.get_or_insert_default().is_excluded = true,
            Self::SectionPrefix(prefix) => global.placement.get_or_insert_default().prefix = Some(prefix),
            Self::Absolute => global.is_absolute = true,
            Self::TypeWords(words) if global.is_defined() && global.function().is_some() => {
                let encode = if module.addressing.big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
                let bytes: Vec<_> = words.into_iter().flat_map(encode).collect();
                let size = bytes.len() as u64;
                let data = add_data(module, id, size, Initializer { runs: vec![(0, bytes)], addresses: Vec::new() });
                module.function_mut(id).prefix = Some(data);
            }
            Self::TypeWords(_) => {}
            Self::GroupShape(shape) => {
                _ = module.kernels.entry(id).and_modify(|kernel| kernel.group_shape = Some(shape))
            }
            Self::Arguments(arguments) => {
                _ = module.kernels.entry(id).and_modify(|kernel| kernel.arguments = arguments)
            }
        }
    }
}

impl ModuleBuilder {
    /// Takes note of metadata that is attached to a variable or a declaration.
    pub fn attach(&mut self, id: GlobalId, kind: &[u8], node: impl Metadata, position: Position) -> Result<()> {
        if let Some(kind) = Attachment::judge(kind).map_err(refused(position))?
            && let Some(wish) = Wish::of(kind, node, position)?
        {
            wish.grant(&mut self.module, id);
        }
        Ok(())
    }

    /// Takes note of a named list. The flags must come before any function is defined.
    pub fn named_list<M: Metadata>(&mut self, name: &[u8], nodes: &[M], position: Position) -> Result<()> {
        if nodes.is_empty() {
            return Ok(());
        }
        let list = match NamedMetadata::judge(name).map_err(refused(position))? {
            None | Some(NamedMetadata::Units) => return Ok(()),
            Some(NamedMetadata::Flags) => return nodes.iter().try_for_each(|&flag| self.flag(flag, position)),
            Some(NamedMetadata::Producers) => ToolList::Producers,
            Some(NamedMetadata::CommandLines) => ToolList::CommandLines,
            Some(NamedMetadata::Libraries) => ToolList::Libraries,
            Some(NamedMetadata::LinkerOptions) => ToolList::LinkerOptions,
        };
        for members in nodes.iter().map(|node| node.members()) {
            if list == ToolList::LinkerOptions && members.len() != 2 {
                return fail(position, "for ELF, each of `!llvm.linker.options` is a key and a value");
            }
            self.module.tool_strings.extend(members.iter().filter_map(|member| Some((list, member.text()?.into()))));
        }
        Ok(())
    }

    fn flag(&mut self, flag: impl Metadata, position: Position) -> Result<()> {
        let [_, key, value] = flag.members()[..] else { return Ok(()) };
        let Some(key) = key.text() else { return Ok(()) };
        match ModuleFlag::judge(&key) {
            Ok(Some(flag)) if self.set_flag(flag, value).is_none() => {
                Err(refused(position)(ModuleFlag::refusal(&key, "Kerf does not know its value")))
            }
            Err(refusal) if value.number() != Some(0) => Err(refused(position)(refusal)),
            _ => Ok(()),
        }
    }

    /// Gives `None` if the value is not one that the flag can have.
    fn set_flag(&mut self, flag: ModuleFlag, value: impl Metadata) -> Option<()> {
        let module = &mut self.module;
        let (settings, number) = (&mut module.settings, value.number());
        let string = || text_of(value);
        let mut protect = |protection, marks| {
            settings.protections.set(protection, number? != 0);
            // LLVM 22 writes 2 where each function has its own attributes.
            self.default_protection.set(marks, number? == 1);
            Some(())
        };
        match flag {
            ModuleFlag::MarkBranchTargets => protect(Protections::BRANCHES, FunctionFlags::MARK_BRANCH_TARGETS)?,
            ModuleFlag::SignReturn => protect(Protections::RETURNS, FunctionFlags::SIGN_RETURN)?,
            ModuleFlag::AlwaysSignReturn => protect(Protections::empty(), FunctionFlags::ALWAYS_SIGN_RETURN)?,
            ModuleFlag::SignWithBKey => protect(Protections::empty(), FunctionFlags::SIGN_WITH_B_KEY)?,
            ModuleFlag::GuardedStack => protect(Protections::GUARDED_STACK, FunctionFlags::empty())?,
            ModuleFlag::ProtectReturns => protect(Protections::RETURNS, FunctionFlags::empty())?,
            ModuleFlag::ProtectBranches => {
                settings.protections.set(Protections::BRANCHES, number? != 0);
                self.default_protection.set(FunctionFlags::MARK_BRANCH_TARGETS, number? != 0);
            }
            ModuleFlag::Executable => module.is_executable = number? != 0,
            ModuleFlag::CodeModel => settings.code_model = Some(*CodeModel::ALL.get(number? as usize)?),
            ModuleFlag::LargeDataThreshold => settings.large_data_threshold = Some(number? as u64),
            ModuleFlag::Abi => module.abi = Some(string()?),
            ModuleFlag::Architectures => {
                for name in value.members() {
                    settings.architectures.push(text_of(name)?);
                }
            }
            ModuleFlag::DwarfVersion => {
                let version = u16::try_from(number?).ok()?;
                module.source.iter_mut().for_each(|source| source.version = version);
            }
            ModuleFlag::CodeObjectVersion => {
                settings.code_object_version =
                    Some(number.filter(|number| matches!(number, 500 | 600))?.div_euclid(100) as u8)
            }
            ModuleFlag::RuntimeThroughGot => settings.runtime_through_got = number? != 0,
            ModuleFlag::StackAlign => {
                settings.stack_align = match u32::try_from(number?).ok()? {
                    0 => None,
                    bytes => Some(bytes.is_power_of_two().then(|| Align::of(bytes.into()))?),
                }
            }
            ModuleFlag::GuardPlace => settings.stack_guard.place = Some(string()?),
            ModuleFlag::GuardRegister => settings.stack_guard.register = Some(string()?),
            ModuleFlag::GuardSymbol => settings.stack_guard.symbol = Some(string()?),
            ModuleFlag::GuardOffset => settings.stack_guard.offset = Some(number? as i32),
        }
        Some(())
    }
}

fn text_of(node: impl Metadata) -> Option<String> {
    String::from_utf8(node.text()?.into_owned()).ok()
}
