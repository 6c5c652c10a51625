//! The names inside one function. A name may be used before it is defined.

use indexmap::IndexMap;
use kerf_ir::Position;
use rustc_hash::FxBuildHasher;

use super::lexer::{Name, Token};
use crate::llvm::Ty;
use crate::lower::{Label, Lowering, Operand};
use crate::{Result, fail};

#[derive(Clone, Copy, Default)]
enum Local {
    #[default]
    Unseen,
    Value(Operand),
    /// A placeholder for a value that has been used, first at this position, and not yet defined.
    Awaited(Operand, Position),
    Block(Label),
}

#[derive(Default)]
pub(super) struct Locals<'a> {
    numbered: Vec<Local>,
    /// The numbers from here on are too sparse for `numbered`.
    dense_limit: u64,
    /// In the order in which they are met, so that those in use are close together.
    named: IndexMap<Name<'a>, Local, FxBuildHasher>,
    /// The number of the next value or block that has no name.
    next_number: u64,
    awaited: usize,
}

impl<'a> Locals<'a> {
    /// Starts on a function of `size` bytes.
    pub fn reset(&mut self, size: usize) {
        self.numbered.clear();
        self.named.clear();
        // Clearing costs as much as the table is large.
        self.named.shrink_to(size);
        (self.dense_limit, self.next_number, self.awaited) = (size as u64, 0, 0);
    }

    #[inline]
    fn entry(&mut self, name: &Token<'a>) -> &mut Local {
        match name.number() {
            Some(number) => self.numbered_entry(number),
            None => self.named.entry(name.name()).or_default(),
        }
    }

    #[inline]
    fn numbered_entry(&mut self, number: u64) -> &mut Local {
        if number < self.numbered.len() as u64 {
            &mut self.numbered[number as usize]
        } else {
            self.distant_entry(number)
        }
    }

    #[inline(never)]
    fn distant_entry(&mut self, number: u64) -> &mut Local {
        if number >= self.dense_limit {
            return self.named.entry(Name::Number(number)).or_default();
        }
        self.numbered.resize(self.dense_limit.min(number + 32) as usize, Local::Unseen);
        &mut self.numbered[number as usize]
    }

    /// The entry that a definition fills: that of its name, or else of the next number.
    #[inline]
    fn defined_entry(&mut self, name: Option<&Token<'a>>) -> &mut Local {
        let number = match name.map(|name| (name, name.number())) {
            Some((name, None)) => return self.entry(name),
            Some((_, Some(number))) => number,
            None => self.next_number,
        };
        self.next_number = number + 1;
        self.numbered_entry(number)
    }

    /// The value called `name`, which must have type `ty`.
    #[inline]
    pub fn value(&mut self, name: &Token<'a>, ty: Ty, lowering: &mut Lowering) -> Result<Operand> {
        match self.entry(name) {
            Local::Value(operand) if operand.ty == ty => Ok(*operand),
            _ => self.undefined_value(name, ty, lowering),
        }
    }

    /// The value called `name`, if it has been defined. Asking is no use of it.
    pub fn defined_value(&mut self, name: &Token<'a>) -> Option<Operand> {
        if let Local::Value(operand) = *self.entry(name) { Some(operand) } else { None }
    }

    fn undefined_value(&mut self, name: &Token<'a>, ty: Ty, lowering: &mut Lowering) -> Result<Operand> {
        lowering.use_placeholder();
        match *self.entry(name) {
            Local::Value(operand) | Local::Awaited(operand, _) => {
                lowering.types.expect(operand.ty, ty, name.position).map(|()| operand)
            }
            Local::Block(_) => name.fail("is a block, not a value"),
            Local::Unseen => {
                let placeholder = lowering.placeholder(ty)?;
                *self.entry(name) = Local::Awaited(placeholder, name.position);
                self.awaited += 1;
                Ok(placeholder)
            }
        }
    }

    #[inline]
    pub fn define_value(
        &mut self,
        name: Option<&Token<'a>>,
        operand: Operand,
        position: Position,
        lowering: &mut Lowering,
    ) -> Result<()> {
        match std::mem::replace(self.defined_entry(name), Local::Value(operand)) {
            Local::Unseen => Ok(()),
            Local::Awaited(placeholder, first_use) => {
                lowering.types.expect(operand.ty, placeholder.ty, first_use)?;
                lowering.resolve(placeholder, operand);
                self.awaited -= 1;
                Ok(())
            }
            Local::Value(_) => fail(position, "a value of this name is already defined"),
            Local::Block(_) => fail(position, "this name is already that of a block"),
        }
    }

    #[inline]
    pub fn label(&mut self, name: &Token<'a>, lowering: &mut Lowering) -> Result<Label> {
        as_label(self.entry(name), name.position, lowering)
    }

    /// The label of a block that starts at `position`.
    pub fn defined_label(
        &mut self,
        name: Option<&Token<'a>>,
        position: Position,
        lowering: &mut Lowering,
    ) -> Result<Label> {
        as_label(self.defined_entry(name), position, lowering)
    }

    /// Gives the entry block its name or number. Only a `blockaddress` can have used that so far.
    pub fn name_entry_block(&mut self, name: Option<&Token<'a>>, label: Label, position: Position) -> Result<()> {
        match std::mem::replace(self.defined_entry(name), Local::Block(label)) {
            Local::Unseen => Ok(()),
            Local::Block(_) => fail(position, "the entry block has no address"),
            _ => fail(position, "this name is that of a value, not a block"),
        }
    }

    /// Refuses the first use of a value that is never defined.
    pub fn check_all_defined(&self) -> Result<()> {
        if self.awaited == 0 {
            return Ok(());
        }
        let uses = self.numbered.iter().chain(self.named.values()).filter_map(|local| match local {
            Local::Awaited(_, position) => Some(*position),
            _ => None,
        });
        fail(uses.min().expect("an awaited value has a use"), "this value is never defined")
    }
}

#[inline]
fn as_label(entry: &mut Local, position: Position, lowering: &mut Lowering) -> Result<Label> {
    match *entry {
        Local::Block(label) => Ok(label),
        Local::Unseen => {
            let label = lowering.new_label(position);
            *entry = Local::Block(label);
            Ok(label)
        }
        _ => fail(position, "this name is that of a value, not a block"),
    }
}
