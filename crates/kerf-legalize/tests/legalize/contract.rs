//! Totality: every cell has a plan, and a machine for which that fails is told what it lacks.

use kerf_ir::Addressing;
use kerf_legalize::Contract;
use kerf_target::{Convention, Features};

use crate::{machines, on_every_machine};

fn every_cell_has_a_plan(contract: &Contract) {
    let has_library = !contract.convention().platform.libm.is_empty();
    let missing =
        contract.missing_cells().into_iter().filter(|cell| has_library || !crate::generate::needs_libm(cell.op));
    assert_eq!(missing.map(|cell| cell.to_string()).collect::<Vec<_>>(), [""; 0]);
}

on_every_machine!(every_cell_has_a_plan);

#[test]
fn every_cell_has_a_plan_without_float_or_vector_registers() {
    let (x86, aarch64) = (kerf_x86::TARGET.description, kerf_aarch64::TARGET.description);
    for (description, features) in [(x86, ""), (x86, "+sse2"), (aarch64, ""), (aarch64, "+fp-armv8")] {
        let convention = Convention::parse(description.conventions[0].settings, &description.registers).unwrap();
        every_cell_has_a_plan(&Contract::new(description, description.adjust(Features(0), features), convention));
    }
}

#[test]
fn a_machine_that_cannot_add_is_told_so() {
    let addressing = Addressing { pointer: kerf_ir::Type::I32, big_endian: false };
    let contract = machines::machine(addressing, &machines::WORD_TYPES, "and or xor load store: i32");
    let missing: Vec<_> = contract.missing_cells().iter().map(ToString::to_string).collect();
    assert!(missing.contains(&"add<i32>".to_owned()), "{missing:?}");
    assert!(!missing.contains(&"and<i32>".to_owned()), "{missing:?}");
}
