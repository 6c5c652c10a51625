//! Writes a function that is already encoded, for a module that goes through the assembler on account of others.

use super::{Addend, Number, Plain, Speller, Text};
use crate::sink::{Name, Sink};
use crate::{CompiledFunction, FrameStep, MachineCode, Referent, Relocation};

/// What stands between the bytes.
enum Event {
    Label(u32),
    Step(FrameStep),
    Relocation(Relocation),
}

impl Text<'_> {
    pub(super) fn encoded(&mut self, function: &CompiledFunction, code: &MachineCode) {
        let speller =
            Speller { output: self.output, function: function.global, runtime_names: &function.runtime_names };
        let labels = named_labels(function, code).into_iter();
        let mut events: Vec<_> =
            labels.map(|label| (code.label_offsets[label as usize], Event::Label(label))).collect();
        events.extend(code.frame_steps.iter().map(|&(offset, step)| (offset, Event::Step(step))));
        events.extend(code.relocations.iter().map(|&relocation| (relocation.offset, Event::Relocation(relocation))));
        events.sort_by_key(|&(offset, _)| offset);
        let mut written = 0;
        for (offset, event) in events {
            self.bytes(&code.bytes[std::mem::replace(&mut written, offset as usize)..offset as usize]);
            match event {
                Event::Label(label) => self.define(Name::Label(label)),
                Event::Step(step) => speller.frame_step(&mut self.text, step),
                Event::Relocation(Relocation { kind, referent, addend, .. }) => {
                    self.words(&[Plain("\t.reloc\t., "), Number(kind.into()), Plain(", ")]);
                    speller.referent(&mut self.text, referent);
                    self.line(&[Addend(addend)]);
                }
            }
        }
        self.bytes(&code.bytes[written..]);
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
