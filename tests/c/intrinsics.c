// Target intrinsics that every x86-64 processor has.
#include <assert.h>

#ifdef __x86_64__
#include <immintrin.h>

static volatile unsigned long long most = ~0ull;
static volatile int three = 3;

static void check(void) {
  unsigned long long low, high;
  assert(_addcarry_u64(_addcarry_u64(2, most, 0, &low), 5, 1, &high) == 0 && low == 0 && high == 7);
  assert(_subborrow_u64(1, most, most, &low) == 1 && low == most);

  __m128i words = _mm_set_epi16(300, -300, 5, three, 0, 0, 0, -1);
  __m128i bytes = _mm_packs_epi16(words, _mm_slli_epi16(words, three));
  assert(_mm_movemask_epi8(bytes) == 0x4141);
  assert(_mm_cvtsi128_si32(_mm_sad_epu8(bytes, _mm_setzero_si128())) == 127 + 128 + 5 + 3 + 255);
  assert(_mm_extract_epi16(_mm_madd_epi16(words, words), 4) == 34);
}
#else
static void check(void) {}
#endif

int main(void) { check(); }
