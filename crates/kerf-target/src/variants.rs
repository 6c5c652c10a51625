//! The conventions that single functions and calls ask for. Each is the machine's ABI with some settings changed.

use std::sync::OnceLock;

use kerf_ir::CallingConvention;

use crate::{Convention, Description, Features};

/// A machine's ABI and its variants, each of which is read when it is first used.
#[derive(Clone, Debug)]
pub struct Conventions {
    description: &'static Description,
    features: Features,
    /// The ABI's own convention.
    pub standard: Convention,
    variants: [OnceLock<Option<Box<Convention>>>; CallingConvention::NAMES.len()],
}

impl Conventions {
    /// The variants of `standard`.
    pub fn new(description: &'static Description, features: Features, standard: Convention) -> Self {
        Self { description, features, standard, variants: Default::default() }
    }

    /// The convention that the description gives for `name`, where that is not the standard one.
    #[inline]
    pub fn variant(&self, name: CallingConvention) -> Option<&Convention> {
        if name == CallingConvention::C {
            return None;
        }
        self.variants[name as usize].get_or_init(|| self.read(name)).as_deref()
    }

    /// The convention for `name`, which the machine [has](Self::has).
    #[inline]
    pub fn get(&self, name: CallingConvention) -> &Convention {
        self.variant(name).unwrap_or(&self.standard)
    }

    /// Whether code for this machine can follow a convention. Some only ask for speed, so the standard one serves.
    #[inline]
    pub fn has(&self, name: CallingConvention) -> bool {
        use CallingConvention::{C, Cold, Fast, Scalable, Tail};
        matches!(name, C | Fast | Cold | Tail)
            || name == Scalable && !self.standard.scalable_saved.is_empty()
            || self.variant(name).is_some()
    }

    #[cold]
    fn read(&self, name: CallingConvention) -> Option<Box<Convention>> {
        let mut variants = self.description.variants.iter();
        let text = variants.find(|text| text.name == name.name() && text.requires.holds(self.features))?;
        let changed = self.standard.clone().with(text.settings, &self.description.registers);
        Some(Box::new(changed.expect("conventions are checked on loading")))
    }
}
