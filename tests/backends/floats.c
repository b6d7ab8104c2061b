// The ends of the range of floats. What is expected is worked out from the manual's rules.
#include "tests/support/support.h"

#include <fenv.h>
#include <float.h>
#include <stdlib.h>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#define ARRAY(...) (&(const tamis_array)TAMIS_ARRAY(__VA_ARGS__))

static tamis_array copy_of(tamis_array array)
{
    tamis_array copy = new_array(array.layout);
    memcpy(copy.data, array.data, array_bytes(&copy));
    return copy;
}

// Runs a case as each variant that fits it. Its first output must start with these bits.
static void expect_of_each_variant(Target *target, Case *c, const void *wanted, size_t bytes)
{
    int ran = 0;
    for (size_t i = 0; i == 0 || target->variant; i++) {
        Outcome outcome;
        target->variant = tamis_op_variant_name(c->op, i);
        execute(target, c, &outcome);
        if (outcome.failure.status != TAMIS_UNSUPPORTED) {
            cr_assert_eq(outcome.failure.status, TAMIS_OK, "%s", outcome.failure.text);
            cr_expect_arr_eq(outcome.outputs[0].data, wanted, bytes, "%s as %s", c->name,
                             outcome.variant);
            ran++;
        }
        outcome_free(&outcome);
    }
    cr_expect_gt(ran, 0);
    case_free(c);
}

// Each plane is one window. All the sums are exact, or lose only what rounding must.
KERNEL_TEST_ON_EACH_DEVICE(floats, finite_cells_have_a_finite_average)
{
    const float big = 0x1p127f, tiny = 0x1p-124f;
    const float planes[][4] = {{-FLT_MAX, -FLT_MAX, 5, 5},
                               {big, big, big, big},
                               {big, big, -big, -big},
                               {big, big, -INFINITY, big},
                               {tiny, tiny, tiny, tiny}};
    const float averages[] = {-FLT_MAX / 2, big, 0, -INFINITY, tiny};
    Target target = open_plain(where);
    for (int32_t layout = 0; layout <= TAMIS_CHANNELS_LAST; layout++) {
        Case c = {"overflow", .op = TAMIS_OP_AVG_POOL,
                  .desc.pool = TAMIS_DESC(tamis_pool_desc, layout, .kernel = TAMIS_LIST(2, 2))};
        case_set_input(&c, 0,
                       copy_of(layout ? *ARRAY(planes, TAMIS_F32, 5, 2, 2, 1)
                                      : *ARRAY(planes, TAMIS_F32, 1, 5, 2, 2)));
        expect_of_each_variant(&target, &c, averages, sizeof averages);
    }
    target_close(&target);
}

KERNEL_TEST_ON_EACH_DEVICE(floats, a_maximum_has_one_zero_and_one_nan)
{
    const uint32_t minus_zero = 0x80000000, one = 0x3f800000;
    const uint32_t planes[][4] = {{minus_zero, minus_zero, minus_zero, minus_zero},
                                  {minus_zero, 0, minus_zero, 0xbf800000},
                                  {one, 0xffc00001, 0x7f800002, one}};
    const uint32_t maxima[] = {0, 0, 0x7fffffff};
    Target target = open_plain(where);
    for (int32_t form = 0; form < 3; form++) {
        Case c = {"maxima", .op = TAMIS_OP_MAX_POOL,
                  .desc.pool = TAMIS_DESC(tamis_pool_desc, form == 2, .kernel = TAMIS_LIST(2, 2),
                                          .indices = form == 1)};
        case_set_input(&c, 0,
                       copy_of(form == 2 ? *ARRAY(planes, TAMIS_F32, 3, 2, 2, 1)
                                         : *ARRAY(planes, TAMIS_F32, 1, 3, 2, 2)));
        expect_of_each_variant(&target, &c, maxima, sizeof maxima);
    }
    target_close(&target);
}

static int32_t kept[3];
static float lowered[3];

// The first two boxes have an IoU of 1 / 2, and the third is apart.
static void suppress_softly(const Target *target, float side, const float scores[3])
{
    const float boxes[] = {0, 0, side, side, 0, 0, side, 2 * side, 9, 9, 10, 10};
    const tamis_nms_desc desc = TAMIS_DESC(tamis_nms_desc, .soft = TAMIS_SOFT_LINEAR);
    const tamis_array inputs[] = {*ARRAY(boxes, TAMIS_F32, 3, 4), *ARRAY(scores, TAMIS_F32, 3)};
    const tamis_array outputs[] = {
        *ARRAY(kept, TAMIS_I32, 3), {{0}}, *ARRAY(lowered, TAMIS_F32, 3)};
    ASSERT_OK(tamis_compute(target->device, TAMIS_OP_NMS, &desc, inputs, 2, outputs, 3));
}

TEST_ON_EACH_DEVICE(floats, a_decay_never_raises_a_score)
{
    Target target = open_plain(where);
    suppress_softly(&target, 1, (float[]){-1, -3, -2});
    EXPECT_ELEMENTS(kept, int32_t, 0, 2, 1);
    EXPECT_ELEMENTS(lowered, float, -1, -2, -4.5f);
    suppress_softly(&target, 1, (float[]){1, -1e-40f, -1e-41f});
    EXPECT_ELEMENTS(lowered, float, 1, -1e-41f, -1e-40f);
    suppress_softly(&target, 1, (float[]){1, -FLT_MAX, 0});
    EXPECT_ELEMENTS(lowered, float, 1, 0, -INFINITY);
    target_close(&target);
}

TEST_ON_EACH_DEVICE(floats, boxes_meet_only_in_an_area_above_the_smallest_normal)
{
    Target target = open_plain(where);
    suppress_softly(&target, 0x1p-62f, (float[]){4, 3, 2});
    EXPECT_ELEMENTS(lowered, float, 4, 2, 1.5f);
    for (int i = 0; i < 2; i++) {
        suppress_softly(&target, i ? 0x1p-63f : 1e-19f, (float[]){4, 3, 2});
        EXPECT_ELEMENTS(lowered, float, 4, 3, 2);
    }
    target_close(&target);
}

static void set_hostile_mode(void)
{
    fesetround(FE_TOWARDZERO);
#ifdef __SSE__
    _mm_setcsr(_mm_getcsr() | 0x8040); // flush denormal results, and read denormals as zero
#endif
}

// The device is opened in that mode too, as a driver's threads inherit it.
TEST_ON_EACH_DEVICE(floats, no_result_depends_on_the_caller_s_mode)
{
    set_hostile_mode();
    Target target = open_plain(where);
    int32_t best = -1;
    ASSERT_OK(tamis_argmax(target.device, 0, ARRAY(((uint32_t[]){0, 9, 5}), TAMIS_F32, 3),
                           &(tamis_array)TAMIS_SCALAR(&best, TAMIS_I32)));
    cr_expect_eq(best, 1);
    cr_expect_eq(fegetround(), FE_TOWARDZERO, "the caller's mode is put back");
    for (int number = 0; number < 6; number++) {
        Case c;
        Outcome outcome;
        Failure why;
        fesetenv(FE_DFL_ENV);
        suite_case(TAMIS_OP_NMS, number, 7, &c);
        set_hostile_mode();
        execute(&target, &c, &outcome);
        fesetenv(FE_DFL_ENV);
        cr_expect_eq(judge(&c, &outcome, &why), PASSED, "%s: %s", c.name, why.text);
        outcome_free(&outcome);
        case_free(&c);
    }
    target_close(&target);
}
