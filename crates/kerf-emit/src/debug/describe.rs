//! The attributes and children of types and declarations: all that does not depend on code.

#![expect(non_upper_case_globals, reason = "the names are DWARF's")]

use gimli::constants::*;
use gimli::leb128::write::Leb128;
use gimli::write::{AttributeValue, Expression};
use kerf_ir::debug::{Field, Kind, Node, NodeId, flag, function_flag};

use super::unit::{Entry, MAX_DEPTH, Unit, is_definition, tag};

const DECLARED_AT: [DwAt; 2] = [DW_AT_decl_file, DW_AT_decl_line];

/// A type, and those that it is another name for.
fn underlying(ty: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_alias = |ty: &Node| ty.kind == Kind::DerivedType && ty.number(Field::Size) == 0;
    let is_wrapper = |ty: &Node| matches!(tag(*ty), Some(DW_TAG_enumeration_type | DW_TAG_member));
    std::iter::successors(Some(ty), move |ty| (is_alias(ty) || is_wrapper(ty)).then(|| ty.node(Field::BaseType)))
        .take(MAX_DEPTH)
}

/// The size of a type in bits, or 0 if that is not known.
pub(super) fn bits_of(ty: Node) -> u64 {
    underlying(ty).map(|own| own.number(Field::Size)).find(|&bits| bits != 0).unwrap_or(0)
}

fn is_signed(ty: Node) -> bool {
    underlying(ty).any(|own| matches!(DwAte(own.number(Field::Encoding) as u8), DW_ATE_signed | DW_ATE_signed_char))
}

impl<'a> Unit<'a> {
    pub fn describe(&mut self, node: Node<'a>, entry: Entry) {
        let declaration = node.node(Field::Declaration);
        self.set_link(entry, DW_AT_specification, declaration);
        for (name, field) in [(DW_AT_name, Field::Name), (DW_AT_linkage_name, Field::LinkageName)] {
            if node.text(field) != declaration.text(field) {
                self.set_text(entry, name, node.text(field));
            }
        }
        self.set_line(entry, DECLARED_AT, node.node(Field::File), node.number(Field::Line));
        if node.kind != Kind::Function {
            self.set_link(entry, DW_AT_type, node.node(Field::Type));
            self.set_link(entry, DW_AT_type, node.node(Field::BaseType));
        }
        self.common_flags(node, entry);
        match node.kind {
            Kind::BasicType => self.basic_type(node, entry),
            Kind::DerivedType => self.derived_type(node, entry),
            Kind::CompositeType => self.composite_type(node, entry),
            Kind::FunctionType => self.signature(node, entry, true),
            Kind::Function => self.function(node, entry),
            Kind::Subrange => self.subrange(node, entry),
            Kind::ValueParameter => self.value_parameter(node, entry),
            Kind::Import => self.set_link(entry, DW_AT_import, node.node(Field::Entity)),
            Kind::Global => {
                self.set_flag(entry, DW_AT_external, node.number(Field::IsLocal) == 0);
                self.set_flag(entry, DW_AT_declaration, node.number(Field::IsDefinition) == 0);
            }
            _ => {}
        }
        self.template_parameters(entry, node.list(Field::TemplateParameters));
    }

    fn common_flags(&mut self, node: Node, entry: Entry) {
        if node.number(Field::Align) >= 8 {
            self.set_number(entry, DW_AT_alignment, node.number(Field::Align) / 8);
        }
        let access = [None, Some(DW_ACCESS_private), Some(DW_ACCESS_protected), Some(DW_ACCESS_public)];
        if let Some(access) = access[(node.number(Field::Flags) & flag::ACCESS) as usize] {
            self.set(entry, DW_AT_accessibility, AttributeValue::Accessibility(access));
        }
        for (name, bit) in [
            (DW_AT_artificial, flag::ARTIFICIAL),
            (DW_AT_declaration, flag::DECLARATION | flag::STATIC_MEMBER),
            (DW_AT_external, flag::STATIC_MEMBER),
            (DW_AT_explicit, flag::EXPLICIT),
            (DW_AT_noreturn, flag::NO_RETURN),
            (DW_AT_enum_class, flag::ENUM_CLASS),
            (DW_AT_GNU_vector, flag::VECTOR),
        ] {
            // A static method has the flag of a static member, and says for itself what it is.
            let is_method = bit & flag::STATIC_MEMBER != 0 && node.kind == Kind::Function;
            self.set_flag(entry, name, node.has(bit) && !is_method);
        }
        let exports = node.has(flag::EXPORT_SYMBOLS) || node.number(Field::ExportsSymbols) != 0;
        self.set_flag(entry, DW_AT_export_symbols, exports);
    }

    /// A constant of type `ty`.
    pub fn constant(&self, number: i128, ty: Node, is_signed: bool) -> AttributeValue {
        match bits_of(ty) {
            65.. if self.output.module.addressing.big_endian => AttributeValue::Block(number.to_be_bytes().into()),
            65.. => AttributeValue::Block(number.to_le_bytes().into()),
            _ if is_signed => AttributeValue::Sdata(number as i64),
            0 => AttributeValue::Udata(number as u64),
            bits => AttributeValue::Udata(number as u64 & u64::MAX >> (64 - bits)),
        }
    }

    pub fn set_constant(&mut self, entry: Entry, name: DwAt, number: Option<i128>, ty: Node) {
        if let Some(number) = number {
            self.set(entry, name, self.constant(number, ty, is_signed(ty)));
        }
    }

    fn basic_type(&mut self, node: Node, entry: Entry) {
        if tag(node) == Some(DW_TAG_base_type) {
            self.set(entry, DW_AT_encoding, AttributeValue::Data1(node.number(Field::Encoding) as u8));
            self.set_number(entry, DW_AT_byte_size, node.number(Field::Size).div_ceil(8));
        }
    }

    fn derived_type(&mut self, node: Node<'a>, entry: Entry) {
        let offset = node.number(Field::Offset);
        match tag(node) {
            _ if node.has(flag::STATIC_MEMBER) => {
                self.set_constant(entry, DW_AT_const_value, node.constant(Field::Extra), node.node(Field::BaseType));
            }
            Some(DW_TAG_ptr_to_member_type) => self.set_link(entry, DW_AT_containing_type, node.node(Field::Extra)),
            Some(DW_TAG_inheritance) if node.has(flag::VIRTUAL) => {
                // The base is as far from the object as an entry below the virtual table says.
                let mut address = Expression::new();
                address.op(DW_OP_dup);
                address.op_deref();
                address.op_constu(offset);
                [DW_OP_minus, DW_OP_deref, DW_OP_plus].into_iter().for_each(|operation| address.op(operation));
                self.set(entry, DW_AT_data_member_location, AttributeValue::Exprloc(address));
                self.set(entry, DW_AT_virtuality, AttributeValue::Virtuality(DW_VIRTUALITY_virtual));
            }
            Some(DW_TAG_member) if node.has(flag::BIT_FIELD) => {
                self.set_number(entry, DW_AT_bit_size, node.number(Field::Size));
                self.set_number(entry, DW_AT_data_bit_offset, offset);
            }
            Some(DW_TAG_member | DW_TAG_inheritance) => self.set_number(entry, DW_AT_data_member_location, offset / 8),
            _ => {}
        }
    }

    fn composite_type(&mut self, node: Node<'a>, entry: Entry) {
        if tag(node) == Some(DW_TAG_variant_part) {
            return self.variants(node, entry);
        }
        if !node.has(flag::DECLARATION) && (tag(node) != Some(DW_TAG_array_type) || node.has(flag::VECTOR)) {
            self.set_number(entry, DW_AT_byte_size, node.number(Field::Size).div_ceil(8));
        }
        if node.has(flag::PASS_BY_VALUE | flag::PASS_BY_REFERENCE) {
            let convention = if node.has(flag::PASS_BY_VALUE) { DW_CC_pass_by_value } else { DW_CC_pass_by_reference };
            self.set(entry, DW_AT_calling_convention, AttributeValue::CallingConvention(convention));
        }
        self.set_link(entry, DW_AT_containing_type, node.node(Field::TableHolder));
        for element in node.list(Field::Elements) {
            match element.kind {
                Kind::Enumerator => self.enumerator(element, node, entry),
                Kind::Function | Kind::CompositeType => _ = self.entry_in(entry, element),
                Kind::DerivedType if element.has(flag::STATIC_MEMBER) => _ = self.entry_in(entry, element),
                Kind::DerivedType | Kind::Subrange => _ = self.add_node(entry, element),
                _ => {}
            }
        }
    }

    fn enumerator(&mut self, node: Node, ty: Node, parent: Entry) {
        let entry = self.add(parent, DW_TAG_enumerator);
        self.set_text(entry, DW_AT_name, node.text(Field::Name));
        let value = self.constant(node.constant(Field::Value).unwrap_or(0), ty, node.number(Field::IsUnsigned) == 0);
        self.set(entry, DW_AT_const_value, value);
    }

    /// The alternatives of a Rust enum. One without a value is for all other values.
    fn variants(&mut self, node: Node<'a>, entry: Entry) {
        let discriminator = node.node(Field::Discriminator);
        if discriminator.kind == Kind::DerivedType
            && let Some(member) = self.add_node(entry, discriminator)
        {
            self.set(entry, DW_AT_discr, AttributeValue::UnitRef(member));
        }
        for member in node.list(Field::Elements).filter(|member| member.kind == Kind::DerivedType) {
            let variant = self.add(entry, DW_TAG_variant);
            let value = member.constant(Field::Extra).filter(|_| discriminator.id != NodeId::NONE);
            self.set_constant(variant, DW_AT_discr_value, value, discriminator);
            self.add_node(variant, member);
        }
    }

    fn subrange(&mut self, node: Node<'a>, entry: Entry) {
        for (name, field) in [
            (DW_AT_lower_bound, Field::LowerBound),
            (DW_AT_count, Field::Count),
            (DW_AT_upper_bound, Field::UpperBound),
        ] {
            match node.constant(field) {
                Some(-1) if field == Field::Count => {}
                Some(number) => self.set(entry, name, AttributeValue::Sdata(number as i64)),
                None => self.set_link(entry, name, node.node(field)),
            }
        }
    }

    fn template_parameters(&mut self, entry: Entry, parameters: impl Iterator<Item = Node<'a>>) {
        let is_own = |own: &Node| matches!(own.kind, Kind::TypeParameter | Kind::ValueParameter);
        // No pack holds another, and no parameter has parameters.
        let parent = self.out.get(entry).tag();
        let is_nested = |own: &Node| parent == DW_TAG_GNU_template_parameter_pack && tag(*own) == Some(parent);
        let is_leaf = |own: &Node| own.link(Field::TemplateParameters) == NodeId::NONE;
        parameters
            .filter(|own| is_own(own) && is_leaf(own) && !is_nested(own))
            .for_each(|own| _ = self.add_node(entry, own));
    }

    fn value_parameter(&mut self, node: Node<'a>, entry: Entry) {
        match tag(node) {
            Some(DW_TAG_GNU_template_parameter_pack) => self.template_parameters(entry, node.list(Field::Value)),
            Some(DW_TAG_GNU_template_template_param) => {
                self.set_text(entry, DW_AT_GNU_template_name, node.text(Field::Value))
            }
            _ => self.set_constant(entry, DW_AT_const_value, node.constant(Field::Value), node.node(Field::Type)),
        }
    }

    /// A result type, and the parameters unless variables stand for them. A null type is `void`, or `...`.
    fn signature(&mut self, ty: Node<'a>, entry: Entry, has_parameters: bool) {
        let mut types = ty.list(Field::Types);
        types.next().into_iter().for_each(|result| self.set_link(entry, DW_AT_type, result));
        let mut is_variadic = false;
        for parameter in types {
            if parameter.id == NodeId::NONE {
                is_variadic = true;
                self.add(entry, DW_TAG_unspecified_parameters);
            } else if has_parameters {
                let own = self.add(entry, DW_TAG_formal_parameter);
                self.set_link(own, DW_AT_type, parameter);
                self.set_flag(own, DW_AT_artificial, parameter.has(flag::ARTIFICIAL));
            }
        }
        // `()` in C is written as `(...)`.
        let is_prototyped = !is_variadic || ty.list(Field::Types).count() > 2;
        self.set_flag(entry, DW_AT_prototyped, is_prototyped && tag(ty) == Some(self.out.get(entry).tag()));
    }

    fn function(&mut self, node: Node<'a>, entry: Entry) {
        let flags = node.number(Field::FunctionFlags);
        self.signature(node.node(Field::Type), entry, !is_definition(node));
        self.set_flag(entry, DW_AT_prototyped, node.has(flag::PROTOTYPED));
        self.set_flag(entry, DW_AT_declaration, !is_definition(node));
        self.set_flag(entry, DW_AT_external, flags & function_flag::LOCAL == 0);
        self.set_flag(entry, DW_AT_main_subprogram, flags & function_flag::MAIN != 0);
        self.set_flag(entry, DW_AT_deleted, flags & function_flag::DELETED != 0);
        if flags & function_flag::VIRTUALITY != 0 {
            let virtuality = DwVirtuality((flags & function_flag::VIRTUALITY) as u8);
            self.set(entry, DW_AT_virtuality, AttributeValue::Virtuality(virtuality));
            // gdb knows only this spelling of the index.
            let index = Leb128::unsigned(node.number(Field::VirtualIndex));
            let index = Expression::raw([&[DW_OP_constu.0], index.bytes()].concat());
            self.set(entry, DW_AT_vtable_elem_location, AttributeValue::Exprloc(index));
            self.set_link(entry, DW_AT_containing_type, node.node(Field::ContainingType));
        }
    }
}
