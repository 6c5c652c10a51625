//! A module together with all of its function bodies, as a front end builds it and as the text form holds it.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::{Error, Function, FunctionInfo, Global, GlobalId, GlobalKind, Kernel, Module, Stage, Verifier};

/// A module with the bodies of its functions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    /// The triple that it is meant for, if it says.
    pub triple: Option<String>,
    /// Whether its functions have been legalized.
    pub stage: Stage,
    /// Its globals.
    pub module: Module,
    /// The body of each function that has one.
    pub bodies: BTreeMap<GlobalId, Function>,
}

impl Program {
    /// Adds a global.
    pub fn add(&mut self, global: Global) -> GlobalId {
        self.module.globals.push(global);
        GlobalId::new(self.module.globals.len() - 1)
    }

    /// Adds a function with external linkage and, so far, no body.
    pub fn declare(&mut self, name: &str) -> GlobalId {
        self.add(Global::new(name.as_bytes(), GlobalKind::Function(FunctionInfo::default())))
    }

    /// Gives a function its body.
    pub fn define(&mut self, function: GlobalId, body: Function) {
        if let GlobalKind::Function(info) = &mut self.module.globals[function.index()].kind {
            info.has_body = true;
        }
        self.bodies.insert(function, body);
    }

    /// The global called `name`.
    pub fn find(&self, name: &str) -> Option<GlobalId> {
        self.module.globals().find(|(_, global)| *global.name == *name.as_bytes()).map(|(id, _)| id)
    }

    /// Checks the globals and every body.
    pub fn verify(&self) -> Result<(), Error> {
        self.verify_with(&mut Verifier::default())
    }

    /// The same, in memory that has served before.
    pub fn verify_with(&self, verifier: &mut Verifier) -> Result<(), Error> {
        self.verify_globals()?;
        self.bodies.iter().try_for_each(|(&id, body)| {
            verifier.verify_built(&self.module, id, body, self.stage).map_err(|fault| {
                let global = &self.module[id];
                let caller =
                    body.caller_of(fault.value).map(|caller| format!(", built at {caller}")).unwrap_or_default();
                Error::new(global.position, format!("in `{}`{caller}: {fault}", global.name.escape_ascii()))
            })
        })
    }

    pub(crate) fn verify_globals(&self) -> Result<(), Error> {
        self.module.verify()?;
        let labels: FxHashSet<_> =
            self.bodies.values().flat_map(|body| &body.labels).map(|&(label, _)| label).collect();
        let mut names = FxHashSet::default();
        for (id, global) in self.module.globals() {
            let complaint = if !names.insert(&global.name) {
                "is defined twice"
            } else if global.function().is_some_and(|info| info.has_body) != self.bodies.contains_key(&id) {
                "has a body exactly if it is a function that says so"
            } else if matches!(global.kind, GlobalKind::Label { function } if self.module[function].is_defined())
                && !labels.contains(&id)
            {
                "is the label of no block"
            } else if self.bodies.get(&id).is_some_and(|body| !Kernel::suits(self.module.kernels.get(&id), body)) {
                "must be listed as a kernel, with a place for each parameter, exactly if it has a kernel's convention"
            } else {
                continue;
            };
            return Err(Error::new(global.position, format!("`{}` {complaint}", global.name.escape_ascii())));
        }
        Ok(())
    }
}
