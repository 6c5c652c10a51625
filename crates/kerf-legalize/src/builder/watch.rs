//! The builder's slow path, which runs hooks and notes each step.
//!
//! A hook is never entered while it is running, and there are finitely many, so hooks cannot make legalization loop.

use std::cell::RefCell;

use kerf_ir::Value;
use kerf_target::Cell;

use super::{Builder, MAX_DEPTH, fold};
use crate::operation::{Operation, Results};
use crate::parts::Parts;
use crate::trace::{Step, Trace, Way};
use crate::{Handling, expand, split};

#[derive(Default)]
pub(super) struct Watch {
    /// The operations under way, the outermost first, each with the index of the hook that is doing it.
    chain: RefCell<Vec<(Cell, Option<usize>)>>,
    trace: Option<RefCell<Trace>>,
}

impl Builder<'_> {
    /// Makes this a builder that notes each step.
    pub fn tracing(self) -> Self {
        Self { watch: Some(Box::new(Watch { trace: Some(RefCell::default()), ..Watch::default() })), ..self }
    }

    /// Whether every operation must pass through [`Builder::emit`].
    #[inline]
    pub fn is_watched(&self) -> bool {
        self.watch.is_some()
    }

    #[inline]
    fn trace(&self) -> Option<&RefCell<Trace>> {
        self.watch.as_ref()?.trace.as_ref()
    }

    /// Says which instruction of the input the next steps serve.
    #[inline]
    pub fn note_source(&self, source: Value) {
        self.source.set(Some(source));
        if let Some(trace) = self.trace() {
            trace.borrow_mut().starts.push((source, self.next_value()));
        }
    }

    /// The steps so far, with the parts of each of `values`.
    pub fn take_trace(&self, values: &[Parts]) -> Trace {
        let parts = |&value: &Parts| (0..value.count).map(|index| self.part_value(value, index)).collect();
        Trace { parts: values.iter().map(parts).collect(), ..self.trace().map(RefCell::take).unwrap_or_default() }
    }

    fn next_value(&self) -> Value {
        Value::new(self.function().insts.len())
    }

    #[cold]
    pub(super) fn emit_watched(&self, watch: &Watch, operation: &Operation) -> Results {
        let [first, second, third] = operation.args.map(|arg| arg.ty);
        let types = [operation.ty, operation.second, first, second, third];
        let (cell, depth) = (self.contract.cell(operation.op, operation.form, types), watch.chain.borrow().len());
        assert!(depth < MAX_DEPTH as usize, "a split or expansion leads back to `{cell}`");
        let place = watch.trace.as_ref().map(|trace| {
            let (Trace { steps, starts, .. }, start) = (&mut *trace.borrow_mut(), self.next_value().0);
            let source = starts.last().map_or(Value::NONE, |&(source, _)| source);
            steps.push(Step { source, depth, operation: cell, way: Way::Missing, values: start..start });
            steps.len() - 1
        });
        watch.chain.borrow_mut().push((cell, None));
        let (results, way) = self.first_way(watch, operation);
        watch.chain.borrow_mut().pop();
        if let Some((trace, place)) = watch.trace.as_ref().zip(place) {
            let step = &mut trace.borrow_mut().steps[place];
            (step.way, step.values.end) = (way, self.next_value().0);
        }
        results
    }

    fn first_way(&self, watch: &Watch, operation: &Operation) -> (Results, Way) {
        let early = fold::fold(self, operation)
            .map(|results| (results, Way::Folded))
            .or_else(|| (0..self.contract.hooks.len()).find_map(|index| self.try_hook(watch, index, operation)))
            .or_else(|| Some((expand::shortcut(self, operation)?, Way::Shortcut)));
        early.unwrap_or_else(|| match self.contract.cell_of(operation) {
            Some((cell, index)) => {
                let way = match (!self.takes(operation)).then(|| self.contract.handling(cell)) {
                    None | Some(Handling::Legal) => Way::Legal,
                    Some(Handling::Expanded(recipe)) => Way::Expanded(recipe),
                    Some(Handling::Missing) => Way::Missing,
                };
                (self.emit_cell(operation, cell, index), way)
            }
            None => {
                let unheld = operation.types().find(|&ty| !self.contract.is_register(ty));
                (split::split(self, operation), Way::Split(unheld.unwrap_or(operation.ty)))
            }
        })
    }

    fn try_hook(&self, watch: &Watch, index: usize, operation: &Operation) -> Option<(Results, Way)> {
        let hook = Some(&self.contract.hooks[index]).filter(|hook| hook.takes(operation))?;
        let entered = watch.chain.borrow().iter().position(|&(_, running)| running == Some(index));
        if let Some(start) = entered {
            let link = |&(cell, running): &(Cell, Option<usize>)| match running {
                Some(other) => format!("{cell} (hook `{}`)", self.contract.hooks[other].name),
                None => cell.to_string(),
            };
            let chain: Vec<_> = watch.chain.borrow()[start..].iter().map(link).collect();
            self.refuse(format!("the hook `{}` leads back to itself: {}", hook.name, chain.join(" -> ")));
            return None;
        }
        let mark = |running| watch.chain.borrow_mut().last_mut().map(|link| link.1 = running);
        mark(Some(index));
        let results = hook.run(self, operation);
        mark(None);
        Some((results?, Way::Hooked(hook.name)))
    }
}
