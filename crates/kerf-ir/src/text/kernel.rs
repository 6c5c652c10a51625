//! The line that says how a kernel is launched, such as
//! `kernel @f (pointer space 1 align 4 size 8 align 8 at (0), value size 4 align 4 at (0)) most_in_group 256`.

use std::fmt::{self, Formatter};

use super::line::{Line, Parsed};
use super::{Quoted, write_list};
use crate::{ArgumentKind, Kernel, KernelArgument};

/// Writes what follows the kernel's name.
pub(super) fn write(f: &mut Formatter<'_>, kernel: &Kernel) -> fmt::Result {
    f.write_str(" (")?;
    write_list(f, &kernel.arguments, write_argument)?;
    f.write_str(")")?;
    kernel.most_in_group.iter().try_for_each(|most| write!(f, " most_in_group {most}"))?;
    kernel.group_shape.iter().try_for_each(|[x, y, z]| write!(f, " group_shape {x} {y} {z}"))?;
    f.write_str(if kernel.has_whole_groups { " whole_groups" } else { "" })?;
    kernel.unused_inputs.iter().try_for_each(|input| write!(f, " unused {}", Quoted(input)))?;
    writeln!(f)
}

fn write_argument(f: &mut Formatter<'_>, argument: &KernelArgument) -> fmt::Result {
    match argument.kind {
        ArgumentKind::Value => f.write_str("value")?,
        ArgumentKind::Object => f.write_str("object")?,
        ArgumentKind::Pointer { space, align } => write!(f, "pointer space {space} align {}", align.bytes())?,
    }
    write!(f, " size {} align {} at (", argument.size, argument.align.bytes())?;
    write_list(f, &argument.leaves, |f, offset| write!(f, "{offset}"))?;
    f.write_str(")")
}

pub(super) fn parse(line: &mut Line) -> Parsed<Kernel> {
    Ok(Kernel {
        arguments: line.parenthesized(argument)?,
        most_in_group: line.after("most_in_group", Line::number)?,
        group_shape: line.after("group_shape", |line| Ok([line.number()?, line.number()?, line.number()?]))?,
        has_whole_groups: line.eat("whole_groups"),
        unused_inputs: std::iter::from_fn(|| line.eat("unused").then(|| line.bytes().map(Box::from)))
            .collect::<Parsed<_>>()?,
    })
}

fn argument(line: &mut Line) -> Parsed<KernelArgument> {
    let start = line.clone();
    let kind = match line.known(Some, "a kind of argument")? {
        "value" => ArgumentKind::Value,
        "object" => ArgumentKind::Object,
        "pointer" => {
            ArgumentKind::Pointer { space: line.expect("space").and_then(|()| line.space())?, align: line.align()? }
        }
        _ => return start.expected("`value`, `object` or `pointer`"),
    };
    let (size, align) = (line.size()?, line.align()?);
    line.expect("at")?;
    Ok(KernelArgument { kind, size, align, leaves: line.parenthesized(Line::number)? })
}
