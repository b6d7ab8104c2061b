// The judge must be able to fail.
#include "tests/support/support.h"

// The verdict on the reference's own outcome for [1, 2, 3, 0], with its last output replaced.
static Verdict verdict_with(tamis_op op, float replacement)
{
    Case c = {"judged", .op = op,
              .desc.pool =
                  TAMIS_DESC(tamis_pool_desc, .kernel = TAMIS_LIST(2), .strides = TAMIS_LIST(2))};
    case_set_input(&c, 0, new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 1, 1, 4)));
    memcpy(c.inputs[0].data.data, (float[]){1, 2, op == TAMIS_OP_AVG_POOL ? 3 : -3, 0},
           4 * sizeof(float));
    Target host = open_plain(ON_HOST);
    Outcome outcome;
    Failure why;
    execute(&host, &c, &outcome);
    ((float *)outcome.outputs[0].data)[1] = replacement;
    Verdict verdict = judge(&c, &outcome, &why);
    outcome_free(&outcome);
    case_free(&c);
    target_close(&host);
    return verdict;
}

Test(judge, an_average_has_its_bound_and_no_more)
{
    // (2 + 4) * 2^-23 * 1.5, and a last place of 1.5 * 2^-23: 10.5 steps of 2^-23 in all.
    cr_expect_eq(verdict_with(TAMIS_OP_AVG_POOL, 1.5f + 10 * 0x1p-23f), PASSED);
    cr_expect_eq(verdict_with(TAMIS_OP_AVG_POOL, 1.5f + 11 * 0x1p-23f), FAILED);
    cr_expect_eq(verdict_with(TAMIS_OP_AVG_POOL, NAN), FAILED);
}

Test(judge, a_maximum_is_exact_to_the_sign_of_its_zero)
{
    cr_expect_eq(verdict_with(TAMIS_OP_MAX_POOL, 0.0f), PASSED);
    cr_expect_eq(verdict_with(TAMIS_OP_MAX_POOL, -0.0f), FAILED);
    cr_expect_eq(verdict_with(TAMIS_OP_MAX_POOL, 1e-45f), FAILED);
}
