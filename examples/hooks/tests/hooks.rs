//! Hooks as a target's author meets them.

use std::time::Duration;

use kerf_codegen::Options;
use kerf_codegen::ir::{Op, Type};
use kerf_codegen::workbench::hook::Hook;
use kerf_codegen::workbench::{Bench, Operation, Verdict, open};
use kerf_example_hooks::{HOOKS, architecture};

fn bench(hooks: &'static [Hook]) -> Bench {
    open(&Options { described: Some(Box::leak(Box::new(architecture(hooks)))), ..Options::default() }, None).unwrap()
}

fn explain(hooks: &'static [Hook], operation: &str) -> String {
    let bench = bench(hooks);
    let (program, function) = Operation::parse(operation, bench.addressing()).unwrap().program();
    bench.explain(&program, function).map_or_else(|error| error.to_string(), |explanation| explanation.to_string())
}

fn prove(hooks: &'static [Hook], operation: &str) -> Verdict {
    let bench = bench(hooks);
    let goal = Operation::parse(operation, bench.addressing()).unwrap().into();
    bench.prove(&goal, Duration::from_secs(120)).unwrap()
}

#[test]
fn an_illegal_result_is_given_in_parts() {
    let text = explain(HOOKS, "bitcast double to i64");
    assert!(text.contains("done by the hook `split_double`") && text.contains("evmergehi"), "{text}");
    assert!(!text.contains("evstdd") && explain(&[], "bitcast double to i64").contains("evstdd"), "{text}");
}

#[test]
fn an_illegal_operand_arrives_in_parts() {
    let text = explain(HOOKS, "bitcast i64 to double");
    assert!(text.contains("done by the hook `join_double`") && text.contains("evmergelo"), "{text}");
}

#[test]
fn both_may_be_illegal_and_so_may_neither() {
    for (operation, hook) in [("shl i64 by 1", "double_by_adding"), ("mul i32 by 3", "triple_by_adding")] {
        assert!(explain(HOOKS, operation).contains(&format!("done by the hook `{hook}`")));
        assert!(matches!(prove(HOOKS, operation), Verdict::Proved));
    }
}

#[test]
fn what_a_hook_declines_is_done_as_ever() {
    for operation in ["shl i64 by 2", "mul i32"] {
        assert_eq!(explain(HOOKS, operation), explain(&[], operation));
    }
}

#[test]
fn a_hook_that_would_loop_is_shown_its_chain() {
    const LOOPING: &[Hook] = &[Hook {
        name: "by_wide_sum",
        op: Op::Add,
        ty: Type::I32,
        lower: |b, request| {
            let wide: Vec<_> = request.operands.iter().map(|&operand| b.op(Op::ZExt, Type::I64, &[operand])).collect();
            Some(vec![b.op(Op::Trunc, Type::I32, &[b.op(Op::Add, Type::I64, &wide)])])
        },
    }];
    assert_eq!(
        explain(LOOPING, "add i32"),
        "the hook `by_wide_sum` leads back to itself: add<i32> (hook `by_wide_sum`) -> add<i64> -> uadd_overflow<i32> -> add<i32>"
    );
}

#[test]
fn a_hook_that_gives_the_wrong_type_is_refused() {
    const NARROWING: &[Hook] = &[Hook {
        name: "low",
        op: Op::Add,
        ty: Type::I64,
        lower: |b, request| Some(vec![b.parts(request.operands[0])[0]]),
    }];
    assert_eq!(explain(NARROWING, "add i64"), "the hook `low` must give [i64]");
}

#[test]
fn an_expansion_that_drops_a_carry_is_refuted() {
    const WITHOUT_CARRY: &[Hook] = &[Hook {
        name: "word_by_word",
        op: Op::Add,
        ty: Type::I64,
        lower: |b, request| {
            let pairs = b.parts(request.operands[0]).into_iter().zip(b.parts(request.operands[1]));
            Some(vec![b.join(Type::I64, &pairs.map(|(x, y)| b.op(Op::Add, Type::I32, &[x, y])).collect::<Vec<_>>())])
        },
    }];
    assert!(
        matches!(prove(WITHOUT_CARRY, "add i64"), Verdict::Refuted(counterexample) if counterexample.is_replayed())
    );
}

#[test]
fn an_expansion_that_trusts_its_padding_is_refuted() {
    const UNMASKED: &[Hook] = &[Hook {
        name: "whole_register",
        op: Op::LShr,
        ty: Type::int(7),
        lower: |b, request| {
            let words: Vec<_> = request.operands.iter().map(|&operand| b.parts(operand)[0]).collect();
            Some(vec![b.join(Type::int(7), &[b.op(Op::LShr, Type::I32, &words)])])
        },
    }];
    assert!(
        matches!(prove(UNMASKED, "lshr i7 by 1"), Verdict::Refuted(counterexample) if counterexample.is_replayed())
    );
}
