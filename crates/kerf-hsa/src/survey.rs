//! What each function calls, and which of a kernel's belongings it uses.

use std::collections::{BTreeMap, BTreeSet};

use kerf_ir::{Error, Function, GlobalId, GlobalKind, Module, Op, Program, Symbol, Value};

use crate::LOCAL_SPACE;

/// What one function does itself.
#[derive(Default)]
pub(crate) struct Facts {
    /// All that it may call. An indirect call may reach any function whose address is taken.
    pub callees: BTreeSet<GlobalId>,
    pub calls_indirectly: bool,
    /// The variables in local memory that it names.
    pub locals: BTreeSet<GlobalId>,
    pub reads_place: bool,
    pub reads_hidden_arguments: bool,
}

pub(crate) struct Survey(pub BTreeMap<GlobalId, Facts>);

/// The global that a constant is an address in.
pub(crate) fn global_of(function: &Function, value: Value) -> Option<GlobalId> {
    match (function[value].op, function[value].symbol()) {
        (Op::Symbol, Symbol::Global(global)) => Some(global),
        _ => None,
    }
}

fn aliased(module: &Module, id: GlobalId) -> GlobalId {
    if let GlobalKind::Alias { target, .. } = module[id].kind { target } else { id }
}

impl Survey {
    pub fn of(program: &Program) -> Result<Self, Error> {
        let (mut all, mut taken) = (BTreeMap::new(), addresses_in_data(&program.module)?);
        for (&id, body) in &program.bodies {
            all.insert(id, facts(&program.module, body, &mut taken)?);
        }
        taken.retain(|id| all.contains_key(id) && !program.module.kernels.contains_key(id));
        all.values_mut().filter(|facts| facts.calls_indirectly).for_each(|facts| facts.callees.extend(&taken));
        Ok(Self(all))
    }

    /// The facts of all that a function may come to call, after its own.
    pub fn reached(&self, start: GlobalId) -> impl Iterator<Item = &Facts> {
        let (mut seen, mut work) = (BTreeSet::from([start]), vec![start]);
        std::iter::from_fn(move || {
            let facts = &self.0[&work.pop()?];
            work.extend(facts.callees.iter().filter(|&&callee| seen.insert(callee)));
            Some(facts)
        })
    }
}

fn addresses_in_data(module: &Module) -> Result<BTreeSet<GlobalId>, Error> {
    let mut taken = BTreeSet::new();
    for global in &module.globals {
        let GlobalKind::Variable(variable) = &global.kind else { continue };
        for field in variable.initializer.iter().flat_map(|contents| &contents.addresses) {
            if module[field.target].space == LOCAL_SPACE {
                return Err(Error::new(global.position, "an initializer cannot hold an address in local memory"));
            }
            taken.insert(aliased(module, field.target));
        }
    }
    Ok(taken)
}

fn facts(module: &Module, body: &Function, taken: &mut BTreeSet<GlobalId>) -> Result<Facts, Error> {
    let mut facts = Facts::default();
    let named = (0..body.insts.len()).filter_map(|index| global_of(body, Value::new(index)));
    facts.locals.extend(named.filter(|&id| module[id].space == LOCAL_SPACE));
    let mut is_called = vec![false; body.lists.len()];
    for &value in body.order.iter().filter(|&&value| body[value].op == Op::Call) {
        is_called[body[value].list().start as usize] = true;
        note_call(module, body, value, &mut facts)?;
    }
    let listed = body.lists.iter().zip(is_called).filter(|&(_, is_called)| !is_called).map(|(value, _)| value);
    let inline = body.order.iter().filter(|&&value| !body[value].op.takes_list()).flat_map(|&value| body.args(value));
    taken.extend(listed.chain(inline).filter_map(|&value| global_of(body, value)).map(|id| aliased(module, id)));
    Ok(facts)
}

fn note_call(module: &Module, body: &Function, call: Value, facts: &mut Facts) -> Result<(), Error> {
    let callee = body.args(call)[0];
    let Some(id) = global_of(body, callee).map(|id| aliased(module, id)) else {
        facts.calls_indirectly |= body[callee].op != Op::Symbol;
        return Ok(());
    };
    let (name, position) = (&*module[id].name, body.calls[body[call].data as usize].position);
    let refuse = |problem| Err(Error::new(position, format!("`{}` {problem}", name.escape_ascii())));
    match name {
        b"llvm.amdgcn.implicitarg.ptr" => facts.reads_hidden_arguments = true,
        _ if name.starts_with(b"llvm.") => facts.reads_place |= name.starts_with(b"llvm.amdgcn.workitem.id."),
        _ if module.kernels.contains_key(&id) => return refuse("is a kernel, which only a host can start"),
        _ if module[id].function().is_none() || !module[id].is_defined() => {
            return refuse(
                "is not defined; a GPU's module must have all that it calls, so link the device libraries first",
            );
        }
        _ => _ = facts.callees.insert(id),
    }
    Ok(())
}
