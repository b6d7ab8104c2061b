#include "tests/host_ref/host.h"

TestSuite(reference_pool, .init = open_host, .fini = close_host);

#define POOL(...) (&(const tamis_pool_desc)TAMIS_DESC(tamis_pool_desc, __VA_ARGS__))

static float y[8];
static int32_t at[8];

static tamis_status max_of_line(const tamis_pool_desc *desc, const float *x, int size, int outputs)
{
    return tamis_max_pool(host.device, desc, ARRAY(x, TAMIS_F32, 1, 1, size),
                          ARRAY(y, TAMIS_F32, 1, 1, outputs),
                          desc->indices ? ARRAY(at, TAMIS_I32, 1, 1, outputs) : NULL);
}

static tamis_status average_of_line(const tamis_pool_desc *desc, int size, int outputs)
{
    static const float x[] = {6, 12, 18, 24, 30, 36};
    return tamis_avg_pool(host.device, desc, ARRAY(x, TAMIS_F32, 1, 1, size),
                          ARRAY(y, TAMIS_F32, 1, 1, outputs));
}

Test(reference_pool, overlapping_windows_take_the_first_winner)
{
    // 1 5 5     The top two windows hold the 5 at position 1, which comes before those at 2 and 3.
    // 5 0 2
    // 3 4 9
    const float x[] = {1, 5, 5, 5, 0, 2, 3, 4, 9};
    ASSERT_OK(tamis_max_pool(host.device,
                             POOL(.kernel = TAMIS_LIST(2, 2), .indices = TAMIS_INDICES_PLANE),
                             ARRAY(x, TAMIS_F32, 1, 1, 3, 3), ARRAY(y, TAMIS_F32, 1, 1, 2, 2),
                             ARRAY(at, TAMIS_I32, 1, 1, 2, 2)));
    EXPECT_ELEMENTS(y, float, 5, 5, 5, 9);
    EXPECT_ELEMENTS(at, int32_t, 1, 1, 3, 8);
}

Test(reference_pool, index_conventions)
{
    // [2 images, 2 rows, 3 columns, 2 channels], zero but for one cell: image 1, row 0, column 2,
    // channel 1. Its plane position is 2, or 2 * 2 + 0 = 4 column-major.
    uint8_t x[24] = {[12 + 2 * 2 + 1] = 7}, best[4];
    const struct {
        int32_t indices, column_major, wanted;
    } rows[] = {{TAMIS_INDICES_PLANE, 0, 2},
                {TAMIS_INDICES_PLANE, 1, 4},
                {TAMIS_INDICES_IMAGE, 0, 5},
                {TAMIS_INDICES_TENSOR, 0, 17},
                {TAMIS_INDICES_TENSOR, 1, 21}};
    for (int i = 0; i < COUNT_OF(rows); i++) {
        ASSERT_OK(
            tamis_max_pool(host.device,
                           POOL(.layout = TAMIS_CHANNELS_LAST, .output_size = TAMIS_LIST(1, 1),
                                .indices = rows[i].indices, .column_major = rows[i].column_major),
                           ARRAY(x, TAMIS_U8, 2, 2, 3, 2), ARRAY(best, TAMIS_U8, 2, 1, 1, 2),
                           ARRAY(at, TAMIS_I32, 2, 1, 1, 2)));
        EXPECT_ELEMENTS(best, uint8_t, 0, 0, 0, 7);
        cr_expect_eq(at[3], rows[i].wanted, "row %d", i);
    }
}

Test(reference_pool, padding_never_wins_and_an_empty_window_is_lowest)
{
    // pad pad | -3 -inf: the windows are (pad pad), (pad -3), (-3 -inf), (-inf pad).
    ASSERT_OK(max_of_line(POOL(.kernel = TAMIS_LIST(2), .pads_begin = TAMIS_LIST(2),
                               .pads_end = TAMIS_LIST(1), .indices = TAMIS_INDICES_PLANE),
                          (float[]){-3, -INFINITY}, 2, 4));
    EXPECT_ELEMENTS(y, float, -INFINITY, -3, -3, -INFINITY);
    EXPECT_ELEMENTS(at, int32_t, -1, 0, 0, 1);
}

Test(reference_pool, the_first_nan_wins)
{
    ASSERT_OK(max_of_line(POOL(.kernel = TAMIS_LIST(4), .indices = TAMIS_INDICES_PLANE),
                          (float[]){INFINITY, -NAN, NAN, 1}, 4, 1));
    cr_expect(isnan(y[0]));
    cr_expect_eq(at[0], 1);
}

Test(reference_pool, same_padding_puts_the_odd_cell_at_either_end)
{
    const float x[] = {3, 1, 2};
    ASSERT_OK(
        max_of_line(POOL(.kernel = TAMIS_LIST(2), .padding = TAMIS_PADDING_SAME_UPPER), x, 3, 3));
    EXPECT_ELEMENTS(y, float, 3, 2, 2);
    ASSERT_OK(
        max_of_line(POOL(.kernel = TAMIS_LIST(2), .padding = TAMIS_PADDING_SAME_LOWER), x, 3, 3));
    EXPECT_ELEMENTS(y, float, 3, 3, 2);
}

Test(reference_pool, dilation_skips_cells)
{
    ASSERT_OK(max_of_line(POOL(.kernel = TAMIS_LIST(2), .dilations = TAMIS_LIST(3)),
                          (float[]){1, 5, 9, 2, 4}, 5, 2));
    EXPECT_ELEMENTS(y, float, 2, 5);
}

Test(reference_pool, what_an_average_counts)
{
    // Windows of 3, 2 apart: (pad 6 12), (12 18 24), (24 pad beyond).
    tamis_pool_desc desc = *POOL(.kernel = TAMIS_LIST(3), .strides = TAMIS_LIST(2), .ceil_mode = 1,
                                 .pads_begin = TAMIS_LIST(1), .pads_end = TAMIS_LIST(1));
    ASSERT_OK(average_of_line(&desc, 4, 3));
    EXPECT_ELEMENTS(y, float, 9, 18, 24);
    desc.count_include_pad = 1;
    ASSERT_OK(average_of_line(&desc, 4, 3));
    EXPECT_ELEMENTS(y, float, 6, 18, 12);
}

Test(reference_pool, ceil_mode_drops_a_window_that_starts_in_the_end_padding)
{
    // Rounding up gives (pad 6), (12 18), (pad beyond), of which the last goes.
    ASSERT_OK(
        average_of_line(POOL(.kernel = TAMIS_LIST(2), .strides = TAMIS_LIST(2), .ceil_mode = 1,
                             .pads_begin = TAMIS_LIST(1), .pads_end = TAMIS_LIST(1)),
                        3, 2));
    EXPECT_ELEMENTS(y, float, 6, 15);
}

Test(reference_pool, adaptive_windows_overlap)
{
    // 5 cells into 3: [0, 2), [1, 4), [3, 5).
    ASSERT_OK(average_of_line(POOL(.output_size = TAMIS_LIST(3)), 5, 3));
    EXPECT_ELEMENTS(y, float, 9, 18, 27);
}

Test(reference_pool, peaks_keep_their_own_bits_and_tie)
{
    const float x[] = {2, 1, -0.0f, -3, -0.0f, 0, -1, NAN};
    const tamis_local_peaks_desc desc = TAMIS_DESC(tamis_local_peaks_desc, .kernel = TAMIS_LIST(3));
    ASSERT_OK(tamis_local_peaks(host.device, &desc, ARRAY(x, TAMIS_F32, 1, 1, 8),
                                ARRAY(y, TAMIS_F32, 1, 1, 8)));
    EXPECT_ELEMENTS(y, float, 2, -INFINITY, -INFINITY, -INFINITY, -0.0f, 0, -INFINITY, NAN);
}
