//! Takes in the functions that the compiler has already encoded, where a module is assembled on account of others.

use kerf_emit::elf::SymbolId;
use kerf_emit::{Code, CompiledFunction, MachineCode, Output, Referent, Relocation, Speller};
use kerf_ir::Position;

use crate::cursor::Cursor;
use crate::fragment::Fixup;
use crate::symbol::Definition;
use crate::{Assembler, Result};

/// The module that a text was written from, with [`Output::write_text`].
#[derive(Clone, Copy)]
pub struct Compiled<'a> {
    /// Its globals and settings.
    pub output: &'a Output<'a>,
    /// Its functions.
    pub functions: &'a [CompiledFunction],
}

impl Assembler<'_> {
    /// Follows [`kerf_emit::ENCODED_FUNCTION`] and its number.
    pub fn encoded_function(&mut self, Compiled { output, functions }: Compiled, cursor: &mut Cursor) -> Result {
        let (mut start, position) = (*cursor, cursor.position());
        let found = functions.get(self.count(cursor, u32::MAX.into())? as usize);
        let Some(function @ CompiledFunction { code: Code::Machine(code), .. }) = found else {
            return start.expected("the number of an encoded function");
        };
        let speller = Speller { output, function: function.global, runtime_names: &function.runtime_names };
        let (entry, first_byte) = (self.sections.here(), self.sections.fragment().bytes.len());
        self.sections.append(&code.bytes);
        let mut spelling = Vec::new();
        let mut symbol_for = |this: &mut Self, referent| {
            spelling.clear();
            speller.referent(&mut spelling, referent);
            this.spelled(&spelling, position)
        };
        for label in named_labels(function, code) {
            let symbol = symbol_for(self, Referent::Label(label))?;
            self.symbols.define(symbol, Definition::At(entry.plus(code.label_offsets[label as usize])), position)?;
        }
        for &Relocation { offset, kind, referent, addend } in &code.relocations {
            let fixup = Fixup::Field { relocation: kind, symbol: symbol_for(self, referent)?, addend, position };
            self.sections.fragment().fixups.push((first_byte + offset as usize, fixup));
        }
        code.frame_steps.iter().try_for_each(|&(offset, step)| self.compiled_step(entry.plus(offset), step, position))
    }

    /// The symbol with a name, which may be in quotes.
    fn spelled(&mut self, spelling: &[u8], position: Position) -> Result<SymbolId> {
        self.symbols.named(&Cursor::new(spelling, position.0 as usize).expect_name()?, position)
    }
}

/// The local labels that relocations and tables name. Debug information counts from the function's symbol.
fn named_labels(function: &CompiledFunction, code: &MachineCode) -> Vec<u32> {
    let relocated = code.relocations.iter().filter_map(|relocation| match relocation.referent {
        Referent::Label(label) => Some(label),
        Referent::Symbol(_) | Referent::Constant(_) | Referent::JumpTable(_) => None,
    });
    let mut labels: Vec<_> = relocated.chain(function.patch_label).collect();
    labels.extend(function.jump_tables.iter().flatten());
    labels.extend(function.labels.iter().map(|&(_, label)| label));
    for site in &function.call_sites {
        labels.extend([site.start, site.end].into_iter().chain(site.landing.map(|(label, _)| label)));
    }
    labels.sort_unstable();
    labels.dedup();
    labels
}
