//! The addresses of variables, in code and in data, and copies and fills of memory.

use super::{Script, each};
use crate::Bench;

const POINTERS: &str = "
@numbers = global [4 x SIZE] [SIZE 11, SIZE 22, SIZE 33, SIZE 44]
@pointers = constant [2 x ptr] [ptr getelementptr (SIZE, ptr @numbers, i32 3), ptr getelementptr (SIZE, ptr @numbers, i32 -1)]
define SIZE @subject() {
  %last = load volatile ptr, ptr @pointers  %before = load volatile ptr, ptr getelementptr (ptr, ptr @pointers, i32 1)
  %second = getelementptr SIZE, ptr %before, i32 2
  %a = load SIZE, ptr %last  %b = load SIZE, ptr %second  %c = sub SIZE %a, %b
  ret SIZE %c
}";

/// Each size and place is known only at run time.
const BLOCKS: &str = "
declare void @llvm.memcpy.p0.p0.SIZE(ptr, ptr, SIZE, i1)
declare void @llvm.memmove.p0.p0.SIZE(ptr, ptr, SIZE, i1)
declare void @llvm.memset.p0.SIZE(ptr, i8, SIZE, i1)
define void @subject(ptr %memory, SIZE %x, SIZE %y, SIZE %z, i8 %byte) {
  %size = and SIZE %x, 15  %first = and SIZE %y, 7  %second = and SIZE %z, 7
  %to = getelementptr i8, ptr %memory, SIZE %first  %near = getelementptr i8, ptr %memory, SIZE %second
  %apart = getelementptr i8, ptr %near, i32 24
  call void CALL
  ret void
}";

const BLOCK_CALLS: [(&str, &str); 3] = [
    ("memcpy", "@llvm.memcpy.p0.p0.SIZE(ptr %to, ptr %apart, SIZE %size, i1 false)"),
    ("memmove", "@llvm.memmove.p0.p0.SIZE(ptr %to, ptr %near, SIZE %size, i1 false)"),
    ("memset", "@llvm.memset.p0.SIZE(ptr %to, i8 %byte, SIZE %size, i1 false)"),
];

pub fn scripts(bench: &Bench) -> Vec<(String, Script)> {
    let size = if bench.has_little_memory() { 1 << 9 } else { 1 << 17 };
    let mut scripts = vec![
        ("pointers in data".to_owned(), Script::new(POINTERS)),
        (format!("addresses in a variable of {size} bytes"), offsets(size)),
    ];
    let block = |(name, call): (&str, &str)| {
        (name.to_owned(), Script::new(BLOCKS.replace("CALL", call)).with_memory(48).with_samples(12))
    };
    scripts.extend(BLOCK_CALLS.map(block));
    let unaligned = bench.plain_types().into_iter().filter(|ty| ty.bytes() > 1);
    scripts.extend(unaligned.map(|ty| {
        let (spelled, bytes) = (super::spell(ty), u64::from(ty.bytes()));
        let text = format!(
            "define void @subject(ptr %memory) {{
              %from = getelementptr i8, ptr %memory, i32 1  %to = getelementptr i8, ptr %from, i32 {}
              %x = load {spelled}, ptr %from, align 1  store {spelled} %x, ptr %to, align 1  ret void
            }}",
            bytes + 2
        );
        (format!("unaligned {ty}"), Script::new(text).with_memory(2 * bytes + 4))
    }));
    scripts
}

/// Stores a byte at a symbol plus an offset, and loads it from a base that is not known. The offsets are spread so that,
/// wherever the variable is, some carry from the low part of an address into the high part.
fn offsets(size: usize) -> Script {
    let powers = (0..size.ilog2()).map(|exponent| 1 << exponent);
    let offsets: Vec<usize> = powers.chain((1..8).map(|eighths| size / 8 * eighths + 3)).collect();
    let accesses = each(offsets.len(), "\n", |index| {
        let offset = offsets[index];
        format!(
            "%out{index} = getelementptr i8, ptr %memory, i32 {index}  %old{index} = load i8, ptr %out{index}
            %new{index} = add i8 %old{index}, 1
            store volatile i8 %new{index}, ptr getelementptr (i8, ptr @variable, i32 {offset})
            %at{index} = getelementptr i8, ptr %base, i32 {offset}  %seen{index} = load volatile i8, ptr %at{index}
            store i8 %seen{index}, ptr %out{index}"
        )
    });
    let text = format!(
        "@variable = global [{size} x i8] zeroinitializer
        @base = global ptr @variable
        define void @subject(ptr %memory) {{ %base = load volatile ptr, ptr @base\n{accesses}\nret void }}"
    );
    Script::new(text).with_memory(offsets.len() as u64)
}
