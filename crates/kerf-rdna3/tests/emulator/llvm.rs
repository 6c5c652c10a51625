//! Makes code objects with LLVM's tools.

use std::fs;
use std::path::Path;
use std::process::Command;

use kerf_rdna3::{Argument, Device, Fault, Job};

pub struct Built {
    pub relocatable: Vec<u8>,
    pub linked: Vec<u8>,
}

/// Returns what the command prints.
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?} did not start: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn disassemble(object: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, object).unwrap();
    run(Command::new("llvm-objdump-22").arg("-d").arg(file.path()))
}

pub fn link(object: &Path) -> Built {
    let linked = object.with_extension("so");
    run(Command::new("ld.lld-22").arg("-shared").arg(object).arg("-o").arg(&linked));
    Built { relocatable: fs::read(object).unwrap(), linked: fs::read(linked).unwrap() }
}

pub fn assemble(text: &str) -> Built {
    let directory = tempfile::tempdir().unwrap();
    let (source, object) = (directory.path().join("code.s"), directory.path().join("code.o"));
    fs::write(&source, text).unwrap();
    let flags = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-filetype=obj"];
    run(Command::new("llvm-mc-22").args(flags).arg(&source).arg("-o").arg(&object));
    link(&object)
}

/// The text of a function. In the body, `;` parts the instructions.
pub fn function(name: &str, body: &str) -> String {
    let body = body.replace(';', "\n");
    format!(
        ".text\n.p2align 8\n.protected {name}\n.globl {name}\n.type {name},@function
         {name}:\n{body}\n.size {name}, . - {name}\n"
    )
}

/// Kernels `k0`, `k1` and so on, each with 16 vector registers, 64 bytes of local memory and 16 of scratch. A body
/// finds the address of a buffer in s[2:3] and its lane's number in v0. Afterward, v1 is stored in the lane's word.
pub fn kernels<'a>(bodies: impl IntoIterator<Item = &'a str>) -> Built {
    let (mut text, mut listed) = (String::new(), String::new());
    for (index, body) in bodies.into_iter().enumerate() {
        let start = "s_load_b64 s[2:3], s[0:1]; s_waitcnt 0";
        let end = "s_mov_b32 exec_lo, -1; v_lshlrev_b32 v0, 2, v0; global_store_b32 v0, v1, s[2:3]; s_endpgm";
        text += &function(&format!("k{index}"), &format!("{start}; {body}; {end}"));
        text += &format!(
            ".rodata\n.p2align 6\n.amdhsa_kernel k{index}
             .amdhsa_group_segment_fixed_size 64\n.amdhsa_private_segment_fixed_size 16
             .amdhsa_enable_private_segment 1
             .amdhsa_user_sgpr_count 15\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_wavefront_size32 1
             .amdhsa_float_denorm_mode_32 3\n.amdhsa_next_free_vgpr 16\n.amdhsa_next_free_sgpr 16\n.end_amdhsa_kernel\n"
        );
        listed += &format!(
            "  - {{.name: k{index}, .symbol: k{index}.kd, \
             .args: [{{.offset: 0, .size: 8, .value_kind: global_buffer}}], \
             .kernarg_segment_size: 8, .kernarg_segment_align: 8, .group_segment_fixed_size: 64, \
             .private_segment_fixed_size: 16, .wavefront_size: 32, .sgpr_count: 16, .vgpr_count: 16, \
             .max_flat_workgroup_size: 32}}\n"
        );
    }
    assemble(&format!(
        "{text}.amdgpu_metadata\n---\namdhsa.version: [1, 2]\namdhsa.kernels:\n{listed}...\n.end_amdgpu_metadata\n"
    ))
}

/// Runs each body as one wave, and gives each lane's v1.
pub fn run_bodies<'a>(bodies: impl ExactSizeIterator<Item = &'a str>) -> Vec<Result<Vec<u32>, Fault>> {
    let (count, mut device) = (bodies.len(), Device::new());
    device.step_limit = 1000;
    let code = device.load(&kernels(bodies).linked).unwrap();
    let run = |index| {
        let arguments = vec![Argument::Buffer(vec![0; 128])];
        let outcome = Job { kernel: format!("k{index}"), grid: [32, 1, 1], group: [32, 1, 1], arguments }
            .run(&mut device, &code)?;
        Ok(outcome.buffers[0].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
    };
    (0..count).map(run).collect()
}
