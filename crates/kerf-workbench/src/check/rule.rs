//! Mistakes in rules that no proof reaches: a lost address, an access of another size, a value in a reserved register.

use kerf_desc::model::{Constraint, Data, Form, Outcome, Pattern, Rule, Step, Term};
use kerf_ir::{Narrow, Op};

use super::audit::{Audit, Part, given_registers};

/// The variables that get the parts of an address, each with what it is.
fn address_parts(pattern: &Pattern) -> Vec<(usize, &'static str)> {
    // A value that has a name may be used whole.
    let Pattern::Node(node) = pattern else { return Vec::new() };
    let parts = match node.data {
        Data::Slot(base, offset) => vec![(base, "the slot's base"), (offset, "the slot's offset")],
        Data::Reference(symbol) => vec![(symbol, "the symbol")],
        _ => Vec::new(),
    };
    parts.into_iter().chain(node.args.iter().flat_map(|(_, arg)| address_parts(arg))).collect()
}

fn uses(rule: &Rule, variable: usize) -> bool {
    let terms = rule.steps.iter().flat_map(|step| -> Vec<&Term> {
        match step {
            Step::Emit { registers, fields, .. } => registers.iter().chain(fields).collect(),
            Step::Run { args, .. } => args.iter().collect(),
            Step::Convert { value, .. } => vec![value],
        }
    });
    let results = rule.outcomes.iter().filter_map(Outcome::term);
    terms.chain(results).chain(&rule.conditions).any(|term| term.reads(variable) > 0)
}

impl Audit<'_> {
    pub fn rule_bodies(&mut self) {
        for rule in self.rules().chain(self.arms()).filter(|rule| !rule.is_implied) {
            if let Some((_, part)) =
                address_parts(&rule.pattern).into_iter().find(|&(variable, _)| !uses(rule, variable))
            {
                self.error(rule.place, format!("this leaves out {part}"));
            }
            self.access_size(rule);
            self.reserved_operands(rule);
        }
    }

    fn access_size(&mut self, rule: &Rule) {
        let is_narrow = |op| matches!(op, Op::ZLoad | Op::SLoad | Op::TruncStore);
        let Some(&Form::Exactly(form)) = rule.pattern.node().filter(|node| is_narrow(node.op)).map(|node| &node.form)
        else {
            return;
        };
        let sizes = rule.steps.iter().filter_map(Step::instruction).filter_map(|index| match self.operations[index]? {
            (op, Some(form)) if is_narrow(op) => Some((index, Narrow::ALL[usize::from(form)].bits())),
            (Op::Load | Op::Store, _) => {
                Some((index, self.machine.instructions[index].layout.registers.first()?.ty.bits()))
            }
            _ => None,
        });
        let wanted = Narrow::ALL[usize::from(form)].bits();
        // An access may be cut out of a wider one, but that takes further instructions.
        if let [(index, bits)] = sizes.collect::<Vec<_>>()[..]
            && bits != wanted
            && self.emitted(&rule.steps).len() == 1
        {
            self.error(
                rule.place,
                format!(
                    "this is an access of {wanted} bits, but `{}` touches {bits}",
                    self.machine.instructions[index].name
                ),
            );
        }
    }

    /// The allocator puts no value into a register that is in no class.
    fn reserved_operands(&mut self, rule: &Rule) {
        for step in &rule.steps {
            let Step::Emit { instruction, registers, .. } = step else { continue };
            let instruction = &self.machine.instructions[*instruction];
            for (index, term) in given_registers(&instruction.layout, registers) {
                if let (Constraint::Fixed(fixed), &Term::Variable(variable)) =
                    (instruction.layout.registers[index].constraint, term)
                    && !self.machine.is_allocatable(fixed)
                    && binds(&rule.pattern, variable)
                {
                    let (operand, fixed) =
                        (Part::Register(index).name(&instruction.layout, self.machine), &self.register(fixed).name);
                    self.error_in_objects(
                        instruction.place,
                        format!("`{operand}` of `{}` gets a value, but `{fixed}` is in no class", instruction.name),
                    );
                }
            }
        }
    }
}

fn binds(pattern: &Pattern, variable: usize) -> bool {
    matches!(pattern, Pattern::Bind(bound, _) if *bound == variable)
        || pattern.node().is_some_and(|node| node.args.iter().any(|(_, arg)| binds(arg, variable)))
}
