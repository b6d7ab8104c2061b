#include "tests/support/support.h"

// Places `first` to `first + count` along an axis of a dense array.
static tamis_array piece_of(const tamis_array *whole, int axis, int64_t first, int64_t count)
{
    tamis_array piece = *whole;
    piece.layout.flags = TAMIS_LAYOUT_STRIDED;
    for (int64_t i = piece.layout.rank - 1, stride = 1; i >= 0; stride *= piece.layout.shape[i--])
        piece.layout.strides[i] = stride;
    piece.layout.shape[axis] = count;
    piece.data = nth_element(whole, count ? first * piece.layout.strides[axis] : 0);
    return piece;
}

static void feed(const Target *target, tamis_running_topk *running, const tamis_array *piece,
                 bool from_device)
{
    if (!from_device) {
        ASSERT_OK(tamis_running_topk_feed(running, piece));
        return;
    }
    tamis_tensor tensor;
    ASSERT_OK(tamis_tensor_allocate(target->device, &piece->layout, &tensor));
    ASSERT_OK(tamis_tensor_upload(&tensor, target->stream, piece->data));
    ASSERT_OK(tamis_running_topk_feed_tensor(running, &tensor));
    tamis_buffer_destroy(tensor.buffer);
}

static void expect_result_so_far(tamis_running_topk *running, tamis_topk_desc desc,
                                 const tamis_array *so_far)
{
    Target host = open_plain(ON_HOST);
    desc.k = tamis_running_topk_count(running);
    tamis_layout layouts[2];
    ASSERT_OK(tamis_infer(TAMIS_OP_TOPK, &desc, &so_far->layout, 1, layouts, 2));
    tamis_array got[] = {new_array(layouts[0]), new_array(layouts[1])};
    tamis_array wanted[] = {new_array(layouts[0]), new_array(layouts[1])};
    ASSERT_OK(tamis_running_topk_read(running, &got[0], &got[1]));
    ASSERT_OK(tamis_topk(host.device, &desc, so_far, &wanted[0], &wanted[1]));
    for (int i = 0; i < 2; i++) {
        cr_expect_eq(memcmp(got[i].data, wanted[i].data, array_bytes(&got[i])), 0,
                     "output %d of %s", i, layout_text(&so_far->layout).text);
        array_free(&got[i]);
        array_free(&wanted[i]);
    }
    target_close(&host);
}

TEST_ON_EACH_DEVICE(running_topk, equals_topk_of_all_that_was_fed)
{
    static const tamis_dtype dtypes[] = {TAMIS_F32, TAMIS_F16, TAMIS_I64};
    Target target = open_plain(where);
    Random random = {11};
    for (int round = 0; round < 9; round++) {
        int axis = round / 3;
        tamis_layout layout = TAMIS_LAYOUT(dtypes[round % 3], 2, 3, 2);
        int64_t size = layout.shape[axis] = 400;
        tamis_array whole = random_array(&random, layout, round % 2 ? VALUES_FEW : VALUES_SPECIAL);
        // The indices cross 2^32 half way.
        const tamis_topk_desc desc =
            TAMIS_DESC(tamis_topk_desc, .smallest = round % 2, .k = random_between(&random, 0, 90),
                       .axis = TAMIS_SET(axis), .first_index = (INT64_C(1) << 32) - size / 2,
                       .index_dtype = TAMIS_I64);
        tamis_running_topk *running;
        ASSERT_OK(tamis_running_topk_create(target.stream, &desc, &running));
        for (int64_t fed = 0, count = round; fed < size;
             fed += count, count = random_between(&random, 0, 120)) {
            count = count < size - fed ? count : size - fed;
            const tamis_array piece = piece_of(&whole, axis, fed, count);
            const tamis_array so_far = piece_of(&whole, axis, 0, fed + count);
            feed(&target, running, &piece, random_one_in(&random, 2));
            cr_expect_eq(tamis_running_topk_count(running),
                         desc.k < fed + count ? desc.k : fed + count);
            expect_result_so_far(running, desc, &so_far);
        }
        tamis_running_topk_destroy(running);
        array_free(&whole);
    }
    target_close(&target);
}

Test(running_topk, a_rejected_piece_changes_nothing)
{
    Target host = open_plain(ON_HOST);
    const tamis_topk_desc desc = TAMIS_DESC(tamis_topk_desc, .k = 2, .first_index = INT32_MAX - 4);
    const float data[] = {1, 3, 2, 9};
    int32_t indices[2];
    const tamis_array out = TAMIS_ARRAY(indices, TAMIS_I32, 2);
    tamis_running_topk *running;
    EXPECT_INVALID(tamis_running_topk_create(host.stream,
                                             &(tamis_topk_desc)TAMIS_DESC(tamis_topk_desc, .k = -1),
                                             &running),
                   "k is -1");
    ASSERT_OK(tamis_running_topk_create(host.stream, &desc, &running));
    target_close(&host); // it holds what it needs
    EXPECT_INVALID(tamis_running_topk_read(running, NULL, &out), "no piece has been fed");
    ASSERT_OK(tamis_running_topk_feed(running, &(tamis_array)TAMIS_ARRAY(data, TAMIS_F32, 3)));

    EXPECT_INVALID(tamis_running_topk_feed(running, &(tamis_array)TAMIS_ARRAY(data, TAMIS_I32, 1)),
                   "must match the first");
    EXPECT_INVALID(
        tamis_running_topk_feed(running, &(tamis_array)TAMIS_ARRAY(data, TAMIS_F32, 2, 1)),
        "must match the first");
    EXPECT_INVALID(tamis_running_topk_feed(running, &(tamis_array)TAMIS_ARRAY(data, TAMIS_F32, 4)),
                   "ask for i64");
    EXPECT_INVALID(
        tamis_running_topk_read(running, NULL, &(tamis_array)TAMIS_ARRAY(indices, TAMIS_I32, 1)),
        "must be i32 [2]");
    ASSERT_OK(tamis_running_topk_read(running, NULL, &out));
    EXPECT_ELEMENTS(indices, int32_t, INT32_MAX - 3, INT32_MAX - 2);
    tamis_running_topk_destroy(running);
}
