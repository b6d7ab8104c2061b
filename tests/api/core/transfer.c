// A transfer touches only a view's elements, in the buffer and in the host's memory.
#include "tests/support/support.h"

enum { BYTES = 1 << 16 };

static tamis_tensor random_view(Random *random, tamis_buffer *buffer)
{
    tamis_tensor view = {{random_dtype(random), (int32_t)random_between(random, 0, 4),
                          .flags = TAMIS_LAYOUT_STRIDED},
                         (uint64_t)random_between(random, 0, 9),
                         buffer};
    // Strides that carry on from the last axis, with or without a gap; or any, which may overlap.
    for (int64_t axis = view.layout.rank - 1, span = 1; axis >= 0; axis--) {
        view.layout.shape[axis] = random_between(random, 1, 5);
        span = random_one_in(random, 3) ? random_between(random, 0, 12)
                                        : span + random_between(random, 0, 1);
        view.layout.strides[axis] = span;
        span *= view.layout.shape[axis];
    }
    return view;
}

// What `to` should become, where both arrays are the size of the buffer.
static void copy_elements(const tamis_tensor *view, void *to, const void *from)
{
    size_t size = tamis_dtype_size(view->layout.dtype), start = (size_t)view->offset * size;
    const tamis_array target = {view->layout, (char *)to + start};
    const tamis_array source = {view->layout, (char *)from + start};
    Point point = {{0}};
    do
        memcpy(element_at(&target, &point), element_at(&source, &point), size);
    while (next_point(&point, &view->layout));
}

static void pack_elements(const tamis_tensor *view, char *to, const void *from)
{
    size_t size = tamis_dtype_size(view->layout.dtype);
    const tamis_array source = {view->layout, (char *)from + (size_t)view->offset * size};
    Point point = {{0}};
    memset(to, POISON, BYTES);
    do {
        memcpy(to, element_at(&source, &point), size);
        to += size;
    } while (next_point(&point, &view->layout));
}

static void check_views(Where where, uint32_t flags)
{
    static char in_buffer[BYTES], wanted[BYTES], got[BYTES];
    Target target = open_on(where, (tamis_device_desc){.flags = flags});
    Random random = {11};
    tamis_buffer *buffer;
    ASSERT_OK(tamis_buffer_create(target.device, BYTES, &buffer));
    ASSERT_OK(tamis_buffer_write(buffer, target.stream, 0, in_buffer, BYTES));
    for (int turn = 0; turn < 150; turn++) {
        tamis_tensor view = random_view(&random, buffer);
        tamis_array sent = random_array(&random, (tamis_layout)TAMIS_LAYOUT(TAMIS_I64, BYTES / 8),
                                        VALUES_ANY_BITS);
        size_t start = (size_t)view.offset * tamis_dtype_size(view.layout.dtype);
        ASSERT_OK(tamis_tensor_upload(&view, target.stream, (char *)sent.data + start));
        copy_elements(&view, in_buffer, sent.data);
        ASSERT_OK(tamis_buffer_read(buffer, target.stream, 0, got, BYTES));
        cr_assert_eq(memcmp(got, in_buffer, BYTES), 0, "upload %d", turn);
        array_free(&sent);

        view = random_view(&random, buffer);
        start = (size_t)view.offset * tamis_dtype_size(view.layout.dtype);
        memset(got, POISON, BYTES);
        memset(wanted, POISON, BYTES);
        ASSERT_OK(tamis_tensor_download(&view, target.stream, got + start));
        copy_elements(&view, wanted, in_buffer);
        cr_assert_eq(memcmp(got, wanted, BYTES), 0, "download %d", turn);

        memset(got, POISON, BYTES);
        ASSERT_OK(tamis_tensor_download_dense(&view, target.stream, got));
        pack_elements(&view, wanted, in_buffer);
        cr_assert_eq(memcmp(got, wanted, BYTES), 0, "dense download %d", turn);
    }
    tamis_buffer_destroy(buffer);
    target_close(&target);
}

TEST_ON_EACH_DEVICE(transfer, the_gaps_of_a_view_are_left_alone)
{
    check_views(where, 0);
    check_views(where, TAMIS_DEVICE_STAGING);
}

TEST_ON_EACH_DEVICE(transfer, a_last_column_of_more_rows_than_one_staged_copy_takes)
{
    enum { ROWS = 70001 };
    static uint8_t matrix[ROWS][3], got[ROWS][3];
    Target target = open_on(where, (tamis_device_desc){.flags = TAMIS_DEVICE_STAGING});
    tamis_tensor column = {{TAMIS_U8, 1, {ROWS}, {3}, TAMIS_LAYOUT_STRIDED}, 2};
    ASSERT_OK(tamis_buffer_create(target.device, sizeof matrix, &column.buffer));
    ASSERT_OK(tamis_buffer_write(column.buffer, target.stream, 0, matrix, sizeof matrix));
    for (int row = 0; row < ROWS; row++)
        memset(matrix[row], row % 251, 3);
    ASSERT_OK(tamis_tensor_upload(&column, target.stream, &matrix[0][2]));
    for (int row = 0; row < ROWS; row++)
        matrix[row][0] = matrix[row][1] = 0;
    ASSERT_OK(tamis_tensor_download(&column, target.stream, &got[0][2]));
    cr_expect_eq(memcmp(got, matrix, sizeof got), 0);
    ASSERT_OK(tamis_buffer_read(column.buffer, target.stream, 0, got, sizeof got));
    cr_expect_eq(memcmp(got, matrix, sizeof got), 0);
    tamis_buffer_destroy(column.buffer);
    target_close(&target);
}
