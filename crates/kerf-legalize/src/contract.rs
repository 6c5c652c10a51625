//! What one machine with one set of features takes as it stands, as tables that are cheap to ask.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use kerf_ir::{Align, Domain, Memory, Op, Term, Type};
use kerf_target::{
    Cell, Class, Convention, Conventions, Description, Features, FrameRules, Instances, Legal, Platform, RegisterSet,
    ShuffleForm,
};
use rustc_hash::FxHashMap;

use crate::hook::Hook;
use crate::operation::Operation;

/// The agreement between the legalizer and the selector for one machine, feature set and convention.
///
/// Making one only fills a table from the description. Plans are worked out when a cell is first met, and come out
/// the same in any order and on any thread.
#[derive(Debug)]
pub struct Contract {
    pub(crate) description: &'static Description,
    pub(crate) features: Features,
    pub(crate) convention: Convention,
    pub(crate) conventions: Conventions,
    pub(crate) frame: FrameRules,
    /// The widest integer that one register holds.
    pub(crate) word: Type,
    pub(crate) pointer: Type,
    /// Whether the registers that hold vectors are those that hold words.
    pub(crate) has_vectors_in_words: bool,
    pub(crate) hooks: &'static [Hook],
    /// What follows the names of Kerf's own routines.
    pub(crate) routine_suffix: String,
    /// The register types, the narrowest first.
    types: Vec<(Type, Class)>,
    /// The types that mask registers hold. No value is laid out in those, but cells may mention them.
    masks: Vec<Type>,
    /// The index of each of `types`.
    type_indices: FxHashMap<Type, u32>,
    /// The same for the narrow integers, by width.
    integer_indices: [Option<u8>; 65],
    /// A bit for each width of integer whose loads and stores are legal at any alignment.
    plain_accesses: u128,
    /// Where each operation's cells are in `actions`.
    rows: Vec<Row>,
    /// A packed [`Action`] for each cell.
    actions: Vec<AtomicU32>,
    /// The cells of which only some instances are legal, in the order of their indices.
    instances: Vec<(CellIndex, Legal)>,
    shuffles: OnceLock<Vec<&'static ShuffleForm>>,
}

/// A cell's place in the contract's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CellIndex(u32);

/// What happens to a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// It is not legal, and has not been met yet.
    Unplanned,
    /// The selector takes it.
    Legal { cost: u32 },
    /// It is expanded by the recipe with this index. Every cell that the recipe needs costs less.
    Expand { recipe: u8, cost: u32 },
    /// No recipe leads to legal cells.
    Missing,
}

/// The cost of one cheap instruction. A plan costs one more than what it emits.
pub(crate) const INSTRUCTION_COST: u32 = 16;
/// The highest cost that an action can hold.
pub(crate) const MAX_COST: u32 = (1 << 24) - 1;

impl Action {
    fn pack(self) -> u32 {
        match self {
            Action::Unplanned => 0,
            Action::Legal { cost } => 1 | cost << 8,
            Action::Missing => 2,
            Action::Expand { recipe, cost } => (u32::from(recipe) + 3) | cost << 8,
        }
    }

    #[inline]
    fn unpack(word: u32) -> Self {
        match word as u8 {
            0 => Action::Unplanned,
            1 => Action::Legal { cost: word >> 8 },
            2 => Action::Missing,
            tag => Action::Expand { recipe: tag - 3, cost: word >> 8 },
        }
    }

    /// What the cell costs in the end, if that is known.
    pub fn cost(self) -> Option<u32> {
        match self {
            Action::Legal { cost } | Action::Expand { cost, .. } => Some(cost),
            Action::Unplanned | Action::Missing => None,
        }
    }
}

/// How to find one operation's cells.
#[derive(Clone, Copy, Debug)]
struct Row {
    start: u32,
    /// How far apart the cells of two values of `T` are, and of `U`. Zero if it has no such variable.
    strides: [u32; 2],
    /// Where `T` and `U` are among the two results and three operands.
    places: [u8; 2],
}

impl Contract {
    /// The contract of a machine.
    pub fn new(description: &'static Description, features: Features, convention: Convention) -> Self {
        let available =
            description.types.iter().filter(|entry| entry.requires.holds(features) && !entry.ty.is_uniform());
        let mut types: Vec<_> = available.map(|entry| (entry.ty, entry.class)).collect();
        types.sort_by_key(|&(ty, _)| (ty.bits(), ty));
        types.dedup_by_key(|&mut (ty, _)| ty);
        let is_mask =
            |&mut (ty, _): &mut (Type, Class)| ty.is_vector() && !ty.is_scalable() && ty.element() == Type::I1;
        let masks: Vec<_> = types.extract_if(.., is_mask).map(|(ty, _)| ty).collect();
        let is_word = |&&(ty, class): &&(Type, Class)| {
            ty.is_int() && !ty.is_vector() && description.registers.class(class).width == 1
        };
        let word = types.iter().rfind(is_word).expect("a description has an integer type").0;
        let index_of = |bits| types.iter().position(|(ty, _)| ty.to_raw() == bits as u64).map(|index| index as u8);
        let (rows, cells) = lay_out_rows((types.len() + masks.len()) as u32);
        let mut contract = Self {
            description,
            features,
            conventions: Conventions::new(description, features, convention.clone()),
            frame: FrameRules::new(description.frame, features),
            convention,
            word,
            pointer: description.addressing.pointer,
            has_vectors_in_words: false,
            hooks: &[],
            routine_suffix: String::new(),
            type_indices: types.iter().map(|&(ty, _)| ty).zip(0..).collect(),
            integer_indices: std::array::from_fn(index_of),
            plain_accesses: 0,
            types,
            masks,
            rows,
            actions: (0..cells).map(|_| AtomicU32::new(0)).collect(),
            instances: Vec::new(),
            shuffles: OnceLock::new(),
        };
        let vector = contract.vectors().next();
        contract.has_vectors_in_words = vector.is_some_and(|vector| contract.class(vector) == contract.class(word));
        contract.mark_legal_cells();
        let is_plain = |&ty: &Type| {
            contract.platform().unaligned_access && contract.has(Op::Load, ty) && contract.has(Op::Store, ty)
        };
        contract.plain_accesses =
            contract.integers().filter(is_plain).fold(0, |set, ty| set | 1u128.unbounded_shl(ty.bits()));
        contract
    }

    /// The same with a target's hooks. The first that does not decline an operation does it.
    pub fn with_hooks(self, hooks: &'static [Hook]) -> Self {
        Self { hooks, ..self }
    }

    /// The same, where the names of [Kerf's own routines](crate::routine) end in `suffix`, which starts with a dot.
    /// The linker keeps one routine of each name, so each way to compile them needs its own.
    pub fn with_routine_suffix(self, suffix: String) -> Self {
        Self { routine_suffix: suffix, ..self }
    }

    /// What follows the names of Kerf's own routines.
    pub fn routine_suffix(&self) -> &str {
        &self.routine_suffix
    }

    fn mark_legal_cells(&mut self) {
        for legal in self.description.legal.iter().filter(|legal| legal.requires.holds(self.features)) {
            let Some(index) = self.index_with_masks(legal.cell) else { continue };
            let cost = u32::from(legal.cost) * INSTRUCTION_COST;
            if legal.instances != Instances::All {
                self.instances.push((index, *legal));
            } else if self.action(index).cost().is_none_or(|known| cost < known) {
                self.set_action(index, Action::Legal { cost });
            }
        }
        self.instances.sort_by_key(|&(index, legal)| (index, legal.cost));
        for &(ty, class) in &self.types {
            self.mark_free(Op::Freeze, ty, Type::VOID);
            for &(other, other_class) in &self.types {
                if class == other_class && ty.bits() == other.bits() && !self.is_spread(ty) {
                    self.mark_free(Op::Bitcast, ty, other);
                }
            }
        }
    }

    /// Whether a scalable type leaves gaps between its lanes.
    pub(crate) fn is_spread(&self, ty: Type) -> bool {
        ty.is_scalable() && self.scalables().any(|other| other.bits() > ty.bits())
    }

    fn mark_free(&self, op: Op, ty: Type, other: Type) {
        let index = self.index(Cell { op, ty, other, form: 0 }).expect("the types are register types");
        self.set_action(index, Action::Legal { cost: 0 });
    }

    /// The machine.
    pub fn description(&self) -> &'static Description {
        self.description
    }

    /// The features that code may use.
    pub fn features(&self) -> Features {
        self.features
    }

    /// The calling convention.
    pub fn convention(&self) -> &Convention {
        &self.convention
    }

    pub(crate) fn platform(&self) -> &Platform {
        &self.convention.platform
    }

    pub(crate) fn is_big_endian(&self) -> bool {
        self.description.addressing.big_endian
    }

    #[inline(always)]
    fn type_index(&self, ty: Type) -> Option<u32> {
        match self.integer_indices.get(ty.to_raw() as usize) {
            Some(index) => index.map(u32::from),
            None => self.other_type_index(ty),
        }
    }

    #[inline(never)]
    fn other_type_index(&self, ty: Type) -> Option<u32> {
        self.type_indices.get(&ty).copied()
    }

    /// Whether a register holds `ty`.
    #[inline]
    pub fn is_register(&self, ty: Type) -> bool {
        self.type_index(ty).is_some()
    }

    /// Whether a mask register holds `ty`.
    pub(crate) fn is_mask_register(&self, ty: Type) -> bool {
        self.masks.contains(&ty)
    }

    #[inline]
    pub(crate) fn has_mask_registers(&self) -> bool {
        !self.masks.is_empty()
    }

    /// The narrowest mask with at least `bits` lanes that one of these registers holds.
    pub(crate) fn mask_in(&self, registers: RegisterSet, bits: u32) -> Option<Type> {
        let is_held = |&ty: &Type| {
            let mut classes = self.description.types.iter().filter(|entry| entry.ty == ty).map(|entry| entry.class);
            ty.lanes() >= bits && classes.any(|class| self.description.registers.class(class).units.overlaps(registers))
        };
        self.masks.iter().copied().find(is_held)
    }

    /// Whether a register that holds `ty` may not hold just any bits: `i1` is 0 or 1, and others may be kept extended.
    pub(crate) fn is_kept_extended(&self, ty: Type) -> bool {
        ty == Type::I1 || self.description.types.iter().any(|own| own.is_extended && own.ty == ty)
    }

    /// The registers that hold `ty`.
    pub(crate) fn class(&self, ty: Type) -> Option<Class> {
        self.type_index(ty).map(|index| self.types[index as usize].1)
    }

    /// The register types, the narrowest first.
    pub(crate) fn types(&self) -> impl DoubleEndedIterator<Item = Type> + Clone {
        self.types.iter().map(|&(ty, _)| ty)
    }

    /// The integers above `i1` that one register holds, the narrowest first.
    pub(crate) fn integers(&self) -> impl DoubleEndedIterator<Item = Type> + Clone {
        self.types().filter(|&ty| ty.is_int() && !ty.is_vector() && ty != Type::I1 && ty.bits() <= self.word.bits())
    }

    /// The fixed vectors that a register holds, the narrowest first.
    pub(crate) fn vectors(&self) -> impl DoubleEndedIterator<Item = Type> + Clone {
        self.types().filter(|ty| ty.is_vector() && !ty.is_scalable())
    }

    /// The scalable vectors that a register holds, masks included.
    pub(crate) fn scalables(&self) -> impl Iterator<Item = Type> {
        self.types().filter(|ty| ty.is_scalable())
    }

    /// The families of shuffles that the selector takes.
    pub(crate) fn shuffles(&self) -> impl Iterator<Item = &'static ShuffleForm> {
        let is_taken = |form: &&ShuffleForm| form.requires.holds(self.features) && self.is_register(form.ty);
        self.shuffles.get_or_init(|| self.description.shuffles.iter().filter(is_taken).collect()).iter().copied()
    }

    /// The index of a cell, unless it mentions a type that no register holds.
    #[inline(always)]
    pub(crate) fn index(&self, cell: Cell) -> Option<CellIndex> {
        self.index_by(cell, |ty| self.type_index(ty))
    }

    /// The same for a cell that may mention the types of mask registers.
    pub(crate) fn index_with_masks(&self, cell: Cell) -> Option<CellIndex> {
        let of_mask =
            |ty| self.masks.iter().position(|&mask| mask == ty).map(|index| (self.types.len() + index) as u32);
        self.index_by(cell, |ty| self.type_index(ty).or_else(|| of_mask(ty)))
    }

    #[inline(always)]
    fn index_by(&self, cell: Cell, type_index: impl Fn(Type) -> Option<u32>) -> Option<CellIndex> {
        let row = &self.rows[cell.op as usize];
        let offset = |ty, stride| if stride == 0 { Some(0) } else { Some(type_index(ty)? * stride) };
        let offsets = offset(cell.ty, row.strides[0])? + offset(cell.other, row.strides[1])?;
        Some(CellIndex(row.start + offsets + u32::from(cell.form)))
    }

    /// The cell that an operation with these results and operands would be.
    #[inline]
    pub(crate) fn cell(&self, op: Op, form: u8, types: [Type; 5]) -> Cell {
        let [ty, other] = self.rows[op as usize].places.map(|place| types.get(usize::from(place)).copied());
        Cell { op, ty: ty.unwrap_or(Type::VOID), other: other.unwrap_or(Type::VOID), form }
    }

    /// The cell of an operation, unless one of its operands or results has no register type.
    #[inline]
    pub(crate) fn cell_of(&self, operation: &Operation) -> Option<(Cell, CellIndex)> {
        let [first, second, third] = &operation.args;
        let types = [operation.ty, operation.second, first.ty, second.ty, third.ty];
        if !types.iter().all(|&ty| ty == Type::VOID || self.is_register(ty)) {
            return None;
        }
        let cell = self.cell(operation.op, operation.form, types);
        Some((cell, self.index(cell)?))
    }

    #[inline]
    pub(crate) fn action(&self, index: CellIndex) -> Action {
        Action::unpack(self.actions[index.0 as usize].load(Ordering::Relaxed))
    }

    pub(crate) fn set_action(&self, index: CellIndex, action: Action) {
        self.actions[index.0 as usize].store(action.pack(), Ordering::Relaxed);
    }

    /// Whether the selector takes every instance of a cell.
    #[inline(always)]
    pub fn is_legal(&self, cell: Cell) -> bool {
        self.index(cell).is_some_and(|index| matches!(self.action(index), Action::Legal { .. }))
    }

    /// Whether the selector takes an operation that has one type variable and no form.
    #[inline]
    pub(crate) fn has(&self, op: Op, ty: Type) -> bool {
        self.is_legal(Cell { op, ty, other: Type::VOID, form: 0 })
    }

    /// Whether `ty` is an integer whose loads and stores are legal at any alignment.
    #[inline]
    pub(crate) fn has_plain_accesses(&self, ty: Type) -> bool {
        ty.to_raw() < 128 && self.plain_accesses >> ty.to_raw() & 1 != 0
    }

    /// Whether a select costs more than one instruction, so that several on one condition should share a branch.
    pub(crate) fn selects_by_branch(&self, ty: Type) -> bool {
        !self.is_one_instruction(Op::Select, ty)
    }

    /// The integer of two words, if one instruction loads or stores it at an address with this alignment.
    pub(crate) fn movable_pair(&self, align: Align) -> Option<Type> {
        let pair = Type::int(2 * self.word.bits());
        let is_aligned = align.bytes() >= pair.bytes().into();
        (is_aligned && self.is_one_instruction(Op::Load, pair) && self.is_one_instruction(Op::Store, pair))
            .then_some(pair)
    }

    pub(crate) fn is_one_instruction(&self, op: Op, ty: Type) -> bool {
        let index = self.index(Cell { op, ty, other: Type::VOID, form: 0 });
        index.is_some_and(|index| matches!(self.action(index), Action::Legal { cost: ..=INSTRUCTION_COST }))
    }

    /// The cost of the instance of a cell with this constant last operand and this data, if a rule selects it.
    pub(crate) fn instance_cost(&self, index: CellIndex, last_operand: Option<i64>, data: u32) -> Option<u32> {
        let contains = |set: u64, number: i64| (0..64).contains(&number) && set >> number & 1 != 0;
        let start = self.instances.partition_point(|&(other, _)| other < index);
        let mut candidates = self.instances[start..].iter().take_while(|&&(other, _)| other == index);
        let found = candidates.find(|(_, legal)| match legal.instances {
            Instances::Spaces(first, last) => {
                let Memory { space, source_space, .. } = Memory::unpack(data);
                (first..=last).contains(&space) && source_space == space
            }
            _ if Memory::leaves_space_zero(legal.cell.op, data) => false,
            Instances::All => true,
            Instances::LastOperand(set) => last_operand.is_some_and(|number| contains(set, number)),
            Instances::Data(set) => contains(set, data.into()),
        });
        found.map(|(_, legal)| u32::from(legal.cost) * INSTRUCTION_COST)
    }

    /// Whether the selector takes an instance of a cell.
    pub fn takes(&self, cell: Cell, last_operand: Option<i64>, data: u32) -> bool {
        self.index_with_masks(cell).is_some_and(|index| {
            matches!(self.action(index), Action::Legal { .. }) && !Memory::leaves_space_zero(cell.op, data)
                || self.instance_cost(index, last_operand, data).is_some()
        })
    }
}

/// Gives each operation a row of cells, and returns the rows and the number of cells.
fn lay_out_rows(types: u32) -> (Vec<Row>, u32) {
    let mut cells = 0;
    let rows = Op::ALL.iter().map(|op| {
        let info = op.info();
        let place = |term| {
            let result = info.results.iter().position(|&other| other == term);
            let operand = info.operands.iter().position(|&other| other == term).map(|index| index + 2);
            result.or(operand).map_or(u8::MAX, |place| place as u8)
        };
        let start = cells;
        let mut size = info.form.names().len().max(1) as u32;
        let mut strides = [0; 2];
        for (stride, _) in strides.iter_mut().zip(info.domains).filter(|&(_, domain)| domain != Domain::None) {
            *stride = size;
            size *= types;
        }
        cells += size;
        Row { start, strides, places: [Term::T, Term::U].map(place) }
    });
    (rows.collect(), cells)
}
