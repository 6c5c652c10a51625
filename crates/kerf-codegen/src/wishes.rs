//! What the options and the module ask of the module as a whole, beside the choice of a machine.

use std::collections::HashMap;

use kerf_emit::CompiledFunction;
use kerf_ir::{Block, Error, Function, GlobalId, GlobalKind, Linkage, Module, Op, Prohibition, Symbol};

use crate::source::Source;
use crate::{Mode, Options, Warning};

/// Writes into the module those options that stand for attributes and module flags.
pub(crate) fn apply_options(source: &mut Source, options: &Options) -> Result<(), Error> {
    if !options.function_flags.is_empty() {
        for global in &mut source.module_mut().globals {
            if let GlobalKind::Function(info) = &mut global.kind {
                info.flags |= options.function_flags;
            }
        }
    }
    if let Some(version) = options.dwarf_version {
        source.module_mut().source.iter_mut().for_each(|source| source.version = version);
    }
    if options.large_data_threshold.is_some() {
        source.module_mut().settings.large_data_threshold = options.large_data_threshold;
    }
    let mut emulated = source.module().globals.iter().filter(|_| options.emulated_thread_locals);
    match emulated.find(|global| global.thread_local.is_some()) {
        Some(global) => {
            Err(Error::new(global.position, "emulated thread-local variables (`-femulated-tls`) are not supported"))
        }
        None => Ok(()),
    }
}

/// Withdraws what a front end promised of the executable that it expected the module to be linked into. A definition
/// is near only if no other module's can take its place.
pub(crate) fn assume_nothing_of_the_image(module: &mut Module, mode: Mode) {
    module.is_executable = false;
    for id in (0..module.globals.len()).map(GlobalId::new) {
        let is_replaceable = match module[id].linkage {
            Linkage::Weak | Linkage::LinkOnce | Linkage::Common => true,
            linkage => linkage == Linkage::External && mode.redefinable && module.is_code(id),
        };
        let global = &mut module.globals[id.index()];
        global.thread_local = global.thread_local.and(Some(kerf_ir::TlsModel::GeneralDynamic));
        global.dso_local = global.is_defined() && !is_replaceable;
        global.visibility = kerf_ir::Visibility::Default;
    }
}

/// The warning for a function whose frame is larger than its `warn-stack-size`.
pub(crate) fn check_frame(module: &Module, function: &CompiledFunction) -> Option<Warning> {
    let (global, bytes) = (&module[function.global], function.stack_use.bytes);
    let limit = global.function()?.frame_limit.filter(|&limit| bytes > limit.into())?;
    let message = format!("the stack frame has {bytes} bytes, which is more than the limit of {limit}");
    Some(Warning { kind: "frame-larger-than", report: Error::new(global.position, message) })
}

/// The functions that have C's `error` or `warning` attribute.
#[derive(Default)]
pub(crate) struct Prohibitions(HashMap<GlobalId, Prohibition>);

impl Prohibitions {
    pub fn of(module: &Module) -> Self {
        let mut all = module.prohibitions.clone();
        // Of a function's two, the error counts.
        all.sort_by_key(|prohibition| prohibition.is_error);
        Self(all.into_iter().map(|prohibition| (prohibition.function, prohibition)).collect())
    }

    /// Reports each call to one of them that `function` can reach, and gives the warnings.
    pub fn check(&self, module: &Module, function: &Function) -> Result<Vec<Warning>, Error> {
        let mut warnings = Vec::new();
        if self.0.is_empty() {
            return Ok(warnings);
        }
        for &value in reachable_blocks(function).flat_map(|block| function.body(block)) {
            if matches!(function[value].op, Op::Call | Op::Invoke)
                && let callee = &function[function.args(value)[0]]
                && callee.op == Op::Symbol
                && let Symbol::Global(callee) = callee.symbol()
                && let Some(Prohibition { is_error, message, .. }) = self.0.get(&callee)
            {
                let (name, attribute) =
                    (module[callee].name.escape_ascii(), if *is_error { "error" } else { "warning" });
                let position = function.calls[function[value].data as usize].position;
                let report = Error::new(
                    position,
                    format!("`{name}` is called, and its `{attribute}` attribute says: {message}"),
                );
                if *is_error {
                    return Err(report);
                }
                warnings.push(Warning { kind: "attribute-warning", report });
            }
        }
        Ok(warnings)
    }
}

/// A branch on a constant goes one way. That is how `__builtin_constant_p` guards such calls in unoptimized code.
fn reachable_blocks(function: &Function) -> impl Iterator<Item = Block> {
    let (mut is_reached, mut stack) = (vec![false; function.blocks.len()], vec![Block::ENTRY]);
    while let Some(block) = stack.pop() {
        if std::mem::replace(&mut is_reached[block.index()], true) {
            continue;
        }
        let (terminator, edges) = (&function[function.terminator(block)], function.edges(block));
        match (terminator.op == Op::Branch).then(|| function.constant(terminator.args[0])).flatten() {
            Some(condition) => stack.push(edges[usize::from(condition == 0)].target),
            None => stack.extend(edges.iter().map(|edge| edge.target)),
        }
    }
    function.block_ids().filter(move |block| is_reached[block.index()])
}
