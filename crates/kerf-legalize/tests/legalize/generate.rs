//! Random functions around one operation. They follow from the table of operations, and the verifier says which make
//! sense, so a new operation is covered without a word here.

use fastrand::Rng;
use kerf_ir::{
    ANY_LANE, Align, Block, DataKind, Domain, Effect, Flags, Function, Inst, IntPredicate, Memory, Op, Ordering,
    Passing, SlotData, SlotKind, Span, Stage, Term, Type, Value, Verifier,
};

use crate::values;

/// How often types are drawn before an operation is taken to have none that suit it.
const ATTEMPTS: usize = 4000;
/// The parameters of a function, of which operands use as many as they need.
const MAX_PARAMS: usize = 8;
/// The largest vector, in pointers, which keeps narrow machines quick to interpret.
const MAX_VECTOR_WORDS: u32 = 10;

pub fn needs_libm(op: Op) -> bool {
    (Op::Sin..=Op::PowI).contains(&op)
}

/// Whether an operation computes from its operands and from plain memory alone.
pub fn is_self_contained(op: Op) -> bool {
    use Op::*;
    let info = op.info();
    let is_pure =
        matches!(info.effect, Effect::Pure | Effect::Commutative | Effect::Traps) && info.domains[0] != Domain::None;
    let has_lists = info.operands == [Term::List] || info.results == [Term::List];
    let accesses = info.data == DataKind::Memory && info.domains[0] != Domain::None;
    (is_pure || accesses) && !has_lists && info.stage == Stage::Input && !matches!(op, AnyExt | RotateCarry)
}

/// A function that does `op` on suitable types, and returns its results and any memory that it touched. With
/// `is_scalable`, it works on scalable vectors if the operation can.
pub fn function(rng: &mut Rng, op: Op, pointer: Type, is_scalable: bool) -> Function {
    let is_atomic = (Op::AtomicLoad..=Op::CompareExchange).contains(&op);
    let is_scalable = is_scalable && !is_atomic && !matches!(op, Op::Shuffle | Op::VScale);
    let attempt = |_| {
        let function = Generator::new(rng, pointer).finish(op, is_scalable)?;
        Verifier::default().verify(&function, pointer, Stage::Input).is_ok().then_some(function)
    };
    (0..ATTEMPTS).find_map(attempt).unwrap_or_else(|| panic!("no types suit `{}`", op.name()))
}

struct Generator<'a> {
    rng: &'a mut Rng,
    pointer: Type,
    function: Function,
    params: usize,
    /// The memory that the operation accesses, and what it holds.
    memory: Option<(Value, Type)>,
}

impl<'a> Generator<'a> {
    fn new(rng: &'a mut Rng, pointer: Type) -> Self {
        let mut function = Function::default();
        function.new_block();
        function.start_block(Block::ENTRY, [Type::I8; MAX_PARAMS]);
        Self { rng, pointer, function, params: 0, memory: None }
    }

    fn push(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.function.push(Inst::new(op, ty, operands))
    }

    fn param(&mut self, ty: Type) -> Value {
        self.params += 1;
        self.function.insts[self.params - 1].ty = ty;
        Value::new(self.params - 1)
    }

    fn constant(&mut self, ty: Type) -> Value {
        if !ty.is_vector() || ty.is_scalable() || self.rng.bool() {
            return self.function.new_big_constant(ty, &values::lane(self.rng, ty));
        }
        let lanes: Vec<_> = (0..ty.lanes()).map(|_| self.constant(ty.element())).collect();
        let list = self.function.list(&lanes);
        self.function.define(Inst::with_list(Op::ConstVector, ty, list))
    }

    /// An operand that arrives in one of the ways that leave different things in its padding.
    fn operand(&mut self, ty: Type) -> Value {
        let other = ty.with_element(values::element(self.rng, Domain::Int));
        match self.rng.u8(..10) {
            0 | 1 => self.constant(ty),
            2 if ty.is_vector() => {
                let scalar = self.param(ty.element());
                self.push(Op::Splat, ty, &[scalar])
            }
            3..=6 if ty.element() == Type::I1 => {
                let operands = [self.param(other), self.param(other)];
                self.function
                    .push(Inst::new(Op::ICmp, ty, &operands).form(self.rng.u8(..IntPredicate::ALL.len() as u8)))
            }
            3..=5 if ty.is_int() && other != ty => {
                let extension = if self.rng.bool() { Op::ZExt } else { Op::SExt };
                let source = self.param(other);
                self.push(if other.bits() > ty.bits() { Op::Trunc } else { extension }, ty, &[source])
            }
            _ => self.param(ty),
        }
    }

    /// An operand that is mostly below `limit`, so that the result is not poison.
    fn operand_below(&mut self, ty: Type, limit: u32) -> Value {
        if self.rng.bool() {
            return self.function.new_constant(ty, self.rng.u32(..limit).into());
        }
        let operands = [self.operand(ty), self.function.new_constant(ty, i64::from(limit.next_power_of_two()) - 1)];
        self.push(Op::And, ty, &operands)
    }

    /// The address of a slot that holds a `ty`.
    fn address(&mut self, ty: Type) -> Value {
        let slot = self.function.new_slot(SlotData {
            kind: if ty.is_scalable() { SlotKind::Scalable } else { SlotKind::Local },
            size: ty.bytes().next_multiple_of(8).into(),
            align: Align::of(16),
        });
        let operands = [self.param(ty), self.function.slot_address(self.pointer, slot, 0)];
        self.function.push(Inst::new(Op::Store, Type::VOID, &operands).data(Memory::plain(Align::of(16)).pack()));
        self.memory = Some((operands[1], ty));
        operands[1]
    }

    /// The addresses of lanes of a slot that holds a `ty`.
    fn addresses(&mut self, ty: Type) -> Value {
        let (pointers, slot) = (ty.with_element(self.pointer), self.address(ty));
        let indices = self.operand_below(pointers, 1 << ty.lanes().ilog2());
        let size = self.function.new_constant(pointers, ty.element().bytes().into());
        let operands = [self.push(Op::Splat, pointers, &[slot]), self.push(Op::Mul, pointers, &[indices, size])];
        self.push(Op::Add, pointers, &operands)
    }

    /// `U` is drawn to suit `T` in one of the ways in which operations relate them.
    fn other_type(&mut self, t: Type, domain: Domain) -> Type {
        let element = values::element(self.rng, domain);
        let lanes = values::any_type(self.rng, Domain::Int).lanes();
        match self.rng.u8(..6) {
            _ if domain == Domain::None => Type::VOID,
            0 => t.element(),
            1 => t.vector(lanes),
            2 if t.bits().is_multiple_of(element.bits()) => element.vector(t.bits() / element.bits()),
            2 | 3 if domain == Domain::Any => Type::int(t.bits()),
            3 => element,
            _ => t.with_element(element),
        }
    }

    fn data(&mut self, op: Op, t: Type, u: Type) -> Option<u32> {
        let is_atomic = (Op::AtomicLoad..=Op::CompareExchange).contains(&op);
        Some(match op.info().data {
            DataKind::Memory if is_atomic => {
                let memory = Memory { ordering: Ordering::Sequential, ..Memory::plain(Align::of(t.bytes().into())) };
                let fits = (8..=self.pointer.bits()).contains(&t.bits()) && t.bits().is_power_of_two();
                (fits && (self.pointer != Type::I16 || t.bits() == 8)).then_some(memory.pack())?
            }
            DataKind::Memory if op > Op::Store && !t.element_bits().is_multiple_of(8) => return None,
            DataKind::Memory if op > Op::Store => Memory::plain(Align::default()).pack(),
            DataKind::Memory => Memory::plain(Align::of(1 << self.rng.u8(..5))).pack(),
            DataKind::Mask => self.mask(t.lanes(), u.lanes()),
            DataKind::Number if op == Op::IsFpClass => self.rng.u32(..1024),
            DataKind::Number if op == Op::ExtractVector => self.rng.u32(..3) * t.lanes(),
            DataKind::Number if op == Op::InsertVector => self.rng.u32(..3) * u.lanes(),
            DataKind::Number => self.rng.u32(..=t.element_bits()),
            _ => 0,
        })
    }

    /// A mask that is random, or has a stride as those of real code do.
    fn mask(&mut self, length: u32, each: u32) -> u32 {
        let (limit, start, stride) = (each << self.rng.u8(..2), self.rng.u32(..2 * each), self.rng.u32(..6));
        let entry = |lane| match stride {
            _ if self.rng.u8(..16) == 0 => ANY_LANE,
            0..=2 => (start + lane * stride) % limit,
            3 => lane / 2 % each + lane % 2 * each,
            _ => self.rng.u32(..limit),
        };
        Span::push(&mut self.function.masks, (0..length).map(entry)).start
    }

    fn finish(mut self, op: Op, is_scalable: bool) -> Option<Function> {
        use Op::*;
        let info = op.info();
        let mut t = values::any_type(self.rng, info.domains[0]);
        let is_indexed = matches!(op, Gather | Scatter);
        let mut u = if is_indexed { t.with_element(self.pointer) } else { self.other_type(t, info.domains[1]) };
        if u.lanes() > 64 || t.is_vector() && t.bits().max(u.bits()) > MAX_VECTOR_WORDS * self.pointer.bits() {
            return None;
        }
        if is_scalable {
            let scale = |ty: Type| if ty.is_vector() { ty.scalable(ty.lanes()) } else { ty };
            // The piece of a scalable vector may be a fixed one.
            let keeps_piece = self.rng.bool();
            t = if op == ExtractVector && keeps_piece { t } else { scale(t) };
            u = if op == InsertVector && keeps_piece { u } else { scale(u) };
            (t.is_scalable() || u.is_scalable()).then_some(())?;
        }
        if op == Bitcast && self.rng.bool() {
            (t, u) = (u, t);
        }
        // Not every bit pattern is a number of the x87 format.
        if op == Bitcast && t.element() == Type::F80 || op == PowI && u.bits() > 32 {
            return None;
        }
        // A remainder takes a round for each step of the exponent, which is slow to interpret on many words.
        if op == FRem && t.bits() > 2 * self.pointer.bits() {
            return None;
        }
        let (pointer, data) = (self.pointer, self.data(op, t, u)?);
        let resolve = |term: &Term| term.resolve(t, u, pointer);
        let operand = |(index, term): (usize, &Term)| match term {
            Term::Pointer if info.data == DataKind::Memory => self.address(t),
            Term::U if is_indexed => self.addresses(t),
            Term::Pointer | Term::I32 => self.operand_below(resolve(term), t.lanes()),
            _ if index == 1 && matches!(op, Shl | LShr | AShr | UShlSat | SShlSat) => {
                self.operand_below(t, t.element_bits())
            }
            _ => self.operand(resolve(term)),
        };
        let operands: Vec<_> = info.operands.iter().enumerate().map(operand).collect();
        let form = self.rng.u8(..info.form.names().len().max(1) as u8);
        let flags = if matches!(op, UDiv | SDiv) && self.rng.u8(..4) == 0 { Flags::EXACT } else { Flags::empty() };
        let first = self.function.push(
            Inst::new(op, info.results.first().map_or(Type::VOID, resolve), &operands)
                .form(form)
                .data(data)
                .flags(flags),
        );
        info.results.iter().skip(1).for_each(|term| _ = self.function.push_result(resolve(term)));
        let results = self.function.results(first).collect();
        Some(self.close(results))
    }

    /// Returns the results as they are, and extended, which shows whether their padding is what it is taken for.
    fn close(mut self, mut results: Vec<Value>) -> Function {
        if let Some((address, ty)) = self.memory {
            results.push(
                self.function.push(Inst::new(Op::Load, ty, &[address]).data(Memory::plain(Align::of(16)).pack())),
            );
        }
        if let Some(&first) = results.first().filter(|&&first| self.function.ty(first).is_int()) {
            let ty = self.function.ty(first);
            let wide = ty.with_element(Type::int((ty.element_bits() + 1).next_multiple_of(8 << self.rng.u8(..3))));
            let op = if self.rng.bool() { Op::ZExt } else { Op::SExt };
            results.push(self.push(op, wide, &[first]));
        }
        let mut function = self.function;
        function.result_types = results.iter().map(|&result| function.ty(result)).collect();
        function.signature.params = Span::push(&mut function.passings, [Passing::Plain; MAX_PARAMS]);
        function.signature.results = Span::push(&mut function.passings, results.iter().map(|_| Passing::Plain));
        let list = function.list(&results);
        function.push(Inst::with_list(Op::Return, Type::VOID, list));
        function
    }
}
