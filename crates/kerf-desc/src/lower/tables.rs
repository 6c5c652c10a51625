//! The plain tables of a machine.

use kerf_ir::Register;
use kerf_target::{
    Class, ClassInfo, ConstraintLetter, ConventionText, Copies, Description, Feature, InstructionTables, Intrinsic,
    Opcode, OpcodeInfo, Processor, Properties, RegisterFile, RegisterInfo, SHARED_OPCODE_INFOS, ShuffleForm, Transfer,
    VirtualInfo,
};

use super::{each, grammar, leak, object, write};
use crate::model::{ConventionDefinition, Instruction, Machine, preferred};

pub fn description(machine: &'static Machine) -> Description {
    Description {
        name: &machine.name,
        identity: machine.identity,
        object: object::object(machine),
        dialect: object::dialect(machine),
        addressing: machine.addressing,
        features: each(&machine.features, |(name, implies)| Feature { name, implies: *implies }),
        processors: each(&machine.processors, |(name, features)| Processor { name, features: *features }),
        registers: register_file(machine),
        types: each(&machine.types, |&(register_type, _)| register_type),
        conventions: each(&machine.conventions, convention),
        variants: each(&machine.variants, convention),
        frame: &machine.frame,
        wave: machine.wave,
        legal: &machine.legal,
        shuffles: each(&machine.shuffles, |shuffle| ShuffleForm {
            ty: shuffle.ty,
            masks: &shuffle.masks,
            requires: shuffle.requires,
            cost: shuffle.cost,
        }),
        intrinsics: each(&machine.intrinsics, |intrinsic| Intrinsic {
            name: &intrinsic.name,
            operands: &intrinsic.operands,
            results: &intrinsic.results,
            constant_operands: intrinsic.constant_operands,
            is_pure: intrinsic.is_pure,
            requires: intrinsic.requires,
        }),
        constraints: each(&machine.constraints, |(name, class)| ConstraintLetter { name, class: *class }),
    }
}

fn convention(definition: &'static ConventionDefinition) -> ConventionText {
    let settings = each(&definition.settings, |(key, words)| (key.as_str(), each(words, String::as_str)));
    ConventionText { name: &definition.name, requires: definition.requires, settings }
}

fn register_file(machine: &'static Machine) -> RegisterFile {
    RegisterFile {
        registers: each(&machine.registers, |register| {
            let names = register.views.iter().flat_map(|(_, text)| text.split('|'));
            RegisterInfo {
                name: &register.name,
                aliases: each(names.filter(|&name| name != register.name), |name| name),
                units: register.units,
                encoding: register.encoding,
                dwarf: register.dwarf,
            }
        }),
        classes: each(machine.classes.iter().zip(0..), |(class, index)| ClassInfo {
            name: &class.name,
            order: &class.order,
            members: class.order.iter().copied().collect(),
            units: class.units,
            width: class.width,
            bank: machine.bank(Class(index)),
        }),
    }
}

pub fn instruction_tables(machine: &'static Machine) -> InstructionTables {
    let sequence = |name: &str| Some(machine.sequences.iter().position(|sequence| sequence.name == name)? as u16);
    let transfers = machine.registers.iter().zip(0..).filter_map(|(register, number)| {
        let [receive, send] = ["receive", "send"].map(|way| sequence(&format!("{way}<{}>", register.name)));
        Some(Transfer { register: Register(number), receive: receive?, send: send? })
    });
    let mut types: Vec<_> = machine.types.iter().map(|(held, _)| (held.ty, held.class)).collect();
    types.sort_by_key(|&(ty, _)| ty);
    types.dedup_by_key(|&mut (ty, _)| ty);
    let encoding = |number: usize| machine.registers.get(number).map_or(-1, |register| register.encoding.into());
    InstructionTables {
        opcodes: each(SHARED_OPCODE_INFOS.into_iter().chain(machine.instructions.iter().map(opcode_info)), |info| info),
        type_infos: each(types, |(ty, class)| (ty, VirtualInfo { class, bytes: machine.copy_bytes(ty, class) })),
        copies: each(&machine.copies, |copies| {
            let [copy, load, store] = copies.instructions.map(Opcode::described);
            let exchange = copies.exchange.map(Opcode::described);
            Copies { class: copies.class, bytes: copies.bytes, requires: copies.requires, copy, load, store, exchange }
        }),
        jump: machine.jump.map_or(Opcode::JUMP, Opcode::described),
        delay_filler: machine.delay_filler,
        flag_results: &machine.flag_results,
        set_from_flags: sequence("set_from_flags"),
        find_global_base: sequence("find_global_base"),
        transfers: each(transfers, |transfer| transfer),
        rewrites: write::rewrites(machine),
        encodings: leak(std::array::from_fn(encoding)),
        views: each([None].into_iter().chain((0..machine.views.len()).map(Some)), |view| spellings(machine, view)),
        words: each(&machine.word_lists, |words| each(words, |word| preferred(word))),
        specifiers: each(&machine.specifiers, |(_, syntax)| syntax.as_str()),
        grammar: grammar::grammar(machine),
        sources: each(&machine.sources, |source| (source.name.as_str(), source.text.as_str())),
    }
}

fn opcode_info(instruction: &'static Instruction) -> OpcodeInfo {
    let bits = instruction.properties.iter().fold(0, |all, &property| all | 1 << property as u16);
    OpcodeInfo {
        name: &instruction.name,
        properties: Properties::from_bits_retain(bits),
        field_count: instruction.layout.fields.len() as u8,
        commutes: instruction.commutes.map(|pair| pair.map(|index| index as u8)),
        memory_forms: each(instruction.memory_form, |form| write::memory_form(&instruction.layout, form)),
    }
}

/// How each register is printed in a view. One that lacks the view has its own name.
fn spellings(machine: &Machine, view: Option<usize>) -> &'static [&'static str] {
    each(&machine.registers, |register| {
        let found = register.views.iter().find(|&&(known, _)| Some(known) == view);
        &*format!("{}{}", machine.sigil, preferred(found.map_or(&register.name, |(_, text)| text))).leak()
    })
}
