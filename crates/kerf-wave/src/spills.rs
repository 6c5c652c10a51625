//! Keeps spilled scalars in the lanes of vector registers that the allocator has not used. The stack would not do, since
//! each lane has its own, and the lanes that reload a value need not be those that stored it.

use kerf_code::{Function, Instruction, Opcode, Operand, Properties, Role};
use kerf_ir::{Align, Block, SlotData, SlotKind};
use kerf_target::{RegisterSet, WaveStep};

use crate::Machine;
use crate::repair::{Allocated, replace_body};

/// The bytes of a scalar register, and of a lane.
const WORD_BYTES: u64 = 4;

/// Gives one more than the highest encoding of those registers.
pub(crate) fn move_to_lanes(
    function: &mut Function,
    allocated: Allocated,
    machine: Machine,
) -> Result<u16, &'static str> {
    let (first_lanes, count) = number_lanes(function, allocated, machine);
    if count == 0 {
        return Ok(0);
    }
    let lanes = usize::from(machine.wave.lanes);
    let holders: Vec<_> = free_vectors(function, allocated, machine).take(count.div_ceil(lanes)).collect();
    if holders.len() * lanes < count {
        return Err("keeps more uniform values at once than the lanes of its registers hold");
    }
    for block in function.block_ids() {
        let mut body = Vec::new();
        for instruction in function.body(block).to_vec() {
            let Some(slot) = scalar_slot(&instruction, function, allocated, machine) else {
                body.push(instruction);
                continue;
            };
            let Operand { register, role, .. } = function.operands(&instruction)[0];
            let step = machine.wave.step(if role == Role::Use { WaveStep::WriteLane } else { WaveStep::ReadLane });
            for (unit, lane) in machine.description.registers.register(register).units.iter().zip(first_lanes[slot]..) {
                let fields = [holders[lane / lanes].into(), (lane % lanes) as i64];
                body.push(function.instruction(step, &[Operand::physical(unit, role)], &fields));
            }
        }
        replace_body(function, block, body);
    }
    if allocated.has_caller {
        save_whole(function, &holders, allocated, machine);
    }
    Ok(holders.iter().max().map_or(0, |highest| highest + 1))
}

fn scalar_slot(
    instruction: &Instruction,
    function: &Function,
    allocated: Allocated,
    machine: Machine,
) -> Option<usize> {
    let is_scalar = matches!(instruction.opcode, Opcode::SPILL | Opcode::RELOAD)
        && !allocated.is_vector(instruction, function, machine);
    is_scalar.then(|| function.operands(instruction)[1].id as usize)
}

/// The first lane of each slot that holds a scalar, and the number of all lanes.
fn number_lanes(function: &Function, allocated: Allocated, machine: Machine) -> (Vec<usize>, usize) {
    let (mut first_lanes, mut count) = (vec![usize::MAX; function.slots.len()], 0);
    let code = function.block_ids().flat_map(|block| function.body(block));
    for slot in code.filter_map(|instruction| scalar_slot(instruction, function, allocated, machine)) {
        if first_lanes[slot] == usize::MAX {
            first_lanes[slot] = count;
            count += function.slots[slot].size.div_ceil(WORD_BYTES) as usize;
        }
    }
    (first_lanes, count)
}

/// The encodings of the vector registers that nothing else writes: first described ones, and then all further ones.
fn free_vectors(function: &Function, allocated: Allocated, machine: Machine) -> impl Iterator<Item = u16> + use<> {
    let file = machine.description.registers;
    let operands = function.block_ids().flat_map(|block| function.body(block)).flat_map(|own| function.operands(own));
    let used = operands
        .filter(|operand| operand.is_use() || operand.is_def())
        .fold(RegisterSet::EMPTY, |used, operand| used | file.register(operand.register).units);
    let encoding = move |unit| u16::from(file.register(unit).encoding);
    let beyond = allocated.vectors.iter().map(encoding).max().map_or(0, |highest| highest + 1);
    (allocated.lasting & !used).iter().map(encoding).chain(beyond..machine.wave.vector_registers)
}

/// Saves every lane of some registers on entry, and restores them before the return.
fn save_whole(function: &mut Function, holders: &[u16], allocated: Allocated, machine: Machine) {
    let (mut saves, mut restores) = (Vec::new(), Vec::new());
    for &holder in holders {
        let slot =
            function.new_slot(SlotData { kind: SlotKind::Local, size: WORD_BYTES, align: Align::of(WORD_BYTES) });
        let mut access =
            |step| function.instruction(machine.wave.step(step), &[Operand::slot(slot)], &[0, holder.into()]);
        saves.push(access(WaveStep::SaveLanes));
        restores.push(access(WaveStep::RestoreLanes));
    }
    for block in function.block_ids() {
        let mut body = function.body(block).to_vec();
        let last = body.len() - 1;
        if allocated.opcodes[usize::from(body[last].opcode.0)].properties.contains(Properties::EXIT) {
            body.splice(last..last, restores.iter().copied());
        }
        if block == Block::ENTRY {
            body.splice(1..1, saves.iter().copied());
        }
        replace_body(function, block, body);
    }
}
