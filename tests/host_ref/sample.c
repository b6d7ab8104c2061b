#include "tests/host_ref/host.h"

#include "host_ref/weights.h"

TestSuite(reference_sample, .init = open_host, .fini = close_host);

Test(reference_sample, a_weight_falls_at_each_step_and_is_near_the_exponential)
{
    const Weighing in_steps = {.best = 0, .scale = 1};
    float before = 2;
    int wrong = 0;
    for (int depth = 0; depth <= 1 << 20; depth++) {
        float weight = weight_of(&in_steps, (float)-depth);
        wrong += weight >= before || fabs(weight * exp2(depth * 0x1p-20) - 1) > 3e-7;
        before = weight;
    }
    cr_expect_eq(wrong, 0);
    cr_expect_eq(weight_of(&in_steps, 0), 1);
}

static void expect_draw(const tamis_sample_desc *desc, const float logits[5], float uniform,
                        int32_t index, float probability, int32_t count)
{
    int32_t drawn, kept;
    float share;
    const tamis_layout number = TAMIS_SCALAR_LAYOUT(TAMIS_F32),
                       whole = TAMIS_SCALAR_LAYOUT(TAMIS_I32);
    ASSERT_OK(tamis_sample(host.device, desc, ARRAY(logits, TAMIS_F32, 5),
                           &(tamis_array){number, &uniform}, &(tamis_array){whole, &drawn},
                           &(tamis_array){number, &share}, &(tamis_array){whole, &kept}));
    cr_expect(drawn == index && kept == count && fabsf(share - probability) < 2e-6f,
              "%d of %d with %g, for %d of %d with %g", drawn, kept, (double)share, index, count,
              (double)probability);
}

#define DESC(...) (&(const tamis_sample_desc)TAMIS_DESC(tamis_sample_desc, __VA_ARGS__))

Test(reference_sample, each_limit_in_turn)
{
    // In order, tokens 3, 0, 2 and 4 weigh 4, 2, 1 and 1.
    const float logits[] = {logf(2), NAN, 0, logf(4), 0};
    expect_draw(DESC(0), logits, 0.49f, 3, 0.5f, 4);
    expect_draw(DESC(0), logits, 0.8f, 2, 0.125f, 4);
    expect_draw(DESC(0), logits, 7, 4, 0.125f, 4);
    expect_draw(DESC(0), logits, NAN, 3, 0.5f, 4);
    expect_draw(DESC(.k = TAMIS_SET(3)), logits, 1, 2, 1 / 7.0f, 3);
    expect_draw(DESC(.top_p = TAMIS_SET(0.6f)), logits, 0.7f, 0, 1 / 3.0f, 2);
    expect_draw(DESC(.top_p = TAMIS_SET(0.6f), .k = TAMIS_SET(2)), logits, 0.7f, 3, 1, 1);
    expect_draw(DESC(.min_p = TAMIS_SET(0.3f)), logits, 0.7f, 0, 1 / 3.0f, 2);
    expect_draw(DESC(.temperature = TAMIS_SET(0.5f)), logits, 0.7f, 3, 16 / 22.0f, 4);
    expect_draw(DESC(.temperature = TAMIS_SET(0)), logits, 0.9f, 3, 1, 1);
}

Test(reference_sample, infinities_and_weights_of_nothing)
{
    expect_draw(DESC(0), (float[]){1, INFINITY, 9, INFINITY, 0}, 0.5f, 3, 0.5f, 2);
    expect_draw(DESC(0), (float[]){-1e9f, 0, -200, -INFINITY, NAN}, 1, 1, 1, 3);
    expect_draw(DESC(0), (float[]){NAN, -INFINITY, NAN, NAN, NAN}, 0, -1, 0, 0);
    expect_draw(DESC(.top_p = TAMIS_SET(0.5f)), (float[]){-0.0f, 0, 0, 0, NAN}, 0.5f, 1, 0.5f, 2);
}
