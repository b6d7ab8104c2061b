// Each tensor of each operation, wrong in each way: the run is invalid, and nothing is written.
#include "tests/support/support.h"

enum { SLOT_BYTES = 1 << 16, TENSORS = 2 * MAX_CASE_TENSORS, ARENA_BYTES = TENSORS * SLOT_BYTES };

typedef enum {
    PAST_THE_END,
    OFFSET_THAT_WRAPS,
    SIZE_THAT_OVERFLOWS,
    STRIDE_THAT_OVERFLOWS,
    NEGATIVE_STRIDE,
    RANK_TOO_HIGH,
    UNKNOWN_TYPE,
    ABSENT,
    NO_BUFFER,
    FOREIGN_BUFFER,
    FIRST_OVERLAP, // with tensor 0; and so on
    MISTAKES = FIRST_OVERLAP + TENSORS,
} Mistake;

static uint64_t bytes_in(const tamis_tensor *tensor)
{
    uint64_t bytes = 0;
    ASSERT_OK(tamis_layout_bytes(&tensor->layout, &bytes));
    return bytes;
}

// False if the mistake cannot be made with this tensor.
static bool spoil(tamis_tensor *tensors, int which, int mistake, tamis_buffer *foreign)
{
    tamis_tensor *tensor = &tensors[which];
    tamis_layout *layout = &tensor->layout;
    uint64_t element = tamis_dtype_size(layout->dtype), bytes = bytes_in(tensor);
    int longest = 0;
    for (int axis = 0; axis < layout->rank; axis++)
        longest = layout->shape[axis] > layout->shape[longest] ? axis : longest;
    switch (mistake) {
    case PAST_THE_END:
        tensor->offset = (ARENA_BYTES - bytes) / element + 1;
        return true;
    case OFFSET_THAT_WRAPS:
        tensor->offset += element > 1 ? UINT64_MAX / element + 1 : UINT64_MAX - tensor->offset;
        return true;
    case SIZE_THAT_OVERFLOWS:
        layout->shape[longest] += INT64_C(1) << 62;
        return layout->rank > 0;
    case STRIDE_THAT_OVERFLOWS:
    case NEGATIVE_STRIDE:
        layout->flags = TAMIS_LAYOUT_STRIDED;
        layout->strides[longest] = mistake == NEGATIVE_STRIDE ? -1 : INT64_MAX;
        return layout->shape[longest] > 1 && bytes > 0;
    case RANK_TOO_HIGH:
        layout->rank = 1000;
        return true;
    case UNKNOWN_TYPE:
    case ABSENT:
        layout->dtype = mistake == ABSENT ? TAMIS_NONE : -7;
        return true;
    case NO_BUFFER:
    case FOREIGN_BUFFER:
        tensor->buffer = mistake == NO_BUFFER ? NULL : foreign;
        return true;
    default:
        break;
    }
    // It starts at the other's last element.
    int other = mistake - FIRST_OVERLAP;
    if (which < MAX_CASE_TENSORS || other == which || !tensors[other].buffer || bytes == 0 ||
        bytes_in(&tensors[other]) == 0)
        return false;
    tensor->offset = ((uint64_t)other * SLOT_BYTES + bytes_in(&tensors[other]) - 1) / element;
    return true;
}

static tamis_status run(const Target *target, tamis_plan *plan, const tamis_tensor *tensors)
{
    return tamis_plan_run(plan, target->stream, tensors, MAX_CASE_TENSORS,
                          tensors + MAX_CASE_TENSORS, MAX_CASE_TENSORS);
}

static void make_every_mistake(const Target *target, tamis_op op, tamis_buffer *arena,
                               tamis_buffer *foreign)
{
    Case c = small_case(op);
    tamis_plan *plan;
    Failure failure;
    cr_assert(plan_case(target, &c, &plan, &failure), "%s", failure.text);
    const tamis_plan_info *info = tamis_plan_get_info(plan);
    tamis_tensor good[TENSORS] = {0}, bad[TENSORS];
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++) {
        good[i].layout = c.inputs[i].view;
        if (i < info->output_count)
            good[MAX_CASE_TENSORS + i].layout = info->outputs[i];
    }
    for (uint64_t i = 0; i < TENSORS; i++) {
        size_t element = tamis_dtype_size(good[i].layout.dtype);
        if (element)
            good[i] = (tamis_tensor){good[i].layout, i * SLOT_BYTES / element, arena};
    }

    static unsigned char before[ARENA_BYTES], after[ARENA_BYTES];
    for (size_t i = 0; i < sizeof before; i++)
        before[i] = (unsigned char)(i % 251);
    ASSERT_OK(tamis_buffer_write(arena, target->stream, 0, before, sizeof before));
    for (int which = 0; which < TENSORS; which++) {
        for (int mistake = 0; good[which].buffer && mistake < MISTAKES; mistake++) {
            memcpy(bad, good, sizeof bad);
            if (spoil(bad, which, mistake, foreign))
                cr_expect_eq(run(target, plan, bad), TAMIS_INVALID, "%s: mistake %d in tensor %d",
                             c.name, mistake, which);
        }
    }
    ASSERT_OK(tamis_buffer_read(arena, target->stream, 0, after, sizeof after));
    cr_expect_eq(memcmp(before, after, sizeof before), 0, "%s wrote something", c.name);

    // With no mistake, the same run does write.
    ASSERT_OK(run(target, plan, good));
    tamis_status status = tamis_buffer_read(arena, target->stream, 0, after, sizeof after);
    cr_assert(status == TAMIS_OK || status == TAMIS_INDEX); // any indices are arbitrary bytes
    cr_expect_neq(memcmp(before, after, sizeof before), 0, "%s wrote nothing", c.name);
    tamis_plan_destroy(plan);
    case_free(&c);
}

TEST_ON_EACH_DEVICE(hostile, every_tensor_of_every_operation)
{
    Target target = open_plain(where), other = open_plain(where);
    tamis_buffer *arena, *foreign;
    ASSERT_OK(tamis_buffer_create(target.device, ARENA_BYTES, &arena));
    ASSERT_OK(tamis_buffer_create(other.device, ARENA_BYTES, &foreign));
    for (tamis_op op = 1; tamis_op_name(op); op++)
        make_every_mistake(&target, op, arena, foreign);
    tamis_buffer_destroy(arena);
    tamis_buffer_destroy(foreign);
    target_close(&target);
    target_close(&other);
}

TEST_ON_EACH_DEVICE(hostile, a_running_topk_checks_both_results_before_it_writes_one)
{
    Target target = open_plain(where);
    int32_t words[4] = {7, 8, 9, 6};
    tamis_running_topk *running;
    ASSERT_OK(tamis_running_topk_create(
        target.stream, &(tamis_topk_desc)TAMIS_DESC(tamis_topk_desc, .k = 2), &running));
    ASSERT_OK(tamis_running_topk_feed(running, &(tamis_array)TAMIS_ARRAY(words, TAMIS_I32, 4)));
    tamis_tensor values = {TAMIS_LAYOUT(TAMIS_I32, 2)};
    ASSERT_OK(tamis_buffer_create(target.device, sizeof words, &values.buffer));
    ASSERT_OK(tamis_buffer_write(values.buffer, target.stream, 0, words, sizeof words));
    EXPECT_INVALID(tamis_running_topk_read_tensors(
                       running, &values, &(tamis_tensor){values.layout, 1, values.buffer}),
                   "indices overlaps values");
    EXPECT_INVALID(tamis_running_topk_read_tensors(
                       running, &values, &(tamis_tensor){values.layout, 3, values.buffer}),
                   "past the end");
    ASSERT_OK(tamis_buffer_read(values.buffer, target.stream, 0, words, sizeof words));
    EXPECT_INVALID(tamis_running_topk_read(running, &(tamis_array){values.layout, words},
                                           &(tamis_array){values.layout, NULL}),
                   "indices has no data");
    EXPECT_ELEMENTS(words, int32_t, 7, 8, 9, 6);
    tamis_buffer_destroy(values.buffer);
    tamis_running_topk_destroy(running);
    target_close(&target);
}

Test(hostile, host_outputs_may_overlap_an_input_but_not_each_other)
{
    Target target = open_plain(ON_HOST);
    int32_t words[4] = {7, 8, 9, 6};
    const tamis_array all = TAMIS_ARRAY(words, TAMIS_I32, 4);
    const tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = 2);
    EXPECT_INVALID(tamis_topk(target.device, &top, &all,
                              &(tamis_array)TAMIS_ARRAY(words, TAMIS_I32, 2),
                              &(tamis_array)TAMIS_ARRAY(words + 1, TAMIS_I32, 2)),
                   "indices overlaps values");
    EXPECT_ELEMENTS(words, int32_t, 7, 8, 9, 6);
    ASSERT_OK(tamis_sort(target.device, 0, TAMIS_ASCENDING, &all, &all));
    EXPECT_ELEMENTS(words, int32_t, 6, 7, 8, 9);
    target_close(&target);
}
