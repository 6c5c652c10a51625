//! Arguments and results in registers and on the stack, variadic and tail calls, and the registers that a call keeps.

use kerf_ir::Type;

use super::{Script, each, spell};
use crate::Bench;

const EXTENDED: &str = "
define signext i8 @narrow(i8 signext %a, i16 zeroext %b) {
  %x = sext i8 %a to i32  %y = zext i16 %b to i32  %z = xor i32 %x, %y  %w = lshr i32 %z, 12
  %r = trunc i32 %w to i8  ret i8 %r
}
define i32 @subject(i8 %a, i16 %b) {
  %x = call signext i8 @narrow(i8 signext %a, i16 zeroext %b)  %y = sext i8 %x to i32  ret i32 %y
}";

const BY_VALUE: &str = "
define void @change(SIZE %a, ptr byval([40 x i8]) align 2 %copy, ptr %out) {
  store SIZE %a, ptr %copy, align 2
  call void @llvm.memcpy.p0.p0.SIZE(ptr %out, ptr %copy, SIZE 40, i1 false)
  ret void
}
define void @subject(ptr %memory, SIZE %a) {
  %out = getelementptr i8, ptr %memory, i32 40
  call void @change(SIZE %a, ptr byval([40 x i8]) align 2 %memory, ptr %out)
  ret void
}
declare void @llvm.memcpy.p0.p0.SIZE(ptr, ptr, SIZE, i1)";

const TAIL: &str = "
@callee = global ptr @difference
define SIZE @difference(SIZE %a, SIZE %b) { %c = sub SIZE %a, %b  ret SIZE %c }
define SIZE @indirect(SIZE %a, SIZE %b) {
  %c = call SIZE @difference(SIZE %b, SIZE 3)
  %f = load volatile ptr, ptr @callee
  %r = tail call SIZE %f(SIZE %c, SIZE %a)
  ret SIZE %r
}
define SIZE @subject(SIZE %a, SIZE %b) { %r = tail call SIZE @indirect(SIZE %b, SIZE %a)  ret SIZE %r }";

const RECURSION: &str = "
define SIZE @descend(SIZE %depth, SIZE %x) {
  %is.done = icmp eq SIZE %depth, 0  br i1 %is.done, label %done, label %deeper
deeper:
  %less = add SIZE %depth, -1  %next = add SIZE %x, %depth
  %first = call SIZE @descend(SIZE %less, SIZE %next)  %second = call SIZE @descend(SIZE %less, SIZE %first)
  %r = sub SIZE %second, %x  ret SIZE %r
done:
  ret SIZE %x
}
define SIZE @subject(SIZE %x) { %r = call SIZE @descend(SIZE 3, SIZE %x)  ret SIZE %r }";

pub fn scripts(bench: &Bench) -> Vec<(String, Script)> {
    let (arguments, pointer) = (&bench.contract.convention().arguments, bench.addressing().pointer);
    let mut types = bench.plain_types();
    types.extend([Type::I8, Type::I64, Type::F32, Type::F64].into_iter().filter(|&ty| !bench.contract.is_register(ty)));
    let mut scripts = Vec::new();
    for &ty in &types {
        let registers = arguments.integers.len().max(arguments.floats.len());
        let beyond = if bench.has_little_memory() { registers.div_ceil(ty.bytes() as usize) } else { registers } + 2;
        for count in [1, 2, beyond] {
            scripts.push((format!("pass and return {count} of {ty}"), reversed(&vec![ty; count])));
        }
    }
    let mixed = [pointer, Type::I64, Type::F64, Type::I32, Type::I32, Type::F64, Type::I64, pointer].repeat(2);
    scripts.push(("pass and return values of mixed types".to_owned(), reversed(&mixed)));
    for named in [1, 2, 5] {
        scripts.push((format!("variadic call with {named} named"), variadic(&mixed[..named], &mixed[2..])));
    }
    scripts.extend([
        ("pass extended integers".to_owned(), Script::new(EXTENDED).with_samples(8)),
        ("pass an object by value".to_owned(), Script::new(BY_VALUE).with_memory(80)),
        ("tail calls".to_owned(), Script::new(TAIL)),
        ("recursion".to_owned(), Script::new(RECURSION)),
    ]);
    let kept = bench.plain_types().into_iter().map(|ty| (format!("keep {ty} across a call"), across_a_call(bench, ty)));
    scripts.into_iter().chain(kept).collect()
}

/// The type of a structure of the values `%v0`, `%v1`, … from the last to the first, and the lines that return it.
fn return_reversed(types: &[Type]) -> (String, String) {
    let count = types.len();
    let whole = format!("{{ {} }}", each(count, ", ", |index| spell(types[count - 1 - index])));
    let lines = each(count, "\n", |index| {
        let (rest, value) = (if index == 0 { "poison".to_owned() } else { format!("%r{index}") }, count - 1 - index);
        format!("%r{} = insertvalue {whole} {rest}, {} %v{value}, {index}", index + 1, spell(types[value]))
    });
    let lines = format!("{lines}\nret {whole} %r{count}");
    (whole, lines)
}

fn list(types: &[Type], prefix: &str) -> String {
    each(types.len(), ", ", |index| format!("{} %{prefix}{index}", spell(types[index])))
}

fn reversed(types: &[Type]) -> Script {
    let (whole, lines) = return_reversed(types);
    Script::new(format!("define {whole} @subject({}) {{ {lines} }}", list(types, "v")))
}

fn variadic(named: &[Type], rest: &[Type]) -> Script {
    let ((whole, lines), kinds) = (return_reversed(rest), each(named.len(), ", ", |index| spell(named[index])));
    let reads = each(rest.len(), "\n", |index| format!("%v{index} = va_arg ptr %list, {}", spell(rest[index])));
    let (named, rest) = (list(named, "n"), list(rest, "v"));
    Script::new(format!(
        "declare void @llvm.va_start.p0(ptr)
        define {whole} @gather({named}, ...) {{
          %list = alloca [4 x SIZE]
          call void @llvm.va_start.p0(ptr %list)
          {reads}
          {lines}
        }}
        define {whole} @subject({named}, {rest}) {{
          %r = call {whole} ({kinds}, ...) @gather({named}, {rest})
          ret {whole} %r
        }}"
    ))
}

/// A caller and its callee each hold more values than there are registers, and put them back one place further on.
fn across_a_call(bench: &Bench, ty: Type) -> Script {
    let model = bench.model();
    let registers = model.register_type(ty).map_or(0, |(held, _)| model.classes[usize::from(held.class.0)].order.len());
    let (count, spelled, align) = (registers + 2, spell(ty), ty.bytes().min(8));
    let function = |name: &str, first: usize, between: &str| {
        let loads = each(count, "\n", |index| {
            format!(
                "%p{index} = getelementptr {spelled}, ptr %memory, i32 {}
                %v{index} = load volatile {spelled}, ptr %p{index}, align {align}",
                first + index
            )
        });
        let store = |index| format!("store volatile {spelled} %v{index}, ptr %p{}, align {align}", (index + 1) % count);
        format!("define void @{name}(ptr %memory) {{ {loads}\n{between}\n{}\nret void }}\n", each(count, "\n", store))
    };
    let text = function("busy", count, "") + &function("subject", 0, "call void @busy(ptr %memory)");
    Script::new(text).with_memory(2 * count as u64 * u64::from(ty.bytes()))
}
