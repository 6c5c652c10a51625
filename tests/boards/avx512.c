// An intrinsic from each family of AVX-512, and loops that vectorize to masks, against plain C. `main` gives the line
// of the first check that fails.
#include <immintrin.h>

#define CHECK(condition) \
  if (!(condition)) return __LINE__

static volatile int three = 3;
static int numbers[64], copied[64];
static float reals[16];

static int lane(__m512i vector, int index) { return ((__v16si)vector)[index]; }

static int masks(void) {
  __m512i a = _mm512_loadu_si512(numbers), b = _mm512_set1_epi32(20 + three);
  __mmask16 low = _mm512_cmplt_epi32_mask(a, b), odd = _mm512_test_epi32_mask(a, _mm512_set1_epi32(1));
  CHECK(low == 0x1f && odd == 0x5555 && _kandn_mask16(low, odd) == 0x5540 && !_ktestz_mask16_u8(low, odd));
  CHECK(lane(_mm512_mask_add_epi32(b, low, a, a), 4) == 38 && lane(_mm512_mask_add_epi32(b, low, a, a), 5) == 23);
  CHECK(lane(_mm512_maskz_sub_epi32(odd, a, b), 2) == -16 && lane(_mm512_maskz_sub_epi32(odd, a, b), 1) == 0);
  CHECK(_mm512_cmpeq_epi8_mask(a, _mm512_set1_epi8(three)) == 1);
  CHECK(_mm_mask_cmpgt_epu64_mask(three - 1, _mm_set1_epi64x(-three), _mm_set1_epi64x(three)) == 2);
  CHECK(_mm512_kunpackw(low, odd) == 0x1f5555 && _mm512_reduce_max_epi32(a) == 228);
  return 0;
}

static int memory(void) {
  __m512i a = _mm512_loadu_si512(numbers), indices = _mm512_and_si512(a, _mm512_set1_epi32(31));
  CHECK(lane(_mm512_maskz_loadu_epi32(1 << three, numbers + 1), 3) == 19);
  CHECK(lane(_mm512_i32gather_epi32(indices, numbers, 4), 2) == 52);
  CHECK(lane(_mm512_maskz_compress_epi32(0x110 * three, a), 2) == 67);
  CHECK(lane(_mm512_maskz_expandloadu_epi32(0x10 * three, numbers), 5) == 4);
  _mm512_mask_i32scatter_epi32(copied, three, indices, a, 4);
  CHECK(copied[3] == 3 && copied[4] == 4 && copied[7] == 0);
  _mm512_mask_cvtusepi32_storeu_epi8(copied, 1 << three, _mm512_slli_epi32(a, 8));
  CHECK(copied[0] == 0xff000000);
  return 0;
}

static int lanes(void) {
  __m512i a = _mm512_loadu_si512(numbers), b = _mm512_loadu_si512(numbers + 16);
  CHECK(lane(_mm512_permutex2var_epi32(a, _mm512_set1_epi32(14 + three), b), 0) == 292);
  CHECK(lane(_mm512_alignr_epi32(b, a, 15), 1) == 259 && lane(_mm512_shuffle_i64x2(a, b, 0x1b), 12) == 259);
  CHECK(lane(_mm512_ternarylogic_epi32(a, b, _mm512_set1_epi32(three), 0xe8), 1) == 4);
  CHECK(lane(_mm512_rol_epi32(a, 31), 0) == (1u << 31 | 1) && lane(_mm512_lzcnt_epi32(a), 1) == 29);
  CHECK(lane(_mm512_dpbusd_epi32(a, a, a), 2) == 56 && lane(_mm512_popcnt_epi8(a), 2) == 3);
  return 0;
}

static int floats(void) {
  __m512 x = _mm512_loadu_ps(reals), tiny = _mm512_set1_ps(0x1p-40f * three);
  CHECK(_mm512_add_round_ps(x, tiny, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC)[1] == 1.5f + 0x1p-23f);
  CHECK(lane(_mm512_cvt_roundps_epu32(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC), 1) == 1);
  CHECK(_mm512_mask_getexp_ps(tiny, 2 * three, x)[2] == 1 && _mm512_mask_getexp_ps(x, 2 * three, x)[3] == 3.5f);
  CHECK(_mm512_fpclass_ps_mask(_mm512_sub_ps(x, _mm512_set1_ps(three)), 0x40) == 7);
  CHECK(_mm_cvttss_u64(_mm_set1_ps(0x1p62f * three)) == 3ull << 62);
  return 0;
}

// More values are alive than the first 16 registers hold, and some of them are narrow.
__attribute__((noinline)) static int pressure(void) {
  __m512i wide[24];
  __m128i narrow[12];
#pragma unroll
  for (int i = 0; i < 24; i++) wide[i] = *(volatile __m512i_u *)(numbers + i);
#pragma unroll
  for (int i = 0; i < 12; i++) narrow[i] = _mm_rol_epi32(_mm512_castsi512_si128(wide[i]), 1);
  int mask;
  __asm__("kxnorw %1, %1, %%k3; kmovw %%k3, %0" : "=r"(mask) : "k"((__mmask16)three) : "k3", "xmm2", "xmm17");
  CHECK(mask == 0xffff);
#pragma unroll
  for (int i = 0; i < 24; i++) CHECK(lane(wide[i], 15) == numbers[i + 15]);
#pragma unroll
  for (int i = 0; i < 12; i++) CHECK(_mm_extract_epi32(narrow[i], 3) == 2 * numbers[i + 3]);
  return 0;
}

__attribute__((noinline)) void copy_large(int *restrict to, const int *restrict from, const int *restrict by, int n) {
  for (int i = 0; i < n; i++)
    if (from[i] > 100) to[i] = from[by[i] & 63];
}

int main(void) {
  for (int i = 0; i < 64; i++) numbers[i] = i * i + three;
  for (int i = 0; i < 16; i++) reals[i] = i + 0.5f * (three - 2);
  int line = masks() ?: memory() ?: lanes() ?: floats() ?: pressure();
  copy_large(copied, numbers, numbers, 61 + three);
  CHECK(copied[9] == 0 && copied[10] == numbers[103 & 63] && copied[63] == numbers[numbers[63] & 63]);
  return line;
}
