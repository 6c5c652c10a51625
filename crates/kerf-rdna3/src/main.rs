//! The emulator and the checker as a command, for use by hand and from scripts.

use std::error::Error;
use std::process::ExitCode;
use std::{env, fs};

use kerf_rdna3::{Device, Fault, Job, kernels};
use serde_json::{Value, json};

const USAGE: &str = r#"usage: kerf-rdna3 check OBJECT...          find missing waits and hazards
       kerf-rdna3 test OBJECT [KERNEL...]   run the kernels of tests/gpu, and compare with the CPU's results
       kerf-rdna3 run OBJECT JOBS           run the jobs in a JSON file, and print their buffers and counts as JSON
       kerf-rdna3 metadata OBJECT           print the kernels' metadata as JSON
       kerf-rdna3 cases                     print the jobs of tests/gpu and their right results as JSON

JOBS is a list such as
    [{"kernel": "f", "grid": [64, 1, 1], "group": [32, 1, 1],
      "arguments": [{"buffer": "00ff00ff"}, {"value": "2a000000"}, {"local": 256}]}]"#;

/// Whether all was well.
type Verdict = Result<bool, Box<dyn Error>>;

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let verdict = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["check", ref objects @ ..] if !objects.is_empty() => check(objects),
        ["test", object, ref names @ ..] => test(object, names),
        ["run", object, jobs] => run(object, jobs),
        ["metadata", object] => metadata(object),
        ["cases"] => cases(),
        _ => Err(USAGE.into()),
    };
    match verdict {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}

fn read(path: &str) -> Result<Vec<u8>, String> {
    fs::read(path).map_err(|error| format!("{path}: {error}"))
}

fn check(objects: &[&str]) -> Verdict {
    let mut is_clean = true;
    for object in objects {
        for fault in kerf_rdna3::check(&read(object)?)? {
            println!("{object}: {fault}");
            is_clean = false;
        }
    }
    Ok(is_clean)
}

/// Without names, runs all the kernels that the object has.
fn test(object: &str, names: &[&str]) -> Verdict {
    let (linked, cases) = (read(object)?, kernels::all());
    let mut present = kerf_rdna3::metadata(&linked)?;
    present.retain(|kernel| names.is_empty() || names.contains(&kernel.name.as_str()));
    if let Some(name) = names.iter().find(|&&name| present.iter().all(|kernel| kernel.name != name)) {
        return Err(format!("{object} has no kernel `{name}`").into());
    }
    let mut verdicts = Vec::new();
    for kernel in &present {
        for case in cases.iter().filter(|case| case.job.kernel == kernel.name) {
            let outcome = case.run(&linked);
            match &outcome {
                Ok(counts) => println!(
                    "{}: ok, {} instructions, {} vector registers",
                    case.name, counts.instructions, kernel.vgpr_count
                ),
                Err(fault) => println!("{}: {fault}", case.name),
            }
            verdicts.push(outcome.is_ok());
        }
    }
    if verdicts.is_empty() {
        return Err(format!("{object} has none of the kernels of tests/gpu").into());
    }
    Ok(!verdicts.contains(&false))
}

fn in_hex(buffers: &[Vec<u8>]) -> Vec<String> {
    buffers.iter().map(hex::encode).collect()
}

fn run(object: &str, jobs: &str) -> Verdict {
    let jobs: Vec<Job> = serde_json::from_slice(&read(jobs)?)?;
    let mut device = Device::new();
    let code = device.load(&read(object)?)?;
    let outcomes: Vec<Result<_, Fault>> = jobs.iter().map(|job| job.run(&mut device, &code)).collect();
    let reports = outcomes.iter().map(|outcome| match outcome {
        Ok(outcome) => json!({ "statistics": outcome.statistics, "buffers": in_hex(&outcome.buffers) }),
        Err(fault) => json!({ "fault": fault.to_string() }),
    });
    println!("{}", reports.collect::<Value>());
    Ok(outcomes.iter().all(Result::is_ok))
}

fn metadata(object: &str) -> Verdict {
    println!("{:#}", json!(kerf_rdna3::metadata(&read(object)?)?));
    Ok(true)
}

fn cases() -> Verdict {
    let describe =
        |case: kernels::Case| json!({ "name": case.name, "job": case.job, "expected": in_hex(&case.expected) });
    println!("{}", kernels::all().into_iter().map(describe).collect::<Value>());
    Ok(true)
}
