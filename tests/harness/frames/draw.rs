//! Draws the functions of a program.

use fastrand::Rng;

use super::Abilities;

/// A value that is known in advance.
#[derive(Clone, Copy, PartialEq)]
pub struct Value {
    pub kind: Kind,
    pub number: u8,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain(&'static str),
    /// An object that is passed `byval`. The number is in its first byte and in its last.
    Object(Extent),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Extent {
    pub size: u32,
    pub align: u32,
}

/// How a function is called.
#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    Plain,
    /// `tail`, which may become a jump.
    Tail,
    MustTail,
    /// With a landing pad that checks the caller's values.
    Invoke,
}

/// How the last function of a chain gets back to the first.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Return,
    Throw,
    LongJump,
}

pub struct Function {
    /// Its number, which is the program's status if one of its checks fails.
    pub number: usize,
    pub call: Call,
    pub convention: &'static str,
    pub attributes: Vec<&'static str>,
    pub arguments: Vec<Value>,
    /// The further arguments of a variadic function.
    pub unnamed: Vec<Value>,
    /// What it loads before its call and checks afterwards.
    pub kept: Vec<Value>,
    pub slots: Vec<Extent>,
    /// Slots whose size only run time knows.
    pub growing_slots: Vec<Extent>,
    pub has_scalable_values: bool,
    pub clobbers: Option<(&'static str, &'static str)>,
}

/// Functions of which each calls the next.
pub struct Chain {
    pub functions: Vec<Function>,
    pub ending: Ending,
}

pub fn chains(abilities: &Abilities, random: &mut Rng) -> Vec<Chain> {
    let mut drawer = Drawer { abilities, random, count: 0 };
    (0..abilities.chains).map(|_| drawer.chain()).collect()
}

struct Drawer<'a> {
    abilities: &'a Abilities,
    random: &'a mut Rng,
    count: usize,
}

impl Drawer<'_> {
    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// Half of all lists are empty.
    fn list<T>(&mut self, longest: usize, mut draw: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let length = if self.one_in(2) { 0 } else { self.random.usize(1..=longest) };
        (0..length).map(|_| draw(self)).collect()
    }

    fn value(&mut self, kind: Kind) -> Value {
        Value { kind, number: self.random.u8(1..128) }
    }

    fn plain(&mut self, types: &[&'static str]) -> Value {
        let ty = self.pick(types);
        self.value(Kind::Plain(ty))
    }

    fn extent(&mut self, size_bits: u32, align_bits: u32) -> Extent {
        let size_bits = self.random.u32(..=size_bits);
        let align = if self.one_in(2) { 1 } else { 1 << self.random.u32(..=align_bits) };
        Extent { size: self.random.u32(1..=1 << size_bits), align }
    }

    fn argument(&mut self) -> Value {
        if !self.one_in(8) {
            return self.plain(self.abilities.types);
        }
        let extent = self.extent(self.abilities.size_bits / 2, self.abilities.align_bits / 2);
        self.value(Kind::Object(extent))
    }

    fn chain(&mut self) -> Chain {
        let ending = match self.random.u32(..4) {
            0 if self.abilities.has_exceptions => Ending::Throw,
            1 if self.abilities.has_long_jumps => Ending::LongJump,
            _ => Ending::Return,
        };
        let mut functions = vec![self.function()];
        for _ in 0..self.random.u32(1..5) {
            let mut callee = self.function();
            callee.call = match functions.len() {
                1 if ending == Ending::Throw => Call::Invoke,
                1 if ending == Ending::LongJump => Call::Plain,
                _ if ending == Ending::Throw => self.pick(&[Call::Plain, Call::Invoke, Call::Tail, Call::MustTail]),
                _ => self.pick(&[Call::Plain, Call::Plain, Call::Tail, Call::MustTail]),
            };
            let caller = functions.last().expect("a chain starts with a function");
            match callee.call {
                Call::Tail if callee.convention != "tailcc" => {}
                Call::Tail | Call::MustTail if !self.can_jump(caller) => callee.call = Call::Plain,
                Call::MustTail => self.make_tail_callable(&mut callee, caller),
                Call::Tail | Call::Plain | Call::Invoke => {}
            }
            functions.push(callee);
        }
        Chain { functions, ending }
    }

    /// Whether a guaranteed tail call is possible.
    fn can_jump(&self, caller: &Function) -> bool {
        caller.unnamed.is_empty()
            && !caller.attributes.iter().any(|attribute| attribute.contains("no_caller_saved_registers"))
            && (caller.arguments.is_empty() || !self.abilities.keep_arguments.contains(&caller.convention))
    }

    /// `musttail` needs one convention, and one prototype unless that is `tailcc`.
    fn make_tail_callable(&mut self, callee: &mut Function, caller: &Function) {
        callee.convention = caller.convention;
        callee.unnamed.clear();
        if caller.convention != "tailcc" {
            callee.arguments = caller.arguments.iter().map(|argument| self.value(argument.kind)).collect();
        }
        // Arguments that change places are the hard case.
        for argument in &mut callee.arguments {
            let alike = caller.arguments.iter().filter(|received| received.kind == argument.kind);
            *argument = *self.random.choice(alike.chain([&*argument]).collect::<Vec<_>>()).expect("there is one");
        }
    }

    fn function(&mut self) -> Function {
        let abilities = self.abilities;
        let convention = self.pick(abilities.conventions);
        let is_variadic = matches!(convention, "ccc" | "win64cc") && self.one_in(2);
        let slot = |drawer: &mut Self| drawer.extent(abilities.size_bits, abilities.align_bits);
        self.count += 1;
        Function {
            number: self.count,
            call: Call::Plain,
            convention,
            attributes: abilities.attributes.iter().copied().filter(|_| self.one_in(5)).collect(),
            arguments: self.list(abilities.types.len() * 3, Self::argument),
            unnamed: if is_variadic { self.list(12, |drawer| drawer.plain(&["i32", "i64"])) } else { Vec::new() },
            kept: self.list(abilities.types.len() * 4, |drawer| drawer.plain(abilities.types)),
            slots: self.list(3, slot),
            growing_slots: if self.one_in(2) { self.list(2, slot) } else { Vec::new() },
            has_scalable_values: abilities.has_scalable_vectors && self.one_in(2),
            clobbers: self.one_in(3).then(|| self.pick(abilities.clobbers)),
        }
    }
}
