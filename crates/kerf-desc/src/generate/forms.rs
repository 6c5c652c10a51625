//! Writes the `InstructionSet`: what the shared passes know of each opcode, and its generated functions.

use kerf_ir::Type;

use super::actions::expanding;
use super::expression::Context;
use super::select::type_list;
use super::share::{Family, Member};
use super::tables::requirement;
use super::writing::{Texts, conditions, encoder};
use super::{list, opcode, optional};
use crate::model::{Constraint, Direction, FieldKind, Instruction, Machine, RegisterParam, Stage, preferred};

/// The functions of one instruction.
struct Functions {
    writing: Result<[Member; 2], Member>,
    inverse: Option<Member>,
    fits: Option<Member>,
}

pub fn instruction_set(machine: &Machine) -> String {
    forms(machine) + &lookups(machine) + &summary(machine)
}

fn forms(machine: &Machine) -> String {
    let mut encoders = Family::new("encode", "e: &mut Encoder, l: &Line", "");
    let mut printers = Family::new("print", "p: &mut Printer, l: &Line", "");
    let mut expanders = Family::new("expand", "x: &mut Listing, l: &Line", "");
    let mut checks = Family::new("fits", "l: &Line", "-> bool");
    let (inspect, expand) = (Context::new(machine, Stage::Inspect), Context::new(machine, Stage::Expand));
    let mut texts = Texts::default();
    let functions = |own: &Instruction| {
        let writing = match &own.expansion {
            None => Ok([encoders.add(&encoder(machine, own)), printers.add(&texts.printer(&inspect, &own.syntax))]),
            Some(steps) => Err(expanders.add(&expanding(&expand, steps))),
        };
        let inverse = own.inverse.as_ref().map(|steps| expanders.add(&expanding(&expand, steps)));
        let conditions = conditions(&inspect, &own.layout, &own.conditions);
        Functions { writing, inverse, fits: (!conditions.is_empty()).then(|| checks.add(&conditions.join(" && "))) }
    };
    let functions: Vec<_> = machine.instructions.iter().map(functions).collect();
    let [encoders, printers, expanders, checks] = [encoders, printers, expanders, checks].map(|family| family.write());
    let entry = |(own, functions): (&Instruction, &Functions)| {
        let writing = match functions.writing {
            Ok([encode, print]) => {
                format!("Writing::Encoded({}, {})", encoders.reference(encode), printers.reference(print))
            }
            Err(expand) => format!("Writing::Expanded({})", expanders.reference(expand)),
        };
        let inverse = optional(functions.inverse, |member| format!("&{}", expanders.reference(member)));
        let fits = optional(functions.fits, |member| format!("&{}", checks.reference(member)));
        format!("\nForm {{ {}, writing: {writing}, inverse: {inverse}, fits: {fits} }}", shape(machine, own))
    };
    let forms = list(machine.instructions.iter().zip(&functions), entry);
    let sources = [&encoders, &printers, &expanders, &checks].map(|written| written.source.as_str()).concat();
    format!("{sources}static TEXTS: &[&str] = &{:?};\nstatic FORMS: &[Form] = &[{forms}];\n", texts.all)
}

/// The fields of a `Form` that are plain data.
fn shape(machine: &Machine, instruction: &Instruction) -> String {
    let layout = &instruction.layout;
    let fold = instruction.memory_form.filter(|form| machine.operands[form.operand].is_total);
    format!(
        "operands: &[{}], fields: &[{}], requires: {}, frame: {}, label: {}, fold: {}, reach: {}",
        list(&layout.registers, |register| operand_form(machine, register)),
        list(&layout.fields, |kind| format!("FieldKind::{kind:?}")),
        requirement(instruction.requires),
        optional(layout.frame, |(register, field)| format!("[{register}, {field}]")),
        optional(layout.fields.iter().position(|&kind| kind == FieldKind::Label), |field| field.to_string()),
        optional(fold, |form| {
            let (bytes, address) = (layout.registers[form.register].ty.bytes(), form.operand);
            format!(
                "Fold {{ operand: {}, bytes: {bytes}, is_aligned: {}, address: address_{address} }}",
                form.register, form.is_aligned
            )
        }),
        optional(instruction.reach, |reach| {
            let longer = optional(reach.longer, |longer| format!("Opcode({})", opcode(longer)));
            format!("&Reach {{ low: {}, high: {}, longer: {longer} }}", reach.range.0, reach.range.1)
        }),
    )
}

fn virtual_info(machine: &Machine, ty: Type) -> String {
    optional(machine.register_type(ty), |(own, _)| {
        format!("VirtualInfo {{ class: Class({}), bytes: {} }}", own.class.0, machine.copy_bytes(ty, own.class))
    })
}

fn operand_form(machine: &Machine, register: &RegisterParam) -> String {
    let role = match (register.direction, register.constraint) {
        (_, Constraint::Fixed(fixed)) if !machine.is_allocatable(fixed) => "Reserved",
        (Direction::In, _) => "Use",
        (Direction::Out, _) => "Def",
        (Direction::Early, _) => "EarlyDef",
    };
    let constraint = match register.constraint {
        Constraint::Class(class) => format!("Class(Class({}))", class.0),
        Constraint::Fixed(fixed) => format!("Fixed(Register({}))", fixed.0),
        Constraint::Tied(index) => format!("Tied({index})"),
        Constraint::Next => "Next".to_owned(),
    };
    let (class, bytes, is_optional) =
        (register.class.0, machine.copy_bytes(register.ty, register.class), register.is_optional);
    format!("OperandForm::new(Role::{role}, Constraint::{constraint}, {class}, {bytes}, {is_optional})")
}

fn opcode_info(instruction: &Instruction) -> String {
    let properties = instruction.properties.iter().fold(0, |all, &property| all | 1 << property as u16);
    let memory_forms = list(instruction.memory_form, |form| {
        let bytes = instruction.layout.registers[form.register].ty.bytes();
        format!(
            "MemoryForm {{ operand: {}, bytes: {bytes}, is_aligned: {}, opcode: Opcode({}) }}",
            form.register,
            form.is_aligned,
            opcode(form.instruction)
        )
    });
    format!(
        "\nOpcodeInfo {{ name: {:?}, properties: Properties::from_bits_retain({properties}), field_count: {}, commutes: {:?}, \
         memory_forms: &[{memory_forms}] }}",
        instruction.name,
        instruction.layout.fields.len(),
        instruction.commutes,
    )
}

/// The tables and small functions that the other generated code uses.
fn lookups(machine: &Machine) -> String {
    let encodings: Vec<i16> =
        (0..256).map(|index| machine.registers.get(index).map_or(-1, |own| own.encoding.into())).collect();
    let view = |view: Option<usize>| {
        let spellings = machine.registers.iter().map(|register| {
            register.views.iter().find(|(own, _)| Some(*own) == view).map_or(&register.name, |(_, text)| text)
        });
        format!("&{:?}", spellings.map(|name| format!("{}{}", machine.sigil, preferred(name))).collect::<Vec<_>>())
    };
    let addresses = machine.operands.iter().enumerate().filter(|(_, own)| own.is_total && own.layout.frame.is_some());
    let address = |(index, _)| {
        format!(
            "fn address_{index}(s: &mut Selector, v: i64, parts: &mut [i64]) {{ parts.copy_from_slice(&operand_{index}(s, v)) }}\n"
        )
    };
    format!(
        "static ENCODINGS: [i16; 256] = {encodings:?};\n\
         #[inline]\nfn encoding(register: Register) -> i64 {{ ENCODINGS[usize::from(register.0)].into() }}\n\
         static VIEWS: &[&[&str]] = &[{}];\n\
         fn view(view: i64, register: Register) -> &'static str {{ VIEWS[view as usize][usize::from(register.0)] }}\n\
         static WORDS: &[&[&str]] = &[{}];\n\
         static TYPE_INFOS: &[Option<VirtualInfo>] = &[{}, None];\n{}",
        list([None].into_iter().chain((0..machine.views.len()).map(Some)), view),
        list(&machine.word_lists, |words| format!(
            "&{:?}",
            words.iter().map(|word| preferred(word)).collect::<Vec<_>>()
        )),
        list(type_list(machine), |ty| virtual_info(machine, ty)),
        addresses.map(address).collect::<String>(),
    )
}

fn summary(machine: &Machine) -> String {
    let sequence = |name: &str| machine.sequences.iter().position(|sequence| sequence.name == name);
    let transfers = machine.registers.iter().enumerate().filter_map(|(index, register)| {
        let [receive, send] = ["receive", "send"].map(|way| sequence(&format!("{way}<{}>", register.name)));
        Some(format!(
            "Transfer {{ register: Register({index}), receive: sequence_{}, send: sequence_{} }}",
            receive?, send?
        ))
    });
    let copies = list(&machine.copies, |own| {
        let [copy, load, store] = own.instructions.map(opcode);
        let (class, bytes, requires) = (own.class.0, own.bytes, requirement(own.requires));
        format!(
            "Copies {{ class: Class({class}), bytes: {bytes}, requires: {requires}, copy: Opcode({copy}), load: Opcode({load}), \
             store: Opcode({store}) }}"
        )
    });
    let sources: Vec<_> = machine.sources.iter().map(|source| (&source.name, &source.text)).collect();
    let shared = (0..kerf_target::SHARED_OPCODES).map(|index| format!("SHARED_OPCODE_INFOS[{index}]"));
    format!(
        "pub static INSTRUCTION_SET: InstructionSet = InstructionSet {{\nopcodes: &[{}],\nforms: FORMS,\nselect,\n\
         type_info: |_, ty| TYPE_INFOS[type_index(ty)],\ncopies: &[{copies}],\njump: {},\nflag_results: &[{}],\n\
         set_from_flags: {},\ntransfers: &[{}],\norigin: Origin::Built(&{sources:?}),\nspecifiers: &{:?},\ngrammar: &GRAMMAR,\n}};\n",
        list(shared.chain(machine.instructions.iter().map(opcode_info)), |info| info),
        machine.instruction("Jump").map_or("Opcode::JUMP".to_owned(), |jump| format!("Opcode({})", opcode(jump))),
        list(&machine.flag_results, |(op, code)| format!("(Op::{op:?}, {code})")),
        optional(sequence("set_from_flags"), |index| format!("sequence_{index}")),
        list(transfers, |transfer| transfer),
        machine.specifiers.iter().map(|(_, syntax)| syntax).collect::<Vec<_>>(),
    )
}
