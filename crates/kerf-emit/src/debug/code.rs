//! The addresses of a function's code, and its rows of the line table.
//!
//! An object knows each label's offset in its function. Text leaves that to the assembler, so it names the label.

use gimli::constants::*;
use gimli::write::{Address, AttributeValue, Expression, Location, LocationList, Range, RangeList};
use kerf_ir::GlobalId;
use kerf_ir::debug::{Field, Kind, Node, NodeId, Nodes};

use super::unit::{Entry, Unit};
use super::{Located, Point};
use crate::sink::Name;
use crate::{Code, CompiledFunction};

/// The code from one point up to another.
pub(super) type Stretch = [Point; 2];

/// A function that has debug information.
pub(super) struct Function<'a> {
    global: GlobalId,
    pub node: Node<'a>,
    pub located: &'a Located,
    label_offsets: Option<&'a [u32]>,
}

impl<'a> Function<'a> {
    pub fn of(compiled: &'a CompiledFunction, nodes: &'a Nodes) -> Option<Self> {
        let located = compiled.debug.as_deref()?;
        let label_offsets = if let Code::Machine(code) = &compiled.code { Some(&code.label_offsets[..]) } else { None };
        let function =
            Self { global: compiled.global, node: nodes.get(located.trace.function), located, label_offsets };
        (function.node.kind == Kind::Function && !function.is_empty(function.whole())).then_some(function)
    }

    pub fn whole(&self) -> Stretch {
        [self.located.rows[0].label, self.located.end].map(Point::at)
    }

    fn offset(&self, point: Point) -> Option<u64> {
        Some(u64::from(self.label_offsets?[point.label as usize]) + u64::from(point.is_inside))
    }

    fn offsets(&self, [start, end]: Stretch) -> Option<(u64, u64)> {
        self.offset(start).zip(self.offset(end))
    }

    pub fn is_empty(&self, stretch: Stretch) -> bool {
        self.offsets(stretch).map_or(stretch[0] >= stretch[1], |(start, end)| start >= end)
    }
}

impl<'a> Unit<'a> {
    pub fn add_functions(&mut self, functions: &[Function<'a>]) {
        let mut entries = Vec::new();
        for function in functions {
            let parent = self.scope(function.node, 0);
            let entry = self.add_node(parent, function.node).expect("a function has a tag");
            self.entries.insert(function.node.id, entry);
            entries.push(entry);
        }
        let mut ranges = Vec::new();
        for (function, entry) in functions.iter().zip(entries) {
            self.add_rows(function);
            self.add_scopes(function, entry);
            let [begin, end] = function.whole().map(|point| self.address(function, point));
            ranges.push(match function.offset(function.whole()[1]) {
                Some(length) => Range::StartLength { begin, length },
                None => Range::StartEnd { begin, end },
            });
        }
        if !ranges.is_empty() {
            let (root, list) = (self.out.root(), self.out.ranges.add(RangeList(ranges)));
            self.set(root, DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
            self.set(root, DW_AT_ranges, AttributeValue::RangeListRef(list));
        }
    }

    fn address(&mut self, function: &Function, point: Point) -> Address {
        match function.offset(point) {
            Some(offset) => self.symbols.address(Name::Direct(function.global), offset as i64),
            None => self.symbols.address(Name::LabelOf(function.global, point.label), point.is_inside.into()),
        }
    }

    fn add_rows(&mut self, function: &Function<'a>) {
        let mut is_in_prologue = true;
        for (index, row) in function.located.rows.iter().enumerate() {
            let (scope, line) = match row.location.scope {
                NodeId::NONE if index == 0 => (function.node, function.node.number(Field::ScopeLine)),
                NodeId::NONE => (function.node, 0),
                scope => (self.nodes.get(scope), row.location.line.into()),
            };
            let (file, offset) = (self.file(scope.node(Field::File)), self.go_to(function, row.label, index == 0));
            let own = self.out.line_program.row();
            (own.address_offset, own.file, own.line, own.column) = (offset, file, line, row.location.column.into());
            own.prologue_end = row.location.line != 0 && std::mem::take(&mut is_in_prologue);
            self.out.line_program.generate_row();
        }
        let end = self.go_to(function, function.located.end, false);
        self.out.line_program.end_sequence(end);
    }

    /// The offset of a label from the line table's last address, which is set anew if it must be.
    fn go_to(&mut self, function: &Function, label: u32, is_first: bool) -> u64 {
        function.offset(Point::at(label)).filter(|_| !is_first).unwrap_or_else(|| {
            let address = self.address(function, Point::at(label));
            self.out.line_program.set_address(address);
            0
        })
    }

    /// Says which code an entry is for.
    pub fn set_code(&mut self, entry: Entry, function: &Function, stretches: &[Stretch]) {
        if let &[only] = stretches {
            let [low, high] = only.map(|point| AttributeValue::Address(self.address(function, point)));
            self.set(entry, DW_AT_low_pc, low);
            let length = function.offsets(only).map(|(start, end)| AttributeValue::Data4((end - start) as u32));
            return self.set(entry, DW_AT_high_pc, length.unwrap_or(high));
        }
        let mut list: Vec<_> = self.base(function).map(|address| Range::BaseAddress { address }).into_iter().collect();
        list.extend(stretches.iter().map(|&stretch| match function.offsets(stretch) {
            Some((begin, end)) => Range::OffsetPair { begin, end },
            None => {
                Range::StartEnd { begin: self.address(function, stretch[0]), end: self.address(function, stretch[1]) }
            }
        }));
        let list = self.out.ranges.add(RangeList(list));
        self.set(entry, DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    /// Says where a variable is in each stretch.
    pub fn set_locations(&mut self, entry: Entry, function: &Function, mut locations: Vec<(Stretch, Expression)>) {
        if let Some((_, only)) = locations.pop_if(|(stretch, _)| *stretch == function.whole()) {
            return self.set(entry, DW_AT_location, AttributeValue::Exprloc(only));
        } else if locations.is_empty() {
            return;
        }
        let mut list: Vec<_> =
            self.base(function).map(|address| Location::BaseAddress { address }).into_iter().collect();
        list.extend(locations.into_iter().map(|(stretch, data)| match function.offsets(stretch) {
            Some((begin, end)) => Location::OffsetPair { begin, end, data },
            None => {
                let [begin, end] = stretch.map(|point| self.address(function, point));
                Location::StartEnd { begin, end, data }
            }
        }));
        let list = self.out.locations.add(LocationList(list));
        self.set(entry, DW_AT_location, AttributeValue::LocationListRef(list));
    }

    /// The address that a function's offsets count from, if those are known.
    fn base(&mut self, function: &Function) -> Option<Address> {
        function.label_offsets.map(|_| self.address(function, function.whole()[0]))
    }
}
