//! Runs both sides of a refuted claim on the interpreter, which shares no code with the prover.

use std::fmt::{self, Display, Formatter};

use kerf_ir::interpret::{Datum, Interpreter, Stop};
use kerf_ir::{GlobalId, Program, Type};
use num_bigint::BigUint;

use crate::Claim;

/// Values with the names of their variables.
type Named = Vec<(String, Datum)>;

/// Inputs on which a claim fails, and what the interpreter makes of them.
#[derive(Clone, Debug)]
pub struct Counterexample {
    inputs: Named,
    expected: Result<Named, Stop>,
    actual: Result<Named, Stop>,
    cause: Option<String>,
}

impl Counterexample {
    pub(crate) fn replay(claim: &Claim<'_>, values: Vec<BigUint>) -> Self {
        let run = |program: &Program, calls: bool, shown: &[(GlobalId, Type)]| {
            let mut interpreter = Interpreter::with_program(program)?;
            for (&(id, ty), value) in claim.inputs.iter().zip(&values) {
                interpreter
                    .store
                    .write(interpreter.address(id), &Datum::scalar(Type::int(8 * ty.bytes()), value.clone()))?;
            }
            if calls {
                interpreter.call(&program.bodies[&claim.function], &[])?;
            }
            let read = |&(id, ty): &(GlobalId, Type)| {
                Ok((
                    program.module[id].name.escape_ascii().to_string(),
                    interpreter.store.read(interpreter.address(id), ty)?,
                ))
            };
            shown.iter().map(read).collect::<Result<Named, Stop>>()
        };
        Self {
            inputs: run(claim.source, false, claim.inputs).unwrap_or_default(),
            expected: run(claim.source, true, claim.outputs),
            actual: run(claim.target, true, claim.outputs),
            cause: None,
        }
    }

    /// The same, with what goes wrong said in the place of the interpreter's results.
    pub fn because(self, cause: String) -> Self {
        Self { cause: Some(cause), ..self }
    }

    /// Whether the interpreter sees the difference too. It may not if that needs certain arbitrary bits.
    pub fn is_replayed(&self) -> bool {
        self.expected.is_ok() && self.expected != self.actual
    }
}

impl Display for Counterexample {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.inputs.iter().try_for_each(|(name, value)| writeln!(f, "  {name} = {value:?}"))?;
        if let Some(cause) = &self.cause {
            return write!(f, "  {cause}");
        }
        match (&self.expected, &self.actual) {
            (Err(stop), _) => write!(f, "  the interpreter cannot run the original: {stop}"),
            (_, Err(stop)) => write!(f, "  the interpreter stops: {stop}"),
            (Ok(expected), Ok(actual)) => {
                match expected.iter().zip(actual).find(|(expected, actual)| expected != actual) {
                    Some(((name, expected), (_, actual))) => {
                        write!(f, "  the interpreter gets {name} = {actual:?}, and from the original {expected:?}")
                    }
                    None => write!(f, "  it needs other arbitrary bits than those that the interpreter picks"),
                }
            }
        }
    }
}
