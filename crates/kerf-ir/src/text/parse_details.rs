//! Parses what stands in square brackets after an instruction's operands.

use super::line::{Line, Parsed};
use super::parse_function::BodyParser;
use crate::{ANY_LANE, Assembly, Call, CallingConvention, Case, Clause, DataKind, Function, LandingPad, Memory, Op};
use crate::{Ordering, Passing, Place, PlaceKind, Register, Signature, Span, Symbol, Type};

/// A signature as it is written, which leaves out a list whose entries are all plain.
pub(super) struct Passings {
    convention: CallingConvention,
    params: Option<Vec<Passing>>,
    results: Option<Vec<Passing>>,
    variadic_after: Option<u32>,
    result_bytes: Option<u32>,
    popped: u32,
}

impl Passings {
    pub fn parse(line: &mut Line) -> Parsed<Self> {
        Ok(Self {
            convention: line.known(CallingConvention::from_name, "a calling convention")?,
            params: line.after("takes", |line| line.parenthesized(passing))?,
            results: line.after("gives", |line| line.parenthesized(passing))?,
            variadic_after: line.after("variadic", Line::number)?,
            result_bytes: line.after("fills", Line::number)?,
            popped: line.after("pops", Line::number)?.unwrap_or(0),
        })
    }

    /// The signature for that many parameters and results.
    pub fn store(&self, function: &mut Function, params: usize, results: usize) -> Signature {
        let mut store = |written: &Option<Vec<Passing>>, count| {
            Span::push(&mut function.passings, written.clone().unwrap_or_else(|| vec![Passing::Plain; count]))
        };
        let (params, results) = (store(&self.params, params), store(&self.results, results));
        Signature {
            convention: self.convention,
            params,
            results,
            variadic_after: self.variadic_after,
            popped: self.popped,
            result_bytes: self.result_bytes,
        }
    }
}

/// Appends `item`, and gives its index.
fn add<T>(pool: &mut Vec<T>, item: T) -> u32 {
    Span::push(pool, [item]).start
}

impl BodyParser<'_> {
    /// The data of an instruction with that many operands and results, the first of type `ty`.
    pub fn details(&mut self, line: &mut Line, op: Op, ty: Type, operands: usize, results: usize) -> Parsed<u32> {
        if op.info().data == DataKind::None {
            return Ok(0);
        }
        let position = line.position();
        line.expect("[")?;
        let data = match op.info().data {
            DataKind::Memory => memory(line)?.pack(),
            DataKind::Symbol => self.symbol(line)?.pack(),
            DataKind::Mask => {
                let mask = line.list(|line| if line.eat("any") { Ok(ANY_LANE) } else { line.number() })?;
                if mask.len() != ty.lanes() as usize {
                    return line.expected("an entry for each lane of the result");
                }
                Span::push(&mut self.function.masks, mask).start
            }
            DataKind::Call => {
                let signature = Passings::parse(line)?.store(&mut self.function, operands.saturating_sub(1), results);
                add(&mut self.function.calls, Call { signature, flags: line.flags(), position })
            }
            DataKind::Assembly => add(&mut self.function.assemblies, assembly(line)?),
            DataKind::RegisterName => add(&mut self.function.register_names, line.string()?),
            DataKind::Switch => {
                let cases = line.list_before("]", |line| self.case(line))?;
                let cases = Span::push(&mut self.function.cases, cases);
                add(&mut self.function.switches, cases)
            }
            DataKind::LandingPad => {
                let clauses = line.list_before("]", |line| self.clause(line))?;
                let pad =
                    LandingPad { cleanup: clauses.contains(&None), clauses: clauses.into_iter().flatten().collect() };
                add(&mut self.function.landing_pads, pad)
            }
            _ => line.number()?,
        };
        line.expect("]").map(|()| data)
    }

    fn case(&mut self, line: &mut Line) -> Parsed<Case> {
        Ok(Case { value: self.operand(line)?, edge: line.expect(":").and_then(|()| line.number())? })
    }

    /// `cleanup` is no clause.
    fn clause(&mut self, line: &mut Line) -> Parsed<Option<Clause>> {
        if line.eat("catch") {
            Ok(Some(Clause::Catch(self.caught_type(line)?)))
        } else if line.eat("filter") {
            Ok(Some(Clause::Filter(line.parenthesized(|line| self.caught_type(line))?)))
        } else {
            line.expect("cleanup").map(|()| None)
        }
    }

    fn caught_type(&mut self, line: &mut Line) -> Parsed<Option<Symbol>> {
        if line.eat("any") { Ok(None) } else { self.symbol(line).map(Some) }
    }
}

fn passing(line: &mut Line) -> Parsed<Passing> {
    if let Some(number) = line.eat_numbered('r') {
        return Ok(Passing::Register(Register(number)));
    }
    let start = line.clone();
    Ok(match line.known(Some, "a word")? {
        "plain" => Passing::Plain,
        "zeroext" => Passing::ZeroExtend,
        "signext" => Passing::SignExtend,
        "sret" => Passing::ResultPointer,
        "nest" => Passing::Nest,
        "byval" => Passing::ByValue { size: line.number()?, align: line.align()? },
        "record" => Passing::Record { leaves: line.number()? },
        "array" => Passing::Array { leaves: line.number()?, align: line.align()? },
        _ => return start.expected("how a value travels"),
    })
}

fn memory(line: &mut Line) -> Parsed<Memory> {
    let align = line.align()?;
    let source_align = line.after("source", Line::align)?.unwrap_or(align);
    let space = line.after("space", Line::space)?.unwrap_or(0);
    Ok(Memory {
        align,
        source_align,
        space,
        source_space: line.after("from", Line::space)?.unwrap_or(space),
        ordering: line.eat_known(Ordering::from_name).unwrap_or(Ordering::NotAtomic),
    })
}

fn assembly(line: &mut Line) -> Parsed<Assembly> {
    let register = |line: &mut Line| line.numbered('r').map(Register);
    Ok(Assembly {
        position: line.position(),
        template: line.string()?,
        constraints: line.string()?,
        intel_syntax: line.eat("intel_syntax"),
        aligns_stack: line.eat("aligns_stack"),
        places: line.after("places", |line| line.parenthesized(place))?.unwrap_or_default(),
        clobbers: line.after("clobbers", |line| line.parenthesized(register))?.unwrap_or_default(),
    })
}

fn place(line: &mut Line) -> Parsed<Place> {
    let number = line.number()?;
    line.expect(":")?;
    let kind = if line.eat("class") {
        PlaceKind::Class(line.number()?)
    } else if line.eat("tied") {
        PlaceKind::Tied(line.number()?)
    } else if line.eat("memory") {
        PlaceKind::Memory
    } else if line.eat("immediate") {
        PlaceKind::Immediate
    } else {
        PlaceKind::Register(Register(line.numbered('r')?))
    };
    Ok(Place { number, kind, early: line.eat("early") })
}
