//! The builder legalizes each operation as it is given: it folds it, appends it, expands it or splits it.
//!
//! Its methods take `&self`, so that a recipe can nest them and read like the identity that it states.

mod constant;
mod control;
mod fold;
mod intrinsic;
mod memory;
mod shorthand;
mod stack;
mod watch;
mod words;

use std::cell::{Cell as Shared, Ref, RefCell, RefMut};

use kerf_ir::{Error, Function, FunctionFlags, Global, Inst, Op, Position, Slot, Span, Type, Value};
use kerf_target::Cell;

use crate::contract::{Action, CellIndex, INSTRUCTION_COST};
use crate::operation::{Operation, Results};
use crate::parts::{List, Location, Padding, Parts};
use crate::{Contract, Options, expand, split};

pub(crate) use constant::Operand;
pub(crate) use memory::Address;
pub(crate) use stack::StackPlan;

/// Deeper than any chain of splits and expansions can be.
const MAX_DEPTH: u32 = 200;

/// How many instructions are searched for one that can be used again.
const RECENT: usize = 48;

/// What a recipe emitted.
#[derive(Debug, Default)]
pub(crate) struct Recording {
    /// The cost of its legal instructions, calls and loops.
    pub cost: u32,
    /// The cells that were not legal, once for each use.
    pub cells: Vec<(Cell, CellIndex)>,
}

/// Appends legal instructions to a function.
pub(crate) struct Builder<'a> {
    pub contract: &'a Contract,
    pub options: Options,
    /// The attributes of the function.
    pub flags: FunctionFlags,
    /// Where a refusal points.
    position: Position,
    /// The slot in which calls put arguments, once there is one.
    outgoing: Shared<Option<Slot>>,
    pub stack: StackPlan,
    function: RefCell<&'a mut Function>,
    /// The parts of values that have several.
    pool: RefCell<&'a mut Vec<Value>>,
    recording: Option<RefCell<Recording>>,
    error: RefCell<Option<Error>>,
    depth: Shared<u32>,
    /// The instruction of the input that is being legalized, and the one that the refusal is for.
    source: Shared<Option<Value>>,
    culprit: Shared<Option<Value>>,
    /// Only if there are hooks to run or steps to note.
    watch: Option<Box<watch::Watch>>,
}

impl<'a> Builder<'a> {
    pub fn new(contract: &'a Contract, options: Options, function: &'a mut Function, pool: &'a mut Vec<Value>) -> Self {
        Self {
            contract,
            options,
            flags: FunctionFlags::empty(),
            position: Position::default(),
            outgoing: Shared::default(),
            stack: StackPlan::fixed(contract),
            function: RefCell::new(function),
            pool: RefCell::new(pool),
            recording: None,
            error: RefCell::default(),
            depth: Shared::default(),
            source: Shared::default(),
            culprit: Shared::default(),
            watch: (!contract.hooks.is_empty()).then(Box::default),
        }
    }

    /// Takes on the attributes of the function to build.
    pub fn enter(&mut self, global: &Global) {
        self.flags = global.function().map(|function| function.flags).unwrap_or_default();
        self.options.optimize &= !self.flags.contains(FunctionFlags::UNOPTIMIZED);
        self.position = global.position;
    }

    /// The first refusal, if there was one.
    pub fn finish(self) -> Result<(), Error> {
        self.error.into_inner().map_or(Ok(()), Err)
    }

    /// The same, placed at the instruction of `input` that it is for.
    pub fn finish_function(self, input: &Function) -> Result<(), Error> {
        let position = self.culprit.get().and_then(|culprit| input.position_of(culprit));
        self.finish().map_err(|error| Error { position: position.unwrap_or(error.position), ..error })
    }

    /// Makes this a builder that notes cells instead of expanding them.
    pub fn recording(self) -> Self {
        Self { recording: Some(RefCell::default()), watch: None, ..self }
    }

    pub fn is_recording(&self) -> bool {
        self.recording.is_some()
    }

    /// What was emitted, unless something was refused.
    pub fn into_recording(self) -> Option<Recording> {
        self.recording.filter(|_| self.error.borrow().is_none()).map(RefCell::into_inner)
    }

    /// Counts time that a recipe's instructions do not show, in cheap instructions.
    pub fn charge(&self, instructions: u32) {
        self.add_cost(instructions * INSTRUCTION_COST);
    }

    #[inline]
    fn add_cost(&self, cost: u32) {
        if let Some(recording) = &self.recording {
            recording.borrow_mut().cost += cost;
        }
    }

    /// Fails the function. Building goes on, with values that mean nothing.
    #[cold]
    pub fn refuse(&self, message: impl Into<String>) {
        if self.error.borrow().is_none() {
            self.culprit.set(self.source.get());
        }
        self.refuse_at(self.position, message);
    }

    #[cold]
    pub fn refuse_at(&self, position: Position, message: impl Into<String>) {
        self.error.borrow_mut().get_or_insert_with(|| Error::new(position, message));
    }

    /// Fails the function, and gives stand-ins for an operation's results.
    #[cold]
    pub fn refuse_operation(&self, operation: &Operation, message: String) -> Results {
        self.refuse(message);
        let undef = |ty| if ty == Type::VOID { Parts::NONE } else { self.undef(ty) };
        (undef(operation.ty), undef(operation.second))
    }

    /// Whether the function should be small rather than fast.
    pub fn wants_small_code(&self) -> bool {
        self.flags.contains(FunctionFlags::SMALL)
    }

    #[inline]
    pub fn function(&self) -> Ref<'_, Function> {
        Ref::map(self.function.borrow(), |function| &**function)
    }

    #[inline]
    pub fn function_mut(&self) -> RefMut<'_, Function> {
        RefMut::map(self.function.borrow_mut(), |function| &mut **function)
    }

    /// Legalizes an operation.
    pub fn emit(&self, operation: &Operation) -> Results {
        if let Some(watch) = &self.watch {
            return self.emit_watched(watch, operation);
        }
        debug_assert!(
            operation.args.iter().all(|arg| arg.count <= 1 || !self.contract.is_register(arg.ty)),
            "an operand of `{}` has a register type, but is split",
            operation.op.name()
        );
        let depth = self.depth.replace(self.depth.get() + 1);
        assert!(depth < MAX_DEPTH, "a split or expansion leads back to `{}` on {}", operation.op.name(), operation.ty);
        let shortcut = fold::fold(self, operation).or_else(|| expand::shortcut(self, operation));
        let results = shortcut.unwrap_or_else(|| match self.contract.cell_of(operation) {
            Some((cell, index)) => self.emit_cell(operation, cell, index),
            None => split::split(self, operation),
        });
        self.depth.set(depth);
        results
    }

    /// Legalizes an operation with one result.
    #[inline]
    pub fn op(&self, op: Op, ty: Type, operands: &[Parts]) -> Parts {
        self.emit(&Operation::new(op, ty, operands)).0
    }

    fn emit_cell(&self, operation: &Operation, cell: Cell, index: CellIndex) -> Results {
        if let Some(cost) = self.legal_cost(operation, index) {
            self.add_cost(cost);
            return self.push(operation);
        }
        if let Some(recording) = &self.recording {
            recording.borrow_mut().cells.push((cell, index));
            return self.push(operation);
        }
        if let Action::Expand { recipe, .. } = self.contract.planned(cell, index) {
            let recipe = expand::recipes(cell).nth(recipe.into()).expect("a plan names a recipe").run;
            return recipe(self, operation).unwrap_or_else(|| panic!("the plan for `{cell}` declines an instance"));
        }
        self.refuse(format!("{} has no instruction for `{cell}`", self.contract.description.name));
        self.push(operation)
    }

    #[inline]
    fn legal_cost(&self, operation: &Operation, index: CellIndex) -> Option<u32> {
        if let Action::Legal { cost } = self.contract.action(index)
            && !operation.leaves_space_zero()
        {
            return Some(cost);
        }
        let last = operation.operands().last().and_then(|&last| self.known(last));
        self.contract.instance_cost(index, last, operation.data)
    }

    /// Whether the selector takes an operation as it stands.
    pub fn takes(&self, operation: &Operation) -> bool {
        self.contract.cell_of(operation).is_some_and(|(_, index)| self.legal_cost(operation, index).is_some())
    }

    /// Appends an operation if the selector takes it as it stands.
    pub fn push_if_legal(&self, operation: &Operation) -> Option<Results> {
        let (_, index) = self.contract.cell_of(operation)?;
        self.add_cost(self.legal_cost(operation, index)?);
        Some(self.push(operation))
    }

    /// Appends an operation that the legalizer cannot do without, and so refuses the function if it is not legal.
    pub fn emit_primitive(&self, operation: &Operation) -> Parts {
        let missing = || {
            let (machine, name) = (self.contract.description.name, operation.op.name());
            let ty = operation.types().find(|ty| ty.is_vector()).unwrap_or(operation.ty);
            self.refuse(format!("{machine} has no instruction for `{name}` on {ty}"));
            if operation.ty == Type::VOID { Parts::NONE } else { self.undef(operation.ty) }
        };
        self.push_if_legal(operation).map_or_else(missing, |(result, _)| result)
    }

    /// Appends an operation that reads or writes a mask register. A machine that has those owes the rule.
    pub fn on_masks(&self, operation: &Operation) -> Parts {
        let [first, second, third] = operation.args.map(|operand| operand.ty);
        let cell = self.contract.cell(operation.op, operation.form, [operation.ty, Type::VOID, first, second, third]);
        let last = operation.operands().last().and_then(|&last| self.known(last));
        if !self.contract.takes(cell, last, operation.data) {
            self.refuse(format!("{} has no instruction for `{cell}`", self.contract.description.name));
        }
        self.charge(1);
        self.push(operation).0
    }

    pub fn primitive(&self, op: Op, ty: Type, operands: &[Parts]) -> Parts {
        self.emit_primitive(&Operation::new(op, ty, operands))
    }

    /// Appends an operation as it stands, but with a constant on the right.
    pub fn push(&self, operation: &Operation) -> Results {
        let Operation { op, form, flags, data, ty, second, args } = *operation;
        let inst = Inst { op, form, flags, data, ty, args: args.map(Parts::value), ..Inst::new(op, ty, &[]) };
        let first = self.push_inst(inst);
        let further = if second == Type::VOID { Parts::NONE } else { self.push_result(second) };
        (if ty == Type::VOID { Parts::NONE } else { Parts::single(ty, first) }, further)
    }

    /// Appends a legal instruction, in its canonical form.
    pub fn push_inst(&self, inst: Inst) -> Value {
        self.push_inst_inline(inst)
    }

    /// The same without a call, for the short way that most instructions take.
    #[inline(always)]
    pub fn push_inst_inline(&self, mut inst: Inst) -> Value {
        let mut function = self.function_mut();
        fold::canonicalize(self.contract, &mut function, &mut inst);
        function.push(inst)
    }

    /// The nearest of the block's last few instructions that `is_same` accepts. Lanes are often moved alike for several
    /// results.
    pub fn recent(&self, is_same: impl Fn(&Function, Value) -> bool) -> Option<Parts> {
        let function = self.function();
        let last = function.order.iter().rev().take(if self.options.optimize { RECENT } else { 0 });
        let mut in_block = last.take_while(|&&value| !function[value].op.is_terminator());
        in_block.find(|&&value| is_same(&function, value)).map(|&value| Parts::single(function.ty(value), value))
    }

    /// Gives the last instruction a further result.
    pub fn push_result(&self, ty: Type) -> Parts {
        Parts::single(ty, self.function_mut().push_result(ty))
    }

    /// Appends an instruction that takes a list of registers, and returns its results.
    pub fn push_list(
        &self,
        inst: Inst,
        operands: impl IntoIterator<Item = Parts>,
        results: impl IntoIterator<Item = Type>,
    ) -> List {
        let (mut function, mut types) = (self.function_mut(), results.into_iter());
        let list = Span::push(&mut function.lists, operands.into_iter().map(Parts::value));
        let ty = types.next();
        let first =
            function.push(Inst::with_list(inst.op, ty.unwrap_or(Type::VOID), list).data(inst.data).flags(inst.flags));
        let further = types.map(|ty| Parts::single(ty, function.push_result(ty)));
        ty.map(|ty| Parts::single(ty, first)).into_iter().chain(further).collect()
    }

    /// The value made of the given registers. If they are the words of a pair, it is that pair.
    pub fn join(&self, ty: Type, parts: &[Value], padding: Padding) -> Parts {
        if let [only] = parts {
            return Parts::single(ty, *only).relabel(ty, padding);
        }
        if self.contract.is_register(ty) {
            let words: List = parts.iter().map(|&part| Parts::single(self.contract.word, part)).collect();
            return self.pack(ty, &words, padding);
        }
        Parts::split(ty, parts, padding, &mut self.pool.borrow_mut())
    }

    /// Replaces some registers of a split value that shares them with no other.
    pub fn overwrite(&self, value: Parts, first: u32, new: Parts) {
        let Location::Split(places) = value.location() else { unreachable!("{} is split", value.ty) };
        for index in 0..new.count {
            let part = self.part_value(new, index);
            self.pool.borrow_mut()[places.clone()][(first + index) as usize] = part;
        }
    }

    /// One register of a value.
    #[inline]
    pub fn part_value(&self, value: Parts, index: u32) -> Value {
        match value.location() {
            Location::Whole(part) => part,
            Location::Split(places) => self.pool.borrow()[places][index as usize],
        }
    }

    /// One register of a value, as a value of its own type.
    pub fn part(&self, value: Parts, index: u32) -> Parts {
        let part = self.part_value(value, index);
        Parts::single(self.function().ty(part), part)
    }

    /// The registers of a value, each as a value of its own type.
    pub fn parts(&self, value: Parts) -> impl DoubleEndedIterator<Item = Parts> + ExactSizeIterator + Clone {
        (0..value.count).map(move |index| self.part(value, index))
    }

    /// The value made of the registers of the given values.
    pub fn assemble(&self, ty: Type, pieces: impl IntoIterator<Item = Parts>, padding: Padding) -> Parts {
        let mut parts = smallvec::SmallVec::<[Value; 8]>::new();
        for piece in pieces {
            parts.extend((0..piece.count).map(|index| self.part_value(piece, index)));
        }
        self.join(ty, &parts, padding)
    }

    /// The instruction that defines a value of a register type.
    #[inline]
    pub fn definition(&self, value: Parts) -> Option<Inst> {
        (value.count == 1).then(|| self.function()[value.value()]).filter(|inst| inst.ty == value.ty)
    }

    /// An operand of a legal instruction.
    pub fn operand(&self, inst: &Inst, index: usize) -> Parts {
        Parts::single(self.function().ty(inst.args[index]), inst.args[index])
    }
}
