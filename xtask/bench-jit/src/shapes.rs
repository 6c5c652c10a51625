//! The functions that both compilers build, each from an address and a number to a number.

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    And,
    Xor,
    ShiftRight,
}

/// What the shapes need of a builder. Each method but those for constants, variables and blocks is one instruction.
pub trait Frontend {
    type Value: Copy;
    type Block: Copy;
    type Variable: Copy;

    fn argument(&mut self, index: usize) -> Self::Value;
    fn number(&mut self, number: i64) -> Self::Value;
    fn variable(&mut self) -> Self::Variable;
    fn get(&mut self, variable: Self::Variable) -> Self::Value;
    fn set(&mut self, variable: Self::Variable, value: Self::Value);
    fn block(&mut self) -> Self::Block;
    fn switch_to(&mut self, block: Self::Block);
    fn binary(&mut self, operator: Operator, left: Self::Value, right: Self::Value) -> Self::Value;
    fn is_below(&mut self, left: Self::Value, right: Self::Value) -> Self::Value;
    fn load(&mut self, address: Self::Value) -> Self::Value;
    fn store(&mut self, value: Self::Value, address: Self::Value);
    /// Calls [`mix`].
    fn call(&mut self, argument: Self::Value) -> Self::Value;
    fn jump(&mut self, target: Self::Block);
    fn branch(&mut self, condition: Self::Value, if_true: Self::Block, if_false: Self::Block);
    fn finish(&mut self, result: Self::Value);

    fn with_number(&mut self, operator: Operator, left: Self::Value, right: i64) -> Self::Value {
        let right = self.number(right);
        self.binary(operator, left, right)
    }
}

/// How many words the functions may read and write at their address.
pub const WORDS: usize = 32;
const INSTRUCTIONS_PER_LOOP: usize = 25;

pub extern "C" fn mix(x: i64) -> i64 {
    x.rotate_left(7) ^ 0x5bd1
}

/// A function of three instructions, or of about so many in loops. `seed` changes its constants.
pub fn build<F: Frontend>(b: &mut F, instructions: usize, seed: i64) {
    let (address, x) = (b.argument(0), b.argument(1));
    if instructions == 3 {
        let product = b.with_number(Operator::Multiply, x, 1001 + 2 * seed);
        let sum = b.binary(Operator::Add, product, address);
        return b.finish(sum);
    }
    let variables = [(); 3].map(|()| b.variable());
    variables.into_iter().for_each(|variable| b.set(variable, x));
    for index in 0..instructions / INSTRUCTIONS_PER_LOOP {
        build_loop(b, address, variables, seed + index as i64);
    }
    let result = b.get(variables[0]);
    b.finish(result);
}

/// Hashes the words, changes them, and calls the host for every eighth.
fn build_loop<F: Frontend>(b: &mut F, address: F::Value, [hash, sum, index]: [F::Variable; 3], seed: i64) {
    use Operator::*;
    let [body, calling, plain, latch, exit] = [(); 5].map(|()| b.block());
    let [zero, one, count] = [0, 1, WORDS as i64].map(|number| b.number(number));
    b.set(index, zero);
    b.jump(body);

    b.switch_to(body);
    let (old_hash, old_sum, position) = (b.get(hash), b.get(sum), b.get(index));
    let offset = b.with_number(Multiply, position, 8);
    let place = b.binary(Add, address, offset);
    let word = b.load(place);
    let mixed = b.binary(Xor, old_hash, word);
    let product = b.with_number(Multiply, mixed, 1001 + 2 * seed);
    let high = b.with_number(ShiftRight, product, 29);
    let new_hash = b.binary(Xor, product, high);
    let changed = b.binary(Add, word, old_sum);
    b.store(changed, place);
    let phase = b.with_number(And, position, 7);
    let is_first = b.is_below(phase, one);
    b.branch(is_first, calling, plain);

    b.switch_to(calling);
    let called = b.call(new_hash);
    let new_sum = b.binary(Add, old_sum, called);
    b.set(sum, new_sum);
    b.jump(latch);

    b.switch_to(plain);
    let low = b.with_number(And, new_hash, 0xfff);
    let new_sum = b.binary(Subtract, old_sum, low);
    b.set(sum, new_sum);
    b.jump(latch);

    b.switch_to(latch);
    let next = b.binary(Add, position, one);
    b.set(hash, new_hash);
    b.set(index, next);
    let goes_on = b.is_below(next, count);
    b.branch(goes_on, body, exit);

    b.switch_to(exit);
    let (last_hash, last_sum) = (b.get(hash), b.get(sum));
    let scaled = b.with_number(Multiply, last_sum, 77);
    let folded = b.binary(Add, last_hash, scaled);
    let result = b.with_number(Xor, folded, seed + 1);
    b.set(hash, result);
}
