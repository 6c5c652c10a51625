//! The tables of `kerf-verdict`, held against LLVM's own lists and against what Kerf does.
//!
//! `effect/*.ll` shows that honoured means honoured. Each paragraph is a module in which `«this»` must change the
//! object, and every honoured name must be in such a mark.

use std::collections::HashSet;

use kerf_codegen::ir::RelocationModel;
use kerf_codegen::{Format, Options};
use kerf_verdict::module::*;
use kerf_verdict::{Table, Verdict};
use libtest_mimic::{Failed, Trial};

use crate::machine::MACHINES;
use crate::{File, Outcome, bitcode};

const HEADERS: &str = "/usr/lib/llvm-22/include/llvm/IR";

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        Trial::test("verdicts page", page_is_current),
        Trial::test("verdicts cover LLVM", every_name_of_llvm_has_a_verdict),
        Trial::test("verdicts refused", refusals_name_what_is_refused),
        Trial::test("verdicts harmless", harmless_attributes_change_nothing),
        Trial::test("verdicts honoured", every_honoured_name_has_an_example),
    ];
    trials.extend(File::all_in("effect").iter().map(|file| file.trial("", marks_change_the_object)));
    trials
}

fn page_is_current() -> Outcome {
    expect_test::expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/verdicts.md")]
        .assert_eq(&kerf_verdict::page());
    Ok(())
}

fn names(table: Table, is_wanted: fn(Verdict) -> bool) -> impl Iterator<Item = &'static str> {
    let rows = table.rows.iter().filter(move |(_, verdict)| is_wanted(*verdict));
    rows.flat_map(|(names, _)| *names).map(|name| str::from_utf8(name).expect("names are text"))
}

/// What is in the first quotes after each `mark` in one of LLVM's headers.
fn quoted_after(header: &str, mark: &str) -> Result<Vec<String>, Failed> {
    let text = std::fs::read_to_string(format!("{HEADERS}/{header}")).map_err(|error| format!("{header}: {error}"))?;
    Ok(text.split(mark).skip(1).filter_map(|rest| Some(rest.split('"').nth(1)?.to_owned())).collect())
}

fn every_name_of_llvm_has_a_verdict() -> Outcome {
    let definitions = std::fs::read_to_string(format!("{HEADERS}/Attributes.td"))?;
    let (mut keywords, mut strings) = (Vec::new(), Vec::new());
    for definition in definitions.split("\ndef ").skip(1).filter(|definition| !definition.starts_with(':')) {
        let statement = definition.split(';').next().unwrap_or_default();
        let list = if statement.contains("StrBoolAttr") || statement.contains("StrAttr") {
            &mut strings
        } else {
            &mut keywords
        };
        list.extend(statement.split('"').nth(1).map(str::to_owned));
    }
    let lists = [
        (Attribute::TABLE, keywords, 100),
        (StringAttribute::TABLE, strings, 10),
        (Attachment::TABLE, quoted_after("FixedMetadataKinds.def", "LLVM_FIXED_MD_KIND(MD_")?, 40),
        (Bundle::TABLE, quoted_after("LLVMContext.h", "\n    OB_")?.into_iter().take(12).collect(), 12),
    ];
    for (table, list, least) in lists {
        let known: HashSet<_> = names(table, |_| true).collect();
        let missing: Vec<_> = list.iter().filter(|name| !known.contains(name.as_str())).collect();
        assert!(list.len() >= least, "{}: only {} names were found in LLVM's header", table.title, list.len());
        assert!(missing.is_empty(), "{}: no verdict on {missing:?}", table.title);
    }
    Ok(())
}

fn options(module: &str, format: Format) -> Options {
    let own = if module.contains("target triple") { Options::default() } else { MACHINES[0].options(format) };
    let relocation_model =
        if module.contains("triple = \"avr") { RelocationModel::Static } else { RelocationModel::Pic };
    Options { format, relocation_model, ..own }
}

/// A module that has the attribute where LLVM allows it.
fn with_attribute(name: &str) -> String {
    let argument = match name {
        "inalloca" | "preallocated" | "byref" => "(i32)",
        "dereferenceable" | "dereferenceable_or_null" | "allocsize" => "(1)",
        "captures" | "memory" => "(none)",
        "initializes" => "((0, 4))",
        "range" => "(i32 0, 4)",
        "nofpclass" => "(nan)",
        "vscale_range" => "(1, 2)",
        "allockind" => "(\"free\")",
        _ => "",
    };
    let places = [
        "ptr %p, i32 %n, float %x) unnamed_addr ~",
        "ptr ~ %p, i32 %n, float %x)",
        "ptr %p, i32 ~ %n, float %x)",
        "ptr %p, i32 %n, float ~ %x)",
    ];
    let modules = places
        .map(|place| format!("define void @f({} {{ ret void }}", place.replace('~', &format!("{name}{argument}"))));
    let is_valid = |module: &&String| {
        xshell::Shell::new().is_ok_and(|shell| xshell::cmd!(shell, "llvm-as-22").stdin(module).output().is_ok())
    };
    modules.iter().find(is_valid).cloned().unwrap_or_default()
}

/// The number of each attribute in bitcode is checked on the way.
fn harmless_attributes_change_nothing() -> Outcome {
    let compile = |source: &[u8]| crate::compile(source, &options("", Format::Object));
    let plain = compile(b"source_filename = \"f\" define void @f(ptr %p, i32 %n, float %x) { ret void }")?;
    let mut misfits = Vec::new();
    for name in names(Attribute::TABLE, |verdict| matches!(verdict, Verdict::Harmless(_))) {
        match with_attribute(name) {
            module if module.is_empty() => misfits.push(name),
            module => {
                let module = format!("source_filename = \"f\" {module}");
                assert!(
                    compile(module.as_bytes())? == plain && compile(&bitcode(module.as_bytes())?)? == plain,
                    "{name}"
                );
            }
        }
    }
    assert_eq!(
        misfits,
        ["returned", "immarg", "builtin", "nooutline"],
        "only these need a result, a call or another version of LLVM"
    );
    Ok(())
}

fn refusals_name_what_is_refused() -> Outcome {
    let function = |header: &str, body: &str| {
        format!("declare void @g() define void @f() {header} {{ {body} ret void }} !0 = !{{i32 1}}")
    };
    /// Writes a module that has a name of some table.
    type Spelling<'a> = &'a dyn Fn(&str) -> String;
    let spellings: [(Table, Spelling); 8] = [
        (Attribute::TABLE, &|name| match name {
            "inalloca" | "preallocated" => format!("declare void @f(ptr {name}(i32))"),
            _ => with_attribute(name),
        }),
        (StringAttribute::TABLE, &|name| function(&format!("\"{name}\"=\"1\""), "")),
        (Convention::TABLE, &|name| {
            let number = (0..128).find(|&number| Convention::name_of(number) == Some(name.as_bytes()));
            format!("declare cc {} void @f()", number.expect("a convention has a number"))
        }),
        (Bundle::TABLE, &|name| function("", &format!("call void @g() [\"{name}\"()]"))),
        (Property::TABLE, &|name| match name {
            "sanitize_memtag" => format!("@f = global i8 0, {name}"),
            _ => function(&format!("{name} \"erlang\""), ""),
        }),
        (ModuleFlag::TABLE, &|name| format!("!llvm.module.flags = !{{!0}} !0 = !{{i32 1, !\"{name}\", i32 1}}")),
        (Attachment::TABLE, &|name| function(&format!("!{name} !0"), "")),
        (NamedMetadata::TABLE, &|name| format!("!{name} = !{{!0}} !0 = !{{}}")),
    ];
    let shell = xshell::Shell::new()?;
    for (table, spell) in spellings {
        for name in names(table, |verdict| matches!(verdict, Verdict::Refused(_))) {
            let module = spell(name);
            let bitcode = xshell::cmd!(shell, "llvm-as-22 -disable-verify").stdin(&module).output()?.stdout;
            for source in [module.as_bytes(), &bitcode] {
                let message = crate::compile(source, &options("", Format::Object)).err().unwrap_or_default();
                let names_owner = message.contains("in `f`") || !module.contains("@f");
                assert!(message.contains(&format!("`{name}` is not supported")) && names_owner, "{module}\n{message}");
            }
        }
    }
    Ok(())
}

/// The pieces of a paragraph. Those at odd indices are marked.
fn pieces(paragraph: &str) -> Vec<&str> {
    paragraph.split(['«', '»']).collect()
}

fn every_honoured_name_has_an_example() -> Outcome {
    /// These say what Kerf does anyway, stand for many names, or are shown by the tests in `debug`.
    const UNSEEN: [&str; 13] = [
        "ccc",
        "x86_64_sysvcc",
        "fastcc",
        "coldcc",
        "strictfp",
        "llvm.module.flags",
        "llvm.dbg.cu",
        "dbg",
        "DIAssignID",
        "Dwarf Version",
        "no-builtin-*",
        "elementtype",
        "amdgpu-no-*",
    ];
    let files = File::all_in("effect");
    let marked: Vec<_> = files.iter().flat_map(|file| pieces(&file.text).into_iter().skip(1).step_by(2)).collect();
    let words = |piece: &&str| {
        piece
            .split(['"', '!', '('])
            .flat_map(|word| word.split(' ').chain([word]))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let shown: HashSet<_> = marked.iter().flat_map(words).collect();
    let honoured = TABLES.into_iter().flat_map(|table| names(table, |verdict| matches!(verdict, Verdict::Honoured(_))));
    let missing: Vec<_> = honoured.filter(|name| !shown.contains(*name) && !UNSEEN.contains(name)).collect();
    assert!(missing.is_empty(), "nothing in `effect` shows {missing:?}");
    Ok(())
}

fn marks_change_the_object(file: &File) -> Outcome {
    let mut faults = Vec::new();
    for paragraph in file.text.split("\n\n") {
        let (pieces, options) = (pieces(paragraph), options(paragraph, Format::Object));
        let outcome = |source: &[u8]| -> Result<_, String> {
            let mut compiled = kerf_codegen::compile(source, &options).map_err(|error| error.to_string())?;
            Ok((compiled.to_bytes().map_err(|error| error.to_string())?, compiled.warnings().len()))
        };
        let module = |left_out: Option<usize>| {
            let kept = pieces.iter().enumerate().filter(|&(index, _)| Some(index) != left_out);
            format!("source_filename = \"f\"\n{}", kept.map(|(_, piece)| *piece).collect::<String>())
        };
        let (whole, bitcode) = (outcome(module(None).as_bytes()), bitcode(module(None).as_bytes())?);
        match &whole {
            Err(message) if !paragraph.contains("; fails") => faults.push(format!("{message}:\n{paragraph}")),
            _ if outcome(&bitcode) != whole => faults.push(format!("bitcode differs:\n{paragraph}")),
            _ => {}
        }
        for index in (1..pieces.len()).step_by(2) {
            match outcome(module(Some(index)).as_bytes()) {
                Err(message) => faults.push(format!("without `{}`, {message}:\n{paragraph}", pieces[index])),
                without if without == whole => faults.push(format!("`{}` has no effect:\n{paragraph}", pieces[index])),
                Ok(_) => {}
            }
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n\n").into()) }
}
