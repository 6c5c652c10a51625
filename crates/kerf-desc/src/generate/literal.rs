//! Spells tables as Rust constants. A type's list of fields is checked by the compiler, so none can be forgotten.

use std::fmt::Write;

use kerf_ir::{Addressing, Align, CallingConvention, CodeModel, Op, Register, Span, Type};
use kerf_target::grammar::{Formula, Grammar, Part};
use kerf_target::program::*;
use kerf_target::*;

use super::constants::mark;

/// A value that can be written as a constant expression.
pub trait Literal {
    /// The name of its type, if values and slices of it often repeat.
    const REPEATS_AS: Option<&str> = None;

    fn write(&self, out: &mut String);

    fn write_reference(&self, out: &mut String) {
        out.push('&');
        write_marked(self, out);
    }

    fn source(&self) -> String {
        let mut out = String::new();
        self.write(&mut out);
        out
    }
}

fn write_marked<T: Literal + ?Sized>(value: &T, out: &mut String) {
    match T::REPEATS_AS {
        Some(name) => mark(out, format_args!("{name}"), |out| value.write(out)),
        None => value.write(out),
    }
}

const fn repeats_as(name: &'static str) -> Option<&'static str> {
    match name.as_bytes() {
        b"Part" | b"FieldKind" | b"Wording" | b"Piece" | b"Term" | b"BitField" | b"Group" | b"Encoding" => Some(name),
        _ => None,
    }
}

/// Types whose `Debug` is Rust, after a prefix.
macro_rules! as_debug {
    ($prefix:expr; $($name:ty),*) => {$(
        impl Literal for $name {
            const REPEATS_AS: Option<&str> = repeats_as(stringify!($name));

            fn write(&self, out: &mut String) {
                let _ = write!(out, "{}{self:?}", $prefix(stringify!($name)));
            }
        }
    )*};
}

as_debug!(|_| ""; bool, i8, u8, u16, u32, i16, i64, Register, Span, Class, Opcode, Local, Features, RegisterSet);
as_debug!(|_| ""; VirtualInfo, MemoryForm, Fold, Reach, Access, Transfer, PairedSaves, SpecialSaves, Formula, Feature, Processor, Align, FlagChange, AttributeTag);
as_debug!(|name| format!("{name}::"); Op, CallingConvention, Instances, FieldKind, Role, Constraint, Part, Gap);
as_debug!(|name| format!("{name}::"); FrameRole, FrameSize, FrameStepKind, TypeSource, LinePart, Query);
as_debug!(|name| format!("{name}::"); UnaryOperator, BinaryOperator, Builtin, CodeModel, GuardBase);
as_debug!(|name| format!("{name}::"); RelocationKind, FrameStep, MentionKind, SwitchEffect);

macro_rules! structs {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl Literal for $name {
            const REPEATS_AS: Option<&str> = repeats_as(stringify!($name));

            fn write(&self, out: &mut String) {
                let Self { $($field),* } = self;
                out.push_str(concat!(stringify!($name), "{"));
                $(
                    out.push_str(concat!(stringify!($field), ":"));
                    write_marked($field, out);
                    out.push(',');
                )*
                out.push_str("}\n");
            }
        }
    )*};
}

structs! {
    Description {
        name, identity, object, dialect, addressing, features, processors, registers, types, conventions, variants, frame, wave,
        legal, shuffles, intrinsics, constraints
    }
    Wave { lanes, vector_registers, most_pending, return_address, private_space, narrow_spaces, steps }
    Identity { names, layout, default_processor, code_models, fixed_code_models, guard_base }
    ObjectFormat {
        machine, system_abi, flags, has_implicit_addends, relocations, absolute_relocations, relative_relocations, thread_offset,
        instruction_align, preferred_align, padding, pads_short_first, gap_byte, unwinding, protection_property,
        marks_variant_conventions, has_large_data, has_absolute_jump_tables, flash_sections, code_addresses, attributes
    }
    RelocationForm { name, number, kind, field, condition, spelling }
    Unwinding { section_type, code_factor, data_factor, return_address, on_entry }
    AttributeScheme { section, section_type, vendor, tags, architecture, extension_flags }
    Dialect {
        comment, separator, word_bytes, aligns_by_power, longest_statement, branch_dot, checks_features, wraps, preamble,
        needs_hash, reserved_names, switches, constants, functions, mentions
    }
    Switch { statement, effect, changes }
    Mention { kind, unit, modifiers, wording }
    Addressing { pointer, big_endian }
    RegisterFile { registers, classes }
    RegisterInfo { name, aliases, units, encoding, dwarf }
    ClassInfo { name, order, members, units, width, bank }
    RegisterType { ty, class, requires, is_extended }
    ConventionText { name, requires, settings }
    HandlerSteps { convention, enter, leave, bytes }
    Legal { cell, instances, requires, cost }
    Cell { op, ty, other, form }
    ShuffleForm { ty, masks, requires, cost }
    Intrinsic { name, operands, results, constant_operands, is_pure, requires }
    ConstraintLetter { name, class }
    InstructionTables {
        opcodes, type_infos, copies, jump, delay_filler, flag_results, set_from_flags, find_global_base, transfers,
        rewrites, encodings, views, words, specifiers, grammar, sources
    }
    OpcodeInfo { name, properties, field_count, commutes, memory_forms }
    Copies { class, bytes, requires, copy, load, store, exchange }
    Grammar { instructions, operands, spellings, parts, text, words, views, sigil, formulas }
    Shape { operands, fields, requires, frame, access, label, condition, spared, fold, reach }
    Rewrite { order, is_always, first, requires, condition, result }
    NewLine { condition, opcode, registers, fields }
    Expansion { lines, has_start, has_end }
    Encoding { condition, groups }
    Word { fixed, fields, bytes, is_big_endian }
    BitField { value, width, shift }
    Wording { condition, pieces }
}

macro_rules! enums {
    ($($name:ident { $($variant:ident($($field:ident),*)),* })*) => {$(
        impl Literal for $name {
            const REPEATS_AS: Option<&str> = repeats_as(stringify!($name));

            fn write(&self, out: &mut String) {
                match self {$(
                    Self::$variant($($field),*) => {
                        out.push_str(concat!(stringify!($name), "::", stringify!($variant), "("));
                        $(
                            $field.write(out);
                            out.push(',');
                        )*
                        out.push(')');
                    }
                )*}
            }
        }
    )*};
}

enums! {
    FrameSetting {
        Role(role, register), Size(size, bytes), Step(step, opcode), Pairs(pairs), Special(special), UpperHalves(dwarf),
        Handler(handler), Window(outer, inner), WindowLocals(units), WindowExit(plain, leaving)
    }
    Term {
        Number(number), Unary(operator, inner), Binary(operator, left, right), Builtin(builtin, args),
        Extern(name, args), Specified(specifier, inner), Line(part), Selector(query)
    }
    Group { Word(word), Relocate(kind, target), Extern(name, args) }
    Argument { Number(term), Operand(name, parts) }
    Piece {
        Text(text), Register(index, view), Number(term), Decimal(term), Reference(term), Word(list, term),
        Choice(wordings)
    }
}

/// A reference to it is written as `&*"text"`.
impl Literal for str {
    fn write(&self, out: &mut String) {
        let _ = write!(out, "*{self:?}");
    }
}

impl Literal for Type {
    const REPEATS_AS: Option<&str> = Some("Type");

    fn write(&self, out: &mut String) {
        let _ = write!(out, "Type::from_raw({})", self.to_raw());
    }
}

impl Literal for Properties {
    fn write(&self, out: &mut String) {
        let _ = write!(out, "Properties::from_bits_retain({})", self.bits());
    }
}

impl Literal for Requirement {
    const REPEATS_AS: Option<&str> = Some("Requirement");

    fn write(&self, out: &mut String) {
        let _ = if *self == Self::NONE { write!(out, "Requirement::NONE") } else { write!(out, "{self:?}") };
    }
}

impl Literal for OperandForm {
    const REPEATS_AS: Option<&str> = Some("OperandForm");

    fn write(&self, out: &mut String) {
        let Self { role, constraint, info: VirtualInfo { class, bytes }, is_optional } = *self;
        out.push_str("OperandForm::new");
        (role, constraint, class.0, bytes, is_optional).write(out);
    }
}

impl<T: Literal> Literal for Option<T> {
    fn write(&self, out: &mut String) {
        let Some(value) = self else { return out.push_str("None") };
        out.push_str("Some(");
        write_marked(value, out);
        out.push(')');
    }
}

impl<T: Literal + ?Sized> Literal for &T {
    fn write(&self, out: &mut String) {
        T::write_reference(self, out);
    }
}

impl<T: Literal> Literal for [T] {
    fn write(&self, out: &mut String) {
        out.push('[');
        for item in self {
            write_marked(item, out);
            out.push(',');
        }
        out.push(']');
    }

    fn write_reference(&self, out: &mut String) {
        let write = |out: &mut String| {
            out.push('&');
            self.write(out);
        };
        match T::REPEATS_AS {
            Some(name) => mark(out, format_args!("&[{name}]"), write),
            None => write(out),
        }
    }
}

impl<T: Literal, const N: usize> Literal for [T; N] {
    fn write(&self, out: &mut String) {
        self.as_slice().write(out);
    }
}

macro_rules! tuples {
    ($(($($member:ident: $ty:ident),*))*) => {$(
        impl<$($ty: Literal),*> Literal for ($($ty),*) {
            fn write(&self, out: &mut String) {
                let ($($member),*) = self;
                out.push('(');
                $(
                    $member.write(out);
                    out.push(',');
                )*
                out.push(')');
            }
        }
    )*};
}

tuples!((a: A, b: B)(a: A, b: B, c: C, d: D, e: E));
