//! Verdicts on what a module of LLVM IR can say. Both readers go by them.

mod attributes;
mod calls;
mod flags;
mod metadata;
mod strings;

pub use attributes::Attribute;
pub use calls::{Bundle, Convention};
pub use flags::ModuleFlag;
pub use metadata::{Attachment, NamedMetadata, Property};
pub use strings::StringAttribute;

/// Every table.
pub const TABLES: [crate::Table; 8] = [
    Attribute::TABLE,
    StringAttribute::TABLE,
    Convention::TABLE,
    Bundle::TABLE,
    Property::TABLE,
    ModuleFlag::TABLE,
    Attachment::TABLE,
    NamedMetadata::TABLE,
];
