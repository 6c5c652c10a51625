//! Mutable variables, which become SSA values once all blocks are known.
//!
//! Reading a variable that its block has not set gives a stand-in for the value on entry. At the end, each stand-in
//! becomes the value that its block's one predecessor leaves, or a parameter if the predecessors disagree. This is the
//! algorithm of Braun and others, with a work list in place of recursion.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::{Builder, USUAL_BLOCKS};
use crate::{Block, Cfg, Function, Inst, Op, Span, Type, Value, id};

id! {
    /// A mutable variable of a [`Builder`].
    Local
}

/// What a variable holds on entry to a block.
#[derive(Clone, Copy)]
struct StandIn {
    value: Value,
    block: Block,
    variable: Local,
}

#[derive(Default)]
pub(super) struct Variables {
    /// The zero that each starts as.
    zeros: Vec<Value>,
    /// What each holds at the end of a block, as far as that has been built.
    latest: FxHashMap<(Block, Local), Value>,
    stand_ins: Vec<StandIn>,
}

impl Builder {
    /// A new variable. It holds zero until it is set.
    #[track_caller]
    pub fn variable(&mut self, ty: Type) -> Local {
        let ty = if self.is_value_type(ty) { ty } else { self.pointer };
        if self.variables.zeros.is_empty() {
            self.variables.latest.reserve(3 * USUAL_BLOCKS);
            self.variables.stand_ins.reserve(USUAL_BLOCKS);
        }
        self.variables.zeros.push(self.function.new_constant(ty, 0));
        Local::new(self.variables.zeros.len() - 1)
    }

    #[track_caller]
    fn type_of_variable(&mut self, variable: Local) -> Type {
        let zero = match self.variables.zeros.get(variable.index()) {
            Some(&zero) => zero,
            None => self.misuse("this variable belongs to another function"),
        };
        self.ty(zero)
    }

    /// Gives a variable a value, from here on.
    #[track_caller]
    pub fn set(&mut self, variable: Local, value: Value) {
        let (expected, found) = (self.type_of_variable(variable), self.ty(value));
        self.require(expected == found, format_args!("a variable of type `{expected}` is set to a `{found}`"));
        self.require(!self.is_ended(), "a variable is set after its block's terminator; switch to another");
        self.variables.latest.insert((self.current, variable), value);
    }

    /// What a variable holds here.
    #[track_caller]
    pub fn get(&mut self, variable: Local) -> Value {
        let (ty, block) = (self.type_of_variable(variable), self.current);
        *self.variables.latest.entry((block, variable)).or_insert_with(|| {
            let value = self.function.define(Inst { block, ..Inst::new(Op::Param, ty, &[]) });
            self.variables.stand_ins.push(StandIn { value, block, variable });
            value
        })
    }

    pub(super) fn resolve_variables(&mut self) {
        if self.variables.stand_ins.is_empty() {
            return;
        }
        thread_local!(static CFG: Cell<Cfg> = Cell::default());
        let mut cfg = CFG.try_with(Cell::take).unwrap_or_default();
        cfg.compute(&self.function);
        let mut variables = std::mem::take(&mut self.variables);
        variables.stand_ins.iter().for_each(|stand_in| retire(&mut self.function[stand_in.value]));
        let mut aliases = Aliases(Vec::with_capacity(2 * self.function.insts.len()));
        aliases.0.extend((0..self.function.insts.len()).map(Value::new));
        let mut merges = variables.find_merges(&cfg, &mut aliases);
        merges.drop_trivial(&mut aliases);

        let mut added = vec![&[][..]; self.blocks.len()];
        let mut renamed: Vec<_> = (0..aliases.0.len()).map(Value::new).collect();
        for own in merges.all.chunk_by(|first, second| first.stand_in.block == second.stand_in.block) {
            added[own[0].stand_in.block.index()] = own;
            self.add_params(own, &variables.zeros, &mut renamed);
        }
        let mut resolve = |value| renamed[aliases.find(value).index()];
        for index in 0..self.function.order.len() {
            let inst = self.function.order[index];
            self.function.args_mut(inst).iter_mut().for_each(|operand| *operand = resolve(*operand));
        }
        for block in self.function.block_ids() {
            let leaving = |variable: Local| match cfg.is_reachable(block) {
                true => variables.latest[&(block, variable)],
                false => variables.zeros[variable.index()],
            };
            pass_arguments(&mut self.function, block, &added, leaving, &mut resolve);
        }
        _ = CFG.try_with(|kept| kept.set(cfg));
    }

    /// Gives a block further parameters. All must be consecutive, so its own are made anew.
    fn add_params(&mut self, merges: &[Merge], zeros: &[Value], renamed: &mut [Value]) {
        let (block, first) = (merges[0].stand_in.block, self.function.insts.len());
        let own = self.function.params(block);
        let added = merges.iter().map(|merge| (merge.stand_in.value, zeros[merge.stand_in.variable.index()]));
        for (replaced, example) in own.clone().map(|param| (param, param)).chain(added) {
            renamed[replaced.index()] =
                self.function.define(Inst { block, ..Inst::new(Op::Param, self.ty(example), &[]) });
        }
        own.for_each(|param| retire(&mut self.function[param]));
        self.function.blocks[block.index()].params = Span::new(first, self.function.insts.len());
    }
}

/// Makes a value that nothing will use harmless.
fn retire(inst: &mut Inst) {
    *inst = Inst::new(Op::Undef, inst.ty, &[]);
}

/// Rewrites the arguments of a block's edges, and adds those for the parameters that each target has gained.
fn pass_arguments(
    function: &mut Function,
    block: Block,
    added: &[&[Merge]],
    leaving: impl Fn(Local) -> Value,
    mut resolve: impl FnMut(Value) -> Value,
) {
    let Function { blocks, edges, lists, .. } = function;
    for edge in &mut edges[blocks[block.index()].edges.range()] {
        if let merges @ [_, ..] = added[edge.target.index()] {
            let start = lists.len();
            lists.extend_from_within(edge.args.range());
            lists.extend(merges.iter().map(|merge| leaving(merge.stand_in.variable)));
            edge.args = Span::new(start, lists.len());
        }
        lists[edge.args.range()].iter_mut().for_each(|argument| *argument = resolve(*argument));
    }
}

/// For each value, one that it equals. Those past the function's own are stand-ins that no instruction names.
struct Aliases(Vec<Value>);

impl Aliases {
    fn find(&mut self, mut value: Value) -> Value {
        while self.0[value.index()] != value {
            let parent = self.0[value.index()];
            self.0[value.index()] = self.0[parent.index()];
            value = parent;
        }
        value
    }

    fn add(&mut self) -> Value {
        self.0.push(Value::new(self.0.len()));
        Value::new(self.0.len() - 1)
    }
}

/// A stand-in of a block with several predecessors.
struct Merge {
    stand_in: StandIn,
    /// What each of those leaves, in [`Merges::incoming`].
    incoming: Span,
    /// Its block's place in reverse post-order, and then its variable, as one number to sort by.
    order: u64,
}

struct Merges {
    /// In reverse post-order of their blocks.
    all: Vec<Merge>,
    incoming: Vec<Value>,
}

impl Variables {
    /// Follows each stand-in back to where its variable is set.
    fn find_merges(&mut self, cfg: &Cfg, aliases: &mut Aliases) -> Merges {
        let (mut all, mut incoming) = (Vec::with_capacity(USUAL_BLOCKS), Vec::with_capacity(2 * USUAL_BLOCKS));
        while let Some(stand_in @ StandIn { value, block, variable }) = self.stand_ins.pop() {
            let mut leaving = |block| {
                *self.latest.entry((block, variable)).or_insert_with(|| {
                    let value = aliases.add();
                    self.stand_ins.push(StandIn { value, block, variable });
                    value
                })
            };
            match cfg.predecessors(block) {
                [] => aliases.0[value.index()] = self.zeros[variable.index()],
                &[only] => aliases.0[value.index()] = leaving(only),
                several => {
                    let incoming = Span::push(&mut incoming, several.iter().map(|&block| leaving(block)));
                    let order = u64::from(cfg.rank(block)) << u32::BITS | u64::from(variable.0);
                    all.push(Merge { stand_in, incoming, order });
                }
            }
        }
        all.sort_unstable_by_key(|merge| merge.order);
        Merges { all, incoming }
    }
}

impl Merges {
    /// Drops those that get only one value beside themselves. A round settles one level of loops.
    fn drop_trivial(&mut self, aliases: &mut Aliases) {
        let mut count = usize::MAX;
        while self.all.len() < count {
            count = self.all.len();
            self.all.retain(|Merge { stand_in, incoming, .. }| {
                let values = self.incoming[incoming.range()].iter().map(|&value| aliases.find(value));
                let mut others = values.filter(|&value| value != stand_in.value);
                let only = others.next().filter(|&first| others.all(|other| other == first));
                only.inspect(|&only| aliases.0[stand_in.value.index()] = only).is_none()
            });
        }
    }
}
