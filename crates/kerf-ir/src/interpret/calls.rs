//! Calls and returns. Legalized code passes values by register, and through its outgoing and incoming slots.

use super::control::Frame;
use super::{Datum, HostCall, Interpreter, Lane, Run, Stop, undefined};
use crate::{Align, Block, Function, Op, Passing, SlotKind, Span, Type, Value};

const MOST_FRAMES: usize = 100_000;
/// The room below the arguments on the stack, where a callee may save variadic registers.
const ROOM_BELOW_ARGUMENTS: u64 = 128;

/// Values on their way into or out of a function, with how each travels.
struct Transfer<'a> {
    values: Vec<Datum>,
    passings: &'a [Passing],
}

fn passings(function: &Function, span: Span) -> &[Passing] {
    &function.passings[span.range()]
}

impl<'a> Interpreter<'a> {
    /// Runs `function` on one argument for each of its parameters, and gives its results.
    pub fn call(&mut self, function: &'a Function, arguments: &[Datum]) -> Result<Vec<Datum>, Stop> {
        let (top, arguments) = (self.store.top(), arguments.to_vec());
        let transfer = Transfer { values: arguments, passings: passings(function, function.signature.params) };
        let mut outcome = self.enter(function, transfer, self.stack_arguments).map(|()| None);
        while outcome == Ok(None) {
            outcome = self.step();
        }
        self.frames.clear();
        self.variadic.clear();
        self.store.release(top);
        outcome.map(Option::unwrap_or_default)
    }

    /// Runs the function called `name`.
    pub fn call_by_name(&mut self, name: &str, arguments: &[Datum]) -> Result<Vec<Datum>, Stop> {
        let function = self.bodies.get(name.as_bytes()).ok_or_else(|| Stop::Unresolved(name.to_owned()))?;
        self.call(function, arguments)
    }

    /// What arrives as the value with this index, type and way of travelling.
    fn receive(&self, transfer: &Transfer, index: usize, ty: Type, passing: Passing) -> Datum {
        let index = match passing {
            Passing::Register(_) => transfer.passings.iter().position(|&sent| sent == passing),
            _ => Some(index),
        };
        match index.and_then(|index| transfer.values.get(index)) {
            Some(datum) if datum.ty == ty => datum.clone(),
            Some(datum) => datum.reinterpret(ty, self.lane_count(ty), false),
            None => self.filled(ty, Lane::poison(ty.element_bits())),
        }
    }

    fn enter(&mut self, function: &'a Function, mut transfer: Transfer, incoming: u64) -> Run<()> {
        if self.frames.len() == MOST_FRAMES {
            return Err(Stop::Exhausted("stack"));
        }
        let (base, first_variadic) = (self.store.top(), self.variadic.len());
        for (value, passing) in transfer.values.iter_mut().zip(transfer.passings) {
            if let &Passing::ByValue { size, align } = passing {
                let copy = self.store.allocate(size.into(), align)?;
                self.store.copy(copy, value.low(), size.into())?;
                *value = self.pointer(copy);
            }
        }
        let parameters = function.params(Block::ENTRY).zip(passings(function, function.signature.params)).enumerate();
        let arguments: Vec<_> = parameters
            .map(|(index, (value, &passing))| self.receive(&transfer, index, function.ty(value), passing))
            .collect();
        self.variadic.extend(transfer.values.into_iter().skip(arguments.len()));
        let (slots, outgoing) = self.place_slots(function, incoming)?;
        let values = vec![None; function.insts.len()];
        self.frames.push(Frame { function, values, slots, rest: &[], base, incoming, outgoing, first_variadic });
        self.enter_block(Block::ENTRY, arguments);
        Ok(())
    }

    /// The address of each slot, and that of the outgoing arguments.
    fn place_slots(&mut self, function: &Function, incoming: u64) -> Run<(Vec<u64>, u64)> {
        let outgoing_size =
            function.slots.iter().filter(|slot| slot.kind == SlotKind::Outgoing).map(|slot| slot.size).max();
        let size = ROOM_BELOW_ARGUMENTS + outgoing_size.unwrap_or(0);
        let outgoing = self.store.allocate(size, Align::of(ROOM_BELOW_ARGUMENTS))? + ROOM_BELOW_ARGUMENTS;
        let addresses = function.slots.iter().map(|slot| match slot.kind {
            SlotKind::Local => self.store.allocate(slot.size, slot.align),
            SlotKind::Scalable => self.store.allocate(slot.size * u64::from(self.vscale), slot.align),
            SlotKind::Incoming => Ok(incoming),
            SlotKind::Outgoing => Ok(outgoing),
            SlotKind::BelowIncoming => Ok(incoming.wrapping_sub(slot.size)),
        });
        Ok((addresses.collect::<Run<_>>()?, outgoing))
    }

    fn pop_frame(&mut self) -> Frame<'a> {
        let frame = self.frames.pop().expect("a function is running");
        self.store.release(frame.base);
        self.variadic.truncate(frame.first_variadic);
        frame
    }

    /// Returns from the current function. Gives the results back if that was the outermost.
    pub(super) fn leave(&mut self, results: Vec<Datum>) -> Option<Vec<Datum>> {
        let callee = self.pop_frame().function;
        let Some(&Frame { function, rest, .. }) = self.frames.last() else { return Some(results) };
        let transfer = Transfer { values: results, passings: passings(callee, callee.signature.results) };
        let expected = passings(function, function.calls[function[rest[0]].data as usize].signature.results);
        let results = function.results(rest[0]).zip(expected).enumerate();
        self.complete(
            results
                .map(|(index, (value, &passing))| self.receive(&transfer, index, function.ty(value), passing))
                .collect(),
        );
        None
    }

    pub(super) fn start_call(&mut self, call: Value, mut arguments: Vec<Datum>) -> Run<Option<Vec<Datum>>> {
        let &Frame { function, incoming, outgoing, .. } = self.frame();
        let Some(name) = self.callees.get(&arguments.remove(0).low()).cloned() else {
            return undefined("a call leads to no function");
        };
        let is_tail_call = function[call].op == Op::TailCall;
        if let Some(&callee) = self.bodies.get(&name[..]) {
            if is_tail_call {
                self.pop_frame();
            }
            let passings = passings(function, function.calls[function[call].data as usize].signature.params);
            let stack_arguments = if is_tail_call { incoming } else { outgoing };
            return self.enter(callee, Transfer { values: arguments, passings }, stack_arguments).map(|()| None);
        }
        let own_types = function.results(call).map(|result| function.ty(result));
        let result_types = if is_tail_call { function.result_types.clone() } else { own_types.collect() };
        let results = self.call_host(&String::from_utf8_lossy(&name), &arguments, &result_types)?;
        if is_tail_call {
            return Ok(self.leave(results));
        }
        self.complete(results);
        Ok(None)
    }

    fn call_host(&mut self, name: &str, arguments: &[Datum], result_types: &[Type]) -> Run<Vec<Datum>> {
        if let Some(results) = (self.host)(HostCall { name, arguments, result_types, store: &mut self.store }) {
            return Ok(results);
        }
        match (name, arguments) {
            ("memcpy" | "memmove", [destination, source, size]) => {
                self.store.copy(destination.low(), source.low(), size.low())?
            }
            ("memset", [destination, byte, size]) => {
                self.store.bytes(destination.low(), size.low())?.fill(byte.low() as u8)
            }
            _ => return Err(Stop::Unresolved(name.to_owned())),
        }
        Ok(arguments[..result_types.len().min(1)].to_vec())
    }
}
