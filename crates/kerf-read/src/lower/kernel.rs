//! The arguments of a kernel, as the host lays them out.

use kerf_ir::{ArgumentKind, KernelArgument};

use super::Lowering;
use crate::Result;
use crate::llvm::{Ty, ValueAttributes, Wish};

impl Lowering<'_> {
    #[cold]
    pub(super) fn declare_kernel(
        &mut self,
        result: Ty,
        parameters: impl Iterator<Item = (Ty, ValueAttributes)>,
        is_variadic: bool,
    ) -> Result<()> {
        if result != Ty::VOID || is_variadic {
            return self.fail("a kernel has no result, and is not variadic");
        }
        let arguments =
            parameters.map(|(ty, attributes)| self.kernel_argument(ty, attributes)).collect::<Result<_>>()?;
        self.wishes.push(Wish::Arguments(arguments));
        Ok(())
    }

    fn kernel_argument(&mut self, ty: Ty, attributes: ValueAttributes) -> Result<KernelArgument> {
        let footprint = self.types.sized(attributes.by_reference.unwrap_or(ty), self.position)?;
        let (kind, align) = match attributes.by_reference {
            _ if attributes.by_value.is_some() => return self.fail("a kernel's argument cannot be `byval`"),
            Some(_) => (ArgumentKind::Object, attributes.align.unwrap_or(footprint.align)),
            None if ty.is_pointer() && !ty.leaf.is_vector() => (
                ArgumentKind::Pointer { space: ty.space(), align: attributes.align.unwrap_or_default() },
                footprint.align,
            ),
            None => (ArgumentKind::Value, footprint.align),
        };
        self.flatten_type(ty)?;
        let leaves = self.leaves.iter().map(|&(_, offset)| offset).collect();
        Ok(KernelArgument { kind, size: footprint.size, align, leaves })
    }
}
