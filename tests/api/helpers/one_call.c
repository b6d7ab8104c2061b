#include "tests/support/support.h"

#define ARRAY(...) (&(const tamis_array)TAMIS_ARRAY(__VA_ARGS__))

TEST_ON_EACH_DEVICE(one_call, sort_argsort_and_argmax)
{
    Target target = open_plain(where);
    const float x[] = {2, 9, 2, 5, 1, 7};
    const tamis_array *matrix = ARRAY(x, TAMIS_F32, 2, 3);
    float sorted[6];
    int64_t order[6];
    int32_t best[3];
    ASSERT_OK(
        tamis_sort(target.device, -1, TAMIS_ASCENDING, matrix, ARRAY(sorted, TAMIS_F32, 2, 3)));
    EXPECT_ELEMENTS(sorted, float, 2, 2, 9, 1, 5, 7);
    ASSERT_OK(
        tamis_argsort(target.device, 1, TAMIS_DESCENDING, matrix, ARRAY(order, TAMIS_I64, 2, 3)));
    EXPECT_ELEMENTS(order, int64_t, 1, 0, 2, 2, 0, 1);
    ASSERT_OK(tamis_argmax(target.device, 0, matrix, ARRAY(best, TAMIS_I32, 3)));
    EXPECT_ELEMENTS(best, int32_t, 1, 0, 1);
    ASSERT_OK(tamis_argmax(target.device, 0, ARRAY(x, TAMIS_F32, 6),
                           &(tamis_array)TAMIS_SCALAR(best, TAMIS_I32)));
    cr_expect_eq(best[0], 1);
    target_close(&target);
}

Test(one_call, wrong_arrays_are_named_and_nothing_is_written)
{
    Target host = open_plain(ON_HOST);
    const float data[] = {1, 2, 3};
    float out[3] = {7, 7, 7};
    const tamis_array *x = ARRAY(data, TAMIS_F32, 3), *line = ARRAY(data, TAMIS_F32, 1, 1, 3);
    const tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = 2);
    const tamis_pool_desc pool = TAMIS_DESC(tamis_pool_desc, .kernel = TAMIS_LIST(1));
    EXPECT_INVALID(tamis_topk(host.device, &top, x, ARRAY(out, TAMIS_F32, 3), NULL),
                   "topk: values is f32 [3], but must be f32 [2]");
    EXPECT_INVALID(
        tamis_topk(host.device, &top, x, ARRAY(out, TAMIS_F32, 2), ARRAY(NULL, TAMIS_I32, 2)),
        "indices has no data");
    EXPECT_INVALID(tamis_topk(host.device, &top, NULL, NULL, NULL), "input x is missing");
    EXPECT_INVALID(tamis_topk(NULL, &top, x, NULL, NULL), "device is NULL");
    EXPECT_INVALID(tamis_max_pool(host.device, &pool, line, NULL, ARRAY(out, TAMIS_I32, 1, 1, 3)),
                   "does not produce it");
    EXPECT_INVALID(tamis_sort(host.device, 1, TAMIS_ASCENDING, x, ARRAY(out, TAMIS_F32, 3)),
                   "sort: axis is 1");
    EXPECT_INVALID(tamis_sort(host.device, 0, 2, x, ARRAY(out, TAMIS_F32, 3)), "direction is 2");
    EXPECT_INVALID(tamis_argmax(host.device, 0, x, ARRAY(out, TAMIS_I32, 1)), "without axis 0");
    EXPECT_ELEMENTS(out, float, 7, 7, 7);
    target_close(&host);
}
