//! The machines that tests run on, and the ways to build a program for them.

use kerf_codegen::ir::RelocationModel;
use kerf_codegen::{Format, Options};
use libtest_mimic::Failed;
use tempfile::TempDir;
use xshell::{Shell, cmd};

pub struct Machine {
    pub name: &'static str,
    pub triple: &'static str,
    features: &'static str,
    /// What its features keep out of assembly text.
    pub forbidden: &'static [&'static str],
    /// The C++ compiler that assembles and links, and its flags.
    pub linker: &'static [&'static str],
    /// Whether lld can link for it.
    has_lld: bool,
    /// The words of the command that runs a program.
    pub emulator: &'static [&'static str],
}

pub const MACHINES: &[Machine] = &[
    Machine {
        name: "x86_64",
        triple: "x86_64-unknown-linux-gnu",
        features: "",
        forbidden: &[],
        linker: &["c++"],
        has_lld: true,
        emulator: &[],
    },
    Machine {
        name: "aarch64",
        triple: "aarch64-unknown-linux-gnu",
        features: "",
        forbidden: &[],
        linker: &["aarch64-linux-gnu-g++"],
        has_lld: true,
        emulator: &["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
    },
    Machine {
        name: "riscv64",
        triple: "riscv64-unknown-linux-gnu",
        features: "+m,+a,+f,+d,+c",
        forbidden: &[],
        linker: &["riscv64-linux-gnu-g++"],
        has_lld: true,
        emulator: &["qemu-riscv64", "-L", "/usr/riscv64-linux-gnu"],
    },
    Machine {
        name: "sparc",
        triple: "sparc-unknown-linux-gnu",
        features: "",
        forbidden: &[],
        // Debian has the 32-bit libraries only beside the 64-bit ones.
        linker: &[
            "sparc64-linux-gnu-g++",
            "-m32",
            "-Wl,--dynamic-linker=/usr/sparc64-linux-gnu/lib32/ld-linux.so.2,-rpath=/usr/sparc64-linux-gnu/lib32",
        ],
        has_lld: false,
        emulator: &["qemu-sparc32plus", "-L", "/"],
    },
];

/// Machines with further features, for the tests that name them.
const EXTENDED: &[Machine] = &[
    Machine {
        name: "x86_64-v3",
        features: "+avx2,+fma,+f16c,+bmi,+bmi2,+lzcnt,+popcnt",
        emulator: &["qemu-x86_64", "-cpu", "max"],
        ..MACHINES[0]
    },
    // Its code runs only in Bochs.
    Machine {
        name: "avx512",
        features: "+avx512vl,+avx512dq,+avx512cd,+avx512vbmi,+avx512vbmi2,+avx512bitalg,+avx512vpopcntdq,+bmi2",
        ..MACHINES[0]
    },
    Machine { name: "avx512f", features: "+avx512f", ..MACHINES[0] },
    Machine {
        name: "sve",
        features: "+sve",
        emulator: &["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", "max,sve-default-vector-length=32"],
        ..MACHINES[1]
    },
    Machine { name: "x86_64-soft", features: "+soft-float", forbidden: &["%xmm", "\tf"], ..MACHINES[0] },
    Machine { name: "x86_64-cx16", features: "+cx16", ..MACHINES[0] },
    Machine { name: "aarch64-soft", features: "-fp-armv8", forbidden: &["\tv", "\tq", "\tfmov"], ..MACHINES[1] },
    Machine {
        name: "aarch64-scalar",
        features: "-neon,+reserve-x9,+reserve-x18,+reserve-x20",
        forbidden: &["\tv", ".8b", ".16b", " x9", "\tx9", " x18", "\tx18", "w18", "\tx20", " x20"],
        ..MACHINES[1]
    },
    Machine {
        name: "aarch64-strict",
        features: "+strict-align,+fix-cortex-a53-835769,+zcz-fp-workaround",
        forbidden: &["madd\tx", "msub\tx", "movi\tv0.2d, #0\n"],
        ..MACHINES[1]
    },
];

/// What a module is linked into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Image {
    FixedExecutable,
    MovableExecutable,
    SharedLibrary,
}

/// One way to build a program.
#[derive(Clone, Copy)]
pub struct Build {
    pub name: &'static str,
    pub optimize: bool,
    pub image: Image,
    pub format: Format,
    /// Whether each function and variable has its own section, and the linker drops those that are not used.
    collects_sections: bool,
    /// Whether the object is made by Kerf's assembler, from text.
    is_assembled: bool,
}

const PLAIN: Build = Build {
    name: "O2",
    optimize: true,
    image: Image::MovableExecutable,
    format: Format::Object,
    collects_sections: false,
    is_assembled: false,
};

pub const ASSEMBLED: Build = Build { name: "assembled", image: Image::SharedLibrary, is_assembled: true, ..PLAIN };

/// The builds for a program that can only be at a fixed address.
pub const FIXED: &[Build] = &[
    Build { image: Image::FixedExecutable, ..PLAIN },
    Build { name: "O0", optimize: false, image: Image::FixedExecutable, ..PLAIN },
    Build { image: Image::FixedExecutable, ..ASSEMBLED },
    BUILDS[2],
];

pub const BUILDS: &[Build] = &[
    PLAIN,
    Build { name: "O0", optimize: false, ..PLAIN },
    Build { name: "static", image: Image::FixedExecutable, format: Format::Assembly, ..PLAIN },
    Build { name: "shared", image: Image::SharedLibrary, collects_sections: true, ..PLAIN },
];

impl Machine {
    /// The `vscale` of the machine `sve`.
    pub const VSCALE: u32 = 2;

    pub fn named(name: &str) -> Result<&'static Self, Failed> {
        Ok(MACHINES
            .iter()
            .chain(EXTENDED)
            .find(|machine| machine.name == name)
            .ok_or(format!("there is no machine `{name}`"))?)
    }

    pub fn options(&self, format: Format) -> Options {
        Options {
            triple: Some(self.triple.into()),
            features: self.features.into(),
            format,
            verify: true,
            ..Options::default()
        }
    }

    pub fn options_for(&self, build: &Build) -> Options {
        Options {
            optimize: build.optimize,
            relocation_model: if build.image == Image::FixedExecutable {
                RelocationModel::Static
            } else {
                RelocationModel::Pic
            },
            function_sections: build.collects_sections,
            data_sections: build.collects_sections,
            ..self.options(build.format)
        }
    }

    fn compile(&self, module: &[u8], build: &Build) -> Result<Vec<u8>, Failed> {
        let options = self.options_for(build);
        if !build.is_assembled {
            return Ok(crate::compile(module, &options)?);
        }
        let text = crate::compile(module, &Options { format: Format::Assembly, ..options.clone() })?;
        Ok(kerf_codegen::assemble(&text, &options).map_err(|error| error.describe("test.s", &text))?.to_bytes()?)
    }

    /// Compiles and links a module into `a.out`, in the new directory that the shell is in.
    pub fn link(&self, module: &[u8], build: &Build) -> Result<(Shell, TempDir), Failed> {
        let (shell, directory) = (Shell::new()?, tempfile::tempdir()?);
        shell.change_dir(directory.path());
        let (linker, file) = (self.linker, if build.format == Format::Object { "test.o" } else { "test.s" });
        shell.write_file(file, self.compile(module, build)?)?;
        if build.collects_sections && self.has_lld {
            // A compiler takes the `ld` in a directory that `-B` names, whichever target it is for.
            cmd!(shell, "sh -c 'ln -s \"$(command -v ld.lld-22)\" ld'").quiet().run()?;
        }
        let collect = if build.collects_sections { &["-B.", "-Wl,--gc-sections"][..] } else { &[] };
        let link = |arguments: &[&str]| {
            cmd!(shell, "env {linker...} {collect...} {arguments...} -pthread -latomic -Wl,--fatal-warnings")
                .quiet()
                .run()
        };
        match build.image {
            Image::FixedExecutable => link(&["-fno-pie", "-no-pie", file])?,
            Image::MovableExecutable => link(&["-pie", file])?,
            Image::SharedLibrary => link(&["-shared", file, "-o", "test.so"]).and_then(|()| link(&["./test.so"]))?,
        }
        Ok((shell, directory))
    }

    /// Compiles, links and runs a module, and gives its exit status.
    pub fn execute(&self, module: &[u8], build: &Build) -> Result<i32, Failed> {
        let ((shell, _directory), emulator) = (self.link(module, build)?, self.emulator);
        let output = cmd!(shell, "timeout 60 {emulator...} ./a.out").ignore_status().output()?;
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        output.status.code().ok_or_else(|| format!("the program ended with {}", output.status).into())
    }
}
