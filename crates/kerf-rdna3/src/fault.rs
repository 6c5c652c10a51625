//! What is wrong with a code object or with a run of it.

use std::fmt;

/// A broken rule of the machine or of its ABI.
#[derive(Clone, PartialEq, Eq)]
pub struct Fault {
    /// The instruction at fault, if one is.
    pub place: Option<Place>,
    /// The rule that was broken, and how.
    pub reason: String,
}

/// Where an instruction is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The function that holds it.
    pub function: String,
    /// Its address in the code object, as `llvm-objdump` shows it.
    pub address: u64,
}

pub(crate) type Result<T> = std::result::Result<T, Fault>;

/// Returns a fault with a formatted reason. A caller that knows the place adds it.
macro_rules! fail {
    ($($reason:tt)*) => {
        return Err($crate::Fault::from(format!($($reason)*)))
    };
}
pub(crate) use fail;

impl Fault {
    pub(crate) fn at(self, function: &str, address: u64) -> Self {
        Self { place: Some(Place { function: function.to_owned(), address }), ..self }
    }
}

impl From<String> for Fault {
    fn from(reason: String) -> Self {
        Self { place: None, reason }
    }
}

impl From<object::Error> for Fault {
    fn from(error: object::Error) -> Self {
        format!("bad ELF file: {error}").into()
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Some(Place { function, address }) => write!(formatter, "at {address:#x} in `{function}`: {}", self.reason),
            None => formatter.write_str(&self.reason),
        }
    }
}

/// The same as `Display`, so that a test's `unwrap` reads well.
impl fmt::Debug for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Fault {}
