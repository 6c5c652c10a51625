//! Hands allocated code and final lines to the passes of `kerf-wave`, and adds what those ask for.

use kerf_emit::RegisterUse;
use kerf_ir::{CallingConvention, Type};
use kerf_target::{RegisterSet, WaveStep};
use kerf_wave::waits::{self, Event, Kind};
use kerf_wave::{Allocated, Machine};

use crate::code::{Function, Opcode};
use crate::frame::{Frame, Needs};
use crate::{Line, Listing, Subtarget, reference};

/// The units of the vector registers, which are those that hold a varying word.
fn vectors(subtarget: &Subtarget) -> RegisterSet {
    let isa = subtarget.target.instructions;
    let class = (isa.type_info)(isa, Type::I32).expect("a wave has words").class;
    isa.description.registers.class(class).units
}

/// Gives one more than the highest encoding of the vector registers that hold spilled scalars.
pub(crate) fn repair(
    function: &mut Function,
    needs: &Needs,
    subtarget: &Subtarget,
    machine: Machine,
) -> Result<u16, &'static str> {
    let vectors = vectors(subtarget);
    let allocated = Allocated {
        opcodes: subtarget.target.instructions.opcodes,
        vectors,
        lasting: if needs.has_calls { vectors & !subtarget.call_clobbers.units } else { vectors },
        has_caller: needs.convention != CallingConvention::Kernel,
    };
    kerf_wave::repair(function, allocated, machine)
}

/// Gives a kernel its stack, and adds the waits.
pub(crate) fn finish(listing: &mut Listing, frame: &Frame, subtarget: &Subtarget, machine: Machine) {
    let (wave, body) = (machine.wave, std::mem::take(&mut listing.lines));
    let is_kernel = frame.needs.convention == CallingConvention::Kernel;
    if is_kernel && !frame.is_empty() {
        match frame.needs.has_calls || frame.needs.has_dynamic_stack {
            true => listing.add(wave.step(WaveStep::OpenWholeStack), &[], &[]),
            false => listing.add(wave.step(WaveStep::OpenStack), &[], &[frame.stack_use(subtarget).bytes as i64]),
        }
    }
    let lines: Vec<_> = std::mem::take(&mut listing.lines).into_iter().chain(body).collect();
    let events: Vec<_> = lines.iter().map(|line| event(line, listing, machine)).collect();
    let needs = waits::needs(&events, listing.label_count as usize, wave.most_pending, !is_kernel);
    for (line, need) in lines.into_iter().zip(needs).filter(|(_, need)| !need.is_idle) {
        if need.most_pending != [None; 2] {
            let counts = need.most_pending.map(|most| most.unwrap_or(wave.most_pending).into());
            listing.add(wave.step(WaveStep::Wait), &[], &counts);
        }
        if need.settles {
            listing.add(wave.step(WaveStep::Settle), &[], &[]);
        }
        listing.lines.push(line);
    }
}

fn event(line: &Line, listing: &Listing, machine: Machine) -> Event {
    let (properties, empty) = (listing.isa.properties(line.opcode), RegisterSet::EMPTY);
    let mut event = Event { touched: empty, results: empty, properties, kind: Kind::Plain };
    if line.opcode == Opcode::LABEL {
        event.kind = Kind::Label(reference::index(line.fields[0]));
    }
    if line.opcode.0 < Opcode::SHARED {
        return event;
    }
    let form = listing.isa.form(line.opcode);
    for (operand, &register) in form.operands.iter().zip(&line.registers).filter(|(_, own)| **own != Line::ABSENT) {
        let units = machine.description.registers.register(register).units;
        event.touched |= units;
        event.results |= if operand.is_def() { units } else { empty };
    }
    if let Some(label) = form.label {
        event.kind = Kind::Branch(reference::index(line.fields[usize::from(label)]));
    } else if line.opcode == machine.wave.step(WaveStep::Wait) {
        event.kind = Kind::Wait([0, 1].map(|index| line.fields[index] as u16));
    } else if line.opcode == machine.wave.step(WaveStep::WaitForStores) {
        event.kind = Kind::WaitForStores;
    }
    event
}

/// `holders` is what [`repair`] gave.
pub(crate) fn register_use(listing: &Listing, holders: u16, subtarget: &Subtarget) -> RegisterUse {
    let (file, vectors) = (&listing.isa.description.registers, vectors(subtarget));
    let named = listing.lines.iter().flat_map(|line| line.registers).filter(|&register| register != Line::ABSENT);
    let used = named.fold(RegisterSet::EMPTY, |used, register| used | file.register(register).units);
    let count =
        |units: RegisterSet| units.iter().map(|unit| u16::from(file.register(unit).encoding) + 1).max().unwrap_or(0);
    RegisterUse { vector: count(used & vectors).max(holders), scalar: count(used & subtarget.allocatable & !vectors) }
}
