#include "tests/host_ref/host.h"

TestSuite(reference_gather, .init = open_host, .fini = close_host);

#define GATHER(...) (&(const tamis_gather_desc)TAMIS_DESC(tamis_gather_desc, __VA_ARGS__))
#define SLICES(...) \
    (&(const tamis_gather_slices_desc)TAMIS_DESC(tamis_gather_slices_desc, __VA_ARGS__))
#define I32(...) ((const int32_t[]){__VA_ARGS__})

// The element in row r and column c is 10 * (r + 1) + c.
static const int32_t table[] = {10, 11, 12, 13, 20, 21, 22, 23, 30, 31, 32, 33};
#define X ARRAY(table, TAMIS_I32, 3, 4)
static int32_t y[12];

Test(reference_gather, along_either_axis)
{
    ASSERT_OK(tamis_gather(host.device, GATHER(.axis = 0), X, ARRAY(I32(2, -3), TAMIS_I32, 2),
                           ARRAY(y, TAMIS_I32, 2, 4)));
    EXPECT_ELEMENTS(y, int32_t, 30, 31, 32, 33, 10, 11, 12, 13);
    ASSERT_OK(tamis_gather(host.device, GATHER(.axis = -1), X,
                           &(tamis_array)TAMIS_SCALAR(I32(1), TAMIS_I32), ARRAY(y, TAMIS_I32, 3)));
    EXPECT_ELEMENTS(y, int32_t, 11, 21, 31);
    ASSERT_OK(tamis_gather(host.device, GATHER(.axis = 1, .batch_dims = 1), X,
                           ARRAY(I32(3, 0, 1), TAMIS_I32, 3), ARRAY(y, TAMIS_I32, 3)));
    EXPECT_ELEMENTS(y, int32_t, 13, 20, 31);
}

Test(reference_gather, elements_with_smaller_indices)
{
    ASSERT_OK(tamis_gather_elements(host.device, GATHER(.axis = 0), X,
                                    ARRAY(I32(2, 0, 1, 1), TAMIS_I32, 2, 2),
                                    ARRAY(y, TAMIS_I32, 2, 2)));
    EXPECT_ELEMENTS(y, int32_t, 30, 11, 20, 21);
}

Test(reference_gather, by_coordinates)
{
    ASSERT_OK(tamis_gather_nd(host.device, GATHER(.batch_dims = 0), X,
                              ARRAY(I32(2, 1, 0, -1), TAMIS_I32, 2, 2), ARRAY(y, TAMIS_I32, 2)));
    EXPECT_ELEMENTS(y, int32_t, 31, 13);
    ASSERT_OK(tamis_gather_nd(host.device, GATHER(.batch_dims = 1), X,
                              ARRAY(I32(1, 2, 3), TAMIS_I32, 3, 1), ARRAY(y, TAMIS_I32, 3)));
    EXPECT_ELEMENTS(y, int32_t, 11, 22, 33);
}

Test(reference_gather, slices_are_clamped_to_fit)
{
    // Starts are (column, row), and slices are 2x2: (1, 0) fits, and (9, -1) becomes (2, 0).
    ASSERT_OK(tamis_gather_slices(
        host.device,
        SLICES(.offset_dims = TAMIS_LIST(1, 2), .start_index_map = TAMIS_LIST(1, 0),
               .index_vector_dim = 1, .slice_sizes = TAMIS_LIST(2, 2)),
        X, ARRAY(I32(1, 0, 9, -1), TAMIS_I32, 2, 2), ARRAY(y, TAMIS_I32, 2, 2, 2)));
    EXPECT_ELEMENTS(y, int32_t, 11, 12, 21, 22, 12, 13, 22, 23);
}

Test(reference_gather, slices_with_a_batching_axis)
{
    // Two columns from each row's own start, with the slice's axis first in y.
    ASSERT_OK(tamis_gather_slices(
        host.device,
        SLICES(.offset_dims = TAMIS_LIST(0), .start_index_map = TAMIS_LIST(1),
               .operand_batching_dims = TAMIS_LIST(0), .start_indices_batching_dims = TAMIS_LIST(0),
               .index_vector_dim = 1, .slice_sizes = TAMIS_LIST(1, 2)),
        X, ARRAY(I32(2, 0, 1), TAMIS_I32, 3), ARRAY(y, TAMIS_I32, 2, 3)));
    EXPECT_ELEMENTS(y, int32_t, 12, 20, 31, 13, 21, 32);
}

Test(reference_gather, each_policy_for_a_bad_index)
{
    const int64_t strays[] = {-1, -13, (INT64_C(1) << 32) + 1, 5};
    const tamis_array *x = ARRAY(table, TAMIS_I32, 12), *indices = ARRAY(strays, TAMIS_I64, 4);
    const tamis_array *out = ARRAY(y, TAMIS_I32, 4);
    EXPECT_ERROR(tamis_gather(host.device, GATHER(.axis = 0), x, indices, out), TAMIS_INDEX,
                 "out of range");
    EXPECT_ELEMENTS(y, int32_t, 33, 0, 0, 21);
    ASSERT_OK(tamis_gather(host.device, GATHER(.out_of_range = TAMIS_OUT_OF_RANGE_CLAMP), x,
                           indices, out));
    EXPECT_ELEMENTS(y, int32_t, 33, 10, 33, 21);
    ASSERT_OK(tamis_gather(
        host.device,
        GATHER(.wrap_negative = TAMIS_WRAP_OFF, .out_of_range = TAMIS_OUT_OF_RANGE_FILL), x,
        indices, out));
    EXPECT_ELEMENTS(y, int32_t, 0, 0, 0, 21);
}
