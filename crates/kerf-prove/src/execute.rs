//! Runs a function on terms. Paths that meet in a block are merged there, and loops are unrolled up to a bound.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use kerf_ir::{
    Align, Block, Cfg, Dominators, Function, GlobalId, Loops, Op, Passing, Program, SlotKind, Span, Symbol, Value,
};

use crate::bits::{Bits, Terms};
use crate::lane::{Lane, recut};
use crate::libgcc;
use crate::memory::Memory;
use crate::vector::Lanes;

/// More terms than this would take the solver too long to read.
const MAX_TERMS: usize = 1 << 20;
const MAX_CALL_DEPTH: usize = 16;

/// What stands in the way of a proof.
pub type Attempt<T> = Result<T, String>;

/// What poison is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Poison {
    /// A mark that spreads, and that excuses any result.
    Spreads,
    /// Arbitrary bits, as on a machine.
    IsNoise,
}

/// One run of a program.
pub struct Run<'a> {
    pub terms: &'a Terms,
    pub big_endian: bool,
    /// When it has done something without a meaning.
    pub undefined: Bits<'a>,
    /// When it has reached a `trap` or the bound of a loop, so that nothing is known of the rest.
    pub abandoned: Bits<'a>,
    /// Whether it has picked arbitrary bits.
    pub has_chosen: bool,
    program: &'a Program,
    poison: Poison,
    addresses: &'a BTreeMap<GlobalId, u64>,
    /// How often a loop goes round at most.
    bound: u32,
    depth: usize,
}

/// All paths that have reached one point.
#[derive(Clone)]
pub struct State<'a> {
    /// When that point is reached.
    pub guard: Bits<'a>,
    pub memory: Memory<'a>,
    values: Vec<Option<Rc<Lanes<'a>>>>,
    /// How often each loop has gone round since it was entered.
    rounds: BTreeMap<Block, u32>,
}

impl<'a> State<'a> {
    pub fn new(guard: Bits<'a>, memory: Memory<'a>) -> Self {
        Self { guard, memory, values: Vec::new(), rounds: BTreeMap::new() }
    }

    /// After a return, the function's results.
    pub fn results(&self) -> Vec<Lanes<'a>> {
        self.values.iter().flatten().map(|lanes| lanes.to_vec()).collect()
    }

    fn merge(&mut self, other: Self) {
        for (own, theirs) in self.values.iter_mut().zip(other.values) {
            *own = own.take().zip(theirs).map(|(own, theirs)| match own == theirs {
                true => own,
                false => {
                    Rc::new(own.iter().zip(&*theirs).map(|(own, &theirs)| own.or_else(self.guard, theirs)).collect())
                }
            });
        }
        for (own, &theirs) in self.memory.bytes.values_mut().zip(other.memory.bytes.values()) {
            *own = own.or_else(self.guard, theirs);
        }
        for (block, count) in other.rounds {
            self.rounds.entry(block).and_modify(|own| *own = count.max(*own)).or_insert(count);
        }
        self.guard = self.guard | other.guard;
    }
}

/// A call in progress.
struct Frame<'a> {
    function: &'a Function,
    slots: Vec<u64>,
    /// Where the arguments of its calls are on the stack.
    outgoing: u64,
    cfg: Cfg,
    loops: Loops,
    /// The blocks that are reached but not yet run: those in the deepest loop first, and then in order.
    pending: BTreeMap<(Reverse<u32>, u32), State<'a>>,
    returned: Option<State<'a>>,
}

impl<'a> Frame<'a> {
    fn reach(&mut self, block: Block, mut state: State<'a>, arguments: Vec<Lanes<'a>>) {
        self.function
            .params(block)
            .zip(arguments)
            .for_each(|(param, lanes)| state.values[param.index()] = Some(lanes.into()));
        let key = (Reverse(self.loops.depth(block)), self.cfg.rank(block));
        self.pending.remove(&key).into_iter().for_each(|earlier| state.merge(earlier));
        self.pending.insert(key, state);
    }
}

impl<'a> Run<'a> {
    pub fn new(
        terms: &'a Terms,
        program: &'a Program,
        poison: Poison,
        addresses: &'a BTreeMap<GlobalId, u64>,
        bound: u32,
    ) -> Self {
        let (never, big_endian) = (terms.truth(false), program.module.addressing.big_endian);
        Self {
            terms,
            big_endian,
            undefined: never,
            abandoned: never,
            has_chosen: false,
            program,
            poison,
            addresses,
            bound,
            depth: 0,
        }
    }

    pub fn arbitrary(&mut self, width: u32) -> Bits<'a> {
        self.has_chosen = true;
        self.terms.unknown(width)
    }

    /// Arbitrary bits in the place of poison.
    pub fn settled(&mut self, lane: Lane<'a>) -> Lane<'a> {
        if lane.poison.is_zero() {
            lane
        } else {
            Lane::new(lane.poison.choose(self.arbitrary(lane.bits.width), lane.bits))
        }
    }

    fn as_seen(&mut self, lanes: Lanes<'a>) -> Lanes<'a> {
        if self.poison == Poison::Spreads { lanes } else { lanes.into_iter().map(|lane| self.settled(lane)).collect() }
    }

    /// The state after a function has returned. `incoming` is where its arguments on the stack are.
    pub fn call(
        &mut self,
        function: &'a Function,
        mut state: State<'a>,
        arguments: Vec<Lanes<'a>>,
        incoming: u64,
    ) -> Attempt<State<'a>> {
        let top = state.memory.top();
        let mut frame = self.frame(function, &mut state.memory, incoming);
        state.values = vec![None; function.insts.len()];
        frame.reach(Block::ENTRY, state, arguments);
        while let Some(((_, rank), state)) = frame.pending.pop_first() {
            if self.terms.count() > MAX_TERMS {
                return Err("the formula is too large".to_owned());
            }
            let block = frame.cfg.order()[rank as usize];
            self.block(&mut frame, block, state)?;
        }
        let mut state = frame.returned.ok_or("it never returns")?;
        state.memory.bytes.split_off(&top);
        Ok(state)
    }

    fn frame(&mut self, function: &'a Function, memory: &mut Memory<'a>, incoming: u64) -> Frame<'a> {
        let mut allocate = |size, align| memory.allocate((0..size).map(|_| Lane::new(self.arbitrary(8))), align);
        let outgoing = function.slots.iter().filter(|slot| slot.kind == SlotKind::Outgoing).map(|slot| slot.size).max();
        let outgoing = allocate(outgoing.unwrap_or(0), Align::of(128));
        let slots = function.slots.iter().map(|slot| match slot.kind {
            SlotKind::Incoming => incoming,
            SlotKind::Outgoing => outgoing,
            _ => allocate(slot.size, slot.align),
        });
        let (mut cfg, mut dominators, mut loops) = (Cfg::default(), Dominators::default(), Loops::default());
        cfg.compute(function);
        dominators.compute(&cfg);
        loops.compute(&cfg, &dominators);
        Frame { function, slots: slots.collect(), outgoing, cfg, loops, pending: BTreeMap::new(), returned: None }
    }

    fn block(&mut self, frame: &mut Frame<'a>, block: Block, mut state: State<'a>) -> Attempt<()> {
        let function = frame.function;
        for &value in function.body(block) {
            let (inst, args) = (&function[value], function.args(value));
            let args = if matches!(inst.op, Op::Call | Op::TailCall) { &args[1..] } else { args };
            let operands = self.operands(frame, &state, args)?;
            let unmodelled = || {
                format!(
                    "`{}` on {} is not modelled",
                    inst.op.name(),
                    args.first().map_or(inst.ty, |&arg| function.ty(arg))
                )
            };
            let results = match inst.op {
                _ if inst.ty.is_scalable() => return Err(unmodelled()),
                Op::Call => self.call_from(frame, &mut state, value, operands)?,
                Op::Trap => {
                    self.abandoned = self.abandoned | state.guard;
                    return Ok(());
                }
                op if op.is_terminator() => return self.leave(frame, value, state, operands),
                _ if let Some(results) = self.access(&mut state, inst, &operands) => results,
                _ => {
                    let (results, undefined) = self.pure(function, value, &operands).ok_or_else(unmodelled)?;
                    self.undefined = self.undefined | state.guard & undefined;
                    results
                }
            };
            for (result, lanes) in function.results(value).zip(results) {
                state.values[result.index()] = Some(self.as_seen(lanes).into());
            }
        }
        Ok(())
    }

    fn leave(
        &mut self,
        frame: &mut Frame<'a>,
        terminator: Value,
        mut state: State<'a>,
        operands: Vec<Lanes<'a>>,
    ) -> Attempt<()> {
        let (function, inst) = (frame.function, &frame.function[terminator]);
        let conditions = match inst.op {
            Op::Jump => vec![self.terms.truth(true)],
            Op::Branch => {
                self.undefined = self.undefined | state.guard & operands[0][0].poison;
                vec![operands[0][0].bits, !operands[0][0].bits]
            }
            Op::Unreachable => {
                self.undefined = self.undefined | state.guard;
                Vec::new()
            }
            Op::Return => {
                state.values = operands.into_iter().map(|lanes| Some(lanes.into())).collect();
                frame.returned.take().into_iter().for_each(|earlier| state.merge(earlier));
                frame.returned = Some(state);
                return Ok(());
            }
            op => return Err(format!("`{}` is not modelled", op.name())),
        };
        for (edge, condition) in function.edges(inst.block).iter().zip(conditions) {
            let mut taken = State { guard: state.guard & condition, ..state.clone() };
            let rounds = taken.rounds.entry(edge.target).or_default();
            *rounds = if frame.cfg.rank(edge.target) > frame.cfg.rank(inst.block) { 0 } else { *rounds + 1 };
            if *rounds > self.bound {
                self.abandoned = self.abandoned | taken.guard;
            } else if !taken.guard.is_zero() {
                let arguments = self.operands(frame, &taken, function.edge_args(edge))?;
                frame.reach(edge.target, taken, arguments);
            }
        }
        Ok(())
    }

    fn call_from(
        &mut self,
        frame: &Frame<'a>,
        state: &mut State<'a>,
        call: Value,
        operands: Vec<Lanes<'a>>,
    ) -> Attempt<Vec<Lanes<'a>>> {
        let (function, address) = (frame.function, &frame.function[frame.function.args(call)[0]]);
        let name = match (address.op, address.symbol()) {
            (Op::Symbol, Symbol::Runtime(index)) => function.runtime_names[index as usize].clone(),
            (Op::Symbol, Symbol::Global(id)) => String::from_utf8_lossy(&self.program.module[id].name),
            _ => return Err("an indirect call is not modelled".to_owned()),
        };
        let callee = self.program.find(&name).and_then(|id| self.program.bodies.get(&id));
        if callee.is_none() && !self.big_endian {
            let types: Vec<_> = function.results(call).map(|result| function.ty(result)).collect();
            if let Some((results, undefined)) = libgcc::call(&name, &operands.concat(), &types) {
                self.undefined = self.undefined | state.guard & undefined;
                return Ok(results.into_iter().map(|lane| vec![lane]).collect());
            }
        }
        let callee = callee.filter(|_| self.depth < MAX_CALL_DEPTH).ok_or(format!("it calls `{name}`"))?;
        let signature = function.calls[function[call].data as usize].signature;
        let arguments = self.transfer(
            (function, signature.params),
            operands,
            (callee, callee.signature.params),
            callee.params(Block::ENTRY),
        );
        self.depth += 1;
        let after = self.call(callee, State::new(state.guard, state.memory.clone()), arguments, frame.outgoing)?;
        self.depth -= 1;
        let results = self.transfer(
            (callee, callee.signature.results),
            after.results(),
            (function, signature.results),
            function.results(call),
        );
        state.memory = after.memory;
        Ok(results)
    }

    /// What the `receivers` get of values that travel by register, or else in order.
    fn transfer(
        &mut self,
        from: (&Function, Span),
        values: Vec<Lanes<'a>>,
        to: (&Function, Span),
        receivers: impl Iterator<Item = Value>,
    ) -> Vec<Lanes<'a>> {
        let (sent, expected) = (&from.0.passings[from.1.range()], &to.0.passings[to.1.range()]);
        let receive = |(index, (receiver, passing)): (usize, (Value, &Passing))| {
            let ty = to.0.ty(receiver);
            let index = if let Passing::Register(_) = passing {
                sent.iter().position(|own| own == passing)
            } else {
                Some(index)
            };
            let whole = match index.and_then(|index| values.get(index)) {
                Some(lanes) => recut(lanes, lanes[0].bits.width * lanes.len() as u32)[0],
                None => Lane::new(self.arbitrary(ty.bits())),
            };
            recut(&[self.widen(whole, ty.bits())], ty.element_bits())
        };
        receivers.zip(expected).enumerate().map(receive).collect()
    }

    fn operands(&mut self, frame: &Frame<'a>, state: &State<'a>, values: &[Value]) -> Attempt<Vec<Lanes<'a>>> {
        values.iter().map(|&value| self.operand(frame, state, value)).collect()
    }

    fn operand(&mut self, frame: &Frame<'a>, state: &State<'a>, value: Value) -> Attempt<Lanes<'a>> {
        let (function, inst) = (frame.function, &frame.function[value]);
        let number = match (inst.op, inst.symbol()) {
            (Op::Const | Op::BigConst | Op::Undef, _) => function.constant_bits(value).unwrap_or_default(),
            (Op::ConstVector, _) => return Ok(self.operands(frame, state, function.args(value))?.concat()),
            (Op::Slot, _) => frame.slots[inst.data as usize].wrapping_add_signed(inst.immediate()).into(),
            (Op::Symbol, Symbol::Global(id)) if let Some(start) = self.addresses.get(&id) => {
                start.wrapping_add_signed(inst.immediate()).into()
            }
            (Op::Symbol, _) => return Err("the address of a function is not modelled".to_owned()),
            _ => return Ok(state.values[value.index()].as_ref().expect("a definition dominates its uses").to_vec()),
        };
        let lane = Lane::new(self.terms.constant(number, inst.ty.element_bits()));
        Ok(self.as_seen(vec![if inst.op == Op::Undef { lane.spoiled() } else { lane }; inst.ty.lanes() as usize]))
    }
}
