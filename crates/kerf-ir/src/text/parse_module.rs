//! Parses a program and its globals.

use std::collections::HashMap;

use super::line::{Line, Parsed, lines};
use super::{FORMAT_VERSION, parse_function};
use crate::{AddressField, Comdat, Error, FramePointer, FunctionInfo, Global, GlobalId, GlobalKind, Initializer};
use crate::{CodeModel, DataClass, Placement, Prohibition, StackGuardChoice, ToolList};
use crate::{
    Linkage, Position, ProcessorChoice, Program, Stage, Structor, TlsModel, Type, Variable, Verifier, Visibility,
};

const GLOBAL_KEYWORDS: [&str; 6] = ["function", "variable", "constant", "alias", "ifunc", "label"];

/// The id of each global, by name.
pub(super) struct Names(HashMap<Vec<u8>, GlobalId>);

impl Names {
    fn collect(source: &[u8]) -> Parsed<Self> {
        let mut names = HashMap::new();
        for mut line in lines(source) {
            if GLOBAL_KEYWORDS.iter().any(|keyword| line.eat(keyword)) {
                let (position, id) = (line.position(), GlobalId::new(names.len()));
                if names.insert(line.name("@")?, id).is_some() {
                    return Err(Error::new(position, "this name is defined twice"));
                }
            }
        }
        Ok(Self(names))
    }

    pub fn global(&self, line: &mut Line) -> Parsed<GlobalId> {
        let position = line.position();
        self.0.get(&line.name("@")?).copied().ok_or_else(|| Error::new(position, "this global is not defined"))
    }
}

impl Program {
    /// Whether `source` starts as the text form does.
    pub fn is_text(source: &[u8]) -> bool {
        lines(source).next().is_some_and(|mut line| line.eat("kerf"))
    }

    /// Parses and verifies the text form.
    pub fn parse(source: &[u8]) -> Result<Self, Error> {
        let mut lines = lines(source);
        let mut first = lines.next().ok_or_else(|| Error::new(Position::default(), "expected `kerf` and a version"))?;
        first.expect("kerf")?;
        first.known(|word| (word.parse() == Ok(FORMAT_VERSION)).then_some(()), &format!("version {FORMAT_VERSION}"))?;
        first.finish()?;
        let (names, mut program, mut origins) = (Names::collect(source)?, Self::default(), Vec::new());
        while let Some(mut line) = lines.next() {
            if !GLOBAL_KEYWORDS.contains(&line.peek()) {
                program.setting(&mut line, &names)?;
                line.finish()?;
                continue;
            }
            let id = program.add(global(&mut line, &names)?);
            match &mut program.module.globals[id.index()].kind {
                GlobalKind::Function(_) if line.eat("{") => {
                    let (body, positions) = parse_function::body(braced(&line, &mut lines)?, &names)?;
                    program.define(id, body);
                    origins.push(positions);
                }
                GlobalKind::Variable(variable) if line.eat("{") => {
                    variable.initializer = Some(contents(braced(&line, &mut lines)?, &names)?);
                }
                _ => {}
            }
            line.finish()?;
        }
        program.verify_parsed(&origins).map(|()| program)
    }

    /// `origins` has, for each body, where each of its values is written.
    fn verify_parsed(&self, origins: &[Vec<Position>]) -> Parsed<()> {
        self.verify_globals()?;
        let mut verifier = Verifier::default();
        self.bodies.iter().zip(origins).try_for_each(|((&id, body), positions)| {
            verifier.verify_built(&self.module, id, body, self.stage).map_err(|fault| {
                Error::new(
                    positions.get(fault.value.index()).copied().unwrap_or(self.module[id].position),
                    fault.message,
                )
            })
        })
    }

    fn setting(&mut self, line: &mut Line, names: &Names) -> Parsed<()> {
        let (start, module) = (line.clone(), &mut self.module);
        match line.known(Some, "a keyword")? {
            "triple" => self.triple = Some(line.string()?),
            "legal" => self.stage = Stage::Legal,
            "pointer" => {
                let is_pointer = |ty: &Type| matches!(*ty, Type::I16 | Type::I32 | Type::I64);
                module.addressing.pointer =
                    line.known(|word| Type::from_name(word).filter(is_pointer), "`i16`, `i32` or `i64`")?;
                module.addressing.big_endian = line.eat("big_endian");
            }
            "source" => module.source_name = line.bytes()?,
            "executable" => module.is_executable = true,
            "abi" => module.abi = Some(line.string()?),
            "assembly" => module.assembly = Some((line.string()?, start.position())),
            "processor" => module.processors.push(ProcessorChoice {
                name: line.string()?,
                features: line.string()?,
                tuning: line.after("tuning", Line::string)?.unwrap_or_default(),
                preferred_vector_bits: line.after("prefers", Line::number)?,
                needed_vector_bits: line.after("needs", Line::number)?,
            }),
            "comdat" => module.comdats.push(Comdat { name: line.bytes()?.into(), deduplicate: !line.eat("keep_all") }),
            "kernel" => _ = module.kernels.insert(names.global(line)?, super::kernel::parse(line)?),
            "constructor" => module.constructors.push(structor(line, names)?),
            "destructor" => module.destructors.push(structor(line, names)?),
            "code_model" => module.settings.code_model = Some(code_model(line)?),
            "large_data_threshold" => module.settings.large_data_threshold = Some(line.number()?),
            "runtime_through_got" => module.settings.runtime_through_got = true,
            "stack" => module.settings.stack_align = Some(line.align()?),
            "stack_guard" => module.settings.stack_guard = stack_guard(line)?,
            "protections" => module.settings.protections = line.flags(),
            "architecture" => module.settings.architectures.push(line.string()?),
            word @ ("error" | "warning") => {
                let (function, message) = (names.global(line)?, line.string()?);
                module.prohibitions.push(Prohibition { function, is_error: word == "error", message });
            }
            word if let Some(list) = ToolList::from_name(word) => {
                module.tool_strings.push((list, line.bytes()?.into()))
            }
            _ => return start.expected("a global or a setting of the module"),
        }
        Ok(())
    }
}

/// The lines up to the `}` that closes what `opening` opens.
fn braced<'a>(opening: &Line, lines: &mut impl Iterator<Item = Line<'a>>) -> Parsed<Vec<Line<'a>>> {
    let mut inside = Vec::new();
    for mut line in lines {
        if line.eat("}") {
            return line.finish().map(|()| inside);
        }
        inside.push(line);
    }
    opening.expected("a line with `}` further on")
}

fn code_model(line: &mut Line) -> Parsed<CodeModel> {
    line.known(CodeModel::from_name, "a code model")
}

fn stack_guard(line: &mut Line) -> Parsed<StackGuardChoice> {
    Ok(StackGuardChoice {
        place: line.after("place", Line::string)?,
        register: line.after("register", Line::string)?,
        offset: line.after("offset", Line::number)?,
        symbol: line.after("symbol", Line::string)?,
    })
}

fn placement(line: &mut Line, names: &Names) -> Parsed<Option<Box<Placement>>> {
    let mut placement = Placement {
        associated: line.after("associated", |line| names.global(line))?,
        is_excluded: line.eat("excluded"),
        prefix: line.after("section_prefix", Line::bytes)?.map(Into::into),
        by_class: Vec::new(),
    };
    while let Some(class) = line.eat_known(DataClass::from_name) {
        placement.by_class.push((class, line.bytes()?.into()));
    }
    Ok((placement != Placement::default()).then(|| Box::new(placement)))
}

fn structor(line: &mut Line, names: &Names) -> Parsed<Structor> {
    Ok(Structor {
        priority: line.number()?,
        function: names.global(line)?,
        key: line.after("key", |line| names.global(line))?,
    })
}

fn global(line: &mut Line, names: &Names) -> Parsed<Global> {
    let (keyword, position, name) = (line.known(Some, "a keyword")?, line.position(), line.name("@")?);
    let mut target_after = |token| line.expect(token).and_then(|()| names.global(line));
    let kind = match keyword {
        "alias" => GlobalKind::Alias { target: target_after("=")?, offset: line.offset()?, size: line.size()? },
        "ifunc" => GlobalKind::Ifunc { resolver: target_after("=")? },
        "label" => GlobalKind::Label { function: target_after("in")? },
        "function" => GlobalKind::Function(attributes(line, names)?),
        _ => GlobalKind::Variable(Variable {
            size: line.size()?,
            is_constant: keyword == "constant",
            code_model: line.after("code_model", code_model)?,
            initializer: None,
        }),
    };
    Ok(Global {
        linkage: line.eat_known(Linkage::from_name).unwrap_or(Linkage::External),
        visibility: line.eat_known(Visibility::from_name).unwrap_or(Visibility::Default),
        dso_local: line.eat("dso_local"),
        unnamed_address: line.eat("unnamed_address"),
        retained: line.eat("retained"),
        thread_local: line.after("thread_local", |line| line.known(TlsModel::from_name, "a thread-local model"))?,
        section: line.after("section", Line::bytes)?.map(Into::into),
        placement: placement(line, names)?,
        is_absolute: line.eat("absolute"),
        comdat: line.after("comdat", Line::number)?,
        space: line.after("space", Line::space)?.unwrap_or(0),
        align: if line.peek() == "align" { line.align()? } else { Default::default() },
        position,
        name: name.into(),
        kind,
    })
}

fn attributes(line: &mut Line, names: &Names) -> Parsed<FunctionInfo> {
    let frame_pointer = |line: &mut Line| {
        let start = line.clone();
        FramePointer::from_name(&line.string()?).map_or_else(|| start.expected("`none`, `non-leaf` or `all`"), Ok)
    };
    Ok(FunctionInfo {
        has_body: false,
        flags: line.flags(),
        frame_pointer: line.after("frame_pointer", frame_pointer)?,
        processor: line.after("processor", Line::number)?,
        personality: line.after("personality", |line| names.global(line))?,
        stack_align: line.after("stack", Line::align)?,
        probe_interval: line.after("probe_interval", Line::number)?,
        frame_limit: line.after("frame_limit", Line::number)?,
        nops_before: line.after("nops_before", Line::number)?.unwrap_or(0),
        nops_at_entry: line.after("nops_at_entry", Line::number)?.unwrap_or(0),
        prefix: line.after("prefix", |line| names.global(line))?,
        prologue: line.after("prologue", |line| names.global(line))?,
    })
}

fn contents(lines: Vec<Line>, names: &Names) -> Parsed<Initializer> {
    let mut contents = Initializer::default();
    for mut line in lines {
        let offset = line.number()?;
        line.expect(":")?;
        if line.eat("address") {
            let (size, target, addend) = (line.number()?, names.global(&mut line)?, line.offset()?);
            let minus = line.after("minus", |line| names.global(line))?;
            contents.addresses.push(AddressField { offset, size, target, minus, addend });
        } else {
            contents.runs.push((offset, line.bytes()?));
        }
        line.finish()?;
    }
    Ok(contents)
}
