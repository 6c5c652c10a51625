// Inline and module assembly: constraints, modifiers, jumps, and the directives that templates use.
// except: sparc
#include <assert.h>

#define OPAQUE(x) ({ __typeof__(x) copy = (x); __asm__("" : "+r"(copy)); copy; })

__asm__(".pushsection .rodata\n.globl answer\n.p2align 2\nanswer: .long 6 * 7\n.popsection");
extern const int answer;
long total = 5;

#if defined __x86_64__
static void target(void) {
  long sum = OPAQUE(40L);
  __asm__("add %1, %0" : "+r"(sum) : "i"(2) : "cc");
  __asm__("lock; addq %1, %0" : "+m"(total) : "er"(sum) : "cc");
  assert(sum == 42 && total == 47);

  unsigned short swapped = OPAQUE(0x1234);
  __asm__("xchgb %b0, %h0" : "+Q"(swapped));
  assert(swapped == 0x3412);

  unsigned long low = OPAQUE(1UL << 63), high;
  __asm__("mulq %2" : "+a"(low), "=d"(high) : "rm"(6UL) : "cc");
  assert(low == 0 && high == 3);

  int is_below, both;
  __asm__("cmp{l %2, %1| %1, %2}" : "=@ccb"(is_below) : "r"(OPAQUE(1)), "r"(OPAQUE(2)));
  __asm__(".intel_syntax noprefix; lea %V0, [%V1 + 2*%V2 + 1]; .att_syntax" : "=&r"(both) : "r"(10L), "r"(3L));
  assert(is_below == 1 && both == 17);

  char text[4] = "abc", copy[4], *to = copy, *from = text;
  long count = 4, process;
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
  __asm__ volatile("syscall" : "=a"(process) : "0"(39L) : "rcx", "r11", "memory");
  assert(copy[2] == 'c' && count == 0 && process > 0);

  unsigned a = 0, b, c = 0, d;
  __asm__("cpuid" : "+a"(a), "=b"(b), "+c"(c), "=d"(d));
  double root = OPAQUE(81L);
  __asm__("sqrtsd %0, %0" : "+x"(root));
  assert(a > 0 && root == 9);

  // More rounds than the x87 stack is deep, so that a value left on it shows.
  for (long round = 0; round < OPAQUE(10L); round++) {
    long double scaled;
    double difference;
    __asm__("fscale" : "=t"(scaled) : "0"((long double)round), "u"(3.0L));
    __asm__("fsubp %%st, %2" : "=t"(difference) : "0"(root), "u"(scaled) : "st(1)");
    assert(scaled == 8 * round && difference == 9 - 8 * round);
  }
}
#define JUMP_IF_ZERO "test %0, %0; jz %l1"
#define COUNT_DOWN "xor %k0, %k0\n1: add %1, %0; dec %1; jnz 1b"
#elif defined __aarch64__
static void target(void) {
  int sum = OPAQUE(40), is_below;
  __asm__("add %w0, %w0, %1" : "+r"(sum) : "I"(2));
  __asm__("cmp %w1, %w2" : "=@cclo"(is_below) : "r"(OPAQUE(1)), "rI"(100000));
  assert(sum == 42 && is_below == 1);

  long old;
  int failed;
  __asm__ volatile("1: ldaxr %0, %2; add %0, %0, %x3; stlxr %w1, %0, %2; cbnz %w1, 1b; dmb ish"
                   : "=&r"(old), "=&r"(failed), "+Q"(total) : "r"(42L) : "memory");
  assert(total == 47);

  register long process __asm__("x0");
  register long call __asm__("x8") = 172;
  __asm__ volatile("svc #0" : "=r"(process) : "r"(call) : "memory");
  assert(process > 0);

  void *thread;
  double root = OPAQUE(81L);
  __asm__("mrs %0, tpidr_el0; fsqrt %d1, %d1" : "=r"(thread), "+w"(root));
  assert(thread == __builtin_thread_pointer() && root == 9);
}
__attribute__((noinline)) static void overwrite_link(void) { __asm__ volatile("mov x30, #0" : : : "lr"); }
#define JUMP_IF_ZERO "cbz %0, %l1"
#define COUNT_DOWN "mov %0, #0\n1: add %0, %0, %1; subs %1, %1, #1; b.ne 1b"
#else
static void target(void) {
  long sum = OPAQUE(40L), old, wide;
  __asm__("add%i1 %0, %0, %1; add %0, %0, %z2" : "+r"(sum) : "I"(2), "J"(0));
  __asm__ volatile("amoadd.d.aqrl %0, %2, %1; fence" : "=r"(old), "+A"(total) : "r"(sum) : "memory");
  __asm__("li %0, 0x8123456789abcdef" : "=r"(wide));
  assert(old == 5 && total == 47 && wide == (long)0x8123456789abcdef);

  register long process __asm__("a0");
  register long call __asm__("a7") = 172;
  __asm__ volatile("ecall" : "=r"(process) : "r"(call) : "memory");
  assert(process > 0);

  long mode;
  double root = OPAQUE(81L);
  __asm__ volatile("csrwi frm, 1; csrrw %0, frm, zero; fsqrt.d %1, %1" : "=r"(mode), "+f"(root));
  assert(mode == 1 && root == 9);
}
__attribute__((noinline)) static void overwrite_link(void) { __asm__ volatile("li ra, 0" : : : "ra"); }
#define JUMP_IF_ZERO "beqz %0, %l1"
#define COUNT_DOWN "li %0, 0\n1: add %0, %0, %1; addi %1, %1, -1; bnez %1, 1b"
#endif

__attribute__((noinline)) static int is_zero(long x) {
  __asm__ goto(JUMP_IF_ZERO : : "r"(x) : "cc" : zero);
  return 0;
zero:
  return 1;
}

// Each copy of this template defines a label of its own.
#define MARK() __asm__ volatile("mark%=:" :)

int main(void) {
  MARK();
  target();
  MARK();
#ifndef __x86_64__
  overwrite_link();
#endif
  // A wide input that shares a narrow output's memory leaves the neighbours alone.
  int pair[2] = {0, 7};
  __asm__ volatile("" : "=g"(pair[0]) : "0"(OPAQUE(-1L)));
  assert(pair[0] == -1 && pair[1] == 7);

  long sum, count = OPAQUE(10L);
  __asm__(COUNT_DOWN : "=&r"(sum), "+r"(count) : : "cc");
  assert(sum == 55 && count == 0 && answer == 42);
  assert(is_zero(OPAQUE(0L)) && !is_zero(OPAQUE(7L)));
}
