//! How a table is written, and what a look-up in it gives.

use std::fmt;

use crate::Verdict;

/// What to do with a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling<Effect> {
    /// Act on it.
    Honour(Effect),
    /// Pass over it.
    Ignore,
    /// Report it, with this reason.
    Refuse(&'static str),
}

/// Something that Kerf will not do. It prints as the message for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal(String);

impl Refusal {
    /// `noun` says what kind of thing `name` is, as in "attribute".
    #[cold]
    pub fn new(noun: &str, name: &[u8], reason: &str) -> Self {
        Self(format!("the {noun} `{}` is not supported: {reason}", String::from_utf8_lossy(name).escape_debug()))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The rows of a table, for showing them.
#[derive(Clone, Copy, Debug)]
pub struct Table {
    /// Its heading.
    pub title: &'static str,
    /// What else a reader must know, such as what becomes of a name that has no row.
    pub remark: &'static str,
    /// The names that share each verdict.
    pub rows: &'static [(&'static [&'static [u8]], Verdict)],
}

/// Defines a table as the enum of its honoured names. A look-up is a `match`, so it costs nothing at start-up.
macro_rules! table {
    (
        $(#[$doc:meta])*
        $effect:ident {
            title: $title:literal,
            noun: $noun:literal,
            remark: $remark:literal,
            unknown: $unknown:expr,
            honoured { $($variant:ident = $($honoured:literal)|+ => $result:literal,)* }
            harmless { $($($harmless:literal)|+ => $reason:expr,)* }
            refused { $($($refused:literal)|+ => $lack:expr,)* }
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $effect {
            $(#[doc = $result] $variant,)*
        }

        impl $effect {
            /// Every row.
            pub const TABLE: $crate::Table = $crate::Table {
                title: $title,
                remark: $remark,
                rows: &[
                    $((&[$($honoured),+], $crate::Verdict::Honoured($result)),)*
                    $((&[$($harmless),+], $crate::Verdict::Harmless($reason)),)*
                    $((&[$($refused),+], $crate::Verdict::Refused($lack)),)*
                ],
            };

            /// The ruling of the row that has this name.
            #[inline]
            pub fn find(name: &[u8]) -> Option<$crate::Ruling<Self>> {
                Some(match name {
                    $($($honoured)|+ => $crate::Ruling::Honour(Self::$variant),)*
                    $($($harmless)|+ => $crate::Ruling::Ignore,)*
                    $($($refused)|+ => $crate::Ruling::Refuse($lack),)*
                    _ => return None,
                })
            }

            /// What a name asks for, which is nothing if it is harmless.
            #[inline]
            pub fn judge(name: &[u8]) -> Result<Option<Self>, $crate::Refusal> {
                Self::settle(name, Self::find(name))
            }

            /// The same, given what [`find`](Self::find) has found.
            #[inline]
            pub fn settle(name: &[u8], found: Option<$crate::Ruling<Self>>) -> Result<Option<Self>, $crate::Refusal> {
                match found.unwrap_or($unknown) {
                    $crate::Ruling::Honour(effect) => Ok(Some(effect)),
                    $crate::Ruling::Ignore => Ok(None),
                    $crate::Ruling::Refuse(reason) => Err(Self::refusal(name, reason)),
                }
            }

            /// Refuses a name of this table.
            pub fn refusal(name: &[u8], reason: &str) -> $crate::Refusal {
                $crate::Refusal::new($noun, name, reason)
            }
        }
    };
}

pub(crate) use table;

/// The ruling on a name that LLVM 22 would reject too, or that belongs to a later version.
pub(crate) const fn unknown<Effect>() -> Ruling<Effect> {
    Ruling::Refuse("Kerf does not know it")
}

// The reasons that several tables give.
pub(crate) const OPTIMIZER: &str = "only the optimizer acts on it";
pub(crate) const PROMISE: &str = "it is a promise about the program, and code that does not rely on it is right too";
pub(crate) const PERMISSION: &str = "it permits float results that are less exact, and exact ones are right too";
pub(crate) const SPEED: &str = "it bears only on speed or size";
pub(crate) const OTHER_FORMATS: &str = "LLVM acts on it only for other targets or object formats";
pub(crate) const NO_POINTER_AUTHENTICATION: &str =
    "Kerf signs only return addresses (`-fptrauth-*`, `-mabi=pauthtest`)";
pub(crate) const NO_KCFI: &str = "Kerf does not check the types of indirect calls (`-fsanitize=kcfi`)";
pub(crate) const NO_MEMORY_TAGS: &str = "Kerf does not tag memory (`-fsanitize=memtag`)";
pub(crate) const NO_RETURN_THUNKS: &str = "Kerf does not return through a thunk (`-mfunction-return=thunk-extern`)";
pub(crate) const NO_XRAY: &str = "Kerf has no XRay sleds (`-fxray-instrument`)";
pub(crate) const NO_SWIFT: &str = "Kerf does not have Swift's conventions (`swiftcall`)";
pub(crate) const NO_COLLECTOR: &str = "Kerf has no stack maps for garbage collection or deoptimization";
pub(crate) const NO_TRAP_FUNCTION: &str = "Kerf traps with an instruction, not a call (`-ftrap-function`)";
