//! Inline assembly: reads LLVM's constraint string, and gives each register of each operand a [`Place`].

use kerf_ir::{Assembly, Edge, Inst, Op, Place, PlaceKind, Register, Type, Value};
use kerf_target::Class;

use super::Walk;
use crate::builder::{Address, Builder};
use crate::parts::{List, Padding, Parts};
use crate::vector::mask_registers;

/// One entry of a constraint string, other than a clobber.
#[derive(Clone, Copy, Default)]
struct Constraint<'a> {
    text: &'a str,
    /// Its `$` number.
    number: u16,
    is_output: bool,
    is_early: bool,
    /// Its operand is the address of the value.
    is_indirect: bool,
    /// The registers that it allows, as a `Class` or a `Register`.
    registers: Option<PlaceKind>,
    /// The code that named them.
    letter: &'a str,
    /// The number of the output whose place it shares.
    tied: Option<u16>,
    /// It asks for the x87 stack. The value waits in memory, and the text around the template pushes or pops it.
    is_stacked: bool,
    allows_memory: bool,
    allows_immediate: bool,
}

impl<'a> Constraint<'a> {
    /// Of several alternatives, the first counts.
    fn parse(b: &Builder<'_>, text: &'a str, number: u16) -> Result<Self, String> {
        let description = b.contract.description;
        let mut rest = text.trim_start_matches(['=', '&', '*', '%']);
        let prefix = &text[..text.len() - rest.len()];
        let [is_output, is_early, is_indirect] = ['=', '&', '*'].map(|mark| prefix.contains(mark));
        let mut constraint = Self { text, number, is_output, is_early, is_indirect, ..Self::default() };
        rest = rest.split('|').next().unwrap_or(rest);
        constraint.tied = rest.parse().ok();
        if kerf_ir::Assembly::stack_depth(rest).is_some() && !b.contract.convention.results.extended.is_empty() {
            return Ok(Self { is_stacked: true, allows_memory: true, ..constraint });
        }
        let mut has_range = false;
        while let Some(first) = rest.chars().next().filter(|_| constraint.tied.is_none()) {
            let length = match first {
                '{' => rest.find('}').map_or(rest.len(), |end| end + 1),
                '^' => rest.char_indices().nth(3).map_or(rest.len(), |(end, _)| end),
                _ => first.len_utf8(),
            };
            let code = rest[..length].trim_start_matches('^');
            rest = &rest[length..];
            let class = |name: &str| description.constraints.iter().find(|letter| letter.name == name);
            let registers = match code {
                "g" | "X" | "p" => class("r").map(|letter| PlaceKind::Class(letter.class.0)),
                _ if code.starts_with("{@cc") => class("r").map(|letter| PlaceKind::Class(letter.class.0)),
                _ if first == '{' => named_register(b, code).map(PlaceKind::Register),
                _ => class(code).map(|letter| PlaceKind::Class(letter.class.0)),
            };
            if constraint.registers.is_none() {
                (constraint.registers, constraint.letter) = (registers, code);
            }
            let is_address = matches!(code, "A" | "Q") || code == "Z" && is_indirect;
            constraint.allows_memory |=
                matches!(code, "m" | "o" | "V" | "g" | "X") || registers.is_none() && is_address;
            constraint.allows_immediate |= matches!(code, "i" | "n" | "s" | "g" | "X");
            has_range |= registers.is_none() && (matches!(code, "e" | "Z" | "S") || ('I'..='P').contains(&first));
        }
        // Only the assembler knows which constants a letter with a range takes, so a register is the safer choice.
        constraint.allows_immediate |= has_range && constraint.registers.is_none();
        let is_known = constraint.registers.is_some()
            || constraint.tied.is_some()
            || constraint.allows_memory
            || constraint.allows_immediate;
        if is_known { Ok(constraint) } else { Err(format!("the constraint `{text}` is not supported")) }
    }

    /// The registers for a value, and how it is carried in them. A letter may name single registers and pairs too, and
    /// a value that fills pairs gets those, since the template may rely on it.
    fn registers_for(&self, b: &Builder<'_>, ty: Type) -> Option<(PlaceKind, (Type, u32))> {
        let description = b.contract.description;
        let fills = |class: &Class| {
            let width = description.registers.class(*class).width;
            width > 1 && ty.bits().is_multiple_of(u32::from(width) * b.contract.word.bits())
        };
        let mut classes =
            description.constraints.iter().filter(|letter| letter.name == self.letter).map(|letter| letter.class);
        let kind = classes.find(fills).map(|class| PlaceKind::Class(class.0)).or(self.registers)?;
        Some((kind, carrier(b, ty, kind)?))
    }

    fn place(&self, kind: PlaceKind) -> Place {
        Place { number: self.number, kind, early: self.is_early }
    }

    fn cannot_take(&self, ty: Type) -> String {
        format!("the constraint `{}` cannot take this {ty}", self.text)
    }
}

fn named_register(b: &Builder<'_>, braced: &str) -> Option<Register> {
    // Some front ends write a register with its sigil.
    b.contract.description.registers.find(braced.strip_prefix('{')?.strip_suffix('}')?.trim_start_matches(['$', '%']))
}

/// A type of the value's size that the given registers hold, and how many of them it takes.
fn carrier(b: &Builder<'_>, ty: Type, kind: PlaceKind) -> Option<(Type, u32)> {
    let file = &b.contract.description.registers;
    let (units, width) = match kind {
        PlaceKind::Class(class) => (file.class(Class(class)).units, file.class(Class(class)).width),
        // The back end moves a word to or from a register that is never allocated.
        PlaceKind::Register(register) if !file.classes.iter().any(|class| class.members.contains(register)) => {
            (file.class(b.contract.class(b.contract.word)?).units, 1)
        }
        PlaceKind::Register(register) => (file.register(register).units, file.register(register).units.len() as u8),
        _ => return None,
    };
    if let Some(mask) = b.contract.mask_in(units, ty.bits()) {
        return Some((mask, 1));
    }
    let holds = |&ty: &Type| {
        b.contract
            .class(ty)
            .map(|class| file.class(class))
            .is_some_and(|own| own.width == width && own.units.overlaps(units))
    };
    let layout = b.contract.layout(if ty == Type::I1 { Type::I8 } else { ty });
    let word = b.contract.word;
    if b.contract.convention.word_pieces && !ty.is_vector() && ty.bits() <= word.bits() && holds(&word) {
        return Some((word, 1));
    }
    if holds(&layout.part) && (layout.count == 1 || matches!(kind, PlaceKind::Class(_)) && !ty.is_vector()) {
        return Some((layout.part, layout.count));
    }
    let mut held = b.contract.types().filter(|other| holds(other) && !other.is_scalable() && !ty.is_scalable());
    // An integer of several words means several registers, even where those have upper halves.
    let is_upper_half = |other: &Type| {
        ty.is_int() && !ty.is_vector() && ty.bits() > word.bits() && b.contract.class(*other) == b.contract.class(word)
    };
    if let Some(wider) = held.clone().find(|other| other.bits() >= ty.bits() && !is_upper_half(other)) {
        return Some((wider, 1));
    }
    let is_piece = |piece: &Type| piece.is_int() && !piece.is_vector() && ty.bits().is_multiple_of(piece.bits());
    let piece = held.rfind(is_piece).filter(|_| matches!(kind, PlaceKind::Class(_)) && !ty.is_vector())?;
    Some((piece, ty.bits() / piece.bits()))
}

fn to_carrier(b: &Builder<'_>, x: Parts, (carrier, count): (Type, u32)) -> List {
    if b.contract.is_mask_register(carrier) {
        return std::iter::once(mask_registers::of_value(b, x, carrier)).collect();
    }
    if b.part(x, 0).ty == carrier && x.count == count {
        return b.parts(x).collect();
    }
    let bits = b.unsigned(b.bitcast(x, Type::int(x.ty.bits())), carrier.bits() * count);
    let piece =
        |index: u32| b.bitcast(b.trunc(b.lshr(bits, index * carrier.bits()), Type::int(carrier.bits())), carrier);
    (0..count).map(piece).collect()
}

fn from_carrier(b: &Builder<'_>, ty: Type, registers: &[Parts]) -> Parts {
    let first = registers[0];
    if b.contract.is_mask_register(first.ty) {
        return mask_registers::to_value(b, first, ty);
    }
    if b.contract.layout(ty).part == first.ty {
        return b.assemble(ty, registers.iter().copied(), Padding::Any);
    }
    let (piece, whole) = (first.ty.bits(), Type::int(ty.bits()));
    let placed =
        |(&own, index): (&Parts, u32)| b.shl(b.unsigned(b.bitcast(own, Type::int(piece)), whole.bits()), index * piece);
    b.bitcast(registers.iter().zip(0..).map(placed).fold(b.zero(whole), |all, own| b.or(all, own)), ty)
}

/// The legal form of one statement, as it is put together.
#[derive(Default)]
pub(super) struct Statement {
    results: Vec<(Place, Type)>,
    operands: Vec<(Place, Parts)>,
    clobbers: Vec<Register>,
    /// Where each result of the input is left.
    homes: Vec<Home>,
    /// The numbers of the outputs on the x87 stack.
    stacked: Vec<u16>,
}

#[derive(Clone, Copy)]
enum Home {
    /// In this many registers.
    Registers(usize),
    /// In memory, in the x87 format.
    Stacked(Address),
}

/// A float in the x87 format.
fn extended(b: &Builder<'_>, constraint: &Constraint<'_>, x: Parts) -> Result<Parts, String> {
    match x.ty {
        Type::F32 | Type::F64 | Type::F80 => Ok(b.fpext(x, Type::F80)),
        ty => Err(constraint.cannot_take(ty)),
    }
}

impl Statement {
    pub fn lower(b: &Builder<'_>, constraints: &str, results: &[Type], operands: &[Parts]) -> Result<Self, String> {
        let mut statement = Self::default();
        let (mut results, mut operands) = (results.iter().copied(), operands.iter().copied());
        let mismatch = || "the constraints of this assembly do not match its operands and results".to_owned();
        for (text, number) in constraints.split(',').filter(|text| !text.is_empty()).zip(0..u16::MAX) {
            if let Some(clobber) = text.strip_prefix('~') {
                statement.clobbers.extend(named_register(b, clobber));
            } else if !text.starts_with('!') {
                let constraint = Constraint::parse(b, text, number)?;
                match constraint.is_output && !constraint.is_indirect {
                    true => statement.add_result(b, &constraint, results.next().ok_or_else(mismatch)?)?,
                    false => statement.add_operand(b, &constraint, operands.next().ok_or_else(mismatch)?)?,
                }
            }
        }
        if results.next().is_some() || operands.next().is_some() { Err(mismatch()) } else { Ok(statement) }
    }

    fn add_result(&mut self, b: &Builder<'_>, constraint: &Constraint<'_>, ty: Type) -> Result<(), String> {
        if constraint.is_stacked {
            let address = b.spill(extended(b, constraint, b.undef(ty))?);
            self.operands.push((constraint.place(PlaceKind::Memory), address.pointer));
            self.homes.push(Home::Stacked(address));
            self.stacked.push(constraint.number);
            return Ok(());
        }
        let (kind, (carrier, count)) = constraint.registers_for(b, ty).ok_or_else(|| constraint.cannot_take(ty))?;
        self.results.extend(std::iter::repeat_n((constraint.place(kind), carrier), count as usize));
        self.homes.push(Home::Registers(count as usize));
        Ok(())
    }

    fn add_operand(&mut self, b: &Builder<'_>, constraint: &Constraint<'_>, x: Parts) -> Result<(), String> {
        let is_stacked = constraint.is_stacked || constraint.tied.is_some_and(|output| self.stacked.contains(&output));
        let x = if is_stacked { extended(b, constraint, x)? } else { x };
        let is_immediate = x.count == 1 && matches!(b.function()[x.value()].op, Op::Const | Op::Symbol);
        let registers = constraint.registers_for(b, x.ty);
        let (kind, values): (_, List) = match (constraint.tied, registers) {
            (Some(output), _) => return self.tie(b, constraint, output, x),
            _ if constraint.is_indirect && constraint.allows_memory && x.ty == b.contract.pointer => {
                (PlaceKind::Memory, [x][..].into())
            }
            _ if constraint.is_indirect => return Err(constraint.cannot_take(x.ty)),
            _ if constraint.allows_immediate && is_immediate => (PlaceKind::Immediate, b.parts(x).collect()),
            (_, Some((kind, carrier))) => (kind, to_carrier(b, x, carrier)),
            _ if constraint.allows_memory => (PlaceKind::Memory, [b.spill(x).pointer][..].into()),
            _ => return Err(constraint.cannot_take(x.ty)),
        };
        self.operands.extend(values.into_iter().map(|value| (constraint.place(kind), value)));
        Ok(())
    }

    /// An input that shares an output's memory is stored there first.
    fn tie(&mut self, b: &Builder<'_>, constraint: &Constraint<'_>, output: u16, x: Parts) -> Result<(), String> {
        let is_output = |place: &Place| place.number == output;
        if let Some(&(_, pointer)) =
            self.operands.iter().find(|(place, _)| is_output(place) && place.kind == PlaceKind::Memory)
        {
            b.store(x, Address::new(pointer, Default::default()));
            self.operands.push((constraint.place(PlaceKind::Memory), pointer));
            return Ok(());
        }
        let first =
            self.results.iter().position(|(place, _)| is_output(place)).ok_or_else(|| constraint.cannot_take(x.ty))?;
        let count = self.results.iter().filter(|(place, _)| is_output(place)).count();
        let values = to_carrier(b, x, (self.results[first].1, count as u32));
        self.operands.extend(
            values
                .into_iter()
                .zip(first as u16..)
                .map(|(value, result)| (constraint.place(PlaceKind::Tied(result)), value)),
        );
        Ok(())
    }

    /// Emits the instruction, and returns its registers.
    pub fn push(&self, b: &Builder<'_>, inst: &Inst, source: &Assembly) -> List {
        let places = self.results.iter().map(|&(place, _)| place).chain(self.operands.iter().map(|&(place, _)| place));
        let index = b.function().assemblies.len() as u32;
        b.function_mut().assemblies.push(Assembly {
            places: places.collect(),
            clobbers: self.clobbers.clone(),
            ..source.clone()
        });
        b.push_list(
            inst.data(index),
            self.operands.iter().map(|&(_, value)| value),
            self.results.iter().map(|&(_, ty)| ty),
        )
    }

    pub fn receive(&self, b: &Builder<'_>, types: &[Type], mut registers: &[Parts]) -> List {
        let value = |(&ty, &home): (&Type, &Home)| match home {
            Home::Registers(count) => {
                from_carrier(b, ty, registers.split_off(..count).expect("a result has its registers"))
            }
            Home::Stacked(address) => b.fptrunc(b.load(Type::F80, address), ty),
        };
        types.iter().zip(&self.homes).map(value).collect()
    }
}

impl Walk<'_, '_> {
    /// An `asm`, or with edges an `asm_jump`.
    pub(super) fn assembly(&mut self, value: Value, edges: &[Edge]) {
        let (b, inst, operands) = (self.b, &self.input[value], self.operands(value));
        let source = &self.input.assemblies[inst.data as usize];
        let types: Vec<Type> = self.input.results(value).map(|result| self.input.ty(result)).collect();
        // The results of a jump are used on several edges, so no single place could convert them.
        let converts = |statement: &Statement| !statement.results.iter().map(|(_, ty)| ty).eq(&types);
        let lowered = Statement::lower(b, &source.constraints, &types, &operands).and_then(|statement| {
            let refusal = "a result of assembly that jumps must have the type of its register";
            if !edges.is_empty() && converts(&statement) { Err(refusal.to_owned()) } else { Ok(statement) }
        });
        let stubs: Vec<Edge> = edges.iter().map(|edge| self.stub(edge)).collect();
        b.add_edges(&stubs);
        let results = match lowered {
            Ok(statement) => statement.receive(b, &types, &statement.push(b, inst, source)),
            Err(message) => {
                b.refuse_at(source.position, message);
                Statement::default().push(b, inst, source);
                types.iter().map(|&ty| b.undef(ty)).collect()
            }
        };
        self.define_results(value, results);
        stubs.into_iter().zip(edges).for_each(|(stub, edge)| self.fill_stub(stub, edge));
    }
}
