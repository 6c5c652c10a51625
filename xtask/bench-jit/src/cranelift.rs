//! The shapes, built with Cranelift. Its contexts are reused and its verifier is off, as is usual in production.

use cranelift_codegen::Context;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Block, FuncRef, InstBuilder, MemFlagsData, Signature, Value};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Linkage, Module, default_libcall_names};

use crate::shapes::{self, Frontend, Operator};
use crate::{Code, Compiler};

pub struct Cranelift {
    module: JITModule,
    context: Context,
    builder_context: FunctionBuilderContext,
    mix: FuncId,
}

struct Front<'a> {
    b: FunctionBuilder<'a>,
    entry: Block,
    module: &'a mut JITModule,
    mix: FuncId,
    imported_mix: Option<FuncRef>,
}

fn signature(module: &JITModule, parameters: usize) -> Signature {
    let word = AbiParam::new(I64);
    Signature { params: vec![word; parameters], returns: vec![word], ..module.make_signature() }
}

impl Cranelift {
    /// Each function takes a page.
    pub fn free(self) {
        unsafe { self.module.free_memory() }
    }
}

impl Compiler for Cranelift {
    fn new(optimize: bool) -> Self {
        let flags = [("opt_level", if optimize { "speed" } else { "none" }), ("enable_verifier", "false")];
        let mut builder = JITBuilder::with_flags(&flags, default_libcall_names()).unwrap();
        builder.symbol("mix", shapes::mix as *const u8);
        let mut module = JITModule::new(builder);
        let mix = module.declare_function("mix", Linkage::Import, &signature(&module, 1)).unwrap();
        Self { context: module.make_context(), module, builder_context: FunctionBuilderContext::new(), mix }
    }

    fn compile(&mut self, name: &str, instructions: usize, seed: i64) -> Code {
        let Self { module, context, builder_context, mix } = self;
        context.func.signature = signature(module, 2);
        let function = module.declare_function(name, Linkage::Export, &context.func.signature).unwrap();
        let mut b = FunctionBuilder::new(&mut context.func, builder_context);
        let entry = b.create_block();
        b.append_block_params_for_function_params(entry);
        b.switch_to_block(entry);
        let mut front = Front { b, entry, module, mix: *mix, imported_mix: None };
        shapes::build(&mut front, instructions, seed);
        front.b.seal_all_blocks();
        front.b.finalize(front.module.target_config());
        module.define_function(function, context).unwrap();
        module.clear_context(context);
        module.finalize_definitions().unwrap();
        unsafe { std::mem::transmute(module.get_finalized_function(function)) }
    }
}

impl Frontend for Front<'_> {
    type Value = Value;
    type Block = Block;
    type Variable = Variable;

    fn argument(&mut self, index: usize) -> Value {
        self.b.block_params(self.entry)[index]
    }

    fn number(&mut self, number: i64) -> Value {
        self.b.ins().iconst(I64, number)
    }

    fn variable(&mut self) -> Variable {
        self.b.declare_var(I64)
    }

    fn get(&mut self, variable: Variable) -> Value {
        self.b.use_var(variable)
    }

    fn set(&mut self, variable: Variable, value: Value) {
        self.b.def_var(variable, value);
    }

    fn block(&mut self) -> Block {
        self.b.create_block()
    }

    fn switch_to(&mut self, block: Block) {
        self.b.switch_to_block(block);
    }

    fn binary(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        let at = self.b.ins();
        match operator {
            Operator::Add => at.iadd(left, right),
            Operator::Subtract => at.isub(left, right),
            Operator::Multiply => at.imul(left, right),
            Operator::And => at.band(left, right),
            Operator::Xor => at.bxor(left, right),
            Operator::ShiftRight => at.ushr(left, right),
        }
    }

    fn is_below(&mut self, left: Value, right: Value) -> Value {
        self.b.ins().icmp(IntCC::UnsignedLessThan, left, right)
    }

    fn load(&mut self, address: Value) -> Value {
        self.b.ins().load(I64, MemFlagsData::trusted(), address, 0)
    }

    fn store(&mut self, value: Value, address: Value) {
        self.b.ins().store(MemFlagsData::trusted(), value, address, 0);
    }

    fn call(&mut self, argument: Value) -> Value {
        let mix = *self.imported_mix.get_or_insert_with(|| self.module.declare_func_in_func(self.mix, self.b.func));
        let call = self.b.ins().call(mix, &[argument]);
        self.b.inst_results(call)[0]
    }

    fn jump(&mut self, target: Block) {
        self.b.ins().jump(target, &[]);
    }

    fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.b.ins().brif(condition, if_true, &[], if_false, &[]);
    }

    fn finish(&mut self, result: Value) {
        self.b.ins().return_(&[result]);
    }
}
