//! Legalizes a program, checks that it is legal, and runs it beside the original.

use std::collections::BTreeMap;

use kerf_ir::interpret::{Datum, Interpreter, Stop};
use kerf_ir::{Align, Block, Error, Function, FunctionText, Global, GlobalId, Program, Stage, Type, Verifier};
use kerf_legalize::{Contract, Legalizer, Options, routine};

use crate::entry::{STRIDE, entry};

const ENTRY: &str = "entry through memory";

/// A program's legalized functions and the routines that they call, by name.
pub struct Legalized<'a> {
    original: &'a Program,
    pub bodies: BTreeMap<Vec<u8>, Function>,
    tested: GlobalId,
    /// What both forms run with.
    pub vscale: u32,
}

fn legalize(
    contract: &Contract,
    program: &Program,
    options: &Options,
    global: &Global,
    body: &Function,
) -> Result<Function, Error> {
    let mut legal = Function::default();
    Legalizer::default().run(contract, &program.module, global, options, body, &mut legal)?;
    let verified = Verifier::default().verify(&legal, program.module.addressing.pointer, Stage::Legal);
    let fault = verified.err().map(|fault| (fault.value, fault.message));
    if let Some((value, message)) = fault.or_else(|| Some((contract.first_illegal(&legal)?, "is not legal".to_owned())))
    {
        let [before, after] = [body, &legal].map(|function| FunctionText::new(function, &program.module));
        panic!("{message}\n{before}\n{}", after.marking(value));
    }
    Ok(legal)
}

impl<'a> Legalized<'a> {
    pub fn new(contract: &Contract, program: &'a Program, tested: GlobalId, options: &Options) -> Result<Self, Error> {
        let own = program.bodies.iter().map(|(&id, body)| (program.module[id].clone(), body.clone()));
        let entry =
            (Global { name: ENTRY.as_bytes().into(), ..program.module[tested].clone() }, entry(program, tested));
        let (mut pending, mut bodies): (Vec<_>, BTreeMap<_, _>) = (own.chain([entry]).collect(), BTreeMap::new());
        while let Some((global, body)) = pending.pop() {
            let legal = legalize(contract, program, options, &global, &body)?;
            assert!(legal.runtime_names.iter().all(|name| *name.as_bytes() != *global.name), "a routine calls itself");
            pending.extend(
                legal
                    .runtime_names
                    .iter()
                    .filter(|name| !bodies.contains_key(name.as_bytes()))
                    .filter_map(|name| routine(name)),
            );
            bodies.insert(global.name.to_vec(), legal);
        }
        Ok(Self { original: program, bodies, tested, vscale: 1 })
    }

    pub fn run(&self, arguments: &[Datum]) -> Result<Vec<Datum>, Stop> {
        let (module, types) = (&self.original.module, &self.original.bodies[&self.tested].result_types);
        let mut interpreter = Interpreter::new(module)?;
        interpreter.vscale = self.vscale;
        self.bodies.iter().for_each(|(name, body)| interpreter.define(name, body));
        let start = interpreter.store.allocate(STRIDE * arguments.len().max(types.len()) as u64, Align::of(16))?;
        let places = (start..).step_by(STRIDE as usize);
        arguments
            .iter()
            .zip(places.clone())
            .try_for_each(|(argument, place)| interpreter.store.write(place, argument))?;
        let pointer = Datum::scalar(module.addressing.pointer, start);
        let pieces = self.bodies[ENTRY.as_bytes()].params(Block::ENTRY).len() as u32;
        let piece = Type::int(pointer.ty.bits() / pieces);
        let pointer: Vec<_> = (0..pieces).map(|index| Datum::scalar(piece, start >> (index * piece.bits()))).collect();
        interpreter.call_by_name(ENTRY, &pointer)?;
        types
            .iter()
            .zip(places)
            .map(|(&ty, place)| interpreter.store.read_lanes(place, ty, crate::values::lane_count(ty, self.vscale)))
            .collect()
    }

    /// Checks the results for some arguments, and says whether the original has any.
    pub fn agrees(&self, arguments: &[Datum]) -> bool {
        let body = &self.original.bodies[&self.tested];
        let mut interpreter = Interpreter::with_program(self.original).unwrap();
        interpreter.vscale = self.vscale;
        let expected = match interpreter.call(body, arguments) {
            Ok(expected) if !interpreter.has_used_poison => expected,
            Ok(_) | Err(Stop::Undefined(_)) => return false,
            Err(stop) => panic!("{stop}"),
        };
        let actual = self.run(arguments);
        if !actual
            .as_ref()
            .is_ok_and(|actual| expected.iter().zip(actual).all(|(expected, actual)| expected.admits(actual)))
        {
            let legal = &self.bodies[&*self.original.module[self.tested].name];
            let [before, after] = [body, legal].map(|function| FunctionText::new(function, &self.original.module));
            panic!("{before}\narguments {arguments:?}\nexpected {expected:?}\nactual   {actual:?}\n{after}");
        }
        true
    }
}
