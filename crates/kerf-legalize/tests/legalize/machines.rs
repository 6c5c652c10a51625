//! Machines that are no more than a list of legal cells, each missing something that others have.

use kerf_ir::{Addressing, Op, Register, Type};
use kerf_legalize::Contract;
use kerf_target::{
    Banks, Cell, Class, ClassInfo, Convention, Description, Features, Instances, Legal, Platform, RegisterFile,
    RegisterInfo, RegisterSet, RegisterType, Requirement,
};

const SINGLES: Class = Class(0);
const PAIRS: Class = Class(1);

const fn class(name: &'static str, width: u8) -> ClassInfo {
    ClassInfo { name, order: &[], members: RegisterSet::EMPTY, units: RegisterSet::EMPTY, width, bank: SINGLES }
}

const CLASSES: [ClassInfo; 2] = [class("singles", 1), class("pairs", 2)];

/// What every machine here has.
const COMMON: &str = "
    and or xor: i1
    branch indirect_jump alloca stack_save stack_restore frame_address return_address:";

/// The cells of lines such as `add icmp.eq zext<i8 shl#1: i32 i64`, where `<` gives `U` and `#` the last operand.
fn cells(text: &str) -> impl Iterator<Item = Legal> {
    let lines = text.lines().filter_map(|line| line.split_once(':'));
    lines.flat_map(|(ops, types)| {
        let types: Vec<_> = types.split_whitespace().map(type_named).collect();
        let types = if types.is_empty() { vec![Type::VOID] } else { types };
        ops.split_whitespace().flat_map(move |op| types.clone().into_iter().map(move |ty| cell(op, ty)))
    })
}

pub fn type_named(name: &str) -> Type {
    Type::from_name(name).unwrap_or_else(|| panic!("`{name}` is a type"))
}

fn cell(text: &str, ty: Type) -> Legal {
    let (text, instances) = match text.split_once('#') {
        Some((text, number)) => (text, Instances::LastOperand(1 << number.parse::<u32>().unwrap())),
        None => (text, Instances::All),
    };
    let (text, other) = text.split_once('<').map_or((text, Type::VOID), |(text, other)| (text, type_named(other)));
    let (name, form) = text.split_once('.').unwrap_or((text, ""));
    let op = Op::from_name(name).unwrap_or_else(|| panic!("`{name}` is an operation"));
    let form = op.info().form.names().iter().position(|&known| known == form).unwrap_or(0) as u8;
    Legal { cell: Cell { op, ty, other, form }, instances, requires: Requirement::NONE, cost: 1 }
}

pub fn machine(addressing: Addressing, types: &[(&str, Class)], legal: &str) -> Contract {
    let types = types.iter().map(|&(name, class)| RegisterType {
        ty: type_named(name),
        class,
        requires: Requirement::NONE,
        is_extended: false,
    });
    let registers = (0..6).map(|number| RegisterInfo {
        name: "r",
        aliases: &[],
        units: RegisterSet::of(Register(number)),
        encoding: number,
        dwarf: number.into(),
    });
    let description = Description {
        wave: None,
        name: "the test machine",
        identity: Default::default(),
        object: Default::default(),
        dialect: Default::default(),
        addressing,
        features: &[],
        processors: &[],
        registers: RegisterFile { registers: registers.collect::<Vec<_>>().leak(), classes: &CLASSES },
        types: types.collect::<Vec<_>>().leak(),
        conventions: &[],
        variants: &[],
        frame: &[],
        legal: cells(COMMON).chain(cells(legal)).collect::<Vec<_>>().leak(),
        shuffles: &[],
        intrinsics: &[],
        constraints: &[],
    };
    let banks = |count| Banks { integers: (0..count).map(Register).collect(), extend_to: 32, ..Banks::default() };
    let platform = Platform { unaligned_access: addressing.pointer == Type::I16, ..Platform::default() };
    let convention =
        Convention { stack_alignment: 16, arguments: banks(6), results: banks(4), platform, ..Convention::default() };
    Contract::new(Box::leak(Box::new(description)), Features::default(), convention)
}

pub const WORD_TYPES: [(&str, Class); 2] = [("i1", SINGLES), ("i32", SINGLES)];

/// One size of register, aligned accesses, and no flags, multiplier or floats.
pub fn bare(big_endian: bool) -> Contract {
    let legal = "
        add sub and or xor shl lshr ashr icmp.slt icmp.ult zext<i1: i32
        load store zload.i8 zload.i16 trunc_store.i8 trunc_store.i16 cmpxchg atomic_load: i32
        jump_table:";
    machine(Addressing { pointer: Type::I32, big_endian }, &WORD_TYPES, legal)
}

/// Bytes and pairs of them, with a carry flag, and shifts by one bit only.
pub fn narrow() -> Contract {
    let legal = "
        add sub and or xor shl#1 lshr#1 ashr#1 mul umul_wide icmp.eq icmp.ult icmp.slt zext<i1 load store: i8
        uadd_overflow usub_overflow add_carry sub_borrow sless_borrow cmpxchg: i8";
    let addressing = Addressing { pointer: Type::I16, big_endian: false };
    machine(addressing, &[("i1", SINGLES), ("i8", SINGLES), ("i16", PAIRS)], legal)
}

/// Two sizes of integer, floats, and vector registers that can do next to nothing.
pub fn plain() -> Contract {
    let legal = "
        add sub mul udiv sdiv and or xor shl lshr ashr rotr ctlz select umul_high zext<i1 cmpxchg atomic_load: i32 i64
        icmp.eq icmp.ugt icmp.sgt zload.i8 zload.i16 trunc_store.i8 trunc_store.i16 fptosi<f32 fptosi<f64: i32 i64
        load store: i32 i64 f32 f64 v16i8 v8i16 v4i32 v2i64 v4f32 v2f64
        trunc<i64: i32
        anyext<i32: i64
        fadd fsub fmul fdiv fcmp.oeq fcmp.olt fcmp.ole sitofp<i32 sitofp<i64: f32 f64
        fpext<f32: f64
        fptrunc<f64: f32
        and or xor add: v16i8 v8i16 v4i32 v2i64
        jump_table:";
    let names = ["i1", "i32", "i64", "f32", "f64", "v16i8", "v8i16", "v4i32", "v2i64", "v4f32", "v2f64"];
    machine(Addressing::default(), &names.map(|name| (name, SINGLES)), legal)
}

pub fn x86(processor: &str) -> Contract {
    described(kerf_x86::TARGET.description, processor, "")
}

pub fn avx512(processor: &str) -> Contract {
    described(kerf_x86::TARGET.description, processor, "+evex512")
}

pub fn aarch64() -> Contract {
    described(kerf_aarch64::TARGET.description, "generic", "")
}

pub fn sve() -> Contract {
    described(kerf_aarch64::TARGET.description, "a64fx", "")
}

/// A real machine, with a named processor's features and some more.
fn described(description: &'static Description, processor: &str, features: &str) -> Contract {
    let convention = Convention::parse(description.conventions[0].settings, &description.registers).unwrap();
    Contract::new(description, description.adjust(description.processor(processor).unwrap(), features), convention)
}

/// Declares a test for each machine, in a module named after the function that takes its contract.
#[macro_export]
macro_rules! on_every_machine {
    ($test:ident) => {
        $crate::on_every_machine!($test:
            bare machines::bare(false), big_endian machines::bare(true), narrow machines::narrow(), plain machines::plain(),
            sse2 machines::x86("x86-64"), sse4 machines::x86("x86-64-v2"), avx machines::x86("sandybridge"),
            avx2 machines::x86("x86-64-v3"), avx512f machines::avx512("knl"), avx512 machines::avx512("tigerlake"),
            neon machines::aarch64(), sve machines::sve());
    };
    ($test:ident: $($name:ident $contract:expr),*) => {
        mod $test {
            use $crate::machines;
            $(
                #[test]
                fn $name() {
                    super::$test(&$contract);
                }
            )*
        }
    };
}
