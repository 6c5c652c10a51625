//! Where the stack protector's word is: where the system keeps it, unless the module says otherwise.

use kerf_ir::{CodeModel, StackGuardChoice};
use kerf_target::{GuardBase, StackGuard};
use kerf_verdict::machine::Guard;

use super::Machine;

const GS_SPACE: u16 = 256;
const FS_SPACE: u16 = 257;
/// The offset in the segment, on a system that has none of its own.
const SEGMENT_OFFSET: i32 = 40;

impl Machine {
    pub(super) fn stack_guard(&self, choice: &StackGuardChoice, code_model: CodeModel) -> StackGuard {
        let of_system = match self.environment.system.guard(self.name()) {
            Guard::Refused(reason) => return StackGuard::Refused(reason.to_owned()),
            Guard::Thread(offset) => Some(offset),
            Guard::Global => None,
        };
        let place = choice.place.as_deref().unwrap_or(if of_system.is_some() { "tls" } else { "global" });
        let (register, offset) = (choice.register.as_deref(), choice.offset.or(of_system));
        let variable = |space| choice.symbol.clone().map(|name| StackGuard::Variable { name: name.into(), space });
        let in_segment =
            |space| variable(space).unwrap_or(StackGuard::Fixed { offset: offset.unwrap_or(SEGMENT_OFFSET), space });
        match (place, self.description().identity.guard_base, register) {
            ("global", ..) => variable(0).unwrap_or_default(),
            ("tls", GuardBase::Segment, None) if code_model == CodeModel::Kernel => in_segment(GS_SPACE),
            ("tls", GuardBase::Segment, None | Some("fs")) => in_segment(FS_SPACE),
            ("tls", GuardBase::Segment, Some("gs")) => in_segment(GS_SPACE),
            ("tls", _, None) | ("tls", GuardBase::ThreadPointer, Some("tp")) if choice.symbol.is_none() => {
                StackGuard::Thread(offset.unwrap_or(0))
            }
            ("sysreg", GuardBase::SystemRegister, Some(name)) => {
                StackGuard::SystemRegister { intrinsic: name.to_ascii_lowercase(), offset: choice.offset.unwrap_or(0) }
            }
            _ => StackGuard::Refused(format!(
                "`{}` does not have `-mstack-protector-guard={}` with this register or symbol",
                self.name(),
                place.escape_debug()
            )),
        }
    }
}
