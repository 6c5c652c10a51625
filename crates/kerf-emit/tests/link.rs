//! Writes one module by every route, links it with a C program that checks what it finds, and runs that.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use kerf_emit::*;
use kerf_ir::*;

const X86_64: Platform = Platform {
    machine: 62,
    flags: 0,
    pointer_size: 8,
    absolute_relocations: &[(8, 1), (4, 10)],
    relative_relocations: &[(4, PC32), (8, 24)],
    thread_offset: None,
    code_padding: 0xcc,
    unwinding: Some(Unwinding {
        section_type: 0x7000_0001,
        code_factor: 1,
        data_factor: -8,
        return_address: 16,
        on_entry: &[FrameStep::Cfa(7, 8), FrameStep::Saved(16, -8)],
    }),
    protection_property: None,
    attributes: None,
    preamble: &[],
    slot_switches: [None; 2],
    implicit_addends: None,
    marks_variant_conventions: false,
    large_data: None,
    constants_in_code: false,
    has_absolute_jump_tables: false,
    system_abi: None,
    flash: None,
};
const PC32: u32 = 2;

const CHECKER: &str = r#"
#include <assert.h>
#include <string.h>
extern int load(void), other_name(void), relative[2], shared, huge[], __start_own[], __stop_own[];
extern __thread int per_thread;
extern struct { char *text, *odd, *absent, *label; } pointers;
int started;
void start(void) { started = 1; }
int main(void) {
    assert(started && load() == 42 && other_name == load);
    assert(!strcmp(pointers.text, "ello") && *pointers.odd == 9 && !pointers.absent);
    assert(pointers.label == (char *)load + 6 && relative[1] == 6);
    assert(!strcmp((char *)relative + relative[0], "hello"));
    assert(per_thread == 7 && shared == 0 && huge[1 << 26] == 0);
    assert(__stop_own - __start_own == 1 && *__start_own == 5);
}
"#;

fn variable(name: &str, size: u64, bytes: &[u8], addresses: Vec<AddressField>) -> Global {
    let initializer = Some(Initializer { runs: vec![(0, bytes.to_vec())], addresses });
    Global::new(name.as_bytes(), GlobalKind::Variable(Variable { size, initializer, ..Variable::default() }))
}

fn constant(mut global: Global) -> Global {
    if let GlobalKind::Variable(variable) = &mut global.kind {
        variable.is_constant = true;
    }
    global
}

fn module() -> Module {
    let mut module = Module { source_name: b"a \"file\"\n.c".to_vec(), ..Module::default() };
    module.comdats.push(Comdat { name: (*b"load").into(), deduplicate: true });
    let mut add = |global| {
        module.globals.push(global);
        GlobalId::new(module.globals.len() - 1)
    };
    let function = |name: &str, has_body| {
        Global::new(name.as_bytes(), GlobalKind::Function(FunctionInfo { has_body, ..FunctionInfo::default() }))
    };
    let private = |global| Global { linkage: Linkage::Private, unnamed_address: true, ..global };
    let load = add(Global { linkage: Linkage::LinkOnce, comdat: Some(0), ..function("load", true) });
    let [first, second] = ["first", "second"]
        .map(|name| add(private(Global::new(name.as_bytes(), GlobalKind::Label { function: load }))));
    let start = add(function("start", false));
    let absent = add(Global { linkage: Linkage::ExternWeak, ..function("absent", false) });
    let text = add(private(constant(variable(".str", 6, b"hello", vec![]))));
    let odd = add(variable("1 \"odd\" \\ name\n.byte 3 #;", 1, &[9], vec![]));
    let pointer = |offset, target, addend| AddressField { offset, size: 8, target, minus: None, addend };
    let fields = vec![pointer(0, text, 1), pointer(8, odd, 0), pointer(16, absent, 0), pointer(24, second, 0)];
    let table = GlobalId(add(Global { align: Align::of(8), ..constant(variable("pointers", 32, &[], fields)) }).0 + 1);
    let distance = |offset, target, minus| AddressField { offset, size: 4, target, minus: Some(minus), addend: 0 };
    add(constant(variable("relative", 8, &[], vec![distance(0, text, table), distance(4, second, first)])));
    add(Global { thread_local: Some(TlsModel::ALL[0]), ..variable("per_thread", 4, &[7], vec![]) });
    add(Global { linkage: Linkage::Common, ..variable("shared", 4, &[], vec![]) });
    add(variable("huge", 1 << 29, &[], vec![]));
    add(Global { section: Some((*b"own").into()), retained: true, ..variable("placed", 4, &[5], vec![]) });
    add(Global { section: Some((*b"an \"odd\"\nsection").into()), ..variable("elsewhere", 4, &[5], vec![]) });
    add(Global::new(*b"other_name", GlobalKind::Alias { target: load, offset: 0, size: 0 }));
    module.constructors.push(Structor { priority: 200, function: start, key: None });
    module
}

/// `load`, which returns a constant and has a label at each of its two instructions.
fn compiled(code: Code) -> [CompiledFunction; 1] {
    [CompiledFunction {
        stack_use: Default::default(),
        register_use: Default::default(),
        debug: None,
        global: GlobalId(0),
        align: Align::of(16),
        code,
        before_symbol: None,
        patch_label: None,
        has_unwind_info: true,
        constants: vec![Constant { bytes: vec![42, 0, 0, 0], align: Align::of(4), address: None }],
        jump_tables: vec![vec![0, 1]],
        labels: vec![(GlobalId(1), 0), (GlobalId(2), 1)],
        runtime_names: Vec::new(),
        call_sites: Vec::new(),
        landing_pads: Vec::new(),
    }]
}

fn machine_code() -> Code {
    Code::Machine(MachineCode {
        bytes: vec![0x8b, 0x05, 0, 0, 0, 0, 0xc3],
        relocations: vec![Relocation { offset: 2, kind: PC32, referent: Referent::Constant(0), addend: -4 }],
        label_offsets: vec![0, 6],
        frame_steps: vec![(6, FrameStep::CfaOffset(8))],
    })
}

fn text_code(output: &Output) -> Code {
    let speller = Speller { output, function: GlobalId(0), runtime_names: &[] };
    let mut text = Vec::new();
    speller.define_label(&mut text, 0);
    text.extend(b"\tmovl\t");
    speller.referent(&mut text, Referent::Constant(0));
    text.extend(b"(%rip), %eax\n");
    speller.frame_step(&mut text, FrameStep::CfaOffset(8));
    speller.define_label(&mut text, 1);
    text.extend(b"\tret\n");
    Code::Text(text)
}

fn run(directory: &Path, command: &str) {
    let result = Command::new("sh").args(["-c", command]).current_dir(directory).output().unwrap();
    let messages = String::from_utf8_lossy(&result.stderr);
    assert!(result.status.success() && messages.is_empty(), "{command}: {messages}");
}

fn check(is_separate: bool) {
    let module = module();
    let output = Output {
        style: Default::default(),
        module: &module,
        platform: &X86_64,
        relocation_model: RelocationModel::Pic,
        function_sections: is_separate,
        data_sections: is_separate,
    };
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    let create = |name| File::create(directory.join(name)).unwrap();
    output.write_object(&compiled(machine_code()), create("direct.o")).unwrap();
    output.write_text(&compiled(text_code(&output)), create("text.s")).unwrap();
    assert!(fs::metadata(directory.join("direct.o")).unwrap().len() < 1 << 13);
    fs::write(directory.join("main.c"), CHECKER).unwrap();
    run(directory, "cc -c main.c && as text.s -o gnu.o && llvm-mc-22 -filetype=obj text.s -o llvm.o");
    for object in ["direct.o", "gnu.o", "llvm.o"] {
        for linker in ["bfd", "lld"] {
            run(directory, &format!("clang-22 -fuse-ld={linker} -Wl,--gc-sections main.o {object} && ./a.out"));
        }
    }
}

#[test]
fn links_and_runs_with_shared_sections() {
    check(false);
}

#[test]
fn links_and_runs_with_separate_sections() {
    check(true);
}
