//! Switches, indirect jumps, and branches across the distances that the description says they reach.

use std::collections::BTreeSet;

use super::{Script, each};
use crate::Bench;

/// The greatest reach that is tried, in bytes.
const LONGEST: i64 = 1 << 20;
/// The same for a machine with little memory.
const LONGEST_IF_SMALL: i64 = 1 << 12;
/// A distance that is always tried, in case a branch does not say how far it gets.
const USUAL: i64 = 1 << 9;
const CASES: usize = 8;

const INDIRECT: &str = "
@labels = global [2 x ptr] [ptr blockaddress(@subject, %even), ptr blockaddress(@subject, %odd)]
define SIZE @subject(SIZE %x) {
  %index = and SIZE %x, 1  %at = getelementptr ptr, ptr @labels, SIZE %index  %label = load volatile ptr, ptr %at
  indirectbr ptr %label, [label %even, label %odd]
even:
  %more = add SIZE %x, 5  ret SIZE %more
odd:
  %less = sub SIZE 9, %x  ret SIZE %less
}";

pub fn scripts(bench: &Bench) -> Vec<(String, Script)> {
    let mut scripts = vec![
        ("switch on dense cases".to_owned(), switch(1)),
        ("switch on sparse cases".to_owned(), switch(17)),
        ("indirect jump".to_owned(), Script::new(INDIRECT).with_samples(6)),
    ];
    let longest = if bench.has_little_memory() { LONGEST_IF_SMALL } else { LONGEST };
    let present = bench.model().instructions.iter().filter(|branch| branch.requires.holds(bench.contract.features()));
    let reaches = present
        .filter_map(|branch| branch.reach)
        .flat_map(|reach| [reach.range.0.saturating_neg(), reach.range.1])
        .filter(|&reach| reach <= longest);
    let step = bench.contract.description().object.instruction_align.bytes().max(2) as i64;
    for reach in
        reaches.chain([USUAL]).map(|reach| (reach.max(1) as u64).next_power_of_two() as i64).collect::<BTreeSet<_>>()
    {
        let count = reach / step;
        scripts.push((
            format!("branches within and beyond {reach} bytes"),
            far((count * 7 / 8) as usize, count as usize / 8 + 8),
        ));
    }
    scripts
}

fn switch(stride: usize) -> Script {
    let cases = each(CASES, " ", |case| format!("SIZE {}, label %case{case}", case * stride));
    let blocks = each(CASES, "\n", |case| {
        format!(
            "case{case}: %p{case} = getelementptr SIZE, ptr %memory, i32 {case}  store SIZE %x, ptr %p{case}  ret void"
        )
    });
    let text = format!(
        "define void @subject(ptr %memory, SIZE %x) {{
          %low = and SIZE %x, 15  %index = mul SIZE %low, {stride}
          switch SIZE %index, label %other [{cases}]
          {blocks}
        other:
          ret void
        }}"
    );
    Script::new(text).with_memory(8 * CASES as u64).with_samples(24)
}

/// Two runs of sums, each of so many instructions. One branch skips the first run, another repeats it, and a third skips
/// both. Each is taken, and also not.
///
/// Values pass between blocks in memory, since a copy on an edge would make its branch a short one.
fn far(first: usize, second: usize) -> Script {
    // Each sum needs the two before it, so a branch that lands anywhere else changes the result.
    let run = |name: char, count: usize| {
        let sum = |index| format!("%{name}{} = add WORD %{name}{}, %{name}{index}", index + 2, index + 1);
        format!(
            "%{name}0 = load volatile WORD, ptr @turn  %{name}1 = load volatile WORD, ptr @sum
            {}
            store volatile WORD %{name}{}, ptr @sum",
            each(count, "\n", sum),
            count + 1
        )
    };
    let next_turn = |name: &str| {
        format!(
            "%{name}.old = load volatile WORD, ptr @turn  %{name}.turn = add WORD %{name}.old, 1
            store volatile WORD %{name}.turn, ptr @turn"
        )
    };
    let text = format!(
        "@turn = global WORD 0
        @sum = global WORD 0
        define WORD @subject(WORD %x) {{
          store volatile WORD 0, ptr @turn  store volatile WORD %x, ptr @sum
          call void @hop()  call void @hop()  call void @hop()
          %result = load volatile WORD, ptr @sum  ret WORD %result
        }}
        define void @hop() {{
          {}
          %skips.both = icmp eq WORD %entry.turn, 1  br i1 %skips.both, label %done, label %choose, !prof !0
        choose:
          %skips.first = icmp eq WORD %entry.turn, 2  br i1 %skips.first, label %second, label %first, !prof !0
        first:
          {}
          {}
          %repeats = icmp eq WORD %first.turn, 4  br i1 %repeats, label %first, label %second
        second:
          {}
          br label %done
        done:
          store volatile WORD %entry.turn, ptr @turn  ret void
        }}
        !0 = !{{!\"branch_weights\", i32 1, i32 2}}",
        next_turn("entry"),
        run('a', first),
        next_turn("first"),
        run('b', second)
    );
    Script::new(text).with_samples(1)
}
