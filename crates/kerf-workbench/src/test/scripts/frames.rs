//! Frames around the sizes at which offsets outgrow their fields, frames that grow or are realigned, and their addresses.

use super::{Script, each};
use crate::Bench;

/// The logarithms of the sizes that frames come just below and just above.
const LIMITS: [u32; 9] = [5, 6, 7, 8, 10, 11, 12, 15, 16];
/// The largest of those for a machine with little memory.
const SMALL_LIMIT: u32 = 10;

const GROWING: &str = "
declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
define SIZE @subject(SIZE %x, SIZE %y) {
entry:
  %fixed = alloca SIZE
  store volatile SIZE %y, ptr %fixed
  %low = and SIZE %x, 7  %count = add SIZE %low, 2
  br label %round
round:
  %left = phi SIZE [3, %entry], [%less, %round]
  %sum = phi SIZE [%x, %entry], [%next, %round]
  %top = call ptr @llvm.stacksave.p0()
  %first = alloca SIZE, SIZE %count
  %second = alloca SIZE, SIZE %count
  %last = getelementptr SIZE, ptr %second, SIZE %low
  store volatile SIZE %sum, ptr %first  store volatile SIZE %left, ptr %second
  %passed = call SIZE @fill(ptr %last, ptr %fixed, ARGUMENTS)
  %a = load volatile SIZE, ptr %first  %b = load volatile SIZE, ptr %second  %c = load volatile SIZE, ptr %fixed
  call void @llvm.stackrestore.p0(ptr %top)
  %d = add SIZE %a, %b  %e = sub SIZE %d, %c  %next = add SIZE %e, %passed
  %less = add SIZE %left, -1  %is.done = icmp eq SIZE %less, 0
  br i1 %is.done, label %done, label %round
done:
  ret SIZE %next
}";

const REALIGNED: &str = "
define SIZE @subject(SIZE %x, SIZE %y) {
  %small = alloca SIZE  %aligned = alloca SIZE, align 64  %where = alloca ptr
  %passed = call SIZE @fill(ptr %aligned, ptr %small, ARGUMENTS)
  store volatile ptr %aligned, ptr %where  %address = load volatile SIZE, ptr %where  %low = and SIZE %address, 63
  %a = load volatile SIZE, ptr %aligned  %b = load volatile SIZE, ptr %small
  %c = sub SIZE %a, %b  %d = add SIZE %c, %low  %e = add SIZE %d, %passed
  ret SIZE %e
}";

/// Two calls in a row have return addresses that are near each other, and near the start of the caller.
const RETURN_ADDRESS: &str = "
declare ptr @llvm.returnaddress(i32)
define SIZE @where() { %p = call ptr @llvm.returnaddress(i32 0)  %r = ptrtoint ptr %p to SIZE  ret SIZE %r }
define i1 @subject() {
  %first = call SIZE @where()  %second = call SIZE @where()  %start = ptrtoint ptr @subject to SIZE
  %way = sub SIZE %first, %start  %step = sub SIZE %second, %first  %gap = add SIZE %step, -1
  %both = or SIZE %way, %gap  %r = icmp ult SIZE %both, 512
  ret i1 %r
}";

/// A frame's address is near its locals.
const FRAME_ADDRESS: &str = "
declare ptr @llvm.frameaddress.p0(i32)
define i1 @subject() {
  %local = alloca SIZE  store volatile SIZE 0, ptr %local
  %frame = call ptr @llvm.frameaddress.p0(i32 0)  %a = ptrtoint ptr %frame to SIZE  %b = ptrtoint ptr %local to SIZE
  %way = sub SIZE %a, %b  %shifted = add SIZE %way, 256  %r = icmp ult SIZE %shifted, 512
  ret i1 %r
}";

pub fn scripts(bench: &Bench) -> Vec<(String, Script)> {
    let limits = LIMITS.into_iter().filter(|&limit| limit <= SMALL_LIMIT || !bench.has_little_memory());
    let sizes = limits.flat_map(|limit| [(1 << limit) - 24, (1 << limit) + 8]);
    let word = u64::from(bench.addressing().pointer.bytes());
    let mut scripts: Vec<_> = sizes.map(|size| (format!("frame of {size} bytes"), large(bench, size / word))).collect();
    let holds = |text| Script { model: Some("define i1 @subject() { ret i1 true }"), ..Script::new(text) };
    scripts.extend([
        ("frame that grows".to_owned(), with_callee(bench, GROWING).with_samples(4)),
        ("frame that is realigned".to_owned(), with_callee(bench, REALIGNED)),
        ("return address".to_owned(), holds(RETURN_ADDRESS)),
        ("frame address".to_owned(), holds(FRAME_ADDRESS)),
    ]);
    scripts
}

/// Adds `@fill`, which has a frame and arguments on the stack, and stores two of those where it is told to.
fn with_callee(bench: &Bench, text: &str) -> Script {
    let count = bench.contract.convention().arguments.integers.len().clamp(2, 10);
    let arguments = each(count, ", ", |index| if index % 2 == 0 { "SIZE %x" } else { "SIZE %y" }.to_owned());
    let (params, last, before) = (each(count, ", ", |index| format!("SIZE %v{index}")), count - 1, count - 2);
    Script::new(format!(
        "define SIZE @fill(ptr %first, ptr %second, {params}) {{
          %local = alloca SIZE  store volatile SIZE %v0, ptr %local
          store volatile SIZE %v{last}, ptr %first  store volatile SIZE %v{before}, ptr %second
          %r = load volatile SIZE, ptr %local  ret SIZE %r
        }}{}",
        text.replace("ARGUMENTS", &arguments)
    ))
}

/// Both ends of an array and a local beside it are written through their addresses, and read from the frame.
fn large(bench: &Bench, words: u64) -> Script {
    let text = format!(
        "define {{ SIZE, SIZE, SIZE }} @subject(SIZE %x, SIZE %y) {{
          %near = alloca SIZE  %array = alloca [{words} x SIZE]  %far = alloca SIZE
          %last = getelementptr SIZE, ptr %array, i32 {}
          %passed = call SIZE @fill(ptr %last, ptr %far, ARGUMENTS)
          %a = load volatile SIZE, ptr %last  %b = load volatile SIZE, ptr %far
          store volatile SIZE %passed, ptr %last
          %again = call SIZE @fill(ptr %near, ptr %array, ARGUMENTS)
          %c = load volatile SIZE, ptr %near  %d = load volatile SIZE, ptr %array  %e = load volatile SIZE, ptr %last
          %f = sub SIZE %a, %b  %g = sub SIZE %c, %d  %h = add SIZE %e, %x
          %r1 = insertvalue {{ SIZE, SIZE, SIZE }} poison, SIZE %f, 0
          %r2 = insertvalue {{ SIZE, SIZE, SIZE }} %r1, SIZE %g, 1
          %r3 = insertvalue {{ SIZE, SIZE, SIZE }} %r2, SIZE %h, 2
          ret {{ SIZE, SIZE, SIZE }} %r3
        }}",
        words - 1
    );
    with_callee(bench, &text)
}
