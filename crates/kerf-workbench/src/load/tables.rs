//! A model as the tables that the legalizer, the selector and the allocator read.

use kerf_desc::model::{self, Direction, Instruction, Machine, RegisterParam};
use kerf_machine::code::{Constraint, Opcode, OpcodeInfo, Properties, Role};
use kerf_machine::isa::{FieldKind, Form, InstructionSet, OperandForm, Origin, SHARED_OPCODE_INFOS, Shared, Writing};
use kerf_target::{
    Class, ClassInfo, ConstraintLetter, ConventionText, Description, Feature, Intrinsic, Processor, RegisterFile,
    RegisterInfo, ShuffleForm,
};

use super::{NO_FRAMES, select};

fn each<T, U>(items: impl IntoIterator<Item = T>, make: impl FnMut(T) -> U) -> &'static [U] {
    items.into_iter().map(make).collect::<Vec<_>>().leak()
}

fn convention(definition: &'static kerf_desc::model::ConventionDefinition) -> ConventionText {
    let settings = each(&definition.settings, |(key, words)| (key.as_str(), each(words, String::as_str)));
    ConventionText { name: &definition.name, requires: definition.requires, settings }
}

pub fn description(machine: &'static Machine) -> Description {
    Description {
        name: &machine.name,
        addressing: machine.addressing,
        features: each(&machine.features, |(name, implies)| Feature { name, implies: *implies }),
        processors: each(&machine.processors, |(name, features)| Processor { name, features: *features }),
        registers: register_file(machine),
        types: each(&machine.types, |&(own, _)| own),
        conventions: each(&machine.conventions, convention),
        variants: each(&machine.variants, convention),
        frame: &machine.frame,
        legal: &machine.legal,
        shuffles: each(&machine.shuffles, |own| ShuffleForm {
            ty: own.ty,
            masks: &own.masks,
            requires: own.requires,
            cost: own.cost,
        }),
        intrinsics: each(&machine.intrinsics, |own| Intrinsic {
            name: &own.name,
            operands: &own.operands,
            results: &own.results,
            constant_operands: own.constant_operands,
            is_pure: own.is_pure,
            requires: own.requires,
        }),
        constraints: each(&machine.constraints, |(name, class)| ConstraintLetter { name, class: *class }),
    }
}

fn register_file(machine: &'static Machine) -> RegisterFile {
    RegisterFile {
        registers: each(&machine.registers, |own| RegisterInfo {
            name: &own.name,
            aliases: each(&own.views, |(_, text)| text.as_str()),
            units: own.units,
            encoding: own.encoding,
            dwarf: own.dwarf,
        }),
        classes: each(machine.classes.iter().zip(0..), |(own, index)| ClassInfo {
            name: &own.name,
            order: &own.order,
            members: own.order.iter().copied().collect(),
            units: own.units,
            width: own.width,
            bank: machine.bank(Class(index)),
        }),
    }
}

/// No load is folded into an instruction's memory form.
pub fn instruction_set(machine: &'static Machine) -> InstructionSet {
    let own_opcodes = machine.instructions.iter().map(|own| OpcodeInfo {
        name: &own.name,
        properties: Properties::from_bits_retain(own.properties.iter().fold(0, |all, &one| all | 1 << one as u16)),
        field_count: own.layout.fields.len() as u8,
        commutes: own.commutes.map(|pair| pair.map(|index| index as u8)),
        memory_forms: &[],
    });
    InstructionSet {
        grammar: &kerf_machine::grammar::Grammar::EMPTY,
        opcodes: each(SHARED_OPCODE_INFOS.into_iter().chain(own_opcodes), |info| info),
        forms: each(&machine.instructions, |own| form(machine, own)),
        select: select::select,
        type_info: select::type_info,
        copies: &[],
        jump: Opcode::JUMP,
        flag_results: &machine.flag_results,
        set_from_flags: Some(select::set_from_flags),
        transfers: &[],
        origin: Origin::Loaded(machine),
        specifiers: each(&machine.specifiers, |(_, syntax)| syntax.as_str()),
    }
}

fn form(machine: &Machine, instruction: &Instruction) -> Form {
    let layout = &instruction.layout;
    Form {
        operands: each(&layout.registers, |register| operand(machine, register)),
        fields: each(&layout.fields, |kind| match *kind {
            model::FieldKind::Signed(bits) => FieldKind::Signed(bits),
            model::FieldKind::Unsigned(bits) => FieldKind::Unsigned(bits),
            model::FieldKind::Reference => FieldKind::Reference,
            model::FieldKind::Label => FieldKind::Label,
        }),
        requires: instruction.requires,
        frame: layout.frame.map(|(register, field)| [register as u8, field as u8]),
        label: layout.fields.iter().position(|&kind| kind == model::FieldKind::Label).map(|field| field as u8),
        fold: None,
        reach: None,
        writing: Writing::Expanded(Shared { run: |_, _, _| unreachable!("{NO_FRAMES}"), constants: &[] }),
        inverse: None,
        fits: None,
    }
}

fn operand(machine: &Machine, register: &RegisterParam) -> OperandForm {
    let role = match (register.direction, register.constraint) {
        (_, model::Constraint::Fixed(fixed)) if !machine.is_allocatable(fixed) => Role::Reserved,
        (Direction::In, _) => Role::Use,
        (Direction::Out, _) => Role::Def,
        (Direction::Early, _) => Role::EarlyDef,
    };
    let constraint = match register.constraint {
        model::Constraint::Class(class) => Constraint::Class(class),
        model::Constraint::Fixed(fixed) => Constraint::Fixed(fixed),
        model::Constraint::Tied(index) => Constraint::Tied(index as u8),
        model::Constraint::Next => Constraint::Next,
    };
    let bytes = machine.copy_bytes(register.ty, register.class);
    OperandForm::new(role, constraint, register.class.0, bytes, register.is_optional)
}
