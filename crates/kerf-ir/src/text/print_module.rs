//! Prints a program and its globals.

use std::fmt::{self, Display, Formatter};

use super::{FORMAT_VERSION, FunctionText, Named, Quoted, write_flags, write_offset};
use crate::{FunctionInfo, Global, GlobalId, GlobalKind, Initializer, Linkage, Module, Program, Stage, Visibility};
use crate::{ModuleSettings, Placement, Prohibition, StackGuardChoice};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "kerf {FORMAT_VERSION}")?;
        if let Some(triple) = &self.triple {
            writeln!(f, "triple {}", Quoted(triple.as_bytes()))?;
        }
        if self.stage == Stage::Legal {
            writeln!(f, "legal")?;
        }
        write_settings(f, &self.module)?;
        for (id, global) in self.module.globals() {
            let body = self.bodies.get(&id);
            f.write_str(if body.is_some() { "\n" } else { "" })?;
            write_global(f, &self.module, global)?;
            match (body, &global.kind) {
                (Some(body), _) => writeln!(f, " {{\n{}}}", FunctionText::new(body, &self.module))?,
                (_, GlobalKind::Variable(variable)) if let Some(contents) = &variable.initializer => {
                    write_contents(f, &self.module, contents)?;
                }
                _ => writeln!(f)?,
            }
        }
        Ok(())
    }
}

pub(super) fn name(module: &Module, id: GlobalId) -> impl Display {
    fmt::from_fn(move |f| match module.globals.get(id.index()) {
        Some(global) => Named('@', &global.name).fmt(f),
        None => write!(f, "@{}", id.0),
    })
}

fn write_settings(f: &mut Formatter<'_>, module: &Module) -> fmt::Result {
    writeln!(
        f,
        "pointer {}{}",
        module.addressing.pointer,
        if module.addressing.big_endian { " big_endian" } else { "" }
    )?;
    if !module.source_name.is_empty() {
        writeln!(f, "source {}", Quoted(&module.source_name))?;
    }
    if module.is_executable {
        writeln!(f, "executable")?;
    }
    if let Some(abi) = &module.abi {
        writeln!(f, "abi {}", Quoted(abi.as_bytes()))?;
    }
    write_module_flags(f, &module.settings)?;
    for Prohibition { function, is_error, message } in &module.prohibitions {
        let keyword = if *is_error { "error" } else { "warning" };
        writeln!(f, "{keyword} {} {}", name(module, *function), Quoted(message.as_bytes()))?;
    }
    for (list, string) in &module.tool_strings {
        writeln!(f, "{} {}", list.name(), Quoted(string))?;
    }
    if let Some((text, _)) = &module.assembly {
        writeln!(f, "assembly {}", Quoted(text.as_bytes()))?;
    }
    for processor in &module.processors {
        write!(f, "processor {} {}", Quoted(processor.name.as_bytes()), Quoted(processor.features.as_bytes()))?;
        if !processor.tuning.is_empty() {
            write!(f, " tuning {}", Quoted(processor.tuning.as_bytes()))?;
        }
        processor.preferred_vector_bits.iter().try_for_each(|bits| write!(f, " prefers {bits}"))?;
        processor.needed_vector_bits.iter().try_for_each(|bits| write!(f, " needs {bits}"))?;
        writeln!(f)?;
    }
    for (&id, kernel) in &module.kernels {
        write!(f, "kernel {}", name(module, id))?;
        super::kernel::write(f, kernel)?;
    }
    for comdat in &module.comdats {
        writeln!(f, "comdat {}{}", Quoted(&comdat.name), if comdat.deduplicate { "" } else { " keep_all" })?;
    }
    for (keyword, list) in [("constructor", &module.constructors), ("destructor", &module.destructors)] {
        for structor in list {
            write!(f, "{keyword} {} {}", structor.priority, name(module, structor.function))?;
            structor.key.iter().try_for_each(|&key| write!(f, " key {}", name(module, key)))?;
            writeln!(f)?;
        }
    }
    Ok(())
}

fn write_module_flags(f: &mut Formatter<'_>, settings: &ModuleSettings) -> fmt::Result {
    settings.code_model.iter().try_for_each(|model| writeln!(f, "code_model {}", model.name()))?;
    settings.large_data_threshold.iter().try_for_each(|bytes| writeln!(f, "large_data_threshold {bytes}"))?;
    if settings.runtime_through_got {
        writeln!(f, "runtime_through_got")?;
    }
    settings.stack_align.iter().try_for_each(|align| writeln!(f, "stack align {}", align.bytes()))?;
    if settings.stack_guard != StackGuardChoice::default() {
        let StackGuardChoice { place, register, offset, symbol } = &settings.stack_guard;
        write!(f, "stack_guard")?;
        place.iter().try_for_each(|place| write!(f, " place {}", Quoted(place.as_bytes())))?;
        register.iter().try_for_each(|register| write!(f, " register {}", Quoted(register.as_bytes())))?;
        offset.iter().try_for_each(|offset| write!(f, " offset {offset}"))?;
        symbol.iter().try_for_each(|symbol| write!(f, " symbol {}", Quoted(symbol.as_bytes())))?;
        writeln!(f)?;
    }
    if !settings.protections.is_empty() {
        writeln!(f, "protections{}", fmt::from_fn(|f| write_flags(f, &settings.protections)))?;
    }
    settings.architectures.iter().try_for_each(|name| writeln!(f, "architecture {}", Quoted(name.as_bytes())))
}

fn write_global(f: &mut Formatter<'_>, module: &Module, global: &Global) -> fmt::Result {
    let own_name = Named('@', &global.name);
    match &global.kind {
        GlobalKind::Function(info) => {
            write!(f, "function {own_name}")?;
            write_attributes(f, module, info)?;
        }
        GlobalKind::Variable(variable) => {
            write!(
                f,
                "{} {own_name} size {}",
                if variable.is_constant { "constant" } else { "variable" },
                variable.size
            )?;
            variable.code_model.iter().try_for_each(|model| write!(f, " code_model {}", model.name()))?;
        }
        GlobalKind::Alias { target, offset, size } => {
            write!(f, "alias {own_name} = {}", name(module, *target))?;
            write_offset(f, *offset)?;
            write!(f, " size {size}")?;
        }
        GlobalKind::Ifunc { resolver } => write!(f, "ifunc {own_name} = {}", name(module, *resolver))?,
        GlobalKind::Label { function } => write!(f, "label {own_name} in {}", name(module, *function))?,
    }
    write_properties(f, module, global)
}

fn write_attributes(f: &mut Formatter<'_>, module: &Module, info: &FunctionInfo) -> fmt::Result {
    write_flags(f, &info.flags)?;
    info.frame_pointer
        .iter()
        .try_for_each(|choice| write!(f, " frame_pointer {}", Quoted(choice.name().as_bytes())))?;
    info.processor.iter().try_for_each(|index| write!(f, " processor {index}"))?;
    info.personality.iter().try_for_each(|&routine| write!(f, " personality {}", name(module, routine)))?;
    info.stack_align.iter().try_for_each(|align| write!(f, " stack align {}", align.bytes()))?;
    info.probe_interval.iter().try_for_each(|bytes| write!(f, " probe_interval {bytes}"))?;
    info.frame_limit.iter().try_for_each(|bytes| write!(f, " frame_limit {bytes}"))?;
    let counts = [("nops_before", info.nops_before), ("nops_at_entry", info.nops_at_entry)];
    counts.iter().filter(|(_, count)| *count != 0).try_for_each(|(word, count)| write!(f, " {word} {count}"))?;
    info.prefix.iter().try_for_each(|&prefix| write!(f, " prefix {}", name(module, prefix)))?;
    info.prologue.iter().try_for_each(|&prologue| write!(f, " prologue {}", name(module, prologue)))
}

fn write_placement(f: &mut Formatter<'_>, module: &Module, placement: &Placement) -> fmt::Result {
    placement.associated.iter().try_for_each(|&other| write!(f, " associated {}", name(module, other)))?;
    f.write_str(if placement.is_excluded { " excluded" } else { "" })?;
    placement.prefix.iter().try_for_each(|prefix| write!(f, " section_prefix {}", Quoted(prefix)))?;
    placement.by_class.iter().try_for_each(|(class, section)| write!(f, " {} {}", class.name(), Quoted(section)))
}

fn write_properties(f: &mut Formatter<'_>, module: &Module, global: &Global) -> fmt::Result {
    let words = [
        (global.linkage != Linkage::External, global.linkage.name()),
        (global.visibility != Visibility::Default, global.visibility.name()),
        (global.dso_local, "dso_local"),
        (global.unnamed_address, "unnamed_address"),
        (global.retained, "retained"),
    ];
    words.iter().filter(|(is_set, _)| *is_set).try_for_each(|(_, word)| write!(f, " {word}"))?;
    global.thread_local.iter().try_for_each(|model| write!(f, " thread_local {}", model.name()))?;
    global.section.iter().try_for_each(|section| write!(f, " section {}", Quoted(section)))?;
    global.placement.iter().try_for_each(|placement| write_placement(f, module, placement))?;
    f.write_str(if global.is_absolute { " absolute" } else { "" })?;
    global.comdat.iter().try_for_each(|index| write!(f, " comdat {index}"))?;
    if global.space != 0 {
        write!(f, " space {}", global.space)?;
    }
    if global.align.log2 != 0 {
        write!(f, " align {}", global.align.bytes())?;
    }
    Ok(())
}

fn write_contents(f: &mut Formatter<'_>, module: &Module, contents: &Initializer) -> fmt::Result {
    writeln!(f, " {{")?;
    for (offset, bytes) in &contents.runs {
        writeln!(f, "    {offset}: {}", Quoted(bytes))?;
    }
    for field in &contents.addresses {
        write!(f, "    {}: address {} {}", field.offset, field.size, name(module, field.target))?;
        write_offset(f, field.addend)?;
        field.minus.iter().try_for_each(|&minus| write!(f, " minus {}", name(module, minus)))?;
        writeln!(f)?;
    }
    writeln!(f, "}}")
}
