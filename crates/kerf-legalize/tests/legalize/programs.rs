//! Control flow, calls and memory, in LLVM's text. A program's `@main` takes an `i32`.

use std::fmt::Write;

use fastrand::Rng;
use kerf_ir::interpret::Datum;
use kerf_ir::{Block, Program, Type};
use kerf_legalize::{Contract, Options};
use kerf_read::{DataLayout, Outline, Reader};

use crate::run::Legalized;
use crate::{machines, on_every_machine, random_program, values};

fn read(contract: &Contract, text: &str) -> Program {
    let addressing = contract.description().addressing;
    let layout =
        format!("{}-p:{bits}:{bits}", if addressing.big_endian { 'E' } else { 'e' }, bits = addressing.pointer.bits());
    let reader = Reader::new(Outline::new(text.as_bytes()).unwrap(), DataLayout::parse(&layout).unwrap());
    reader.unwrap().program().unwrap()
}

fn check(contract: &Contract, text: &str, inputs: impl Iterator<Item = i32> + Clone) {
    let program = read(contract, text);
    for optimize in [false, true] {
        let options = Options { optimize, ..Options::default() };
        let legalized = Legalized::new(contract, &program, program.find("main").unwrap(), &options).unwrap();
        inputs
            .clone()
            .for_each(|input| assert!(legalized.agrees(&[Datum::scalar(Type::I32, input)]), "{input} is defined"));
    }
}

fn switches(contract: &Contract) {
    for seed in 0..24 {
        let mut rng = Rng::with_seed(seed);
        let ty = ["i7", "i8", "i12", "i32", "i64", "i96"][seed as usize % 6];
        let (start, step, targets) = (rng.i32(-64..8), rng.i32(1..12), rng.usize(1..7));
        let values =
            (0..rng.usize(..24)).scan(start, |value, _| Some(std::mem::replace(value, *value + rng.i32(1..=step))));
        let values: Vec<_> = values.take_while(|&value| value < 64).collect();
        let (cast, mut cases, mut blocks, mut incoming) =
            (if seed % 6 < 3 { "trunc" } else { "sext" }, String::new(), String::new(), String::new());
        values.iter().for_each(|value| write!(cases, "{ty} {value}, label %b{} ", rng.usize(..targets)).unwrap());
        for target in 0..targets {
            write!(blocks, "b{target}: br label %end ").unwrap();
            write!(incoming, ", [{target}, %b{target}]").unwrap();
        }
        let cast = if ty == "i32" { "bitcast" } else { cast };
        let text = format!(
            "define i32 @main(i32 %x) {{ entry: %y = {cast} i32 %x to {ty} switch {ty} %y, label %end [ {cases} ]
             {blocks} end: %r = phi i32 [-1, %entry] {incoming} ret i32 %r }}"
        );
        check(contract, &text, (-70..70).chain([i32::MIN, i32::MAX, 256]));
    }
}

fn whole_functions(contract: &Contract) {
    let rounds = std::env::var("KERF_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    for seed in 0..4 * rounds {
        check(contract, &random_program::program(&mut Rng::with_seed(seed), "main"), [0, -77, 0x1234_5678].into_iter());
    }
}

/// The second insert's result is read again after the third, so that one must leave it alone.
fn chains_of_inserts(contract: &Contract) {
    let ty = "<1000 x i16>";
    let text = format!(
        "define {ty} @main(i32 %x) {{
           %y = trunc i32 %x to i16
           %a = insertelement {ty} splat (i16 7), i16 %y, i32 0
           %b = insertelement {ty} %a, i16 1, i32 999
           %c = insertelement {ty} %b, i16 2, i32 0
           %old = extractelement {ty} %b, i32 0
           %new = extractelement {ty} %c, i32 0
           %d = insertelement {ty} %c, i16 %old, i32 500
           %e = insertelement {ty} %d, i16 %new, i32 501
           %f = insertelement {ty} %e, i16 3, i32 501
           %r = add {ty} %e, %f
           ret {ty} %r
         }}"
    );
    check(contract, &text, [-77].into_iter());
}

fn copies_and_fills(contract: &Contract) {
    for size in [0, 1, 3, 7, 8, 13, 16, 31, 47, 150] {
        let text = format!(
            "define <160 x i8> @main(i32 %x) {{
               %a = alloca [320 x i8], align 16
               %b = getelementptr i8, ptr %a, i32 160
               %c = getelementptr i8, ptr %b, i32 3
               %byte = trunc i32 %x to i8
               call void @llvm.memset.inline.p0.i32(ptr align 16 %a, i8 7, i32 320, i1 false)
               call void @llvm.memset.inline.p0.i32(ptr align 16 %a, i8 %byte, i32 {size}, i1 false)
               store i32 %x, ptr %a
               call void @llvm.memcpy.inline.p0.p0.i32(ptr align 16 %b, ptr align 16 %a, i32 {size}, i1 false)
               call void @llvm.memmove.p0.p0.i32(ptr %c, ptr %b, i32 {short}, i1 false)
               %r = load <160 x i8>, ptr %b, align 16
               ret <160 x i8> %r
             }}",
            short = size % 8
        );
        check(contract, &text, [0x0102_0384].into_iter());
    }
}

fn samples(contract: &Contract) {
    for text in
        [include_str!("programs/calls.ll"), include_str!("programs/control.ll"), include_str!("programs/lanes.ll")]
    {
        if contract.is_register(Type::I32) || !text.contains("landingpad") {
            check(contract, text, [0, 1, 2, 5, 11, -3].into_iter());
        }
    }
}

fn idioms(contract: &Contract) {
    check_each(contract, include_str!("programs/idioms.ll"), 1);
}

/// Interleaves of every factor, by themselves and next to memory.
fn interleaves(contract: &Contract) {
    let scale = if contract.is_register(Type::I8.scalable(16)) { "vscale x " } else { "" };
    let mut text = String::new();
    for (lanes, element) in [(16, "i8"), (4, "i8"), (8, "i32"), (4, "float"), (3, "i32"), (4, "i1"), (1, "i65")] {
        for factor in 2..=4 {
            let [piece, whole] = [lanes, lanes * factor].map(|lanes| format!("<{scale}{lanes} x {element}>"));
            let pieces = format!("{{ {} }}", vec![&*piece; factor].join(", "));
            let arguments = (0..factor).map(|own| format!("{piece} %p{own}")).collect::<Vec<_>>().join(", ");
            let suffix =
                format!("{}v{}{}", &"nx"[..scale.len().min(2)], lanes * factor, element.replace("float", "f32"));
            let join = format!("%w = call {whole} @llvm.vector.interleave{factor}.{suffix}({arguments})");
            let part = format!("%r = call {pieces} @llvm.vector.deinterleave{factor}.{suffix}({whole} %v)");
            let through = format!("%m = alloca {whole} store {whole} %w, ptr %m %v = load {whole}, ptr %m");
            write!(
                text,
                "declare {whole} @llvm.vector.interleave{factor}.{suffix}({arguments})
                 declare {pieces} @llvm.vector.deinterleave{factor}.{suffix}({whole})
                 define {whole} @join{factor}{suffix}({arguments}) {{ {join} ret {whole} %w }}
                 define {whole} @store{factor}{suffix}({arguments}) {{ {join} {through} ret {whole} %v }}
                 define {pieces} @part{factor}{suffix}({whole} %v) {{ {part} ret {pieces} %r }}
                 define {pieces} @load{factor}{suffix}({whole} %w) {{ {through} {part} ret {pieces} %r }}
                "
            )
            .unwrap();
        }
    }
    check_each(contract, &text, 3);
}

/// Each function is checked by itself, on random vectors.
fn check_each(contract: &Contract, text: &str, vscale: u32) {
    let program = read(contract, text);
    let mut rng = Rng::with_seed(0);
    for (&id, body) in &program.bodies {
        let mut legalized = Legalized::new(contract, &program, id, &Options::default()).unwrap();
        legalized.vscale = vscale;
        for _ in 0..8 {
            let arguments: Vec<_> =
                body.params(Block::ENTRY).map(|param| values::datum(&mut rng, body.ty(param), vscale)).collect();
            assert!(legalized.agrees(&arguments));
        }
    }
}

on_every_machine!(idioms);
on_every_machine!(interleaves: sse2 machines::x86("x86-64"), neon machines::aarch64(), sve machines::sve());
on_every_machine!(switches);
on_every_machine!(whole_functions);
on_every_machine!(chains_of_inserts);
on_every_machine!(copies_and_fills);
on_every_machine!(samples);

#[test]
fn short_blocks_are_compared_without_a_call() {
    let contract = machines::x86("x86-64");
    for size in [1, 3, 8, 13, 32] {
        let text = format!(
            "declare i32 @bcmp(ptr, ptr, i64)
             define i1 @main(i32 %x) {{
               %a = alloca [33 x i8]
               %b = alloca [33 x i8]
               store i264 0, ptr %a, align 1
               store i264 0, ptr %b, align 1
               %changed = getelementptr i8, ptr %b, i32 %x
               store i8 128, ptr %changed
               %order = call i32 @bcmp(ptr %a, ptr %b, i64 {size})
               %same = icmp eq i32 %order, 0
               ret i1 %same
             }}"
        );
        let program = read(&contract, &text);
        let legalized =
            Legalized::new(&contract, &program, program.find("main").unwrap(), &Options::default()).unwrap();
        for changed in 0..33 {
            assert_eq!(
                legalized.run(&[Datum::scalar(Type::I32, changed)]).unwrap()[0].low(),
                u64::from(changed >= size)
            );
        }
    }
}

#[test]
fn what_the_machine_lacks_is_refused_by_name() {
    let contract = machines::bare(false);
    for (body, message) in [
        ("call void @llvm.magic()", "unknown intrinsic `llvm.magic`"),
        (
            "%v = insertelement <vscale x 4 x i32> poison, i32 %x, i32 0",
            "the test machine has no scalable vectors such as nxv4i32",
        ),
        ("%f = call float @llvm.sin.f32(float 1.0)", "the test machine has no way to do `sin` on f32"),
        (r#"call void asm "", "y"(i32 %x)"#, "the constraint `y` is not supported"),
        (r#"call void asm "", "i"(i32 %x)"#, "the constraint `i` cannot take this i32"),
    ] {
        let program =
            read(&contract, &format!("declare void @llvm.magic() define void @main(i32 %x) {{ {body} ret void }}"));
        let refusal = Legalized::new(&contract, &program, program.find("main").unwrap(), &Options::default()).err();
        assert_eq!(refusal.map(|error| error.message).as_deref(), Some(message));
    }
}
