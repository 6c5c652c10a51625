//! Random programs in LLVM's text, with branches, switches, loops, calls and memory, on integers of odd widths and on
//! short vectors of them. None has undefined behaviour, and every value counts toward the result.

use std::fmt::{self, Write};

use fastrand::Rng;

const WIDTHS: [u32; 22] = [1, 3, 7, 8, 8, 9, 11, 12, 15, 16, 16, 17, 24, 31, 32, 32, 33, 40, 63, 64, 65, 100];
const CALLEES: usize = 2;
/// The statements of a function's outermost level. Each inner level has half as many.
const STATEMENTS: usize = 8;
/// The elements of a function's array, and the bytes of its buffer. Both are powers of two.
const ELEMENTS: u32 = 4;
const BUFFER_BYTES: u32 = 32;

#[derive(Clone)]
struct Value {
    bits: u32,
    text: String,
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "i{} {}", self.bits, self.text)
    }
}

/// The width of a parameter or a result, with the attribute that extends it.
type Passed = (u32, &'static str);

struct Signature {
    name: String,
    params: Vec<Passed>,
    result: Passed,
}

/// A function `i32 @name(i32)`, and others that it calls, whose names start with its own.
pub fn program(rng: &mut Rng, name: &str) -> String {
    let (mut text, mut callees) = (String::new(), Vec::new());
    for number in 0..CALLEES {
        let count = rng.usize(1..10);
        let mut passed = || (pick(rng, &WIDTHS), pick(rng, &["", "", "signext", "zeroext"]));
        let (params, result) = ((0..count).map(|_| passed()).collect(), passed());
        let signature = Signature { name: format!("{name}.{number}"), params, result };
        text += &Writer::function(rng, &signature, &callees, STATEMENTS / 2);
        callees.push(signature);
    }
    let signature = Signature { name: name.to_owned(), params: vec![(32, "")], result: (32, "") };
    text + &Writer::function(rng, &signature, &callees, STATEMENTS)
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

/// A number wrapped to a width.
fn number(bits: u32, number: i128) -> Value {
    Value { bits, text: (number << (128 - bits) >> (128 - bits)).to_string() }
}

struct Writer<'a> {
    rng: &'a mut Rng,
    callees: &'a [Signature],
    text: String,
    names: u32,
    block: String,
    /// The values that may be used here, each with whether it has been.
    scope: Vec<(Value, bool)>,
    /// The width of the elements of `%array`.
    element: u32,
}

impl<'a> Writer<'a> {
    fn function(rng: &'a mut Rng, signature: &Signature, callees: &'a [Signature], statements: usize) -> String {
        let element = pick(rng, &WIDTHS);
        let mut writer =
            Self { rng, callees, text: String::new(), names: 0, block: "entry".into(), scope: vec![], element };
        let mut params = Vec::new();
        for &(bits, extension) in &signature.params {
            let param = writer.name(bits);
            params.push(format!("i{bits} {extension} {}", param.text));
            writer.scope.push((param, false));
        }
        writer.allocate();
        let (bits, extension) = signature.result;
        let result = writer.region(statements, bits, 0);
        let (name, params, body) = (&signature.name, params.join(", "), writer.text);
        format!("define {extension} i{bits} @{name}({params}) {{\nentry:\n{body}  ret {result}\n}}\n")
    }

    fn allocate(&mut self) {
        let element = self.element;
        self.line(format!("%array = alloca i{element}, i32 {ELEMENTS}"));
        self.line(format!("%buffer = alloca i8, i32 {BUFFER_BYTES}"));
        for index in 0..ELEMENTS {
            let (value, place) = (self.operand(element), self.place(element, "%array", &number(8, index.into())));
            self.line(format!("store {value}, ptr {place}"));
        }
        let byte = self.operand(8);
        self.line(format!("call void @llvm.memset.inline.p0.i32(ptr %buffer, {byte}, i32 {BUFFER_BYTES}, i1 false)"));
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn name(&mut self, bits: u32) -> Value {
        self.names += 1;
        Value { bits, text: format!("%v{}", self.names) }
    }

    fn define(&mut self, bits: u32, instruction: String) -> Value {
        let value = self.name(bits);
        self.line(format!("{} = {instruction}", value.text));
        value
    }

    fn binary(&mut self, op: &str, x: &Value, y: &Value) -> Value {
        self.define(x.bits, format!("{op} {x}, {}", y.text))
    }

    fn new_block(&mut self) -> String {
        self.name(0).text.replace("%v", "b")
    }

    fn start(&mut self, block: &str) {
        writeln!(self.text, "{block}:").unwrap();
        self.block = block.to_owned();
    }

    fn resize(&mut self, x: Value, bits: u32) -> Value {
        let op = if x.bits > bits { "trunc" } else { pick(self.rng, &["zext", "sext"]) };
        if x.bits == bits { x } else { self.define(bits, format!("{op} {x} to i{bits}")) }
    }

    fn constant(&mut self, bits: u32) -> i128 {
        match self.rng.u8(..4) {
            0 => self.rng.i128(-3..9),
            1 => (1 << self.rng.u32(..bits)) - self.rng.i128(0..2),
            _ => self.rng.i128(..) >> 8,
        }
    }

    /// A value in scope, most often a recent one.
    fn variable(&mut self) -> Value {
        let index = self.rng.usize(..self.scope.len()).max(self.rng.usize(..self.scope.len()));
        self.scope[index].1 = true;
        self.scope[index].0.clone()
    }

    fn operand(&mut self, bits: u32) -> Value {
        if self.rng.u8(..5) == 0 {
            return number(bits, self.constant(bits));
        }
        let variable = self.variable();
        self.resize(variable, bits)
    }

    /// An operand that has only bits of `mask`.
    fn masked(&mut self, bits: u32, mask: u32) -> Value {
        let operand = self.operand(bits);
        self.binary("and", &operand, &number(bits, mask.into()))
    }

    fn condition(&mut self) -> Value {
        let x = self.variable();
        let (y, predicate) = (self.operand(x.bits), pick(self.rng, &["eq", "ne", "ult", "uge", "slt", "sgt", "ule"]));
        let test = self.define(1, format!("icmp {predicate} {x}, {}", y.text));
        if self.rng.u8(..4) != 0 {
            return test;
        }
        let (other, op) = (self.condition(), pick(self.rng, &["and", "or", "xor"]));
        self.binary(op, &test, &other)
    }

    /// Writes statements, and sums up what is unused in the scope from `first` on, which then ends.
    fn region(&mut self, statements: usize, bits: u32, first: usize) -> Value {
        for _ in 0..statements {
            let value = self.statement(statements / 2);
            self.scope.push((value, false));
        }
        let mut sum = self.operand(bits);
        for (value, _) in self.scope.split_off(first).into_iter().filter(|&(_, is_used)| !is_used) {
            if value.bits > bits {
                let top = self.binary("lshr", &value, &number(value.bits, (value.bits - bits).into()));
                let top = self.resize(top, bits);
                sum = self.binary("xor", &sum, &top);
            }
            let value = self.resize(value, bits);
            sum = self.binary("add", &sum, &value);
        }
        sum
    }

    fn statement(&mut self, inner: usize) -> Value {
        let bits = pick(self.rng, &WIDTHS);
        match self.rng.u8(..12) {
            0 if inner > 0 => self.branch(bits, inner),
            1 | 2 if inner > 0 => self.switch(bits, inner / 2),
            3 if inner > 0 => self.repeat(bits, inner),
            4 if !self.callees.is_empty() => self.call(),
            5 => self.through_array(),
            6 => self.through_buffer(),
            7 => self.through_vector(bits.min(33)),
            _ => self.arithmetic(bits),
        }
    }

    fn arithmetic(&mut self, bits: u32) -> Value {
        let (x, y) = (self.operand(bits), self.operand(bits));
        match self.rng.u8(..8) {
            0 => {
                let condition = self.condition();
                self.define(bits, format!("select {condition}, {x}, {y}"))
            }
            1 => {
                let (op, mask) = (pick(self.rng, &["shl", "lshr", "ashr"]), (1 << bits.ilog2()) - 1);
                let amount =
                    if self.rng.bool() { self.masked(bits, mask) } else { number(bits, self.rng.u32(..bits).into()) };
                self.binary(op, &x, &amount)
            }
            2 if bits > 2 => {
                let half = self.binary("lshr", &y, &number(bits, 1));
                let (op, divisor) =
                    (pick(self.rng, &["udiv", "sdiv", "urem", "srem"]), self.binary("or", &half, &number(bits, 1)));
                self.binary(op, &x, &divisor)
            }
            3 => {
                let name = pick(self.rng, &["umin", "smax", "uadd.sat", "ssub.sat"]);
                self.define(bits, format!("call i{bits} @llvm.{name}.i{bits}({x}, {y})"))
            }
            _ => {
                let op = pick(self.rng, &["add", "sub", "mul", "and", "or", "xor"]);
                self.binary(op, &x, &y)
            }
        }
    }

    /// Writes a region in each of `arms`, and a block that takes the value of whichever ran.
    fn join(&mut self, bits: u32, statements: usize, arms: &[String], end: &str, mut incoming: Vec<String>) -> Value {
        for arm in arms {
            self.start(arm);
            let value = self.region(statements, bits, self.scope.len());
            self.line(format!("br label %{end}"));
            incoming.push(format!("[{}, %{}]", value.text, self.block));
        }
        self.start(end);
        self.define(bits, format!("phi i{bits} {}", incoming.join(", ")))
    }

    fn branch(&mut self, bits: u32, statements: usize) -> Value {
        let (condition, [first, second, end]) = (self.condition(), [(); 3].map(|()| self.new_block()));
        self.line(format!("br {condition}, label %{first}, label %{second}"));
        self.join(bits, statements, &[first, second], &end, Vec::new())
    }

    /// The cases start anywhere, so that they may wrap around, and the value is near them.
    fn switch(&mut self, bits: u32, statements: usize) -> Value {
        let (width, spread) = (pick(self.rng, &WIDTHS), pick(self.rng, &[0, 0, 0, 1, 7, 30]));
        let (start, spread, offset) = (self.constant(width), spread % width, self.masked(width, 15));
        let offset = self.binary("shl", &offset, &number(width, spread.into()));
        let tested = self.binary("add", &offset, &number(width, start));
        let arms: Vec<_> = (0..self.rng.usize(1..6)).map(|_| self.new_block()).collect();
        let mut cases = std::collections::BTreeMap::new();
        for _ in 0..self.rng.usize(1..20) {
            let value = number(width, start + (self.rng.i128(0..16) << spread));
            cases.insert(value.to_string(), &arms[self.rng.usize(..arms.len())]);
        }
        let cases: Vec<_> = cases.iter().map(|(value, arm)| format!("{value}, label %{arm}")).collect();
        let (otherwise, end) = (self.operand(bits), self.new_block());
        self.line(format!("switch {tested}, label %{end} [{}]", cases.join(" ")));
        self.join(bits, statements, &arms, &end, vec![format!("[{}, %{}]", otherwise.text, self.block)])
    }

    /// Two values go round the loop, and change places on the way.
    fn repeat(&mut self, bits: u32, statements: usize) -> Value {
        let (width, initial) = (pick(self.rng, &WIDTHS).max(3), [self.operand(bits), self.operand(bits)]);
        let (start, rounds) = (self.operand(width), self.rng.i128(1..5));
        let limit = self.binary("add", &start, &number(width, rounds));
        let (before, [header, latch, end]) = (self.block.clone(), [(); 3].map(|()| self.new_block()));
        let (next_count, carried) = (self.name(width), self.name(bits));
        self.line(format!("br label %{header}"));
        self.start(&header);
        let phi = |first: &Value, next: &Value| {
            format!("phi i{} [{}, %{before}], [{}, %{latch}]", first.bits, first.text, next.text)
        };
        let count = self.define(width, phi(&start, &next_count));
        let first = self.define(bits, phi(&initial[0], &carried));
        let second = self.define(bits, phi(&initial[1], &first));
        let outer = self.scope.len();
        self.scope.extend([&count, &first, &second].map(|value| (value.clone(), false)));
        let value = self.region(statements, bits, outer);
        self.line(format!("br label %{latch}"));
        self.start(&latch);
        self.line(format!("{} = sub {value}, {}", carried.text, second.text));
        self.line(format!("{} = add {count}, 1", next_count.text));
        let again = self.define(1, format!("icmp ne {next_count}, {}", limit.text));
        self.line(format!("br {again}, label %{header}, label %{end}"));
        self.start(&end);
        self.binary("xor", &carried, &first)
    }

    fn call(&mut self) -> Value {
        let Signature { name, params, result: (bits, extension) } = &self.callees[self.rng.usize(..self.callees.len())];
        let argument = |&(bits, extension): &Passed| format!("i{bits} {extension} {}", self.operand(bits).text);
        let arguments: Vec<_> = params.iter().map(argument).collect();
        self.define(*bits, format!("call {extension} i{bits} @{name}({})", arguments.join(", ")))
    }

    fn place(&mut self, element: u32, base: &str, index: &Value) -> String {
        self.define(0, format!("getelementptr i{element}, ptr {base}, {index}")).text
    }

    /// An element, or a byte, whose number has only bits of `mask`.
    fn any_place(&mut self, element: u32, base: &str, mask: u32) -> String {
        let width = pick(self.rng, &WIDTHS).max(7);
        let index =
            if self.rng.bool() { self.masked(width, mask) } else { number(width, self.rng.u32(..=mask).into()) };
        self.place(element, base, &index)
    }

    fn through_array(&mut self) -> Value {
        let (bits, value) = (self.element, self.operand(self.element));
        let [to, from] = [(); 2].map(|()| self.any_place(bits, "%array", ELEMENTS - 1));
        self.line(format!("store {value}, ptr {to}"));
        self.define(bits, format!("load i{bits}, ptr {from}"))
    }

    /// Whole bytes are stored and loaded at places that overlap.
    fn through_buffer(&mut self) -> Value {
        let [stored, loaded] = [(); 2].map(|()| pick(self.rng, &WIDTHS).next_multiple_of(8));
        let [to, from] = [(); 2].map(|()| self.any_place(8, "%buffer", BUFFER_BYTES / 2 - 1));
        let value = self.operand(stored);
        self.line(format!("store {value}, ptr {to}, align 1"));
        self.define(loaded, format!("load i{loaded}, ptr {from}, align 1"))
    }

    fn through_vector(&mut self, bits: u32) -> Value {
        let lanes = self.rng.u32(1..4);
        let (ty, op) = (format!("<{lanes} x i{bits}>"), pick(self.rng, &["add", "sub", "mul", "xor"]));
        let [x, y] = [(); 2].map(|()| {
            let whole = self.operand(lanes * bits);
            self.define(0, format!("bitcast {whole} to {ty}")).text
        });
        let vector = self.define(0, format!("{op} {ty} {x}, {y}")).text;
        match self.rng.u32(..2 * lanes) {
            lane if lane < lanes => self.define(bits, format!("extractelement {ty} {vector}, i32 {lane}")),
            _ => self.define(lanes * bits, format!("bitcast {ty} {vector} to i{}", lanes * bits)),
        }
    }
}
