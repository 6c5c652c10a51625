//! `kerf interpret`: runs a function on the reference interpreter, before or after legalization.

use kerf_ir::interpret::{Datum, Interpreter};
use kerf_ir::{Align, Block, Function, GlobalId, Program, Span, Symbol, Type, Value};
use num_bigint::BigInt;

use crate::{Bench, Error};

/// The alignment of each argument and result in the memory through which they pass.
const ALIGN: Align = Align::of(16);
const ENTRY: &str = "__kerf.entry";

/// The results of a function of a program that is not yet legalized.
pub fn interpret(program: &Program, function: GlobalId, arguments: &[Datum]) -> Result<Vec<Datum>, Error> {
    Ok(Interpreter::with_program(program)?.call(&program.bodies[&function], arguments)?)
}

impl Bench {
    /// The results of a function once the program is legalized. It is called by the machine's own convention.
    pub fn interpret(&self, program: &Program, function: GlobalId, arguments: &[Datum]) -> Result<Vec<Datum>, Error> {
        let mut program = program.clone();
        let callee = program.bodies[&function].clone();
        let types = callee.params(Block::ENTRY).map(|param| callee.ty(param)).chain(callee.result_types.clone());
        let places: Vec<_> =
            types.enumerate().map(|(index, ty)| add_variable(&mut program, &format!("{ENTRY}.{index}"), ty)).collect();
        let (entry, body) = (program.declare(ENTRY), caller(&program, function, &places));
        program.define(entry, body);
        let legal = self.legalize(&program)?;
        let mut interpreter = Interpreter::with_program(&legal)?;
        let places: Vec<_> = places.iter().map(|&place| interpreter.address(place)).collect();
        arguments.iter().zip(&places).try_for_each(|(argument, &place)| interpreter.store.write(place, argument))?;
        interpreter.call(&legal.bodies[&entry], &[])?;
        let results = callee.result_types.iter().zip(&places[arguments.len()..]);
        Ok(results.map(|(&ty, &place)| interpreter.store.read(place, ty)).collect::<Result<_, _>>()?)
    }
}

/// A function that loads the arguments of `function` from variables, and stores its results in those that follow.
fn caller(program: &Program, function: GlobalId, places: &[GlobalId]) -> Function {
    let (callee, pointer) = (&program.bodies[&function], program.module.addressing.pointer);
    let mut body = Function::with_signature(&[], &[]);
    let (inputs, outputs) = places.split_at(callee.params(Block::ENTRY).len());
    let load = |(param, &place)| load_variable(&mut body, pointer, place, callee.ty(param));
    let arguments: Vec<_> = callee.params(Block::ENTRY).zip(inputs).map(load).collect();
    let address = body.symbol_address(pointer, Symbol::Global(function), 0);
    let call = body.call(address, &arguments, &callee.result_types);
    let mut signature = callee.signature;
    for span in [&mut signature.params, &mut signature.results] {
        *span = Span::push(&mut body.passings, callee.passings[span.range()].iter().copied());
    }
    body.calls[0].signature = signature;
    body.results(call).zip(outputs).for_each(|(result, &place)| store_variable(&mut body, pointer, place, result));
    body.return_values(&[]);
    body
}

pub(crate) fn add_variable(program: &mut Program, name: &str, ty: Type) -> GlobalId {
    let variable = kerf_ir::Variable { size: ty.bytes().into(), ..Default::default() };
    let global = kerf_ir::Global::new(name.as_bytes(), kerf_ir::GlobalKind::Variable(variable));
    program.add(kerf_ir::Global { align: ALIGN, ..global })
}

pub(crate) fn load_variable(body: &mut Function, pointer: Type, variable: GlobalId, ty: Type) -> Value {
    let address = body.symbol_address(pointer, Symbol::Global(variable), 0);
    body.load(ty, address, ALIGN)
}

pub(crate) fn store_variable(body: &mut Function, pointer: Type, variable: GlobalId, value: Value) {
    let address = body.symbol_address(pointer, Symbol::Global(variable), 0);
    body.store(value, address, ALIGN);
}

/// Reads a word for each parameter: a number in decimal, its bits after `0x`, or a vector's lanes as `[1,2]`.
pub fn parse_arguments(function: &Function, words: &[String]) -> Result<Vec<Datum>, Error> {
    let types: Vec<_> = function.params(Block::ENTRY).map(|param| function.ty(param)).collect();
    if types.len() != words.len() {
        return Err(Error::Request(format!("expected {} arguments {types:?}, found {}", types.len(), words.len())));
    }
    let parse = |(&ty, word): (&Type, &String)| {
        let lanes: Option<Vec<_>> =
            word.trim_matches(['[', ']']).split(',').map(|lane| parse_lane(lane.trim(), ty.element())).collect();
        let lanes = lanes.filter(|lanes| lanes.len() == ty.lanes() as usize);
        let wrong = || Error::Request(format!("`{}` is not a value of type {ty}", word.escape_debug()));
        lanes.map(|lanes| Datum::from_lanes(ty, lanes)).ok_or_else(wrong)
    };
    types.iter().zip(words).map(parse).collect()
}

fn parse_lane(word: &str, ty: Type) -> Option<BigInt> {
    let number = match (word.strip_prefix("0x"), ty) {
        (Some(digits), _) => BigInt::parse_bytes(digits.as_bytes(), 16)?,
        (None, Type::F32) => word.parse::<f32>().ok()?.to_bits().into(),
        (None, Type::F64) => word.parse::<f64>().ok()?.to_bits().into(),
        (None, _) => word.parse().ok().filter(|_| ty.is_int())?,
    };
    let limit = BigInt::from(1) << ty.bits();
    (-(&limit >> 1u8)..limit).contains(&number).then_some(number)
}

/// A value as its type and its lanes: integers signed, `float` and `double` in decimal, and other floats as bits.
pub fn show(datum: &Datum) -> String {
    let width = datum.ty.element_bits();
    let lanes = datum.lanes.iter().map(|lane| match datum.ty.element() {
        _ if lane.is_poison => "poison".to_owned(),
        Type::F32 => format!("{:?}", f32::from_bits(lane.low() as u32)),
        Type::F64 => format!("{:?}", f64::from_bits(lane.low())),
        ty if ty.is_float() => format!("{:#x}", lane.bits),
        _ => {
            let is_negative = width > 1 && lane.bits.bit(u64::from(width) - 1);
            (BigInt::from(lane.bits.clone()) - (BigInt::from(is_negative) << width)).to_string()
        }
    });
    let lanes = lanes.collect::<Vec<_>>().join(",");
    if datum.ty.is_vector() { format!("{} [{lanes}]", datum.ty) } else { format!("{} {lanes}", datum.ty) }
}
