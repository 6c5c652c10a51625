// One intrinsic from each family of NEON, against the same sum in plain C.
// machine: sve
// flags: -march=armv8.6-a+crypto+sha3+fp16
#include <arm_acle.h>
#include <arm_neon.h>
#include <assert.h>

static volatile int three = 3;
static int16_t words[32];
static uint8_t bytes[64];

static void integers(void) {
  int16x8_t a = vld1q_s16(words), b = vld1q_s16(words + 8);
  assert(vgetq_lane_s16(vqdmulhq_laneq_s16(a, b, 5), 2) == (2 * words[2] * words[13]) >> 16);
  assert(vgetq_lane_s32(vmull_high_s16(a, b), 1) == words[5] * words[13]);
  assert(vgetq_lane_s16(vrhaddq_s16(a, b), 7) == (words[7] + words[15] + 1) >> 1);
  assert(vget_lane_s8(vqrshrn_n_s16(a, 2), 1) == (words[1] < 0 ? -128 : 127));
  assert(vgetq_lane_s16(vsliq_n_s16(a, b, 4), 1) == (int16_t)(words[9] * 16 | (words[1] & 15)));
  assert(vqaddh_s16(32767, three) == 32767);

  int total = 0;
  for (int i = 0; i < 8; i++) total += words[i];
  assert(vaddlvq_s16(a) == total);

  uint32_t dot = three;
  for (int i = 4; i < 8; i++) dot += bytes[i] * bytes[16 + i];
  assert(vgetq_lane_u32(vdotq_u32(vdupq_n_u32(three), vld1q_u8(bytes), vld1q_u8(bytes + 16)), 1) == dot);
}

static void floats(void) {
  float32x4_t x = {three + 0.5f, -2.5f, 0.25f, 8};
  assert(vgetq_lane_s32(vcvtaq_s32_f32(x), 1) == -3 && vgetq_lane_s32(vcvtnq_s32_f32(x), 1) == -2);
  assert(vgetq_lane_s32(vcvtq_n_s32_f32(x, 4), 0) == 56);
  assert(vmaxnmvq_f32(x) == 8 && vgetq_lane_f32(vrecpsq_f32(x, x), 2) == 2 - 0.0625f);
  assert(vget_lane_f16(vpadd_f16(vcvt_f16_f32(x), vcvt_f16_f32(x)), 1) == 8.25f);
}

// These take or give several registers in a row.
static void lists(void) {
  uint8x16_t picked = vqtbl4q_u8(vld1q_u8_x4(bytes), (uint8x16_t){63, 64, three + 30});
  assert(picked[0] == bytes[63] && picked[1] == 0 && picked[2] == bytes[33]);

  int16x8x3_t rows = vld3q_lane_s16(words + three, vld3q_s16(words), 6);
  assert(rows.val[2][6] == words[5] && rows.val[1][7] == words[22]);
  int16_t stored[3];
  vst3q_lane_s16(stored, rows, 1);
  assert(stored[0] == words[3] && stored[2] == words[5]);
}

static void bits(void) {
  uint8x16_t a = vld1q_u8(bytes), b = vld1q_u8(bytes + 16), c = vld1q_u8(bytes + 32);
  assert(veor3q_u8(a, b, c)[9] == (bytes[9] ^ bytes[25] ^ bytes[41]));
  assert(vsha1h_u32(three) == 0xc0000000);
  assert(vmull_p64(three, three) == 5);
  assert(__cls(three) == 29);
}

int main(void) {
  for (int i = 0; i < 32; i++) words[i] = (i * 7919 + three) * 13;
  for (int i = 0; i < 64; i++) bytes[i] = i * 37 + three;
  integers();
  floats();
  lists();
  bits();
}
