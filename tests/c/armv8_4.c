// Ordinary code that Armv8.4 has instructions for: dot products, half floats, three-way parity, rounding conversions and
// atomics on 16 bytes.
// machine: aarch64
// flags: -march=armv8.4-a+fp16+sha3
#include <assert.h>

typedef _Float16 Halves __attribute__((vector_size(16)));
typedef long Longs __attribute__((vector_size(16)));

static volatile int three = 3;
static unsigned char bytes[64];
static _Atomic unsigned __int128 wide;

__attribute__((noinline)) int unsigned_dot(const unsigned char *a, const unsigned char *b) {
  int sum = 0;
  for (int i = 0; i < 64; i++) sum += a[i] * b[i];
  return sum;
}

__attribute__((noinline)) int signed_dot(const signed char *a, const signed char *b) {
  int sum = 0;
  for (int i = 0; i < 64; i++) sum += a[i] * b[i];
  return sum;
}

__attribute__((noinline)) Longs parity(Longs a, Longs b, Longs c) { return a ^ b ^ c; }
__attribute__((noinline)) Halves quotient_less(Halves a, Halves b) { return a / b - a; }

__attribute__((target("arch=armv8-a"))) static unsigned __int128 add_in_a_loop(void) { return wide += three; }

int main(void) {
  for (int i = 0; i < 64; i++) bytes[i] = i % 2 ? 200 : three;
  assert(unsigned_dot(bytes, bytes) == 32 * (40000 + 9));
  assert(signed_dot((signed char *)bytes, (signed char *)bytes) == 32 * (56 * 56 + 9));
  assert(parity((Longs){1, three}, (Longs){2, 6}, (Longs){three, 8})[1] == 13);

  _Float16 half = three;
  assert(half / 4 == 0.75 && quotient_less((Halves){} + half, (Halves){} + 2)[7] == -1.5);
  assert((long)__builtin_floor(three * -0.5) == -2 && (unsigned)__builtin_ceilf(three * 0.5f) == 2);

  unsigned __int128 wrong = 5;
  wide = -1ul;
  assert(add_in_a_loop() >> 64 == 1 && (wide += three) == ((unsigned __int128)1 << 64) + 5);
  assert(!__c11_atomic_compare_exchange_strong(&wide, &wrong, 0, 5, 5) && wrong == wide);
}
