//! Prints what an instruction's data stands for, in square brackets.

use std::fmt::{self, Formatter};

use super::{FunctionText, Quoted, write_flags, write_list};
use crate::{ANY_LANE, Assembly, Clause, DataKind, LandingPad, Memory, Ordering, Passing, Place, PlaceKind};
use crate::{Signature, Span, Symbol, Value};

impl FunctionText<'_> {
    pub(super) fn details(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let (function, inst) = (self.function, &self.function[value]);
        if inst.op.info().data == DataKind::None {
            return Ok(());
        }
        f.write_str(" [")?;
        match inst.op.info().data {
            DataKind::Memory => write_memory(f, inst.memory())?,
            DataKind::Symbol => self.symbol(f, inst.symbol())?,
            DataKind::Mask => write_list(f, function.mask(value), |f, &lane| match lane {
                ANY_LANE => f.write_str("any"),
                _ => write!(f, "{lane}"),
            })?,
            DataKind::Call => {
                let call = &function.calls[inst.data as usize];
                self.signature(f, &call.signature)?;
                write_flags(f, &call.flags)?;
            }
            DataKind::Assembly => write_assembly(f, &function.assemblies[inst.data as usize])?,
            DataKind::RegisterName => write!(f, "{}", Quoted(function.register_name(value).as_bytes()))?,
            DataKind::Switch => write_list(f, function.cases(value), |f, case| {
                self.operand(f, case.value)?;
                write!(f, ": {}", case.edge)
            })?,
            DataKind::LandingPad => self.landing_pad(f, &function.landing_pads[inst.data as usize])?,
            _ => write!(f, "{}", inst.data)?,
        }
        f.write_str("]")
    }

    /// How values travel is left out if all are plain.
    pub(super) fn signature(&self, f: &mut Formatter<'_>, signature: &Signature) -> fmt::Result {
        f.write_str(signature.convention.name())?;
        self.passings(f, "takes", signature.params)?;
        self.passings(f, "gives", signature.results)?;
        signature.variadic_after.iter().try_for_each(|fixed| write!(f, " variadic {fixed}"))?;
        signature.result_bytes.iter().try_for_each(|bytes| write!(f, " fills {bytes}"))?;
        if signature.popped == 0 { Ok(()) } else { write!(f, " pops {}", signature.popped) }
    }

    fn passings(&self, f: &mut Formatter<'_>, keyword: &str, span: Span) -> fmt::Result {
        let passings = &self.function.passings[span.range()];
        if passings.iter().all(|&passing| passing == Passing::Plain) {
            return Ok(());
        }
        write!(f, " {keyword} (")?;
        write_list(f, passings, |f, passing| match *passing {
            Passing::Plain => f.write_str("plain"),
            Passing::ZeroExtend => f.write_str("zeroext"),
            Passing::SignExtend => f.write_str("signext"),
            Passing::ByValue { size, align } => write!(f, "byval {size} align {}", align.bytes()),
            Passing::ResultPointer => f.write_str("sret"),
            Passing::Nest => f.write_str("nest"),
            Passing::Record { leaves } => write!(f, "record {leaves}"),
            Passing::Array { leaves, align } => write!(f, "array {leaves} align {}", align.bytes()),
            Passing::Register(register) => write!(f, "r{}", register.0),
        })?;
        f.write_str(")")
    }

    fn landing_pad(&self, f: &mut Formatter<'_>, pad: &LandingPad) -> fmt::Result {
        let write_type = |f: &mut Formatter<'_>, symbol: &Option<Symbol>| match *symbol {
            Some(symbol) => self.symbol(f, symbol),
            None => f.write_str("any"),
        };
        write_list(f, pad.cleanup.then_some(None).into_iter().chain(pad.clauses.iter().map(Some)), |f, clause| {
            match clause {
                None => f.write_str("cleanup"),
                Some(Clause::Catch(symbol)) => f.write_str("catch ").and_then(|()| write_type(f, symbol)),
                Some(Clause::Filter(symbols)) => {
                    f.write_str("filter (")?;
                    write_list(f, symbols, write_type)?;
                    f.write_str(")")
                }
            }
        })
    }
}

fn write_memory(f: &mut Formatter<'_>, memory: Memory) -> fmt::Result {
    write!(f, "align {}", memory.align.bytes())?;
    if memory.source_align != memory.align {
        write!(f, " source align {}", memory.source_align.bytes())?;
    }
    if memory.space != 0 {
        write!(f, " space {}", memory.space)?;
    }
    if memory.source_space != memory.space {
        write!(f, " from {}", memory.source_space)?;
    }
    if memory.ordering == Ordering::NotAtomic { Ok(()) } else { write!(f, " {}", memory.ordering.name()) }
}

fn write_assembly(f: &mut Formatter<'_>, assembly: &Assembly) -> fmt::Result {
    write!(f, "{} {}", Quoted(assembly.template.as_bytes()), Quoted(assembly.constraints.as_bytes()))?;
    f.write_str(if assembly.intel_syntax { " intel_syntax" } else { "" })?;
    f.write_str(if assembly.aligns_stack { " aligns_stack" } else { "" })?;
    if !assembly.places.is_empty() {
        f.write_str(" places (")?;
        write_list(f, &assembly.places, write_place)?;
        f.write_str(")")?;
    }
    if !assembly.clobbers.is_empty() {
        f.write_str(" clobbers (")?;
        write_list(f, &assembly.clobbers, |f, register| write!(f, "r{}", register.0))?;
        f.write_str(")")?;
    }
    Ok(())
}

fn write_place(f: &mut Formatter<'_>, place: &Place) -> fmt::Result {
    write!(f, "{}: ", place.number)?;
    match place.kind {
        PlaceKind::Class(class) => write!(f, "class {class}")?,
        PlaceKind::Register(register) => write!(f, "r{}", register.0)?,
        PlaceKind::Tied(result) => write!(f, "tied {result}")?,
        PlaceKind::Memory => f.write_str("memory")?,
        PlaceKind::Immediate => f.write_str("immediate")?,
    }
    f.write_str(if place.early { " early" } else { "" })
}
