//! A mistake in a description is named, and shown where it stands.

use kerf_desc::{Source, generate, load};

const MACHINE: &str = "\
machine toy pointer i32 little
for n in 0..4 {
    register \"r{n}\" encoding n dwarf n
}
class General bytes 4 { r0..r3 }
type i1 i32 in General
instruction Add(out d: i32, a: i32, b: i32)
    does d = add(a, b)
    syntax \"add {d}, {a}, {b}\"
    encode 00 d:2 a:2 b:2
";

fn outcome(text: &str) -> Result<String, String> {
    let source = Source { name: "toy.kerf".into(), text: text.into() };
    load(&[source]).map(|machine| generate(Box::leak(Box::new(machine)))).map_err(|diagnostic| diagnostic.to_string())
}

#[test]
fn a_description_reads_the_same_however_it_was_saved() {
    let rules = |text: &str| {
        let machine = load(&[Source { name: "toy.kerf".into(), text: text.into() }]).unwrap();
        (machine.registers.len(), machine.instructions.len(), machine.legal.len())
    };
    assert_eq!(rules(MACHINE), (4, 1, 1));
    for text in [MACHINE.replace('\n', "\r\n"), format!("\u{feff}{MACHINE}"), MACHINE.replace("    ", "\t")] {
        assert_eq!(rules(&text), (4, 1, 1));
    }
}

#[test]
fn each_mistake_has_its_message_and_line() {
    let mistakes = [
        ("instruction Add()", "`Add` is already defined"),
        ("class Other { r9 }", "`r9` is not a register"),
        ("instruction Stop() syntax \"stop\"", "needs `expands`"),
        ("instruction Stop() syntax \"stop\" encode 0000", "these are 4 bits"),
        ("instruction Stop() syntax \"stop {x}\" encode 0x00", "`x` is not a parameter"),
        ("instruction Wide(a: i64) syntax \"w\" encode 0x00", "`i64` is not a type that a register holds"),
        ("rule sub<i32>(a, b) => Add(a)", "`Add` takes 2 operands, not 1"),
        ("rule frobnicate<i32>(a) => a", "`frobnicate` is not an operation"),
        ("rule sub<i32>(a, _) => Add(a, global_base())", "needs an earlier `sequence find_global_base()`"),
        ("convention c { result_pointer_at 8 }", "must be within the `home_area`"),
        ("instruction Stop() syntax \"stop\" encode 0x00 in_memory", "only an instruction with an `or` operand"),
        ("instruction Stop() in_memory cost 2", "only `syntax`, `encode` and `expands` follow `in_memory`"),
        ("instruction Stop() spares 16", "`16` is not a condition code below 16"),
        ("operand Step(n: u8) instruction Go(s: Step) encode s", "whose last `encode` has no condition"),
        ("copies General bytes 4 { Add, Add, Add, Add }", "`Add` is not an exchange"),
        ("for Missing { }", "`Missing` is not a table"),
        ("define again { again } again", "families nest more than"),
    ];
    assert!(outcome(MACHINE).is_ok());
    for (line, expected) in mistakes {
        let message = outcome(&format!("{MACHINE}{line}\n")).unwrap_err();
        assert!(message.contains(expected) && message.contains("toy.kerf:11:") && message.contains('^'), "{message}");
    }
}

#[test]
fn a_typo_gets_a_suggestion() {
    let typos = [
        ("instrution Stop()", "instruction"),
        ("class Other { r00 }", "r0"),
        ("type i16 in Genral", "General"),
        ("rule sub<i32>(a, b) => Ad(a, b)", "Add"),
        ("rule subb<i32>(a, b) => Add(a, b)", "sub"),
        ("rule sub<i32>(left, b) => Add(lefr, b)", "left"),
        ("rule icmp.ulr<i32>(a, b) => Add(a, b)", "ult"),
        ("instruction Stop() has side_efect", "side_effect"),
        ("instruction Stop() syntax \"stop\" encode formt(1)\ndefine format(n) { n:8 }", "format"),
        ("convention toy { integer_argumets r0 }", "integer_arguments"),
        ("convention toy { variadic home_aera }", "home_area"),
        ("frame { stak r0 }", "stack"),
        ("object { addends rle }", "rel"),
    ];
    for (line, meant) in typos {
        let message = outcome(&format!("{MACHINE}{line}\n")).unwrap_err();
        assert!(message.contains(&format!("did you mean `{meant}`?")), "{message}");
    }
    assert!(!outcome(&format!("{MACHINE}type i16 in Elsewhere\n")).unwrap_err().contains("did you mean"));
}

#[test]
fn a_number_that_a_convention_cannot_use_is_named() {
    for setting in ["libgcc_integers 2147483647", "unsplit_integer 0", "extend_results 65536", "stack_alignment 3"] {
        let message = outcome(&format!("{MACHINE}convention toy {{\n    {setting}\n}}\n")).unwrap_err();
        let (_, number) = setting.split_once(' ').unwrap();
        assert!(message.contains(&format!("not `{number}`")), "{message}");
    }
}
