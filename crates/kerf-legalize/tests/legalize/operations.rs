//! Every operation on random types, with random operands.

use std::panic::catch_unwind;

use fastrand::Rng;
use kerf_ir::{Block, Float, Op, Program, Type};
use kerf_legalize::{Contract, Options};

use crate::run::Legalized;
use crate::{generate, on_every_machine, values};

const CASES: u64 = 3;
const SAMPLES: usize = 4;

/// Legalizes one random function, and returns how many samples it was right for.
fn check(contract: &Contract, op: Op, seed: u64) -> usize {
    let mut rng = Rng::with_seed(seed << 8 | op as u64);
    let mut program = Program::default();
    program.module.addressing = contract.description().addressing;
    let tested = program.declare("tested");
    let is_scalable = contract.is_register(Type::I8.scalable(16));
    program.define(tested, generate::function(&mut rng, op, program.module.addressing.pointer, is_scalable));
    let vscale = if is_scalable { rng.u32(1..=3) } else { 1 };
    let options = Options { optimize: rng.u8(..4) != 0, ..Options::default() };
    let body = &program.bodies[&tested];
    let lacks_extended = contract.convention().platform.libm.iter().all(|&(format, _)| format != Float::Extended);
    let may_refuse =
        lacks_extended && generate::needs_libm(op) && body.insts.iter().any(|inst| inst.ty.element() == Type::F80);
    let mut legalized = match Legalized::new(contract, &program, tested, &options) {
        Ok(legalized) => legalized,
        Err(_) if may_refuse => return 0,
        Err(error) => panic!("{error}\n{program}"),
    };
    legalized.vscale = vscale;
    let mut called = legalized.bodies.values().flat_map(|body| &body.runtime_names);
    if called.any(|name| !legalized.bodies.contains_key(name.as_bytes())) {
        // The interpreter has no system libraries, so that this is legal is all that can be shown.
        return 0;
    }
    let mut sample = || {
        let mut arguments: Vec<_> =
            body.params(Block::ENTRY).map(|param| values::datum(&mut rng, body.ty(param), vscale)).collect();
        if arguments[0].ty == arguments[1].ty && rng.u8(..6) == 0 {
            arguments[1] = arguments[0].clone();
        }
        legalized.agrees(&arguments)
    };
    (0..SAMPLES).filter(|_| sample()).count()
}

fn keep_their_meaning(contract: &Contract) {
    let rounds = std::env::var("KERF_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let has_library = !contract.convention().platform.libm.is_empty();
    let is_tested = |&&op: &&Op| generate::is_self_contained(op) && (has_library || !generate::needs_libm(op));
    let cases: Vec<_> =
        (0..CASES * rounds).flat_map(|seed| Op::ALL.iter().filter(is_tested).map(move |&op| (op, seed))).collect();
    let (mut compared, mut failed) = (0, Vec::new());
    for &(op, seed) in &cases {
        // One failure of each operation is enough to read.
        if !failed.contains(&op) {
            match catch_unwind(|| check(contract, op, seed)) {
                Ok(samples) => compared += samples,
                Err(_) => failed.push(op),
            }
        }
    }
    assert_eq!(failed, []);
    assert!(compared * 2 > cases.len() * SAMPLES, "only {compared} samples were compared");
}

on_every_machine!(keep_their_meaning);
