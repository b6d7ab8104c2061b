// Who is told of a bad index, and which indices are read as padding.
#include "tests/support/support.h"

#define EXPECT_INDEX(call) EXPECT_ERROR(call, TAMIS_INDEX, "out of range")

static const int32_t bad[] = {10, 20, 30, 40, 1, 7, -1, 0}, good[] = {10, 20, 30, 40, 3, 2, -1, 0};

static tamis_status read_y(const Shuffle *shuffle, int32_t y[4])
{
    return tamis_tensor_download(&shuffle->y, shuffle->target.stream, y);
}

TEST_ON_EACH_DEVICE(lineage, the_reader_of_a_bad_index_is_told_and_a_later_run_is_not_blamed)
{
    Target target = open_plain(where);
    const Shuffle shuffle = make_shuffle(target, bad);
    int32_t y[4];
    ASSERT_OK(run_shuffle(shuffle));
    EXPECT_INDEX(read_y(&shuffle, y));
    EXPECT_ELEMENTS(y, int32_t, 20, 0, 40, 10);
    EXPECT_INDEX(tamis_buffer_read(shuffle.buffer, target.stream, 44, y, 1));
    ASSERT_OK(tamis_tensor_download(&shuffle.inputs[1], target.stream, y));

    ASSERT_OK(tamis_tensor_upload(&shuffle.inputs[1], target.stream, good + 4));
    ASSERT_OK(run_shuffle(shuffle));
    ASSERT_OK(tamis_stream_wait(target.stream, TAMIS_FOREVER));
    ASSERT_OK(read_y(&shuffle, y));
    EXPECT_ELEMENTS(y, int32_t, 40, 30, 40, 10);
    free_shuffle(&shuffle);
    target_close(&target);
}

TEST_ON_EACH_DEVICE(lineage, an_upload_to_a_view_mends_its_elements_and_not_its_gaps)
{
    Target target = open_plain(where);
    const Shuffle shuffle = make_shuffle(target, bad);
    tamis_tensor evens = shuffle.y;
    evens.layout = (tamis_layout){TAMIS_I32, 1, {2}, {2}, TAMIS_LAYOUT_STRIDED};
    tamis_tensor odds = evens;
    odds.offset++;
    int32_t y[4];
    ASSERT_OK(run_shuffle(shuffle));
    ASSERT_OK(tamis_tensor_upload(&evens, target.stream, good));
    EXPECT_INDEX(read_y(&shuffle, y));
    ASSERT_OK(tamis_tensor_upload(&odds, target.stream, good + 1));
    ASSERT_OK(read_y(&shuffle, y));
    EXPECT_ELEMENTS(y, int32_t, 10, 20, 30, 40);
    free_shuffle(&shuffle);
    target_close(&target);
}

TEST_ON_EACH_DEVICE(lineage, a_wait_reports_once_and_every_reader_is_told)
{
    Target target = open_plain(where);
    const Shuffle shuffle = make_shuffle(target, bad);
    int32_t y[4];
    ASSERT_OK(run_shuffle(shuffle));
    EXPECT_INDEX(read_y(&shuffle, y));
    EXPECT_INDEX(tamis_stream_wait(target.stream, TAMIS_FOREVER));
    ASSERT_OK(tamis_stream_wait(target.stream, 0));

    Shuffle elsewhere = shuffle;
    ASSERT_OK(tamis_stream_create(target.device, &elsewhere.target.stream));
    EXPECT_INDEX(read_y(&elsewhere, y));
    ASSERT_OK(tamis_stream_wait(elsewhere.target.stream, 0));
    tamis_stream_destroy(elsewhere.target.stream);

    ASSERT_OK(tamis_tensor_upload(&shuffle.y, target.stream, good));
    ASSERT_OK(read_y(&shuffle, y));
    EXPECT_INDEX(
        tamis_plan_run_and_wait(shuffle.plan, target.stream, shuffle.inputs, 2, &shuffle.y, 1));
    ASSERT_OK(tamis_stream_wait(target.stream, 0));
    free_shuffle(&shuffle);
    target_close(&target);
}

TEST_ON_EACH_DEVICE(lineage, among_runs_in_flight_only_what_stems_from_the_bad_one_is_spoilt)
{
    enum { RUNS = 40 };
    Target target = open_plain(where);
    const Shuffle shuffles[] = {make_shuffle(target, good), make_shuffle(target, bad)};
    tamis_buffer *results;
    ASSERT_OK(tamis_buffer_create(target.device, 16 * (uint64_t)RUNS, &results));
    // Of each four runs the second is bad, and the fourth gathers from its result.
    for (uint64_t i = 0; i < RUNS; i++) {
        Shuffle one = shuffles[i % 4 == 1];
        one.y = (tamis_tensor){one.y.layout, 4 * i, results};
        if (i % 4 >= 2)
            one.inputs[0] = (tamis_tensor){one.y.layout, 4 * (i - 2), results};
        ASSERT_OK(run_shuffle(one));
    }
    int32_t y[4];
    for (uint64_t i = 0; i < RUNS; i++)
        cr_expect_eq(tamis_buffer_read(results, target.stream, 16 * i, y, sizeof y),
                     i % 2 ? TAMIS_INDEX : TAMIS_OK, "run %d", (int)i);
    void *mapped;
    tamis_status status = tamis_buffer_map(results, target.stream, &mapped);
    if (status != TAMIS_UNSUPPORTED) {
        EXPECT_INDEX(status);
        EXPECT_ELEMENTS(mapped, int32_t, 40, 30, 40, 10, 20, 0, 40, 10);
        ASSERT_OK(tamis_buffer_unmap(results, target.stream));
    }
    tamis_buffer_destroy(results);
    free_shuffle(&shuffles[0]);
    free_shuffle(&shuffles[1]);
    target_close(&target);
}

TEST_ON_EACH_DEVICE(lineage, a_running_topk_is_spoilt_by_a_piece)
{
    Target target = open_plain(where);
    const Shuffle shuffle = make_shuffle(target, bad);
    tamis_running_topk *running;
    ASSERT_OK(tamis_running_topk_create(
        target.stream, &(tamis_topk_desc)TAMIS_DESC(tamis_topk_desc, .k = 1), &running));
    ASSERT_OK(run_shuffle(shuffle));
    ASSERT_OK(tamis_running_topk_feed_tensor(running, &shuffle.y));
    ASSERT_OK(tamis_running_topk_feed(running, &(tamis_array)TAMIS_ARRAY(good, TAMIS_I32, 3)));
    int32_t value, index;
    EXPECT_INDEX(tamis_running_topk_read(running, &(tamis_array)TAMIS_ARRAY(&value, TAMIS_I32, 1),
                                         &(tamis_array)TAMIS_ARRAY(&index, TAMIS_I32, 1)));
    cr_expect(value == 40 && index == 2);
    tamis_running_topk_destroy(running);
    free_shuffle(&shuffle);
    target_close(&target);
}

// Puts 1, 0, -1, -1 in the shuffle's indices: the best four of the first two elements of x.
static void pad_indices(const Shuffle *shuffle)
{
    tamis_device *device = shuffle->target.device;
    tamis_tensor inputs[] = {shuffle->inputs[0], {TAMIS_SCALAR_LAYOUT(TAMIS_I32)}}, count;
    ASSERT_OK(tamis_tensor_allocate(device, &inputs[1].layout, &inputs[1]));
    ASSERT_OK(tamis_tensor_allocate(device, &inputs[1].layout, &count));
    ASSERT_OK(tamis_tensor_upload(&inputs[1], shuffle->target.stream, &(int32_t){2}));
    const tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = 4);
    const tamis_layout layouts[] = {inputs[0].layout, inputs[1].layout};
    tamis_plan *plan;
    ASSERT_OK(tamis_plan_create(
        device, &(tamis_plan_desc)TAMIS_DESC(tamis_plan_desc, TAMIS_OP_TOPK, &top, layouts, 2),
        &plan));
    ASSERT_OK(tamis_plan_run(plan, shuffle->target.stream, inputs, 2,
                             (tamis_tensor[]){shuffle->y, shuffle->inputs[1], count}, 3));
    tamis_plan_destroy(plan);
    tamis_buffer_destroy(inputs[1].buffer);
    tamis_buffer_destroy(count.buffer);
}

static void expect_last_two(Shuffle shuffle, int32_t wanted, int line)
{
    int32_t y[4];
    ASSERT_OK(run_shuffle(shuffle));
    ASSERT_OK(read_y(&shuffle, y));
    expect_bytes(y, (int32_t[]){20, 10, wanted, wanted}, sizeof y, sizeof y[0], line);
}

TEST_ON_EACH_DEVICE(lineage, indices_that_tamis_padded_give_zeros_until_they_are_replaced)
{
    Target target = open_plain(where);
    const Shuffle shuffle = make_shuffle(target, good);
    pad_indices(&shuffle);
    expect_last_two(shuffle, 0, __LINE__);

    Shuffle wrapping = shuffle;
    const tamis_gather_desc on = TAMIS_DESC(tamis_gather_desc, .wrap_negative = TAMIS_WRAP_ON);
    const tamis_layout layouts[] = {shuffle.y.layout, shuffle.y.layout};
    ASSERT_OK(tamis_plan_create(
        target.device,
        &(tamis_plan_desc)TAMIS_DESC(tamis_plan_desc, TAMIS_OP_GATHER, &on, layouts, 2),
        &wrapping.plan));
    expect_last_two(wrapping, 40, __LINE__);
    tamis_plan_destroy(wrapping.plan);

    ASSERT_OK(tamis_tensor_upload(&shuffle.inputs[1], target.stream, (int32_t[]){1, 0, -1, -1}));
    expect_last_two(shuffle, 40, __LINE__);
    free_shuffle(&shuffle);
    target_close(&target);
}

Test(lineage, a_mapping_keeps_padding_unless_it_changes_the_indices)
{
    Target target = open_plain(ON_HOST);
    const Shuffle shuffle = make_shuffle(target, good);
    pad_indices(&shuffle);
    for (int32_t turn = 0; turn < 2; turn++) {
        void *mapped;
        ASSERT_OK(tamis_buffer_map(shuffle.buffer, target.stream, &mapped));
        ((int32_t *)mapped)[4] = turn ? -3 : 1;
        ASSERT_OK(tamis_buffer_unmap(shuffle.buffer, target.stream));
        expect_last_two(shuffle, turn ? 40 : 0, __LINE__);
    }
    free_shuffle(&shuffle);
    target_close(&target);
}
