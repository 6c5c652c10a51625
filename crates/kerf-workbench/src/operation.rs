//! One operation as a user writes it: `add i96`, `icmp ult <3 x i7>`, `zext i7 to i64`, `shl i32 by 9`.

use std::fmt::{self, Display, Formatter};

use kerf_ir::{
    Addressing, Align, DataKind, Domain, Effect, Function, GlobalId, Inst, Memory, Op, Ordering, Program, Span, Term,
    Type, Value,
};
use kerf_target::Cell;

use crate::Error;

const SHAPE: &str = "an operation is written as in `add i96`, `icmp ult <3 x i7>`, `zext i7 to i64` or `shl i32 by 9`";

/// An operation on given types.
#[derive(Clone, Debug)]
pub struct Operation {
    pub(crate) cell: Cell,
    /// What follows `by`: a shuffle's mask, the operation's number, or else its last operand.
    pub(crate) numbers: Vec<i64>,
    pub(crate) addressing: Addressing,
}

impl Operation {
    /// Reads an operation. Names and types may be Kerf's or LLVM's.
    pub fn parse(text: &str, addressing: Addressing) -> Result<Self, Error> {
        let wrong =
            |word: &str, what: &str| Error::Request(format!("`{}` is not {what}; {SHAPE}", word.escape_debug()));
        let (head, numbers) = text.split_once(" by ").unwrap_or((text, ""));
        let head = head.replace(" x ", "x");
        let mut words: Vec<_> = head.split_whitespace().filter(|&word| word != "to").collect();
        let first_type = (1..words.len()).find(|&index| read_type(words[index], addressing).is_some());
        let types = words.split_off(first_type.unwrap_or(words.len().min(1)));
        let types = types.iter().map(|word| read_type(word, addressing).ok_or_else(|| wrong(word, "a type")));
        let types = types.collect::<Result<Vec<_>, _>>()?;
        let (op, form) = read_name(&words.join(".")).ok_or_else(|| wrong(&words.join(" "), "an operation"))?;
        let [ty, other] = variables(op, &types).ok_or_else(|| wrong(text, "an operation with its types"))?;
        let numbers = numbers.split([',', ' ']).filter(|word| !word.is_empty());
        let numbers =
            numbers.map(|word| word.parse().map_err(|_| wrong(word, "a number"))).collect::<Result<_, _>>()?;
        let operation = Self { cell: Cell { op, ty, other, form }, numbers, addressing };
        operation.checked().map_err(|why| Error::Request(format!("`{}` makes no sense: {why}", text.escape_debug())))
    }

    pub(crate) fn checked(mut self) -> Result<Self, String> {
        let info = self.cell.op.info();
        match (info.data, self.numbers.len()) {
            (DataKind::Mask, 0) => return Err("its mask follows `by`, as in `by 0,4,1`".to_owned()),
            (DataKind::Mask, lanes) => self.cell.ty = self.cell.other.vector(lanes as u32),
            (_, 2..) => return Err("one number follows `by`".to_owned()),
            (DataKind::None | DataKind::Memory, 1) if info.operands.len() < 2 => {
                return Err("it has no second operand to follow `by`".to_owned());
            }
            _ => {}
        }
        self.program().0.verify().map(|()| self).map_err(|error| error.to_string())
    }

    fn resolve(&self, terms: &[Term]) -> Vec<Type> {
        terms.iter().map(|term| term.resolve(self.cell.ty, self.cell.other, self.addressing.pointer)).collect()
    }

    /// The last operand, if it is a constant.
    fn constant(&self) -> Option<i64> {
        self.numbers.first().copied().filter(|_| matches!(self.cell.op.info().data, DataKind::None | DataKind::Memory))
    }

    /// The types of the operands that are not constant.
    pub(crate) fn inputs(&self) -> Vec<Type> {
        let operands = self.cell.op.info().operands;
        self.resolve(&operands[..operands.len() - usize::from(self.constant().is_some())])
    }

    /// Appends it to a function, and gives its results.
    pub(crate) fn append(&self, function: &mut Function, inputs: &[Value]) -> Vec<Value> {
        let (Cell { op, ty, form, .. }, info) = (self.cell, self.cell.op.info());
        let constant = self.constant().zip(self.resolve(info.operands).pop());
        let constant = constant.map(|(number, ty)| function.new_constant(ty, number));
        let operands: Vec<_> = inputs.iter().copied().chain(constant).collect();
        let is_atomic = (Op::AtomicLoad..=Op::CompareExchange).contains(&op);
        let ordering = if is_atomic { Ordering::Sequential } else { Ordering::NotAtomic };
        let data = match info.data {
            DataKind::Mask => Span::push(&mut function.masks, self.numbers.iter().map(|&lane| lane as u32)).start,
            DataKind::Memory => {
                Memory { ordering, ..Memory::plain(Align::of(ty.bytes().next_power_of_two().min(16).into())) }.pack()
            }
            DataKind::Number => self.numbers.first().map_or(0, |&number| number as u32),
            _ => 0,
        };
        let results = self.resolve(info.results);
        let first = Inst::new(op, results.first().copied().unwrap_or(Type::VOID), &operands).form(form).data(data);
        let first = function.push(first);
        results.iter().skip(1).for_each(|&ty| _ = function.push_result(ty));
        function.results(first).collect()
    }

    /// A program with one function, which does the operation on its parameters.
    pub fn program(&self) -> (Program, GlobalId) {
        let mut body = Function::with_signature(&self.inputs(), &self.resolve(self.cell.op.info().results));
        let params: Vec<_> = body.params(kerf_ir::Block::ENTRY).collect();
        let results = self.append(&mut body, &params);
        body.return_values(&results);
        let mut program = Program::default();
        program.module.addressing = self.addressing;
        let id = program.declare(self.cell.op.name());
        program.define(id, body);
        (program, id)
    }
}

impl Display for Operation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Cell { ty, other, .. } = self.cell;
        write!(f, "{}", Cell { ty: Type::VOID, ..self.cell })?;
        match (ty, other) {
            (Type::VOID, _) => {}
            (_, Type::VOID) => write!(f, " {ty}")?,
            _ if reads_other_first(self.cell.op) => write!(f, " {other} to {ty}")?,
            _ => write!(f, " {ty} to {other}")?,
        }
        let numbers: Vec<_> = self.numbers.iter().map(i64::to_string).collect();
        if numbers.is_empty() { Ok(()) } else { write!(f, " by {}", numbers.join(",")) }
    }
}

/// An operation that stands in a block's body and needs no table, with its form.
fn read_name(name: &str) -> Option<(Op, u8)> {
    let name = name.trim_start_matches("llvm.").trim_start_matches("vector.").replace(".with.", ".");
    let name = if name == "shufflevector" { "shuffle" } else { &name };
    let find = |name: &str| Op::from_name(&name.replace('.', "_"));
    let plain = find(name).filter(|op| op.info().form.names().is_empty()).map(|op| (op, 0));
    let (op, form) = plain.or_else(|| {
        let (name, form) = name.rsplit_once('.')?;
        Some((find(name)?, find(name)?.info().form.names().iter().position(|&own| own == form)? as u8))
    })?;
    let info = op.info();
    let is_plain = matches!(info.data, DataKind::None | DataKind::Number | DataKind::Memory | DataKind::Mask)
        && !matches!(info.effect, Effect::Constant | Effect::Implicit | Effect::Terminator)
        && !info.operands.iter().chain(info.results).any(|&term| term == Term::List);
    is_plain.then_some((op, form))
}

/// `word` has no spaces: `<3xi7>` stands for `<3 x i7>`.
fn read_type(word: &str, addressing: Addressing) -> Option<Type> {
    if let Some(inside) = word.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) {
        let (prefix, inside) = inside.strip_prefix("vscalex").map_or(("v", inside), |rest| ("nxv", rest));
        let (lanes, element) = inside.split_once('x')?;
        return Type::from_name(&format!("{prefix}{lanes}{}", read_type(element, addressing)?));
    }
    Some(match word {
        "ptr" => addressing.pointer,
        "half" => Type::F16,
        "bfloat" => Type::BF16,
        "float" => Type::F32,
        "double" => Type::F64,
        "x86_fp80" => Type::F80,
        "fp128" => Type::F128,
        _ => return Type::from_name(word),
    })
}

fn reads_other_first(op: Op) -> bool {
    op.info().operands.first() == Some(&Term::U)
}

/// An operation's `T` and `U`, from the type of its first operand and then the other.
fn variables(op: Op, types: &[Type]) -> Option<[Type; 2]> {
    let count = op.info().domains.iter().filter(|&&domain| domain != Domain::None).count();
    match (count, types) {
        (0, []) => Some([Type::VOID; 2]),
        (1, &[ty]) => Some([ty, Type::VOID]),
        (2, &[ty]) if op == Op::Shuffle => Some([ty, ty]),
        (2, &[ty]) if matches!(op, Op::ExtractElement | Op::InsertElement | Op::Splat | Op::Reduce) => {
            Some([ty, ty.element()])
        }
        (2, &[first, second]) => Some(if reads_other_first(op) { [second, first] } else { [first, second] }),
        _ => None,
    }
}
