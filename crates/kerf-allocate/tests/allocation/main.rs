//! Allocates and lays out random functions on made-up machines. `KERF_SEEDS` sets how many.

mod machines;
mod program;

use fastrand::Rng;
use kerf_allocate::{Allocator, check};
use kerf_code::Environment;
use kerf_code::layout::{Layout, Style};
use kerf_code::{Function, Instruction, Opcode, Operand};
use kerf_ir::Block;
use machines::Machine;

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("KERF_SEEDS").map_or(150, |count| count.parse().unwrap())
}

fn allocate(before: &Function, environment: &Environment<'_>) -> Function {
    let mut after = before.clone();
    Allocator::default().run(&mut after, environment).unwrap();
    after
}

/// The allocated code, with the parameters and arguments that it had.
fn listing(before: &Function, after: &Function, environment: &Environment<'_>) -> String {
    let mut text = String::new();
    for block in after.block_ids() {
        let source = if block.index() < before.blocks.len() { before } else { after };
        text += &format!("block {} {:?}\n", block.0, source.params(block));
        for instruction in after.body(block) {
            let operand = |own: &Operand| format!("{:?} {} r{}", own.role, own.id as i32, own.register.0);
            let operands: Vec<_> = after.operands(instruction).iter().map(operand).collect();
            text += &format!("  {} {}\n", environment.opcode(instruction.opcode).name, operands.join(", "));
        }
        for (edge, original) in after.edges(block).iter().zip(source.edges(block)) {
            text += &format!("  to {} {:?}\n", edge.target.0, source.edge_args(original));
        }
    }
    text
}

fn passes_the_checker(machine: &Machine) {
    let mut allocator = Allocator::default();
    for seed in seeds() {
        let before = program::generate(machine, seed);
        for optimize in [true, false] {
            let (mut after, environment) = (before.clone(), Environment { optimize, ..machine.environment });
            if let Err(refusal) = allocator.run(&mut after, &environment) {
                panic!("seed {seed}: no registers for {:?}", before.operands(&refusal.instruction));
            }
            if let Err(fault) = check(&before, &after, &environment) {
                panic!("{}seed {seed}, optimize {optimize}: {fault}", listing(&before, &after, &environment));
            }
            let fresh = allocate(&before, &environment);
            assert!(fresh.code == after.code && fresh.operands == after.operands, "seed {seed} depends on the last");
        }
    }
}

#[test]
fn two_banks_pass_the_checker() {
    passes_the_checker(&machines::two_banks());
}

#[test]
fn tuples_pass_the_checker() {
    passes_the_checker(&machines::tuples());
}

#[test]
fn pairs_pass_the_checker() {
    passes_the_checker(&machines::pairs());
}

/// Only the other allocator estimates frequencies, which tells the two apart.
#[test]
fn local_allocations_pass_the_checker() {
    let (machine, mut local) = (machines::two_banks(), 0);
    let environment = Environment { optimize: false, ..machine.environment };
    for seed in seeds() {
        let before = program::generate_simple(&machine, seed);
        let after = allocate(&before, &environment);
        if let Err(fault) = check(&before, &after, &environment) {
            panic!("{}seed {seed}: {fault}", listing(&before, &after, &environment));
        }
        local += u64::from(after.blocks[0].frequency == 0.0);
    }
    assert!(local * 10 >= seeds().end * 9, "the local allocator took only {local} functions");
}

/// A reload that feeds the very next instruction cannot be narrowed, or pointed at another register.
#[test]
fn the_checker_finds_a_damaged_reload() {
    let machine = machines::two_banks();
    let mut damaged = 0;
    for seed in 0..40 {
        let before = program::generate(&machine, seed);
        let after = allocate(&before, &machine.environment);
        let feeds = |pair: &&[_]| {
            let [reload, user]: [Instruction; 2] = [pair[0], pair[1]];
            let is_fed =
                |operand: &Operand| operand.is_use() && operand.register == after.operands(&reload)[0].register;
            reload.opcode == Opcode::RELOAD
                && user.opcode == machines::PLAIN
                && after.operands(&user).iter().any(is_fed)
        };
        let Some(reload) = after.body(Block::ENTRY).windows(2).find(feeds).map(|pair| pair[0]) else { continue };
        let mut narrowed = after.clone();
        narrowed.fields[reload.fields as usize] = 1;
        assert!(check(&before, &narrowed, &machine.environment).is_err(), "seed {seed}");
        let mut misplaced = after.clone();
        misplaced.operands[reload.operands.start as usize].register.0 ^= 1;
        assert!(check(&before, &misplaced, &machine.environment).is_err(), "seed {seed}");
        damaged += 1;
    }
    assert!(damaged > 0);
}

/// The instructions other than jumps on one random way through a function, each known by its fields.
fn trace(function: &Function, blocks: &[Block], seed: u64) -> Vec<u32> {
    let (mut random, mut block, mut trace) = (Rng::with_seed(seed), Block::ENTRY, Vec::new());
    for _ in 0..1000 {
        assert!(blocks.contains(&block), "a block that is reached is laid out");
        trace.extend(function.body(block).iter().filter(|one| one.opcode != Opcode::JUMP).map(|one| one.fields));
        block = match function.edges(block) {
            [] => break,
            [only] => only.target,
            edges => edges[random.usize(..edges.len())].target,
        };
    }
    trace.truncate(100);
    trace
}

#[test]
fn layout_keeps_every_path() {
    let (machine, mut layout) = (machines::two_banks(), Layout::default());
    for seed in seeds() {
        let before = allocate(&program::generate(&machine, seed), &machine.environment);
        let mut after = before.clone();
        let mut order = layout
            .run(&mut after, &machine.environment, Style { loop_align_log2: 4, has_short_returns: true })
            .to_vec();
        assert_eq!(order[0], Block::ENTRY);
        let all: Vec<_> = before.block_ids().collect();
        for way in 0..8 {
            assert_eq!(trace(&before, &all, way), trace(&after, &order, way), "seed {seed}");
        }
        order.sort();
        assert!(order.windows(2).all(|pair| pair[0] != pair[1]), "seed {seed} places a block twice");
    }
}
