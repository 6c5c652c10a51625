//! The machines without an operating system, each with its start-up code in `boards/`, and the example firmware.

use std::path::Path;
use std::process::Output;

use kerf_codegen::{Format, Options};
use libtest_mimic::{Failed, Trial};
use tempfile::TempDir;
use xshell::{Shell, cmd};

use crate::{File, Outcome, run};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const RV32_LINKER: &str = "riscv64-unknown-elf-gcc -march=rv32i -mabi=ilp32 -nostdlib";
const RV32_LIBRARIES: &str =
    "-L/usr/lib/picolibc/riscv64-unknown-elf/lib/rv32i/ilp32 -Wl,--start-group -lc -lm -lgcc -Wl,--end-group";

/// The section `.mmcu` is for the simulator, and lies outside the chip's memories.
pub const AVR_LIBRARIES: &str = "-Wl,--wrap=exit,--section-start=.mmcu=0x910000 -lm";

pub struct Board {
    pub name: &'static str,
    triple: &'static str,
    processor: Option<&'static str>,
    features: &'static str,
    abi: Option<&'static str>,
    start: &'static str,
    /// The words of the link before and after the inputs.
    link: [&'static str; 2],
    emulator: &'static str,
}

const RV32I: Board = Board {
    name: "rv32i",
    triple: "riscv32-unknown-elf",
    processor: None,
    features: "",
    abi: Some("ilp32"),
    start: "rv32.c",
    link: [RV32_LINKER, RV32_LIBRARIES],
    emulator: "qemu-riscv32",
};

const AVR: Board = Board {
    name: "avr",
    triple: "avr",
    processor: None,
    features: "",
    abi: None,
    start: "avr.c",
    link: ["avr-gcc -mmcu=atmega644p -Os", AVR_LIBRARIES],
    emulator: "simavr -m atmega644p -f 16000000",
};

/// The least core that has room for the tests: no `mul` and no `movw`. Its successor simulates it.
const AVR31: Board = Board {
    processor: Some("atmega103"),
    link: ["avr-gcc -mmcu=atmega103 -Os -Wl,-Tdata=0x800100", AVR_LIBRARIES],
    emulator: "simavr -m atmega128 -f 16000000",
    ..AVR
};

/// Its return addresses have three bytes.
const AVR6: Board = Board {
    processor: Some("atmega2560"),
    link: ["avr-gcc -mmcu=atmega2560 -Os", AVR_LIBRARIES],
    emulator: "simavr -m atmega2560 -f 16000000",
    ..AVR
};

pub const HC12: Board = Board {
    name: "hc12",
    triple: "m68hc12",
    start: "hc12.s",
    link: ["m68hc11-ld -m m68hc12elf --no-warn-rwx-segments --fatal-warnings", "-T hc12.ld"],
    emulator: "m68hc11-run",
    ..AVR
};

pub const SPE: Board = Board {
    name: "spe",
    triple: "powerpcspe-unknown-linux-gnu",
    abi: None,
    start: "spe.c",
    link: ["powerpc-linux-gnu-gcc -O1 -msoft-float -fno-pie -ffreestanding -nostdlib -static -Wl,--fatal-warnings", ""],
    emulator: "qemu-ppc -cpu e500v2",
    ..RV32I
};

pub const BOARDS: &[Board] =
    &[RV32I, Board { name: "rv32imafdc", features: "+m,+a,+f,+d,+c,+zba,+zbb", ..RV32I }, AVR, AVR31, AVR6, HC12, SPE];

/// The calls of a file in `run/` on each board that its `; except:` line does not name.
pub fn trials(file: &File) -> Vec<Trial> {
    let trial = |board: &'static Board, (level, optimize)| {
        file.trial(&format!("{} {level}", board.title()), move |file| {
            run::judge(file, board.execute(&run::with_main(file)?, optimize)?)
        })
    };
    let boards = BOARDS.iter().filter(|board| file.suits(board.name));
    boards.flat_map(|board| [("O2", true), ("O0", false)].map(|level| trial(board, level))).collect()
}

impl Board {
    pub fn title(&self) -> &'static str {
        self.processor.unwrap_or(self.name)
    }

    pub fn options(&self, optimize: bool) -> Options {
        Options {
            triple: Some(self.triple.into()),
            processor: self.processor.map(str::to_owned),
            features: self.features.into(),
            abi: self.abi.map(str::to_owned),
            format: Format::Object,
            optimize,
            verify: true,
            ..Options::default()
        }
    }

    pub fn execute(&self, module: &str, optimize: bool) -> Result<i64, Failed> {
        // `main` gives an `int`.
        let is_short = matches!(self.triple, "avr" | "m68hc12");
        let module = if is_short { as_short_main(module) } else { module.to_owned() };
        self.run(&crate::compile(module.as_bytes(), &self.options(optimize))?)
    }

    /// Makes `a.out` in a new directory, and gives a shell that is there.
    pub fn link(&self, object: &[u8]) -> Result<(Shell, TempDir), Failed> {
        let (shell, directory, boards) = (Shell::new()?, tempfile::tempdir()?, Path::new(ROOT).join("boards"));
        shell.change_dir(directory.path());
        shell.write_file("test.o", object)?;
        let ([linker, libraries], mut start) = (self.link.map(str::split_whitespace), boards.join(self.start));
        // A machine without a C compiler has only a linker.
        if self.start.ends_with(".s") {
            let mut assembled = kerf_codegen::assemble(&shell.read_binary_file(&start)?, &self.options(false))?;
            start = "start.o".into();
            shell.write_file(&start, assembled.to_bytes()?)?;
        }
        cmd!(shell, "env {linker...} -L {boards} {start} test.o {libraries...}").quiet().run()?;
        Ok((shell, directory))
    }

    /// The status that a program exits with.
    pub fn run(&self, object: &[u8]) -> Result<i64, Failed> {
        let (shell, _directory) = self.link(object)?;
        let emulator = self.emulator.split_whitespace();
        let output = cmd!(shell, "timeout 60 {emulator...} a.out").ignore_status().output()?;
        let status = match self.triple {
            "avr" => console_status(&output),
            _ => output.status.code(),
        };
        status.map(i64::from).ok_or_else(|| format!("the program gave no status: {output:?}").into())
    }
}

/// The number that `boards/avr.c` has sent to simavr's console.
pub fn console_status(output: &Output) -> Option<i32> {
    let shown = uart(&[&output.stdout[..], &output.stderr].concat());
    shown.lines().find_map(|line| line.strip_prefix("O:")?.trim().parse().ok())
}

fn as_short_main(module: &str) -> String {
    module.replace("@main(", "@long_main(")
        + "define i16 @main() {\n  %status = call i32 @long_main()\n  %short = trunc i32 %status to i16\n  ret i16 %short\n}\n"
}

/// What simavr shows of the UART, without its colours and the dots that stand for line ends.
fn uart(shown: &[u8]) -> String {
    String::from_utf8_lossy(shown).replace("\x1b[32m", "").replace("\x1b[0m", "").replace(".\n", "\n")
}

/// Follows the commands at the top of the firmware.
pub fn firmware() -> Outcome {
    let (shell, directory) = (Shell::new()?, tempfile::tempdir()?);
    shell.change_dir(directory.path());
    let source = Path::new(ROOT).join("../examples/firmware/main.c");
    let module = cmd!(
        shell,
        "clang-22 --target=avr -mmcu=atmega328p -Os -w -isystem /usr/lib/avr/include -S -emit-llvm {source} -o -"
    )
    .read()?;
    let options = Options { format: Format::Object, verify: true, ..Options::default() };
    shell.write_file("main.o", crate::compile(module.as_bytes(), &options)?)?;
    cmd!(shell, "avr-gcc -mmcu=atmega328p main.o -o firmware.elf").quiet().run()?;
    let output = cmd!(shell, "timeout 60 simavr -m atmega328p -f 16000000 firmware.elf").output()?;
    let expected = [2509, 4274, 5000, 4274, 2509, 725, 0, 725].map(|millivolts| format!("{millivolts} mV\n"));
    assert_eq!(uart(&output.stderr), expected.concat());
    Ok(())
}

/// Operands of inline assembly that take two and four of AVR's registers.
pub fn assembly_in_pairs() -> Outcome {
    let module = r#"
        @narrow = global i16 u0x12fc
        @wide = global i32 u0x55554321
        define i32 @main() {
          %narrow = load volatile i16, ptr @narrow
          %wide = load volatile i32, ptr @wide
          %sum = call i16 asm "add ${0:A}, ${2:A}\0A\09adc ${0:B}, ${2:B}", "=r,0,r"(i16 %narrow, i16 7)
          %joined = call i32 asm "movw ${0:C}, $2", "=r,0,r"(i32 %wide, i16 %sum)
          %wrong = icmp ne i32 %joined, u0x13034321
          %status = zext i1 %wrong to i32
          ret i32 %status
        }"#;
    assert_eq!([AVR.execute(module, true)?, AVR.execute(module, false)?], [0, 0]);
    Ok(())
}
