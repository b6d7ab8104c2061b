#include "tests/support/support.h"

Sample sample_create(const Target *target)
{
    // The best two are 19999 and 19998, at places 12345 and 12344.
    static int32_t scores[SAMPLE_SIZE];
    if (scores[0] == 0) {
        for (int i = 0; i < SAMPLE_SIZE; i++)
            scores[i] = (i + SAMPLE_SIZE - 12346) % SAMPLE_SIZE;
    }
    Sample sample = {.x.layout = TAMIS_LAYOUT(TAMIS_I32, SAMPLE_SIZE)};
    const tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = 2);
    const tamis_plan_desc desc =
        TAMIS_DESC(tamis_plan_desc, TAMIS_OP_TOPK, &top, &sample.x.layout, 1);
    ASSERT_OK(tamis_plan_create(target->device, &desc, &sample.plan));
    ASSERT_OK(tamis_tensor_allocate(target->device, &sample.x.layout, &sample.x));
    ASSERT_OK(tamis_tensor_upload(&sample.x, target->stream, scores));
    for (int i = 0; i < 2; i++)
        ASSERT_OK(tamis_tensor_allocate(
            target->device, &tamis_plan_get_info(sample.plan)->outputs[i], &sample.best[i]));
    return sample;
}

tamis_status sample_run(const Sample *sample, tamis_stream *stream)
{
    return tamis_plan_run(sample->plan, stream, &sample->x, 1, sample->best, 2);
}

void sample_free(const Sample *sample)
{
    tamis_plan_destroy(sample->plan);
    tamis_buffer_destroy(sample->x.buffer);
    tamis_buffer_destroy(sample->best[0].buffer);
    tamis_buffer_destroy(sample->best[1].buffer);
}

void sample_check_and_free(const Sample *sample, tamis_stream *stream)
{
    int32_t indices[2];
    ASSERT_OK(tamis_tensor_download(&sample->best[1], stream, indices));
    EXPECT_ELEMENTS(indices, int32_t, 12345, 12344);
    sample_free(sample);
}

Case small_case(tamis_op op)
{
    Target host = open_plain(ON_HOST);
    Case c;
    for (int number = 0;; number++, case_free(&c)) {
        suite_case(op, number, 0, &c);
        int64_t elements = element_count(&c.inputs[0].view);
        if (elements < 20 || elements > 300)
            continue;
        Outcome outcome;
        execute(&host, &c, &outcome);
        bool suits =
            outcome.failure.status == TAMIS_OK && element_count(&outcome.outputs[0].layout) > 2;
        outcome_free(&outcome);
        if (suits)
            break;
    }
    target_close(&host);
    return c;
}

Shuffle make_shuffle(Target target, const int32_t x_and_indices[8])
{
    Shuffle shuffle = {target};
    const tamis_layout four = TAMIS_LAYOUT(TAMIS_I32, 4);
    const tamis_gather_desc gather = TAMIS_DESC(tamis_gather_desc, .axis = 0);
    const tamis_plan_desc desc =
        TAMIS_DESC(tamis_plan_desc, TAMIS_OP_GATHER, &gather, (tamis_layout[]){four, four}, 2);
    ASSERT_OK(tamis_plan_create(target.device, &desc, &shuffle.plan));
    ASSERT_OK(tamis_buffer_create(target.device, 48, &shuffle.buffer));
    ASSERT_OK(tamis_buffer_write(shuffle.buffer, target.stream, 0, x_and_indices, 32));
    shuffle.inputs[0] = (tamis_tensor){four, 0, shuffle.buffer};
    shuffle.inputs[1] = (tamis_tensor){four, 4, shuffle.buffer};
    shuffle.y = (tamis_tensor){four, 8, shuffle.buffer};
    return shuffle;
}

tamis_status run_shuffle(Shuffle shuffle)
{
    return tamis_plan_run(shuffle.plan, shuffle.target.stream, shuffle.inputs, 2, &shuffle.y, 1);
}

void free_shuffle(const Shuffle *shuffle)
{
    tamis_plan_destroy(shuffle->plan);
    tamis_buffer_destroy(shuffle->buffer);
}
