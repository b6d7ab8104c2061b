// Corners that random cases seldom reach.
#include "tests/support/support.h"

KERNEL_TEST_ON_EACH_DEVICE(edges, survivors_that_overflow_the_tile)
{
    // The winners crowd into few lanes and rise, so the first bound is loose and the next are too.
    Target target =
        open_on(where, (tamis_device_desc){.flags = TAMIS_DEVICE_GPU_FAMILY, .max_group_size = 64});
    static const int64_t sizes[] = {2048, 131072};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        tamis_array x = new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_I32, sizes[i]));
        for (int64_t at = 0; at < sizes[i]; at++)
            ((int32_t *)x.data)[at] = at / 4 % (sizes[i] > 2048 ? 1024 : 64) < 31 ? (int32_t)at : 0;
        Case c = {"overflow", .op = TAMIS_OP_TOPK,
                  .desc.topk = TAMIS_DESC(tamis_topk_desc, .k = 32)};
        case_set_input(&c, 0, x);
        expect_case_passes(&target, &c);
    }
    target_close(&target);
}

// Rows of each sign and of both, with no NaN or with many of either sign.
static tamis_array signs_among_nans(tamis_dtype dtype)
{
    enum { SIZE = 8192, KINDS = 3 };
    static const uint32_t nans[KINDS] = {0, 0x7fc00000u, 0xffc00000u};
    tamis_array x = new_array((tamis_layout)TAMIS_LAYOUT(dtype, 9, SIZE));
    for (uint32_t at = 0; at < KINDS * KINDS * SIZE; at++) {
        uint32_t signs = at / SIZE % KINDS, nan = nans[at / SIZE / KINDS], drawn = at * 0x9e3779b9u;
        uint32_t number = (signs == 2 ? drawn & 0x80000000u : signs << 31) | (drawn & 0x3fffffffu);
        ((uint32_t *)x.data)[at] = nan && at / 8 % 2 ? nan : number;
    }
    return x;
}

KERNEL_TEST_ON_EACH_DEVICE(edges, the_best_of_long_rows_of_either_sign_among_nans)
{
    static const tamis_dtype dtypes[] = {TAMIS_F32, TAMIS_I32, TAMIS_U32};
    Target target = open_plain(where);
    for (int i = 0; i < 4 * COUNT_OF(dtypes); i++) {
        Case c = {"signs", .op = TAMIS_OP_TOPK,
                  .desc.topk =
                      TAMIS_DESC(tamis_topk_desc, .k = 1, .smallest = i % 2, .order = i / 2 % 2)};
        case_set_input(&c, 0, signs_among_nans(dtypes[i / 4]));
        expect_case_passes(&target, &c);
    }
    target_close(&target);
}

KERNEL_TEST_ON_EACH_DEVICE(edges, windows_whose_arithmetic_passes_32_bits)
{
    const tamis_pool_desc descs[] = {
        {.output_size = TAMIS_LIST(70001)},
        {.kernel = TAMIS_LIST(2),
         .dilations = TAMIS_LIST(INT32_MAX),
         .padding = TAMIS_PADDING_SAME_UPPER},
        {.kernel = TAMIS_LIST(3),
         .strides = TAMIS_LIST(INT32_MAX),
         .pads_begin = TAMIS_LIST(INT32_MAX)},
        {.kernel = TAMIS_LIST(INT64_C(1) << 40),
         .strides = TAMIS_LIST(INT64_C(1) << 41),
         .ceil_mode = 1},
    };
    Target target = open_plain(where);
    Random random = {4};
    for (int i = 0; i < COUNT_OF(descs); i++) {
        Case c = {"wide", .op = TAMIS_OP_MAX_POOL, .desc.pool = descs[i]};
        c.desc.struct_size = sizeof descs[i];
        c.desc.pool.indices = TAMIS_INDICES_PLANE;
        case_set_input(&c, 0,
                       random_array(&random, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 1, 1, 100003),
                                    VALUES_NORMAL));
        expect_case_passes(&target, &c);
    }
    target_close(&target);
}

KERNEL_TEST_ON_EACH_DEVICE(edges, an_average_of_one_cell_returns_every_half)
{
    Target target = open_plain(where);
    for (tamis_dtype dtype = TAMIS_F16; dtype <= TAMIS_BF16; dtype++) {
        tamis_array x = new_array((tamis_layout)TAMIS_LAYOUT(dtype, 1, 1, 65536));
        for (uint32_t bits = 0; bits < 65536; bits++)
            ((uint16_t *)x.data)[bits] = (uint16_t)bits;
        // No tolerance, but for the denormals of f32 that a device may flush.
        Case c = {"halves", .op = TAMIS_OP_AVG_POOL,
                  .desc.pool = TAMIS_DESC(tamis_pool_desc, .kernel = TAMIS_LIST(1)),
                  .expected = {.has_tolerance = true, .absolute = 0x1p-126}};
        case_set_input(&c, 0, x);
        expect_case_passes(&target, &c);
    }
    target_close(&target);
}

KERNEL_TEST_ON_EACH_DEVICE(edges, a_large_k_whose_bound_is_loose)
{
    // In the first case, one of the 19 groups meets only losers, so nearly all reach its bound.
    Target target =
        open_on(where, (tamis_device_desc){.flags = TAMIS_DEVICE_GPU_FAMILY, .max_group_size = 32});
    Random random = {6};
    for (Values values = 0; values < VALUES_KINDS; values++) {
        Case c = {"loose", .op = TAMIS_OP_TOPK, .desc.topk = TAMIS_DESC(tamis_topk_desc, .k = 100)};
        case_set_input(
            &c, 0,
            random_array(&random,
                         (tamis_layout)TAMIS_LAYOUT(values % 2 ? TAMIS_F64 : TAMIS_F32, 2, 70000),
                         values));
        for (int64_t at = 0; values == VALUES_NORMAL && at < 70000; at++)
            ((float *)c.inputs[0].data.data)[at] -= at / 32 % 19 == 0 ? 100.0f : 0.0f;
        expect_case_passes(&target, &c);
    }
    target_close(&target);
}

KERNEL_TEST_ON_EACH_DEVICE(edges, large_planes_in_both_layouts)
{
    Target target = open_plain(where);
    Random random = {7};
    for (int i = 0; i < 4; i++) {
        Case c = {"planes", .op = i < 2 ? TAMIS_OP_AVG_POOL : TAMIS_OP_MAX_POOL,
                  .desc.pool = TAMIS_DESC(tamis_pool_desc, .layout = i % 2,
                                          .output_size = TAMIS_LIST(1, 1), .indices = i >= 2)};
        const tamis_layout layouts[] = {TAMIS_LAYOUT(TAMIS_F32, 1, 9, 181, 183),
                                        TAMIS_LAYOUT(TAMIS_F32, 1, 61, 63, 41)};
        case_set_input(
            &c, 0, random_array(&random, layouts[i % 2], i < 2 ? VALUES_RISING : VALUES_NORMAL));
        expect_case_passes(&target, &c);
    }
    target_close(&target);
}
