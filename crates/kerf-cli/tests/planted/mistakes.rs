//! Mistakes to plant in the tutorial's description, each with the command that must report it.

/// One edit of the description.
pub struct Mistake {
    /// Text that the description has once.
    pub old: &'static str,
    pub new: &'static str,
    pub finder: Finder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finder {
    /// `kerf check`, with these words.
    Check(&'static str),
    /// `kerf prove --only KIND`, with these words.
    Prove { kind: &'static str, words: &'static str },
    /// The file alone does not show it, but running code does.
    Test,
}

const fn check(old: &'static str, new: &'static str, words: &'static str) -> Mistake {
    Mistake { old, new, finder: Finder::Check(words) }
}

const fn prove(old: &'static str, new: &'static str, kind: &'static str, words: &'static str) -> Mistake {
    Mistake { old, new, finder: Finder::Prove { kind, words } }
}

const fn test(old: &'static str, new: &'static str) -> Mistake {
    Mistake { old, new, finder: Finder::Test }
}

#[rustfmt::skip]
pub const MISTAKES: &[Mistake] = &[
    // Encodings
    check("addiu, 0x09, s16", "addiu, 0x09, s17", "`i` of `Compute<addiu>` is wider than its encoding"),
    check("i: u5)", "i: u6)", "`i` of `Shift<sll>` is wider than its encoding"),
    check("offset: s16)", "offset: s18)", "`p.offset` of `Load<lbu>` is wider than its encoding"),
    check("011100 a:5 b:5 d:5 00000", "011100 a:5 b:5 0 d:4 00000", "which does not fit the 4 bits of `d`"),
    check("r_type(a, b, d, 0, 0x23)", "r_type(a, b, d, 0, 0x63)", "0x63 does not fit the 6 bits"),
    check("lw, load, 0x23", "lw, load, 0x8c", "0x8c does not fit the 6 bits"),
    check("r_type(a, b, d, 0, 0x23)", "r_type(a, a, d, 0, 0x23)", "`b` of `Subtract` is missing from its `encode`"),
    check("p.base, d, p.offset)", "p.base, d, 0)", "`p.offset` of `Load<lbu>` is missing from its `encode`"),
    check("encode 0:32", "encode 0:16", "`NoOperation` has 2 bytes"),
    check("r_type(a, b, d, 0, 0x23)", "r_type(a, b, d, 0, 0x21)", "`Compute<addu>` and `Subtract` overlap"),
    check("000010 0:26", "000011 0:26", "`Jump` and `Call` overlap"),
    // Syntax
    check("\"mul {d}, {a}, {b}\"", "\"mul {d}, {a}, {a}\"", "`b` of `Multiply` is missing from its `syntax`"),
    check("\"{offset}({base})\"", "\"0({base})\"", "`p.offset` of `Load<lbu>` is missing from its `syntax`"),
    check("\"subu {d}, {a}, {b}\"", "\"mul {d}, {a}, {b}\"", "`Multiply` is written like `Subtract`"),
    check("{ \"eq\" \"ne\" }", "{ \"eq\" }", "picks word 1"),
    // Fields that overflow
    check("add<i32>(b, i: s16)", "add<i32>(b, i: s17)", "in `Address`, `offset` overflows"),
    check("add<i32>(b, i: s16)", "add<i32>(b, i: u16)", "in `Address`, `offset` overflows"),
    check("i >> 16 & 0xffff", "i >> 16", "in `LoadUpper`, `i` overflows"),
    check("signed(i, 16) == i", "signed(i, 17) == i", "in `Compute<addiu>`, `i` overflows"),
    check("rule zext<i32, i1>", "rule sub<i32>(a, i: s16) => Compute<addiu>(a, -i)\nrule zext<i32, i1>", "gets 32768"),
    check("Compute<andi>(a, 1)", "Compute<andi>(a, -1)", "-1 is not from 0 to 65535"),
    // Registers and conventions
    check("encoding n dwarf", "encoding n & 15 dwarf", "have the encoding"),
    check("encoding n dwarf", "encoding n * 2 dwarf", "does not fit"),
    check("dwarf n {", "dwarf n / 2 {", "the same `dwarf` number"),
    check("r16..r23 }", "r16..r23 r29 }", "the stack pointer `r29` is in `General`"),
    check("r16..r23 }", "r16..r23 r30 }", "the frame pointer `r30` is in a class"),
    check("{ r2..r15", "{ r0 r2..r15", "this reads `r0`"),
    check("{ r2..r15", "{ r1..r15", "reaches far slots only with a `scratch`"),
    check("scratch at", "scratch ra", "`link` and `scratch` are the same register"),
    check("saved r16", "saved r2 r16", "`r2` holds a result, but is `saved`"),
    check("saved r16", "saved r4 r16", "`r4` holds an argument, but is `saved`"),
    check("r4 r5 r6 r7", "r4 r5 r5 r7", "`r5` is in `integer_arguments` twice"),
    check("integer_results r2 r3", "integer_results r2 r26", "but in no class"),
    check("home_area 16", "home_area 8", "needs a `home_area` of 16 bytes"),
    // Control
    check("does call(a)\n    has call", "does call(a)\n    has", "needs `has call`"),
    check("does return()\n    has exit", "does return()", "needs `has exit`"),
    check("does tail_call(a)\n    has exit", "does tail_call(a)", "needs `has exit`"),
    check("has branch delay_slot", "has delay_slot", "needs `has branch`"),
    check("does indirect_jump(a)\n    has", "does indirect_jump(a)\n    has exit", "cannot have `exit`"),
    check("has jump delay_slot", "has jump call delay_slot", "is the unconditional jump, but has `call`"),
    check("has jump delay_slot", "has jump", "`Jump` has no `delay_slot`"),
    check("a: i32 in r25", "a: i32", "which the epilogue restores"),
    check("    reaches -0x1fffc..0x20000 or BranchFar\n", "", "holds only a short distance"),
    check(" or BranchFar", "", "no way to reach further"),
    check("-0x1fffc..0x20000", "-0x3fffc..0x40000", "which its encoding does not hold"),
    check("-0x1fffc..0x20000", "-0x20000..0x1fffc", "reaches -131072 bytes"),
    check("- 4 >> 2", "- 4 >> 3", "drops 3 bits of its distance"),
    check("c.is_unequal ^ 1), target)", "c.is_unequal), target)", "is the same branch"),
    check("c.is_unequal ^ 1), end())", "c.is_unequal), end())", "skips its jump when `Branch` is taken"),
    check("JumpRegister(ra)", "JumpRegister(fp)", "but the frame's `link` is `r31`"),
    check("Move(sp, a)", "Move(fp, a)", "but the frame's `stack` is `r29`"),
    // Expansions, copies and frames
    check("expands Compute<or>(d, a, zero)", "has writes_flags\n    expands Compute<or>(d, a, zero)", "changes the flags"),
    check("expands Compute<or>(d, a, zero)", "expands Move(d, a)", "`Move` expands for ever"),
    check("(d, p.base, p.offset)", "(d, p.base, 0)", "`p.offset` of `SlotAddress` is missing from its `expands`"),
    check("Move, Load<lw>, Store<sw>", "Move, Store<sw>, Load<lw>", "is no load"),
    check("Move, Load<lw>", "Move, Load<lhu>", "keeps fewer than 4 bytes"),
    check("Constant(at, n)", "Constant(r8, n)", "overwrites `r8`"),
    check("Constant(at, n) if signed(n, 16) != n\n        Compute<addu>(d, a, at)", "Constant(d, n) if signed(n, 16) != n\n        Compute<addu>(d, a, d)", "must be `early`"),
    check("short_step 32760", "short_step 65528", "needs the scratch register"),
    check("    link ra\n", "", "needs `link` or `return_address`"),
    check("LowerAddress(d, d, r)", "LowerAddress(d, zero, r)", "overwrites what `UpperAddress` has just computed"),
    check("=> Address(b, o)\n", "=> Address(b, 0)\n", "leaves out the slot's offset"),
    check("a: i32 in r25", "a: i32 in r26", "`r26` is in no class"),
    check("^ 1), end())", "^ 1), start())", "branches to its own start"),
    check("rule zext<i32, i1>", "rule sload.i8<i32>(p) => Load<lhu>(p)\nrule zext<i32, i1>", "`Load<lhu>` touches 16"),
    // Objects
    check("padding \"00000000\"", "padding \"000000\"", "fills a gap of 4 bytes"),
    check("relocation R_MIPS_32 2 absolute fills value:32\n", "", "for pointers in data"),
    check("relocation R_MIPS_PC32 248 relative fills value:32\n", "", "for unwind tables"),
    check("relocate(R_MIPS_LO16, r)", "relocate(7, r)", "no `relocation` has the number 7"),
    check("relocate(R_MIPS_LO16, r)", "relocate(R_MIPS_26, r)", "overwrites a register or an opcode"),
    check("copies General bytes 4 { Move, Load<lw>, Store<sw> }\n", "", "`copies General bytes 4`"),
    // Typos
    check("Compute<sltiu>(Compute", "Compute<slltiu>(Compute", "did you mean `Compute<sltiu>`?"),
    check("even_pairs all", "even_pair all", "did you mean `even_pairs`?"),
    check("has branch delay_slot", "has branch delayslot", "did you mean `delay_slot`?"),
    // Meanings
    prove("Compute<xor>(a, b), 1)", "Compute<xor>(a, b), 2)", "rules", "for icmp i32"),
    prove("Compute<andi>(a, 1)", "Compute<andi>(a, 3)", "rules", "for trunc i1"),
    prove("keeps i1 zext to i32\n", "", "rules", "for zext i32"),
    prove("rule zext<i32, i1>", "rule sub<i32>(a, i: s16) => Compute<addiu>(a, -i)\nrule zext<i32, i1>", "rules", "`i` of `Compute<addiu>` overflows"),
    prove("=> Address(b, i)", "=> Address(b, ~i)", "arms", "for Address"),
    prove("=> Address(b, 0)", "=> Address(b, 4)", "arms", "for Address"),
    prove("add<i32>(b, i: s16)", "add<i32>(b, i: s17)", "arms", "`offset` of `Address` overflows"),
    prove("=> Condition(a, b, 0)", "=> Condition(a, b, 1)", "arms", "for Condition"),
    prove("Condition(c, zero, 1)", "Condition(c, zero, 0)", "arms", "for Condition"),
    prove("Condition(c.a, c.b, c.is_unequal ^ 1), target)", "Condition(c.b, c.a, c.is_unequal), target)", "branches", "inverse"),
    prove("Condition(c.a, c.b, c.is_unequal ^ 1), target)", "Condition(c.a, c.a, c.is_unequal ^ 1), target)", "branches", "inverse"),
    prove("Compute<ori>(d, d, i & 0xffff)", "Compute<ori>(d, d, i & 0x7fff)", "expands", "for Constant"),
    prove("Compute<ori>(d, d, i", "Compute<ori>(d, zero, i", "expands", "for Constant"),
    prove("Compute<or>(d, a, zero)", "Compute<and>(d, a, zero)", "expands", "for Move"),
    prove("Compute<addu>(d, a, at)", "Subtract(d, a, at)", "expands", "for AddOffset"),
    // Wrong opcodes, and operands in each other's places
    test("r_type(a, b, d, 0, 0x23)", "r_type(a, b, d, 0, 0x27)"),
    test("r_type(a, b, d, 0, 0x23)", "r_type(b, a, d, 0, 0x23)"),
    test("lbu, zload.i8, 0x24", "lbu, zload.i8, 0x20"),
    test("lshr, srl, 2, 6\n    ashr, sra, 3, 7", "lshr, srl, 3, 7\n    ashr, sra, 2, 6"),
    test("r_type(b, a, d, 0, variable_function)", "r_type(a, b, d, 0, variable_function)"),
    test("andi, 0x0c, u16", "andi, 0x0c, s16"),
];
