// Intrinsics that libraries choose at run time. Those of x86-64 need no more than AVX2 and AES-NI.
#include <assert.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>

#define EACH(count) for (int i = 0; i < (count); i++)

typedef union {
  __m256i halves[2];
  __m128i quarters[4];
  unsigned char bytes[64];
  unsigned words[16];
  unsigned long long quads[8];
} Lanes;

static Lanes a, b, c, got;
static volatile unsigned seed = 1;

static void fill(Lanes *lanes) { EACH(64) lanes->bytes[i] = (seed = seed * 1103515245 + 12345) >> 16; }

__attribute__((target("aes,pclmul,sse4.2"))) static void ciphers_and_strings(void) {
  __m128i zero = _mm_set1_epi8(seed & 0), text = *a.quarters;
  assert(_mm_cvtsi128_si32(_mm_aesenc_si128(zero, zero)) == 0x63636363);
  assert(_mm_extract_epi32(_mm_aeskeygenassist_si128(zero, 0x80), 1) == 0x636363e3);
  got.quarters[0] = _mm_aesdeclast_si128(_mm_aesenclast_si128(text, zero), zero);
  assert(memcmp(&got, &a, 16) == 0);
  assert(_mm_cvtsi128_si32(_mm_clmulepi64_si128(_mm_set_epi64x(3, seed), _mm_set_epi64x(seed, 7), 0x01)) == 9);

  strcpy((char *)got.bytes, "key: value");
  __m128i wanted = _mm_setr_epi8(' ', ':', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  assert(_mm_cmpistri(wanted, *got.quarters, _SIDD_CMP_EQUAL_ANY) == 3);
  assert(_mm_cmpestri(wanted, 1, *got.quarters, 10, _SIDD_CMP_EQUAL_ANY) == 4);
}

__attribute__((target("avx,f16c"))) static void floats(void) {
  static volatile float half = 0.5f;
  __m128 x = _mm_setr_ps(1 + half, 2 + half, -half, 4);
  assert(_mm_cvtss_si32(x) == 2 && _mm_cvttss_si64(x) == 1);
  assert(_mm_hadd_ps(x, x)[1] == 3.5f && _mm_addsub_ps(x, x)[1] == 5 && _mm_dp_ps(x, x, 0x31)[0] == 8.5f);
  assert(_mm_round_ps(x, _MM_FROUND_TO_POS_INF)[1] == 3);
  assert(_mm_rsqrt_ps(x)[3] > 0.49f && _mm_rcp_ps(x)[3] < 0.26f);
  assert(_mm_extract_epi16(_mm_cvtps_ph(x + 1e-6f, _MM_FROUND_TO_POS_INF), 0) == 0x3e01);

  __m128 y = _mm_set1_ps(half), nan = _mm_set1_ps(__builtin_nanf(""));
  assert(_mm_min_ss(x, y)[0] == 0.5f && _mm_min_ss(x, y)[3] == 4 && _mm_floor_ss(y, x)[0] == 1);
  assert(_mm_comilt_ss(y, x) && !_mm_comile_ss(nan, x) && !_mm_ucomieq_ss(nan, nan));
}

// A load before a masked store does not move after it.
__attribute__((target("avx2"), noinline)) static int around_masked_store(int *p, __m128i mask, int number) {
  int before = *p;
  _mm_maskstore_epi32(p, mask, _mm_set1_epi32(number));
  return before + _mm_maskload_epi32(p, mask)[0];
}

int main(void) {
  fill(&a), fill(&b), fill(&c);
  ciphers_and_strings();
  floats();
  int lanes[4] = {1, 2, 3, 4};
  assert(around_masked_store(lanes, _mm_cvtsi32_si128(seed | 1u << 31), 10) == 11 && lanes[1] == 2);
  unsigned long long before = __rdtsc();
  _mm_lfence(), _mm_sfence(), _mm_mfence();
  _mm_setcsr(_mm_getcsr() | 0x8000);
  assert(_mm_getcsr() & 0x8000 && __rdtsc() != before);
}
#elif defined __aarch64__
#include <arm_acle.h>
#include <arm_neon.h>

static volatile unsigned char zero;

__attribute__((target("crc,aes"))) int main(void) {
  assert(~__crc32b(__crc32d(~zero, 0x3837363534333231), '9') == 0xcbf43926);
  assert(~__crc32cb(__crc32cd(~zero, 0x3837363534333231), '9') == 0xe3069283);

  uint8x16_t key = vdupq_n_u8(zero), text = key + (uint8x16_t){5, 9, 200, 7, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  assert(vaeseq_u8(key, key)[0] == 0x63);
  assert(vaesdq_u8(vaesimcq_u8(vaesmcq_u8(vaeseq_u8(text, key))), key)[2] == 200);
  assert((unsigned long)vmull_p64(zero + 3, zero + 7) == 9);
  assert(vqtbl1q_u8(text, text)[0] == 2 && vqtbl1q_u8(text, text)[2] == 0);
  assert(vpmaxq_u8(text, key)[1] == 200 && vpminq_u8(text, key)[1] == 7 && vpaddq_u8(key, text)[8] == 14);
}
#else
int main(void) {}
#endif
