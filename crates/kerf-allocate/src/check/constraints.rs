//! Checks that one instruction's operands have registers that it can take.

use kerf_target::RegisterSet;

use kerf_code::Environment;
use kerf_code::{Constraint, Function, Instruction, Opcode, Role};

pub fn check(
    instruction: &Instruction,
    before: &Function,
    after: &Function,
    environment: &Environment<'_>,
) -> Result<(), String> {
    let (wanted, given) = (before.operands(instruction), after.operands(instruction));
    let mut forbidden = !environment.available;
    if instruction.opcode == Opcode::ASSEMBLY && instruction.clobbers != 0 {
        forbidden |= before.clobbers[usize::from(instruction.clobbers)].units;
    }
    let mut written = RegisterSet::EMPTY;
    for (index, (own, operand)) in wanted.iter().zip(given).enumerate() {
        let fault = |text: &str| Err(format!("operand {index} {text}"));
        if operand.role == Role::Spilled {
            let forms = environment.opcode(instruction.opcode).memory_forms;
            let size = after.slots.get(operand.id as usize).map_or(0, |slot| slot.size);
            let has_form = forms.iter().any(|form| usize::from(form.operand) == index && u64::from(form.bytes) <= size);
            if !own.is_use() || !has_form || given[..index].iter().any(|other| other.role == Role::Spilled) {
                return fault("cannot be read from its slot");
            }
            continue;
        }
        if !own.is_use() && !own.is_def() {
            if own != operand {
                return fault("has changed");
            }
            continue;
        }
        let register = operand.register;
        let is_met = match own.constraint {
            Constraint::Class(class) => {
                environment.registers.class(class).members.contains(register)
                    && !environment.units(register).overlaps(forbidden)
            }
            Constraint::Fixed(fixed) => register == fixed,
            Constraint::Tied(tied) => {
                given[usize::from(tied)].is_use() && register == given[usize::from(tied)].register
            }
            Constraint::Next => {
                register.0 == given[index - 1].register.0 + 1 && !environment.units(register).overlaps(forbidden)
            }
        };
        if !is_met || own.role != operand.role {
            return fault(&format!("is in {register:?}, against {:?}", own.constraint));
        }
        if own.is_def() {
            let units = environment.units(register);
            if units.overlaps(written) {
                return fault("overlaps another result");
            }
            written |= units;
            let tied = tied_use(index, before, instruction);
            let uses = given.iter().enumerate().filter(|&(other, operand)| operand.is_use() && Some(other) != tied);
            if own.role == Role::EarlyDef
                && uses.into_iter().any(|(_, used)| environment.units(used.register).overlaps(units))
            {
                return fault("is written early, over a use");
            }
        }
    }
    Ok(())
}

/// The use that a definition is tied to, by itself or as a member of a tuple.
fn tied_use(index: usize, function: &Function, instruction: &Instruction) -> Option<usize> {
    let operands = function.operands(instruction);
    let head = operands[..=index].iter().rposition(|operand| operand.constraint != Constraint::Next)?;
    match operands[head].constraint {
        Constraint::Tied(tied) => Some(usize::from(tied) + index - head),
        _ => None,
    }
}
