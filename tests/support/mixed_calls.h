// A call whose answer is known, of any operation and many shapes.
#ifndef TESTS_MIXED_CALLS_H
#define TESTS_MIXED_CALLS_H

#include <tamis/tamis.h>

#include <stdbool.h>
#include <string.h>

enum { LONGEST = 3000 };

// One of four operations, on a shape that follows from `number`. Every element is 0 but the last.
static inline bool is_right(tamis_device *device, int64_t number)
{
    static _Thread_local float x[4 * LONGEST];
    int64_t size = 8 + number * 7919 % (LONGEST - 8), last = size - 1, cap = 1 + number % 3;
    float got[4] = {0};
    int32_t indices[3] = {0}, count = 0;
    memset(x, 0, sizeof x);
    x[last] = 1;
    const tamis_array row = TAMIS_ARRAY(x, TAMIS_F32, size);
    const tamis_array kept = TAMIS_ARRAY(indices, TAMIS_I32, cap);
    switch (number % 4) {
    case 0:
        return !tamis_topk(device, &(tamis_topk_desc)TAMIS_DESC(tamis_topk_desc, .k = cap), &row,
                           NULL, &kept) &&
               indices[0] == last;
    case 1:
        return !tamis_max_pool(
                   device,
                   &(tamis_pool_desc)TAMIS_DESC(tamis_pool_desc, .output_size = TAMIS_LIST(1)),
                   &(tamis_array)TAMIS_ARRAY(x, TAMIS_F32, 1, 1, size),
                   &(tamis_array)TAMIS_ARRAY(got, TAMIS_F32, 1, 1, 1), NULL) &&
               got[0] == 1;
    case 2:
        return !tamis_gather(device, &(tamis_gather_desc)TAMIS_DESC(tamis_gather_desc, .axis = 0),
                             &row, &(tamis_array)TAMIS_SCALAR(&last, TAMIS_I64),
                             &(tamis_array)TAMIS_SCALAR(got, TAMIS_F32)) &&
               got[0] == 1;
    default:
        return !tamis_nms(device,
                          &(tamis_nms_desc)TAMIS_DESC(tamis_nms_desc,
                                                      .score_threshold = TAMIS_SET(0.5f),
                                                      .max_output = TAMIS_SET(cap)),
                          &(tamis_array)TAMIS_ARRAY(x, TAMIS_F32, size, 4), &row, NULL, &kept,
                          &(tamis_array)TAMIS_SCALAR(&count, TAMIS_I32)) &&
               indices[0] == last && count == 1;
    }
}

#endif
