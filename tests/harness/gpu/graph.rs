//! Random functions whose blocks branch anywhere: loops have several exits and several entries. One argument is meant to
//! differ from lane to lane and the other not, and so are the variables that are made from them.

use std::fmt::Write;

use fastrand::Rng;

/// How many blocks a call may run before it returns.
const FUEL: u32 = 40;
const TYPES: [&str; 3] = ["i32", "i64", "i1"];

const CALLEE: &str = "define i32 @mix(i32 %a, i32 %b) {
entry:
  %odd = trunc i32 %a to i1
  br i1 %odd, label %again, label %done
again:
  %half = lshr i32 %a, 29
  %inner = call i32 @mix(i32 %b, i32 0)
  %sum = add i32 %inner, %half
  ret i32 %sum
done:
  %plain = xor i32 %a, %b
  ret i32 %plain
}
";

struct Writer<'a> {
    rng: &'a mut Rng,
    text: String,
    names: u32,
    /// The type of each variable. The first `uniform` of them are made only from each other.
    variables: Vec<&'static str>,
    uniform: usize,
    blocks: usize,
    /// How many of ten branches test only uniform variables.
    calm: u8,
}

/// A module that ends with `i32 @tested(i32 %varying, i32 %uniform)`, whose variables are in memory.
pub fn module(rng: &mut Rng) -> String {
    let count = if rng.u8(..4) == 0 { rng.usize(40..90) } else { rng.usize(4..14) };
    let variables = (0..count).map(|_| TYPES[rng.usize(..TYPES.len())]).collect();
    let (blocks, calm) = (rng.usize(2..16), [0, 5, 8, 10][rng.usize(..4)]);
    let mut writer = Writer { rng, text: String::new(), names: 0, variables, uniform: count / 2, blocks, calm };
    writer.entry();
    (0..blocks).for_each(|block| writer.block(block));
    writer.exit();
    format!("{CALLEE}define i32 @tested(i32 %varying, i32 %uniform) {{\nentry:\n{}}}\n", writer.text)
}

impl Writer<'_> {
    fn line(&mut self, line: String) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn define(&mut self, instruction: String) -> String {
        self.names += 1;
        self.line(format!("%t{} = {instruction}", self.names));
        format!("%t{}", self.names)
    }

    fn convert(&mut self, value: String, from: &str, to: &str) -> String {
        match (from, to) {
            _ if from == to => value,
            ("i1", _) | ("i32", "i64") => self.define(format!("sext {from} {value} to {to}")),
            _ => {
                let shifted = self.define(format!("lshr {from} {value}, 3"));
                self.define(format!("trunc {from} {shifted} to {to}"))
            }
        }
    }

    fn load(&mut self, variable: usize, ty: &str) -> String {
        let own = self.variables[variable];
        let value = self.define(format!("load {own}, ptr %v{variable}"));
        self.convert(value, own, ty)
    }

    fn operand(&mut self, ty: &str, is_uniform: bool) -> String {
        let variable = self.rng.usize(..if is_uniform { self.uniform } else { self.variables.len() });
        self.load(variable, ty)
    }

    fn entry(&mut self) {
        self.line("%fuel = alloca i32".into());
        self.line(format!("store i32 {FUEL}, ptr %fuel"));
        for (variable, ty) in self.variables.clone().into_iter().enumerate() {
            let (argument, factor) = (if variable < self.uniform { "%uniform" } else { "%varying" }, self.rng.i32(..));
            let value = self.define(format!("mul i32 {argument}, {factor}"));
            let value = self.convert(value, "i32", ty);
            self.line(format!("%v{variable} = alloca {ty}"));
            self.line(format!("store {ty} {value}, ptr %v{variable}"));
        }
        self.line("br label %b0".into());
    }

    fn assign(&mut self) {
        let variable = self.rng.usize(..self.variables.len());
        let (ty, is_uniform) = (self.variables[variable], variable < self.uniform);
        let wide = if ty == "i1" { TYPES[self.rng.usize(..2)] } else { ty };
        let [x, y] = [(); 2].map(|()| self.operand(wide, is_uniform));
        let value = match (self.rng.usize(..12), ty) {
            (0, _) => self.rng.u8(..2).to_string(),
            (1, _) => self.operand(ty, is_uniform),
            (kind, "i1") => self.define(format!("icmp {} {wide} {x}, {y}", ["slt", "ugt", "ne"][kind % 3])),
            (2, "i32") if !is_uniform => self.define(format!("call i32 @mix(i32 {x}, i32 {y})")),
            (3, _) => {
                let condition = self.operand("i1", is_uniform);
                self.define(format!("select i1 {condition}, {ty} {x}, {ty} {y}"))
            }
            (kind, _) => self.define(format!("{} {ty} {x}, {y}", ["add", "sub", "mul", "xor"][kind % 4])),
        };
        self.line(format!("store {ty} {value}, ptr %v{variable}"));
    }

    /// A later block, the exit, or now and then one that has come before, by way of a test of the fuel.
    fn target(&mut self, block: usize) -> String {
        match self.rng.u8(..4) {
            0 => format!("label %again{}", self.rng.usize(..=block)),
            _ => format!("label %b{}", self.rng.usize(block + 1..=self.blocks.min(block + 4))),
        }
    }

    fn block(&mut self, block: usize) {
        writeln!(self.text, "again{block}:").unwrap();
        let fuel = self.define("load i32, ptr %fuel".into());
        let (less, is_left) =
            (self.define(format!("add i32 {fuel}, -1")), self.define(format!("icmp ne i32 {fuel}, 0")));
        self.line(format!("store i32 {less}, ptr %fuel"));
        self.line(format!("br i1 {is_left}, label %b{block}, label %b{}\nb{block}:", self.blocks));
        (0..self.rng.usize(..3 + self.variables.len() / 6)).for_each(|_| self.assign());
        let is_uniform = self.rng.u8(..10) < self.calm;
        let [first, second, third] = [(); 3].map(|()| self.target(block));
        let terminator = match self.rng.u8(..6) {
            0 => format!("br {first}"),
            1 => {
                let word = self.operand("i32", is_uniform);
                let tested = self.define(format!("lshr i32 {word}, 29"));
                format!("switch i32 {tested}, {first} [i32 0, {second} i32 1, {third} i32 2, {second} i32 7, {third}]")
            }
            _ => format!("br i1 {}, {first}, {second}", self.operand("i1", is_uniform)),
        };
        self.line(terminator);
    }

    fn exit(&mut self) {
        writeln!(self.text, "b{}:", self.blocks).unwrap();
        let mut sum = self.define("load i32, ptr %fuel".into());
        for variable in 0..self.variables.len() {
            let (value, scaled) = (self.load(variable, "i32"), self.define(format!("mul i32 {sum}, 31")));
            sum = self.define(format!("add i32 {scaled}, {value}"));
        }
        self.line(format!("ret i32 {sum}"));
    }
}
