// Intrinsics of AVX2 and before that have no generic meaning.
// machine: x86_64-v3
// flags: -march=x86-64-v3
#include <assert.h>
#include <immintrin.h>

static volatile int three = 3;
static int numbers[32];

int main(void) {
  for (int i = 0; i < 32; i++) numbers[i] = i * i + three;
  __m256i indices = _mm256_setr_epi32(9, three, 0, 31, 1, 2, 3, 4), mask = _mm256_setr_epi32(-1, -1, 0, -1, 0, 0, 0, 0);
  __m256i gathered = _mm256_mask_i32gather_epi32(indices, numbers, indices, mask, 4);
  assert(_mm256_extract_epi32(gathered, 1) == 12 && _mm256_extract_epi32(gathered, 3) == 964);
  assert(_mm256_extract_epi32(gathered, 4) == 1);
  assert(_mm_extract_epi32(_mm_i64gather_epi32(numbers, _mm_set_epi64x(three, 1), 8), 1) == 39);

  __m128 x = _mm_setr_ps(three, -2, 0.5f, 4);
  assert(_mm_cvtss_f32(_mm_dp_ps(x, x, 0x31)) == 13);
  assert(!_mm_testz_ps(x, x) && _mm_testc_ps(x, x));

  __m128i text = _mm_setr_epi8('k', 'e', 'r', 'f', 'a' + three, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  assert(_mm_cvtsi128_si32(_mm_cmpistrm(_mm_cvtsi32_si128('d' | 'e' << 8), text, _SIDD_CMP_EQUAL_ANY)) == 0x12);
  assert(_bextr_u32(0xabcd, three + 1, 8) == 0xbc);
}
