//! Writes the `Description`, and the names by which a target's own Rust refers to what it describes.

use kerf_ir::Type;
use kerf_target::{Class, FrameSetting, HandlerSteps, Legal, RegisterSet, Requirement};

use super::writing::{named_parts, structure_name};
use super::{list, opcode};
use crate::model::{ClassDefinition, ConventionDefinition, IntrinsicDefinition, Machine, RegisterDefinition};

pub fn requirement(requires: Requirement) -> String {
    format!("{requires:?}")
}

fn ty(ty: Type) -> String {
    format!("Type::from_raw({})", ty.to_raw())
}

pub fn description(machine: &Machine) -> String {
    let fields = [
        ("name", format!("{:?}", machine.name)),
        (
            "addressing",
            format!(
                "Addressing {{ pointer: {}, big_endian: {} }}",
                ty(machine.addressing.pointer),
                machine.addressing.big_endian
            ),
        ),
        ("features", slice(&machine.features, |(name, all)| format!("Feature {{ name: {name:?}, implies: {all:?} }}"))),
        (
            "processors",
            slice(&machine.processors, |(name, all)| format!("Processor {{ name: {name:?}, features: {all:?} }}")),
        ),
        ("registers", register_file(machine)),
        (
            "types",
            slice(&machine.types, |(own, _)| {
                format!(
                    "RegisterType {{ ty: {}, class: {:?}, requires: {:?}, is_extended: {} }}",
                    ty(own.ty),
                    own.class,
                    own.requires,
                    own.is_extended
                )
            }),
        ),
        ("conventions", slice(&machine.conventions, convention)),
        ("variants", slice(&machine.variants, convention)),
        ("frame", slice(&machine.frame, |&(requires, setting)| format!("({requires:?}, {})", frame_setting(setting)))),
        ("legal", slice(&machine.legal, legal)),
        (
            "shuffles",
            slice(&machine.shuffles, |own| {
                format!(
                    "ShuffleForm {{ ty: {}, masks: &{:?}, requires: {:?}, cost: {} }}",
                    ty(own.ty),
                    own.masks,
                    own.requires,
                    own.cost
                )
            }),
        ),
        ("intrinsics", slice(&machine.intrinsics, intrinsic)),
        (
            "constraints",
            slice(&machine.constraints, |(name, class)| {
                format!("ConstraintLetter {{ name: {name:?}, class: {class:?} }}")
            }),
        ),
    ];
    format!(
        "pub static DESCRIPTION: Description = Description {{{}}};\n",
        list(fields, |(name, value)| format!("\n{name}: {value}"))
    )
}

fn slice<T>(items: impl IntoIterator<Item = T>, mut write: impl FnMut(T) -> String) -> String {
    format!("&[{}]", list(items, |item| format!("\n{}", write(item))))
}

fn register_file(machine: &Machine) -> String {
    let register = |own: &RegisterDefinition| {
        let RegisterDefinition { name, encoding, dwarf, units, views } = own;
        let aliases: Vec<_> = views.iter().flat_map(|(_, text)| text.split('|')).filter(|text| text != name).collect();
        format!(
            "RegisterInfo {{ name: {name:?}, aliases: &{aliases:?}, units: {units:?}, encoding: {encoding}, dwarf: {dwarf} }}"
        )
    };
    let class = |(index, own): (usize, &ClassDefinition)| {
        let ClassDefinition { name, order, units, width, .. } = own;
        let (members, bank): (RegisterSet, _) = (order.iter().copied().collect(), machine.bank(Class(index as u8)));
        format!(
            "ClassInfo {{ name: {name:?}, order: &{order:?}, members: {members:?}, units: {units:?}, width: {width}, bank: {bank:?} }}"
        )
    };
    let (registers, classes) = (slice(&machine.registers, register), slice(machine.classes.iter().enumerate(), class));
    format!("RegisterFile {{ registers: {registers}, classes: {classes} }}")
}

fn convention(convention: &ConventionDefinition) -> String {
    let settings = slice(&convention.settings, |(key, words)| format!("({key:?}, &{words:?})"));
    format!(
        "ConventionText {{ name: {:?}, requires: {:?}, settings: {settings} }}",
        convention.name, convention.requires
    )
}

fn frame_setting(setting: FrameSetting) -> String {
    match setting {
        FrameSetting::Role(role, register) => format!("FrameSetting::Role(FrameRole::{role:?}, {register:?})"),
        FrameSetting::Size(size, bytes) => format!("FrameSetting::Size(FrameSize::{size:?}, {bytes})"),
        FrameSetting::Step(step, opcode) => format!("FrameSetting::Step(FrameStepKind::{step:?}, {opcode})"),
        FrameSetting::Pairs(pairs) => format!("FrameSetting::Pairs({pairs:?})"),
        FrameSetting::Handler(HandlerSteps { convention, enter, leave, bytes }) => format!(
            "FrameSetting::Handler(HandlerSteps {{ convention: kerf_ir::CallingConvention::{convention:?}, enter: {enter}, \
             leave: {leave}, bytes: {bytes} }})"
        ),
    }
}

fn legal(Legal { cell, instances, requires, cost }: &Legal) -> String {
    let cell = format!(
        "Cell {{ op: Op::{:?}, ty: {}, other: {}, form: {} }}",
        cell.op,
        ty(cell.ty),
        ty(cell.other),
        cell.form
    );
    format!("Legal {{ cell: {cell}, instances: Instances::{instances:?}, requires: {requires:?}, cost: {cost} }}")
}

fn intrinsic(
    IntrinsicDefinition { name, operands, results, constant_operands, is_pure, requires }: &IntrinsicDefinition,
) -> String {
    let [operands, results] = [operands, results].map(|types| list(types, |&own| ty(own)));
    format!(
        "Intrinsic {{ name: {name:?}, operands: &[{operands}], results: &[{results}], constant_operands: {constant_operands}, \
         is_pure: {is_pure}, requires: {requires:?} }}"
    )
}

/// `AddImmediate<i32>` becomes `ADD_IMMEDIATE_I32`.
fn constant_name(name: &str) -> String {
    let (mut words, mut previous) = (String::new(), ' ');
    for letter in name.chars() {
        let starts_word =
            !previous.is_ascii_alphanumeric() || letter.is_ascii_uppercase() && !previous.is_ascii_uppercase();
        if letter.is_ascii_alphanumeric() {
            words.extend((starts_word && !words.is_empty()).then_some('_'));
            words.push(letter.to_ascii_uppercase());
        }
        previous = letter;
    }
    words
}

pub fn names(machine: &Machine) -> String {
    fn constants<'a>(names: impl Iterator<Item = &'a String>, ty: &str, value: impl Fn(usize) -> String) -> String {
        names
            .enumerate()
            .map(|(index, name)| format!("pub const {}: {ty} = {};\n", constant_name(name), value(index)))
            .collect()
    }
    let opcodes = constants(machine.instructions.iter().map(|own| &own.name), "Opcode", |index| {
        format!("Opcode({})", opcode(index))
    });
    let registers =
        constants(machine.registers.iter().map(|own| &own.name), "Register", |index| format!("Register({index})"));
    let specifiers = constants(machine.specifiers.iter().map(|(name, _)| name), "u8", |index| (index + 1).to_string());
    let operands = machine.operands.iter().map(|operand| {
        let parts = list(named_parts(&operand.layout), |(name, _)| format!("pub r#{name}: i64"));
        format!("#[derive(Clone, Copy)]\npub struct {} {{ {parts} }}\n", structure_name(&operand.name))
    });
    format!(
        "pub mod opcode {{\nuse super::Opcode;\n{opcodes}}}\npub mod register {{\nuse super::Register;\n{registers}}}\n\
         pub mod specifier {{\n{specifiers}}}\npub mod operand {{\n{}}}\n",
        operands.collect::<String>()
    )
}
