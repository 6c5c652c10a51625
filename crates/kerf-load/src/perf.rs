//! Names code for `perf`, which reads `/tmp/perf-PID.map` for the addresses that no file holds.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;

use kerf_emit::elf::SymbolId;
use object::elf;

use crate::link::Placed;

pub(crate) fn record(module: Placed) -> io::Result<()> {
    let mut lines = Vec::new();
    for (index, symbol) in module.linker.object.symbols.iter().enumerate() {
        if let Some(function) = symbol.as_ref().filter(|symbol| symbol.ty == elf::STT_FUNC)
            && let Some(address) = module.definition(SymbolId::new(index))
        {
            let name = kerf_ir::printable(&function.name);
            writeln!(lines, "{address:x} {:x} {name}", function.size)?;
        }
    }
    let path = format!("/tmp/perf-{}.map", std::process::id());
    OpenOptions::new().append(true).create(true).custom_flags(libc::O_NOFOLLOW).open(path)?.write_all(&lines)
}
