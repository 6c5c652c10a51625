//! The way into a tested function: its arguments and results stand in memory, whatever their types.

use kerf_ir::{Align, Block, Call, Function, GlobalId, Inst, Memory, Op, Passing, Program, Span, Symbol, Type};

/// How far apart the values are.
pub const STRIDE: u64 = 2048;

/// A function that loads the arguments of `tested` from its own argument, calls it, and stores its results there.
pub fn entry(program: &Program, tested: GlobalId) -> Function {
    let (callee, pointer) = (&program.bodies[&tested], program.module.addressing.pointer);
    let mut function = Function::default();
    function.signature.params = Span::push(&mut function.passings, [Passing::Plain]);
    function.new_block();
    function.start_block(Block::ENTRY, [pointer]);
    let access = |function: &mut Function, op, ty, value: Option<_>, index: usize| {
        let operands = [
            function.params(Block::ENTRY).next().unwrap(),
            function.new_constant(pointer, index as i64 * STRIDE as i64),
        ];
        let address = function.push(Inst::new(Op::Add, pointer, &operands));
        let operands: Vec<_> = value.into_iter().chain([address]).collect();
        function.push(Inst::new(op, ty, &operands).data(Memory::plain(Align::of(16)).pack()))
    };
    let mut operands = vec![function.symbol_address(pointer, Symbol::Global(tested), 0)];
    operands.extend(
        callee
            .params(Block::ENTRY)
            .enumerate()
            .map(|(index, param)| access(&mut function, Op::Load, callee.ty(param), None, index)),
    );
    let mut signature = callee.signature;
    for span in [&mut signature.params, &mut signature.results] {
        *span = Span::push(&mut function.passings, callee.passings[span.range()].iter().copied());
    }
    function.calls.push(Call { signature, ..Call::default() });
    let list = function.list(&operands);
    let call =
        function.push(Inst::with_list(Op::Call, callee.result_types.first().copied().unwrap_or(Type::VOID), list));
    callee.result_types.iter().skip(1).for_each(|&ty| _ = function.push_result(ty));
    function
        .results(call)
        .enumerate()
        .for_each(|(index, result)| _ = access(&mut function, Op::Store, Type::VOID, Some(result), index));
    function.push(Inst::with_list(Op::Return, Type::VOID, Span::default()));
    function
}
