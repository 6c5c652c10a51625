//! The addresses of the variables in a work-group's local memory.
//!
//! Those that called functions name come first, at the same address for every kernel that needs any. Each kernel's own
//! follow. An array that has no size starts after them all, where the launch adds its room.

use std::collections::{BTreeMap, BTreeSet};

use kerf_ir::{Align, Error, Global, GlobalId, GlobalKind, Linkage, Module};

use crate::survey::Survey;
use crate::{CONSTANT_SPACE, GLOBAL_SPACE, LOCAL_SPACE};

const MAX_BYTES: u64 = 1 << 16;

#[derive(Default)]
struct Area {
    offsets: BTreeMap<GlobalId, u64>,
    end: u64,
    /// Whether an array without a size starts at the end.
    is_dynamic: bool,
}

pub(crate) struct Layout {
    shared: Area,
    kernels: BTreeMap<GlobalId, Area>,
}

fn size(global: &Global) -> u64 {
    if let GlobalKind::Variable(variable) = &global.kind { variable.size } else { 0 }
}

impl Area {
    /// The most aligned come first, which leaves no gaps.
    fn place(&mut self, module: &Module, variables: impl Iterator<Item = GlobalId>) {
        let mut sized: Vec<_> = variables.filter(|&id| size(&module[id]) > 0).collect();
        sized.sort_by_key(|&id| std::cmp::Reverse(module[id].align));
        for id in sized {
            let offset = module[id].align.round_up(self.end);
            self.offsets.insert(id, offset);
            self.end = offset + size(&module[id]);
        }
    }
}

impl Layout {
    pub fn of(module: &Module, survey: &Survey) -> Result<Self, Error> {
        module.globals.iter().try_for_each(check_space)?;
        let of_callees = |kernel| survey.reached(kernel).skip(1).flat_map(|facts| facts.locals.iter().copied());
        let common: BTreeSet<_> = module.kernels.keys().flat_map(|&kernel| of_callees(kernel)).collect();
        let is_unsized = |id: &GlobalId| module[*id].space == LOCAL_SPACE && size(&module[*id]) == 0;
        let aligns = module.globals().filter(|(id, _)| is_unsized(id)).map(|(_, global)| global.align);
        let dynamic_align = aligns.max().unwrap_or(Align::of(1));
        let mut layout = Self { shared: Area::default(), kernels: BTreeMap::new() };
        layout.shared.place(module, common.iter().copied());
        for &kernel in module.kernels.keys() {
            let mut named = survey.reached(kernel).flat_map(|facts| &facts.locals);
            let is_dynamic = survey.reached(kernel).flat_map(|facts| &facts.locals).any(is_unsized);
            let start = if named.any(|id| common.contains(id)) { layout.shared.end } else { 0 };
            let mut area = Area { end: start, is_dynamic, ..Area::default() };
            area.place(module, survey.0[&kernel].locals.difference(&common).copied());
            area.end = if is_dynamic { dynamic_align.round_up(area.end) } else { area.end };
            if area.end > MAX_BYTES {
                let message =
                    format!("this kernel needs {} bytes of local memory, and there are {MAX_BYTES}", area.end);
                return Err(Error::new(module[kernel].position, message));
            }
            layout.kernels.insert(kernel, area);
        }
        if common.iter().any(is_unsized) {
            layout.share_dynamic_start();
        }
        Ok(layout)
    }

    /// A called function must find the launch's room at one address, whichever kernel it serves.
    fn share_dynamic_start(&mut self) {
        let ends = self.kernels.values().filter(|area| area.is_dynamic).map(|area| area.end);
        self.shared.end = ends.max().unwrap_or(0);
        self.kernels.values_mut().filter(|area| area.is_dynamic).for_each(|area| area.end = self.shared.end);
    }

    /// Where a function finds a variable. One that no kernel calls never runs, so any address does for it.
    pub fn address(&self, function: GlobalId, variable: GlobalId) -> u64 {
        let area = self.kernels.get(&function).unwrap_or(&self.shared);
        self.shared.offsets.get(&variable).or(area.offsets.get(&variable)).copied().unwrap_or(area.end)
    }

    pub fn bytes(&self, kernel: GlobalId) -> u64 {
        self.kernels[&kernel].end
    }

    pub fn is_dynamic(&self, kernel: GlobalId) -> bool {
        self.kernels[&kernel].is_dynamic
    }
}

fn check_space(global: &Global) -> Result<(), Error> {
    let problem = match (global.space, &global.kind) {
        (0 | GLOBAL_SPACE | CONSTANT_SPACE, _) | (LOCAL_SPACE, GlobalKind::Variable(_)) => return Ok(()),
        (LOCAL_SPACE, _) => "only a variable can be in local memory".to_owned(),
        (space, _) => format!("a global cannot be in address space {space}"),
    };
    Err(Error::new(global.position, problem))
}

/// The object holds nothing of these variables.
pub(crate) fn drop_variables(module: &mut Module) {
    for global in module.globals.iter_mut().filter(|global| global.space == LOCAL_SPACE) {
        (global.linkage, global.visibility, global.retained) =
            (Linkage::AvailableExternally, kerf_ir::Visibility::Default, false);
    }
}
