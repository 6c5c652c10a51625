//! Walks the decision trees of rules, operands and sequences.

use kerf_ir::Op;
use kerf_target::program::{Action, Branch, Builtin, Emission, Folding, Local, Query, Selection, Term, Test, Tree};
use smallvec::SmallVec;

use crate::{Line, Selector};

/// The most registers and fields of an instruction, an operand or a sequence.
const MAX_PARTS: usize = Line::MAX_REGISTERS + Line::MAX_FIELDS;

type Values = SmallVec<[i64; MAX_PARTS]>;

/// One walk of a tree.
struct Walk<'s, 'a> {
    selector: &'s mut Selector<'a>,
    locals: &'s mut [i64],
}

fn selection(selector: &Selector) -> &'static Selection {
    selector.instruction_set().selection.expect("an instruction set that is evaluated has its trees")
}

pub(crate) fn select(selector: &mut Selector, op: Op, root: i64) -> bool {
    let rules = &selection(selector).operations[op as usize];
    let (ty, [first, second, third]) = (selector.root_type(root, rules.type_source), selector.args(root));
    let tree = match op {
        Op::Intrinsic => selection(selector).intrinsics.get(selector.data(root) as usize),
        _ => rules.trees.iter().find(|(known, _)| *known == ty).map(|(_, tree)| tree),
    };
    tree.is_some_and(|tree| run(selector, tree, &[root, first, second, third], &mut []))
}

pub(crate) fn operand(selector: &mut Selector, index: u16, value: i64, parts: &mut [i64]) {
    run(selector, &selection(selector).operands[usize::from(index)].tree, &[value], parts);
}

pub(crate) fn sequence(selector: &mut Selector, index: u16, argument: i64) -> Option<i64> {
    let (sequence, mut result) = (&selection(selector).sequences[usize::from(index)], [0]);
    run(selector, &sequence.tree, &[argument][..sequence.arguments.min(1).into()], &mut result);
    (sequence.results > 0).then_some(result[0])
}

/// Says whether a branch of the tree has acted.
fn run(selector: &mut Selector, tree: &Tree, given: &[i64], results: &mut [i64]) -> bool {
    let mut locals = SmallVec::<[i64; 64]>::from_elem(0, tree.locals.into());
    locals[..given.len()].copy_from_slice(given);
    let mut walk = Walk { selector, locals: &mut locals };
    let Some(terms) = walk.branches(tree.branches) else { return false };
    results.iter_mut().zip(terms).for_each(|(result, term)| *result = walk.value(term));
    true
}

impl Walk<'_, '_> {
    fn branches(&mut self, branches: &[Branch]) -> Option<&'static [Term]> {
        branches.iter().find_map(|branch| match branch {
            Branch::Test(test, inner) => self.test(test).and_then(|()| self.branches(inner)),
            Branch::Act(actions, results) => {
                actions.iter().for_each(|action| self.act(action));
                Some(*results)
            }
        })
    }

    #[inline]
    fn get(&self, local: Local) -> i64 {
        self.locals[usize::from(local.0)]
    }

    #[inline]
    fn test(&mut self, test: &Test) -> Option<()> {
        let (answer, local) = match *test {
            Test::Fold(value, op, folding, first) => {
                let operands = match folding {
                    Folding::Plain => self.selector.fold(self.get(value), op),
                    Folding::Address => self.selector.fold_address(self.get(value), op),
                    Folding::Volatile => self.selector.fold_volatile(self.get(value)),
                };
                return operands.map(|operands| self.locals[first.0.into()..][..3].copy_from_slice(&operands));
            }
            Test::Operand(value, index, parts) => return self.convert(index, self.get(value), parts).then_some(()),
            Test::Has(requires) => {
                return self.selector.has(requires.present as i64, requires.absent as i64).then_some(());
            }
            Test::Equal(ref term, number) => return (self.value(term) == number).then_some(()),
            Test::Within(ref term, low, high) => return (low..=high).contains(&self.value(term)).then_some(()),
            Test::Holds(ref term) => return (self.value(term) != 0).then_some(()),
            Test::Constant(value, number) => (self.selector.constant(self.get(value))?, number),
            Test::Flag(value, code) => (self.selector.flag(self.get(value))?, code),
            Test::Mask(value, masks, number) => (self.selector.find_mask(self.get(value), masks)?, number),
            Test::MappedForm(value, numbers, number) => {
                (numbers[self.selector.form(self.get(value)) as usize]?, number)
            }
            Test::Let(ref term, local) => (self.value(term), local),
        };
        self.locals[usize::from(local.0)] = answer;
        Some(())
    }

    fn convert(&mut self, index: u16, value: i64, parts: Local) -> bool {
        let arms = &selection(self.selector).operands[usize::from(index)];
        run(self.selector, &arms.tree, &[value], &mut self.locals[parts.0.into()..][..arms.width.into()])
    }

    fn act(&mut self, action: &Action) {
        match *action {
            Action::Absorb(load) => self.selector.absorb(self.get(load)),
            Action::Emit(Emission { opcode, inputs, fields, foldable, results, result_count }) => {
                let (inputs, fields) = (self.values(inputs), self.values(fields));
                let first = self.selector.emit(opcode.0.into(), &inputs, &fields, foldable);
                let results = &mut self.locals[results.0.into()..][..result_count.into()];
                results.iter_mut().zip(first..).for_each(|(result, handle)| *result = handle);
            }
            Action::Convert(index, ref value, parts) => {
                let value = self.value(value);
                self.convert(index, value, parts);
            }
            Action::Run(index, args, results) => {
                let (sequence, args) = (&selection(self.selector).sequences[usize::from(index)], self.values(args));
                run(
                    self.selector,
                    &sequence.tree,
                    &args,
                    &mut self.locals[results.0.into()..][..sequence.results.into()],
                );
            }
            Action::Define(index, ref source) => {
                let source = self.value(source);
                self.selector.define(self.locals[0] + i64::from(index), source);
            }
            Action::DefineFlag(index) => self.selector.define_flag(self.locals[0] + i64::from(index)),
        }
    }

    fn values(&mut self, terms: &[Term]) -> Values {
        terms.iter().map(|term| self.value(term)).collect()
    }

    #[inline]
    fn value(&mut self, term: &Term) -> i64 {
        match *term {
            Term::Selector(Query::Local(local)) => self.get(local),
            _ => term.value(&mut |leaf| self.leaf(leaf)),
        }
    }

    fn leaf(&mut self, term: &Term) -> i64 {
        use Builtin::{IsSymbolic, Plain, Specifier};
        match *term {
            Term::Selector(query) => self.query(query),
            Term::Builtin(builtin, args) if !matches!(builtin, IsSymbolic | Plain | Specifier) => {
                let argument = args.first().map_or(0, |arg| self.value(arg));
                ask(self.selector, builtin, argument)
            }
            _ => super::on_reference(term, |inner| self.value(inner)),
        }
    }

    fn query(&mut self, query: Query) -> i64 {
        match query {
            Query::Local(local) => self.get(local),
            Query::Physical(register) => Selector::physical(register.0.into()),
            Query::Routine(name) => self.selector.routine(name),
            Query::Type(value, result) => self.selector.raw_type(self.get(value) + i64::from(result)),
            Query::Form(value) => self.selector.form(self.get(value)),
            Query::Data(value) => self.selector.data(self.get(value)),
            Query::ListOperand(value, index) => self.selector.list_arg(self.get(value), index.into()),
            Query::Bits(value, number) => self.selector.bits(self.get(value), self.get(number)),
            Query::AreSame(first, second) => self.selector.are_same(self.get(first), self.get(second)).into(),
            Query::Reference(value) => self.selector.reference(self.get(value)),
            Query::SlotBase(value) => self.selector.slot(self.get(value)).0,
            Query::SlotOffset(value) => self.selector.slot(self.get(value)).1,
        }
    }
}

fn ask(selector: &mut Selector, builtin: Builtin, argument: i64) -> i64 {
    use Builtin::*;
    match builtin {
        Pool => selector.pool(argument),
        Temporary => selector.temporary(),
        Outgoing => selector.outgoing(),
        AllLanes => selector.all_lanes(),
        Incoming => selector.incoming(),
        GlobalBase => selector.global_base(),
        ResultBytes => selector.result_bytes(),
        IsDisjoint => selector.is_disjoint(argument).into(),
        HasNoNans => selector.has_no_nans(argument).into(),
        IsNonNegative => selector.is_non_negative(argument).into(),
        IsSingleThread => selector.is_single_thread(argument).into(),
        IsInvariant => selector.is_invariant(argument).into(),
        IsUsedOnce => selector.is_used_once(argument).into(),
        IsVolatile => selector.is_volatile().into(),
        IsUnused => selector.is_unused(argument).into(),
        IsConstant => selector.is_constant(argument).into(),
        IsCode => selector.is_code(argument).into(),
        IsWorkGroup => selector.is_work_group(argument).into(),
        IsKernel => selector.is_kernel().into(),
        IsSupervisor => selector.is_supervisor().into(),
        IsUntracked => selector.is_untracked().into(),
        Passes => selector.passes(argument).into(),
        IsHandler => selector.is_handler().into(),
        Ordering => selector.ordering(argument),
        Alignment => selector.alignment(argument),
        Space => selector.space(argument),
        Pick | Signed | Unsigned | TrailingZeros | LeadingZeros | Ones | IsSymbolic | Plain | Specifier | Start
        | End | Distance | Unit | Pair | FlagsRead | IsTested => {
            unreachable!("the selector has no `{}`", builtin.name())
        }
    }
}
