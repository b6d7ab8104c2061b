#include "tests/host_ref/host.h"

TestSuite(reference_topk, .init = open_host, .fini = close_host);

#define TOP(...) (&(const tamis_topk_desc)TAMIS_DESC(tamis_topk_desc, __VA_ARGS__))

static int32_t at[8];

static void order_specials(const tamis_topk_desc *desc)
{
    //                  0     1    2         3     4    5          6       7
    const float x[] = {-0.0f, NAN, INFINITY, -NAN, 0.0f, -INFINITY, 1e-45f, -1};
    float values[8];
    ASSERT_OK(tamis_topk(host.device, desc, ARRAY(x, TAMIS_F32, 8), ARRAY(values, TAMIS_F32, 8),
                         ARRAY(at, TAMIS_I32, 8)));
    for (int i = 0; i < 8; i++)
        EXPECT_ELEMENTS(&values[i], float, x[at[i]]);
}

Test(reference_topk, numeric_order_ties_nans_and_zeros)
{
    order_specials(TOP(.k = 8));
    EXPECT_ELEMENTS(at, int32_t, 1, 3, 2, 6, 0, 4, 7, 5);
    order_specials(TOP(.k = 8, .smallest = 1));
    EXPECT_ELEMENTS(at, int32_t, 5, 7, 0, 4, 6, 2, 1, 3);
}

Test(reference_topk, total_order_tells_signs_apart)
{
    order_specials(TOP(.k = 8, .order = TAMIS_ORDER_TOTAL));
    EXPECT_ELEMENTS(at, int32_t, 1, 2, 6, 4, 0, 7, 5, 3);
    order_specials(TOP(.k = 8, .order = TAMIS_ORDER_TOTAL, .smallest = 1));
    EXPECT_ELEMENTS(at, int32_t, 3, 5, 7, 0, 4, 6, 2, 1);
}

Test(reference_topk, integers_keep_all_their_bits)
{
    // The first two are one double.
    const int64_t wide[] = {INT64_MAX - 1, INT64_MAX, INT64_MIN, -1};
    ASSERT_OK(tamis_topk(host.device, TOP(.k = 3), ARRAY(wide, TAMIS_I64, 4), NULL,
                         ARRAY(at, TAMIS_I32, 3)));
    EXPECT_ELEMENTS(at, int32_t, 1, 0, 3);
    const uint32_t unsigned_words[] = {1, UINT32_MAX, 0};
    ASSERT_OK(tamis_topk(host.device, TOP(.k = 1), ARRAY(unsigned_words, TAMIS_U32, 3), NULL,
                         ARRAY(at, TAMIS_I32, 1)));
    cr_expect_eq(at[0], 1);
}

Test(reference_topk, along_an_outer_axis)
{
    // The columns are (1 7 7) and (9 2 5).
    const int8_t x[] = {1, 9, 7, 2, 7, 5};
    int8_t values[4];
    ASSERT_OK(tamis_topk(host.device, TOP(.k = 2, .axis = TAMIS_SET(0), .first_index = 100),
                         ARRAY(x, TAMIS_I8, 3, 2), ARRAY(values, TAMIS_I8, 2, 2),
                         ARRAY(at, TAMIS_I32, 2, 2)));
    EXPECT_ELEMENTS(values, int8_t, 7, 9, 7, 5);
    EXPECT_ELEMENTS(at, int32_t, 101, 100, 102, 102);
}

Test(reference_topk, ties_survive_cutting_the_list)
{
    // i % 10 peaks at 9, 19, 29 and so on; the list of 2k is cut many times on the way.
    int32_t x[1000];
    for (int i = 0; i < 1000; i++)
        x[i] = i % 10;
    ASSERT_OK(tamis_topk(host.device, TOP(.k = 3), ARRAY(x, TAMIS_I32, 1000), NULL,
                         ARRAY(at, TAMIS_I32, 3)));
    EXPECT_ELEMENTS(at, int32_t, 9, 19, 29);
}

Test(reference_topk, a_threshold_and_a_valid_count_leave_fewer_than_k)
{
    const float x[] = {3, NAN, 1, 7, 5, 9};
    float values[4];
    int32_t count, quotients[4], remainders[4];
    const tamis_array inputs[] = {TAMIS_ARRAY(x, TAMIS_F32, 6),
                                  TAMIS_SCALAR((int32_t[]){5}, TAMIS_I32)};
    const tamis_array outputs[] = {TAMIS_ARRAY(values, TAMIS_F32, 4), TAMIS_ARRAY(at, TAMIS_I32, 4),
                                   TAMIS_SCALAR(&count, TAMIS_I32),
                                   TAMIS_ARRAY(quotients, TAMIS_I32, 4),
                                   TAMIS_ARRAY(remainders, TAMIS_I32, 4)};
    ASSERT_OK(tamis_compute(host.device, TAMIS_OP_TOPK,
                            TOP(.k = 4, .threshold = TAMIS_SET(1), .divisor = TAMIS_SET(3)), inputs,
                            2, outputs, 5));
    EXPECT_ELEMENTS(values, float, 7, 5, 3, 0);
    EXPECT_ELEMENTS(at, int32_t, 3, 4, 0, -1);
    EXPECT_ELEMENTS(quotients, int32_t, 1, 1, 0, -1);
    EXPECT_ELEMENTS(remainders, int32_t, 0, 1, 0, -1);
    cr_expect_eq(count, 3);
}
