//! What lanes carry from one part of a nest to a later one, while that is being built.
//!
//! A lane that enters a scope has no edge behind it whose target is still to come. So each scope starts with no
//! variable set, and only its end joins what it has set with what the scope around it has.

use kerf_ir::{Block, Function, Value};

#[derive(Clone, Copy)]
pub(crate) enum Variable {
    /// Whether the lane has taken an edge to a block. It is false until it is set.
    Reaches(Block),
    /// What that edge passes for one of the block's parameters.
    Argument(Value),
    /// A value that is used after the end of its loop.
    Survivor(Value),
    /// The function's result with this index.
    Result(usize),
}

#[derive(Clone, Copy)]
struct Setting {
    value: Value,
    /// The number of the scope that set it.
    scope: u32,
}

const UNSET: Setting = Setting { value: Value::NONE, scope: u32::MAX };

/// A variable that a scope has set, and that is still to be read.
pub(crate) struct Leaving {
    pub variable: Variable,
    pub inner: Value,
    /// What the scope around has set it to.
    pub outer: Option<Value>,
}

pub(crate) struct Variables {
    blocks: usize,
    values: usize,
    settings: Vec<Setting>,
    /// Each variable that an open scope has set, with what it was before.
    trail: Vec<(Variable, Setting)>,
    /// Each open scope's number, and where its part of the trail starts.
    scopes: Vec<(u32, usize)>,
    last_scope: u32,
}

impl Variables {
    pub fn new(function: &Function) -> Self {
        let (blocks, values) = (function.blocks.len(), function.insts.len());
        let settings = vec![UNSET; blocks + 2 * values + function.result_types.len()];
        Self { blocks, values, settings, trail: Vec::new(), scopes: vec![(0, 0)], last_scope: 0 }
    }

    fn setting(&mut self, variable: Variable) -> &mut Setting {
        &mut self.settings[match variable {
            Variable::Reaches(block) => block.index(),
            Variable::Argument(param) => self.blocks + param.index(),
            Variable::Survivor(value) => self.blocks + self.values + value.index(),
            Variable::Result(index) => self.blocks + 2 * self.values + index,
        }]
    }

    fn scope(&self) -> u32 {
        self.scopes.last().expect("the function's own scope stays open").0
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        let scope = self.scope();
        let earlier = std::mem::replace(self.setting(variable), Setting { value, scope });
        if earlier.scope != scope {
            self.trail.push((variable, earlier));
        }
    }

    /// Reads a variable for the last time.
    pub fn take(&mut self, variable: Variable) -> Option<Value> {
        Some(std::mem::replace(self.setting(variable), UNSET).value).filter(|&value| value != Value::NONE)
    }

    pub fn open(&mut self) {
        self.last_scope += 1;
        self.scopes.push((self.last_scope, self.trail.len()));
    }

    pub fn close(&mut self) -> Vec<Leaving> {
        let (closed, start) = self.scopes.pop().expect("a scope is open");
        let (around, mut leaving) = (self.scope(), Vec::new());
        for (variable, earlier) in self.trail.split_off(start) {
            let setting = self.setting(variable);
            if setting.scope == closed {
                let inner = std::mem::replace(setting, earlier).value;
                leaving.push(Leaving { variable, inner, outer: (earlier.scope == around).then_some(earlier.value) });
            }
        }
        leaving
    }
}
