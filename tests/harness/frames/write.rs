//! Writes drawn functions as IR.

use std::collections::BTreeSet;

use super::draw::{Call, Chain, Ending, Extent, Function, Kind, Value};

const SCALABLE: &str = "<vscale x 4 x i32>";

const COMMON: &str = "
@failed = internal global i8 0
@address = internal global ptr null
@buffer = internal global [5 x ptr] zeroinitializer
@vector = internal global [64 x i32] zeroinitializer
";

const EXCEPTIONS: &str = "
@_ZTIi = external global ptr
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(ptr)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
";

/// A module whose `main` runs each chain, and gives the number of a function whose check failed, or 0.
pub fn program(chains: &[Chain]) -> String {
    let mut writer = Writer::default();
    for chain in chains {
        (0..chain.functions.len()).for_each(|index| writer.function(chain, index));
    }
    writer.line("define i32 @main() {");
    for chain in chains {
        let call = writer.callee(&chain.functions[0], &[]);
        writer.line(&format!("call {call}"));
    }
    let status = writer.value("load volatile i8, ptr @failed");
    let status = writer.value(&format!("zext i8 {status} to i32"));
    writer.line(&format!("ret i32 {status}\n}}"));
    let throws = chains.iter().any(|chain| chain.ending == Ending::Throw);
    [COMMON, if throws { EXCEPTIONS } else { "" }, &writer.globals.into_iter().collect::<String>(), &writer.code]
        .concat()
}

/// Something that a function checks once its callee is done.
enum Held {
    Value(String, Value),
    Scalable(String),
}

#[derive(Default)]
struct Writer {
    globals: BTreeSet<String>,
    code: String,
    values: usize,
    /// The number of the function that is being written.
    function: usize,
}

fn constant(ty: &str, number: u8) -> String {
    match ty {
        "float" | "double" => format!("{number}.0"),
        "i64" | "i128" => (u64::from(number) * 0x0101_0101_0101_0101).to_string(),
        _ if ty.starts_with('<') => format!("splat (i32 {number})"),
        _ => number.to_string(),
    }
}

fn parameter(kind: Kind) -> String {
    match kind {
        Kind::Plain(ty) => ty.to_owned(),
        Kind::Object(Extent { size, align }) => format!("ptr byval([{size} x i8]) align {align}"),
    }
}

impl Writer {
    fn line(&mut self, text: &str) {
        self.code.extend([text, "\n"]);
    }

    fn value(&mut self, text: &str) -> String {
        self.values += 1;
        let name = format!("%v{}", self.values);
        self.line(&format!("  {name} = {text}"));
        name
    }

    /// A variable that holds a value.
    fn global(&mut self, Value { kind, number }: Value) -> String {
        let (name, contents) = match kind {
            Kind::Plain(ty) => (format!("@\"{ty} {number}\""), format!("{ty} {}", constant(ty, number))),
            Kind::Object(Extent { size, align }) => {
                let bytes = format!("\\{number:02x}").repeat(size as usize);
                (format!("@\"{size} {align} {number}\""), format!("[{size} x i8] c\"{bytes}\", align {align}"))
            }
        };
        self.globals.insert(format!("{name} = internal global {contents}\n"));
        name
    }

    fn load(&mut self, value: Value) -> String {
        let global = self.global(value);
        match value.kind {
            Kind::Plain(ty) => self.value(&format!("load volatile {ty}, ptr {global}")),
            Kind::Object(_) => global,
        }
    }

    fn require(&mut self, condition: &str) {
        let (condition, before) = (self.value(condition), self.value("load volatile i8, ptr @failed"));
        let after = self.value(&format!("select i1 {condition}, i8 {before}, i8 {}", self.function));
        self.line(&format!("  store volatile i8 {after}, ptr @failed"));
    }

    /// The addresses of an object's first byte and of its last.
    fn ends(&mut self, start: &str, extent: Extent) -> [String; 2] {
        [start.to_owned(), self.value(&format!("getelementptr i8, ptr {start}, i32 {}", extent.size - 1))]
    }

    fn check(&mut self, held: &Held) {
        match held {
            Held::Value(name, Value { kind: Kind::Plain(ty), number }) => {
                let comparison = if matches!(*ty, "float" | "double") { "fcmp oeq" } else { "icmp eq" };
                let equal = format!("{comparison} {ty} {name}, {}", constant(ty, *number));
                if !ty.starts_with('<') {
                    return self.require(&equal);
                }
                let (lanes, masks) = (self.value(&equal), ty.replace("i32", "i1"));
                self.require(&format!("call i1 @llvm.vector.reduce.and({masks} {lanes})"));
            }
            Held::Value(name, Value { kind: Kind::Object(extent), number }) => {
                for end in self.ends(name, *extent) {
                    let byte = self.value(&format!("load volatile i8, ptr {end}"));
                    self.require(&format!("icmp eq i8 {byte}, {number}"));
                }
                // The detour through memory hides what the compiler believes of the alignment.
                self.line(&format!("  store volatile ptr {name}, ptr @address"));
                let address = self.value("load volatile ptr, ptr @address");
                let address = self.value(&format!("ptrtoint ptr {address} to i16"));
                let low = self.value(&format!("and i16 {address}, {}", extent.align - 1));
                self.require(&format!("icmp eq i16 {low}, 0"));
            }
            Held::Scalable(name) => {
                let least = self.value(&format!("call i32 @llvm.vector.reduce.umin({SCALABLE} {name})"));
                self.require(&format!("icmp eq i32 {least}, {}", self.function));
            }
        }
    }

    fn slot(&mut self, extent: Extent, count: &str, number: u8) -> Held {
        let start = self.value(&format!("alloca i8, i32 {count}, align {}", extent.align));
        for end in self.ends(&start, extent) {
            self.line(&format!("  store volatile i8 {number}, ptr {end}"));
        }
        Held::Value(start, Value { kind: Kind::Object(extent), number })
    }

    /// What follows `call`. An argument that the caller has too is passed on.
    fn callee(&mut self, callee: &Function, received: &[Value]) -> String {
        let pass = |writer: &mut Self, &value: &Value| {
            let forwarded = received.iter().position(|&argument| argument == value);
            let operand = forwarded.map_or_else(|| writer.load(value), |index| format!("%a{index}"));
            format!("{} {operand}", parameter(value.kind))
        };
        let arguments: Vec<_> = callee.arguments.iter().chain(&callee.unnamed).map(|value| pass(self, value)).collect();
        let bare = |value: &Value| if let Kind::Plain(ty) = value.kind { ty } else { "ptr" };
        let dots = (!callee.unnamed.is_empty()).then_some("...");
        let prototype: Vec<_> = callee.arguments.iter().map(bare).chain(dots).collect();
        format!("{} void ({}) @f{}({})", callee.convention, prototype.join(", "), callee.number, arguments.join(", "))
    }

    fn function(&mut self, chain: &Chain, index: usize) {
        let (function, callee) = (&chain.functions[index], chain.functions.get(index + 1));
        self.function = function.number;
        let named = function.arguments.iter().enumerate();
        let parameters = named.map(|(index, value)| format!("{} %a{index}", parameter(value.kind)));
        let parameters: Vec<_> = parameters.chain((!function.unnamed.is_empty()).then(|| "...".to_owned())).collect();
        let personality = if chain.ending == Ending::Throw { "personality ptr @__gxx_personality_v0" } else { "" };
        let (convention, attributes) = (function.convention, function.attributes.join(" "));
        let head = format!("{convention} void @f{}({})", function.number, parameters.join(", "));
        self.line(&format!("define internal {head} {attributes} {personality} {{"));
        let held = self.set_up(function);
        match callee {
            None => self.finish_chain(&held, chain.ending),
            Some(callee) => {
                if index == 0 && chain.ending == Ending::LongJump {
                    self.set_jump(&held);
                }
                self.call(function, callee, &held, index == 0);
            }
        }
        self.line("}");
    }

    fn set_up(&mut self, function: &Function) -> Vec<Held> {
        let named = function.arguments.iter().enumerate();
        let mut held: Vec<_> = named.map(|(index, &value)| Held::Value(format!("%a{index}"), value)).collect();
        for (number, &extent) in (1..).zip(&function.slots) {
            held.push(self.slot(extent, &extent.size.to_string(), number));
        }
        if !function.unnamed.is_empty() {
            let list = self.value("alloca [4 x i64]");
            self.line(&format!("  call void @llvm.va_start(ptr {list})"));
            for &value in &function.unnamed {
                held.push(Held::Value(self.value(&format!("va_arg ptr {list}, {}", parameter(value.kind))), value));
            }
        }
        for &value in &function.kept {
            held.push(Held::Value(self.load(value), value));
        }
        if function.has_scalable_values {
            let zeros = self.value(&format!("load volatile {SCALABLE}, ptr @vector, align 4"));
            held.push(Held::Scalable(self.value(&format!("add {SCALABLE} {zeros}, splat (i32 {})", self.function))));
        }
        for (number, &extent) in (11..).zip(&function.growing_slots) {
            let one = self.load(Value { kind: Kind::Plain("i32"), number: 1 });
            let count = self.value(&format!("mul i32 {one}, {}", extent.size));
            held.push(self.slot(extent, &count, number));
        }
        if let Some((registers, instructions)) = function.clobbers {
            self.line(&format!("  call void asm sideeffect \"{instructions}\", \"{registers}\"()"));
        }
        held
    }

    fn check_all(&mut self, held: &[Held]) {
        held.iter().for_each(|held| self.check(held));
    }

    fn call(&mut self, caller: &Function, callee: &Function, held: &[Held], catches: bool) {
        if matches!(callee.call, Call::Tail | Call::MustTail) {
            self.check_all(held);
        }
        let call = self.callee(callee, &caller.arguments);
        match callee.call {
            Call::Plain => {
                self.line(&format!("  call {call}"));
                self.check_all(held);
            }
            Call::Tail => self.line(&format!("  tail call {call}")),
            Call::MustTail => self.line(&format!("  musttail call {call}")),
            Call::Invoke => {
                self.line(&format!("  invoke {call} to label %returned unwind label %pad\npad:"));
                self.landing_pad(held, catches);
                self.line("returned:");
                self.require("icmp eq i8 0, 1");
            }
        }
        self.line("  ret void");
    }

    fn landing_pad(&mut self, held: &[Held], catches: bool) {
        let pad =
            self.value(&format!("landingpad {{ ptr, i32 }} {}", if catches { "catch ptr null" } else { "cleanup" }));
        self.check_all(held);
        if !catches {
            return self.line(&format!("  resume {{ ptr, i32 }} {pad}"));
        }
        let exception = self.value(&format!("extractvalue {{ ptr, i32 }} {pad}, 0"));
        self.value(&format!("call ptr @__cxa_begin_catch(ptr {exception})"));
        self.line("  call void @__cxa_end_catch()\n  ret void");
    }

    /// `__builtin_setjmp`, as clang writes it.
    fn set_jump(&mut self, held: &[Held]) {
        let (frame, stack) =
            (self.value("call ptr @llvm.frameaddress(i32 0)"), self.value("call ptr @llvm.stacksave()"));
        self.line(&format!("  store ptr {frame}, ptr @buffer"));
        self.line(&format!("  store ptr {stack}, ptr getelementptr (ptr, ptr @buffer, i32 2)"));
        let result = self.value("call i32 @llvm.eh.sjlj.setjmp(ptr @buffer)");
        let is_first = self.value(&format!("icmp eq i32 {result}, 0"));
        self.line(&format!("  br i1 {is_first}, label %first, label %again\nagain:"));
        self.check_all(held);
        self.line("  ret void\nfirst:");
    }

    fn finish_chain(&mut self, held: &[Held], ending: Ending) {
        self.check_all(held);
        match ending {
            Ending::Return => self.line("  ret void"),
            Ending::Throw => {
                let exception = self.value("call ptr @__cxa_allocate_exception(ptr inttoptr (i32 4 to ptr))");
                self.line(&format!("  call void @__cxa_throw(ptr {exception}, ptr @_ZTIi, ptr null)\n  unreachable"));
            }
            Ending::LongJump => self.line("  call void @llvm.eh.sjlj.longjmp(ptr @buffer)\n  unreachable"),
        }
    }
}
