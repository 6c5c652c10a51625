//! Modules that grow in one way each.

/// A way to grow, and the module of a given size.
pub type Shape = (&'static str, fn(usize) -> String);

pub const SHAPES: &[Shape] = &[
    ("functions", functions),
    ("instructions in a block", instructions),
    ("live values", live_values),
    ("values live across blocks", values_across_blocks),
    ("blocks", blocks),
    ("loops", loops),
    ("switch cases", switch_cases),
    ("phi inputs", phi_inputs),
    ("phis", phis),
    ("locals", locals),
    ("arguments", arguments),
    ("integer width", integer_width),
    ("lanes", lanes),
    ("inserts into a vector", inserts),
    ("computed gotos", computed_gotos),
    ("labels of two indirect jumps", shared_labels),
    ("nested loops", |size| nested_loops(size, "")),
    ("exits from nested loops", |size| nested_loops(size, "i64 0, label %end")),
    ("irreducible blocks", irreducible),
    ("selects on one condition", selects),
];

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn list(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect::<Vec<_>>().join(", ")
}

/// A function whose body starts with `%v0`, and returns the value called `result`.
fn function(body: &str, result: &str) -> String {
    format!("declare void @g(...)\ndefine i64 @f(i64 %v0, ptr %p) {{\nentry:\n{body}ret i64 {result}\n}}\n")
}

fn loads(count: usize) -> String {
    each(count, |i| format!("%a{i} = getelementptr i64, ptr %p, i64 {i}\n%x{i} = load volatile i64, ptr %a{i}\n"))
}

/// Adds `%x0` and so on to `%v0`.
fn sum(count: usize) -> String {
    each(count, |i| format!("%v{} = add i64 %v{i}, %x{i}\n", i + 1))
}

fn functions(size: usize) -> String {
    each(size, |i| {
        format!(
            "define i64 @f{i}(i64 %x) {{\n%y = call i64 @f{}(i64 %x)\n%z = mul i64 %y, {i}\nret i64 %z\n}}\n",
            i / 2
        )
    })
}

fn instructions(size: usize) -> String {
    let step =
        |i: usize| format!("%v{} = {} i64 %v{i}, %v{}\n", i + 1, ["add", "mul", "xor"][i % 3], i.saturating_sub(3));
    function(&each(size, step), &format!("%v{size}"))
}

fn live_values(size: usize) -> String {
    function(&(loads(size) + "call void (...) @g()\n" + &sum(size)), &format!("%v{size}"))
}

fn values_across_blocks(size: usize) -> String {
    let triangle = |i| {
        format!(
            "%c{i} = icmp eq i64 %x{i}, %v0\nbr i1 %c{i}, label %t{i}, label %b{i}\n\
             t{i}:\nstore volatile i64 {i}, ptr %p\nbr label %b{i}\nb{i}:\n"
        )
    };
    function(&(loads(size) + &each(size, triangle) + &sum(size)), &format!("%v{size}"))
}

fn blocks(size: usize) -> String {
    let triangle = |i| {
        format!(
            "br label %h{i}\nh{i}:\n%c{i} = icmp ult i64 %v{i}, {i}\nbr i1 %c{i}, label %t{i}, label %b{i}\n\
             t{i}:\n%x{i} = load i64, ptr %p\nbr label %b{i}\n\
             b{i}:\n%v{} = phi i64 [%v{i}, %h{i}], [%x{i}, %t{i}]\n",
            i + 1
        )
    };
    function(&each(size, triangle), &format!("%v{size}"))
}

fn loops(size: usize) -> String {
    let one = |i| {
        format!(
            "br label %h{i}\nh{i}:\nbr label %l{i}\nl{i}:\n%x{i} = phi i64 [%v{i}, %h{i}], [%v{next}, %l{i}]\n\
             %v{next} = mul i64 %x{i}, %v0\n%c{i} = icmp ult i64 %v{next}, {i}\nbr i1 %c{i}, label %l{i}, label %b{i}\nb{i}:\n",
            next = i + 1
        )
    };
    function(&each(size, one), &format!("%v{size}"))
}

/// Runs of dense cases, with gaps between them.
fn switch_cases(size: usize) -> String {
    let cases = each(size, |i| format!("i64 {}, label %c{i}\n", i + i / 8 * i));
    let arms = each(size, |i| format!("c{i}:\nstore i64 {i}, ptr %p\nbr label %end\n"));
    function(&format!("switch i64 %v0, label %end [\n{cases}]\n{arms}end:\n"), "0")
}

fn phi_inputs(size: usize) -> String {
    let test = |i| {
        format!(
            "b{i}:\n%x{i} = load volatile i64, ptr %p\n%c{i} = icmp ult i64 %x{i}, %v0\nbr i1 %c{i}, label %end, label %b{}\n",
            i + 1
        )
    };
    let (tests, inputs) = (each(size, test), list(size, |i| format!("[%x{i}, %b{i}]")));
    function(
        &format!("br label %b0\n{tests}b{size}:\nbr label %end\nend:\n%r = phi i64 {inputs}, [0, %b{size}]\n"),
        "%r",
    )
}

/// A loop that rotates its values.
fn phis(size: usize) -> String {
    let phis = each(size, |i| format!("%x{i} = phi i64 [{i}, %entry], [%x{}, %loop]\n", (i + 1) % size));
    let test = "%c = icmp eq i64 %x0, %v0\nbr i1 %c, label %end, label %loop\nend:\n";
    function(&format!("br label %loop\nloop:\n{phis}{test}{}", sum(size)), &format!("%v{size}"))
}

fn inserts(size: usize) -> String {
    let ty = format!("<{size} x i16>");
    let step =
        |i| format!("%x{i} = load volatile i16, ptr %p\n%a{} = insertelement {ty} %a{i}, i16 %x{i}, i32 {i}\n", i + 1);
    function(&format!("%a0 = load {ty}, ptr %p\n{}store {ty} %a{size}, ptr %p\n", each(size, step)), "0")
}

fn computed_gotos(size: usize) -> String {
    let handler = |i| {
        format!(
            "b{i}:\n%t{i} = load volatile ptr, ptr %p\nstore volatile ptr blockaddress(@f, %b{i}), ptr %p\nbr label %go\n"
        )
    };
    let (inputs, labels) = (list(size, |i| format!("[%t{i}, %b{i}]")), list(size, |i| format!("label %b{i}")));
    let dispatch = format!("go:\n%t = phi ptr {inputs}\nindirectbr ptr %t, [{labels}, label %end]\nend:\n");
    function(&format!("br label %b0\n{}{dispatch}", each(size, handler)), "0")
}

fn shared_labels(size: usize) -> String {
    let jump = format!("indirectbr ptr %p, [{}]\n", list(size, |i| format!("label %b{i}")));
    let arms = each(size, |i| format!("b{i}:\nstore volatile ptr blockaddress(@f, %b{i}), ptr %p\nbr label %end\n"));
    function(&format!("%c = icmp eq i64 %v0, 0\nbr i1 %c, label %l, label %r\nl:\n{jump}r:\n{jump}{arms}end:\n"), "0")
}

/// Each header also has the cases of `exits`.
fn nested_loops(size: usize, exits: &str) -> String {
    let header = |i: usize| {
        let before = i.checked_sub(1).map_or("entry".to_owned(), |outer| format!("h{outer}"));
        format!("h{i}:\n%i{i} = phi i16 [0, %{before}], [%n{i}, %e{i}]\nswitch i64 %v0, label %h{} [{exits}]\n", i + 1)
    };
    let latch = |from_inside| {
        let i: usize = size - 1 - from_inside;
        let after = i.checked_sub(1).map_or("end".to_owned(), |outer| format!("e{outer}"));
        format!(
            "e{i}:\n%n{i} = add i16 %i{i}, 1\nstore volatile i16 %n{i}, ptr %p\n%c{i} = icmp ult i16 %n{i}, 9\n\
             br i1 %c{i}, label %h{i}, label %{after}\n"
        )
    };
    let (headers, latches) = (each(size, header), each(size, latch));
    function(&format!("br label %h0\n{headers}h{size}:\nbr label %e{}\n{latches}end:\n", size - 1), "0")
}

fn irreducible(size: usize) -> String {
    let block = |i| {
        let far = (i * 7919 + 13) % size;
        format!("b{i}:\n%c{i} = load volatile i1, ptr %p\nbr i1 %c{i}, label %b{far}, label %b{}\n", i + 1)
    };
    function(&format!("br label %b0\n{}b{size}:\n", each(size, block)), "%v0")
}

fn selects(size: usize) -> String {
    let selects = each(size, |i| format!("%s{i} = select i1 %c, i64 %x{i}, i64 %x{}\n", i + 1));
    let stores = each(size, |i| format!("store volatile i64 %s{i}, ptr %p\n"));
    function(&format!("%c = icmp eq i64 %v0, 0\n{}{selects}{stores}", loads(size + 1)), "0")
}

fn locals(size: usize) -> String {
    let uses = each(size, |i| format!("call void (...) @g(ptr %a{i})\n%x{i} = load i64, ptr %a{i}\n"));
    function(&(each(size, |i| format!("%a{i} = alloca i64\n")) + &uses + &sum(size)), &format!("%v{size}"))
}

fn arguments(size: usize) -> String {
    function(&format!("{}call void (...) @g({})\n", loads(size), list(size, |i| format!("i64 %x{i}"))), "0")
}

/// Each operation on two values of type `ty`, between loads and a store.
fn operations(ty: &str, operations: &[String]) -> String {
    let one = |(i, operation)| {
        format!(
            "define void @f{i}(ptr %p, ptr %q) {{\n%a = load {ty}, ptr %p\n%b = load {ty}, ptr %q\n{operation}\n\
             store {ty} %r, ptr %p\nret void\n}}\n"
        )
    };
    operations.iter().enumerate().map(one).collect()
}

fn binary(ty: &str, names: &str) -> Vec<String> {
    let condition = ty.split_once(" x ").map_or("i1".to_owned(), |(lanes, _)| format!("{lanes} x i1>"));
    let minimum = format!("%c = icmp slt {ty} %a, %b\n%r = select {condition} %c, {ty} %a, {ty} %b");
    names.split(' ').map(|name| format!("%r = {name} {ty} %a, %b")).chain([minimum]).collect()
}

fn integer_width(size: usize) -> String {
    let ty = format!("i{size}");
    let mut all = binary(&ty, "add sub xor mul udiv srem shl ashr");
    all.extend(["ctpop", "bitreverse"].map(|name| format!("%r = call {ty} @llvm.{name}.{ty}({ty} %a)")));
    operations(&ty, &all)
}

fn lanes(size: usize) -> String {
    let ty = format!("<{size} x i16>");
    let mut all = binary(&ty, "add mul lshr udiv");
    let mask = list(size, |i| format!("i32 {}", i * 7 % (2 * size)));
    all.push(format!("%r = shufflevector {ty} %a, {ty} %b, <{size} x i32> <{mask}>"));
    all.push(format!(
        "%s = call i16 @llvm.vector.reduce.add.v{size}i16({ty} %a)\n%r = insertelement {ty} %b, i16 %s, i16 %s"
    ));
    operations(&ty, &all)
}
