// One intrinsic from each family of SVE and SVE2, against the same sum in plain C, at any length of vector.
// machine: sve
// flags: -march=armv9-a
#include <arm_sve.h>
#include <assert.h>

enum { COUNT = 256 };
static volatile int three = 3;
static int32_t numbers[COUNT], results[COUNT];
static int8_t bytes[COUNT];

static int32_t lane(svint32_t vector, int index) {
  svst1(svptrue_b32(), results, vector);
  return results[index];
}

// Inactive lanes are kept, or cleared.
static void predicated(void) {
  svbool_t first = svwhilelt_b32(0, three), all = svptrue_b32();
  svint32_t a = svld1(all, numbers), b = svld1_vnum(all, numbers, 1);
  int32_t *next = numbers + svcntw();
  assert(lane(svsubr_m(first, a, b), 2) == next[2] - numbers[2] && results[3] == numbers[3]);
  assert(lane(svmla_z(first, a, b, three), 1) == numbers[1] + next[1] * 3 && results[3] == 0);
  assert(lane(svneg_m(b, first, a), 0) == -numbers[0] && results[3] == next[3]);
  assert(lane(svasrd_x(all, a, 2), 1) == numbers[1] / 4);
  assert(lane(svhadd_x(all, a, b), 3) == (numbers[3] + next[3]) >> 1);
  assert(svaddv(first, a) == numbers[0] + numbers[1] + numbers[2] && svlastb(first, a) == numbers[2]);
}

static void predicates(void) {
  svbool_t all = svptrue_b32(), is_third = svcmpeq(all, svindex_s32(1, 1), three);
  assert(svptest_any(all, is_third) && !svptest_first(all, is_third));
  assert(svcntp_b32(all, svbrkb_z(all, is_third)) == 2);
  assert(lane(svcompact(is_third, svld1(all, numbers)), 0) == numbers[2] && results[1] == 0);
}

static void memory(void) {
  svbool_t all = svptrue_b32();
  assert(lane(svld1sb_s32(all, bytes), 3) == bytes[3]);
  assert(lane(svld1_gather_index(all, numbers, svindex_s32(1, three)), 2) == numbers[7]);
  assert(lane(svget3(svld3(all, numbers), 2), 1) == numbers[5]);
  svsetffr();
  assert(lane(svldff1(all, numbers), 0) == numbers[0] && svptest_first(all, svrdffr()));
  svst1_scatter_index(all, results, svindex_s32(three, 2), svindex_s32(10, 1));
  assert(results[3] == 10 && results[7] == 12);
}

static void floats(void) {
  svbool_t all = svptrue_b32();
  svfloat32_t x = svcvt_f32_x(all, svindex_s32(three, 1));
  assert(svadda(svwhilelt_b32(0, three), 0.5f, x) == 12.5f);
  assert(lane(svcvt_s32_x(all, svscale_x(all, svmul_lane(x, x, 1), three)), 2) == 5 * 4 * 8);
}

int main(void) {
  for (int i = 0; i < COUNT; i++) bytes[i] = numbers[i] = (i * 7919 + three) % 2003 - 1000;
  predicated();
  predicates();
  memory();
  floats();
}
