//! LLVM's debug metadata as a graph of records. Reading it never fails: a field that is missing or of the wrong kind
//! gives zero, no text, or a node that has no fields. The graph may have any cycle.

use crate::{Span, id, named_enum};

id! {
    /// A record of debug information.
    NodeId
}

named_enum! {
    /// What a node describes. The names are LLVM's.
    Kind {
        Unknown = "?", Tuple = "", Location = "DILocation", File = "DIFile", Unit = "DICompileUnit",
        Function = "DISubprogram", Block = "DILexicalBlock", BlockFile = "DILexicalBlockFile",
        Namespace = "DINamespace", Import = "DIImportedEntity", BasicType = "DIBasicType",
        DerivedType = "DIDerivedType", CompositeType = "DICompositeType", FunctionType = "DISubroutineType",
        Subrange = "DISubrange", Enumerator = "DIEnumerator", TypeParameter = "DITemplateTypeParameter",
        ValueParameter = "DITemplateValueParameter", Global = "DIGlobalVariable",
        GlobalExpression = "DIGlobalVariableExpression", Local = "DILocalVariable", Expression = "DIExpression",
    }
}

named_enum! {
    /// A field of a node. The names are LLVM's.
    Field {
        /// One of the items of a tuple or an expression.
        Item = "",
        Tag = "tag", Name = "name", LinkageName = "linkageName", Scope = "scope", File = "file", Line = "line",
        Column = "column", InlinedAt = "inlinedAt", FileName = "filename", Directory = "directory",
        Language = "language", Producer = "producer", Emission = "emissionKind", Enumerations = "enums",
        RetainedTypes = "retainedTypes", Globals = "globals", Imports = "imports", Entity = "entity", Type = "type",
        BaseType = "baseType", Types = "types", Size = "size", Align = "align", Offset = "offset",
        Encoding = "encoding", Flags = "flags", Extra = "extraData", Elements = "elements",
        TableHolder = "vtableHolder", TemplateParameters = "templateParams", Discriminator = "discriminator",
        Count = "count", LowerBound = "lowerBound", UpperBound = "upperBound", Value = "value",
        IsUnsigned = "isUnsigned", ScopeLine = "scopeLine", ContainingType = "containingType",
        FunctionFlags = "spFlags", VirtualIndex = "virtualIndex", Unit = "unit", Declaration = "declaration",
        Retained = "retainedNodes", ExportsSymbols = "exportSymbols", IsLocal = "isLocal",
        IsDefinition = "isDefinition", Argument = "arg", Variable = "var", Expression = "expr",
    }
}

/// The bits of [`Field::Flags`], as LLVM numbers them.
#[expect(missing_docs, reason = "the names are LLVM's")]
pub mod flag {
    /// 1 is private, 2 protected and 3 public.
    pub const ACCESS: u64 = 3;
    pub const DECLARATION: u64 = 1 << 2;
    pub const VIRTUAL: u64 = 1 << 5;
    pub const ARTIFICIAL: u64 = 1 << 6;
    pub const EXPLICIT: u64 = 1 << 7;
    pub const PROTOTYPED: u64 = 1 << 8;
    pub const VECTOR: u64 = 1 << 11;
    pub const STATIC_MEMBER: u64 = 1 << 12;
    pub const EXPORT_SYMBOLS: u64 = 1 << 15;
    pub const BIT_FIELD: u64 = 1 << 19;
    pub const NO_RETURN: u64 = 1 << 20;
    pub const PASS_BY_VALUE: u64 = 1 << 22;
    pub const PASS_BY_REFERENCE: u64 = 1 << 23;
    pub const ENUM_CLASS: u64 = 1 << 24;
}

/// The bits of [`Field::FunctionFlags`], as LLVM numbers them.
#[expect(missing_docs, reason = "the names are LLVM's")]
pub mod function_flag {
    /// 1 is virtual and 2 pure virtual.
    pub const VIRTUALITY: u64 = 3;
    pub const LOCAL: u64 = 1 << 2;
    pub const DEFINITION: u64 = 1 << 3;
    pub const MAIN: u64 = 1 << 8;
    pub const DELETED: u64 = 1 << 9;
}

/// Ends an expression that is for some bits of a variable. Their offset and their number follow.
pub const FRAGMENT: u64 = 0x1000;

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Datum {
    /// LLVM's `null`, or something that Kerf has no use for.
    Null,
    /// Another node.
    Node(NodeId),
    /// A number that fits.
    Number(i64),
    /// Any other number, as its bytes.
    Wide(Span),
    /// A string.
    Text(Span),
}

impl Datum {
    fn id(self) -> NodeId {
        if let Self::Node(id) = self { id } else { NodeId::NONE }
    }
}

/// All nodes of a module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Nodes {
    records: Vec<(Kind, Span)>,
    fields: Vec<(Field, Datum)>,
    bytes: Vec<u8>,
}

impl Nodes {
    /// Adds `count` nodes that are yet to be defined, and gives the first.
    pub fn reserve(&mut self, count: usize) -> NodeId {
        let first = self.records.len();
        self.records.resize(first + count, (Kind::Unknown, Span::default()));
        NodeId::new(first)
    }

    /// Fills a node that was reserved.
    pub fn define(&mut self, id: NodeId, kind: Kind, fields: impl IntoIterator<Item = (Field, Datum)>) {
        self.records[id.index()] = (kind, Span::push(&mut self.fields, fields));
    }

    /// Stores a string. As in DWARF, a zero byte ends it.
    pub fn text(&mut self, text: &[u8]) -> Datum {
        Datum::Text(Span::push(&mut self.bytes, text.iter().copied().take_while(|&byte| byte != 0)))
    }

    /// Stores a number.
    pub fn number(&mut self, number: i128) -> Datum {
        match i64::try_from(number) {
            Ok(number) => Datum::Number(number),
            Err(_) => Datum::Wide(Span::push(&mut self.bytes, number.to_le_bytes())),
        }
    }

    /// The node with this id.
    pub fn get(&self, id: NodeId) -> Node<'_> {
        match self.records.get(id.index()) {
            Some(&(kind, fields)) => Node { nodes: self, id, kind, fields: &self.fields[fields.range()] },
            None => Node { nodes: self, id: NodeId::NONE, kind: Kind::Unknown, fields: &[] },
        }
    }

    fn number_of(&self, datum: Datum) -> Option<i128> {
        match datum {
            Datum::Number(number) => Some(number.into()),
            Datum::Wide(bytes) => self.bytes[bytes.range()].try_into().ok().map(i128::from_le_bytes),
            _ => None,
        }
    }
}

/// One node, with the way to the others.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    nodes: &'a Nodes,
    /// Which one it is, or [`NodeId::NONE`].
    pub id: NodeId,
    /// What it describes.
    pub kind: Kind,
    fields: &'a [(Field, Datum)],
}

impl<'a> Node<'a> {
    fn datum(self, field: Field) -> Datum {
        // A list has nothing but items, and may be long.
        let fields = if matches!(self.kind, Kind::Tuple | Kind::Expression) { &[] } else { self.fields };
        fields.iter().find(|(own, _)| *own == field).map_or(Datum::Null, |&(_, datum)| datum)
    }

    /// The id that a field holds.
    pub fn link(self, field: Field) -> NodeId {
        self.datum(field).id()
    }

    /// The node that a field names.
    pub fn node(self, field: Field) -> Node<'a> {
        self.nodes.get(self.link(field))
    }

    /// A field's number, where zero differs from none.
    pub fn constant(self, field: Field) -> Option<i128> {
        self.nodes.number_of(self.datum(field))
    }

    /// A field's number, or zero.
    pub fn number(self, field: Field) -> u64 {
        self.constant(field).unwrap_or(0) as u64
    }

    /// Whether it has any of these bits of [`flag`].
    pub fn has(self, flags: u64) -> bool {
        self.number(Field::Flags) & flags != 0
    }

    /// A field's string.
    pub fn text(self, field: Field) -> &'a [u8] {
        if let Datum::Text(text) = self.datum(field) { &self.nodes.bytes[text.range()] } else { &[] }
    }

    /// The items of the tuple that a field names.
    pub fn list(self, field: Field) -> impl Iterator<Item = Node<'a>> {
        self.node(field).items().map(|item| self.nodes.get(item.id()))
    }

    /// The numbers of an expression.
    pub fn numbers(self) -> impl Iterator<Item = u64> {
        self.items().map(|item| self.nodes.number_of(item).unwrap_or(0) as u64)
    }

    fn items(self) -> impl Iterator<Item = Datum> {
        self.fields.iter().filter(|(field, _)| *field == Field::Item).map(|&(_, datum)| datum)
    }
}
