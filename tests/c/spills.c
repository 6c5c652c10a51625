// More narrow values than there are registers go round a loop with a call, and are then read as wide ones.
#include <assert.h>

#define EACH(step) step(0) step(1) step(2) step(3) step(4) step(5) step(6) step(7) step(8) step(9) step(10) step(11) \
  step(12) step(13) step(14) step(15)

static volatile int source = -3;
static volatile long total;

__attribute__((noinline)) static void add(long x) { total += x; }

// Leaves bits on the stack that no narrow value has above it.
__attribute__((noinline)) static void soil(void) {
  volatile long area[64];
  for (int i = 0; i < 64; i++) area[i] = (long)0x5555555555555555;
}

__attribute__((noinline)) static void circle(int rounds) {
#define DECLARE(n) int value##n = source;
  EACH(DECLARE)
  for (int round = 0; round < rounds; round++) {
#define USE(n) add(value##n); value##n = source;
    EACH(USE)
  }
}

int main(void) {
  soil();
  circle(-source);
  assert(total == -3 * 16 * 3);
}
