//! Writes the selector: a function for each operand and sequence, one for each operation and type, and their table.

use kerf_ir::{Op, Type};
use kerf_target::program::{
    Action, Arms, Branch, Emission, Folding, Local, Program, Selection, Sequence, Term, Test, Tree,
};

use super::expression::{condition, local, locals, term, terms};
use super::list;
use super::literal::Literal;
use super::share::{Family, unshared, varying};

pub fn selector(program: &Program) -> String {
    let selection = &program.selection;
    let operands = selection.operands.iter().enumerate().filter(|(_, arms)| !arms.tree.branches.is_empty());
    let operands = operands.map(|(index, arms)| operand_function(selection, index, arms));
    let sequences = selection.sequences.iter().enumerate();
    let functions = operands.chain(sequences.map(|(index, sequence)| sequence_function(selection, index, sequence)));
    unshared(&functions.collect::<String>()) + &by_index(program) + &dispatch(program)
}

fn operand_function(selection: &Selection, index: usize, arms: &Arms) -> String {
    let parts = format!("[i64; {}]", arms.width);
    let (result, wrap, otherwise) =
        if arms.is_total { (parts, "", "") } else { (format!("Option<{parts}>"), "Some", "None\n") };
    let body = branches(selection, arms.tree.branches, &|results| format!("{wrap}([{}])", terms(results)));
    format!("fn operand_{index}(s: &mut Selector, x0: i64) -> {result} {{\n{body}{otherwise}}}\n")
}

fn sequence_function(selection: &Selection, index: usize, sequence: &Sequence) -> String {
    let Sequence { arguments, results, tree } = *sequence;
    format!(
        "fn sequence_{index}(s: &mut Selector, {}: [i64; {arguments}]) -> [i64; {results}] {{\n{}}}\n",
        locals(Local(0), arguments),
        branches(selection, tree.branches, &|results| format!("[{}]", terms(results))),
    )
}

/// `result` spells what the function returns.
fn branches(selection: &Selection, all: &[Branch], result: &dyn Fn(&[Term]) -> String) -> String {
    let branch = |branch: &Branch| match *branch {
        Branch::Test(asked, inner) => {
            format!("if {} {{\n{}}}\n", test(selection, asked), branches(selection, inner, result))
        }
        Branch::Act(actions, results) => {
            let actions: String = actions.iter().map(|step| action(selection, step)).collect();
            format!("{actions}return {};\n", result(results))
        }
    };
    all.iter().map(branch).collect()
}

fn test(selection: &Selection, test: Test) -> String {
    let gives = |answer, question: String| format!("let Some({}) = {question}", local(answer));
    match test {
        Test::Fold(value, op, folding, operands) => {
            let (value, op) = (local(value), op.source());
            let call = match folding {
                Folding::Plain => format!("fold({value}, {op})"),
                Folding::Address => format!("fold_address({value}, {op})"),
                Folding::Volatile => format!("fold_volatile({value})"),
            };
            format!("let Some({}) = s.{call}", locals(operands, 3u8))
        }
        Test::Constant(value, number) => gives(number, format!("s.constant({})", local(value))),
        Test::Flag(value, code) => gives(code, format!("s.flag({})", local(value))),
        Test::Mask(value, masks, number) => {
            gives(number, format!("s.find_mask({}, b\"{}\")", local(value), masks.escape_ascii()))
        }
        Test::MappedForm(value, numbers, number) => gives(
            number,
            format!(
                "<[Option<i64>]>::get({}, s.form({}) as usize).copied().flatten()",
                Literal::source(&numbers),
                local(value)
            ),
        ),
        Test::Operand(value, index, parts) => {
            let arms = &selection.operands[usize::from(index)];
            let wrap = if arms.is_total { "" } else { "Some" };
            format!("let {wrap}({}) = operand_{index}(s, {})", locals(parts, arms.width), local(value))
        }
        Test::Has(requires) => {
            format!("s.has({}, {})", varying(requires.present as i64), varying(requires.absent as i64))
        }
        Test::Equal(subject, number) => format!("{} == {}", term(&subject), varying(number)),
        Test::Within(subject, low, high) => {
            format!("{0} >= {1} && {0} <= {2}", term(&subject), varying(low), varying(high))
        }
        Test::Holds(subject) => condition(&subject),
        Test::Let(value, variable) => format!("let {} = {}", local(variable), term(&value)),
    }
}

fn action(selection: &Selection, action: &Action) -> String {
    match *action {
        Action::Absorb(load) => format!("s.absorb({});\n", local(load)),
        Action::Emit(Emission { opcode, inputs, fields, foldable, results, result_count }) => {
            let (inputs, fields, opcode) = (terms(inputs), terms(fields), varying(opcode.0));
            format!(
                "let (r, f) = ([{inputs}], [{fields}]);\nlet first = s.emit({opcode}, &r, &f, {foldable});\n{}",
                (0..result_count.into())
                    .map(|index| format!("let {} = first + {index};\n", local(results.plus(index))))
                    .collect::<String>()
            )
        }
        Action::Convert(index, value, parts) => {
            let parts = locals(parts, selection.operands[usize::from(index)].width);
            format!("let value = {};\nlet {parts} = operand_{index}(s, value);\n", term(&value))
        }
        Action::Run(index, args, results) => {
            let results = locals(results, selection.sequences[usize::from(index)].results);
            format!("let args = [{}];\nlet {results} = sequence_{index}(s, args);\n", terms(args))
        }
        Action::Define(index, source) => format!("let result = {};\ns.define(x0 + {index}, result);\n", term(&source)),
        Action::DefineFlag(index) => format!("s.define_flag(x0 + {index});\n"),
    }
}

/// The functions through which the selector reaches the operands and sequences that it uses itself.
fn by_index(program: &Program) -> String {
    let folds = program.instructions.iter().filter_map(|instruction| instruction.shape.fold);
    let addresses: std::collections::BTreeSet<_> = folds.map(|fold| fold.address).collect();
    let address = |index| format!("{index} => parts.copy_from_slice(&operand_{index}(s, value)),\n");
    let transfers = program.tables.transfers.iter().flat_map(|transfer| [transfer.receive, transfer.send]);
    let sequence = |index: u16| {
        let args = list(0..program.selection.sequences[usize::from(index)].arguments, |_| "argument".to_owned());
        format!("{index} => sequence_{index}(s, [{args}]).first().copied(),\n")
    };
    format!(
        "fn operand(s: &mut Selector, index: u16, value: i64, parts: &mut [i64]) {{ match index {{\n{}_ => unreachable!() }} }}\n\
         fn sequence(s: &mut Selector, index: u16, argument: i64) -> Option<i64> {{ match index {{\n{}_ => unreachable!() }} }}\n",
        addresses.into_iter().map(address).collect::<String>(),
        transfers
            .chain(program.tables.set_from_flags)
            .chain(program.tables.find_global_base)
            .map(sequence)
            .collect::<String>(),
    )
}

fn dispatch(program: &Program) -> String {
    let (selection, mut family) = (&program.selection, Family::new("select", "s: &mut Selector, x0: i64", "-> bool"));
    let types: Vec<_> = program.tables.type_infos.iter().map(|&(ty, _)| ty).chain([Type::VOID]).collect();
    let mut members = vec![family.add("false\n")];
    let body = |tree: &Tree| {
        let tests = branches(selection, tree.branches, &|_| "true".to_owned());
        format!("let [x1, x2, x3] = s.args(x0);\n{tests}false\n")
    };
    // The last column is for the types that no register holds.
    let mut table = vec![vec![0; types.len() + 1]; selection.operations.len()];
    for (row, rules) in table.iter_mut().zip(selection.operations) {
        for (ty, tree) in rules.trees {
            row[types.iter().position(|known| known == ty).unwrap_or(types.len())] = members.len();
            members.push(family.add(&body(tree)));
        }
    }
    table[Op::Intrinsic as usize].fill(members.len());
    let by_number = "let entry = &INTRINSICS[s.data(x0) as usize];\n(entry.run)(s, x0, entry.constants)\n";
    members.push(family.add(by_number));
    let intrinsics: Vec<_> = selection.intrinsics.iter().map(|tree| family.add(&body(tree))).collect();
    let written = family.write();
    let (ops, columns) = (table.len(), types.len() + 1);
    let column_of = |raw: u64| types.iter().position(|ty| ty.to_raw() == raw).unwrap_or(types.len());
    let integer_columns: Vec<_> = (0..=64).map(column_of).collect();
    format!(
        "{}static SELECTORS: &[Generated<Select>] = &[{}];\n\
         static INTRINSICS: &[Generated<Select>] = &[{}];\n\
         static SELECTOR_OF: [[u16; {columns}]; {ops}] = {table:?};\n\
         static TYPE_SOURCES: [TypeSource; {ops}] = [{}];\n\
         static INTEGER_COLUMNS: [u16; 65] = {integer_columns:?};\n\
         fn select(s: &mut Selector, op: Op, root: i64) -> bool {{\n\
         let ty = s.root_type(root, TYPE_SOURCES[op as usize]).to_raw();\n\
         let column = if ty <= 64 {{ INTEGER_COLUMNS[ty as usize].into() }} else {{ match ty {{ {}, _ => {} }} }};\n\
         let entry = &SELECTORS[usize::from(SELECTOR_OF[op as usize][column])];\n\
         (entry.run)(s, root, entry.constants)\n}}\n",
        written.source,
        list(members, |member| written.reference(member)),
        list(intrinsics, |member| written.reference(member)),
        list(selection.operations, |rules| rules.type_source.source()),
        list(types.iter().enumerate(), |(index, ty)| format!("{} => {index}", ty.to_raw())),
        types.len(),
    )
}
