//! A function's exception table, in the layout that the personalities of C++ and Rust read: a header, call sites,
//! actions, types and filters. Every field that depends on a label has a fixed size, so the offsets are known here.

use gimli::leb128::write::Leb128;
use gimli::{DW_EH_PE_indirect, DW_EH_PE_omit, DW_EH_PE_pcrel, DW_EH_PE_sdata4, DW_EH_PE_udata4, DwEhPe};
use kerf_ir::{Clause, LandingPad, Symbol};
use rustc_hash::FxHashMap;

use crate::CompiledFunction;
use crate::globals::Globals;
use crate::sink::{Field, Inexpressible, Name, Sink};

/// Four bytes that hold the distance to the thing.
pub(crate) const RELATIVE: DwEhPe = DwEhPe(DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0);
/// Four bytes that hold the distance to a pointer to the thing.
pub(crate) const INDIRECT: DwEhPe = DwEhPe(DW_EH_PE_indirect.0 | RELATIVE.0);

/// The size of a call site's start, length and landing pad.
const CALL_SITE_LABELS: usize = 12;

/// The types that a function's landing pads mention. `None` stands for every type.
#[derive(Clone, Debug, Default)]
pub struct TypeTable {
    types: Vec<Option<Symbol>>,
    selectors: FxHashMap<Option<Symbol>, i32>,
}

impl TypeTable {
    /// Numbers the types in the order in which `pads` mention them.
    pub fn new(pads: &[LandingPad]) -> Self {
        let mut table = Self::default();
        for clause in pads.iter().flat_map(|pad| &pad.clauses) {
            let mentioned = match clause {
                Clause::Catch(ty) => std::slice::from_ref(ty),
                Clause::Filter(types) => types,
            };
            for &ty in mentioned {
                table.selectors.entry(ty).or_insert_with(|| {
                    table.types.push(ty);
                    table.types.len() as i32
                });
            }
        }
        table
    }

    /// The selector that a landing pad receives when it catches `ty`. If no pad does, a number that none receives.
    pub fn selector(&self, ty: Option<Symbol>) -> i32 {
        self.selectors.get(&ty).copied().unwrap_or(self.types.len() as i32 + 1)
    }

    pub(crate) fn types(&self) -> &[Option<Symbol>] {
        &self.types
    }
}

/// The chains of actions, and the lists of types that filters refer to.
#[derive(Default)]
struct Actions {
    records: Vec<u8>,
    filters: Vec<u8>,
    /// For each pad, one more than the offset of its first record; 0 if it only cleans up.
    first: Vec<u64>,
}

impl Actions {
    fn new(pads: &[LandingPad], types: &TypeTable) -> Self {
        let mut actions = Self::default();
        for pad in pads {
            if pad.clauses.is_empty() {
                actions.first.push(0);
                continue;
            }
            actions.first.push(actions.records.len() as u64 + 1);
            for (index, clause) in pad.clauses.iter().enumerate() {
                let selector = match clause {
                    Clause::Catch(ty) => i64::from(types.selector(*ty)),
                    Clause::Filter(allowed) => actions.add_filter(allowed, types),
                };
                actions.add_record(selector, pad.cleanup || index + 1 < pad.clauses.len());
            }
            if pad.cleanup {
                actions.add_record(0, false);
            }
        }
        actions
    }

    /// The link to the next record is its distance, which is the link's own single byte.
    fn add_record(&mut self, selector: i64, has_next: bool) {
        self.records.extend(Leb128::signed(selector).bytes());
        self.records.push(u8::from(has_next));
    }

    fn add_filter(&mut self, allowed: &[Option<Symbol>], types: &TypeTable) -> i64 {
        let selector = -1 - self.filters.len() as i64;
        for &ty in allowed {
            self.filters.extend(Leb128::unsigned(types.selector(ty) as u64).bytes());
        }
        self.filters.push(0);
        selector
    }
}

/// Writes the table of the sink's current function.
pub(crate) fn write_table<'a>(
    globals: &Globals,
    function: &CompiledFunction,
    sink: &mut impl Sink<'a>,
) -> Result<(), Inexpressible> {
    let types = TypeTable::new(&function.landing_pads);
    let actions = Actions::new(&function.landing_pads, &types);
    let action_of =
        |landing: Option<(u32, u32)>| Leb128::unsigned(landing.map_or(0, |(_, pad)| actions.first[pad as usize]));
    let sites_size: usize =
        function.call_sites.iter().map(|site| CALL_SITE_LABELS + action_of(site.landing).len()).sum();
    let sites_header = [&[DW_EH_PE_udata4.0], Leb128::unsigned(sites_size as u64).bytes()].concat();
    let until_types = sites_header.len() + sites_size + actions.records.len();
    let until_filters = Leb128::unsigned((until_types + 4 * types.types.len()) as u64);
    let header = [&[DW_EH_PE_omit.0, INDIRECT.0], until_filters.bytes()].concat();

    sink.define(Name::ExceptionTable);
    sink.bytes(&header);
    sink.bytes(&sites_header);
    let entry = Name::Direct(function.global);
    for site in &function.call_sites {
        sink.field(Field::distance(entry, Name::Label(site.start)))?;
        sink.field(Field::distance(Name::Label(site.start), Name::Label(site.end)))?;
        match site.landing {
            Some((label, _)) => sink.field(Field::distance(entry, Name::Label(label)))?,
            None => sink.zeros(4),
        }
        sink.bytes(action_of(site.landing).bytes());
    }
    sink.bytes(&actions.records);
    for (index, ty) in types.types.iter().rev().enumerate() {
        let Some(symbol) = *ty else {
            sink.zeros(4);
            continue;
        };
        let pointer = Name::Global(globals.pointer_to(globals.resolve(function, symbol)));
        let offset = (header.len() + until_types + 4 * index) as i64;
        sink.field(Field { addend: -offset, ..Field::distance(Name::ExceptionTable, pointer) })?;
    }
    sink.bytes(&actions.filters);
    Ok(())
}
