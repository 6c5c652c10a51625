//! A small language that is compiled in two tiers. `docs/jit.md` walks through it.
//!
//! ```text
//! cargo run -p kerf-codegen --example tiers -- [FILE]
//! ```

#![expect(unsafe_code, reason = "it runs the code that it has compiled")]

mod syntax;
mod translate;

use std::cell::{Cell, RefCell};
use std::ffi::c_void;

use kerf_codegen::ir::Program;
use kerf_codegen::jit::{Jit, Mode};

use syntax::Definition;
use translate::translate;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A function that has been called so often is compiled again.
const HOT_CALLS: i64 = 1000;

/// Which number below 100,000 takes the most steps to reach 1, in Collatz's game?
const COLLATZ: &str = "
    (define (next n) (if (% n 2) (+ (* 3 n) 1) (/ n 2)))
    (define (steps n)
      (set count 0)
      (while (< 1 n) (set n (next n)) (set count (+ count 1)))
      count)
    (define (main)
      (set n 1) (set best 1) (set most 0)
      (while (< n 100000)
        (set own (steps n))
        (set best (if (< most own) n best))
        (set most (if (< most own) own most))
        (set n (+ n 1)))
      best)";

struct Engine {
    jit: Jit,
    definitions: Vec<Definition>,
    /// How often the first tier of each function has been called.
    counters: Vec<Cell<i64>>,
    promoted: RefCell<Vec<String>>,
}

/// The first tier of a function calls this when it is hot.
extern "C" fn promote(engine: &Engine, index: usize) {
    match engine.optimize(index) {
        Ok(()) => engine.promoted.borrow_mut().push(engine.definitions[index].name.clone()),
        Err(error) => eprintln!("a function stays in its first tier: {error}"),
    }
}

impl Engine {
    fn new(source: &str) -> Result<Self> {
        let definitions = syntax::parse(source)?;
        let counters = vec![Cell::new(0); definitions.len()];
        Ok(Self { jit: Jit::new()?, definitions, counters, promoted: RefCell::default() })
    }

    /// Compiles all functions quickly, and calls `main`.
    fn run(&self) -> Result<i64> {
        if !self.definitions.iter().any(|definition| definition.name == "main" && definition.parameters.is_empty()) {
            return Err("there is no `main` without parameters".into());
        }
        self.jit.define("$promote", promote as *const c_void)?;
        self.jit.define("$engine", std::ptr::from_ref(self).cast())?;
        let mut program = Program::default();
        for (index, counter) in self.counters.iter().enumerate() {
            translate(&mut program, &self.definitions, index, Some(counter.as_ptr()))?;
        }
        // SAFETY: the code computes with integers, counts in the engine and calls `promote`. `main` has this type.
        let main: extern "C" fn() -> i64 = unsafe {
            self.jit.add_with(&program, Mode { optimize: false, redefinable: true })?;
            std::mem::transmute(self.jit.address("main").ok_or("`main` was not compiled")?)
        };
        Ok(main())
    }

    /// Compiles one function well and without its counter, under its callers.
    fn optimize(&self, index: usize) -> Result<()> {
        let mut program = Program::default();
        translate(&mut program, &self.definitions, index, None)?;
        // SAFETY: the function keeps its signature.
        unsafe { self.jit.add_with(&program, Mode { optimize: true, redefinable: true }) }?;
        Ok(())
    }
}

fn main() -> Result<()> {
    let source = std::env::args().nth(1).map_or(Ok(COLLATZ.into()), std::fs::read_to_string)?;
    let engine = Engine::new(&source)?;
    println!("{}", engine.run()?);
    println!("optimized: {}", engine.promoted.borrow().join(", "));
    Ok(())
}

#[test]
fn hot_functions_move_to_the_second_tier() {
    let engine = Engine::new(COLLATZ).unwrap();
    assert_eq!(engine.run().unwrap(), 77031);
    assert_eq!(*engine.promoted.borrow(), ["next", "steps"]);
    assert!(engine.counters.iter().map(Cell::get).eq([HOT_CALLS, HOT_CALLS, 1]));
    let refusal = Engine::new("(define (main) (absent 1))").unwrap().run().unwrap_err();
    assert_eq!(refusal.to_string(), "there is no `absent` of 1 operands");
}
