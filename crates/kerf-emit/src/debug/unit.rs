//! One compilation unit in the making. An entry is made when it is first mentioned and described later, so that no
//! chain of types, however long, is followed by recursion.

use gimli::Encoding;
use gimli::constants::*;
use gimli::write::{AttributeValue, Dwarf, FileId, LineProgram, LineString, UnitEntryId};
use kerf_ir::debug::{Field, Kind, Node, NodeId, Nodes, function_flag};
use rustc_hash::FxHashMap;

use super::Symbols;
use crate::Output;

/// The deepest nesting of entries, and the longest chain of scopes or type names that is followed.
pub(super) const MAX_DEPTH: usize = 256;

pub(super) type Entry = UnitEntryId;

pub(super) struct Unit<'a> {
    pub output: &'a Output<'a>,
    pub nodes: &'a Nodes,
    pub symbols: &'a mut Symbols,
    dwarf: &'a mut Dwarf,
    pub out: gimli::write::Unit,
    directory: &'a [u8],
    files: FxHashMap<NodeId, FileId>,
    /// The entry of each node. That of a function, or of something in it, is for its own code.
    pub entries: FxHashMap<NodeId, Entry>,
    /// The entries that the inlined copies of a function and of its parameters share.
    pub origins: FxHashMap<NodeId, Entry>,
    undescribed: Vec<(Node<'a>, Entry)>,
}

impl<'a> Unit<'a> {
    pub fn new(
        output: &'a Output<'a>,
        nodes: &'a Nodes,
        node: Node<'a>,
        encoding: Encoding,
        dwarf: &'a mut Dwarf,
        symbols: &'a mut Symbols,
    ) -> Self {
        let file = node.node(Field::File);
        let [directory, name] = [file.text(Field::Directory), file_name(file)];
        let [own_directory, own_name] =
            [directory, name].map(|text| LineString::new(text, encoding, &mut dwarf.line_strings));
        let lines = LineProgram::new(encoding, Default::default(), own_directory, None, own_name, None);
        let (files, entries, origins, undescribed) = Default::default();
        let out = gimli::write::Unit::new(encoding, lines);
        let mut unit = Self { output, nodes, symbols, dwarf, out, directory, files, entries, origins, undescribed };
        let root = unit.out.root();
        // A unit's flags are the command line, if that was to be recorded.
        let producer = [node.text(Field::Producer), node.text(Field::Flags)].join(&b' ');
        unit.set_text(root, DW_AT_producer, producer.trim_ascii_end());
        unit.set(root, DW_AT_language, AttributeValue::Data2(node.number(Field::Language) as u16));
        unit.set_text(root, DW_AT_name, name);
        unit.set_text(root, DW_AT_comp_dir, directory);
        unit
    }

    /// Describes all that has been mentioned, and keeps the unit unless it is empty.
    pub fn finish(mut self) {
        while !self.undescribed.is_empty() {
            std::mem::take(&mut self.undescribed).into_iter().for_each(|(node, entry)| self.describe(node, entry));
        }
        if self.out.count() > 1 {
            self.dwarf.units.add(self.out);
        }
    }

    pub fn file(&mut self, file: Node) -> FileId {
        *self.files.entry(file.id).or_insert_with(|| {
            let (lines, directory) = (&mut self.out.line_program, file.text(Field::Directory));
            let encoding = lines.encoding();
            let mut string = |text: &[u8]| LineString::new(text, encoding, &mut self.dwarf.line_strings);
            let is_own = directory.is_empty() || directory == self.directory;
            let directory = if is_own { lines.default_directory() } else { lines.add_directory(string(directory)) };
            lines.add_file(string(file_name(file)), directory, None)
        })
    }

    /// Adds an entry with no attributes. One that would be too deep goes at the top.
    pub fn add(&mut self, parent: Entry, tag: DwTag) -> Entry {
        let mut ancestors = std::iter::successors(Some(parent), |&entry| self.out.get(entry).parent());
        let parent = if ancestors.nth(MAX_DEPTH).is_some() { self.out.root() } else { parent };
        self.out.add(parent, tag)
    }

    /// Adds an entry for a node, whether or not it has one already.
    pub fn add_node(&mut self, parent: Entry, node: Node<'a>) -> Option<Entry> {
        let entry = self.add(parent, tag(node)?);
        self.undescribed.push((node, entry));
        Some(entry)
    }

    /// The one entry of a node. A new one goes in `parent`.
    pub fn entry_in(&mut self, parent: Entry, node: Node<'a>) -> Option<Entry> {
        if let Some(&known) = self.entries.get(&node.id) {
            return Some(known);
        }
        self.add_node(parent, node).inspect(|&entry| _ = self.entries.insert(node.id, entry))
    }

    /// The one entry of a node. A new one goes in the node's scope.
    pub fn entry(&mut self, node: Node<'a>) -> Option<Entry> {
        self.entry_at(node, 0)
    }

    fn entry_at(&mut self, node: Node<'a>, depth: usize) -> Option<Entry> {
        match (self.entries.get(&node.id), node.kind) {
            (Some(&known), _) => Some(known),
            _ if depth > MAX_DEPTH => None,
            (_, Kind::Block | Kind::BlockFile) => self.entry_at(node.node(Field::Scope), depth + 1),
            (_, Kind::Function) if is_definition(node) => Some(self.origin(node, depth)),
            (_, Kind::Local) => None,
            _ => tag(node).map(|_| self.scope(node, depth)).and_then(|parent| self.entry_in(parent, node)),
        }
    }

    /// The entry that holds a node's. A definition that has a declaration stands apart from that.
    pub fn scope(&mut self, node: Node<'a>, depth: usize) -> Entry {
        let scope = Some(node.node(Field::Scope)).filter(|_| node.link(Field::Declaration) == NodeId::NONE);
        scope.and_then(|scope| self.entry_at(scope, depth + 1)).unwrap_or(self.out.root())
    }

    /// The entry for a function apart from any code.
    pub fn origin(&mut self, function: Node<'a>, depth: usize) -> Entry {
        if let Some(&known) = self.origins.get(&function.id) {
            return known;
        }
        let parent = self.scope(function, depth);
        let entry = self.add(parent, DW_TAG_subprogram);
        self.undescribed.push((function, entry));
        self.set(entry, DW_AT_inline, AttributeValue::Inline(DW_INL_inlined));
        self.origins.insert(function.id, entry);
        let mut parameters: Vec<_> = function.list(Field::Retained).filter(|&own| is_parameter(own)).collect();
        parameters.sort_by_key(|parameter| parameter.number(Field::Argument));
        for parameter in parameters {
            let own = self.add_node(entry, parameter);
            self.origins.extend(own.map(|own| (parameter.id, own)));
        }
        entry
    }

    pub fn set(&mut self, entry: Entry, name: DwAt, value: AttributeValue) {
        self.out.get_mut(entry).set(name, value);
    }

    /// Sets a string, unless it is empty.
    pub fn set_text(&mut self, entry: Entry, name: DwAt, text: &[u8]) {
        if !text.is_empty() {
            let string = self.dwarf.strings.add(text);
            self.set(entry, name, AttributeValue::StringRef(string));
        }
    }

    pub fn set_number(&mut self, entry: Entry, name: DwAt, number: u64) {
        // A fixed size would leave the sign to the reader.
        self.set(entry, name, AttributeValue::Udata(number));
    }

    pub fn set_flag(&mut self, entry: Entry, name: DwAt, is_set: bool) {
        if is_set {
            self.set(entry, name, AttributeValue::FlagPresent);
        }
    }

    /// Refers to a node's entry, if it can have one.
    pub fn set_link(&mut self, entry: Entry, name: DwAt, node: Node<'a>) {
        if let Some(target) = self.entry(node) {
            self.set(entry, name, AttributeValue::UnitRef(target));
        }
    }

    /// Sets a file and a line, unless the line is 0.
    pub fn set_line(&mut self, entry: Entry, [file_name, line_name]: [DwAt; 2], file: Node, line: u64) {
        if line != 0 && file.kind == Kind::File {
            let file = self.file(file);
            self.set(entry, file_name, AttributeValue::FileIndex(Some(file)));
            self.set_number(entry, line_name, line);
        }
    }
}

fn file_name(file: Node<'_>) -> &[u8] {
    Some(file.text(Field::FileName)).filter(|name| !name.is_empty()).unwrap_or(b"<unknown>")
}

pub(super) fn is_definition(function: Node) -> bool {
    function.number(Field::FunctionFlags) & function_flag::DEFINITION != 0
}

pub(super) fn is_parameter(node: Node) -> bool {
    node.kind == Kind::Local && node.number(Field::Argument) != 0
}

/// The tag of a node's entry, if it has one.
pub(super) fn tag(node: Node) -> Option<DwTag> {
    let stated = u16::try_from(node.number(Field::Tag)).ok().filter(|&tag| tag != 0).map(DwTag);
    match node.kind {
        Kind::DerivedType | Kind::CompositeType | Kind::Import => stated,
        Kind::BasicType => stated.or(Some(DW_TAG_base_type)),
        Kind::ValueParameter => stated.or(Some(DW_TAG_template_value_parameter)),
        Kind::TypeParameter => Some(DW_TAG_template_type_parameter),
        Kind::FunctionType => Some(DW_TAG_subroutine_type),
        Kind::Subrange => Some(DW_TAG_subrange_type),
        Kind::Enumerator => Some(DW_TAG_enumerator),
        Kind::Namespace => Some(DW_TAG_namespace),
        Kind::Function => Some(DW_TAG_subprogram),
        Kind::Local if is_parameter(node) => Some(DW_TAG_formal_parameter),
        Kind::Global | Kind::Local => Some(DW_TAG_variable),
        _ => None,
    }
}
