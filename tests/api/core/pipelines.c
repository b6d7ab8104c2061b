// Runs that go in one submission, and downloads that do not wait.
#include "tests/support/faults.h"
#include "tests/support/support.h"
#include "tests/support/sweep.h"

#include "api/core/objects.h"

static const int32_t rotation[] = {10, 20, 30, 40, 1, 2, 3, 0};

// Leaves the result as the next x.
static tamis_status rotate(Shuffle *shuffle, int turns)
{
    for (int turn = 0; turn < turns; turn++) {
        TRY(run_shuffle(*shuffle));
        const tamis_tensor x = shuffle->inputs[0];
        shuffle->inputs[0] = shuffle->y;
        shuffle->y = x;
    }
    return TAMIS_OK;
}

static int count_submissions(void)
{
    return count_driver_calls("vkQueueSubmit") + count_driver_calls("clFlush");
}

static int32_t first_in(tamis_ticket *ticket)
{
    const void *data;
    ASSERT_OK(tamis_ticket_wait(ticket, TAMIS_FOREVER, &data));
    return *(const int32_t *)data;
}

typedef struct {
    Target target;
    Shuffle shuffle;
    tamis_ticket *tickets[2];
} Frames;

static Frames open_frames(Where where, uint32_t flags, const int32_t x_and_indices[8])
{
    Frames frames = {open_on(where, (tamis_device_desc){.flags = flags})};
    frames.shuffle = make_shuffle(frames.target, x_and_indices);
    for (int i = 0; i < 2; i++)
        ASSERT_OK(tamis_ticket_create(frames.target.device, &frames.tickets[i]));
    return frames;
}

static tamis_status download(const Frames *frames, int ticket)
{
    return tamis_tensor_download_async(&frames->shuffle.inputs[0], frames->target.stream,
                                       frames->tickets[ticket]);
}

static void close_frames(Frames *frames)
{
    tamis_ticket_destroy(frames->tickets[0]);
    tamis_ticket_destroy(frames->tickets[1]);
    free_shuffle(&frames->shuffle);
    target_close(&frames->target);
    cr_expect_eq(faults.objects_held, 0);
}

TEST_ON_EACH_DRIVER(pipelines, runs_and_a_download_are_one_submission)
{
    Frames frames = open_frames(where, 0, rotation);
    tamis_stream *stream = frames.target.stream;
    ASSERT_OK(rotate(&frames.shuffle, 4));
    ASSERT_OK(tamis_stream_wait(stream, TAMIS_FOREVER));
    faults.calls_made = 0;
    ASSERT_OK(tamis_stream_hold(stream));
    ASSERT_OK(rotate(&frames.shuffle, 3));
    ASSERT_OK(download(&frames, 0));
    cr_expect_eq(count_submissions(), 0);
    ASSERT_OK(tamis_stream_submit(stream));
    cr_expect_eq(count_submissions(), 1);
    cr_expect_eq(first_in(frames.tickets[0]), 40);
    cr_expect_eq(count_submissions(), 1);
    ASSERT_OK(rotate(&frames.shuffle, 1));
    cr_expect_eq(count_submissions(), 2);
    close_frames(&frames);
}

TEST_ON_EACH_DEVICE(pipelines, whatever_needs_held_work_sends_it)
{
    Frames frames = open_frames(where, 0, rotation);
    tamis_stream *stream = frames.target.stream, *other;
    int32_t x[4];
    ASSERT_OK(tamis_stream_create(frames.target.device, &other));
    ASSERT_OK(tamis_stream_hold(stream));
    ASSERT_OK(rotate(&frames.shuffle, 4 * MAX_FLIGHTS + 1));
    ASSERT_OK(tamis_tensor_download(&frames.shuffle.inputs[0], other, x));
    cr_expect_eq(x[0], 20);
    ASSERT_OK(rotate(&frames.shuffle, 1));
    ASSERT_OK(download(&frames, 0));
    cr_expect_eq(first_in(frames.tickets[0]), 30);
    ASSERT_OK(rotate(&frames.shuffle, 1));
    ASSERT_OK(tamis_tensor_download(&frames.shuffle.inputs[0], stream, x));
    cr_expect_eq(x[0], 40);
    ASSERT_OK(rotate(&frames.shuffle, 1));
    ASSERT_OK(download(&frames, 1));
    tamis_stream_destroy(other);
    close_frames(&frames);
}

TEST_ON_EACH_DRIVER(pipelines, a_submission_keeps_clear_of_the_watchdog)
{
    Frames frames = open_frames(where, 0, rotation);
    ASSERT_OK(rotate(&frames.shuffle, 1));
    frames.target.device->limits.batch_steps = 2 * frames.shuffle.plan->list.steps;
    faults.calls_made = 0;
    ASSERT_OK(tamis_stream_hold(frames.target.stream));
    ASSERT_OK(rotate(&frames.shuffle, 6));
    ASSERT_OK(tamis_stream_submit(frames.target.stream));
    cr_expect_eq(count_submissions(), 3);
    close_frames(&frames);
}

TEST_ON_EACH_DEVICE(pipelines, a_frame_is_read_while_the_next_overwrites_it)
{
    Frames frames = open_frames(where, TAMIS_DEVICE_STAGING | TAMIS_DEVICE_TIMESTAMPS, rotation);
    int allocations = 0;
    for (int frame = 0; frame < 120; frame++) {
        ASSERT_OK(rotate(&frames.shuffle, 1));
        ASSERT_OK(download(&frames, frame % 2));
        if (frame > 0)
            cr_assert_eq(first_in(frames.tickets[(frame - 1) % 2]), rotation[frame % 4]);
        allocations = frame == 60 ? faults.allocations_made : allocations;
    }
    cr_expect_eq(faults.allocations_made, allocations);
    close_frames(&frames);
}

TEST_ON_EACH_DRIVER(pipelines, a_ticket_is_polled_and_waits_for_no_later_work)
{
    Frames frames = open_frames(where, 0, rotation);
    const void *data;
    ASSERT_OK(rotate(&frames.shuffle, 1));
    faults.is_stalled = true;
    ASSERT_OK(download(&frames, 0));
    ASSERT_OK(rotate(&frames.shuffle, 2));
    EXPECT_ERROR(tamis_ticket_wait(frames.tickets[0], 0, &data), TAMIS_TIMEOUT, "in flight");
    EXPECT_ERROR(tamis_ticket_wait(frames.tickets[0], 3000000, &data), TAMIS_TIMEOUT, "in flight");
    cr_expect_null(data);
    faults.is_stalled = false;
    cr_expect_eq(first_in(frames.tickets[0]), 20);
    cr_expect_eq(frames.target.stream->in_flight, 2);
    close_frames(&frames);
}

TEST_ON_EACH_DEVICE(pipelines, a_ticket_reports_a_bad_index_in_its_own_frame_only)
{
    Frames frames = open_frames(where, 0, (int32_t[]){10, 20, 30, 40, 1, 2, 3, 9});
    const void *data;
    ASSERT_OK(download(&frames, 0));
    ASSERT_OK(rotate(&frames.shuffle, 1));
    ASSERT_OK(download(&frames, 1));
    EXPECT_ERROR(tamis_ticket_wait(frames.tickets[1], TAMIS_FOREVER, &data), TAMIS_INDEX,
                 "out of range");
    EXPECT_ELEMENTS(data, int32_t, 20, 30, 40, 0);
    cr_expect_eq(first_in(frames.tickets[0]), 10);
    close_frames(&frames);
}

TEST_ON_EACH_DEVICE(pipelines, a_download_takes_any_dense_tensor_and_no_other)
{
    Frames frames = open_frames(where, 0, rotation);
    tamis_tensor *x = &frames.shuffle.inputs[0];
    const void *data;
    EXPECT_INVALID(tamis_ticket_wait(frames.tickets[0], 0, &data), "no download");
    *x = (tamis_tensor){TAMIS_LAYOUT(TAMIS_U8, 0), 3, x->buffer};
    ASSERT_OK(download(&frames, 0));
    ASSERT_OK(tamis_ticket_wait(frames.tickets[0], 0, &data));
    x->layout.shape[0] = 7;
    ASSERT_OK(download(&frames, 0));
    ASSERT_OK(tamis_ticket_wait(frames.tickets[0], TAMIS_FOREVER, &data));
    EXPECT_ELEMENTS(data, uint8_t, 0, 20, 0, 0, 0, 30, 0);
    x->layout = (tamis_layout){TAMIS_U8, 1, {7}, {2}, TAMIS_LAYOUT_STRIDED};
    EXPECT_INVALID(download(&frames, 0), "has strides [2], but must have [1]");
    x->layout = (tamis_layout)TAMIS_LAYOUT(TAMIS_U8, 46);
    EXPECT_INVALID(download(&frames, 0), "past the end");
    close_frames(&frames);
}

static tamis_status run_held(Shuffle shuffle, tamis_ticket *ticket)
{
    tamis_stream *stream = shuffle.target.stream;
    const void *data;
    TRY(tamis_tensor_upload(&shuffle.inputs[0], stream, rotation));
    TRY(tamis_stream_hold(stream));
    TRY(rotate(&shuffle, 2));
    TRY(tamis_tensor_download_async(&shuffle.inputs[0], stream, ticket));
    TRY(tamis_stream_submit(stream));
    TRY(tamis_ticket_wait(ticket, TAMIS_FOREVER, &data));
    cr_assert_eq(*(const int32_t *)data, 30, "it is silently wrong after %s failed", faults.struck);
    return TAMIS_OK;
}

static tamis_status run_on_a_new_stream(tamis_device *device, void *user)
{
    Shuffle shuffle = *(const Shuffle *)user;
    tamis_ticket *ticket;
    TRY(tamis_stream_create(device, &shuffle.target.stream));
    tamis_status status = tamis_ticket_create(device, &ticket);
    if (status == TAMIS_OK)
        status = run_held(shuffle, ticket);
    tamis_ticket_destroy(ticket);
    tamis_stream_destroy(shuffle.target.stream);
    return status;
}

TEST_ON_EACH_DRIVER(faults, in_a_pipeline)
{
    Frames frames = open_frames(where, 0, rotation);
    sweep_faults(frames.target.device, run_on_a_new_stream, &frames.shuffle);
    close_frames(&frames);
}
